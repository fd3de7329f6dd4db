#!/bin/sh
# A block reduction's scratch is checked when the kernel is compiled.
# Usage: wrong_scratch.sh YOKE TARGET
set -eu
yoke=$1 target=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Takes a kernel's body.
compiles() {
    cat >"$folder/sum.kernel" <<END
YOKE_FUNCTION float passed_on(float value, YOKE_LOCAL float *const YOKE_RESTRICT scratch)
{
    return yoke_block_sum(value, scratch);
}
YOKE_KERNEL void sum(YOKE_GLOBAL float *x, YOKE_GLOBAL const uint8_t *bytes,
                     YOKE_DYNAMIC_SHARED(float, dynamic))
{
    $1
}
END
    "$yoke" compile "$folder/sum.kernel" --target "$target" --output "$folder/image" 2>"$folder/log"
}

fail() {
    echo "FAILED: $1"
    cat "$folder/log"
    exit 1
}

# Takes words of the message, and a kernel's body.
refuses() {
    ! compiles "$2" || fail "$2 compiled"
    grep -qF "$1" "$folder/log" || fail "$2 failed for another reason"
}

compiles 'YOKE_SHARED float exact[YOKE_BLOCK_SCRATCH], rows[2][YOKE_BLOCK_SCRATCH + 1];
    YOKE_SHARED int counts[YOKE_BLOCK_SCRATCH];
    const float first = x[0];
    x[0] = yoke_block_sum(yoke_block_max(first, exact), rows[1]) + passed_on(x[1], exact);
    x[1] = yoke_block_min(x[2], dynamic) + yoke_block_min(x[3], dynamic + 4);
    x[2] = yoke_block_sum(bytes[0], counts) + yoke_block_sum(first > 0, counts);' ||
    fail "a right scratch was refused"

type='must have the type of the value' length='needs YOKE_BLOCK_SCRATCH elements'
refuses "$type" 'YOKE_SHARED int s[YOKE_BLOCK_SCRATCH]; *x = yoke_block_sum(0.5f, s);'
refuses "$type" 'YOKE_SHARED uint32_t s[YOKE_BLOCK_SCRATCH]; *x = yoke_block_min(-1, s);'
refuses "$length" 'YOKE_SHARED float s[YOKE_BLOCK_SCRATCH - 1]; *x = yoke_block_max(*x, s);'
# As large as a pointer.
refuses "$length" 'YOKE_SHARED float s[2]; *x = yoke_block_sum(*x, s);'

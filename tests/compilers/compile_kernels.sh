#!/bin/sh
# Compiles every dialect source of the project with one vendor's real compiler.
# Usage: compile_kernels.sh YOKE SOURCE_ROOT TARGETS
set -eu
yoke=$1 root=$2 targets=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# SPIR-V is only halfway: Intel's compiler makes machine code of it when a module loads.
finish_spirv() {
    spirv-val "$scratch/image"
    for device in dg2 pvc; do
        if [ $device = dg2 ] && spirv-dis "$scratch/image" | grep -q 'OpCapability Float64'; then
            echo "  not for dg2, which has no doubles"
            continue
        fi
        ocloc compile -q -spirv_input -file "$scratch/image" -device $device -out_dir "$scratch"
    done
}

# Stand-ins for the macros that a tile plan defines at run time.
set -- -DPLAN_PARAMETERS= -DPLAN_VECTOR=4 -DPLAN_SUB_GROUP=4 -DPLAN_SUB_GROUPS=4
for axis in M N K; do
    for figure in EXTENT MASKED LEAF BLOCK_TILE SUB_GROUP_TILE THREAD_TILE WALK0_TILE; do
        set -- "$@" "-DPLAN_${axis}_$figure=4"
    done
done

# Sources without YOKE_KERNEL are plain C++. The test fails here if there are no others.
grep -rl --include='*.kernel' YOKE_KERNEL "$root/tests" "$root/examples" "$root/benchmarks" \
    >"$scratch/sources"
while IFS= read -r source; do
    echo "$source"
    if [ "$targets" = spirv ]; then
        "$yoke" compile "$source" "$@" --target spirv --raw --output "$scratch/image"
        finish_spirv
    else
        "$yoke" compile "$source" "$@" --target "$targets" --output "$scratch/image"
    fi
done <"$scratch/sources"

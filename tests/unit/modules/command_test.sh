#!/bin/sh
# `yoke compile` as people and build systems run it. Takes the tool, a target and a C compiler.
set -eu
yoke=$(realpath "$1") target=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Takes an exit status, words of the message, and the command's arguments.
refuses() {
    wanted=$1 words=$2 status=0
    shift 2
    "$yoke" compile "$@" 2>message || status=$?
    [ "$status" = "$wanted" ] || fail "$* ended with $status"
    grep -qF -- "$words" message || fail "$* said: $(cat message)"
}

mkdir 'my src' 'inc #1'
source='my src/put $.kernel'
printf '#include "near.h"\nYOKE_KERNEL void put(YOKE_GLOBAL int *x) { *x = FAR + N; }\n' >"$source"
printf '#include <far.h>\n' >'my src/near.h'
printf '#define FAR 1\n' >'inc #1/far.h'

compile() {
    "$yoke" compile "$source" -I 'inc #1' -DN=2 "$@"
}

echo "the depfile lists what was read, escaped"
compile -t "$target" -o 'put set' --depfile put.d
cat >wanted <<'END'
put\ set: \
  my\ src/put\ $$.kernel \
  my\ src/near.h \
  inc\ \#1/far.h
my\ src/near.h:
inc\ \#1/far.h:
END
diff wanted put.d

echo "source saved on Windows gives the same set"
sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' "$source"
compile --target " $(echo "$target" | tr '[:lower:]' '[:upper:]')," --output again
cmp 'put set' again

echo "a raw image is the one inside the set"
compile -t "$target" --raw -o raw
tail -c +65 again | head -c "$(wc -c <raw)" | cmp - raw

echo "C holds the same bytes, whatever its file is called"
compile -t "$target" -o 'a*"b.c'
cat >dump.c <<'END'
#include <stdio.h>
extern const unsigned char a__b_images[];
extern const size_t a__b_images_bytes;
int main(void) { return !fwrite(a__b_images, a__b_images_bytes, 1, stdout); }
END
"$@" -std=c11 -Wall -Wextra -pedantic -Werror dump.c 'a*"b.c' -o dump
./dump | cmp - again

echo "C++ and header endings get the same text as .c"
for ending in cpp CC cu h hpp; do
    compile -t "$target" -o "a__b.$ending"
    cmp 'a*"b.c' "a__b.$ending"
done

echo "a link and a pipe are written through"
ln -s raw link
compile -t "$target" -o link
[ -L link ] || fail "the link was replaced"
cmp raw again
compile -t "$target" -o /dev/stdout | cmp - again

echo "a failure names its cause and leaves the old output"
printf '\nnonsense x;\n' >bad.kernel
printf '\377\376a\000' >wide.kernel
: >empty.kernel
cp bad.kernel 'a;b.kernel'
refuses 1 bad.kernel:2: bad.kernel -t "$target" -o again
refuses 1 'wide.kernel is UTF-16' wide.kernel -t "$target" -o again
refuses 1 'empty.kernel is empty' empty.kernel -t "$target" -o again
refuses 1 'cannot read absent' absent -t "$target" -o again
refuses 1 '"abacus"' bad.kernel -t abacus -o again
refuses 1 'a depfile cannot hold' 'a;b.kernel' --with-source --depfile put.d -o again
refuses 1 'cannot write absent/set' bad.kernel --with-source -o absent/set
refuses 1 'which is an input' bad.kernel --with-source -o ./bad.kernel
cmp 'put set' again
[ -z "$(find . -name '*.part')" ] || fail "a draft was left behind"

echo "a wrong command line is explained"
refuses 2 'one source file' -t "$target" -o again
refuses 2 '--output' bad.kernel -t "$target"
refuses 2 'name a target' bad.kernel -o again
refuses 2 '-o needs a value' bad.kernel -o
refuses 2 'unknown option --fast-maths' bad.kernel --fast-maths
refuses 2 'unknown option -O' bad.kernel -O3
refuses 2 'exactly one target' bad.kernel --raw -t a,b -o again
refuses 2 'dialect or c++' bad.kernel --with-source -x rust -o again
refuses 2 'no name for a C array' bad.kernel --with-source --name 'a[]; int b' -o again
"$yoke" compile --help | grep -qF -- --depfile

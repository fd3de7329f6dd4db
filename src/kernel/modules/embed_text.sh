#!/bin/sh
# Prints a text file as a C array. A string literal would not do: C promises only 4095 characters.
set -eu
name=$(printf %s "${1##*/}" | LC_ALL=C tr -c 'A-Za-z0-9' _)
bytes=$(od -An -v -tx1 <"$1")
printf 'static const char %s[] = {\n' "$name"
printf '%s\n' "$bytes" | sed "s/ \(..\)/'\\\\x\1',/g"
printf '0};\n'

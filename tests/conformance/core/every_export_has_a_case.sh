#!/bin/sh
# Usage: every_export_has_a_case.sh EXPORTS SOURCE...
# Fails unless the sources, which give bad input, call each exported function that takes any.
set -eu
exports=$1 status=0
shift
while read -r name; do
    case $name in
    yoke_last_error | yoke_version | yoke_version_string) continue ;;
    esac
    grep -qF "$name(" "$@" || {
        echo "$name has no case of bad input"
        status=1
    }
done <"$exports"
exit $status

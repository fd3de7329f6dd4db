#!/bin/sh
# Prints the Nth C block of a Markdown page. Usage: extract.sh PAGE N
awk -v wanted="$2" '
    /^```$/ { inside = 0 }
    inside && block == wanted
    /^```c$/ { inside = 1; block++ }
' "$1"

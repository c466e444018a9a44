#!/usr/bin/env bash
# Usage: neural_field.sh PROGRAM   Runs the example as a user would.
source "$(dirname "$0")/common.sh"

says '--steps' --help
"$program" --size 63 --steps 300 --progress >report.txt 2>bar.txt || fail "the simulation failed"
is_png field.png || fail "there is no picture"
grep -q 'Stepping .*#\] 100%' bar.txt || fail "there is no progress bar"
registry() { grep "$1 step" report.txt | grep -o '[0-9]* KiB .* plans'; }
[[ $(registry First) && $(registry First) == "$(registry Last)" ]] || fail "memory grew: $(cat report.txt)"

refuses 'size' --size 1
refuses 'steps' --steps 0
refuses 'folder does not exist' nowhere/field.png
echo "neural_field works"

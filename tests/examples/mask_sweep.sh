#!/usr/bin/env bash
# Usage: mask_sweep.sh PROGRAM   Runs the example as a user would.
source "$(dirname "$0")/common.sh"

says '--cold-cache' --help
"$program" --batch 1 --length 1024 --samples 1 >table.txt || fail "the sweep failed"
# The rows that have both times, one fused launch, and more than one through cuFFT.
lengths=$(awk 'NF == 10 && $2 > 0 && $4 == 1 && $5 > 0 && $7 > 1 { printf "%s ", $1 }' table.txt)
[[ $lengths == '256 512 1024 ' ]] || fail "the table is wrong: $(cat table.txt)"

refuses 'samples must be from 1' --batch 1 --length 1024 --samples 0
refuses 'length' --length 100
refuses 'batch' --batch 0
echo "mask_sweep works"

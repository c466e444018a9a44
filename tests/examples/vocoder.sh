#!/usr/bin/env bash
# Usage: vocoder.sh PROGRAM   Runs the example as a user would, on good files and broken ones.
source "$(dirname "$0")/common.sh"

error_after() { "$program" "$@" | sed -n 's/.*, \([0-9.]*\) at the end/\1/p'; }
is_below() { awk -v a="$1" -v b="$2" 'BEGIN { exit !(a != "" && a < b) }' || fail "$3: $1 is not below $2"; }

says '--momentum' --help
says '350 frames of 80 bands' --output tune.wav --iterations 0
is_png tune.png || fail "there is no picture"

if [[ ${PHASOR_FEW_REPEATS:-} ]]; then iterations=3 rebuilt=0.27; else iterations=20 rebuilt=0.25; fi
start=$(error_after --iterations 0)
plain=$(error_after --iterations $iterations --momentum 0) fast=$(error_after --iterations $iterations)
is_below "$plain" "$start" "iterating did not help"
is_below "$fast" "$plain" "momentum did not help"
is_below "$fast" $rebuilt "the tune was not rebuilt"

# The seed decides the result, and the rate and length survive.
says 'is 1 kernel' tune.wav first.wav --iterations 2 --seed 1
says '16000 Hz, 1 channel, 96000 samples' first.wav again.flac --iterations 0
"$program" tune.wav same.wav --iterations 2 --seed 1 --progress 2>&1 | grep -a 'Iterating .*#\] 100%' >/dev/null ||
  fail "there is no progress bar"
says 'Wrote' tune.wav other.wav --iterations 2 --seed 2
cmp first.wav same.wav || fail "one seed gave two results"
! cmp -s first.wav other.wav || fail "two seeds gave one result"

# Three stereo samples, far fewer than a window. Silence stays silent, also beside a channel that is not.
header='RIFF\x30\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x40\x1f\0\0\0\x7d\0\0\x04\0\x10\0data\x0c\0\0\0'
printf "$header"'\0\0\0\0\0\0\0\0\0\0\0\0' >silent.wav
printf "$header"'\0\0\0\x40\0\0\0\xc0\0\0\0\x20' >right.wav
says '0.000 at the end' silent.wav silent_out.wav
cmp silent.wav silent_out.wav || fail "silence was changed"
says '8000 Hz, 2 channels, 3 samples' right.wav right_out.wav
[[ $(od -An -td2 -j44 right_out.wav) =~ ^(\ +0\ +-?[1-9][0-9]*){3}$ ]] || fail "the channels were mixed"

refuses_bad_files
refuses 'iterations' --iterations -1
refuses 'momentum' --momentum 1.5
refuses 'momentum' --momentum nan
refuses 'seed' --seed many
echo "vocoder works"

#!/usr/bin/env bash
# Usage: time_stretch.sh PROGRAM   Runs the example as a user would, on good files and broken ones.
source "$(dirname "$0")/common.sh"

says '--rate' --help
says '8 times as fast, 12000 samples' --output tune.wav --rate 8
is_png tune.png || fail "there is no picture"

# Half a second at 8 kHz, in a file that does not give its length: silence on the left, and 1 kHz on the right.
{
  printf 'RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x40\x1f\0\0\0\x7d\0\0\x04\0\x10\0data\0\0\0\0'
  printf '\0\0\0\x0c\0\0\0\x1d\0\0\0\x1d\0\0\0\x0c\0\0\0\xf4\0\0\0\xe3\0\0\0\xe3\0\0\0\xf4%.0s' {1..500}
} >tone.wav
samples() { od -An -v -td2 -w4 -j44 "$1"; }

# A rate of 1 changes nothing. Half of it gives twice as many cycles, and leaves the silent channel silent.
says '2 channels, 4000 samples' tone.wav same.wav --rate 1
[[ $(samples same.wav) == "$(samples tone.wav)" ]] || fail "a rate of 1 changed the samples"
"$program" tone.wav slow.wav --rate 0.5 --progress 2>&1 | grep -a 'Writing .*#\] 100%' >/dev/null ||
  fail "there is no progress bar"
samples slow.wav | awk '$1 { mixed = 1 } { cycles += $2 > 0 && last <= 0; last = $2 }
                        END { exit mixed || NR != 8000 || cycles < 990 || cycles > 1010 }' ||
  fail "the length, the pitch or the channels are wrong"

head -c 48 tone.wav >one.wav
says '100 times as fast, 1 samples' one.wav short.wav --rate 100

{ cat tone.wav && head -c 6000000 /dev/zero; } >long.wav
refuses 'at this rate the limit is 167 s' long.wav --rate 0.01
refuses_bad_files
for rate in 0 -1 nan fast; do refuses 'rate' --rate=$rate; done
echo "time_stretch works"

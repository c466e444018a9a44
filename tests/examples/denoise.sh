#!/usr/bin/env bash
# Usage: denoise.sh PROGRAM   Runs the example as a user would, on good files and broken ones.
set -euo pipefail
denoise=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

fail() { echo "FAILED: $*" >&2 && exit 1; }
says() {
  local expected=$1 output
  output=$("$denoise" "${@:2}") || fail "denoise ${*:2}"
  grep -qE -- "$expected" <<<"$output" || fail "denoise ${*:2} did not say '$expected', but: $output"
}
refuses() {
  local expected=$1 before output
  before=$(cksum -- .[!.]* * 2>/dev/null || true)
  if output=$("$denoise" "${@:2}" 2>&1); then fail "denoise ${*:2} succeeded"; fi
  [[ $output == *"$expected"* && $output != *$'\n'* ]] || fail "denoise ${*:2} did not say '$expected', but: $output"
  [[ $(cksum -- .[!.]* * 2>/dev/null || true) == "$before" ]] || fail "denoise ${*:2} changed or left a file"
}

says '--strength' --help
says 'SNR: +[0-9]\.[0-9] dB before, (1[6-9]|2[0-9])\.[0-9] dB after' --output tune.wav
[[ $(head -c 4 tune.png | tail -c 3) == PNG ]] || fail "there is no picture"

# Rate, channels and length survive each container.
says '1 kernel' tune.wav tune.flac
says '16000 Hz, 1 channel, 96000 samples' tune.flac tune.ogg
says '16000 Hz, 1 channel, 96000 samples' tune.ogg again.aiff

# Three stereo samples are too few to hold any noise, and come back as they were.
header='RIFF\x30\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x40\x1f\0\0\0\x7d\0\0\x04\0\x10\0data\x0c\0\0\0'
printf "$header"'\x01\0\xff\x7f\0\x80\x34\x12\xff\xff\0\0' >short.wav
says 'unchanged' short.wav short_out.wav
cmp short.wav short_out.wav || fail "a short file was changed"

: >empty.wav
echo 'not audio at all' >text.wav
head -c 44 tune.wav >header_only.wav
head -c 20000 tune.flac >cut.flac
refuses 'no such file' missing.wav tune.wav
refuses 'is empty' empty.wav tune.wav
refuses 'cannot read text.wav' text.wav tune.wav
refuses 'no samples' header_only.wav tune.wav
refuses 'cannot read cut.flac' cut.flac tune.wav
refuses 'folder does not exist' tune.wav out.wav --picture nowhere/out.png
refuses 'extension' tune.wav out.txt
refuses 'would replace the audio' tune.wav out.wav --picture tune.wav
refuses 'strength' tune.wav out.wav --strength -1
echo "denoise works"

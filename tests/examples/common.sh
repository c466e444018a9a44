# Sourced with the program as $1. Runs the test in an empty folder.
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

fail() { echo "FAILED: $*" >&2 && exit 1; }
says() {
  local expected=$1 output
  output=$("$program" "${@:2}") || fail "${*:2}"
  grep -qE -- "$expected" <<<"$output" || fail "${*:2} did not say '$expected', but: $output"
}
refuses() {
  local expected=$1 before output
  before=$(cksum -- .[!.]* * 2>/dev/null || true)
  if output=$("$program" "${@:2}" 2>&1); then fail "${*:2} succeeded"; fi
  [[ $output == *"$expected"* && $output != *$'\n'* ]] || fail "${*:2} did not say '$expected', but: $output"
  [[ $(cksum -- .[!.]* * 2>/dev/null || true) == "$before" ]] || fail "${*:2} changed or left a file"
}
is_png() { [[ $(head -c 4 "$1" | tail -c 3) == PNG ]]; }

# For a program from audio to audio and a picture. It needs a good tune.wav.
refuses_bad_files() {
  echo 'not audio at all' >text.wav
  head -c 44 tune.wav >header_only.wav
  { head -c 22 tune.wav && printf '\x2c\x01' && tail -c +25 tune.wav; } >crowded.wav
  refuses 'no such file' missing.wav tune.wav
  refuses 'cannot read text.wav' text.wav tune.wav
  refuses 'no samples' header_only.wav tune.wav
  refuses 'it has 300 channels, and FFmpeg converts at most 64' crowded.wav tune.wav
  refuses 'folder does not exist' tune.wav new.wav --picture nowhere/out.png
  refuses 'extension' tune.wav out.txt
  refuses 'would replace the audio' tune.wav out.wav --picture tune.wav
}

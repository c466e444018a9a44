#!/usr/bin/env bash
# Usage: files.sh PROGRAM [OPTION...]   Files as people have them, and writes that fail, for a program from audio to audio.
source "$(dirname "$0")/common.sh"
options=(--host "${@:2}")

convert() { says Wrote --input "$1" --output "$2" "${options[@]}"; }
# reads FILE LEAST MOST [WARNING]: that many samples come out, with the warning once or nothing on stderr.
reads() {
  local length
  length=$("$program" --input "$1" "${options[@]}" 2>errors | sed -n 's/^Input:.* \([0-9]*\) samples$/\1/p') ||
    fail "$1: $(<errors)"
  ((length >= $2 && length <= $3)) || fail "$1 gave $length samples"
  [[ $(<errors) == "${4:+warning: $1: $4}" ]] || fail "$1 gave the message '$(<errors)'"
}

# Two seconds and a sample, which fill no encoder's last frame.
says Wrote --output tune.wav "${options[@]}"
with_length() { printf "RIFF$1" && head -c 40 tune.wav | tail -c 32 && printf "$1"; }
{ with_length '\0\0\0\0' && head -c $((44 + 2 * 32001)) tune.wav | tail -c +45; } >open.wav
convert open.wav in.wav

# Each format keeps the length, and a write that fails leaves the old file. Opus is always decoded at 48 kHz.
for extension in wav w64 aiff flac MP3 ogg OPUS m4a; do
  convert in.wav in_as.$extension
  length=$([[ $extension == OPUS ]] && echo 96003 || echo 32001)
  reads in_as.$extension "$length" "$length"
  (ulimit -f 2 && refuses "cannot write in_as.$extension: File too large" in.wav in_as.$extension "${options[@]}")
done
grep -q OpusHead in_as.OPUS || fail "an extension in capitals chose another codec"

# A WAV file from a pipe has no length, and one that was cut short has too much.
{ with_length '\xff\xff\xff\xff' && tail -c +45 in.wav; } >endless.wav
head -c $((44 + 8192)) in.wav >cut.wav
reads open.wav 32001 32001
reads <(cat endless.wav) 32001 32001
reads cut.wav 4096 4096 'only 4096 of its 32001 samples can be read'

# Streams that were joined, or begin with no header. Tags at the end are no damage.
convert in.wav second.ogg
cat in_as.ogg second.ogg >chained.ogg
tail -c +200 in_as.MP3 >stream.mp3
reads chained.ogg 64002 65000
reads stream.mp3 32001 35000
for extension in MP3 flac; do
  { cat in_as.$extension && printf 'TAG%125s' title; } >tagged.$extension
  reads tagged.$extension 32001 32001
done

# Faint 24-bit samples keep their depth, and stay faint although the file is big-endian.
printf 'RIFX\0\0\0\x2aWAVEfmt \0\0\0\x10\0\x01\0\x01\0\0\x1f\x40\0\0\x5d\xc0\0\x03\0\x18data\0\0\0\x06' >big.wav
printf '\0\0\x7f\xff\xff\x81' >>big.wav
convert big.wav big.raw
[[ $(od -An -tx1 big.raw) =~ ^(\ ..\ (00\ 00|ff\ ff|01\ 00|fe\ ff)){2}$ ]] || fail "two faint samples became$(od -An -tx1 big.raw)"

# A name is never a URL, a pattern or an option.
for name in 'pipe:0 $(x) "%d" `y`.wav' '-at 12:30.flac'; do
  convert in.wav "$name"
  reads "$name" 32001 32001
done

for mode in 600 444; do
  chmod $mode in_as.wav in_as.png
  convert in.wav in_as.wav
  [[ $(stat -c %a in_as.wav in_as.png) == $mode$'\n'$mode ]] || fail "the mode $mode was not kept"
done

# An interrupted run dies of the signal, and leaves no draft.
{ with_length '\0\0\0\0' && for ((i = 0; i < 100; ++i)); do tail -c +45 tune.wav; done; } >long.wav
drafts() { compgen -G '.unfinished*' >/dev/null; }
for signal in INT TERM HUP; do
  env --default-signal "$program" long.wav interrupted.flac "${options[@]}" &
  until drafts; do kill -0 $! && sleep 0.01 || fail "there was no draft"; done
  kill -$signal $!
  wait $! 2>/dev/null && status=0 || status=$?
  [[ $(kill -l $status) == "$signal" ]] || fail "SIG$signal gave the status $status"
  if drafts || [[ -e interrupted.flac ]]; then fail "SIG$signal left a file"; fi
done
echo "files work"

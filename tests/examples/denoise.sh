#!/usr/bin/env bash
# Usage: denoise.sh PROGRAM   Runs the example as a user would, on good files and broken ones.
source "$(dirname "$0")/common.sh"

says '--strength' --help
says 'SNR: +[0-9]\.[0-9] dB before, (1[6-9]|2[0-9])\.[0-9] dB after' --output tune.wav
is_png tune.png || fail "there is no picture"
for method in subtract gate; do
  says 'dB before, (1[3-9]|2[0-9])\.[0-9] dB after' --method $method --output $method.wav
done
says '1 kernel' tune.wav out.wav --method subtract
"$program" tune.wav out.wav --progress 2>&1 | grep -a 'Cleaning .*#\] 100%' >/dev/null || fail "there is no progress bar"

# A pipe gives what the file gives.
says '96000 samples' <(cat tune.wav) piped.wav
cmp out.wav piped.wav || fail "a pipe was read differently"

# Ten minutes take no more memory than one: the tune, repeated under a header that leaves the length open.
peak_kilobytes() {
  { head -c 40 tune.wav && printf '\xff\xff\xff\xff' && for ((i = 0; i < $1; ++i)); do tail -c +45 tune.wav; done; } >long.wav
  "$program" long.wav long_out.wav --host >/dev/null &
  local peak=0 now
  while now=$(awk '/VmHWM/ { print $2 }' /proc/$!/status 2>/dev/null) && [[ $now ]]; do peak=$now && sleep 0.02; done
  wait $! && (($(wc -c <long_out.wav) == $(wc -c <long.wav))) && rm long*.wav && echo "$peak"
}
minute=$(peak_kilobytes 10) && ten_minutes=$(peak_kilobytes 100) || fail "a long file was not cleaned whole"
((ten_minutes < minute + 10000)) || fail "one minute took $minute kB, and ten took $ten_minutes kB"

# Rate, channels and length survive each container.
says 'rfft 512, recurrence, irfft 512' tune.wav tune.flac
says '16000 Hz, 1 channel, 96000 samples' tune.flac tune.ogg
says '16000 Hz, 1 channel, 96000 samples' tune.ogg again.aiff

# Three stereo samples are too few to hold any noise, and come back as they were.
header='RIFF\x30\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x40\x1f\0\0\0\x7d\0\0\x04\0\x10\0data\x0c\0\0\0'
printf "$header"'\x01\0\xff\x7f\0\x80\x34\x12\xff\xff\0\0' >short.wav
says 'unchanged' short.wav short_out.wav
cmp short.wav short_out.wav || fail "a short file was changed"

: >empty.wav
head -c 20000 tune.flac >cut.flac
refuses 'is empty' empty.wav tune.wav
refuses 'cannot read cut.flac' cut.flac tune.wav
refuses_bad_files
refuses 'method' tune.wav out.wav --method magic
refuses 'strength' tune.wav out.wav --strength -1
echo "denoise works"

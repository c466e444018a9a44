#!/usr/bin/env bash
# Usage: train_mask.sh PROGRAM   Runs the example as a user would, on good files and broken ones.
source "$(dirname "$0")/common.sh"

says '--learning-rate' --help

# Untrained, the mask halves everything, which at this SNR gains 4.8 dB. Training must gain much more on what it has not seen.
says '-5.0 dB before, -0\.[0-9] dB after' --output tune.wav --snr -5 --steps 1 --learning-rate 0
says '-5.0 dB before, [6-9]\.[0-9] dB after' --output trained.wav --snr -5 --steps 12 --learning-rate 0.3
is_png trained.png || fail "there is no picture"
head -c 10044 tune.wav >short.wav
"$program" short.wav out.wav --noise trained.wav --steps 2 --progress 2>&1 | grep -a 'Training .*#\] 100%' >/dev/null ||
  fail "there is no progress bar"

wav_header() { printf 'RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0data\0\0\0\0'; }
{ wav_header && head -c 10000 /dev/zero; } >silent.wav
{ wav_header && head -c 100 /dev/zero; } >tiny.wav
refuses 'cannot use silent.wav: it is silent' silent.wav
refuses 'fewer than 4096 samples' tiny.wav
refuses 'the noise is at 8000 Hz, but the input is at 16000 Hz' --noise silent.wav
refuses 'would replace the noise' --noise tiny.wav --picture tiny.wav
refuses_bad_files
for option in steps=0 snr=nan learning-rate=nan; do refuses "${option%=*}" --$option; done
echo "train_mask works"

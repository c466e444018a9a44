#!/usr/bin/env bash
# Usage: make_paths.sh MAKEFILE   A path on make's command line reaches the program as it was typed. Nothing is built.
source "$(dirname "$0")/common.sh"
unset MAKEFLAGS MAKELEVEL INPUT OUTPUT CASES RESULTS JSON

# Stand-ins: each program prints its arguments, and the build is a sub-make, as CMake's is.
printf '#!/bin/sh\nprintf "[%%s]" "$@"\n' >show
chmod +x show
mkdir -p bench build/examples build/every_length/tests/conformance
cp "$program" Makefile
cp "$(dirname "$program")/bench/targets.mk" bench
for name in examples/{denoise,vocoder} every_length/tests/conformance/conformance_host; do cp show "build/$name"; done
printf 'all:\n\t@true\n' >inner.mk
passes() {
  local output
  output=$(make require= configure=@true 'build=@make -f inner.mk' PYTHON=./show "${@:2}") || fail "make ${*:2}"
  [[ $output == "$1" ]] || fail "make ${*:2} passed $output"
}

name='-Ke$ha, "live"  `echo 1` $(error expanded) $$HOME it'\''s #1; 50% \ *.wav'
passes '[--output][build/denoised.wav]' demo
passes "[--input][$name][--output][2$name]" demo INPUT="$name" OUTPUT="2$name"
INPUT=$name passes "[--input][$name][--output][build/vocoded.wav]" demo-vocoder
passes '[tests/conformance/cases][build/every_length/conformance_results]' conformance
passes "[$name][2$name]" conformance CASES="$name" RESULTS="2$name"
passes "[bench/run.py][build/bench/bench_host][--json=$name]" bench-host JSON="$name"
echo "make keeps paths"

#!/usr/bin/env bash
# Usage: gpu_matches_host.sh PROGRAM [RECORDING...]   Holds the denoiser's output on a GPU against its output on the host,
# for the tune with each method and for each recording, which must be 16-bit or lossy. Exits with 77 if there is no GPU.
recordings=()
for name in "${@:2}"; do recordings+=("$(realpath -- "$name")"); done
source "$(dirname "$0")/common.sh"

samples() { od -An -v -td2 -w2 "$1"; }

# Float rounding is far below a step of 16-bit audio, so it can only move a sample to the next step, and seldom does.
compare() {
  local report
  report=$("$program" --output gpu.raw "$@") || fail "$*"
  if grep -q '^Ran on: *the host' <<<"$report"; then echo "skipped: there is no GPU" && exit 77; fi
  grep -q '^Ran on: *the GPU' <<<"$report" || fail "$* cleaned nothing: $report"
  says 'Ran on: +the host' --output host.raw "$@" --host
  says 'Ran on: +the host' --output input.raw "$@" --host --reduction 0

  paste <(samples gpu.raw) <(samples host.raw) <(samples input.raw) | awk -v name="$*" '
    function abs(x) { return x < 0 ? -x : x }
    NF != 3 { uneven = 1 }
    { if (abs($1 - $2) > worst) worst = abs($1 - $2); unequal += $1 != $2; heard += abs($1) > 1; changed += abs($1 - $3) > 1 }
    END {
      printf "%s: %d of %d samples differ, by at most %d\n", name, unequal, NR, worst
      if (uneven) fault = "the lengths differ"
      else if (heard <= NR / 10) fault = "the output is silent"
      else if (changed <= NR / 10) fault = "the output is the input"
      else if (worst > 1 || unequal > NR / 100) fault = "the GPU and the host differ"
      if (fault) { print fault; exit 1 }
    }' || fail "$*"
}

for method in wiener subtract gate; do compare --method $method; done
for recording in "${recordings[@]}"; do compare --input "$recording"; done
echo "the GPU matches the host"

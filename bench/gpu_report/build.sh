#!/usr/bin/env bash
# Usage: build.sh PROGRAM   Builds one of the report's programs into $BUILDS/PROGRAM/bin, with CMAKE_ARGS.
# Each has a CMake tree of its own, so that all can build at once and one can fail alone.
set -euo pipefail
tree=$BUILDS/$1 target=$1 options=(-DBENCH_CUFFTDX=OFF)
case $1 in
  bench_cufftdx) target=bench_cuda options=(-DBENCH_CUFFTDX=ON) ;; # apart, since this peer shares phasor's process
  conformance_cuda) options+=(-DCMAKE_CUDA_FLAGS=-lineinfo) ;;     # for compute-sanitizer's reports
esac
eval "options+=(${CMAKE_ARGS:-})"

# Makefiles, because they take their jobs from the make that runs this script.
configured=$(cmake -S . -B "$tree" -G 'Unix Makefiles' -DPHASOR_REQUIRE_GPU=ON \
  -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$tree/bin" "${options[@]}" 2>&1) || { echo "$configured" && exit 1; }

# Where CMake has left the program out, pass on its reason.
if [[ $(cmake --build "$tree" --target help)$'\n' != *" $1"$'\n'* ]]; then
  [[ $1 == cuda_* ]] && topic=doctest || topic=$1
  while read -r line; do
    [[ $line != *"$topic"* || $line != *'left out'* ]] || { echo "${line#-- }" && exit 69; }
  done <<<"$configured"
fi
cmake --build "$tree" --target "$target"

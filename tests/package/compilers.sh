#!/usr/bin/env bash
# Usage: compilers.sh JOBS [NVCC...]   Tries each host compiler, and each nvcc for each architecture that it knows.
set -euo pipefail
jobs=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for cxx in ${HOST_COMPILERS:-g++ clang++-19}; do
  "$cxx" --version | sed -n 1p
  CXX=$cxx CUDACXX=none tests/package/headers.sh "$jobs" strict | tail -1
  "$cxx" -std=c++20 -O1 -Iinclude -Wall -Wextra -Wpedantic -Wshadow -Werror -pthread \
    tests/package/consumer/example.cpp -o "$work/example"
  "$work/example"
done

(($#)) || set -- nvcc
for nvcc; do
  "$nvcc" --version | grep release
  # shellcheck disable=SC2016
  "$nvcc" --list-gpu-code | grep -xE 'sm_(75|80|86|87|89|90|100|120)' | sort -V | xargs --max-procs="$jobs" -n1 bash -c '
    set -o pipefail
    "$0" -std=c++20 -Iinclude -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror -arch="$2" --resource-usage \
      -c examples/synthesis.cu -o "$1/$2.o" &>"$1/$2.log" || { cat "$1/$2.log" && exit 1; }
    most() { grep -oE "[0-9]+ $1" "$2" | sort -n | tail -1; }
    echo "  $2: at most $(most registers "$1/$2.log"), $(most "bytes spill stores" "$1/$2.log")"' "$nvcc" "$work"
done
echo "compilers: all passed"

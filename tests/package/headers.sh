#!/usr/bin/env bash
# Usage: headers.sh JOBS [strict]   Compiles each header alone, with warnings as errors.
# The standard headers are precompiled, which hides a missing one, unless `strict` is given.
set -euo pipefail
jobs=$1 strict=${2:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cxx="${CXX:-c++} -std=c++20 -Iinclude -Wall -Wextra -Wpedantic -Wshadow -Werror"
nvcc=$(command -v "${CUDACXX:-nvcc}" || true)
if [[ ! $strict ]]; then
  grep -rhE '^#include <[a-z_]+>' include | sort -u >"$work/standard.hpp"
  $cxx -x c++-header "$work/standard.hpp" -o "$work/standard.hpp.gch"
  cxx+=" -include $work/standard.hpp"
fi

compile() {
  local header=$1 source=$work/${1//\//_}.cu
  echo "#include <$header>" >"$source"
  if [[ $header == */exec/cu* || $header =~ /(thrust|nvtx).hpp ]]; then
    [[ $nvcc ]] || { echo "headers: left out $header, which needs nvcc" && return; }
    "$nvcc" -std=c++20 -Iinclude -Werror=all-warnings -Wno-deprecated-gpu-targets -ptx "$source" -o "$source.ptx"
  elif [[ $header == */dlpack.hpp ]] && ! $cxx -E -x c++ - <<<'#include <dlpack/dlpack.h>' &>/dev/null; then
    echo "headers: left out $header, which needs dlpack.h"
  else
    $cxx -fsyntax-only -x c++ "$source"
  fi || { echo "headers: $header does not compile alone" >&2 && return 1; }
}
export -f compile
export cxx nvcc work
# shellcheck disable=SC2016
find include -name '*.hpp' -printf '%P\n' | sort | xargs --max-procs="$jobs" -n1 bash -c 'compile "$0"'
echo "headers: each compiles alone"

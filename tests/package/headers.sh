#!/usr/bin/env bash
# Usage: headers.sh JOBS [strict]   Compiles each header alone, then all after system headers' macros.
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
  if [[ ! $header =~ /(version|thrust|nvtx|dlpack|torch.*).hpp|/exec/cu ]]; then
    "${CXX:-c++}" -std=c++17 -Iinclude -fsyntax-only -x c++ "$source" &>"$source.log" || true
    if ! grep -m1 error: "$source.log" | grep -q 'needs C++20' || (($(wc -l <"$source.log") > 30)); then
      echo "headers: as C++17, $header does not stop with a sentence" >&2 && return 1
    fi
  fi
  if [[ $header == */exec/cu* || $header =~ /(thrust|nvtx).hpp ]]; then
    [[ $nvcc ]] || { echo "headers: left out $header, which needs nvcc" && return; }
    "$nvcc" -std=c++20 -Iinclude -Werror=all-warnings -Wno-deprecated-gpu-targets -ptx "$source" -o "$source.ptx"
  elif [[ $header == */dlpack.hpp ]] && ! $cxx -E -x c++ - <<<'#include <dlpack/dlpack.h>' &>/dev/null; then
    echo "headers: left out $header, which needs dlpack.h"
  elif [[ $header == */torch*.hpp ]] && ! $cxx -E -x c++ - <<<'#include <torch/library.h>' &>/dev/null; then
    echo "headers: left out $header, which needs PyTorch's headers"
  else
    $cxx -fsyntax-only -x c++ "$source"
  fi || { echo "headers: $header does not compile alone" >&2 && return 1; }
}
export -f compile
export cxx nvcc work
# shellcheck disable=SC2016
find include -name '*.hpp' -printf '%P\n' | sort | xargs --max-procs="$jobs" -n1 bash -c 'compile "$0"'
echo "headers: each compiles alone"

# after_macros PATTERN: a source with the headers that do not match it, nor need PyTorch. Others' headers come first.
after_macros() {
  local headers
  mapfile -t headers < <(find include -name '*.hpp' | grep -vE "$1|/interop/torch" | sort)
  grep -hE '^#include <[^>]+>' "${headers[@]}" | grep -v '<phasor/' | sort -u |
    sed -E 's/#include (<.*>).*/#if __has_include(\1)\n#include \1\n#endif/'
  echo "#include \"$PWD/tests/package/system_macros.hpp\""
  printf '#include <%s>\n' "${headers[@]#include/}"
}
left_out='/exec/cu|/(thrust|nvtx).hpp'
$cxx -E -x c++ - <<<'#include <dlpack/dlpack.h>' &>/dev/null && no_dlpack='^$' || no_dlpack=/dlpack.hpp
after_macros "$left_out|$no_dlpack" | $cxx -fsyntax-only -x c++ -
if [[ $nvcc ]]; then
  after_macros "$no_dlpack" >"$work/macros.cu"
  "$nvcc" -std=c++20 -Iinclude -Wno-deprecated-gpu-targets -ptx "$work/macros.cu" -o "$work/macros.ptx"
fi
echo "headers: all compile after the system's macros"

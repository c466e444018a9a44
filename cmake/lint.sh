#!/usr/bin/env bash
# Usage: lint.sh BUILD JOBS [FILE...]   Checks formatting and runs the linters, on all code or on these C++ sources.
#
# Most of clang-tidy's time would go on the library's instantiations, over again for each source. So only the
# `witnesses` check the library. To the other sources it is a precompiled system header, with the planner of
# unplanned.hpp. PHASOR_LINT_ALL=1 makes every source a witness.
#
# A source that needs an absent package is left out and named. PHASOR_LINT_INCLUDES lists more folders of headers.
set -euo pipefail
build=$1 jobs=$2
shift 2
witnesses="tests/cases/compositions.cpp tests/docs/quickstart_host.cpp $build/lint/library.cpp $build/lint/library.cu"

# Tracked or not, so that a new file is checked before it is committed.
files() { git ls-files --cached --others --exclude-standard --deduplicate -- "$@" | xargs -r ls -d 2>/dev/null || true; }

lint_python() {
  local tools=$build/venv/bin folder
  if [[ ! -x $tools/mypy ]]; then
    echo "Installing ruff and mypy into $build/venv"
    python3 -m venv "$build/venv"
    "$tools/pip" install --quiet --disable-pip-version-check 'ruff==0.14.*' 'mypy==1.18.*'
  fi
  files '*.py' | xargs "$tools/ruff" check --quiet
  files '*.py' | xargs "$tools/ruff" format --check --quiet
  # A folder at a time, since the scripts of each import each other by bare names.
  for folder in $(files '*.py' ':!tests' | xargs -r dirname | sort -u); do
    "$tools/mypy" --no-error-summary --cache-dir "$build/mypy/$folder" "$folder"/*.py
  done
}

# One set of flags serves every file, so that each is checked once and not once for each executor.
flags="-std=c++20 -Iinclude -Itests -Iexamples -Ibench -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -DCONFORMANCE_REAL=float"
flags+=' -DCONFORMANCE_EVERY_LENGTH=0 -DPART=0 -DPARTS=1000 -DFIRST_PLUGIN="" -DSECOND_PLUGIN=""'
for folder in $(for package in mpi libavformat; do pkg-config --cflags-only-I $package 2>/dev/null || true; done) \
  ${PHASOR_LINT_INCLUDES:-}; do
  flags+=" -isystem ${folder#-I}"
done

mkdir -p "$build/lint"
cuda_flags=
if command -v nvcc >/dev/null; then
  toolkit=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
  flags+=" -isystem $toolkit/include -isystem $toolkit/include/cccl"
  # Clang's CUDA mode includes two headers that CUDA 13 no longer has or may not install.
  touch "$build/lint"/{texture_fetch_functions.h,curand_mtgp32_kernel.h}
  cuda_flags="-xcuda --cuda-host-only -nocudalib --cuda-path=$toolkit -Wno-unknown-cuda-version -idirafter $build/lint"
  cuda_flags+=" -DBENCH_CUFFTDX_SM=900"
fi

as_system="--system-header-prefix=phasor/ --no-system-header-prefix=phasor/interop/"
unplanned=$build/lint/unplanned.pch
# shellcheck disable=SC2086
clang++-22 $flags $as_system -xc++-header -fpch-instantiate-templates cmake/unplanned.hpp -o "$unplanned"

tidy() {
  local file=$1 own='-xc++ -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP' report
  [[ $file =~ ^tests/(unit|interop)/ ]] || own+=' -DPHASOR_TEST_EMULATOR'
  if [[ $file == *.cu ]]; then
    [[ $cuda_flags ]] || { echo "lint: left out $file, which needs nvcc" && return; }
    own=$cuda_flags
  fi
  if [[ ! ${PHASOR_LINT_ALL:-} && " $witnesses " != *" $file "* ]]; then
    own+=" $as_system"
    [[ $file == */interop/* || $file == *.cu ]] || own+=" -include-pch $unplanned"
  fi
  # shellcheck disable=SC2086 # lists of words
  report=$(clang-tidy-22 --quiet --config-file=.clang-tidy "$file" -- $flags $own 2>&1) && return
  if [[ $report =~ \'([^\']+)\'\ file\ not\ found ]] && is_foreign "${BASH_REMATCH[1]}"; then
    echo "lint: left out $file, which needs ${BASH_REMATCH[1]}"
  else
    echo "$report" && return 1
  fi
}

# Whether a header is another package's, and not a mistake or a missing path of ours.
is_foreign() { [[ $1 != phasor/* ]] && git grep --quiet --untracked --fixed-strings "#include <$1>"; }

sources() {
  # Every header is checked, even one that no source includes. Those of interop go apart, as each needs a package.
  files include ':!include/phasor/interop' | sed -E 's|include/(.*)|#include <\1>|' >"$build/lint/library.cu"
  grep -v /exec/cu "$build/lint/library.cu" >"$build/lint/library.cpp"
  # The slowest first, so that the jobs end together.
  # shellcheck disable=SC2086
  { printf '%s\n' $witnesses && files '*.cu' && files '*.cpp' include/phasor/interop | xargs ls -S; } | awk '!seen[$0]++'
}

if (($# == 0)); then
  files '*.hpp' '*.cpp' '*.cu' '*.cuh' | xargs clang-format-19 --dry-run --Werror
  lint_python
  # shellcheck disable=SC2046
  set -- $(sources)
fi
export -f tidy is_foreign
export flags cuda_flags witnesses as_system unplanned
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs --max-procs="$jobs" -n1 bash -c 'tidy "$0"'
echo "lint: clean"

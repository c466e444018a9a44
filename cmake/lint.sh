#!/usr/bin/env bash
# Usage: lint.sh BUILD JOBS   Checks formatting and runs the linters on all code.
set -euo pipefail
build=$1 jobs=$2

git ls-files '*.hpp' '*.cpp' '*.cu' | xargs clang-format-19 --dry-run --Werror

if [[ ! -x $build/venv/bin/ruff ]]; then
  echo "Installing ruff into $build/venv"
  python3 -m venv "$build/venv"
  "$build/venv/bin/pip" install --quiet --disable-pip-version-check 'ruff==0.14.*'
fi
"$build/venv/bin/ruff" check --quiet tests
"$build/venv/bin/ruff" format --check --quiet tests

# One set of flags serves every file, so that each is checked once and not once for each executor.
flags=(-std=c++20 -Iinclude -Itests -Iexamples -Wall -Wextra -Wpedantic -Wshadow -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
  -DCONFORMANCE_REAL=float -DCONFORMANCE_EVERY_LENGTH=0 -DPART=0 -DPARTS=1000 '-DFIRST_PLUGIN=""' '-DSECOND_PLUGIN=""')
tidy() { xargs --max-procs="$jobs" -I{} clang-tidy-19 --quiet {} -- "${flags[@]}" "$@" 2> >(grep -v 'warnings generated' >&2); }

git ls-files '*.cpp' | tidy -DPHASOR_TEST_EMULATOR
if command -v nvcc >/dev/null; then
  toolkit=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
  # Clang's CUDA mode includes two headers that CUDA 13 no longer has or may not install.
  mkdir -p "$build/clang_cuda"
  touch "$build/clang_cuda"/{texture_fetch_functions.h,curand_mtgp32_kernel.h}
  git ls-files '*.cu' | tidy -xcuda --cuda-host-only -nocudalib --cuda-path="$toolkit" -Wno-unknown-cuda-version \
    -Wno-unknown-pragmas -isystem "$toolkit/include" -isystem "$toolkit/include/cccl" -idirafter "$build/clang_cuda"
else
  echo "nvcc was not found, so clang-tidy leaves out the .cu files"
fi
echo "lint: clean"

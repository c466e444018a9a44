#!/usr/bin/env bash
# Usage: consume.sh JOBS   Builds and runs a user's project, outside the checkout, against the package and a git URL.
set -euo pipefail
jobs=$1 root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "consume.sh: $*" >&2 && exit 1; }
quietly() { "$@" >log 2>&1 || { cat log >&2 && fail "this failed: $*"; }; }

# The working tree as a repository, so that changes need not be committed to be tested.
quietly git init --bare --initial-branch=main phasor.git
snapshot() { git --git-dir="$work/phasor.git" --work-tree="$root" -c user.name=test -c user.email=test@invalid "$@"; }
quietly snapshot add --all
quietly snapshot commit --no-gpg-sign --no-verify --message=snapshot

# Without the tests, nothing may be looked for but threads and the optional toolkit.
quietly cmake -S "$root" -B phasor -DBUILD_TESTING=OFF -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
! grep -E '^[^/#].*(:PATH=|CUDA_COMPILER)' phasor/CMakeCache.txt | grep -Ev '^CMAKE_(INSTALL|FIND)_' ||
  fail "-DBUILD_TESTING=OFF looked for the above"
quietly cmake --install phasor --prefix installed
quietly cmake --build phasor --target package
archive=$(basename phasor/phasor-*.tar.gz .tar.gz)
tar -xf "phasor/$archive.tar.gz"
diff -r installed "$archive" || fail "the archive is not what is installed"
mv installed moved
! grep -rF -e "$root" -e "$work" moved/share/cmake || fail "the package names the folder that it was made in"

cp -r "$root/tests/package/consumer" .
options=() programs=(example_cpp) mixed=()
if command -v "${CUDACXX:-nvcc}" >/dev/null; then
  options=(-DWITH_CUDA=ON "-DCMAKE_CUDA_ARCHITECTURES=${CUDAARCHS:-75-virtual}")
  programs+=(example_cu) mixed=(mixed_host_first mixed_nvcc_first)
else
  echo "nvcc was not found, so only the .cpp example is built"
fi

# build_and_run FOLDER PROGRAM...
build_and_run() {
  local folder=$1 program
  shift
  quietly cmake --build "$folder" --parallel "$jobs" --target "$@"
  for program; do quietly "$folder/$program"; done
  ! grep -il cufft "$folder"/CMakeFiles/example_*.dir/link.txt || fail "phasor::phasor brings cuFFT"
  echo "$folder: built and ran $*"
}
configure() { cmake -G 'Unix Makefiles' -S consumer -DCMAKE_PREFIX_PATH="$work/moved" -B "$@"; }

quietly configure find_package -DPHASOR_WANTED="${archive#phasor-}" "${options[@]}"
build_and_run find_package "${programs[@]}" "${mixed[@]}"
configure find_package -DPHASOR_WANTED=99 &>/dev/null && fail "a version that is too new was found"

quietly configure FetchContent -DPHASOR_URL="file://$work/phasor.git" "${options[@]}"
build_and_run FetchContent "${programs[@]}"
[[ ! -e FetchContent/_deps/phasor-build/tests ]] || fail "FetchContent brings phasor's tests"

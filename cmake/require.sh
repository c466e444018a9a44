#!/usr/bin/env bash
# Usage: require.sh NEED...   Installs the Debian or Ubuntu packages for each need that is not met, and says so.
set -euo pipefail

missing=()
has() { command -v "$1" >/dev/null; }
program() { has "$1" || missing+=("$2"); }
header() { "${CXX:-c++}" -std=c++20 -E -x c++ - <<<"#include <$1>" &>/dev/null || missing+=("$2"); }
library() { pkg-config --exists "$1" 2>/dev/null || missing+=("$2"); }

for need in "$@"; do
  case $need in
    compiler) program "${CXX:-c++}" g++ ;;
    cmake) program cmake cmake ;;
    doctest) header doctest/doctest.h doctest-dev ;;
    audio)
      program pkg-config pkg-config
      for name in libavformat libavcodec libswresample libavutil; do library $name $name-dev; done
      header CLI/Version.hpp libcli11-dev
      header stb/stb_image_write.h libstb-dev
      ;;
    linters)
      program clang-format-19 clang-format-19
      program clang-tidy-22 clang-tidy-22
      program clang++-22 clang-22
      program pkg-config pkg-config
      python3 -c 'import ensurepip' &>/dev/null || missing+=(python3-venv)
      ;;
    dlpack) header dlpack/dlpack.h libdlpack-dev ;;
    libclang) /usr/bin/python3 -c 'import clang.cindex' &>/dev/null || missing+=(python3-clang-19) ;;
    git) program git git ;;
    mpi)
      program mpicxx libopenmpi-dev
      program mpirun openmpi-bin
      program strace strace
      ;;
    clang) program clang++-19 clang-19 ;;
    nvcc) has "${CUDACXX:-nvcc}" || { echo "This needs nvcc, from the CUDA Toolkit, on the PATH." >&2 && exit 1; } ;;
    *) echo "require.sh: unknown need $need" >&2 && exit 2 ;;
  esac
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! has apt-get || ! has "${as_root[0]:-true}"; then
  echo "Please install these packages, or your system's equivalents: ${missing[*]}" >&2
  exit 1
fi
echo "Installing what is missing: ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null

#!/usr/bin/env bash
# Checks what the library's headers may include, and where they may ask which compiler is reading them.
set -euo pipefail
cd include/phasor

# Each includes only itself and those before it.
layers=(core fft kernels expr ops plan exec autodiff math ctc dsp interop)

status=0
# forbid REASON: each line of the input is a violation.
forbid() { awk -v reason="$1" '{ print $0 "   <- " reason } END { exit NR > 0 }' >&2 || status=1; }
includes() { grep -rnE '^\s*#\s*include' "$@" || true; }

allowed=
for layer in "${layers[@]}"; do
  allowed+=${allowed:+|}$layer
  forbid "$layer may include only $allowed" < <(includes "$layer" | grep '<phasor/' | grep -vE "<phasor/($allowed)/")
done
forbid "is in no layer" < <(ls | grep -vxE "$allowed|phasor.hpp|core.hpp|sorting.hpp|benchmark.hpp")
forbid "write <phasor/folder/name.hpp>" < <(includes . | grep '"')
forbid "interop is opt-in" < <(includes phasor.hpp core.hpp sorting.hpp benchmark.hpp | grep /interop/)
forbid "benchmark.hpp is opt-in" < <(includes . | grep /benchmark.hpp\>)
forbid "outside interop, only exec/cu* may include more than the standard library, and exec/fork.hpp pthread.h" \
  < <(includes . --exclude-dir=interop --exclude='cu[bdf]*' | grep -vE '<(phasor/.*|[a-z_]+)>|/fork.hpp:.*<pthread.h>')
forbid "only the umbrella headers, interop and exec/cu* may include what needs the toolkit" \
  < <(includes . --exclude-dir=interop --exclude='cu[bdf]*' --exclude={phasor,core,sorting,benchmark}.hpp | grep '<phasor/exec/cu')
forbid "CUB is slow to compile, so it comes only with sorting.hpp, through exec/cub_sort.hpp" \
  < <(includes . --exclude={cub_sort,sorting}.hpp | grep -E '<cub/|/(cub_sort|sorting).hpp>')

forbid "the planner reads footprints, and names no operation" < <(includes plan | grep '<phasor/ops/')
forbid "a composition uses public operations, and makes no node itself" \
  < <(grep -rnE '\b(make_node|view_through|viewed|swapped|reduced|filtered|banded_product)[<(]' math dsp)

# A definition that differs between nvcc and the host compiler breaks the one-definition rule in a program of both.
# __CUDA_ARCH__ is safe, as it only chooses device code. The files left out below ask only to spell an attribute or a
# pragma, or to add what nvcc alone can compile.
forbid "a definition may not depend on the compiler or its flags" \
  < <(grep -rnE '__CUDACC__|__NVCC__|NDEBUG' . --exclude-dir=interop --exclude={config,butterfly,phasor,core,sorting,benchmark}.hpp)

((status == 0)) && echo "layers: clean"

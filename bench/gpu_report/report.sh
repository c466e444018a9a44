#!/usr/bin/env bash
# What `make gpu-report` runs, and in which order. docs/performance.md describes its variables.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
cd "$here/../.." || exit
source "$here/runner.sh"

BUILDS=$(realpath -m "${BUILD:-build}/gpu_report_builds")
export BUILDS
launcher=() bench_args=() python=${PYTHON:-python3} nvcc=${CUDACXX:-nvcc}
eval "launcher=(${LAUNCHER:-}) bench_args=(${ARGS:-})"
command -v "$nvcc" >/dev/null || die "this needs nvcc, from the CUDA Toolkit, on the PATH"
command -v cmake >/dev/null || die "this needs CMake on the PATH"

# ---- The machine.

ask_driver() { timeout --kill-after=3 20 nvidia-smi "$@" 2>/dev/null; }
if ! gpus=$(ask_driver --query-gpu=name,memory.total --format=csv,noheader) || [[ -z $gpus ]]; then
  ((${#launcher[@]})) || die "there is no GPU: nvidia-smi is missing, or finds none. \`make test\` needs no GPU."
  gpus=none
fi
driver=$(ask_driver --query-gpu=driver_version --format=csv,noheader --id=0) || driver=''
toolkit=$("$nvcc" --version) && toolkit=${toolkit#*release }

start_report "${REPORT:-${BUILD:-build}/gpu_report/$(date +%Y%m%d-%H%M%S)}" "${DEADLINE:-600}" "\
date      $(date -u '+%F %R UTC')
commit    $(git describe --always --dirty 2>/dev/null || echo unknown)
machine   $(uname -srm), $(nproc) cores
GPU       ${gpus//$'\n'/; }
driver    ${driver:-none}
toolkit   CUDA ${toolkit%%$'\n'*}, $(cmake --version | head -n 1), $("${CXX:-c++}" --version | head -n 1)
options   DEADLINE=${DEADLINE:-600}${LAUNCHER:+ LAUNCHER=$LAUNCHER}\
${CMAKE_ARGS:+ CMAKE_ARGS=$CMAKE_ARGS}${ARGS:+ ARGS=$ARGS}"

no_python='' no_sanitizer='' no_memory=''
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
  no_python='Python 3.10 or later was not found'
sanitizer=$(PATH=$(dirname "$(realpath "$(command -v "$nvcc")")"):$PATH command -v compute-sanitizer) ||
  no_sanitizer='compute-sanitizer was not found'
[[ $gpus =~ ([0-9]+)\ MiB ]] && ((BASH_REMATCH[1] >= 17 * 1024)) || no_memory='it needs 17 GiB of GPU memory'

lacks_module() {
  [[ -z $no_python ]] || { echo "$no_python" && return; }
  "$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))" 2>/dev/null ||
    echo "the Python package $1 is not installed"
}

# ---- Kinds of part. Each takes NAME LIMIT% PROGRAM, and then arguments of its own.

program() { part "$1" "$2" "$3" "${launcher[@]}" "$BUILDS/$3/bin/$3" "${@:4}"; }
example() { part "$1" "$2" "$3" "${launcher[@]}" "tests/examples/$3.sh" "$BUILDS/$3/bin/$3"; }

# The conformance cases are small and reach every kind of kernel. The library checks CUDA's statuses itself.
sanitized() {
  missing=$no_sanitizer part "$1" "$2" "$3" "${launcher[@]}" "$sanitizer" --tool "$1" --error-exitcode 1 "${@:4}" \
    "$BUILDS/$3/bin/$3" tests/conformance/cases "$scratch/$1"
}

timed() {
  local bench=$BUILDS/$3/bin/bench_cuda each
  each=$(seconds_in 5%)
  if [[ $no_python ]]; then
    part "$1" "$2" "$3" "${launcher[@]}" "$here/bench_without_python.sh" "$bench" "$each"
  else
    part "$1" "$2" "$3" "${launcher[@]}" "$python" bench/run.py "$bench" --json "$folder/$1.json" --seconds "$each" \
      "${@:4}" "${bench_args[@]}"
  fi
}

peer() {
  missing=$(lacks_module "${1%-compiled}") timed "$1" "$2" "$3" --peers "$1" --peer-seconds "$(seconds_in 10%)" \
    --require-peers synthesis_512 stft_512 mask_512 log_mel_400 convolution_1024 ctc_loss griffin_lim_2048
}

# ---- The parts, most important first.

large='more than 2^31 elements*'
no_cufftdx=$([[ ${MATHDX_ROOT:-} ]] || lacks_module nvidia.mathdx)

program   synthesis        5%  synthesis
program   conformance     10%  conformance_cuda  tests/conformance/cases "$scratch/conformance"
timed     bench           25%  bench_cuda        --peers none
program   tests_spectral  10%  cuda_spectral     --test-case-exclude="$large"
program   tests_composed  10%  cuda_composed
program   tests_frames    10%  cuda_frames
program   tests_time      10%  cuda_time
program   tests_speech    10%  cuda_speech
program   tests_arrays    10%  cuda_arrays
program   tests_filters   10%  cuda_filters
program   tests_indexed   10%  cuda_indexed
sanitized memcheck        15%  conformance_cuda  --report-api-errors no
peer      torch           15%  bench_cuda
sanitized racecheck       15%  conformance_cuda
sanitized synccheck       15%  conformance_cuda
program   accuracy         5%  accuracy_cuda
program   tests_faults     5%  cuda_faults
program   tests_shutdown   5%  cuda_shutdown
program   tests_libraries  5%  cuda_libraries
program   tests_interop    5%  cuda_interop
missing=$no_memory \
program   tests_large      5%  cuda_spectral     --test-case="$large"
example   denoise         10%  denoise
example   vocoder         10%  vocoder
example   neural_field    10%  neural_field
example   time_stretch    10%  time_stretch
example   train_mask      10%  train_mask
peer      torchaudio      15%  bench_cuda
peer      cupy            15%  bench_cuda
peer      jax             15%  bench_cuda
missing=$no_cufftdx \
timed     cufftdx         10%  bench_cufftdx     --peers none --require-peers synthesis_512 mask_{512,1024,2048,4096}
peer      torch-compiled  15%  bench_cuda

run_parts "$here/build.sh" "${JOBS:-$(nproc)}"

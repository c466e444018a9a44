#!/usr/bin/env bash
# Usage: test.sh [BUILD]   Builds the example, and runs it as one rank and as three on this machine.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
build=$(realpath -m "${1:-$here/../../build/mpi}")

if nvidia-smi -L &>/dev/null; then
  settings=(-DCMAKE_CUDA_ARCHITECTURES=native)
else # the kernels will not run, so they need go no further than PTX
  settings=(-DCMAKE_CUDA_ARCHITECTURES=90-virtual -DCMAKE_BUILD_TYPE=None -DCMAKE_CUDA_FLAGS=-Xcompiler=-Og)
fi
cmake -S "$here" -B "$build" --log-level=ERROR --no-warn-unused-cli "${settings[@]}" >/dev/null
cmake --build "$build" --parallel 2 >/dev/null
program=$build/mpi_denoise

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# For Open MPI 4 and 5: allow root and more ranks than cores, and talk only within this machine.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_odls_base_sigkill_timeout=0

fail() { echo "FAILED: $*" >&2 && exit 1; }
signals() { python3 "$here/test_signals.py" "$@"; }
launch() { timeout 120 mpirun "$@" </dev/null; }
refuses() {
  local expected=$1 before output
  before=$(find . | sort)
  if output=$(launch "${@:2}" 2>&1); then fail "${*:2} succeeded"; fi
  [[ $(grep '^mpi_denoise: ' <<<"$output") == "mpi_denoise: $expected" ]] || fail "not just '$expected', but: $output"
  [[ $(find . | sort) == "$before" ]] || fail "${*:2} left or removed a file"
}

mkdir in
signals make in/long.f32 3300001 # two rounds for three ranks, and four for one
for length in 0 1 200 257 5000 40001; do signals make in/$length.f32 $length; done

echo "Three ranks write what one does, with the noise gone"
launch -n 1 "$program" -30 one in/*
launch -n 3 strace -ff -y -s 0 -e trace=write,writev,pwrite64,pwritev -o trace "$program" -30 three/ in/*
diff -r one three || fail "three ranks differ from one"
signals cleaned three/long.f32

echo "Only one process writes to a file, as NFS needs"
for name in 1 200 257 5000 40001 long; do
  writers=$(grep -lF "/three.unfinished/$name.f32>" trace.* | wc -l)
  ((writers == 1)) || fail "$writers processes wrote $name.f32"
done

echo "Files that different ranks write, and that outlast a round, are whole too"
mkdir parts
head -c $((4 * 1500001)) in/long.f32 >parts/a.f32
cp in/long.f32 parts/b.f32 # rank 1 writes it, and in the second round takes a piece from rank 0
cp parts/a.f32 parts/c.f32 # rank 1 again, from the second round to the third
cp in/40001.f32 parts/d.f32
launch -n 3 "$program" -30 joined parts/*
cmp joined/a.f32 joined/c.f32 && cmp joined/b.f32 one/long.f32 && cmp joined/d.f32 one/40001.f32 || fail "lost samples"

echo "Ranks that start and stop within a frame of the ends give the input back, if there is no noise to remove"
launch -n 3 "$program" -200 same in/{200,0,1,257}.f32
for name in 200 0 1 257; do signals unchanged in/$name.f32 same/$name.f32; done

echo "A failure on one rank ends all, with one line and no output"
cp in/long.f32 broken.f32
printf '\x00\x00\xc0\x7f' | dd of=broken.f32 bs=4 seek=3299000 conv=notrunc status=none
refuses "rank 2: cannot use broken.f32: sample 3299000 is not finite" -n 3 "$program" -30 out broken.f32
refuses "rank 2: cannot read in/5000.f32: No such file or directory" \
  -n 2 "$program" -30 "$folder/out" in/5000.f32 : -n 1 -wdir one "$program" -30 "$folder/out" in/5000.f32
job=("$program" -30 out parts/{a,b}.f32) # rank 1 can write its own pieces of the first round, but not rank 2's
refuses "rank 1: cannot write out.unfinished/b.f32: File too large" \
  -n 1 "${job[@]}" : -n 1 bash -c 'trap "" XFSZ && ulimit -f 5000 && exec "$@"' - "${job[@]}" : -n 1 "${job[@]}"

echo "Bad arguments are refused"
printf 'RIFF0000' >speech.wav
mkdir killed.unfinished
refuses "rank 0: usage: mpi_denoise NOISE_DB NEW_FOLDER INPUT.f32..." -n 2 "$program" -30 out
refuses "rank 0: NOISE_DB must be a number from -200 to 200, not nan" -n 2 "$program" nan out in/1.f32
refuses "rank 0: cannot read absent.f32: No such file or directory" -n 2 "$program" -30 out absent.f32
refuses 'rank 0: cannot read speech.wav: it is not raw float32; convert it with `sox FILE -c 1 NAME.f32`' \
  -n 2 "$program" -30 out speech.wav
refuses "rank 0: two inputs are named 1.f32" -n 2 "$program" -30 out in/1.f32 one/1.f32
refuses "rank 0: one already exists" -n 2 "$program" -30 one in/1.f32
refuses "rank 0: cannot create killed.unfinished: another job is writing it, or was killed and left it" \
  -n 2 "$program" -30 killed in/1.f32
echo "mpi: passed"

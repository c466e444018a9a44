#!/usr/bin/env bash
# The runner of `make gpu-report`, on parts and builds that only pass, fail or hang.
set -euo pipefail
source_folder=$(realpath "$(dirname "$0")/../../bench/gpu_report")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $*" >&2 && tail -n +1 ./*/summary.txt >&2 && exit 1; }
says() { grep -qE -- "^$2 +$3" "$1/summary.txt" || fail "in $1, $2 is not '$3'"; }
has_ended() { [[ -s $1 ]] && ! grep -qs '^State:.[^Z]' "/proc/$(<"$1")/status" || fail "$1 still runs"; }

cat >hang <<'END'
#!/bin/sh
# With a child that will not be asked to stop.
echo so far
(trap '' TERM && exec sleep 100) &
echo $! >"$1"
wait
END
cat >builder <<'END'
#!/bin/sh
case $1 in
  broken) exit 1 ;;
  absent) echo it needs a package && exit 69 ;;
  endless) exec ./hang build.pid ;;
esac
END
cat >report <<END
#!/usr/bin/env bash
set -u
source "$source_folder/runner.sh"
start_report "\$1" "\$2" 'a heading'
eval "\$3"
run_parts ./builder 2
END
chmod +x hang builder report

echo "A part or a build that fails or hangs loses no other"
! ./report mixed 100 '
  part fails 50% good sh -c "echo wrong result; exit 3"
  part crashes 50% good sh -c "kill -KILL \$\$"
  part hangs 1% good ./hang part.pid
  part unbuilt 50% broken true
  part left_out 50% absent true
  part declines 50% good sh -c "echo no GPU for it; exit 69"
  missing="no tool" part skipped 50% never true
  part last 50% good echo "two  words"' >/dev/null || fail "failures gave a status of 0"
says mixed fails 'failed +exit status 3: wrong result'
says mixed crashes 'failed +exit status 137'
says mixed hangs 'timed out +its limit'
says mixed unbuilt 'failed +its build failed'
says mixed left_out 'skipped +it needs a package'
says mixed declines 'skipped +no GPU for it'
says mixed skipped 'skipped +no tool'
says mixed last passed
[[ $(<mixed/hangs.log) == 'so far' && $(<mixed/last.log) == 'two  words' ]] || fail "output was lost"
[[ ! -e mixed/build_never.log ]] || fail "a skipped part was built"
has_ended part.pid

echo "The deadline ends a build, and what was not reached is no failure"
./report slow 4 'part waits 50% endless true; part ready 50% good true' >/dev/null || fail "all that ran passed"
says slow waits 'not reached +the deadline came before endless was built'
says slow ready passed
has_ended build.pid

echo "The deadline ends a part"
! ./report late 3 'part hangs 200% good ./hang late.pid; part next 50% good true' >/dev/null || fail "a status of 0"
says late hangs 'timed out +the deadline'
says late next 'not reached +the deadline came before its turn'

echo "The summary is current during a run, and after Ctrl-C"
set -m # or a background job would ignore SIGINT
./report stopped 100 '
  part first 50% good true
  part hangs 50% good ./hang stopped.pid
  part next 50% good true' >/dev/null &
set +m
for _ in {1..300}; do [[ -s stopped.pid ]] || sleep 0.1; done
says stopped first passed
says stopped hangs running
kill -INT $!
! wait $! || fail "Ctrl-C gave a status of 0"
says stopped hangs interrupted
says stopped next 'not reached +the report was stopped'
has_ended stopped.pid

echo "A report in which nothing ran does not pass, and an earlier one is not replaced"
! ./report empty 100 'part left_out 50% absent true' >/dev/null || fail "a status of 0"
[[ $(./report slow 100 'part waits 50% good true' 2>&1) == *'already exists'* ]] || fail "slow was used again"
says slow waits 'not reached'

echo "With no GPU, it says so"
mkdir tools
for tool in nvidia-smi nvcc cmake; do printf '#!/bin/sh\nexit 1\n' >tools/$tool && chmod +x tools/$tool; done
! output=$(PATH=$work/tools:$PATH LAUNCHER='' CUDACXX='' BUILD=$work/build "$source_folder/report.sh" 2>&1) ||
  fail "no GPU passed"
[[ $output == *'there is no GPU'* && ! -e build ]] || fail "$output"

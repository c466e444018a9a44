#!/usr/bin/env bash
# Usage: bench_without_python.sh PROGRAM SECONDS   Prints each workload's name, and its times as the program gives them.
set -uo pipefail
listing=$("$1" list) || exit
echo "bytes copied in a microsecond: $("$1" copy)"
status=0 rest=${listing#*\"workloads\"}
while [[ $rest =~ \"([^\"]+)\":\ \{(.*) ]]; do
  rest=${BASH_REMATCH[2]}
  printf '%-26s' "${BASH_REMATCH[1]}"
  timeout --foreground --kill-after=3 "$2" "$1" "${BASH_REMATCH[1]}" || { echo "FAILED: exit status $?" && status=1; }
done
exit $status

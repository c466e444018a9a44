# shellcheck shell=bash
# Runs a table of parts under a deadline, each as soon as its program is built, and keeps a summary of them.
# Source it, call `start_report`, then `part` for each row in order of importance, and last `run_parts`.

# With this status, a build or a part says that it cannot run here. Its last line of output is the reason.
unavailable=69 # EX_UNAVAILABLE

names=()
declare -A limits=() programs=() commands=() results=() notes=()

die() { echo "gpu-report: $*" >&2 && exit 2; }

# start_report FOLDER DEADLINE HEADING   The deadline is in seconds from the start of the script.
start_report() {
  folder=$1 deadline=$2 heading=$3
  [[ $deadline =~ ^[1-9][0-9]*$ ]] || die "DEADLINE must be a positive number of seconds, not '$deadline'"
  [[ ! -e $folder || -z $(ls -A "$folder") ]] || die "$folder already exists; name a new folder with REPORT"
  mkdir -p "$folder" && scratch=$(mktemp -d) || die "cannot create the report's folders"
  export folder scratch
  trap finish EXIT
  trap 'exit 130' INT TERM HUP
}

seconds_in() { echo $(((deadline * ${1%\%} + 99) / 100)); }

# part NAME LIMIT% PROGRAM COMMAND...   The limit is a share of the deadline. `missing` gives a reason to skip it.
part() {
  names+=("$1")
  limits[$1]=$(seconds_in "$2") programs[$1]=$3 commands[$1]=$(printf '%q ' "${@:4}")
  results[$1]='not reached' notes[$1]=
  [[ -z ${missing:-} ]] || results[$1]=skipped notes[$1]=$missing
}

row() { printf '%-20s%-13s%s\n' "$1" "${results[$1]}" "${notes[$1]}"; }

write_summary() {
  local name
  { printf '%s\n\n' "$heading" && for name in "${names[@]}"; do row "$name"; done; } >"$folder/summary.new"
  mv "$folder/summary.new" "$folder/summary.txt"
}

# record NAME RESULT NOTE
record() {
  results[$1]=$2 notes[$1]=$3
  write_summary
  row "$1"
}

last_line() { tail -n 1 "$folder/$1" | tr -d '\0' | cut -c 1-200; }

# launch SECONDS LOG COMMAND...   In a process group of its own, numbered $!, which ends even if this script is killed.
launch() { timeout --kill-after=3 "$1" "${@:3}" </dev/null &>"$folder/$2" & }

# Gently at first, so that make removes what it has half written.
stop_group() {
  for _ in 1 2 3 4 5; do kill -TERM -- "-$1" && sleep 0.2 || return 0; done
  kill -KILL -- "-$1"
} 2>/dev/null

# make starts the builds in the table's order, and shares the jobs among them. They give way to the parts.
start_builds() {
  local name wanted=()
  for name in "${names[@]}"; do
    [[ ${results[$name]} == skipped || " ${wanted[*]} " == *" ${programs[$name]} "* ]] || wanted+=("${programs[$name]}")
  done
  # shellcheck disable=SC2016 # make's variables, and its shell's
  printf '%s\n' '.PHONY: $(MAKECMDGOALS)' '$(MAKECMDGOALS):' \
    $'\t''+@"$$builder" $@ >"$$folder/build_$@.log" 2>&1; echo $$? >"$$scratch/$@.status"' >"$scratch/builds.mk"
  builder=$1 MAKEFLAGS='' launch "$deadline" builds.log \
    nice make --no-print-directory -f "$scratch/builds.mk" -j "$2" "${wanted[@]}"
  builds=$!
}

run_part() {
  local name=$1 began=$SECONDS limit=${limits[$1]} cause='its limit' status
  ((began + limit <= deadline)) || limit=$((deadline > began ? deadline - began : 1)) cause='the deadline'
  record "$name" running "for at most $limit s" >/dev/null
  launch "$limit" "$name.log" stdbuf --output=L bash -c "${commands[$name]}"
  running=$!
  wait "$running" 2>/dev/null
  status=$?
  local took=$((SECONDS - began))
  stop_group "$running"
  running=
  if ((status == 0)); then
    record "$name" passed "in $took s"
  elif ((status == unavailable)); then
    record "$name" skipped "$(last_line "$name.log")"
  elif (((status == 124 || status == 137) && took >= limit)); then
    record "$name" 'timed out' "$cause came after $limit s"
  else
    record "$name" failed "exit status $status: $(last_line "$name.log")"
  fi
}

# Takes the most important part whose build has ended, or waits a moment for one. Fails when none is left to wait for.
step() {
  local name program waiting='' building=yes
  kill -0 "$builds" 2>/dev/null || building=''
  for name in "${names[@]}"; do
    [[ ${results[$name]} == 'not reached' ]] || continue
    program=${programs[$name]}
    if [[ -s $scratch/$program.status ]]; then
      case $(<"$scratch/$program.status") in
        0) run_part "$name" ;;
        "$unavailable") record "$name" skipped "$(last_line "build_$program.log")" ;;
        *) record "$name" failed "its build failed: see build_$program.log" ;;
      esac
      return 0
    fi
    waiting=$building
  done
  [[ $waiting ]] && sleep 0.2
}

# run_parts BUILDER JOBS   `BUILDER PROGRAM` builds one. Succeeds if some part ran, and all that ran passed.
run_parts() {
  local name
  [[ $2 =~ ^[1-9][0-9]*$ ]] || die "JOBS must be a positive number, not '$2'"
  write_summary
  printf '%s\n\nThe results go to %s.\n\n' "$heading" "$folder"
  for name in "${names[@]}"; do [[ ${results[$name]} != skipped ]] || row "$name"; done
  start_builds "$1" "$2"
  while ((SECONDS < deadline)) && step; do :; done
  [[ ${results[*]} == *passed* && ! ${results[*]} =~ failed|timed\ out ]]
}

finish() {
  local name group cause='the deadline came' state
  trap '' INT TERM HUP PIPE
  ((SECONDS >= deadline)) || cause='the report was stopped'
  for name in "${names[@]}"; do
    [[ -s $scratch/${programs[$name]}.status ]] && state='its turn' || state="${programs[$name]} was built"
    case ${results[$name]} in
      running) record "$name" interrupted "$cause" ;;
      'not reached') record "$name" 'not reached' "$cause before $state" ;;
    esac
  done
  for group in ${running:-} ${builds:-}; do stop_group "$group"; done
  rm -rf "$scratch"
  [[ ! -e $folder/summary.txt ]] || printf '\nThe summary is in %s.\n' "$folder/summary.txt"
}

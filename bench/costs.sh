#!/usr/bin/env bash
# Usage: [RUNS=5] costs.sh ENSUE_BENCH ENSUE_BENCH_HISTORY ENSUE_BENCH_VIEWS
# Times Ensue against itself: what history and views add, and how that grows with the world.
set -euo pipefail
export LC_ALL=C

(($# == 3)) || {
    echo "usage: $0 ENSUE_BENCH ENSUE_BENCH_HISTORY ENSUE_BENCH_VIEWS" >&2
    exit 2
}
bench=$1 history=$2 views=$3 runs=${RUNS:-5}

median() { sort -n | awk '{ time[NR] = $1 } END { print (time[int((NR + 1) / 2)] + time[int(NR / 2) + 1]) / 2 }'; }

# Takes a title, a limit or '', a program, and two pairs of a workload and a size. The two take turns.
compare() {
    local title=$1 limit=$2 program=$3 run line other first=() second=()
    for ((run = 0; run < runs; run++)); do
        line=$("$program" "$4" "$5" 1) other=$("$program" "$6" "$7" 1)
        if [[ $5 == "$7" && ${line##*$'\t'} != "${other##*$'\t'}" ]]; then
            echo "Checksum mismatch between $4 and $6 at $5" >&2
            exit 1
        fi
        first+=("$(cut -f 3 <<<"$line")") second+=("$(cut -f 3 <<<"$other")")
    done
    awk -v title="$title" -v limit="$limit" -v a="$(printf '%s\n' "${first[@]}" | median)" \
        -v b="$(printf '%s\n' "${second[@]}" | median)" 'BEGIN {
            verdict = limit == "" ? "" : b / a > limit ? "  *** OVER THE LIMIT OF " limit " ***" : "  (limit " limit ")"
            printf "%-52s%10.2f%10.2f%8.2f%s\n", title, a, b, b / a, verdict
        }'
}

printf '\nNanoseconds per op; each is the median of %s.\n%-52s%10s%10s%8s\n' "$runs" '' first second times
compare 'undo of 10 changes: 1000, and 1000000 entities' 2 "$history" undo 1000 undo 1000000
compare '10 changes and the hash: 1000, and 1000000' '' "$history" hash 1000 hash 1000000
compare '200 x 30 components: memcpy of the save, and clone' 3 "$history" memcpy 200 clone 200
for workload in cascade iterate; do
    for size in 1000 100000 1000000; do
        for setting in history trace; do
            compare "$workload at $size: plain, and with $setting" '' "$bench" "$workload" "$size" "$workload:$setting" "$size"
        done
    done
done
compare 'one change: 100 bindings, and 100000' 2 "$views" bindings 100 bindings 100000
for workload in bindings listeners stage viewer remote; do
    for size in 100 100000; do
        compare "one change at $size: plain, and with $workload" '' "$views" plain "$size" "$workload" "$size"
    done
done

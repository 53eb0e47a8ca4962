#!/usr/bin/env bash
# Usage: [RUNS=5] [WORKLOADS="observe scan ..."] compare.sh ENSUE_BENCH [PEER_NAME=PROGRAM]...
# Times the workloads on Ensue and its peers. A missed floor is marked; a wrong checksum or a crash is an error.
set -euo pipefail
export LC_ALL=C

# Each workload's floor and goal, as ratios.
targets='observe 1.0 2
scan 0.8 1.5
churn 1.2 2.5
spawn 1.3 2.5
iterate 0.85 1
scattered 0.3 1
lookup 1.0 1.5
cascade 0.9 2
timers 2 5
rollback 20 60
save_load 2 6
cells 2 4'
sizes=(1000 100000 1000000)
seed=1
no_such_workload=3

fail() {
    echo "$*" >&2
    exit 1
}

target_of() { awk -v name="$1" '$1 == name { print $2, $3 }' <<<"$targets"; }

(($#)) || fail "usage: $0 ENSUE_BENCH [PEER_NAME=PROGRAM]..."
runs=${RUNS:-5}
[[ $runs =~ ^[1-9][0-9]*$ ]] || fail "RUNS must be a positive number, not '$runs'"
known=$(cut -d ' ' -f 1 <<<"$targets" | xargs)
chosen=${WORKLOADS:-$known}
read -ra workloads <<<"${chosen//,/ }"
for workload in "${workloads[@]}"; do
    [[ $(target_of "$workload") ]] || fail "There is no workload '$workload'. Choose from: $known"
done

# The table's columns. EnTT's program also holds the code written for a single workload, which is no peer.
names=(Ensue) programs=("$1")
shift
for peer in "$@"; do names+=("${peer%%=*}") programs+=("${peer#*=}"); done
for peer in "$@"; do
    if [[ $peer == EnTT=* ]]; then names+=(:hand) programs+=("${peer#*=}"); fi
done

# Prints "entities column nanoseconds" for each run. Programs take turns, so that a busy spell slows them alike.
measure() {
    local workload=$1 size run i variant line status time checksum expected
    for size in "${sizes[@]}"; do
        expected=
        for ((run = 0; run < runs; run++)); do
            for i in "${!names[@]}"; do
                variant=$workload status=0
                if [[ ${names[i]} == :hand ]]; then variant+=:hand; fi
                line=$("${programs[i]}" "$variant" "$size" "$seed") || status=$?
                if ((i > 0 && status == no_such_workload)); then continue; fi
                ((status == 0)) || fail "${names[i]} failed on $variant at $size, with status $status"
                read -r _ _ time checksum <<<"$line"
                [[ $checksum ]] || fail "${names[i]} printed no checksum for $variant at $size"
                [[ $checksum == "${expected:=$checksum}" ]] ||
                    fail "Checksum mismatch on $variant at $size: ${names[i]} gave $checksum, and Ensue $expected"
                echo "$size ${names[i]} $time"
            done
        done
    done
}

echo "Nanoseconds per op; each is the median of $runs."
if (($#)); then
    echo "A ratio is the faster peer's time over Ensue's. ':hand' is code for that one workload, and no peer."
fi
for workload in "${workloads[@]}"; do
    samples=$(measure "$workload")
    read -r floor goal <<<"$(target_of "$workload")"
    sort -k 1,1n -k 2,2 -k 3,3n <<<"$samples" |
        awk -v workload="$workload" -v floor="$floor" -v goal="$goal" -v columns="${names[*]}" '
            $1 != size[sizes] { size[++sizes] = $1 }
            { time[$1, $2, ++count[$1, $2]] = $3 }
            function median(entities, column,    n) {
                n = count[entities, column]
                return (time[entities, column, int((n + 1) / 2)] + time[entities, column, int(n / 2) + 1]) / 2
            }
            END {
                width = split(columns, name, " ")
                printf "\n%-10s", workload
                for (c = 1; c <= width; c++) printf "%13s", name[c]
                print (width > 1 ? "     ratio" : "")
                for (s = 1; s <= sizes; s++) {
                    printf "%10d", size[s]
                    best = 0
                    for (c = 1; c <= width; c++) {
                        ns = median(size[s], name[c])
                        printf "%13s", (ns ? sprintf("%.2f", ns) : "-")
                        if (ns && c > 1 && name[c] != ":hand" && (!best || ns < best)) best = ns
                    }
                    if (best) {
                        ratio = best / median(size[s], name[1])
                        logs += log(ratio)
                        ratios++
                        printf "%10.2f", ratio
                    }
                    print ""
                }
                if (!ratios) exit
                mean = exp(logs / ratios)
                mark = mean < floor ? "  *** BELOW THE FLOOR ***" : mean >= goal ? "  goal met" : ""
                printf "  geometric mean %.3f (floor %s, goal %s)%s\n", mean, floor, goal, mark
            }'
done

if [[ ${names[*]} != *EnTT* || ${names[*]} != *flecs* ]]; then
    printf '\nThe floors count against both peers. To add one:\n'
    [[ ${names[*]} == *EnTT* ]] ||
        echo "  EnTT 3.16: install it (conda-forge calls it entt), and run make bench ENTT_PREFIX=dir"
    [[ ${names[*]} == *flecs* ]] ||
        echo "  flecs 4.1: given dir/include/flecs.h and its library in dir/lib, run make bench FLECS_PREFIX=dir"
fi

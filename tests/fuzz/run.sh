#!/usr/bin/env bash
# Usage: run.sh BUILD_DIRECTORY [SECONDS]
# Runs each fuzzer for that long, and keeps its corpus. With no time, makes a short seeded pass from the seeds alone.
# An input that fails is left in the build directory: give it to the fuzzer to run it again. Once it is
# mended, keep it in found/, under a name that starts with its reader's.
set -euo pipefail

found=$(cd "$(dirname "$0")/found" && pwd)
cd "$1"
seconds=${2:-}

for reader in save recording feed; do
    if [[ $seconds ]]; then
        corpus=corpus/$reader
        options=(-max_total_time="$seconds")
    else
        corpus=pass/$reader
        options=(-seed=1 -runs=5000 -use_cmp=0 -reload=0 -verbosity=0)
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus"
    bin/fuzz_seeds "$reader" "$corpus"
    find "$found" -name "$reader-*" -exec cp {} "$corpus" \;
    "bin/fuzz_$reader" "${options[@]}" -max_len=32768 -timeout=20 -malloc_limit_mb=64 -print_funcs=0 \
        -print_final_stats=1 -artifact_prefix="$PWD/$reader-" "$corpus"
done

#!/usr/bin/env bash
# Usage: tidy.sh BUILD_DIRECTORY JOBS
# Runs clang-tidy on each C file that the directory compiles, which leaves out a peer that is not installed.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/llvm.sh

build=$1 jobs=$2
clang_tidy=$(llvm_tool clang-tidy)

compiled_sources() {
    find src tests examples bench -name '*.c' | sort | while IFS= read -r file; do
        if grep -qF "/$file\"" "$build/compile_commands.json"; then echo "$file"; fi
    done
}

sources=$(compiled_sources)
[[ $sources ]] || {
    echo "$build/compile_commands.json lists no sources" >&2
    exit 1
}

# Even when quiet, it counts the warnings that it hid in system headers.
xargs -n 1 -P "$jobs" "$clang_tidy" --quiet -p "$build" <<<"$sources" 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d' || verdict_of "$clang_tidy"

#!/usr/bin/env bash
# Usage: style.sh check|fix
# Checks or fixes the formatting of C, C++, JavaScript and shell. A check also lints the last two.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/llvm.sh

sources=()
while IFS= read -r file; do sources+=("$file"); done < <(
    find include src tests examples bench -name node_modules -prune -o \( -name '*.[ch]' -o -name '*.cpp' \) -print | sort
)
scripts=(.ci/run scripts/*.sh bench/*.sh tests/fuzz/*.sh)
clang_format=$(llvm_tool clang-format)
status=0

case ${1:-} in
check)
    "$clang_format" --dry-run --Werror "${sources[@]}" || verdict_of "$clang_format" || status=1
    shfmt -i 4 -d "${scripts[@]}" || status=1
    shellcheck -x "${scripts[@]}" || status=1
    npm run --silent --prefix bench/signals lint || status=1
    ;;
fix)
    is_judge "$clang_format" || echo "$clang_format is not version $LLVM_VERSION: keep only the changes you meant." >&2
    "$clang_format" -i "${sources[@]}"
    shfmt -i 4 -w "${scripts[@]}"
    npm run --silent --prefix bench/signals format >/dev/null
    ;;
*)
    echo "usage: $0 check|fix" >&2
    status=2
    ;;
esac
exit "$status"

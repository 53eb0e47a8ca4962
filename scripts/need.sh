#!/usr/bin/env bash
# Usage: need.sh NEED...
# Installs what is missing on Debian and Ubuntu. Elsewhere, names it and fails.
set -euo pipefail
# shellcheck source=scripts/llvm.sh
source "$(dirname "$0")/llvm.sh"

has() { command -v "$1" >/dev/null; }

# A compiler can be installed without its C library's headers, so try it.
finds_header() {
    # shellcheck disable=SC2086 # CC and CFLAGS may hold several words.
    echo "#include <$2>" | $1 ${CFLAGS:-} -E -x "${3:-c}" - >/dev/null 2>&1
}

# Clang can be installed without the runtimes of its sanitizers and fuzzer.
links_fuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        clang -fsanitize=fuzzer,address,undefined -x c - -o /dev/null >/dev/null 2>&1
}

present() {
    case $1 in
    cc) finds_header "${CC:-cc}" stdio.h ;;
    c++) finds_header "${CXX:-c++}" vector c++ ;;
    gcc | clang) finds_header "$1" stdio.h ;;
    aarch64) finds_header aarch64-linux-gnu-gcc stdio.h ;;
    cmocka) finds_header "${CC:-cc}" cmocka.h || pkg-config --exists cmocka 2>/dev/null ;;
    xxhash) finds_header "${CC:-cc}" xxhash.h || pkg-config --exists libxxhash 2>/dev/null ;;
    libfuzzer) links_fuzzer ;;
    qemu) has qemu-aarch64 ;;
    clang-format | clang-tidy) llvm_tool "$1" >/dev/null ;;
    *) has "$1" ;;
    esac
}

apt_offers() { has apt-cache && [[ $(LC_ALL=C apt-cache policy "$1") == *Candidate:\ [0-9]* ]]; }

packages_for() {
    case $1 in
    cc | gcc) echo gcc libc6-dev ;;
    c++) echo g++ ;;
    node) echo nodejs ;;
    cmocka) echo libcmocka-dev ;;
    xxhash) echo libxxhash-dev ;;
    libfuzzer) if apt_offers libclang-rt-dev; then echo clang libclang-rt-dev; else echo clang; fi ;;
    aarch64) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
    qemu) echo qemu-user ;;
    clang-format | clang-tidy) if apt_offers "$1-$LLVM_VERSION"; then echo "$1-$LLVM_VERSION"; else echo "$1"; fi ;;
    *) echo "$1" ;;
    esac
}

# Fills `missing` with the needs that are not met, and `packages` with what would meet them.
survey() {
    missing=() packages=()
    for need in "$@"; do
        present "$need" && continue
        missing+=("$need")
        read -ra names <<<"$(packages_for "$need")"
        packages+=("${names[@]}")
    done
}

fail() {
    echo "$*" >&2
    exit 1
}

survey "$@"
((${#missing[@]})) || exit 0

if ! has apt-get || [[ ! -f /etc/debian_version ]]; then
    fail "Missing: ${missing[*]}. Install these and try again. Debian calls them: ${packages[*]}"
fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if ((EUID != 0)); then
    has sudo || fail "Missing: ${missing[*]}. As root, run: apt-get install ${packages[*]}"
    apt=(sudo "${apt[@]}")
fi

echo "Missing: ${missing[*]}. Installing with apt-get."
# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || echo "apt-get update failed; trying the install anyway." >&2
# Only now is it known which versions are on offer.
survey "$@"
echo "apt-get install ${packages[*]}"
"${apt[@]}" install -y --no-install-recommends "${packages[@]}"

survey "$@"
((${#missing[@]} == 0)) || fail "Still missing after the install: ${missing[*]}"

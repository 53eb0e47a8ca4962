# shellcheck shell=bash
# Versions of clang-format and clang-tidy disagree, so one is the judge. Debian 12 and Ubuntu 22.04 and 24.04 have it.
LLVM_VERSION=14

# Prints the command for clang-format or clang-tidy, of that version if it is installed.
llvm_tool() { command -v "$1-$LLVM_VERSION" || command -v "$1"; }

is_judge() { [[ $("$1" --version) == *"version $LLVM_VERSION."* ]]; }

# Call when a tool has objected. Fails, unless the tool is of another version.
verdict_of() {
    is_judge "$1" && return 1
    echo "$1 is not version $LLVM_VERSION, so the above is only advice." >&2
}

#!/usr/bin/env bash
# Checks that each part of src includes only itself, the public headers, and the parts listed before it.
set -euo pipefail
cd "$(dirname "$0")/.."

find src -name '*.[ch]' -exec awk -v order='base schema store rules history view world.c' '
    function complain(problem) {
        print FILENAME ":" FNR ": " problem
        failed = 1
    }
    BEGIN {
        count = split(order, names, " ")
        for (i = 1; i <= count; i++) rank[names[i]] = i
    }
    FNR == 1 {
        split(FILENAME, path, "/")
        own = path[2]
        if (!(own in rank)) complain(own " has no place in the order in scripts/layers.sh")
    }
    own in rank && /^[ \t]*#[ \t]*include/ {
        split($0, parts, /["<>]/)
        split(parts[2], path, "/")
        if (path[1] in rank) {
            if (rank[path[1]] > rank[own]) complain(own " may not include " parts[2])
        } else if (path[1] != "ensue" && $0 ~ /include[ \t]*"/) {
            complain("name " parts[2] " by its path from src")
        }
    }
    END { exit failed }
' {} +

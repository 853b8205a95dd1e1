#!/bin/bash
# What the benchmarks of recordings share. RECORDINGS may name a folder that keeps the recordings.
# shellcheck disable=SC2034 # the scripts that source this use the variables
ptop=$BUILD/ptop
recordings=${RECORDINGS:-$BUILD/recordings}
status=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Run it once for each file before timing it.
samply=(bash "$(dirname "${BASH_SOURCE[0]}")/samply-with-names" "$scratch")
export PERF_CONFIG=/dev/null DEBUGINFOD_URLS=

need_recordings() {
    bash "$(dirname "${BASH_SOURCE[0]}")/make-recordings" "$recordings" "$@"
}

has_samply() {
    command -v samply >/dev/null && return
    echo "samply is not on the PATH, so nothing is compared with it; conda-forge has it"
    return 1
}

# The median wall time of a command in microseconds: of up to 9 runs, as many as fit in PATIENCE ms.
time_of() {
    local start times=() spent=0
    while ((${#times[@]} < 9 && spent < ${PATIENCE:-3000} * 1000)); do
        start=${EPOCHREALTIME/[.,]/}
        "$@" </dev/null >/dev/null 2>"$scratch/errors" || (($? == 124)) || {
            echo "failed: $*" | cat - "$scratch/errors" >&2
            return 1
        }
        times+=($((${EPOCHREALTIME/[.,]/} - start)))
        ((spent += times[-1]))
    done
    printf '%s\n' "${times[@]}" | sort -n | sed -n "$((${#times[@]} / 2 + 1))p"
}

# The peak of a program's resident memory, in kB.
memory_of() {
    /usr/bin/time -f %M -o "$scratch/peak" "$@" </dev/null >/dev/null 2>&1
    cat "$scratch/peak"
}

# judge WHAT UNIT THEIRS OURS TARGET: the two are in thousandths of the unit.
judge() {
    awk -v what="$1" -v unit="$2" -v theirs="$3" -v ours="$4" -v target="$5" 'BEGIN {
        met = ours > 0 && theirs >= target * ours
        printf "%-56s %8.1f against %8.1f %-2s %6.1fx (target %sx%s)\n", what, ours / 1000,
            theirs / 1000, unit, ours ? theirs / ours : 0, target, met ? "" : ", MISSED"
        exit !met
    }' || status=1
}

# judge_growth WHAT UNIT SMALL LARGE MOST
judge_growth() {
    awk -v what="$1" -v unit="$2" -v small="$3" -v large="$4" -v most="$5" 'BEGIN {
        met = large > 0 && large <= most * small
        printf "%-56s %8.1f    then %8.1f %-2s %6.1fx (at most %sx%s)\n", what, small / 1000,
            large / 1000, unit, small ? large / small : 0, most, met ? "" : ", MISSED"
        exit !met
    }' || status=1
}

#!/bin/bash
# Thousands of virtual threads: frames that are read from a pattern, and stacks that are read on demand.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core=''

need_crowd() {
	need core hotspot-core 21 G1 Crowd 3000
}

test_each_thread_has_its_own_values() {
	need_crowd
	printf 'slots guest-%s\n' 4 8 2996 5 2997 >commands
	expect 0 --format tsv "$core" -cmdfile commands
	equal "$(awk -F '\t' '$2 == "number" { print $6 }' <<<"$out" | uniq | xargs)" '4 8 2996 5 2997'
}

test_frames_hold_every_ticket() {
	need_crowd
	expect 0 --format tsv "$core" query "SELECT count(DISTINCT number) FROM \"Crowd\$Ticket\" WHERE is_live(this)"
	equal "${out##*$'\n'}" 3000
}

test_threads_are_grouped_by_place() {
	need_crowd
	expect 0 --format tsv "$core" threads --group
	equal "$(awk -F '\t' '$2 ~ /^guest/ { sum += $1; groups++ } END { print sum, groups < 10 }' <<<"$out")" '3000 1'
}

test_all_stacks_are_those_of_each_thread() {
	need_crowd
	expect 0 --format tsv "$core" threads
	awk 'NR > 1 { print "stack", $1 }' <<<"$out" >commands
	"$COREWALK" --format tsv "$core" -cmdfile commands | grep -v ^thread >singly
	"$COREWALK" --format tsv "$core" stack | tail -n +2 >together
	cmp singly together
	[ "$(wc -l <together)" -gt 30000 ] || fail "too few rows for any to be read on demand"

	expect 0 "$core" stack
	equal "$(grep -c '^guest-' <<<"$out") $(grep -c 'more times' <<<"$out")" '3000 750'
}

test_the_browser_finds_the_last_stack() {
	local last screen
	need_crowd
	expect 0 --format tsv "$core" threads
	last=$(tail -n 1 <<<"$out" | cut -f 1)
	screen=$("${COREWALK%/*}/tests/keys" "$core" 120x40 ":stack<Enter>/parked, $last<Enter>")
	contains "$screen" "parked, $last"
	contains "$screen" Crowd.stand
}

run_tests "$@"

#!/bin/bash
# HotSpot heaps that were being allocated in or collected.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

# cell COLUMN: of the first row of the TSV in $out.
cell() {
	awk -F '\t' -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i } NR == 2 { print $at }' <<<"$out"
}

# So few cores cannot show 98%, but none of them may be wrong.
test_cores_at_random_moments() {
	local ended=0
	"$COREWALK_SOURCE/tests/soak" --count 21 --each 3 --jdk 'local 25' --collector 'G1 Z Shenandoah Serial' --exact 70 >log ||
		ended=$?
	[ "$ended" != 77 ] || skip "$(tail -n 1 log)"
	[ "$ended" = 0 ] || fail "$(<log)"
}

test_zgc_has_moved_old_and_young_objects() {
	local core
	need core hotspot-core 25 Z Shuffle
	expect 0 "$core" check
	expect 0 --format tsv "$core" histogram "Shuffle\$Kept" --retained
	equal "$(cell live)" 100000
}

test_zgc_has_not_repaired_a_sleeping_stack() {
	local core
	need core hotspot-core 25 Z Sleeper
	expect 0 "$core" check
	expect 0 --format tsv "$core" histogram "Sleeper\$Held" --retained
	equal "$(cell live)" 1
	expect 0 "$core" slots holder
	contains "$(grep -w mine <<<"$out")" "Sleeper\$Held"
	expect 0 "$core" locks
	contains "$(grep -w holder <<<"$out")" "Sleeper\$Held"
}

# fillers_are_apart JDK COLLECTOR
fillers_are_apart() {
	local core
	need core hotspot-core "$1" "$2" Litter

	# A filler that happened to have their size would be one more. The JDK's own are smaller, but for two tables.
	expect 0 --format tsv "$core" objects 'int[]'
	equal "$(awk -F '\t' '$2 == 632' <<<"$out" | wc -l)" 3000
	(($(awk -F '\t' 'NR > 1 && $2 > 500 && $2 != 632' <<<"$out" | wc -l) <= 2)) || fail "fillers are left among the int[]"

	expect 0 --format tsv "$core" regions
	local in_regions=0 low top
	while read -r _ low _ top _; do
		in_regions=$((in_regions + top - low))
	done < <(tail -n +2 <<<"$out")
	expect 0 --format tsv "$core" histogram
	local in_objects
	in_objects=$(awk -F '\t' 'NR > 1 && $4 !~ /Filler/ { sum += $2 } END { print sum }' <<<"$out")
	expect 0 --format tsv "$core" summary --full
	contains "$out" $'heap_fillers\t'"$((in_regions - in_objects))"$'\n'
}

test_fillers_of_g1() {
	fillers_are_apart local G1
}

test_fillers_of_jdk_8() {
	fillers_are_apart 8 Parallel
}

run_tests "$@"

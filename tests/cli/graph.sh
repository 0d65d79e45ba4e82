#!/bin/bash
# The graph on heaps that are no trees: its answers, from the cache, and from disk.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core=''

# row_with TEXT: the first such row of $out, with its cells joined by "|".
row_with() {
	grep -F -m 1 "$1" <<<"$out" | tr '\t' '|'
}

entries() {
	"$COREWALK" cache list | grep -c "($1)" || true
}

# Each of its objects takes 96 bytes, and only the first dominates any other for sure.
test_a_dense_graph() {
	need core shape-core dense 100000
	expect 0 --format tsv "$core" dominators 'Shapes' --by class
	contains "$(row_with 'Shapes$Dense')" '9600000|1|'
	expect 0 --format tsv "$core" dominators Shapes.root
	equal "$(awk -F '\t' '$2 == "Shapes$Dense" { sum += $1 } END { print sum }' <<<"$out")" $((99999 * 96))
	equal "$(tail -n +2 <<<"$out")" "$(tail -n +2 <<<"$out" | sort -s -t $'\t' -k 1,1nr)"
	expect 0 --format tsv "$core" leaks
	contains "$(row_with Shapes.root)" '|9600000|static Shapes.root|1||mostly 100,000 Shapes$Dense|'
}

test_a_long_list() {
	local last
	need core shape-core ring 20000
	expect 0 --format tsv "$core" histogram --retained
	contains "$(row_with 'Shapes$Node')|" '|480000|'
	expect 0 --format tsv "$core" paths 'Shapes$Node'
	contains "$(row_with 'Shapes$Node')" '20000|1|root|'

	expect 0 --format tsv "$core" query 'SELECT this FROM "Shapes$Node" WHERE next IS NULL'
	last=$(tail -n 1 <<<"$out")
	expect 0 --format tsv "$core" path "$last"
	equal "$(grep -F 'Shapes$Node' <<<"$out" | sort -u | wc -l)" 20000
	equal "$(grep -c $'\tnext$' <<<"$out")" 19999
	contains "$(tail -n 1 <<<"$out")" "$last"
}

answers() {
	local command
	for command in 'dominators --limit 30' 'dominators Shapes.root --limit 30' leaks 'histogram --retained' \
		'paths Shapes$Dense --limit 30'; do
		"$COREWALK" "$@" "$command" 2>&1
	done
}

test_the_cache_is_never_stale_or_misread() {
	local first file slot offset command
	need core shape-core dense 100000
	export XDG_CACHE_HOME=$PWD/cache
	cp --sparse=always "$core" core
	first=$(answers core)
	equal "$(entries dominators) $(entries top-dominators) $(entries leaks)" '1 1 1'
	equal "$(answers core)" "$first"

	for file in cache/corewalk/entries/*/arrays; do
		printf spoilt | dd of="$file" bs=1 seek=128 conv=notrunc status=none
	done
	equal "$(answers core)" "$first"

	# Another copy of a library may fill in what the core lacks.
	mkdir sysroot
	cp "$("$COREWALK" core maps | grep -o -m 1 '/.*/libjava.so')" sysroot
	expect 0 --sysroot sysroot core leaks
	equal "$(entries leaks)" 2

	# The static is cleared, and the file's size and time of writing stay.
	slot=$("$COREWALK" --format tsv core referrers Shapes.root | awk -F '\t' '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } /static root/ { print $at["slot"] }')
	offset=$(readelf -lW core | while read -r kind start address _ size _; do
		[ "$kind" != LOAD ] || ((slot < address || slot >= address + size)) || echo $((start + slot - address))
	done)
	touch -r core stamp
	dd if=/dev/zero of=core bs=1 count=4 seek="$offset" conv=notrunc status=none
	touch -r stamp core
	expect 0 core leaks
	lacks "$out" Shapes.root
	expect 0 core dominators --limit 1
	lacks "$out" 'class Shapes'

	# What is partial stays so, with its reasons.
	printf '\377\377\377\1' | dd of=core bs=1 seek="$offset" conv=notrunc status=none
	for command in leaks 'dominators --limit 1'; do
		expect 3 core "$command"
		contains "$err" 'where no object starts'
		first=$out$err
		expect 3 core "$command"
		equal "$out$err" "$first"
	done
	equal "$(entries leaks)" 4
}

test_from_disk_or_not_at_all() {
	local roomy cap
	need core shape-core dense 100000
	! is_sanitized || skip 'the sanitizers need more memory than the cap'
	roomy=$(XDG_CACHE_HOME=/dev/null answers "$core")
	for cap in {9..27..2}; do
		(ulimit -d "${cap}000" && XDG_CACHE_HOME=$PWD/cache expect 0 "$core" dominators Shapes)
	done
	ulimit -d 8000
	rm -r cache
	equal "$(XDG_CACHE_HOME=$PWD/cache answers "$core")" "$roomy"
	XDG_CACHE_HOME=/dev/null expect 1 "$core" dominators
	[[ $err =~ needs\ about\ (9|1[0-2])(\.[0-9])?M ]] || fail "$err"
}

run_tests "$@"

#!/bin/bash
# `waste` and `export bytes`, on a program that plants known things. JDK=21 takes the place of JDK 17.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core=''

need_wasteful() {
	need core hotspot-core "${JDK:-17}" Serial+hprof Wasteful
}

# The kind, name, count and wasted bytes of each row in $out that has this holder.
held_by() {
	awk -F '\t' -v holder="$1" '$5 == holder { print $1, $2, $3, $4 }' <<<"$out"
}

# With compressed references a String, an ArrayList and a Long take 24 bytes, a HashSet 16, a HashMap 48, and an array
# 16 more than its elements.
test_each_kind_is_found_once() {
	need_wasteful
	for dump in "$core" "${core%/*}/heap.hprof"; do
		expect 0 --format tsv "$dump" waste
		equal "$(head -n 1 <<<"$out")" $'kind\tname\tcount\twasted\theld_by\texample'
		contains "$(held_by 'Wasteful$Row.city')" 'duplicate-strings "Duplicated" 1003 '
		equal "$(held_by 'Wasteful$Row.shared')" "duplicate-strings \"shares its array\" 1001 $((1000 * 24))"
		contains "$(held_by 'Wasteful$Row.weights')" " 1000 $((999 * 32))"
		equal "$(held_by 'Wasteful$Row.none')" "empty-collections java.util.ArrayList 1000 $((1000 * 24))"
		equal "$(held_by 'Wasteful$Row.emptied')" "empty-collections java.util.HashSet 1000 $((1000 * (16 + 48 + 80)))"
		equal "$(held_by 'Wasteful$Row.roomy')" "sparse-collections java.util.ArrayList 1000 $((1000 * 98 * 4))"
		equal "$(held_by 'Wasteful$Row.thin')" "sparse-collections java.util.HashMap 1000 $((1000 * 62 * 4))"
		equal "$(held_by 'Wasteful$Row.serial')" "boxes java.lang.Long 1000 $((1000 * 24))"
		equal "$(held_by Wasteful.chained)" "boxes java.lang.Double 100000 $((100000 * 24))"
		equal "$(held_by 'Wasteful$Row.unused')" "zero-tails byte[] 1000 $((1000 * 512))"
		equal "$(held_by 'Wasteful$Row.begun')" "zero-tails byte[] 1000 $((1000 * 248))"
		equal "$(held_by 'Wasteful$Row.full')$(held_by 'Wasteful$Row.cached')" ''

		# The copies go whole, so only the one that stays has a tail to lose.
		contains "$(held_by 'Wasteful$Row.copied' | grep duplicate-arrays)" " 1000 $((999 * 144))"
		equal "$(held_by 'Wasteful$Row.copied' | grep zero-tails)" 'zero-tails byte[] 1 120'
		lacks "$(held_by 'Wasteful$Row.city')" duplicate-arrays
	done
}

test_the_answer_does_not_depend_on_threads() {
	need_wasteful
	expect 0 --jobs 1 "$core" waste
	local alone=$out
	expect 0 --jobs 5 "$core" waste
	equal "$out" "$alone"

	expect 0 --format tsv "$core" waste --kind boxes
	equal "$(cut -f 1 <<<"$out" | sort -u | xargs)" 'boxes kind'
	expect 2 "$core" waste --kind litter
}

test_zoo_on_openj9() {
	for dump in gencon balanced-arraylets optthruput-full; do
		need core stored "$dump" core
		expect 0 --format tsv "$core" waste
		contains "$(held_by 'Zoo$Order.note')" 'duplicate-strings "note" 200'
		equal "$(held_by 'Zoo$Session.buffer')" 'zero-tails byte[] 5000 5000000'
		contains "$(held_by 'Zoo$Order.items')" 'duplicate-arrays int[4] {0, 0, 0, 0} 666 '
	done
}

test_bytes_are_those_that_the_program_wrote() {
	need_wasteful
	for dump in "$core" "${core%/*}/heap.hprof"; do
		for name in bytes longs text chars heap view; do
			expect 0 "$dump" export bytes "$name" --of "Wasteful.$name" --overwrite
			equal "$err" ''
			cmp "$name" "${core%/*}/$name.wanted"
		done
	done
	expect 0 "$core" export bytes direct --of Wasteful.direct
	cmp direct "${core%/*}/direct.wanted"

	expect 0 "$core" export bytes lone --of Wasteful.lone
	contains "$err" surrogates
}

test_bytes_on_openj9() {
	need core stored balanced-arraylets core
	expect 0 "$core" export bytes large --of 'Zoo.samples["large"]'
	equal "$(stat -c %s large) $(tr -d '\0' <large | od -An -tu1 | xargs)" '5600000 1 2 3'
	expect 0 "$core" export bytes text --of 'Zoo.samples["utf16"]'
	equal "$(<text)" '日本語 😀'
}

test_bytes_appear_whole_or_not_at_all() {
	need_wasteful
	expect 1 "${core%/*}/heap.hprof" export bytes file --of Wasteful.direct
	contains "$err" 'need a core'
	expect 1 "$core" export bytes file --of Wasteful.rows
	contains "$err" 'no array of primitives'
	equal "$(ls -A)" ''

	echo mine >file
	expect 1 "$core" export bytes file --of Wasteful.text
	expect 1 "${core%/*}/heap.hprof" export bytes file --of Wasteful.direct --overwrite
	equal "$(<file)" mine
}

test_the_key_offers_either_export() {
	local keys=${COREWALK%/*}/tests/keys
	need_wasteful
	"$keys" "$core" 120x30 '@Wasteful.text<Enter>e<Enter>@Wasteful<Enter>e<Enter>' >screen
	cmp ./*.bin "${core%/*}/text.wanted"
	equal "$(od -An -N4 -tx1 Wasteful.class)" ' ca fe ba be'
}

run_tests "$@"

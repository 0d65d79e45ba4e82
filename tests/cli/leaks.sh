#!/bin/bash
# Who holds the heap, and what pins class loaders. JDK=21 takes the place of JDK 17.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' hprof=''

need_hoarder() {
	need core hotspot-core "${JDK:-17}" Serial+hprof Hoarder
	hprof=${core%/*}/heap.hprof
}

# cells COLUMN VALUE WANTED...: those columns of each row in $out that has the value, joined by "|".
cells() {
	awk -F '\t' -v column="$1" -v value="$2" -v wanted="${*:3}" '
		NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i; count = split(wanted, names, " ") }
		NR > 1 && $place[column] == value {
			for (i = 1; i <= count; i++) printf "%s%s", $place[names[i]], i < count ? "|" : "\n"
		}' <<<"$out"
}

test_each_kind_of_holder_is_named() {
	local dump
	need_hoarder
	for dump in "$core" "$hprof"; do
		expect 0 --format tsv "$dump" leaks
		equal "$(wc -l <<<"$out")" 8
		equal "$(cells held_by 'static Hoarder.nested["large"]' name entries)" 'java.util.ArrayList|3000'
		equal "$(cells held_by 'static Hoarder.chain' contents)" 'mostly 3,000 byte[], with 3,000 Hoarder$Link'
		equal "$(cells held_by 'Hoarder$Worker.inbox on thread "worker"' entries)" 3000
		equal "$(cells held_by 'ThreadLocal Hoarder.perThread on 20 threads such as "keeper"' instances entries)" '20|3000'
		contains "$out" '3,000 queued tasks, such as a lambda of Hoarder'
	done
}

test_a_local_goes_by_the_outermost_frame() {
	need_hoarder
	expect 0 --format tsv "$core" leaks
	equal "$(cells held_by 'local `rows` of Hoarder.main on thread "main"' name)" java.util.LinkedList
	equal "$(cells held_by 'local `pool` of Hoarder.main on thread "main"' entries)" 3000

	expect 0 --format tsv "$hprof" leaks
	equal "$(cells name java.util.LinkedList held_by)" 'a local LinkedList of Hoarder.main on thread "main"'
}

test_holders_off_the_shortest_path_are_named() {
	need core hotspot-core "${JDK:-25}" Serial+hprof Owners
	expect 0 --format tsv "$core" leaks
	equal "$(cells held_by 'static Owners.history' contents)" 'mostly 3,000 byte[], with 3,000 Owners$Node'
	equal "$(cells held_by 'Owners$Mailer.sender, under local `mailer` of Owners.main on thread "main"' entries)" 3000
	equal "$(cells held_by 'local `single` of Owners.main on thread "main"' entries)" 3000
	equal "$(cells held_by 'static Owners.never' contents)" 'mostly 3,000 byte[], with 3,000 lambdas of Owners'
	equal "$(cells held_by 'static Owners.log' contents)" \
		'mostly one byte[3000000] "one more line; one more line; one more ..."'

	expect 0 --format tsv "${core%/*}/heap.hprof" leaks
	contains "$out" 'Owners$Mailer.sender, under a local Owners$Mailer of Owners.main'
}

test_a_second_holder_is_told() {
	need_hoarder
	expect 0 --format tsv "$core" leaks
	equal "$(cells held_by 'static Hoarder.all' also_held_by)" Hoarder.byId
	equal "$(cells held_by 'static Hoarder.chain' also_held_by)" ''
}

test_a_path_prefers_a_static_to_a_frame() {
	local dump
	need_hoarder
	for dump in "$core" "$hprof"; do
		expect 0 "$dump" referrers 'Hoarder.far[0][0]'
		contains "$out" Hoarder.await
		expect 0 --format tsv "$dump" path 'Hoarder.far[0][0]'
		equal "$(cut -f 3 <<<"$out" | paste -sd '|')" 'via|root: class Hoarder|static far|[0]|[0]'
	done
}

test_loaders_are_grouped_with_their_pin() {
	local dump pin='ThreadLocal Hoarder$Job.current on thread "main"'
	need_hoarder
	for dump in "$hprof" "$core"; do
		expect 0 --format tsv "$dump" summary --full
		contains "$(cells key finding value)" "6 closed Hoarder\$JobLoaders, each with its own Hoarder\$Job, are pinned by $pin"
		expect 0 --format tsv "$dump" loaders JobLoader
		equal "$(wc -l <<<"$out")" 7

		expect 0 --format tsv "$dump" loaders --group
		equal "$(head -n 1 <<<"$out")" $'name\tcount\tclasses\tduplicate_classes\tmetadata\tretained\theld_by'
		equal "$(cells name 'Hoarder$JobLoader' count classes duplicate_classes held_by)" "6|6|6|$pin"
		[ "$(cells name 'Hoarder$JobLoader' retained)" -gt 120000 ] || fail "the loaders lack their statics: $out"
	done
	[ "$(cells name 'Hoarder$JobLoader' metadata)" -gt 0 ] || fail "no metadata: $out"
}

test_paths_merge_classes_of_one_name() {
	need_hoarder
	expect 0 --format tsv "$core" paths 'Hoarder$JobLoader'
	equal "$(tail -n +2 <<<"$out" | cut -f 1 | uniq -c | xargs)" '7 6'
}

test_the_shares_of_loaders_add_up() {
	local by_object
	need_hoarder
	expect 0 --format tsv "$core" dominators
	by_object=$(awk '{ sum += $1 } END { print sum }' <<<"$out")
	expect 0 --format tsv "$core" dominators --by loader
	equal "$(awk '{ sum += $1 } END { print sum }' <<<"$out")" "$by_object"
	equal "$(cells name 'Hoarder$JobLoader, 6 copies' count)" 6
}

test_a_full_heap_on_openj9_names_its_holder() {
	need core stored oom core
	expect 0 --format tsv "$core" summary
	contains "$(cells key finding value | head -n 1)" 'Zoo.leak holds 76% (32.4M): 30,771 entries, with keys such as "session-'
	expect 0 --format tsv "$core" loaders --group
	equal "$(cells name 'Zoo$PluginLoader' count duplicate_classes held_by)" '2|2|Zoo.samples'
}

run_tests "$@"

#!/bin/bash
# What commands accept, and what they admit to having missed.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/cli/cores.sh
. "$COREWALK_SOURCE/tests/cli/cores.sh"
core=''

rows() {
	"$COREWALK" --format tsv "$core" "$@" | tail -n +2
}

test_a_mark_keeps_its_command_and_its_name() {
	need_tangle
	export XDG_STATE_HOME=$PWD
	expect 0 "$core" mark a objects Tangle --subclasses --limit 3
	expect 0 "$core" mark b find 'a  b'
	expect 0 "$core" mark c 'stack main'
	expect 0 "$core" mark c 'stack main'
	expect 1 "$core" mark c threads
	contains "$err" --overwrite
	expect 0 "$core" mark --numbered c locks
	equal "$(rows marks)" $'a\tobjects Tangle --subclasses --limit 3\nb\tfind "a  b"\nc\tstack main\nc 2\tlocks'
	expect 0 "$core" mark --overwrite c threads
	contains "$(rows marks)" $'c\tthreads\n'
}

test_options_reach_the_command_from_the_shell() {
	need_tangle
	touch a b c d
	expect 0 "$core" export hprof a --overwrite
	expect 0 -overwrite "$core" export hprof b
	expect 0 "$core" dumpheap c --overwrite
	expect 0 "$core" map --svg d -overwrite
	equal "$(find . -empty)" ''
	expect 1 -outfile a -overwrite "$core" export hprof b
	expect 0 "$core" maps -outfile a -overwrite
	expect 0 --format json "$core" find 0x0 --limit 2
	equal "$(jq -c '[.command, (.rows | length)]' <<<"$out")" '["find 0x0 --limit 2",2]'
	equal "$(rows 'jhisto --limit 3' | wc -l)" 3
	equal "$(rows '!classforname --limit 1 Tangle' | cut -f 2)" Tangle
}

test_no_input_is_written_over() {
	need_tangle
	echo 'export hprof commands --overwrite' | tee commands >library
	expect 1 "$core" -cmdfile commands
	contains "$err" 'is an input'
	expect 1 "$core" <commands
	expect 1 --libjvm library "$core" map --svg library --overwrite
	expect 1 --libjvm library "$core" maps -outfile library -append
	equal "$(sort -u commands library)" 'export hprof commands --overwrite'
}

test_wrong_arguments_are_not_ignored_or_blamed_on_the_dump() {
	need_tangle
	expect 2 "$core" maps --at zzz
	expect 2 "$core" slots main --frame 999
	expect 0 "$core" slots main --frame 1
	expect 1 "$core" print 'Tangle.linked[25000]'
	contains "$err" 'outside a collection of 25000'
}

test_logical_operators_stop_early() {
	need core stored gencon core
	equal "$(value 'null && ((J9Class*)0)->romClass')" false
	equal "$(value '1 || *(int *)8 / 0 + int_at(8)')" true
	equal "$(value '0 && Zoo.leak[400000].x || Zoo.chain.n == 99999')" true
	expect 1 "$core" print '1 && *(int *)8'
	expect 2 "$core" print '0 && (1'
}

test_the_histogram_takes_any_spelling() {
	need core stored gencon core
	contains "$(rows histogram java/lang/String)" $'\tjava.lang.String\n'
	contains "$(rows histogram '[I')" $'\tint[]\n'
	expect 0 "$core" histogram NoSuchClass
	contains "$out" 'No class'
}

test_subclasses_go_by_class_not_by_name() {
	need core stored gencon core
	equal "$(rows objects 'Zoo$Animal' --subclasses | wc -l)" 1750
	equal "$(rows objects 'Zoo$Plugin' --subclasses | wc -l)" 2
	equal "$(rows objects "$(rows classes 'Zoo$Plugin' | head -n 1 | cut -f 1)" --subclasses | wc -l)" 1
	equal "$(rows objects 'Zoo$Fed' --subclasses | wc -l)" 1500
}

test_namesake_threads_are_an_error() {
	need_tangle
	expect 1 "$core" stack twin
	contains "$err" '2 threads match twin; give the address of one: 0x'
	expect 0 "$core" stack "$(rows threads | awk '$2 == "twin" { print $1; exit }')"
}

test_a_leak_is_not_held_from_inside() {
	need_tangle
	expect 0 "$core" leaks
	contains "$out" 'Keeper.hoard'
	lacks "$out" 'Parcel.owner'
}

test_a_freed_buffer_owns_no_memory() {
	need_tangle
	contains "$(rows whatis Tangle.kept.address)" 'direct buffer'
	lacks "$(rows whatis Tangle.freed.address)" 'direct buffer'
}

test_paths_say_where_they_stop() {
	need_tangle
	expect 0 "$core" paths 'Tangle$End'
	contains "$err" 'depth of 40'
}

test_a_path_names_the_element_of_a_large_array() {
	need core stored gencon core
	equal "$(rows path 'Zoo.animals[1700]' | tail -n 1 | cut -f 3)" '[1700]'
}

test_raw_referrers_say_what_was_not_searched() {
	need core stored gencon core
	expect 3 "$core" referrers 0x0 --limit 1
	contains "$err" 'limit of 1,000,000'
	head -c 1M "$core" >short
	expect 3 short referrers 0x123456789
	contains "$err" 'not searched'
}

test_every_page_of_the_graph_tells_of_a_collection() {
	local command
	need core stored scavenging core
	for command in leaks dominators 'referrers Churn' 'path Churn' 'paths java.lang.Thread' 'export hprof out' map; do
		contains "$("$COREWALK" "$core" "$command" 2>&1 >/dev/null)" 'taken during'
	done
}

test_nothing_is_garbage_for_sure_in_a_damaged_heap() {
	local dead
	need core stored gencon core
	dead=$(rows objects 'Zoo$Garbage' | head -n 1 | cut -f 1)
	expect 0 "$core" path "$dead"
	contains "$err" garbage
	spoil Zoo.chain.next
	expect 3 "$core" path "$dead"
	contains "$err" 'not reached'
	expect 3 "$core" map --overlay live
	contains "$out" 'not reached'
}

test_piped_text_is_the_same_in_any_locale() {
	need core hotspot-core local G1 idle
	expect 0 "$core" threads
	contains "$out" 日
	equal "$(LC_ALL=C "$COREWALK" "$core" threads)" "$out"
}

test_the_summary_says_whose_deadlocks_it_counted() {
	need core hotspot-core 25 G1+compact idle
	expect 0 --format tsv "$core" summary
	contains "$out" $'deadlocks_among\tplatform'
	contains "$err" 'not searched for deadlocks'
	expect 0 --format tsv "$core" summary --full
	contains "$out" $'deadlocks_among\tall'
}

test_a_heap_that_cannot_be_walked_costs_only_what_needs_it() {
	# Of JDK 11's ZGC, gdb would write terabytes.
	local home
	need home jdk 11
	core=$PWD/core
	"$home/bin/javac" -encoding UTF-8 -g -parameters -nowarn -d . "$COREWALK_SOURCE/tests/programs/Zoo.java" 2>/dev/null
	# shellcheck disable=SC2094 # one waits for what the other writes
	{ timeout 60 sh -c 'until grep -qsx ready output; do sleep 0.1; done' && echo "0 $core"; } |
		"$(dirname "$COREWALK")/tests/snapshot" "$home/bin/java" -XX:+UnlockExperimentalVMOptions -XX:+UseZGC -Xmx96m Zoo wait \
			2>output >/dev/null || skip "no core of JDK 11's ZGC: $(tail -n 1 output)"
	expect 0 "$core" stack mai
	expect 1 "$core" stack nosuch
	contains "$err" 'no thread named'
	expect 3 "$core" tree
	contains "$err" 'cannot be walked'
	expect 3 "$core" class Zoo
	expect 3 "$core" whatis "$(rows regions | head -n 1 | cut -f 2)"
	contains "$err" 'cannot be walked'
	expect 3 "$core" map --overlay live
	lacks "$out" dead
}

test_a_damaged_thread_says_so_on_its_own_page() {
	spoil '&vm->mainThread->stackObject'
	expect 3 "$core" stack 0x15200
	contains "$out" 'part of its state is unreadable'
	expect 3 --format tsv "$core" threads
	contains "$(awk -F '\t' '$1 == "0x15200" { print $5 }' <<<"$out")" unreadable
}

test_an_unreadable_text_makes_its_page_partial() {
	spoil '&Zoo.samples.head.key.value'
	expect 3 "$core" object Zoo.samples.head.key
	expect 3 "$core" print Zoo.samples.head.key
	expect 3 "$core" object Zoo.samples --items
}

run_tests "$@"

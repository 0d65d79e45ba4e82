#!/bin/bash
# Key scripts against golden screens. ACCEPT=1 rewrites those: look at each change before keeping it.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/cli/cores.sh
. "$COREWALK_SOURCE/tests/cli/cores.sh"
# shellcheck source=tests/browser/lib.sh
. "$COREWALK_SOURCE/tests/browser/lib.sh"

# golden NAME DUMP SIZE SCRIPT [ascii]
golden() {
	local file=$COREWALK_SOURCE/tests/browser/golden/$1.txt
	need core stored "$2" core
	"$keys" "$core" "${@:3}" >screen
	[ -z "${ACCEPT:-}" ] || cp screen "$file"
	diff -u "$file" screen
}

test_the_verdict() {
	golden verdict oom 80x24 ''
}

test_an_object_in_all_panes() {
	golden object gencon 120x36 '@Zoo$Order<Enter><Enter>jj<Enter>j<Space><Roles>'
}

test_odd_strings_on_a_wide_screen() {
	golden samples gencon 200x60 '@Zoo.samples<Enter>/controls<Enter>'
}

test_hex_in_ascii() {
	golden hex balanced 80x24 '@Zoo.chain<Enter><Tab><Tab>ww' ascii
}

test_the_map_of_many_regions() {
	golden map balanced 80x24 'ooooo+-' ascii
}

test_filter_and_sort() {
	golden filter gencon 80x24 'H\Zoo<Enter>ss'
}

test_folded_threads() {
	golden threads gencon 100x30 'TG<Space>'

	# Neither it nor the JIT's waiting threads have a Java frame, so only the state tells them apart.
	expect 0 --format tsv "$core" threads --group
	contains "$out" $'\n1\tJIT-SamplerThread\tsleeping'
}

test_a_class_walk_opens_at_the_slot() {
	golden romclass gencon 120x36 '@((J9Class*)Zoo$Cat)->romClass->className+0<Enter>'
}

test_back_restores_the_place() {
	local before
	need core hotspot-core local G1 idle
	press 80x24 '@Zoo.samples<Enter>jjj<Space>j'
	before=$(tail -n +3 <<<"$screen")
	contains "$before" '›'
	press 80x24 '@Zoo.samples<Enter>jjj<Space>j<Enter>'
	[ "$(tail -n +3 <<<"$screen")" != "$before" ] || fail 'Enter led nowhere'
	press 80x24 '@Zoo.samples<Enter>jjj<Space>j<Enter>['
	equal "$(tail -n +3 <<<"$screen")" "$before"
}

test_the_end_of_a_large_array() {
	need core hotspot-core local G1 idle
	press 80x24 '@Zoo.samples<Enter>/wide"<Enter><Enter>G'
	contains "$screen" '"last"'
}

test_completion_and_history() {
	need core hotspot-core local G1 idle
	press 80x24 ':prin<Tab>Zoo.chai<Tab>.ne<Tab><Enter>:<Up>'
	contains "$screen" ':print Zoo.chain.next'
}

test_marks_and_trails_last() {
	need core hotspot-core local G1 idle
	press 80x24 '@Zoo.chain<Enter>mhead<Enter>?<Esc>T:trail way<Enter>'
	press 80x24 "'<Enter>"
	contains "$screen" '99999'
	expect 0 "$core" -cmdfile way
	contains "$out" 'deadlock-left'
	contains "$out" '99999'
}

test_marks_of_format_1_open_and_newer_ones_are_left_alone() {
	local file
	need core hotspot-core local G1 idle
	export XDG_STATE_HOME=$PWD
	expect 0 "$core" mark first summary
	file=$(echo corewalk/marks/*.json)
	echo '{"format": 1, "marks": [{"name": "kept", "command": "threads"}]}' >"$file"
	expect 0 "$core" mark second regions
	contains "$out" kept
	echo '{"format": 2}' >"$file"
	expect 1 "$core" mark third regions
	equal "$(<"$file")" '{"format": 2}'
}

test_settings_and_themes_as_people_save_them() {
	need core hotspot-core local G1 idle
	export XDG_CONFIG_HOME=$PWD
	mkdir -p corewalk/themes
	printf '\xef\xbb\xbf[Settings]\r\n\r\nTheme = mine\r\nASCII = Yes\r\n[KEYS]\r\nThreads = F\r\n' >corewalk/settings.ini
	printf '\xef\xbb\xbf[THEME]\r\nInherits = Light\r\n[Roles]\r\nLink = Red BOLD\r\nlink = sparkly\r\n' >corewalk/themes/mine.ini
	press 80x24 ''
	contains "$screen" 'mine, line 5'
	press 80x24 F
	contains "$screen" '+- [ threads ]'
}

test_unnamed_marks_do_not_replace_one_another() {
	need_tangle
	export XDG_STATE_HOME=$PWD
	press 80x24 'Tm<Enter>jm<Enter>'
	contains "$screen" 'Marked as "threads 2"'
	press 80x24 'mthreads<Enter>'
	contains "$screen" 'exists already'
	equal "$("$COREWALK" "$core" marks | grep -c 'threads --at')" 2
}

test_an_export_tells_its_outcome_after_the_user_has_moved_on() {
	need_tangle
	press 80x24 '<Hurry>:export hprof out<Enter>T<Wait>'
	contains "$screen" 'Wrote out.'
	press 80x24 '<Hurry>:map --svg out<Enter>T<Wait>'
	contains "$screen" 'out exists already'
	press 80x24 '<Hurry>:dumpheap other<Enter>q'
	contains "$screen" 'quit again'
}

test_a_slow_page_leaves_prompt_and_focus_alone() {
	need_tangle
	press 80x24 'j<Hurry>T:<Wait>'
	contains "$screen" '[ summary ]'
	press 80x24 'j<Hurry>T:<Wait><Esc>'
	contains "$screen" '[ threads ]'
	press 80x24 'j<Hurry>T<Tab><Wait>'
	contains "$screen" '[ Map'
}

test_cancelled_work_starts_again() {
	need core stored big core
	press 120x36 '<Hurry><Ctrl-C><Ctrl-C><Wait>@Zoo<Enter>'
	contains "$screen" '1 cell ='
	grep -qE 'Zoo\$Cat +1,000' <<<"$screen"
}

test_a_crowd_shows_only_the_wait_that_all_share() {
	need_tangle
	press 200x40 Tz
	contains "$(grep '2 threads: twin' <<<"$screen")" 'the latch Tangle.never'
	contains "$screen" '2 threads: listener'
	lacks "$(grep '2 threads: listener' <<<"$screen")" notify
}

test_a_long_linked_list_fills_in() {
	need_tangle
	press 80x24 '@Tangle.linked<Enter>G'
	contains "$screen" '[24999]'
	press 80x24 '@Tangle<Enter>/linked<Enter><Space>/[24999]<Enter>'
	contains "$screen" '24999 '
	press 80x24 '@Tangle<Enter>/linked<Enter><Space>/[24999]<Enter>h'
	equal "$(grep -c '›.*linked' <<<"$screen")" 1
}

test_many_rows_are_sorted_and_filtered() {
	need core stored gencon core
	press 80x24 ':objects Zoo$Link --brief<Enter>sssG'
	contains "$(grep '│›' <<<"$screen")" 'n=99999'
	press 80x24 ':objects Zoo$Link --brief<Enter>sssjj'
	contains "$(grep '│›' <<<"$screen")" 'n=2 '
	press 80x24 ':objects Zoo$Session --brief<Enter>\=499<Enter>'
	contains "$screen" '11 of 5,000'
}

test_instances_are_a_table() {
	need core hotspot-core local G1+hprof Shop
	press 110x24 ':objects Order<Enter>\FAILED<Enter>'
	contains "$screen" "$(awk '$2 == "FAILED" { print $3 }' "${core%/*}/output.txt") of 2,000"
	press 110x24 ':objects Reading<Enter>sssG'
	contains "$(grep '│›' <<<"$screen")" ' 14997'
	press 110x24 ':objects Reading<Enter>v'
	contains "$screen" 'level=-1'
}

test_a_wide_table_scrolls() {
	need core hotspot-core local G1+hprof Shop
	press 110x24 ':objects java.lang.Thread<Enter>'
	lacks "$screen" 'Signal Dispatcher'
	press 110x24 ":objects java.lang.Thread<Enter>$(printf '.%.0s' {1..30})"
	lacks "$screen" ' priority'
	press 110x24 ':query SELECT this, *, *, name || 1 AS last FROM "java.lang.Thread"<Enter>'"$(printf '.%.0s' {1..60})"
	contains "$screen" 'Signal Dispatcher1'
}

test_a_query_is_completed_and_followed() {
	need core hotspot-core local G1+hprof Shop
	local query=":query SELECT customer FROM Shop\$Ord<Tab> WHERE cen<Tab> != 1e9 AND fie<Tab>this, 'customer.na<Tab>') = 'customer-7'"
	press 110x24 "$query<Enter><Enter>"
	contains "$screen" '"customer-7"'
	press 110x24 ':query SELECT column1 FROM (VALUES (2.5), (-1.5), (10), (-3), (2))<Enter>s'
	equal "$(grep -oP '│[› ]+\K-?[0-9.]+(?= +│$)' <<<"$screen" | xargs)" '-3 -1.5 2 2.5 10'
}

test_the_other_histogram_keeps_the_pattern() {
	need_tangle
	press 80x24 ':histogram Parcel<Enter>vY'
	contains "$screen" 'histogram Parcel --retained'
}

test_the_hex_pane_learns_frames_and_symbols() {
	need_tangle
	local with_hex='<Shift-Tab><Shift-Tab>X<Tab><Tab>'
	press 160x40 "$with_hex:slots left<Enter>"
	contains "$screen" 'frame of '
	press 160x40 "$with_hex:symbols libjvm.so gHotSpotVMTypes<Enter>"
	contains "$(tail -n 12 <<<"$screen")" gHotSpotVMTypes
}

test_unreadable_text_is_not_copied_and_warns_when_unfolded() {
	spoil '&Zoo.samples.head.key.value'
	press 80x24 '@Zoo.samples.head.key<Enter>gy'
	contains "$screen" 'Nothing was copied'
	press 80x24 '@Zoo<Enter>/samples<Enter>'
	lacks "$screen" partial
	press 80x24 '@Zoo<Enter>/samples<Enter><Space>j'
	contains "$screen" '! partial'
	press 80x24 '@Zoo<Enter>/samples<Enter><Space>!'
	contains "$screen" 'some values are unreadable'
}

test_random_keys_and_sizes() {
	need core hotspot-core local G1 idle
	press 120x36 "<Random ${RANDOM_KEYS:-700} ${RANDOM_SEED:-1}>"
	contains "$screen" corewalk
}

test_random_keys_on_openj9() {
	need core stored balanced core
	press 120x36 "<Random ${RANDOM_KEYS:-700} ${RANDOM_SEED:-2}>"
	contains "$screen" corewalk
}

run_tests "$@"

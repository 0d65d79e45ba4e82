#!/bin/bash
# Key scripts against golden screens. ACCEPT=1 rewrites those: look at each change before keeping it.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/cli/cores.sh
. "$COREWALK_SOURCE/tests/cli/cores.sh"
keys=$(dirname "$COREWALK")/tests/keys
core=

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
	golden map balanced 80x24 'o+-'
}

test_filter_and_sort() {
	golden filter gencon 80x24 'H\Zoo<Enter>ss'
}

test_folded_threads() {
	golden threads gencon 100x30 'TG<Space>'
}

test_a_class_walk_opens_at_the_slot() {
	golden romclass gencon 120x36 '@((J9Class*)Zoo$Cat)->romClass->className+0<Enter>'
}

test_back_restores_the_place() {
	need core hotspot-core local G1 idle
	equal "$("$keys" "$core" 80x24 '@Zoo.samples<Enter>jjj<Space>j<Enter>[' | tail -n +3)" \
		"$("$keys" "$core" 80x24 '@Zoo.samples<Enter>jjj<Space>j' | tail -n +3)"
}

test_the_end_of_a_large_array() {
	need core hotspot-core local G1 idle
	contains "$("$keys" "$core" 80x24 '@Zoo.samples<Enter>/wide<Enter><Enter>G')" '"last"'
}

test_completion_and_history() {
	need core hotspot-core local G1 idle
	contains "$("$keys" "$core" 80x24 ':prin<Tab>Zoo.chai<Tab>.ne<Tab><Enter>:<Up>')" ':print Zoo.chain.next'
}

test_marks_and_trails_last() {
	need core hotspot-core local G1 idle
	"$keys" "$core" 80x24 '@Zoo.chain<Enter>mhead<Enter>?<Esc>T:trail way<Enter>' >/dev/null
	contains "$("$keys" "$core" 80x24 "'<Enter>")" '99999'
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
	contains "$("$keys" "$core" 80x24 '')" 'mine, line 5'
	contains "$("$keys" "$core" 80x24 F)" '+- [ threads ]'
}

test_unnamed_marks_do_not_replace_one_another() {
	need_tangle
	export XDG_STATE_HOME=$PWD
	contains "$("$keys" "$core" 80x24 'Tm<Enter>jm<Enter>')" 'Marked as "threads 2"'
	contains "$("$keys" "$core" 80x24 'mthreads<Enter>')" 'exists already'
	equal "$("$COREWALK" "$core" marks | grep -c 'threads --at')" 2
}

test_an_export_tells_its_outcome_after_the_user_has_moved_on() {
	need_tangle
	contains "$("$keys" "$core" 80x24 '<Hurry>:export hprof out<Enter>T<Wait>')" 'Wrote out.'
	contains "$("$keys" "$core" 80x24 '<Hurry>:map --svg out<Enter>T<Wait>')" 'out exists already'
	contains "$("$keys" "$core" 80x24 '<Hurry>:dumpheap other<Enter>q')" 'quit again'
}

test_a_slow_page_leaves_prompt_and_focus_alone() {
	need_tangle
	contains "$("$keys" "$core" 80x24 'j<Hurry>T:<Wait>')" '[ summary ]'
	contains "$("$keys" "$core" 80x24 'j<Hurry>T:<Wait><Esc>')" '[ threads ]'
	contains "$("$keys" "$core" 80x24 'j<Hurry>T<Tab><Wait>')" '[ Map'
}

test_cancelled_work_starts_again() {
	local screen
	need core stored big core
	screen=$("$keys" "$core" 120x36 '<Hurry><Ctrl-C><Ctrl-C><Wait>T')
	contains "$screen" '1 cell ='
	grep -qE 'Zoo\$Cat +1,000' <<<"$screen"
}

test_a_crowd_shows_only_the_wait_that_all_share() {
	local screen
	need_tangle
	screen=$("$keys" "$core" 200x40 Tz)
	contains "$(grep '2 threads: twin' <<<"$screen")" CountDownLatch
	lacks "$(grep '2 threads: listener' <<<"$screen" || echo notify)" notify
}

test_a_long_linked_list_fills_in() {
	need_tangle
	contains "$("$keys" "$core" 80x24 '@Tangle.linked<Enter>G')" '[24999]'
	contains "$("$keys" "$core" 80x24 '@Tangle<Enter>/linked<Enter><Space>/[24999]<Enter>')" '24999 '
	equal "$("$keys" "$core" 80x24 '@Tangle<Enter>/linked<Enter><Space>/[24999]<Enter>h' | grep -c '›.*linked')" 1
}

test_many_rows_are_sorted_and_filtered() {
	need core stored gencon core
	contains "$("$keys" "$core" 80x24 ':objects Zoo$Link<Enter>sssG' | grep '│›')" 'n=99999'
	contains "$("$keys" "$core" 80x24 ':objects Zoo$Link<Enter>sssjj' | grep '│›')" 'n=2 '
	contains "$("$keys" "$core" 80x24 ':objects Zoo$Session<Enter>\=499<Enter>')" '11 of 5,000'
}

test_the_other_histogram_keeps_the_pattern() {
	need_tangle
	contains "$("$keys" "$core" 80x24 ':histogram Parcel<Enter>vY')" 'histogram Parcel --retained'
}

test_the_hex_pane_learns_frames_and_symbols() {
	need_tangle
	contains "$("$keys" "$core" 160x40 ':slots left<Enter>')" 'frame of '
	contains "$("$keys" "$core" 160x40 ':symbols libjvm.so gHotSpotVMTypes<Enter>' | tail -n 12)" gHotSpotVMTypes
}

test_unreadable_text_is_not_copied_and_warns_when_unfolded() {
	spoil '&Zoo.samples.head.key.value'
	contains "$("$keys" "$core" 80x24 '@Zoo.samples.head.key<Enter>gy')" 'Nothing was copied'
	lacks "$("$keys" "$core" 80x24 '@Zoo<Enter>/samples<Enter>')" partial
	contains "$("$keys" "$core" 80x24 '@Zoo<Enter>/samples<Enter><Space>j')" '! partial'
	contains "$("$keys" "$core" 80x24 '@Zoo<Enter>/samples<Enter><Space>!')" 'some values are unreadable'
}

test_random_keys_and_sizes() {
	need core hotspot-core local G1 idle
	contains "$("$keys" "$core" 120x36 "<Random ${RANDOM_KEYS:-700} ${RANDOM_SEED:-1}>")" corewalk
}

test_random_keys_on_openj9() {
	need core stored balanced core
	contains "$("$keys" "$core" 120x36 "<Random ${RANDOM_KEYS:-700} ${RANDOM_SEED:-2}>")" corewalk
}

run_tests "$@"

#!/bin/bash
# How pages get their room, and that what was released still works.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/browser/lib.sh
. "$COREWALK_SOURCE/tests/browser/lib.sh"

# tour SIZE: reads lines of "KEYS PATTERN". One browser takes all the keys, and its screen must match after each line's.
# A pattern is for grep -P, and a "!" before it means that it must not match.
tour() {
	local script='' steps=() step shown pattern
	mapfile -t steps
	for step in "${steps[@]}"; do
		script+="${step%%  *}<Show>"
	done
	press "$1" "$script"
	split -l "${1#*x}" -d -a 3 <<<"$screen" - screen-

	for step in "${!steps[@]}"; do
		shown=$(printf screen-%03d "$step") pattern=${steps[step]#*  }
		if [[ $pattern == !* ]]; then
			! grep -qP -- "${pattern#!}" "$shown"
		else
			grep -qP -- "$pattern" "$shown"
		fi || fail "${steps[step]}"$'\n'"$(<"$shown")"
	done
}

test_the_layout_follows_the_page() {
	need core hotspot-core local G1 idle
	tour 120x40 <<-'END'
		  ^├─ Preview: deadlocks
		T/deadlock-left<Enter>  ^├─ Preview: deadlock-left
		<Enter>  ^├─ Preview: locals
		<Tab>  ^├─ \[ Preview: locals
		<Size 200 40>  ┬─ \[ Preview: locals
		@Zoo.chain<Enter>  ^┌─ Classes .*┬─ \[ Zoo\$Link .*┬─ Map
		  ^├─ Hex
		:objects Zoo$Cat<Enter>  Preview: Zoo\$Cat 0x
		D  Preview: \S+ 0x
		<Size 80 40>P  !Preview
	END
}

test_panes_are_resized_and_hidden() {
	need core hotspot-core local G1 idle
	tour 120x40 <<-'END'
		@Zoo.chain<Enter><Shift-Tab>  ^┌.{34}┬
		}}  ^┌.{42}┬
		{  ^┌.{38}┬
		<Click 39 10><Drag 50 10>  ^┌.{49}┬
		X  !^┌─ Classes
		@Zoo.samples<Enter>  !^┌─ Classes
		<Shift-Tab>X  ^┌─ \[ Classes
		<Click 48 2>  !^┌─ (\[ )?Classes
		T  Preview
		P  !Preview
		P  Preview
	END
}

test_what_is_cut_can_be_read_in_full() {
	need core hotspot-core local G1 idle
	tour 60x24 <<-'END'
		:properties<Enter>/java.library.path<Enter>  f in full
		f  row in full
		  !…
		<Esc>  \[ properties
	END
}

test_threads_say_where_they_stand() {
	need core hotspot-core local G1 idle
	tour 120x60 <<-'END'
		T  deep +parked +Zoo\.recurse +the latch Zoo\.never
		  held by deadlock-left
		/deep<Enter>  ^│ waits for the latch Zoo\.never
	END
	has_whole_names "$screen"
}

test_no_jargon_of_another_vm_or_of_the_command_line() {
	need core hotspot-core local G1 idle
	tour 120x40 <<-'END'
		  G1, compressed references
		H  !--retained
		@Zoo.samples<Enter>  !--raw
		@Zoo<Enter>  !R[AO]M class
		:roots<Enter>\thread<Enter>  !_threadObj
		:memory<Enter><Enter>  \[ heap \]
	END
}

test_like_loaders_share_a_row_of_the_tree() {
	need core incident LoaderLeak 17
	core+=/core
	tour 100x30 <<-'END'
		@LoaderLeak<Enter>  ^│ +name +objects +│
		  ▸ [\d,]+ JobLoaders +[\d,]+ +│
		<Shift-Tab>/JobLoaders<Enter><Space>  ▸ loader #\d+
	END
}

test_frame_headings_hang_beneath_their_start() {
	need core hotspot-core local G1 idle
	press 60x24 ':slots Common-Cleaner<Enter>'
	contains "$screen" 'ReferenceQueue.remove'
	equal "$(grep -P '^│.[^ ▾]' <<<"$screen")" ''
}

test_a_warning_about_every_thread_is_given_once() {
	need core stored crash core
	expect 3 "$core" stack --native
	equal "$(grep -c '^no native frames' <<<"$out")" 1
	grep -qP '^no native frames: .*\(and so in \d\d more threads\)$' <<<"$out"
}

test_the_docs_list_the_keys_of_the_help() {
	local documented
	need core hotspot-core local G1 idle
	press 120x120 '<Shift-Tab>?'
	documented=$(sed -n '/^| Action/,/^$/p' "$COREWALK_SOURCE/docs/keys.md" | tail -n +3 | cut -s -d '|' -f 3,4 | tr -d '`|')
	sed -n '/^│ Moving/,/^│ At the prompt/s/│//gp' <<<"$screen" | grep -P '\S  +\S' | tr -s ' ' >shown
	tr -s ' ' <<<"$documented" | diff shown -
}

test_the_settings_and_theme_of_the_first_release_mean_the_same() {
	local defaults
	need core hotspot-core local G1 idle
	press 100x100 '<Roles><Shift-Tab>?'
	defaults=$screen
	contains "$screen" 'Quit'

	export XDG_CONFIG_HOME=$PWD
	mkdir -p corewalk/themes
	sed 's/^theme = dark/theme = old/' "$COREWALK_SOURCE/tests/released/settings.ini" >corewalk/settings.ini
	cp "$COREWALK_SOURCE/tests/released/theme.ini" corewalk/themes/old.ini
	press 100x100 '<Roles><Shift-Tab>?'
	equal "$(diff <(echo "$defaults") <(echo "$screen"))" ''
}

test_every_key_of_the_first_release_acts() {
	need core hotspot-core local G1 idle
	export XDG_STATE_HOME=$PWD
	tour 80x24 <<-'END'
		H  \[ histogram
		j  \b3 of \d
		<Down>  \b4 of \d
		k  \b3 of \d
		<Up>  \b2 of \d
		<PgDn>  \b18 of \d
		<Ctrl-F>  \b34 of \d
		<PgUp>  \b18 of \d
		<Ctrl-B>  \b2 of \d
		G  \b(\d+) of \1$
		g  \b1 of \d
		<End>  \b(\d+) of \1$
		<Home>  \b1 of \d
		/Zoo$Cat<Enter>  ›.* Zoo\$Cat
		/Zoo$<Enter>n  !›.* Zoo\$Cat
		N  ›.* Zoo\$Cat
		\Zoo$Cat<Enter>  "Zoo\$Cat": 1 of
		<Esc>  !"Zoo\$Cat": 1 of
		s  Sorted by
		v  live +retained
		[  !live +retained
		]  live +retained
		<Backspace>  !live +retained
		S  \[ summary
		1  \[ deadlocks
		T  \[ threads
		D  \[ dominators
		l  ›.*▾
		h  ›.*▸
		<Right>  ›.*▾
		<Left>  ›.*▸
		<Space>  ›.*▾
		@Zoo.chain<Enter>/next<Enter>  \[ Zoo\$Link
		y  Sent to the clipboard
		Y  Sent to the clipboard.*object 0x
		mhead<Enter>  Marked as "head"
		<Enter>  99998
		x  \[ referrers of
		[r  \[ path to
		[d  is retained by
		[i  \[ whatis
		[t  type
		<Esc>'  ›head
		:regions<Enter>  \[ regions
		!  no warnings
		?  \[ keys
		<Esc><Ctrl-C>  Nothing is running
		<Tab>  \[ Map
		o  !Map: occupancy
		p  pinned
		p--  address space
		+  !address space
		-=  !address space
		<Tab>  \[ Hex
		w  ^│.[0-9a-f]+  [0-9a-f]{4} [0-9a-f]{4}
		<Shift-Tab>  \[ Map
		@Zoo.chain<Enter><Size 120 24>z  !┬
		z  ┬
	END
}

run_tests "$@"

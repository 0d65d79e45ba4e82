#!/bin/bash
# The map and the chart: their figures against other commands', their keys, and their colours.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/browser/lib.sh
. "$COREWALK_SOURCE/tests/browser/lib.sh"

need_zoo() {
	need core hotspot-core local G1 idle
}

need_heap_dump() {
	need core hotspot-core local G1+hprof Shop
	core=${core%/*}/heap.hprof
}

# column NAME COMMAND...: its values, one to a line.
column() {
	"$COREWALK" --format tsv "${@:2}" | awk -F '\t' -v name="$1" 'NR == 1 { while ($++at != name); next } { print $at }'
}

sum() {
	awk '{ total += $1 } END { print total }'
}

test_regions_add_up_on_any_number_of_threads() {
	need_zoo
	equal "$(column used "$core" map --overlay regions | sum)" "$(column bytes "$core" histogram | sum)"
	equal "$(column live --jobs 1 "$core" map --overlay regions)" "$(column live --jobs 5 "$core" map --overlay regions)"
}

test_a_large_array_is_found_from_its_later_regions() {
	local low
	need_zoo
	low=$("$COREWALK" "$core" map --overlay regions | awk '/continuation/ { print $1; exit }')
	expect 0 "$core" whatis "$low"
	grep -qE '^object .*\[[0-9]+\]$' <<<"$out"
}

test_legends_agree_with_the_histogram_and_with_leaks() {
	local holder size
	need_zoo
	expect 0 "$core" map --overlay classes
	contains "$out" "1 $(column name "$core" histogram | head -n 1): "

	expect 0 "$core" map --overlay holders
	"$COREWALK" "$core" leaks | sed -nE 's/^static (\S+) holds [0-9]+% \((\S+)\).*/\1 \2/p' >suspects
	equal "$(wc -l <suspects)" 3
	while read -r holder size; do
		contains "$out" " $holder: $size "
	done <suspects
}

test_what_grew_has_the_first_colour() {
	local folder='' kind
	need folder incident GrowingCart local
	for kind in core:baseline.core heap.hprof:baseline.hprof; do
		expect 0 --baseline "$folder/${kind#*:}" "$folder/${kind%:*}" map --overlay growth
		contains "$out" "1 $(column name --baseline "$folder/${kind#*:}" "$folder/${kind%:*}" growth --by holder | head -n 1): +"
		grep -qE '^0x.*1111' <<<"$out"
	done
	expect 2 "$folder/core" map --overlay growth
}

# The top is what the roots retain, and no box has less than its children.
chart_adds_up() {
	equal "$(column retained "$core" chart | head -n 1)" "$(column retained "$core" dominators | sum)"
	equal "$(paste <(column depth "$core" chart) <(column retained "$core" chart) |
		awk '$1 && (left[$1 - 1] -= $2) < 0 { print NR } { left[$1] = $2 }')" ''
}

test_the_chart_adds_up() {
	need_zoo
	chart_adds_up
	expect 0 "$core" chart Zoo.leak
	contains "$out" '5,000 x Zoo$Session'
	expect 2 "$core" chart --box 1+99999

	need_heap_dump
	chart_adds_up
}

test_pictures_are_saved() {
	need_zoo
	press 120x40 'Ce<Enter>Moe<Enter>'
	contains "$screen" 'Wrote map.svg.'
	contains "$screen" '[ Map: holders ]'
	lacks "$screen" 'chart › chart'
	contains "$(<chart.svg)" '>leak: HashMap, 5,000 entries: '
	contains "$(<map.svg)" '>Zoo.leak: '
	equal "$(tail -qn 1 chart.svg map.svg | xargs)" '</svg> </svg>'
}

walk_the_chart() {
	press 120x40 'C<Down><Down><Right><Show><Enter>Y<Show><PgDn><Show>r<Show>[<PgUp><Up>'
	contains "$screen" '▸leak: HashMap, 5,000 entries'
	contains "$screen" 'summary › chart › chart of leak: HashMap'
	contains "$screen" 'clipboard: chart --box '
	contains "$screen" '▸5,000 × byte[]'
	has_whole_names "$(head -n 120 <<<"$screen")"
	contains "$screen" '5,000 entries › path'
	contains "$(tail -n 40 <<<"$screen")" '[ chart ]'
	contains "$(tail -n 40 <<<"$screen")" '▸leak: HashMap'
}

test_the_chart_is_walked_on_hotspot() {
	need_zoo
	walk_the_chart
	press 80x24 'C1<Down><Down><Down><Enter>' ascii
	contains "$screen" '[ long[] 0x'
	press 80x24 'Dvvv<Show>v<Enter>C'
	contains "$screen" 'by loader › chart'
	contains "$screen" '[ chart of class Zoo ]'
}

test_the_chart_is_walked_on_openj9() {
	need core stored gencon core
	walk_the_chart
}

test_the_map_fills_its_room_with_half_blocks() {
	need_zoo
	press 200x60 M
	[ "$(grep -cE '[▀█]{170}' <<<"$screen")" -ge 40 ] || fail "the map is small: $screen"
	press 200x60 M ascii
	[ "$(grep -cE '[1-9+.]{170}' <<<"$screen")" -ge 40 ] || fail "the map is small: $screen"
}

test_enter_descends_to_the_bytes() {
	need_zoo
	press 120x40 'M-<Show><Enter><Enter><Show><Enter><Show><Enter><Show>M[[['
	contains "$screen" '[ Map of the address space ]'
	contains "$screen" '[ Map of a region: classes ]'
	contains "$screen" '1 cell = 8B'
	contains "$screen" '[ Hex ]'
	contains "$(tail -n 40 <<<"$screen")" 'not to scale'

	need_heap_dump
	press 120x40 'M<Enter><Show><Enter>'
	contains "$screen" '1 cell = 8B'
	contains "$screen" "[ Hex: the file's bytes ]"
}

test_the_legend_selects() {
	need_zoo
	press 120x40 'Mo3<Show><Enter>' ascii
	contains "$screen" '100% Zoo.chain'
	contains "$screen" 'Enter opens Zoo.chain, 100,000 objects'
	contains "$screen" '[ Zoo$Link 0x'
	lacks "$screen" 1111
	press 120x40 'Mo3<Esc>' ascii
	contains "$screen" 1111
	press 120x40 'Mo<Click 10 33>'
	contains "$screen" 'Enter opens Zoo.'
}

test_regions_have_kind_age_and_live_share() {
	need core stored balanced core
	press 200x60 'Moo3<Show><Enter>['
	contains "$screen" 'tenured, age 24'
	contains "$screen" '99% live'
	contains "$screen" '512K tenured region, age 24: '
	contains "$(tail -n 60 <<<"$screen")" '70 regions'

	# An unused space is not live, and of one with only an array's elements it is not known.
	expect 0 "$core" map --overlay regions
	grep -qE 'ARRAYLET_LEAF .*512K *$' <<<"$out"
	expect 0 "$core" map --overlay live
	contains "$out" 'L elements of large arrays'
	need core stored gencon core
	press 80x24 'Moo'
	contains "$screen" ' 0% live'
}

# hues THEME: the first two, for a theme that is given as for printf.
hues() {
	mkdir -p corewalk/themes
	printf '[settings]\ntheme = mine\n' >corewalk/settings.ini
	printf %b "$1" >corewalk/themes/mine.ini
	XDG_CONFIG_HOME=$PWD "$keys" "$core" 80x24 '<Theme>' | awk '/^map.hue[12] / { print $3 }' | xargs
}

# as_released NAME: the built-in theme without the roles that came later.
as_released() {
	grep -vE '^map.(hue|other)' "$COREWALK_SOURCE/themes/$1.ini"
}

test_a_theme_without_the_hues_gets_fitting_ones() {
	local name
	need core hotspot-core local G1+hprof Shop
	for name in dark light colour-blind; do
		equal "$(hues "$(as_released $name)")" "$(awk '/^map.hue[12] / { print $3 }' "$COREWALK_SOURCE/themes/$name.ini" | xargs)"
	done
	equal "$(hues "$(as_released mono)")" '-1 -1'
	equal "$(hues '[roles]\nname = 18\ntype = 52\nstring = 22\n')" '33 208'
	equal "$(hues '[theme]\ninherits = dark\n[roles]\nplain = 16 on 231\nmap.hue2 = 99\n')" '33 99'
}

run_tests "$@"

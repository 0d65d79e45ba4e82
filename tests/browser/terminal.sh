#!/bin/bash
# The real program in a real terminal.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core=

term() {
	# tmux runs commands in the login shell, which may be fish or nologin.
	SHELL=/bin/sh tmux -u -S "$PWD/socket" -f /dev/null "$@"
}

see() {
	for _ in $(seq 600); do
		[[ $(term capture-pane -p) != *"$1"* ]] || return 0
		sleep 0.1
	done
	fail "the screen lacks \"$1\": $(term capture-pane -p)"
}

start() {
	command -v tmux >/dev/null || skip "needs tmux"
	need core hotspot-core local G1 idle
	trap 'term kill-server' EXIT
	term new -d -x 130 -y 40 "stty -g >before; TERM=xterm-256color $1 '$COREWALK' '$core'; status=\$?; stty -g >after; echo ended \$status; sleep 60"
	term set set-clipboard on
	see Deadlock
}

test_class_to_instance_to_string_to_hex_to_region_and_back() {
	start ''
	term send-keys BTab / 'Zoo$Cat' Enter Enter && see '1,000, taking'
	term send-keys Enter && see '[ Zoo$Cat instances ]'
	term send-keys Enter && see lives
	term send-keys / '"cat-' Enter Enter && see '[ String 0x'
	term send-keys Tab Tab && see '[ Hex ]' && see 'String: '
	term send-keys BTab && see '[ Map: classes ]' && see ' of tenured' && term send-keys f && see walkable_high
	term send-keys '[' '[' '[' && see '[ Zoo$Cat instances ]'
	term send-keys q && see 'ended 0'
	equal "$(<before)" "$(<after)"
}

test_resize_escape_mouse_and_copy() {
	start ''
	term send-keys @ Zoo.chain Enter && see 99999
	term send-keys Y && see 'Sent to the clipboard'
	contains "$(term show-buffer)" 'object 0x'
	term send-keys : half && see :half && term send-keys Escape && see 'q quit'
	term send-keys -l $'\e[<0;36;10M' && term send-keys -l $'\e[<0;61;10m' && see "┌─ Classes $(printf '─%.0s' {1..46}) × ┬"
	term send-keys -l $'\e[<0;3;2M\e[<0;3;2m' && see '[ summary ]'
	term resize-window -x 30 -y 8 && see 'Needs 40x10'
	term resize-window -x 80 -y 24 && see '─ Map ─ Hex ─ Classes'
}

test_controls_stay_text_and_no_color_is_obeyed() {
	start NO_COLOR=1
	term send-keys @ Zoo.samples Enter / controls Enter && see '[31mred'
	equal "$(term capture-pane -e -p | grep -cE $'\e\\[([0-9]+;)*[34][0-8][;m]')" 0
	lacks "$(term display -p '#{pane_title}')" title
}

test_a_plain_locale_gets_ascii() {
	start LC_ALL=C
	see '+- [ summary ]'
}

test_a_signal_restores_the_terminal() {
	start 'sh -c '\''echo $$ >pid; exec "$@"'\'' sh'
	kill -TERM "$(<pid)"
	see 'ended 143'
	equal "$(term display -p '#{alternate_on} #{mouse_any_flag}')" '0 0'
	equal "$(<before)" "$(<after)"
}

run_tests "$@"

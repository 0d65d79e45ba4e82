#!/bin/bash
# Settings and themes, as people type and save them.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
keys=$(dirname "$COREWALK")/tests/keys
core='' screen=''

# with SETTINGS THEME SCRIPT: saves the two files, given as for printf, and leaves the last screen in $screen.
with() {
	need core hotspot-core local G1 idle
	export XDG_CONFIG_HOME=$PWD
	mkdir -p corewalk/themes
	printf %b "$1" >corewalk/settings.ini
	printf %b "$2" >corewalk/themes/mine.ini
	screen=$("$keys" "$core" 200x24 "$3")
}

# understood SETTINGS: they choose the theme "mine", ASCII, and F for the threads.
understood() {
	with "$1" '[roles]\nlink = sparkly\n' ''
	contains "$screen" 'mine, line 2'
	with "$1" '[roles]\nlink = red\n' ''
	lacks "$screen" ', line '
	with "$1" '' F
	contains "$screen" '+- [ threads ]'
}

test_quoted_values() {
	understood "[settings]\ntheme = \"mine\"\nascii = 'yes' # it is\n[keys]\nthreads = \u201cF\u201d\n"
}

test_comments_after_values() {
	understood '[settings] # these\ntheme = mine # my "own"\nascii = yes\t#\n[keys]\nthreads = F  # for fibres\n'
}

test_no_break_spaces_and_indents() {
	understood '[settings]\n\u00a0 theme\u00a0=\u00a0mine\u00a0\n  ascii = yes\n  [keys]\n\tthreads = G\u202fF\n'
}

test_carriage_returns_alone() {
	understood '[settings]\rtheme = mine\rascii = yes\r\r[keys]\rthreads = F\r'
}

test_a_long_comment() {
	understood "# $(printf 'word %.0s' {1..100})\n[settings]\ntheme = mine\nascii = yes\n[keys]\nthreads = F"
}

test_themes_take_the_same_forms() {
	with '[settings]\ntheme = mine' '[theme]\rinherits = "light" # so\r[roles]\rlink = "red\u00a0bold | red"\rdim = 8 # grey\rkey = ?' ''
	contains "$screen" 'mine, line 6'
}

test_hash_and_quotes_are_still_keys() {
	local key
	for key in '#' '"' F; do
		with '[settings]\nascii = yes\n[keys]\nthreads = " F #\n' '' "$key"
		contains "$screen" '+- [ threads ]'
	done
}

test_what_cannot_be_read_is_named() {
	with '\xff\xfe[\0s\0]\0' '' ''
	contains "$screen" 'line 1: it holds a NUL byte; save the file as UTF-8, not UTF-16'
	with "[settings]\ntheme = $(printf 'x%.0s' {1..300})" '' ''
	contains "$screen" 'line 2: it is too long'
	with '[keys]\nthreads = F\nmap = Ctrl-Alt-M\n' '' ''
	contains "$screen" 'line 3: "map = Ctrl-Alt-M" is no setting'
	with '[settings]\nascii yes\nmouse = perhaps' '' ''
	contains "$screen" 'line 2: it is neither'
	with '[settings]\ntheme = mine' '' ''
	contains "$screen" 'the theme mine is an empty file'
}

test_help_to_a_full_disk_fails() {
	local word ended
	for word in --help --version cache; do
		ended=0
		"$COREWALK" $word >/dev/full 2>err || ended=$?
		equal "$ended: $(<err)" '1: corewalk: cannot write the output: No space left on device'
	done
}

run_tests "$@"

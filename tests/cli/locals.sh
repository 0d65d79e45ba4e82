#!/bin/bash
# The arguments and locals of C and C++ frames, against the program's source and against gdb.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core=''

debugger() {
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' "$@" 2>/dev/null
}

# build COMPILER [OPTION...]: leaves ./program.
build() {
	command -v gdb >/dev/null || skip "needs gdb"
	command -v "$1" >/dev/null || skip "needs $1"
	"$1" -g "${@:2}" -w -o program "$COREWALK_SOURCE/tests/programs/locals.c"
}

# stop [GDB OPTION...]: runs the program until it stops, and leaves ./core, and in ./ours "FUNCTION NAME VALUE PREVIEW".
stop() {
	debugger -iex 'set debug-file-directory /nowhere' "$@" -ex 'gcore core' ./program >/dev/null || true
	[ -s core ] || skip "gdb cannot take a core here"
	expect 0 --format tsv core slots thread
	awk -F '\t' -v OFS='\t' 'NR > 1 && $9 !~ /^__libc/ { print $9, $2, $6, $7 }' <<<"$out" >ours
}

has() {
	local IFS=$'\t'
	contains $'\n'"$(<ours)" $'\n'"$*"
}

# Each plain number or pointer that gdb knows in a frame that is on the stack. gdb also makes up those of tail calls,
# and is misled by Clang where arguments are pushed, or lie in registers that a call has overwritten.
agrees_with_gdb() {
	local function name value count=0
	while read -r function name value; do
		grep -q "^$function"$'\t' ours || continue
		[[ " ${misleading:-} " != *" $function "* ]] || continue
		has "$function" "$name" "$value"
		count=$((count + 1))
	done < <(debugger -iex 'set debug-file-directory /nowhere' -ex 'frame apply all -s info args' \
		-ex 'frame apply all -s info locals' program core |
		awk '/^#/ { function_name = $3 == "in" ? $4 : $2 } $2 == "=" && $3 ~ /^-?[0-9]/ { print function_name, $1, $3 }')
	[ "$count" -ge 5 ] || fail "gdb knows only $count values"
}

shows_what_memory_holds() {
	has blocks mood -3 SULKY
	has blocks calls 106
	has blocks limit -12
	has blocks name '{...}' '"name 7"'
	has main record '{...}' '{low = -2, high = 300, title = "a title", code = "code", pair = {first = 1, second = 2}}'
	has main numbers '{...}' '{7, -7, 3}'
	lacks "$(<ours)" elsewhere
	agrees_with_gdb
}

unoptimised() {
	build "$@" -O0
	stop -ex run
	shows_what_memory_holds
	has store doubled 22
	has main wide 7.5
	has innermost share 0.25
	has innermost pair '{...}' '{first = 11, second = 7000}'
	equal "$(awk '$1 == "blocks" && $2 == "shadow" { print $3 }' ours | xargs)" '8 105'
	contains "$(grep -w later ours)" 'declared further on'
	expect 0 core stack
	contains "$out" "mood=SULKY, is_set=true, letter='x'"

	# At a function's first instruction, its frame holds what an earlier call left.
	stop -ex 'break *jumps' -ex run
	has jumps number 'not in place'
}

optimised() {
	build "$@" -O2
	stop -ex run
	shows_what_memory_holds
	has store place 0xbad unmapped
	has blocks later 'optimised out'
}

test_gcc_unoptimised() {
	unoptimised cc -gdwarf-5
}

test_clang_unoptimised() {
	unoptimised clang -gdwarf-4
}

test_gcc_in_dwarf_4() {
	optimised cc -gdwarf-4
	has innermost ratio 3.5
	has forgetful count 41
	has jumped_to number 1005
	# Its caller passed 5, but it has called itself since, by tail calls.
	has ping turns 'optimised out'
}

test_gcc_in_dwarf_5_with_a_lambda() {
	optimised c++ -x c++ -gdwarf-5
	has forgetful size 4200
	has jumped_to number 1005
	contains "$(grep -w inside ours)" $'inside\t17'
}

test_clang_in_dwarf_4() {
	misleading='blocks crowded' optimised clang -gdwarf-4
}

test_clang_in_dwarf_5() {
	misleading='blocks crowded' optimised clang -gdwarf-5
	has crowded b 'optimised out'
	has crowded g 471
	has forgetful pair '{...}' '{first = 11, second = 7000}'
	has innermost pair '{...}' '{first = optimised out, second = 7000}'
}

test_jni_references_are_objects() {
	need core hotspot-core 8 Parallel NativeLocals
	expect 0 --format tsv "$core" slots main
	awk -F '\t' -v OFS='\t' '$9 == "Java_NativeLocals_crash" { print $2, $8, $7 }' <<<"$out" >ours
	has self jclass 'class NativeLocals'
	has greeting jstring '"hello from Java"'
	has numbers jintArray 'int[3] {3, 1, 4}'
	has characters 'const char*' '"hello from Java"'
	has global jobject '"made in C"'
	has weak jweak '"hello from Java"'
	has deleted jstring 'refers to no object'

	expect 0 "$core" stack main --native
	contains "$out" 'greeting="hello from Java"'
	expect 2 "$core" slots main --native-frame 999
	contains "$err" 'native frames, counted from 0'
}

run_tests "$@"

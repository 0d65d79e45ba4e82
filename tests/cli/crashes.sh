#!/bin/bash
# Crashes of a program with no JVM, in words and as machine code. Those of a JVM are among tests/incidents.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
folder=''

# build NAME OPTION...: compiles once for all the tests, and makes it ./program.
build() {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	[ "$(</proc/sys/kernel/core_pattern)" = core ] || skip "needs a core_pattern of 'core'"
	ulimit -c unlimited 2>/dev/null || skip 'needs ulimit -c unlimited'
	[ -f "$scratch/$1" ] || c++ -w -U_FORTIFY_SOURCE "${@:2}" -o "$scratch/$1" "$COREWALK_SOURCE/tests/programs/crashes.cc"
	cp "$scratch/$1" program
}

build_plainly() {
	build plain -g -O0 -fno-stack-protector
}

die() {
	rm -f core
	{ ./program "$1" || true; } >/dev/null 2>&1
	[ -s core ] || mv core.* core
	expect 0 --format tsv core summary --full
}

value_of() {
	awk -F '\t' -v key="$1" '$1 == key { print $2 }' <<<"$out"
}

# finds WAY PATTERN
finds() {
	die "$1"
	grep -qP -- "$2" <<<"$(value_of finding)" || fail "$1: \"$(value_of finding)\" does not match \"$2\""
}

test_bad_accesses() {
	build_plainly
	finds null_read 'null pointer was used: read at offset 0x18 in null_read \(crashes.cc:\d+, program\)$'
	equal "$(value_of si_code) $(value_of fault_address)" 'SEGV_MAPERR 0x18'
	finds null_write 'null pointer was used: write at offset 0x18 in null_write'
	finds null_string 'null pointer.*, called by null_string'
	finds read_only 'Read-only memory: write .* in read_only'
	equal "$(value_of si_code)" SEGV_ACCERR
	finds unmapped 'where nothing is mapped, in unmapped'
	finds overrun 'just past the end of .* in overrun'
	finds shrunk 'offset 0x12008 of .*/records failed in shrunk.*shrank'
	equal "$(value_of si_code)" BUS_ADRERR
}

test_a_fault_with_no_address_gets_it_from_the_registers() {
	build_plainly
	finds text_pointer 'read at 0x776f6c667265766f, which is no address'
	equal "$(value_of si_code) $(value_of fault_address)" 'SI_KERNEL '
	contains "$(value_of finding_evidence)" 'the text "overflow"'
	lacks "$(value_of verdict)" 'at address'
}

test_bad_jumps_and_instructions() {
	build_plainly
	finds null_call 'null function pointer in null_call'
	finds data_call 'bad function pointer, 0x\w+, in data_call'
	finds smashed 'return to 0x4141414141414141.* in smashed'
	finds divide 'division by zero in divide '
	finds divide_lowest 'division overflowed in divide_lowest'
	finds trap 'trap instruction in trap'
}

test_stack_overflows() {
	build_plainly
	finds recursion 'overflow, with all 256K used: parse_(value|list) .* calls itself through parse_(list|value), [\d,]{5} deep'
	equal "$(value_of exhausted)" stack
	finds huge_frame 'overflow: huge_frame .* largest frame, of 64M'
	die null_read
	equal "$(value_of exhausted)" ''
}

test_aborts() {
	build_plainly
	finds failed_assert 'assertion failed in failed_assert.*zero > 0'
	contains "$(value_of verdict)" 'SIGABRT, in failed_assert'
	finds freed_twice 'freed twice in freed_twice.*double free detected'
	finds heap_overrun 'C heap is corrupt.* in heap_overrun'
	contains "$(value_of finding_evidence)" 'in the C heap, at 0x'
	finds plain_abort 'aborted in plain_abort.*no message'
	finds thrown 'std::invalid_argument \("no such colour"\), thrown in thrown '
	finds thrown_again 'std::runtime_error \("from a future"\)'
	finds thrown_number 'exception, int, thrown'
	finds terminated 'std::terminate was called in terminated'
	finds too_large 'std::bad_alloc'
	equal "$(value_of exhausted)" native-memory
}

test_an_abort_message_needs_no_symbols() {
	build stripped -O1 -static -s 2>/dev/null || skip "needs a static C library"
	finds freed_twice 'freed twice.*double free detected'
}

test_a_handler_does_not_hide_the_fault() {
	build_plainly
	finds handled 'write at offset 0x18 in null_write \([^)]*\)$'
	equal "$(value_of signal_name) $(value_of certainty)" 'SIGSEGV fact'
	finds handled_plainly 'write at offset 0x18 in null_write'
}

test_a_signal_from_outside_is_no_crash() {
	build_plainly
	die killed
	equal "$(value_of reason) $(value_of si_code) [$(value_of fault_address)$(value_of finding)]" 'requested SI_USER []'
	contains "$(value_of verdict)" "SIGSEGV, which process $(value_of sender_pid) of user $(id -u) sent"
	expect 1 core disassemble
	finds raised 'sent itself SIGSEGV.* in raised'
}

column() {
	awk -F '\t' -v column="$1" 'NR > 1 { print $column }' <<<"$out"
}

marked() {
	awk -F '\t' '$6 == "true" { print $3, $4, "|", $5 }' <<<"$out"
}

test_disassembly_equals_gdbs() {
	command -v gdb >/dev/null || skip "needs gdb"
	build_plainly
	die shrunk
	expect 0 --format tsv core disassemble --whole
	equal "$(head -n 1 <<<"$out" | cut -f 1-5 | xargs)" 'address bytes instruction operands what'
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex 'disassemble /r' program core 2>/dev/null >theirs
	equal "$(column 1 | paste - <(column 2))" "$(sed -En 's/^(=>)? +0x0*(\w+) <\+[0-9]+>:\t([0-9a-f ]*\w) *\t.*/0x\2\t\3/p' theirs)"
	equal "$(awk -F '\t' '$6 == "true" { print $1 }' <<<"$out")" "$(sed -En 's/^=> 0x0*(\w+) .*/0x\1/p' theirs)"
	contains "$(marked)" 'the fault: SIGBUS at 0x'
	contains "$(column 5 | xargs -d '\n')" '"records"'
	contains "$(column 5 | xargs -d '\n')" ftruncate
}

test_disassembly_of_stripped_code_starts_soundly() {
	local whole
	build_plainly
	die freed_twice
	expect 0 --format tsv core disassemble --whole
	whole=$(column 2)
	strip program
	die freed_twice
	expect 0 --format tsv core disassemble --whole
	equal "$(column 2)$err" "$whole"
	contains "$(marked)" 'free; the call that aborted'
}

test_disassembly_at_an_address() {
	build_plainly
	die null_call
	expect 0 --format tsv core disassemble
	contains "$(marked)" 'the call that went astray'
	expect 0 --format tsv core disassemble plain_abort
	equal "$(column 5 | grep .)" abort
	expect 0 --format tsv core disassemble "$(printf 0x%x $(($(column 1 | tail -n 1) + 1)))"
	contains "$err" 'amid one'
	expect 1 core disassemble 0x10
}

test_a_crash_on_a_thread_that_the_jvm_does_not_list() {
	local id
	need folder incident NativeThreadCrash 17
	expect 0 --format tsv "$folder/core" summary
	contains "$(value_of finding)" 'null function pointer in poll_events'
	id=$(sed -n 's/^#.* tid=\([0-9]*\)$/\1/p' "$folder"/hs_err*)
	equal "$(value_of thread)" "thread $id"
	expect 0 --format tsv "$folder/core" registers "$id"
	contains "$out" $'rip\t0x0\t'
}

test_compiled_code_agrees_with_hs_err() {
	local pc
	need folder incident UnsafeCompiled 17
	pc=$(sed -En 's/^#.* at pc=0x0*(\w+),.*/0x\1/p' "$folder"/hs_err*)
	expect 0 --format tsv "$folder/core" summary
	equal "$(value_of fault_pc), $(value_of fault_origin)" "$pc, compiled by C2, tier 4"
	contains "$(grep '^siginfo' "$folder"/hs_err*)" "($(value_of si_code))"
	expect 0 --format tsv "$folder/core" disassemble
	equal "$(awk -F '\t' '$6 == "true" { print $1, $3 }' <<<"$out")$err" "$pc mov"
}

test_the_vms_words_on_jdk_8_and_17() {
	local jdk
	for jdk in 17 8; do
		need folder incident VmFatalError "$jdk"
		expect 0 --format tsv "$folder/core" summary
		contains "$(value_of finding)" "$(sed -En 's/^#  (fatal error: .*)/"\1"/p' "$folder"/hs_err*) (jvm.cpp:"
		contains "$(value_of finding)" ') in JVM_GetCPMethodNameUTF'
	done
}

test_a_crash_of_openj9() {
	need folder stored crash core
	expect 0 --format tsv "$folder" summary
	contains "$(value_of finding)" 'write at 0xbad in Unsafe.putLong, under Zoo.main'
	equal "$(value_of si_code)" SEGV_MAPERR
	expect 1 "$folder" disassemble
	contains "$err" 'libj9vm29.so is needed'
}

run_tests "$@"

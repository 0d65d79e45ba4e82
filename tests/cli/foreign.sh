#!/bin/bash
# Real cores of the machine in $FOREIGN_MACHINE, such as aarch64:17, against the answers of its own JVM. See tests/processors.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
IFS=: read -r processor jdk <<<"${FOREIGN_MACHINE:?names a processor and a JDK, as in aarch64:17}"
quick=${FOREIGN_QUICK:-} core='' folder=''

zoos=(default)
[ "$jdk" -lt 21 ] || zoos=(G1 Z)
[[ $processor != aarch64 || $jdk -lt 21 ]] || zoos=(G1+signed Z)
incidents=(UnsafeCompiled NativeOverflow NativeThreadCrash DoubleFree)

# Only x86 and Z trap on a division. On Z, a buffer lies too far below its return address.
ways=(null_read null_write null_call read_only trap failed_assert thrown data_call unmapped overrun freed_twice shrunk
	heap_overrun recursion huge_frame handled handled_plainly)
[[ $processor != @(s390x|i386) ]] || ways+=(divide)
[ "$processor" = s390x ] || ways+=(smashed)

jobs=("${zoos[@]/%/:idle}" default:NativeLocals "${ways[@]/#/O0:crashes:}" O2:unwinding:{leaf,realigned,signalled}
	O2+bare:unwinding:realigned O0:locals O2:locals)
[ -n "$quick" ] || jobs+=("${incidents[@]/#/default:}")
[ "$processor" != s390x ] || jobs+=(Serial:Aligned)

# One boot makes them all. Each test says for itself if its core is missing.
made_status=0
made=$("$COREWALK_SOURCE/tests/tools/foreign-core" "$processor" "$jdk" "${jobs[@]}") || made_status=$?

open_core() {
	[ "$made_status" != 77 ] || skip "$made"
	need core foreign-core "$processor" "$jdk" "$1"
	folder=${core%/*}
}

# ask STATUS COMMAND...
ask() {
	expect "$1" --format tsv --sysroot "$folder/sysroot" "$core" "${@:2}"
}

value_of() {
	awk -F '\t' -v key="$1" '$1 == key { print $2 }' <<<"$out"
}

column() {
	awk -F '\t' -v name="$1" 'NR == 1 { while ($(++at) != name && at <= NF); } NR > 1 { print $at }' <<<"$out"
}

matches() {
	grep -qP -- "$2" <<<"$1" || fail "\"${1:0:2000}\" does not match \"$2\""
}

# finds WAY PATTERN
finds() {
	open_core "O0:crashes:$1"
	ask 0 summary --full
	matches "$(value_of finding)" "$2"
}

# unwinds JOB PATTERN: to the end of the stack.
unwinds() {
	open_core "$1"
	ask 0 stack
	matches "$(column method | xargs -d '\n')" "$2"
}

# Every frame against the thread dump, every class against the histogram, and the objects that only a frame holds.
test_zoo_reads_as_its_jvm_says() {
	local zoo
	for zoo in "${zoos[@]}"; do
		open_core "$zoo:idle"
		"${COREWALK%/*}/tests/test-zoo" "$core" >output 2>&1 || fail "$zoo: $(<output)"
	done
}

test_what_only_a_frame_holds_is_live() {
	open_core "${zoos[0]}:idle"
	ask 0 histogram --retained
	equal "$(paste <(column name) <(column live) | grep -F "Zoo\$Only" | sort | xargs)" "Zoo\$OnlyInCompiledFrame 1 Zoo\$OnlyOnStack 1"
}

test_native_frames_lie_around_those_of_java() {
	open_core "${zoos[0]}:idle"
	ask 0 stack waiter --native
	matches "$(column method | xargs -d '\n')" 'pthread_cond_wait .*JVM_MonitorWait .*wait .*JavaCalls::call_helper .*thread_native_entry'
	ask 0 stack --native
}

test_a_jni_crash_agrees_with_hs_err() {
	open_core default:NativeLocals
	ask 0 summary --full
	equal "$(value_of signal_name) $(value_of fault_address) $(value_of thread) $(value_of certainty)" 'SIGSEGV 0xbad main fact'
	equal "$(value_of fault_pc)" "$(sed -En 's/^#.* at pc=0x0*(\w+),.*/0x\1/p' "$folder"/hs_err*)"
	matches "$(value_of finding)" 'write at 0xbad in Java_NativeLocals_crash \(NativeLocals.c:1[45], '

	ask 0 stack main --native
	matches "$(column method | xargs -d '\n')" '^Java_NativeLocals_crash (\S+ )*?crash main .*JavaCalls::call_helper .*JavaMain'
	ask 0 disassemble
	matches "$(grep -F 'the fault' <<<"$out" | cut -f 3)" '^(str|stw|st|mov)$'
}

test_other_crashes_of_a_jvm() {
	local incident
	for incident in "${incidents[@]}"; do
		open_core "default:$incident"
		ask 0 summary --full
		matches "$(value_of finding)" "$(sed -n 's|^// finding: ||p' "$COREWALK_SOURCE/tests/programs/incidents/$incident.java")"
	done
}
[ -z "$quick" ] || unset -f test_other_crashes_of_a_jvm

test_a_core_at_every_instruction() {
	local programs='Step Relay'
	[ -z "$quick" ] || programs=Step
	[ "$made_status" != 77 ] || skip "$made"
	"$COREWALK_SOURCE/tests/every-instruction" --processor aarch64 --jdk "$jdk" --mode c2 --program "$programs"
}
[ "$processor" = aarch64 ] || unset -f test_a_core_at_every_instruction

# However large its pages are, and wherever the kernel has put the vDSO.
test_memory_is_accounted_for() {
	local page=4096
	[ "$processor" != ppc64le ] || page=65536
	open_core "${zoos[0]}:idle"
	ask 0 maps --touched
	equal "$(awk -F '\t' '$6 ~ /files/ && $0 ~ /\.so[.0-9]*(\t|$)/' <<<"$out")" ''
	ask 0 memory --touched
	(($(paste <(column name) <(column bytes) | sed -n 's/^other\t//p') < 512 << 10)) || fail "too much is unexplained: $out"
	equal "$(($(paste <(column name) <(column touched) | sed -n 's/^stacks\t//p') % page))" 0
	ask 0 malloc
}

test_a_cds_archive_is_laid_out_by_its_library() {
	local type
	open_core "${zoos[0]}:idle"
	for type in FileMapHeader InstanceKlass ConstantPool; do
		ask 0 type "$type"
		equal "$("$COREWALK" --format tsv "$folder/sysroot/usr/lib/jvm/java-$jdk-openjdk-arm64/lib/server/classes.jsa" type "$type")" "$out"
	done
}
[ "$processor" = aarch64 ] || unset -f test_a_cds_archive_is_laid_out_by_its_library

test_bad_accesses() {
	finds null_read 'null pointer was used: read at offset 0x18 in null_read \(crashes.cc:\d+, crashes\)$'
	equal "$(value_of si_code) $(value_of fault_address)" 'SEGV_MAPERR 0x18'
	finds null_write 'null pointer was used: write at offset 0x18 in null_write'
	finds read_only 'Read-only memory: write .* in read_only'
	finds unmapped 'where nothing is mapped, in unmapped'
	finds overrun 'just past the end of .* in overrun'
	finds shrunk 'offset 0x12008 of .*/records failed in shrunk.*shrank'
}

test_bad_jumps_and_instructions() {
	finds null_call 'null function pointer in null_call'
	finds data_call 'bad function pointer, 0x\w+, in data_call'
	finds trap 'trap instruction in trap'
	[[ ${ways[*]} != *smashed* ]] || finds smashed 'return to 0x\w*4141414[01], where there is no code;'
	[[ ${ways[*]} != *divide* ]] || finds divide 'division by zero in divide '
}

test_stack_overflows() {
	finds recursion 'overflow, with all 256K used: parse_(value|list) .* calls itself through parse_(list|value)'
	finds huge_frame 'overflow: huge_frame .* largest frame, of 64M'
}

test_aborts() {
	finds failed_assert 'assertion failed in failed_assert.*zero > 0'
	finds freed_twice 'freed twice in freed_twice.*double free detected'
	finds heap_overrun 'C heap is corrupt.* in heap_overrun'
	finds thrown 'std::invalid_argument \("no such colour"\), thrown in thrown '
}

test_signal_frames() {
	finds handled 'write at offset 0x18 in null_write \([^)]*\)$'
	finds handled_plainly 'write at offset 0x18 in null_write'
	unwinds O0:crashes:handled 'abort report .* null_write handled main '
	unwinds O2:unwinding:signalled '^crash handler .* signalled caller main '
}

# On aarch64, each return address that these have saved is signed.
test_leaf_frames_and_saved_return_addresses() {
	unwinds O2:unwinding:leaf '^crash caller main '
	unwinds O2:unwinding:realigned '^crash realigned caller main '
	unwinds O0:crashes:null_call '^a jump to unmapped memory null_call main '
}

# ARM and POWER link all their frames. Elsewhere the stack must say that it stops.
test_code_with_no_rules_for_unwinding() {
	open_core O2+bare:unwinding:realigned
	if [[ $processor == @(aarch64|ppc64le) ]]; then
		ask 0 stack
		contains "$(column method | xargs)" 'crash realigned caller main '
		contains "$err" 'a guess, from the chain of frames'
	else
		ask 3 stack
		contains "$err" 'does not say how to unwind'
	fi
}

# has_locals LINE...: each is "FUNCTION NAME VALUE PREVIEW".
has_locals() {
	local found line
	ask 0 slots thread
	found=$(paste -d ' ' <(column function) <(column name) <(column value) <(column preview) | sed 's/ $//')
	for line; do
		contains $'\n'"$found"$'\n' $'\n'"$line"$'\n'
	done
}

# Optimised, they lie in registers, in pieces and in constants, where the byte order and the format of floats matter.
test_locals_of_c() {
	local level
	for level in O2 O0; do
		open_core "$level:locals"
		has_locals 'blocks limit -12' 'blocks name {...} "name 7"' 'main numbers {...} {7, -7, 3}' \
			'main record {...} {low = -2, high = 300, title = "a title", code = "code", pair = {first = 1, second = 2}}'
		[[ $processor != @(ppc64le|s390x) ]] || has_locals 'innermost share 0.25' 'innermost ratio 3.5' \
			'blocks mood -3 SULKY' "blocks letter 120 'x'" 'forgetful pair {...} {first = 11, second = 7000}'
	done

	# POWER has two formats by that name.
	[ "$processor" = ppc64le ] || has_locals 'main wide 7.5'
}

# Only on a big-endian machine does it show that a number is read narrower than it is.
test_numbers_are_read_at_their_width() {
	open_core Serial:Aligned
	ask 0 histogram
	equal "$(paste -d ' ' <(column name) <(column count) <(column bytes) | grep '^java.lang.String ')" \
		"$(awk '$4 == "java.lang.String" { print $4, $2, $3 }' "$folder/histogram.txt")"
	ask 0 allocations
	matches "$(paste <(column site) <(column category))" 'CodeCache::initialize.*\tCode$'
	ask 0 symbols '[vdso]'
	contains "$(column name)" __kernel_rt_sigreturn
}
[ "$processor" = s390x ] || unset -f test_numbers_are_read_at_their_width

test_disassembly() {
	open_core O0:crashes:shrunk
	ask 0 disassemble --whole
	matches "$(grep -F 'the fault: SIGBUS' <<<"$out" | cut -f 3)" '^(ldrb|lbz|llc|movsx)$'
	matches "$(column what | xargs -d '\n')" 'open .*ftruncate .*mmap .*ftruncate'
	# POWER and 32-bit x86 reach their constants through a register.
	[[ $processor == @(ppc64le|i386) ]] || contains "$(column what)" '"records"'
}

run_tests "$@"

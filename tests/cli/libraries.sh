#!/bin/bash
# Finding a process's libraries and their debug files, and unwinding through them.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' home=''
programs=$COREWALK_SOURCE/tests/programs

debugger() {
	command -v gdb >/dev/null || skip "needs gdb"
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' -iex 'set debug-file-directory /nonexistent' \
		"$@" >debugger.log 2>&1 || true
}

# take_core PROGRAM [ARGUMENT...]: runs it until it crashes, and leaves ./core.
take_core() {
	debugger -ex 'handle SIGALRM pass nostop' -ex run -ex 'gcore core' --args "$@"
	[ -s core ] || skip "gdb cannot take a core here"
}

need_kernel_cores() {
	[ "$(</proc/sys/kernel/core_pattern)" = core ] || skip "needs a core_pattern of 'core'"
	ulimit -c unlimited 2>/dev/null || skip "needs ulimit -c unlimited"
}

# kernel_core COMMAND...: runs it until it dies, and leaves ./core.
kernel_core() {
	{ MALLOC_ARENA_MAX=1 "$@" || true; } >output 2>&1
	[ -s core ] || mv core.* core
}

build_unwinding() {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	cc -g -O2 -Wl,--build-id -o program "$programs/unwinding.c" "$@"
}

# frames [OPTION...]: the functions on the stack of ./core, but for inlined ones. All of them must be found.
frames() {
	expect 0 --format tsv "$@" core stack
	lacks "$out$err" 'native frames stop'
	awk -F '\t' 'NR > 1 && $8 != "true" { print $4 }' <<<"$out" | xargs
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# without_file_list CORE COPY: gives the NT_FILE note another type. The note's owner follows its type.
without_file_list() {
	cp --sparse=always "$1" "$2"
	chmod u+w "$2"
	printf XXXX | dd of="$2" bs=1 seek="$(grep -abom 1 ELIFCORE "$1" | head -n 1 | cut -d : -f 1)" conv=notrunc status=none
}

test_frames_that_expressions_describe() {
	build_unwinding
	for how in realigned by_hand; do
		take_core ./program "$how"
		contains "$(frames)" "crash $how caller main "
	done
}

test_a_signal_handler_on_a_stack_of_its_own() {
	build_unwinding
	take_core ./program signalled
	[[ $(frames) == 'crash handler '*' signalled caller main '* ]] || fail "$(frames)"
}

# The entry jumps, pushes, and jumps to the first entry, which pushes and jumps to the dynamic linker.
test_each_instruction_of_a_plt_entry_and_the_resolver() {
	local step steps=()
	build_unwinding -Wl,-z,lazy -fcf-protection=none
	for step in {0..11}; do
		steps+=(-ex "gcore core.$step" -ex stepi)
	done
	debugger -ex "break *'getppid@plt'" -ex run "${steps[@]}" --args ./program linked
	[ -s core.11 ] || skip "gdb cannot take a core here"
	for step in {0..11}; do
		mv "core.$step" core
		[[ $(frames) =~ ^[^\ ]+\ caller\ main\  ]] || fail "after $step instructions: $(frames)"
	done
}

test_debug_frame_plain_compressed_and_in_a_debug_file() {
	local compression
	for compression in none zlib zlib-gnu; do
		build_unwinding -fno-asynchronous-unwind-tables -fno-unwind-tables
		objcopy --compress-debug-sections="$compression" program
		take_core ./program realigned
		contains "$(frames)" 'crash realigned caller main '
	done

	objcopy --only-keep-debug program apart.debug
	objcopy --strip-all --add-gnu-debuglink=apart.debug program
	take_core ./program realigned
	contains "$(frames)" 'crash realigned caller main '

	rm apart.debug
	expect 3 core stack
	contains "$out" "does not say how to unwind this one; its debug file may (build id $(build_id program))"

	cc -g -O1 -Wl,--build-id -o apart.debug "$programs/unwinding.c"
	expect 3 core stack
	contains "$out" "apart.debug was refused: its build id is $(build_id apart.debug), not $(build_id program)"
}

test_a_replaced_file_is_refused_and_a_stripped_one_is_not() {
	local command
	build_unwinding
	take_core ./program
	mkdir root
	strip --strip-debug -o root/program program
	build_unwinding -O1

	for command in stack modules 'symbols program'; do
		expect "$([ "$command" = stack ] && echo 3 || echo 0)" core "$command"
		contains "$out$err" "$PWD/program is needed, build id $(build_id root/program)"
		contains "$out$err" "$PWD/program was refused: it is another build (build id $(build_id program))"
	done
	contains "$(frames --sysroot root)" 'crash caller main '
}

test_a_deleted_libjvm_is_unwound_from_the_core() {
	local path
	need core hotspot-core local G1 idle
	path=$("$COREWALK" --format tsv "$core" modules | awk -F '\t' '$3 ~ /libjvm.so$/ { print $3 }')
	# gdb writes the notes last, so that is where the path is changed to one that leads nowhere.
	cp --sparse=always "$core" deleted
	grep -aboF "$path" deleted | cut -d : -f 1 | while read -r offset; do
		printf /- | dd of=deleted bs=1 seek="$offset" conv=notrunc status=none
	done
	contains "$("$COREWALK" deleted modules | grep libjvm.so)" 'not here'

	expect 0 --format tsv deleted stack waiter --native
	lacks "$out$err" 'native frames stop'
	equal "$(cut -f 11 <<<"$out")" "$("$COREWALK" --format tsv "$core" stack waiter --native | cut -f 11)"
}

shared_by_dwz() {
	command -v dwz >/dev/null || skip "needs dwz"
	c++ -x c++ -g -O2 -w -Wl,--build-id -o program "$programs/globals.c"
	c++ -x c++ -g -O2 -w -Wl,--build-id -fno-omit-frame-pointer -o twin "$programs/globals.c"
	mkdir shared
	dwz "$@" -m shared/common.debug -r program twin
	take_core ./program inlined

	expect 0 --format tsv core print first.middle
	contains "$out" $'\t-7'
	expect 0 --format tsv core print 'sizeof(shop::Item)'
	contains "$out" 24
	expect 0 --format tsv core stack
	equal "$(awk -F '\t' 'NR > 1 && NR < 7 { print $4 }' <<<"$out" | xargs)" 'store store_each apart lead main'

	mv shared away
	expect 0 core symbols program
	contains "$out$err" 'they are in shared/common.debug'
	mv away shared
	expect 0 core print first.middle
}

test_dwz_with_gnu_debugaltlink() {
	shared_by_dwz
}

test_dwz_with_debug_sup() {
	shared_by_dwz --dwarf-5
}

test_the_link_map_of_a_native_program() {
	local kind
	for kind in -pie -no-pie -static; do
		build_unwinding "$kind"
		take_core "$PWD/program" realigned
		mv core whole
		without_file_list whole core
		contains "$(frames)" 'crash realigned caller main '
		equal "$("$COREWALK" --format tsv core modules | cut -f 1,2,4)" "$("$COREWALK" --format tsv whole modules | cut -f 1,2,4)"
	done
}

# A long name for the dynamic linker runs past the first page, which is all that the kernel saves.
test_the_link_map_when_the_linkers_name_is_not_saved() {
	need_kernel_cores
	build_unwinding "-Wl,--dynamic-linker=/lib64/$(printf './%.0s' {1..1900})ld-linux-x86-64.so.2"
	kernel_core "$PWD/program"
	mv core whole
	without_file_list whole core

	expect 0 core modules
	contains "$out" ld-linux
	mv program away
	expect 0 core modules
	contains "$out" '[dynamic linker]'
}

test_the_link_map_of_openj9() {
	need core stored gencon core
	without_file_list "$core" bare
	expect 0 --format tsv bare modules
	contains "$out" libj9vm29.so
	equal "$(cut -f 1,2,4 <<<"$out")" "$("$COREWALK" --format tsv "$core" modules | cut -f 1,2,4)"
	equal "$("$COREWALK" bare histogram)" "$("$COREWALK" "$core" histogram)"
}

small_jvm=(-XX:+UseSerialGC -Xint -XX:CompressedClassSpaceSize=8m -XX:ReservedCodeCacheSize=8m)

test_more_mappings_than_the_kernel_lists() {
	need home jdk local
	need_kernel_cores
	"$home/bin/javac" -J-XX:TieredStopAtLevel=1 -d . "$programs/ManyMappings.java"
	kernel_core "$home/bin/java" -Xmx32m "${small_jvm[@]}" -XX:+CrashOnOutOfMemoryError ManyMappings
	expect 0 core maps
	[[ $out$err == *'no list of mapped files'* ]] || skip "this kernel lists 33,000 mappings"

	expect 0 --format tsv core histogram
	contains "$(grep -F 'java.nio.DirectByteBufferR' <<<"$out")" 33000
	expect 0 core symbols libjvm.so JVM_Sleep
	contains "$out" JVM_Sleep
	expect 0 core stack main --native
	contains "$out" ManyMappings.main
	contains "$out" JavaMain
	lacks "$out" 'native frames stop'
}

test_a_core_cut_off_before_its_libraries() {
	need home jdk local
	need_kernel_cores
	"$home/bin/javac" -J-XX:TieredStopAtLevel=1 -d . "$programs/Oversized.java"
	kernel_core "$home/bin/java" -Xms64m -Xmx64m "${small_jvm[@]}" -XX:+CrashOnOutOfMemoryError Oversized
	truncate -s 32M core

	expect 3 --format tsv core summary
	contains "$out" $'signal_name\tSIGABRT'
	expect 3 core stack
	contains "$out" 'libc.so.6 is needed'

	expect 3 --sysroot / core stack
	lacks "$out" 'is needed'
	contains "$out" 'libc.so.6 is taken on trust'
	[[ $out == *pthread_kill* || $out == *raise* ]] || [ ! -d /usr/lib/debug/.build-id ] || fail "no name in $out"

	mkdir root
	cp "$(ldd "$COREWALK" | awk '/libz.so/ { print $3 }')" root/libc.so.6
	expect 3 --sysroot root core stack
	contains "$out" 'root/libc.so.6 was refused: it is another build'
}

test_an_embedded_jvm_shows_its_program() {
	need home jdk local
	cc -g -o launcher -I"$home/include" -I"$home/include/linux" "$programs/launcher.c" -L"$home/lib/server" -ljvm \
		-Wl,-rpath,"$home/lib/server"
	MALLOC_ARENA_MAX=1 debugger -ex 'handle SIGSEGV pass nostop noprint' -ex run -ex 'gcore core' --args ./launcher --port 80
	[ -s core ] || skip "gdb cannot take a core here"

	expect 0 --format tsv core summary
	contains "$out" $'runtime\thotspot'
	contains "$out" $'program\t'"$PWD/launcher"
	contains "$out" $'command_line\t'"$PWD/launcher --port 80"
	contains "$out" $'jvm_options\t-Xmx16m -XX:+UseSerialGC'
}

test_zstd_with_a_long_window() {
	build_unwinding
	take_core ./program
	zstd -q --long=31 <core >core.zst
	expect 1 core.zst maps
	contains "$err" 'zstd -d --long=31'
	equal "$(zstd -dc --long=31 core.zst | "$COREWALK" - maps)" "$("$COREWALK" core maps)"
}

run_tests "$@"

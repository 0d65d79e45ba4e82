#!/bin/bash
# Cores of running processes. CAPTURES=100 makes the test of a busy JVM the long one.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
programs=$COREWALK_SOURCE/tests/programs
pid='' started='' home=''

# start COMMAND...: runs it until the test ends, and waits for its "ready".
start() {
	env -u MALLOC_PERTURB_ "$@" >output 2>&1 &
	pid=$! started=$!
	trap 'kill -KILL "$started" 2>/dev/null || true' EXIT
	until grep -qsx ready output; do
		kill -0 "$pid" || fail "$1 ended: $(<output)"
		sleep 0.02
	done
}

# Only a refusal by this machine skips a test.
capture() {
	local ended=0
	"$COREWALK" --format tsv capture "$pid" "$@" >report 2>complaint || ended=$?
	! grep -qE 'ptrace_scope|seccomp|AppArmor' complaint || skip "$(<complaint)"
	[ "$ended" = 0 ] || fail "the capture ended with status $ended: $(<complaint)"
}

build_restless() {
	[ -f "$scratch/restless" ] || cc -g -pthread -o "$scratch/restless" "$programs/restless.c"
}

start_restless() {
	build_restless
	start "$scratch/restless"
}

# start_java CLASS ARGUMENT...
start_java() {
	need home jdk local
	"$home/bin/javac" -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -g -nowarn -d . "$programs/$1.java"
	start env MALLOC_ARENA_MAX=1 "$home/bin/java" -Xmx128m -Xss512k -XX:+UseG1GC -XX:CompressedClassSpaceSize=32m \
		-XX:ReservedCodeCacheSize=32m -Dwarmup=1500 -cp . "$@"
}

stop() {
	touch stop
	wait "$pid"
}

# column NAME [KEY-COLUMN KEY]: of the TSV in $out.
column() {
	awk -F '\t' -v name="$1" -v key_name="${2:-}" -v key="${3:-}" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		key_name == "" || $at[key_name] == key { print $at[name] }' <<<"$out"
}

mapping() {
	printf '%#x' $(($(awk -v name="$1" '$1 == name { print $2 }' output) + ${2:-0}))
}

# interrupt SIGNAL FILE: signals a capture once it has the process in its hands.
interrupt() {
	local capturer
	# A shell's background jobs ignore SIGINT.
	env --default-signal "$COREWALK" capture "$pid" "$2" >/dev/null 2>&1 &
	capturer=$!
	while kill -0 "$capturer" 2>/dev/null && [[ $(<"/proc/$pid/status") == *$'TracerPid:\t0'* ]]; do :; done
	kill "-$1" "$capturer" 2>/dev/null || true
	wait "$capturer" 2>/dev/null
}

test_odd_mappings() {
	start_restless
	capture core
	equal "$(stat -c %a core)" 600
	[ "$(du -k core | cut -f 1)" -lt 40000 ] || fail "the core takes $(du -h core)"

	expect 0 core hex "$(mapping sparse $((512 << 20)))" 16 && contains "$out" 'amid the void'
	expect 0 core hex "$(mapping locked)" 16 && contains "$out" 'behind a lock'
	expect 0 core hex "$(mapping shared $((1 << 20)))" 16 && contains "$out" 'by another way'
	expect 0 core hex "$(mapping short $((1 << 20)))" 16 && contains "$out" data
	expect 0 --format tsv core maps
	equal "$(column saved low "$(mapping secret)")" 0
	equal "$(column saved low "$(mapping large)")" 0
	equal "$(column resident low "$(mapping locked)")" "$(getconf PAGESIZE)"
	contains "$(<complaint)" '--all-files keeps it'

	capture core --overwrite --all-files
	expect 0 core hex "$(mapping large $((1 << 20)))" 16 && contains "$out" data
}

test_memory_that_is_mapped_twice_is_saved_once() {
	start_restless
	capture core
	expect 0 core hex "$(mapping view $((1 << 20)))" 16 && contains "$out" 'by another way'
	expect 0 core hex "$(mapping namesake $((1 << 20)))" 16 && contains "$out" 'no view'

	readelf -lW core | awk '$1 == "LOAD" && $5 == "0x10000000" { print $2 }' >places
	equal "$(wc -l <places) $(sort -u places | wc -l)" '3 2'
}

test_gdb_reads_it() {
	command -v gdb >/dev/null || skip "needs gdb"
	start_restless
	capture core
	out=$(gdb -q -nx -batch -ex bt -ex "x/s $(mapping locked)" -ex "x/s $(mapping view $((1 << 20)))" \
		-ex "x/s $(mapping shared $((1 << 20)))" "$scratch/restless" core 2>&1)
	equal "$(grep -c '"by another way"' <<<"$out")" 2
	contains "$out" ' in main () at '
	contains "$out" '"behind a lock"'
}

test_the_process_goes_on_and_loses_no_signal() {
	local signal
	start_restless
	capture first
	mkdir cores
	for signal in KILL INT TERM KILL HUP KILL; do
		interrupt "$signal" cores/core || true
		# One that was too quick for the signal is whole.
		[ ! -e cores/core ] || { expect 0 cores/core threads && rm cores/core; }
		equal "$(ls -A cores)" ''
	done

	(ulimit -f 64 && expect 1 capture "$pid" cores/core && contains "$err" 'File too large')
	equal "$(ls -A cores)" ''
	stop
	[[ $(tail -n 1 output) =~ ^lost\ 0\ of\ [1-9] ]] || fail "$(<output)"
}

test_a_small_disk_is_refused_beforehand() {
	start_restless
	capture core
	unshare -m true 2>/dev/null || skip "needs the right to make a mount namespace"
	mkdir small
	err=$(unshare -m sh -c 'mount -t tmpfs -o size=256k none small && ! "$COREWALK" capture "$0" small/core && ls -A small' "$pid" 2>&1)
	[[ $err == *'would hold small/core has only 256K free' ]] || fail "$err"
}

test_refusals_name_their_cause() {
	start_restless
	capture core
	expect 1 capture "$pid" core && contains "$err" 'exists already; --overwrite'
	expect 1 capture "$pid" nowhere/core && contains "$err" 'No such file or directory'
	expect 1 capture "$pid" . && contains "$err" 'not a regular file'
	expect 2 capture java core2 && contains "$err" 'by its number'
	expect 2 --pid "$pid" core && contains "$err" 'not both'
	expect 1 capture 2147483647 core2 && contains "$err" 'there is no process 2147483647'
}

test_a_mistake_costs_no_pause() {
	start_restless
	capture core
	expect 2 --pid "$pid" thread5 && contains "$err" 'no command named thread5' && lacks "$err" Paused
	expect 2 --pid "$pid" threads --grop && contains "$err" 'no option --grop' && lacks "$err" Paused
	expect 1 --pid "$pid" --baseline absent growth && contains "$err" 'cannot read absent' && lacks "$err" Paused
	expect 1 --pid "$pid" -outfile core threads && contains "$err" 'core exists already' && lacks "$err" Paused

	err=$(script -qec "$COREWALK --pid $pid --theme absent" /dev/null) && fail "$err"
	contains "$err" 'no theme named absent' && lacks "$err" Paused

	expect 0 --pid "$pid" info mmap
	expect 0 --pid "$pid" x/2x "$(mapping locked)"
	expect 0 --pid "$pid" summary && contains "$out" "the capture's own note, which is dated 2"
}

test_another_user_is_told_what_it_lacks() {
	[ "$(id -u)" = 0 ] || skip "needs root, to become another user"
	start_restless
	err=$(setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/3 capture "$pid" core 2>&1 3<"$COREWALK") && fail "$err"
	contains "$err" 'it runs as user 0 in group 0, and corewalk as 65534'
	contains "$err" CAP_SYS_PTRACE
}

test_libraries_are_found_through_a_containers_root() {
	unshare -m -p -f true 2>/dev/null || skip "needs the right to make namespaces"
	build_restless
	mkdir inside
	start unshare -m -p -f --kill-child sh -c 'mount -t tmpfs none inside && cp "$0" inside/app && exec inside/app' "$scratch/restless"
	pid=$(tr -d " " <"/proc/$started/task/$started/children")
	capture core

	equal "$(ls inside)" ''
	expect 0 core stack "thread 1" --native
	contains "$out" 'restless.c:'
}

test_an_idle_jvm_answers_as_from_gcore() {
	local command
	command -v gcore >/dev/null || skip "needs gdb"
	start_java Zoo wait 2000
	capture ours
	gdb -q -nx -batch -iex 'set auto-load off' -iex 'set auto-solib-add off' -p "$pid" -ex 'gcore theirs' >gdb.log 2>&1 ||
		fail "$(<gdb.log)"

	for command in histogram classes stack deadlocks locks roots 'dominators --limit 200' regions flags properties 'print Zoo.samples'; do
		expect 0 --format tsv theirs "$command"
		mv "$scratch/out" expected
		expect 0 --format tsv ours "$command"
		diff expected "$scratch/out" >&2 || fail "$command differs"
	done

	expect 0 --format tsv ours summary
	equal "$(column value key reason)" requested
	expect 0 ours threads && contains "$out" "other threads, such as the collector's, used"
	expect 0 --format tsv theirs threads
	equal "$(column cpu_ms | tr -d '\n')" ''
}

test_a_full_collection_is_owned_up_to() {
	local round command
	need home jdk local
	"$home/bin/javac" -J-XX:TieredStopAtLevel=1 -d . "$programs/Thrasher.java"
	start "$home/bin/java" -Xmx64m -XX:+UseParallelGC -XX:CompressedClassSpaceSize=32m -cp . Thrasher
	for ((round = 1; round <= 100; round++)); do
		"$COREWALK" --format json capture "$pid" core --overwrite >report 2>complaint || break
	done
	{ kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
	! grep -qE 'ptrace_scope|seccomp|AppArmor' complaint || skip "$(<complaint)"
	contains "$(<complaint)" 'capture again for a better moment'
	contains "$(<report)" 'for a better moment"],"complete":false'

	for command in summary 'print Thrasher.kept' 'statics Thrasher' threads; do
		expect 3 core "$command"
		contains "$err" 'a reference may lead to the wrong object'
	done
	expect 0 core flags
}

milliseconds_used_by() {
	awk -v hertz="$(getconf CLK_TCK)" '{ print int(($14 + $15) * 1000 / hertz) }' "/proc/$pid/task/$1/stat"
}

test_a_busy_jvm_keeps_its_checksum() {
	local round main before after
	start_java Toil 16
	for ((round = 1; round <= ${CAPTURES:-4}; round++)); do
		if ((round % 3 == 0)); then
			interrupt KILL killed || true
			rm -f killed
		else
			capture core --overwrite
			expect 0 core summary
		fi
	done

	expect 0 --format tsv core threads
	main=$(column os_id name main)
	before=$(milliseconds_used_by "$main")
	expect 0 --format tsv --pid "$pid" threads
	after=$(milliseconds_used_by "$main")
	contains "$err" "Paused process $pid"
	((before <= $(column cpu_ms name main) && $(column cpu_ms name main) <= after + 30)) ||
		fail "main has $(column cpu_ms name main) ms, not between $before and $after"

	expect 0 --format tsv core memory mappings
	(($(column resident name heap) >= 16 << 20)) || fail "$out"
	stop
	[[ $(tail -n 1 output) =~ ^0\ of\ [1-9][0-9]*\ rounds\ wrong,\ ballast\ intact$ ]] || fail "$(<output)"
}

run_tests "$@"

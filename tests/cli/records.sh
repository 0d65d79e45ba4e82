#!/bin/bash
# Event logs against hs_err, and performance counters against jcmd. RECORDS_JDKS='8 11 17 21 25' tries those JDKs too,
# each with several collectors and places for its counters.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core='' home=''

# The lines of events.tsv as hs_err words them, each after the name of its log.
ours_as_in_hs_err() {
	awk -F '\t' 'NR > 1 {
		thread = $4 == "" ? "" : "Thread " $4 " "
		printf "%s|%.3f %s%s\n", $2, $1, thread, $3
	}' | sed -E 's/\\n/ /g; s/\\t/ /g; s/\\\\/\\/g' | tidy_events
}

# Before JDK 25, hs_err puts a line of its own before what the heap's log holds.
events_of_hs_err() {
	awk '
		function flush() { if (event != "") print name "|" event; event = "" }
		/^[A-Z].* \([0-9]+ events\):$/ { flush(); name = $0; sub(/ \([0-9]+ events\):$/, "", name); next }
		/^Dynamic libraries:/ { flush(); exit }
		/^Event: / { flush(); event = substr($0, 8); sub(/GC heap (before|after)$/, "", event); next }
		event != "" { event = event " " $0 }' "$1" | tidy_events
}

tidy_events() {
	sed -E 's/(\|[0-9.]+ Thread 0x)0+/\1/; s/\s+/ /g; s/ $//' | sort
}

events_equal_hs_errs() {
	local theirs
	theirs=$(events_of_hs_err "$(dirname "$1")"/hs_err_pid*.log)
	contains "$theirs" 'Events|'
	expect 0 --format tsv "$1" events
	equal "$(diff <(ours_as_in_hs_err <<<"$out") - <<<"$theirs")" ''
}

# crash_under_gdb JDK [OPTION...]: leaves ./core and its hs_err file, and what jcmd said just before in counters.txt.
crash_under_gdb() {
	local debugger
	need home jdk "$1"
	command -v gdb >/dev/null || skip "needs gdb"
	rm -f core hs_err_pid*.log pid orders output.txt
	"$home/bin/javac" -nowarn -d . "$COREWALK_SOURCE/tests/programs/Records.java" 2>/dev/null
	mkfifo orders
	MALLOC_ARENA_MAX=1 gdb -q -nx -batch -iex 'set auto-load off' -iex 'set debuginfod enabled off' \
		-iex 'set auto-solib-add off' -ex 'handle SIGSEGV SIGQUIT nostop noprint pass' -ex starti \
		-ex 'pipe info proc | sed -n "s/^process //p" >pid' -ex continue -ex 'gcore core' -ex kill \
		--args "$home/bin/java" -Xmx32m -Xss512k -XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=32m \
		-XX:+UnlockDiagnosticVMOptions "${@:2}" -cp . Records <orders >output.txt 2>&1 &
	debugger=$!
	{
		until grep -qsx ready output.txt || ! kill -0 "$debugger" 2>/dev/null; do
			sleep 0.1
		done
		"$home/bin/jcmd" "$(<pid)" PerfCounter.print >counters.txt 2>&1 || true
		echo crash
	} >orders
	wait "$debugger" || true
	[ -s core ] || skip "gdb cannot take a core here"
}

# Those that count on after jcmd has read them must be there, but may differ. The sun.perfdata ones are jcmd's own.
counters_equal_jcmds() {
	local moving='^(java\.(ci|cls|threads)|sun\.(ci|cls|rt|classloader|os\.hrt\.ticks|threads|urlClassLoader|zip)|sun\.gc\..*([uU]sed|metaspace|classspace))'
	expect 0 --format tsv core counters
	awk -F '\t' 'NR > 1 { print $1 "=" ($3 == "string" ? "\"" $2 "\"" : $2) }' <<<"$out" | sort >ours
	grep -E '^[a-zA-Z0-9._]+=' counters.txt | grep -v '^sun.perfdata' | sort >theirs
	[ "$(wc -l <theirs)" -gt 100 ] || fail "jcmd gave no counters: $(<counters.txt)"
	equal "$(diff <(cut -d = -f 1 ours) <(cut -d = -f 1 theirs))" ''
	equal "$(diff <(grep -vE "$moving" ours) <(grep -vE "$moving" theirs))" ''
}

test_events_equal_those_of_hs_err() {
	need core hotspot-core local G1 crash
	events_equal_hs_errs "$core"
	need core hotspot-core 8 Parallel crash
	events_equal_hs_errs "$core"
}

test_a_pattern_matches_the_log_or_the_text() {
	need core hotspot-core local G1 idle
	expect 0 --format tsv "$core" events gc heap history
	equal "$(cut -f 2 <<<"$out" | sort -u | xargs)" 'GC Heap History log'
	expect 0 "$core" events GC_HeapInspection
	contains "$out" 'VM Operations'
	lacks "$out" 'Compilation'
}

test_counters_equal_jcmds() {
	crash_under_gdb local -XX:+UseSerialGC -XX:TieredStopAtLevel=1
	counters_equal_jcmds
	expect 0 core counters collector.1.invocations
	contains "$out" 'sun.gc.collector.1.invocations  2'
	expect 0 core events Missing29
	contains "$out" ClassNotFoundException
}

test_counters_that_jdk_8_forgot_as_it_aborted() {
	need core hotspot-core 8 Parallel crash
	expect 0 "$core" counters sun.rt.javaCommand
	contains "$out" 'Zoo crash'
}

test_dumps_without_records_say_why() {
	need core hotspot-core local G1+narrow+nocds idle
	expect 1 "$core" counters
	contains "$err" 'which the core leaves out'
	need core hotspot-core local G1+full+hprof idle
	expect 1 "$(dirname "$core")/heap.hprof" events
	contains "$err" 'needs a core'
}

test_openj9_keeps_none() {
	need core stored gencon core
	expect 1 "$core" events
	contains "$err" 'only HotSpot keeps'
	expect 1 "$core" counters
	contains "$err" 'only HotSpot keeps'
}

sweep() {
	crash_under_gdb "$1" -XX:+UseG1GC
	events_equal_hs_errs ./core
	counters_equal_jcmds

	crash_under_gdb "$1" -XX:+UseParallelGC -XX:+PerfDisableSharedMem -XX:LogEventsBufferEntries=1 -Xint
	events_equal_hs_errs ./core
	# jcmd cannot reach these.
	expect 0 core counters collector.1.invocations
	contains "$out" 'sun.gc.collector.1.invocations  2'

	crash_under_gdb "$1" -XX:+UseSerialGC -XX:-UsePerfData -XX:-LogEvents
	expect 1 core events
	contains "$err" -XX:-LogEvents
	expect 1 core counters
	contains "$err" -XX:-UsePerfData
}

for jdk in ${RECORDS_JDKS:-}; do
	eval "test_sweep_of_jdk_$jdk() { sweep $jdk; }"
done

run_tests "$@"

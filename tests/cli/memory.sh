#!/bin/bash
# `memory`, `maps` and `allocations`, against what the process itself says of its memory.
#
# JDKS may name other JDKs than 8, 17 and 25 for native memory tracking, and COLLECTORS others than G1.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' home=''
programs=$COREWALK_SOURCE/tests/programs
mib=$((1 << 20))

# figure TABLE NAME COLUMN: from the output of `memory`.
figure() {
	awk -F '\t' -v table="$1" -v name="$2" -v column="$3" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$1 == table && $2 == name { value = $at[column] } END { printf "%.0f\n", value }' <<<"$out"
}

# sum CONDITION EXPRESSION: over the rows, in awk's language.
sum() {
	awk -F '\t' "NR > 1 && ($1) { sum += $2 } END { printf \"%.0f\\n\", sum }" <<<"$out"
}

# near WHAT FOUND WANTED PERCENT [SLACK]
near() {
	local difference=$(($2 > $3 ? $2 - $3 : $3 - $2))
	((difference * 100 <= $3 * $4 || difference <= ${5:-0})) || fail "$1 is $2, not $3"
}

needs_kernel_cores() {
	[ "$(</proc/sys/kernel/core_pattern)" = core ] || skip "needs a core_pattern of 'core'"
	ulimit -c unlimited 2>/dev/null || skip "needs ulimit -c unlimited"
}

# both_cores COMMAND...: runs it until it aborts, and leaves ./by-gdb and ./by-kernel.
both_cores() {
	command -v gdb >/dev/null || skip "needs gdb"
	needs_kernel_cores

	MALLOC_ARENA_MAX=1 gdb -q -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' -iex 'set auto-solib-add off' \
		-ex 'handle SIGSEGV nostop noprint pass' -ex run -ex 'gcore by-gdb' -ex continue --args "$@" >log 2>&1 || true
	[ -s by-gdb ] || skip "gdb cannot take a core here"
	mv core* by-kernel
}

both_cores_agree() {
	local use column by_gdb by_kernel
	expect 0 --format tsv by-gdb memory && by_gdb=$out
	expect 0 --format tsv by-kernel memory && by_kernel=$out

	while read -r use; do
		for column in bytes reserved touched; do
			near "$column of $use" "$(out=$by_gdb figure mappings "$use" $column)" "$(figure mappings "$use" $column)" 5 32768
		done
	done < <(awk -F '\t' '$1 == "mappings" { print $2 }' <<<"$by_kernel")
}

# The uses add up to the core's own segments, and each is the sum of the mappings that it opens.
adds_up() {
	local use memory whole
	expect 0 --format tsv "$1" memory mappings && memory=$out
	whole=$(sum 1 '$3 + $4')
	expect 0 --format tsv "$1" maps
	equal "$(sum 1 '$4')" "$whole"

	while read -r use; do
		expect 0 --format tsv "$1" maps --use "$use" --touched
		equal "$use $(sum '$8 == "committed"' '$4') $(sum '$8 == "reserved"' '$4') $(sum 1 '$9')" \
			"$use $(for column in bytes reserved touched; do out=$memory figure mappings "$use" $column; done | xargs)"
	done < <(tail -n +2 <<<"$memory" | cut -f 2)
}

test_joined_mappings_are_split() {
	local sizes
	cc -pthread -o program "$programs/mappings.c"
	both_cores ./program
	both_cores_agree

	for core in by-gdb by-kernel; do
		expect 0 --format tsv $core memory
		near 'the reservation' "$(figure mappings other reserved)" $((48 * mib)) 1
		near 'the plain mapping' "$(figure mappings other bytes)" $((16 * mib)) 2
		near 'its touched part' "$(figure mappings other touched)" $((3 * mib)) 2
		near malloc "$(figure mappings malloc bytes)" $((6 * mib)) 5
		near 'the stacks' "$(figure mappings stacks bytes)" $((4 * mib)) 5
		adds_up $core
	done

	# The kernel writes a header for every mapping.
	expect 0 --format tsv by-kernel memory
	sizes=$(readelf -lW by-kernel | awk '$1 == "LOAD" { print $6 }' | paste -sd +)
	equal "$(sum 1 '$3 + $4')" $((sizes))

	expect 1 by-kernel memory nmt
	contains "$err" NativeMemoryTracking
	expect 2 by-kernel memory nonsense
	expect 2 by-kernel maps --use nonsense
}

test_both_kinds_of_core_agree_on_a_jvm() {
	need home jdk local
	"$home/bin/javac" -J-XX:TieredStopAtLevel=1 -d . "$programs/Tracked.java"
	both_cores "$home/bin/java" -XX:+UseParallelGC -Xint -Xms8m -Xmx48m -XX:CompressedClassSpaceSize=8m \
		-XX:ReservedCodeCacheSize=8m Tracked abort
	both_cores_agree
	adds_up by-gdb

	expect 0 --format tsv by-gdb memory
	equal "$(($(figure mappings heap bytes) + $(figure mappings heap reserved)))" $((48 * mib))
	near 'direct buffers' "$(figure mappings 'direct buffers' bytes)" $((3 * mib)) 2
	lacks "$out" $'\nnmt\t'
	expect 1 by-gdb allocations
	contains "$err" NativeMemoryTracking=detail
}

# pool PATTERN COLUMN: the sum over the memory pools of that name. Column 2 is committed, and 3 used.
pool() {
	awk -F '\t' -v pattern="$1" -v column="$2" '$1 ~ pattern { sum += $column } END { print sum }' "${core%/*}/pools.tsv"
}

agrees_with_tracking() {
	local name reserved committed count=0
	while IFS=: read -r name reserved committed; do
		near "$name's reserved" "$(figure nmt "$name" reserved)" $((reserved << 10)) 2 "$1"
		near "$name's committed" "$(figure nmt "$name" bytes)" $((committed << 10)) 2 "$1"
		count=$((count + 1))
	done < <(sed -nE 's/^(- +([A-Za-z ]+) \(|(Total): )reserved=([0-9]+)KB, committed=([0-9]+)KB.*/\2\3:\4:\5/p' "${core%/*}/nmt.txt" |
		grep -v '^Arena Chunk:')
	((count >= 10)) || fail "the report has only $count categories"
}

test_the_accounts_of_hotspot() {
	local jdk collector tables
	for jdk in ${JDKS:-8 local 25}; do
		for collector in ${COLLECTORS:-G1}; do
			need core hotspot-core "$jdk" "$collector" Tracked
			expect 0 --format tsv "$core" memory

			# The program goes on a little after its report, and the pool of arenas' chunks is trimmed by a timer.
			agrees_with_tracking 32768
			equal "$(figure mappings heap bytes)" "$(figure nmt 'Java Heap' bytes)"
			tables=$(sed -nE '/ GC \(/,/^ *$/ s/.*mmap: reserved=[0-9]+KB, committed=([0-9]+)KB.*/\1/p' "${core%/*}/nmt.txt")
			near "the collector's tables" "$(figure mappings collector bytes)" $((tables << 10)) 2 131072
			(($(figure mappings other bytes) < mib)) || fail "much is unexplained: $out"

			near Metaspace "$(figure metaspace 'all metadata' bytes)" "$(pool ^Metaspace 2)" 0 262144
			near "Metaspace's use" "$(figure metaspace 'all metadata' used)" "$(pool ^Metaspace 3)" 3
			equal "$(sum '$1 == "metaspace" && $6 == 1' '$3')" "$(figure metaspace 'all metadata' bytes)"
			equal "$(sum '$2 ~ /^Tracked.PluginLoader #/ && $8 > 500 && $8 < 4000' 1)" 20

			near 'the code cache' "$(figure code 'code cache' bytes)" "$(pool ^Code 2)" 2
			near "the code cache's use" "$(figure code 'code cache' used)" "$(pool ^Code 3)" 2
			equal "$(sum '$1 == "code" && $6 == 1' '$3')" "$(figure code 'code cache' bytes)"
			[ "$jdk" = 8 ] || contains "$out" "of it, CodeHeap 'non-nmethods'"

			expect 0 --format tsv "$core" allocations
			near 'the direct buffers' "$(sum '$6 == "malloc" && $5 ~ /^(Other|Internal)$/ && $1 > 3e6' '$1')" $((3 * mib)) 3
			contains "$out" $'\tCode\tmmap'
			expect 0 --format tsv "$core" allocations Symbol
			contains "$out" $'\tSymbol\tmalloc'
			lacks "$out" 'Java Heap'
		done
	done
}

# unasked [ask]: leaves a core of Unasked in ./core, and first jcmd's report on it in ./nmt.txt if told to ask.
unasked() {
	local pid
	rm -f ready && mkfifo ready
	MALLOC_ARENA_MAX=1 "$home/bin/java" -XX:+UseG1GC -Xint -XX:InitialHeapSize=48m -Xmx48m -XX:+StartAttachListener \
		-XX:CompressedClassSpaceSize=8m -XX:ReservedCodeCacheSize=8m -XX:NativeMemoryTracking=summary Unasked >ready &
	pid=$!
	read -r _ <ready
	sleep 0.5 # G1 gives memory back a moment after the collection
	[ $# = 0 ] || "$home/bin/jcmd" -J-Xint $pid VM.native_memory >nmt.txt
	kill -ABRT $pid
	wait $pid 2>/dev/null || true
	[ -f core ] || mv "core.$pid" core
}

test_a_jvm_that_jcmd_never_asked() {
	local wanted heap
	need home jdk local
	needs_kernel_cores
	"$home/bin/javac" -J-XX:TieredStopAtLevel=1 -d . "$programs/Unasked.java"
	unasked ask
	wanted=$(sed -nE 's/^- +Thread \(.*committed=([0-9]+)KB.*/\1/p' nmt.txt)
	rm core
	unasked

	# That is another run, whose stacks start at other places in their pages.
	expect 0 --format tsv core memory
	near Thread "$(figure nmt Thread bytes)" $((wanted << 10)) 5

	heap=$(($(figure mappings heap bytes) / mib))
	((heap < 48)) || skip "G1 gave nothing back in time"
	expect 0 core offheap
	contains "$out" "beside a heap of ${heap}M"
	expect 0 core summary
	contains "$out" "48M in 48 regions, of which ${heap}M is committed"
}

test_the_heap_of_zgc_counts_once() {
	need core hotspot-core local OldZ idle
	expect 0 --format tsv "$core" memory mappings
	equal "$(figure mappings heap bytes)" $((96 * mib))
	(($(figure mappings other bytes) < mib)) || fail "much is unexplained: $out"
}

test_the_accounts_of_openj9() {
	local items
	need core stored javac core
	adds_up "$core"
	expect 0 --format tsv "$core" memory

	# The VM maps all the room for its code at once, and its own categories count all of it and of the heap.
	equal "$(figure code 'code cache' reserved)" "$(figure category 'JIT Code Cache' bytes)"
	equal "$(figure mappings code bytes)" $(($(figure code 'code cache' bytes) + $(figure code 'data cache' bytes)))
	(($(figure mappings code bytes) <= 4 * mib)) || fail "reserved code counts as committed"
	near 'the heap' $(($(figure mappings heap bytes) + $(figure mappings heap reserved))) "$(figure category 'Java Heap' bytes)" 1
	equal "$(sum '$1 == "metaspace" && $6 == 1' '$3')" "$(figure metaspace 'all metadata' bytes)"

	# The header gives the room that the items take, and the walk must find about as much. Class paths are only counted.
	near 'the shared cache' "$(figure shared-cache 'shared class cache' bytes)" "$(figure category 'Shared Class Cache' bytes)" 1
	items=$(sum '$1 == "shared-cache" && $6 == 1 && $2 ~ /metadata$/' '$3')
	equal "$(figure shared-cache classes allocations) $(figure shared-cache orphans allocations)" '2265 1407'
	expect 0 --format tsv "$core" print 'vm->sharedClassConfig->cacheDescriptorList->cacheStartAddress'
	near 'the items' "$items" "$(($(sum '$2 == "totalBytes"' '$4') - $(sum '$2 ~ /^(debugRegionSize|updateSRP)$/' '$4')))" 15
}

run_tests "$@"

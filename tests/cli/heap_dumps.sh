#!/bin/bash
# HPROF files of real JVMs: against jcmd, against a core of the same process, and against VisualVM's reader.
# With ALL_LAYOUTS=yes, Zoo runs on every JDK and with every layout of objects.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' home='' dump=''
stored=${COREWALK_SHARED:-$COREWALK_SOURCE/../shared}/hprof
visualvm=/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar

need_zoo() {
	need core hotspot-core "$1" "$2+hprof" idle
	dump=${core%/*}/heap.hprof
}

# Reads "name count bytes", and adds up by name. Hidden classes' addresses, and fillers, are not for comparing.
add_up() {
	sed -E 's,[/+](0x)?[0-9a-f]+ , ,; s/^jdk.internal.vm.Filler(Element\[\]|Array) /int[] /' |
		awk '{ count[$1] += $2; bytes[$1] += $3 } END { for (name in count) print name, count[name], bytes[name] }' | sort
}

our_histogram() {
	"$COREWALK" --format tsv "$@" histogram | awk -F '\t' 'NR > 1 { print $4, $3, $2 }' | add_up
}

# From what jcmd or jmap printed. The stored listings have no ranks.
their_histogram() {
	tr -d '\r' <"$1" | awk '
		BEGIN { split("Z boolean B byte C char S short I int J long F float D double", words); for (i = 1; i < 16; i += 2) type[words[i]] = words[i + 1] }
		$1 ~ /^[0-9]+:$/ { name = $4; count = $2; bytes = $3 }
		$1 ~ /^[0-9]+$/ { name = $3; count = $1; bytes = $2 }
		NF > 2 && $1 ~ /^[0-9]+:?$/ {
			for (brackets = ""; sub(/^\[/, "", name);) brackets = brackets "[]"
			if (brackets) name = name in type ? type[name] : substr(name, 2, length(name) - 2)
			print name brackets, count, bytes
		}' | add_up
}

retained_by_zoo() {
	local field
	for field in animals leak customers hashed chain; do
		echo "dominators Zoo.$field --limit 20"
	done | "$COREWALK" --format tsv "$1" 2>/dev/null | cut -f 1-4
}

# zoo_agrees JDK COLLECTOR LAYOUT
zoo_agrees() {
	local differing
	need_zoo "$1" "$2"
	expect 0 --format tsv "$dump" summary
	contains "$out" $'runtime\thprof'
	contains "$out" $'layout\t'"$3"

	# The archive's mirrors of classes that were never loaded are not dumped, nor is JDK 8's mark for freed handles.
	differing=$(comm -3 <(their_histogram "${core%/*}/histogram.txt") <(our_histogram "$dump"))
	equal "$(grep -vE "java.lang.(Class|Object) " <<<"$differing")" ''
	[ "$1" = 8 ] || lacks "$differing" java.lang.Object
	[ "$1" != 8 ] || lacks "$differing" java.lang.Class

	contains "$(retained_by_zoo "$dump")" 'Zoo$Link'
	equal "$(retained_by_zoo "$dump")" "$(retained_by_zoo "$core")"
}

test_zoo_compressed() { zoo_agrees 8 Parallel 12,4,8,16; }
test_zoo_full() { zoo_agrees local G1+full 12,8,8,16; }
test_zoo_compact() { zoo_agrees 25 G1+compact 8,4,8,12; }

if [ "${ALL_LAYOUTS:-}" = yes ]; then
	test_zoo_8_full() { zoo_agrees 8 Parallel+full 16,8,8,24; }
	test_zoo_11_compressed() { zoo_agrees 11 G1 12,4,8,16; }
	test_zoo_11_full() { zoo_agrees 11 G1+full 16,8,8,24; }
	test_zoo_17_compressed() { zoo_agrees 17 G1 12,4,8,16; }
	test_zoo_21_compressed() { zoo_agrees 21 G1 12,4,8,16; }
	test_zoo_21_full() { zoo_agrees 21 G1+full 12,8,8,16; }
	test_zoo_25_compressed() { zoo_agrees 25 G1 12,4,8,16; }
	test_zoo_25_full() { zoo_agrees 25 G1+full 12,8,8,16; }
	test_zoo_25_full_compact() { zoo_agrees 25 Serial+full+compact 8,8,8,12; }
	test_zoo_17_i386() { zoo_agrees 17-i386 G1 8,4,8,12; }
fi

test_values_and_threads_are_those_of_the_core() {
	local command
	need_zoo local G1+full
	for command in 'string Zoo.samples["latin1"]' 'string Zoo.samples["utf16"]' 'print Zoo.samples["scalars"].j' 'print Zoo.samples["chars"][1]' \
		'print Zoo.samples["shadow"].d' 'print Zoo.animals[5].name' properties 'objects Zoo$Cat' 'statics Zoo$Codes'; do
		expect 0 --format tsv "$core" "$command"
		local of_core=$out
		expect 0 --format tsv "$dump" "$command"
		case $command in
		objects*) equal "$(cut -f 1,2 <<<"$out")" "$(cut -f 1,2 <<<"$of_core")" ;;
		statics*) equal "$(cut -f 3,5 <<<"$out" | grep -v '^<' | sort)" "$(cut -f 3,5 <<<"$of_core" | sort)" ;;
		print*) equal "$(sed -n 2p <<<"$out" | cut -f 4,5)" "$(sed -n 2p <<<"$of_core" | cut -f 4,5)" ;;
		*) equal "$out" "$of_core" ;;
		esac
	done

	expect 0 "$dump" threads
	contains "$out" 'sleeper-ü日'
	equal "$("$COREWALK" --format tsv "$dump" stack deep | cut -f 3,4,6)" "$("$COREWALK" --format tsv "$core" stack deep | cut -f 3,4,6)"
	expect 0 "$dump" stack
	equal "$err" ''
	expect 0 "$dump" slots sleeper
	contains "$out" OnlyOnStack
	expect 0 "$dump" path "$("$COREWALK" --format tsv "$dump" objects 'Zoo$OnlyOnStack' | awk 'NR == 2 { print $1 }')"
	contains "$out" 'in thread sleeper'
	expect 0 "$dump" path 'Zoo.samples["soft"].referent'
	contains "$err" 'only held softly'
	expect 0 "$dump" check

	# The file has the owners of java.util.concurrent's locks, but not those of monitors.
	expect 3 "$dump" deadlocks
	contains "$out" juc-up
	contains "$err" '2 threads may be deadlocked on monitors'
}

test_every_command_works_or_needs_a_core() {
	local command
	need_zoo local G1+full
	for command in regions 'region 0x10' flags environment cds 'ramclass Zoo' 'methods Zoo' 'bytecode Zoo.main' maps modules \
		memory disassemble 'registers main' 'stack --native' 'type Klass' coverage 'tree --by module'; do
		expect 1 "$dump" "$command"
		contains "$err" 'needs a core'
		equal "$(wc -l <<<"$err")" 1
	done
	for command in classes 'class Zoo' statics loaders tree 'object Zoo.leak --items' 'object Zoo' roots leaks 'paths Zoo$Cat' \
		'referrers Zoo.chain --raw' 'dominators --by loader' 'histogram --retained' stack 'go Zoo.chain' map \
		'map Zoo.chain --overlay live' 'mark first Zoo.chain' marks; do
		expect 0 "$dump" "$command"
		lacks "$out" unreadable
	done

	expect 0 "$dump" hex 'Zoo.samples["scalars"]'
	contains "$out" 'Zoo$Scalars: tag, id'
	contains "$err" "the file's own bytes"
	expect 0 "$dump" hex file+0x5 7
	contains "$out" 'file+0x5 '
	contains "$out" PROFILE
	expect 0 "$dump" go file+0x5
	expect 0 --format tsv "$dump" hex file+0x5 7
	contains "$out" 0xf11e000000000005
	expect 0 "$dump" find 0x1122334455667788
	contains "$out" 'j = 0x1122334455667788'
	expect 0 "$dump" find 日本語 --utf16
	contains "$out" 'byte[]'
	expect 0 "$dump" whatis '&Zoo.chain.next'
	contains "$out" 'next = 0x'
}

test_out_of_memory_in_many_gzip_members() {
	need_zoo local G1+full
	need home jdk local
	"$home/bin/java" -Xmx40m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpGzipLevel=1 \
		-XX:HeapDumpPath=full.gz -Dwarmup=1 -cp "${core%/*}" Zoo oom >log 2>&1 || true
	[ -s full.gz ] || fail "no dump was written: $(<log)"
	expect 0 full.gz summary
	contains "$out" 'The JVM ran out of memory, on thread "main"'
	contains "$out" 'Zoo.leak'
}

# ZGC writes objects out of order, so their gaps seldom tell what the VM has added to these.
test_hidden_fields_under_zgc() {
	local compared
	need home jdk 25
	"$home/bin/java" -Xmx64m -XX:+UseZGC -XX:TieredStopAtLevel=1 "$COREWALK_SOURCE/tests/programs/DumpsItself.java" own.hprof >histogram.txt
	compared=$(join <(their_histogram histogram.txt) <(our_histogram own.hprof) |
		awk '$1 ~ /(Thread|ForkJoinPool|ResolvedMethodName)$/ { print $1, $3 / $2, $5 / $4 }')
	contains "$compared" VirtualThread
	equal "$(awk '$2 != $3' <<<"$compared")" ''

	head -c "$(($(stat -c %s own.hprof) / 2))" own.hprof >half.hprof
	expect 3 half.hprof histogram
	contains "$err" 'file+0x'
}

# JDK 21 writes no frames of unmounted virtual threads.
test_threads_with_no_frames_are_one_group_and_one_warning() {
	local command
	need home jdk 21
	"$home/bin/java" -Xmx64m -XX:TieredStopAtLevel=1 "$COREWALK_SOURCE/tests/programs/DumpsItself.java" own.hprof >histogram.txt
	for command in stack leaks 'threads --group'; do
		expect 3 own.hprof "$command"
		equal "$err" "corewalk: warning: stack: not supported: the file's writer left out the frames of virtual threads"
	done
	contains "$out" '12  #*'
}

test_packed_and_piped() {
	need_zoo 8 Parallel
	cp "$dump" heap.bin
	zip -q1 both.zip heap.bin
	equal "$(our_histogram both.zip)" "$(our_histogram "$dump")"
	equal "$(zstd -1 <"$dump" | our_histogram -)" "$(our_histogram "$dump")"
	equal "$(echo ./*)" './both.zip ./heap.bin'
}

# What corewalk writes, it reads back.
export_reads_back() {
	expect 0 "$1" export hprof out.hprof --overwrite
	equal "$(our_histogram out.hprof | grep -vE '^(java.lang.Class|int\[\]) ')" "$(our_histogram "$1" | grep -vE '^(java.lang.Class|int\[\]) ')"
	equal "$(retained_by_zoo out.hprof)" "$(retained_by_zoo "$1")"
	expect 0 out.hprof check
}

test_our_own_export() {
	need_zoo local G1+full
	export_reads_back "$dump"
	export_reads_back "$core"

	# What the VM holds for a class comes back as that, and not as a static.
	expect 0 out.hprof referrers "$("$COREWALK" out.hprof referrers 'Zoo.samples["backfilled"].ref' | awk '/Object\[...\]/ { print $1 }')"
	contains "$out" ' <constant pool>'
	lacks "$out" static
}

# OpenJ9 adds a slot to an object that was hashed and then moved, which the file cannot tell.
test_our_own_export_of_openj9() {
	need core stored gencon core
	expect 0 "$core" export hprof out.hprof
	equal "$(our_histogram out.hprof | grep '^Zoo' | grep -vE 'Hashed|Grown')" "$(our_histogram "$core" | grep '^Zoo' | grep -vE 'Hashed|Grown')"
	expect 0 out.hprof properties java.vm.name
	contains "$out" OpenJ9
	expect 0 out.hprof summary
	contains "$out" 'No cause is recorded'
}

test_stored_files_count_as_visualvm_does() {
	local file
	[ -d "$stored" ] || skip "needs $stored"
	[ -f "$visualvm" ] || skip "needs Debian's visualvm"
	need home jdk local
	for file in "$stored"/*.hprof.*; do
		zstd -qdc "$file" >"$(basename "${file%.*}")"
	done
	"$home/bin/java" -XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8 -cp "$visualvm" "$COREWALK_SOURCE/tests/programs/HprofCounts.java" ./*.hprof 2>log ||
		fail "$(<log)"

	# VisualVM has classes apart from the instances of java.lang.Class.
	for file in *.hprof; do
		equal "$(our_histogram "$file" 2>/dev/null | cut -d ' ' -f 1,2 | grep -v '^java.lang.Class ')" \
			"$(add_up <"$file.counts" | cut -d ' ' -f 1,2 | grep -v '^java.lang.Class ')"
		expect 0 "$file" dominators
		expect 0 "$file" properties java.home
		contains "$out" java.home
	done
	rm ./*.hprof
}

test_a_property_that_jdk_5_left_out() {
	[ -d "$stored" ] || skip "needs $stored"
	expect 3 "$stored/sun_jdk5_13_x32.hprof.zst" properties java.version
	contains "$out" 'left this string out'
}

# Those were taken at another moment, so only the size of each instance can be compared.
test_stored_files_have_the_sizes_that_jmap_lists() {
	local name compared
	[ -d "$stored" ] || skip "needs $stored"
	for name in sun_jdk5_13_x32 sun_jdk6_18_x64; do
		compared=$(join <(their_histogram "$stored/histogram_$name.txt") <(our_histogram "$stored/$name.hprof.zst") |
			awk '$1 !~ /\[\]$|^java.lang.Class$/ { print $1, $3 / $2, $5 / $4 }')
		[ "$(wc -l <<<"$compared")" -gt 50 ] || fail "$name: too few classes are in both"
		equal "$(awk '$2 != $3' <<<"$compared")" ''
	done
}

run_tests "$@"

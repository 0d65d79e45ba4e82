#!/bin/bash
# Against the JDK's own tools and files, and an HPROF reader of others.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' home=''

# What javap says of Zoo$Codes: each instruction with its line, and each local's name.
compare_with_javap() {
	local method
	"$home/bin/javac" -encoding UTF-8 -g -parameters -nowarn -d . "$COREWALK_SOURCE/tests/programs/Zoo.java" 2>/dev/null
	for method in table lookup frames; do
		"$home/bin/javap" -p -c -l 'Zoo$Codes' | sed -n "/ $method(/,/^\$/p" >listing
		expect 0 --format tsv "$core" bytecode "Zoo\$Codes.$method"
		equal "$(awk -F '\t' 'NR > 1 { print $1, $3 }' <<<"$out" | sed "$1")" "$(awk '$1 ~ /^[0-9]+:$/ && $2 ~ /^[a-z]/ { print $1 + 0, $2 }' listing | sed "$1")"
		equal "$(awk -F '\t' 'NR > 1 && $2 != line { print line = $2, $1 }' <<<"$out")" \
			"$(awk '$1 == "line" && $2 + 0 != line { print line = $2 + 0, $3 }' listing)"
		expect 0 "$core" bytecode "Zoo\$Codes.$method"
		equal "$(sed -En 's/^local ([0-9]+) in ([0-9]+)-.* is (\w+),.*/\1 \2 \3/p' <<<"$out" | sort)" \
			"$(awk 'NF == 5 && $1 ~ /^[0-9]+$/ && $3 ~ /^[0-9]+$/ && $4 != "Class" { print $3, $1, $4 }' listing | sort)"
	done
	contains "$out" 'java.io.StringReader.read:()I'
}

test_hotspot_bytecode_equals_javap() {
	need core hotspot-core local G1 idle
	need home jdk local
	compare_with_javap ''
}

# OpenJ9 puts its own numbers on constants, so the width of an ldc is its own too.
test_openj9_bytecode_equals_javap() {
	need core stored gencon core
	need home jdk local
	compare_with_javap 's/ldc_w/ldc/'
}

read_by_visualvm() {
	local jar=/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
	[ -f "$jar" ] || skip "needs Debian's visualvm"
	need home jdk local
	expect 0 "$core" export hprof out.hprof
	"$home/bin/java" -Dfile.encoding=UTF-8 -cp "$jar" "$COREWALK_SOURCE/tests/programs/CountHprof.java" out.hprof 2>/dev/null >theirs
	"$COREWALK" --format tsv "$core" histogram | awk -F '\t' 'NR > 1 && $4 !~ /\/0x|^java.lang.Class$/ { print $4 "\t" $3 }' | sort >ours
	equal "$(sort theirs | comm -13 - ours)" ''
	contains "$(<theirs)" $'chain.n\t99999\nrooted\ttrue'
}

test_hprof_of_hotspot() {
	need core hotspot-core local G1 idle
	read_by_visualvm
	expect 1 "$core" export hprof out.hprof
	contains "$err" 'exists already'
	expect 1 "$core" export hprof "$core" --overwrite
	(ulimit -f 100 && expect 1 "$core" export hprof small.hprof)
	equal "$(echo small*)" 'small*'
}

test_hprof_of_openj9() {
	need core stored balanced-arraylets core
	read_by_visualvm
}

# Class objects are left out: the file has them as classes, not instances.
reach_all_that_is_live() {
	need home jdk local
	expect 0 "$core" export hprof out.hprof --overwrite
	"$home/bin/java" "$COREWALK_SOURCE/tests/cli/ReachHprof.java" out.hprof >reached
	"$COREWALK" --format tsv "$core" classes >names
	"$COREWALK" --format tsv "$core" histogram --retained >live
	contains "$(<reached)" $'\t100000\n'

	# The format has no root for what only OpenJ9's list of unfinalized objects holds.
	"$COREWALK" --format tsv "$core" roots | awk -F '\t' '$3 == "final" { print "path", $1, "--weak" }' >questions
	"$COREWALK" --format tsv "$core" <questions | awk -F '\t' '$3 ~ /^root: unfinalized/ { print $2 }' >unfinalized

	equal "$(awk -F '\t' 'FILENAME == "reached" { count[$1] = $2 } FILENAME == "names" { id[$1] = $5 }
		FILENAME == "unfinalized" { spared[$1]++ }
		FILENAME == "live" && FNR > 1 && $NF !~ /^java.lang.Class$|^(boolean|byte|char|short|int|long|float|double)\[\]$/ &&
		count[id[$1]] + spared[$NF] < $4 { print $NF, count[id[$1]] + 0, $4 }' reached names unfinalized live)" ''
}

test_hprof_keeps_alive_what_openj9_does() {
	need core stored gencon core
	reach_all_that_is_live
}

test_hprof_keeps_alive_what_hotspot_does() {
	need core hotspot-core local G1 idle
	reach_all_that_is_live
}

test_an_archive_file_and_its_faults() {
	need home jdk local
	local archive=$home/lib/server/classes.jsa
	[ -f "$archive" ] || skip "needs a JDK with a CDS archive"
	need core hotspot-core local G1 idle
	expect 0 "$archive" cds
	lacks "$out" fails
	equal "$("$COREWALK" "$archive" type FileMapHeader)" "$("$COREWALK" "$core" type FileMapHeader)"
	equal "$("$COREWALK" --format tsv "$archive" cds | grep ^crc)" "$("$COREWALK" --format tsv "$core" cds | grep ^crc)"
	cp "$archive" copy
	chmod u+w copy
	expect 1 copy cds
	contains "$err" --libjvm
	printf 'changed' | dd of=copy bs=1 seek=8200 conv=notrunc status=none
	expect 3 --format tsv --libjvm "$home/lib/server/libjvm.so" copy cds
	contains "$out" $'rw_crc_check\tfails'
}

test_a_dynamic_archive() {
	need home jdk local
	"$home/bin/java" -XX:ArchiveClassesAtExit=top.jsa -m jdk.jartool/sun.tools.jar.Main --version >/dev/null 2>&1 || true
	[ -f top.jsa ] || skip "needs a JDK that writes dynamic archives"
	expect 0 --libjvm "$home/lib/server/libjvm.so" top.jsa cds
	contains "$out" 'a dynamic archive'
}

test_a_newer_archive_file() {
	need home jdk 25
	expect 0 --format tsv "$home/lib/server/classes.jsa" cds
	contains "$out" $'header_crc_check\tholds'
}

# The JDK cannot be moved here, so the core is made to name another place for it.
without_jdk() {
	LC_ALL=C sed 's,/lib/\(amd64/\)\?server/,/gon/\1server/,g' "$core" >moved
}

test_a_core_needs_no_jdk() {
	local command
	need core hotspot-core local G1 idle
	without_jdk
	for command in histogram stack classes 'statics Zoo' leaks; do
		expect 0 --format tsv moved "$command"
		equal "$out" "$("$COREWALK" --format tsv "$core" "$command")"
	done
}

test_a_narrow_core_names_the_file_that_it_needs() {
	need core hotspot-core local G1+narrow+nocds idle
	need home jdk local
	without_jdk
	expect 1 moved histogram
	contains "$err" 'server/libjvm.so'
	expect 0 --sysroot "$(dirname "$(find -L "$home" -name libjvm.so | head -n 1)")" moved histogram
	contains "$out" 'Zoo$Cat'
}

run_tests "$@"

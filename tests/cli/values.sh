#!/bin/bash
# Values, collections and stack traces against what the program itself says of them, from a core and from an HPROF.
# VALUES_JDKS="8 11 17 21 25", VALUES_SEED and VALUES_ROUNDS try more.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
home='' cells=''
programs=$COREWALK_SOURCE/tests/programs/values
libraries=/usr/share/java/guava.jar:/usr/share/java/caffeine.jar
classes=$scratch/classes

# Once, for every JDK.
compile() {
	[ ! -f "$classes/Records.class" ] || return 0
	[ -f "${libraries%:*}" ] || skip 'needs Guava'
	[ -f "${libraries#*:}" ] || skip 'needs Caffeine'
	need home jdk 17
	local javac=("$home/bin/javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn -proc:none -d "$classes")
	"${javac[@]}" --release 8 -cp "$libraries" "$programs"/{Values,Containers,Libraries,Failures}.java
	"${javac[@]}" -cp "$classes" "$programs/Records.java"
}

# run_values JDK: leaves the core, the heap dump and the program's answers in $scratch/JDK, and goes there.
run_values() {
	local turns=0
	mkdir -p "$scratch/$1"
	cd "$scratch/$1"
	[ ! -f ready ] || return 0
	compile
	need home jdk "$1"

	coproc "${COREWALK%/*}/tests/snapshot" "$home/bin/java" -XX:+UseSerialGC -Xmx64m -XX:TieredStopAtLevel=1 \
		-XX:CompressedClassSpaceSize=32m -XX:ReservedCodeCacheSize=16m -cp "$classes:$libraries" \
		Values "${VALUES_SEED:-1}" "${VALUES_ROUNDS:-8}" 2>output.txt
	local input=${COPROC[1]} output=${COPROC[0]} snapshot=$COPROC_PID
	until [ -f ready ]; do
		[ $((turns += 1)) -lt 200 ] || fail "Values never got ready: $(<output.txt)"
		rm -f core
		echo '700 core' >&"$input"
		read -r <&"$output" || fail "Values ended: $(<output.txt)"
	done
	exec {input}>&-
	wait "$snapshot" || true
}

# ask DUMP COLUMN COMMAND: sets $cells to a column of an answer, which must be complete.
ask() {
	expect 0 --format json "$1" "$3"
	cells=$(jq -r ".rows[].$2" <<<"$out")
}

# says DUMP EXPRESSION TEXT
says() {
	ask "$1" value "string $2"
	equal "$cells" "$3"
}

spells_every_value() {
	local count
	count=$(wc -l <values.txt)
	seq -f 'string Values.kept[%.0f]' 0 $((count - 1)) | "$COREWALK" --format json "$1" >answers.json 2>errors.txt ||
		fail "$1: $(head -n 20 errors.txt)"
	jq -r '.rows[0].value' answers.json | diff values.txt - >differences.txt || fail "$1: $(head -c 3000 differences.txt)"
}

# traces DUMP INDEX
traces() {
	expect 0 --format tsv "$1" throwable "Failures.made[$2]"
	tail -n +2 <<<"$out" | cut -f 1-7 | diff trace.txt - || fail "$1: trace $2 differs"
}

agrees() {
	run_values "$1"
	spells_every_value core
	spells_every_value heap.hprof
	expect 0 core export hprof ours.hprof --overwrite
	spells_every_value ours.hprof

	says core Values.direct 'direct payload'
	says core Values.directLongs '[1, -258]'
	expect 1 heap.hprof string Values.direct
	contains "$err" 'need a core'

	ask core name threads
	contains "$cells" holds-a-bucket

	traces core 0
	traces core 2
	traces heap.hprof 2
	expect 3 --format tsv heap.hprof throwable 'Failures.made[0]'
	contains "$err" 'methods and lines need a core'
	equal "$(tail -n +2 <<<"$out" | cut -f 1-5)" "$(cut -f 1-5 trace.txt)"

	expect 0 --format tsv core throwables seven
	equal "$(tail -n +2 <<<"$out" | cut -f 1-3,5)" \
		$'3\tjava.lang.NumberFormatException\tFailures.lambda$descend$0\tFor input string: "seven"'
}

test_keys() {
	local dump
	run_values 17
	for dump in core heap.hprof; do
		says $dump 'Values.byKey["alice"]' value-0
		says $dump 'Values.byKey[17]' value-1
		says $dump 'Values.byKey[0]' value-2
		says $dump "Values.byKey['two words']" value-3
		says $dump 'Values.byKey["PLAIN"]' value-4
		says $dump 'Values.byKey[Values.order.state]' value-4
		says $dump 'Values.byKey[null]' value-5
		says $dump 'Values.byKey["00000000-0000-0000-0000-000000000001"]' value-6
		says $dump 'Values.byKey["17"]' value-9
		says $dump 'Values.byKey["😀"]' value-10
	done

	says core 'Containers.resizing[28]' -28
	says core 'Containers.resizing[44]' -44
	expect 1 core print 'Values.byKey[1]'
	contains "$err" 'no key 1 '
	expect 1 core print 'Values.byKey[5]'
	contains "$err" '2 keys read as 5'
	expect 2 core print 'Values.byKey["alice]'
	expect 1 core print 'Values.kept["alice"]'
	contains "$err" 'has no keys'
}

test_cycles_end() {
	run_values 17
	ask core value 'string Values.cycle'
	contains "$cells" '[[1, java.util.ArrayList@0x'
	ask core meaning 'print Values.doubling'
	contains "$cells" 'ArrayList, 2 items  [[[['
	ask core message 'throwable Failures.circular'
	equal "$(uniq <<<"$cells" | xargs)" 'one two one'
	expect 1 core string Values.order
	contains "$err" 'shows its fields'
}

test_previews() {
	run_values 17
	ask core meaning 'print Values.order'
	contains "$cells" 'Values$Order  id=17, state=PLAIN, cents=250, placed=1970-01-01T00:00:00Z, price=2.50'
	contains "$cells" $'\nValues$Named.PLAIN\n'
	ask core meaning 'print Values.backlog'
	contains "$cells" 'ConcurrentLinkedQueue, over 20,000 items  [7, 7'
	says core 'Values.backlog[24999]' 7
	ask core meaning 'print Values.direct'
	contains "$cells" 'DirectByteBuffer[pos=14 lim=64 cap=64] "direct payload"'
}

test_bytes() {
	run_values 17
	expect 0 core object Values.request
	contains "$out" $'\nGET /orders/17 HTTP/1.1\nHost: shop'
	lacks "$out" '[0]'
	expect 0 core object Values.binary
	contains "$out" 'd0 dd ea f7'
	lacks "$out" '[1]'

	ask core value 'object Values.binary'
	equal "$(xargs <<<"$cells")" '0 13 26 39 52 65 78 91 104 117 -126 -113 -100 -87 -74 -61 -48 -35 -22 -9'
}

for release in ${VALUES_JDKS:-8 17 25}; do
	eval "test_values_$release() { agrees $release; }"
done
run_tests "$@"

#!/bin/bash
# export hprof --redact, from each kind of dump; and the export of a PHD, which has nothing to redact.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' home=''

# occurrences FILE PATTERN: how many lines have those bytes.
occurrences() {
	LC_ALL=C grep -caP "$2" "$1" || true
}

# A text in Latin-1 or UTF-16 of either order, even with its bytes swapped in pairs, as when a char[] packs Latin-1.
text_pattern() {
	local one=${1:1}
	printf '%s|%s|%s' "$(sed -E 's/(.)/\1\\x00?/g' <<<"$1")" "$(sed -E 's/(.)(.)|.$/\2\1/g' <<<"$1")" \
		"$(sed -E 's/(.)(.)|.$/\2\1/g' <<<"$one")"
}

# Either half of a long, in either order. From 16 hexadecimal digits.
number_pattern() {
	sed -E 's/(..)(..)(..)(..)(..)(..)(..)(..)/\\x\1\\x\2\\x\3\\x\4|\\x\5\\x\6\\x\7\\x\8|\\x\4\\x\3\\x\2\\x\1|\\x\8\\x\7\\x\6\\x\5/' <<<"$1"
}

table() {
	"$COREWALK" --format tsv "$@" 2>/dev/null
}

thread_names() {
	table "$1" threads | awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "name") column = i; next } { print $column }' | sort
}

# loses DUMP NUMBER TEXT...: leaves full.hprof and redacted.hprof.
loses() {
	local dump=$1 pattern patterns=("$(number_pattern "$2")") text
	for text in "${@:3}"; do patterns+=("$(text_pattern "$text")"); done
	expect 0 "$dump" export hprof full.hprof --overwrite
	expect 0 "$dump" export hprof redacted.hprof --redact --overwrite

	for pattern in "${patterns[@]}"; do
		[ "$(occurrences full.hprof "$pattern")" != 0 ] || fail "the full export lacks $pattern"
		equal "$(occurrences redacted.hprof "$pattern")" 0
	done
	equal "$(table redacted.hprof histogram --retained)" "$(table full.hprof histogram --retained)"
	equal "$(table redacted.hprof threads)" "$(table full.hprof threads)"
	lacks "$(table redacted.hprof summary)" $'\ntime\t'
}

loses_secrets() {
	loses "$1" 5ec2e7c0ffee1234 swordfish hunter2
	contains "$(thread_names redacted.hprof)" $'plain-worker\nwide-\xe6\x97\xa5\xe6\x9c\xac'
	equal "$(table redacted.hprof dominators Secrets.all | cut -f 1-3)" "$(table "$1" dominators Secrets.all | cut -f 1-3)"
}

visualvm_counts() {
	local jar=/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
	[ -f "$jar" ] || skip "needs Debian's visualvm"
	need home jdk local
	"$home/bin/java" -XX:TieredStopAtLevel=1 -cp "$jar" "$COREWALK_SOURCE/tests/programs/HprofCounts.java" "$1" 2>/dev/null
	mv "$1.counts" counts
}

test_hotspot_and_its_hprof() {
	need core hotspot-core local G1+hprof Secrets
	loses_secrets "${core%/*}/heap.hprof"
	loses_secrets "$core"
	visualvm_counts redacted.hprof
	contains "$(<counts)" 'Secrets$Worker'
}

test_hotspot_8() {
	need core hotspot-core 8 Parallel Secrets
	loses_secrets "$core"
}

test_virtual_threads() {
	need core hotspot-core 25 G1+compact+hprof idle
	loses "$core" 1122334455667788 session-49
	contains "$(thread_names redacted.hprof)" virtual-1
}

test_openj9() {
	need core stored gencon core
	loses "$core" 1122334455667788 session-49 customer-1
	contains "$(thread_names redacted.hprof)" main
}

test_phd() {
	local dump
	need dump stored ../phd ibm-java8-x64.phd
	gzip -c "$dump" >packed
	expect 0 packed export hprof out.hprof --redact
	contains "$err" 'no fields or values'
	contains "$err" 'records no roots'
	equal "$(table out.hprof histogram --retained | sort)" "$(table --layout 4,4 "$dump" histogram --retained | sort)"
	visualvm_counts out.hprof
	contains "$(<counts)" java.util.HashMap
}

run_tests "$@"

#!/bin/bash
# Each kind of HotSpot root, by an object that it alone holds; and the classes that agents and failed loads leave behind.
# HOLDERS="11 Z" tries other JDKs and collectors, separated by commas.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' release='' cells='' kinds=''

# column NAME: that column of the TSV on standard input, without its header.
column() {
	awk -F '\t' -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; if (!at) exit 1; next } { print $at }'
}

# ask COLUMN COMMAND...: sets $cells to a column of an answer, which must be complete.
ask() {
	expect 0 --format tsv "$core" "${@:2}"
	cells=$(column "$1" <<<"$out")
}

# kinds_of_root CLASS STRENGTH: sets $kinds to those that lead straight to its instances.
kinds_of_root() {
	ask address objects "Holders\$$1"
	kinds=$(grep -Fw "$cells" roots | awk -v strength="$2" '$3 == strength { print $2 }' | sort -u | xargs)
}

# held CLASS KINDS [COUNT]: its instances are live, and no other kinds of strong root lead straight to them.
held() {
	ask live histogram --retained "Holders\$$1"
	equal "$1 $(head -n 1 <<<"$cells")" "$1 ${3:-1}"
	kinds_of_root "$1" strong
	equal "$1 $kinds" "$1 $2"
}

dead() {
	ask dead histogram --retained "Holders\$$1"
	equal "$1 $cells" "$1 1"
}

check_roots() {
	expect 0 --format tsv "$core" roots
	paste <(column target <<<"$out") <(column kind <<<"$out") <(column strength <<<"$out") >roots
	held InGlobal jni-global
	held InLocal jni-local
	held InOuterFrame jni-local
	held InPendingException thread
	held 'Plugin$InDependency' ''
	dead InNothing
	dead InWeakGlobal
	dead InTag
	held InPendingList vm-global 3
	if [ "$release" -le 11 ]; then
		held InMonitor monitor
		held InVmHandle 'monitor vm-handle'
	else
		dead InMonitor
		held InVmHandle vm-handle
	fi
	kinds_of_root InCode weak
	equal "$kinds" compiled-code

	ask owner locks
	contains "$(grep InMonitor <<<"$out")" holder

	# The errors that the VM makes in advance, and a string that only its table has.
	ask dead histogram --retained java.lang.OutOfMemoryError
	equal "$(sort -u <<<"$cells")" 0
	expect 0 --format tsv "$core" objects java.lang.String
	contains "$(grep "^$(grep -F '"only in the string table"' <<<"$out" | cut -f 1)" roots)" string-table
}

check_classes() {
	local name
	ask name classes
	for name in 'Holders$Versioned' java.lang.String java.lang.Thread java.util.HashMap; do
		equal "$name $(grep -cxF "$name" <<<"$cells")" "$name 1"
	done
	# The application's, and the first of the two that another loader was given.
	equal "$(grep -cxF 'Holders$InNothing' <<<"$cells")" 2

	ask value print 'Holders$Versioned.count'
	equal "$cells" 42
	ask line stack old-version
	contains "$cells" "$(grep -n 'The test knows this line' "$COREWALK_SOURCE/tests/programs/Holders.java" | cut -d : -f 1)"

	expect 0 "$core" export hprof out.hprof --overwrite
	expect 0 "$core" check
}

check() {
	need core hotspot-core "$1" "$2" Holders
	ask value summary --full
	release=$(awk -F '\t' '$1 == "java_version" { sub(/^1\./, "", $2); print $2 + 0 }' <<<"$out")
	release=${release%%.*}
	check_roots
	check_classes
}

IFS=, read -ra choices <<<"${HOLDERS:-8 Parallel,11 G1,local G1,25 Z}"
for choice in "${choices[@]}"; do
	eval "test_holders_${choice//[^A-Za-z0-9]/_}() { check $choice; }"
done
run_tests "$@"

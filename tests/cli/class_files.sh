#!/bin/bash
# `export class`: the files must read as their originals do, pass the verifier, and run.
# JDK=21 takes the place of JDK 17.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' home=''
quick=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto)

# export_classes PATTERN: writes each class whose name matches to out/NAME.class, and lists the names in `names`.
export_classes() {
	mkdir -p out
	expect 0 --format tsv "$core" classes
	awk -F '\t' -v pattern="$1" '
		{ name = $2 }
		name ~ pattern && name !~ /[[\/]|\$\$Lambda/ && !seen[name]++ {
			print name >"names"
			print "export class out/" name ".class --overwrite --of " $1
		}' <<<"$out" >commands
	expect 0 "$core" -cmdfile commands
}

# Each line that javap prints, after its class and member, without what depends on the numbering of constants or on
# attributes that no VM keeps. They are sorted, since the order of methods and attributes is not kept either.
describe() {
	"$home/bin/javap" "${quick[@]/#/-J}" -v -p "$@" | awk '
		/^Classfile/ { class = member = ""; is_header = 1; next }
		is_header && /^[a-z]/ { class = $0; is_header = 0 }
		is_header || /attributes: [0-9]/ { next }
		/^Constant pool:/ { is_pool = 1 }
		/^\{/ { is_pool = 0; is_body = 1; next }
		/^\}/ { is_body = 0; member = ""; next }
		is_pool || !NF { next }
		{ match($0, /^ */) }
		dropped && RLENGTH >= dropped { next }
		{ dropped = 0 }
		is_body && RLENGTH == 2 { member = $0 }
		/^ *(RuntimeInvisible|Deprecated:|Synthetic:)/ || (/RuntimeVisibleTypeAnn/ && RLENGTH == 6) { dropped = RLENGTH + 1; next }
		/ConstantValue:/ && member !~ /static/ { next }
		{ gsub(/#[0-9]+/, "#"); gsub(/ +/, " "); print class, member, $0 }' | LC_ALL=C sort
}

# reload MAIN [CLASS...]: leaves what Reload printed in $out.
reload() {
	if [ ! -f "$scratch/Reload.class" ]; then
		"$home/bin/javac" "${quick[@]/#/-J}" -source 8 -target 8 -nowarn -d "$scratch" "$COREWALK_SOURCE/tests/cli/Reload.java" 2>/dev/null
	fi
	out=$("$home/bin/java" "${quick[@]}" -Dwarmup=1 -cp "out:$scratch" Reload out "$@" 2>&1) || fail "$out"
}

same_as_compiled() {
	local originals=() name
	while read -r name; do
		originals+=("${core%/*}/$name.class")
	done <names
	describe "${originals[@]}" >wanted
	describe out/*.class >got
	[ "$(wc -l <wanted)" -gt 100 ] || fail "javap described too little"
	diff wanted got >&2 || fail "the exported classes differ from the compiled ones"
}

zoo_on_hotspot() {
	need home jdk "$1"
	need core hotspot-core "$1" G1 idle
	export_classes '^(Zoo|Modern)'
	same_as_compiled
	reload Zoo
	contains "$out" 'ran to its end'
	[ "${1%-*}" -lt 21 ] || contains "$out" '[Circle[radius=2.0], Box[width=3, contents=[toy]]]'
}

test_zoo_on_8() { zoo_on_hotspot 8; }
test_zoo_on_17() { zoo_on_hotspot "${JDK:-17}"; }
test_zoo_on_25() { zoo_on_hotspot 25; }

test_zoo_on_openj9() {
	need home jdk 25
	for dump in gencon gencon-0.42; do
		need core stored "$dump" core
		export_classes '^(Zoo|Modern)'
		reload Zoo
		contains "$out" 'ran to its end'
		contains "$out" '[Circle[radius=2.0], Box[width=3, contents=[toy]]]'
	done

	out=$(describe out/Modern*.class 'out/Zoo$Codes.class')
	contains "$out" 'PermittedSubclasses:'
	contains "$out" 'NestHost: class Modern'
	contains "$out" 'ConstantValue: long 1099511627776l'
	contains "$out" 'value="component"'
	contains "$out" 'static final #= # of #; // Circle=class Modern$Circle of class Modern'
}

test_a_proxy_a_lambda_and_a_redefined_class() {
	need home jdk "${JDK:-17}"
	need core hotspot-core "${JDK:-17}" Serial Generated
	export_classes '^Generated($|\\$[^P])'
	same_as_compiled

	expect 0 "$core" export class 'out/Generated$Patched.class' --of 'Generated$Patched'
	for pattern in '^Generated\\$\\$Lambda' '\\$Proxy0$'; do
		expect 0 --format tsv "$core" classes
		address=$(awk -F '\t' -v pattern="$pattern" '$2 ~ pattern { print $1; exit }' <<<"$out")
		expect 0 --format tsv "$core" export class made.class --of "$address"
		name=$(cut -f 3 <<<"${out#*$'\n'}")
		lacks "$name" 0x
		mkdir -p "out/$(dirname "$name")"
		mv made.class "out/$name.class"
		loadable+=("${name//\//.}")
	done
	reload Generated "${loadable[@]}"
	equal "$out" 'from an agent'
}

test_the_classes_of_the_jdk() {
	need home jdk "${JDK:-17}"
	need core hotspot-core "${JDK:-17}" G1 idle
	export_classes '^java\\.(lang\\.(String|Integer|Thread)|util\\.HashMap(\\$.*)?)$'
	mapfile -t wanted <names
	describe "${wanted[@]}" >wanted
	[ "$(wc -l <wanted)" -gt 100 ] || fail "javap described too little"
	describe out/*.class >got
	diff wanted got >&2 || fail "the exported classes differ from the JDK's"
}

test_what_is_missing_is_said() {
	need core hotspot-core 8 G1 idle
	expect 3 "$core" export class String.class --of java.lang.String
	contains "$err" 'lacks the stack maps'
}

test_mistakes_leave_no_file() {
	need core hotspot-core 17 G1 idle
	expect 2 "$core" export class file
	contains "$err" 'needs --of CLASS'
	expect 1 "$core" export class file --of 'int[]'
	contains "$err" 'an array class'
	expect 1 "$core" export class file --of 'Zoo$Plugin'
	contains "$err" '2 classes'
	[ ! -e file ] || fail "a file was left"

	echo mine >file
	expect 1 "$core" export class file --of Zoo
	equal "$(<file)" mine
	expect 0 "$core" export class file --of Zoo --overwrite
	equal "$(od -An -N4 -tx1 file)" ' ca fe ba be'
}

run_tests "$@"

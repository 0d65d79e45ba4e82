#!/bin/bash
# Native cores and DWARF, against gdb.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core='' home=''

debugger() {
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' "$@" 2>/dev/null
}

# crash COMPILER [OPTION...]: leaves ./program and ./core. $how is the program's last argument.
crash() {
	command -v gdb >/dev/null || skip "needs gdb"
	command -v "$1" >/dev/null || skip "needs $1"
	"$1" -g "${@:2}" -w -o program "$COREWALK_SOURCE/tests/programs/globals.c"
	debugger -ex run -ex 'gcore core' --args ./program one "${how:-two words}" >/dev/null || true
	[ -s core ] || skip "gdb cannot take a core here"
}

value() {
	"$COREWALK" --format tsv core print "$1" | awk -F '\t' 'NR == 2 { print $4 }'
}

agree() {
	local expression
	for expression in "$@"; do
		equal "$(value "$expression")" "$(debugger -ex "output/d $expression" program core | tail -n 1)"
	done
}

test_c_globals_and_frames() {
	crash cc -gdwarf-4
	agree first.low first.middle first.colour 'first.next->colour' first.whole 'first.parts[3]' 'last.name[0]' 'sizeof(node_t)' GREEN
	equal "$(value 'first.grid[1][2]')" 2.5
	expect 0 --format tsv core stack
	equal "$(awk -F '\t' 'NR > 1 && NR < 5 { print $4, $6 }' <<<"$out")" \
		"$(debugger -ex bt program core | sed -En 's/^#[0-2] +(0x\S+ in )?(\w+) .*:([0-9]+)$/\2 \3/p' | tail -n 3)"
	expect 0 --format tsv core summary
	contains "$out" $'runtime\tnative'
	contains "$out" $'fault_address\t0xbad'
	contains "$out" 'one two words'
	expect 1 core histogram
	contains "$err" 'no JVM was found'
}

test_cpp_classes_and_namespaces() {
	crash c++ -x c++
	agree shop::item.cents shop::Item::made 'sizeof(shop::Item)' first.middle
	equal "$(value shop::item.is_sold)" true
	expect 0 core go shop::item
	contains "$out" '"base"'
}

test_debug_files_by_link_and_under_a_sysroot() {
	crash cc
	mkdir root
	objcopy --only-keep-debug program root/program.debug
	objcopy --strip-debug --add-gnu-debuglink=root/program.debug program
	debugger -ex run -ex 'gcore core' ./program >/dev/null || true
	mv program root/
	expect 1 core print first.low
	expect 0 --sysroot root core print first.middle
	contains "$out" -7
	expect 0 cache
	contains "$out" program.debug
}

inlined_frames_equal_gdbs() {
	how=inlined crash "$@" -O2
	debugger -ex 'echo frames\n' -ex bt program core |
		sed -En '/^frames/,$s/^#[0-9]+ +(0x\S+ in )?(\w+) .*[ /](\S+):([0-9]+)$/\2 \3 \4/p' >theirs
	equal "$(cut -d ' ' -f 1 theirs | xargs)" 'store store_each apart lead main'
	expect 0 --format tsv core stack
	equal "$(awk -F '\t' 'NR > 1 && NR < 7 { print $4, $10, $6 }' <<<"$out")" "$(<theirs)"
	equal "$(awk -F '\t' 'NR > 1 && NR < 7 { print $8 }' <<<"$out" | xargs)" 'true true false true false'
}

test_inlined_frames_in_dwarf_4() {
	inlined_frames_equal_gdbs cc -gdwarf-4
}

test_inlined_frames_in_dwarf_5() {
	inlined_frames_equal_gdbs c++ -x c++ -gdwarf-5
}

test_inlined_frames_from_clang() {
	inlined_frames_equal_gdbs clang -gdwarf-5
}

test_frames_go_on_from_the_vdso() {
	how=vdso crash cc
	expect 0 --format tsv core stack
	[ "$(awk -F '\t' 'NR == 2 { print $3 }' <<<"$out")" = '[vdso]' ] || skip "this kernel has no vDSO clock"
	contains "$out" $'\tmain\t'
	lacks "$out" 'native frames stop'
}

test_frames_that_stop_early_say_why() {
	how=stray crash cc
	expect 3 core stack
	contains "$out" 'is in no library'
}

test_a_resource_limit_is_named() {
	how=limit crash cc
	expect 0 core summary
	contains "$out" SIGXCPU
	contains "$out" 'limit on processor time'
	lacks "$out" debugger
}

test_a_debug_file_that_cannot_be_opened_is_not_remembered() {
	crash cc -gz
	objcopy --only-keep-debug program sound.debug
	objcopy --strip-debug --add-gnu-debuglink=sound.debug program
	debugger -ex run -ex 'gcore core' ./program >/dev/null || true
	mv sound.debug kept
	# With its abbreviations under another name, the file keeps its size and its build id.
	LC_ALL=C sed 's/\.debug_abbrev/.xxxxx_abbrev/' kept >sound.debug
	expect 1 core print first.middle
	mv kept sound.debug
	equal "$(value first.middle)" -7
}

test_debuginfod_is_asked_only_with_its_flag() {
	local id
	[[ $(PATH=$PATH:/sbin ldconfig -p) == *libdebuginfod.so.1* ]] || skip "needs libdebuginfod1"
	crash cc -Wl,--build-id
	id=$(readelf -n program | sed -n 's/.*Build ID: //p')
	mkdir -p "server/buildid/$id"
	objcopy --only-keep-debug program "server/buildid/$id/debuginfo"
	objcopy --strip-debug program
	debugger -ex run -ex 'gcore core' ./program >/dev/null || true
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/fetched
	expect 1 core print first.middle
	expect 0 core stack
	lacks "$out" globals.c
	[ ! -e fetched ] || fail "debuginfod was asked without --debuginfod"
	expect 0 --debuginfod core print first.middle
	contains "$out" -7
	cmp "fetched/$id/debuginfo" "server/buildid/$id/debuginfo"
	expect 0 --debuginfod core stack
	contains "$out" globals.c
	rm -r fetched server/buildid
	expect 1 --debuginfod core print first.middle
}

test_native_frames_of_a_jvm_equal_gdbs() {
	local id
	need core hotspot-core local G1 idle
	need home jdk local
	id=$("$COREWALK" --format tsv "$core" threads | awk -F '\t' '$2 == "waiter" { print $9 }')
	debugger -iex 'set debug-file-directory /nonexistent' -ex 'thread apply all -ascending bt 8' "$home/bin/java" "$core" |
		sed -En "/^Thread.*LWP $id\\)/,/^\$/s/^#[0-9]+ +0x0*([0-9a-f]+) in .* from .*/0x\\1/p" | uniq >theirs
	"$COREWALK" --format tsv "$core" stack waiter --native | awk -F '\t' 'NR > 1 && $8 != "true" { print $11 }' >ours
	[ "$(wc -l <theirs)" -ge 4 ] || fail "gdb found no frames"
	equal "$(head -n "$(wc -l <theirs)" ours)" "$(<theirs)"
}

test_vmstructs_agree_with_dwarf() {
	need core hotspot-core local G1 idle
	"$COREWALK" "$core" sizeof dwarf:JavaThread >/dev/null 2>&1 || skip "needs the JDK's DWARF, as in openjdk-17-dbg"
	"$COREWALK" --format tsv "$core" types | tail -n +2 >names
	for source in '' dwarf:; do
		sed "s/.*/sizeof char\\ntype \"$source&\"/" names | { "$COREWALK" --format tsv "$core" 2>/dev/null || true; } |
			awk -F '\t' '$1 == "value" { type++ } NF == 6 && $1 != "field" { print type, $6 "::" $1 "\t" $2 }' | sort -u >"offsets$source"
	done
	LC_ALL=C join -t $'\t' offsets offsets'dwarf:' >both
	[ "$(wc -l <both)" -gt 1000 ] || fail "only $(wc -l <both) members are in both"
	equal "$(awk -F '\t' '$2 != $3' both)" ''
	expect 0 "$core" print 'heap->_policy'
	contains "$out" G1Policy
}

run_tests "$@"

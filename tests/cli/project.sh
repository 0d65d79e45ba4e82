#!/bin/bash
# The docs say what the code does, and layers include only downwards.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core=''

test_layers_include_only_downwards() {
	local layers=(base model dump capture types pointers vm native openj9 hotspot heapfile analyses session pages) index above
	cd "$COREWALK_SOURCE"
	for index in "${!layers[@]}"; do
		above=$(IFS='|' && echo "${layers[*]:index+1}|browser|cli")
		equal "$(grep -rE "#include \"(${above#|})/" "engine/${layers[index]}")" ''
	done
	equal "$(grep -rE '#include "(openj9|hotspot|heapfile/[a-z]+)/' engine/{analyses,pages} tui)" ''
	equal "$(grep -rl 'curses.h' engine tui/{browser,cli})" tui/browser/terminal.c
}

# Besides each processor's own files, only the list of them, their names and the numbers of ELF's notes may name one.
test_no_shared_file_knows_a_processor() {
	local own='^engine/(vm/(x86|aarch64|ppc64|s390x)/|hotspot/ports/|openj9/threads/ports\.c)'
	local lists='^engine/(vm/processor\.[ch]:.*cw_x86_64|vm/processor\.c:.*&cw_|dump/dump\.c|(dump|capture)/notes\.c:.*NT_)'
	local named='x86|X86|i386|aarch64|[aA]64_|ppc|s390|\bEM_[A-Z0-9]|CS_ARCH_|port->(linked|chained)' found
	cd "$COREWALK_SOURCE"
	found=$(grep -rE --include='*.[ch]' "$named" engine tui | sed -E 's,/\*.*|: \* .*,,' | grep -E ":.*($named)")
	contains "$found" engine/hotspot/ports/aarch64.c
	equal "$(grep -vE "$own|$lists" <<<"$found")" ''
}

# What a page may reach besides the installed headers: subjects that the library does not offer, and never the inside of
# one that it does.
test_pages_use_the_installed_headers() {
	local reached not_offered='^(pages|analyses|base|native|heapfile/heap_file.h|pointers/render.h|vm/(accounts|bytecode|machine_code|processor|records|upheaval|classfile/class_file).h'
	not_offered+='|dump/(captured|open|scan|mapping|mapped_files).h|corewalk.h)'
	cd "$COREWALK_SOURCE/engine"
	reached=$(find pages -name '*.c' -print0 | xargs -0 cat | grep '^#include "' | sort -u | cc -MM -MG -I. -x c - |
		grep -oE '[a-z0-9_/]+\.h' | sort -u)
	contains "$reached" model/objects.h
	equal "$(grep -vxFf public-headers <<<"$reached" | grep -vE "$not_offered")" ''
}

test_only_analyses_of_memory_see_below_the_model() {
	cd "$COREWALK_SOURCE/engine/analyses"
	equal "$(grep -rlE '#include "(model/source.h|dump/(dump|reader).h|(types|pointers|vm|native)/)' . |
		grep -vE '^./(whatis|memory|crash|offheap|map|expressions|classes/(footprint|method_search)|graph/check|growth/(growth|memory).c|limits|verdict|threads/processor_time.c)')" ''
}

test_every_limit_and_command_is_in_the_docs() {
	local name value
	cd "$COREWALK_SOURCE"
	while read -r _ name value; do
		contains "$(<docs/limits.md)" "\`$name\` | $((${value//UINT64_C/})) |"
	done < <(grep '^#define CW_LIMIT' engine/base/limits.h)
	while read -r name; do
		contains "$(<docs/commands.md)" "\`$name"
	done < <(grep -rhoP '^\t\{"\K[a-z]+(?=", ")' engine/pages --include='*.c' --exclude={aliases,collections}.c)
}

run_the_guide() {
	sed -n 's/^\$ corewalk core //p' "$COREWALK_SOURCE/docs/jobs.md" | sed 's/ *#.*//' | tr -d "'" >commands
	[ "$(wc -l <commands)" -gt 20 ] || fail "the guide has no commands"
	[ "$1" = openj9 ] || sed -i '/^allocations/d' commands
	if [ "$1" = openj9 ]; then
		# The stored cores hold no machine code.
		sed -i '/--native/d' commands
		expect 3 "$core" stack main --native
		contains "$err" 'native frames stop'
	fi
	expect 0 "$core" -cmdfile commands
}

test_the_guide_on_hotspot() {
	need core hotspot-core local G1 crash
	run_the_guide hotspot
}

test_the_guide_on_openj9() {
	need core stored crash core
	run_the_guide openj9
}

run_tests "$@"

#!/bin/bash
# Compiled and running frames: a small share of tests/every-instruction, and objects that the compiler removed.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core=''

step() {
	local ended=0
	"$COREWALK_SOURCE/tests/every-instruction" "$@" >steps.txt 2>&1 || ended=$?
	[ "$ended" != 77 ] || skip "$(tail -n 1 steps.txt)"
	[ "$ended" = 0 ] || fail "$(<steps.txt)"
}

test_each_instruction_of_a_compiled_loop() {
	step --jdk 25 --mode c2 --program Step
}

test_some_instructions_of_the_interpreter() {
	step --jdk 8 --mode interpreted --program Step --sample 11
}

test_some_instructions_of_throwing_and_deoptimising() {
	step --jdk 17 --mode c2 --program Relay --stride 500
}

# removed_local NAME VALUES: the answer in $out labels that local.
removed_local() {
	contains "$(grep -P "^\d+\t$1\t" <<<"$out")" $'\teliminated\tlocal\t\tMerged$Point {'"$2}, scalar-replaced"
}

test_scalar_replaced_locals_are_labelled() {
	need core hotspot-core 25 Serial Merged
	expect 0 --format tsv "$core" slots main
	removed_local merged '41, 42'
	removed_local plain '43, 44'
	contains "$out" '"last"'
}

# Before JDK 22, a removed object has no flag before its class, and objects that merge are not removed.
test_scalar_replaced_locals_of_older_releases() {
	need core hotspot-core 8 Serial Merged
	expect 0 --format tsv "$core" slots main
	removed_local plain '43, 44'
}

run_tests "$@"

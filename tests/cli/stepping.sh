#!/bin/bash
# A small share of tests/every-instruction.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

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
	step --jdk 17 --mode c2 --program Relay --stride 400 --sample 11
}

run_tests "$@"

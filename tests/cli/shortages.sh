#!/bin/bash
# What the first screen says of shortages, without a walk of the heap. tests/incidents checks `summary --full`.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
folder=''

test_a_limit_that_is_reached_needs_no_walk() {
	need folder incident DirectLimit 25
	expect 0 --format tsv "$folder/core" summary
	contains "$out" $'finding\tDirect memory is full (10M of 10M)\n'
	contains "$out" $'exhausted\tdirect-memory'
}

test_the_evidence_leads_to_the_error() {
	need folder incident DirectLimit 25
	expect 0 "$folder/core" summary --full
	contains "$out" 'it is kept by DirectLimit.failure'
}

test_a_process_that_has_recovered_gets_no_alarm() {
	need folder incident Recovered 17
	expect 0 --format tsv "$folder/core" summary
	lacks "$out" $'finding\t'
	expect 0 --format tsv "$folder/core" summary --full
	lacks "$out" $'finding\t'
}

test_a_huge_request_is_named_and_nobody_is_blamed() {
	need folder incident HugeArray 17
	expect 0 "$folder/core" summary
	contains "$out" 'One allocation of 900M (byte[]) was too large'
	lacks "$out" catalogue
}

run_tests "$@"

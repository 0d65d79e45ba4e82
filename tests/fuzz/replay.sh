#!/bin/bash
# Replays the inputs of regressions/, each of which once broke something or comes close to a limit.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core=

replay() {
	local target
	for target in "$@"; do
		FUZZ_TARGET=$target FUZZ_CORE=$core "$(dirname "$COREWALK")/tests/fuzz-harness" -timeout=60 \
			"$COREWALK_SOURCE/tests/fuzz/regressions/$target"/* >log 2>&1 || fail "$target: $(tail -n 40 log)"
	done
}

test_fuzzed_inputs_on_hotspot() {
	need core hotspot-core local G1 idle
	replay expression structs
}

test_fuzzed_inputs_on_openj9() {
	need core stored gencon core
	replay class
}

test_fuzzed_malloc_records() {
	need core malloc-core history '' 7 600
	replay malloc
}

test_fuzzed_heap_dumps() {
	replay hprof phd
}

run_tests "$@"

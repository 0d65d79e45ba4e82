#!/bin/bash
# malloc's blocks in cores of a C program, against what the program and glibc say of them.
#
# COREWALK_GLIBCS may name more releases of glibc: folders that each hold one, such as an unpacked libc6 package or the
# sysroot of conda-forge's sysroot_linux-64.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
core=''

# history [QUIRK]: leaves $core, with the program's own files in $truth. $glibc is a folder as above, or empty.
history() {
	need core malloc-core history "${glibc:-}" 7 30000 "$@"
	truth=$(dirname "$core")
}

column_sum() {
	awk -F '\t' -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i; next } { sum += $c } END { printf "%.0f\n", sum }' <<<"$out"
}

agrees_with_glibc() {
	local by used free excess
	read -r used free <"$truth/totals"
	for by in arena size; do
		expect 0 --format tsv "$core" malloc --by "$by"
		equal "$(column_sum free)" "$free"

		# glibc 2.43 counts a few bytes too many each time that it resizes a mapped block.
		excess=$((used - $(column_sum used)))
		((excess >= 0 && excess < 4096)) || fail "glibc counts $excess more bytes as used"
	done

	expect 0 --format tsv "$core" blocks
	cut -f 1 <<<"$out" | sort >used
	equal "$(sort "$truth/held" | comm -23 - used)" ''

	# All that is used and not held is glibc's own, for each thread: none of the many cached blocks is among it.
	[ "${1:-}" = heaps ] || [ "$(sort "$truth/held" | comm -13 - used | wc -l)" -lt 20 ] || fail "freed blocks count as used"
	expect 0 "$core" check
}

test_totals_and_blocks() {
	local quirk
	for glibc in '' ${COREWALK_GLIBCS:-}; do
		for quirk in '' pieces foreign heaps; do
			history $quirk
			agrees_with_glibc $quirk
		done
	done
}

test_a_program_with_glibc_linked_in() {
	glibc=static
	history
	agrees_with_glibc
}

test_an_overrun_header_is_passed_and_reported_with_its_neighbours() {
	local spoiled before
	history overrun
	read -r spoiled before <"$truth/spoiled"
	expect 3 --format tsv "$core" check
	contains "$out" $'error\t'"the header of the malloc block at $spoiled is broken (0x4141414141414141)"
	contains "$out" "it follows the block of 20,008 bytes at $before"
	contains "$out" "the next sound one is the block of 20,008 bytes at $(printf 0x%x $((spoiled + 20016)))"

	expect 3 --format tsv "$core" blocks
	equal "$(sort "$truth/held" | comm -23 - <(cut -f 1 <<<"$out" | sort))" ''
	expect 3 "$core" whatis "$spoiled"
	contains "$out" damage
}

test_broken_lists_are_reported() {
	local quirk spoiled
	for quirk in 'stale has a broken link' 'twice freed twice' 'unlinked has a broken link'; do
		history "${quirk%% *}"
		read -r spoiled _ <"$truth/spoiled"
		expect 3 --format tsv "$core" check
		contains "$(grep -F "$spoiled" <<<"$out")" "${quirk#* }"
		equal "$(wc -l <<<"$out")" 2
	done
}

test_the_walk_goes_on_after_zeroed_pages() {
	history
	local header
	header=$(readelf -lW "$core" | awk '$1 == "LOAD" && $3 ~ /[048c]000000$/ && $7 == "RW" { print $2; exit }')
	cp "$core" holed
	dd if=/dev/zero of=holed bs=4096 seek=$((header / 4096 + 100)) count=50 conv=notrunc status=none
	expect 3 --format tsv holed malloc
	contains "$err" 'is counted neither as used nor as free'
	[ "$(column_sum used)" -gt $(($(cut -d ' ' -f 1 "$truth/totals") - 300000)) ] || fail "the walk did not go on"
}

test_whatis_and_hex_know_blocks() {
	local block
	history
	block=$(head -n 1 "$truth/held")
	expect 0 --format tsv "$core" whatis "$block + 1"
	contains "$out" $'allocation\t'"$(printf 0x%x $((block - 8)))"
	expect 0 "$core" hex "$block - 16" 32
	contains "$out" 'malloc block'

	expect 0 --format tsv "$core" blocks --state cached
	expect 0 "$core" whatis "$(sed -n '2s/\t.*//p' <<<"$out")"
	contains "$out" "thread's cache"
}

run_tests "$@"

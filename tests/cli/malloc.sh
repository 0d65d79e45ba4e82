#!/bin/bash
# malloc's blocks and their owners, against what the programs and glibc say of them.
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
		for quirk in '' pieces foreign heaps perturbed; do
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

test_fragmentation_is_told_from_a_leak() {
	history scattered
	expect 0 --format tsv "$core" summary --full
	contains "$out" 'Most memory is free, but not given back'
	expect 0 "$core" malloc
	contains "$out" 'Most of it is fragmentation'

	history
	expect 0 --format tsv "$core" summary --full
	lacks "$out" 'Most memory'
}

test_other_allocators_are_named() {
	local name library
	for name in jemalloc tcmalloc mimalloc; do
		library=$(find /usr/lib/*/ -maxdepth 1 -name "lib$name*.so.*" ! -name '*debug*' -print -quit)
		[ -n "$library" ] || skip "needs lib$name"
		need core malloc-core history "$library" 7 100
		expect 1 "$core" malloc
		contains "$err" "allocates with $name, whose blocks are not walked"
	done
}

# group KIND HOLDER: prints the count and the bytes of the first such row of `offheap` in $out, or whose remark has that.
group() {
	awk -F '\t' -v kind="$1" -v holder="$2" '$1 == kind && ($4 == holder || index($6, holder)) { print $2, $3; exit }' <<<"$out"
}

# roughly COUNT KIND HOLDER: a stale word may give a few of a leak's blocks an owner.
roughly() {
	local found
	read -r found _ < <(group "$2" "$3")
	((found <= $1 && found >= $1 * 95 / 100)) || fail "$found of $1 blocks are $2: $out"
}

test_owners_in_a_cpp_program() {
	need core malloc-core owners ''
	expect 0 --format tsv "$core" offheap
	equal "$(group library 'shop::shelves in program')" '1000 1000000'
	roughly 2000 unowned '200 bytes each: shop::Item'
	roughly 1000 unowned '200 bytes each: shop::Receipt'
	roughly 100 unowned '3,000 bytes each, part of a lost shop::Parcel'
	equal "$(group library 'shop::tills in program')" '4000 416000'
	contains "$(grep ^thread <<<"$out" | head -n 1)" $'\t30'

	expect 0 --format tsv "$core" blocks --size 1000
	expect 0 --format tsv "$core" path "$(sed -n '2s/\t.*//p' <<<"$out")"
	equal "$(wc -l <<<"$out")" 1001
	contains "$(sed -n 2p <<<"$out")" 'root: variable shop::shelves'

	expect 0 --format tsv "$core" blocks --size 200
	expect 0 "$core" path "$(sed -n '100s/\t.*//p' <<<"$out")"
	contains "$err" unowned
}

test_owners_in_a_jvm() {
	local jdk rows
	for jdk in local 8; do
		need core hotspot-core "$jdk" Serial Outside
		expect 0 --format tsv "$core" offheap
		equal "$(group direct-buffer Outside.buffers)" '10 2000000'
		equal "$(group dead-buffer 'awaits its cleaner')" '7 210000'
		equal "$(group mapped-buffer Outside.index)" '1 300000'
		equal "$(group long-field Outside.scratch)" '1 70008'
		contains "$(group long-field Outside.table)" '1 40'
		contains "$(group zlib Outside.streams)" '4 107'
		roughly 100 unowned '5,000 bytes each: "xxxx'
		contains "$(group zlib Outside.reader)" '1 7'
		contains "$(group dead-zlib 'awaits its cleaner')" '3 80'
		lacks "$out" Outside.slices
		lacks "$out" Outside.ended
	done

	expect 0 --format tsv "$core" blocks --size 390K-400K
	rows=$(sed -n '2s/\t.*//p' <<<"$out")
	expect 0 --format tsv "$core" path "$rows"
	equal "$(tail -n 3 <<<"$out" | cut -f 3)" $'static table\nrows\nthe word at +8'
	expect 0 --format tsv "$core" referrers "$rows"
	contains "$out" 'malloc block of 24 bytes'
}

test_an_open_arena_owns_dropped_segments() {
	need core hotspot-core 25 Serial Segments
	expect 0 --format tsv "$core" offheap
	equal "$(group memory-segment Segments.pages)" '2 100000'
	contains "$(group memory-segment Segments.arena)" '3 2100'
}

is_mostly_owned() {
	expect 0 --format tsv "$core" offheap
	equal "$(group direct-buffer Zoo.samples)" '1 1048576'
	awk -F '\t' '$1 == "unowned" { lost += $3 } $1 == "vm" { vm += $3 } END { exit !(lost < vm / 100) }' <<<"$out" ||
		fail "too much is unowned: $out"
}

test_little_of_an_idle_hotspot_is_unowned() {
	need core hotspot-core local G1 idle
	is_mostly_owned
}

test_little_of_an_idle_openj9_is_unowned() {
	need core stored gencon core
	is_mostly_owned
}

run_tests "$@"

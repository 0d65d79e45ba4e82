#!/bin/bash
# Dumps and commands as people bring them.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
# shellcheck source=tests/cli/cores.sh
. "$COREWALK_SOURCE/tests/cli/cores.sh"
core=''

small_core() {
	command -v gdb >/dev/null || skip "needs gdb"
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex starti -ex 'gcore core' /bin/true >/dev/null 2>&1 || true
	[ -s core ] || skip "gdb cannot take a core here"
	maps=$("$COREWALK" core maps)
}

test_packed_renamed_and_piped() {
	local packer
	small_core
	for packer in zstd gzip xz lz4; do
		"$packer" -c core >'mön core.txt' 2>/dev/null
		chmod 400 'mön core.txt'
		expect 0 'mön core.txt' maps
		equal "$out" "$maps"
		rm -f 'mön core.txt'
	done
	equal "$(gzip -c core | "$COREWALK" - maps)" "$maps"
	equal "$(stat -c %a "$XDG_CACHE_HOME/corewalk")" 700
	expect 0 cache
	contains "$out" 'core.txt'
	expect 0 cache clear
	contains "$out" empty
}

test_two_runs_at_once_and_a_full_disk() {
	small_core
	gzip -k core
	(ulimit -f 8 && expect 1 core.gz maps)
	"$COREWALK" core.gz maps >first &
	expect 0 core.gz maps
	wait $!
	equal "$out$(<first)" "$maps$maps"
}

test_archives() {
	small_core
	mkdir deep
	cp core deep/other
	(cd deep && tar -cPf ../escape.tar --transform 's,^,../,' other)
	expect 0 escape.tar maps
	equal "$out" "$maps"
	[ ! -e other ] && [ ! -e "$XDG_CACHE_HOME/corewalk/other" ]
	zip -q both.zip core deep/other
	expect 2 both.zip maps
	contains "$err" deep/other
	expect 0 -zip both.zip -core deep/other maps
	equal "$out" "$maps"
}

# jpackcore stores the core and each library under its full path, with a list of their names.
test_a_jpackcore_archive_lends_its_libraries() {
	command -v gdb >/dev/null || skip "needs gdb"
	cc -g -w -o program "$COREWALK_SOURCE/tests/programs/globals.c"
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex run -ex 'gcore core.dmp' ./program >/dev/null 2>&1 || true
	[ -s core.dmp ] || skip "gdb cannot take a core here"
	echo "$PWD/program" >excluded-files.txt
	zip -q packed.zip "$PWD/core.dmp" "$PWD/program" excluded-files.txt
	rm program core.dmp
	expect 0 -zip packed.zip print first.middle
	contains "$out" -7
}

test_files_of_other_kinds_are_named() {
	local kind
	: >empty
	printf 'JAVA PROFILE 1.0.2\0' >HPROF
	printf '\0\022portable heap dump' >PHD
	printf '0SECTION       TITLE subcomponent dump routine\n' >javacore
	printf '#\n# A fatal error has been detected by the Java Runtime Environment:\n' >hs_err
	printf 'MDMP\223\247\0\0' >minidump
	printf '\360\013\253\242\0\0\0\0' >big-endian
	printf '\317\372\355\376\7\0\0\1\3\0\0\0\4\0\0\0' >Mach-O
	for kind in empty HPROF PHD javacore hs_err minidump big-endian Mach-O; do
		mv "$kind" file
		expect 1 file summary
		contains "${err,,}" "${kind,,}"
		equal "$(wc -l <<<"$err")" 1
	done
	expect 1 /bin/true summary
	contains "$err" executable
	expect 1 missing summary
	contains "$err" 'No such file'
}

cut_short() {
	local share
	for share in 10 50 90 99; do
		cp --sparse=always "$core" cut
		truncate -s $(($(stat -c %s "$core") * share / 100)) cut
		expect 3 cut summary
		contains "$err" 'cut off'
		contains "$err" 'size limit'
	done
}

test_a_cut_openj9_core_says_so_and_takes_types_from_another() {
	need core stored gencon core
	cut_short
	truncate -s 30M cut
	"$COREWALK" --types "$core" cut print '(J9Class *)0x41800' >class 2>/dev/null || true
	contains "$(<class)" 2573637990
}

test_a_cut_hotspot_core_says_so() {
	need core hotspot-core local G1 idle
	cut_short
}

test_a_member_gone_from_the_type_data_costs_only_what_needs_it() {
	need core hotspot-core local G1 idle
	LC_ALL=C sed 's/_last_Java_sp\x00/_last_Java_xx\x00/g' "$core" >newer
	expect 0 newer histogram
	expect 3 newer stack hot
	contains "$err" _last_Java_sp
}

# refused STATUS WORDS ARGUMENT...: the caps are far above what a refusal needs, and far below what going on would.
refused() {
	local ended=0
	(
		is_sanitized || ulimit -d 200000
		exec timeout 120 "$COREWALK" "${@:3}"
	) >printed 2>said || ended=$?
	contains "$(<said)" "$2"
	equal "$ended $(wc -l <said)" "$1 1"
}

test_limits_on_archives() {
	small_core
	cp core nested
	for _ in 1 2 3 4 5 6; do
		tar -cf outer nested && mv outer nested
	done
	refused 1 'deeper than the limit of 4' nested maps
	: >empty
	yes empty | head -n 100001 | tar -czf many.tgz --hard-dereference -T -
	refused 1 'more files than the limit of 100000' many.tgz maps
	expect 0 cache
	lacks "$out" unfinished
}

test_the_limit_on_unpacked_size() {
	truncate -s 5T huge 2>/dev/null || skip "needs a file system with large sparse files"
	tar -cSf huge.tar huge
	refused 1 'unpacks to more than the limit of 4T' huge.tar maps
}

# An e_phnum of 0xffff leaves the count to sh_info in the first section header, which is put at offset 64.
test_the_limit_on_segments() {
	small_core
	printf '\100\0\0\0\0\0\0\0' | dd of=core bs=1 seek=40 conv=notrunc status=none
	printf '\377\377' | dd of=core bs=1 seek=56 conv=notrunc status=none
	printf '\377\377\377\177' | dd of=core bs=1 seek=108 conv=notrunc status=none
	refused 1 'more segments than the limit of 4000000' core maps
}

test_limits_on_commands() {
	small_core
	refused 2 'deeper than the limit of 200' core print "$(printf '(%.0s' {1..5000})1"
	refused 2 'deeper than the limit of 64' core sizeof "int$(printf '*%.0s' {1..5000})"
	refused 2 'longer than the limit of 65536' core print "$(printf '1+%.0s' {1..40000})1"
	refused 2 'longer than the limit of 65536' core < <(yes 1+ | tr -d '\n')
	refused 2 'limit of 4G' core hex 1000 0x7fffffffffff
	refused 2 'from 1 to 256' --jobs 257 core maps
}

test_the_limit_on_names() {
	need_tangle
	refused 3 'cut at the limit of 65535' "$core" properties tangle
}

test_results_do_not_depend_on_the_threads() {
	local command
	need core hotspot-core local Serial idle
	for command in 'histogram --retained' objects 'find session-' 'referrers Zoo.chain' dominators map; do
		equal "$("$COREWALK" --jobs 1 --format tsv "$core" "$command" | cksum)" "$("$COREWALK" --jobs 7 --format tsv "$core" "$command" | cksum)"
	done
}

test_dump_text_stays_text() {
	local format
	need core hotspot-core local G1 idle
	printf '%s\n' 'object Zoo.samples --items' 'string Zoo.samples["controls"]' 'object Zoo.samples["controls"]' 'whatis Zoo.samples["controls"]' 'objects java.lang.String' \
		'print Zoo.samples["lone-surrogate"]' 'hex Zoo.samples["controls"].value' threads >commands
	for format in text tsv json; do
		expect 0 --format "$format" "$core" -cmdfile commands
		contains "$out" '31mred'
		equal "$(LC_ALL=C tr -d '\t\n -~\200-\377' <<<"$out" | wc -c)" 0
	done
	equal "$(jq -r .complete <<<"$out" | sort -u)" true
	expect 0 "$core" map --svg map.svg
	contains "$(<map.svg)" '</svg>'
}

test_old_habits() {
	need core stored gencon core
	local pair
	for pair in '!j9object 0xfa0436f0=object fa0436f0' '!J9VMThread 0x15200=print (J9VMThread *)0x15200' '!stackslots 0x0000000000015200=slots main' \
		'info class=histogram' '!threads=threads' '!j9x 0x15200,4=hex 15200 32 --group 8' 'x/2wx 15200=hex 15200 8 --group 4' '!coreinfo=summary' \
		'info thread *=stack --native' '!classforname java/lang/Str*=classes java.lang.Str*' '!monitors deadlock=deadlocks' 'jhisto=histogram'; do
		equal "$("$COREWALK" -core "$core" "${pair%%=*}" 2>&1)" "$("$COREWALK" "$core" "${pair#*=}" 2>&1)"
	done
	expect 2 "$core" '!snapformat'
	contains "$err" 'not supported'
}

test_command_files_and_output_files() {
	small_core
	printf '\xef\xbb\xbf# a comment\r\n\r\nMAPS\r\n' >commands
	expect 0 --format tsv -core core -cmdfile commands -outfile result
	equal "$(<result)" "$("$COREWALK" --format tsv core maps)"
	expect 1 -core core -cmdfile commands -outfile result
	expect 0 -core core -cmdfile commands -outfile result -append
	expect 2 core no-such-command
	expect 1 core hex 0x10
}

run_tests "$@"

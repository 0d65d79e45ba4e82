#!/bin/bash
# --baseline and `growth`, on two dumps of one process.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
pair='' other='' before='' after=''

# compare BEFORE AFTER ARGUMENT...: of files in the folder $pair.
compare() {
	expect 0 --format tsv --baseline "$pair/$1" "$pair/$2" "${@:3}"
}

# grew NAME ENTRIES LEAST MOST: the row has that many more entries, and between so many more kilobytes.
grew() {
	local growth count_before count_after
	read -r growth count_before count_after < <(name=$1 awk -F '\t' '$1 == ENVIRON["name"] { print $4, $5, $6 }' <<<"$out") ||
		fail "no row is named $1: $out"
	equal "$1: $((count_after - count_before))" "$1: $2"
	((growth >= $3 * 1024 && growth <= $4 * 1024)) || fail "$1 grew by $growth bytes"
}

sum_of_growth() {
	awk -F '\t' 'NR > 1 { sum += $4 } END { print sum }' <<<"$out"
}

check_holders() {
	compare "$1" "$2" growth --by holder
	equal "$err" ''
	contains "$(sed -n 2p <<<"$out")" 'ManyGrowths.accounts[*].history'
	grew 'ManyGrowths.accounts[*].history' 40000 4375 4600
	grew 'ManyGrowths.retries' 3000 1523 1560
	grew 'ManyGrowths.books.byId' 3000 1725 1745
	grew 'ManyGrowths.chain' 4000 1340 1350
	grew 'ManyGrowths.byNumber[4242]' 2000 1015 1030
	grew 'ManyGrowths.byTenant[ManyGrowths$Tenant(id=7)]' 1500 760 775
	grew 'ManyGrowths.sessions[*]["views"]' 1000 505 515
	grew 'ManyGrowths.journal' 0 600 1200
	grew 'ThreadLocal ManyGrowths.perThread on thread "main"' 1200 610 620
	grew "$3 of ManyGrowths.main on thread \"main\"" 2500 1270 1290
	contains "$(grep -F ManyGrowths.cached <<<"$out")" 'held softly'
	lacks "$out" ManyGrowths.hours
	lacks "$out" ManyGrowths.walked
	lacks "$out" LinkedList
	lacks "$out" ManyGrowths.shelves
	lacks "$out" Page
}

test_holders_in_every_pair_of_kinds() {
	need pair incident ManyGrowths local
	check_holders baseline.core core 'local `pending`'
	check_holders baseline.hprof heap.hprof 'a local ArrayList'
	check_holders baseline.core heap.hprof 'a local ArrayList'
	check_holders baseline.hprof core 'local `pending`'
}

test_views_of_the_heap_add_up_alike() {
	local by_class
	need pair incident ManyGrowths local
	compare baseline.hprof heap.hprof growth
	equal "$(head -n 1 <<<"$out")" $'name\tbefore\tafter\tgrowth\tcount_before\tcount_after\taddress\tcounted\tdetail'
	cut -f 4 <<<"$out" | tail -n +2 | sort -c -n -r
	grew 'ManyGrowths$Order' 3000 46 47
	grew 'ManyGrowths$$Lambda' 1000 15 16
	grew 'jdk.proxy.$Proxy' 500 7 8
	by_class=$(sum_of_growth)

	compare baseline.hprof heap.hprof growth --by holder
	equal "$(sum_of_growth)" "$by_class"
	compare baseline.hprof heap.hprof growth --by loader
	equal "$(sum_of_growth)" "$by_class"
	compare baseline.hprof heap.hprof summary
	contains "$out" $'heap_growth\t'"$by_class"
}

test_summary_leads_to_the_object() {
	need pair incident GrowingCart local
	gzip -1 <"$pair/baseline.hprof" >earlier.gz
	expect 0 --format tsv "$pair/core" summary --baseline earlier.gz
	contains "$out" $'finding\t`GrowingCart.carts["guest"]` grew by 30,000 entries'
	expect 0 "$pair/core" "$(awk -F '\t' '$1 == "finding_link" { print $2; exit }' <<<"$out")" --limit 3
	contains "$out" '31,000 items'
}

test_a_dump_beside_itself_has_not_grown() {
	local view
	need pair incident GrowingCart local
	for view in class holder loader thread memory; do
		compare core core growth --by "$view"
		equal "$(tail -n +2 <<<"$out")$err" ''
	done
	compare core core summary
	lacks "$out" finding
}

test_doubtful_pairs() {
	need pair incident GrowingCart local
	compare heap.hprof baseline.hprof growth
	contains "$err" 'look swapped'
	compare core baseline.core summary
	contains "$err" swapped
	lacks "$out" finding

	need other incident ManyGrowths local
	expect 0 --baseline "$other/baseline.core" "$pair/heap.hprof" summary
	contains "$err" 'different programs: the baseline ran ManyGrowths, and this one GrowingCart'
	contains "$out" '(a guess)'
}

test_bad_baselines() {
	need pair incident GrowingCart local
	expect 2 "$pair/core" growth
	contains "$err" '--baseline DUMP'
	expect 1 --baseline absent "$pair/core" threads
	contains "$err" 'cannot read the baseline absent'

	# It is opened only by what needs it.
	echo 'no dump' >notes
	expect 0 --baseline notes "$pair/core" threads
	expect 1 --baseline notes "$pair/core" growth
	contains "$err" 'baseline: notes is not a core'
	expect 3 --baseline notes "$pair/core" summary
	contains "$err" 'the heaps were not compared'
	expect 1 --baseline notes "$pair/core" export hprof notes --overwrite
	expect 1 --baseline notes "$pair/core" -outfile notes -overwrite threads
	equal "$(<notes)" 'no dump'

	head -c 9000000 "$pair/baseline.hprof" >short.hprof
	expect 3 --baseline short.hprof "$pair/heap.hprof" growth --by holder
	contains "$err" 'warning: baseline: '
}

test_openj9() {
	need before stored gencon core
	need after stored oom core
	expect 0 --format tsv --baseline "$before" "$after" growth --by holder
	grew Zoo.leak 25771 27000 28500
	expect 0 --baseline "$after" "$before" growth
	contains "$err" 'may be swapped'
}

run_tests "$@"

#!/bin/bash
# SQL and the table of instances, held to what Shop.java computed and to the other commands.
# shellcheck source=tests/support/lib.sh disable=SC2016
. "$(dirname "$0")/../support/lib.sh"
core='' dump='' rows=''
tab=$'\t'

shop() {
	need core hotspot-core local G1+hprof Shop
	dump=$core hprof=${core%/*}/heap.hprof
}

# ask SQL [STATUS]: leaves the rows in $rows, with spaces between their cells.
ask() {
	expect "${2:-0}" --format tsv "$dump" query "$1"
	rows=$(sed 1d <<<"$out" | tr '\t' ' ')
}

gives() {
	ask "$1"
	equal "$rows" "$(printf '%s\n' "${@:2}")"
}

refuses() {
	expect "$1" "$dump" query "$2"
	contains "$err" "$3"
}

computed() {
	sed -n "s/^$1$tab//p" "${core%/*}/output.txt" | tr '\t' ' '
}

check_orders() {
	gives 'SELECT state, count(*), sum(cents) FROM "Shop$Order" GROUP BY state' "$(computed state)"
	gives 'SELECT state, count(*), sum(cents) FROM "Order" GROUP BY 1 ORDER BY 1 DESC' "$(computed state | tac)"
	gives 'SELECT state, count(*), sum(cents) FROM "Order" GROUP BY +state' "$(computed state)"
	gives "SELECT field(this, 'customer.country'), count(*) FROM \"Order\" WHERE state = 'FAILED' GROUP BY 1" "$(computed failed)"
	gives "SELECT c.country, count(*) FROM \"Order\" o JOIN Customer c ON c.this = o.customer WHERE state = 'FAILED' GROUP BY 1" \
		"$(computed failed)"
	gives "SELECT c.country, count(*) FROM Customer c LEFT JOIN \"Order\" o ON o.customer = c.this AND state = 'FAILED'
		WHERE o.this NOT NULL GROUP BY 1" "$(computed failed)"
	gives "SELECT count(*), sum(key = field(value, 'id')) FROM items(ref(class('Shop'), 'orders'))" '2000 2000'
	gives 'SELECT count(voucher), sum(voucher = id + 1000), max(class_of(voucher)) FROM "Order"' '1000 1000 java.lang.Long'
	gives "SELECT count(*) FROM \"Order\" WHERE id IN ('1', 2.0, 3, ' 4', '5', 6.0, 7.5, 'x')" 6
	gives 'SELECT level, count(*) FROM Reading GROUP BY level ORDER BY level LIMIT 2' '-1 10000' '0 1'
}

check_values() {
	gives 'SELECT "Shop$Item.size", size, weight, shelf, title, length_of(title) FROM Book WHERE weight = 0.1' \
		"1 2 0.1 b café 😀 it's 12"
	gives "SELECT scale FROM Atlas WHERE title = 'café 😀 it''s'" NaN
	gives 'SELECT size, count(*) FROM "Item+" GROUP BY 1' '1 3'
	gives 'SELECT retained_set(this) - sum(size_of(this)) = max(size_of(shared)), sum(retained(this)) < 200 FROM Twin' '1 1'
	gives 'SELECT retained_set(this) = 2 * max(size_of(this)) FROM Twin WHERE next NOT NULL OR shared IS NULL' 1
	gives 'SELECT count(*) FROM Twin WHERE dominator(next) = this' 1
	gives 'SELECT via, count(*) FROM Twin t, references_of(t.this) GROUP BY 1' 'next 1' 'shared 2'

	expect 0 --format tsv "$dump" objects Book --subclasses --fields
	equal "$(head -n 1 <<<"$out" | tr '\t' '\n' | sort | xargs)" 'Shop$Item.size address shelf size this.size title weight'
	expect 0 --format tsv "$dump" objects Order --fields
	local listed
	listed=$(sed 1d <<<"$out" | cut -f 1,3- | tr '\t' ' ')
	gives 'SELECT * FROM "Order"' "$listed"
}

# The same objects as `objects` lists, whether they are walked to, looked up or asked for by range or class.
check_objects() {
	local all middle size class
	expect 0 --format tsv "$dump" objects
	all=$(sed 1d <<<"$out" | tr '\t' ' ')
	gives 'SELECT * FROM objects' "$all"
	read -r middle size class < <(sed -n 20000p <<<"$all")
	gives "SELECT * FROM objects WHERE address IN ($middle, $middle + 4, 0)" "$middle $size $class"
	gives "SELECT * FROM objects WHERE address > $middle LIMIT 3" "$(sed -n 20001,20003p <<<"$all")"
	gives "SELECT count(*) FROM objects WHERE address < $middle" 19999
	gives "SELECT count(*) FROM objects WHERE class = $class" "$(grep -c " $class\$" <<<"$all")"
	gives 'SELECT count(*) FROM histogram h WHERE count != (SELECT count(*) FROM objects o WHERE o.class = h.class)' 0

	ask 'SELECT class_object FROM classes WHERE name = '\''java.lang.Thread'\'
	for middle in "$middle" "$rows"; do
		expect 0 --format tsv "$dump" referrers "$middle"
		gives "SELECT address, via FROM referrers($middle) WHERE address NOT NULL" \
			"$(awk -F '\t' 'NR > 1 && $2 != "root" { print $1, $3 }' <<<"$out")"
	done
}

# The questions of the guide, in its order, each with the start of its first row. $1 is the status of those on interfaces.
check_guide() {
	local statement index=0 starts=("$(computed state | head -n 1)" 'file  /orders/17 7 ' 'customer-49? Shop$Customer name 0x'
		'100000 20 ' '20 1 200' 'session-' 'application/json 500' '12345 0x' '12345 2 0x' 'SELECT 0 0x' 'idle 0 0x'
		'session-? 2026-03-01 10:15:30 user alice-' 'session-2 ' 'java.util.HashMap 20 200' 'byte\[\] ')
	while read -r statement; do
		if [[ $statement == *Map+* ]]; then ask "$statement" "$1"; else ask "$statement"; fi
		# shellcheck disable=SC2053
		[[ $rows == ${starts[index]}* ]] || fail "$statement gives ${rows:0:300}"
		index=$((index + 1))
	done < <(sed -n '/^```sql/,/^```$/p' "$COREWALK_SOURCE/docs/queries.md" | grep -v '^```' | tr '\n;' ' \n' | grep SELECT)
	equal "$index" 15
}

test_a_core() {
	shop
	check_orders
	check_values
	check_objects
	check_guide 0
	gives 'SELECT class_of(this) FROM "Priced+" ORDER BY 1' 'Shop$Atlas' 'Shop$Book' 'Shop$Fee'
	expect 0 --format tsv "$dump" objects Taxed --subclasses
	equal "$(wc -l <<<"$out")" 3
}

test_a_heap_dump() {
	shop
	ask 'SELECT count(*) FROM "java.util.Map+" WHERE length_of(this) > 10'
	local maps=$rows
	dump=$hprof
	check_orders
	check_values
	check_objects
	check_guide 3

	ask 'SELECT count(*) FROM "java.util.Map+" WHERE length_of(this) > 10' 3
	equal "$rows" "$maps"
	refuses 3 'SELECT * FROM "Priced+"' 'may be an interface'
	expect 3 "$dump" objects Priced --subclasses
	refuses 1 'SELECT * FROM maps' 'needs a core'
}

test_openj9() {
	need dump stored gencon core
	check_objects
	gives "SELECT count(*) > 0, sum(class_of(this) NOT LIKE '%Map%' AND class_of(this) LIKE 'java.util.%List') FROM \"java.util.Map+\"" '1 0'
	gives 'SELECT (SELECT count(*) FROM "java.lang.CharSequence+") > (SELECT count(*) FROM String)' 1
	gives "SELECT count(*) FROM threads t JOIN \"java.lang.Thread+\" o ON o.this = t.object WHERE t.name = 'main' AND o.name = 'main'" 1
}

test_phd() {
	local files=("${COREWALK_SHARED:-$COREWALK_SOURCE/../shared}"/phd/*.phd)
	dump=${files[0]}
	[ -f "$dump" ] || skip "no PHD file is stored here"
	gives 'SELECT (SELECT count(*) FROM "java.lang.Object[]" a, references_of(a.this) r WHERE class_of(r.address) = class_of(s)) =
		(SELECT count(*) FROM String, referrers(this) r WHERE class_of(r.address) = class_of(a))
		FROM (SELECT max(this) AS s FROM String), (SELECT max(this) AS a FROM "java.lang.Object[]")' 1
	refuses 1 'SELECT value_of(this) FROM String' 'only sizes and references'
}

test_pages_are_tables() {
	shop
	local page
	for page in threads stack classes roots statics maps; do
		expect 0 --format tsv "$dump" "$page"
		gives "SELECT * FROM $page" "$(sed 1d <<<"$out" | tr '\t' ' ')"
	done
	expect 0 --format json "$dump" query 'SELECT this, this + 0 AS same, sum(this) AS sum, 0.5 AS same, NULL AS none FROM Fee'
	equal "$(jq -c '.rows[0] | map_values(type)' <<<"$out")" \
		'{"this":"string","same":"string","sum":"number","same:2":"number","none":"null"}'

	expect 0 "$dump" query $'SELECT 1 AS "\e[2J"'
	lacks "$out" $'\e'
	gives $'SELECT 1 +\n1' 2
}

test_quotes_survive() {
	shop
	local statement="SELECT title || ' \\ \" ' AS \"a b\" FROM \"Shop\$Book\" WHERE (' ' || size > ' ') AND title LIKE '%it''s'"
	local answer="a b"$'\n'"café 😀 it's \\\\ \" "
	expect 0 --format tsv "$dump" query "$statement"
	equal "$out" "$answer"
	expect 0 --format tsv "$dump" <<<"query $statement; --limit 5"
	equal "$out" "$answer"
	expect 0 --format tsv "$dump" query SELECT 'count(*)' FROM '"Shop$Order"' WHERE "state = 'FAILED'" --limit 1
	contains "$(computed state)" "FAILED ${out#*$'\n'} "
	expect 0 --format tsv "$dump" <<<"query \"SELECT 'x' AS \\\"y\\\"\" --limit 1"
	equal "$out" y$'\n'x

	expect 0 "$dump" <<<"mark book query $statement"
	expect 0 --format json "$dump" marks
	expect 0 --format tsv "$dump" "$(jq -r '.rows[0].command' <<<"$out")"
	equal "$out" "$answer"
}

test_mistakes_are_placed() {
	shop
	refuses 1 'SELECT id, stat FROM "Order"' 'at character 12: no column named stat; did you mean state?'
	refuses 1 $'SELECT *\n  FROM "Ordr"' 'at line 2, character 8: no class named Ordr; did you mean Shop$Order'
	refuses 1 'SELECT * FROM thraeds' 'did you mean threads?'
	refuses 1 'SELECT sizeof(this) FROM Fee' 'at character 8: no function named sizeof; did you mean size_of'
	refuses 1 "SELECT field(this, 'customer.contry') FROM \"Order\"" 'at character 20: Shop$Customer has no field named contry; did you mean country?'
	refuses 1 'SELECT * FROM "Order" WHERE state = "NEW"' 'single quotes'
	refuses 1 'SELECT size_of(12)' 'not the address'
	refuses 2 'SELECT * FROM java.util.HashMap' 'double quotes'
	refuses 2 'SELECT * FORM threads' 'did you mean FROM?'
	refuses 2 "SELECT 'a" 'at character 8: this quote is never closed'
	refuses 2 'SELECT * FROM properties, Properties' 'cannot tell'
	refuses 0 "SELECT field(this, 'title') FROM Fee" 'NULL throughout'
}

test_nothing_else_is_read_or_written() {
	shop
	local statement
	for statement in "ATTACH 'made' AS other" "VACUUM INTO 'made'" "SELECT load_extension('./made')" 'CREATE TABLE t(x)' \
		"PRAGMA temp_store_directory = '.'" "EXPLAIN PRAGMA temp_store_directory = '.'" 'SELECT * FROM pragma_database_list' \
		'WITH a AS (SELECT 1) DELETE FROM Fee' "WITH a AS (SELECT 1) UPDATE sqlite_master SET name = 'x'"; do
		refuses 2 "$statement" 'can only read'
	done
	refuses 2 "SELECT 1; VACUUM INTO 'made'" 'one statement'
	refuses 1 'SELECT * FROM marks' 'named marks'
	equal "$(ls)" ''
}

test_a_large_sort_spills_into_the_cache() {
	shop
	local query spilt=''
	"$COREWALK" "$dump" query 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
		SELECT CASE WHEN i < 600 THEN zeroblob(100000) END FROM n ORDER BY -i' >/dev/null 2>&1 &
	query=$!
	for _ in {1..300}; do
		spilt=$(find "/proc/$query/fd" -lname "$XDG_CACHE_HOME/corewalk/etilqs*" 2>/dev/null) || break
		[ -z "$spilt" ] || break
		sleep 0.1
	done
	kill "$query"
	wait "$query" || true
	[ -n "$spilt" ] || fail "no file was opened in the cache"
	equal "$(find "$XDG_CACHE_HOME" -name 'etilqs*')" ''
}

# spoil ADDRESS: overwrites four bytes of the copy of the core.
spoil() {
	local offset start size
	while read -r _ offset start _ size _; do
		if (($1 >= start && $1 < start + size)); then
			printf '\370\377\377\177' | dd of="$dump" bs=1 seek=$((offset + $1 - start)) conv=notrunc status=none
		fi
	done < <(readelf -lW "$dump" | grep LOAD)
}

test_damage_makes_an_answer_partial() {
	shop
	local order offset
	cp --sparse=always "$core" spoilt
	dump=spoilt
	ask 'SELECT this FROM "Order" LIMIT 1 OFFSET 1500'
	order=$rows
	expect 0 --format tsv "$dump" object "$order"
	offset=$(awk -F '\t' '$3 == "state" { print $2 }' <<<"$out")

	spoil $((order + offset))
	refuses 3 'SELECT state, count(*) FROM "Order" GROUP BY 1' 0x7ffffff8
	refuses 3 "SELECT count(*) FROM \"Order\" WHERE state = 'NEW'" 0x7ffffff8
	expect 3 "$dump" objects Order --fields
	gives 'SELECT count(id) FROM "Order"' 2000

	# A query that ends before the damage has not walked the whole heap, so it cannot know of it.
	spoil $((order + 8))
	refuses 3 'SELECT count(*) FROM "Order"' 'lower bounds'
	refuses 3 "SELECT * FROM \"Order\" WHERE this = $order" 'lower bounds'
	refuses 3 'SELECT * FROM "Order" LIMIT 1600' 'lower bounds'
	ask 'SELECT * FROM "Order" LIMIT 5'
}

run_tests "$@"

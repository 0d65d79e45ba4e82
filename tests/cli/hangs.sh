#!/bin/bash
# Locks, deadlocks, pile-ups and the stacks that show them. HANG_JDKS='8 11 17 21 25' tries the rarer hangs on those.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"

core='' folder=''

# cells KEY_COLUMN KEY COLUMN...: those of the rows of $out, which is TSV, that have that key.
cells() {
	awk -F '\t' -v key_column="$1" -v key="$2" -v wanted="${*:3}" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; count = split(wanted, names, " "); next }
		$at[key_column] == key { for (i = 1; i <= count; i++) printf "%s%s", $at[names[i]], i < count ? "|" : "\n" }' <<<"$out"
}

check_waits() {
	equal "$(cells name upgrader kind held_by field)" 'cycle|upgrader|Waits.settings'
	equal "$(cells name enters-then-writes held_by field)" 'reads-then-enters|Waits.index'
	equal "$(cells name reads-then-enters held_by field)" 'enters-then-writes|Waits.monitor'
	equal "$(cells name ab held_by field)" 'ba|Waits.b'
	equal "$(cells name victim kind held_by)" 'ended-owner|died-holding (ended)'
	equal "$(cells kind starved-pool name | sort | xargs)" 'pool-1 pool-2 pool-3 pool-4'
	equal "$(wc -l <<<"$out")" 11
}

test_every_hang_is_among_the_deadlocks() {
	need folder incident Waits 25
	expect 0 --format tsv "$folder/core" deadlocks
	check_waits
	equal "$(cells name ab certain)" true

	expect 0 "$folder/core" deadlocks
	contains "$out" "All 4 workers of Waits.pool wait in Waits.nested for tasks in the pool's own queue; 34 tasks are queued"
	contains "$out" 'Pile-up: 50 threads wait in Waits.borrow for a permit of the semaphore Waits.connections'
}

test_a_heap_dump_shows_them_too_and_says_what_it_guesses() {
	need folder incident Waits 25
	expect 3 --format tsv "$folder/heap.hprof" deadlocks
	check_waits
	equal "$(cells name ab certain) $(cells name upgrader certain)" 'false true'
}

test_the_summary_counts_virtual_threads() {
	need folder incident Waits 25
	expect 0 "$folder/core" summary
	contains "$out" 'not counting unmounted virtual ones'
	expect 0 "$folder/core" summary --full
	contains "$out" '3 of them virtual'

	expect 0 --format tsv "$folder/core" summary --full
	equal "$(cells key deadlocks value)" 5
	equal "$(cells key threads value)" "$("$COREWALK" --format tsv "$folder/core" threads | tail -n +2 | wc -l)"
}

test_locks_has_whatever_is_waited_for() {
	need folder incident Waits 25
	expect 0 --format tsv "$folder/core" locks
	equal "$(cells field Waits.connections kind waiter_count)" 'semaphore|50'
	equal "$(cells field Waits.index owner shared waiters)" 'reads-then-enters|true|enters-then-writes'
	equal "$(cells field Waits.changed kind waiters)" 'condition|deep'
	equal "$(cells field Waits.bell waiters)" 'listener (for a notify)'
	equal "$(cells field Waits.a owner waiters)" 'ab|ba'
	equal "$(cells kind future name | uniq -c | xargs)" '4 CompletableFuture'
}

test_threads_are_grouped_for_scripts() {
	need folder incident Waits 25
	expect 0 --format tsv "$folder/core" threads --group
	equal "$(sed -n 2p <<<"$out" | cut -f 1-5)" $'50\tclient-*\tparked\tWaits.borrow\t'$((50 * 512 * 1024))
	expect 0 --format tsv "$folder/heap.hprof" threads --group
	equal "$(cells where Waits.nested count name stack_bytes)" '4|pool-*|'
}

test_a_frame_shows_what_it_has_locked_and_awaits() {
	need folder incident Waits 25
	expect 0 --format tsv "$folder/core" locks
	local locks
	locks=$(cells field Waits.a object)\|$(cells field Waits.b object)
	expect 0 --format tsv "$folder/core" stack ab
	equal "$(cells depth 0 locked awaits)" "$locks"

	expect 0 "$folder/core" stack enters-then-writes
	contains "$out" 'whose read lock is held by reads-then-enters'
	contains "$out" 'holds up reads-then-enters, waiting for the monitor of Waits.monitor'
	lacks "$out" '(timed)'

	# Object.wait gives the monitor up.
	expect 0 "$folder/core" stack listener
	lacks "$out" 'locked 0x'
}

test_repeated_frames_are_folded_for_people_only() {
	need folder incident Waits 25
	for dump in core heap.hprof; do
		expect 0 "$folder/$dump" stack deep
		contains "$out" 'parked (timed)'
		contains "$out" '... those 3 frames 199 more times'
		equal "$(grep -c Waits.term <<<"$out")" 2
		expect 0 "$folder/$dump" stack deep --all
		equal "$(grep -c Waits.term <<<"$out")" 201
		expect 0 --format tsv "$folder/$dump" stack deep
		equal "$(cells method term depth | wc -l)" 201
	done
}

test_rarer_hangs() {
	for jdk in ${HANG_JDKS:-8}; do
		need folder incident Knots "$jdk"
		expect 0 "$folder/core" deadlocks
		contains "$out" 'Knots.ledger, but its owner, first-reader, has ended without releasing the read lock'
		contains "$out" 'Knots.prices, but a thread has ended without releasing the read lock'
		contains "$out" 'for the read lock of Knots.routes, behind the writer reroutes'
		contains "$out" 'and so on round 5 threads'
		contains "$out" 'for the end of child'
		contains "$out" 'for the lock Knots.oven, which stoker holds'
		contains "$out" 'for the monitor of the Object "apron", which baker holds'
		contains "$out" 'for a task in its own queue, until the wait times out'
		contains "$out" 'All 2 workers of Knots.pair'
		contains "$out" '5 threads wait in Knots.order for the monitor of Knots.counter, which server holds while it waits in Knots.serve'
		contains "$out" 'holds while it sleeps in Knots.nap'
		contains "$out" 'giver waits in Knots.give for the monitor of Knots.outer, which taker holds while it waits in Knots.take'
		contains "$out" 'The only worker of Knots.relay waits in Knots.ask for an item from Knots.replies; 1 task is queued'

		expect 0 --format tsv "$folder/core" deadlocks
		equal "$(cells name diner-2 field held_by)" 'Knots.forks[3]|diner-3'
		expect 3 --format tsv "$folder/heap.hprof" deadlocks
		equal "$(cells name teller held_by certain)" 'auditor|false'
	done
}

test_idle_workers_are_no_hang() {
	need folder incident HealthyPool 17
	expect 0 "$folder/core" deadlocks
	equal "$out" 'No deadlock.'
}

test_a_crowd_behind_a_busy_holder_is_told_without_alarm() {
	local crowd='8 threads wait in BusyHolder.lookUp for the monitor of BusyHolder.index, which rebuilder holds while it runs in BusyHolder.rebuild'
	need folder incident BusyHolder 17
	expect 0 "$folder/core" deadlocks
	contains "$out" "Waiting: $crowd"
	equal "$(grep -c 'No deadlock' <<<"$out")" 1
	expect 0 --format tsv "$folder/core" summary
	equal "$(cells key contention value)" "$crowd"
	equal "$(cells key finding value)" ''
}

test_a_pool_that_waits_for_the_network_is_told_without_alarm() {
	need folder incident SlowService 17
	expect 0 --format tsv "$folder/core" summary --full
	equal "$(cells key contention value)" \
		'All 4 workers of SlowService.clients wait in SlowService.call for the network; 6 tasks are queued'
	equal "$(cells key finding value)" ''
}

test_openj9_names_its_deadlocks_first() {
	need core stored gencon core
	expect 0 --format tsv "$core" summary
	contains "$(cells key finding value | head -n 1)" 'Deadlock: deadlock-left waits in Zoo.'
	expect 0 --format tsv "$core" stack deadlock-left
	local own
	own=$(cells depth 0 locked)
	expect 0 --format tsv "$core" stack deadlock-right
	equal "$(cells depth 0 awaits)" "$own"

	need core stored init-deadlock core
	expect 0 --format tsv "$core" summary
	contains "$(cells key finding value | head -n 1)" "for the initialisation of Churn\$B, which init-b is running"
}

run_tests "$@"

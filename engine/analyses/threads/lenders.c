#include "analyses/threads/lenders.h"

#include "analyses/threads/places.h"
#include "base/scope.h"
#include "model/collections.h"

static const char hikari_pool[] = "com.zaxxer.hikari.pool.HikariPool";
static const char hikari_bag[] = "com.zaxxer.hikari.util.ConcurrentBag";

bool cw_is_borrowing(const struct cw_stack *stack)
{
	static const char *const verbs[] = {"borrow",	"getConnection",  "lease",   "checkout",
					    "checkOut", "awaitAvailable", "acquire", "getPoolEntryBlocking"};
	const struct cw_frame *frame = cw_frame_outside_jdk(stack);
	if (!frame)
		return false;

	/* Apache's pools have a queue class of their own. */
	while (frame + 1 < stack->frames.items + stack->frames.count &&
	       (cw_frame_is_in(frame, "Queue", "") || cw_frame_is_in(frame, "Deque", "")))
		frame++;
	for (size_t i = 0; i < CW_COUNT(verbs); i++)
		if (cw_frame_is_in(frame, "", verbs[i]))
			return true;
	return false;
}

bool cw_may_await_connection(struct cw_model *model, uint64_t blocker)
{
	const struct cw_class *class = cw_object_class(model, blocker);
	return class && cw_starts_with(class->name, "java.util.concurrent.SynchronousQueue") &&
	       cw_class_named(model, hikari_bag);
}

static uint64_t pool_awaited_by(struct cw_model *model, const struct cw_thread *borrower)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, borrower, true, &stack);

	CW_EACH (frame, &stack.frames) {
		uint64_t bag = cw_object_in_frame(model, &stack, frame, hikari_bag);
		uint64_t pool = bag ? cw_object_get(model, bag, "listener", CW_IGNORE_FAULT)
				    : cw_object_in_frame(model, &stack, frame, hikari_pool);
		if (pool)
			return pool;
	}
	return 0;
}

/* Adds each entry and its driver's connection, both to that entry. 0 unless all are in use (ConcurrentBag.java). */
static uint64_t list_loans(struct cw_model *model, uint64_t pool, struct cw_table *entries)
{
	enum { STATE_IN_USE = 1, MOST_CONNECTIONS = 100000 };
	struct cw_fault fault = {0};
	struct cw_collection list;
	if (!cw_collection_open(model, cw_object_get(model, pool, "connectionBag->sharedList", &fault), &list))
		return 0;

	uint64_t lent = 0;
	struct cw_item item;
	while (lent < CW_MIN(list.size, MOST_CONNECTIONS) && cw_collection_pass(&list, lent, &item, &fault) &&
	       cw_object_get(model, item.value, "state", &fault) == STATE_IN_USE) {
		cw_table_put(entries, item.value, (void *)(uintptr_t)item.value);
		cw_table_put(entries, cw_object_get(model, item.value, "connection", &fault),
			     (void *)(uintptr_t)item.value);
		lent++;
	}

	bool has_lent_all = lent == list.size && lent >= cw_object_get(model, pool, "config->maxPoolSize", &fault);
	cw_collection_close(&list);
	return has_lent_all && !cw_failed(&fault) ? lent : 0;
}

/* The program has a proxy for the connection, or for a statement or a result set of it. */
static uint64_t entry_behind(struct cw_model *model, uint64_t object, const struct cw_table *entries)
{
	const struct cw_class *class = cw_object_class(model, object);
	if (class && cw_starts_with(class->name, "com.zaxxer.hikari.pool.HikariProxy")) {
		uint64_t entry = cw_object_get(model, object, "poolEntry", CW_IGNORE_FAULT);
		object = entry ? entry : cw_object_get(model, object, "connection->poolEntry", CW_IGNORE_FAULT);
	}
	return (uintptr_t)cw_table_get(entries, object);
}

struct cw_loans cw_count_loans(struct cw_model *model, const struct cw_threads *threads,
			       const struct cw_thread *borrower)
{
	CW_SCOPED(cw_table_deinit) struct cw_table entries = {0};
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	struct cw_loans loans = {.lent = list_loans(model, pool_awaited_by(model, borrower), &entries)};

	CW_EACH (thread, &threads->list) {
		if (loans.in_frames == loans.lent)
			break;
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
		cw_thread_stack(model, thread, true, &stack);

		/* A borrower has looked at every entry. */
		CW_EACH (frame, &stack.frames)
			for (size_t i = 0; i < frame->slot_count && !cw_frame_is_in(frame, hikari_bag, ""); i++) {
				uint64_t object = cw_slot_object(&stack.slots.items[frame->first_slot + i]);
				loans.in_frames += cw_table_visit(&seen, entry_behind(model, object, &entries));
			}
	}
	return loans;
}

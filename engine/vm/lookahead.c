#include "vm/lookahead.h"

enum { MOST_INSTRUCTIONS = 8192 };

struct cw_paths {
	const struct cw_processor *processor;
	cw_visit_landmark *visit;
	void *context;
	CW_VECTOR(struct cw_future) branches; /* not taken yet */
	struct cw_table seen;
	bool is_found;
};

void cw_lookahead_deinit(struct cw_lookahead *lookahead)
{
	CW_VECTOR_DEINIT(&lookahead->writes);
}

struct cw_foreseen cw_future_get(const struct cw_future *future, unsigned number)
{
	bool is_known = future->registers.known >> number & 1;
	return is_known ? cw_known(future->registers.values[number]) : (struct cw_foreseen){0};
}

void cw_future_set(struct cw_future *future, unsigned number, struct cw_foreseen content)
{
	future->registers.values[number] = content.bits;
	future->registers.known &= ~(UINT64_C(1) << number);
	future->registers.known |= (uint64_t)content.is_known << number;
}

static const struct cw_pending_write *last_write(const struct cw_future *future, uint64_t addr)
{
	for (size_t i = future->write_count; i--;)
		if (future->lookahead->writes.items[i].addr == addr)
			return &future->lookahead->writes.items[i];
	return NULL;
}

bool cw_future_has_stored(const struct cw_future *future, uint64_t addr)
{
	return last_write(future, addr);
}

struct cw_foreseen cw_future_load(const struct cw_future *future, struct cw_foreseen addr)
{
	if (!addr.is_known)
		return (struct cw_foreseen){0};

	const struct cw_pending_write *write = last_write(future, addr.bits);
	if (write)
		return (struct cw_foreseen){.bits = write->value, .is_known = write->is_known};

	struct cw_fault fault = {0};
	uint64_t bits = cw_read_word(future->lookahead->dump, addr.bits, &fault);
	return cw_failed(&fault) ? (struct cw_foreseen){0} : cw_known(bits);
}

void cw_future_store(struct cw_future *future, struct cw_foreseen addr, struct cw_foreseen content)
{
	if (!addr.is_known)
		return;

	/* Later writes were those of a path that has been given up. */
	future->lookahead->writes.count = future->write_count++;
	CW_PUSH(&future->lookahead->writes,
		(struct cw_pending_write){.addr = addr.bits, .value = content.bits, .is_known = content.is_known});
}

uint64_t cw_future_register(const struct cw_future *future, unsigned number)
{
	return cw_future_get(future, number).bits;
}

uint64_t cw_future_word(const struct cw_future *future, uint64_t addr)
{
	return cw_future_load(future, cw_known(addr)).bits;
}

void cw_future_set_register(struct cw_future *future, unsigned number, uint64_t value)
{
	cw_future_set(future, number, cw_known(value));
}

bool cw_paths_visit(struct cw_paths *paths, const struct cw_future *future, struct cw_landmark landmark)
{
	enum cw_next_step verdict = paths->visit(paths->context, future, &landmark);

	paths->is_found = verdict == CW_FOUND;
	return verdict == CW_GO_ON;
}

void cw_paths_branch(struct cw_paths *paths, const struct cw_future *future, uint64_t target)
{
	struct cw_future branch = *future;

	cw_future_set_register(&branch, paths->processor->pc, target);
	CW_PUSH(&paths->branches, branch);
}

/* A path also ends where it meets another. */
static void follow_path(struct cw_paths *paths, struct cw_future future)
{
	struct cw_lookahead *lookahead = future.lookahead;

	while (lookahead->budget && paths->seen.count < MOST_INSTRUCTIONS) {
		uint64_t pc = cw_future_register(&future, paths->processor->pc);
		if (!pc || !cw_table_visit(&paths->seen, pc))
			return;

		lookahead->budget--;
		if (!paths->processor->code.step(paths, &future))
			return;
	}
}

bool cw_look_ahead(const struct cw_future *start, cw_visit_landmark *visit, void *context)
{
	struct cw_paths paths = {
		.processor = cw_processor_of(start->lookahead->dump), .visit = visit, .context = context};
	if (!paths.processor || !paths.processor->code.step)
		return false;

	/* The newest branch comes first, so that the writes made before it are still in place. */
	follow_path(&paths, *start);
	while (!paths.is_found && paths.branches.count)
		follow_path(&paths, paths.branches.items[--paths.branches.count]);

	CW_VECTOR_DEINIT(&paths.branches);
	cw_table_deinit(&paths.seen);
	return paths.is_found;
}

bool cw_follows_call(const struct cw_dump *dump, uint64_t addr)
{
	const struct cw_processor *processor = cw_processor_of(dump);
	return processor && processor->code.follows_call && processor->code.follows_call(dump, addr);
}

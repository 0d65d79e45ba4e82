#include "analyses/threads/groups.h"

#include "analyses/threads/places.h"
#include "base/scope.h"
#include "model/traits.h"

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = hash * 31 + (uint8_t)*text;
	return mix(hash, 0);
}

/* By name, since a heap dump has a record of a method for each frame. */
uint64_t cw_frame_key(const struct cw_frame *frame)
{
	uint64_t hash = mix((uint64_t)frame->line, cw_frame_is_java(frame) ? frame->method.class->addr : frame->pc);
	if (cw_frame_is_java(frame))
		return mix_text(mix_text(hash, frame->method.name), frame->method.signature);
	return mix_text(hash, frame->label);
}

/* A hash of the state, the lock's holder and each Java frame. Never 0, so that it can be a table's key. */
static uint64_t fingerprint(const struct cw_thread *thread, const struct cw_stack *stack)
{
	uint64_t hash = mix(mix(0, thread->state + 8 * thread->held_by), stack->damage.count);
	CW_EACH (frame, &stack->frames)
		if (cw_frame_is_java(frame))
			hash = mix(hash, cw_frame_key(frame));
	return hash | 1;
}

static const char *place_of(const struct cw_stack *stack, struct cw_arena *arena)
{
	const struct cw_frame *frame = cw_frame_outside_jdk(stack);
	return frame ? cw_method_title(&frame->method, arena) : NULL;
}

static uint64_t stack_bytes_of(struct cw_model *model, const struct cw_thread *thread, const struct cw_stack *stack)
{
	uint64_t bytes = thread->stack_high - thread->stack_low;
	if (thread->native_stack_high != thread->stack_high)
		bytes += thread->native_stack_high - thread->native_stack_low;

	/* A mounted one runs on its carrier's. */
	if (!bytes && thread->is_virtual && !thread->partner && cw_model_is_memory(model))
		CW_EACH (frame, &stack->frames)
			bytes += frame->is_inlined ? 0 : frame->high - frame->low;
	return bytes;
}

static bool wait_alike(const struct cw_thread *a, const struct cw_thread *b)
{
	return a->wait == b->wait && a->blocked_on == b->blocked_on &&
	       strcmp(cw_or_empty(a->wait_name), cw_or_empty(b->wait_name)) == 0;
}

/* Some writers of heap dumps leave out the frames of all virtual threads, which can then be told apart by state alone.
 */
static bool is_left_out(const struct cw_thread *thread, const struct cw_stack *stack)
{
	const struct cw_damage_log *damage = &stack->damage;
	return thread->is_virtual && !stack->frames.count && damage->reports.count == 1 &&
	       damage->reports.items[0].fault.kind == CW_FAULT_UNSUPPORTED;
}

/* `by_fingerprint` gives a group's place in the list, counting from 1. */
static void add_thread(struct cw_model *model, const struct cw_thread *thread, struct cw_thread_groups *groups,
		       struct cw_table *by_fingerprint)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, false, &stack);

	bool is_undamaged = !stack.damage.count || is_left_out(thread, &stack);
	bool can_be_compared = cw_model_has_java(model) && is_undamaged && !cw_failed(&thread->fault);
	uint64_t key = fingerprint(thread, &stack);
	size_t place = can_be_compared ? (uintptr_t)cw_table_get(by_fingerprint, key) : 0;
	if (!place) {
		CW_PUSH(&groups->list,
			(struct cw_thread_group){.place = place_of(&stack, &groups->arena), .wait_alike = true});
		place = groups->list.count;
		if (can_be_compared)
			cw_table_put(by_fingerprint, key, (void *)place);
	}

	struct cw_thread_group *group = &groups->list.items[place - 1];
	CW_PUSH(&group->members, thread);
	group->stack_bytes += stack_bytes_of(model, thread, &stack);
	group->wait_alike = group->wait_alike && wait_alike(thread, group->members.items[0]);
	cw_damage_merge(&group->damage, &stack.damage);
}

void cw_group_threads(struct cw_model *model, const struct cw_threads *threads, struct cw_thread_groups *groups,
		      struct cw_job *job)
{
	CW_SCOPED(cw_table_deinit) struct cw_table by_fingerprint = {0};
	cw_job_stage(job, "reading stacks", threads->list.count);

	for (size_t i = 0; i < threads->list.count && !cw_job_cancelled(job); i++) {
		add_thread(model, &threads->list.items[i], groups, &by_fingerprint);
		cw_job_advance(job, 1);
	}
}

static int by_size(const void *left, const void *right)
{
	const struct cw_thread_group *a = left, *b = right;
	if (a->members.count != b->members.count)
		return CW_ORDER(b->members.count, a->members.count);
	return CW_ORDER(a->members.items[0], b->members.items[0]);
}

void cw_sort_thread_groups(struct cw_thread_groups *groups)
{
	cw_sort(groups->list.items, groups->list.count, sizeof *groups->list.items, by_size);
}

void cw_thread_groups_deinit(struct cw_thread_groups *groups)
{
	CW_EACH (group, &groups->list) {
		CW_VECTOR_DEINIT(&group->members);
		cw_damage_deinit(&group->damage);
	}
	CW_VECTOR_DEINIT(&groups->list);
	cw_arena_deinit(&groups->arena);
}

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

/* Gives `pattern` a star for each number that `name` has otherwise. False if they differ in anything else. */
static bool widen_pattern(const char *pattern, const char *name, struct cw_text *wider)
{
	while (*pattern && *name) {
		size_t own = *pattern == '*' ? 1 : count_digits(pattern), other = count_digits(name);
		if (own && other) {
			bool is_same = own == other && strncmp(pattern, name, own) == 0;
			cw_text_add_bytes(wider, is_same ? pattern : "*", is_same ? own : 1);
			pattern += own;
			name += other;
		} else if (*pattern == *name++) {
			cw_text_add_bytes(wider, pattern++, 1);
		} else {
			return false;
		}
	}
	return !*pattern && !*name;
}

const char *cw_thread_name_pattern(const char *name, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text pattern = {0};
	for (; *name; name += CW_MAX(count_digits(name), 1))
		cw_text_add_bytes(&pattern, count_digits(name) ? "*" : name, 1);
	return cw_arena_copy(arena, cw_text_string(&pattern));
}

const char *cw_thread_group_name(const struct cw_thread_group *group, struct cw_arena *arena)
{
	const char *first = group->members.items[0]->name;
	CW_SCOPED(cw_text_deinit) struct cw_text pattern = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text wider = {0};
	cw_text_add(&pattern, first);

	CW_EACH (member, &group->members) {
		cw_text_truncate(&wider, 0);
		if (!widen_pattern(pattern.bytes, (*member)->name, &wider))
			return cw_arena_format(arena, "%s, ...", first);
		cw_text_truncate(&pattern, 0);
		cw_text_add_bytes(&pattern, wider.bytes, wider.length);
	}
	return cw_arena_copy(arena, pattern.bytes);
}

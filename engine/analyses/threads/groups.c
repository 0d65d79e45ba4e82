#include "analyses/threads/groups.h"

#include "base/scope.h"

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

/* A hash of the state, the lock's holder and each Java frame. Never 0, so that it can be a table's key. */
static uint64_t fingerprint(const struct cw_thread *thread, const struct cw_stack *stack)
{
	uint64_t hash = thread->state + 8 * thread->held_by;
	CW_EACH (frame, &stack->frames)
		if (cw_frame_is_java(frame))
			hash = mix(hash, frame->method.addr ^ (uint64_t)frame->line << 48);
	return hash | 1;
}

static const char *innermost_own_method(const struct cw_stack *stack, struct cw_arena *arena)
{
	CW_EACH (frame, &stack->frames) {
		bool is_shown = cw_frame_is_java(frame) && !frame->is_hidden;
		if (is_shown && frame->method.class->loader->role != CW_LOADER_BOOTSTRAP)
			return cw_method_title(&frame->method, arena);
	}
	return NULL;
}

static bool wait_alike(const struct cw_thread *a, const struct cw_thread *b)
{
	return a->wait == b->wait && a->blocked_on == b->blocked_on &&
	       strcmp(cw_or_empty(a->wait_name), cw_or_empty(b->wait_name)) == 0;
}

/* `by_fingerprint` gives a group's place in the list, counting from 1. */
static void add_thread(struct cw_model *model, const struct cw_thread *thread, struct cw_thread_groups *groups,
		       struct cw_table *by_fingerprint)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
	cw_thread_stack(model, thread, false, &stack);

	bool can_be_compared = cw_model_has_java(model) && !stack.damage.count && !cw_failed(&thread->fault);
	uint64_t key = fingerprint(thread, &stack);
	size_t place = can_be_compared ? (uintptr_t)cw_table_get(by_fingerprint, key) : 0;
	if (!place) {
		CW_PUSH(&groups->list, (struct cw_thread_group){.place = innermost_own_method(&stack, &groups->arena),
								.wait_alike = true});
		place = groups->list.count;
		if (can_be_compared)
			cw_table_put(by_fingerprint, key, (void *)place);
	}

	struct cw_thread_group *group = &groups->list.items[place - 1];
	CW_PUSH(&group->members, thread);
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

void cw_thread_groups_deinit(struct cw_thread_groups *groups)
{
	CW_EACH (group, &groups->list) {
		CW_VECTOR_DEINIT(&group->members);
		cw_damage_deinit(&group->damage);
	}
	CW_VECTOR_DEINIT(&groups->list);
	cw_arena_deinit(&groups->arena);
}

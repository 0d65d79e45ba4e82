/* The labels with which paths start. */
#include <string.h>

#include "analyses/graph/root_order.h"
#include "analyses/holders/namer.h"
#include "base/scope.h"

static void note_own_local(struct cw_namer *namer, uint64_t object, const struct cw_root *root)
{
	if (object && !cw_table_get(&namer->own_locals, object))
		cw_table_put(&namer->own_locals, object, root);
}

/* Executors.newSingleThreadExecutor gives the programmer a wrapper, of which the pool's thread knows nothing. */
static uint64_t pool_inside(struct cw_model *model, uint64_t object)
{
	bool is_wrapper = cw_object_is(model, object, "java.util.concurrent.Executors$DelegatedExecutorService");
	return is_wrapper ? cw_object_get(model, object, "e", CW_IGNORE_FAULT) : 0;
}

static void note_pools_in_fields(struct cw_namer *namer, const struct cw_root *root)
{
	struct cw_model *model = namer->model;
	const struct cw_class *class = cw_object_class(model, root->target);
	if (!class || class->element || cw_role_of(namer, class)->author <= CW_BY_LIBRARY)
		return;

	const struct cw_layout *layout = cw_class_layout(model, class);
	for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count;
	     field++) {
		if (!cw_is_reference(field->signature[0]) || field->flags)
			continue;
		struct cw_own_pool own = {root, cw_field_value(model, root->target, field, CW_IGNORE_FAULT)};
		uint64_t inside = pool_inside(model, own.in_field), pool = inside ? inside : own.in_field;
		bool is_pool = cw_object_is(model, pool, "java.util.concurrent.ThreadPoolExecutor");
		if (is_pool && !cw_table_get(&namer->own_pools, pool))
			cw_table_put(&namer->own_pools, pool, cw_arena_clone(&namer->arena, &own, 1, sizeof own));
	}
}

void cw_find_own_locals(struct cw_namer *namer)
{
	CW_SCOPED_MEMORY cw_ordered_roots roots = cw_order_roots(namer->paths->edges, namer->job);
	CW_EACH (each, &roots) {
		if (cw_job_cancelled(namer->job))
			return;
		if (each->author <= CW_BY_LIBRARY || cw_table_get(&namer->own_locals, each->root->target))
			continue;
		note_pools_in_fields(namer, each->root);
		note_own_local(namer, each->root->target, each->root);
		note_own_local(namer, pool_inside(namer->model, each->root->target), each->root);
	}
}

/* A root has only words for its frame, so the stack is read again. NULL if that is no Java frame. */
static const struct cw_frame *frame_of(struct cw_namer *namer, const struct cw_root *root,
				       const struct cw_thread *thread)
{
	if (namer->stack_of != thread) {
		cw_stack_deinit(&namer->stack);
		namer->stack.may_walk_heap = true;
		cw_thread_stack(namer->model, thread, true, &namer->stack);
		namer->stack_of = thread;
	}

	uint32_t depth = 0;
	CW_EACH (frame, &namer->stack.frames)
		if (cw_frame_is_java(frame) && depth++ == root->depth)
			return frame->method.class ? frame : NULL;
	return NULL;
}

static const char *name_of_local(const struct cw_stack *stack, const struct cw_frame *frame, uint64_t object)
{
	for (size_t i = 0; i < frame->slot_count; i++) {
		const struct cw_frame_slot *slot = &stack->slots.items[frame->first_slot + i];
		bool has_name = slot->signature || strcmp(slot->name, "this") == 0;
		if (has_name && slot->value == object && slot->holds != CW_VALUE_PRIMITIVE)
			return slot->name;
	}
	return NULL;
}

static struct cw_label *frame_label(struct cw_namer *namer, const struct cw_root *root, const struct cw_thread *thread)
{
	struct cw_label draft = {.name = {.kind = CW_HELD_BY_FRAME, .thread = thread}, .anchor = "a frame"};
	const struct cw_frame *frame = root->holder ? frame_of(namer, root, thread) : NULL;
	if (!frame)
		return cw_label_for(namer, draft);

	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};

	/* Locals without names are told apart by what they hold. */
	const struct cw_class *class = cw_object_class(namer->model, root->target);
	const char *local = name_of_local(&namer->stack, frame, root->target);
	cw_text_add(&words, root->is_possible ? "perhaps " : "");
	if (local)
		cw_text_printf(&words, "%s`%s`", strcmp(local, "this") == 0 ? "" : "local ", local);
	else
		cw_text_printf(&words, "a local %s", class ? cw_short_class_name(class->name) : "object");
	cw_text_printf(&words, " of %s.%s", cw_short_class_name(frame->method.class->name), frame->method.name);

	draft.anchor = words.bytes;
	draft.author = cw_role_of(namer, frame->method.class)->author;
	return cw_label_for(namer, draft);
}

struct cw_label *cw_finalizer_label(struct cw_namer *namer)
{
	return cw_plain_label(namer, CW_HELD_BY_FINALIZER, "the finalizer queue");
}

struct cw_label *cw_root_label(struct cw_namer *namer, const struct cw_root *root)
{
	const struct cw_thread *thread = root->thread ? cw_thread_at(namer->threads, root->thread) : NULL;
	const struct cw_class *class =
		root->kind == CW_ROOT_CLASS ? cw_class_mirrored_by(namer->model, root->target) : NULL;
	CW_SCOPED(cw_text_deinit) struct cw_text words = {0};

	if (root->kind == CW_ROOT_FINALIZABLE || root->kind == CW_ROOT_UNFINALIZED)
		return cw_finalizer_label(namer);
	if (thread && root->kind == CW_ROOT_STACK)
		return frame_label(namer, root, thread);
	if (thread && root->kind == CW_ROOT_RUNNING_CLASS) {
		cw_text_printf(&words, "the running method %s", cw_or_empty(root->holder));
		return cw_label_for(namer, (struct cw_label){.name = {.kind = CW_HELD_BY_FRAME, .thread = thread},
							     .anchor = words.bytes});
	}
	if (thread)
		return cw_label_for(namer, (struct cw_label){.name = {.kind = CW_HELD_BY_THREAD, .thread = thread}});

	if (class)
		cw_text_printf(&words, "class %s", cw_short_class_name(class->name));
	else if (root->kind == CW_ROOT_ASSUMED)
		cw_text_add(&words, "a root that the file does not record");
	else
		cw_text_printf(&words, "a root (%s)", cw_root_kind_name(root->kind));
	return cw_plain_label(namer, CW_HELD_BY_ROOT, words.bytes);
}

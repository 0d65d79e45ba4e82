#include "model/roots.h"

#include "model/source.h"

static bool holds_object(const struct cw_frame_slot *slot)
{
	return slot->value && (slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE);
}

void cw_stack_report_edges(const struct cw_stack *stack, const struct cw_edge_visitor *visitor,
			   struct cw_damage_log *damage)
{
	CW_EACH (slot, &stack->slots)
		if (holds_object(slot))
			visitor->visit(visitor->context, slot->value, slot->addr,
				       slot->holds == CW_VALUE_REFERENCE ? CW_VIA_FRAME : CW_VIA_POSSIBLE_FRAME);
	if (damage)
		cw_damage_merge(damage, &stack->damage);
}

/* The visit of all stacks. */
struct frame_visit {
	const struct cw_root_visitor *visitor;
	struct cw_table holders; /* by the name of a pattern's slot, what its roots are called */
	struct cw_table titles;	 /* by method */
	struct cw_arena arena;

	const struct cw_thread *thread;
	struct cw_stack stack;
	uint32_t depth;
};

static const char *title_of(const struct cw_frame *frame, struct cw_arena *arena)
{
	return frame->method.class ? cw_method_title(&frame->method, arena) : cw_or_empty(frame->label);
}

/* A class that could be unloaded is kept by any frame that runs its code. */
static void visit_running_class(struct frame_visit *visit, const struct cw_frame *frame)
{
	const struct cw_class *class = frame->method.class;
	bool can_be_unloaded = class && (class->loader->role == CW_LOADER_OTHER || class->flags & CW_CLASS_ANONYMOUS);
	if (!can_be_unloaded || !class->class_object)
		return;

	const char *title = cw_table_get(&visit->titles, frame->method.addr);
	if (!title) {
		title = title_of(frame, &visit->arena);
		cw_table_put(&visit->titles, frame->method.addr, title);
	}

	struct cw_root root = {.target = class->class_object,
			       .kind = CW_ROOT_RUNNING_CLASS,
			       .thread = visit->thread->addr,
			       .holder = title};
	visit->visitor->visit(visit->visitor->context, &root);
}

static const char *holder_of(struct frame_visit *visit, const struct cw_frame *frame, const struct cw_frame_slot *slot)
{
	const char *holder = slot->is_of_pattern ? cw_table_get(&visit->holders, (uintptr_t)slot->name) : NULL;
	if (holder)
		return holder;

	struct cw_arena *arena = slot->is_of_pattern ? &visit->arena : &visit->stack.arena;
	holder = cw_arena_format(arena, "%s, %s", title_of(frame, &visit->stack.arena), slot->name);
	if (slot->is_of_pattern)
		cw_table_put(&visit->holders, (uintptr_t)slot->name, holder);
	return holder;
}

static void visit_slots(struct frame_visit *visit, const struct cw_frame *frame)
{
	const struct cw_thread *thread = visit->thread;

	for (size_t i = 0; i < frame->slot_count; i++) {
		const struct cw_frame_slot *slot = &visit->stack.slots.items[frame->first_slot + i];

		/* A reference to an object in a frame is no root: that object's own fields are slots too. */
		bool leads_into_stack = slot->value >= thread->stack_low && slot->value < thread->stack_high;
		if (!holds_object(slot) || leads_into_stack)
			continue;

		struct cw_root root = {.target = slot->value,
				       .slot = slot->addr,
				       .kind = CW_ROOT_STACK,
				       .is_possible = slot->holds != CW_VALUE_REFERENCE,
				       .thread = thread->addr,
				       .holder = holder_of(visit, frame, slot),
				       .depth = visit->depth};
		visit->visitor->visit(visit->visitor->context, &root);
	}
}

static void visit_frames(struct cw_model *model, struct frame_visit *visit, const struct cw_thread *thread,
			 struct cw_damage_log *damage)
{
	visit->thread = thread;
	visit->stack = (struct cw_stack){.may_walk_heap = true, .skips_remarks = true};
	visit->depth = 0;
	cw_thread_stack(model, thread, true, &visit->stack);

	CW_EACH (frame, &visit->stack.frames) {
		visit_running_class(visit, frame);
		visit_slots(visit, frame);
		visit->depth += cw_frame_is_java(frame);
	}

	cw_damage_merge(damage, &visit->stack.damage);
	cw_stack_deinit(&visit->stack);
}

bool cw_roots_visit(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage,
		    struct cw_job *job, struct cw_error *error)
{
	if (!cw_model_needs_java(model, "roots", error))
		return false;
	const struct cw_threads *threads = cw_all_threads(model, job, error);
	if (!threads)
		return false;

	cw_damage_merge(damage, &threads->damage);
	model->source->edges.roots(model, visitor, damage);

	cw_job_stage(job, "reading stacks", threads->list.count);
	struct frame_visit visit = {.visitor = visitor};
	for (size_t i = 0; i < threads->list.count && !cw_job_cancelled(job); i++) {
		visit_frames(model, &visit, &threads->list.items[i], damage);
		cw_job_advance(job, 1);
	}

	cw_table_deinit(&visit.holders);
	cw_table_deinit(&visit.titles);
	cw_arena_deinit(&visit.arena);
	return cw_job_goes_on(job, error);
}

void cw_root_describe(struct cw_model *model, const struct cw_root *root, struct cw_text *text)
{
	const struct cw_threads *threads = root->thread ? cw_all_threads(model, NULL, NULL) : NULL;
	const struct cw_thread *thread = threads ? cw_thread_at(threads, root->thread) : NULL;

	cw_text_add(text, cw_or_empty(root->holder));
	if (thread)
		cw_text_printf(text, "%sthread %s", root->holder ? ", in " : "", thread->name);
	if (root->kind == CW_ROOT_ASSUMED)
		cw_text_add(text, "held by nothing else in the file");
	if (root->is_possible)
		cw_text_add(text, " (read conservatively)");
}

const char *cw_strength_name(enum cw_strength strength)
{
	static const char *const names[] = {"strong", "soft", "weak", "final", "phantom"};
	return names[strength];
}

const char *cw_root_kind_name(enum cw_root_kind kind)
{
	static const char *const names[] = {
		[CW_ROOT_CLASS] = "class",
		[CW_ROOT_CLASS_LOADER] = "class-loader",
		[CW_ROOT_RUNNING_CLASS] = "running-class",
		[CW_ROOT_STACK] = "stack",
		[CW_ROOT_THREAD] = "thread",
		[CW_ROOT_JNI_LOCAL] = "jni-local",
		[CW_ROOT_JNI_GLOBAL] = "jni-global",
		[CW_ROOT_JNI_WEAK_GLOBAL] = "jni-weak-global",
		[CW_ROOT_MONITOR] = "monitor",
		[CW_ROOT_FINALIZABLE] = "finalizable",
		[CW_ROOT_UNFINALIZED] = "unfinalized",
		[CW_ROOT_STRING_TABLE] = "string-table",
		[CW_ROOT_COMPILED_CODE] = "compiled-code",
		[CW_ROOT_VM_GLOBAL] = "vm-global",
		[CW_ROOT_VM_WEAK] = "vm-weak",
		[CW_ROOT_VM_HANDLE] = "vm-handle",
		[CW_ROOT_ASSUMED] = "assumed",
	};
	return names[kind];
}

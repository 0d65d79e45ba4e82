/*
 * The walk itself: frame.h says where each frame lies, and the files of walker.h say what it holds. A virtual thread
 * has its frames in a list of chunks in the heap, and while it is mounted the newest of them on its carrier's stack.
 */
#include "hotspot/threads/stack.h"

#include "hotspot/heap/zgc.h"
#include "hotspot/threads/walker.h"
#include "model/inspector.h"

static void walker_deinit(struct cw_hs_walker *walker)
{
	CW_VECTOR_DEINIT(&walker->callee.saved);
}

void cw_hs_forget_callee(struct cw_hs_walker *walker)
{
	walker->callee = (struct cw_hs_callee){.saved = walker->callee.saved};
	walker->callee.saved.count = 0;
}

static void add_handle(void *context, uint64_t addr)
{
	struct cw_hs_walker *walker = context;
	struct cw_frame_slot slot = {
		.addr = addr, .kind = CW_FRAME_OTHER, .holds = CW_VALUE_REFERENCE, .name = "JNI local"};

	cw_stack_add_slot(walker->hs->runtime, walker->stack, slot);
}

void cw_hs_add_handles(struct cw_hs_walker *walker, uint64_t block)
{
	if (walker->stack->wants_slots)
		cw_hs_each_handle(walker->hs, block, add_handle, walker, &walker->stack->damage);
}

/* The wrapper keeps the handles of the native method that called the VM (JavaCallWrapper::oops_do). */
static void add_entry(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	struct cw_frame *added = cw_stack_add_glue(walker->stack, "call from the VM");
	added->machine_fp = frame->machine_fp;
	added->low = walker->callee.locals_end ? walker->callee.locals_end : frame->at.sp;
	added->high = frame->high;

	cw_hs_add_handles(walker, cw_hs_wrapper_handles(&walker->area, frame->wrapper, &walker->fault));
}

static void walk_chunks(const struct cw_hs *hs, uint64_t thread_object, struct cw_stack *stack)
{
	struct cw_inspector inspector = cw_inspector_for(hs->runtime->model);
	CW_SCOPED(cw_table_deinit) struct cw_table parents = {0};

	uint64_t tail = cw_inspect(&inspector, thread_object, "cont->tail");
	for (uint64_t chunk = tail; chunk && cw_stack_has_room(stack);) {
		cw_hs_walk_chunk(hs, chunk, stack);
		chunk = cw_inspect(&inspector, chunk, "parent");
		if (chunk && (chunk == tail || !cw_table_visit(&parents, chunk)))
			break;
	}
	cw_stack_add_broken(stack, &inspector.fault);
}

static void add_glue(struct cw_hs_walker *walker, const struct cw_hs_frame *frame)
{
	switch (frame->kind) {
	case CW_HS_ENTRY:
		add_entry(walker, frame);
		break;
	case CW_HS_UPCALL:
		cw_stack_add_glue(walker->stack, "call from foreign code")->machine_fp = frame->machine_fp;
		break;
	case CW_HS_RETURN_BARRIER:
		walk_chunks(walker->hs, walker->area.mounted, walker->stack);
		cw_stack_add_glue(walker->stack, CW_HS_CONTINUATION_ENTRY);
		break;
	default:
		cw_stack_add_glue(walker->stack, frame->blob.name);
	}
	cw_hs_forget_callee(walker);
}

static void walk_frames(struct cw_hs_walker *walker)
{
	struct cw_hs_frame frame;

	while (walker->next.pc && !cw_failed(&walker->fault) && cw_stack_has_room(walker->stack)) {
		if (!cw_hs_frame_at(&walker->area, walker->next, &frame, &walker->fault))
			return;

		if (frame.kind == CW_HS_INTERPRETED)
			cw_hs_add_interpreted(walker, &frame);
		else if (frame.kind == CW_HS_COMPILED)
			cw_hs_add_compiled(walker, &frame);
		else
			add_glue(walker, &frame);
		cw_hs_add_loose(walker, frame.kind == CW_HS_INTERPRETED ? frame.interpreted.monitors_high : frame.high);

		struct cw_hs_position caller = cw_hs_caller_of(&walker->area, &frame, &walker->fault);
		if (!cw_failed(&walker->fault))
			walker->next = caller;
	}
}

/* In words from the start of its stack. The argument slots past it overlap the caller (oops/stackChunkOop.hpp). */
static uint64_t chunk_bottom(struct cw_inspector *inspector, uint64_t chunk)
{
	if (cw_inspect_field(inspector, chunk, "bottom"))
		return cw_inspect(inspector, chunk, "bottom");
	return cw_inspect(inspector, chunk, "size") - cw_inspect(inspector, chunk, "argsize");
}

/* The stack follows the chunk's fields (InstanceStackChunkKlass::offset_of_stack). */
static void start_in_chunk(struct cw_hs_walker *walker, struct cw_inspector *inspector, const struct cw_object *chunk)
{
	unsigned word = walker->hs->word;

	uint64_t low = chunk->addr + chunk->class->instance_size;
	uint64_t high = low + chunk_bottom(inspector, chunk->addr) * word;
	walker->area.low = low;
	walker->area.high = CW_MIN(high, chunk->addr + chunk->span);

	uint64_t sp = low + cw_inspect(inspector, chunk->addr, "sp") * word;
	if (sp < walker->area.high)
		walker->next =
			cw_hs_frozen(&walker->area, sp, cw_inspect(inspector, chunk->addr, "pc"), &inspector->fault);
}

/* stackChunkOopDesc::FLAG_HAS_BITMAP: the collector has seen the chunk, and compressed its references. */
static bool has_narrow_references(struct cw_inspector *inspector, uint64_t chunk)
{
	enum { HAS_BITMAP = 16 };
	return cw_inspect(inspector, chunk, "flags") & HAS_BITMAP;
}

/* They lie at the start of the newest chunk's stack (stackChunkOopDesc::transfer_lockstack, oops/stackChunkOop.cpp). */
void cw_hs_read_frozen_lock_stack(const struct cw_hs *hs, uint64_t thread_object, cw_addresses *objects,
				  struct cw_fault *fault)
{
	struct cw_inspector inspector = cw_inspector_for(hs->runtime->model);
	uint64_t tail = cw_inspect(&inspector, thread_object, "cont->tail");
	cw_fail_like(fault, &inspector.fault);
	struct cw_object chunk = cw_inspect_object(&inspector, tail);
	if (!chunk.class)
		return;

	uint8_t count = cw_inspect_or(&inspector, tail, "lockStackSize", 0);
	bool is_narrow = count && has_narrow_references(&inspector, tail);
	cw_fail_like(fault, &inspector.fault);
	if (!count)
		return;

	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {.wants_slots = true, .narrow_references = is_narrow};
	cw_stack_add_glue(&stack, "lock stack");
	for (uint64_t i = 0; i < count; i++) {
		uint64_t addr = chunk.addr + chunk.class->instance_size + i * hs->word;
		cw_stack_add_slot(hs->runtime, &stack,
				  (struct cw_frame_slot){.addr = addr, .holds = CW_VALUE_REFERENCE, .name = "locked"});
	}
	cw_hs_z_update_chunk(hs, &chunk, &stack, 0);

	CW_EACH (slot, &stack.slots) {
		cw_fail_like(fault, &slot->fault);
		CW_PUSH(objects, slot->value);
	}
}

void cw_hs_walk_chunk(const struct cw_hs *hs, uint64_t chunk, struct cw_stack *stack)
{
	CW_SCOPED(walker_deinit) struct cw_hs_walker walker = {.hs = hs, .stack = stack};
	struct cw_inspector inspector = cw_inspector_for(hs->runtime->model);
	struct cw_object object = cw_inspect_object(&inspector, chunk);

	walker.fault = inspector.fault;
	if (cw_hs_area_init(&walker.area, hs, &stack->arena, &walker.fault)) {
		size_t first_slot = stack->slots.count;
		start_in_chunk(&walker, &inspector, &object);
		stack->narrow_references = has_narrow_references(&inspector, object.addr);
		walker.fault = inspector.fault;
		walk_frames(&walker);
		stack->narrow_references = false;
		cw_hs_z_update_chunk(hs, &object, stack, first_slot);
	}
	cw_stack_add_broken(stack, &walker.fault);
}

/* After damage, the walk goes on at the first frame further up that is borne out. */
static void walk_past_damage(struct cw_hs_walker *walker)
{
	enum { MOST_GAPS = 8 };

	walk_frames(walker);
	for (unsigned gaps = 0; cw_failed(&walker->fault); gaps++) {
		cw_stack_add_broken(walker->stack, &walker->fault);
		walker->fault = (struct cw_fault){0};

		uint64_t sp = walker->next.sp;
		if (gaps == MOST_GAPS || sp < walker->area.low || sp >= walker->area.high)
			return;
		cw_hs_skip_gap(walker, sp, "the stack is damaged");
		walk_frames(walker);
	}
}

static void walk_platform_thread(const struct cw_hs *hs, const struct cw_thread *thread, struct cw_stack *stack)
{
	CW_SCOPED(walker_deinit) struct cw_hs_walker walker = {.hs = hs, .stack = stack};
	if (!cw_hs_area_init(&walker.area, hs, &stack->arena, &walker.fault)) {
		cw_stack_add_broken(stack, &walker.fault);
		return;
	}
	walker.area.low = thread->stack_low;
	walker.area.high = thread->stack_high;
	walker.area.thread = thread->addr;
	walker.area.mounted = thread->partner;

	cw_hs_start_walk(&walker, thread);
	walk_past_damage(&walker);
}

static struct cw_frame *find_continuation_entry(const struct cw_stack *stack)
{
	CW_EACH (frame, &stack->frames)
		if (strcmp(frame->method.addr ? frame->method.name : cw_or_empty(frame->label),
			   CW_HS_CONTINUATION_ENTRY) == 0)
			return frame;
	return NULL;
}

static bool is_incomplete(const struct cw_stack *stack)
{
	CW_EACH (frame, &stack->frames)
		if (frame->kind == CW_FRAME_BROKEN || frame->is_gap)
			return true;
	return false;
}

static bool has_java_frames(const struct cw_stack *stack)
{
	CW_EACH (frame, &stack->frames)
		if (cw_frame_is_java(frame))
			return true;
	return false;
}

static void keep_carrier_frames(struct cw_stack *stack)
{
	const struct cw_frame *entry = find_continuation_entry(stack);
	if (!entry)
		return;

	stack->frames.count -= entry + 1 - stack->frames.items;
	memmove(stack->frames.items, entry + 1, stack->frames.count * sizeof *entry);
}

static void keep_virtual_frames(const struct cw_hs *hs, const struct cw_thread *thread, struct cw_stack *stack)
{
	/* The entry is no frame of either thread, but what it holds is held. */
	struct cw_frame *entry = find_continuation_entry(stack);
	if (entry) {
		stack->frames.count = entry + 1 - stack->frames.items;
		*entry = (struct cw_frame){.kind = CW_FRAME_INTERNAL,
					   .label = CW_HS_CONTINUATION_ENTRY,
					   .line = -1,
					   .bytecode_index = -1,
					   .first_slot = entry->first_slot,
					   .slot_count = entry->slot_count};
		if (!has_java_frames(stack)) {
			cw_stack_add_gap(hs->runtime, stack, 0, 0, CW_HS_FRAMES_IN_TRANSIT);
			walk_chunks(hs, thread->object, stack);
		}
		return;
	}

	/* It counts as mounted from before its continuation is entered until after that has yielded. */
	bool may_lack_frames = is_incomplete(stack);
	stack->frames.count = 0;
	if (may_lack_frames)
		cw_stack_add_gap(hs->runtime, stack, 0, 0, "part of its carrier's stack cannot be read");
	walk_chunks(hs, thread->object, stack);
}

void cw_hs_walk_stack(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack)
{
	const struct cw_hs *hs = runtime->vm;
	if (thread->is_virtual && !thread->partner) {
		walk_chunks(hs, thread->object, stack);
		return;
	}

	const struct cw_thread *platform =
		thread->is_virtual ? cw_thread_at(cw_threads(runtime->model), thread->partner) : thread;
	if (!platform || !platform->stack_high)
		return;
	walk_platform_thread(hs, platform, stack);
	cw_hs_z_update_stack(hs, platform, stack);

	if (thread->is_virtual)
		keep_virtual_frames(hs, thread, stack);
	else if (thread->partner)
		keep_carrier_frames(stack);
}

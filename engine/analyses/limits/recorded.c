/* The shortage for which a dump was written. */
#include "analyses/limits/recursion.h"
#include "analyses/limits/weighing.h"
#include "base/scope.h"
#include "model/scan.h"

/* A heap dump marks the thread that ran out by a frame of the error's constructor, which is left out. */
static void take_frames(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	const struct cw_stack *stack = shortages->stack;
	struct cw_trace_frame *frames = cw_arena_alloc(&shortages->arena, stack->frames.count, sizeof *frames);
	shortage->frames = frames;
	shortage->thread_name = shortages->thread ? shortages->thread->name : NULL;

	CW_EACH (frame, &stack->frames) {
		const struct cw_method *method = &frame->method;
		if (!cw_frame_is_java(frame) || frame->is_hidden || !method->class ||
		    strcmp(method->class->name, "java.lang.OutOfMemoryError") == 0)
			continue;
		frames[shortage->frame_count++] = (struct cw_trace_frame){
			.class_name = method->class->name,
			.method_name = method->name,
			.file = frame->file,
			.line = frame->line,
		};
	}
}

static bool is_called(const struct cw_shortage *shortage, const char *const *starts, size_t count)
{
	for (size_t i = 0; shortage->frame_count && i < count; i++)
		if (cw_starts_with(cw_or_empty(shortage->frames[0].method_name), starts[i]))
			return true;
	return false;
}

/* A collection or a buffer that is moving to a larger array is to blame, however much room there is besides. */
static bool is_growing(const struct cw_shortage *shortage)
{
	static const char *const methods[] = {"copyOf", "resize", "grow", "rehash", "transfer", "doubleCapacity"};
	return is_called(shortage, methods, CW_COUNT(methods));
}

/*
 * For a heap dump that does not tell the limit. To compress references cheaply, HotSpot has its heap end at 4G or else
 * at 32G (memory/virtualspace.cpp), so the lowest object gives roughly the heap's size. 0 for a heap anywhere else.
 */
static uint64_t heap_size_by_its_place(struct cw_shortages *shortages)
{
	static const uint64_t lowest_start = UINT64_C(2) << 30, ends[] = {UINT64_C(4) << 30, UINT64_C(32) << 30};
	struct cw_model *model = shortages->runtime->model;
	bool has_wide_addresses =
		cw_static_get(model, "sun.misc.Unsafe", "ADDRESS_SIZE", CW_IGNORE_FAULT) == 8 ||
		cw_static_get(model, "jdk.internal.misc.Unsafe", "ADDRESS_SIZE", CW_IGNORE_FAULT) == 8;
	CW_SCOPED(cw_scan_deinit) struct cw_scan scan = {.model = model, .high = UINT64_MAX};
	if (!has_wide_addresses || cw_scan_next(&scan, shortages->job, NULL) != CW_SCAN_BATCH)
		return 0;

	uint64_t start = scan.batch.items[0].addr;
	for (size_t i = 0; i < CW_COUNT(ends) && start >= lowest_start; i++)
		if (start < ends[i])
			return ends[i] - start;
	return 0;
}

static void weigh_heap_request(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	enum { ROOMY_PERCENT = 33, ROOMY_FOR_GROWTH_PERCENT = 10, HUGE_PERCENT = 25, HOPELESS_PERCENT = 90 };
	if (shortages->thread)
		shortage->refused = cw_runtime_refused_allocation(shortages->runtime, shortages->thread);

	struct cw_gauge taken = {cw_weigh_shortage(shortages, shortage, 0), shortage->gauge.limit};
	if (taken.used && !taken.limit && !cw_model_is_memory(shortages->runtime->model))
		taken.limit = heap_size_by_its_place(shortages);
	struct cw_gauge asked = {shortage->refused.bytes, taken.limit};
	bool grows = is_growing(shortage);
	bool has_room =
		taken.used && taken.limit && !cw_gauge_reaches(taken, grows ? ROOMY_FOR_GROWTH_PERCENT : ROOMY_PERCENT);

	if (!grows && cw_gauge_reaches(asked, HOPELESS_PERCENT))
		shortage->is_one_request = true;
	else if (asked.used)
		shortage->is_one_request = has_room && cw_gauge_reaches(asked, HUGE_PERCENT);
	else
		shortage->is_inferred |= shortage->is_one_request = has_room;
}

/* A heap dump does not say what ran out. If the heap did not, classes that were being defined point to Metaspace. */
static bool points_to_metaspace(struct cw_shortages *shortages, const struct cw_shortage *shortage)
{
	enum { FULL_PERCENT = 75, FLOOD_OF_CLASSES = 2000 };
	static const char *const methods[] = {"defineClass",	    "defineAnonymousClass", "forName0",
					      "findBootstrapClass", "getDeclaredMethods0",  "getDeclaredConstructors0"};
	struct cw_model *model = shortages->runtime->model;
	const struct cw_inventory *inventory = cw_inventory_peek(model);
	struct cw_gauge heap = {inventory ? inventory->total.bytes : 0, shortages->gauges.vm.heap};
	if (cw_gauge_reaches(heap, FULL_PERCENT))
		return false;
	if (is_called(shortage, methods, CW_COUNT(methods)))
		return true;

	/* Any code may make the VM load or link a class, so a flood of them counts too. */
	const struct cw_classes *classes = cw_classes(model);
	size_t repeated = 0;
	for (size_t i = 0; i < classes->count; i++)
		repeated += cw_class_named(model, classes->list[i]->name) != classes->list[i];
	bool is_flooded = repeated >= CW_MAX(FLOOD_OF_CLASSES, classes->count / 2) ||
			  classes->loader_count >= CW_MAX(FLOOD_OF_CLASSES, classes->count / 4);
	return heap.limit && is_flooded && !is_growing(shortage);
}

/*
 * A VM can be told to write a dump as it throws a StackOverflowError. HotSpot does that with the guard and shadow pages
 * still unused, which by default are 96K (runtime/stackOverflow.hpp).
 */
static bool is_stack_full(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	enum { MOST_LEFT = 128 << 10, FEWEST_FRAMES = 200 };
	const struct cw_thread *thread = shortages->thread;
	uint64_t lowest = thread->stack_high;
	CW_EACH (frame, &shortages->stack->frames)
		if (frame->low >= thread->stack_low && frame->low < lowest)
			lowest = frame->low;

	uint64_t grown = shortages->gauges.vm.java_stack;
	shortage->gauge =
		(struct cw_gauge){thread->stack_high - lowest, CW_MAX(grown, thread->stack_high - thread->stack_low)};
	if (shortage->frame_count < FEWEST_FRAMES || !shortage->gauge.used ||
	    shortage->gauge.limit - shortage->gauge.used > MOST_LEFT)
		return false;

	struct cw_recursion recursion = {0};
	cw_find_recursion(shortage->frames, shortage->frame_count, &recursion);
	bool recurses = recursion.methods.count;
	CW_VECTOR_DEINIT(&recursion.methods);
	return recurses;
}

bool cw_find_recorded_shortage(struct cw_shortages *shortages, struct cw_shortage *shortage)
{
	const struct cw_cause *cause = shortages->cause;
	*shortage = (struct cw_shortage){.sign = CW_SIGN_RECORDED, .fate = CW_ERROR_KEPT};
	take_frames(shortages, shortage);
	if (cause->reason != CW_REASON_OUT_OF_MEMORY) {
		/* An overflow that ended in a fault is a crash. */
		shortage->lack = CW_LACK_STACK;
		return shortages->thread && !cause->signal && is_stack_full(shortages, shortage);
	}

	shortage->lack = cw_lack_in_message(cause->detail);
	if (!cause->detail)
		shortage->lack = points_to_metaspace(shortages, shortage) ? CW_LACK_METASPACE : CW_LACK_HEAP;

	if (shortage->lack == CW_LACK_HEAP)
		weigh_heap_request(shortages, shortage);
	else
		cw_weigh_shortage(shortages, shortage, 0);

	enum { SURELY_FULL_PERCENT = 75 };
	shortage->is_inferred |= !cause->detail && !cw_gauge_reaches(shortage->gauge, SURELY_FULL_PERCENT);
	return shortage->lack;
}

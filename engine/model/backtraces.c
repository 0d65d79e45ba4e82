#include "model/backtraces.h"

#include "base/limits.h"
#include "model/source.h"

/* A long[] or int[], which may end in zeros (iterateStackTrace in OpenJ9's runtime/vm/exceptiondescribe.c). */
static void each_in_walkback(struct cw_inspector *inspector, uint64_t walkback, cw_trace_visit *visit, void *context)
{
	struct cw_object array = cw_inspect_object(inspector, walkback);
	uint64_t length =
		cw_checked_count(cw_inspect_length(inspector, &array), CW_LIMIT_FRAMES, walkback, &inspector->fault);

	for (uint64_t i = 0; i < length; i++) {
		uint64_t pc = cw_inspect_element(inspector, &array, i);
		struct cw_trace_entry entry = {.pc = array.class->element == 'I' ? (uint32_t)pc : pc};
		if (!pc || !visit(context, &entry))
			return;
	}
}

/*
 * HotSpot's is a list of chunks, each an Object[] of arrays that run side by side (BacktraceBuilder in
 * classfile/javaClasses.cpp). The link comes last; in JDK 17 and later a flag follows it.
 */
enum { METHODS, PLACES, MIRRORS, COLUMNS, SHORTEST_CHUNK = 4, SHORTEST_WITH_FLAG = 6 };

static struct cw_trace_entry entry_in_chunk(struct cw_inspector *inspector, const struct cw_object *columns,
					    uint64_t index, uint64_t mirror)
{
	uint64_t place = cw_inspect_element(inspector, &columns[PLACES], index);
	struct cw_trace_entry entry = {
		.class = cw_class_mirrored_by(inspector->model, mirror),
		.method_number = cw_inspect_element(inspector, &columns[METHODS], index),
		.class_version = (uint16_t)place,
		.bytecode_index = (uint16_t)(place >> 16),
	};
	if (!entry.class)
		cw_fail(&inspector->fault, CW_FAULT_CORRUPT, mirror, "a frame whose class is none");
	return entry;
}

static void each_in_chunks(struct cw_inspector *inspector, uint64_t first, cw_trace_visit *visit, void *context)
{
	struct cw_fault *fault = &inspector->fault;
	uint64_t count = 0;

	for (uint64_t addr = first; addr && !cw_failed(fault);) {
		struct cw_object chunk = cw_inspect_object(inspector, addr);
		uint64_t chunk_length = cw_inspect_length(inspector, &chunk);
		uint64_t link = chunk_length - (chunk_length >= SHORTEST_WITH_FLAG ? 2 : 1);
		struct cw_object columns[COLUMNS] = {0};
		for (unsigned i = 0; i < COLUMNS; i++)
			columns[i] = cw_inspect_object(inspector, cw_inspect_element(inspector, &chunk, i));

		uint64_t length = cw_inspect_length(inspector, &columns[MIRRORS]);
		count = cw_checked_count(count + CW_MAX(length, 1), CW_LIMIT_FRAMES, first, fault);
		for (uint64_t i = 0; i < length && !cw_failed(fault); i++) {
			uint64_t mirror = cw_inspect_element(inspector, &columns[MIRRORS], i);
			if (!mirror)
				return;

			struct cw_trace_entry entry = entry_in_chunk(inspector, columns, i, mirror);
			if (cw_failed(fault) || !visit(context, &entry))
				return;
		}

		addr = cw_inspect_element(inspector, &chunk, link);
	}
}

/* Before JDK 8 a chunk held the methods themselves, which heap dumps leave out, and no classes. */
static bool has_mirrors(struct cw_inspector *inspector, uint64_t first)
{
	struct cw_object chunk = cw_inspect_object(inspector, first);
	return cw_inspect_length(inspector, &chunk) >= SHORTEST_CHUNK || cw_failed(&inspector->fault);
}

bool cw_backtrace_each(struct cw_inspector *inspector, uint64_t throwable, cw_trace_visit *visit, void *context)
{
	if (!cw_inspect_field(inspector, throwable, "walkback|backtrace"))
		return false;

	uint64_t record = cw_inspect(inspector, throwable, "walkback|backtrace");
	if (!record)
		return true;
	if (cw_inspect_field(inspector, throwable, "walkback")) {
		each_in_walkback(inspector, record, visit, context);
		return true;
	}

	bool is_readable = has_mirrors(inspector, record);
	if (is_readable)
		each_in_chunks(inspector, record, visit, context);
	return is_readable;
}

bool cw_trace_entry_frames(struct cw_model *model, const struct cw_trace_entry *entry, struct cw_stack *stack)
{
	if (!model->source->threads.traced_frames)
		return false;

	model->source->threads.traced_frames(model, entry, stack);
	return true;
}

#include "analyses/limits/buffer_holders.h"

#include "base/scope.h"
#include "model/inspector.h"
#include "model/scan.h"

struct search {
	struct cw_inspector inspector;
	struct cw_namer *namer;
	const struct cw_direct_buffers *buffers;
	enum cw_buffer_kind kind;
	struct cw_buffer_holders *holders;
	struct cw_table pooled; /* the buffers that are the memory of a chunk */
	CW_VECTOR(struct cw_direct_buffer) segments;
};

/* By the end of the name, since libraries bring their own copies of Netty, under a prefix. */
static bool extends_class(const struct cw_class *class, const char *ending)
{
	enum { DEEPEST_BELOW_IT = 3 };
	for (int depth = 0; class && depth <= DEEPEST_BELOW_IT; class = class->super, depth++)
		if (cw_ends_with(class->name, ending))
			return true;
	return false;
}

static bool each_instance(struct search *search, const char *class_ending, void (*visit)(struct search *, uint64_t),
			  struct cw_job *job, struct cw_error *error)
{
	struct cw_model *model = search->inspector.model;
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED_MEMORY bool *is_wanted = cw_alloc(classes->count, sizeof *is_wanted);
	for (size_t i = 0; i < classes->count; i++)
		is_wanted[i] = extends_class(classes->list[i], class_ending);

	CW_SCOPED(cw_scan_deinit) struct cw_scan scan = {.model = model, .is_wanted = is_wanted, .high = UINT64_MAX};
	enum cw_scan_step step;
	while ((step = cw_scan_next(&scan, job, error)) == CW_SCAN_BATCH)
		CW_EACH (object, &scan.batch)
			visit(search, object->addr);
	return step == CW_SCAN_END;
}

static bool is_held(struct search *search, uint64_t object)
{
	return cw_holder_of(search->namer, object)->kind != CW_HELD_BY_NOTHING;
}

static void add_held(struct search *search, uint64_t object, uint64_t bytes)
{
	cw_holder_tally_add(&search->holders->tally, search->namer, object, bytes);
	search->holders->held += bytes;
}

static void see_chunk(struct search *search, uint64_t chunk)
{
	uint64_t memory = cw_inspect(&search->inspector, chunk, "memory");
	const struct cw_direct_buffer *buffer = cw_direct_buffer_at(search->buffers, memory);
	if (!buffer || buffer->kind != search->kind || !is_held(search, chunk) ||
	    !cw_table_visit(&search->pooled, memory))
		return;

	uint64_t free_bytes = (uint32_t)cw_inspect(&search->inspector, chunk, "freeBytes");
	cw_tally_add(&search->holders->chunks, (struct cw_tally){1, buffer->capacity});
	search->holders->reached += buffer->capacity;
	search->holders->free_in_chunks += CW_MIN(free_bytes, buffer->capacity);
}

/* A PooledByteBuf forgets its memory when it is released. */
static void see_pooled_buffer(struct search *search, uint64_t buffer)
{
	uint64_t memory = cw_inspect(&search->inspector, buffer, "memory");
	if (memory && cw_table_get(&search->pooled, memory) && is_held(search, buffer))
		add_held(search, buffer, (uint32_t)cw_inspect(&search->inspector, buffer, "maxLength"));
}

/* Native code and the JDK wrap memory too, so of such buffers only those count that one of Netty's stands for. */
static void see_unpooled_buffer(struct search *search, uint64_t buffer)
{
	uint64_t memory = cw_inspect_or(&search->inspector, buffer, "buffer", 0);
	const struct cw_direct_buffer *wrapped = cw_direct_buffer_at(search->buffers, memory);
	if (wrapped && wrapped->kind == CW_BUFFER_WRAPPED && is_held(search, buffer))
		add_held(search, buffer, wrapped->capacity);
}

/* The memory of Arena.ofAuto() counts against the same limit (jdk/internal/foreign/SegmentFactories.java). */
static void see_segment(struct search *search, uint64_t object)
{
	struct cw_inspector *inspector = &search->inspector;
	uint64_t scope = cw_inspect_or(inspector, object, "scope", 0);
	struct cw_direct_buffer segment = {.object = object,
					   .address = cw_inspect_or(inspector, object, "min", 0),
					   .capacity = cw_inspect_or(inspector, object, "length", 0)};
	if (cw_object_is(inspector->model, scope, "jdk.internal.foreign.ImplicitSession") && is_held(search, object))
		(void)CW_TRY_PUSH(&search->segments, segment);
}

static int by_address_and_largest_first(const void *first, const void *second)
{
	const struct cw_direct_buffer *a = first, *b = second;
	return a->address != b->address ? CW_ORDER(a->address, b->address) : CW_ORDER(b->capacity, a->capacity);
}

/* A slice looks like the segment that it was cut from, so memory counts for the first one that covers it. */
static void add_segments(struct search *search)
{
	uint64_t covered = 0;
	cw_sort(search->segments.items, search->segments.count, sizeof *search->segments.items,
		by_address_and_largest_first);
	CW_EACH (segment, &search->segments) {
		uint64_t start = CW_MAX(segment->address, covered), end = segment->address + segment->capacity;
		if (end <= start)
			continue;
		add_held(search, segment->object, end - start);
		search->holders->reached += end - start;
		covered = end;
	}
}

static bool add_plain_buffers(struct search *search, struct cw_job *job, struct cw_error *error)
{
	CW_EACH (buffer, &search->buffers->list) {
		if (!cw_job_goes_on(job, error))
			return false;
		if (buffer->kind != search->kind || cw_table_get(&search->pooled, buffer->object))
			continue;

		if (is_held(search, buffer->object)) {
			add_held(search, buffer->object, buffer->capacity);
			search->holders->reached += buffer->capacity;
		} else {
			cw_tally_add(&search->holders->garbage, (struct cw_tally){1, buffer->capacity});
		}
	}
	return true;
}

bool cw_find_buffer_holders(struct cw_model *model, struct cw_namer *namer, enum cw_buffer_kind kind,
			    struct cw_buffer_holders *holders, struct cw_job *job, struct cw_error *error)
{
	struct search search = {cw_inspector_for(model), namer, cw_direct_buffers(model, job, error), kind, holders};
	bool is_done = search.buffers && each_instance(&search, "netty.buffer.PoolChunk", see_chunk, job, error) &&
		       each_instance(&search, "netty.buffer.PooledByteBuf", see_pooled_buffer, job, error);
	if (is_done && kind == CW_BUFFER_WRAPPED)
		is_done = each_instance(&search, "DirectByteBuf", see_unpooled_buffer, job, error);
	else if (is_done)
		is_done =
			add_plain_buffers(&search, job, error) &&
			each_instance(&search, "jdk.internal.foreign.NativeMemorySegmentImpl", see_segment, job, error);
	add_segments(&search);

	cw_holder_tally_finish(&holders->tally);
	cw_table_deinit(&search.pooled);
	CW_VECTOR_DEINIT(&search.segments);
	holders->is_done = is_done;
	return is_done;
}

/* The claims of Java objects: direct buffers, zlib's streams, memory segments, and any long that holds an address. */
#include "analyses/limits/buffers.h"
#include "analyses/offheap/claims.h"
#include "analyses/whatis/places.h"
#include "base/scope.h"
#include "model/inspector.h"
#include "native/modules.h"

struct java {
	struct cw_search *search;
	struct cw_inspector inspector;
	struct cw_table addresses; /* that have a claim, though they lie in no block */
	struct cw_table names;	   /* of fields, by field */
};

bool cw_is_alive(struct cw_search *search, uint64_t object)
{
	return cw_holder_of(search->namer, object)->kind != CW_HELD_BY_NOTHING;
}

/* False, and logged, if a read of the object has failed. */
static bool is_read(struct java *java)
{
	bool has_failed =
		cw_damage_note(&java->search->offheap->damage, "owner of native memory", &java->inspector.fault);
	java->inspector.fault = (struct cw_fault){0};
	return !has_failed;
}

/* Whether memory that is in no used block may still be had: it is mapped, and glibc does not say that it was freed. */
static bool lies_elsewhere(const struct cw_search *search, uint64_t addr, uint64_t size)
{
	const struct cw_dump *dump = search->runtime->dump;
	struct cw_block block;
	return size && addr + size > addr && cw_dump_segment_at(dump, addr) &&
	       cw_dump_segment_at(dump, addr + size - 1) && !cw_block_at(search->offheap->malloc, addr, &block);
}

/* For memory whose size Java knows: `claim` has its bytes and its address. */
static void claim_data(struct java *java, struct cw_claim claim)
{
	struct cw_search *search = java->search;
	struct cw_owned_block *block = cw_block_holding(search->index, claim.addr);
	claim.has_own_size = true;
	if (!block) {
		if (lies_elsewhere(search, claim.addr, claim.bytes) && cw_table_visit(&java->addresses, claim.addr))
			cw_add_claim(search, claim);
		return;
	}

	uint32_t number = cw_is_claimed(block) ? 0 : cw_add_claim(search, claim);
	if (number) {
		cw_take_block(search, number, block, 0);
		search->lacks_memory |= !CW_TRY_PUSH(&search->buffers, block - search->index->blocks);
	}
}

/* The JDK reads its own classes and counters through buffers, and calls C functions through segments. */
static bool is_part_of_program(struct cw_runtime *runtime, uint64_t addr)
{
	const struct cw_segment *segment = cw_dump_segment_at(runtime->dump, addr);
	const char *path = segment ? cw_or_empty(segment->path) : "";
	return cw_ends_with(path, "/lib/modules") || strstr(path, "/hsperfdata_") || cw_module_at(runtime, addr);
}

/* As claim_data, for what was put around memory that someone else manages. It may show only a part, or be stale. */
static void claim_view(struct java *java, struct cw_claim claim)
{
	enum { MOST_PADDING = 2 * 4096 };
	struct cw_search *search = java->search;
	const struct cw_owned_block *block = cw_block_holding(search->index, claim.addr);
	if (!block) {
		if (cw_is_in_mapped_file(search->runtime->dump, claim.addr))
			claim.kind = CW_OFFHEAP_MAPPED_BUFFER;
		if (!is_part_of_program(search->runtime, claim.addr))
			claim_data(java, claim);
		return;
	}

	uint64_t size = cw_owned_size(search->index, block);
	bool is_whole =
		claim.bytes <= size && size - claim.bytes <= MOST_PADDING && cw_points_at_start(block, claim.addr);
	if (is_whole) {
		claim_data(java, claim);
	} else if (!block->claim) {
		uint64_t word = claim.addr;
		claim.bytes = 0;
		uint32_t number = cw_add_claim(search, claim);
		if (number)
			cw_offer_word(search, number, word, 0, true);
	}
}

static struct cw_claim claim_of_buffer(const struct cw_direct_buffer *buffer, enum cw_offheap_kind kind)
{
	return (struct cw_claim){kind, .object = buffer->object, .bytes = buffer->capacity, .addr = buffer->address,
				 .field = "address"};
}

static void claim_buffers(struct java *java, const struct cw_direct_buffers *buffers)
{
	CW_EACH (buffer, &buffers->list) {
		if (buffer->kind == CW_BUFFER_WRAPPED || cw_job_cancelled(java->search->job))
			continue;

		bool is_alive = cw_is_alive(java->search, buffer->object);
		if (buffer->kind == CW_BUFFER_MAPPED)
			claim_data(java, claim_of_buffer(buffer, is_alive ? CW_OFFHEAP_MAPPED_BUFFER
									  : CW_OFFHEAP_DEAD_MAPPING));
		else
			claim_data(java, claim_of_buffer(buffer,
							 is_alive ? CW_OFFHEAP_DIRECT_BUFFER : CW_OFFHEAP_DEAD_BUFFER));
	}
}

/* Nothing frees the memory of such a buffer when it dies, so a dead one owns nothing. */
static void claim_wrapped_buffers(struct java *java, const struct cw_direct_buffers *buffers)
{
	CW_EACH (buffer, &buffers->list)
		if (buffer->kind == CW_BUFFER_WRAPPED && !cw_job_cancelled(java->search->job) &&
		    cw_is_alive(java->search, buffer->object))
			claim_view(java, claim_of_buffer(buffer, CW_OFFHEAP_DIRECT_BUFFER));
}

/* One that is alive while its memory has no claim belongs to a buffer that has been collected. */
static void claim_for_deallocator(struct java *java, uint64_t object)
{
	if (!cw_is_alive(java->search, object))
		return;

	struct cw_claim claim = {
		CW_OFFHEAP_DEAD_BUFFER,
		.object = object,
		.bytes = (uint32_t)cw_inspect(&java->inspector, object, "capacity"),
		.addr = cw_inspect(&java->inspector, object, "address"),
		.field = "address",
	};
	if (is_read(java) && claim.addr)
		claim_data(java, claim);
}

/* The scope's state is negative once it is closed (jdk/internal/foreign/MemorySessionImpl.java). */
static void claim_for_segment(struct java *java, uint64_t object)
{
	struct cw_inspector *inspector = &java->inspector;
	if (!cw_is_alive(java->search, object))
		return;

	uint64_t scope = cw_inspect_or(inspector, object, "scope|session", 0);
	bool is_closed = scope && ((int64_t)cw_inspect_or(inspector, scope, "state", 0) < 0 ||
				   cw_inspect_or(inspector, scope, "closed", 0));
	struct cw_claim claim = {
		CW_OFFHEAP_SEGMENT,
		.object = object,
		.bytes = cw_inspect(inspector, object, "length"),
		.addr = cw_inspect(inspector, object, "min"),
		.field = "min",
	};
	if (is_read(java) && !is_closed && claim.addr)
		claim_view(java, claim);
}

/* Takes the blocks that the first words of one point to the start of. */
static void take_parts(struct cw_search *search, uint32_t claim, uint64_t low, uint64_t high)
{
	for (uint64_t slot = low; slot < high; slot += search->runtime->dump->word_size) {
		uint64_t word = cw_read_word(search->runtime->dump, slot, CW_IGNORE_FAULT);
		struct cw_owned_block *block = cw_block_holding(search->index, word);
		if (block && !cw_is_claimed(block) && word == block->addr)
			cw_take_block(search, claim, block, slot);
	}
}

/*
 * A z_stream points to its state, which starts with the pointers to its tables and its window (zlib.h, deflate.h and
 * inflate.h). The rest is data, and may be whatever was there before.
 */
static void take_stream(struct cw_search *search, uint32_t claim, struct cw_owned_block *stream, uint64_t addr)
{
	enum { STATE_INDEX = 7, WIDE_POINTERS_END = 136, NARROW_POINTERS_END = 80 };
	uint64_t word_size = search->runtime->dump->word_size, state_at = addr + STATE_INDEX * word_size;
	cw_take_block(search, claim, stream, 0);

	uint64_t state = cw_read_word(search->runtime->dump, state_at, CW_IGNORE_FAULT);
	struct cw_owned_block *block = cw_block_holding(search->index, state);
	if (block && !cw_is_claimed(block)) {
		cw_take_block(search, claim, block, state_at);
		take_parts(search, claim, state, state + (word_size == 8 ? WIDE_POINTERS_END : NARROW_POINTERS_END));
	}
}

/* `object` is an Inflater or Deflater, or else `stream` itself. */
static void claim_for_zlib(struct java *java, uint64_t object, uint64_t stream, enum cw_offheap_kind kind)
{
	/* What zconf.h says that they need, with the JDK's settings. */
	enum { DEFLATER_BYTES = 262 << 10, INFLATER_BYTES = 39 << 10 };
	struct cw_search *search = java->search;
	uint64_t addr = stream ? cw_address_in_long(search, cw_inspect(&java->inspector, stream, "address")) : 0;
	if (!is_read(java) || !addr)
		return;

	struct cw_model *model = search->runtime->model;
	bool deflates = cw_object_is(model, object, "java.util.zip.Deflater") ||
			cw_object_is(model, object, "java.util.zip.Deflater$DeflaterZStreamRef");
	struct cw_claim claim = {kind, .object = object, .what = deflates ? "Deflater" : "Inflater",
				 .field = object == stream ? "address" : "zsRef.address"};
	struct cw_owned_block *block = cw_block_holding(search->index, addr);
	if (block && !cw_is_claimed(block)) {
		uint32_t number = cw_add_claim(search, claim);
		if (number)
			take_stream(search, number, block, addr);
	} else if (!block && lies_elsewhere(search, addr, search->runtime->dump->word_size) &&
		   cw_table_visit(&java->addresses, addr)) {
		claim.bytes = deflates ? DEFLATER_BYTES : INFLATER_BYTES;
		claim.what = deflates ? "Deflater, at its usual size" : "Inflater, at its usual size";
		cw_add_claim(search, claim);
	}
}

static void claim_streams(struct java *java, const struct cw_suspects *suspects)
{
	CW_EACH (user, &suspects->by_role[CW_IS_ZLIB_USER]) {
		if (cw_job_cancelled(java->search->job))
			return;

		/* In Java 8 the cleaner is a finalizer, which holds the dead one until it has run. */
		enum cw_holder_kind holder = cw_holder_of(java->search->namer, *user)->kind;
		bool is_alive = holder != CW_HELD_BY_NOTHING && holder != CW_HELD_BY_FINALIZER;

		/* A dead object may point to one that has been moved since. */
		struct cw_fault fault = {0};
		uint64_t stream = cw_inherited_get(java->inspector.model, *user,
						   cw_object_is(java->inspector.model, *user, "java.util.zip.Deflater")
							   ? "java.util.zip.Deflater"
							   : "java.util.zip.Inflater",
						   "zsRef", &fault);
		if (is_alive)
			cw_damage_note(&java->search->offheap->damage, "owner of native memory", &fault);
		if (is_alive || cw_object_has(java->inspector.model, stream, "address"))
			claim_for_zlib(java, *user, stream, is_alive ? CW_OFFHEAP_ZLIB : CW_OFFHEAP_DEAD_ZLIB);
	}
	CW_EACH (stream, &suspects->by_role[CW_IS_ZLIB_STREAM])
		if (!cw_job_cancelled(java->search->job) && cw_is_alive(java->search, *stream))
			claim_for_zlib(java, *stream, *stream, CW_OFFHEAP_DEAD_ZLIB);
}

/* A VM keeps its own pointers in the objects of threads, loaders, modules and method handles. */
static bool belongs_to_vm(const struct cw_java_field *field)
{
	const char *class = field->declared_in ? field->declared_in->name : "";
	bool is_of_core = cw_starts_with(class, "java.lang.") && strcmp(class, "java.lang.Long") != 0;
	return field->flags & CW_FIELD_HIDDEN || is_of_core || cw_starts_with(class, "jdk.internal.loader.") ||
	       cw_starts_with(class, "jdk.internal.vm.");
}

/* An arena frees its memory through objects of anonymous classes (jdk/internal/foreign/SegmentFactories.java). */
static bool belongs_to_arena(const struct cw_java_field *field)
{
	return field && field->declared_in && cw_starts_with(field->declared_in->name, "jdk.internal.foreign.") &&
	       cw_starts_with(field->name, "val$");
}

static const char *full_name(struct java *java, const struct cw_java_field *field)
{
	const char *name = cw_table_get(&java->names, (uintptr_t)field);
	if (!name) {
		name = cw_arena_format(&java->search->offheap->arena, "%s.%s",
				       cw_short_class_name(field->declared_in->name), field->name);
		cw_table_put(&java->names, (uintptr_t)field, name);
	}
	return name;
}

static void claim_for_long(struct java *java, const struct cw_long *found)
{
	struct cw_search *search = java->search;
	struct cw_owned_block *block = cw_block_holding(search->index, found->value);
	bool is_start = cw_points_at_start(block, found->value);

	/*
	 * A program that is not position-independent has its first blocks where any count may point. A 32-bit one has
	 * no higher place, so there the very start of a block is believed, unless it is among the lowest.
	 */
	enum { LOWEST_NARROW_END = 256 << 20 };
	bool is_narrow_start = search->runtime->dump->word_size == 4 && is_start && found->value >= LOWEST_NARROW_END;
	bool may_be_count = found->value <= UINT32_MAX && !is_narrow_start;
	if (cw_is_claimed(block) || (!is_start && (may_be_count || block->claim)) ||
	    (found->object && !cw_is_alive(search, found->object)))
		return;

	uint32_t number = search->vm;
	if (!found->field || !belongs_to_vm(found->field)) {
		const char *name = found->field ? full_name(java, found->field) : "long[]";
		struct cw_claim claim = {CW_OFFHEAP_LONG_FIELD, .object = found->object};
		claim.what = found->object ? name : NULL;
		claim.held_by = found->object ? NULL : name;
		claim.field = !found->object ? name : found->field ? found->field->name : "an element";
		if (is_start && belongs_to_arena(found->field)) {
			claim.kind = CW_OFFHEAP_SEGMENT;
			claim.what = "dropped, but not yet freed by its arena";
		}
		number = cw_add_claim(search, claim);
	}
	if (number)
		cw_offer_start(search, number, block, found->slot, !is_start || may_be_count);
}

/* Several buffers or segments may show one stretch of memory that is no block. The first and largest keeps it. */
static int by_stretch(const void *left, const void *right)
{
	const struct cw_claim *a = *(struct cw_claim *const *)left, *b = *(struct cw_claim *const *)right;
	return a->addr != b->addr ? CW_ORDER(a->addr, b->addr) : CW_ORDER(b->bytes, a->bytes);
}

static void drop_overlaps(struct cw_search *search)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_claim *) stretches = {0};
	CW_EACH (claim, &search->ownership->claims)
		if (claim->has_own_size && !claim->block_count)
			search->lacks_memory |= !CW_TRY_PUSH(&stretches, claim);
	cw_sort(stretches.items, stretches.count, sizeof *stretches.items, by_stretch);

	uint64_t covered = 0;
	CW_EACH (each, &stretches) {
		struct cw_claim *claim = *each;
		uint64_t high = claim->addr + claim->bytes;
		claim->bytes = high - CW_MIN(high, CW_MAX(claim->addr, covered));
		covered = CW_MAX(covered, high);
	}
}

bool cw_claim_for_java(struct cw_search *search, struct cw_error *error)
{
	struct cw_model *model = search->runtime->model;
	CW_SCOPED(cw_suspects_deinit) struct cw_suspects suspects = {0};
	const struct cw_direct_buffers *buffers = cw_direct_buffers(model, search->job, error);
	if (!buffers || !cw_find_suspects(search, &suspects, error))
		return false;

	/* Whoever will free the memory comes before whoever only knows of it. */
	struct java java = {search, cw_inspector_for(model)};
	claim_buffers(&java, buffers);
	CW_EACH (object, &suspects.by_role[CW_IS_DEALLOCATOR])
		if (!cw_job_cancelled(search->job))
			claim_for_deallocator(&java, *object);
	claim_streams(&java, &suspects);
	CW_EACH (object, &suspects.by_role[CW_IS_SEGMENT])
		if (!cw_job_cancelled(search->job))
			claim_for_segment(&java, *object);
	claim_wrapped_buffers(&java, buffers);
	drop_overlaps(search);

	cw_claim_for_netty(search, &suspects, buffers);
	CW_EACH (found, &suspects.longs)
		if (!cw_job_cancelled(search->job))
			claim_for_long(&java, found);

	cw_table_deinit(&java.addresses);
	cw_table_deinit(&java.names);
	return true;
}

/* The model's objects and references, read from their records. */
#include "heapfile/phd/contents.h"

/* Only an array of this size can lie in pieces: it is metronome's leaf, the smallest (ConfigurationRealtime.hpp). */
enum { SMALLEST_LEAF = 2048 };

static const char has_changed[] = "the file has changed since it was opened";

/* Its `at` is not the one asked for if the file has changed. */
static struct cw_phd_cursor seek(const struct cw_phd *phd, uint64_t at)
{
	const struct cw_phd_mark *mark = cw_phd_mark_before(phd->survey, at);
	struct cw_phd_cursor cursor = mark ? mark->cursor : (struct cw_phd_cursor){0};
	struct cw_phd_record record;
	while (cursor.at < at && cw_phd_step(&phd->bytes, &cursor, &record))
		continue;
	return cursor;
}

/* The size of an array includes any leaves that lie elsewhere (j9gc_get_object_total_footprint_in_bytes). */
CW_COLD uint64_t span_of_large(const struct cw_numbering *numbering, uint32_t number, const struct cw_object *array)
{
	uint64_t next = cw_address_of(numbering, number + 1);
	return next > array->addr ? CW_MIN(array->size, next - array->addr) : array->size;
}

/* Objects are mostly in the file's order, but for those of classes, which need no cursor. */
void cw_phd_read_objects(struct cw_heap_file *file, uint32_t first, size_t count, struct cw_object *objects)
{
	const struct cw_record_index *index = file->index;
	const struct cw_phd *phd = file->state;
	const struct cw_phd_bytes bytes = phd->bytes;
	struct cw_phd_cursor cursor = {0};

	for (uint32_t number = first; number < first + count; number++, objects++) {
		uint64_t at = cw_record_offset(index, number);
		bool is_class = bytes.start[at] == CW_PHD_CLASS;
		if (CW_RARELY(at != cursor.at) && !is_class)
			cursor = seek(phd, at);

		struct cw_phd_record record;
		bool is_read = !is_class && cw_phd_step(&bytes, &cursor, &record);
		const struct cw_class *class =
			is_read ? cw_table_get(&phd->class_by_key, cw_phd_key(record.shape, record.class)) : NULL;
		if (CW_RARELY(!class)) {
			uint64_t size = phd->class_class->instance_size;
			*objects = (struct cw_object){cw_address_of(&index->numbering, number), phd->class_class, size,
						      size};
			continue;
		}

		uint64_t size = class->element ? cw_phd_array_size(&phd->survey->outcome.layout, &record)
					       : class->instance_size;
		*objects = (struct cw_object){cursor.addr, class, size, size};
		if (CW_RARELY(size >= SMALLEST_LEAF))
			objects->span = span_of_large(&index->numbering, number, objects);
	}
}

CW_HOT bool find_number(struct cw_heap_file *file, uint64_t addr, uint32_t *number, struct cw_fault *fault)
{
	const struct cw_record_index *index = cw_record_index(file, fault);
	if (CW_RARELY(!index))
		return false;
	if (CW_RARELY(!addr))
		return cw_fail(fault, CW_FAULT_NULL, 0, NULL);

	*number = cw_number_of(&index->numbering, addr);
	return *number != CW_NO_OBJECT || cw_fail(fault, CW_FAULT_CORRUPT, addr, "the file has no such object");
}

/* All of the record but a class that is cached. */
CW_HOT bool find_record(struct cw_heap_file *file, uint64_t addr, struct cw_phd_record *record, struct cw_fault *fault)
{
	const struct cw_phd *phd = file->state;
	uint32_t number = 0;
	if (!find_number(file, addr, &number, fault))
		return false;
	return cw_phd_parse(&phd->bytes, cw_record_offset(file->index, number), record, NULL) ||
	       cw_fail(fault, CW_FAULT_CORRUPT, addr, has_changed);
}

bool cw_phd_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	uint32_t number = 0;
	if (!find_number(model->state, addr, &number, fault))
		return false;
	cw_phd_read_objects(model->state, number, 1, object);
	return object->addr == addr || cw_fail(fault, CW_FAULT_CORRUPT, addr, has_changed);
}

uint64_t cw_phd_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault)
{
	struct cw_phd_record record;
	return find_record(model->state, array->addr, &record, fault) ? record.length : 0;
}

uint64_t cw_phd_unnamed_count(struct cw_model *model, uint64_t addr, struct cw_fault *fault)
{
	struct cw_phd_record record;
	return find_record(model->state, addr, &record, fault) ? record.reference_count : 0;
}

/* Many references share a queue, so the hint keeps the last. */
static bool is_queue(struct cw_model *model, struct cw_read_hint *hint, uint64_t addr)
{
	if (addr != hint->low && cw_object_is(model, addr, "java.lang.ref.ReferenceQueue"))
		hint->low = addr;
	return addr == hint->low;
}

/*
 * A Reference starts with `referent` and `queue` (jcl's java/lang/ref/Reference.java), but either may be null and so
 * left out. Where it cannot be told whether the first is the referent or a subclass's field, it counts as a field.
 */
static bool starts_with_referent(struct cw_model *model, struct cw_read_hint *hint, const struct cw_class *class,
				 uint64_t addr, const struct cw_phd_record *record)
{
	const struct cw_phd_bytes *bytes = &cw_phd_of(model)->bytes;
	uint64_t first = cw_phd_reference(bytes, record, addr, 0);
	if (cw_starts_with(class->name, "java.lang.ref."))
		return record->reference_count > 1 || !is_queue(model, hint, first);
	if (strcmp(class->name, "java.lang.ThreadLocal$ThreadLocalMap$Entry") == 0)
		return record->reference_count > 1 || cw_object_is(model, first, "java.lang.ThreadLocal");
	return record->reference_count > 1 && is_queue(model, hint, cw_phd_reference(bytes, record, addr, 1));
}

CW_HOT bool has_referent(struct cw_model *model, struct cw_read_hint *hint, const struct cw_class *class, uint64_t addr,
			 const struct cw_phd_record *record)
{
	return CW_RARELY(class->referent != CW_STRONG) && record->reference_count &&
	       starts_with_referent(model, hint, class, addr, record);
}

size_t cw_phd_read_unnamed(struct cw_model *model, const struct cw_object *object, uint64_t first, size_t most,
			   struct cw_edge *edges, struct cw_fault *fault)
{
	struct cw_phd_record record;
	if (!find_record(model->state, object->addr, &record, fault) || first >= record.reference_count)
		return 0;

	/* The writer's iterator goes through an array from its end (GC_PointerContiguousArrayIterator). */
	bool is_array = record.shape == CW_PHD_IS_OBJECT_ARRAY;
	size_t count = CW_MIN(most, record.reference_count - first);
	for (size_t i = 0; i < count; i++) {
		uint64_t place = is_array ? record.reference_count - 1 - (first + i) : first + i;
		edges[i] = (struct cw_edge){
			.target = cw_phd_reference(&cw_phd_of(model)->bytes, &record, object->addr, place),
			.slot = CW_FILE_BASE + record.references_at + place * record.reference_size,
			.via = is_array ? CW_VIA_SOME_ELEMENT : CW_VIA_SOME_FIELD};
	}

	if (!first && count && has_referent(model, &(struct cw_read_hint){0}, object->class, object->addr, &record)) {
		edges->via = CW_VIA_REFERENT;
		edges->strength = object->class->referent;
	}
	return count;
}

/* Leaves `next_element` set if the object is unfinished. */
CW_HOT void add_targets(struct cw_edge_reader *reader, const struct cw_phd_bytes *bytes, const struct cw_holder *holder,
			const struct cw_class *class, const struct cw_phd_record *record)
{
	uint32_t first = CW_MIN(reader->next_element, record->reference_count);
	uint32_t end = first + CW_MIN(record->reference_count - first, CW_ELEMENTS_AT_ONCE);
	bool is_weak = !first && has_referent(reader->edges->model, &reader->hint, class, holder->addr, record);
	uint8_t strength = is_weak ? class->referent : CW_STRONG;

	CW_RESERVE(&reader->targets, end - first);
	struct cw_target *next = reader->targets.items + reader->targets.count;
	for (uint32_t i = first; i < end; i++, strength = CW_STRONG) {
		uint64_t target = cw_phd_reference(bytes, record, holder->addr, i);
		if (target)
			*next++ = (struct cw_target){.addr = target, .tag = holder->tag, .strength = strength};
	}
	reader->targets.count = next - reader->targets.items;
	reader->next_element = end < record->reference_count ? end : 0;
}

size_t cw_phd_read_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count)
{
	struct cw_heap_file *file = reader->edges->model->state;
	const struct cw_phd *phd = file->state;

	for (const struct cw_holder *holder = holders; holder < holders + count; holder++) {
		const struct cw_edge_plan *plan = &reader->edges->plans[holder->class_index];
		if (!cw_plan_has_edges(plan))
			continue;
		if (CW_RARELY(plan->is_class_or_loader || !plan->class_is_root) && !reader->next_element)
			cw_add_special_targets(reader, holder);

		struct cw_phd_record record;
		if (CW_RARELY(!find_record(file, holder->addr, &record, &reader->fault)))
			reader->next_element = 0;
		else
			add_targets(reader, &phd->bytes, holder, plan->class, &record);
		if (CW_RARELY(reader->next_element))
			return holder - holders;
	}
	return count;
}

/* The model's objects, fields, elements and targets, read from their entries. */
#include "heapfile/hprof/parts.h"

enum { READ_AHEAD = 16 };

/* All that reading needs, once the file is indexed. */
struct reader {
	const struct cw_record_index *index;
	const struct cw_hprof_contents *contents;
	const struct cw_class *const *classes;
};

CW_HOT bool start_reading(struct cw_heap_file *file, struct reader *reader, struct cw_fault *fault)
{
	reader->index = cw_record_index(file, fault);
	if (CW_RARELY(!reader->index))
		return false;

	const struct cw_hprof *hprof = file->state;
	reader->contents = hprof->contents;
	reader->classes = hprof->model_classes;
	return true;
}

/* Of a class's entry, it reads only the id. */
CW_HOT bool read_numbered(const struct reader *reader, unsigned id_size, uint32_t number, struct cw_hprof_entry *entry)
{
	const struct cw_hprof_bytes *bytes = &reader->contents->bytes;
	uint64_t at = cw_record_offset(reader->index, number);
	if (!CW_RARELY(!cw_hprof_read_object(bytes->start, id_size, at, bytes->size, entry)))
		return true;
	if (at + 1 + id_size > bytes->size || bytes->start[at] != CW_HPROF_CLASS)
		return false;

	*entry = (struct cw_hprof_entry){.tag = CW_HPROF_CLASS, .id = cw_hprof_load(bytes->start + at + 1, id_size)};
	return true;
}

CW_HOT bool find_entry(const struct reader *reader, unsigned id_size, uint64_t addr, struct cw_hprof_entry *entry,
		       struct cw_fault *fault)
{
	uint32_t number = cw_number_of(&reader->index->numbering, addr);
	if (CW_RARELY(!addr))
		return cw_fail(fault, CW_FAULT_NULL, 0, NULL);
	if (CW_RARELY(number == CW_NO_OBJECT))
		return cw_fail(fault, CW_FAULT_CORRUPT, addr,
			       reader->contents->damage.count ? "the file is cut off or damaged, and lacks this object"
							      : "the file has no such object");
	return (read_numbered(reader, id_size, number, entry) && entry->id == addr) ||
	       cw_fail(fault, CW_FAULT_CORRUPT, addr, "the file has changed since it was opened");
}

/* The same for all that is no hot loop. */
static bool entry_of(struct cw_model *model, uint64_t addr, struct reader *reader, struct cw_hprof_entry *entry,
		     struct cw_fault *fault)
{
	return start_reading(model->state, reader, fault) &&
	       find_entry(reader, reader->contents->bytes.id_size, addr, entry, fault);
}

CW_HOT bool describe(const struct reader *reader, const struct cw_hprof_entry *entry, struct cw_object *object)
{
	const struct cw_hprof_contents *contents = reader->contents;
	bool is_class = entry->tag == CW_HPROF_CLASS;
	const struct cw_hprof_class *class = CW_RARELY(is_class) ? cw_table_get(&contents->class_by_id, entry->id)
								 : cw_hprof_class_of(contents, entry);
	if (CW_RARELY(!class))
		return false;

	uint64_t size = class->instance_size;
	if (CW_RARELY(is_class)) {
		size = class->class_object_size;
		class = contents->class_class;
	} else if (class->element) {
		size = cw_layout_array_size(&contents->layout, class->element_size, entry->length);
	} else if (CW_RARELY(class->is_stack_chunk)) {
		size = cw_hprof_stack_chunk_size(contents, class, entry);
	}

	*object = (struct cw_object){.addr = entry->id,
				     .class = reader->classes[cw_hprof_class_index(contents, class)],
				     .span = contents->file->has_addresses ? size : 1,
				     .size = size};
	return true;
}

CW_HOT void read_objects(const struct reader *reader, unsigned id_size, uint32_t first, size_t count,
			 struct cw_object *objects)
{
	const struct cw_hprof_contents *contents = reader->contents;
	uint32_t last = reader->index->numbering.count - 1;
	for (uint32_t number = first; number < first + count; number++, objects++) {
		struct cw_hprof_entry entry;
		__builtin_prefetch(contents->bytes.start +
				   cw_record_offset(reader->index, CW_MIN(number + READ_AHEAD, last)));
		if (CW_RARELY(!read_numbered(reader, id_size, number, &entry) || !describe(reader, &entry, objects)))
			*objects = (struct cw_object){
				.addr = cw_address_of(&reader->index->numbering, number),
				.class = reader->classes[cw_hprof_class_index(contents, contents->class_class)]};
	}
}

void cw_hprof_read_objects(struct cw_heap_file *file, uint32_t first, size_t count, struct cw_object *objects)
{
	struct reader reader;
	if (!start_reading(file, &reader, CW_IGNORE_FAULT))
		return;
	if (reader.contents->bytes.id_size == 8)
		read_objects(&reader, 8, first, count, objects);
	else
		read_objects(&reader, 4, first, count, objects);
}

bool cw_hprof_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	struct reader reader;
	struct cw_hprof_entry entry;
	if (!entry_of(model, addr, &reader, &entry, fault))
		return false;
	return describe(&reader, &entry, object) ||
	       cw_fail(fault, CW_FAULT_CORRUPT, addr, "an object of no known class");
}

bool cw_hprof_has_fields(struct cw_model *model, uint64_t addr)
{
	return !cw_heap_file_mirrored(model, addr, CW_IGNORE_FAULT);
}

/* With any other size, its fields cannot be told apart. */
CW_HOT bool check_data(const struct cw_hprof_entry *entry, const struct cw_hprof_class *class, struct cw_fault *fault)
{
	if (CW_RARELY(entry->tag != CW_HPROF_INSTANCE || !class || entry->length != class->data_size))
		return cw_fail(fault, CW_FAULT_CORRUPT, entry->id, "an object whose data does not fit its class");
	return true;
}

/* The hint then holds the instance's `addr`, and the size and end of its data. */
static bool find_data(struct cw_model *model, struct cw_read_hint *hint, uint64_t object, struct cw_fault *fault)
{
	if (hint->bytes && hint->low == object)
		return true;

	struct reader reader;
	struct cw_hprof_entry entry;
	if (!entry_of(model, object, &reader, &entry, fault))
		return false;
	if (entry.tag == CW_HPROF_CLASS)
		return cw_fail(fault, CW_FAULT_NOT_SAVED, object,
			       "a core, since HPROF leaves out a class object's fields");
	if (!check_data(&entry, cw_hprof_class_of(reader.contents, &entry), fault))
		return false;

	*hint = (struct cw_read_hint){
		.low = object, .high = entry.length, .bytes = reader.contents->bytes.start + entry.end};
	return true;
}

/* NULL on failure. */
CW_HOT const uint8_t *find_value(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
				 const struct cw_java_field *field, struct cw_fault *fault)
{
	const struct cw_heap_file *file = model->state;
	if (field->modifiers & CW_STATIC)
		return file->bytes + field->offset;

	uint32_t distance = cw_hprof_field_distance(field->offset);
	if (!find_data(model, hint, object, fault))
		return NULL;
	if (distance <= hint->high)
		return hint->bytes - distance;
	cw_fail(fault, CW_FAULT_NO_FIELD, object, field->name);
	return NULL;
}

void cw_hprof_read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
			  const struct cw_java_field *const *fields, size_t count, uint64_t *values,
			  struct cw_fault *fault)
{
	for (size_t i = 0; i < count; i++) {
		const uint8_t *value = find_value(model, hint, object, fields[i], fault);
		values[i] =
			value ? cw_primitive_value(fields[i]->signature[0], cw_hprof_load(value, fields[i]->size)) : 0;
	}
}

uint64_t cw_hprof_field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field)
{
	const struct cw_heap_file *file = model->state;
	const uint8_t *value = find_value(model, &(struct cw_read_hint){0}, object, field, CW_IGNORE_FAULT);
	return value ? CW_FILE_BASE + (value - file->bytes) : 0;
}

static bool find_array(struct cw_model *model, const struct cw_object *array, struct reader *reader,
		       struct cw_hprof_entry *entry, struct cw_fault *fault)
{
	if (!entry_of(model, array->addr, reader, entry, fault))
		return false;

	bool is_primitive = entry->tag == CW_HPROF_PRIMITIVE_ARRAY || entry->tag == CW_HPROF_ARRAY_WITHOUT_DATA;
	bool is_as_expected = is_primitive ? cw_hprof_descriptor(entry->type) == array->class->element
					   : entry->tag == CW_HPROF_OBJECT_ARRAY && array->class->element == 'L';
	return is_as_expected || cw_fail(fault, CW_FAULT_CORRUPT, array->addr, "not an array of that type");
}

uint64_t cw_hprof_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault)
{
	struct reader reader;
	struct cw_hprof_entry entry;
	return find_array(model, array, &reader, &entry, fault) ? entry.length : 0;
}

static unsigned element_size_of(const struct reader *reader, const struct cw_hprof_entry *entry)
{
	return entry->tag == CW_HPROF_OBJECT_ARRAY ? reader->contents->bytes.id_size
						   : 1U << cw_hprof_primitive_shift(entry->type);
}

size_t cw_hprof_read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			      uint64_t first, size_t most, void *out, struct cw_fault *fault)
{
	(void)hint;
	struct reader reader;
	struct cw_hprof_entry entry;
	if (!find_array(model, array, &reader, &entry, fault) || first >= entry.length)
		return 0;
	if (entry.tag == CW_HPROF_ARRAY_WITHOUT_DATA)
		return cw_fail(fault, CW_FAULT_NOT_SAVED, array->addr, "a dump with the contents of arrays");

	unsigned size = element_size_of(&reader, &entry);
	size_t count = CW_MIN(most, entry.length - first);
	const uint8_t *elements = reader.contents->bytes.start + entry.data + first * size;
	if (entry.tag == CW_HPROF_OBJECT_ARRAY) {
		for (size_t i = 0; i < count; i++)
			((uint64_t *)out)[i] = cw_hprof_load(elements + i * size, size);
		return count;
	}

	memcpy(out, elements, count * size);
	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
		cw_swap_each(out, count, size);
	return count;
}

uint64_t cw_hprof_element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index,
			       struct cw_fault *fault)
{
	struct reader reader;
	struct cw_hprof_entry entry;
	if (!find_array(model, array, &reader, &entry, fault) || entry.tag == CW_HPROF_ARRAY_WITHOUT_DATA)
		return 0;
	return CW_FILE_BASE + entry.data + index * element_size_of(&reader, &entry);
}

CW_HOT void add_field_targets(struct cw_edge_reader *edges, unsigned id_size, const uint8_t *data_end,
			      const struct cw_edge_plan *plan, uint32_t tag)
{
	CW_RESERVE(&edges->targets, plan->field_count);
	struct cw_target *next = edges->targets.items + edges->targets.count;
	for (const struct cw_planned_field *field = plan->fields; field < plan->fields + plan->field_count; field++) {
		uint64_t target = cw_hprof_load(data_end - cw_hprof_field_distance(field->offset), id_size);
		if (target)
			*next++ = (struct cw_target){.addr = target, .tag = tag, .strength = field->strength};
	}
	edges->targets.count = next - edges->targets.items;
}

/* Leaves `next_element` set if the array is unfinished. */
CW_HOT void add_element_targets(struct cw_edge_reader *edges, unsigned id_size, const uint8_t *elements,
				uint32_t length, uint32_t tag)
{
	uint32_t first = CW_MIN(edges->next_element, length), end = first + CW_MIN(length - first, CW_ELEMENTS_AT_ONCE);
	CW_RESERVE(&edges->targets, end - first);
	struct cw_target *next = edges->targets.items + edges->targets.count;
	for (size_t i = first; i < end; i++) {
		uint64_t target = cw_hprof_load(elements + i * id_size, id_size);
		if (target)
			*next++ = (struct cw_target){.addr = target, .tag = tag};
	}
	edges->targets.count = next - edges->targets.items;
	edges->next_element = end < length ? end : 0;
}

CW_HOT size_t read_targets(const struct reader *reader, unsigned id_size, struct cw_edge_reader *edges,
			   const struct cw_holder *holders, size_t count)
{
	const uint8_t *start = reader->contents->bytes.start;
	for (const struct cw_holder *holder = holders; holder < holders + count; holder++) {
		const struct cw_edge_plan *plan = &edges->edges->plans[holder->class_index];
		if (CW_RARELY(plan->is_special) && !edges->next_element)
			cw_add_special_targets(edges, holder);
		if (!plan->field_count && !plan->is_array)
			continue;

		struct cw_hprof_entry entry;
		if (CW_RARELY(!find_entry(reader, id_size, holder->addr, &entry, &edges->fault))) {
			edges->next_element = 0;
		} else if (entry.tag == CW_HPROF_OBJECT_ARRAY) {
			add_element_targets(edges, id_size, start + entry.data, entry.length, holder->tag);
			if (edges->next_element)
				return holder - holders;
		} else if (entry.tag != CW_HPROF_CLASS &&
			   check_data(&entry, &reader->contents->classes.items[holder->class_index], &edges->fault)) {
			add_field_targets(edges, id_size, start + entry.end, plan, holder->tag);
		}
	}
	return count;
}

size_t cw_hprof_read_targets(struct cw_edge_reader *edges, const struct cw_holder *holders, size_t count)
{
	struct reader reader;
	if (!start_reading(edges->edges->model->state, &reader, &edges->fault))
		return count;
	if (reader.contents->bytes.id_size == 8)
		return read_targets(&reader, 8, edges, holders, count);
	return read_targets(&reader, 4, edges, holders, count);
}

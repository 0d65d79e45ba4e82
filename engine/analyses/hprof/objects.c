/* The instances and arrays of an HPROF file, which are nearly all of its bytes and of the time that it takes. */
#include "analyses/hprof/export.h"

struct object_writer {
	struct cw_export *export;
	struct cw_read_hint hint;
	uint64_t *values; /* with room for the fields of any class */
	void *elements;	  /* ELEMENT_BYTES_AT_ONCE of them */
};

enum { ELEMENT_BYTES_AT_ONCE = 16 << 10 };

static void read_values(struct object_writer *writer, const struct cw_object *object, const struct cw_export_plan *plan)
{
	struct cw_export *export = writer->export;
	if (!export->has_values) {
		cw_export_unnamed_fields(export, object, writer->values);
		return;
	}

	cw_read_fields(export->model, &writer->hint, object->addr, plan->fields, plan->field_count, writer->values,
		       &export->fault);
	if (export->redaction)
		cw_redact_fields(export->redaction, object, plan->fields, plan->field_count, writer->values);
}

/* DumperSupport::dump_instance. */
static void write_instance(struct object_writer *writer, const struct cw_object *object,
			   const struct cw_export_plan *plan)
{
	struct cw_export *export = writer->export;
	struct cw_output *out = &export->out;
	const uint64_t *values = writer->values;
	const uint8_t *sizes = plan->field_sizes;
	size_t count = plan->field_count;
	read_values(writer, object, plan);

	uint64_t size = CW_ENTRY_HEAD_SIZE + 4 + CW_ID_SIZE + 4 + plan->values_size;
	cw_start_entry(out, CW_ENTRY_INSTANCE, object->addr, size);

	/* There is room, so the place can stay in a register; cw_put would load and store it for each number. */
	uint8_t *at = out->buffer + out->used;
	at = cw_store_number(at, CW_EMPTY_TRACE, 4);
	at = cw_store_number(at, plan->id, CW_ID_SIZE);
	at = cw_store_number(at, plan->values_size, 4);
	size_t fitting = CW_RARELY(size > CW_OUTPUT_BUFFER_SIZE) ? 0 : count;
	for (size_t i = 0; i < fitting; i++)
		at = cw_store_number(at, values[i], sizes[i]);
	out->used = at - out->buffer;

	for (size_t i = fitting; i < count; i++)
		cw_put(out, values[i], sizes[i]);
}

/* What cannot be read is given as zero, since the entry's length is out already. */
static void read_piece(struct object_writer *writer, const struct cw_object *array, uint64_t first, size_t count,
		       unsigned size)
{
	struct cw_export *export = writer->export;
	const struct cw_redaction *redaction = export->redaction;
	bool is_read = export->has_values && !(redaction && cw_is_wholly_redacted(redaction, array));
	size_t read = is_read ? cw_read_elements(export->model, &writer->hint, array, first, count, writer->elements,
						 &export->fault)
			      : 0;
	memset((uint8_t *)writer->elements + read * size, 0, (count - read) * size);

	if (!export->has_values && array->class->element == 'L')
		cw_export_unnamed_elements(export, array, first, count, writer->elements);
	if (redaction)
		cw_redact_elements(redaction, array, first, read, writer->elements);
}

static void put_elements(struct object_writer *writer, const struct cw_object *array, uint64_t length, unsigned size)
{
	struct cw_export *export = writer->export;
	for (uint64_t first = 0; first < length;) {
		size_t wanted = length - first;
		if (wanted * size > ELEMENT_BYTES_AT_ONCE)
			wanted = ELEMENT_BYTES_AT_ONCE / size;

		read_piece(writer, array, first, wanted, size);
		cw_put_numbers(&export->out, writer->elements, wanted, size);
		first += wanted;
	}
}

/* DumperSupport::dump_object_array and dump_prim_array. */
static void write_array(struct object_writer *writer, const struct cw_object *array, const struct cw_export_plan *plan)
{
	enum { COMMON_SIZE = CW_ENTRY_HEAD_SIZE + 4 + 4 };
	struct cw_export *export = writer->export;
	struct cw_output *out = &export->out;
	unsigned element_size = plan->element_size;

	/* Most arrays are short, and then one call gives both the elements and the length. */
	struct cw_fault fault = {0};
	size_t at_once = ELEMENT_BYTES_AT_ONCE / element_size;
	size_t read = at_once;
	if (export->has_values && !export->redaction)
		read = cw_read_elements(export->model, &writer->hint, array, 0, at_once, writer->elements, &fault);
	bool has_all = read < at_once && !cw_failed(&fault);
	uint64_t length = has_all ? read : cw_length_of(export->model, array, &export->fault);

	/* A segment's size has 32 bits, so HotSpot cuts arrays too: DumperSupport::calculate_array_max_length. */
	const uint64_t most_bytes = UINT32_MAX - COMMON_SIZE - CW_ID_SIZE;
	if (length > most_bytes || length * element_size > most_bytes) {
		length = most_bytes / element_size;
		cw_fail(&export->fault, CW_FAULT_UNSUPPORTED, array->addr,
			"an array of over 4G, which HPROF cuts short");
	}

	bool holds_objects = array->class->element == 'L';
	unsigned type_size = holds_objects ? CW_ID_SIZE : 1;
	cw_start_entry(out, holds_objects ? CW_ENTRY_OBJECT_ARRAY : CW_ENTRY_PRIMITIVE_ARRAY, array->addr,
		       COMMON_SIZE + type_size + length * element_size);
	cw_put(out, CW_EMPTY_TRACE, 4);
	cw_put(out, length, 4);
	cw_put(out, holds_objects ? plan->id : plan->element_code, type_size);
	if (has_all)
		cw_put_numbers(out, writer->elements, read, element_size);
	else
		put_elements(writer, array, length, element_size);
}

/* The java.lang.Class of a class in the file has that class's entry, and must have no other. */
static bool is_written_as_class(const struct cw_export *export, const struct cw_object *object)
{
	if (!export->edges->plans[object->class->index].is_class_or_loader)
		return false;

	const struct cw_class *mirrored = cw_class_mirrored_by(export->model, object->addr);
	return mirrored && export->plans[mirrored->index].is_written && mirrored->class_object == object->addr;
}

static void write_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct object_writer *writer = context;
	struct cw_export *export = writer->export;

	for (const struct cw_object *object = objects; object < objects + count; object++) {
		const struct cw_export_plan *plan = &export->plans[object->class->index];
		if (!plan->is_written || is_written_as_class(export, object))
			continue;

		if (plan->element_size)
			write_array(writer, object, plan);
		else
			write_instance(writer, object, plan);
		export->totals->objects++;
	}

	if (cw_damage_note(&export->totals->wholeness.damage, "written as zero", &export->fault))
		export->fault = (struct cw_fault){0};
}

void cw_export_objects(struct cw_export *export, const struct cw_inventory *inventory, struct cw_job *job)
{
	struct object_writer writer = {
		.export = export,
		.values = cw_arena_alloc(&export->arena, export->most_fields, sizeof *writer.values),
		.elements = cw_arena_alloc(&export->arena, ELEMENT_BYTES_AT_ONCE, 1),
	};

	cw_job_stage(job, "writing objects", inventory->chunks.count);
	for (size_t i = 0; i < inventory->chunks.count && !ferror(export->out.stream) && !cw_job_cancelled(job); i++) {
		cw_inventory_walk(inventory, i, write_batch, &writer);
		cw_job_advance(job, 1);
	}
}

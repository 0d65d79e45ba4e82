#include "analyses/hprof/redaction.h"

#include <string.h>

#include "model/string_storage.h"

/* Several names may lie in one array. */
struct name_part {
	struct cw_string_storage storage;
	const struct name_part *next;
};

struct kept_field {
	const char *class, *name;
};

/* Without these, no reader could tell how strings are packed (model/strings.c). */
static const struct kept_field kept_statics[] = {
	{"java.lang.String", "COMPACT_STRINGS"},
	{"java.lang.String", "enableCompression"},
	{"java.lang.StringUTF16", "HI_BYTE_SHIFT"},
	{"java.lang.StringUTF16", "LO_BYTE_SHIFT"},
	{"jdk.internal.misc.UnsafeConstants", "BIG_ENDIAN"},
};

/* Kept only in a thread's own objects. A virtual thread with no state would be taken for one that never started. */
static const struct kept_field kept_in_threads[] = {
	{"java.lang.String", "coder"},
	{"java.lang.String", "count"},
	{"java.lang.String", "offset"},
	{"java.lang.Thread", "tid"},
	{"java.lang.Thread", "daemon"},
	{"java.lang.Thread", "isDaemon"},
	{"java.lang.Thread", "threadStatus"},
	{"java.lang.Thread$FieldHolder", "daemon"},
	{"java.lang.Thread$FieldHolder", "threadStatus"},
	{"java.lang.VirtualThread", "state"},
};

/* It is the only record of how large the object is. */
static const struct kept_field stack_size = {"jdk.internal.vm.StackChunk", "size"};

static bool is_among(const struct cw_java_field *field, const struct kept_field *kept, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(field->name, kept[i].name) == 0 && strcmp(field->declared_in->name, kept[i].class) == 0)
			return true;
	return false;
}

/* A name was an array of characters until JDK 8. */
static bool find_name(struct cw_model *model, uint64_t name, struct cw_string_storage *storage)
{
	const struct cw_class *class = cw_object_class(model, name);
	if (!class || class->element != 'C')
		return cw_string_storage(model, name, storage, &(struct cw_fault){0});

	uint64_t length = cw_array_length(model, name, CW_IGNORE_FAULT);
	*storage = (struct cw_string_storage){.array = name, .size = length * cw_primitive_size('C')};
	return true;
}

/* A subclass may have a field of the same name, with anything in it. */
static uint64_t thread_field(struct cw_model *model, uint64_t object, const char *name)
{
	const struct cw_java_field *field = cw_class_field(model, cw_class_named(model, "java.lang.Thread"), name);
	bool is_there = field && cw_object_is(model, object, "java.lang.Thread");
	return is_there ? cw_field_value(model, object, field, CW_IGNORE_FAULT) : 0;
}

static void keep_thread(struct cw_redaction *redaction, struct cw_model *model, uint64_t object)
{
	uint64_t name = thread_field(model, object, "name");
	uint64_t holder = thread_field(model, object, "holder");
	cw_table_visit(&redaction->thread_parts, object);
	if (cw_object_is(model, holder, "java.lang.Thread$FieldHolder"))
		cw_table_visit(&redaction->thread_parts, holder);

	struct name_part part = {0};
	if (!find_name(model, name, &part.storage) || !cw_table_visit(&redaction->thread_parts, name))
		return;
	part.next = cw_table_get(&redaction->name_parts, part.storage.array);
	cw_table_put(&redaction->name_parts, part.storage.array,
		     cw_arena_clone(&redaction->arena, &part, 1, sizeof part));
}

void cw_redaction_init(struct cw_redaction *redaction, const struct cw_numbering *numbering,
		       const struct cw_threads *threads)
{
	*redaction = (struct cw_redaction){.numbering = numbering};
	CW_EACH (thread, &threads->list)
		if (thread->object)
			keep_thread(redaction, numbering->inventory->model, thread->object);
}

void cw_redaction_deinit(struct cw_redaction *redaction)
{
	cw_table_deinit(&redaction->thread_parts);
	cw_table_deinit(&redaction->name_parts);
	cw_arena_deinit(&redaction->arena);
}

uint64_t cw_redacted_static(const struct cw_redaction *redaction, const struct cw_java_field *field, uint64_t value)
{
	if (cw_is_reference(field->signature[0]))
		return cw_redacted_reference(redaction, value);

	/* The numbers of the states change between releases, so readers take them from these constants. */
	bool names_state =
		field->signature[0] == 'I' && strcmp(field->declared_in->name, "java.lang.VirtualThread") == 0;
	return names_state || is_among(field, kept_statics, CW_COUNT(kept_statics)) ? value : 0;
}

static bool is_kept(const struct cw_java_field *field, bool is_of_thread)
{
	if (is_of_thread)
		return is_among(field, kept_in_threads, CW_COUNT(kept_in_threads));
	return field->name[0] == stack_size.name[0] && is_among(field, &stack_size, 1);
}

void cw_redact_fields(const struct cw_redaction *redaction, const struct cw_object *object,
		      const struct cw_java_field *const *fields, size_t count, uint64_t *values)
{
	bool is_of_thread = cw_table_get(&redaction->thread_parts, object->addr);
	for (size_t i = 0; i < count; i++) {
		if (cw_is_reference(fields[i]->signature[0]))
			values[i] = cw_redacted_reference(redaction, values[i]);
		else if (!is_kept(fields[i], is_of_thread))
			values[i] = 0;
	}
}

static bool is_in_name(const struct name_part *part, uint64_t byte)
{
	while (part && (byte ^ part->storage.is_swapped) - part->storage.first >= part->storage.size)
		part = part->next;
	return part;
}

void cw_redact_elements(const struct cw_redaction *redaction, const struct cw_object *array, uint64_t first,
			size_t count, void *elements)
{
	if (array->class->element == 'L') {
		uint64_t *targets = elements;
		for (size_t i = 0; i < count; i++)
			targets[i] = cw_redacted_reference(redaction, targets[i]);
		return;
	}

	const struct name_part *parts = cw_table_get(&redaction->name_parts, array->addr);
	unsigned size = cw_primitive_size(array->class->element);
	for (size_t i = 0; i < count * size; i++)
		if (!is_in_name(parts, first * size + i))
			((uint8_t *)elements)[i] = 0;
}

bool cw_is_wholly_redacted(const struct cw_redaction *redaction, const struct cw_object *array)
{
	return array->class->element != 'L' && !cw_table_get(&redaction->name_parts, array->addr);
}

#include "analyses/values/bytes.h"

#include <string.h>

#include "base/scope.h"
#include "model/inspector.h"
#include "model/outside.h"

static const struct holder {
	const char *class_name;
	char element;
} holders[] = {
	{"java.nio.ByteBuffer", 'B'},	{"java.nio.CharBuffer", 'C'},		{"java.nio.ShortBuffer", 'S'},
	{"java.nio.IntBuffer", 'I'},	{"java.nio.LongBuffer", 'J'},		{"java.nio.FloatBuffer", 'F'},
	{"java.nio.DoubleBuffer", 'D'}, {"java.io.ByteArrayOutputStream", 'B'},
};

static struct cw_match match_holder(struct cw_model *model, const struct cw_class *class)
{
	(void)model;
	for (; class; class = class->super)
		for (size_t i = 0; i < CW_COUNT(holders); i++)
			if (strcmp(class->name, holders[i].class_name) == 0)
				return (struct cw_match){&holders[i], class};
	return (struct cw_match){0};
}

static void use_array(struct cw_inspector *inspector, struct cw_bytes *bytes, uint64_t array, uint64_t start)
{
	bytes->array = cw_inspect_object(inspector, array);
	bytes->start = start;
	if (!bytes->array.class)
		return;

	char element = bytes->array.class->element;
	uint64_t room = cw_inspect_length(inspector, &bytes->array) * cw_element_size(element);
	bool is_fitting_array = element == bytes->element || element == 'B';
	if (!is_fitting_array || start > room || bytes->length > room - start)
		cw_fail(&inspector->fault, CW_FAULT_CORRUPT, array, "a buffer that does not fit its array");
}

/* A Cleaner that has run links to itself (Cleaner.remove). A slice keeps the buffer that owns the memory in `att`. */
static bool is_freed(struct cw_model *model, uint64_t buffer)
{
	uint64_t attached = cw_object_get(model, buffer, "att", CW_IGNORE_FAULT);
	uint64_t cleaner = cw_object_get(model, attached ? attached : buffer, "cleaner", CW_IGNORE_FAULT);
	return cleaner && cw_object_get(model, cleaner, "prev", CW_IGNORE_FAULT) == cleaner;
}

/* ByteBufferAsIntBufferB and its kin. In Java 8 they have an offset in `bb`; later, an address as it has. */
static void find_viewed(struct cw_inspector *inspector, struct cw_bytes *bytes, const struct cw_object *view)
{
	uint64_t viewed = cw_inspect(inspector, view->addr, "bb");
	uint64_t viewed_at = cw_inspect(inspector, viewed, "address");
	uint64_t distance = cw_java_release(inspector->model) == 8
				    ? cw_inspect(inspector, view->addr, "offset")
				    : cw_inspect(inspector, view->addr, "address") - viewed_at;

	uint64_t array = cw_inspect(inspector, viewed, "hb");
	bytes->start = viewed_at + distance;
	if (array)
		use_array(inspector, bytes, array, cw_inspect(inspector, viewed, "offset") + distance);
	bytes->is_swapped = cw_ends_with(view->class->name, "B") != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static void open_buffer(struct cw_inspector *inspector, struct cw_bytes *bytes, const struct cw_object *buffer)
{
	unsigned size = cw_primitive_size(bytes->element);
	bytes->is_buffer = true;
	bytes->position = (uint32_t)cw_inspect(inspector, buffer->addr, "position");
	bytes->limit = (uint32_t)cw_inspect(inspector, buffer->addr, "limit");
	bytes->capacity = (uint32_t)cw_inspect(inspector, buffer->addr, "capacity");
	bytes->length = bytes->limit * size;

	uint64_t array = cw_inspect(inspector, buffer->addr, "hb");
	if (array) {
		use_array(inspector, bytes, array, cw_inspect(inspector, buffer->addr, "offset") * size);
	} else if (cw_inspect_field(inspector, buffer->addr, "bb")) {
		find_viewed(inspector, bytes, buffer);
	} else {
		/* DirectIntBufferS and its kin are swapped against the VM's own order. */
		bool is_big_endian = cw_model_is_big_endian(inspector->model) != cw_ends_with(buffer->class->name, "S");
		bytes->is_swapped = size > 1 && is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
		bytes->start = cw_inspect(inspector, buffer->addr, "address");
		if (is_freed(inspector->model, buffer->addr))
			bytes->start = 0;
	}
}

bool cw_bytes_open(struct cw_model *model, const struct cw_object *object, struct cw_bytes *bytes,
		   struct cw_fault *fault)
{
	struct cw_inspector inspector = cw_inspector_for(model);
	struct cw_match match = cw_inspect_match(&inspector, object->class, match_holder);
	const struct holder *holder = match.row;
	*bytes = (struct cw_bytes){.model = model, .element = object->class->element};

	if (holder) {
		bytes->element = holder->element;
		inspector.subject = *object;
		inspector.subject_as = cw_starts_with(object->class->name, "java.") ? object->class : match.class;
	}

	if (bytes->element == 'L' || !bytes->element || (holder && cw_inspect_field(&inspector, object->addr, "str")))
		return false;
	if (!holder) {
		bytes->array = *object;
		bytes->length = cw_inspect_length(&inspector, object) * cw_primitive_size(bytes->element);
	} else if (cw_inspect_field(&inspector, object->addr, "buf")) {
		bytes->length = cw_inspect(&inspector, object->addr, "count");
		use_array(&inspector, bytes, cw_inspect(&inspector, object->addr, "buf"), 0);
	} else {
		open_buffer(&inspector, bytes, object);
	}
	return !cw_failed(&inspector.fault) || cw_fail_like(fault, &inspector.fault);
}

size_t cw_bytes_read(struct cw_bytes *bytes, uint64_t offset, size_t most, void *out, struct cw_fault *fault)
{
	struct cw_model *model = bytes->model;
	size_t count = offset < bytes->length ? CW_MIN(most, bytes->length - offset) : 0;
	if (!count)
		return 0;

	if (bytes->array.class) {
		unsigned size = cw_primitive_size(bytes->array.class->element);
		return size * cw_read_elements(model, &(struct cw_read_hint){0}, &bytes->array,
					       (bytes->start + offset) / size, count / size, out, fault);
	}

	if (!bytes->start)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "the buffer's memory has been freed");
	return cw_read_outside_heap(model, bytes->start + offset, out, count, fault) ? count : 0;
}

static bool has_controls(const uint8_t *piece, size_t count)
{
	enum { DELETE = 0x7f };
	for (size_t i = 0; i < count; i++)
		if ((piece[i] < ' ' && (piece[i] < '\t' || piece[i] > '\r')) || piece[i] == DELETE)
			return true;
	return false;
}

/* Escaping for JSON changes only what is no valid UTF-8. */
static bool is_text(const char *piece, size_t count)
{
	CW_SCOPED(cw_text_deinit) struct cw_text escaped = {0};
	cw_text_escape(&escaped, piece, CW_ESCAPE_UNICODE);
	return !has_controls((const uint8_t *)piece, count) && strcmp(cw_text_string(&escaped), piece) == 0;
}

/* Less the last character, if that is of several bytes and so may be incomplete. */
static size_t whole_characters(const char *piece, size_t count)
{
	enum { LONGEST_CHARACTER = 4, LEAD = 0xc0 };
	for (size_t back = 1; back < LONGEST_CHARACTER && back < count && piece[count - back] & 0x80; back++)
		if ((uint8_t)piece[count - back] >= LEAD)
			return count - back;
	return count;
}

uint64_t cw_bytes_text_length(struct cw_bytes *bytes, uint64_t most, struct cw_fault *fault)
{
	enum { PIECE = 4096 };
	char piece[PIECE + 1];
	uint64_t end = CW_MIN(most, bytes->length), length = 0;

	for (uint64_t offset = 0; offset < end;) {
		size_t count = cw_bytes_read(bytes, offset, CW_MIN(end - offset, PIECE), piece, fault);
		if (!count)
			return 0;

		bool is_last = offset + count == end;
		if (offset + count < bytes->length)
			count = whole_characters(piece, count);

		size_t used = count;
		while (used && !piece[used - 1])
			used--;
		piece[used] = '\0';
		if (used && (length < offset || !is_text(piece, used)))
			return 0;

		length += used;
		offset = is_last ? end : offset + count;
	}
	return length;
}

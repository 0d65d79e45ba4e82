#include "pointers/render.h"

#include <inttypes.h>

#include "base/scope.h"

enum { MOST_CHARACTERS = 200, MOST_ITEMS = 4, MOST_BYTES = 4096 };

static void add_fault(const struct cw_fault *fault, struct cw_text *text)
{
	cw_text_printf(text, "unreadable: %s", cw_fault_words(fault).text);
}

void cw_ptr_hex_address(struct cw_ptr ptr, struct cw_text *text)
{
	struct cw_fault fault = {0};

	if (cw_ptr_check(ptr, &fault))
		cw_text_printf(text, "0x%0*" PRIx64, 2 * (int)ptr.type->types->dump->word_size, ptr.addr);
	else
		add_fault(&fault, text);
}

static void add_hex(struct cw_ptr ptr, bool as_value, struct cw_text *text)
{
	struct cw_fault fault = {0};
	uint8_t bytes[MOST_BYTES];
	size_t size = CW_MIN(CW_MAX(cw_ptr_target_size(ptr), 1), sizeof bytes);

	if (!cw_ptr_bytes_at(ptr, 0, bytes, size, &fault)) {
		add_fault(&fault, text);
		return;
	}

	bool is_reversed = as_value && !ptr.type->types->dump->big_endian;
	cw_text_add(text, "0x");
	for (size_t i = 0; i < size; i++)
		cw_text_printf(text, "%02x", bytes[is_reversed ? size - 1 - i : i]);
	if (size < ptr.type->size)
		cw_text_add(text, "...");
}

void cw_ptr_hex_bytes(struct cw_ptr ptr, struct cw_text *text)
{
	add_hex(ptr, false, text);
}

void cw_ptr_hex_value(struct cw_ptr ptr, struct cw_text *text)
{
	add_hex(ptr, true, text);
}

void cw_ptr_describe(struct cw_ptr ptr, struct cw_text *text)
{
	struct cw_fault fault = {0};

	if (cw_ptr_check(ptr, &fault))
		cw_text_printf(text, "%s* 0x%" PRIx64, ptr.type->name, ptr.addr);
	else
		add_fault(&fault, text);
}

static bool is_printable(uint64_t character)
{
	return character >= ' ' && character <= '~';
}

/* Of the one-byte elements at `addr`. Those that are no `char`, such as U8, are shown only if they look like text. */
static void add_quoted(const struct cw_type *element, uint64_t addr, uint64_t most, struct cw_text *text)
{
	enum { SHORTEST_LIKELY_TEXT = 3 };
	struct cw_cursor cursor = cw_cursor_at(element->types->dump, addr, most);
	char characters[MOST_CHARACTERS];
	size_t count = 0;
	bool is_all_printable = true;

	while (count < CW_MIN(most, MOST_CHARACTERS)) {
		uint64_t byte = cw_cursor_uint(&cursor, 1);

		if (!byte)
			break;
		is_all_printable = is_all_printable && is_printable(byte);
		characters[count++] = (char)byte;
	}

	bool is_declared_text = element->kind == CW_TYPE_CHARACTER;
	bool looks_like_text = is_all_printable && count >= SHORTEST_LIKELY_TEXT;
	if (cw_failed(&cursor.fault) && is_declared_text)
		add_fault(&cursor.fault, text);
	else if (!cw_failed(&cursor.fault) && (is_declared_text || looks_like_text))
		cw_text_printf(text, "\"%.*s\"%s", (int)count, characters, count == MOST_CHARACTERS ? "..." : "");
}

static void add_flags(const struct cw_field *field, uint64_t value, struct cw_text *text)
{
	uint64_t unnamed = value;

	for (const struct cw_constant *flag = field->flags; flag < field->flags + field->flag_count; flag++) {
		if (!(unnamed & (uint64_t)flag->value))
			continue;

		cw_text_printf(text, "%s%s", unnamed == value ? "" : " | ", flag->name);
		unnamed &= ~(uint64_t)flag->value;
	}

	if (unnamed && unnamed != value)
		cw_text_printf(text, " | 0x%" PRIx64, unnamed);
}

static struct cw_shown show_integer(const struct cw_type *type, uint64_t scalar, const struct cw_field *field,
				    struct cw_text *value, struct cw_text *meaning)
{
	enum { PAGE_BYTES = 4096, LEAST_PLAIN = -4096, GREATEST_PLAIN = 255 };
	const struct cw_dump *dump = type->types->dump;
	const char *name = type->kind == CW_TYPE_ENUM ? cw_type_constant_name(type, (int64_t)scalar) : NULL;
	bool has_flags = field && field->flag_count;
	uint64_t own_bits = type->size < 8 ? scalar & ((UINT64_C(1) << 8 * type->size) - 1) : scalar;

	cw_text_printf(value, type->is_signed ? "%" PRId64 : "%" PRIu64, scalar);
	if (name)
		cw_text_add(meaning, name);
	else if (has_flags)
		add_flags(field, scalar, meaning);
	else if (type->kind == CW_TYPE_CHARACTER && is_printable(scalar))
		cw_text_printf(meaning, "'%c'", (char)scalar);
	else if ((int64_t)scalar > GREATEST_PLAIN || (int64_t)scalar < LEAST_PLAIN)
		cw_text_printf(meaning, "0x%" PRIx64, own_bits);

	/* VMs keep many addresses in plain words. A round number is more likely a size. */
	bool may_be_address = type->size == dump->word_size && !has_flags && scalar % PAGE_BYTES;
	if (may_be_address && cw_dump_segment_at(dump, scalar))
		return (struct cw_shown){.link = cw_ptr_make(type->types, "void", scalar)};
	return (struct cw_shown){0};
}

static struct cw_shown show_pointer(const struct cw_type *type, uint64_t addr, struct cw_text *value,
				    struct cw_text *meaning)
{
	const struct cw_type *target = type->target;
	bool is_to_bytes =
		target && target->size == 1 && (target->kind == CW_TYPE_CHARACTER || target->kind == CW_TYPE_INTEGER);

	cw_text_printf(value, "0x%" PRIx64, addr);
	if (addr && is_to_bytes)
		add_quoted(target, addr, MOST_CHARACTERS, meaning);

	return (struct cw_shown){
		.link = target ? cw_ptr_to(target, addr) : cw_ptr_make(type->types, "void", addr),
		.is_null = !addr,
	};
}

struct cw_shown cw_scalar_show(const struct cw_type *type, uint64_t scalar, const struct cw_field *field,
			       struct cw_text *value, struct cw_text *meaning)
{
	switch (type->kind) {
	case CW_TYPE_BOOL:
		cw_text_add(value, scalar ? "true" : "false");
		return (struct cw_shown){0};
	case CW_TYPE_FLOAT:
		cw_text_add(value, cw_figure_real(cw_real_from_bits(scalar, type->size), type->size == 4).text);
		return (struct cw_shown){0};
	case CW_TYPE_POINTER:
	case CW_TYPE_RELATIVE:
	case CW_TYPE_REFERENCE:
	case CW_TYPE_CLASS:
		return show_pointer(type, scalar, value, meaning);
	default:
		return show_integer(type, scalar, field, value, meaning);
	}
}

static void add_item_value(struct cw_ptr item, struct cw_text *text)
{
	CW_SCOPED(cw_text_deinit) struct cw_text unused_meaning = {0};

	if (item.type && !cw_type_is_scalar(item.type)) {
		cw_text_add(text, "{...}");
		return;
	}

	struct cw_shown shown = cw_ptr_show(item, NULL, text, &unused_meaning);
	if (cw_failed(&shown.fault))
		cw_text_add(text, "?");
}

/* The first few of `count` members, or of the elements of an array if `members` is NULL. */
static void add_items(struct cw_ptr ptr, const struct cw_field **members, size_t count, struct cw_text *text)
{
	if (!count)
		return;

	for (size_t i = 0; i < CW_MIN(count, MOST_ITEMS); i++) {
		cw_text_add(text, i ? ", " : "{");
		if (members && *members[i]->name)
			cw_text_printf(text, "%s = ", members[i]->name);
		add_item_value(members ? cw_ptr_field(ptr, members[i]) : cw_ptr_index(ptr, (int64_t)i), text);
	}
	cw_text_add(text, count > MOST_ITEMS ? ", ...}" : "}");
}

static void preview_array(struct cw_ptr ptr, struct cw_text *text)
{
	const struct cw_type *type = ptr.type;
	size_t start = text->length;

	if (type->target->size == 1)
		add_quoted(type->target, ptr.addr, type->length ? type->length : MOST_CHARACTERS, text);

	bool was_text = text->length > start;
	if (!was_text)
		add_items(ptr, NULL, type->length, text);
}

static void preview_structure(struct cw_ptr ptr, struct cw_text *text)
{
	size_t count;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(ptr.type, &count);

	while (count && members[count - 1]->is_static)
		count--;
	add_items(ptr, members, count, text);
}

struct cw_shown cw_ptr_show(struct cw_ptr ptr, const struct cw_field *field, struct cw_text *value,
			    struct cw_text *meaning)
{
	struct cw_shown shown = {0};

	if (!cw_ptr_nonnull_address(ptr, &shown.fault))
		return shown;

	if (cw_type_is_scalar(ptr.type)) {
		uint64_t scalar = cw_ptr_value(ptr, &shown.fault);

		return cw_failed(&shown.fault) ? shown : cw_scalar_show(ptr.type, scalar, field, value, meaning);
	}

	if (!cw_readable(ptr.type->types->dump, ptr.addr, 1, &shown.fault))
		return shown;

	cw_text_printf(value, "at 0x%" PRIx64, ptr.addr);
	shown.link = ptr;
	if (ptr.type->kind == CW_TYPE_ARRAY)
		preview_array(ptr, meaning);
	else if (ptr.type->kind == CW_TYPE_STRUCT)
		preview_structure(ptr, meaning);
	return shown;
}

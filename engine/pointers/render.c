#include "pointers/render.h"

#include <inttypes.h>

enum { MOST_CHARACTERS = 200, MOST_ITEMS = 4, MOST_BYTES = 4096 };

static bool say_fault(const struct cw_fault *fault, struct cw_text *text)
{
	if (cw_failed(fault))
		cw_text_printf(text, "unreadable: %s", cw_fault_words(fault).text);
	return cw_failed(fault);
}

void cw_ptr_hex_address(struct cw_ptr ptr, struct cw_text *text)
{
	struct cw_fault fault = {0};
	cw_ptr_check(ptr, &fault);
	if (!say_fault(&fault, text))
		cw_text_printf(text, "0x%0*" PRIx64, 2 * (int)ptr.type->types->dump->word_size, ptr.addr);
}

static void add_hex(struct cw_ptr ptr, bool as_value, struct cw_text *text)
{
	struct cw_fault fault = {0};
	uint8_t bytes[MOST_BYTES];
	size_t size = CW_MIN(CW_MAX(cw_ptr_target_size(ptr), 1), sizeof bytes);
	cw_ptr_bytes_at(ptr, 0, bytes, size, &fault);
	if (say_fault(&fault, text))
		return;
	bool is_reversed = as_value && !ptr.type->types->dump->big_endian;
	cw_text_add(text, "0x");
	for (size_t i = 0; i < size; i++)
		cw_text_printf(text, "%02x", bytes[is_reversed ? size - 1 - i : i]);
	cw_text_add(text, size < ptr.type->size ? "..." : "");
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
	cw_ptr_check(ptr, &fault);
	if (!say_fault(&fault, text))
		cw_text_printf(text, "%s* 0x%" PRIx64, ptr.type->name, ptr.addr);
}

/* Bytes of type U8 are text only if they look it, so `must_be_plain` then adds nothing for others. */
static void add_quoted(const struct cw_dump *dump, uint64_t addr, uint64_t most, bool must_be_plain,
		       struct cw_text *text)
{
	size_t start = text->length, count = 0;
	struct cw_cursor cursor = cw_cursor_at(dump, addr, most);
	bool is_plain = true;
	cw_text_add(text, "\"");
	for (uint64_t byte; count < CW_MIN(most, MOST_CHARACTERS) && (byte = cw_cursor_uint(&cursor, 1)); count++) {
		is_plain = is_plain && byte >= ' ' && byte < 0x7f;
		cw_text_add_repeated(text, (char)byte, 1);
	}
	cw_text_add(text, count == MOST_CHARACTERS ? "\"..." : "\"");
	if (cw_failed(&cursor.fault) || (must_be_plain && (!is_plain || count < 3)))
		cw_text_truncate(text, start);
	if (!must_be_plain)
		say_fault(&cursor.fault, text);
}

static void add_flags(const struct cw_field *field, uint64_t value, struct cw_text *text)
{
	size_t start = text->length;
	for (size_t i = 0; i < field->flag_count; i++) {
		if (value & (uint64_t)field->flags[i].value) {
			cw_text_printf(text, "%s%s", text->length > start ? " | " : "", field->flags[i].name);
			value &= ~(uint64_t)field->flags[i].value;
		}
	}
	if (value && text->length > start)
		cw_text_printf(text, " | 0x%" PRIx64, value);
}

static void show_integer(const struct cw_type *type, uint64_t scalar, const struct cw_field *field,
			 struct cw_text *value, struct cw_text *meaning, struct cw_shown *shown)
{
	cw_text_printf(value, type->is_signed ? "%" PRId64 : "%" PRIu64, scalar);
	const char *name = type->kind == CW_TYPE_ENUM ? cw_type_constant_name(type, (int64_t)scalar) : NULL;
	if (name)
		cw_text_add(meaning, name);
	else if (field && field->flag_count)
		add_flags(field, scalar, meaning);
	else if (type->kind == CW_TYPE_CHARACTER && scalar >= ' ' && scalar < 0x7f)
		cw_text_printf(meaning, "'%c'", (char)scalar);
	else if ((int64_t)scalar > 255 || (int64_t)scalar < -4096)
		cw_text_printf(meaning, "0x%" PRIx64,
			       type->size < 8 ? scalar & ((UINT64_C(1) << 8 * type->size) - 1) : scalar);
	/* VMs keep many addresses in plain words. */
	if (type->size == type->types->dump->word_size && !(field && field->flag_count) && scalar % 4096 &&
	    cw_dump_segment_at(type->types->dump, scalar))
		shown->link = cw_ptr_make(type->types, "void", scalar);
}

struct cw_shown cw_scalar_show(const struct cw_type *type, uint64_t scalar, const struct cw_field *field,
			       struct cw_text *value, struct cw_text *meaning)
{
	struct cw_shown shown = {0};
	const struct cw_type *target = type->target;
	switch (type->kind) {
	case CW_TYPE_BOOL:
		cw_text_add(value, scalar ? "true" : "false");
		break;
	case CW_TYPE_FLOAT:
		cw_text_add(value, cw_figure_real(cw_real_from_bits(scalar, type->size), type->size == 4).text);
		break;
	case CW_TYPE_POINTER:
	case CW_TYPE_RELATIVE:
	case CW_TYPE_REFERENCE:
	case CW_TYPE_CLASS:
		cw_text_printf(value, "0x%" PRIx64, scalar);
		shown.is_null = !scalar;
		shown.link = target ? cw_ptr_to(target, scalar) : cw_ptr_make(type->types, "void", scalar);
		if (scalar && target && target->size == 1 &&
		    (target->kind == CW_TYPE_CHARACTER || target->kind == CW_TYPE_INTEGER))
			add_quoted(type->types->dump, scalar, MOST_CHARACTERS, target->kind != CW_TYPE_CHARACTER,
				   meaning);
		break;
	default:
		show_integer(type, scalar, field, value, meaning, &shown);
	}
	return shown;
}

static void add_item(struct cw_ptr item, const char *name, bool is_first, struct cw_text *text)
{
	struct cw_text unused = {0};
	cw_text_printf(text, "%s%s%s", is_first ? "" : ", ", name, *name ? " = " : "");
	if (item.type && !cw_type_is_scalar(item.type))
		cw_text_add(text, "{...}");
	else if (cw_failed((struct cw_fault[]){cw_ptr_show(item, NULL, text, &unused).fault}))
		cw_text_add(text, "?");
	cw_text_deinit(&unused);
}

static void show_contents(struct cw_ptr ptr, struct cw_text *meaning)
{
	const struct cw_type *type = ptr.type;
	size_t start = meaning->length, count = type->length;
	if (type->kind == CW_TYPE_ARRAY && type->target->size == 1)
		add_quoted(type->types->dump, ptr.addr, count ? count : MOST_CHARACTERS,
			   type->target->kind != CW_TYPE_CHARACTER, meaning);
	const struct cw_field **members = type->kind == CW_TYPE_STRUCT ? cw_type_members(type, &count) : NULL;
	while (members && count && members[count - 1]->is_static)
		count--;
	if (meaning->length == start && count) {
		cw_text_add(meaning, "{");
		for (size_t i = 0; i < CW_MIN(count, MOST_ITEMS); i++)
			add_item(members ? cw_ptr_field(ptr, members[i]) : cw_ptr_index(ptr, (int64_t)i),
				 members ? members[i]->name : "", !i, meaning);
		cw_text_add(meaning, count > MOST_ITEMS ? ", ...}" : "}");
	}
	free(members);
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
	if (cw_readable(ptr.type->types->dump, ptr.addr, 1, &shown.fault)) {
		cw_text_printf(value, "at 0x%" PRIx64, ptr.addr);
		shown.link = ptr;
		show_contents(ptr, meaning);
	}
	return shown;
}

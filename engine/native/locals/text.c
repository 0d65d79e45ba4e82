/* A C value in words, from bits that may be in no memory and may be partly unknown. They are in the dump's order. */
#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "native/locals/locals.h"
#include "vm/processor.h"

enum { MOST_ITEMS = 8, DEEPEST = 2, WIDEST_NUMBER = 16 };

static const char optimised_out[] = "optimised out";

/* One value within the bits. */
struct part {
	const struct cw_bits *bits;
	const struct cw_type *type;
	uint64_t offset;
	const struct cw_field *field; /* or NULL */
};

static bool is_within_reach(const struct part *part, uint64_t size)
{
	return part->offset <= CW_LOCAL_BYTES && size <= CW_LOCAL_BYTES - part->offset;
}

static bool is_known(const struct part *part, uint64_t size)
{
	for (uint64_t i = 0; is_within_reach(part, size) && i < size; i++)
		if (part->bits->known[part->offset + i] != UINT8_MAX)
			return false;
	return is_within_reach(part, size);
}

/* Of the part's first `size` bytes, the one that has that rank: 0 for the lowest. */
static uint64_t index_of_byte(const struct part *part, uint64_t size, uint64_t rank)
{
	return part->offset + (part->type->types->dump->big_endian ? size - 1 - rank : rank);
}

/* `bytes` is either row of its bits. */
static uint64_t number_in(const struct part *part, const uint8_t *bytes, uint64_t size)
{
	uint64_t number = 0;

	for (uint64_t rank = size; rank--;)
		number = number << 8 | bytes[index_of_byte(part, size, rank)];
	return number;
}

/* False if any of its bits is unknown. */
static bool read_scalar(const struct part *part, uint64_t *scalar)
{
	uint64_t size = part->type->size;
	bool is_bit_field = part->field && part->field->bit_width;
	unsigned width = is_bit_field ? part->field->bit_width : 8 * size,
		 shift = is_bit_field ? part->field->bit_shift : 0;

	if (!is_within_reach(part, size) || shift >= 64)
		return false;

	uint64_t mask = UINT64_MAX >> (64 - width);
	*scalar = number_in(part, part->bits->bytes, size) >> shift & mask;
	if (part->type->is_signed)
		*scalar = cw_sign_extend(*scalar, width);
	return (number_in(part, part->bits->known, size) >> shift & mask) == mask;
}

static bool is_plain_scalar(const struct cw_type *type)
{
	return cw_type_is_scalar(type) && (type->kind != CW_TYPE_FLOAT || type->size >= sizeof(float));
}

/*
 * Both formats start with a sign and 15 bits of exponent. Then the x87's has 64 bits of mantissa, and IEEE's has 112
 * and leaves the first 1 out. It is shown to a double's precision.
 */
static bool add_long_double(const struct part *part, struct cw_text *text)
{
	enum { BIAS = 16383, EXPONENT_MASK = 0x7fff, LARGEST_EXPONENT = 1000, QUADRUPLE_SIZE = 16 };
	const struct cw_processor *processor = cw_processor_of(part->type->types->dump);
	uint64_t size = processor ? processor->c.long_double_size : 0;

	if (!size || size > part->type->size || strcmp(part->type->name, "long double") != 0 || !is_known(part, size))
		return false;

	uint64_t head = 0, mantissa = 0;
	for (uint64_t rank = size; rank > size - 2; rank--)
		head = head << 8 | part->bits->bytes[index_of_byte(part, size, rank - 1)];
	for (uint64_t rank = size - 2; rank > size - 10; rank--)
		mantissa = mantissa << 8 | part->bits->bytes[index_of_byte(part, size, rank - 1)];
	if (size == QUADRUPLE_SIZE && head & EXPONENT_MASK)
		mantissa = mantissa >> 1 | UINT64_C(1) << 63;

	int exponent = (int)(head & EXPONENT_MASK) - BIAS;
	if (mantissa && abs(exponent) > LARGEST_EXPONENT)
		return false;

	double value = ldexp((double)mantissa, exponent - 63);
	cw_text_add(text, cw_figure_real(head > EXPONENT_MASK ? -value : value, false).text);
	return true;
}

/* Such as an integer of 128 bits. */
static void add_unusual_number(const struct part *part, struct cw_text *text)
{
	uint64_t size = part->type->size;

	if (add_long_double(part, text))
		return;
	if (!size || size > WIDEST_NUMBER || !is_known(part, size)) {
		cw_text_add(text, size && size <= WIDEST_NUMBER ? optimised_out : "...");
		return;
	}

	cw_text_add(text, part->type->kind == CW_TYPE_FLOAT ? "bits 0x" : "0x");
	uint64_t rank = size;
	while (rank > 1 && !part->bits->bytes[index_of_byte(part, size, rank - 1)])
		rank--;
	for (bool is_first = true; rank--; is_first = false)
		cw_text_printf(text, is_first ? "%x" : "%02x", part->bits->bytes[index_of_byte(part, size, rank)]);
}

static void add_part(const struct part *part, unsigned depth, struct cw_text *text);

/* Inside a structure there is room for one thing: the text or the name, if it has one, and else the number. */
static void add_scalar(const struct part *part, struct cw_text *text)
{
	CW_SCOPED(cw_text_deinit) struct cw_text value = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text meaning = {0};
	uint64_t scalar;

	if (!read_scalar(part, &scalar)) {
		cw_text_add(text, optimised_out);
		return;
	}

	cw_scalar_show(part->type, scalar, NULL, &value, &meaning);
	bool is_named = part->type->kind == CW_TYPE_ENUM && cw_type_constant_name(part->type, (int64_t)scalar);
	bool is_quoted = meaning.length && strchr("\"'", meaning.bytes[0]);
	cw_text_add(text, is_named || is_quoted ? meaning.bytes : value.bytes);
}

/* False unless all up to its end is known. */
static bool add_characters(const struct part *part, struct cw_text *text)
{
	uint64_t room = CW_MIN(part->type->length, CW_LOCAL_BYTES - part->offset);
	const char *characters = (const char *)part->bits->bytes + part->offset;
	size_t length = strnlen(characters, room);

	if (!is_known(part, CW_MIN(length + 1, room)))
		return false;

	cw_text_printf(text, "\"%.*s\"%s", (int)length, characters,
		       length == room && room < part->type->length ? "..." : "");
	return true;
}

static void add_elements(const struct part *array, unsigned depth, struct cw_text *text)
{
	const struct cw_type *type = array->type;
	uint64_t shown = 0;

	if (type->length && type->target->kind == CW_TYPE_CHARACTER && add_characters(array, text))
		return;

	cw_text_add(text, "{");
	for (; shown < CW_MIN(type->length, MOST_ITEMS); shown++) {
		struct part element = {array->bits, type->target, array->offset + shown * type->target->size};

		cw_text_add(text, shown ? ", " : "");
		add_part(&element, depth + 1, text);
	}

	if (shown < type->length)
		cw_text_add(text, ", ");
	cw_text_add(text, shown && shown == type->length ? "}" : "...}");
}

/* libstdc++'s std::string starts with a pointer to its text, and has its length in a member of its own. */
static bool add_cpp_string(const struct part *string, struct cw_text *text)
{
	enum { LONGEST = 200 };
	const struct cw_field *holder = cw_type_field(string->type, "_M_dataplus");
	const struct cw_field *pointer = holder ? cw_type_field(holder->type, "_M_p") : NULL;
	const struct cw_field *size = cw_type_field(string->type, "_M_string_length");
	uint64_t addr, length;

	if (!pointer || !size || !pointer->type->target || pointer->type->target->kind != CW_TYPE_CHARACTER ||
	    !cw_type_is_scalar(pointer->type) || !cw_type_is_scalar(size->type))
		return false;
	if (!read_scalar(&(struct part){string->bits, pointer->type, string->offset + holder->offset + pointer->offset},
			 &addr) ||
	    !read_scalar(&(struct part){string->bits, size->type, string->offset + size->offset}, &length))
		return false;

	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	const char *characters =
		cw_read_text(string->type->types->dump, addr, CW_MIN(length, LONGEST), &arena, CW_IGNORE_FAULT);
	if (characters)
		cw_text_printf(text, "\"%s\"%s", characters, length > LONGEST ? "..." : "");
	return characters;
}

static void add_members(const struct part *structure, unsigned depth, struct cw_text *text)
{
	size_t count, shown = 0;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(structure->type, &count);

	while (count && members[count - 1]->is_static)
		count--;

	cw_text_add(text, "{");
	for (size_t i = 0; i < count && shown <= MOST_ITEMS; i++) {
		const struct cw_field *member = members[i];

		if (cw_starts_with(member->name, "_vptr"))
			continue;

		cw_text_add(text, shown ? ", " : "");
		if (shown++ == MOST_ITEMS) {
			cw_text_add(text, "...");
			break;
		}
		cw_text_printf(text, "%s = ", member->name);
		add_part(&(struct part){structure->bits, member->type, structure->offset + member->offset, member},
			 depth + 1, text);
	}
	cw_text_add(text, "}");
}

static void add_part(const struct part *part, unsigned depth, struct cw_text *text)
{
	const struct cw_type *type = part->type;
	bool is_compound = type->kind == CW_TYPE_STRUCT || type->kind == CW_TYPE_ARRAY;

	if (!is_within_reach(part, is_compound ? 1 : type->size))
		cw_text_add(text, "...");
	else if (is_plain_scalar(type))
		add_scalar(part, text);
	else if (!is_compound)
		add_unusual_number(part, text);
	else if (type->kind == CW_TYPE_STRUCT && add_cpp_string(part, text))
		return;
	else if (depth == DEEPEST)
		cw_text_add(text, "{...}");
	else if (type->kind == CW_TYPE_STRUCT)
		add_members(part, depth, text);
	else
		add_elements(part, depth, text);
}

bool cw_show_target(struct cw_ptr target, struct cw_text *text)
{
	struct cw_bits bits = {0};
	size_t size = CW_MIN(cw_ptr_target_size(target), CW_LOCAL_BYTES);

	if (!size || target.type->kind == CW_TYPE_VOID ||
	    !cw_ptr_bytes_at(target, 0, bits.bytes, size, CW_IGNORE_FAULT))
		return false;

	memset(bits.known, UINT8_MAX, size);
	add_part(&(struct part){&bits, target.type}, 0, text);
	return true;
}

static void explain_absence(enum cw_absence absence, struct cw_text *value, struct cw_text *meaning)
{
	static const char *const words[][2] = {
		[CW_OPTIMISED_OUT] = {optimised_out, ""},
		[CW_REGISTER_LOST] = {optimised_out, "it was in a register that no callee saved"},
		[CW_NO_ENTRY_VALUE] = {optimised_out, "overwritten since the call"},
		[CW_POINTS_AT_VALUE] = {optimised_out, "what it points at is in no memory"},
		[CW_FRAME_INCOMPLETE] = {"not in place", "the frame is not laid out as DWARF assumes"},
		[CW_NOT_UNDERSTOOD] = {"unknown", "DWARF gives its place in a way that corewalk cannot follow"},
	};

	cw_text_add(value, words[absence][0]);
	cw_text_add(meaning, words[absence][1]);
}

struct cw_shown cw_local_show(const struct cw_local *local, struct cw_text *value, struct cw_text *meaning)
{
	const struct cw_type *type = local->type;
	struct part whole = {&local->bits, type};
	uint64_t scalar;

	if (local->absence == CW_UNREADABLE)
		return (struct cw_shown){.fault = local->fault};

	if (local->absence) {
		explain_absence(local->absence, value, meaning);
	} else if (is_plain_scalar(type)) {
		if (read_scalar(&whole, &scalar))
			return cw_scalar_show(type, scalar, NULL, value, meaning);
		cw_text_add(value, optimised_out);
	} else if (type->kind == CW_TYPE_STRUCT || type->kind == CW_TYPE_ARRAY || type->kind == CW_TYPE_VOID) {
		cw_text_add(value, "{...}");
		if (type->size)
			add_part(&whole, 0, meaning);
		else if (!local->addr || type->kind != CW_TYPE_ARRAY)
			cw_text_add(meaning, "DWARF does not describe its type");
		else
			cw_text_add(meaning, "its length is not fixed");
		return (struct cw_shown){.link = cw_ptr_to(type, local->addr)};
	} else {
		add_unusual_number(&whole, value);
	}
	return (struct cw_shown){0};
}

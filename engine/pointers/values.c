/* Reading through typed pointers. */
#include "base/limits.h"
#include "pointers/pointer.h"
#include "types/builder.h"

/* The last member at offset 0, or else the base class. NULL if there is neither. */
static const struct cw_type *type_at_start(const struct cw_type *structure)
{
	const struct cw_type *inner = cw_type_complete(structure)->super;

	for (size_t i = 0; i < structure->field_count; i++) {
		const struct cw_field *field = &structure->fields[i];

		if (!field->is_static && !field->offset && !field->bit_width)
			inner = field->type;
	}
	return inner;
}

/* The type of the one scalar that a structure such as OopHandle or AccessFlags wraps; else the type itself. */
static const struct cw_type *unwrapped(const struct cw_type *type)
{
	for (unsigned depth = 0; type->kind == CW_TYPE_STRUCT && depth < CW_LIMIT_TYPE_DEPTH; depth++) {
		const struct cw_type *inner = type_at_start(type);

		if (!inner || inner->size != type->size)
			break;
		type = inner;
	}
	return type;
}

/* Damaged type data may give any shift and width. */
static uint64_t extract_bits(uint64_t word, unsigned shift, unsigned width)
{
	uint64_t mask = UINT64_MAX >> ((64 - width) & 63);

	return word >> (shift & 63) & mask;
}

uint64_t cw_ptr_value(struct cw_ptr ptr, struct cw_fault *fault)
{
	uint64_t addr = cw_ptr_nonnull_address(ptr, fault);

	if (!addr)
		return 0;

	const struct cw_type *type = unwrapped(ptr.type);
	if (cw_type_is_only_named(type))
		return cw_fail(fault, CW_FAULT_NO_TYPE, addr, type->name);

	/* The reader refuses a size of 0, as it does any that is no number's. */
	unsigned size = type->size <= 8 ? (unsigned)type->size : 0;
	unsigned width = ptr.bit_width ? ptr.bit_width : 8 * size;
	uint64_t value = cw_read_uint(type->types->dump, addr, size, fault);
	if (ptr.bit_width)
		value = extract_bits(value, ptr.bit_shift, width);

	switch (type->kind) {
	case CW_TYPE_RELATIVE:
		return value ? cw_ptr_add_bytes(ptr, cw_sign_extend(value, width)).addr : 0;
	case CW_TYPE_REFERENCE:
		return cw_types_decode_slot(type->types, CW_PACKED_REFERENCE, value, size);
	case CW_TYPE_CLASS:
		return cw_types_decode_slot(type->types, CW_PACKED_CLASS, value, size);
	case CW_TYPE_FLOAT:
		return value;
	default:
		return type->is_signed ? (uint64_t)cw_sign_extend(value, width) : value;
	}
}

uint64_t cw_ptr_get(struct cw_ptr ptr, const char *path, struct cw_fault *fault)
{
	return cw_ptr_value(cw_ptr_member(ptr, path), fault);
}

char *cw_ptr_get_string(struct cw_ptr ptr, const char *path, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_ptr text = cw_ptr_load(cw_ptr_member(ptr, path));

	if (!cw_ptr_address(text, fault))
		return NULL;
	return cw_read_string(text.type->types->dump, text.addr, CW_LIMIT_NAME_BYTES, arena, fault);
}

/* As a size: that of the dump's words. */
enum { WORD = 0 };

static uint64_t bits_at(struct cw_ptr ptr, int64_t offset, unsigned size, struct cw_fault *fault)
{
	if (!cw_ptr_nonnull_address(ptr, fault))
		return 0;

	const struct cw_dump *dump = ptr.type->types->dump;
	return cw_read_uint(dump, cw_ptr_add_bytes(ptr, offset).addr, size == WORD ? dump->word_size : size, fault);
}

bool cw_ptr_bool_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return bits_at(ptr, offset, 1, fault);
}

int8_t cw_ptr_byte_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return (int8_t)bits_at(ptr, offset, 1, fault);
}

int16_t cw_ptr_short_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return (int16_t)bits_at(ptr, offset, 2, fault);
}

uint16_t cw_ptr_char_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return (uint16_t)bits_at(ptr, offset, 2, fault);
}

int32_t cw_ptr_int_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return (int32_t)bits_at(ptr, offset, 4, fault);
}

int64_t cw_ptr_long_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return (int64_t)bits_at(ptr, offset, 8, fault);
}

float cw_ptr_float_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return (float)cw_real_from_bits(bits_at(ptr, offset, 4, fault), 4);
}

double cw_ptr_double_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return cw_real_from_bits(bits_at(ptr, offset, 8, fault), 8);
}

uint64_t cw_ptr_word_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return bits_at(ptr, offset, WORD, fault);
}

int64_t cw_ptr_signed_word_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	uint64_t word = cw_ptr_word_at(ptr, offset, fault);

	return word ? cw_sign_extend(word, 8 * ptr.type->types->dump->word_size) : 0;
}

struct cw_ptr cw_ptr_pointer_at(struct cw_ptr ptr, int64_t offset)
{
	struct cw_fault fault = {0};
	uint64_t addr = cw_ptr_word_at(ptr, offset, &fault);

	return cw_failed(&fault) ? cw_ptr_failed(&fault) : cw_ptr_make(ptr.type->types, "void", addr);
}

bool cw_ptr_bytes_at(struct cw_ptr ptr, int64_t offset, void *out, size_t size, struct cw_fault *fault)
{
	if (!cw_ptr_nonnull_address(ptr, fault))
		return false;
	return cw_read(ptr.type->types->dump, cw_ptr_add_bytes(ptr, offset).addr, out, size, fault);
}

static uint64_t packed_at(struct cw_ptr ptr, int64_t offset, enum cw_packed_slot slot, struct cw_fault *fault)
{
	if (!cw_ptr_check(ptr, fault))
		return 0;

	const struct cw_types *types = ptr.type->types;
	unsigned size = cw_types_slot_size(types, slot);
	return cw_types_decode_slot(types, slot, bits_at(ptr, offset, size, fault), size);
}

uint64_t cw_ptr_reference_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return packed_at(ptr, offset, CW_PACKED_REFERENCE, fault);
}

uint64_t cw_ptr_class_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return packed_at(ptr, offset, CW_PACKED_CLASS, fault);
}

uint64_t cw_ptr_monitor_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault)
{
	return packed_at(ptr, offset, CW_PACKED_MONITOR, fault);
}

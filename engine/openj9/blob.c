/*
 * The blob is a header, a record for each structure, and a table of strings. A record is followed by its members and
 * then its constants. The VM's own reader is debugtools/DDR_VM/src/com/ibm/j9ddr/StructureReader.java.
 */
#include "openj9/blob.h"

#include "base/limits.h"
#include "base/text.h"
#include "dump/reader.h"
#include "openj9/spellings.h"
#include "types/builder.h"

/* Offsets. What is not marked takes four bytes, and a name is an offset into the strings. */
enum {
	HEADER_VERSION = 0,
	HEADER_WORD_SIZE = 5,	     /* one byte */
	HEADER_BIT_FIELD_FORMAT = 6, /* one byte */
	HEADER_RECORDS_SIZE = 8,
	HEADER_STRINGS_SIZE = 12,
	HEADER_RECORD_COUNT = 16,
	HEADER_SIZE = 20,
};
enum {
	RECORD_NAME = 0,
	RECORD_SUPER = 4,
	RECORD_TYPE_SIZE = 8,
	RECORD_MEMBER_COUNT = 12,
	RECORD_CONSTANT_COUNT = 16,
	RECORD_SIZE = 20,
};
enum {
	ENTRY_NAME = 0,
	MEMBER_SPELLING = 4,
	MEMBER_OFFSET = 8,
	CONSTANT_VALUE = 4, /* eight bytes */
	ENTRY_SIZE = 12,
};
enum { KNOWN_VERSION = 1, BIT_FIELDS_FROM_HIGH_END = 2 };
static const uint32_t no_name = UINT32_MAX;

struct blob {
	const uint8_t *records, *strings;
	uint64_t records_size, strings_size;
	bool swapped;
	unsigned bit_field_format;
};

/* Flag words are plain integers in the blob, and their bits are macros that only a prefix ties to them. */
static const struct flag_word {
	const char *structure, *field, *prefix;
} flag_words[] = {
	{"J9VMThread", "publicFlags", "J9_PUBLIC_FLAGS_"},
	{"J9VMThread", "privateFlags", "J9_PRIVATE_FLAGS_"},
	{"J9JavaVM", "runtimeFlags", "J9_RUNTIME_"},
	{"J9JavaVM", "extendedRuntimeFlags", "J9_EXTENDED_RUNTIME_"},
	{"J9JavaVM", "extendedRuntimeFlags2", "J9_EXTENDED_RUNTIME2_"},
	{"J9JavaVM", "extendedRuntimeFlags3", "J9_EXTENDED_RUNTIME3_"},
	{"J9Class", "classFlags", "J9Class"},
	{"J9ROMClass", "optionalFlags", "J9_ROMCLASS_OPTINFO_"},
	{"J9ROMClass", "extraModifiers", "J9AccClass"},
	{"J9ClassLoader", "flags", "J9CLASSLOADER_"},
	{"J9ClassLoader", "gcFlags", "J9_GC_CLASS_LOADER_"},
	{"J9MemorySegment", "type", "MEMORY_TYPE_"},
	{"J9Thread", "flags", "J9THREAD_FLAG_"},
	{"J9ThreadMonitor", "flags", "J9THREAD_MONITOR_"},
};

static uint32_t u32(const struct blob *blob, const uint8_t *at)
{
	return cw_load(at, 4, blob->swapped);
}

/* A string is a length of two bytes, and then its text. "" for none, and for one that lies outside the table. */
static char *name_at(const struct blob *blob, const uint8_t *reference, struct cw_arena *arena)
{
	uint64_t text = (uint64_t)u32(blob, reference) + 2;
	if (text > blob->strings_size)
		return cw_arena_copy(arena, "");

	uint64_t length = cw_load(blob->strings + text - 2, 2, blob->swapped);
	bool fits = length <= CW_J9_LONGEST_NAME && text + length <= blob->strings_size;
	return cw_arena_copy_bytes(arena, blob->strings + text, fits ? length : 0);
}

/* Members and constants are counted together. */
static const uint8_t *entry_of(const uint8_t *record, uint64_t index)
{
	return record + RECORD_SIZE + index * ENTRY_SIZE;
}

static bool is_flag(const struct cw_constant *constant, const char *prefix)
{
	uint64_t value = (uint64_t)constant->value;
	bool is_one_bit = value && !(value & (value - 1));
	return is_one_bit && cw_starts_with(constant->name, prefix) && !strcasestr(constant->name, "shift");
}

/* Of several names for one bit, the first is kept. */
static void name_flags(struct cw_field *field, const char *prefix)
{
	struct cw_types *types = field->owner->types;
	struct cw_constant *flags = cw_arena_alloc(cw_types_arena(types), 64, sizeof *flags);
	uint64_t named = 0;
	size_t type_count;
	const struct cw_type *const *all = cw_types_list(types, &type_count);

	for (size_t i = 0; i < type_count; i++) {
		for (size_t j = 0; j < all[i]->constant_count; j++) {
			const struct cw_constant *constant = &all[i]->constants[j];
			if ((uint64_t)constant->value & named || !is_flag(constant, prefix))
				continue;
			flags[field->flag_count++] =
				(struct cw_constant){.name = constant->name + strlen(prefix), .value = constant->value};
			named |= (uint64_t)constant->value;
		}
	}
	field->flags = flags;
}

static void name_flags_if_known(struct cw_field *field)
{
	for (const struct flag_word *word = flag_words; word < flag_words + CW_COUNT(flag_words); word++)
		if (strcmp(word->structure, field->owner->name) == 0 && strcmp(word->field, field->name) == 0)
			name_flags(field, word->prefix);
}

/* No bit position is stored: bit-fields follow one another from the first one's offset. */
static void place_bits(const struct blob *blob, struct cw_field *field, uint64_t width, uint64_t *next_bit)
{
	uint64_t unit_bits = 8 * field->type->size;
	if (!unit_bits || unit_bits > 64 || width > unit_bits)
		return;

	uint64_t first_bit = CW_MAX(*next_bit, 8 * field->offset);
	uint64_t into_unit = CW_MIN(first_bit % unit_bits, unit_bits - width);
	bool counts_from_high_end = blob->bit_field_format == BIT_FIELDS_FROM_HIGH_END;
	field->offset = first_bit / unit_bits * field->type->size;
	field->bit_width = width;
	field->bit_shift = counts_from_high_end ? unit_bits - into_unit - width : into_unit;
	*next_bit = first_bit + width;
}

/* Cuts the ":3" off a bit-field's spelling. 0 for any other. */
static uint64_t take_bit_width(char *spelling)
{
	char *colon = strrchr(spelling, ':');
	uint64_t width = colon ? strtoul(colon + 1, NULL, 10) : 0;
	if (width)
		*colon = '\0';
	return width;
}

/* The bytes from a member up to the next by offset, or to the structure's end. They are not stored in that order. */
static uint64_t room_of(const struct blob *blob, const uint8_t *record, size_t index)
{
	enum { FARTHEST = 1000 };
	uint64_t offset = u32(blob, entry_of(record, index) + MEMBER_OFFSET);
	uint64_t end = CW_MAX(u32(blob, record + RECORD_TYPE_SIZE), offset);
	size_t searched = CW_MIN(u32(blob, record + RECORD_MEMBER_COUNT), index + FARTHEST);

	for (size_t i = 0; i < searched; i++) {
		uint64_t other = u32(blob, entry_of(record, i) + MEMBER_OFFSET);
		if (other > offset)
			end = CW_MIN(end, other);
	}
	return end - offset;
}

/* cw_type.complete. */
static void read_members(struct cw_type *type)
{
	const struct blob *blob = type->source_data;
	const uint8_t *record = blob->records + type->source_key;
	struct cw_arena *arena = cw_types_arena(type->types);
	const char *super = name_at(blob, record + RECORD_SUPER, arena);
	type->super = *super ? cw_types_find(type->types, super) : NULL;

	size_t count = u32(blob, record + RECORD_MEMBER_COUNT);
	uint64_t next_bit = 0;
	type->fields = cw_arena_alloc(arena, count, sizeof *type->fields);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *member = entry_of(record, i);
		char *spelling = name_at(blob, member + MEMBER_SPELLING, arena);
		uint64_t bit_width = take_bit_width(spelling);
		uint64_t room = strchr(spelling, '[') ? room_of(blob, record, i) : 0;

		struct cw_field *field = &type->fields[i];
		*field = (struct cw_field){
			.name = name_at(blob, member + ENTRY_NAME, arena),
			.type = cw_j9_type_spelled(type->types, spelling, room),
			.owner = type,
			.offset = u32(blob, member + MEMBER_OFFSET),
		};
		if (bit_width)
			place_bits(blob, field, bit_width, &next_bit);
		name_flags_if_known(field);
	}
	type->field_count = count;
}

/* The blob does not mark enums. They are what has constants, the size of an integer, and nothing else. */
static bool is_enum(const struct blob *blob, const uint8_t *record)
{
	uint32_t size = u32(blob, record + RECORD_TYPE_SIZE);
	bool is_integer_sized = size == 1 || size == 2 || size == 4 || size == 8;
	return is_integer_sized && u32(blob, record + RECORD_CONSTANT_COUNT) &&
	       !u32(blob, record + RECORD_MEMBER_COUNT) && u32(blob, record + RECORD_SUPER) == no_name;
}

static void add_constants(const struct blob *blob, const uint8_t *record, struct cw_type *type)
{
	struct cw_arena *arena = cw_types_arena(type->types);
	uint64_t first = u32(blob, record + RECORD_MEMBER_COUNT);
	size_t count = u32(blob, record + RECORD_CONSTANT_COUNT);
	struct cw_constant *constants = cw_arena_alloc(arena, count, sizeof *constants);

	for (size_t i = 0; i < count; i++) {
		const uint8_t *entry = entry_of(record, first + i);
		constants[i].name = name_at(blob, entry + ENTRY_NAME, arena);
		constants[i].value = (int64_t)cw_load(entry + CONSTANT_VALUE, 8, blob->swapped);
		cw_types_add_constant(type->types, &constants[i]);
		if (type->kind == CW_TYPE_ENUM && constants[i].value < 0)
			type->is_signed = true;
	}
	type->constants = constants;
	type->constant_count = count;
}

static void add_structure(struct cw_types *types, struct blob *blob, uint64_t offset)
{
	const uint8_t *record = blob->records + offset;
	const char *name = name_at(blob, record + RECORD_NAME, cw_types_arena(types));
	enum cw_type_kind kind = is_enum(blob, record) ? CW_TYPE_ENUM : CW_TYPE_STRUCT;

	struct cw_type *type = cw_type_create(types, kind, name, u32(blob, record + RECORD_TYPE_SIZE));
	type->origin = CW_ORIGIN_DDR;
	type->complete = read_members;
	type->source_data = blob;
	type->source_key = offset;
	add_constants(blob, record, type);
	cw_types_add(types, type->name, type);
}

/* Where the record at `offset` ends, which may be past the end of them all. */
static uint64_t record_end(const struct blob *blob, uint64_t offset)
{
	if (offset + RECORD_SIZE > blob->records_size)
		return UINT64_MAX;

	const uint8_t *record = blob->records + offset;
	uint64_t entries =
		(uint64_t)u32(blob, record + RECORD_MEMBER_COUNT) + u32(blob, record + RECORD_CONSTANT_COUNT);
	return offset + RECORD_SIZE + entries * ENTRY_SIZE;
}

/* `addr` is that of the first record. */
static void add_structures(struct cw_types *types, struct blob *blob, uint64_t addr, uint64_t count,
			   struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	for (uint64_t i = 0, offset = 0; i < count && !cw_failed(&fault); i++) {
		uint64_t end = record_end(blob, offset);
		bool adds_up = i + 1 < count ? end <= blob->records_size : end == blob->records_size;
		if (adds_up)
			add_structure(types, blob, offset);
		else
			cw_fail(&fault, CW_FAULT_CORRUPT, addr + offset, "structures that do not add up");
		offset = end;
	}
	cw_damage_note(damage, "type data", &fault);
}

static struct cw_type *add_scalar(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size)
{
	struct cw_type *type = cw_type_create(types, kind, name, size);
	type->is_signed = name[0] == 'I';
	cw_types_add(types, type->name, type);
	return type;
}

/* The blob uses these, but has no records for them. */
static void add_scalars(struct cw_types *types)
{
	static const struct {
		const char *name, *source_name;
		unsigned size;
	} integers[] = {
		{"U8", "U_8", 1},   {"I8", "I_8", 1},	{"U16", "U_16", 2}, {"I16", "I_16", 2},
		{"U32", "U_32", 4}, {"I32", "I_32", 4}, {"U64", "U_64", 8}, {"I64", "I_64", 8},
	};
	for (size_t i = 0; i < CW_COUNT(integers); i++)
		cw_types_add(types, integers[i].source_name,
			     add_scalar(types, CW_TYPE_INTEGER, integers[i].name, integers[i].size));

	unsigned word = types->dump->word_size;
	add_scalar(types, CW_TYPE_INTEGER, "UDATA", word);
	add_scalar(types, CW_TYPE_INTEGER, "IDATA", word);
	add_scalar(types, CW_TYPE_REFERENCE, "j9object_t", word)->target = cw_types_find(types, "J9Object|void");
}

void cw_j9_blob_set_slot_width(struct cw_types *types, unsigned size)
{
	add_scalar(types, CW_TYPE_REFERENCE, "fj9object_t", size)->target = cw_types_find(types, "J9Object|void");
	add_scalar(types, CW_TYPE_CLASS, "j9objectclass_t", size)->target = cw_types_find(types, "J9Class|void");
	add_scalar(types, CW_TYPE_INTEGER, "j9objectmonitor_t", size);
}

uint64_t cw_j9_blob_load(struct cw_types *types, const struct cw_dump *source, uint64_t addr,
			 struct cw_damage_log *damage, struct cw_fault *fault)
{
	const uint8_t *header = cw_read_in_place(source, addr, HEADER_SIZE, fault);
	if (!header)
		return 0;

	struct blob *blob = cw_arena_alloc(cw_types_arena(types), 1, sizeof *blob);
	*blob = (struct blob){.swapped = source->swapped, .bit_field_format = header[HEADER_BIT_FIELD_FORMAT]};
	blob->records_size = u32(blob, header + HEADER_RECORDS_SIZE);
	blob->strings_size = u32(blob, header + HEADER_STRINGS_SIZE);
	uint64_t count = u32(blob, header + HEADER_RECORD_COUNT);

	if (u32(blob, header + HEADER_VERSION) != KNOWN_VERSION)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "type data of an unknown version");
	bool is_past_limit = count > CW_LIMIT_TYPES || blob->records_size > (uint64_t)CW_LIMIT_TYPES * RECORD_SIZE;
	if (header[HEADER_WORD_SIZE] != types->dump->word_size || is_past_limit)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr,
			       "type data of another word size, or with more structures than the limit");

	uint64_t body_size = blob->records_size + blob->strings_size;
	blob->records = cw_read_in_place(source, addr + HEADER_SIZE, body_size, fault);
	if (!blob->records)
		return 0;
	blob->strings = blob->records + blob->records_size;

	add_structures(types, blob, addr + HEADER_SIZE, count, damage);
	add_scalars(types);
	return HEADER_SIZE + body_size;
}

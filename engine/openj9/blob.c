#include "openj9/blob.h"

#include "base/limits.h"
#include "base/text.h"
#include "dump/reader.h"

enum { HEADER_SIZE = 20, STRUCTURE_SIZE = 20, MEMBER_SIZE = 12, FROM_HIGH_END = 2, LONGEST_NAME = 1000 };

struct blob {
	const uint8_t *records, *strings;
	uint64_t strings_size;
	bool swapped;
	unsigned bit_field_format;
};

/* Flag words are plain integers in the blob, and their bits are macros that only a prefix ties to them. */
static const struct {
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

/* "" for none, and for one that lies outside the table. */
static char *name_at(const struct blob *blob, const uint8_t *reference, struct cw_arena *arena)
{
	uint64_t offset = u32(blob, reference);
	uint64_t length = offset + 2 <= blob->strings_size ? cw_load(blob->strings + offset, 2, blob->swapped) : 0;
	bool fits = length <= LONGEST_NAME && offset + 2 + length <= blob->strings_size;
	return fits ? cw_arena_copy_bytes(arena, blob->strings + offset + 2, length) : cw_arena_copy(arena, "");
}

static char *trim(char *name)
{
	static const char *const words[] = {" ", "const ", "volatile ", "struct ", "class ", "enum "};
	static const char *const endings[] = {" ", " const", " volatile"};
	for (size_t i = 0; i < CW_COUNT(words);) {
		bool found = cw_starts_with(name, words[i]);
		name += found ? strlen(words[i]) : 0;
		i = found ? 0 : i + 1;
	}
	for (size_t i = 0; i < CW_COUNT(endings);) {
		bool found = cw_ends_with(name, endings[i]);
		name[strlen(name) - (found ? strlen(endings[i]) : 0)] = '\0';
		i = found ? 0 : i + 1;
	}
	return name;
}

static const struct cw_type *type_named(struct cw_types *types, char *name)
{
	char flat[LONGEST_NAME * 2 + 1], *end = flat;
	for (const char *at = name; *at; at++)
		end = *at == '$' ? stpcpy(end, "__") : (*end = *at == ':' ? '_' : *at, end + 1);
	*end = '\0';
	const struct cw_type *type = cw_types_find(types, flat);
	return type ? type : cw_type_create(types, CW_TYPE_VOID, name, 0);
}

/* `room` is the distance to the next member: the blob gives arrays no length. */
static const struct cw_type *parse_type(struct cw_types *types, char *name, uint64_t room, unsigned depth)
{
	name = trim(name);
	size_t length = strlen(name);
	char *last = length && depth < CW_LIMIT_TYPE_DEPTH ? name + length - 1 : name + length,
	     *bracket = strchr(name, '[');
	if (*last == ']' && bracket) {
		*bracket = '\0';
		const struct cw_type *element = parse_type(types, name, 0, depth + 1);
		return cw_type_array_of(element, element->size ? room / element->size : 0);
	}
	if (*last == '*' || *last == '&') {
		*last = '\0';
		const struct cw_type *target = parse_type(types, name, 0, depth + 1);
		return strcmp(target->name, "J9Object") == 0 ? cw_types_find(types, "j9object_t")
							     : cw_type_pointer_to(target);
	}
	unsigned width = cw_starts_with(name, "J9SRP")	  ? 4
			 : cw_starts_with(name, "J9WSRP") ? types->dump->word_size
							  : 0;
	char *after = width ? strchr(name, 'P') + 1 : NULL;
	if (width && !*after)
		return cw_type_relative_to(cw_types_find(types, "void"), width);
	if (width && *after == '(' && *last == ')') {
		*last = '\0';
		return cw_type_relative_to(parse_type(types, after + 1, 0, depth + 1), width);
	}
	return type_named(types, name);
}

static void name_flags(struct cw_field *field, const char *prefix)
{
	struct cw_types *types = field->owner->types;
	struct cw_constant *flags = cw_arena_alloc(cw_types_arena(types), 64, sizeof *flags);
	uint64_t named = 0;
	size_t count;
	const struct cw_type *const *all = cw_types_list(types, &count);
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < all[i]->constant_count; j++) {
			const struct cw_constant *constant = &all[i]->constants[j];
			uint64_t bit = (uint64_t)constant->value;
			if (bit && !(bit & (bit - 1)) && !(bit & named) && cw_starts_with(constant->name, prefix) &&
			    !strcasestr(constant->name, "shift")) {
				flags[field->flag_count++] =
					(struct cw_constant){constant->name + strlen(prefix), constant->value};
				named |= bit;
			}
		}
	}
	field->flags = flags;
}

/* No bit position is stored: bit-fields follow one another from the first one's offset. */
static void place_bits(const struct blob *blob, struct cw_field *field, uint64_t width, uint64_t *position)
{
	uint64_t cell = 8 * field->type->size;
	if (!cell || cell > 64 || width > cell)
		return;
	*position = CW_MAX(*position, 8 * field->offset);
	uint64_t within = CW_MIN(*position % cell, cell - width);
	field->offset = *position / cell * field->type->size;
	field->bit_width = width;
	field->bit_shift = blob->bit_field_format == FROM_HIGH_END ? cell - within - width : within;
	*position += width;
}

static void complete_structure(struct cw_type *type)
{
	const struct blob *blob = type->source_data;
	struct cw_arena *arena = cw_types_arena(type->types);
	const uint8_t *record = blob->records + type->source_key, *members = record + STRUCTURE_SIZE;
	const char *super = name_at(blob, record + 4, arena);
	size_t count = u32(blob, record + 12);
	uint64_t bit_position = 0;
	type->super = *super ? cw_types_find(type->types, super) : NULL;
	type->fields = cw_arena_alloc(arena, count, sizeof *type->fields);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *member = members + i * MEMBER_SIZE;
		struct cw_field *field = &type->fields[i];
		*field = (struct cw_field){
			.name = name_at(blob, member, arena), .owner = type, .offset = u32(blob, member + 8)};
		char *spelling = name_at(blob, member + 4, arena), *colon = strrchr(spelling, ':');
		uint64_t width = colon ? strtoul(colon + 1, NULL, 10) : 0, end = CW_MAX(type->size, field->offset);
		if (width)
			*colon = '\0';
		for (size_t j = 0; strchr(spelling, '[') && j < CW_MIN(count, i + 1000); j++)
			if (u32(blob, members + j * MEMBER_SIZE + 8) > field->offset)
				end = CW_MIN(end, u32(blob, members + j * MEMBER_SIZE + 8));
		field->type = parse_type(type->types, spelling, end - field->offset, 0);
		if (width)
			place_bits(blob, field, width, &bit_position);
		for (size_t j = 0; j < CW_COUNT(flag_words); j++)
			if (strcmp(flag_words[j].structure, type->name) == 0 &&
			    strcmp(flag_words[j].field, field->name) == 0)
				name_flags(field, flag_words[j].prefix);
	}
	type->field_count = count;
}

static struct cw_type *add_scalar(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size)
{
	struct cw_type *type = cw_type_create(types, kind, name, size);
	type->is_signed = name[0] == 'I';
	cw_types_add(types, type->name, type);
	return type;
}

static void add_scalars(struct cw_types *types)
{
	static const char *const names[][2] = {{"U8", "U_8"},	{"I8", "I_8"},	 {"U16", "U_16"}, {"I16", "I_16"},
					       {"U32", "U_32"}, {"I32", "I_32"}, {"U64", "U_64"}, {"I64", "I_64"}};
	for (size_t i = 0; i < CW_COUNT(names); i++)
		cw_types_add(types, names[i][1], add_scalar(types, CW_TYPE_INTEGER, names[i][0], UINT64_C(1) << i / 2));
	add_scalar(types, CW_TYPE_INTEGER, "UDATA", types->dump->word_size);
	add_scalar(types, CW_TYPE_INTEGER, "IDATA", types->dump->word_size);
	add_scalar(types, CW_TYPE_REFERENCE, "j9object_t", types->dump->word_size)->target =
		cw_types_find(types, "J9Object|void");
}

void cw_j9_blob_set_slot_width(struct cw_types *types, unsigned size)
{
	add_scalar(types, CW_TYPE_REFERENCE, "fj9object_t", size)->target = cw_types_find(types, "J9Object|void");
	add_scalar(types, CW_TYPE_CLASS, "j9objectclass_t", size)->target = cw_types_find(types, "J9Class|void");
	add_scalar(types, CW_TYPE_INTEGER, "j9objectmonitor_t", size);
}

static void add_structure(struct cw_types *types, struct blob *blob, uint64_t offset)
{
	struct cw_arena *arena = cw_types_arena(types);
	const uint8_t *record = blob->records + offset;
	uint64_t size = u32(blob, record + 8), field_count = u32(blob, record + 12), count = u32(blob, record + 16);
	bool is_enum = count && !field_count && (size == 1 || size == 2 || size == 4 || size == 8) &&
		       u32(blob, record + 4) == UINT32_MAX;
	struct cw_type *type =
		cw_type_create(types, is_enum ? CW_TYPE_ENUM : CW_TYPE_STRUCT, name_at(blob, record, arena), size);
	struct cw_constant *constants = cw_arena_alloc(arena, count, sizeof *constants);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *member = record + STRUCTURE_SIZE + (field_count + i) * MEMBER_SIZE;
		constants[i] = (struct cw_constant){name_at(blob, member, arena),
						    (int64_t)cw_load(member + 4, 8, blob->swapped)};
		cw_types_add_constant(types, &constants[i]);
		type->is_signed = type->is_signed || (is_enum && constants[i].value < 0);
	}
	type->origin = CW_ORIGIN_DDR;
	type->constants = constants;
	type->constant_count = count;
	type->complete = complete_structure;
	type->source_data = blob;
	type->source_key = offset;
	cw_types_add(types, type->name, type);
}

uint64_t cw_j9_blob_load(struct cw_types *types, const struct cw_dump *source, uint64_t addr,
			 struct cw_damage_log *damage, struct cw_fault *fault)
{
	const uint8_t *header = cw_read_in_place(source, addr, HEADER_SIZE, fault);
	if (!header)
		return 0;
	struct blob *blob = cw_arena_alloc(cw_types_arena(types), 1, sizeof *blob);
	*blob = (struct blob){.swapped = source->swapped, .bit_field_format = header[6]};
	uint64_t records_size = u32(blob, header + 8), count = u32(blob, header + 16);
	blob->strings_size = u32(blob, header + 12);
	if (u32(blob, header) != 1)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "type data of an unknown version");
	if (header[5] != types->dump->word_size || count > CW_LIMIT_TYPES ||
	    records_size > (uint64_t)CW_LIMIT_TYPES * STRUCTURE_SIZE)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr,
			       "type data of another word size, or with more structures than the limit");
	blob->records = cw_read_in_place(source, addr + HEADER_SIZE, records_size + blob->strings_size, fault);
	if (!blob->records)
		return 0;
	blob->strings = blob->records + records_size;

	for (uint64_t at = 0; count--;) {
		const uint8_t *record = blob->records + at;
		uint64_t members = at + STRUCTURE_SIZE <= records_size
					   ? (uint64_t)u32(blob, record + 12) + u32(blob, record + 16)
					   : UINT32_MAX;
		uint64_t next = at + STRUCTURE_SIZE + members * MEMBER_SIZE;
		if (next > records_size || (!count && next != records_size)) {
			cw_damage_note(damage, "type data",
				       &(struct cw_fault){CW_FAULT_CORRUPT, addr + HEADER_SIZE + at,
							  "structures that do not add up"});
			break;
		}
		add_structure(types, blob, at);
		at = next;
	}
	add_scalars(types);
	return HEADER_SIZE + records_size + blob->strings_size;
}

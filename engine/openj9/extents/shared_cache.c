/*
 * The statistics of the shared class cache, by the rules of jdmpview's `!shrc stats`. A layer has a header, ROM classes
 * that grow upwards, free space, items that grow downwards, and an area for debug tables. Each item is followed by its
 * length (runtime/oti/shcdatatypes.h, runtime/shared_common/CompositeCache.cpp).
 */
#include "openj9/extents/extents.h"

enum figure {
	WHOLE,
	FREE,
	ROM_CLASS_DATA,
	ROM_CLASS_METADATA,
	CLASSES,
	ORPHANS,
	CLASSPATHS,
	URLS,
	TOKENS,
	AOT_DATA,
	AOT_CODE,
	AOT_METADATA,
	PROFILE_DATA,
	PROFILE_METADATA,
	HINT_DATA,
	HINT_METADATA,
	SCOPE_DATA,
	SCOPE_METADATA,
	BYTE_DATA,
	BYTE_METADATA,
	BYTE_READ_WRITE,
	UNINDEXED_DATA,
	UNINDEXED_METADATA,
	LINE_TABLES,
	VARIABLE_TABLES,
	STALE,
	FIGURE_COUNT,
};

static const struct cw_account blank_figures[FIGURE_COUNT] = {
	[WHOLE] = {"shared class cache"},
	[FREE] = {"free", 1},
	[ROM_CLASS_DATA] = {"ROMClass data", 1},
	[ROM_CLASS_METADATA] = {"ROMClass metadata", 1},
	[CLASSES] = {"classes", 2, .is_only_a_count = true},
	[ORPHANS] = {"orphans", 2, .is_only_a_count = true},
	[CLASSPATHS] = {"classpaths", 1, .is_only_a_count = true},
	[URLS] = {"URLs", 1, .is_only_a_count = true},
	[TOKENS] = {"tokens", 1, .is_only_a_count = true},
	[AOT_DATA] = {"AOT data", 1},
	[AOT_CODE] = {"AOT code", 1},
	[AOT_METADATA] = {"AOT metadata", 1},
	[PROFILE_DATA] = {"JITPROFILE data", 1},
	[PROFILE_METADATA] = {"JITPROFILE metadata", 1},
	[HINT_DATA] = {"JITHINT data", 1},
	[HINT_METADATA] = {"JITHINT metadata", 1},
	[SCOPE_DATA] = {"SCOPE data", 1},
	[SCOPE_METADATA] = {"SCOPE metadata", 1},
	[BYTE_DATA] = {"BYTE data", 1},
	[BYTE_METADATA] = {"BYTE metadata", 1},
	[BYTE_READ_WRITE] = {"BYTE rwarea", 1},
	[UNINDEXED_DATA] = {"UNINDEXEDBYTE data", 1},
	[UNINDEXED_METADATA] = {"UNINDEXEDBYTE metadata", 1},
	[LINE_TABLES] = {"LineNumberTable", 1},
	[VARIABLE_TABLES] = {"LocalVariableTable", 1},
	[STALE] = {"stale", 1},
};

/* The first also stands for those that are not listed. */
static const struct {
	const char *name, *constant;
} byte_types[] = {
	{"UNKNOWN", "J9SHR_DATA_TYPE_UNKNOWN"},
	{"HELPER", "J9SHR_DATA_TYPE_HELPER"},
	{"POOL", "J9SHR_DATA_TYPE_POOL"},
	{"AOTHEADER", "J9SHR_DATA_TYPE_AOTHEADER"},
	{"JCL", "J9SHR_DATA_TYPE_JCL"},
	{"VM", "J9SHR_DATA_TYPE_VM"},
	{"ROMSTRING", "J9SHR_DATA_TYPE_ROMSTRING"},
	{"ZIPCACHE", "J9SHR_DATA_TYPE_ZIPCACHE"},
	{"STARTUPHINTS", "J9SHR_DATA_TYPE_STARTUP_HINTS"},
	{"JITHINT", "J9SHR_DATA_TYPE_JITHINT"},
	{"AOTCLASSCHAIN", "J9SHR_DATA_TYPE_AOTCLASSCHAIN"},
	{"AOTTHUNK", "J9SHR_DATA_TYPE_AOTTHUNK"},
};

struct survey {
	const struct cw_j9 *j9;
	struct cw_account figures[FIGURE_COUNT];
	struct cw_account by_byte_type[CW_COUNT(byte_types)];
	uint64_t framing; /* the bytes before and after the data of each item */
	struct cw_damage_log *damage;
	struct cw_fault fault; /* of the layer in hand */
};

struct item {
	struct cw_ptr data; /* typed as its kind's wrapper, if it has one */
	uint64_t length;    /* from the start of its header */
	uint64_t metadata;  /* its framing and its wrapper */
};

static void count(struct cw_account *figure, uint64_t bytes)
{
	figure->bytes += bytes;
	figure->count++;
}

/* The figure for a kind's metadata follows that for its data. */
static void count_with_metadata(struct survey *survey, enum figure data, uint64_t bytes, const struct item *item)
{
	count(&survey->figures[data], bytes);
	survey->figures[data + 1].bytes += item->metadata;
}

static bool is_constant(struct survey *survey, uint64_t value, const char *name)
{
	return value == cw_types_constant(survey->j9->types, name, &survey->fault);
}

static void count_class(struct survey *survey, const struct item *item)
{
	survey->figures[CLASSES].count++;
	survey->figures[ROM_CLASS_METADATA].bytes += item->metadata;
}

static void count_orphan(struct survey *survey, const struct item *item)
{
	survey->figures[ORPHANS].count++;
	survey->figures[ROM_CLASS_METADATA].bytes += item->metadata;
}

static void count_class_path(struct survey *survey, const struct item *item)
{
	uint64_t type = cw_ptr_get(cw_ptr_cast(cw_ptr_add(item->data, 1), "ClasspathItem"), "type", &survey->fault);
	survey->figures[CLASSPATHS].count += is_constant(survey, type, "CP_TYPE_CLASSPATH");
	survey->figures[URLS].count += is_constant(survey, type, "CP_TYPE_URL");
	survey->figures[TOKENS].count += is_constant(survey, type, "CP_TYPE_TOKEN");
}

static void count_method(struct survey *survey, const struct item *item)
{
	survey->figures[AOT_DATA].bytes += cw_ptr_get(item->data, "dataLength", &survey->fault);
	count_with_metadata(survey, AOT_CODE, cw_ptr_get(item->data, "codeLength", &survey->fault), item);
}

static void count_attached(struct survey *survey, const struct item *item)
{
	uint64_t type = cw_ptr_get(item->data, "type", &survey->fault);
	enum figure figure = is_constant(survey, type, "J9SHR_ATTACHED_DATA_TYPE_JITHINT") ? HINT_DATA : PROFILE_DATA;
	count_with_metadata(survey, figure, cw_ptr_get(item->data, "dataLength", &survey->fault), item);
}

/* It is a J9UTF8: a length of two bytes, and the text. */
static uint64_t size_of_name(struct survey *survey, const struct item *item)
{
	return 2 + cw_read_uint(survey->j9->dump, item->data.addr, 2, &survey->fault);
}

static void count_scope(struct survey *survey, const struct item *item)
{
	count_with_metadata(survey, SCOPE_DATA, size_of_name(survey, item), item);
}

/* The name of the layer below takes the room of a scope, and is not counted as one. */
static void count_prerequisite(struct survey *survey, const struct item *item)
{
	survey->figures[SCOPE_DATA].bytes += size_of_name(survey, item);
	survey->figures[SCOPE_METADATA].bytes += item->metadata;
}

static void count_bytes(struct survey *survey, const struct item *item)
{
	uint64_t size = cw_ptr_get(item->data, "dataLength", &survey->fault);
	uint64_t type = cw_ptr_get(item->data, "dataType", &survey->fault);

	/* The offset gained a layer's number when caches got layers. */
	struct cw_ptr elsewhere = cw_ptr_member(item->data, "externalBlockOffset");
	if (cw_ptr_has(elsewhere, "offset"))
		elsewhere = cw_ptr_member(elsewhere, "offset");
	bool is_read_write = cw_ptr_value(elsewhere, &survey->fault);
	count_with_metadata(survey, BYTE_DATA, is_read_write ? 0 : size, item);
	survey->figures[BYTE_READ_WRITE].bytes += is_read_write ? size : 0;

	size_t index = CW_COUNT(byte_types) - 1;
	while (index && cw_types_constant_or(survey->j9->types, byte_types[index].constant, UINT64_MAX) != type)
		index--;
	count(&survey->by_byte_type[index], size);
}

static void count_unindexed(struct survey *survey, const struct item *item)
{
	count_with_metadata(survey, UNINDEXED_DATA, item->length, item);
}

static const struct item_kind {
	const char *constant, *wrapper;
	void (*count)(struct survey *survey, const struct item *item);
	bool is_optional;
} item_kinds[] = {
	{"TYPE_ROMCLASS", "ROMClassWrapper", count_class},
	{"TYPE_SCOPED_ROMCLASS", "ScopedROMClassWrapper", count_class},
	{"TYPE_ORPHAN", "OrphanWrapper", count_orphan},
	{"TYPE_CLASSPATH", "ClasspathWrapper", count_class_path},
	{"TYPE_COMPILED_METHOD", "CompiledMethodWrapper", count_method},
	{"TYPE_INVALIDATED_COMPILED_METHOD", "CompiledMethodWrapper", count_method},
	{"TYPE_ATTACHED_DATA", "AttachedDataWrapper", count_attached},
	{"TYPE_BYTE_DATA", "ByteDataWrapper", count_bytes},
	{"TYPE_UNINDEXED_BYTE_DATA", NULL, count_unindexed},
	{"TYPE_SCOPE", NULL, count_scope},
	{"TYPE_PREREQ_CACHE", NULL, count_prerequisite, .is_optional = true},
};

static void count_item(struct survey *survey, struct cw_ptr header, const uint64_t *kind_numbers)
{
	uint64_t number = cw_ptr_get(header, "dataType", &survey->fault);
	for (size_t i = 0; i < CW_COUNT(item_kinds); i++) {
		if (kind_numbers[i] != number)
			continue;

		struct item item = {cw_ptr_add(header, 1), cw_ptr_get(header, "dataLen", &survey->fault),
				    survey->framing};
		if (item_kinds[i].wrapper) {
			item.data = cw_ptr_cast(item.data, item_kinds[i].wrapper);
			item.metadata += cw_types_size_of(survey->j9->types, item_kinds[i].wrapper, &survey->fault);
		}
		item_kinds[i].count(survey, &item);
	}
}

/* The oldest ends at `high`. */
static void count_items(struct survey *survey, uint64_t low, uint64_t high)
{
	enum { STALE_BIT = 1 };
	const struct cw_j9 *j9 = survey->j9;
	struct cw_fault *fault = &survey->fault;
	uint64_t trailer_size = cw_types_size_of(j9->types, "ShcItemHdr", fault);
	survey->framing = trailer_size + cw_types_size_of(j9->types, "ShcItem", fault);

	uint64_t kind_numbers[CW_COUNT(item_kinds)];
	for (size_t i = 0; i < CW_COUNT(item_kinds); i++)
		kind_numbers[i] = item_kinds[i].is_optional
					  ? cw_types_constant_or(j9->types, item_kinds[i].constant, UINT64_MAX)
					  : cw_types_constant(j9->types, item_kinds[i].constant, fault);

	while (high > low && !cw_failed(fault)) {
		uint64_t tagged = cw_ptr_get(cw_j9_ptr(j9, "ShcItemHdr", high - trailer_size), "itemLen", fault);
		uint64_t length = tagged & ~(uint64_t)STALE_BIT;
		if (!length || length < survey->framing || length > high - low) {
			cw_fail(fault, CW_FAULT_CORRUPT, high - trailer_size, "an item of impossible length");
			return;
		}

		high -= length;
		if (tagged & STALE_BIT)
			count(&survey->figures[STALE], length);
		count_item(survey, cw_j9_ptr(j9, "ShcItem", high), kind_numbers);
	}
}

/* These two count from their own place, and not from the header's as the others do. */
static uint64_t end_of_debug_tables(struct cw_ptr header, const char *member, struct cw_fault *fault)
{
	struct cw_ptr offset = cw_ptr_member(header, member);
	return offset.addr + cw_ptr_value(offset, fault) - header.addr;
}

static void count_layer(void *context, uint64_t low, uint64_t size)
{
	struct survey *survey = context;
	struct cw_fault *fault = &survey->fault;
	*fault = (struct cw_fault){0};

	struct cw_ptr header = cw_j9_ptr(survey->j9, "J9SharedCacheHeader", low);
	uint64_t classes = cw_ptr_get(header, "readWriteBytes", fault);
	uint64_t classes_end = cw_ptr_get(header, "segmentSRP", fault);
	uint64_t items = cw_ptr_get(header, "updateSRP", fault);
	uint64_t end = cw_ptr_get(header, "totalBytes", fault);
	uint64_t debug = end - cw_ptr_get(header, "debugRegionSize", fault);
	uint64_t lines_end = end_of_debug_tables(header, "lineNumberTableNextSRP", fault);
	uint64_t variables = end_of_debug_tables(header, "localVariableTableNextSRP", fault);

	const uint64_t bounds[] = {classes, classes_end, items, debug, lines_end, variables, end, size};
	for (size_t i = 1; i < CW_COUNT(bounds); i++)
		if (bounds[i] < bounds[i - 1])
			cw_fail(fault, CW_FAULT_CORRUPT, low, "the parts of a layer are out of order");

	survey->figures[WHOLE].count++;
	survey->figures[WHOLE].bytes += size;
	if (!cw_failed(fault)) {
		survey->figures[WHOLE].used += end - (items - classes_end) - (variables - lines_end);
		survey->figures[FREE].bytes += items - classes_end;
		survey->figures[ROM_CLASS_DATA].bytes += classes_end - classes;
		survey->figures[LINE_TABLES].bytes += lines_end - debug;
		survey->figures[VARIABLE_TABLES].bytes += end - variables;
		count_items(survey, low + items, low + debug);
	}
	cw_damage_note(survey->damage, "shared class cache", fault);
}

bool cw_j9_list_shared_cache(struct cw_runtime *runtime, struct cw_accounts *accounts)
{
	struct survey survey = {.j9 = runtime->vm, .damage = &accounts->damage};
	memcpy(survey.figures, blank_figures, sizeof survey.figures);
	cw_j9_each_shared_cache(survey.j9, count_layer, &survey, &accounts->damage);

	/* With no header read, the figures would be zeroes that say nothing. */
	if (!survey.figures[WHOLE].used)
		return accounts->damage.count > 0;

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		CW_PUSH(&accounts->list, survey.figures[figure]);
		for (size_t i = 0; figure == BYTE_DATA && i < CW_COUNT(byte_types); i++) {
			survey.by_byte_type[i].name = byte_types[i].name;
			survey.by_byte_type[i].depth = 2;
			if (survey.by_byte_type[i].count)
				CW_PUSH(&accounts->list, survey.by_byte_type[i]);
		}
	}
	return true;
}

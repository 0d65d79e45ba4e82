/* The shapes that keep items in arrays, or in the collection's own fields. */
#include "model/collections/kinds.h"

static uint64_t own(struct cw_collection *collection, const char *path)
{
	return cw_inspect(&collection->inspector, collection->object, path);
}

static void check_size(struct cw_collection *collection)
{
	if (collection->size > collection->capacity)
		cw_fail(&collection->inspector.fault, CW_FAULT_CORRUPT, collection->object,
			"a collection of impossible size");
}

/* `store` is an array of items; in a map, of entries. `link`, where the class has it, is the first one's index. */
static void open_row(struct cw_collection *collection)
{
	const struct cw_collection_kind *kind = collection->kind;
	cw_collection_back_with(collection, own(collection, kind->store));
	if (kind->link)
		collection->start = cw_inspect_or(&collection->inspector, collection->object, kind->link, 0);
	if (!kind->size)
		collection->size = collection->capacity;
	check_size(collection);
}

static struct cw_item item_in_row(struct cw_collection *collection, uint64_t index)
{
	const struct cw_collection_kind *kind = collection->kind;
	uint64_t place = (collection->start + index) % collection->capacity;
	struct cw_item item = cw_item_in_array(collection, &collection->backing, place);
	return kind->key ? cw_item_in_fields(collection, item.value, kind->key, kind->value) : item;
}

const struct cw_collection_shape cw_shape_row = {open_row, .at = item_in_row};

/* A row that wraps around. An ArrayDeque has no size, but a `tail`. */
static void open_ring(struct cw_collection *collection)
{
	open_row(collection);

	uint64_t length = collection->capacity;
	if (!collection->kind->size && length)
		collection->size = (own(collection, "tail") + length - collection->start) % length;
}

const struct cw_collection_shape cw_shape_ring = {open_ring, .at = item_in_row};

static void find_keys(struct cw_collection *collection, const char *path)
{
	collection->keys = cw_inspect_object(&collection->inspector, own(collection, path));
}

/* `key` and `store` are two of Guava's lists, each of which has an `array` or else one `element`. */
static void open_two_lists(struct cw_collection *collection)
{
	struct cw_inspector *inspector = &collection->inspector;
	uint64_t values = own(collection, collection->kind->store);
	if (cw_inspect_field(inspector, values, "array"))
		cw_collection_back_with(collection, cw_inspect(inspector, values, "array"));
	else
		cw_inspect(inspector, values, "element");
	collection->size = cw_inspect_or(inspector, values, "size", collection->array ? collection->capacity : 1);

	uint64_t keys = own(collection, collection->kind->key);
	collection->start = cw_inspect(inspector, keys, "array|element");
	if (cw_inspect_field(inspector, keys, "array"))
		collection->keys = cw_inspect_object(inspector, collection->start);
}

static struct cw_item item_in_two_lists(struct cw_collection *collection, uint64_t index)
{
	struct cw_item item = collection->array ? cw_item_in_array(collection, &collection->backing, index)
						: (struct cw_item){.value = own(collection, "valueList->element")};
	item.key = collection->start;
	if (collection->keys.class)
		item.key = cw_inspect_element(&collection->inspector, &collection->keys, index);
	return item;
}

const struct cw_collection_shape cw_shape_two_lists = {open_two_lists, .at = item_in_two_lists};

static const struct cw_class *immutable_collections(struct cw_collection *collection)
{
	return cw_class_named(collection->model, "java.util.ImmutableCollections");
}

/* Set.of and Map.of iterate in an order that each run of the VM picks at random (ImmutableCollections.java). */
static bool salt_says_forwards(struct cw_collection *collection)
{
	const struct cw_class *class = immutable_collections(collection);
	if (cw_class_static(collection->model, class, "REVERSE"))
		return cw_inspect_static(&collection->inspector, class, "REVERSE");
	return (int64_t)cw_inspect_static(&collection->inspector, class, "SALT") >= 0;
}

static uint64_t salted_start(struct cw_collection *collection)
{
	const struct cw_class *class = immutable_collections(collection);
	int64_t places = (int64_t)collection->capacity;
	if (cw_class_static(collection->model, class, "SALT32L"))
		return cw_inspect_static(&collection->inspector, class, "SALT32L") * places >> 32;

	int64_t salt = (int64_t)cw_inspect_static(&collection->inspector, class, "SALT");
	return (salt % places + places) % places;
}

/* One item, or with `link` perhaps a second. The salt may turn a set of two round. */
static void open_fields(struct cw_collection *collection)
{
	const struct cw_collection_kind *kind = collection->kind;
	uint64_t second = kind->link ? own(collection, kind->link) : 0;
	bool has_second = second && second != cw_inspect_static(&collection->inspector,
								immutable_collections(collection), "EMPTY");

	collection->size = 1 + has_second;
	collection->runs_backwards = collection->runs_backwards && has_second && salt_says_forwards(collection);
}

static struct cw_item item_in_own_fields(struct cw_collection *collection, uint64_t index)
{
	const struct cw_collection_kind *kind = collection->kind;
	bool is_second = index != collection->runs_backwards;
	return cw_item_in_fields(collection, collection->object, kind->key, is_second ? kind->link : kind->value);
}

const struct cw_collection_shape cw_shape_fields = {open_fields, .at = item_in_own_fields};

static struct cw_item only_item(struct cw_collection *collection, uint64_t index)
{
	(void)index;
	return cw_item_in_fields(collection, collection->object, NULL, collection->kind->store);
}

static void open_nothing(struct cw_collection *collection)
{
	(void)collection;
}

const struct cw_collection_shape cw_shape_copies = {open_nothing, .at = only_item};
const struct cw_collection_shape cw_shape_empty = {open_nothing, .at = only_item};

/* A map from false to `store`, and from true to `link`. */
static void open_partition(struct cw_collection *collection)
{
	collection->size = 2;
}

static struct cw_item item_in_partition(struct cw_collection *collection, uint64_t index)
{
	const struct cw_collection_kind *kind = collection->kind;
	struct cw_item item = cw_item_in_fields(collection, collection->object, NULL, index ? kind->link : kind->store);
	item.key = cw_static_get(collection->model, "java.lang.Boolean", index ? "TRUE" : "FALSE",
				 &collection->inspector.fault);
	return item;
}

const struct cw_collection_shape cw_shape_partition = {open_partition, .at = item_in_partition};

/* `store` is an array with gaps, of items or of keys and values in turn. */
static void open_probed(struct cw_collection *collection)
{
	cw_collection_back_with(collection, own(collection, collection->kind->store));
	collection->capacity /= collection->kind->key ? 2 : 1;
	check_size(collection);
}

static bool next_probed(struct cw_collection *collection, struct cw_item *item)
{
	struct cw_inspector *inspector = &collection->inspector;
	uint64_t places = collection->capacity, stride = collection->kind->key ? 2 : 1;

	while (collection->cursor.index < places && !cw_failed(&inspector->fault)) {
		uint64_t step = collection->cursor.index++;
		uint64_t place = (collection->start + (collection->runs_backwards ? places - step : step)) % places;
		uint64_t first = cw_inspect_element(inspector, &collection->backing, place * stride);
		if (!first)
			continue;

		*item = cw_item_in_array(collection, &collection->backing, place * stride + stride - 1);
		if (collection->kind->key)
			item->key = first == collection->null_mask ? 0 : first;
		return true;
	}
	return false;
}

const struct cw_collection_shape cw_shape_probed = {open_probed, .next = next_probed};

/* The iterator takes a step before it looks. */
static void open_salted(struct cw_collection *collection)
{
	open_probed(collection);
	if (!collection->capacity)
		return;

	collection->runs_backwards = !salt_says_forwards(collection);
	collection->start = salted_start(collection) + (collection->runs_backwards ? collection->capacity - 1 : 1);
}

const struct cw_collection_shape cw_shape_salted = {open_salted, .next = next_probed};

/* `store` and `key` are arrays by ordinal. The first has null where there is no entry. */
static void open_enum_map(struct cw_collection *collection)
{
	open_row(collection);
	find_keys(collection, collection->kind->key);
}

static bool next_in_enum_map(struct cw_collection *collection, struct cw_item *item)
{
	while (collection->cursor.index < collection->capacity && !cw_failed(&collection->inspector.fault)) {
		uint64_t ordinal = collection->cursor.index++;
		*item = cw_item_in_array(collection, &collection->backing, ordinal);
		if (!item->value)
			continue;

		item->key = cw_inspect_element(&collection->inspector, &collection->keys, ordinal);
		item->value = item->value == collection->null_mask ? 0 : item->value;
		return true;
	}
	return false;
}

const struct cw_collection_shape cw_shape_enum_map = {open_enum_map, .next = next_in_enum_map};

/* `store` is a long, or an array of them, with a bit for each of the constants in `value`. */
static void open_enum_set(struct cw_collection *collection)
{
	struct cw_inspector *inspector = &collection->inspector;
	const struct cw_collection_kind *kind = collection->kind;
	const struct cw_java_field *bits = cw_inspect_field(inspector, collection->object, kind->store);

	collection->start = own(collection, kind->store);
	if (bits && cw_is_reference(bits->signature[0]))
		collection->backing = cw_inspect_object(inspector, collection->start);
	find_keys(collection, kind->value);
	cw_collection_count(collection);
}

static bool next_in_enum_set(struct cw_collection *collection, struct cw_item *item)
{
	enum { WORD_BITS = 64 };
	struct cw_inspector *inspector = &collection->inspector;
	uint64_t constants = cw_inspect_length(inspector, &collection->keys);

	while (collection->cursor.index < constants && !cw_failed(&inspector->fault)) {
		uint64_t ordinal = collection->cursor.index++;
		uint64_t word = collection->start;
		if (collection->backing.class)
			word = cw_inspect_element(inspector, &collection->backing, ordinal / WORD_BITS);

		if (word >> ordinal % WORD_BITS & 1) {
			*item = (struct cw_item){.value = cw_inspect_element(inspector, &collection->keys, ordinal)};
			return true;
		}
	}
	return false;
}

const struct cw_collection_shape cw_shape_enum_set = {open_enum_set, .next = next_in_enum_set};

#include "model/collections.h"

#include <string.h>

#include "base/limits.h"

enum shape {
	WRAPPER, /* `store` is another collection */
	KEYS,	 /* `store` is a map, of which only the keys count */
	ROW,	 /* `store` is an array, used as a ring from `link` on */
	CHAIN,	 /* `store` is the first node, and `link` the next */
	BUCKETS, /* `store` is an array of chains */
	SPARSE,	 /* `store` is an array with nulls, of items or of pairs */
	TREE,
	FIELDS, /* up to two items, in the object itself */
};

/* Names are without "java.util.". A subclass comes before its superclass. */
static const struct cw_collection_kind {
	const char *name;
	enum shape shape;
	const char *store, *size, *link, *key, *value;
} kinds[] = {
	{"ArrayList", ROW, "elementData", "size"},
	{"Vector", ROW, "elementData", "elementCount"},
	{"PriorityQueue", ROW, "queue", "size"},
	{"Arrays$ArrayList", ROW, "a"},
	{"ImmutableCollections$ListN", ROW, "elements"},
	{"concurrent.CopyOnWriteArrayList", ROW, "array"},
	{"ArrayDeque", ROW, "elements", "tail", "head"},
	{"concurrent.ArrayBlockingQueue", ROW, "items", "count", "takeIndex"},
	{"LinkedList", CHAIN, "first", "size", "next", NULL, "item"},
	{"concurrent.LinkedBlockingQueue", CHAIN, "head->next", "count->value", "next", NULL, "item"},
	{"concurrent.LinkedBlockingDeque", CHAIN, "first", "count", "next", NULL, "item"},
	{"LinkedHashMap", CHAIN, "head", "size", "after", "key", "value"},
	{"HashMap", BUCKETS, "table", "size", "next", "key", "value"},
	{"Properties", WRAPPER, "map"},
	{"Hashtable", BUCKETS, "table", "count", "next", "key", "value"},
	{"WeakHashMap", BUCKETS, "table", "size", "next", "referent", "value"},
	{"concurrent.ConcurrentHashMap", BUCKETS, "table", "baseCount", "next", "key", "val"},
	{"TreeMap", TREE, "root", "size", NULL, "key", "value"},
	{"IdentityHashMap", SPARSE, "table", "size", NULL, ""},
	{"ImmutableCollections$MapN", SPARSE, "table", "size", NULL, ""},
	{"ImmutableCollections$SetN", SPARSE, "elements", "size"},
	{"ImmutableCollections$List12", FIELDS, "e0", NULL, "e1", NULL, "e0"},
	{"ImmutableCollections$Set12", FIELDS, "e0", NULL, "e1", NULL, "e0"},
	{"ImmutableCollections$Map1", FIELDS, "k0", NULL, NULL, "k0", "v0"},
	{"Collections$SingletonList", FIELDS, "element", NULL, NULL, NULL, "element"},
	{"Collections$SingletonSet", FIELDS, "element", NULL, NULL, NULL, "element"},
	{"Collections$SingletonMap", FIELDS, "k", NULL, NULL, "k", "v"},
	{"HashSet", KEYS, "map"},
	{"TreeSet", KEYS, "m"},
	{"Collections$SetFromMap", KEYS, "m"},
	{"concurrent.ConcurrentHashMap$KeySetView", KEYS, "map"},
	{"concurrent.CopyOnWriteArraySet", WRAPPER, "al"},
	{"Collections$UnmodifiableCollection", WRAPPER, "c"},
	{"Collections$SynchronizedCollection", WRAPPER, "c"},
	{"Collections$UnmodifiableMap", WRAPPER, "m"},
	{"Collections$SynchronizedMap", WRAPPER, "m"},
};

static const struct cw_collection_kind *kind_of(struct cw_model *model, uint64_t addr)
{
	static const char package[] = "java.util.";
	for (const struct cw_class *class = cw_object_class(model, addr); class; class = class->super)
		for (size_t i = 0; cw_starts_with(class->name, package) && i < CW_COUNT(kinds); i++)
			if (strcmp(class->name + strlen(package), kinds[i].name) == 0 &&
			    cw_class_field(model, class, kinds[i].store))
				return &kinds[i];
	return NULL;
}

static uint64_t get(struct cw_collection *collection, uint64_t addr, const char *path)
{
	return cw_object_get(collection->model, addr, path, &collection->fault);
}

/* Under contention a ConcurrentHashMap keeps part of its count in cells. */
static uint64_t count_in_cells(struct cw_collection *collection)
{
	enum { MOST_CELLS = 4096 };
	struct cw_model *model = collection->model;
	uint64_t cells = cw_object_get(model, collection->object, "counterCells", CW_IGNORE_FAULT), sum = 0;
	uint64_t count = cells ? cw_array_length(model, cells, &collection->fault) : 0;
	for (uint64_t i = 0; i < CW_MIN(count, MOST_CELLS); i++) {
		uint64_t cell = cw_array_get(model, cells, i, &collection->fault);
		sum += cell ? get(collection, cell, "value") : 0;
	}
	return sum;
}

static void measure(struct cw_collection *collection)
{
	const struct cw_collection_kind *kind = collection->kind;
	uint64_t store = get(collection, collection->object, kind->store);
	collection->size = kind->size ? get(collection, collection->object, kind->size) : 0;
	if (kind->shape == CHAIN || kind->shape == TREE) {
		collection->next_node = store;
	} else if (kind->shape == FIELDS) {
		uint64_t second = kind->link ? get(collection, collection->object, kind->link) : 0;
		collection->size =
			1 + (second && second != cw_static_get(collection->model, "java.util.ImmutableCollections",
							       "EMPTY", CW_IGNORE_FAULT));
	} else if (store) {
		collection->array = store;
		collection->length = cw_array_length(collection->model, store, &collection->fault);
	}
	if (kind->shape == BUCKETS)
		collection->size += count_in_cells(collection);
	if (kind->shape == ROW && collection->length) {
		collection->start = kind->link ? get(collection, collection->object, kind->link) : 0;
		if (!kind->size)
			collection->size = collection->length;
		else if (strcmp(kind->size, "tail") == 0)
			collection->size =
				(collection->size + collection->length - collection->start) % collection->length;
	}
	if (collection->size > (kind->shape == ROW || kind->shape == SPARSE ? collection->length : INT32_MAX))
		cw_fail(&collection->fault, CW_FAULT_CORRUPT, collection->object, "a collection of impossible size");
	if (cw_failed(&collection->fault))
		collection->size = 0;
}

bool cw_collection_open(struct cw_model *model, uint64_t addr, struct cw_collection *collection)
{
	enum { MOST_WRAPPERS = 8 };
	*collection = (struct cw_collection){.model = model, .object = addr};
	for (unsigned i = 0; i < MOST_WRAPPERS && (collection->kind = kind_of(model, collection->object)); i++) {
		if (collection->kind->shape > KEYS) {
			collection->is_map = collection->kind->key && !collection->keys_only;
			measure(collection);
			return true;
		}
		collection->keys_only = collection->keys_only || collection->kind->shape == KEYS;
		collection->object = get(collection, collection->object, collection->kind->store);
	}
	return false;
}

void cw_collection_close(struct cw_collection *collection)
{
	CW_VECTOR_DEINIT(&collection->read);
}

static struct cw_item item_in_fields(struct cw_collection *collection, uint64_t node, const char *key,
				     const char *value)
{
	struct cw_model *model = collection->model;
	value = collection->keys_only ? key : value;
	const struct cw_java_field *field = cw_class_field(model, cw_object_class(model, node), value);
	return (struct cw_item){collection->is_map ? get(collection, node, key) : 0, get(collection, node, value),
				field ? cw_field_slot(model, node, field) : 0};
}

static struct cw_item item_in_array(struct cw_collection *collection, uint64_t index, struct cw_fault *fault)
{
	struct cw_object object;
	struct cw_item item = {.value = cw_array_get(collection->model, collection->array, index, fault)};
	if (cw_object_at(collection->model, collection->array, &object, fault))
		item.slot = cw_element_slot(collection->model, &object, index, fault);
	return item;
}

static uint64_t furthest(struct cw_collection *collection, uint64_t node, const char *link, const char *while_via)
{
	enum { TALLEST_TREE = 128 };
	for (unsigned i = 0; node && i < TALLEST_TREE; i++) {
		uint64_t next = get(collection, node, link);
		if (!next || (while_via && get(collection, next, while_via) != node))
			break;
		node = next;
	}
	return node;
}

static uint64_t next_in_tree(struct cw_collection *collection)
{
	uint64_t node = collection->next_node;
	if (!collection->read.count)
		return furthest(collection, node, "left", NULL);
	uint64_t right = get(collection, node, "right");
	return right ? furthest(collection, right, "left", NULL)
		     : get(collection, furthest(collection, node, "parent", "right"), "parent");
}

static uint64_t next_in_buckets(struct cw_collection *collection)
{
	struct cw_model *model = collection->model;
	uint64_t node = collection->read.count ? get(collection, collection->next_node, "next") : 0;
	while (!node && collection->next_index < collection->length && !cw_failed(&collection->fault)) {
		node = cw_array_get(model, collection->array, collection->next_index++, &collection->fault);
		if (cw_object_has(model, node, "nextTable"))
			cw_fail(&collection->fault, CW_FAULT_UNSUPPORTED, node, "a map that was being resized");
		if (cw_object_has(model, node, "lockState"))
			node = get(collection, node, "first");
	}
	return node;
}

static void read_sparse(struct cw_collection *collection)
{
	struct cw_item first = {0};
	uint64_t stride = collection->kind->key ? 2 : 1;
	for (; !first.value && !cw_failed(&collection->fault); collection->next_index += stride)
		first = item_in_array(collection, collection->next_index, &collection->fault);
	struct cw_item item = first;
	if (collection->is_map) {
		item = item_in_array(collection, collection->next_index - 1, &collection->fault);
		item.key = first.value;
	}
	if (!cw_failed(&collection->fault))
		CW_PUSH(&collection->read, item);
}

static void read_node(struct cw_collection *collection)
{
	const struct cw_collection_kind *kind = collection->kind;
	uint64_t node = kind->shape == TREE	 ? next_in_tree(collection)
			: kind->shape == BUCKETS ? next_in_buckets(collection)
			: collection->read.count ? get(collection, collection->next_node, kind->link)
						 : collection->next_node;
	if (!node || collection->read.count == CW_LIMIT_LIST_ITEMS)
		cw_fail(&collection->fault, CW_FAULT_CORRUPT, collection->object, "fewer items than its size says");
	collection->next_node = node;
	struct cw_item item = item_in_fields(collection, node, kind->key, kind->value);
	/* Comparing with the item half as far along finds any loop. */
	if (collection->read.count && collection->read.items[(collection->read.count - 1) / 2].slot == item.slot)
		cw_fail(&collection->fault, CW_FAULT_CORRUPT, node, "items that loop");
	if (!cw_failed(&collection->fault))
		CW_PUSH(&collection->read, item);
}

bool cw_collection_get(struct cw_collection *collection, uint64_t index, struct cw_item *item, struct cw_fault *fault)
{
	const struct cw_collection_kind *kind = collection->kind;
	if (index >= collection->size)
		return cw_fail(fault, CW_FAULT_CORRUPT, collection->object, "an index past the last item");
	if (kind->shape == ROW) {
		*item = item_in_array(collection, (collection->start + index) % collection->length, fault);
		return !cw_failed(fault);
	}
	if (kind->shape == FIELDS) {
		*item = item_in_fields(collection, collection->object, kind->key, index ? kind->link : kind->value);
		cw_fail_like(fault, &collection->fault);
		return !cw_failed(fault);
	}
	while (collection->read.count <= index && !cw_failed(&collection->fault))
		(kind->shape == SPARSE ? read_sparse : read_node)(collection);
	if (collection->read.count <= index)
		return cw_fail_like(fault, &collection->fault);
	*item = collection->read.items[index];
	return true;
}

/* The items of an opened collection, as its outermost view shows them. */
#include <string.h>

#include "model/collections/kinds.h"

struct cw_item cw_item_in_fields(struct cw_collection *collection, uint64_t node, const char *key, const char *value)
{
	struct cw_inspector *inspector = &collection->inspector;
	bool wants_key_slot = collection->shows_keys && key;
	const struct cw_java_field *shown = cw_inspect_field(inspector, node, wants_key_slot ? key : value);

	struct cw_item item = {.slot = shown ? cw_field_slot(collection->model, node, shown) : 0};
	item.key = key ? cw_inspect(inspector, node, key) : 0;
	item.value = cw_inspect(inspector, node, value);
	return item;
}

struct cw_item cw_item_in_array(struct cw_collection *collection, const struct cw_object *array, uint64_t index)
{
	struct cw_inspector *inspector = &collection->inspector;
	struct cw_item item = {.value = cw_inspect_element(inspector, array, index)};
	if (!cw_failed(&inspector->fault) && !collection->shows_keys)
		item.slot = cw_element_slot(collection->model, array, index, &inspector->fault);
	return item;
}

void cw_collection_back_with(struct cw_collection *collection, uint64_t array)
{
	if (!array)
		return;

	collection->array = array;
	collection->backing = cw_inspect_object(&collection->inspector, array);
	collection->capacity = cw_inspect_length(&collection->inspector, &collection->backing);
}

/* A node of a weak or soft cache holds its key or value through a Reference of Caffeine's own. */
static uint64_t past_cache_reference(struct cw_inspector *inspector, uint64_t addr)
{
	const struct cw_class *class = addr ? cw_inspect_object(inspector, addr).class : NULL;
	bool is_wrapped = class && class->referent != CW_STRONG && strstr(class->name, ".caffeine.cache.References$");
	return is_wrapped ? cw_inspect(inspector, addr, "referent") : addr;
}

/* False if its key or value has been collected. */
static bool unpack_cache_node(struct cw_collection *collection, struct cw_item *item)
{
	*item = cw_item_in_fields(collection, item->value, "key", "value");
	item->key = past_cache_reference(&collection->inspector, item->key);
	item->value = past_cache_reference(&collection->inspector, item->value);
	return item->key && item->value;
}

static bool next_item(struct cw_collection *collection, struct cw_item *item)
{
	const struct cw_fault *fault = &collection->inspector.fault;
	while (!cw_failed(fault) && collection->kind->shape->next(collection, item)) {
		bool is_present = !collection->has_cache_nodes || unpack_cache_node(collection, item);
		if (is_present && !cw_failed(fault)) {
			collection->cursor.given++;
			return true;
		}
	}
	return false;
}

void cw_collection_rewind(struct cw_collection *collection)
{
	collection->cursor = (struct cw_collection_cursor){0};
	collection->read.count = 0;
}

void cw_collection_count(struct cw_collection *collection)
{
	cw_collection_rewind(collection);
	while (collection->cursor.given <= collection->longest_walk && next_item(collection, &(struct cw_item){0}))
		continue;

	/* A size that the collection states is better than a count that was broken off. */
	bool is_whole = collection->cursor.given <= collection->longest_walk;
	collection->has_rough_size = !is_whole && collection->size > collection->longest_walk;
	collection->has_more = !is_whole && !collection->has_rough_size;
	if (!collection->has_rough_size)
		collection->size = CW_MIN(collection->cursor.given, collection->longest_walk);
	cw_collection_rewind(collection);
}

void cw_collection_settle(struct cw_collection *collection)
{
	if (!collection->has_rough_size || cw_failed(&collection->fault))
		return;

	/* Where the walk breaks off, the size that was stated is still the best, and the items up to there can be had.
	 */
	uint64_t stated = collection->size;
	cw_collection_count(collection);
	if (cw_failed(&collection->inspector.fault))
		collection->size = CW_MAX(stated, collection->size + 1);
	collection->inspector.fault = (struct cw_fault){0};
}

static bool read_linked(struct cw_collection *collection, uint64_t index, bool keeps, struct cw_item *item)
{
	struct cw_fault *fault = &collection->inspector.fault;
	if (index < collection->read.count) {
		*item = collection->read.items[index];
		return true;
	}

	while (collection->cursor.given <= index) {
		if (!next_item(collection, item))
			return cw_fail(fault, CW_FAULT_CORRUPT, collection->object, "fewer items than its size says");
		if (keeps && !CW_TRY_PUSH(&collection->read, *item))
			return cw_fail(fault, CW_FAULT_UNSUPPORTED, collection->object, "more items than memory holds");
	}
	return !cw_failed(fault);
}

/* One item that cannot be read spoils no other. */
static bool read_directly(struct cw_collection *collection, uint64_t index, struct cw_item *item)
{
	collection->inspector.fault = (struct cw_fault){0};
	*item = collection->kind->shape->at(collection, index);
	return !cw_failed(&collection->inspector.fault);
}

static bool read_item(struct cw_collection *collection, uint64_t index, bool keeps, struct cw_item *item,
		      struct cw_fault *fault)
{
	if (index >= collection->size)
		return cw_fail(fault, CW_FAULT_CORRUPT, collection->object, "an index past the last item");

	uint64_t inner_index = collection->first + (collection->is_reversed ? collection->size - 1 - index : index);
	struct cw_item inner = {0};
	bool is_read = collection->kind->shape->at ? read_directly(collection, inner_index, &inner)
						   : read_linked(collection, inner_index, keeps, &inner);
	if (!is_read)
		return cw_fail_like(fault, &collection->inspector.fault);

	*item = (struct cw_item){
		.key = collection->is_map ? inner.key : 0,
		.value = collection->shows_keys ? inner.key : inner.value,
		.slot = inner.slot,
	};
	return true;
}

bool cw_collection_get(struct cw_collection *collection, uint64_t index, struct cw_item *item, struct cw_fault *fault)
{
	return read_item(collection, index, true, item, fault);
}

bool cw_collection_pass(struct cw_collection *collection, uint64_t index, struct cw_item *item, struct cw_fault *fault)
{
	return read_item(collection, index, collection->is_reversed, item, fault);
}

size_t cw_map_bucket(const struct cw_collection *map, uint32_t hash, struct cw_item *items, size_t most)
{
	if (!(map->kind->flags & CW_KIND_SPREAD) || !map->capacity)
		return 0;

	struct cw_collection probe = *map;
	cw_collection_seek(&probe, hash);

	size_t count = 0;
	for (uint64_t node = probe.cursor.node, steps = 0; node && steps < most; steps++) {
		items[count] = cw_item_in_fields(&probe, node, map->kind->key, map->kind->value);
		bool is_present = !map->has_cache_nodes || unpack_cache_node(&probe, &items[count]);
		count += is_present && !cw_failed(&probe.inspector.fault);
		node = cw_inspect(&probe.inspector, node, "next");
	}
	return count;
}

void cw_collection_close(struct cw_collection *collection)
{
	CW_VECTOR_DEINIT(&collection->read);
}

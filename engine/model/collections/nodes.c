/* The shapes that keep each item in a node: chains, hash tables and trees. */
#include "base/limits.h"
#include "model/collections/kinds.h"

static uint64_t get(struct cw_collection *collection, uint64_t addr, const char *path)
{
	return cw_inspect(&collection->inspector, addr, path);
}

static bool is_sound(const struct cw_collection *collection)
{
	return !cw_failed(&collection->inspector.fault);
}

/* Counts a step to the node. Keeping the one at each power of two finds any loop, with no table (Brent's method). */
static bool may_visit(struct cw_collection *collection, uint64_t node)
{
	struct cw_collection_cursor *cursor = &collection->cursor;
	struct cw_fault *fault = &collection->inspector.fault;
	if (node == cursor->milestone)
		return cw_fail(fault, CW_FAULT_CORRUPT, node, "items that loop");
	if (++cursor->steps > CW_LIMIT_LIST_ITEMS)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, collection->object, "more linked items than the limit");

	bool is_power_of_two = !(cursor->steps & (cursor->steps - 1));
	if (is_power_of_two)
		cursor->milestone = node;
	return is_sound(collection);
}

/* Moves the cursor along its chain, and returns the node that it was at; 0 at the end. */
static uint64_t take_node(struct cw_collection *collection)
{
	uint64_t node = collection->cursor.node;
	if (!node || !may_visit(collection, node))
		return 0;

	collection->cursor.node = get(collection, node, collection->kind->link);
	return node;
}

static struct cw_item item_in(struct cw_collection *collection, uint64_t node)
{
	return cw_item_in_fields(collection, node, collection->kind->key, collection->kind->value);
}

/* `store` is the first node. A LinkedHashMap has a table as well. */
static void open_chain(struct cw_collection *collection)
{
	collection->first_node = get(collection, collection->object, collection->kind->store);
	cw_collection_back_with(collection, cw_inspect_or(&collection->inspector, collection->object, "table", 0));
}

static uint64_t take_from_start(struct cw_collection *collection)
{
	if (!collection->cursor.steps)
		collection->cursor.node = collection->first_node;
	return take_node(collection);
}

static bool next_in_chain(struct cw_collection *collection, struct cw_item *item)
{
	uint64_t node = take_from_start(collection);
	if (node)
		*item = item_in(collection, node);
	return node;
}

const struct cw_collection_shape cw_shape_chain = {open_chain, .next = next_in_chain};

/* A chain that has nodes with no item: its head, those that are half removed, and those of waiting consumers. */
static void open_lock_free_chain(struct cw_collection *collection)
{
	struct cw_inspector *inspector = &collection->inspector;
	uint64_t node = get(collection, collection->object, collection->kind->store);

	/* A skip list's head is an index over the nodes. */
	if (node)
		node = cw_inspect_or(inspector, node, "node", node);

	/* A deque's head may lag behind what was added in front of it. */
	while (node && may_visit(collection, node)) {
		collection->first_node = node;
		uint64_t previous = cw_inspect_or(inspector, node, "prev", 0);
		node = previous == node ? 0 : previous;
	}

	cw_collection_rewind(collection);
	if (!collection->kind->size)
		cw_collection_count(collection);
}

static bool next_in_lock_free_chain(struct cw_collection *collection, struct cw_item *item)
{
	for (uint64_t node = take_from_start(collection); node; node = take_node(collection)) {
		/* A node that has left the chain links to itself, and may hold itself too. */
		if (collection->cursor.node == node)
			collection->cursor.node = 0;

		*item = item_in(collection, node);
		bool has_value = item->value && item->value != node;
		bool lacks_key = collection->kind->key && !item->key;
		if (has_value && !lacks_key && cw_inspect_or(&collection->inspector, node, "isData", true))
			return true;
	}
	return false;
}

const struct cw_collection_shape cw_shape_lock_free_chain = {open_lock_free_chain, .next = next_in_lock_free_chain};

/* `store` is an array of chains. The size of a weak map includes entries whose keys have been collected. */
static void open_buckets(struct cw_collection *collection)
{
	cw_collection_back_with(collection, get(collection, collection->object, collection->kind->store));
	if (collection->kind->flags & CW_KIND_WEAK_KEYS)
		cw_collection_count(collection);
}

static bool has_more_buckets(const struct cw_collection *collection)
{
	return collection->cursor.index < collection->capacity && is_sound(collection);
}

static uint64_t take_bucket(struct cw_collection *collection)
{
	uint64_t step = collection->cursor.index++;
	uint64_t index = collection->runs_backwards ? collection->capacity - 1 - step : step;
	return cw_inspect_element(&collection->inspector, &collection->backing, index);
}

static bool next_in_buckets(struct cw_collection *collection, struct cw_item *item)
{
	for (;;) {
		while (!collection->cursor.node && has_more_buckets(collection))
			collection->cursor.node = take_bucket(collection);

		uint64_t node = take_node(collection);
		if (!node)
			return false;

		*item = item_in(collection, node);
		bool is_collected = !item->key && collection->kind->flags & CW_KIND_WEAK_KEYS;
		item->key = item->key == collection->null_mask ? 0 : item->key;
		if (!is_collected)
			return true;
	}
}

const struct cw_collection_shape cw_shape_buckets = {open_buckets, .next = next_in_buckets};

/* Under contention a ConcurrentHashMap keeps part of its count in cells. */
static void open_concurrent_buckets(struct cw_collection *collection)
{
	enum { MOST_CELLS = 4096 };
	struct cw_inspector *inspector = &collection->inspector;
	open_buckets(collection);

	uint64_t cells_at = get(collection, collection->object, "counterCells");
	struct cw_object cells = cells_at ? cw_inspect_object(inspector, cells_at) : (struct cw_object){0};
	uint64_t count = cw_inspect_length(inspector, &cells);
	for (uint64_t i = 0; i < CW_MIN(count, MOST_CELLS); i++) {
		uint64_t cell = cw_inspect_element(inspector, &cells, i);
		collection->size += cell ? get(collection, cell, "value") : 0;
	}

	/* A removal can be counted before the insertion that it undoes. */
	if ((int64_t)collection->size < 0)
		cw_collection_count(collection);
}

/* Special nodes have these for a hash (ConcurrentHashMap.java). */
enum { MOVED = -1, TREE_BIN = -2 };

/* A bucket that is only reserved has no chain. */
static uint64_t chain_of(struct cw_collection *collection, uint64_t head)
{
	int64_t hash = head ? (int64_t)get(collection, head, "hash") : 0;
	if (hash == MOVED)
		cw_fail(&collection->inspector.fault, CW_FAULT_CORRUPT, head, "a map in two resizings at once");
	if (hash == TREE_BIN)
		return get(collection, head, "first");
	return hash < 0 ? 0 : head;
}

/* While the map is resized, a bucket that has moved is two buckets of the next table (Traverser.advance). */
static void enter_concurrent_bucket(struct cw_collection *collection)
{
	struct cw_inspector *inspector = &collection->inspector;
	struct cw_collection_cursor *cursor = &collection->cursor;
	uint64_t index = cursor->index;
	uint64_t head = take_bucket(collection);
	if (!head || (int64_t)get(collection, head, "hash") != MOVED) {
		cursor->node = chain_of(collection, head);
		return;
	}

	struct cw_object next_table = cw_inspect_object(inspector, get(collection, head, "nextTable"));
	uint64_t upper_index = index + collection->capacity;
	cursor->node = chain_of(collection, cw_inspect_element(inspector, &next_table, index));
	cursor->second_node = chain_of(collection, cw_inspect_element(inspector, &next_table, upper_index));
}

static bool next_in_concurrent_buckets(struct cw_collection *collection, struct cw_item *item)
{
	struct cw_collection_cursor *cursor = &collection->cursor;
	while (!cursor->node && (cursor->second_node || has_more_buckets(collection))) {
		cursor->node = cursor->second_node;
		cursor->second_node = 0;
		if (!cursor->node)
			enter_concurrent_bucket(collection);
	}

	uint64_t node = take_node(collection);
	if (node)
		*item = item_in(collection, node);
	return node;
}

const struct cw_collection_shape cw_shape_concurrent_buckets = {open_concurrent_buckets,
								.next = next_in_concurrent_buckets};

void cw_collection_seek(struct cw_collection *collection, uint32_t hash)
{
	collection->cursor = (struct cw_collection_cursor){.index = (hash ^ hash >> 16) & (collection->capacity - 1)};
	if (collection->kind->shape == &cw_shape_concurrent_buckets)
		enter_concurrent_bucket(collection);
	else
		collection->cursor.node = take_bucket(collection);
}

/* Guava's cache: `store` is an array of hash tables. One that has a reference queue may count collected entries. */
static void open_segments(struct cw_collection *collection)
{
	struct cw_inspector *inspector = &collection->inspector;
	collection->backing = cw_inspect_object(inspector, get(collection, collection->object, "segments"));

	bool is_weak = false;
	uint64_t count = cw_inspect_length(inspector, &collection->backing);
	for (uint64_t i = 0; i < count && is_sound(collection); i++) {
		uint64_t segment = cw_inspect_element(inspector, &collection->backing, i);
		collection->size += get(collection, segment, "count");
		is_weak = get(collection, segment, "keyReferenceQueue") ||
			  get(collection, segment, "valueReferenceQueue");
	}
	if (is_weak)
		cw_collection_count(collection);
}

/* Both segments and buckets are taken from the last to the first (HashIterator in LocalCache.java). */
static uint64_t take_segment_node(struct cw_collection *collection)
{
	struct cw_inspector *inspector = &collection->inspector;
	struct cw_collection_cursor *cursor = &collection->cursor;

	while (!cursor->node && is_sound(collection)) {
		if (cursor->slots_left) {
			cursor->node = cw_inspect_element(inspector, &cursor->table, --cursor->slots_left);
			continue;
		}

		uint64_t segments = cw_inspect_length(inspector, &collection->backing);
		if (cursor->index >= segments)
			return 0;
		uint64_t segment = cw_inspect_element(inspector, &collection->backing, segments - ++cursor->index);
		cursor->table = cw_inspect_object(inspector, get(collection, segment, "table->array"));
		cursor->slots_left = cw_inspect_length(inspector, &cursor->table);
	}
	return take_node(collection);
}

static bool next_in_segments(struct cw_collection *collection, struct cw_item *item)
{
	struct cw_inspector *inspector = &collection->inspector;
	const struct cw_collection_kind *kind = collection->kind;

	for (uint64_t node = take_segment_node(collection); node; node = take_segment_node(collection)) {
		/* An entry that is being loaded has its old value, or none. */
		uint64_t holder = get(collection, node, "valueReference");
		holder = cw_inspect_or(inspector, holder, "oldValue", holder);
		if (!cw_inspect_field(inspector, holder, kind->value))
			continue;

		*item = cw_item_in_fields(collection, holder, NULL, kind->value);
		item->key = get(collection, node, kind->key);
		if (item->key && item->value)
			return true;
	}
	return false;
}

const struct cw_collection_shape cw_shape_segments = {open_segments, .next = next_in_segments};

enum { TALLEST_TREE = 128 };

static uint64_t leftmost(struct cw_collection *collection, uint64_t node)
{
	for (unsigned depth = 0; node && depth < TALLEST_TREE; depth++) {
		uint64_t left = get(collection, node, "left");
		if (!left)
			break;
		node = left;
	}
	return node;
}

static uint64_t successor(struct cw_collection *collection, uint64_t node)
{
	uint64_t right = get(collection, node, "right");
	if (right)
		return leftmost(collection, right);

	for (unsigned depth = 0; depth < TALLEST_TREE; depth++) {
		uint64_t parent = get(collection, node, "parent");
		if (!parent || get(collection, parent, "right") != node)
			return parent;
		node = parent;
	}
	return 0;
}

/* `store` is the root. The cursor stays at the node that it gave. */
static bool next_in_tree(struct cw_collection *collection, struct cw_item *item)
{
	struct cw_collection_cursor *cursor = &collection->cursor;
	if (!cursor->steps)
		cursor->node = leftmost(collection, collection->first_node);
	else if (cursor->node)
		cursor->node = successor(collection, cursor->node);

	if (!cursor->node || !may_visit(collection, cursor->node))
		return false;
	*item = item_in(collection, cursor->node);
	return true;
}

const struct cw_collection_shape cw_shape_tree = {open_chain, .next = next_in_tree};

#include "support/made_phd.h"

#include <string.h>

static void put(struct made_phd *made, uint64_t value, unsigned size)
{
	while (size--)
		cw_text_add_bytes(&made->bytes, &(uint8_t){value >> 8 * size}, 1);
}

static void put_text(struct made_phd *made, const char *text)
{
	put(made, strlen(text), 2);
	cw_text_add(&made->bytes, text);
}

void phd_start(struct made_phd *made)
{
	put_text(made, "portable heap dump");
	put(made, 6, 4);
	put(made, made->word == 8 ? 5 : 4, 4);
	put(made, 0x0104, 2);
	put_text(made, "JRE 21 Linux amd64-64 (build 21.0.4+7)");
	put(made, 0x0202, 2);
}

void phd_finish(struct made_phd *made)
{
	put(made, 3, 1);
}

static int64_t distance(const struct made_phd *made, uint64_t from, uint64_t to)
{
	return (made->word == 8 ? (int64_t)(to - from) : (int32_t)(to - from)) / 4;
}

/* The logarithm of the bytes that it needs. */
static unsigned size_code(int64_t number)
{
	unsigned code = 0;
	while (code < 3 && number >> ((8 << code) - 1) != number >> 63)
		code++;
	return code;
}

static unsigned reference_code(const struct made_phd *made, const struct phd_object *object)
{
	unsigned code = 0;
	for (size_t i = 0; i < object->reference_count; i++)
		code = CW_MAX(code, size_code(distance(made, object->addr, object->references[i])));
	return code;
}

static void put_references(struct made_phd *made, const struct phd_object *object)
{
	unsigned size = 1U << reference_code(made, object);
	for (size_t i = 0; i < object->reference_count; i++) {
		size_t index = object->element ? object->reference_count - 1 - i : i;
		put(made, distance(made, object->addr, object->references[index]), size);
	}
}

static void put_hash(struct made_phd *made, const struct phd_object *object)
{
	put(made, object->hash, object->hash ? 4 : 0);
}

static void put_primitives(struct made_phd *made, const struct phd_object *array, int64_t gap)
{
	static const char types[] = "ZCFDBSIJ";
	unsigned type = strchr(types, array->element) - types;
	unsigned code = CW_MAX(size_code(gap), size_code((int64_t)array->length)), size = 1U << code;
	if (array->hash) {
		size = code ? made->word : 1;
		put(made, 7, 1);
		put(made, type << 5 | (code ? 0x10 : 0) | 2, 1);
	} else {
		put(made, 0x20 | type << 2 | code, 1);
	}

	put(made, gap, size);
	put(made, array->length, size);
	put_hash(made, array);
	put(made, array->size / 4, 4);
}

static void put_long(struct made_phd *made, const struct phd_object *object, int64_t gap)
{
	unsigned flags = size_code(gap) << 6 | reference_code(made, object) << 4;
	if (object->name) {
		put(made, 0x600 | flags | (object->hash ? 8 : 0), 2);
		put(made, gap, 1U << size_code(gap));
		put(made, object->size, 4);
		put_hash(made, object);
		put(made, object->class, made->word);
		put_text(made, object->name);
	} else {
		put(made, (object->element ? 0x801 : 0x401) | flags | (object->hash ? 2 : 0), 2);
		put(made, gap, 1U << size_code(gap));
		put(made, object->class, made->word);
		put_hash(made, object);
	}

	put(made, object->reference_count, 4);
	put_references(made, object);
	if (object->element) {
		put(made, object->length, 4);
		put(made, object->size / 4, 4);
	}
}

static void put_instance(struct made_phd *made, const struct phd_object *object, int64_t gap)
{
	unsigned slot = 0;
	while (slot < CW_COUNT(made->cache) && made->cache[slot] != object->class)
		slot++;
	bool is_small = size_code(gap) < 2 && !object->hash && object->reference_count < 8;
	bool is_short = is_small && object->reference_count < 4 && slot < CW_COUNT(made->cache);

	if (is_small) {
		unsigned sizes = object->reference_count << 3 | size_code(gap) << 2 | reference_code(made, object);
		put(made, (is_short ? 0x80 | slot << 5 : 0x40) | sizes, 1);
		put(made, gap, 1U << size_code(gap));
		put(made, object->class, is_short ? 0 : made->word);
		put_references(made, object);
	} else {
		put_long(made, object, gap);
	}

	if (!is_short)
		made->cache[made->next_slot++ % CW_COUNT(made->cache)] = object->class;
}

void phd_add(struct made_phd *made, struct phd_object object)
{
	int64_t gap = distance(made, made->last, object.addr);
	made->last = object.addr;
	if (object.name && !made->classes_at)
		made->classes_at = made->bytes.length;

	if (object.name || object.element == 'L')
		put_long(made, &object, gap);
	else if (object.element)
		put_primitives(made, &object, gap);
	else
		put_instance(made, &object, gap);
}

enum made_class {
	MAIN,
	NODE,
	NODES,
	LEAF,
	BYTES,
	THREAD,
	QUEUE,
	WEAK,
	REFERENCE,
	BOOT,
	LOADER,
	CLASS,
	OBJECT,
	CLASS_COUNT
};
enum { CLASS_SIZE = 64 };

static const struct {
	const char *name;
	enum made_class super;
	unsigned size;
} made_classes[] = {
	[MAIN] = {"Main", OBJECT, 8},
	[NODE] = {"Node", OBJECT, MADE_NODE_SIZE},
	[NODES] = {"[LNode;", OBJECT, 123456},
	[LEAF] = {"Leaf", OBJECT, MADE_LEAF_SIZE},
	[BYTES] = {"[B", OBJECT, 123456},
	[THREAD] = {"java/lang/Thread", OBJECT, 96},
	[QUEUE] = {"java/lang/ref/ReferenceQueue", OBJECT, 32},
	[WEAK] = {"java/lang/ref/WeakReference", REFERENCE, 24},
	[REFERENCE] = {"java/lang/ref/Reference", OBJECT, 24},
	[BOOT] = {"jdk/internal/loader/ClassLoaders$BootClassLoader", LOADER, 104},
	[LOADER] = {"java/lang/ClassLoader", OBJECT, 96},
	[CLASS] = {"java/lang/Class", OBJECT, CLASS_SIZE},
	[OBJECT] = {"java/lang/Object", OBJECT, 8},
};

struct heap {
	struct made_phd *made;
	uint64_t base, top;
};

static uint64_t class_object(const struct heap *heap, enum made_class class)
{
	return heap->base + (uint64_t) class * CLASS_SIZE;
}

/* Either reference may be 0. */
static uint64_t add_instance(struct heap *heap, enum made_class class, uint64_t first, uint64_t second)
{
	uint64_t addr = heap->top;
	heap->top += CW_MAX(made_classes[class].size, 16);
	phd_add(heap->made, (struct phd_object){.addr = addr,
						.class = class_object(heap, class),
						.references = (uint64_t[]){first, second},
						.reference_count = (first != 0) + (second != 0),
						.hash = addr % 101 ? 0 : 77});
	return addr;
}

static uint64_t add_nodes(struct heap *heap, uint64_t count)
{
	uint64_t *nodes = cw_alloc(count, sizeof *nodes);
	for (uint64_t i = 0; i < count; i++) {
		struct phd_object bytes = {
			.addr = heap->top, .element = 'B', .length = 20, .size = MADE_BYTES_SIZE, .hash = i % 7 == 3};
		phd_add(heap->made, bytes);
		heap->top += bytes.size;
		nodes[i] = add_instance(heap, NODE, bytes.addr, add_instance(heap, LEAF, 0, 0));
	}

	struct phd_object array = {.addr = heap->top,
				   .class = class_object(heap, NODE),
				   .references = nodes,
				   .reference_count = count,
				   .element = 'L',
				   .length = 2 * count,
				   .size = 8 + 8 * count};
	phd_add(heap->made, array);
	heap->top += array.size;
	free(nodes);
	return array.addr;
}

void make_phd(struct made_phd *made, uint64_t nodes)
{
	struct heap heap = {.made = made, .base = made->word == 8 ? UINT64_C(0x7f1200000000) : 0x90000000};
	heap.top = class_object(&heap, CLASS_COUNT);
	phd_start(made);

	uint64_t held[] = {add_instance(&heap, BOOT, 0, 0), 0, 0};
	held[1] = add_nodes(&heap, nodes);
	uint64_t referent = add_instance(&heap, NODE, 0, 0);
	held[2] = add_instance(&heap, WEAK, referent, add_instance(&heap, QUEUE, 0, 0));

	uint64_t ring = add_instance(&heap, NODE, heap.top + UINT64_C(2) * MADE_NODE_SIZE, 0);
	add_instance(&heap, THREAD, add_instance(&heap, NODE, ring, 0), 0);
	add_instance(&heap, NODE, add_instance(&heap, LEAF, 0, 0), 0);

	for (enum made_class class = MAIN; class < CLASS_COUNT; class ++)
		phd_add(made, (struct phd_object){
				      .addr = class_object(&heap, class),
				      .class = class == OBJECT ? 0 : class_object(&heap, made_classes[class].super),
				      .references = held,
				      .reference_count = class == MAIN ? CW_COUNT(held) : 1,
				      .size = made_classes[class].size,
				      .name = made_classes[class].name});
	phd_finish(made);
}

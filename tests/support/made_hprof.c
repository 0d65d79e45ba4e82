#include "support/made_hprof.h"

#include <string.h>

#include "heapfile/hprof/records.h"

enum { REFERENCE = 2, CHAR = 5, BYTE = 8, INT = 10, GARBAGE_ARRAYS = 20 };
enum { OBJECT, CLASS, STRING, THREAD, REFERENCE_CLASS, WEAK_REFERENCE, NODE, MAIN, BYTE_ARRAY, CLASS_COUNT };

struct field {
	const char *name;
	uint8_t type;
};

static const struct made_class {
	const char *name;
	int super;
	struct field fields[2];
} classes[CLASS_COUNT] = {
	[OBJECT] = {"java/lang/Object"},
	[CLASS] = {"java/lang/Class"},
	[STRING] = {"java/lang/String", OBJECT, {{"value", REFERENCE}, {"count", INT}}},
	[THREAD] = {"java/lang/Thread", OBJECT, {{"name", REFERENCE}, {"threadStatus", INT}}},
	[REFERENCE_CLASS] = {"java/lang/ref/Reference", OBJECT, {{"referent", REFERENCE}, {"stamp", INT}}},
	[WEAK_REFERENCE] = {"java/lang/ref/WeakReference", REFERENCE_CLASS},
	[NODE] = {"Node", OBJECT, {{"next", REFERENCE}, {"number", INT}}},
	[MAIN] = {"Main"},
	[BYTE_ARRAY] = {"[B"},
};

static const char *const strings[] = {"value", "count",	    "name",  "threadStatus",  "referent", "stamp",
				      "next",  "number",    "list",  "text",	      "weak",	  "run",
				      "()V",   "Main.java", "image", "shadow$_klass_"};

struct maker {
	struct made_hprof *made;
	uint64_t top;
	uint64_t class_ids[CLASS_COUNT];
	size_t open_record;
};

static void put(struct maker *maker, uint64_t value, unsigned size)
{
	while (size--)
		cw_text_add_bytes(&maker->made->bytes, &(uint8_t){value >> 8 * size}, 1);
}

static void put_id(struct maker *maker, uint64_t id)
{
	put(maker, id, maker->made->id_size);
}

static uint64_t string_id(const char *text)
{
	size_t index = 0;
	while (strcmp(strings[index], text) != 0)
		index++;
	return CLASS_COUNT + 1 + index;
}

static void start_record(struct maker *maker, uint8_t tag)
{
	put(maker, tag, 1);
	put(maker, 0, 8);
	maker->open_record = maker->made->bytes.length;
}

static void end_record(struct maker *maker)
{
	struct cw_text *bytes = &maker->made->bytes;
	for (unsigned i = 0; i < 4; i++)
		bytes->bytes[maker->open_record - 1 - i] = (char)((bytes->length - maker->open_record) >> 8 * i);
}

/* Gives the id of the next object, which has `size` bytes after its header. */
static uint64_t allocate(struct maker *maker, uint64_t size)
{
	const struct made_hprof *made = maker->made;
	uint64_t addr = maker->top;
	maker->top += made->ids == MADE_COUNTED ? 1 : CW_ALIGN_UP(4 + made->id_size + size, 8);
	return made->ids == MADE_SCATTERED ? addr * UINT64_C(0x9e3779b97f4a7c15) : addr;
}

static void put_string(struct maker *maker, uint64_t id, const char *text)
{
	start_record(maker, CW_HPROF_STRING);
	put_id(maker, id);
	for (; *text; text++)
		put(maker, maker->made->is_android && *text == '/' ? '.' : (uint8_t)*text, 1);
	end_record(maker);
}

static void put_front(struct maker *maker)
{
	const struct made_hprof *made = maker->made;
	cw_text_printf(&maker->made->bytes, "JAVA PROFILE 1.0.%d", 2 + made->is_android - made->is_one_record);
	put(maker, 0, 1);
	put(maker, made->id_size, 4);
	put(maker, UINT64_C(1000000000000), 8);
	for (size_t i = 0; i < CW_COUNT(strings); i++)
		put_string(maker, string_id(strings[i]), strings[i]);

	for (size_t i = 0; i < CLASS_COUNT; i++) {
		maker->class_ids[i] = allocate(maker, 200);
		put_string(maker, i + 1, made->is_android && i == BYTE_ARRAY ? "byte[]" : classes[i].name);
		start_record(maker, CW_HPROF_LOAD_CLASS);
		put(maker, i + 1, 4);
		put_id(maker, maker->class_ids[i]);
		put(maker, 0, 4);
		put_id(maker, i + 1);
		end_record(maker);
	}

	start_record(maker, CW_HPROF_FRAME);
	put_id(maker, 0);
	put_id(maker, string_id("run"));
	put_id(maker, string_id("()V"));
	put_id(maker, string_id("Main.java"));
	put(maker, (uint64_t)(MAIN + 1) << 32 | 42, 8);
	end_record(maker);

	start_record(maker, CW_HPROF_TRACE);
	put(maker, UINT64_C(7) << 32 | 1, 8);
	put(maker, 1, 4);
	put_id(maker, 0);
	end_record(maker);
}

static void start_entry(struct maker *maker, uint8_t tag, uint64_t id)
{
	put(maker, tag, 1);
	put_id(maker, id);
}

/* Every class with instances has a reference and an int. */
static void put_instance(struct maker *maker, uint64_t id, int class, uint64_t reference, uint32_t number)
{
	unsigned id_size = maker->made->id_size, shadow = maker->made->is_android ? id_size : 0;
	start_entry(maker, CW_HPROF_INSTANCE, id);
	put(maker, 0, 4);
	put_id(maker, maker->class_ids[class]);
	put(maker, id_size + 4 + shadow, 4);
	put_id(maker, reference);
	put(maker, number, 4);
	put(maker, maker->class_ids[class], shadow);
}

static uint64_t add_instance(struct maker *maker, int class, uint64_t reference, uint32_t number)
{
	uint64_t id = allocate(maker, 8);
	put_instance(maker, id, class, reference, number);
	return id;
}

/* Its elements are to follow. */
static uint64_t start_array(struct maker *maker, uint8_t tag, uint8_t type, uint32_t length)
{
	uint64_t id = allocate(maker, 4 + ((uint64_t)length << cw_hprof_primitive_shift(type)));
	start_entry(maker, tag, id);
	put(maker, length, 8);
	put(maker, type, 1);
	return id;
}

/* From Latin-1. Android has a byte for each character, and a flag in the count. */
static uint64_t add_text(struct maker *maker, const char *text)
{
	bool is_android = maker->made->is_android;
	uint64_t value = start_array(maker, CW_HPROF_PRIMITIVE_ARRAY, is_android ? BYTE : CHAR, strlen(text));
	for (const char *at = text; *at; at++)
		put(maker, (uint8_t)*at, is_android ? 1 : 2);
	return add_instance(maker, STRING, value, strlen(text) << is_android);
}

static uint64_t add_nodes(struct maker *maker)
{
	struct made_hprof *made = maker->made;
	uint64_t *ids = cw_alloc(made->nodes + 1, sizeof *ids);
	for (unsigned i = 0; i < made->nodes; i++)
		ids[i] = allocate(maker, 8);

	made->nodes_at = made->bytes.length;
	for (unsigned i = 0; i < made->nodes; i++) {
		unsigned number = made->is_reversed ? made->nodes - 1 - i : i;
		put_instance(maker, ids[number], NODE, ids[number + 1], number);
	}
	made->node_size = (made->bytes.length - made->nodes_at) / made->nodes;

	uint64_t first = ids[0];
	free(ids);
	return first;
}

static void add_garbage(struct maker *maker)
{
	struct made_hprof *made = maker->made;
	for (unsigned length = 0; length < GARBAGE_ARRAYS; length++) {
		bool has_data = !made->is_android || length % 2;
		start_array(maker, has_data ? CW_HPROF_PRIMITIVE_ARRAY : CW_HPROF_ARRAY_WITHOUT_DATA, BYTE, length);
		cw_text_add_repeated(&made->bytes, 'g', has_data ? length : 0);
	}

	if (made->blank) {
		start_array(maker, CW_HPROF_PRIMITIVE_ARRAY, BYTE, made->blank);
		cw_text_add_repeated(&made->bytes, '\0', made->blank);
	}
	if (made->decoy) {
		uint64_t count = made->decoy / made->node_size;
		uint64_t id = start_array(maker, CW_HPROF_PRIMITIVE_ARRAY, BYTE, count * made->node_size);
		for (uint64_t i = 0; i < count; i++)
			put_instance(maker, id + 8, NODE, 0, 0);
	}
}

static void put_class(struct maker *maker, int index, const uint64_t *statics)
{
	static const char *const static_names[] = {"list", "text", "weak"};
	const struct made_class *class = &classes[index];
	start_entry(maker, CW_HPROF_CLASS, maker->class_ids[index]);
	put(maker, 0, 4);
	put_id(maker, index == OBJECT ? 0 : maker->class_ids[class->super]);
	cw_text_add_repeated(&maker->made->bytes, '\0', 5 * maker->made->id_size + 4 + 2);

	put(maker, index == MAIN ? CW_COUNT(static_names) : 0, 2);
	for (size_t i = 0; index == MAIN && i < CW_COUNT(static_names); i++) {
		put_id(maker, string_id(static_names[i]));
		put(maker, REFERENCE, 1);
		put_id(maker, statics[i]);
	}

	static const struct field shadow[2] = {{"shadow$_klass_", REFERENCE}};
	const struct field *fields = index == OBJECT && maker->made->is_android ? shadow : class->fields;
	unsigned count = (fields[0].name != NULL) + (fields[1].name != NULL);
	put(maker, count, 2);
	for (unsigned i = 0; i < count; i++) {
		put_id(maker, string_id(fields[i].name));
		put(maker, fields[i].type, 1);
	}
}

static void add_thread(struct maker *maker)
{
	enum { RUNNABLE = 5 };
	uint64_t held = start_array(maker, CW_HPROF_PRIMITIVE_ARRAY, INT, 3);
	for (unsigned i = 1; i <= 3; i++)
		put(maker, -i, 4);
	uint64_t thread = add_instance(maker, THREAD, add_text(maker, "main"), RUNNABLE);

	start_entry(maker, CW_HPROF_THREAD, thread);
	put(maker, UINT64_C(1) << 32 | 7, 8);
	start_entry(maker, CW_HPROF_JAVA_FRAME, held);
	put(maker, UINT64_C(1) << 32, 8);
	if (!maker->made->is_android)
		return;

	put(maker, CW_HPROF_HEAP_INFO, 1);
	put(maker, 'I', 4);
	put_id(maker, string_id("image"));
	start_entry(maker, CW_HPROF_VM_INTERNAL, thread);
	start_entry(maker, CW_HPROF_UNREACHABLE, held);
	start_entry(maker, CW_HPROF_JNI_MONITOR, held);
	put(maker, UINT64_C(1) << 32, 8);
}

/* The classes come last, so that nothing can count on having met them. */
void make_hprof(struct made_hprof *made)
{
	struct maker maker = {.made = made, .top = made->ids == MADE_COUNTED ? 1 : 0x70000000};
	put_front(&maker);

	made->heap_at = made->bytes.length;
	start_record(&maker, made->is_one_record ? CW_HPROF_WHOLE_HEAP : CW_HPROF_SEGMENT);
	uint64_t statics[3] = {add_nodes(&maker)};
	add_garbage(&maker);
	statics[1] = add_text(&maker, "h\xe9llo");
	statics[2] = add_instance(&maker, WEAK_REFERENCE, add_instance(&maker, NODE, 0, made->nodes), 0);

	if (!made->is_one_record) {
		end_record(&maker);
		start_record(&maker, CW_HPROF_SEGMENT);
	}
	add_thread(&maker);
	for (int i = 0; i < CLASS_COUNT; i++)
		put_class(&maker, i, statics);
	end_record(&maker);

	if (!made->is_one_record)
		start_record(&maker, CW_HPROF_HEAP_END);
}

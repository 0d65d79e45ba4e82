/* The list of classes, from the records that say they were loaded. The survey counts by it. */
#include "base/limits.h"
#include "heapfile/hprof/contents.h"

static const char *const primitive_array_names[CW_HPROF_TYPE_COUNT] = {[CW_HPROF_FIRST_PRIMITIVE] = "boolean[]",
								       "char[]",
								       "float[]",
								       "double[]",
								       "byte[]",
								       "short[]",
								       "int[]",
								       "long[]"};

/* HotSpot writes "[I" and "java/lang/String"; the old agent and Android write "int[]" and "java.lang.String". */
static void name_class(struct cw_hprof_contents *contents, struct cw_hprof_class *class, const char *name)
{
	class->name = name;
	class->element = cw_ends_with(name, "[]") ? 'L' : '\0';
	class->is_stack_chunk = strcmp(name, "jdk.internal.vm.StackChunk") == 0;

	if (!contents->class_class && strcmp(name, "java.lang.Class") == 0)
		contents->class_class = class;
	for (size_t type = CW_HPROF_FIRST_PRIMITIVE; class->element && type < CW_HPROF_TYPE_COUNT; type++) {
		if (strcmp(name, primitive_array_names[type]) != 0)
			continue;
		class->element = cw_hprof_descriptor(type);
		if (!contents->primitive_arrays[type])
			contents->primitive_arrays[type] = class;
	}
}

/* There is room for it, so that the others stay where they are. */
static struct cw_hprof_class *add_class(struct cw_hprof_contents *contents, uint64_t id)
{
	struct cw_hprof_class *class = &contents->classes.items[contents->classes.count++];
	*class = (struct cw_hprof_class){.id = id};
	cw_table_put(&contents->class_by_id, id, class);
	return class;
}

static void add_loaded_class(struct cw_hprof_contents *contents, const struct cw_hprof_loaded_class *loaded,
			     struct cw_text *internal, struct cw_text *name)
{
	/* JDK 8 lists some array classes more than once. */
	struct cw_hprof_class *class = cw_table_get(&contents->class_by_id, loaded->id);
	const char *text;
	size_t length;
	if (!class)
		class = add_class(contents, loaded->id);
	cw_table_put(&contents->class_by_serial, cw_hprof_key(loaded->serial), class);
	if (class->name || !cw_hprof_find_string(contents, loaded->name, &text, &length))
		return;

	cw_text_truncate(internal, 0);
	cw_text_truncate(name, 0);
	cw_text_add_bytes(internal, text, length);
	cw_type_name_from_internal(name, internal->bytes);
	name_class(contents, class, cw_arena_copy(&contents->arena, cw_text_string(name)));
}

/* Each object's class is looked up in it, so one collision of a common class would slow every pass. */
static void make_roomy(struct cw_table *table, size_t count)
{
	enum { ENTRIES_PER_KEY = 8 };
	for (table->capacity = 1; table->capacity < ENTRIES_PER_KEY * count;)
		table->capacity *= 2;
	table->entries = cw_alloc(table->capacity, sizeof *table->entries);
}

void cw_hprof_name_classes(struct cw_hprof_contents *contents)
{
	if (contents->loaded.count > CW_LIMIT_CLASSES - CW_HPROF_TYPE_COUNT) {
		contents->loaded.count = CW_LIMIT_CLASSES - CW_HPROF_TYPE_COUNT;
		cw_damage_note(&contents->damage, "class list",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, 0, "more classes than the limit"});
	}
	CW_RESERVE(&contents->classes, contents->loaded.count + CW_HPROF_TYPE_COUNT);

	make_roomy(&contents->class_by_id, contents->classes.capacity);

	struct cw_text internal = {0}, name = {0};
	CW_EACH (loaded, &contents->loaded)
		if (loaded->id && !cw_is_file_place(loaded->id))
			add_loaded_class(contents, loaded, &internal, &name);
	cw_text_deinit(&internal);
	cw_text_deinit(&name);

	/* Entries imply these classes without naming them, so a file can do without. They go by bytes of its header. */
	if (!contents->class_class)
		name_class(contents, add_class(contents, CW_FILE_BASE), "java.lang.Class");
	for (size_t type = CW_HPROF_FIRST_PRIMITIVE; type < CW_HPROF_TYPE_COUNT; type++)
		if (!contents->primitive_arrays[type])
			name_class(contents, add_class(contents, CW_FILE_BASE + type), primitive_array_names[type]);
}

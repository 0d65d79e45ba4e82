/* Classes, their fields and statics, and what else their entries refer to. */
#include "base/limits.h"
#include "heapfile/hprof/parts.h"

static void find_entries(struct cw_hprof_contents *contents)
{
	const struct cw_hprof_bytes *bytes = &contents->bytes;
	CW_EACH (at, &contents->survey.notable) {
		struct cw_hprof_class_entry entry;
		if (!cw_hprof_read_class(bytes, *at, bytes->size, &entry))
			continue;

		struct cw_hprof_class *class = cw_table_get(&contents->class_by_id, entry.id);
		if (!class) {
			cw_damage_note(&contents->damage, "class list",
				       &(struct cw_fault){CW_FAULT_CORRUPT, CW_FILE_BASE + *at,
							  "a class that the file does not list as loaded"});
		} else if (!class->entry_at) {
			class->entry_at = *at;
			class->entry = entry;
		}
	}
}

static void link_super(const struct cw_hprof_contents *contents, struct cw_hprof_class *class)
{
	const struct cw_hprof_class *super = cw_table_get(&contents->class_by_id, class->entry.super);
	if (super && super->entry_at && !super->element)
		class->super = super;
	else if (class->entry.super)
		cw_fail(&class->fault, CW_FAULT_CORRUPT, class->id, "a class whose superclass is not in the file");
}

static void cut_loop(struct cw_hprof_class *class)
{
	unsigned depth = 0;
	for (const struct cw_hprof_class *above = class; above && depth < CW_LIMIT_CLASS_DEPTH; above = above->super)
		depth++;
	if (depth < CW_LIMIT_CLASS_DEPTH)
		return;
	class->super = NULL;
	cw_fail(&class->fault, CW_FAULT_CORRUPT, class->id, "superclasses that loop, or nest past the limit");
}

static uint64_t own_data_size(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class)
{
	uint64_t size = 0;
	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &class->entry, CW_HPROF_FIELDS);
	while (cw_hprof_next_member(&members))
		size += members.size;
	return size;
}

void cw_hprof_link_classes(struct cw_hprof_contents *contents)
{
	find_entries(contents);
	CW_EACH (class, &contents->classes)
		link_super(contents, class);
	CW_EACH (class, &contents->classes)
		cut_loop(class);

	uint64_t *own_sizes = cw_alloc(contents->classes.count, sizeof *own_sizes);
	for (size_t i = 0; i < contents->classes.count; i++)
		own_sizes[i] = own_data_size(contents, &contents->classes.items[i]);

	for (size_t i = 0; i < contents->classes.count; i++) {
		struct cw_hprof_class *class = &contents->classes.items[i];
		for (const struct cw_hprof_class *above = class; above; above = above->super)
			class->data_size += own_sizes[cw_hprof_class_index(contents, above)];

		bool has_instances = contents->survey.tallies.items[i].count;
		if (has_instances && !class->entry_at && !class->element)
			cw_fail(&class->fault, CW_FAULT_CORRUPT, class->id, "a class whose fields are not in the file");
		if (class->entry_at && !class->name)
			cw_fail(&class->fault, CW_FAULT_CORRUPT, class->id, "a class whose name is not in the file");
		cw_damage_note(&contents->damage, "class", &class->fault);
	}
	free(own_sizes);
}

struct class_loading {
	const struct cw_hprof_contents *contents;
	struct cw_classes *classes;
	struct cw_loader *bootstrap;
	struct cw_table loaders; /* by object */
};

static struct cw_loader *loader_for(struct class_loading *loading, uint64_t object)
{
	struct cw_loader *loader = object ? cw_table_get(&loading->loaders, object) : loading->bootstrap;
	if (loader)
		return loader;

	loader = cw_classes_add_loader(loading->classes, object);
	loader->object = object;
	cw_table_put(&loading->loaders, object, loader);
	return loader;
}

/* Each of these has one instance, which the survey has noted, so no object need be read. */
static void find_role(struct class_loading *loading, const struct cw_hprof_class *class, uint64_t instance)
{
	static const struct {
		const char *name;
		enum cw_loader_role role;
	} roles[] = {{"jdk.internal.loader.ClassLoaders$AppClassLoader", CW_LOADER_APP},
		     {"jdk.internal.loader.ClassLoaders$PlatformClassLoader", CW_LOADER_PLATFORM},
		     {"sun.misc.Launcher$AppClassLoader", CW_LOADER_APP},
		     {"sun.misc.Launcher$ExtClassLoader", CW_LOADER_PLATFORM}};

	for (size_t i = 0; class->name && !class->entry.loader && i < CW_COUNT(roles); i++)
		if (strcmp(class->name, roles[i].name) == 0)
			loader_for(loading, instance)->role = roles[i].role;
}

static unsigned flags_of(const struct cw_hprof_class *class, bool has_instances)
{
	const char *name = cw_or_empty(class->name);
	unsigned flags = class->element ? CW_CLASS_ARRAY : 0;
	if (!class->element && strstr(name, "/0x"))
		flags |= CW_CLASS_HIDDEN;
	if (cw_starts_with(name, "jdk.internal.vm.Filler"))
		flags |= CW_CLASS_FILLER;
	if (!class->entry_at && !has_instances)
		flags |= CW_CLASS_DORMANT;
	return flags;
}

static enum cw_strength strength_of(const struct cw_class *class)
{
	static const struct {
		const char *name;
		enum cw_strength strength;
	} kinds[] = {{"SoftReference", CW_SOFT},
		     {"WeakReference", CW_WEAK},
		     {"FinalReference", CW_FINAL},
		     {"FinalizerReference", CW_FINAL}, /* Android's */
		     {"PhantomReference", CW_PHANTOM}};
	static const char package[] = "java.lang.ref.";

	for (; class; class = class->super) {
		if (!class->name || !cw_starts_with(class->name, package))
			continue;
		for (size_t i = 0; i < CW_COUNT(kinds); i++)
			if (strcmp(class->name + strlen(package), kinds[i].name) == 0)
				return kinds[i].strength;
	}
	return CW_STRONG;
}

/* The file does not say what an array is of. That class has the same loader, and the name less its brackets. */
static void link_components(struct cw_classes *classes)
{
	struct cw_arena arena = {0};
	struct cw_name_table arrays = {0}, element_names = {0};
	for (size_t i = 0; i < classes->count; i++) {
		struct cw_class *array = classes->list[i];
		if (array->element != 'L')
			continue;
		const char *name = cw_arena_copy_bytes(&arena, array->name, strlen(array->name) - strlen("[]"));
		cw_name_table_put(&element_names, name, array);
		cw_name_table_put(&arrays, cw_arena_format(&arena, "%u %s", array->loader->index, name), array);
	}

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (!class->name || !cw_name_table_get(&element_names, class->name))
			continue;
		const char *key = cw_arena_format(&arena, "%u %s", class->loader->index, class->name);
		struct cw_class *array = cw_name_table_get(&arrays, key);
		if (array)
			array->component = class;
	}

	cw_name_table_deinit(&arrays);
	cw_name_table_deinit(&element_names);
	cw_arena_deinit(&arena);
}

/* The characters of a wide string are in the VM's byte order, which only this static tells (from JDK 9). */
static bool is_big_endian(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class,
			  struct cw_arena *arena)
{
	bool is_utf16 = strcmp(cw_or_empty(class->name), "java.lang.StringUTF16") == 0;
	if (!is_utf16 && strcmp(cw_or_empty(class->name), "jdk.internal.misc.UnsafeConstants") != 0)
		return false;

	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &class->entry, CW_HPROF_STATICS);
	while (cw_hprof_next_member(&members))
		if (strcmp(cw_or_empty(cw_hprof_string(contents, members.name, arena)),
			   is_utf16 ? "HI_BYTE_SHIFT" : "BIG_ENDIAN") == 0)
			return members.value;
	return false;
}

/* The model's classes come in the order of the file's, so that one index serves both. */
void cw_hprof_load_classes(struct cw_model *model, struct cw_classes *classes)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	struct class_loading loading = {contents, classes, cw_classes_add_loader(classes, 0)};
	loading.bootstrap->role = CW_LOADER_BOOTSTRAP;

	for (size_t i = 0; i < contents->classes.count; i++) {
		const struct cw_hprof_class *own = &contents->classes.items[i];
		const struct cw_hprof_tally *tally = &contents->survey.tallies.items[i];
		struct cw_class *class = cw_classes_add(classes, own->id, loader_for(&loading, own->entry.loader));
		class->name = own->name;
		class->flags = flags_of(own, contents->by_class[i].count);
		class->element = own->element;
		class->class_object = own->entry_at ? own->id : 0;
		class->instance_size = own->instance_size;

		if (tally->count)
			find_role(&loading, own, tally->first);
		if (is_big_endian(contents, own, &classes->arena))
			model->is_big_endian = true;
	}
	cw_table_deinit(&loading.loaders);

	for (size_t i = 0; i < classes->count; i++) {
		/* Android's Object has fields, which the entry of an array does not hold. */
		const struct cw_hprof_class *own = &contents->classes.items[i];
		if (own->super && !(own->element && own->super->data_size))
			classes->list[i]->super = classes->list[cw_hprof_class_index(contents, own->super)];
	}
	for (size_t i = 0; i < classes->count; i++)
		classes->list[i]->referent = strength_of(classes->list[i]);
	link_components(classes);

	cw_hprof_note_losses(contents, "class list", &classes->damage);

	struct cw_hprof *hprof = contents->file->state;
	hprof->model_classes = (const struct cw_class *const *)classes->list;
}

/*
 * What the VM holds for a class goes into the file as statics with names in angle brackets: HotSpot's resolved
 * references (DumperSupport::dump_static_fields), and in corewalk's own export the name of any such edge.
 */
static enum cw_via via_of(const char *name)
{
	if (name[0] != '<')
		return CW_VIA_MEMBER;
	if (strcmp(name, "<resolved_references>") == 0)
		return CW_VIA_CONSTANT_POOL;

	for (enum cw_via via = CW_VIA_CLASS; via <= CW_VIA_POSSIBLE_FRAME; via++)
		if (strcmp(name, cw_via_name(via)) == 0)
			return via;
	return CW_VIA_MEMBER;
}

static const char *signature_of(char descriptor)
{
	static const char letters[] = "Z\0C\0F\0D\0B\0S\0I\0J";
	return descriptor == 'L' ? "Ljava/lang/Object;" : memchr(letters, descriptor, sizeof letters);
}

static struct cw_java_field field_of(const struct cw_hprof_contents *contents, const struct cw_class *class,
				     const struct cw_hprof_members *member, struct cw_layout_builder *builder)
{
	const char *name = cw_hprof_string(contents, member->name, builder->arena);
	if (!name)
		cw_fail(&builder->fault, CW_FAULT_CORRUPT, CW_FILE_BASE + member->start,
			"a field whose name is not in the file");
	return (struct cw_java_field){.name = name ? name : "?",
				      .signature = signature_of(member->descriptor),
				      .declared_in = class,
				      .size = member->size};
}

/* HotSpot wrote each class's fields backwards until JDK 21 (FieldStream). String has always had `value` first. */
static bool lists_fields_backwards(struct cw_model *model, const struct cw_hprof_contents *contents,
				   struct cw_arena *arena)
{
	const struct cw_class *string = cw_class_named(model, "java.lang.String");
	if (!string)
		return false;

	const struct cw_hprof_class *own = &contents->classes.items[string->index];
	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &own->entry, CW_HPROF_FIELDS);
	while (cw_hprof_next_member(&members) && members.left)
		continue;
	return strcmp(cw_or_empty(cw_hprof_string(contents, members.name, arena)), "value") == 0;
}

static void add_instance_fields(struct cw_model *model, const struct cw_hprof_contents *contents,
				const struct cw_class *class, struct cw_layout_builder *builder)
{
	const struct cw_hprof_class *own = &contents->classes.items[class->index];
	bool is_backwards = lists_fields_backwards(model, contents, builder->arena);
	bool is_reference_class = strcmp(class->name, "java.lang.ref.Reference") == 0;
	uint64_t inherited = own->super ? own->super->data_size : 0, distance = own->data_size;

	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &own->entry, CW_HPROF_FIELDS);
	for (; cw_hprof_next_member(&members) && distance >= inherited + members.size; distance -= members.size) {
		struct cw_java_field field = field_of(contents, class, &members, builder);
		uint64_t order = is_backwards ? distance : inherited + 1 + own->data_size - distance;
		field.offset = order << 32 | distance;

		/* The collector links references through it while it works. */
		if (is_reference_class && strcmp(field.name, "discovered") == 0)
			field.flags |= CW_FIELD_UNTRACED;
		CW_PUSH(&builder->fields, field);
	}
}

static void add_from_header(const struct cw_hprof_contents *contents, const struct cw_class *class, const char *name,
			    uint64_t at, struct cw_layout_builder *builder)
{
	if (at && cw_hprof_load(contents->bytes.start + at, contents->bytes.id_size))
		CW_PUSH(&builder->statics, (struct cw_java_field){.name = name,
								  .signature = signature_of('L'),
								  .declared_in = class,
								  .offset = at,
								  .size = contents->bytes.id_size,
								  .flags = CW_FIELD_HIDDEN,
								  .modifiers = CW_STATIC});
}

void cw_hprof_add_fields(struct cw_model *model, const struct cw_class *class, struct cw_layout_builder *builder)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	const struct cw_hprof_class *own = &contents->classes.items[class->index];
	cw_fail_like(&builder->fault, &own->fault);
	if (!class->element)
		add_instance_fields(model, contents, class, builder);

	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &own->entry, CW_HPROF_STATICS);
	while (cw_hprof_next_member(&members)) {
		struct cw_java_field field = field_of(contents, class, &members, builder);
		field.offset = members.value_at;
		field.modifiers = CW_STATIC;
		field.flags = cw_hprof_is_made_up(field.name, strlen(field.name)) ? CW_FIELD_HIDDEN : 0;
		if (via_of(field.name) == CW_VIA_MEMBER)
			CW_PUSH(&builder->statics, field);
	}
	add_from_header(contents, class, "<signers>", own->entry.signers_at, builder);
	add_from_header(contents, class, "<protection domain>", own->entry.protection_domain_at, builder);
}

void cw_hprof_class_edges(struct cw_model *model, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			  struct cw_damage_log *damage)
{
	(void)damage;
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	const struct cw_hprof_class_entry *entry = &contents->classes.items[class->index].entry;
	struct cw_arena arena = {0};

	for (enum cw_hprof_list_kind kind = CW_HPROF_CONSTANTS; kind <= CW_HPROF_STATICS; kind++) {
		struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, entry, kind);
		while (cw_hprof_next_member(&members)) {
			if (members.descriptor != 'L' || !members.value)
				continue;
			enum cw_via via =
				kind == CW_HPROF_CONSTANTS
					? CW_VIA_CONSTANT_POOL
					: via_of(cw_or_empty(cw_hprof_string(contents, members.name, &arena)));
			if (via != CW_VIA_MEMBER)
				visitor->visit(visitor->context, members.value, CW_FILE_BASE + members.value_at, via);
		}
	}
	cw_arena_deinit(&arena);
}

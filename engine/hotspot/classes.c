/* Loaders and their classes. */
#include "base/limits.h"
#include "hotspot/cds.h"

struct reader {
	const struct cw_hs *hs;
	struct cw_classes *classes;
	struct cw_table by_data, by_object; /* loaders */
	const struct cw_loader *bootstrap;
	struct cw_arena scratch;
	struct cw_member name, layout, super, mirror, access, data, pool, element;
	struct cw_hs_archive archive;
};

static enum cw_loader_role role_of(struct reader *reader, uint64_t object)
{
	static const struct {
		const char *name;
		enum cw_loader_role role;
	} roles[] = {{"jdk/internal/loader/ClassLoaders$AppClassLoader", CW_LOADER_APP},
		     {"jdk/internal/loader/ClassLoaders$PlatformClassLoader", CW_LOADER_PLATFORM},
		     {"sun/misc/Launcher$AppClassLoader", CW_LOADER_APP},
		     {"sun/misc/Launcher$ExtClassLoader", CW_LOADER_PLATFORM}};
	struct cw_fault fault = {0};
	if (!object)
		return CW_LOADER_BOOTSTRAP;
	const char *name = cw_hs_symbol(reader->hs,
					cw_member_get(reader->name, cw_hs_klass_of(reader->hs, object, &fault), &fault),
					&reader->scratch, &fault);
	for (size_t i = 0; name && i < CW_COUNT(roles); i++)
		if (strcmp(name, roles[i].name) == 0)
			return roles[i].role;
	return CW_LOADER_OTHER;
}

/* A class that can be unloaded by itself has data of its own, which is younger than that of its loader. */
static const struct cw_loader *loader_of(struct reader *reader, uint64_t data)
{
	struct cw_loader *loader = cw_table_get(&reader->by_data, data | 1);
	struct cw_fault fault = {0};
	if (loader)
		return loader;
	uint64_t object = cw_hs_oop(
		reader->hs, cw_ptr_member(cw_hs_ptr(reader->hs, "ClassLoaderData", data), "_class_loader"), &fault);
	bool is_lost = cw_damage_note(&reader->classes->damage, "class loader", &fault);
	if (is_lost || !(loader = cw_table_get(&reader->by_object, object | 1))) {
		loader = cw_classes_add_loader(reader->classes, data);
		loader->object = object;
		loader->role = is_lost ? CW_LOADER_OTHER : role_of(reader, object);
	}
	if (!is_lost)
		cw_table_put(&reader->by_object, object | 1, loader);
	cw_table_put(&reader->by_data, data | 1, loader);
	return loader;
}

static void read_layout(struct reader *reader, struct cw_class *class)
{
	enum { INTERFACE = 0x200, FIRST_PRIMITIVE = 4 };
	static const char elements[] = "ZCFDBSIJ";
	int32_t layout = (int32_t)cw_member_get(reader->layout, class->addr, &class->fault);
	if (layout >= 0 || !reader->access.field || strcmp(reader->access.field->owner->name, "Klass") == 0)
		class->modifiers = cw_member_get(reader->access, class->addr, &class->fault) & UINT16_MAX;
	if (layout < 0) {
		unsigned element = ((uint32_t)layout >> 8 & UINT8_MAX) - FIRST_PRIMITIVE;
		class->flags |= CW_CLASS_ARRAY;
		class->element = element < strlen(elements) ? elements[element] : 'L';
		return;
	}
	class->description = cw_member_get(reader->pool, class->addr, &class->fault);
	if (class->modifiers & INTERFACE)
		class->flags |= CW_CLASS_INTERFACE;
	else
		class->instance_size = layout & ~(reader->hs->word - 1);
}

static bool read_class(struct reader *reader, uint64_t addr, bool is_dormant)
{
	struct cw_fault fault = {0};
	const char *internal =
		cw_hs_symbol(reader->hs, cw_member_get(reader->name, addr, &fault), &reader->scratch, &fault);
	bool is_instance = (int32_t)cw_member_get(reader->layout, addr, &fault) > 0;
	if (is_dormant && (cw_failed(&fault) || !*internal))
		return false;
	/* In JDK 8 an array class does not say, and goes with its elements. */
	uint64_t data = is_dormant || !(is_instance ||
					strcmp(reader->data.field ? reader->data.field->owner->name : "", "Klass") == 0)
				? 0
				: cw_member_get(reader->data, addr, &fault);
	struct cw_class *class =
		cw_classes_add(reader->classes, addr, data ? loader_of(reader, data) : reader->bootstrap);
	if (!class)
		return false;
	class->fault = fault;
	class->flags = (is_dormant ? CW_CLASS_DORMANT : 0) |
		       (data && data != class->loader->addr ? CW_CLASS_ANONYMOUS : 0) |
		       (cw_hs_archive_holds(&reader->archive, addr) ? CW_CLASS_SHARED : 0);
	class->class_object = is_dormant ? 0 : cw_hs_oop(reader->hs, cw_member_at(reader->mirror, addr), &class->fault);
	read_layout(reader, class);
	if (!internal)
		return true;
	struct cw_text name = {0};
	cw_type_name_from_internal(&name, internal);
	class->name = cw_arena_copy(&reader->classes->arena, cw_text_string(&name));
	class->flags |= (strstr(class->name, "/0x") ? CW_CLASS_HIDDEN : 0) |
			(strstr(internal, "jdk/internal/vm/Filler") ? CW_CLASS_FILLER : 0);
	cw_text_deinit(&name);
	return true;
}

/* For JDK 8, which lists no classes by loader. */
static void read_hierarchy(struct reader *reader)
{
	const struct cw_hs *hs = reader->hs;
	struct cw_fault fault = {0};
	cw_addresses pending = {0};
	CW_PUSH(&pending, cw_hs_static(hs, "SystemDictionary",
				       "_well_known_klasses[SystemDictionary::Object_klass_knum]", &fault));
	while (pending.count) {
		struct cw_ptr klass = cw_hs_ptr(hs, "Klass", pending.items[--pending.count]);
		if (!klass.addr || !read_class(reader, klass.addr, false))
			continue;
		bool is_array = cw_class_at(reader->classes, klass.addr)->element;
		CW_PUSH(&pending, cw_ptr_get(klass, "_subklass", &fault));
		CW_PUSH(&pending, cw_ptr_get(klass, "_next_sibling", &fault));
		CW_PUSH(&pending, cw_ptr_get(cw_ptr_cast(klass, is_array ? "ArrayKlass" : "InstanceKlass"),
					     "_higher_dimension|_array_klasses", &fault));
	}
	cw_damage_note(&reader->classes->damage, "class list", &fault);
	CW_VECTOR_DEINIT(&pending);
}

static void read_loaded(struct reader *reader)
{
	const struct cw_hs *hs = reader->hs;
	struct cw_damage_log *damage = &reader->classes->damage;
	cw_addresses all = {0};
	CW_WALK (list, cw_ptr_load(cw_ptr_static(hs->types, "ClassLoaderDataGraph", "_head")), "_next", damage,
		 "class loaders")
		CW_PUSH(&all, list.node.addr);
	for (size_t i = all.count; i--;)
		loader_of(reader, all.items[i]);
	reader->bootstrap = cw_table_get(&reader->by_object, 1);
	if (!reader->bootstrap)
		reader->bootstrap = cw_classes_add_loader(reader->classes, 0);
	bool has_lists = cw_member_find(hs->types, "ClassLoaderData", "_klasses").field;
	for (size_t i = all.count; has_lists && i--;)
		CW_WALK (list, cw_ptr_follow(cw_hs_ptr(hs, "ClassLoaderData", all.items[i]), "_klasses"), "_next_link",
			 damage, "class list")
			read_class(reader, list.node.addr, false);
	if (!has_lists)
		read_hierarchy(reader);
	CW_VECTOR_DEINIT(&all);
}

/* No list has them, but they start with the same C++ vtables as the archive's loaded classes. */
static void read_dormant(struct reader *reader)
{
	const struct cw_dump *dump = reader->hs->dump;
	const struct cw_hs_archive_region *writable = reader->archive.regions;
	struct cw_table vtables = {0};
	uint64_t lowest = UINT64_MAX, highest = 0;
	for (size_t i = 0; i < reader->classes->count; i++) {
		uint64_t vtable = reader->classes->list[i]->flags & CW_CLASS_SHARED
					  ? cw_read_word(dump, reader->classes->list[i]->addr, CW_IGNORE_FAULT)
					  : 0;
		if (vtable && cw_table_visit(&vtables, vtable)) {
			lowest = CW_MIN(lowest, vtable);
			highest = CW_MAX(highest, vtable);
		}
	}
	while (writable < reader->archive.regions + reader->archive.region_count &&
	       !(vtables.count && writable->addr && writable->is_metadata))
		writable++;
	struct cw_cursor cursor = cw_cursor_at(dump, writable->addr, vtables.count ? writable->used : 0);
	while (cursor.at < cursor.end && !cw_failed(&cursor.fault)) {
		uint64_t word = cw_window_uint(dump, &cursor.window, cursor.at, dump->word_size, &cursor.fault);
		if (word >= lowest && word <= highest && cw_table_get(&vtables, word) &&
		    !cw_class_at(reader->classes, cursor.at) &&
		    cw_hs_archive_holds(&reader->archive, cw_member_get(reader->name, cursor.at, CW_IGNORE_FAULT)) &&
		    cw_hs_archive_holds(&reader->archive, cw_member_get(reader->super, cursor.at, CW_IGNORE_FAULT)))
			read_class(reader, cursor.at, true);
		cursor.at += dump->word_size;
	}
	cw_table_deinit(&vtables);
}

static enum cw_strength strength_of(const struct cw_class *class)
{
	static const char *const names[] = {[CW_SOFT] = "SoftReference",
					    [CW_WEAK] = "WeakReference",
					    [CW_FINAL] = "FinalReference",
					    [CW_PHANTOM] = "PhantomReference"};
	static const char package[] = "java.lang.ref.";
	for (unsigned depth = 0; class && class->name && depth < CW_LIMIT_CLASS_DEPTH; class = class->super, depth++)
		for (enum cw_strength i = CW_SOFT; cw_starts_with(class->name, package) && i <= CW_PHANTOM; i++)
			if (strcmp(class->name + strlen(package), names[i]) == 0)
				return i;
	return CW_STRONG;
}

static void link_class(struct reader *reader, struct cw_class *class)
{
	const struct cw_classes *classes = reader->classes;
	uint64_t super = cw_member_get(reader->super, class->addr, &class->fault);
	/* The VM chains array classes as their elements are chained; to Java, each extends Object. */
	for (unsigned depth = 0; class->element && depth < CW_LIMIT_CLASS_DEPTH && cw_class_at(classes, super) &&
				 cw_class_at(classes, super)->element;
	     depth++)
		super = cw_member_get(reader->super, super, &class->fault);
	class->super = cw_class_at(classes, super);
	if (class->element == 'L')
		class->component = cw_class_at(classes, cw_member_get(reader->element, class->addr, &class->fault));
	if (super && !class->super && !(class->flags & CW_CLASS_DORMANT))
		cw_fail(&class->fault, CW_FAULT_CORRUPT, class->addr, "its superclass is no known class");
}

/* In JDK 8 an array class does not name its loader, and the list has arrays in no useful order. */
static void inherit_loader(struct cw_class *class)
{
	const struct cw_class *bottom = class;
	for (unsigned dimensions = 0; bottom->component && dimensions < UINT8_MAX; dimensions++)
		bottom = bottom->component;
	class->loader = bottom->loader;
	class->flags |= bottom->flags & CW_CLASS_ANONYMOUS;
}

static void load(struct cw_runtime *runtime, struct cw_classes *classes)
{
	const struct cw_hs *hs = runtime->vm;
	struct reader reader = {
		.hs = hs,
		.classes = classes,
		.name = cw_member_find(hs->types, "Klass", "_name"),
		.layout = cw_member_find(hs->types, "Klass", "_layout_helper"),
		.super = cw_member_find(hs->types, "Klass", "_super"),
		.mirror = cw_member_find(hs->types, "Klass", "_java_mirror"),
		.access = cw_member_find(hs->types, "InstanceKlass", "_access_flags"),
		.data = cw_member_find(hs->types, "InstanceKlass", "_class_loader_data"),
		.pool = cw_member_find(hs->types, "InstanceKlass", "_constants"),
		.element = cw_member_find(hs->types, "ObjArrayKlass", "_element_klass"),
	};
	cw_hs_read_archive(hs, &reader.archive);
	read_loaded(&reader);
	read_dormant(&reader);
	for (size_t i = 0; i < classes->count; i++)
		link_class(&reader, classes->list[i]);
	for (size_t i = 0; i < classes->count; i++) {
		inherit_loader(classes->list[i]);
		classes->list[i]->referent = strength_of(classes->list[i]);
	}
	cw_table_deinit(&reader.by_data);
	cw_table_deinit(&reader.by_object);
	cw_arena_deinit(&reader.scratch);
}

static uint64_t mirrored(struct cw_runtime *runtime, uint64_t class_object, struct cw_fault *fault)
{
	if (!cw_object_is(runtime->model, class_object, "java.lang.Class"))
		return 0;
	return cw_read_word(runtime->dump,
			    class_object + cw_hs_static(runtime->vm, "java_lang_Class", "_klass_offset", fault), fault);
}

const struct cw_class_ops cw_hs_class_ops = {load,    cw_hs_class_fields, mirrored,
					     "Klass", "ConstantPool",	  "ClassLoaderData"};

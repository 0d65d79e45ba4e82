/* The classes of every loader, and those that only lie in the CDS archive. */
#include "base/limits.h"
#include "hotspot/cds.h"
#include "hotspot/loaders.h"

enum { NO_SUCH_KIND = UINT16_MAX };

struct reader {
	const struct cw_hs *hs;
	struct cw_classes *classes;
	struct cw_hs_archive archive;
	struct cw_arena scratch;

	struct cw_hs_loaders loaders;
	const struct cw_loader *bootstrap;

	cw_addresses refined; /* array classes that stand for others */

	/* Of a Klass, or of one of its subtypes. */
	struct cw_member name, layout, super, mirror, access, loader_data, pool, element, state, kind;
	uint64_t undefined_state;
	uint64_t flat_array_kind, refined_array_kind; /* these came with value classes, in JDK 28 */
};

static void reader_deinit(struct reader *reader)
{
	cw_hs_loaders_deinit(&reader->loaders);
	cw_arena_deinit(&reader->scratch);
	CW_VECTOR_DEINIT(&reader->refined);
}

static const char *internal_name_of(struct reader *reader, uint64_t klass, struct cw_fault *fault)
{
	return cw_hs_symbol(reader->hs, cw_member_get(reader->name, klass, fault), &reader->scratch, fault);
}

/* Negative for an array class; else the size of an instance, with flags in the low bits (oops/klass.hpp). */
static int32_t layout_helper_of(const struct reader *reader, uint64_t klass, struct cw_fault *fault)
{
	return (int32_t)cw_member_get(reader->layout, klass, fault);
}

/* Members move between Klass and InstanceKlass: `_class_loader_data` up in JDK 11, `_access_flags` down in JDK 26. */
static bool arrays_have(struct cw_member member)
{
	return member.field && strcmp(member.field->owner->name, "Klass") == 0;
}

/* The second byte of the layout helper is a BasicType (utilities/globalDefinitions.hpp). */
static char element_descriptor(int32_t layout_helper)
{
	enum { T_BOOLEAN = 4 };
	static const char primitives[] = "ZCFDBSIJ";
	unsigned index = ((uint32_t)layout_helper >> 8 & UINT8_MAX) - T_BOOLEAN;

	return index < strlen(primitives) ? primitives[index] : 'L';
}

static bool is_of_kind(const struct reader *reader, uint64_t klass, uint64_t kind, struct cw_fault *fault)
{
	return kind != NO_SUCH_KIND && cw_member_get(reader->kind, klass, fault) == kind;
}

static void read_layout(const struct reader *reader, struct cw_class *class)
{
	enum { ACC_INTERFACE = 0x200 };
	int32_t layout_helper = layout_helper_of(reader, class->addr, &class->fault);
	bool is_array = layout_helper < 0;

	if (!is_array || arrays_have(reader->access))
		class->modifiers = cw_member_get(reader->access, class->addr, &class->fault) & UINT16_MAX;
	if (is_array) {
		class->flags |= CW_CLASS_ARRAY;
		class->element = element_descriptor(layout_helper);
		if (is_of_kind(reader, class->addr, reader->flat_array_kind, &class->fault))
			cw_fail(&class->fault, CW_FAULT_UNSUPPORTED, class->addr, "arrays of flattened value objects");
		return;
	}

	class->description = cw_member_get(reader->pool, class->addr, &class->fault);
	if (class->modifiers & ACC_INTERFACE)
		class->flags |= CW_CLASS_INTERFACE;
	else
		class->instance_size = layout_helper & ~(reader->hs->word - 1);
}

static void set_name(struct reader *reader, struct cw_class *class, const char *internal_name)
{
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};

	cw_type_name_from_internal(&name, internal_name);
	class->name = cw_arena_copy(&reader->classes->arena, cw_text_string(&name));
	if (strstr(class->name, "/0x"))
		class->flags |= CW_CLASS_HIDDEN;
	if (strstr(internal_name, "jdk/internal/vm/Filler"))
		class->flags |= CW_CLASS_FILLER;
}

/* What loaded and dormant classes have in common. NULL if the class is listed already. */
static struct cw_class *add_class(struct reader *reader, uint64_t klass, const struct cw_loader *loader)
{
	struct cw_class *class = cw_classes_add(reader->classes, klass, loader);
	if (!class)
		return NULL;

	const char *internal_name = internal_name_of(reader, klass, &class->fault);
	if (internal_name)
		set_name(reader, class, internal_name);
	if (cw_hs_archive_holds(&reader->archive, klass))
		class->flags |= CW_CLASS_SHARED;
	read_layout(reader, class);
	return class;
}

static uint64_t klass_of_mirror(const struct cw_hs *hs, uint64_t mirror, struct cw_fault *fault)
{
	return cw_read_word(hs->dump, mirror + cw_hs_static(hs, "java_lang_Class", "_klass_offset", fault), fault);
}

static struct cw_class *add_loaded_class(struct reader *reader, uint64_t klass)
{
	const struct cw_hs *hs = reader->hs;
	struct cw_fault fault = {0};
	bool names_its_loader = layout_helper_of(reader, klass, &fault) > 0 || arrays_have(reader->loader_data);
	uint64_t loader_data = names_its_loader ? cw_member_get(reader->loader_data, klass, &fault) : 0;

	struct cw_class *class = add_class(
		reader, klass, loader_data ? cw_hs_loader_of(&reader->loaders, loader_data) : reader->bootstrap);
	if (!class)
		return NULL;
	cw_fail_like(&class->fault, &fault);
	class->class_object = cw_hs_oop(hs, cw_member_at(reader->mirror, klass), &class->fault);

	if (loader_data && loader_data != class->loader->addr)
		class->flags |= CW_CLASS_ANONYMOUS;
	bool is_dying =
		class->flags & CW_CLASS_ANONYMOUS ? cw_hs_is_being_unloaded(hs, loader_data) : class->loader->is_dead;
	if (is_dying) {
		class->flags |= CW_CLASS_OBSOLETE;
		if (klass_of_mirror(hs, class->class_object, CW_IGNORE_FAULT) != klass)
			class->class_object = 0;
	}
	return class;
}

/*
 * A loader's list also has what was parsed but not defined: a class that is half loaded, one that failed or lost a
 * race, and the scratch class that a redefinition leaves. None has instances, and even the old methods that a scratch
 * class keeps name the real class as theirs (ClassLoaderData::loaded_classes_do;
 * VM_RedefineClasses::redefine_single_class, in prims/jvmtiRedefineClasses.cpp).
 */
static bool is_undefined(const struct reader *reader, uint64_t klass)
{
	struct cw_fault fault = {0};

	/* A class from an archive brings its array classes along. */
	for (unsigned dimension = 0; dimension < UINT8_MAX; dimension++) {
		int32_t layout_helper = layout_helper_of(reader, klass, &fault);
		if (layout_helper >= 0)
			return cw_member_get(reader->state, klass, &fault) == reader->undefined_state &&
			       !cw_failed(&fault);
		if (element_descriptor(layout_helper) != 'L')
			break;
		klass = cw_member_get(reader->element, klass, &fault);
	}
	return false;
}

static void read_classes_of(struct reader *reader, uint64_t loader_data)
{
	struct cw_ptr first = cw_ptr_follow(cw_hs_ptr(reader->hs, "ClassLoaderData", loader_data), "_klasses");
	struct cw_fault fault = {0};

	CW_WALK (list, first, "_next_link", &reader->classes->damage, "class list") {
		uint64_t klass = list.node.addr;
		if (is_undefined(reader, klass))
			continue;

		if (is_of_kind(reader, klass, reader->refined_array_kind, &fault))
			CW_PUSH(&reader->refined, klass);
		else
			add_loaded_class(reader, klass);
	}
	cw_damage_note(&reader->classes->damage, "class list", &fault);
}

/*
 * From JDK 28 on an array bears a Klass for the way it is laid out. To Java, that is the class whose mirror it shares.
 */
static void alias_refined_arrays(struct reader *reader)
{
	const struct cw_hs *hs = reader->hs;

	CW_EACH (klass, &reader->refined) {
		uint64_t mirror = cw_hs_oop(hs, cw_member_at(reader->mirror, *klass), CW_IGNORE_FAULT);
		const struct cw_class *class =
			cw_class_at(reader->classes, klass_of_mirror(hs, mirror, CW_IGNORE_FAULT));
		if (class && class->element == 'L')
			cw_table_put(&reader->classes->by_address, *klass, class);
		else
			add_loaded_class(reader, *klass);
	}
}

/* JDK 8 exports no lists by loader. Its tree of subclasses has only defined classes, and lacks arrays of objects. */
static void read_hierarchy(struct reader *reader)
{
	const struct cw_hs *hs = reader->hs;
	CW_SCOPED_MEMORY cw_addresses pending = {0};
	struct cw_fault fault = {0};

	CW_PUSH(&pending, cw_hs_static(hs, "SystemDictionary",
				       "_well_known_klasses[SystemDictionary::Object_klass_knum]", &fault));
	while (pending.count) {
		uint64_t addr = pending.items[--pending.count];
		const struct cw_class *class = addr ? add_loaded_class(reader, addr) : NULL;
		if (!class)
			continue;

		struct cw_ptr klass = cw_hs_ptr(hs, class->element ? "ArrayKlass" : "InstanceKlass", addr);
		CW_PUSH(&pending, cw_ptr_get(klass, "_subklass", &fault));
		CW_PUSH(&pending, cw_ptr_get(klass, "_next_sibling", &fault));
		CW_PUSH(&pending, cw_ptr_get(klass, "_higher_dimension|_array_klasses", &fault));
	}
	cw_damage_note(&reader->classes->damage, "class list", &fault);
}

void cw_hs_check_class_names(const struct cw_hs *hs, struct cw_fault *fault)
{
	cw_member_offset(cw_member_find(hs->types, "Klass", "_name"), fault);
	if (cw_hs_lists_classes_by_loader(hs))
		return;

	cw_member_offset(cw_member_find(hs->types, "InstanceKlass", "_array_klasses"), fault);
	cw_member_offset(cw_member_find(hs->types, "ArrayKlass", "_higher_dimension"), fault);
}

bool cw_hs_lists_classes_by_loader(const struct cw_hs *hs)
{
	return cw_hs_should_have(hs, "ClassLoaderData", "_klasses", CW_HS_FROM(11));
}

static void read_loaded(struct reader *reader)
{
	const struct cw_hs *hs = reader->hs;
	CW_SCOPED_MEMORY cw_addresses newest_first = {0};

	struct cw_ptr head = cw_ptr_load(cw_ptr_static(hs->types, "ClassLoaderDataGraph", "_head"));
	CW_WALK (list, head, "_next", &reader->classes->damage, "class loaders")
		CW_PUSH(&newest_first, list.node.addr);

	for (size_t i = newest_first.count; i > 0; i--)
		cw_hs_loader_of(&reader->loaders, newest_first.items[i - 1]);
	reader->bootstrap = cw_hs_bootstrap_loader(&reader->loaders);

	if (!cw_hs_lists_classes_by_loader(hs)) {
		read_hierarchy(reader);
		return;
	}
	for (size_t i = newest_first.count; i > 0; i--)
		read_classes_of(reader, newest_first.items[i - 1]);
	alias_refined_arrays(reader);
}

/* The C++ vtables of the classes that were loaded from the archive, which has its own copies (cds/cppVtables.cpp). */
struct vtables {
	struct cw_table all;
	uint64_t lowest, highest;
};

static void find_vtables(const struct reader *reader, struct vtables *vtables)
{
	*vtables = (struct vtables){.lowest = UINT64_MAX};
	for (size_t i = 0; i < reader->classes->count; i++) {
		const struct cw_class *class = reader->classes->list[i];
		if (!(class->flags & CW_CLASS_SHARED))
			continue;

		uint64_t vtable = cw_read_word(reader->hs->dump, class->addr, CW_IGNORE_FAULT);
		if (vtable && cw_table_visit(&vtables->all, vtable)) {
			vtables->lowest = CW_MIN(vtables->lowest, vtable);
			vtables->highest = CW_MAX(vtables->highest, vtable);
		}
	}
}

static void add_if_dormant(struct reader *reader, uint64_t klass)
{
	struct cw_fault fault = {0};
	bool points_into_archive = cw_hs_archive_holds(&reader->archive, cw_member_get(reader->name, klass, &fault)) &&
				   cw_hs_archive_holds(&reader->archive, cw_member_get(reader->super, klass, &fault));
	if (cw_class_at(reader->classes, klass) || !points_into_archive)
		return;

	const char *internal_name = internal_name_of(reader, klass, &fault);
	struct cw_class *class = internal_name && *internal_name ? add_class(reader, klass, reader->bootstrap) : NULL;
	if (class)
		class->flags |= CW_CLASS_DORMANT;
}

/* A quick way over the words after `at` that can be no vtable, within the window. The first screen waits for it. */
static uint64_t last_before_vtable(const struct cw_window *window, uint64_t at, uint64_t end,
				   const struct vtables *vtables)
{
	uint64_t word, lowest = vtables->lowest, spread = vtables->highest - lowest;
	if (!cw_window_holds(window, at, sizeof word))
		return at;

	const uint8_t *first = window->bytes + (at - window->low);
	size_t count = (CW_MIN(end, window->high) - at) / sizeof word, next = 1;
	for (; next < count; next++) {
		memcpy(&word, first + next * sizeof word, sizeof word);
		if (word - lowest <= spread)
			break;
	}
	return at + (next - 1) * sizeof word;
}

/* Archived objects may be of classes that were never loaded. No list has those, so they are found by their vtables. */
static void read_dormant(struct reader *reader)
{
	const struct cw_dump *dump = reader->hs->dump;
	const struct cw_hs_archive_region *writable = cw_hs_archive_classes(&reader->archive);
	if (!writable)
		return;

	struct vtables vtables;
	find_vtables(reader, &vtables);

	struct cw_window window = {0};
	struct cw_fault fault = {0};
	uint64_t end = writable->addr + (vtables.all.count ? writable->used : 0);
	for (uint64_t at = writable->addr; at < end && !cw_failed(&fault); at += dump->word_size) {
		uint64_t word = cw_window_uint(dump, &window, at, dump->word_size, &fault);
		if (word >= vtables.lowest && word <= vtables.highest && cw_table_get(&vtables.all, word))
			add_if_dormant(reader, at);
		else if (dump->word_size == 8 && !dump->swapped)
			at = last_before_vtable(&window, at, end, &vtables);
	}
	cw_table_deinit(&vtables.all);
}

static enum cw_strength referent_strength(const struct cw_class *class)
{
	static const char package[] = "java.lang.ref.";
	static const char *const names[] = {
		[CW_SOFT] = "SoftReference",
		[CW_WEAK] = "WeakReference",
		[CW_FINAL] = "FinalReference",
		[CW_PHANTOM] = "PhantomReference",
	};

	for (unsigned depth = 0; class && class->name && depth < CW_LIMIT_CLASS_DEPTH; class = class->super, depth++) {
		if (!cw_starts_with(class->name, package))
			continue;
		for (enum cw_strength strength = CW_SOFT; strength <= CW_PHANTOM; strength++)
			if (strcmp(class->name + strlen(package), names[strength]) == 0)
				return strength;
	}
	return CW_STRONG;
}

static bool is_array_class(const struct cw_classes *classes, uint64_t klass)
{
	const struct cw_class *class = cw_class_at(classes, klass);
	return class && class->element;
}

static void link_class(const struct reader *reader, struct cw_class *class)
{
	const struct cw_classes *classes = reader->classes;
	uint64_t super = cw_member_get(reader->super, class->addr, &class->fault);

	/*
	 * The VM chains array classes as their elements are chained (oops/objArrayKlass.cpp); to Java, each extends
	 * Object.
	 */
	for (unsigned depth = 0; class->element && is_array_class(classes, super) && depth < CW_LIMIT_CLASS_DEPTH;
	     depth++)
		super = cw_member_get(reader->super, super, &class->fault);
	class->super = cw_class_at(classes, super);
	if (class->element == 'L')
		class->component = cw_class_at(classes, cw_member_get(reader->element, class->addr, &class->fault));

	/* While loaders are being unloaded, that of the superclass may be gone first. */
	bool may_lack_super = class->flags & (CW_CLASS_DORMANT | CW_CLASS_OBSOLETE);
	if (super && !class->super && !may_lack_super)
		cw_fail(&class->fault, CW_FAULT_CORRUPT, class->addr, "its superclass is no known class");
}

/* An array class goes with its elements, which is all that JDK 8 says of it. */
static void inherit_loader(struct cw_class *class)
{
	const struct cw_class *bottom = class;
	for (unsigned dimension = 0; bottom->component && dimension < UINT8_MAX; dimension++)
		bottom = bottom->component;

	class->loader = bottom->loader;
	class->flags |= bottom->flags & CW_CLASS_ANONYMOUS;
}

static void load(struct cw_runtime *runtime, struct cw_classes *classes)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	CW_SCOPED(reader_deinit)
	struct reader reader = {
		.hs = hs,
		.classes = classes,
		.loaders = {.hs = hs, .classes = classes},
		.name = cw_member_find(hs->types, "Klass", "_name"),
		.layout = cw_member_find(hs->types, "Klass", "_layout_helper"),
		.super = cw_member_find(hs->types, "Klass", "_super"),
		.mirror = cw_member_find(hs->types, "Klass", "_java_mirror"),
		.access = cw_member_find(hs->types, "InstanceKlass", "_access_flags"),
		.loader_data = cw_member_find(hs->types, "InstanceKlass", "_class_loader_data"),
		.pool = cw_member_find(hs->types, "InstanceKlass", "_constants"),
		.element = cw_member_find(hs->types, "ObjArrayKlass", "_element_klass"),
		.state = cw_member_find(hs->types, "InstanceKlass", "_init_state"),
		.kind = cw_member_find(hs->types, "Klass", "_kind"),
		.undefined_state = cw_types_constant(hs->types, "InstanceKlass::allocated", &fault),
		.flat_array_kind =
			cw_types_constant_or(hs->types, "Klass::KlassKind::FlatArrayKlassKind", NO_SUCH_KIND),
		.refined_array_kind =
			cw_types_constant_or(hs->types, "Klass::KlassKind::RefArrayKlassKind", NO_SUCH_KIND),
	};

	/* These are otherwise read where a failure means only "no". */
	cw_member_offset(reader.state, &fault);
	cw_ptr_check(cw_ptr_static(hs->types, "java_lang_Class", "_klass_offset"), &fault);
	cw_ptr_check(cw_ptr_static(hs->types, "java_lang_Class", "_oop_size_offset"), &fault);
	cw_damage_note(&classes->damage, "class list", &fault);

	cw_hs_read_archive(hs, &reader.archive);
	if (cw_hs_describes_archives(hs))
		cw_damage_note(&classes->damage, "CDS header", &reader.archive.fault);

	read_loaded(&reader);
	read_dormant(&reader);

	for (size_t i = 0; i < classes->count; i++)
		link_class(&reader, classes->list[i]);
	for (size_t i = 0; i < classes->count; i++) {
		inherit_loader(classes->list[i]);
		classes->list[i]->referent = referent_strength(classes->list[i]);
	}
}

static uint64_t mirrored(struct cw_runtime *runtime, uint64_t class_object, struct cw_fault *fault)
{
	bool is_mirror = cw_object_is(runtime->model, class_object, "java.lang.Class");
	return is_mirror ? klass_of_mirror(runtime->vm, class_object, fault) : 0;
}

static void list_interfaces(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *found,
			    struct cw_damage_log *damage)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	uint64_t array = cw_ptr_get(cw_hs_ptr(hs, "InstanceKlass", class->addr), "_local_interfaces", &fault);

	struct cw_cursor interfaces = cw_hs_array(hs, array, hs->word, &fault);
	while (interfaces.at < interfaces.end && !cw_failed(&interfaces.fault))
		CW_PUSH(found, cw_cursor_uint(&interfaces, hs->word));
	cw_fail_like(&fault, &interfaces.fault);
	cw_damage_note(damage, "interfaces", &fault);
}

const struct cw_class_ops cw_hs_class_ops = {
	.load = load,
	.fields = cw_hs_class_fields,
	.mirrored = mirrored,
	.interfaces = list_interfaces,
	.class_type = "Klass",
	.description_type = "ConstantPool",
	.loader_type = "ClassLoaderData",
};

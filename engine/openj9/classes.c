/* Loaders, and the RAM classes in their segments. The structures are those of runtime/oti/j9nonbuilder.h. */
#include "openj9/fields.h"

struct members {
	struct cw_member rom_class, depth_and_flags, flags, loader, object, instance_size, superclasses; /* J9Class */
	struct cw_member array_class, replaced_class;
	struct cw_member component;			   /* J9ArrayClass */
	struct cw_member name, modifiers, extra_modifiers; /* J9ROMClass */
};

/* Named for the word that holds them. */
struct bits {
	struct {
		uint64_t depth_mask, array, hot_swapped_out, dying, reference_mask, weak, soft;
	} depth_and_flags;
	uint64_t anonymous_flag, primitive_modifier, hidden_extra_modifier, dead_loader;
};

struct reader {
	const struct cw_j9 *j9;
	struct cw_classes *classes;
	struct members members;
	struct bits bits;
	struct cw_table loaders;
	cw_addresses other_versions; /* J9Classes that are not the version in force of their class */
	struct cw_arena scratch;
};

static struct members find_members(const struct cw_types *types)
{
	return (struct members){
		.rom_class = cw_member_find(types, "J9Class", "romClass"),
		.depth_and_flags = cw_member_find(types, "J9Class", "classDepthAndFlags"),
		.flags = cw_member_find(types, "J9Class", "classFlags"),
		.loader = cw_member_find(types, "J9Class", "classLoader"),
		.object = cw_member_find(types, "J9Class", "classObject"),
		.instance_size = cw_member_find(types, "J9Class", "totalInstanceSize"),
		.superclasses = cw_member_find(types, "J9Class", "superclasses"),
		.array_class = cw_member_find(types, "J9Class", "arrayClass"),
		.replaced_class = cw_member_find(types, "J9Class", "replacedClass"),
		.component = cw_member_find(types, "J9ArrayClass", "componentType"),
		.name = cw_member_find(types, "J9ROMClass", "className"),
		.modifiers = cw_member_find(types, "J9ROMClass", "modifiers"),
		.extra_modifiers = cw_member_find(types, "J9ROMClass", "extraModifiers"),
	};
}

static struct bits find_bits(const struct cw_j9 *j9, struct cw_fault *fault)
{
	/* No blob that we have seen has this one, and the VM's own reader too knows it by heart. */
	enum { DEAD_IN_EVERY_RELEASE = 0x2 };
	const struct cw_types *types = j9->types;
	return (struct bits){
		.depth_and_flags.depth_mask = cw_types_constant(types, "J9AccClassDepthMask", fault),
		.depth_and_flags.array = cw_types_constant(types, "J9AccClassRAMArray", fault),
		.depth_and_flags.hot_swapped_out = cw_types_constant(types, "J9AccClassHotSwappedOut", fault),
		.depth_and_flags.dying = cw_types_constant(types, "J9AccClassDying", fault),
		.depth_and_flags.reference_mask = cw_types_constant(types, "J9AccClassReferenceMask", fault),
		.depth_and_flags.weak = cw_types_constant(types, "J9AccClassReferenceWeak", fault),
		.depth_and_flags.soft = cw_types_constant(types, "J9AccClassReferenceSoft", fault),
		.anonymous_flag = cw_types_constant(types, "J9ClassIsAnonymous", fault),
		.primitive_modifier = cw_types_constant(types, "J9AccClassInternalPrimitiveType", fault),
		.hidden_extra_modifier = cw_j9_flag(j9, "J9AccClassHidden"), /* not in 0.21 */
		.dead_loader = cw_types_constant_or(types, "J9_GC_CLASS_LOADER_DEAD", DEAD_IN_EVERY_RELEASE),
	};
}

static enum cw_loader_role role_of_loader(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	static const struct {
		const char *member;
		enum cw_loader_role role;
	} roles[] = {
		{"applicationClassLoader", CW_LOADER_APP},
		{"extensionClassLoader", CW_LOADER_PLATFORM},
		{"systemClassLoader", CW_LOADER_BOOTSTRAP},
	};
	for (size_t i = 0; addr && i < CW_COUNT(roles); i++)
		if (cw_ptr_get(j9->vm, roles[i].member, fault) == addr)
			return roles[i].role;
	return CW_LOADER_OTHER;
}

/* Adds it if it is new. */
static const struct cw_loader *loader_at(struct reader *reader, uint64_t addr)
{
	/* A damaged class may name the loader 0, which a table cannot have as a key. */
	uint64_t key = addr | 1;
	struct cw_loader *loader = cw_table_get(&reader->loaders, key);
	if (loader)
		return loader;
	loader = cw_classes_add_loader(reader->classes, addr);
	cw_table_put(&reader->loaders, key, loader);

	struct cw_fault fault = {0};
	struct cw_ptr structure = cw_j9_ptr(reader->j9, "J9ClassLoader", addr);
	loader->object = cw_ptr_get(structure, "classLoaderObject", &fault);
	loader->is_dead = cw_ptr_get(structure, "gcFlags", &fault) & reader->bits.dead_loader;
	loader->role = role_of_loader(reader->j9, addr, &fault);
	cw_damage_note(&reader->classes->damage, "class loader", &fault);
	return loader;
}

static void add_loader(void *reader, uint64_t addr)
{
	loader_at(reader, addr);
}

/* All arrays of references share the ROM class "[L". `internal` may be NULL. */
static char element_of(const char *internal)
{
	bool is_primitive = internal && internal[0] && internal[1] && strchr("ZBCSIJFD", internal[1]);
	if (is_primitive)
		return internal[1];
	return 'L';
}

/*
 * The name of an anonymous or hidden class ends with a slash and an address. Up to 0.22 that has no "0x"
 * (ROM_ADDRESS_FORMAT in runtime/oti/cfr.h), and would pass for a class in a package. NULL if the name has no such end.
 */
static const char *bare_address_suffix(const struct cw_j9 *j9, const char *internal)
{
	const char *slash = strrchr(internal, '/');
	size_t digits = slash ? strspn(slash + 1, "0123456789ABCDEF") : 0;
	return digits == 2 * (size_t)j9->word && !slash[1 + digits] ? slash : NULL;
}

static void read_name(struct reader *reader, struct cw_class *class)
{
	uint64_t utf8 = cw_member_get(reader->members.name, class->description, &class->fault);
	const char *internal = cw_j9_utf8(reader->j9, utf8, &reader->scratch, &class->fault);
	if (class->flags & CW_CLASS_ARRAY) {
		class->element = element_of(internal);
		return;
	}
	if (!internal)
		return;

	struct cw_text name = {0};
	bool ends_with_address = class->flags & (CW_CLASS_ANONYMOUS | CW_CLASS_HIDDEN);
	const char *suffix = ends_with_address ? bare_address_suffix(reader->j9, internal) : NULL;
	if (suffix)
		internal = cw_arena_copy_bytes(&reader->scratch, internal, suffix - internal);
	cw_type_name_from_internal(&name, internal);
	cw_text_add(&name, cw_or_empty(suffix));
	class->name = cw_arena_copy(&reader->classes->arena, cw_text_string(&name));
	cw_text_deinit(&name);
}

static unsigned flags_of(const struct reader *reader, const struct cw_class *class, uint64_t depth_and_flags,
			 uint64_t modifiers, struct cw_fault *fault)
{
	enum { ACC_INTERFACE = 0x200 };
	const struct bits *bits = &reader->bits;
	unsigned flags = 0;

	/* The ROM class of an array of primitives has the primitive bit too. */
	if (depth_and_flags & bits->depth_and_flags.array)
		flags |= CW_CLASS_ARRAY;
	else if (modifiers & bits->primitive_modifier)
		flags |= CW_CLASS_PRIMITIVE;
	if (modifiers & ACC_INTERFACE)
		flags |= CW_CLASS_INTERFACE;
	if (depth_and_flags & bits->depth_and_flags.dying)
		flags |= CW_CLASS_OBSOLETE;
	if (cw_member_get(reader->members.extra_modifiers, class->description, fault) & bits->hidden_extra_modifier)
		flags |= CW_CLASS_HIDDEN;
	if (cw_member_get(reader->members.flags, class->addr, fault) & bits->anonymous_flag)
		flags |= CW_CLASS_ANONYMOUS;
	return flags;
}

static enum cw_strength referent_strength(const struct bits *bits, uint64_t depth_and_flags)
{
	uint64_t kind = depth_and_flags & bits->depth_and_flags.reference_mask;
	if (!kind)
		return CW_STRONG;
	if (kind == bits->depth_and_flags.weak)
		return CW_WEAK;
	return kind == bits->depth_and_flags.soft ? CW_SOFT : CW_PHANTOM;
}

/* `keeper` is the loader of the segment that the class lies in. */
static void read_class(struct reader *reader, uint64_t addr, uint64_t keeper)
{
	const struct members *members = &reader->members;
	struct cw_fault fault = {0};
	const struct cw_loader *loader = loader_at(reader, cw_member_get(members->loader, addr, &fault));
	struct cw_class *class = cw_classes_add(reader->classes, addr, loader);
	if (!class)
		return;
	class->keeper = keeper && keeper != loader->addr ? loader_at(reader, keeper) : NULL;

	uint64_t depth_and_flags = cw_member_get(members->depth_and_flags, addr, &fault);
	class->description = cw_member_get(members->rom_class, addr, &fault);
	class->class_object = cw_member_get(members->object, addr, &fault);
	uint64_t modifiers = cw_member_get(members->modifiers, class->description, &fault);
	class->modifiers = modifiers & UINT16_MAX;
	class->flags = flags_of(reader, class, depth_and_flags, modifiers, &fault);
	class->referent = referent_strength(&reader->bits, depth_and_flags);

	/* The others keep something else in this member. It leaves out the header. */
	bool has_instances = !(class->flags & (CW_CLASS_ARRAY | CW_CLASS_INTERFACE | CW_CLASS_PRIMITIVE));
	if (has_instances)
		class->instance_size = reader->j9->reference_size +
				       (uint64_t)(uint32_t)cw_member_get(members->instance_size, addr, &fault);

	class->fault = fault;
	read_name(reader, class);
}

static bool is_hot_swapped_out(const struct reader *reader, uint64_t addr, struct cw_fault *fault)
{
	return cw_member_get(reader->members.depth_and_flags, addr, fault) &
	       reader->bits.depth_and_flags.hot_swapped_out;
}

/*
 * An agent's redefinition leaves two J9Classes (runtime/util/hshelp.c). Either the new one takes over
 * (copyPreservedValues), or the two swap their insides (swapClassesForFastHCR). Both ways, the one left with the old
 * methods is marked, and its `arrayClass` leads to the other (J9_CURRENT_CLASS in runtime/oti/j9cp.h). Until then the
 * new one is not in force, and only names the one that it is to replace (recreateRAMClasses).
 *
 * Returns the J9Class that stands in for `addr`, which is `addr` itself if that is in force.
 */
static uint64_t version_in_force(const struct reader *reader, uint64_t addr, struct cw_fault *fault)
{
	if (is_hot_swapped_out(reader, addr, fault))
		return cw_member_get(reader->members.array_class, addr, fault);

	uint64_t replaced = cw_member_get(reader->members.replaced_class, addr, fault);
	if (!replaced)
		return addr;
	struct cw_fault own = {0};
	bool is_waiting = !is_hot_swapped_out(reader, replaced, &own) && !cw_failed(&own);
	return is_waiting ? replaced : addr;
}

/* Its first word points at its newest class (allClassesNextDo in runtime/vm/segment.c). */
static void read_segment(struct reader *reader, struct cw_ptr segment, struct cw_fault *list_fault)
{
	struct cw_damage_log *damage = &reader->classes->damage;
	struct cw_ptr newest = cw_ptr_cast(cw_ptr_pointer_at(cw_ptr_follow(segment, "heapBase"), 0), "J9Class");
	uint64_t keeper = cw_ptr_get(segment, "classLoader", list_fault);

	CW_WALK (list, newest, "nextClassInSegment", damage, "class list") {
		uint64_t addr = list.node.addr;
		struct cw_fault fault = {0};
		if (cw_ptr_get(list.node, "eyecatcher", &fault) != CW_J9_CLASS_EYECATCHER)
			cw_fail(&fault, CW_FAULT_CORRUPT, addr, "a class with no eyecatcher");
		if (cw_damage_note(damage, "class list", &fault))
			continue;

		if (version_in_force(reader, addr, list_fault) == addr)
			read_class(reader, addr, keeper);
		else
			CW_PUSH(&reader->other_versions, addr);
	}
}

static void read_segments(struct reader *reader, struct cw_fault *fault)
{
	const struct cw_j9 *j9 = reader->j9;
	uint64_t holds_ram_classes = cw_types_constant(j9->types, "MEMORY_TYPE_RAM_CLASS", fault);
	struct cw_ptr first = cw_ptr_follow(j9->vm, "classMemorySegments->nextSegment");

	CW_WALK (segments, first, "nextSegment", &reader->classes->damage, "class segments")
		if (cw_ptr_get(segments.node, "type", fault) & holds_ram_classes)
			read_segment(reader, segments.node, fault);
}

/* It gets no entry of its own: objects, frames and other classes that still point at it find the one in force. */
static void add_other_version(struct reader *reader, uint64_t addr)
{
	/* Old versions lead straight there, but for a moment in each further redefinition (fixArrayClasses). */
	enum { LONGEST_CHAIN = 16 };
	struct cw_fault fault = {0};
	const struct cw_class *current = NULL;
	uint64_t version = addr;
	for (unsigned step = 0; step < LONGEST_CHAIN && !current && !cw_failed(&fault); step++) {
		version = version_in_force(reader, version, &fault);
		current = cw_class_at(reader->classes, version);
	}

	if (current)
		cw_table_put(&reader->classes->by_address, addr, current);
	else
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "a redefined class that leads to no current one");
	cw_damage_note(&reader->classes->damage, "class list", &fault);
}

/* `superclasses` is a row of all of them, from Object down. */
static void link_class(struct reader *reader, struct cw_class *class)
{
	const struct members *members = &reader->members;
	struct cw_fault *fault = &class->fault;
	uint64_t depth =
		cw_member_get(members->depth_and_flags, class->addr, fault) & reader->bits.depth_and_flags.depth_mask;
	bool is_array = class->flags & CW_CLASS_ARRAY;

	if (depth) {
		uint64_t last =
			cw_member_get(members->superclasses, class->addr, fault) + (depth - 1) * reader->j9->word;
		class->super = cw_class_at(reader->classes, cw_read_word(reader->j9->dump, last, fault));
	}
	if (is_array)
		class->component = cw_class_at(reader->classes, cw_member_get(members->component, class->addr, fault));

	if ((depth && !class->super) || (is_array && !class->component))
		cw_fail(fault, CW_FAULT_CORRUPT, class->addr, "its superclass or component is no known class");
}

static void mark_shared(void *context, uint64_t low, uint64_t size)
{
	struct cw_classes *classes = context;
	for (size_t i = 0; i < classes->count; i++)
		if (classes->list[i]->description - low < size)
			classes->list[i]->flags |= CW_CLASS_SHARED;
}

void cw_j9_each_shared_cache(const struct cw_j9 *j9, cw_j9_visit_area *visit, void *context,
			     struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct cw_ptr config = cw_ptr_follow(j9->vm, "sharedClassConfig");
	struct cw_ptr first = cw_ptr_address(config, &fault) ? cw_ptr_follow(config, "cacheDescriptorList") : config;
	cw_ptr_check(first, &fault);

	/* The list is a ring, with one entry for each layer. */
	CW_WALK (caches, first, "next", NULL, NULL) {
		uint64_t low = cw_ptr_get(caches.node, "cacheStartAddress", &fault);
		uint64_t size = cw_ptr_get(caches.node, "cacheSizeBytes", &fault);
		if (!cw_failed(&fault))
			visit(context, low, size);
	}
	cw_j9_note_missing_name(damage, "shared class cache", &fault);
}

static void load(struct cw_runtime *runtime, struct cw_classes *classes)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	struct reader reader = {
		.j9 = j9, .classes = classes, .members = find_members(j9->types), .bits = find_bits(j9, &fault)};

	cw_j9_pool_each(cw_ptr_follow(j9->vm, "classLoaderBlocks"), add_loader, &reader, &classes->damage);
	read_segments(&reader, &fault);
	CW_EACH (version, &reader.other_versions)
		add_other_version(&reader, *version);
	for (size_t i = 0; i < classes->count; i++)
		link_class(&reader, classes->list[i]);
	cw_j9_each_shared_cache(j9, mark_shared, classes, &classes->damage);
	cw_damage_note(&classes->damage, "class list", &fault);

	cw_table_deinit(&reader.loaders);
	CW_VECTOR_DEINIT(&reader.other_versions);
	cw_arena_deinit(&reader.scratch);
}

static uint64_t mirrored(struct cw_runtime *runtime, uint64_t class_object, struct cw_fault *fault)
{
	if (!cw_object_is(runtime->model, class_object, "java.lang.Class"))
		return 0;
	return cw_object_get(runtime->model, class_object, "vmRef", fault);
}

/* A class has a table for each interface, inherited ones too (createITable in runtime/vm/createramclass.cpp). */
static void list_interfaces(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *found,
			    struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	struct cw_ptr first = cw_ptr_follow(cw_j9_ptr(runtime->vm, "J9Class", class->addr), "iTable");
	CW_WALK (tables, cw_ptr_cast(first, "J9ITable"), "next", damage, "interfaces")
		CW_PUSH(found, cw_ptr_get(tables.node, "interfaceClass", &fault));
	cw_damage_note(damage, "interfaces", &fault);
}

const struct cw_class_ops cw_j9_class_ops = {
	.load = load,
	.fields = cw_j9_class_fields,
	.mirrored = mirrored,
	.interfaces = list_interfaces,
	.class_type = "J9Class",
	.description_type = "J9ROMClass",
	.loader_type = "J9ClassLoader",
};

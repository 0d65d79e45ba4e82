/* Loaders, and the RAM classes in their segments. */
#include "openj9/fields.h"

struct reader {
	const struct cw_j9 *j9;
	struct cw_classes *classes;
	struct cw_table loaders;
	struct cw_arena scratch;
	struct cw_member rom_class, depth_and_flags, flags, loader, object, instance_size, superclasses, component;
	struct cw_member name, modifiers, extra_modifiers;
	uint64_t array_bit, obsolete_bits, depth_mask, reference_mask, weak, soft, primitive_bit, hidden_bit,
		anonymous_bit;
};

static const struct cw_loader *loader_at(struct reader *reader, uint64_t addr)
{
	static const struct {
		const char *name;
		enum cw_loader_role role;
	} roles[] = {{"systemClassLoader", CW_LOADER_BOOTSTRAP},
		     {"extensionClassLoader", CW_LOADER_PLATFORM},
		     {"applicationClassLoader", CW_LOADER_APP}};
	struct cw_loader *loader = cw_table_get(&reader->loaders, addr | 1);
	if (loader)
		return loader;
	loader = cw_classes_add_loader(reader->classes, addr);
	cw_table_put(&reader->loaders, addr | 1, loader);
	struct cw_fault fault = {0};
	struct cw_ptr own = cw_j9_ptr(reader->j9, "J9ClassLoader", addr);
	loader->object = cw_ptr_get(own, "classLoaderObject", &fault);
	loader->is_dead = cw_ptr_get(own, "gcFlags", &fault) & cw_j9_flag(reader->j9, "J9_GC_CLASS_LOADER_DEAD");
	for (size_t i = 0; i < CW_COUNT(roles); i++)
		if (addr && cw_ptr_get(reader->j9->vm, roles[i].name, &fault) == addr)
			loader->role = roles[i].role;
	cw_damage_note(&reader->classes->damage, "class loader", &fault);
	return loader;
}

static void add_loader(void *reader, uint64_t addr)
{
	loader_at(reader, addr);
}

static void read_name(struct reader *reader, struct cw_class *class)
{
	const char *internal = cw_j9_utf8(reader->j9, cw_member_get(reader->name, class->description, &class->fault),
					  &reader->scratch, &class->fault);
	/* All arrays of references share the ROM class "[L". */
	if (internal && class->flags & CW_CLASS_ARRAY && internal[0] && strchr("ZBCSIJFD", internal[1]) && internal[1])
		class->element = internal[1];
	else if (class->flags & CW_CLASS_ARRAY)
		class->element = 'L';
	if (!internal || class->flags & CW_CLASS_ARRAY)
		return;
	struct cw_text name = {0};
	cw_type_name_from_internal(&name, internal);
	class->name = cw_arena_copy(&reader->classes->arena, cw_text_string(&name));
	cw_text_deinit(&name);
}

static void read_class(struct reader *reader, uint64_t addr, uint64_t keeper)
{
	enum { INTERFACE = 0x200 };
	struct cw_fault fault = {0};
	struct cw_class *class =
		cw_classes_add(reader->classes, addr, loader_at(reader, cw_member_get(reader->loader, addr, &fault)));
	if (!class)
		return;
	uint64_t bits = cw_member_get(reader->depth_and_flags, addr, &fault), kind = bits & reader->reference_mask;
	class->description = cw_member_get(reader->rom_class, addr, &fault);
	class->class_object = cw_member_get(reader->object, addr, &fault);
	uint64_t modifiers = cw_member_get(reader->modifiers, class->description, &fault);
	class->modifiers = modifiers & UINT16_MAX;
	class->flags = (bits & reader->array_bit ? CW_CLASS_ARRAY : 0) |
		       (bits & reader->obsolete_bits ? CW_CLASS_OBSOLETE : 0) |
		       (modifiers & INTERFACE ? CW_CLASS_INTERFACE : 0) |
		       (modifiers & reader->primitive_bit && !(bits & reader->array_bit) ? CW_CLASS_PRIMITIVE : 0) |
		       (cw_member_get(reader->extra_modifiers, class->description, &fault) & reader->hidden_bit
				? CW_CLASS_HIDDEN
				: 0) |
		       (cw_member_get(reader->flags, addr, &fault) & reader->anonymous_bit ? CW_CLASS_ANONYMOUS : 0);
	class->referent = !kind			 ? CW_STRONG
			  : kind == reader->weak ? CW_WEAK
			  : kind == reader->soft ? CW_SOFT
						 : CW_PHANTOM;
	if (!(class->flags & (CW_CLASS_ARRAY | CW_CLASS_INTERFACE | CW_CLASS_PRIMITIVE)))
		class->instance_size =
			reader->j9->reference_size + (uint32_t)cw_member_get(reader->instance_size, addr, &fault);
	class->keeper = keeper && keeper != class->loader->addr ? loader_at(reader, keeper) : NULL;
	class->fault = fault;
	read_name(reader, class);
}

static void link_class(struct reader *reader, struct cw_class *class)
{
	const struct cw_j9 *j9 = reader->j9;
	uint64_t depth = cw_member_get(reader->depth_and_flags, class->addr, &class->fault) & reader->depth_mask;
	if (depth) {
		uint64_t row = cw_member_get(reader->superclasses, class->addr, &class->fault);
		class->super = cw_class_at(reader->classes,
					   cw_read_word(j9->dump, row + (depth - 1) * j9->word, &class->fault));
	}
	if (class->flags & CW_CLASS_ARRAY)
		class->component =
			cw_class_at(reader->classes, cw_member_get(reader->component, class->addr, &class->fault));
	if ((depth && !class->super) || (class->flags & CW_CLASS_ARRAY && !class->component))
		cw_fail(&class->fault, CW_FAULT_CORRUPT, class->addr, "its superclass or component is no known class");
}

static void read_segment(struct reader *reader, struct cw_ptr segment)
{
	static const uint64_t eyecatcher = 0x99669966;
	struct cw_ptr newest = cw_ptr_cast(cw_ptr_pointer_at(cw_ptr_follow(segment, "heapBase"), 0), "J9Class");
	CW_WALK (list, newest, "nextClassInSegment", &reader->classes->damage, "class list") {
		struct cw_fault fault = {0};
		if (cw_ptr_get(list.node, "eyecatcher", &fault) != eyecatcher)
			cw_fail(&fault, CW_FAULT_CORRUPT, list.node.addr, "a class with no eyecatcher");
		if (!cw_damage_note(&reader->classes->damage, "class list", &fault))
			read_class(reader, list.node.addr, cw_ptr_get(segment, "classLoader", CW_IGNORE_FAULT));
	}
}

static void mark_shared(const struct cw_j9 *j9, struct cw_classes *classes)
{
	struct cw_list caches =
		cw_list_from(cw_ptr_follow(j9->vm, "sharedClassConfig->cacheDescriptorList"), "next", NULL, NULL);
	while (cw_list_next(&caches)) {
		uint64_t low = cw_ptr_get(caches.node, "cacheStartAddress", CW_IGNORE_FAULT),
			 size = cw_ptr_get(caches.node, "cacheSizeBytes", CW_IGNORE_FAULT);
		for (size_t i = 0; i < classes->count; i++)
			if (classes->list[i]->description - low < size)
				classes->list[i]->flags |= CW_CLASS_SHARED;
	}
	cw_list_deinit(&caches);
}

static void load(struct cw_runtime *runtime, struct cw_classes *classes)
{
	const struct cw_j9 *j9 = runtime->vm;
	const struct cw_types *types = j9->types;
	struct cw_fault fault = {0};
	struct reader reader = {
		.j9 = j9,
		.classes = classes,
		.rom_class = cw_member_find(types, "J9Class", "romClass"),
		.depth_and_flags = cw_member_find(types, "J9Class", "classDepthAndFlags"),
		.flags = cw_member_find(types, "J9Class", "classFlags"),
		.loader = cw_member_find(types, "J9Class", "classLoader"),
		.object = cw_member_find(types, "J9Class", "classObject"),
		.instance_size = cw_member_find(types, "J9Class", "totalInstanceSize"),
		.superclasses = cw_member_find(types, "J9Class", "superclasses"),
		.component = cw_member_find(types, "J9ArrayClass", "componentType"),
		.name = cw_member_find(types, "J9ROMClass", "className"),
		.modifiers = cw_member_find(types, "J9ROMClass", "modifiers"),
		.extra_modifiers = cw_member_find(types, "J9ROMClass", "extraModifiers"),
		.array_bit = cw_types_constant(types, "J9AccClassRAMArray", &fault),
		.obsolete_bits = cw_j9_flag(j9, "J9AccClassHotSwappedOut") | cw_j9_flag(j9, "J9AccClassDying"),
		.depth_mask = cw_types_constant(types, "J9AccClassDepthMask", &fault),
		.reference_mask = cw_types_constant(types, "J9AccClassReferenceMask", &fault),
		.weak = cw_types_constant(types, "J9AccClassReferenceWeak", &fault),
		.soft = cw_types_constant(types, "J9AccClassReferenceSoft", &fault),
		.primitive_bit = cw_j9_flag(j9, "J9AccClassInternalPrimitiveType"),
		.hidden_bit = cw_j9_flag(j9, "J9AccClassHidden"),
		.anonymous_bit = cw_j9_flag(j9, "J9ClassIsAnonymous"),
	};
	uint64_t ram_bit = cw_types_constant(types, "MEMORY_TYPE_RAM_CLASS", &fault);
	cw_j9_pool_each(cw_ptr_follow(j9->vm, "classLoaderBlocks"), add_loader, &reader, &classes->damage);
	CW_WALK (segments, cw_ptr_follow(j9->vm, "classMemorySegments->nextSegment"), "nextSegment", &classes->damage,
		 "class segments")
		if (cw_ptr_get(segments.node, "type", &fault) & ram_bit)
			read_segment(&reader, segments.node);
	for (size_t i = 0; i < classes->count; i++)
		link_class(&reader, classes->list[i]);
	mark_shared(j9, classes);
	cw_damage_note(&classes->damage, "class list", &fault);
	cw_table_deinit(&reader.loaders);
	cw_arena_deinit(&reader.scratch);
}

static uint64_t mirrored(struct cw_runtime *runtime, uint64_t class_object, struct cw_fault *fault)
{
	return cw_object_is(runtime->model, class_object, "java.lang.Class")
		       ? cw_object_get(runtime->model, class_object, "vmRef", fault)
		       : 0;
}

const struct cw_class_ops cw_j9_class_ops = {
	.load = load,
	.fields = cw_j9_class_fields,
	.mirrored = mirrored,
	.class_type = "J9Class",
	.description_type = "J9ROMClass",
	.loader_type = "J9ClassLoader",
};

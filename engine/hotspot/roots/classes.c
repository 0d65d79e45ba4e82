/* What classes and their loaders hold: ClassLoaderData::oops_do, in classfile/classLoaderData.cpp. */
#include "hotspot/roots/scanner.h"

/* Where a ClassLoaderData and a Klass keep what is not exported (classfile/classLoaderData.hpp, oops/klass.hpp). */
struct layout {
	uint64_t handles_at, classes_at, next_class_at;
	uint64_t dependencies_at; /* 0 from JDK 11 on, where those are handles too */
};

static uint64_t offset_of(const struct cw_hs *hs, const char *type, const char *member, struct cw_fault *fault)
{
	return cw_member_offset(cw_member_find(hs->types, type, member), fault);
}

static struct layout find_layout(const struct cw_hs *hs, struct cw_fault *fault)
{
	uint64_t word = hs->word;

	if (cw_hs_lists_classes_by_loader(hs)) {
		uint64_t classes_at = offset_of(hs, "ClassLoaderData", "_klasses", fault);
		return (struct layout){
			.handles_at = classes_at - word,
			.classes_at = classes_at,
			.next_class_at = offset_of(hs, "Klass", "_next_link", fault),
		};
	}

	/* In JDK 8 these lie in a row: _klasses, _handles, _jmethod_ids, _deallocate_list, _next. */
	uint64_t next_at = offset_of(hs, "ClassLoaderData", "_next", fault);
	return (struct layout){
		.handles_at = next_at - 3 * word,
		.classes_at = next_at - 4 * word,
		.next_class_at = offset_of(hs, "Klass", "_next_sibling", fault) + word,
		.dependencies_at = offset_of(hs, "ClassLoaderData", "_class_loader", fault) + word,
	};
}

/* A ChunkedHandleList. Early updates of JDK 8 have JNIHandleBlocks instead, which start alike. */
static void scan_handles(struct cw_hs_scanner *scanner, uint64_t chunk, struct cw_fault *fault)
{
	enum { CHUNK_SLOTS = 32, COUNT_WORD = CHUNK_SLOTS, NEXT_WORD };
	const struct cw_hs *hs = scanner->hs;
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	while (chunk && !cw_failed(fault) && cw_hs_is_new_node(&seen, chunk, fault)) {
		uint64_t count = cw_read_uint(hs->dump, chunk + COUNT_WORD * hs->word, 4, fault);
		count = cw_checked_count(count, CHUNK_SLOTS, chunk, fault);

		for (uint64_t i = 0; i < count; i++)
			cw_hs_report_slot(scanner, chunk + i * hs->word);
		chunk = cw_read_word(hs->dump, chunk + NEXT_WORD * hs->word, fault);
	}
}

/*
 * What was parsed but never defined is no class to us, yet the VM keeps its mirror, with the constants in its statics.
 * Those that are references follow the mirror's own fields (oops/instanceMirrorKlass.hpp).
 */
static void scan_undefined_class(struct cw_hs_scanner *scanner, uint64_t klass, struct cw_fault *fault)
{
	const struct cw_hs *hs = scanner->hs;
	uint64_t mirror = cw_hs_oop(hs, cw_ptr_member(cw_hs_ptr(hs, "Klass", klass), "_java_mirror"), fault);
	const struct cw_class *mirror_class = cw_object_class(hs->runtime->model, mirror);
	if (!mirror_class)
		return;
	cw_hs_report_object(scanner, mirror, 0);

	unsigned size = hs->runtime->encoding.reference_size;
	uint64_t count_at = cw_hs_static(hs, "java_lang_Class", "_static_oop_field_count_offset", fault);
	uint64_t count =
		cw_checked_count(cw_read_uint(hs->dump, mirror + count_at, 4, fault), UINT16_MAX, mirror, fault);
	for (uint64_t i = 0; i < count && !cw_failed(fault); i++) {
		uint64_t slot = mirror + mirror_class->instance_size + i * size;
		cw_hs_report_object(scanner, cw_java_value_at(hs->runtime, slot, 'L', size, fault), slot);
	}
}

void cw_hs_scan_loader(struct cw_hs_scanner *scanner, uint64_t loader_data)
{
	const struct cw_hs *hs = scanner->hs;
	const struct cw_classes *classes = cw_classes(hs->runtime->model);
	struct cw_fault fault = {0};
	struct layout layout = find_layout(hs, &fault);
	if (!loader_data || cw_damage_note(scanner->damage, "loader handles", &fault))
		return;

	scanner->via = CW_VIA_LOADER_HANDLE;
	scan_handles(scanner, cw_read_word(hs->dump, loader_data + layout.handles_at, &fault), &fault);
	if (layout.dependencies_at)
		cw_hs_report_slot(scanner, loader_data + layout.dependencies_at);

	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	uint64_t klass = cw_read_word(hs->dump, loader_data + layout.classes_at, &fault);
	while (klass && !cw_failed(&fault) && cw_hs_is_new_node(&seen, klass, &fault)) {
		if (!cw_class_at(classes, klass))
			scan_undefined_class(scanner, klass, &fault);
		klass = cw_read_word(hs->dump, klass + layout.next_class_at, &fault);
	}
	cw_damage_note(scanner->damage, "loader handles", &fault);
}

/* The three loaders that come with the VM are never unloaded (ClassLoaderData::is_builtin_class_loader_data). */
void cw_hs_scan_builtin_loaders(struct cw_hs_scanner *scanner)
{
	const struct cw_classes *classes = cw_classes(scanner->hs->runtime->model);

	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		scanner->pattern = (struct cw_root){.kind = CW_ROOT_CLASS, .holder = class->name};
		if (class->loader->role && !(class->flags & CW_CLASS_ANONYMOUS))
			cw_hs_report_object(scanner, class->class_object, 0);
	}

	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		if (!loader->role)
			continue;

		/* The bootstrap loader has no object from which edges could start. */
		scanner->pattern =
			(struct cw_root){.kind = CW_ROOT_CLASS_LOADER, .holder = cw_loader_role_name(loader->role)};
		if (loader->object)
			cw_hs_report_object(scanner, loader->object, 0);
		else
			cw_hs_scan_loader(scanner, loader->addr);
	}
}

static void report_class(struct cw_hs_scanner *scanner, uint64_t klass, enum cw_via via)
{
	const struct cw_class *class = cw_class_at(cw_classes(scanner->hs->runtime->model), klass);

	scanner->via = via;
	if (class)
		cw_hs_report_object(scanner, class->class_object, 0);
}

/* The strings, call sites and method handles that a class has resolved. JDK 11 moved them to the pool's cache. */
static void scan_constant_pool(struct cw_hs_scanner *scanner, const struct cw_class *class, struct cw_fault *fault)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_ptr owner = cw_hs_ptr(hs, "ConstantPool", class->description);
	if (!cw_hs_should_have(hs, "ConstantPool", "_resolved_references", CW_HS_UP_TO(8)))
		owner = cw_ptr_follow(owner, "_cache");

	scanner->via = CW_VIA_CONSTANT_POOL;
	if (cw_ptr_address(owner, fault))
		cw_hs_report_member(scanner, cw_ptr_member(owner, "_resolved_references"));
}

static void scan_instance_class(struct cw_hs_scanner *scanner, const struct cw_class *class, struct cw_fault *fault)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_ptr klass = cw_hs_ptr(hs, "InstanceKlass", class->addr);

	report_class(scanner, cw_ptr_get(klass, "_array_klasses", fault), CW_VIA_ARRAY_CLASS);
	scan_constant_pool(scanner, class, fault);

	struct cw_cursor interfaces = cw_hs_array(hs, cw_ptr_get(klass, "_local_interfaces", fault), hs->word, fault);
	while (interfaces.at < interfaces.end && !cw_failed(&interfaces.fault))
		report_class(scanner, cw_cursor_uint(&interfaces, hs->word), CW_VIA_INTERFACE);
	cw_fail_like(fault, &interfaces.fault);

	/* It has a ClassLoaderData to itself, which lives as long as its mirror. */
	if (class->flags & CW_CLASS_ANONYMOUS)
		cw_hs_scan_loader(scanner, cw_ptr_get(klass, "_class_loader_data", fault));
}

void cw_hs_scan_class(struct cw_hs_scanner *scanner, const struct cw_class *class)
{
	struct cw_fault fault = {0};

	if (class->element) {
		struct cw_ptr klass = cw_hs_ptr(scanner->hs, "ArrayKlass", class->addr);
		report_class(scanner, cw_ptr_get(klass, "_higher_dimension", &fault), CW_VIA_ARRAY_CLASS);
	} else {
		scan_instance_class(scanner, class, &fault);
	}
	cw_damage_note(scanner->damage, "class", &fault);
}

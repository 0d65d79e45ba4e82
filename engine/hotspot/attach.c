/* Finding a HotSpot VM in a core. */
#include "base/scope.h"
#include "dump/mapped_files.h"
#include "dump/open.h"
#include "hotspot/cds.h"
#include "hotspot/limits.h"
#include "hotspot/ports/port.h"
#include "hotspot/records/records.h"
#include "types/builder.h"

static const struct cw_record_ops record_ops = {.events = cw_hs_events, .counters = cw_hs_counters};

static const struct cw_runtime_ops ops = {
	.name = "hotspot",
	.title = "HotSpot",
	.facts = cw_hs_facts,
	.classes = &cw_hs_class_ops,
	.heap = &cw_hs_heap_ops,
	.anatomy = &cw_hs_anatomy_ops,
	.threads = &cw_hs_thread_ops,
	.roots = &cw_hs_root_ops,
	.memory = &cw_hs_memory_ops,
	.records = &record_ops,
	.limits = &cw_hs_limit_ops,
};

static void destroy(void *vm)
{
	struct cw_hs *hs = vm;

	/* A core's library belongs to the list of modules; an archive's is ours. */
	if (!hs->dump->is_core)
		cw_module_destroy(hs->library);
	cw_dump_close(hs->donor);
	CW_VECTOR_DEINIT(&hs->flags);
	cw_name_table_deinit(&hs->flags_by_name);
	cw_arena_deinit(&hs->arena);
	free(hs);
}

/* The first mapping of the file whose name starts so; NULL if there is none. */
static const struct cw_segment *start_of(const struct cw_dump *dump, const char *name)
{
	for (size_t i = 0; i < dump->segment_count; i++) {
		const struct cw_segment *segment = &dump->segments[i];

		if (segment->path && !segment->path_offset && cw_starts_with(cw_base_name(segment->path), name))
			return segment;
	}
	return NULL;
}

static void release_module(struct cw_module **module)
{
	cw_module_destroy(*module);
}

static bool may_be_same_build(const struct cw_module *a, const struct cw_module *b)
{
	return !a->build_id || !b->build_id || strcmp(a->build_id, b->build_id) == 0;
}

/* From the core that was given with --types. */
static bool load_types_from_donor(struct cw_hs *hs, struct cw_job *job, struct cw_error *why)
{
	hs->donor = cw_dump_open(hs->dump->settings->types, hs->dump->settings, job, why);
	if (!hs->donor)
		return false;

	const struct cw_segment *start = start_of(hs->donor, "libjvm.so");
	CW_SCOPED(release_module)
	struct cw_module *library = start ? cw_module_create(hs->donor, start->low, start->path) : NULL;
	if (!library || !may_be_same_build(library, hs->library))
		return cw_error_set(why, CW_FAILED, "%s, given with --types, is no core of the same HotSpot build",
				    hs->donor->path);

	struct cw_fault fault = {0};
	uint64_t shift = hs->library->low - library->low;
	if (!cw_hs_load_structs(hs->types, library, shift, &hs->runtime->damage, &fault))
		return cw_error_set(why, CW_FAILED, "%s, given with --types, has no readable type data: %s",
				    hs->donor->path, cw_fault_words(&fault).text);
	return true;
}

static bool explain_unreadable_types(struct cw_hs *hs, const struct cw_fault *fault, struct cw_error *why)
{
	const struct cw_mapped_file *file = cw_mapped_file(hs->dump, hs->library->path);
	bool needs_file = fault->kind == CW_FAULT_NOT_SAVED && !file->mapping;

	if (needs_file && !file->has_elf_header)
		return cw_error_set(
			why, CW_FAILED,
			"this HotSpot core lacks the ELF header of %s (bit 4 of coredump_filter), so no "
			"file here can be checked against it; give the very same build with --sysroot DIR%s%s",
			file->path, file->refusal ? "; " : "", cw_or_empty(file->refusal));
	if (needs_file)
		return cw_error_set(why, CW_FAILED, "this HotSpot core lacks its type data, so %s",
				    cw_module_file_problem(hs->library, &hs->arena));
	return cw_error_set(why, CW_FAILED,
			    "this is a HotSpot core, but its type data is unreadable (%s); --types FILE takes that "
			    "from another core of the same build",
			    cw_fault_words(fault).text);
}

static bool load_types(struct cw_hs *hs, struct cw_job *job, struct cw_error *why)
{
	struct cw_fault fault = {0};

	if (hs->dump->settings->types)
		return load_types_from_donor(hs, job, why);
	if (!cw_hs_load_structs(hs->types, hs->library, 0, &hs->runtime->damage, &fault))
		return explain_unreadable_types(hs, &fault, why);
	return true;
}

static const struct {
	const char *flag, *heap_type;
} collectors[] = {
	[CW_HS_SERIAL] = {"UseSerialGC", "SerialHeap|GenCollectedHeap"},
	[CW_HS_PARALLEL] = {"UseParallelGC", "ParallelScavengeHeap"},
	[CW_HS_CMS] = {"UseConcMarkSweepGC", "GenCollectedHeap"},
	[CW_HS_G1] = {"UseG1GC", "G1CollectedHeap"},
	[CW_HS_SHENANDOAH] = {"UseShenandoahGC", "ShenandoahHeap"},
	[CW_HS_Z] = {"UseZGC", "ZCollectedHeap"},
	[CW_HS_OLD_Z] = {"", "XCollectedHeap|ZCollectedHeap"},
	[CW_HS_EPSILON] = {"UseEpsilonGC", "EpsilonHeap"},
};

/*
 * Only the generational one has this mask (gc/z/vmStructs_z.hpp, from JDK 21). Up to JDK 23 the other is there too,
 * with an X for the Z in its names (gc/x/vmStructs_x.hpp), and a flag chooses.
 */
static bool is_z_generational(const struct cw_hs *hs, struct cw_fault *fault)
{
	bool can_be = cw_member_find(hs->types, "ZGlobalsForVMStructs", "_ZPointerLoadGoodMask").field;
	bool has_both = cw_types_find(hs->types, "XHeap");

	return can_be && (!has_both || cw_hs_flag(hs, "ZGenerational", 1, fault));
}

static enum cw_hs_collector find_collector(const struct cw_hs *hs, struct cw_fault *fault)
{
	/* JDK 8 sets no flag where it falls back on Serial (memory/universe.cpp, Universe::initialize_heap). */
	enum cw_hs_collector collector = CW_HS_SERIAL;

	for (size_t i = 0; i < CW_COUNT(collectors); i++)
		if (cw_hs_flag(hs, collectors[i].flag, 1, fault))
			collector = i;

	if (collector == CW_HS_Z && !is_z_generational(hs, fault))
		return CW_HS_OLD_Z;
	return collector;
}

/* Also lets expressions call it `heap`. */
static void find_heap(struct cw_hs *hs, struct cw_fault *fault)
{
	struct cw_ptr storage = cw_ptr_static(hs->types, "Universe", "_collectedHeap");
	const struct cw_type *type = cw_types_find(hs->types, collectors[hs->collector].heap_type);

	hs->heap = type ? cw_ptr_to(type, cw_ptr_value(storage, fault)) : cw_ptr_load(storage);
	cw_ptr_nonnull_address(hs->heap, fault);
	if (cw_failed(fault))
		return;

	struct cw_field variable = {
		.name = "heap",
		.type = cw_type_pointer_to(hs->heap.type),
		.offset = storage.addr,
		.is_static = true,
	};
	cw_types_add_variable(hs->types, cw_arena_clone(&hs->arena, &variable, 1, sizeof variable));
}

static bool find_vm(struct cw_hs *hs, struct cw_error *why)
{
	struct cw_fault fault = {0};

	hs->symbol_length_at = cw_member_offset(cw_member_find(hs->types, "Symbol", "_length"), &fault);
	hs->symbol_body_at = cw_member_offset(cw_member_find(hs->types, "Symbol", "_body"), &fault);
	hs->pool_size = cw_types_size_of(hs->types, "ConstantPool", &fault);
	/* The bias is X in utilities/unsigned5.hpp. It came with JDK 20, one release before the stream of fields. */
	hs->stream_bias = cw_hs_has_field_streams(hs) || cw_hs_is_release(hs, CW_HS_FROM(20));
	cw_hs_check_class_names(hs, &fault);

	cw_hs_load_flags(hs, &fault);
	hs->collector = find_collector(hs, &fault);
	find_heap(hs, &fault);
	cw_hs_learn_encoding(hs, &fault);
	cw_hs_vouch_for_archive(hs);

	if (cw_failed(&fault))
		return cw_error_set(
			why, CW_FAILED,
			"this is a HotSpot core, but the VM's own structures are unreadable (%s); what is left can be "
			"read by address and type",
			cw_fault_words(&fault).text);
	return true;
}

/* NULL if the process had none. */
static struct cw_module *find_library(struct cw_runtime *runtime)
{
	const struct cw_dump *dump = runtime->dump;
	const struct cw_segment *start = start_of(dump, "libjvm.so");

	/* OpenJ9 has a libjvm.so too. */
	if (!start || start_of(dump, "libj9vm"))
		return NULL;

	if (cw_mapped_file(dump, start->path)->is_on_trust)
		cw_damage_note(&runtime->damage, "libjvm.so",
			       &(struct cw_fault){CW_FAULT_NOT_SAVED, start->low,
						  "its ELF header, so the copy that was given is taken on trust"});
	return cw_module_named(runtime, "libjvm.so");
}

enum cw_attach cw_hotspot_attach(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *why)
{
	const struct cw_dump *dump = runtime->dump;
	struct cw_module *library = find_library(runtime);

	if (!library && dump->is_core) {
		cw_error_set(why, CW_FAILED, "HotSpot: no libjvm.so is mapped");
		return CW_ATTACH_ABSENT;
	}

	struct cw_hs *hs = cw_alloc(1, sizeof *hs);
	*hs = (struct cw_hs){.runtime = runtime,
			     .dump = dump,
			     .types = runtime->types,
			     .library = library,
			     .word = dump->word_size,
			     .port = cw_hs_port_for(dump->machine)};
	runtime->vm = hs;
	runtime->destroy_vm = destroy;

	if (!dump->is_core)
		return cw_hs_attach_archive(hs, why) ? CW_ATTACH_DONE : CW_ATTACH_LOST;
	if (!load_types(hs, job, why) || !find_vm(hs, why))
		return CW_ATTACH_LOST;

	runtime->ops = &ops;
	return CW_ATTACH_DONE;
}

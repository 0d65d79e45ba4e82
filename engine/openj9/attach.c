/* Finding an OpenJ9 VM in a core. */
#include "dump/open.h"
#include "dump/scan.h"
#include "openj9/blob.h"
#include "openj9/collection.h"
#include "openj9/limits.h"
#include "types/builder.h"

/*
 * The only layout that is not in the type data, since it leads to it: the start of J9RAS (runtime/oti/j9nonbuilder.h),
 * as J9RASInitialize in runtime/vm/rasdump.c fills it.
 */
static const struct cw_pattern ras_eyecatcher = {(const uint8_t *)"J9VMRAS", 8, 8};
static const uint64_t ras_bit_pattern = UINT64_C(0xaa55aa55aa55aa55);
enum { RAS_BIT_PATTERN_OFFSET = 8, RAS_BLOB_OFFSET = 0x18 };

static bool find_ras_between(const struct cw_dump *dump, uint64_t low, uint64_t high, uint64_t *ras)
{
	for (; cw_scan_first(dump, &ras_eyecatcher, low, high, ras); low = *ras + 8)
		if (cw_read_uint(dump, *ras + RAS_BIT_PATTERN_OFFSET, 8, CW_IGNORE_FAULT) == ras_bit_pattern)
			return true;
	return false;
}

static const char *vm_library(const struct cw_dump *dump)
{
	for (size_t i = 0; i < dump->segment_count; i++)
		if (dump->segments[i].path && cw_starts_with(cw_base_name(dump->segments[i].path), "libj9vm"))
			return dump->segments[i].path;
	return NULL;
}

/* It lies near the start of a low mapping, or in the VM's library, so the heap is searched only as a last resort. */
static bool find_ras(const struct cw_dump *dump, uint64_t *ras)
{
	enum { NEAR = 1 << 20 };
	if (dump->names_all_libraries && !vm_library(dump))
		return false;

	for (size_t i = 0; i < dump->segment_count; i++) {
		const struct cw_segment *segment = &dump->segments[i];
		if (find_ras_between(dump, segment->low, segment->low + CW_MIN(segment->saved, NEAR), ras))
			return true;
	}
	return find_ras_between(dump, 0, UINT64_MAX, ras);
}

static bool load_types(struct cw_j9 *j9, uint64_t ras, struct cw_error *why)
{
	const struct cw_dump *source = j9->donor ? j9->donor : j9->dump;
	if (j9->donor && !find_ras(source, &ras))
		return cw_error_set(why, CW_FAILED, "%s, given with --types, is no OpenJ9 core", source->path);

	struct cw_fault fault = {0};
	uint64_t blob = cw_read_word(source, ras + RAS_BLOB_OFFSET, &fault);
	if (blob)
		j9->blob_size = cw_j9_blob_load(j9->types, source, blob, &j9->runtime->damage, &fault);
	else
		cw_fail(&fault, CW_FAULT_NULL, 0, "the VM had not loaded j9ddr.dat");
	j9->blob = j9->donor ? 0 : blob;

	if (!j9->blob_size)
		return cw_error_set(why, CW_FAILED,
				    "this is an OpenJ9 core, but its type data is unreadable (%s); --types FILE takes "
				    "that from another core of the same build",
				    cw_fault_words(&fault).text);
	return true;
}

/* A build has either one width of reference, or both and chooses as it starts. IBM's Java 8 spells the flag its way. */
static bool has_compressed_references(const struct cw_j9 *j9, struct cw_fault *fault)
{
	if (!cw_j9_flag(j9, "MIXED_REFERENCE_MODE"))
		return cw_types_constant(j9->types, "J9VM_GC_COMPRESSED_POINTERS|gc_compressedPointers", fault);
	return cw_ptr_get(j9->vm, "extendedRuntimeFlags2", fault) &
	       cw_types_constant(j9->types, "J9_EXTENDED_RUNTIME2_COMPRESS_OBJECT_REFERENCES", fault);
}

static void learn_encoding(struct cw_j9 *j9, struct cw_fault *fault)
{
	enum { CLASS_ALIGNMENT_IN_EVERY_RELEASE = 256 };

	/* With the VM gone, the place of its J9RAS still tells: only compressed references move it below 4 GiB. */
	bool is_compressed = false;
	if (j9->word == 8)
		is_compressed = cw_failed(fault) ? j9->ras.addr <= UINT32_MAX : has_compressed_references(j9, fault);
	j9->reference_size = is_compressed ? 4 : j9->word;

	/* There is no base, and a class slot is never shifted: classes lie below 4 GiB. */
	uint64_t class_alignment =
		cw_types_constant_or(j9->types, "J9_REQUIRED_CLASS_ALIGNMENT", CLASS_ALIGNMENT_IN_EVERY_RELEASE);
	j9->runtime->encoding = (struct cw_encoding){
		.reference_size = j9->reference_size,
		.reference_shift = is_compressed ? cw_ptr_get(j9->vm, "compressedPointersShift", fault) & 7 : 0,
		.class_size = j9->reference_size,
		.class_flag_bits = class_alignment - 1,
		.monitor_size = j9->reference_size,
	};
	cw_j9_blob_set_slot_width(j9->types, j9->reference_size);
}

/* A name for expressions. `storage` is where the pointer is kept. */
static void add_variable(struct cw_j9 *j9, const char *name, const char *type, struct cw_ptr storage)
{
	const struct cw_type *target = cw_types_find(j9->types, type);
	if (!target || !cw_ptr_is_set(storage))
		return;

	struct cw_field variable = {
		.name = name, .type = cw_type_pointer_to(target), .offset = storage.addr, .is_static = true};
	cw_types_add_variable(j9->types, cw_arena_clone(cw_types_arena(j9->types), &variable, 1, sizeof variable));
}

/* Even if it fails, it sets up what it can: the dump can then still be read by address and type. */
static bool find_vm(struct cw_j9 *j9, uint64_t ras, struct cw_error *why)
{
	struct cw_fault fault = {0};
	j9->ras = cw_j9_ptr(j9, "J9RAS", ras);
	if (cw_ptr_get(j9->ras, "length", &fault) != cw_ptr_target_size(j9->ras))
		cw_fail(&fault, CW_FAULT_CORRUPT, ras, "the type data is of another build");
	j9->vm = cw_j9_ptr(j9, "J9JavaVM", cw_ptr_get(j9->ras, "vm", &fault));
	if (cw_ptr_get(j9->vm, "j9ras", &fault) != ras)
		cw_fail(&fault, CW_FAULT_CORRUPT, j9->vm.addr, "the VM does not point back to its J9RAS");

	learn_encoding(j9, &fault);
	j9->extensions = cw_ptr_cast(cw_ptr_follow(j9->vm, "gcExtensions"), "MM_GCExtensions");
	cw_j9_learn_collection(j9);

	add_variable(j9, "vm", "J9JavaVM", cw_ptr_member(j9->ras, "vm"));
	add_variable(j9, "ras", "J9RAS", cw_ptr_member(j9->vm, "j9ras"));
	add_variable(j9, "gc", "MM_GCExtensions", cw_ptr_member(j9->vm, "gcExtensions"));

	if (cw_failed(&fault))
		return cw_error_set(why, CW_FAILED,
				    "this is an OpenJ9 core, but the VM's own structures are unreadable (%s); what is "
				    "left can be read by address and type",
				    cw_fault_words(&fault).text);
	return true;
}

static void destroy_vm(void *state)
{
	struct cw_j9 *j9 = state;
	cw_j9_collection_destroy(j9->collection);
	cw_dump_close(j9->donor);
	free(j9);
}

static enum cw_attach explain_missing_ras(const struct cw_dump *dump, struct cw_error *why)
{
	const char *library = vm_library(dump);
	if (!library) {
		cw_error_set(why, CW_FAILED, "OpenJ9: no libj9vm, and no J9VMRAS eyecatcher");
		return CW_ATTACH_ABSENT;
	}
	cw_error_set(why, CW_FAILED, "%s is loaded, but the VM's J9RAS block is not in the core", library);
	return CW_ATTACH_LOST;
}

static const struct cw_runtime_ops ops = {
	.name = "openj9",
	.title = "OpenJ9",

	.facts = cw_j9_facts,
	.classes = &cw_j9_class_ops,
	.heap = &cw_j9_heap_ops,
	.anatomy = &cw_j9_anatomy_ops,
	.threads = &cw_j9_thread_ops,
	.roots = &cw_j9_root_ops,
	.memory = &cw_j9_memory_ops,
	.limits = &cw_j9_limit_ops,
};

enum cw_attach cw_openj9_attach(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *why)
{
	const struct cw_dump *dump = runtime->dump;
	uint64_t ras;
	if (!find_ras(dump, &ras))
		return explain_missing_ras(dump, why);

	/* Even a lost VM keeps its state, for the types read from the donor. */
	struct cw_j9 *j9 = cw_alloc(1, sizeof *j9);
	*j9 = (struct cw_j9){.runtime = runtime, .dump = dump, .types = runtime->types, .word = dump->word_size};
	runtime->vm = j9;
	runtime->destroy_vm = destroy_vm;

	if (dump->settings->types) {
		j9->donor = cw_dump_open(dump->settings->types, dump->settings, job, why);
		if (!j9->donor)
			return CW_ATTACH_LOST;
	}
	if (!load_types(j9, ras, why) || !find_vm(j9, ras, why))
		return CW_ATTACH_LOST;

	runtime->ops = &ops;
	return CW_ATTACH_DONE;
}

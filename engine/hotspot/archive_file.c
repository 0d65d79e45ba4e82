/* A CDS archive file by itself, and whether it is sound. The checks are those of cds/filemap.cpp. */
#include <inttypes.h>
#include <zlib.h>

#include "dump/mapping.h"
#include "dump/scan.h"
#include "hotspot/cds.h"
#include "native/dwarf_types.h"
#include "vm/extent_ops.h"
#include "vm/threads.h"

/* False if the file does not start as an archive does (include/cds.h). */
static bool read_version(const char *path, uint32_t *version)
{
	struct {
		uint32_t magic, checksum, version;
	} start = {0};

	struct cw_mapping *file = cw_mapping_open(path);
	if (file && file->size >= sizeof start)
		memcpy(&start, file->bytes, sizeof start);
	cw_mapping_destroy(file);

	*version = start.version;
	return cw_hs_is_archive_magic(start.magic);
}

bool cw_hotspot_is_archive(const char *path)
{
	uint32_t version;
	return read_version(path, &version);
}

static const char *path_beside(struct cw_arena *arena, const char *path, const char *name)
{
	int folder_length = (int)(cw_base_name(path) - path);
	return cw_arena_format(arena, "%.*s%s", folder_length, path, name);
}

struct check {
	const char *key, *detail;
	bool holds;
	/* For the damage log, if it does not hold. */
	uint64_t addr;
	const char *failure;
};

static void add_check(struct cw_facts *facts, struct check check)
{
	cw_facts_add(facts, check.key, NULL, check.holds ? "holds" : "fails")->detail = check.detail;
	if (!check.holds)
		cw_damage_note(&facts->damage, "CDS archive",
			       &(struct cw_fault){CW_FAULT_CORRUPT, check.addr, check.failure});
}

static void check_version(const struct cw_hs *hs, const struct cw_hs_archive *archive, struct cw_facts *facts)
{
	/* A dynamic archive's header extends the static one's (cds/dynamicArchive.hpp). */
	uint64_t static_size = cw_ptr_target_size(archive->header);
	bool is_dynamic = archive->magic == CW_HS_DYNAMIC_MAGIC;
	struct check check = {
		.key = "version_check",
		.detail = "judged by the header's size alone",
		.holds = is_dynamic ? archive->header_size > static_size : archive->header_size == static_size,
		.addr = archive->header.addr,
		.failure = "a format that is not this libjvm.so's",
	};

	/* The library does not export the version that it wants, but its JDK's own archive has it. */
	uint32_t wanted;
	if (read_version(path_beside(&facts->arena, hs->library->path, "classes.jsa"), &wanted)) {
		check.holds = check.holds && wanted == archive->version;
		check.detail = cw_arena_format(&facts->arena, "%" PRIu32 ", and the JDK's own archive has %" PRIu32,
					       archive->version, wanted);
	}
	add_check(facts, check);
}

static bool has_checksum(const struct cw_dump *dump, uint64_t addr, uint64_t size, uint32_t checksum)
{
	const uint8_t *bytes = cw_read_in_place(dump, addr, size, CW_IGNORE_FAULT);
	return bytes && crc32_z(0, bytes, size) == checksum;
}

static void check_sums(const struct cw_dump *dump, const struct cw_hs_archive *archive, struct cw_facts *facts)
{
	uint64_t summed = archive->header.addr + archive->summed_from;
	struct check header = {
		.key = "header_crc_check",
		.detail = "the header's checksum",
		.holds = has_checksum(dump, summed, archive->header_size - archive->summed_from, archive->checksum),
		.addr = archive->header.addr,
		.failure = "a header that does not match its checksum",
	};
	add_check(facts, header);

	for (size_t i = 0; i < archive->region_count; i++) {
		const struct cw_hs_archive_region *region = &archive->regions[i];
		struct check check = {
			.key = cw_arena_format(&facts->arena, "%s_crc_check", region->name),
			.detail = "the region's checksum",
			.holds = has_checksum(dump, region->addr, region->used, region->checksum),
			.addr = region->addr,
			.failure = "a region that is cut off or does not match its checksum",
		};
		add_check(facts, check);
	}
}

/* The header has the VM's description of itself, whose end is replaced by a hash if it is long (get_header_version). */
static void check_identity(const struct cw_hs *hs, const struct cw_hs_archive *archive, struct cw_facts *facts,
			   struct cw_job *job)
{
	enum { IDENTITY_SIZE = 256, HASH_SIZE = 9, TOO_SHORT_TO_TELL = 16 };
	const struct cw_type *full_header = cw_dwarf_module_type(hs->runtime, hs->library, "FileMapHeader", job);
	const struct cw_field *field = cw_type_field(full_header, "_jvm_ident");
	if (!field) {
		cw_facts_add(facts, "identity_check", NULL, "not checked")->detail =
			"only the DWARF of libjvm.so gives its place";
		return;
	}

	uint64_t addr = archive->header.addr + field->offset;
	const char *identity =
		cw_or_empty(cw_read_string(hs->dump, addr, IDENTITY_SIZE, &facts->arena, CW_IGNORE_FAULT));
	struct cw_pattern pattern = {
		.bytes = (const uint8_t *)identity,
		.size = strnlen(identity, IDENTITY_SIZE - HASH_SIZE),
		.alignment = 1,
	};

	uint64_t found;
	struct check check = {
		.key = "identity_check",
		.detail = identity,
		.holds = pattern.size > TOO_SHORT_TO_TELL && cw_scan_first(hs->donor, &pattern, 0, UINT64_MAX, &found),
		.addr = addr,
		.failure = "made by another build of the VM",
	};
	add_check(facts, check);
}

static void add_checks(const struct cw_hs *hs, struct cw_facts *facts, struct cw_job *job)
{
	struct cw_hs_archive archive;
	cw_hs_read_archive(hs, &archive);

	/* With any other magic number the file would not have been opened as an archive. */
	const char *kind = archive.magic == CW_HS_DYNAMIC_MAGIC ? "a dynamic archive" : "a static archive";
	add_check(facts, (struct check){.key = "magic_check", .detail = kind, .holds = true});

	check_version(hs, &archive, facts);
	check_sums(hs->dump, &archive, facts);
	check_identity(hs, &archive, facts, job);
}

static bool list_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		       struct cw_error *error)
{
	const struct cw_hs *hs = runtime->vm;
	if (list != CW_FACTS_VM && list != CW_FACTS_ARCHIVE)
		return cw_runtime_lacks(runtime, "such list", error);
	if (list == CW_FACTS_ARCHIVE && !cw_hs_list_archive(hs, facts, error))
		return false;

	cw_facts_add(facts, "libjvm", NULL, "%s", hs->library->path)->detail = "gives the layout";
	add_checks(hs, facts, job);
	return true;
}

static void load_no_threads(struct cw_runtime *runtime, struct cw_threads *threads)
{
	(void)runtime, (void)threads;
}

static void find_cause(struct cw_runtime *runtime, struct cw_cause *cause)
{
	(void)runtime;
	cause->detail = "This is a CDS archive, not a core";
}

static void report_areas(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			 struct cw_damage_log *damage)
{
	(void)damage;
	cw_hs_report_archive(runtime->vm, visitor);
}

static void report_no_details(struct cw_runtime *runtime, const struct cw_extent_visitor *visitor,
			      struct cw_damage_log *damage, struct cw_job *job)
{
	(void)runtime, (void)visitor, (void)damage, (void)job;
}

static const struct cw_runtime_ops archive_ops = {
	.name = "hotspot",
	.title = "HotSpot CDS archive",
	.facts = list_facts,
	.threads = &(const struct cw_thread_ops){.load = load_no_threads, .cause = find_cause},
	.memory = &(const struct cw_memory_ops){.areas = report_areas, .details = report_no_details},
};

bool cw_hs_attach_archive(struct cw_hs *hs, struct cw_error *why)
{
	const struct cw_settings *settings = hs->dump->settings;
	const char *path = settings->libjvm ? settings->libjvm : path_beside(&hs->arena, hs->dump->path, "libjvm.so");
	hs->donor = cw_hs_open_library_image(path, settings, why);
	if (!hs->donor)
		return false;

	struct cw_fault fault = {0};
	hs->library = cw_module_create(hs->donor, CW_HS_ARCHIVE_BASE, path);
	if (!hs->library || !cw_hs_load_structs(hs->types, hs->library, 0, &hs->runtime->damage, &fault))
		return cw_error_set(why, CW_FAILED, "the type tables of %s cannot be read from the file (%s)", path,
				    cw_fault_words(&fault).text);
	if (!cw_member_offset(cw_member_find(hs->types, "FileMapHeader", "_regions[0]|_space[0]"), &fault))
		return cw_error_set(why, CW_FAILED, "%s does not give the layout of CDS archives", path);

	hs->runtime->ops = &archive_ops;
	return true;
}

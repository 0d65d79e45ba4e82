/* A CDS archive file by itself, and whether it is sound. */
#include <inttypes.h>
#include <zlib.h>

#include "dump/mapping.h"
#include "dump/scan.h"
#include "hotspot/cds.h"
#include "native/dwarf_types.h"
#include "vm/extents.h"
#include "vm/threads.h"

enum { IDENTITY_SIZE = 256 };

/* 0 if the file does not start as an archive does. */
static uint32_t version_of(const char *path)
{
	uint32_t start[3] = {0};
	struct cw_mapping *file = cw_mapping_open(path);
	if (file && file->size >= sizeof start)
		memcpy(start, file->bytes, sizeof start);
	cw_mapping_destroy(file);
	return start[0] == CW_HS_STATIC_MAGIC || start[0] == CW_HS_DYNAMIC_MAGIC ? start[2] | !start[2] : 0;
}

bool cw_hotspot_is_archive(const char *path)
{
	return version_of(path);
}

static const char *beside(struct cw_arena *arena, const char *path, const char *name)
{
	return cw_arena_format(arena, "%.*s%s", (int)(cw_base_name(path) - path), path, name);
}

static void add_check(struct cw_facts *facts, const char *key, bool holds, uint64_t addr, const char *detail,
		      const char *failure)
{
	cw_facts_add(facts, key, NULL, holds ? "holds" : "fails")->detail = detail;
	if (!holds)
		cw_damage_note(&facts->damage, "CDS archive", &(struct cw_fault){CW_FAULT_CORRUPT, addr, failure});
}

static bool sums_to(const struct cw_dump *dump, uint64_t addr, uint64_t size, uint32_t checksum)
{
	const uint8_t *bytes = cw_read_in_place(dump, addr, size, CW_IGNORE_FAULT);
	return bytes && crc32_z(0, bytes, size) == checksum;
}

static void check_version(const struct cw_hs *hs, const struct cw_hs_archive *archive, struct cw_facts *facts)
{
	/* The library does not export the version that it wants, but its JDK's own archive has it. */
	uint32_t wanted = version_of(beside(&facts->arena, hs->library->path, "classes.jsa"));
	uint64_t size = cw_ptr_target_size(archive->header);
	bool fits = archive->magic == CW_HS_DYNAMIC_MAGIC ? archive->header_size > size : archive->header_size == size;
	add_check(facts, "version_check", fits && (!wanted || wanted == archive->version), archive->header.addr,
		  wanted ? cw_arena_format(&facts->arena, "%" PRIu32 ", and the JDK's own archive has %" PRIu32,
					   archive->version, wanted)
			 : "judged by the header's size alone",
		  "a format that is not this libjvm.so's");
}

static void check_identity(const struct cw_hs *hs, const struct cw_hs_archive *archive, struct cw_facts *facts,
			   struct cw_job *job)
{
	enum { LONGEST_UNHASHED = IDENTITY_SIZE - 9 };
	const struct cw_type *full = cw_dwarf_module_type(hs->runtime, hs->library, "FileMapHeader", job);
	const struct cw_field *field = cw_type_field(full, "_jvm_ident");
	uint64_t addr = field ? archive->header.addr + field->offset : 0, found;
	const char *identity =
		addr ? cw_read_string(hs->dump, addr, IDENTITY_SIZE, &facts->arena, CW_IGNORE_FAULT) : NULL;
	if (!field) {
		cw_facts_add(facts, "identity_check", NULL, "not checked")->detail =
			"only the DWARF of libjvm.so gives its place";
		return;
	}
	struct cw_pattern pattern = {(const uint8_t *)identity, identity ? strnlen(identity, LONGEST_UNHASHED) : 0, 1};
	add_check(facts, "identity_check",
		  pattern.size > 16 && cw_scan_first(hs->donor, &pattern, 0, UINT64_MAX, &found), addr,
		  cw_or_empty(identity), "made by another build of the VM");
}

static void add_checks(const struct cw_hs *hs, struct cw_facts *facts, struct cw_job *job)
{
	struct cw_hs_archive archive;
	cw_hs_read_archive(hs, &archive);
	add_check(facts, "magic_check", true, 0,
		  archive.magic == CW_HS_DYNAMIC_MAGIC ? "a dynamic archive" : "a static archive", NULL);
	check_version(hs, &archive, facts);
	add_check(facts, "header_crc_check",
		  sums_to(hs->dump, archive.header.addr + archive.summed_from,
			  archive.header_size - archive.summed_from, archive.checksum),
		  archive.header.addr, "the header's checksum", "a header that does not match its checksum");
	for (const struct cw_hs_archive_region *region = archive.regions;
	     region < archive.regions + archive.region_count; region++)
		add_check(facts, cw_arena_format(&facts->arena, "%s_crc_check", region->name),
			  sums_to(hs->dump, region->addr, region->used, region->checksum), region->addr,
			  "the region's checksum", "a region that is cut off or does not match its checksum");
	check_identity(hs, &archive, facts, job);
}

static bool facts_of(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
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

bool cw_hs_attach_archive(struct cw_hs *hs, struct cw_error *why)
{
	static const struct cw_thread_ops threads = {.load = load_no_threads, .cause = find_cause};
	static const struct cw_memory_ops memory = {.areas = report_areas, .details = report_no_details};
	static const struct cw_runtime_ops ops = {"hotspot", "HotSpot CDS archive", facts_of, .threads = &threads,
						  .memory = &memory};
	const struct cw_settings *settings = hs->dump->settings;
	const char *path = settings->libjvm ? settings->libjvm : beside(&hs->arena, hs->dump->path, "libjvm.so");
	struct cw_fault fault = {0};
	if (!(hs->donor = cw_hs_open_library_image(path, settings, why)))
		return false;
	hs->library = cw_module_create(hs->donor, CW_HS_ARCHIVE_BASE, path);
	if (!hs->library || !cw_hs_load_structs(hs->types, hs->library, 0, &hs->runtime->damage, &fault))
		return cw_error_set(why, CW_FAILED, "the type tables of %s cannot be read from the file (%s)", path,
				    cw_fault_words(&fault).text);
	if (!cw_member_offset(cw_member_find(hs->types, "FileMapHeader", "_regions[0]|_space[0]"), &fault))
		return cw_error_set(why, CW_FAILED, "%s does not give the layout of CDS archives", path);
	hs->runtime->ops = &ops;
	return true;
}

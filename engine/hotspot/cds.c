#include "hotspot/cds.h"

#include <inttypes.h>

#include "dump/mapped_files.h"

/* The start of the header is a published interface of the JDK (cds.h); the rest comes from the type data. */
enum { CHECKSUM_AT = 4, VERSION_AT = 8, HEADER_SIZE_AT = 12, FIRST_WITH_HEADER_SIZE = 13, PAGE = 4096 };

static const char *region_name(size_t index, bool has_code_region, bool has_many_heaps)
{
	static const char *const old[] = {"mc", "rw", "ro", "md", "od"}, *const names[] = {"rw", "ro", "bitmap",
											   "heap"};
	if (has_code_region)
		return index < CW_COUNT(old) ? old[index] : "heap";
	return index < CW_COUNT(names) ? names[index] : has_many_heaps ? "heap" : "code";
}

/* How many there are is not exported, so the list ends where the entries stop making sense. */
static void read_regions(const struct cw_hs *hs, struct cw_hs_archive *archive)
{
	struct cw_ptr entry = cw_ptr_member(archive->header, "_regions[0]|_space[0]");
	bool is_old = cw_ptr_has(entry, "_addr._base");
	for (size_t i = 0; i < CW_HS_MOST_ARCHIVE_REGIONS && cw_ptr_check(entry, &archive->fault);
	     i++, entry = cw_ptr_add(entry, 1)) {
		struct cw_ptr used = cw_ptr_member(entry, "_used");
		struct cw_hs_archive_region region = {
			.name = region_name(i, is_old, cw_ptr_has(archive->header, "_space[0]")),
			.entry = entry.addr,
			.addr = cw_ptr_get(entry, "_mapped_base|_addr._base", &archive->fault),
			.file_offset = cw_ptr_word_at(used, -2 * (int64_t)hs->word, &archive->fault),
			.used = cw_ptr_value(used, &archive->fault),
			.checksum = cw_ptr_int_at(entry, 0, &archive->fault),
		};
		if (cw_failed(&archive->fault) || region.file_offset % PAGE || region.file_offset > UINT32_MAX ||
		    region.used > UINT32_MAX || (region.used && !region.file_offset)) {
			/* Before the header began with its size, the size followed the regions. */
			uint64_t size = cw_ptr_word_at(entry, 0, &archive->fault);
			if (archive->version < FIRST_WITH_HEADER_SIZE && size > archive->header_size &&
			    size < PAGE * 16)
				archive->header_size = size;
			break;
		}
		region.is_metadata = region.name[0] == 'r';
		if (!hs->dump->is_core)
			region.addr = CW_HS_ARCHIVE_BASE + region.file_offset;
		else if (!cw_dump_segment_at(hs->dump, region.addr))
			region.addr = 0;
		if (region.used)
			archive->regions[archive->region_count++] = region;
	}
}

void cw_hs_read_archive(const struct cw_hs *hs, struct cw_hs_archive *archive)
{
	*archive = (struct cw_hs_archive){0};
	struct cw_ptr info = cw_ptr_load(cw_ptr_static(hs->types, "FileMapInfo", "_current_info"));
	struct cw_ptr header = hs->dump->is_core ? cw_ptr_cast(cw_ptr_follow(info, "_header"), "FileMapHeader")
						 : cw_hs_ptr(hs, "FileMapHeader", CW_HS_ARCHIVE_BASE);
	if (hs->dump->is_core && cw_ptr_is_null(info))
		return;
	archive->magic = cw_ptr_int_at(header, 0, &archive->fault);
	if (archive->magic != CW_HS_STATIC_MAGIC && archive->magic != CW_HS_DYNAMIC_MAGIC && hs->dump->is_core)
		return;
	archive->header = header;
	archive->checksum = cw_ptr_int_at(header, CHECKSUM_AT, &archive->fault);
	archive->version = cw_ptr_int_at(header, VERSION_AT, &archive->fault);
	archive->header_size = archive->version >= FIRST_WITH_HEADER_SIZE
				       ? (uint32_t)cw_ptr_int_at(header, HEADER_SIZE_AT, &archive->fault)
				       : cw_ptr_target_size(header);
	archive->summed_from = archive->version >= FIRST_WITH_HEADER_SIZE ? HEADER_SIZE_AT + 4 : VERSION_AT;
	read_regions(hs, archive);
}

bool cw_hs_describes_archives(const struct cw_hs *hs)
{
	return cw_hs_should_have(hs, "FileMapInfo", "_current_info", CW_HS_FROM(17));
}

const struct cw_hs_archive_region *cw_hs_archive_classes(const struct cw_hs_archive *archive)
{
	for (size_t i = 0; i < archive->region_count; i++)
		if (archive->regions[i].addr && archive->regions[i].is_metadata)
			return &archive->regions[i];
	return NULL;
}

bool cw_hs_archive_holds(const struct cw_hs_archive *archive, uint64_t addr)
{
	for (const struct cw_hs_archive_region *region = archive->regions;
	     region < archive->regions + archive->region_count; region++)
		if (region->addr && region->is_metadata && addr - region->addr < region->used)
			return true;
	return false;
}

static const char *path_of(const struct cw_hs *hs, const struct cw_hs_archive *archive)
{
	for (size_t i = 0; i < archive->region_count; i++) {
		const struct cw_segment *segment = cw_dump_segment_at(hs->dump, archive->regions[i].addr);
		if (segment && segment->path)
			return segment->path;
	}
	return NULL;
}

void cw_hs_vouch_for_archive(const struct cw_hs *hs)
{
	struct cw_hs_archive archive;
	uint8_t start[HEADER_SIZE_AT];
	cw_hs_read_archive(hs, &archive);
	const char *path = path_of(hs, &archive);
	if (path && cw_ptr_bytes_at(archive.header, 0, start, sizeof start, CW_IGNORE_FAULT))
		cw_mapped_file_vouch(hs->dump, path, start, sizeof start);
}

bool cw_hs_list_archive(const struct cw_hs *hs, struct cw_facts *facts, struct cw_error *error)
{
	struct cw_hs_archive archive;
	cw_hs_read_archive(hs, &archive);
	if (!cw_ptr_is_set(archive.header))
		return archive.fault.kind == CW_FAULT_NO_TYPE
			       ? cw_error_set(error, CW_FAILED, "this JDK does not export the layout of CDS archives")
		       : cw_failed(&archive.fault)
			       ? cw_error_from_fault(error, "the CDS header", &archive.fault)
			       : cw_error_set(error, CW_FAILED, "this VM had no CDS archive mapped");
	const char *path = hs->dump->is_core ? path_of(hs, &archive) : hs->dump->path;
	if (path)
		cw_facts_add(facts, "file", NULL, "%s", path);
	struct cw_fact *fact = cw_facts_add(facts, "header", NULL, "0x%" PRIx64, archive.header.addr);
	fact->addr = archive.header.addr;
	fact->type = archive.header.type;
	fact->detail = cw_arena_format(&facts->arena, "FileMapHeader, %" PRIu64 " bytes", archive.header_size);
	cw_facts_add(facts, "magic", NULL, "0x%08" PRIx32, archive.magic)->detail =
		archive.magic == CW_HS_DYNAMIC_MAGIC ? "dynamic" : "static";
	cw_facts_add(facts, "version", NULL, "%" PRIu32, archive.version);
	cw_facts_add(facts, "crc", NULL, "0x%08" PRIx32, archive.checksum);
	for (const struct cw_hs_archive_region *region = archive.regions;
	     region < archive.regions + archive.region_count; region++) {
		fact = cw_facts_add(facts, cw_arena_format(&facts->arena, "region %s", region->name), NULL,
				    region->addr ? "0x%" PRIx64 "-0x%" PRIx64 : "not mapped", region->addr,
				    region->addr + region->used);
		fact->addr = region->addr;
		fact->detail =
			cw_arena_format(&facts->arena, "%" PRIu64 " bytes, from offset 0x%" PRIx64 " of the file",
					region->used, region->file_offset);
	}
	cw_damage_note(&facts->damage, "CDS header", &archive.fault);
	return true;
}

void cw_hs_report_archive(const struct cw_hs *hs, const struct cw_extent_visitor *visitor)
{
	struct cw_hs_archive archive;
	cw_hs_read_archive(hs, &archive);
	if (cw_ptr_is_set(archive.header))
		cw_extent_report(visitor,
				 (struct cw_extent){archive.header.addr,
						    archive.header.addr + archive.header.type->size, "structure",
						    .type = archive.header.type},
				 "FileMapHeader");
	for (const struct cw_hs_archive_region *region = archive.regions;
	     region < archive.regions + archive.region_count; region++)
		cw_extent_report(visitor,
				 (struct cw_extent){region->addr, region->addr + region->used, "archive",
						    .use = CW_MEMORY_CLASSES},
				 "CDS archive, %s region", region->name);
}

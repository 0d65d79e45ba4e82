/* The header of a CDS archive: include/cds.h, and FileMapHeader in cds/filemap.hpp. */
#include "hotspot/cds.h"

#include <inttypes.h>

#include "dump/mapped_files.h"

/* The start is a published interface of the JDK (GenericCDSFileMapHeader); the rest comes from the type data. */
enum { MAGIC_AT = 0, CHECKSUM_AT = 4, VERSION_AT = 8, HEADER_SIZE_AT = 12, FIRST_VERSION_WITH_SIZE = 13 };
enum { PAGE = 4096 };

bool cw_hs_describes_archives(const struct cw_hs *hs)
{
	return cw_hs_should_have(hs, "FileMapInfo", "_current_info", CW_HS_FROM(17));
}

/* Regions are known only by their places in the header (memory/metaspaceShared.hpp, later under cds/). */
static const char *region_name(struct cw_ptr header, struct cw_ptr entry, size_t index)
{
	static const char *const up_to_11[] = {"mc", "rw", "ro", "md", "od"};
	static const char *const later[] = {"rw", "ro", "bitmap", "heap"};

	if (cw_ptr_has(entry, "_addr._base"))
		return index < CW_COUNT(up_to_11) ? up_to_11[index] : "heap";
	if (index < CW_COUNT(later))
		return later[index];

	bool has_several_heap_regions = cw_ptr_has(header, "_space[0]");
	return has_several_heap_regions ? "heap" : "code";
}

/* A CDSFileMapRegion starts with its checksum, and has its offset in the file two words before `_used`. */
static struct cw_hs_archive_region read_region(const struct cw_hs *hs, struct cw_ptr entry, struct cw_fault *fault)
{
	struct cw_ptr used = cw_ptr_member(entry, "_used");

	return (struct cw_hs_archive_region){
		.entry = entry.addr,
		.addr = cw_ptr_get(entry, "_mapped_base|_addr._base", fault),
		.file_offset = cw_ptr_word_at(used, -2 * (int64_t)hs->word, fault),
		.used = cw_ptr_value(used, fault),
		.checksum = cw_ptr_int_at(entry, 0, fault),
	};
}

static bool is_plausible(const struct cw_hs_archive_region *region)
{
	bool starts_on_a_page = region->file_offset % PAGE == 0;
	bool is_small_enough = region->file_offset <= UINT32_MAX && region->used <= UINT32_MAX;
	bool overlaps_the_header = region->used && !region->file_offset;

	return starts_on_a_page && is_small_enough && !overlaps_the_header;
}

/* After JDK 11, the checksum is followed by an int that says whether the region is read-only. */
static bool has_sound_flag(struct cw_ptr entry, struct cw_fault *fault)
{
	return cw_ptr_has(entry, "_addr._base") || (uint32_t)cw_ptr_int_at(entry, sizeof(int32_t), fault) <= 1;
}

/* Before the header began with its size, the size followed the regions. */
static void read_trailing_size(struct cw_hs_archive *archive, struct cw_ptr after_regions)
{
	enum { LARGEST_HEADER = 16 * PAGE };
	uint64_t size = cw_ptr_word_at(after_regions, 0, &archive->fault);

	if (archive->version < FIRST_VERSION_WITH_SIZE && size > archive->header_size && size < LARGEST_HEADER)
		archive->header_size = size;
}

/* How many there are is not exported, so the list ends where the entries stop making sense. */
static void read_regions(const struct cw_hs *hs, struct cw_hs_archive *archive)
{
	struct cw_ptr first = cw_ptr_member(archive->header, "_regions[0]|_space[0]");
	if (!cw_ptr_check(first, &archive->fault))
		return;

	for (size_t i = 0; i < CW_HS_MOST_ARCHIVE_REGIONS; i++) {
		struct cw_ptr entry = cw_ptr_add(first, (int64_t)i);
		struct cw_hs_archive_region region = read_region(hs, entry, &archive->fault);
		if (cw_failed(&archive->fault) || !is_plausible(&region) || !has_sound_flag(entry, &archive->fault)) {
			read_trailing_size(archive, entry);
			return;
		}

		region.name = region_name(archive->header, entry, i);
		region.is_metadata = strcmp(region.name, "rw") == 0 || strcmp(region.name, "ro") == 0;
		if (!hs->dump->is_core)
			region.addr = CW_HS_ARCHIVE_BASE + region.file_offset;
		else if (!cw_dump_segment_at(hs->dump, region.addr))
			region.addr = 0;
		if (region.used)
			archive->regions[archive->region_count++] = region;
	}
}

static void read_header(const struct cw_hs *hs, struct cw_ptr header, struct cw_hs_archive *archive)
{
	archive->header = header;
	archive->checksum = cw_ptr_int_at(header, CHECKSUM_AT, &archive->fault);
	archive->version = cw_ptr_int_at(header, VERSION_AT, &archive->fault);

	/* FileMapHeader::compute_crc, in cds/filemap.cpp. */
	if (archive->version >= FIRST_VERSION_WITH_SIZE) {
		archive->header_size = (uint32_t)cw_ptr_int_at(header, HEADER_SIZE_AT, &archive->fault);
		archive->summed_from = HEADER_SIZE_AT + sizeof(uint32_t);
	} else {
		archive->header_size = cw_ptr_target_size(header);
		archive->summed_from = VERSION_AT;
	}
	read_regions(hs, archive);
}

void cw_hs_read_archive(const struct cw_hs *hs, struct cw_hs_archive *archive)
{
	*archive = (struct cw_hs_archive){0};
	if (!hs->dump->is_core) {
		struct cw_ptr header = cw_hs_ptr(hs, "FileMapHeader", CW_HS_ARCHIVE_BASE);
		archive->magic = cw_ptr_int_at(header, MAGIC_AT, &archive->fault);
		read_header(hs, header, archive);
		return;
	}

	struct cw_ptr info = cw_ptr_load(cw_ptr_static(hs->types, "FileMapInfo", "_current_info"));
	if (cw_ptr_is_null(info))
		return;

	/* JDK 11 keeps a meaningless header when it has failed to map an archive. */
	struct cw_ptr header = cw_ptr_cast(cw_ptr_follow(info, "_header"), "FileMapHeader");
	archive->magic = cw_ptr_int_at(header, MAGIC_AT, &archive->fault);
	if (cw_hs_is_archive_magic(archive->magic))
		read_header(hs, header, archive);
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
	for (size_t i = 0; i < archive->region_count; i++) {
		const struct cw_hs_archive_region *region = &archive->regions[i];
		if (region->addr && region->is_metadata && addr - region->addr < region->used)
			return true;
	}
	return false;
}

/* NULL if no region is mapped from a file. */
static const char *mapped_path(const struct cw_hs *hs, const struct cw_hs_archive *archive)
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
	cw_hs_read_archive(hs, &archive);

	const char *path = mapped_path(hs, &archive);
	uint8_t start[HEADER_SIZE_AT];
	if (path && cw_ptr_bytes_at(archive.header, 0, start, sizeof start, CW_IGNORE_FAULT))
		cw_mapped_file_vouch(hs->dump, path, start, sizeof start);
}

static bool explain_absence(const struct cw_hs *hs, const struct cw_hs_archive *archive, struct cw_error *error)
{
	if (archive->fault.kind == CW_FAULT_NO_TYPE && !cw_hs_describes_archives(hs))
		return cw_error_set(error, CW_FAILED, "this JDK does not export the layout of CDS archives");
	if (cw_failed(&archive->fault))
		return cw_error_from_fault(error, "the CDS header", &archive->fault);
	return cw_error_set(error, CW_FAILED, "this VM had no CDS archive mapped");
}

static void list_header(const struct cw_hs_archive *archive, struct cw_facts *facts)
{
	struct cw_fact *header = cw_facts_add(facts, "header", NULL, "0x%" PRIx64, archive->header.addr);
	header->addr = archive->header.addr;
	header->type = archive->header.type;
	header->detail = cw_arena_format(&facts->arena, "FileMapHeader, %" PRIu64 " bytes", archive->header_size);

	struct cw_fact *magic = cw_facts_add(facts, "magic", NULL, "0x%08" PRIx32, archive->magic);
	magic->detail = archive->magic == CW_HS_DYNAMIC_MAGIC ? "dynamic" : "static";

	cw_facts_add(facts, "version", NULL, "%" PRIu32, archive->version);
	cw_facts_add(facts, "crc", NULL, "0x%08" PRIx32, archive->checksum);
}

static void list_region(const struct cw_hs_archive_region *region, struct cw_facts *facts)
{
	struct cw_arena *arena = &facts->arena;
	const char *place = "not mapped";
	if (region->addr)
		place = cw_arena_format(arena, "0x%" PRIx64 "-0x%" PRIx64, region->addr, region->addr + region->used);

	struct cw_fact *fact =
		cw_facts_add(facts, cw_arena_format(arena, "region %s", region->name), NULL, "%s", place);
	fact->addr = region->addr;
	fact->detail = cw_arena_format(arena, "%" PRIu64 " bytes, from offset 0x%" PRIx64 " of the file", region->used,
				       region->file_offset);
}

bool cw_hs_list_archive(const struct cw_hs *hs, struct cw_facts *facts, struct cw_error *error)
{
	struct cw_hs_archive archive;
	cw_hs_read_archive(hs, &archive);
	if (!cw_ptr_is_set(archive.header))
		return explain_absence(hs, &archive, error);

	const char *path = hs->dump->is_core ? mapped_path(hs, &archive) : hs->dump->path;
	if (path)
		cw_facts_add(facts, "file", NULL, "%s", path);
	list_header(&archive, facts);
	for (size_t i = 0; i < archive.region_count; i++)
		list_region(&archive.regions[i], facts);

	cw_damage_note(&facts->damage, "CDS header", &archive.fault);
	return true;
}

void cw_hs_report_archive(const struct cw_hs *hs, const struct cw_extent_visitor *visitor)
{
	struct cw_hs_archive archive;
	cw_hs_read_archive(hs, &archive);

	if (cw_ptr_is_set(archive.header)) {
		struct cw_extent header = {
			.low = archive.header.addr,
			.high = archive.header.addr + archive.header.type->size,
			.kind = CW_PLACE_STRUCTURE,
			.type = archive.header.type,
		};
		cw_extent_report(visitor, header, "FileMapHeader");
	}

	for (size_t i = 0; i < archive.region_count; i++) {
		const struct cw_hs_archive_region *region = &archive.regions[i];
		struct cw_extent extent = {
			.low = region->addr,
			.high = region->addr + region->used,
			.kind = CW_PLACE_ARCHIVE,
			.use = CW_MEMORY_CLASSES,
		};
		cw_extent_report(visitor, extent, "CDS archive, %s region", region->name);
	}
}

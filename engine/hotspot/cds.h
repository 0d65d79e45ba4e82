/* CDS archives: the one that a core has mapped, or a file by itself. */
#ifndef CW_HOTSPOT_CDS_H
#define CW_HOTSPOT_CDS_H

#include "hotspot/hotspot.h"
#include "vm/extent_ops.h"

#define CW_HS_STATIC_MAGIC UINT32_C(0xf00baba2)
#define CW_HS_DYNAMIC_MAGIC UINT32_C(0xf00baba8)

static inline bool cw_hs_is_archive_magic(uint32_t magic)
{
	return magic == CW_HS_STATIC_MAGIC || magic == CW_HS_DYNAMIC_MAGIC;
}

/* Where an archive file is placed, since address 0 is null. */
enum { CW_HS_ARCHIVE_BASE = 0x10000000 };
/* NUM_CDS_REGIONS of JDK 11, which has the most (include/cds.h). */
enum { CW_HS_MOST_ARCHIVE_REGIONS = 9 };

struct cw_hs_archive_region {
	const char *name;
	uint64_t entry; /* in the header */
	uint64_t addr;	/* 0 if it is not mapped */
	uint64_t file_offset, used;
	uint32_t checksum;
	bool is_metadata;
};

struct cw_hs_archive {
	struct cw_ptr header; /* not set if there is no archive */
	uint32_t magic, checksum, version;
	uint64_t header_size, summed_from; /* the checksum covers the header from there on */
	struct cw_hs_archive_region regions[CW_HS_MOST_ARCHIVE_REGIONS]; /* those that are not empty */
	size_t region_count;
	struct cw_fault fault;
};

void cw_hs_read_archive(const struct cw_hs *hs, struct cw_hs_archive *archive);
/* False for JDK 8, whose archives have no exported layout. */
bool cw_hs_describes_archives(const struct cw_hs *hs);
/* The mapped region that has the archive's Klasses, or NULL. */
const struct cw_hs_archive_region *cw_hs_archive_classes(const struct cw_hs_archive *archive);
/* Whether `addr` is in its metadata. */
bool cw_hs_archive_holds(const struct cw_hs_archive *archive, uint64_t addr);
/* Lets the archive's file stand in for what the core left out of it, if it has the same header. */
void cw_hs_vouch_for_archive(const struct cw_hs *hs);
bool cw_hs_list_archive(const struct cw_hs *hs, struct cw_facts *facts, struct cw_error *error);

void cw_hs_report_archive(const struct cw_hs *hs, const struct cw_extent_visitor *visitor);

/* archive_file.c */
bool cw_hs_attach_archive(struct cw_hs *hs, struct cw_error *why);
/* library_image.c: a libjvm.so as it would lie in memory, with the constants that its constructors store. */
struct cw_dump *cw_hs_open_library_image(const char *path, const struct cw_settings *settings, struct cw_error *error);

#endif

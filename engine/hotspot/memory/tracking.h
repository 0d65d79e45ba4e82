/*
 * Native memory tracking. None of it is exported: its statics are found by the library's symbols, whose sizes tell how
 * wide its counters are. The headers named are in nmt/, or before JDK 22 in services/.
 */
#ifndef CW_HOTSPOT_MEMORY_TRACKING_H
#define CW_HOTSPOT_MEMORY_TRACKING_H

#include "hotspot/memory/memory.h"

enum cw_hs_tracking_level { CW_HS_TRACKING_OFF, CW_HS_TRACKING_SUMMARY, CW_HS_TRACKING_DETAIL };
/* As the VM was told to. */
enum cw_hs_tracking_level cw_hs_tracking_level(const struct cw_hs *hs, struct cw_fault *fault);

enum { CW_HS_MOST_CATEGORIES = 128, CW_HS_TRACKED_FRAMES = 4 };

struct cw_hs_tracking {
	const struct cw_hs *hs;
	const char *categories[CW_HS_MOST_CATEGORIES]; /* as jcmd names them */
	unsigned category_count;
	uint64_t malloc_summary, mapping_summary;
	uint64_t file_summary;		/* laid out like that of the mappings; or 0 */
	unsigned counter_words;		/* of a MemoryCounter, which starts with a count and a size */
	unsigned mapping_counter_words; /* of a VirtualMemory, which starts with the reserved and committed bytes */
};

/* NULL once it is open; else a sentence that says why not. All text is in the arena. */
const char *cw_hs_open_tracking(const struct cw_hs *hs, struct cw_hs_tracking *tracking, struct cw_arena *arena);

/* The index of the category that is stored at `addr`. */
unsigned cw_hs_tracked_category(const struct cw_hs_tracking *tracking, uint64_t addr, struct cw_fault *fault);

/* One reservation that the VM has recorded. */
struct cw_hs_tracked_region {
	uint64_t low, high, committed;
	uint64_t callers; /* the address of its NativeCallStack */
	unsigned category;
};
typedef CW_VECTOR(struct cw_hs_tracked_region) cw_hs_tracked_regions;
/* Appends them all. What is committed of a stack is what has been touched. */
void cw_hs_list_tracked_regions(const struct cw_hs_tracking *tracking, cw_hs_tracked_regions *regions,
				struct cw_fault *fault);

#endif

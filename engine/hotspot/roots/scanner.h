/*
 * What the readers of HotSpot's roots share. Together they follow the VM's own enumeration, which up to JDK 11 is
 * GenCollectedHeap::process_roots in genCollectedHeap.cpp, and later the threads, the loaders and OopStorageSet.
 */
#ifndef CW_HOTSPOT_ROOTS_SCANNER_H
#define CW_HOTSPOT_ROOTS_SCANNER_H

#include "hotspot/ports/port.h"
#include "hotspot/threads/code.h"
#include "vm/roots.h"

/* Reports references either as roots, or as edges of one class or loader. */
struct cw_hs_scanner {
	const struct cw_hs *hs;
	struct cw_damage_log *damage;

	const struct cw_root_visitor *roots; /* NULL if they are edges */
	struct cw_root pattern;		     /* all of the next root but its slot and target */
	uint64_t colour;		     /* of the plain addresses in the next slots, under ZGC: heap/zgc.h */

	const struct cw_edge_visitor *edges;
	enum cw_via via;
};

void cw_hs_report_object(struct cw_hs_scanner *scanner, uint64_t object, uint64_t slot);
/* A slot outside the heap, which is a whole word even where references are compressed. It may be 0, or hold 0. */
void cw_hs_report_slot(void *scanner, uint64_t slot);
/* A member that is an oop, or a handle to one. */
void cw_hs_report_member(struct cw_hs_scanner *scanner, struct cw_ptr member);

/* classes.c */
void cw_hs_scan_builtin_loaders(struct cw_hs_scanner *scanner);
void cw_hs_scan_loader(struct cw_hs_scanner *scanner, uint64_t loader_data);
void cw_hs_scan_class(struct cw_hs_scanner *scanner, const struct cw_class *class);
/* code.c */
void cw_hs_scan_code(struct cw_hs_scanner *scanner);
/* globals.c */
void cw_hs_scan_globals(struct cw_hs_scanner *scanner);
/* Reports a strong root of the VM itself. One of these heads the references that wait to be enqueued. */
void cw_hs_report_global(struct cw_hs_scanner *scanner, uint64_t slot);
/* relocations.c: appends the references that are operands of a compiled method's instructions. */
typedef CW_VECTOR(struct cw_hs_constant) cw_hs_constants;
void cw_hs_list_operands(const struct cw_hs *hs, const struct cw_hs_blob *blob, cw_hs_constants *constants,
			 struct cw_fault *fault);
/* storages.c, from JDK 11 on */
void cw_hs_scan_storages(struct cw_hs_scanner *scanner);
/* threads.c */
void cw_hs_scan_thread(struct cw_hs_scanner *scanner, const struct cw_thread *thread);

#endif

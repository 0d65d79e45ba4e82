/* The parts of a RAM class: what the VM builds when it loads one (runtime/vm/createramclass.cpp). */
#ifndef CW_OPENJ9_ANATOMY_RAM_H
#define CW_OPENJ9_ANATOMY_RAM_H

#include "openj9/anatomy/rom.h"

/* An entry of the RAM constant pool, as the structure that its type calls for. */
struct cw_ptr cw_j9_ram_constant(const struct cw_j9 *j9, struct cw_ptr ram_class, uint64_t index,
				 struct cw_fault *fault);

/* Rows of references: a member of J9Class, and its count in J9ROMClass. No VM has them all. */
enum { CW_J9_OBJECT_TABLES = 4 };
extern const struct cw_j9_object_table {
	const char *member, *count;
} cw_j9_object_tables[CW_J9_OBJECT_TABLES];

void cw_j9_walk_ram_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault);

#endif

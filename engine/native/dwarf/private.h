/* What the callers of libdwarf share. They build against its release 20210528, and against the API of 0.9 and later. */
#ifndef CW_NATIVE_DWARF_PRIVATE_H
#define CW_NATIVE_DWARF_PRIVATE_H

#include <dwarf.h>
#include <libdwarf.h>

#include "base/alloc.h"
#include "base/scope.h"
#include "base/table.h"
#include "dump/elf_file.h"
#include "native/dwarf_variables.h"

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define CW_HAS_NEW_LIBDWARF 1
#else
#define CW_HAS_NEW_LIBDWARF 0
#define dwarf_dealloc_fde_cie_list dwarf_fde_cie_list_dealloc
#define dwarf_dealloc_ranges dwarf_ranges_dealloc
#endif

/* Added to the offset of an entry in the shared file. The index keeps offsets in pointers, so it must fit one. */
#define CW_IN_SHARED_FILE ((uint64_t)INTPTR_MAX + 1)

struct cw_frame_table {
	Dwarf_Cie *cies;
	Dwarf_Fde *fdes; /* NULL if the file has no such section */
	Dwarf_Signed cie_count, fde_count;
	bool is_loaded;
};

struct cw_dwarf {
	int descriptor;
	Dwarf_Debug debug;
	struct cw_dwarf *shared; /* or NULL */
	uint64_t offset_mark;	 /* CW_IN_SHARED_FILE in the shared file's own handle; else 0 */

	/* Each is filled when first needed. */
	struct cw_frame_table frames[CW_FRAME_SECTION_COUNT];
	Dwarf_Arange *ranges;
	Dwarf_Signed range_count;
	bool are_ranges_loaded;
	cw_addresses units;
	Elf *elf;
	const Elf_Data *raw_entries;	   /* the bytes of .debug_info, from `elf` */
	struct cw_table places;		   /* by pc + 1: deep stacks and many threads ask for the same few */
	struct cw_table scopes, variables; /* likewise */
	struct cw_table functions;	   /* by offset */
	const Elf_Data *raw_lists[2];	   /* .debug_loc and .debug_loclists */
	struct cw_arena arena;
};

enum { CW_DEEPEST_SCOPE = 512 };

/* handle.c: the bytes of a section that libdwarf does not read for us; NULL if there are none. They are kept in
 * `*kept`. */
const Elf_Data *cw_dwarf_section(struct cw_dwarf *dwarf, const char *name, const Elf_Data **kept);
/* Whether the file's byte order is not this machine's. Ask after cw_dwarf_section has given something. */
bool cw_dwarf_is_swapped(const struct cw_dwarf *dwarf);

/* scopes.c */
struct cw_scopes {
	uint64_t unit;		 /* 0 if none holds the instruction */
	const uint64_t *entries; /* the function, and then each inlined call or block inside the one before */
	size_t count;
};
/* Never NULL. */
const struct cw_scopes *cw_dwarf_scopes(struct cw_dwarf *dwarf, uint64_t pc);
/* False for an entry with no code, or with a list of ranges. */
bool cw_dwarf_single_range(Dwarf_Die entry, uint64_t *low, uint64_t *high);
/* The offset or the index, as the attribute's form says, of a list of ranges or locations. */
uint64_t cw_dwarf_list_of(Dwarf_Attribute attribute);

/* location_lists.c: the expression that an attribute gives for `pc`. False if the entry lacks the attribute. */
bool cw_dwarf_expression(struct cw_dwarf *file, Dwarf_Die entry, unsigned name, uint64_t pc,
			 struct cw_dwarf_expression *expression);

/* entries.c. Each that gives an entry gives NULL if there is none, and leaves it to the caller to release. */
Dwarf_Die cw_dwarf_die_at(struct cw_dwarf *dwarf, uint64_t offset);
Dwarf_Die cw_dwarf_first_child(Dwarf_Die parent);
/* Releases `entry`, and gives its next sibling. */
Dwarf_Die cw_dwarf_step(struct cw_dwarf *dwarf, Dwarf_Die entry);
void cw_dwarf_release(Dwarf_Die *entry);
#define CW_SCOPED_DIE CW_SCOPED(cw_dwarf_release)

void cw_dwarf_release_attribute(Dwarf_Attribute *attribute);
#define CW_SCOPED_ATTRIBUTE CW_SCOPED(cw_dwarf_release_attribute)
/* NULL if the entry has none of that name. */
Dwarf_Attribute cw_dwarf_attribute(Dwarf_Die entry, unsigned name);
bool cw_dwarf_has(Dwarf_Die entry, unsigned name);
/* The offset of the entry that an attribute refers to, or 0. `file` is the one that holds `entry`. */
uint64_t cw_dwarf_reference(struct cw_dwarf *file, Dwarf_Die entry, unsigned name);
/* NULL for an entry of a shared file that is missing. */
struct cw_dwarf *cw_dwarf_file_holding(struct cw_dwarf *dwarf, uint64_t offset);

/* Within its own file. */
uint64_t cw_dwarf_offset(Dwarf_Die entry);
unsigned cw_dwarf_tag(Dwarf_Die entry);
unsigned cw_dwarf_form(Dwarf_Attribute attribute);
bool cw_dwarf_number(Dwarf_Attribute attribute, uint64_t *number);
void cw_dwarf_read_entry(struct cw_dwarf *dwarf, Dwarf_Die entry, struct cw_die *die);
/* The offsets of the file's own units. */
const cw_addresses *cw_dwarf_units(struct cw_dwarf *dwarf);

#endif

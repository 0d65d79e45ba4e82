/* All use of libdwarf, as plain values. A handle is for one thread at a time, and its text lives as long as it does. */
#ifndef CW_NATIVE_DWARF_CALLS_H
#define CW_NATIVE_DWARF_CALLS_H

#include "base/job.h"
#include "base/text.h"

struct cw_dwarf;
/* NULL if `path` is NULL or has nothing that libdwarf reads. */
struct cw_dwarf *cw_dwarf_open(const char *path);
void cw_dwarf_close(struct cw_dwarf *dwarf);

/* A debugging entry. Other entries go by their offsets, with 0 for none. */
struct cw_die {
	uint64_t offset;
	unsigned tag;
	const char *name, *linkage_name;
	uint64_t type, origin;
	uint64_t size, encoding, count;
	uint64_t member_offset; /* in bytes */
	uint64_t bit_size, bit_offset, old_bit_offset;
	uint64_t address;
	uint64_t call_file, call_line;
	int64_t value;
	bool is_declaration, has_value, has_old_bit_offset, is_computed;
};

bool cw_dwarf_entry(struct cw_dwarf *dwarf, uint64_t offset, struct cw_die *die);
/* Entries of functions are left out. Returning true goes into the entry's own children, one deeper. */
typedef bool cw_die_visit(void *context, const struct cw_die *die, unsigned depth);
void cw_dwarf_children(struct cw_dwarf *dwarf, uint64_t offset, cw_die_visit *visit, void *context);
/* The children of every unit. False if cancelled. */
bool cw_dwarf_walk(struct cw_dwarf *dwarf, cw_die_visit *visit, void *context, struct cw_job *job);

struct cw_source_place {
	const char
		*inlined; /* the function, mangled; NULL for the last place, which is in the one that has the frame */
	const char *file; /* NULL if unknown */
	int line;	  /* -1 if unknown */
};
/* Where in the source the instruction is, innermost first: one place, and one before it for each inlined call. */
const struct cw_source_place *cw_dwarf_places(struct cw_dwarf *dwarf, uint64_t pc);

struct cw_unwind_rule {
	enum { CW_RULE_SAME, CW_RULE_UNDEFINED, CW_RULE_SAVED, CW_RULE_REGISTER, CW_RULE_EXPRESSION } kind;
	unsigned from; /* a register */
	int64_t offset;
};
/* From .eh_frame: the frame's address, and where the caller's first `count` registers are. */
bool cw_dwarf_unwind_rules(struct cw_dwarf *dwarf, uint64_t pc, struct cw_unwind_rule *frame,
			   struct cw_unwind_rule *registers, unsigned count);

#endif

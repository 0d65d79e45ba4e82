/*
 * All use of libdwarf, as plain values; the code is in dwarf/. A handle is for one thread at a time, and the text and
 * bytes that it gives live as long as it does.
 */
#ifndef CW_NATIVE_DWARF_CALLS_H
#define CW_NATIVE_DWARF_CALLS_H

#include "base/job.h"
#include "base/text.h"

struct cw_dwarf;
/* NULL if `path` is NULL or has nothing that libdwarf reads. */
struct cw_dwarf *cw_dwarf_open(const char *path);
/* The same for an open file, of whose descriptor it keeps a duplicate. */
struct cw_dwarf *cw_dwarf_open_descriptor(int descriptor);
/* Adds the file into which dwz moved what several debug files share. `path` may be NULL. */
void cw_dwarf_add_shared_file(struct cw_dwarf *dwarf, const char *path);
/* `dwarf` may be NULL. */
void cw_dwarf_close(struct cw_dwarf *dwarf);

/* A debugging entry. Other entries go by their offsets, with 0 for none; those in the shared file have a bit added. */
struct cw_die {
	uint64_t offset;
	unsigned tag;
	const char *name, *linkage_name;
	uint64_t type;
	uint64_t origin; /* the declaration that it completes, or the unit that it imports */
	uint64_t size, encoding, count;
	uint64_t member_offset; /* in bytes */
	uint64_t bit_size, bit_offset, old_bit_offset;
	uint64_t address;
	uint64_t line; /* of its declaration */
	uint64_t call_file, call_line;
	int64_t value;
	bool is_declaration, is_artificial, has_value, has_old_bit_offset;
	bool is_computed; /* a member whose place only an expression gives, such as a virtual base class */
};

bool cw_dwarf_entry(struct cw_dwarf *dwarf, uint64_t offset, struct cw_die *die);
/* Entries of functions are left out. Returning true goes into the entry's own children, one deeper. */
typedef bool cw_die_visit(void *context, const struct cw_die *die, unsigned depth);
void cw_dwarf_children(struct cw_dwarf *dwarf, uint64_t offset, cw_die_visit *visit, void *context);
/* The children of every unit, and of those that they import from the shared file. False if cancelled. */
bool cw_dwarf_walk(struct cw_dwarf *dwarf, cw_die_visit *visit, void *context, struct cw_job *job);

struct cw_source_place {
	/* The function, mangled; NULL for the last place, which is in the one that has the frame. */
	const char *inlined;
	const char *file; /* NULL if unknown */
	int line;	  /* -1 if unknown */
};
/* Where in the source the instruction is, innermost first: one place, and one before it for each inlined call. */
const struct cw_source_place *cw_dwarf_places(struct cw_dwarf *dwarf, uint64_t pc);

/* How to get one value of the caller's (DWARF 5, 6.4.1). "The frame" is the canonical frame address. */
struct cw_unwind_rule {
	enum {
		CW_RULE_SAME,
		CW_RULE_UNDEFINED,
		CW_RULE_REGISTER,   /* the register `from`, plus `offset` */
		CW_RULE_FRAME,	    /* the frame, plus `offset` */
		CW_RULE_EXPRESSION, /* what `expression` computes */
	} kind;
	bool is_address; /* that is not the value, but where it was saved */
	unsigned from;
	int64_t offset;
	const uint8_t *expression;
	uint64_t expression_size;
};

enum { CW_MOST_UNWIND_RULES = 64 };

/* The rules that hold at one instruction. */
struct cw_unwind_row {
	struct cw_unwind_rule frame, return_address, registers[CW_MOST_UNWIND_RULES];
	bool is_signal_frame;	       /* the caller did not call, but was interrupted */
	uint64_t function_pc, next_pc; /* where the function's first rules start, and its next ones; 0 after the last */
};

enum cw_frame_section { CW_EH_FRAME, CW_DEBUG_FRAME, CW_FRAME_SECTION_COUNT };

bool cw_dwarf_has_frames(struct cw_dwarf *dwarf, enum cw_frame_section section);
/* Fills in the rules of the first `register_count` registers. False if the section does not cover `pc`. */
bool cw_dwarf_unwind_row(struct cw_dwarf *dwarf, enum cw_frame_section section, uint64_t pc, unsigned register_count,
			 struct cw_unwind_row *row);

#endif

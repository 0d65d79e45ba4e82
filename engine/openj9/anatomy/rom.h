/* The parts of a ROM class. */
#ifndef CW_OPENJ9_ANATOMY_ROM_H
#define CW_OPENJ9_ANATOMY_ROM_H

#include "openj9/fields.h"
#include "vm/bytecode.h"

enum { CW_J9_METHOD_BLOCKS = 5, CW_J9_CONSTANT_SIZE = 8 };

/* A J9ROMMethod and the optional parts that follow it: the address of each, or 0. */
struct cw_j9_rom_method {
	uint64_t addr, end;
	uint32_t modifiers;
	uint64_t code, code_size;
	uint64_t extended_modifiers, signature, exceptions;
	uint64_t annotations[CW_J9_METHOD_BLOCKS]; /* of the method, parameters and default; then types, in method and
						      code */
	uint64_t debug_slot, debug;		   /* the same if the information is inline */
	uint64_t stack_map, parameters;
};
struct cw_j9_rom_method cw_j9_rom_method_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* A J9MethodDebugInfo, as the places of its two tables. */
struct cw_j9_debug {
	uint64_t lines, lines_size, line_count;
	uint64_t variables, variable_count;
};
struct cw_j9_debug cw_j9_debug_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* Entries are steps from the one before, so start as `{0}`. */
struct cw_j9_variable {
	int32_t slot, start, length;
	uint64_t names; /* self-relative pointers to the name, the signature and perhaps a generic signature */
	bool has_generic;
};
void cw_j9_next_line(struct cw_cursor *cursor, struct cw_line *line);
void cw_j9_next_variable(struct cw_cursor *cursor, struct cw_j9_variable *variable);

/* The J9CPTYPE_ name of an entry's type, without the prefix; "UNUSED" if it has none. */
const char *cw_j9_constant_type(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index,
				struct cw_fault *fault);
/* Sets `constant` and `descriptor`, or `fault`, from an entry of the constant pool. */
void cw_j9_constant(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_instruction *into,
		    struct cw_arena *arena);
/* The address of a self-relative pointer in the optional information; 0 if the class lacks that part. */
uint64_t cw_j9_optional_slot(struct cw_ptr rom_class, uint64_t flag, struct cw_fault *fault);

extern const struct cw_dialect cw_j9_dialect;
void cw_j9_walk_rom_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault);
void cw_j9_walk_ram_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault);

#endif

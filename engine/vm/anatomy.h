/*
 * The inside of a class as its VM keeps it: every slot, and the methods with their tables.
 *
 * These functions may be called from several threads at once. A class must be one of the same session's model. Text is
 * raw, as the dump had it. Faults are sticky (base/fault.h).
 */
#ifndef CW_VM_ANATOMY_H
#define CW_VM_ANATOMY_H

#include "model/classes.h"
#include "vm/slots.h"

struct cw_runtime;

enum cw_class_part {
	CW_CLASS_RAM, /* what the VM builds at run time: J9Class or Klass, with their tables */
	CW_CLASS_ROM, /* what came from the class file: J9ROMClass, or constant pool, fields and methods */
};

/*
 * Reports the slots of one part of a class in order of address, with sections before what they hold and padding filled
 * in. A class that lacks the part has none. Nothing is left to free.
 *
 * If something cannot be read, the rest is still reported and the cause goes to `damage`, which is the caller's and may
 * be NULL. It returns false, with `error` set unless that is NULL, only if the dump has no JVM.
 */
bool cw_class_walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		   const struct cw_slot_visitor *visitor, struct cw_damage_log *damage, struct cw_error *error);

/*
 * Appends the addresses of the methods that the class itself declares to `methods`, which the caller frees with
 * CW_VECTOR_DEINIT. With a fault, some may be missing.
 */
void cw_class_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
		      struct cw_fault *fault);

/*
 * Reads the J9Method or Method at `addr`. Its text goes into the caller's arena, and lives as long as that. A method
 * that an agent has replaced keeps its own code and tables, and belongs to the class as that is now.
 *
 * False, with a fault and a zeroed `method`, if no method can be read there.
 */
bool cw_method_at(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		  struct cw_fault *fault);

/* In this and the next two, a place in the code is a distance in bytes from its start. */
struct cw_line {
	uint32_t pc, line;
};

struct cw_local_variable {
	const char *name, *signature;
	uint32_t slot, start, length;
};

/* An exception thrown in [start, end) goes to `target`. */
struct cw_handler {
	uint32_t start, end, target;
};

/* The tables that go with a method's bytecode; each is empty if the class was compiled without it. Starts as `{0}`. */
struct cw_method_tables {
	CW_VECTOR(struct cw_line) lines;
	CW_VECTOR(struct cw_local_variable) locals;
	CW_VECTOR(struct cw_handler) handlers;
	struct cw_arena arena; /* holds the text */
	struct cw_fault fault; /* set if a table is incomplete */
};
enum cw_method_table { CW_TABLE_LINES = 1, CW_TABLE_LOCALS = 2, CW_TABLE_HANDLERS = 4 };

/* Fills in those that `wanted`, a set of cw_method_table, names. The caller owns `tables`, even if it has a fault. */
void cw_method_tables_read(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
			   struct cw_method_tables *tables);
/* Frees the tables and their text. */
void cw_method_tables_deinit(struct cw_method_tables *tables);

/* The source line of the instruction at `pc`; -1 if the tables do not tell. */
int cw_line_at(const struct cw_method_tables *tables, uint32_t pc);
/* The variable in that slot at `pc`, which lives as long as the tables; NULL if there is none. */
const struct cw_local_variable *cw_local_at(const struct cw_method_tables *tables, uint32_t slot, uint32_t pc);

#endif

/* The inside of a class as its VM keeps it: every slot, and the methods with their bytecode. */
#ifndef CW_VM_ANATOMY_H
#define CW_VM_ANATOMY_H

#include "vm/classes.h"
#include "vm/slots.h"

enum cw_class_part {
	CW_CLASS_RAM, /* what the VM builds at run time: J9Class or Klass, with their tables */
	CW_CLASS_ROM, /* what came from the class file: J9ROMClass, or constant pool, fields and methods */
};

struct cw_local_variable {
	const char *name, *signature;
	uint32_t slot, start, length;
};

struct cw_line {
	uint32_t pc, line;
};

struct cw_handler {
	uint32_t start, end, target;
};

/* The tables that go with a method's bytecode; each is empty if the class was compiled without it. Starts as `{0}`. */
struct cw_method_tables {
	CW_VECTOR(struct cw_line) lines;
	CW_VECTOR(struct cw_local_variable) locals;
	CW_VECTOR(struct cw_handler) handlers;
	struct cw_arena arena;
	struct cw_fault fault;
};
void cw_method_tables_deinit(struct cw_method_tables *tables);
enum cw_method_table { CW_TABLE_LINES = 1, CW_TABLE_LOCALS = 2, CW_TABLE_HANDLERS = 4 };

struct cw_anatomy_ops {
	void (*walk)(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		     struct cw_slots *slots, struct cw_fault *fault);
	/* Appends the addresses of a class's own methods. */
	void (*methods)(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
			struct cw_fault *fault);
	bool (*method)(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		       struct cw_fault *fault);
	/* `wanted` is a set of cw_method_table. */
	void (*tables)(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
		       struct cw_method_tables *tables);
	/* "Zoo.java", in the arena; NULL if the class does not say. */
	const char *(*source_file)(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena);
	const struct cw_dialect *dialect; /* vm/bytecode.h */
	const char *method_type;	  /* in the VM's type data, for links */
};

/* Reports slots in order of address, with sections before what they hold and padding filled in. */
bool cw_class_walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		   const struct cw_slot_visitor *visitor, struct cw_damage_log *damage, struct cw_error *error);

bool cw_method_at(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		  struct cw_fault *fault);
/* -1 if there is no line table. */
int cw_line_at(const struct cw_method_tables *tables, uint32_t pc);
/* NULL if no variable is in that slot at `pc`. */
const struct cw_local_variable *cw_local_at(const struct cw_method_tables *tables, uint32_t slot, uint32_t pc);

enum cw_slot_use {
	CW_USE_UNUSED, /* holds nothing on some path to here */
	CW_USE_PRIMITIVE,
	CW_USE_REFERENCE,
	CW_USE_DEAD_REFERENCE, /* never read again, so the collector ignores it and it may be stale */
};

/* What each local and operand of an interpreted frame holds just before the instruction at `pc` runs. */
struct cw_frame_map {
	const enum cw_slot_use *locals, *operands; /* operands from the bottom up; a long or double takes two */
	size_t local_count, operand_count;
	size_t argument_count; /* how many of the operands the instruction passes, if it is a call */
};
/* By bytecode flow; it lives as long as the runtime. NULL if the bytecode makes no sense or, with a fault, is
 * unreadable. */
const struct cw_frame_map *cw_method_frame_map(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc,
					       struct cw_fault *fault);
/* What each slot of a method's arguments holds, `this` first. Returns how many there are, up to `most`. */
size_t cw_argument_uses(const char *signature, bool has_this, enum cw_slot_use *uses, size_t most);

#endif

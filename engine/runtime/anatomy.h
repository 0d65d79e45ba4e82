/* The inside of a class as its VM keeps it: every slot, and the methods with their bytecode. */
#ifndef CW_RUNTIME_ANATOMY_H
#define CW_RUNTIME_ANATOMY_H

#include "runtime/classes.h"
#include "runtime/slots.h"

enum cw_class_part {
	CW_CLASS_RAM, /* what the VM builds at run time: J9Class or Klass, with their tables */
	CW_CLASS_ROM, /* what came from the class file: J9ROMClass, or constant pool, fields and methods */
};

/* Text is raw, and lives in the arena that was passed. */
struct cw_method {
	uint64_t addr; /* J9Method or Method */
	const struct cw_class *class;
	const char *name, *signature;
	uint32_t modifiers;
	uint64_t code, code_size;			   /* its bytecode; size 0 if native or abstract */
	unsigned argument_slots, local_slots, stack_slots; /* `local_slots` includes the arguments */
};

struct cw_local_variable {
	const char *name, *signature;
	uint32_t slot, start, length;
};

struct cw_anatomy_ops {
	void (*walk)(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		     const struct cw_slot_visitor *visitor, struct cw_damage_log *damage);
	bool (*method)(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		       struct cw_fault *fault);
};

/* Reports slots in order of address, with sections before what they hold and padding filled in. */
bool cw_class_walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		   const struct cw_slot_visitor *visitor, struct cw_damage_log *damage, struct cw_error *error);

bool cw_method_at(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		  struct cw_fault *fault);
/* -1 if the method has no line table. */
int cw_method_line(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc, struct cw_fault *fault);
/* The local variable table, in the arena; empty if the class was compiled without one. */
const struct cw_local_variable *cw_method_locals(struct cw_runtime *runtime, const struct cw_method *method,
						 struct cw_arena *arena, size_t *count, struct cw_fault *fault);
/* "Zoo.java", in the arena; NULL if the class does not say. */
const char *cw_class_source_file(struct cw_runtime *runtime, const struct cw_class *class, struct cw_arena *arena);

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
};
/* By bytecode flow. Faults if the bytecode is unreadable or makes no sense. */
bool cw_method_frame_map(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc,
			 struct cw_arena *arena, struct cw_frame_map *map, struct cw_fault *fault);

#endif

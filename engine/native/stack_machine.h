/* The machine that runs DWARF's expressions (DWARF 5, 2.5), with the operations that need only registers and memory. */
#ifndef CW_NATIVE_STACK_MACHINE_H
#define CW_NATIVE_STACK_MACHINE_H

#include "native/byte_reader.h"
#include "vm/processor.h"

/* Most numbers have no type: they are as wide as an address, and their sign depends on the operation. */
struct cw_operand_type {
	enum { CW_OPERAND_GENERIC, CW_OPERAND_SIGNED, CW_OPERAND_UNSIGNED, CW_OPERAND_REAL } kind;
	unsigned size; /* 1 to 8; 0 for a generic one */
};

struct cw_operand {
	uint64_t bits; /* an integer is extended to 64, as its type says */
	struct cw_operand_type type;
};

enum { CW_DEEPEST_OPERANDS = 64 };

struct cw_stack_machine {
	const struct cw_dump *dump;
	const struct cw_registers *registers;
	uint64_t bias; /* of the module */
	struct cw_byte_reader code;

	struct cw_operand stack[CW_DEEPEST_OPERANDS];
	size_t depth;
	unsigned steps;
	struct cw_fault fault;
	bool has_lost_register; /* which is what the fault is about */
};

/* The next operation. False at the end, or once there is a fault. */
bool cw_machine_next(struct cw_stack_machine *machine, unsigned *operation);
/* One that is unknown is malformed. */
void cw_machine_execute(struct cw_stack_machine *machine, unsigned operation);

/* Each of these gives 0 on a fault. */
uint64_t cw_machine_malformed(struct cw_stack_machine *machine);
uint64_t cw_machine_register(struct cw_stack_machine *machine, uint64_t number);
struct cw_operand cw_machine_pop(struct cw_stack_machine *machine);

void cw_machine_push(struct cw_stack_machine *machine, uint64_t bits);
/* Takes as many of the low bits as the type has. */
void cw_machine_push_typed(struct cw_stack_machine *machine, uint64_t bits, struct cw_operand_type type);
/* Gives the top entry another type, keeping its value. */
void cw_machine_convert(struct cw_stack_machine *machine, struct cw_operand_type type);

#endif

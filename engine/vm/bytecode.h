/* Java bytecode, as each VM has rewritten it. */
#ifndef CW_VM_BYTECODE_H
#define CW_VM_BYTECODE_H

#include "vm/anatomy.h"

/* The opcodes of the class file format that code refers to by name. */
enum cw_opcode {
	CW_OP_NOP = 0,
	CW_OP_LDC = 18,
	CW_OP_LDC_W,
	CW_OP_LDC2_W,
	CW_OP_ILOAD,
	CW_OP_ALOAD = 25,
	CW_OP_ILOAD_0,
	CW_OP_ALOAD_0 = 42,
	CW_OP_ALOAD_3 = 45,
	CW_OP_ISTORE = 54,
	CW_OP_ASTORE = 58,
	CW_OP_ISTORE_0,
	CW_OP_ASTORE_3 = 78,
	CW_OP_IINC = 132,
	CW_OP_GOTO = 167,
	CW_OP_JSR,
	CW_OP_RET,
	CW_OP_TABLESWITCH,
	CW_OP_LOOKUPSWITCH,
	CW_OP_IRETURN,
	CW_OP_LRETURN,
	CW_OP_ARETURN = 176,
	CW_OP_RETURN,
	CW_OP_GETSTATIC,
	CW_OP_PUTSTATIC,
	CW_OP_GETFIELD,
	CW_OP_PUTFIELD,
	CW_OP_INVOKEVIRTUAL,
	CW_OP_INVOKESPECIAL,
	CW_OP_INVOKESTATIC,
	CW_OP_INVOKEINTERFACE,
	CW_OP_INVOKEDYNAMIC,
	CW_OP_NEW,
	CW_OP_ATHROW = 191,
	CW_OP_WIDE = 196,
	CW_OP_MULTIANEWARRAY,
	CW_OP_GOTO_W = 200,
	CW_OP_JSR_W,
	CW_OP_COUNT,
};

enum cw_operands {
	CW_OPERANDS_USUAL, /* in a rewrite: those of the standard instruction */
	CW_OPERANDS_NONE,
	CW_OPERANDS_BYTE,
	CW_OPERANDS_SHORT,
	CW_OPERANDS_LOCAL,
	CW_OPERANDS_WIDE_LOCAL,
	CW_OPERANDS_INCREMENT,
	CW_OPERANDS_WIDE_INCREMENT,
	CW_OPERANDS_SHORT_CONSTANT,
	CW_OPERANDS_CONSTANT,
	CW_OPERANDS_LONG_CALL, /* five bytes in all */
	CW_OPERANDS_DIMENSIONS,
	CW_OPERANDS_ELEMENT_TYPE,
	CW_OPERANDS_BRANCH,
	CW_OPERANDS_WIDE_BRANCH,
	CW_OPERANDS_TABLE,
	CW_OPERANDS_LOOKUP,
};

struct cw_standard_instruction {
	const char *name;
	/*
	 * What it pops and pushes, deepest first: p is a primitive slot, a a reference, and a digit a copy of that pop.
	 * What depends on a descriptor in the constant pool is left out.
	 */
	const char *pops, *pushes;
	enum cw_operands operands;
};
extern const struct cw_standard_instruction cw_standard_instructions[CW_OP_COUNT];

struct cw_case {
	int32_t key;
	uint32_t target;
};

/* Text is raw, and in the arena. */
struct cw_instruction {
	uint32_t pc, length;
	uint8_t raw;	       /* as the VM has it */
	uint8_t opcode;	       /* what it stands for */
	const char *name;      /* as javap has it */
	const char *rewritten; /* the VM's name for it, if that differs */
	enum cw_operands operands;
	int32_t local;	/* -1 if it uses none */
	int32_t number; /* a constant, an increment, an element type or a count of dimensions */
	int64_t target; /* of a branch, or a switch's default; -1 if none */
	const struct cw_case *cases;
	size_t case_count;
	uint16_t index;		/* of its operand in the VM's constant pool, or of an OpenJ9 call site; else 0 */
	const char *constant;	/* what its operand in the constant pool says */
	const char *descriptor; /* of that field, method or constant */
	struct cw_fault fault;	/* why there is no `constant` */
};

/* How one VM's bytecode differs from a class file's. */
struct cw_dialect {
	bool native_order;	/* of operands; else big-endian, as in a class file */
	bool keeps_dead_locals; /* its collector visits every local that holds a reference, needed or not */
	struct cw_rewrite {
		const char *name; /* NULL where the opcode is the standard one */
		uint8_t opcode;
		enum cw_operands operands;
	} rewrites[256];
	/* The place in that table of an opcode of the VM's own, if releases number them differently. May be NULL. */
	uint8_t (*renumber)(struct cw_runtime *runtime, uint8_t raw);
	/* Sets `index`, `constant` and `descriptor`, or `fault`. */
	void (*resolve)(struct cw_runtime *runtime, const struct cw_method *method, struct cw_instruction *instruction,
			struct cw_arena *arena);
};

/* Starts as `{0}`. */
struct cw_code {
	CW_VECTOR(struct cw_instruction) list;
	struct cw_arena arena;
	struct cw_fault fault; /* why the list stops early */
};
void cw_code_decode(struct cw_runtime *runtime, const struct cw_method *method, struct cw_code *code);
void cw_code_deinit(struct cw_code *code);
/* The instruction whose bytes hold `pc`, or NULL. */
const struct cw_instruction *cw_code_at(const struct cw_code *code, uint64_t pc);

/* operands.c: appends an instruction's operands, with locals named from the tables. */
void cw_instruction_operands(const struct cw_instruction *instruction, const struct cw_method_tables *tables,
			     struct cw_text *text);

/* For `resolve`, so that both VMs spell these alike. `owner` is an internal name, and may be NULL. */
void cw_instruction_set_member(struct cw_instruction *instruction, const char *owner, const char *name,
			       const char *descriptor, struct cw_arena *arena);
void cw_instruction_set_class(struct cw_instruction *instruction, const char *internal_name, struct cw_arena *arena);
void cw_instruction_set_string(struct cw_instruction *instruction, const char *text, struct cw_arena *arena);
void cw_instruction_set_number(struct cw_instruction *instruction, const char *descriptor, uint64_t bits,
			       struct cw_arena *arena);

#endif

/* What the parser, the operators and the functions share. After the first error, every step does nothing. */
#ifndef CW_ANALYSES_EXPRESSIONS_EVALUATOR_H
#define CW_ANALYSES_EXPRESSIONS_EVALUATOR_H

#include "analyses/expressions/expression.h"

struct cw_evaluator {
	struct cw_runtime *runtime;
	struct cw_arena *arena;
	struct cw_job *job;
	struct cw_error error;
	const char *at; /* what is yet to be parsed */
	unsigned depth;
	bool is_skipping; /* in the side of && or || that cannot matter: names are looked up, but nothing is computed */
};

enum cw_operator {
	/* Those that give true or false. */
	CW_OP_OR,
	CW_OP_AND,
	CW_OP_EQUAL,
	CW_OP_UNEQUAL,
	CW_OP_LESS,
	CW_OP_GREATER,
	CW_OP_AT_MOST,
	CW_OP_AT_LEAST,
	CW_OP_LAST_TEST = CW_OP_AT_LEAST,

	CW_OP_ADD,
	CW_OP_SUBTRACT,
	CW_OP_MULTIPLY,
	CW_OP_DIVIDE,
	CW_OP_REMAINDER,
	CW_OP_SHIFT_LEFT,
	CW_OP_SHIFT_RIGHT,
	CW_OP_BIT_AND,
	CW_OP_BIT_OR,
	CW_OP_BIT_XOR,
};

/* Each returns a value that stands in for the missing one. */
struct cw_value cw_evaluator_fail(struct cw_evaluator *evaluator, enum cw_status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* `value`, unless the fault is set. */
struct cw_value cw_evaluator_check(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_fault *fault);

struct cw_value cw_value_scalar(struct cw_evaluator *evaluator, const char *type, uint64_t bits);
struct cw_value cw_value_of_pointer(struct cw_evaluator *evaluator, struct cw_ptr ptr);
/* What lies at `ptr`, which must not be null. `field` may be NULL. */
struct cw_value cw_value_place(struct cw_evaluator *evaluator, struct cw_ptr ptr, const struct cw_field *field);

/* A pointer; or an array or a structure, which stands for its address. */
bool cw_value_is_pointer(struct cw_value value);
/* As a number, reading it if need be; and as a pointer, which is to void unless the value has a better type. */
uint64_t cw_value_number(struct cw_evaluator *evaluator, struct cw_value value);
struct cw_ptr cw_value_pointer(struct cw_evaluator *evaluator, struct cw_value value);

struct cw_value cw_value_member(struct cw_evaluator *evaluator, struct cw_value value, const char *name);
struct cw_value cw_value_index(struct cw_evaluator *evaluator, struct cw_value value, struct cw_value index);
struct cw_value cw_value_cast(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_type *type);
struct cw_value cw_value_unary(struct cw_evaluator *evaluator, char sign, struct cw_value value);
struct cw_value cw_value_binary(struct cw_evaluator *evaluator, enum cw_operator op, struct cw_value left,
				struct cw_value right);
struct cw_value cw_value_call(struct cw_evaluator *evaluator, const char *name, const struct cw_value *arguments,
			      size_t count);

#endif

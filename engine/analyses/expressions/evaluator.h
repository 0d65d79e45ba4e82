/* What the parser, the operators and the functions share. After the first error, every step does nothing. */
#ifndef CW_ANALYSES_EXPRESSIONS_EVALUATOR_H
#define CW_ANALYSES_EXPRESSIONS_EVALUATOR_H

#include "analyses/expressions/expression.h"

struct cw_evaluator {
	struct cw_runtime *runtime;
	struct cw_arena *arena;
	struct cw_job *job;
	struct cw_error error;
	const char *at;
	unsigned depth;
	bool is_skipping; /* in the side of && or || that cannot matter: names are looked up, but nothing is computed */
};

/* Each returns a value that stands in for the missing one. */
struct cw_value cw_evaluator_fail(struct cw_evaluator *evaluator, enum cw_status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* `value`, unless the fault is set. */
struct cw_value cw_evaluator_check(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_fault *fault);

struct cw_value cw_value_scalar(struct cw_evaluator *evaluator, const char *type, uint64_t bits);
struct cw_value cw_value_of_pointer(struct cw_evaluator *evaluator, struct cw_ptr ptr);
/* As a number, reading it if need be; and as a pointer, which is to void unless the value has a better type. */
uint64_t cw_value_number(struct cw_evaluator *evaluator, struct cw_value value);
struct cw_ptr cw_value_pointer(struct cw_evaluator *evaluator, struct cw_value value);

struct cw_value cw_value_member(struct cw_evaluator *evaluator, struct cw_value value, const char *name);
struct cw_value cw_value_index(struct cw_evaluator *evaluator, struct cw_value value, struct cw_value index);
struct cw_value cw_value_cast(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_type *type);
struct cw_value cw_value_unary(struct cw_evaluator *evaluator, char sign, struct cw_value value);
struct cw_value cw_value_binary(struct cw_evaluator *evaluator, const char *sign, struct cw_value left,
				struct cw_value right);
struct cw_value cw_value_call(struct cw_evaluator *evaluator, const char *name, const struct cw_value *arguments,
			      size_t count);

#endif

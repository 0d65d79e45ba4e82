/* C-like expressions over the dump's types and its Java objects: vm->mainThread, (J9Class *)0x1c4a00 + 1, Zoo.chain. */
#ifndef CW_ANALYSES_EXPRESSIONS_EXPRESSION_H
#define CW_ANALYSES_EXPRESSIONS_EXPRESSION_H

#include "vm/runtime.h"

enum cw_value_kind {
	CW_VALUE_IS_SCALAR, /* `bits` of `type`, in no memory: a number or a pointer */
	CW_VALUE_IS_PLACE,  /* what lies at `place`, not yet read */
	CW_VALUE_IS_JAVA,   /* `bits` as vm/objects.h reads a value with this `descriptor` */
	CW_VALUE_IS_CLASS,  /* a Java class, whose statics are its members */
	CW_VALUE_IS_TEXT,   /* what a function such as hex() says */
};

struct cw_value {
	enum cw_value_kind kind;
	const struct cw_type *type;
	uint64_t bits;
	struct cw_ptr place;	      /* of a Java value, only its address: where it was read, or 0 */
	const struct cw_field *field; /* the member that the place is, or NULL */
	char descriptor;
	const struct cw_class *class;
	const char *text; /* raw, in the arena */
};

/* A syntax error is CW_USAGE; an unknown name or an unreadable value, CW_FAILED. */
bool cw_evaluate(struct cw_runtime *runtime, const char *expression, struct cw_arena *arena, struct cw_job *job,
		 struct cw_value *value, struct cw_error *error);
/* Where a value leads: a pointer's or reference's target, a structure's place, a class's address, or a number. */
bool cw_value_address(const struct cw_value *value, uint64_t *addr, struct cw_error *error);

#endif

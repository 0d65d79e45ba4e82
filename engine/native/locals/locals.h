/* The arguments and local variables of C and C++ frames, from DWARF. Text is raw. */
#ifndef CW_NATIVE_LOCALS_LOCALS_H
#define CW_NATIVE_LOCALS_LOCALS_H

#include "native/activations.h"
#include "pointers/render.h"

/* Why a variable has no value. Whatever cannot be proved is absent. */
enum cw_absence {
	CW_NOT_ABSENT,
	CW_OPTIMISED_OUT,
	CW_REGISTER_LOST,    /* a callee was free to overwrite it */
	CW_NO_ENTRY_VALUE,   /* only the caller had it, and has no more, or may not have been the caller */
	CW_POINTS_AT_VALUE,  /* a pointer to what is in no memory */
	CW_FRAME_INCOMPLETE, /* the function is in its prologue or its epilogue, or has pushed arguments */
	CW_NOT_UNDERSTOOD,
	CW_UNREADABLE,
};

enum { CW_LOCAL_BYTES = 256 };

/* The first bytes of a value, which may be scattered over registers and partly lost. */
struct cw_bits {
	uint8_t bytes[CW_LOCAL_BYTES];
	uint8_t known[CW_LOCAL_BYTES]; /* a mask for each */
};

struct cw_local {
	const char *name, *type_name;
	const struct cw_type *type;
	bool is_argument;
	bool is_shadowed;    /* by one of the same name in an inner block */
	unsigned later_line; /* of its declaration, if the frame has yet to reach that and its bytes mean nothing */

	enum cw_absence absence;
	struct cw_fault fault;	   /* of CW_UNREADABLE */
	uint64_t addr;		   /* 0 unless it lies whole in memory */
	const char *register_name; /* NULL unless it lies whole in one */
	struct cw_bits bits;
};

/* Starts as `{0}`. */
struct cw_locals {
	CW_VECTOR(struct cw_local) list; /* the arguments, and then the locals from the outermost block inwards */
	bool is_described;		 /* there is DWARF for the function */
	uint64_t frame_number;		 /* of one that is described: how many machine frames come before it */
	struct cw_arena arena;
};
void cw_locals_deinit(struct cw_locals *locals);

/* Of the machine frame at `index` in the stack. The first use of a module's types may take seconds. */
void cw_frame_locals(struct cw_activations *activations, const struct cw_stack *stack, size_t index, struct cw_job *job,
		     struct cw_locals *locals);
/* Its arguments alone, and quickly: a structure that another unit defines is then known only by name. */
void cw_frame_arguments(struct cw_activations *activations, const struct cw_stack *stack, size_t index,
			struct cw_locals *locals);

/* text.c: as cw_ptr_show does for what lies in memory. For one that is absent, it says why. */
struct cw_shown cw_local_show(const struct cw_local *local, struct cw_text *value, struct cw_text *meaning);
/* Appends what a pointer leads to, such as "{x = 1, y = 2}". False, adding nothing, if that is unreadable or has no
 * type. */
bool cw_show_target(struct cw_ptr target, struct cw_text *text);

/* Whether the type is jobject, or one of its kin. */
bool cw_is_jni_reference(const struct cw_type *type);
/* What the slot behind such a reference holds. The caller must check that it is an object. */
uint64_t cw_jni_referent(const struct cw_runtime *runtime, uint64_t reference, struct cw_fault *fault);

#endif

/* Typed pointers in words. Each function appends raw text (base/text.h); what cannot be read says why. */
#ifndef CW_POINTERS_RENDER_H
#define CW_POINTERS_RENDER_H

#include "base/text.h"
#include "pointers/pointer.h"

/* The address, padded to the dump's word. */
void cw_ptr_hex_address(struct cw_ptr ptr, struct cw_text *text);
/* The target's bytes in memory order, and the target as one number. */
void cw_ptr_hex_bytes(struct cw_ptr ptr, struct cw_text *text);
void cw_ptr_hex_value(struct cw_ptr ptr, struct cw_text *text);
/* One line: "J9Class* 0x1c4a00". */
void cw_ptr_describe(struct cw_ptr ptr, struct cw_text *text);

/* A value that was read, ready to be shown. */
struct cw_shown {
	struct cw_fault fault;
	struct cw_ptr link; /* where it leads; cw_ptr_is_set() says whether anywhere */
	bool is_null;
};

/*
 * Appends the target's value to `value`, and to `meaning` what more there is to say: the name of an enum's value, the
 * flags that are set, the text behind a char pointer, the first members of a structure. `field` may be NULL; the two
 * buffers may not be the same.
 */
struct cw_shown cw_ptr_show(struct cw_ptr ptr, const struct cw_field *field, struct cw_text *value,
			    struct cw_text *meaning);
/* The same for a scalar that is already in hand, as cw_ptr_value gives it. */
struct cw_shown cw_scalar_show(const struct cw_type *type, uint64_t scalar, const struct cw_field *field,
			       struct cw_text *value, struct cw_text *meaning);

#endif

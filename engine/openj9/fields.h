/* Fields as ROM classes describe them, and where the VM puts them. */
#ifndef CW_OPENJ9_FIELDS_H
#define CW_OPENJ9_FIELDS_H

#include "openj9/openj9.h"

/* A self-relative pointer. A name and a signature are two of them, in that order. */
enum { CW_J9_SRP_SIZE = 4 };

/* The text of the J9UTF8 that the one at `srp` leads to, in the arena; NULL on a fault. */
static inline char *cw_j9_text_via(const struct cw_j9 *j9, uint64_t srp, struct cw_arena *arena, struct cw_fault *fault)
{
	return cw_j9_utf8(j9, cw_j9_srp(j9, srp, fault), arena, fault);
}

/* A J9ROMFieldShape and the optional parts that follow it: the address of each, or 0. */
struct cw_j9_rom_field {
	uint64_t addr, end;
	uint32_t modifiers;
	uint64_t value, signature, annotations, type_annotations;
	unsigned value_size;
};
struct cw_j9_rom_field cw_j9_rom_field_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* The end of a block: a length that does not count itself, the bytes, and padding. */
uint64_t cw_j9_block_end(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* As cw_class_ops.fields. */
void cw_j9_class_fields(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder);

#endif

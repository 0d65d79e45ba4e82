#ifndef CW_VM_ENCODING_H
#define CW_VM_ENCODING_H

#include <stdint.h>

/* How the VM packs references and class pointers. All zero with no JVM. */
struct cw_encoding {
	unsigned reference_size, reference_shift;
	uint64_t reference_base;
	unsigned class_size, class_shift;
	uint64_t class_base, class_flag_bits;
	unsigned monitor_size;
	/* NULL unless a slot may hold more than an address: strips colour, follows forwarding. 0 gives 0. */
	uint64_t (*resolve)(const void *context, uint64_t reference);
	const void *context;
};

/* The object that a slot of `size` bytes refers to. */
static inline uint64_t cw_decode_reference(const struct cw_encoding *encoding, uint64_t slot, unsigned size)
{
	if (slot && size == 4)
		slot = encoding->reference_base + (slot << encoding->reference_shift);
	return encoding->resolve ? encoding->resolve(encoding->context, slot) : slot;
}

static inline uint64_t cw_decode_class(const struct cw_encoding *encoding, uint64_t slot, unsigned size)
{
	slot &= ~encoding->class_flag_bits;
	return slot && size == 4 ? encoding->class_base + (slot << encoding->class_shift) : slot;
}

#endif

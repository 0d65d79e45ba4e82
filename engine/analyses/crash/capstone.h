/* Capstone, which spells instructions. The library is loaded on first use, so that nothing else waits for it. */
#ifndef CW_ANALYSES_CRASH_CAPSTONE_H
#define CW_ANALYSES_CRASH_CAPSTONE_H

#include "vm/processor.h"

#define CW_CAPSTONE_FUNCTIONS(NAME) NAME(cs_open) NAME(cs_close) NAME(cs_malloc) NAME(cs_free) NAME(cs_disasm_iter)

/* For one thread at a time. */
struct cw_capstone;
/* NULL, with the reason, if the library is missing or lacks the processor. */
struct cw_capstone *cw_capstone_open(const struct cw_processor *processor, struct cw_error *error);
/* `capstone` may be NULL. */
void cw_capstone_close(struct cw_capstone *capstone);

/* Its text lasts until the next is asked for. */
struct cw_spelling {
	unsigned size; /* 0 if the bytes start with no instruction that Capstone knows */
	const char *name, *operands;
};
struct cw_spelling cw_capstone_spell(struct cw_capstone *capstone, const uint8_t *bytes, size_t size, uint64_t addr);

#endif

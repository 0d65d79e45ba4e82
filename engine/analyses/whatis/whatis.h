/* What any byte of the dump is. */
#ifndef CW_ANALYSES_WHATIS_WHATIS_H
#define CW_ANALYSES_WHATIS_WHATIS_H

#include "analyses/whatis/places.h"
#include "vm/slots.h"

/* Builds the indexes that the functions below draw on. Until then they say less. See patience.h too. */
bool cw_whatis_prepare(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);

/* The same, but only where the dump is so small that nobody waits. For pages that must stay quick. */
void cw_whatis_prepare_if_quick(struct cw_runtime *runtime, struct cw_job *job);

/* Fills `chain`, which starts as `{0}`, with what holds the byte, outermost first, down to its slot if asked. */
void cw_whatis(struct cw_runtime *runtime, uint64_t addr, bool with_slots, struct cw_places *chain);
void cw_whatis_deinit(struct cw_places *chain);

/*
 * Reports, by address, the slots that overlap [low, high), a screenful or so. Each run of slots comes after one
 * section, of depth 0, that names their owner, such as an object, a class, a frame or a structure. Bytes that nothing
 * explains have no slot. A slot that points somewhere has its `target`, decoded if it is a compressed reference.
 */
void cw_whatis_slots(struct cw_runtime *runtime, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor);

/* Appends a few words on what lies at `addr`, for a pointer's preview. False, adding nothing, if nothing is mapped. */
bool cw_whatis_briefly(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text);

/* The object that a number would stand for as a compressed reference, or 0. */
uint64_t cw_whatis_as_reference(struct cw_runtime *runtime, uint64_t number);
/* The kind of the innermost holder, or NULL if that is only a mapping or a module; `until` is lowered to its end. */
const char *cw_whatis_kind(struct cw_runtime *runtime, uint64_t addr, uint64_t *until);

#endif

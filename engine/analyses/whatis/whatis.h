/* What any byte of the dump is. */
#ifndef CW_ANALYSES_WHATIS_WHATIS_H
#define CW_ANALYSES_WHATIS_WHATIS_H

#include "analyses/whatis/places.h"
#include "vm/slots.h"

/*
 * For a caller that must not wait, such as one that draws a screen. Given one of these, a function says less rather
 * than load symbols or walk a stack, and notes where. cw_whatis of that address with no deferral does the loading.
 */
struct cw_deferral {
	uint64_t addr; /* the last that could not be explained in full; the caller clears it */
};

/* Builds the indexes that the functions below draw on. Until then they say less. False if cancelled. */
bool cw_whatis_prepare(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);
/* The same, but only where the dump is so small that nobody waits. For pages that must stay quick. */
void cw_whatis_prepare_if_quick(struct cw_runtime *runtime, struct cw_job *job);
/* The same, but only what one address needs. `why` says so if the objects around it cannot be listed. */
void cw_whatis_prepare_for(struct cw_runtime *runtime, uint64_t addr, struct cw_job *job, struct cw_error *why);

/* Fills `chain`, which starts as `{0}`, with what holds the byte, outermost first; release it with cw_places_deinit.
 * `until` is lowered to where the answer may change. */
void cw_whatis_holders(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_places *chain,
		       uint64_t *until);
/* The same, down to its slot or instruction. */
void cw_whatis(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_places *chain);
/* NULL for an empty chain. */
const struct cw_place *cw_innermost(const struct cw_places *chain);

/*
 * Reports, by address, the slots that overlap [low, high), a screenful or so. Each run of slots comes after one
 * section, of depth 0, that names their owner, such as an object, a class, a frame or a structure. Bytes that nothing
 * explains have no slot. A slot that points somewhere has its `target`, decoded if it is a compressed reference.
 */
void cw_whatis_slots(struct cw_runtime *runtime, uint64_t low, uint64_t high, struct cw_deferral *deferral,
		     const struct cw_slot_visitor *visitor);

/* Appends a few words on what lies at `addr`, for a pointer's preview. False, adding nothing, if nothing is mapped. */
bool cw_whatis_briefly(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_text *text);
/* Appends the owner of a byte and its slot, such as "object Zoo$Cat, name = 0x7f10"; nothing if it is unmapped. */
void cw_whatis_whereabouts(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral,
			   struct cw_text *text);

/* Whether the address lies in the heap, at what looks like an object's header. */
bool cw_is_heap_object(struct cw_runtime *runtime, uint64_t addr);
/* The object that a number would stand for as a compressed reference, or 0. */
uint64_t cw_whatis_as_reference(struct cw_runtime *runtime, uint64_t number);

#endif

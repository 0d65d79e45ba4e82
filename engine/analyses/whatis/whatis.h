/* What any byte of the dump is. */
#ifndef CW_ANALYSES_WHATIS_WHATIS_H
#define CW_ANALYSES_WHATIS_WHATIS_H

#include "runtime/runtime.h"
#include "runtime/slots.h"

/* Builds the indexes that the two functions below draw on. Until then they say less; neither ever waits. */
bool cw_whatis_prepare(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);

/*
 * Reports, by address, the slots that overlap [low, high), a screenful or so. Each run of slots comes after one
 * section, of depth 0, that names their owner, such as an object, a class, a frame or a structure. Bytes that nothing
 * explains have no slot. A slot that points somewhere has its `target`, decoded if it is a compressed reference.
 */
void cw_whatis_slots(struct cw_runtime *runtime, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor);

/* Appends a few words on what lies at `addr`, for a pointer's preview. False, adding nothing, if nothing is mapped. */
bool cw_whatis_briefly(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text);

#endif

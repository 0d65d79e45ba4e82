/*
 * A heap file: a list of a VM's objects, as in HPROF or PHD, with none of its memory. This layer is the model's source
 * for those. The dump is then one segment, the file's own bytes at CW_FILE_BASE, and the runtime has no parts.
 */
#ifndef CW_HEAPFILE_HEAP_FILE_H
#define CW_HEAPFILE_HEAP_FILE_H

#include "base/file_places.h"
#include "model/facts.h"
#include "vm/runtime.h"
#include "vm/slots.h"

struct cw_heap_file;
struct cw_heap_format;

/* Reads only the header, and gives the runtime its `ops` and its model. False, with the reason, if that is unusable. */
bool cw_heap_file_attach(struct cw_runtime *runtime, const struct cw_heap_format *format, struct cw_error *error);
/* NULL if the dump is no heap file. */
struct cw_heap_file *cw_heap_file_of(const struct cw_runtime *runtime);

/* Adds what the header says. It is always quick, unlike the model's CW_FACTS_VM. */
void cw_heap_file_describe(const struct cw_heap_file *file, struct cw_facts *facts);
/* Whether objects go by the addresses that they had, and not by mere numbers. The file has been counted. */
bool cw_heap_file_has_addresses(const struct cw_heap_file *file);

/* These two never wait: until the file is indexed, they find nothing. */

/* Where the record of the object that holds `addr` lies. False if there is none. */
bool cw_heap_file_record_of(struct cw_heap_file *file, uint64_t addr, uint64_t *low, uint64_t *high);
/*
 * Reports the parts of the records that overlap [low, high), a screenful or so. Those of each follow a section of
 * depth 0, whose `target` is the object that the record describes, or 0.
 */
void cw_heap_file_slots(struct cw_heap_file *file, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor);

#endif

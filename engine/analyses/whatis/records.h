/* whatis in a heap file, where an address is either an object's or that of a byte of the file. */
#ifndef CW_ANALYSES_WHATIS_RECORDS_H
#define CW_ANALYSES_WHATIS_RECORDS_H

#include "analyses/whatis/whatis.h"
#include "heapfile/heap_file.h"

/* cw_whatis. It never waits, and says little until the file is indexed. */
void cw_whatis_in_heap_file(struct cw_runtime *runtime, uint64_t addr, struct cw_places *chain);
/* holders.c: adds the place of an object. */
void cw_whatis_add_object(struct cw_model *model, const struct cw_object *object, struct cw_places *chain);

#endif

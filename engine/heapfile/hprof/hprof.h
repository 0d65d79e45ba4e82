/* HPROF, the heap dump of HotSpot and of Android. docs/heap-dumps.md says what it holds and what is inferred. */
#ifndef CW_HEAPFILE_HPROF_HPROF_H
#define CW_HEAPFILE_HPROF_HPROF_H

#include "heapfile/heap_file.h"

extern const struct cw_heap_format cw_hprof_format;

#endif

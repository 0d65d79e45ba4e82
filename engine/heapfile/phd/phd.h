/* PHD, OpenJ9's portable heap dump. docs/heap-dumps.md says what it holds and what is assumed. */
#ifndef CW_HEAPFILE_PHD_PHD_H
#define CW_HEAPFILE_PHD_PHD_H

#include "heapfile/heap_file.h"

extern const struct cw_heap_format cw_phd_format;

#endif

/* What a search starts from: a mark for each object, which holds its class until the search has been there. */
#ifndef CW_ANALYSES_GRAPH_MARKS_H
#define CW_ANALYSES_GRAPH_MARKS_H

#include "model/numbering.h"

#define CW_UNSEEN UINT32_C(0x80000000)

#endif

/* A part of a whole, for people. */
#ifndef CW_BASE_SHARES_H
#define CW_BASE_SHARES_H

#include "base/text.h"

/* "63%", "0.4%" or "<0.1%". Rounded down, so that it is 100% only if nothing else is there, and 0% only for nothing. */
struct cw_figure cw_figure_share(uint64_t part, uint64_t whole);

#endif

#ifndef CW_BASE_CLOCK_H
#define CW_BASE_CLOCK_H

#include <stdint.h>

/* By a clock that never goes back. */
uint64_t cw_nanoseconds_now(void);

#endif

/* A record of a core as it changes, which lets it be made in one machine and judged in another of the same byte order.
 */
#ifndef CW_TESTS_SUPPORT_RECORDING_H
#define CW_TESTS_SUPPORT_RECORDING_H

#include <stdint.h>

/* The file is a row of these, each followed by its bytes. */
struct record {
	uint64_t place; /* an offset in the core, or one of the two below */
	uint64_t size;
};
#define RECORD_NEW_CORE UINT64_MAX     /* its size, in 64 bits. It starts as zeros */
#define RECORD_ANSWER (UINT64_MAX - 1) /* the stepper's line about the core as it now is */

/* With NULL for a path, nothing is kept. */
void start_recording(const char *path);
void record(uint64_t place, const void *bytes, uint64_t size);
void end_recording(void);

#endif

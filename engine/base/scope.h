/* Variables that release what they own when they go out of scope, so that an early return leaks nothing. */
#ifndef CW_BASE_SCOPE_H
#define CW_BASE_SCOPE_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Calls `deinit` with the variable's address: CW_SCOPED(cw_text_deinit) struct cw_text text = {0}; */
#define CW_SCOPED(deinit) __attribute__((cleanup(deinit)))
/* For a pointer from malloc, or a CW_VECTOR, which starts with one. */
#define CW_SCOPED_MEMORY CW_SCOPED(cw_scoped_free)
/* For a file descriptor, which may be negative. */
#define CW_SCOPED_DESCRIPTOR CW_SCOPED(cw_scoped_close)

static inline void cw_scoped_free(const void *variable)
{
	void *block;

	memcpy(&block, variable, sizeof block);
	free(block);
}

static inline void cw_scoped_close(const int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
}

#endif

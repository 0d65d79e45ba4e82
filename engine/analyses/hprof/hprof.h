/* The heap as an HPROF 1.0.2 file, with 8-byte ids that are the objects' addresses. */
#ifndef CW_ANALYSES_HPROF_HPROF_H
#define CW_ANALYSES_HPROF_HPROF_H

#include <stdio.h>

#include "analyses/graph/wholeness.h"

/* Starts as `{0}`; the caller releases it, even on failure. */
struct cw_hprof_totals {
	uint64_t objects, classes, roots, threads, bytes;
	struct cw_wholeness wholeness;
};
void cw_hprof_totals_deinit(struct cw_hprof_totals *totals);

enum cw_hprof_detail { CW_HPROF_IN_FULL, CW_HPROF_REDACTED /* as redaction.h says */ };

/* Streams it, in constant memory for any heap but for redaction's numbering. False if cancelled or on a write error. */
bool cw_hprof_write(struct cw_model *model, enum cw_hprof_detail detail, FILE *stream, struct cw_hprof_totals *totals,
		    struct cw_job *job, struct cw_error *error);

#endif

/* The heap check: headers, sizes, region bounds, and every reference of a live object or a root. */
#ifndef CW_ANALYSES_GRAPH_CHECK_H
#define CW_ANALYSES_GRAPH_CHECK_H

#include "analyses/graph/dominators.h"
#include "vm/census.h"

struct cw_finding {
	uint64_t addr; /* of the bad header or slot */
	bool is_error; /* else something that could not be checked, or only a likely cause */
	const char *problem;
};

/* Starts as `{0}`. The list keeps the first CW_LIMIT_DAMAGE_REPORTS by address. */
struct cw_findings {
	CW_VECTOR(struct cw_finding) list;
	uint64_t left_out;
	struct cw_arena arena;
};

/* False if cancelled, or if the graph cannot be walked. The caller releases `findings` either way. */
bool cw_check_heap(struct cw_runtime *runtime, struct cw_findings *findings, struct cw_job *job,
		   struct cw_error *error);
void cw_findings_deinit(struct cw_findings *findings);

#endif

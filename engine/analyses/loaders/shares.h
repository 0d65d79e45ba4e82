/*
 * The heap, shared out among the class loaders. An object counts for its class's loader, a java.lang.Class for the
 * loader that defined it, and a loader for itself. But an object of the JDK counts for the loader of whatever dominates
 * it, and so does one of the class path beneath an object of a loader that the program made.
 */
#ifndef CW_ANALYSES_LOADERS_SHARES_H
#define CW_ANALYSES_LOADERS_SHARES_H

#include "analyses/graph/dominators.h"

struct cw_loader_share {
	uint64_t retained;
	uint64_t count, size; /* of the objects at which its share begins */
};

/*
 * By cw_loader.index, of all that lies beneath `node`; under the top, of the strongly held. It takes a walk of the
 * heap. The caller frees it. NULL if cancelled or short of room.
 */
struct cw_loader_share *cw_loader_shares(const struct cw_dominators *tree, uint32_t node, struct cw_job *job,
					 struct cw_error *error);

typedef CW_VECTOR(struct cw_shared_by_copies {
	struct cw_loader_share share;
	const struct cw_loader *loader; /* that with the largest share */
	uint64_t loaders;
}) cw_share_list;
/* Those that have any, largest first. Many copies of one loader (roster.h) are one item. The caller releases it. */
cw_share_list cw_list_shares(struct cw_model *model, const struct cw_loader_share *shares);

#endif

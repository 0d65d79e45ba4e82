/* The order in which the search for paths takes the roots that are sure and strong: the most lasting first. */
#ifndef CW_ANALYSES_GRAPH_ROOT_ORDER_H
#define CW_ANALYSES_GRAPH_ROOT_ORDER_H

#include "analyses/holders/authors.h"
#include "model/edges.h"

enum cw_root_turn {
	CW_TURN_STATICS,
	CW_TURN_THREADS, /* and the global references of JNI and of the VM */
	CW_TURN_RUNNING_CLASSES,
	CW_TURN_FRAMES,
	CW_TURN_REST,
};

typedef CW_VECTOR(struct cw_ordered_root {
	const struct cw_root *root;
	enum cw_root_turn turn;
	bool is_thread; /* it holds a thread's own object */

	/* Of a frame's root. */
	enum cw_author author;
	bool may_be_named;
}) cw_ordered_roots;

/*
 * Of frames, the programmer's come first, and callers before what they call. The caller releases the vector, which is
 * empty if the job is cancelled.
 */
cw_ordered_roots cw_order_roots(const struct cw_edges *edges, const struct cw_job *job);

#endif

/* Small HPROF files whose contents are known, in dialects that no JVM at hand writes. */
#ifndef TESTS_SUPPORT_MADE_HPROF_H
#define TESTS_SUPPORT_MADE_HPROF_H

#include "base/text.h"

enum made_ids { MADE_ADDRESSES, MADE_COUNTED, MADE_SCATTERED };

/*
 * The class Main has the statics `list`, a chain of `nodes` objects of class Node, each with its `number`; `text`,
 * which is "héllo"; and `weak`, a WeakReference to one more Node. The thread "main" holds an int[3] in Main.run, at
 * line
 * 42. Arrays of bytes, of each length below 20, are garbage. The layout is 12,4 with 8-byte ids, and 8,4 with 4.
 */
struct made_hprof {
	unsigned id_size;
	enum made_ids ids;
	unsigned nodes;
	bool is_android;
	bool is_one_record; /* version 1.0.1, with no segments */
	bool is_reversed;   /* the nodes come in falling order */
	uint64_t decoy;	    /* the size of one more array of bytes, whose contents look like entries for nodes */
	uint64_t blank;	    /* the size of one more, of zeroes */

	struct cw_text bytes;
	size_t heap_at; /* of the first heap record's header */
	size_t nodes_at, node_size;
};

/* Fills in the rest. Release with cw_text_deinit(&made->bytes). */
void make_hprof(struct made_hprof *made);

#endif

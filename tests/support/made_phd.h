/* PHD files as OpenJ9 writes them today: a writer of records, and a small heap whose answers are known. */
#ifndef TESTS_SUPPORT_MADE_PHD_H
#define TESTS_SUPPORT_MADE_PHD_H

#include "base/alloc.h"
#include "base/text.h"

/* Set `word` to 4 or 8, and call phd_start. Release `bytes`. */
struct made_phd {
	unsigned word;
	struct cw_text bytes;
	size_t classes_at;

	uint64_t last, cache[4];
	unsigned next_slot;
};

struct phd_object {
	uint64_t addr;
	uint64_t class; /* of an object array, its component; of a class, its superclass */
	const uint64_t *references;
	size_t reference_count;
	uint32_t hash; /* 0 if it has none */

	char element;
	uint64_t length;
	uint64_t size; /* of an array, or of a class's instances */
	const char *name;
};

void phd_start(struct made_phd *made);
/* A class if it has a `name`, an array if it has an `element`. Classes come last. */
void phd_add(struct made_phd *made, struct phd_object object);
void phd_finish(struct made_phd *made);

/*
 * Class Main holds a Node[] with `nodes` nodes, each with a byte[] and a Leaf of its own; and a weak reference to one
 * more node. Nothing holds a ring of two nodes and a Thread, nor a node that holds a Leaf.
 */
enum { MADE_NODE_SIZE = 24, MADE_LEAF_SIZE = 8, MADE_BYTES_SIZE = 32 };
void make_phd(struct made_phd *made, uint64_t nodes);

#endif

/*
 * The dominator tree, summed until it can be drawn. A large object is a node of its own. Its small siblings of one
 * class share a node, and so do their children of one class, so a million entries of a map are a few nodes.
 */
#ifndef CW_ANALYSES_CHART_CHART_H
#define CW_ANALYSES_CHART_CHART_H

#include <stdio.h>

#include "analyses/graph/dominators.h"
#include "base/shares.h"

enum cw_chart_kind {
	CW_CHART_HEAP,	  /* all that is held strongly */
	CW_CHART_OBJECTS, /* of one class, with all that they retain */
	CW_CHART_DEPTHS,  /* the rest of a chain, or of a very deep tree; its children are of the next kind */
	CW_CHART_CLASS,	  /* the objects of one class in those depths, without what they retain */
};

struct cw_chart_node {
	enum cw_chart_kind kind;
	const struct cw_class *class; /* NULL for the heap and the depths */
	uint64_t bytes, count;
	bool is_linked;	   /* some of its objects dominate others of them, as in a linked list */
	bool has_one_head; /* one of them dominates all the rest */
	uint64_t largest;  /* the address of that of its objects which retains most; 0 for the heap */

	uint32_t parent, depth;
	uint64_t tail_bytes;		   /* its own, and those of its later siblings */
	uint32_t first_child, child_count; /* in `children` */
};

/* Node 0 is the top, and a parent comes before its children. It is read-only once built. */
struct cw_chart {
	const struct cw_dominators *tree;
	uint64_t held; /* strongly, in the whole heap */
	CW_VECTOR(struct cw_chart_node) nodes;
	uint32_t *children; /* those of one parent lie together, largest first */
};

/* Of the whole heap. Built on first use, and lives as long as the model. It fails as cw_dominators does. */
const struct cw_chart *cw_chart(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* Of what one node of the tree retains. The caller destroys it. NULL if cancelled or short of room. */
struct cw_chart *cw_chart_create(const struct cw_dominators *tree, uint32_t top, struct cw_job *job,
				 struct cw_error *error);
void cw_chart_destroy(struct cw_chart *chart);

static inline uint32_t cw_chart_child(const struct cw_chart *chart, uint32_t node, uint32_t place)
{
	return chart->children[chart->nodes.items[node].first_child + place];
}

/* A node, or with `skipped`, only its children after so many. */
struct cw_chart_part {
	uint32_t node, skipped;
};
uint64_t cw_chart_part_bytes(const struct cw_chart *chart, struct cw_chart_part part);
/* Appends raw text: "carts: HashMap, 900 items", "10,000 × Cart" or "12 more". `times` is that sign. */
void cw_chart_part_name(const struct cw_chart *chart, struct cw_chart_part part, const char *times,
			struct cw_text *text);
/* Its own, which may be NULL; or for the statics of one class, that class. */
const struct cw_class *cw_chart_known_class(const struct cw_chart *chart, const struct cw_chart_node *node);

/* An icicle chart: each level is one step down the tree, and a box is as wide as its share. */
typedef CW_VECTOR(struct cw_chart_box {
	struct cw_chart_part part;
	unsigned level, x, width;
	size_t parent;	 /* among the boxes; the first is its own */
	unsigned branch; /* boxes of one branch share a colour */
	bool is_of_jdk;	 /* or an array: either says less about the program */
}) cw_chart_boxes;
struct cw_chart_room {
	unsigned width, least_width, levels; /* siblings that are narrower than the least share one box */
};
/* Fills empty `boxes`, level by level and from left to right, with `top` first. The time depends only on the room. */
void cw_chart_lay_out(const struct cw_chart *chart, struct cw_chart_part top, struct cw_chart_room room,
		      cw_chart_boxes *boxes);

/* `remark`, which may be NULL, is raw text for the foot of the picture. */
void cw_chart_write_svg(const struct cw_chart *chart, struct cw_chart_part top, const char *remark, FILE *stream);

#endif

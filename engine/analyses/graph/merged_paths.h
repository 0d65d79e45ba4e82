/* The paths to all instances of some classes, as one tree of classes and fields. */
#ifndef CW_ANALYSES_GRAPH_MERGED_PATHS_H
#define CW_ANALYSES_GRAPH_MERGED_PATHS_H

#include "analyses/graph/paths.h"

enum { CW_MERGED_DEEPEST = 40, CW_MERGED_MOST_BRANCHES = 100000 };

/* The objects that are held in one way by those of the branch above. Their classes have one name, in any loaders. */
struct cw_merged_branch {
	const struct cw_class *class;
	const char *via; /* a field's name, "[]" or the like; at depth 0, a kind of root */
	unsigned depth;
	uint64_t instances; /* whose paths go through it */
	uint64_t example;   /* one of its objects */
};

/* Starts as `{0}`. What it points to lives as long as the model. */
struct cw_merged_paths {
	CW_VECTOR(struct cw_merged_branch) branches; /* each before those beneath it, and the largest first */
	uint64_t total, held;			     /* all the instances, and those whose paths were merged */
	bool is_too_deep, is_too_wide;		     /* so that some instances count further up */
	const struct cw_wholeness *wholeness;
};

/*
 * Takes the instances that are held strongly, or with `takes_weak` in any way. False if the paths cannot be had. If it
 * is cancelled while merging, it gives the tree so far.
 */
bool cw_merge_paths(struct cw_model *model, const struct cw_class *const *classes, size_t class_count, bool takes_weak,
		    struct cw_merged_paths *merged, struct cw_job *job, struct cw_error *error);
void cw_merged_paths_deinit(struct cw_merged_paths *merged);

#endif

/* The class loaders, summed by their class. */
#ifndef CW_ANALYSES_LOADERS_GROUPS_H
#define CW_ANALYSES_LOADERS_GROUPS_H

#include "analyses/loaders/pins.h"

struct cw_runtime;

/* Text is raw. */
struct cw_loader_group {
	const char *name;			/* of the loaders' class; "bootstrap" for the one that has no object */
	const struct cw_loader_record *example; /* that with the most classes */
	uint64_t count, classes, duplicates;
	uint64_t metadata;
	bool has_metadata; /* a heap dump has none */

	/* These come from cw_weigh_loader_groups. */
	uint64_t retained;
	uint64_t pinned;      /* how many are held strongly, of those that could be unloaded */
	const char *held_by;  /* the commonest pin; NULL if there is none */
	uint64_t held_by_it;  /* how many that pins */
	uint64_t held_object; /* one of those loaders */
};

/* Starts as `{0}`. */
struct cw_loader_groups {
	CW_VECTOR(struct cw_loader_group) list; /* by metadata, or else by classes; largest first */
	const struct cw_wholeness *wholeness;	/* once weighed */
	struct cw_arena arena;
};

/* It needs no walk of the heap. */
void cw_group_loaders(struct cw_model *model, struct cw_runtime *runtime, struct cw_loader_groups *groups);
/* Adds what the graph tells. False if cancelled, or if that cannot be had. */
bool cw_weigh_loader_groups(struct cw_model *model, struct cw_loader_groups *groups, struct cw_job *job,
			    struct cw_error *error);
void cw_loader_groups_deinit(struct cw_loader_groups *groups);

/* Classes whose names differ only in their digits, as generated ones do. */
struct cw_class_family {
	const struct cw_class *example; /* NULL if the group has no classes */
	uint64_t count;
};
struct cw_class_family cw_commonest_classes(struct cw_model *model, const struct cw_loader_group *group);

/* The name of the group that a loader is in. It lives as long as the model. */
const char *cw_loader_group_name(const struct cw_loader_record *record);

#endif

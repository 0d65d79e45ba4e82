/* What each class loader has defined, and whether the program is done with it. It needs no walk of the heap. */
#ifndef CW_ANALYSES_LOADERS_ROSTER_H
#define CW_ANALYSES_LOADERS_ROSTER_H

#include "model/objects.h"

enum cw_loader_state {
	CW_LOADER_STATE_UNKNOWN,
	CW_LOADER_STARTED, /* a container says that its application is running */
	CW_LOADER_CLOSED,  /* a URLClassLoader, by close() */
	CW_LOADER_STOPPED, /* a container says that its application has been stopped */
};

struct cw_loader_record {
	const struct cw_loader *loader;
	const struct cw_class *class; /* of its object; NULL if it has none, or if that cannot be read */
	enum cw_loader_state state;
	const char *source; /* the path of its first URL, or NULL */

	uint64_t classes;		/* that it has defined */
	uint64_t duplicates;		/* of those, the ones whose name another loader has defined too */
	const struct cw_class *example; /* a duplicate if it has one; NULL if it has no classes */

	/* The loaders of one class that have defined the same classes from the same source are copies of the first. */
	uint32_t original; /* a cw_loader.index */
	uint32_t copies;   /* of the original, itself too */
};

struct cw_loader_roster {
	struct cw_loader_record *records; /* by cw_loader.index */
	size_t count;
	struct cw_table by_object;
	const struct cw_class *class_of_mirrors; /* java.lang.Class */
	struct cw_arena arena;
};

/* Built on first use. It is shared, read-only, and lives as long as the model. Never NULL. */
const struct cw_loader_roster *cw_loader_roster(struct cw_model *model);

/* The loader that an object keeps alive by being what it is: itself, that of the class it stands for, or its class's.
 */
const struct cw_loader *cw_loader_of_object(struct cw_model *model, const struct cw_loader_roster *roster,
					    const struct cw_object *object);

#endif

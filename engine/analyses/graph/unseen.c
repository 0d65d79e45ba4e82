#include "analyses/graph/unseen.h"

#include "base/flat.h"

static void note_classes(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	uint32_t *marks = context;
	for (size_t i = 0; i < count; i++)
		marks[first + i] = CW_UNSEEN | objects[i].class->index;
}

uint32_t *cw_unseen_objects(const struct cw_numbering *numbering, uint64_t whole_job, struct cw_job *job,
			    struct cw_error *error)
{
	uint32_t *marks = cw_flat_alloc(numbering->count * sizeof *marks, whole_job, error);
	if (marks && cw_walk_numbered(numbering->inventory, note_classes, marks, "reading classes", job, error))
		return marks;

	cw_flat_free(marks);
	return NULL;
}

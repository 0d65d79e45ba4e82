#include "analyses/loaders/pins.h"

/* Loaders may hang from a linked list, and the way up from each would take the square of its length. */
enum { MOST_STEPS_AMONG_OTHERS = 64 };

uint64_t cw_pinned_through(const struct cw_paths *paths, const struct cw_loader *loader)
{
	struct cw_model *model = paths->edges->model;
	uint32_t number = cw_number_of(paths->numbering, loader->object);
	if (loader->role != CW_LOADER_OTHER || !cw_is_reached(paths, number) || paths->strength[number] != CW_STRONG)
		return 0;

	const struct cw_loader_roster *roster = cw_loader_roster(model);
	uint64_t first = loader->object;
	for (unsigned steps = 0; number != CW_FROM_ROOT && steps < MOST_STEPS_AMONG_OTHERS; steps++) {
		struct cw_object object;
		if (cw_object_at(model, cw_address_of(paths->numbering, number), &object, CW_IGNORE_FAULT) &&
		    cw_loader_of_object(model, roster, &object) == loader) {
			first = object.addr;
			steps = 0;
		}
		number = paths->before[number];
	}
	return first;
}

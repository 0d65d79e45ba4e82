/* Labels the objects of a path from the top down, and remembers each. */
#include "analyses/holders/namer.h"
#include "base/flat.h"
#include "base/scope.h"

enum { PASSAGE_BITS = 2, PASSAGE_MASK = (1 << PASSAGE_BITS) - 1, STEPS_AT_ONCE = 4096 };

struct cw_namer *cw_namer_create(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	const struct cw_paths *paths = cw_paths(model, job, error);
	size_t size = paths ? paths->numbering->count * sizeof(uint32_t) : 0;
	uint32_t *marks = paths ? cw_flat_alloc(size, size, error) : NULL;
	if (!marks)
		return NULL;

	struct cw_namer *namer = cw_alloc(1, sizeof *namer);
	*namer = (struct cw_namer){
		.model = model,
		.paths = paths,
		.threads = cw_threads_so_far(model),
		.main_class = cw_main_class_name(model),
		.job = job,
		.marks = marks,
		.roles = cw_alloc(cw_classes(model)->count, sizeof *namer->roles),
	};
	cw_find_own_locals(namer);

	/* No object that is reached has this first label, so no mark is 0. */
	cw_plain_label(namer, CW_HELD_BY_NOTHING, cw_graph_is_whole(&paths->wholeness) ? "nothing" : "nothing known");
	if (cw_job_goes_on(job, error))
		return namer;

	cw_namer_destroy(namer);
	return NULL;
}

void cw_namer_destroy(struct cw_namer *namer)
{
	if (!namer)
		return;

	CW_EACH (label, &namer->labels)
		cw_table_deinit(&(*label)->next);
	CW_VECTOR_DEINIT(&namer->labels);
	CW_VECTOR_DEINIT(&namer->unlabelled);
	cw_name_table_deinit(&namer->labels_by_key);
	cw_name_table_deinit(&namer->texts);
	cw_table_deinit(&namer->own_locals);
	cw_table_deinit(&namer->own_pools);
	cw_stack_deinit(&namer->stack);
	cw_arena_deinit(&namer->arena);
	cw_flat_free(namer->marks);
	free(namer->roles);
	free(namer);
}

const struct cw_paths *cw_namer_paths(const struct cw_namer *namer)
{
	return namer->paths;
}

static void mark(struct cw_namer *namer, uint32_t number, struct cw_labelled labelled)
{
	namer->marks[number] = labelled.label->index << PASSAGE_BITS | labelled.passage;
}

static struct cw_labelled marked(const struct cw_namer *namer, uint32_t number)
{
	uint32_t packed = namer->marks[number];
	return (struct cw_labelled){namer->labels.items[packed >> PASSAGE_BITS], packed & PASSAGE_MASK};
}

/* False if either end cannot be read. */
static bool read_step_to(const struct cw_namer *namer, uint32_t number, struct cw_step_down *step)
{
	step->from = cw_address_of(namer->paths->numbering, namer->paths->before[number]);
	step->to = cw_address_of(namer->paths->numbering, number);
	step->from_class = cw_object_class(namer->model, step->from);
	step->to_class = cw_object_class(namer->model, step->to);
	return step->from_class && step->to_class;
}

/* NULL if it depends on that of the object before. */
static struct cw_label *own_label(struct cw_namer *namer, uint32_t number)
{
	const struct cw_paths *paths = namer->paths;
	if (paths->strength[number] == CW_FINAL)
		return cw_finalizer_label(namer);
	if (paths->before[number] == CW_FROM_ROOT)
		return cw_root_label(namer, cw_table_get(&paths->roots, cw_address_of(paths->numbering, number)));

	struct cw_step_down step;
	return read_step_to(namer, number, &step) ? cw_fresh_label(namer, &step) : NULL;
}

static struct cw_labelled label_stretch(struct cw_namer *namer, uint32_t number)
{
	/* Naming a ThreadLocal comes here again, and leaves what is waiting as it was. */
	size_t waiting = namer->unlabelled.count;
	for (uint32_t at = number; !namer->marks[at]; at = namer->paths->before[at]) {
		struct cw_label *label = own_label(namer, at);
		if (label) {
			mark(namer, at, (struct cw_labelled){label});
			break;
		}
		CW_PUSH(&namer->unlabelled, at);
	}

	while (namer->unlabelled.count > waiting) {
		uint32_t at = namer->unlabelled.items[--namer->unlabelled.count];
		struct cw_labelled above = marked(namer, namer->paths->before[at]);
		struct cw_step_down step;
		if (read_step_to(namer, at, &step))
			mark(namer, at, cw_label_after(namer, above, &step));
		else
			mark(namer, at, (struct cw_labelled){above.label, CW_PASSED_OTHERS});
	}
	return marked(namer, number);
}

/* A path may lead through the whole heap, so it is labelled one stretch at a time. */
struct cw_labelled cw_label_of(struct cw_namer *namer, uint32_t number)
{
	CW_SCOPED_MEMORY CW_VECTOR(uint32_t) stops = {0};
	uint32_t steps = 0;
	for (uint32_t at = number; at != CW_FROM_ROOT && !namer->marks[at]; at = namer->paths->before[at]) {
		if (++steps % STEPS_AT_ONCE)
			continue;
		CW_PUSH(&stops, at);
		if (cw_job_cancelled(namer->job))
			break;
	}

	while (stops.count) {
		if (cw_job_cancelled(namer->job))
			return (struct cw_labelled){cw_plain_label(namer, CW_HELD_BY_ROOT, "(cancelled)")};
		label_stretch(namer, stops.items[--stops.count]);
	}
	return label_stretch(namer, number);
}

static bool is_alive(const struct cw_paths *paths, uint32_t number)
{
	return cw_is_reached(paths, number) && cw_keeps_alive(paths->strength[number]);
}

const struct cw_holder_name *cw_holder_of(struct cw_namer *namer, uint64_t addr)
{
	uint32_t number = cw_number_of(namer->paths->numbering, addr);
	return is_alive(namer->paths, number) ? &cw_label_of(namer, number).label->name : &namer->labels.items[0]->name;
}

uint64_t cw_named_object(struct cw_namer *namer, uint64_t addr)
{
	const struct cw_paths *paths = namer->paths;
	uint32_t number = cw_number_of(paths->numbering, addr);
	if (!is_alive(paths, number))
		return 0;

	while (cw_label_of(namer, number).passage != CW_PASSED_NOTHING)
		number = paths->before[number];
	return cw_address_of(paths->numbering, number);
}

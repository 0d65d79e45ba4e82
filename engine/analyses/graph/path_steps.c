/* One path, step by step. The search keeps only who came before whom, so each edge is read again for its name. */
#include "analyses/graph/paths.h"

/* A path may lead through the whole heap, so only one step in STRIDE is kept. */
enum { LARGE_OBJECT_BYTES = 4096, STRIDE = 32 };

static uint64_t holder_of(const struct cw_paths *paths, uint32_t number)
{
	return cw_address_of(paths->numbering, paths->before[number]);
}

/* Finding an edge takes a pass over its holder, which for a large table is too long to make whenever a row is drawn. */
static void keep_edge_if_slow(struct cw_path *path, uint32_t number)
{
	const struct cw_paths *paths = path->paths;
	struct cw_object holder;
	bool is_read = cw_object_at(paths->edges->model, holder_of(paths, number), &holder, CW_IGNORE_FAULT);
	if (!is_read || holder.size < LARGE_OBJECT_BYTES)
		return;

	struct cw_edge edge;
	if (cw_edge_between(paths->edges, holder.addr, cw_address_of(paths->numbering, number), &edge))
		cw_table_put(&path->slow_edges, number + 1, cw_arena_clone(&path->arena, &edge, 1, sizeof edge));
}

void cw_path_init(struct cw_path *path, const struct cw_paths *paths, uint64_t addr, struct cw_job *job)
{
	*path = (struct cw_path){.paths = paths};
	uint32_t number = cw_number_of(paths->numbering, addr);
	if (!cw_is_reached(paths, number))
		return;

	path->strength = paths->strength[number];
	for (; number != CW_FROM_ROOT && !cw_job_cancelled(job); number = paths->before[number]) {
		if (path->length++ % STRIDE == 0)
			CW_PUSH(&path->numbers, number);
		if (paths->before[number] != CW_FROM_ROOT)
			keep_edge_if_slow(path, number);
	}
	if (number != CW_FROM_ROOT)
		path->length = 0;
}

void cw_path_deinit(struct cw_path *path)
{
	CW_VECTOR_DEINIT(&path->numbers);
	cw_table_deinit(&path->slow_edges);
	cw_arena_deinit(&path->arena);
}

struct cw_path_step cw_path_step(const struct cw_path *path, size_t index)
{
	const struct cw_paths *paths = path->paths;
	size_t from_end = path->length - 1 - index;
	uint32_t number = path->numbers.items[from_end / STRIDE];
	for (size_t left = from_end % STRIDE; left; left--)
		number = paths->before[number];

	struct cw_path_step step = {.addr = cw_address_of(paths->numbering, number)};

	const struct cw_edge *kept = cw_table_get(&path->slow_edges, number + 1);
	if (index == 0)
		step.root = cw_table_get(&paths->roots, step.addr);
	else if (kept)
		step.edge = *kept;
	else if (!cw_edge_between(paths->edges, holder_of(paths, number), step.addr, &step.edge))
		step.edge.target = 0;
	return step;
}

/*
 * Siblings retain separate parts of the heap, so a million different sizes among them would take terabytes. The
 * children are therefore counted by size, and then each is put straight in its place.
 */
#include "analyses/graph/children.h"

#include "base/flat.h"
#include "base/scope.h"

enum { CHECK_EVERY = 1 << 18, WORD_BITS = 64, GLANCE = 32 };

struct tie {
	uint64_t retained;
	size_t count, next_place;
};

struct ranking {
	const struct cw_dominators *tree;
	uint64_t *is_child; /* a bit for each node */
	size_t count;

	CW_VECTOR(struct tie *) ties;
	struct cw_table by_size; /* by the size + 1 */
	struct tie *latest;
	struct cw_arena arena;
};

static struct tie *tie_of(struct ranking *ranking, uint32_t node)
{
	uint64_t retained = cw_node_retains(ranking->tree, node);
	if (!ranking->latest || ranking->latest->retained != retained)
		ranking->latest = cw_table_get(&ranking->by_size, retained + 1);
	if (ranking->latest)
		return ranking->latest;

	ranking->latest = cw_arena_clone(&ranking->arena, &(struct tie){retained}, 1, sizeof(struct tie));
	cw_table_put(&ranking->by_size, retained + 1, ranking->latest);
	CW_PUSH(&ranking->ties, ranking->latest);
	return ranking->latest;
}

/* Most stretches of nodes have no child in them, and a loop of this form is done many at a time. */
static bool any_is(const uint32_t nodes[static GLANCE], uint32_t wanted)
{
	uint32_t found = 0;
	for (size_t i = 0; i < GLANCE; i++)
		found |= nodes[i] == wanted;
	return found;
}

static void count_children(struct ranking *ranking, uint32_t parent, struct cw_job *job)
{
	const struct cw_dominators *tree = ranking->tree;
	const uint32_t *idom = tree->idom, end = parent ? tree->count : tree->ends[CW_STRONG];

	for (uint32_t first = parent + 1; first < end; first += GLANCE) {
		if (first % CHECK_EVERY < GLANCE && cw_job_cancelled(job))
			return;
		if (first + GLANCE <= end && !any_is(idom + first, parent))
			continue;

		for (uint32_t node = first, last = CW_MIN(end, first + GLANCE); node < last; node++) {
			if (idom[node] != parent)
				continue;
			ranking->is_child[node / WORD_BITS] |= UINT64_C(1) << node % WORD_BITS;
			tie_of(ranking, node)->count++;
			ranking->count++;
		}
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct tie *const *a = left, *const *b = right;
	return CW_ORDER((*b)->retained, (*a)->retained);
}

static void place_children(struct ranking *ranking, uint32_t *numbers, struct cw_job *job)
{
	cw_sort(ranking->ties.items, ranking->ties.count, sizeof *ranking->ties.items, largest_first);
	size_t place = 0;
	CW_EACH (tie, &ranking->ties) {
		(*tie)->next_place = place;
		place += (*tie)->count;
	}

	const uint32_t *node_of = ranking->tree->node_of, end = ranking->tree->numbering->count;
	const uint64_t *is_child = ranking->is_child;
	size_t left = ranking->count;
	for (uint32_t first = 0; left && first < end && !cw_job_cancelled(job); first += CHECK_EVERY) {
		for (uint32_t number = first, last = CW_MIN(end, first + CHECK_EVERY); number < last; number++) {
			uint32_t node = node_of[number];
			if (node & CW_UNSEEN || !(is_child[node / WORD_BITS] >> node % WORD_BITS & 1))
				continue;
			numbers[tie_of(ranking, node)->next_place++] = number;
			left--;
		}
	}
}

static void ranking_deinit(struct ranking *ranking)
{
	cw_flat_free(ranking->is_child);
	CW_VECTOR_DEINIT(&ranking->ties);
	cw_table_deinit(&ranking->by_size);
	cw_arena_deinit(&ranking->arena);
}

bool cw_children_init(struct cw_children *children, const struct cw_dominators *tree, uint32_t node, struct cw_job *job,
		      struct cw_error *error)
{
	size_t bitmap_size = (tree->count / WORD_BITS + 1) * sizeof(uint64_t);
	CW_SCOPED(ranking_deinit) struct ranking ranking = {tree, cw_flat_alloc(bitmap_size, bitmap_size, error)};
	if (!ranking.is_child)
		return false;
	count_children(&ranking, node, job);

	size_t size = ranking.count * sizeof *children->numbers;
	*children = (struct cw_children){cw_flat_alloc(size, size, error), ranking.count};
	if (children->numbers)
		place_children(&ranking, children->numbers, job);
	if (children->numbers && cw_job_goes_on(job, error))
		return true;

	cw_children_deinit(children);
	return false;
}

void cw_children_deinit(struct cw_children *children)
{
	cw_flat_free(children->numbers);
	*children = (struct cw_children){0};
}

#include "analyses/graph/paths.h"

#include "base/flat.h"

struct arrival {
	uint64_t addr;
	uint32_t number, detail; /* in a level, its class's index; while deferred, the number that it comes from */
};
typedef CW_VECTOR(struct arrival) arrivals;

/* Edges are tried by tiers: the stronger first, and of one strength, the sure before those read conservatively. */
enum { TIERS = 2 * (CW_PHANTOM + 1) };

static inline unsigned tier_of(enum cw_strength strength, bool is_possible)
{
	return 2 * strength + is_possible;
}

struct search {
	struct cw_paths *paths;
	struct cw_edge_reader reader;
	arrivals next, deferred[TIERS];
	struct cw_damage_log dangling;
	unsigned tier;
	uint32_t from;
};

CW_HOT void arrive(struct search *search, uint64_t addr, uint32_t from)
{
	struct cw_paths *paths = search->paths;
	uint32_t number = cw_number_of(paths->numbering, addr);
	if (CW_RARELY(number == CW_NO_OBJECT) && search->tier % 2 == 0 && cw_keeps_alive(search->tier / 2))
		cw_note_dangling(&search->dangling, addr);
	if (number == CW_NO_OBJECT || !(paths->before[number] & CW_UNSEEN))
		return;
	uint32_t class = paths->before[number] & ~CW_UNSEEN;
	const struct cw_edge_plan *plan = &paths->edges->plans[class];
	if (plan->field_count || plan->is_array || !plan->class_is_root)
		CW_PUSH(&search->next, (struct arrival){addr, number, class});
	paths->before[number] = from;
	if (search->tier >= tier_of(CW_SOFT, false))
		paths->strength[number] = search->tier / 2;
}

static inline void see_edge(void *context, const struct cw_edge *edge)
{
	struct search *search = context;
	unsigned tier = tier_of(edge->strength, edge->via == CW_VIA_POSSIBLE_FRAME);
	if (tier > search->tier)
		CW_PUSH(&search->deferred[tier], (struct arrival){edge->target, 0, search->from});
	else
		arrive(search, edge->target, search->from);
}

static void spread(struct search *search, struct cw_job *job)
{
	arrivals level = {0};
	while (search->next.count && !cw_job_cancelled(job)) {
		arrivals spent = level;
		level = search->next;
		search->next = spent;
		search->next.count = 0;
		CW_EACH (arrival, &level) {
			search->from = arrival->number;
			cw_edges_of(&search->reader, arrival->addr, &search->paths->edges->plans[arrival->detail],
				    see_edge, search);
		}
		cw_job_advance(job, level.count);
	}
	free(level.items);
}

static void destroy_paths(void *result)
{
	struct cw_paths *paths = result;
	cw_flat_free(paths->before);
	cw_flat_free(paths->strength);
	cw_damage_deinit(&paths->damage);
	free(paths);
}

static void *build_paths(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_numbering *numbering = cw_numbering(owner, job, error);
	const struct cw_edges *edges = numbering ? cw_edges(owner, job, error) : NULL;
	if (!edges)
		return NULL;
	uint64_t need = UINT64_C(8) * numbering->count;
	struct cw_paths *paths = cw_alloc(1, sizeof *paths);
	*paths = (struct cw_paths){numbering, edges, cw_unseen_objects(numbering, need, job, error)};
	if (!paths->before || !(paths->strength = cw_flat_alloc(numbering->count, need, error))) {
		destroy_paths(paths);
		return NULL;
	}
	struct search search = {paths, {edges}};
	CW_EACH (root, &edges->roots)
		CW_PUSH(&search.deferred[tier_of(root->strength, root->is_possible)],
			(struct arrival){root->target, 0, CW_FROM_ROOT});
	cw_job_stage(job, "finding paths", numbering->count);
	for (; search.tier < TIERS; search.tier++) {
		CW_EACH (arrival, &search.deferred[search.tier])
			arrive(&search, arrival->addr, arrival->detail);
		spread(&search, job);
		free(search.deferred[search.tier].items);
	}
	free(search.next.items);
	cw_damage_merge(&paths->damage, &numbering->census->damage);
	cw_damage_merge(&paths->damage, &edges->damage);
	cw_damage_note(&paths->damage, "references", &search.reader.fault);
	cw_damage_merge(&paths->damage, &search.dangling);
	cw_damage_deinit(&search.dangling);
	if (cw_job_goes_on(job, error))
		return paths;
	destroy_paths(paths);
	return NULL;
}

const struct cw_paths *cw_paths(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_paths, destroy_paths};
	return cw_store_get(runtime->store, &recipe, job, error);
}

const struct cw_root *cw_root_of(const struct cw_edges *edges, uint64_t addr)
{
	CW_EACH (root, &edges->roots)
		if (root->target == addr)
			return root;
	return NULL;
}

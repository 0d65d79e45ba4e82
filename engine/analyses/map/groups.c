#include "analyses/map/groups.h"

#include "analyses/growth/growth.h"
#include "analyses/holders/hoards.h"
#include "base/flat.h"
#include "base/scope.h"
#include "base/store.h"
#include "model/traits.h"

enum {
	UNDEALT = UINT8_MAX,
	LEAST_HOARD_SHARE = 100,
	STRIDE = 1 << 16, /* objects between two looks at the job */
};

static void destroy_groups(void *result)
{
	struct cw_groups *groups = result;
	cw_flat_free(groups->places);
	cw_arena_deinit(&groups->arena);
	free(groups);
}

static struct cw_groups *create_groups(size_t places, const char *others, struct cw_error *error)
{
	uint8_t *room = cw_flat_alloc(places + 1, places, error);
	if (!room)
		return NULL;

	struct cw_groups *groups = cw_alloc(1, sizeof *groups);
	groups->places = memset(room, UNDEALT, places);
	groups->list[CW_OTHER_GROUP].name = others;
	return groups;
}

static void *deal_classes(void *model, struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	const struct cw_classes *classes = cw_classes(model);
	struct cw_groups *groups = inventory ? create_groups(classes->count, "other classes", error) : NULL;
	if (!groups)
		return NULL;

	const struct cw_tally *tallies = inventory->by_class;
	memset(groups->places, CW_OTHER_GROUP, classes->count);
	for (unsigned place = 0; place < CW_NAMED_GROUPS; place++) {
		const struct cw_class *largest = NULL;
		for (size_t i = 0; i < classes->count; i++) {
			uint64_t to_beat = largest ? tallies[largest->index].bytes : 0;
			if (groups->places[i] == CW_OTHER_GROUP && tallies[i].bytes > to_beat)
				largest = classes->list[i];
		}
		if (!largest)
			break;
		groups->places[largest->index] = place;
		groups->list[place] = (struct cw_group){cw_short_class_name(largest->name), .class = largest};
	}

	for (size_t i = 0; i < classes->count; i++)
		cw_tally_add(&groups->list[groups->places[i]].tally, tallies[i]);
	return groups;
}

const struct cw_groups *cw_groups_by_class(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {deal_classes, destroy_groups};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

/* A tree in which some places are dealt. Every way up ends at one of those. */
struct forest {
	uint8_t *places;
	uint32_t count;
	uint32_t (*parent_of)(const void *context, uint32_t child);
	const void *context;
};

/* Gives each of the rest the place of its nearest ancestor. The way up is taken twice, which spares a stack. */
static void inherit(const struct forest *forest, struct cw_job *job)
{
	uint8_t *places = forest->places;
	cw_job_stage(job, "colouring objects", forest->count / STRIDE);

	for (uint32_t first = 0; first < forest->count; first++) {
		uint32_t dealt = first;
		while (places[dealt] == UNDEALT)
			dealt = forest->parent_of(forest->context, dealt);
		for (uint32_t at = first; at != dealt; at = forest->parent_of(forest->context, at))
			places[at] = places[dealt];

		if (first % STRIDE == 0) {
			cw_job_advance(job, 1);
			if (cw_job_cancelled(job))
				return;
		}
	}
}

struct tallying {
	struct cw_groups *groups;
	pthread_mutex_t lock;
};

static void tally_batch(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	struct tallying *work = context;
	struct cw_tally tallies[CW_GROUP_COUNT] = {0};
	for (size_t i = 0; i < count; i++)
		cw_tally_add(&tallies[work->groups->places[first + i]], (struct cw_tally){1, objects[i].size});

	pthread_mutex_lock(&work->lock);
	for (unsigned place = 0; place < CW_GROUP_COUNT; place++)
		cw_tally_add(&work->groups->list[place].tally, tallies[place]);
	pthread_mutex_unlock(&work->lock);
}

/* For groups that are dealt by number. It destroys them if the job has been cancelled. */
static struct cw_groups *finish(struct cw_groups *groups, struct cw_job *job, struct cw_error *error)
{
	struct tallying work = {groups, PTHREAD_MUTEX_INITIALIZER};
	groups->list[CW_DEAD_GROUP].name = cw_graph_is_whole(groups->wholeness) ? "garbage" : "not reached";
	if (cw_job_goes_on(job, error) &&
	    cw_walk_numbered(groups->numbering->inventory, tally_batch, &work, "adding up holders", job, error))
		return groups;

	destroy_groups(groups);
	return NULL;
}

struct path_dealing {
	const struct cw_paths *paths;
	const struct cw_class *thread_local_entry;
	uint8_t *places;
};

/* Where no hoard above has a claim, as in analyses/holders/loads.h. */
static void deal_path_starts(void *context, unsigned worker, uint32_t first, const struct cw_object *objects,
			     size_t count)
{
	(void)worker;
	const struct path_dealing *work = context;
	const struct cw_paths *paths = work->paths;
	for (uint32_t number = first; number < first + count; number++) {
		bool is_alive = cw_is_reached(paths, number) && cw_keeps_alive(paths->strength[number]);
		if (!is_alive)
			work->places[number] = CW_DEAD_GROUP;
		else if (paths->before[number] == CW_FROM_ROOT || paths->strength[number] == CW_SOFT ||
			 objects[number - first].class == work->thread_local_entry)
			work->places[number] = CW_OTHER_GROUP;
	}
}

static void deal_object(struct cw_groups *groups, uint64_t addr, unsigned place)
{
	uint32_t number = cw_number_of(groups->numbering, addr);
	if (number != CW_NO_OBJECT && groups->places[number] != CW_DEAD_GROUP)
		groups->places[number] = place;
}

static void deal_hoarders(struct cw_groups *groups, const struct cw_hoards *hoards)
{
	CW_EACH (hoard, &hoards->list) {
		unsigned place = CW_MIN(hoard - hoards->list.items, CW_OTHER_GROUP);
		if (place < CW_NAMED_GROUPS)
			groups->list[place] = (struct cw_group){cw_arena_copy(&groups->arena, hoard->words),
								.object = hoard->hoarders.items[0].addr};
		CW_EACH (hoarder, &hoard->hoarders)
			deal_object(groups, hoarder->addr, place);
	}
}

static uint32_t before_on_path(const void *paths, uint32_t number)
{
	return ((const struct cw_paths *)paths)->before[number];
}

static void *deal_holders(void *model, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED(cw_scoped_namer) struct cw_namer *namer = cw_namer_create(model, job, error);
	CW_SCOPED(cw_hoards_deinit) struct cw_hoards hoards = {0};
	if (!namer || !cw_find_hoards(namer, LEAST_HOARD_SHARE, &hoards, job, error))
		return NULL;

	const struct cw_paths *paths = cw_namer_paths(namer);
	struct cw_groups *groups = create_groups(paths->numbering->count, "other holders", error);
	if (!groups)
		return NULL;
	groups->numbering = paths->numbering;
	groups->wholeness = &paths->wholeness;

	struct path_dealing work = {paths, cw_class_named(model, "java.lang.ThreadLocal$ThreadLocalMap$Entry"),
				    groups->places};
	if (cw_walk_numbered(paths->numbering->inventory, deal_path_starts, &work, "colouring objects", job, error)) {
		CW_EACH (thread, &cw_threads_so_far(model)->list)
			deal_object(groups, thread->object, CW_OTHER_GROUP);
		deal_hoarders(groups, &hoards);
		inherit(&(struct forest){groups->places, paths->numbering->count, before_on_path, paths}, job);
	}
	return finish(groups, job, error);
}

const struct cw_groups *cw_groups_by_holder(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {deal_holders, destroy_groups};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

static void name_growers(struct cw_groups *groups)
{
	unsigned place = 0;
	CW_EACH (row, &groups->growth->rows)
		if (place < CW_NAMED_GROUPS && !row->is_aside && cw_change(row->amount) > 0)
			groups->list[place++] =
				(struct cw_group){row->name, .growth = cw_change(row->amount), .object = row->addr};
}

static unsigned place_named(const struct cw_groups *groups, const char *name)
{
	unsigned place = 0;
	while (place < CW_NAMED_GROUPS && strcmp(cw_or_empty(groups->list[place].name), name) != 0)
		place++;
	return place;
}

struct owners {
	const struct cw_dominators *tree;
	struct cw_table moves; /* by node */
};

static uint32_t owner_of(const void *context, uint32_t node)
{
	const struct owners *owners = context;
	const struct cw_growth_move *move = cw_table_get(&owners->moves, node);
	return move ? move->owner : owners->tree->idom[node];
}

static void deal_nodes(struct cw_groups *groups, const struct cw_dominators *tree, uint8_t *by_node, struct cw_job *job)
{
	memset(by_node, UNDEALT, tree->count);
	by_node[0] = CW_OTHER_GROUP;
	CW_EACH (part, &groups->growth->parts) {
		unsigned place = place_named(groups, part->name);
		for (size_t i = 0; i < part->count; i++)
			by_node[part->nodes[i]] = place;
	}

	struct owners owners = {tree};
	CW_EACH (move, &groups->growth->moves)
		cw_table_put(&owners.moves, move->node, move);
	inherit(&(struct forest){by_node, tree->count, owner_of, &owners}, job);
	cw_table_deinit(&owners.moves);

	for (uint32_t number = 0; number < tree->numbering->count; number++) {
		uint32_t node = tree->node_of[number];
		groups->places[number] =
			!(node & CW_UNSEEN) && cw_node_is_live(tree, node) ? by_node[node] : CW_DEAD_GROUP;
	}
}

static void *deal_growth(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_comparison *comparison = owner;
	const struct cw_growth *growth = cw_growth(comparison, CW_BY_HOLDER, job, error);
	const struct cw_dominators *tree = growth ? cw_dominators(comparison->models[CW_AFTER], job, error) : NULL;
	uint8_t *by_node = tree ? cw_flat_alloc(tree->count, tree->count, error) : NULL;
	struct cw_groups *groups = by_node ? create_groups(tree->numbering->count, "all else that lives", error) : NULL;

	if (groups) {
		groups->numbering = tree->numbering;
		groups->wholeness = &tree->wholeness;
		groups->growth = growth;
		name_growers(groups);
		deal_nodes(groups, tree, by_node, job);
	}
	cw_flat_free(by_node);
	return groups ? finish(groups, job, error) : NULL;
}

const struct cw_groups *cw_groups_by_growth(struct cw_comparison *comparison, struct cw_job *job,
					    struct cw_error *error)
{
	static const struct cw_recipe recipe = {deal_growth, destroy_groups};
	return cw_store_get(comparison->store, &recipe, job, error);
}

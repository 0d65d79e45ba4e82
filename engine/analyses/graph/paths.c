/* A breadth-first search, run once for each turn of the roots (root_order.h), and then for each weaker tier of edges.
 */
#include "analyses/graph/paths.h"

#include "analyses/graph/inputs.h"
#include "analyses/graph/root_order.h"
#include "analyses/graph/unseen.h"
#include "base/flat.h"
#include "base/scope.h"

enum { BYTES_PER_OBJECT = 12, HOLDERS_AT_ONCE = 128, TARGETS_AT_ONCE = 256, WORD_BITS = 64 };

/* Edges are tried by tiers: the stronger first, and of one strength, the sure before those read conservatively. */
enum { TIERS = 2 * (CW_PHANTOM + 1) };

static inline unsigned tier_of(const struct cw_target *target)
{
	return 2 * target->strength + target->is_possible;
}

/* One level of the search may hold nearly all objects, so these vectors are of base/flat.h, and their items small. */
typedef CW_VECTOR(struct __attribute__((packed)) waiting {
	uint64_t addr;
	uint32_t class_index;
}) holders;

/* Holders and targets are tagged with the holder's number. */
struct search {
	struct cw_paths *paths;
	struct cw_edge_reader reader;
	uint64_t *is_seen; /* a bit for each number: far fewer cache lines than `before` */
	holders level, next_level;
	holders threads, latecomers; /* reached, but waiting for their turn to be searched */
	bool latecomers_must_wait;
	uint32_t cleanable_index; /* of the class with which a Cleaner keeps its actions */
	struct cw_error problem;

	unsigned tier;
	CW_VECTOR(struct deferred { uint32_t from, to; }) deferred[TIERS];
};

static void note_dangling(struct search *search, const struct cw_target *target, unsigned tier)
{
	/* What only a guess reaches may be dead, or not yet initialised, and its fields are then stale. */
	bool is_guessing = tier % 2;
	if (!is_guessing)
		cw_wholeness_note_dangling(&search->paths->wholeness, target, tier / 2);
}

CW_HOT void arrive_at(struct search *search, const struct cw_target *target, uint32_t number)
{
	struct cw_paths *paths = search->paths;
	enum cw_strength strength = search->tier / 2;
	if (CW_RARELY(number == CW_NO_OBJECT)) {
		note_dangling(search, target, search->tier);
		return;
	}
	if (search->is_seen[number / WORD_BITS] >> number % WORD_BITS & 1)
		return;
	search->is_seen[number / WORD_BITS] |= UINT64_C(1) << number % WORD_BITS;

	uint32_t class_index = paths->before[number] & ~CW_UNSEEN;
	const struct cw_edge_plan *plan = &paths->edges->plans[class_index];
	if (cw_plan_has_edges(plan)) {
		bool is_latecomer = plan->has_inner || class_index == search->cleanable_index;
		bool must_wait = CW_RARELY(is_latecomer) && search->latecomers_must_wait;
		holders *queue = must_wait ? &search->latecomers : &search->next_level;
		(void)CW_FLAT_PUSH(queue, &search->problem, (struct waiting){target->addr, class_index});
	}
	paths->before[number] = target->tag;

	/* Most objects are held strongly, and their pages of this array are then never touched. */
	if (strength != CW_STRONG)
		paths->strength[number] = strength;
}

static void arrive(struct search *search, const struct cw_target *target)
{
	arrive_at(search, target, cw_number_of(search->paths->numbering, target->addr));
}

/* The targets are looked up in a loop of their own, so that many can be on their way from memory at once. */
static void see_targets(struct search *search, const struct cw_target *targets, size_t count)
{
	const struct cw_paths *paths = search->paths;
	uint32_t numbers[TARGETS_AT_ONCE];
	for (size_t i = 0; i < count; i++)
		numbers[i] = cw_number_of(paths->numbering, targets[i].addr);

	for (size_t i = 0; i < count; i++) {
		unsigned tier = tier_of(&targets[i]);
		if (!CW_RARELY(tier > search->tier))
			arrive_at(search, &targets[i], numbers[i]);
		else if (numbers[i] == CW_NO_OBJECT)
			note_dangling(search, &targets[i], tier);
		else if (!cw_is_reached(paths, numbers[i]))
			(void)CW_FLAT_PUSH(&search->deferred[tier], &search->problem,
					   (struct deferred){targets[i].tag, numbers[i]});
	}
}

static bool goes_on(const struct search *search, const struct cw_job *job)
{
	return !search->problem.status && !cw_job_cancelled(job);
}

static void read_holders(struct search *search, const struct waiting *waiting, size_t count, struct cw_job *job)
{
	struct cw_holder batch[HOLDERS_AT_ONCE];
	for (size_t i = 0; i < count; i++)
		batch[i] = (struct cw_holder){waiting[i].addr, waiting[i].class_index,
					      cw_number_of(search->paths->numbering, waiting[i].addr)};

	struct cw_edge_reader *reader = &search->reader;
	for (size_t done = 0; done < count && goes_on(search, job);) {
		reader->targets.count = 0;
		done += cw_read_targets(reader, batch + done, count - done);
		for (size_t i = 0; i < reader->targets.count; i += TARGETS_AT_ONCE)
			see_targets(search, reader->targets.items + i,
				    CW_MIN(reader->targets.count - i, TARGETS_AT_ONCE));
	}
}

static void spread(struct search *search, struct cw_job *job)
{
	size_t unreported = 0;
	while (search->next_level.count && goes_on(search, job)) {
		holders level = search->next_level;
		search->next_level = search->level;
		search->next_level.count = 0;
		search->level = level;

		for (size_t i = 0; i < level.count && goes_on(search, job); i += HOLDERS_AT_ONCE) {
			size_t count = CW_MIN(level.count - i, HOLDERS_AT_ONCE);
			read_holders(search, level.items + i, count, job);
			unreported += count;
			if (unreported >= HOLDERS_AT_ONCE) {
				cw_job_advance(job, unreported);
				unreported = 0;
			}
		}
	}
}

static struct cw_target target_of(const struct cw_root *root)
{
	return (struct cw_target){root->target, CW_FROM_ROOT, root->strength, root->is_possible};
}

static void start_at(struct search *search, const struct cw_root *root)
{
	struct cw_paths *paths = search->paths;
	struct cw_target target = target_of(root);
	bool is_first = !cw_is_reached(paths, cw_number_of(paths->numbering, root->target));
	arrive(search, &target);
	if (is_first)
		cw_table_put(&paths->roots, root->target, root);
}

static void resume(struct search *search, holders *waiting)
{
	CW_EACH (holder, waiting)
		(void)CW_FLAT_PUSH(&search->next_level, &search->problem, *holder);
	CW_FLAT_DEINIT(waiting);
}

static void search_turn(struct search *search, const cw_ordered_roots *roots, enum cw_root_turn turn,
			struct cw_job *job)
{
	CW_EACH (each, roots) {
		if (each->turn != turn || cw_job_cancelled(job))
			continue;
		start_at(search, each->root);
		if (turn == CW_TURN_FRAMES)
			spread(search, job);
	}
	spread(search, job);
}

static void search_sure_and_strong(struct search *search, struct cw_job *job)
{
	CW_SCOPED_MEMORY cw_ordered_roots roots = cw_order_roots(search->paths->edges, job);

	/* A thread's path starts at the thread, though a static may lead to it through its group. */
	CW_EACH (each, &roots)
		if (each->is_thread && !cw_job_cancelled(job))
			start_at(search, each->root);
	search->threads = search->next_level;
	search->next_level = (holders){0};

	/*
	 * A virtual thread's frames lie in the heap, but last no longer than any others. A Cleaner hangs from a static,
	 * but has what it will clean only for as long as the true owner lives.
	 */
	const struct cw_class *cleanable =
		cw_class_named(search->paths->edges->model, "jdk.internal.ref.CleanerImpl$PhantomCleanableRef");
	search->cleanable_index = cleanable ? cleanable->index : UINT32_MAX;
	search->latecomers_must_wait = true;
	search_turn(search, &roots, CW_TURN_STATICS, job);
	resume(search, &search->threads);
	search_turn(search, &roots, CW_TURN_THREADS, job);
	search_turn(search, &roots, CW_TURN_RUNNING_CLASSES, job);
	search_turn(search, &roots, CW_TURN_FRAMES, job);

	search->latecomers_must_wait = false;
	resume(search, &search->latecomers);
	search_turn(search, &roots, CW_TURN_REST, job);
}

static void search_tier(struct search *search, struct cw_job *job)
{
	CW_EACH (root, &search->paths->edges->roots) {
		struct cw_target target = target_of(root);
		if (tier_of(&target) == search->tier && !cw_job_cancelled(job))
			start_at(search, root);
	}
	for (size_t i = 0; i < search->deferred[search->tier].count && goes_on(search, job); i++) {
		struct deferred edge = search->deferred[search->tier].items[i];
		arrive_at(search, &(struct cw_target){cw_address_of(search->paths->numbering, edge.to), edge.from},
			  edge.to);
	}
	spread(search, job);
}

static bool search_all(struct cw_paths *paths, struct cw_job *job, struct cw_error *error)
{
	struct search search = {.paths = paths, .reader.edges = paths->edges};
	size_t bitmap_size = (paths->numbering->count / WORD_BITS + 1) * sizeof *search.is_seen;
	search.is_seen = cw_flat_alloc(bitmap_size, bitmap_size, error);
	if (!search.is_seen)
		return false;

	cw_job_stage(job, "finding paths", paths->numbering->count);
	search_sure_and_strong(&search, job);
	for (search.tier = 1; search.tier < TIERS; search.tier++) {
		if (goes_on(&search, job))
			search_tier(&search, job);
		CW_FLAT_DEINIT(&search.deferred[search.tier]);
	}

	cw_wholeness_note_fault(&paths->wholeness, &search.reader.fault);
	cw_edge_reader_deinit(&search.reader);
	cw_flat_free(search.is_seen);
	CW_FLAT_DEINIT(&search.level);
	CW_FLAT_DEINIT(&search.next_level);
	if (search.problem.status)
		return cw_error_set(error, search.problem.status, "%s", search.problem.message);
	return cw_job_goes_on(job, error);
}

static void destroy_paths(void *result)
{
	struct cw_paths *paths = result;
	cw_flat_free(paths->before);
	cw_flat_free(paths->strength);
	cw_table_deinit(&paths->roots);
	cw_wholeness_deinit(&paths->wholeness);
	free(paths);
}

static void *build_paths(void *owner, struct cw_job *job, struct cw_error *error)
{
	struct cw_graph_inputs inputs;
	if (!cw_get_graph_inputs(owner, &inputs, job, error))
		return NULL;

	const struct cw_numbering *numbering = inputs.numbering;
	struct cw_paths *paths = cw_alloc(1, sizeof *paths);
	*paths = (struct cw_paths){.numbering = numbering, .edges = inputs.edges};
	cw_wholeness_init(&paths->wholeness, numbering->inventory, inputs.edges);

	uint64_t whole_job = (uint64_t)BYTES_PER_OBJECT * numbering->count;
	paths->before = cw_unseen_objects(numbering, whole_job, job, error);
	paths->strength = paths->before ? cw_flat_alloc(numbering->count, whole_job, error) : NULL;
	if (paths->strength && search_all(paths, job, error))
		return paths;

	destroy_paths(paths);
	return NULL;
}

const struct cw_paths *cw_paths(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_paths, destroy_paths};
	const struct cw_paths *paths = cw_store_get(cw_model_store(model), &recipe, job, error);
	if (!paths)
		cw_restate_need(model, BYTES_PER_OBJECT, 0, error);
	return paths;
}

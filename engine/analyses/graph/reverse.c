/* One walk counts each object's holders, and so gives it its room; a second fills that. */
#include "analyses/graph/reverse.h"

#include "base/flat.h"
#include "base/scope.h"
#include "model/traits.h"

#define NO_ELEMENT UINT32_MAX

struct build {
	struct cw_reverse_index *index;
	uint64_t room;			/* for holdings; 0 in the first walk */
	struct cw_edge_reader *readers; /* by worker */
};

/* The work on one batch of objects. */
struct batch {
	const struct build *build;
	uint32_t first;
};

static void note_holding(const struct build *build, uint64_t target, struct cw_holding holding)
{
	struct cw_reverse_index *index = build->index;
	uint32_t number = cw_number_of(index->numbering, target);
	if (number == CW_NO_OBJECT)
		return;

	uint64_t place = __atomic_fetch_add(&index->ends[number], 1, __ATOMIC_RELAXED);
	if (place < build->room)
		index->holdings[place] = holding;
}

static void note_targets(void *context, const struct cw_target *targets, size_t count)
{
	const struct batch *batch = context;
	for (const struct cw_target *target = targets; target < targets + count; target++)
		note_holding(batch->build, target->addr,
			     (struct cw_holding){.holder = batch->first + target->tag, .element = NO_ELEMENT});
}

/* Each element's index is kept, so that naming one edge does not take a search of the whole array. */
static void note_array(const struct build *build, struct cw_edge_reader *reader, const struct cw_object *array,
		       uint32_t number)
{
	struct cw_model *model = reader->edges->model;
	uint64_t targets[CW_ELEMENTS_AT_ONCE];

	size_t count = CW_COUNT(targets);
	for (uint64_t first = 0; count == CW_COUNT(targets); first += count) {
		count = cw_read_elements(model, &reader->hint, array, first, count, targets, &reader->fault);
		for (size_t i = 0; i < count; i++)
			if (targets[i])
				note_holding(build, targets[i],
					     (struct cw_holding){.holder = number, .element = first + i});
	}

	if (!reader->edges->plans[array->class->index].class_is_root)
		note_holding(build, array->class->class_object,
			     (struct cw_holding){.holder = number, .element = NO_ELEMENT});
}

static bool has_elements(const struct cw_edges *edges, const struct cw_class *class)
{
	return edges->plans[class->index].is_array && cw_model_has_values(edges->model);
}

static void note_objects(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	const struct build *build = context;

	/* The reader is worked on in a copy, as neighbours in the array would share a cache line. */
	struct cw_edge_reader reader = build->readers[worker];
	reader.edges = build->index->edges;
	for (size_t start = 0, end; start < count; start = end + 1) {
		for (end = start; end < count && !has_elements(reader.edges, objects[end].class);)
			end++;
		cw_visit_targets_of(&reader, objects + start, end - start, note_targets,
				    &(struct batch){.build = build, .first = first + start});
		if (end < count)
			note_array(build, &reader, &objects[end], first + end);
	}
	build->readers[worker] = reader;
}

/* Turns the counts into starts, which the second walk moves on to the ends. Returns their sum. */
static uint64_t share_out_room(struct cw_reverse_index *index)
{
	uint64_t room = 0;
	for (uint32_t number = 0; number < index->numbering->count; number++) {
		uint64_t count = index->ends[number];
		index->ends[number] = room;
		room += count;
	}
	return room;
}

static bool fill_index(struct build *build, struct cw_job *job, struct cw_error *error)
{
	struct cw_reverse_index *index = build->index;
	const struct cw_inventory *inventory = index->numbering->inventory;

	size_t size = index->numbering->count * sizeof *index->ends;
	index->ends = cw_flat_alloc(size, 3 * size, error);
	if (!index->ends || !cw_walk_numbered(inventory, note_objects, build, "counting references", job, error))
		return false;

	build->room = share_out_room(index);
	size = build->room * sizeof *index->holdings;
	index->holdings = cw_flat_alloc(size, size, error);
	if (!index->holdings || !cw_walk_numbered(inventory, note_objects, build, "indexing references", job, error))
		return false;

	/* There are more than were counted only if the file has changed. */
	for (uint32_t number = 0; number < index->numbering->count; number++)
		index->ends[number] = CW_MIN(index->ends[number], build->room);
	return true;
}

static int by_target(const void *left, const void *right)
{
	const struct cw_root_by_target *a = left, *b = right;
	return a->target != b->target ? CW_ORDER(a->target, b->target) : CW_ORDER(a->root, b->root);
}

static void destroy_index(void *result)
{
	struct cw_reverse_index *index = result;
	cw_flat_free(index->ends);
	cw_flat_free(index->holdings);
	CW_VECTOR_DEINIT(&index->roots);
	cw_wholeness_deinit(&index->wholeness);
	free(index);
}

static void *build_index(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_numbering *numbering = cw_numbering(owner, job, error);
	const struct cw_edges *edges = numbering ? cw_edges(owner, job, error) : NULL;
	if (!edges)
		return NULL;

	struct cw_reverse_index *index = cw_alloc(1, sizeof *index);
	*index = (struct cw_reverse_index){.numbering = numbering, .edges = edges};
	cw_wholeness_init(&index->wholeness, numbering->inventory, edges);
	CW_EACH (root, &edges->roots)
		CW_PUSH(&index->roots, (struct cw_root_by_target){.target = root->target, .root = root});
	cw_sort(index->roots.items, index->roots.count, sizeof *index->roots.items, by_target);

	unsigned workers = cw_model_workers(owner);
	CW_SCOPED_MEMORY struct cw_edge_reader *readers = cw_alloc(workers, sizeof *readers);
	bool is_filled = fill_index(&(struct build){.index = index, .readers = readers}, job, error);
	for (unsigned i = 0; i < workers; i++) {
		cw_wholeness_note_fault(&index->wholeness, &readers[i].fault);
		cw_edge_reader_deinit(&readers[i]);
	}

	if (is_filled)
		return index;
	destroy_index(index);
	return NULL;
}

const struct cw_reverse_index *cw_reverse_index(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_index, destroy_index};
	return cw_store_get(cw_model_store(model), &recipe, job, error);
}

static int by_holder(const void *left, const void *right)
{
	const struct cw_holding *a = left, *b = right;
	return a->holder != b->holder ? CW_ORDER(a->holder, b->holder) : CW_ORDER(a->element, b->element);
}

struct naming {
	cw_referrers *found;
	uint64_t holder;
	bool lacks_memory;
};

static void add_referrer(void *context, const struct cw_edge *edge)
{
	struct naming *naming = context;
	if (!CW_TRY_PUSH(naming->found, (struct cw_referrer){naming->holder, *edge}))
		naming->lacks_memory = true;
}

static void name_holding(struct cw_edge_reader *reader, uint64_t target, uint32_t element, struct naming *naming)
{
	struct cw_object holder;
	if (!cw_object_at(reader->edges->model, naming->holder, &holder, &reader->fault))
		return;

	if (element != NO_ELEMENT)
		add_referrer(naming, &(struct cw_edge){.target = target, .index = element});
	else if (has_elements(reader->edges, holder.class))
		add_referrer(naming, &(struct cw_edge){.target = target, .via = CW_VIA_CLASS});
	else
		cw_edges_into(reader, &holder, target, target + 1, add_referrer, naming);
}

bool cw_referrers_of(const struct cw_reverse_index *index, uint64_t addr, cw_referrers *found, struct cw_fault *fault)
{
	uint32_t number = cw_number_of(index->numbering, addr);
	if (number == CW_NO_OBJECT)
		return true;

	/* Threads filled them in as they came. */
	uint64_t start = number ? index->ends[number - 1] : 0;
	CW_SCOPED_MEMORY CW_VECTOR(struct cw_holding) holdings = {0};
	for (uint64_t place = start; place < index->ends[number]; place++)
		if (!CW_TRY_PUSH(&holdings, index->holdings[place]))
			return false;
	cw_sort(holdings.items, holdings.count, sizeof *holdings.items, by_holder);

	CW_SCOPED(cw_edge_reader_deinit) struct cw_edge_reader reader = {.edges = index->edges};
	struct naming naming = {.found = found};
	CW_EACH (holding, &holdings) {
		bool is_named_already = holding > holdings.items && by_holder(holding - 1, holding) == 0;
		if (is_named_already)
			continue;
		naming.holder = cw_address_of(index->numbering, holding->holder);
		name_holding(&reader, addr, holding->element, &naming);
	}

	cw_fail_like(fault, &reader.fault);
	return !naming.lacks_memory;
}

const struct cw_root_by_target *cw_roots_of(const struct cw_reverse_index *index, uint64_t addr, size_t *count)
{
	size_t first = CW_FIRST_ABOVE(index->roots.items, index->roots.count, target, addr - 1);
	size_t end = CW_FIRST_ABOVE(index->roots.items, index->roots.count, target, addr);
	*count = end > first ? end - first : 0;
	return *count ? &index->roots.items[first] : NULL;
}

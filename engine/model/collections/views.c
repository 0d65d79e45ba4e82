/* Opening a collection: down through its wrappers and views to the one that has the items, and back up. */
#include "model/collections/kinds.h"

enum { MOST_WRAPPERS = 32, LONGEST_PEEK = 20000 };

bool cw_class_is_collection(struct cw_model *model, const struct cw_class *class)
{
	struct cw_inspector inspector = cw_inspector_for(model);
	return cw_inspect_match(&inspector, class, cw_match_collection).row;
}

static void open_innermost(struct cw_collection *collection, const struct cw_collection_kind *kind)
{
	struct cw_inspector *inspector = &collection->inspector;
	collection->kind = kind;
	collection->object = inspector->subject.addr;
	collection->is_map = kind->key;
	collection->runs_backwards = kind->flags & CW_KIND_BACKWARDS;
	collection->has_rough_size = kind->flags & CW_KIND_ROUGH_SIZE;

	if (kind->size)
		collection->size = cw_inspect(inspector, collection->object, kind->size);
	if (kind->null_mask)
		collection->null_mask = cw_inspect_static(inspector, inspector->subject_as, kind->null_mask);
	kind->shape->open(collection);

	if (collection->size > INT32_MAX)
		cw_fail(&inspector->fault, CW_FAULT_CORRUPT, collection->object, "a collection of impossible size");
}

/* False if those items are not there, as in a sublist whose list has shrunk since. */
static bool narrow(struct cw_collection *collection, uint64_t first, uint64_t count)
{
	if (first > collection->size || count > collection->size - first)
		return false;

	collection->first += collection->is_reversed ? collection->size - first - count : first;
	collection->size = count;
	collection->has_rough_size = false;
	return true;
}

static bool narrow_to_submap(struct cw_collection *collection, uint64_t submap)
{
	uint64_t first = 0, count = 0;
	return cw_find_range(collection, submap, &first, &count) && narrow(collection, first, count);
}

/* Only a cache that has weak or soft references has a queue for them, and so may count collected entries. */
static bool see_through_cache_nodes(struct cw_collection *collection, uint64_t cache)
{
	if (!collection->is_map || !collection->kind->shape->next)
		return false;

	collection->has_cache_nodes = true;
	if (cw_object_has(collection->model, cache, "keyReferenceQueue|valueReferenceQueue"))
		cw_collection_count(collection);
	return true;
}

static bool project(struct cw_collection *collection, enum cw_view view)
{
	if (!collection->is_map)
		return false;

	collection->shows_keys = view == CW_VIEW_KEYS;
	collection->is_map = collection->is_entry_set = view == CW_VIEW_ENTRIES;
	return true;
}

/* What a view says of itself, read before the inspector turns to the collection within. */
struct view {
	enum cw_view shows;
	uint64_t addr, inner;
	uint64_t first, count; /* of a sublist */
	bool is_reversed;
};

static struct view read_view(struct cw_inspector *inspector, const struct cw_collection_kind *kind)
{
	struct view view = {.shows = kind->view, .addr = inspector->subject.addr};
	view.inner = cw_inspect(inspector, view.addr, kind->store);
	view.is_reversed = kind->view == CW_VIEW_REVERSED || kind->view == CW_VIEW_DESCENDING_SUBMAP ||
			   cw_inspect_or(inspector, view.addr, "reversed|isDescending", false);

	if (kind->view == CW_VIEW_SUBLIST) {
		view.first = cw_inspect(inspector, view.addr, kind->link);
		view.count = cw_inspect(inspector, view.addr, kind->size);
	}
	return view;
}

static bool apply_view(struct cw_collection *collection, const struct view *view)
{
	switch (view->shows) {
	case CW_VIEW_KEYS:
	case CW_VIEW_VALUES:
	case CW_VIEW_ENTRIES:
		return project(collection, view->shows);
	case CW_VIEW_SUBLIST:
		return narrow(collection, view->first, view->count);
	case CW_VIEW_SUBMAP:
	case CW_VIEW_DESCENDING_SUBMAP:
		return narrow_to_submap(collection, view->addr);
	case CW_VIEW_CACHE_NODES:
		return see_through_cache_nodes(collection, view->addr);
	default:
		return true;
	}
}

static bool open_layer(struct cw_collection *collection, uint64_t addr, unsigned depth)
{
	struct cw_inspector *inspector = &collection->inspector;
	struct cw_object object = cw_inspect_object(inspector, addr);
	struct cw_match match = cw_inspect_match(inspector, object.class, cw_match_collection);
	const struct cw_collection_kind *kind = match.row;
	if (!kind || depth == MOST_WRAPPERS)
		return false;

	inspector->subject = object;
	inspector->subject_as = match.class;
	if (kind->shape) {
		open_innermost(collection, kind);
		return inspector->fault.kind != CW_FAULT_NO_FIELD;
	}

	struct view view = read_view(inspector, kind);
	if (!open_layer(collection, view.inner, depth + 1))
		return false;
	if (cw_failed(&inspector->fault))
		return true;

	/* These are found by walking, and by an exact size. */
	bool is_submap = view.shows == CW_VIEW_SUBMAP || view.shows == CW_VIEW_DESCENDING_SUBMAP;
	if (is_submap && (collection->has_more || collection->size > collection->longest_walk))
		return false;
	if (view.is_reversed)
		cw_collection_settle(collection);
	if (view.is_reversed && collection->has_more)
		return false;

	bool is_applied = apply_view(collection, &view);
	collection->is_reversed ^= view.is_reversed;
	collection->is_view = true;
	return is_applied;
}

static bool open_collection(struct cw_model *model, uint64_t addr, uint64_t longest_walk,
			    struct cw_collection *collection)
{
	*collection = (struct cw_collection){
		.model = model, .object = addr, .inspector = cw_inspector_for(model), .longest_walk = longest_walk};
	if (!open_layer(collection, addr, 0))
		return false;

	collection->fault = collection->inspector.fault;
	if (cw_failed(&collection->fault))
		collection->size = 0;
	return true;
}

bool cw_collection_open(struct cw_model *model, uint64_t addr, struct cw_collection *collection)
{
	return open_collection(model, addr, UINT64_MAX, collection);
}

bool cw_collection_peek(struct cw_model *model, uint64_t addr, struct cw_collection *collection)
{
	return open_collection(model, addr, LONGEST_PEEK, collection);
}

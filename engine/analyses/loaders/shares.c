#include "analyses/loaders/shares.h"

#include "analyses/loaders/roster.h"
#include "base/flat.h"
#include "base/scope.h"

#define OUTSIDE UINT32_MAX

/* Fewer are told apart, since each may be a program's own plug-in. */
enum { COPIES_TO_MERGE = 5 };

struct sharing {
	const struct cw_dominators *tree;
	const struct cw_loader_roster *roster;
	uint32_t *owners; /* by node: a cw_loader.index */
};

static void note_loaders(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)worker;
	const struct sharing *sharing = context;
	for (size_t i = 0; i < count; i++) {
		uint32_t node = sharing->tree->node_of[first + i];
		if (!(node & CW_UNSEEN))
			sharing->owners[node] =
				cw_loader_of_object(sharing->tree->edges->model, sharing->roster, &objects[i])->index;
	}
}

/* A loader takes over from one whose claim is no stronger. */
static unsigned claim_of(const struct sharing *sharing, uint32_t index)
{
	static const unsigned claims[] = {
		[CW_LOADER_BOOTSTRAP] = 0, [CW_LOADER_PLATFORM] = 1, [CW_LOADER_APP] = 2, [CW_LOADER_OTHER] = 3};
	return claims[sharing->roster->records[index].loader->role];
}

/* A dominator comes before what it dominates, so one pass will do. An object's size is what its children leave. */
static void share_out(const struct sharing *sharing, uint32_t top, struct cw_loader_share *shares)
{
	const struct cw_dominators *tree = sharing->tree;
	uint32_t *owners = sharing->owners, end = top ? tree->count : tree->ends[CW_STRONG];
	const uint32_t begins = UINT32_C(0x80000000);

	for (uint32_t node = top + 1; node < end; node++) {
		uint32_t above = tree->idom[node], own = owners[node];
		if (above < top || (above > top && owners[above] == OUTSIDE)) {
			owners[node] = OUTSIDE;
			continue;
		}

		uint64_t bytes = cw_node_retains(tree, node);
		if (above > top) {
			uint32_t owner = owners[above] & ~begins;
			if (owners[above] & begins)
				shares[owner].size -= bytes;
			if (own == owner || claim_of(sharing, own) < claim_of(sharing, owner)) {
				owners[node] = owner;
				continue;
			}
			shares[owner].retained -= bytes;
		}

		owners[node] = own | begins;
		shares[own].retained += bytes;
		shares[own].size += bytes;
		shares[own].count++;
	}
}

struct cw_loader_share *cw_loader_shares(const struct cw_dominators *tree, uint32_t node, struct cw_job *job,
					 struct cw_error *error)
{
	size_t size = tree->count * sizeof(uint32_t);
	struct sharing sharing = {tree, cw_loader_roster(tree->edges->model), cw_flat_alloc(size, size, error)};
	struct cw_loader_share *shares = NULL;

	if (sharing.owners &&
	    cw_walk_numbered(tree->numbering->inventory, note_loaders, &sharing, "adding up loaders", job, error)) {
		shares = cw_alloc(sharing.roster->count, sizeof *shares);
		share_out(&sharing, node, shares);
	}
	cw_flat_free(sharing.owners);
	return shares;
}

static int largest_first(const void *left, const void *right)
{
	const struct cw_shared_by_copies *a = left, *b = right;
	if (a->share.retained != b->share.retained)
		return CW_ORDER(b->share.retained, a->share.retained);
	return CW_ORDER(a->loader->index, b->loader->index);
}

cw_share_list cw_list_shares(struct cw_model *model, const struct cw_loader_share *shares)
{
	const struct cw_loader_roster *roster = cw_loader_roster(model);
	CW_SCOPED_MEMORY struct cw_shared_by_copies *sums = cw_alloc(roster->count, sizeof *sums);

	for (size_t i = 0; i < roster->count; i++) {
		const struct cw_loader_record *record = &roster->records[i];
		struct cw_shared_by_copies *sum = &sums[record->copies >= COPIES_TO_MERGE ? record->original : i];
		if (!shares[i].count)
			continue;

		if (!sum->loader || shares[i].retained > shares[sum->loader->index].retained)
			sum->loader = record->loader;
		sum->loaders++;
		sum->share.retained += shares[i].retained;
		sum->share.count += shares[i].count;
		sum->share.size += shares[i].size;
	}

	cw_share_list list = {0};
	for (size_t i = 0; i < roster->count; i++)
		if (sums[i].loaders)
			CW_PUSH(&list, sums[i]);
	cw_sort(list.items, list.count, sizeof *list.items, largest_first);
	return list;
}

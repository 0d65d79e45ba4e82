/*
 * A heap may be one path of all its objects, so the search keeps no stack of its own. The way back up is the nodes'
 * parents. Where a list is left unfinished, the word of the edge that was followed holds the position at which an older
 * one was left: LISTS_AHEAD older, so that it can be fetched from memory well before its turn.
 */
#include "analyses/graph/search.h"

#include "base/flat.h"

/* Set beside a node's parent while the search is below it, if the parent's list is unfinished. */
#define PARENT_WAITS UINT32_C(0x80000000)
#define LOW_POSITION (~CW_UNSEEN)

enum { STEPS_BETWEEN_CHECKS = 1 << 16, WORD_BITS = 64, LISTS_AHEAD = 8, CACHE_LINE = 64 };

/* What changes at each step. */
struct progress {
	uint32_t count, node;
	uint64_t shape_steps;
	uint32_t unfinished; /* how many lists are */
	unsigned until_check;
};

struct search {
	struct cw_links *links;
	struct cw_search_tree *tree;
	struct progress progress;
	uint64_t *is_seen;	       /* a bit for each number: far fewer cache lines than the marks */
	uint32_t left_at[LISTS_AHEAD]; /* the newest unfinished lists' positions, each at its index modulo that */
	uint8_t *high_left_at;	       /* by unfinished list: the bits for which a word has no room */

	enum cw_strength strength;
	uint32_t first_node; /* of this strength */
	CW_VECTOR(uint32_t) deferred[CW_PHANTOM + 1];

	struct cw_job *job;
	struct cw_error *error;
};

/* What stays as it is. Stores of words might change the originals, for all that the compiler knows. */
struct ground {
	const struct cw_slab *slabs;
	unsigned slab_shift;
	uint32_t *marks, *earliest, *left_at;
	uint64_t *shape, *is_seen;
	const uint8_t *high_positions; /* these two are NULL if no position has high bits */
	uint8_t *high_left_at;
};

/* A place in a list. `word` is NULL if the list is finished. */
struct cursor {
	uint32_t *word;
	uint64_t position;
};

CW_HOT struct cursor cursor_at(const struct ground *ground, uint64_t position)
{
	uint64_t slab = position >> ground->slab_shift;
	return (struct cursor){ground->slabs[slab].words + (position - (slab << ground->slab_shift)), position};
}

CW_HOT struct cursor prefetched(struct cursor cursor)
{
	__builtin_prefetch(cursor.word);
	__builtin_prefetch((const void *)((uintptr_t)cursor.word + CACHE_LINE));
	return cursor;
}

CW_HOT struct cursor cursor_after(struct cursor cursor, uint32_t word)
{
	return (struct cursor){word & CW_LINK_LAST ? NULL : cursor.word + 1, cursor.position + 1};
}

/* Makes an unseen object the next node, and returns the position of its list. */
CW_HOT uint64_t add_node(const struct ground *ground, struct progress *progress, uint32_t number)
{
	uint64_t position = ground->marks[number] & LOW_POSITION;
	if (CW_RARELY(ground->high_positions))
		position |= (uint64_t)ground->high_positions[number] << CW_LOW_POSITION_BITS;

	ground->is_seen[number / WORD_BITS] |= UINT64_C(1) << number % WORD_BITS;
	ground->marks[number] = progress->count;
	ground->earliest[progress->count++] = progress->node;
	ground->shape[progress->shape_steps / WORD_BITS] |= UINT64_C(1) << progress->shape_steps % WORD_BITS;
	progress->shape_steps++;
	return position;
}

/* Follows the edge at the cursor to an unseen object. */
CW_HOT struct cursor go_down(const struct ground *ground, struct progress *progress, struct cursor cursor,
			     uint32_t word)
{
	uint32_t child = progress->count;
	uint64_t position = add_node(ground, progress, word & ~CW_LINK_LAST);
	*cursor.word = word | CW_LINK_SPENT;

	bool is_leaf = !position;
	if (is_leaf) {
		progress->shape_steps++;
		return cursor_after(cursor, word);
	}

	if (!(word & CW_LINK_LAST)) {
		ground->earliest[child] |= PARENT_WAITS;
		uint32_t *left_at = &ground->left_at[progress->unfinished % LISTS_AHEAD];
		*cursor.word = *left_at;
		*left_at = cursor.position & LOW_POSITION;
		if (CW_RARELY(ground->high_left_at))
			ground->high_left_at[progress->unfinished] = cursor.position >> CW_LOW_POSITION_BITS;
		progress->unfinished++;
	}
	progress->node = child;
	return prefetched(cursor_at(ground, position));
}

CW_HOT struct cursor unfinished_list(const struct ground *ground, uint32_t index)
{
	uint64_t position = ground->left_at[index % LISTS_AHEAD];
	if (CW_RARELY(ground->high_left_at))
		position |= (uint64_t)ground->high_left_at[index] << CW_LOW_POSITION_BITS;
	return cursor_at(ground, position);
}

/* From a node whose list is finished, to its parent. */
CW_HOT struct cursor go_up(const struct ground *ground, struct progress *progress)
{
	uint32_t parent = ground->earliest[progress->node];
	ground->earliest[progress->node] = parent & ~PARENT_WAITS;
	progress->node = parent & ~PARENT_WAITS;
	progress->shape_steps++;
	if (!(parent & PARENT_WAITS))
		return (struct cursor){0};

	uint32_t index = --progress->unfinished;
	struct cursor cursor = unfinished_list(ground, index);
	ground->left_at[index % LISTS_AHEAD] = *cursor.word;
	*cursor.word = CW_LINK_SPENT;
	if (index >= LISTS_AHEAD)
		prefetched(unfinished_list(ground, index - LISTS_AHEAD));
	return cursor_after(cursor, 0);
}

/* A word that is no number. False if there is no room. */
CW_COLD bool pass_other_word(struct search *search, struct cursor *cursor)
{
	const struct cw_links *links = search->links;
	uint32_t word = *cursor->word, kind = word & ~CW_LINK_LAST;
	*cursor->word |= CW_LINK_SPENT;

	if (kind == CW_LINK_CONTINUED) {
		uint64_t slab = links->slabs.items[cursor->position >> links->slab_shift].next;
		*cursor = (struct cursor){links->slabs.items[slab].words + CW_RUN_HEADER,
					  (slab << links->slab_shift) + CW_RUN_HEADER};
		return true;
	}

	*cursor = cursor_after(*cursor, word);
	enum cw_strength strength = kind == CW_LINK_SPENT ? CW_STRONG : kind - CW_LINK_WEAKER;
	if (strength <= search->strength || !cursor->word)
		return true;

	word = *cursor->word;
	*cursor->word |= CW_LINK_SPENT;
	*cursor = cursor_after(*cursor, word);

	uint32_t number = word & ~CW_LINK_LAST;
	bool is_held_more_strongly = !(links->marks[number] & CW_UNSEEN);
	return is_held_more_strongly || CW_FLAT_PUSH(&search->deferred[strength], search->error, number);
}

CW_HOT bool goes_on(const struct search *search, struct progress *progress)
{
	if (!CW_RARELY(!progress->until_check--))
		return true;

	progress->until_check = STEPS_BETWEEN_CHECKS;
	if (search->job)
		search->job->done = progress->count;
	return cw_job_goes_on(search->job, search->error);
}

static struct ground ground_of(struct search *search)
{
	const struct cw_links *links = search->links;
	return (struct ground){
		.slabs = links->slabs.items,
		.slab_shift = links->slab_shift,
		.marks = links->marks,
		.earliest = search->tree->earliest,
		.shape = search->tree->shape,
		.high_positions = search->high_left_at ? links->high_positions : NULL,
		.left_at = search->left_at,
		.high_left_at = search->high_left_at,
		.is_seen = search->is_seen,
	};
}

static bool search_from(struct search *search, uint32_t root)
{
	const struct ground ground = ground_of(search);
	uint32_t root_mark = ground.marks[root];
	if (!(root_mark & CW_UNSEEN)) {
		if (root_mark >= search->first_node)
			ground.earliest[root_mark] = 0;
		return goes_on(search, &search->progress);
	}

	struct progress progress = search->progress;
	uint32_t edge_from_top = root | CW_LINK_LAST;
	struct cursor cursor = go_down(&ground, &progress, (struct cursor){&edge_from_top}, edge_from_top);

	while (progress.node) {
		if (!goes_on(search, &progress))
			return false;
		if (!cursor.word) {
			cursor = go_up(&ground, &progress);
			continue;
		}

		uint32_t word = *cursor.word, number = word & ~CW_LINK_LAST;
		if (CW_RARELY(number >= CW_LINK_WEAKER)) {
			struct cursor passed = cursor;
			if (!pass_other_word(search, &passed))
				return false;
			cursor = passed;
		} else if (ground.is_seen[number / WORD_BITS] >> number % WORD_BITS & 1) {
			cursor = cursor_after(cursor, word);
		} else {
			cursor = go_down(&ground, &progress, cursor, word);
		}
	}
	search->progress = progress;
	return goes_on(search, &search->progress);
}

static bool search_strength(struct search *search, const cw_search_roots *roots)
{
	search->first_node = search->progress.count;
	CW_EACH (root, roots) {
		if (root->strength != search->strength)
			continue;
		if (!search_from(search, root->number))
			return false;
		if (root->strength == CW_STRONG && !root->is_possible)
			search->tree->sure_end = search->progress.count;
	}

	CW_EACH (number, &search->deferred[search->strength])
		if (!search_from(search, *number))
			return false;
	search->tree->ends[search->strength] = search->progress.count;
	return true;
}

static bool make_room(struct search *search)
{
	const struct cw_links *links = search->links;
	struct cw_search_tree *tree = search->tree;
	size_t nodes = (size_t)links->object_count + 1, shape_words = 2 * nodes / WORD_BITS + 1;

	tree->earliest = cw_flat_alloc(nodes * sizeof *tree->earliest, links->whole_job, search->error);
	if (tree->earliest)
		tree->shape = cw_flat_alloc(shape_words * sizeof *tree->shape, links->whole_job, search->error);
	if (tree->shape)
		search->is_seen =
			cw_flat_alloc((nodes / WORD_BITS + 1) * sizeof(uint64_t), links->whole_job, search->error);

	uint64_t positions = (uint64_t)links->slabs.count << links->slab_shift;
	if (!search->is_seen || positions <= UINT64_C(1) << CW_LOW_POSITION_BITS)
		return search->is_seen;
	search->high_left_at = cw_flat_alloc(nodes, links->whole_job, search->error);
	return search->high_left_at;
}

bool cw_search_links(struct cw_links *links, const cw_search_roots *roots, struct cw_search_tree *tree,
		     struct cw_job *job, struct cw_error *error)
{
	struct search search = {.links = links, .tree = tree, .progress.count = 1, .job = job, .error = error};
	cw_job_stage(job, "following references", links->object_count);

	bool is_searched = make_room(&search);
	for (search.strength = CW_STRONG; is_searched && search.strength <= CW_PHANTOM; search.strength++)
		is_searched = search_strength(&search, roots);
	tree->count = search.progress.count;

	for (size_t i = 0; i < CW_COUNT(search.deferred); i++)
		CW_FLAT_DEINIT(&search.deferred[i]);
	cw_flat_free(search.high_left_at);
	cw_flat_free(search.is_seen);
	return is_searched;
}

bool cw_search_parents(const struct cw_search_tree *tree, uint32_t *parents, struct cw_job *job)
{
	const uint32_t count = tree->count;
	uint32_t node = 0, next = 1;
	parents[0] = 0;

	for (size_t index = 0; next < count; index++) {
		if (index % (STEPS_BETWEEN_CHECKS / WORD_BITS) == 0 && cw_job_cancelled(job))
			return false;

		uint64_t steps = tree->shape[index];
		for (unsigned i = 0; i < WORD_BITS; i++, steps >>= 1) {
			if (steps & 1) {
				parents[next] = node;
				node = next++;
			} else {
				node = parents[node];
			}
		}
	}
	return true;
}

void cw_search_tree_deinit(struct cw_search_tree *tree)
{
	cw_flat_free(tree->earliest);
	cw_flat_free(tree->shape);
	tree->earliest = NULL;
	tree->shape = NULL;
}

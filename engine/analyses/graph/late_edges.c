#include "analyses/graph/late_edges.h"

#include "base/flat.h"

/*
 * An entry has the target's place in its bin in the low bits, and above them how far the source's number lies past that
 * of the entry before. If that is too far, it says so, and the number is the next word.
 */
enum { PLACE_BITS = 20, PLACE_MASK = (1 << PLACE_BITS) - 1, TOO_FAR = (1 << (32 - PLACE_BITS)) - 1 };

enum {
	USUAL_BINS = 256,
	MOST_DEALERS = 8, /* each has a block under way for every bin */
	WORD_BITS = 64,
	BLOCK_WORDS = 1020,
	BLOCKS_AT_ONCE = 511,
	EDGES_AT_ONCE = 512,
	SORTED_SHARE = 64, /* no more than one part in so many of the edges is sorted at once */
};

struct block {
	struct block *older;
	uint32_t used, first_source;
	uint32_t words[BLOCK_WORDS];
};

/* One dealer's part of a bin. */
struct pile {
	struct block *newest;
	uint32_t *next, *end;
	uint32_t last_source;
};

struct dealer {
	struct pile *piles; /* by bin */
	CW_VECTOR(struct block *) supplies;
	size_t blocks_left; /* in the last of those */
	uint64_t edge_count;
	struct cw_error problem;
};

struct cw_late_edges {
	struct cw_links *links;
	const struct cw_search_tree *tree;
	const uint32_t *node_of;
	uint32_t node_count;
	unsigned bin_shift;
	size_t bin_count;
	struct dealer *dealers;
	unsigned dealer_count;

	/* For the bin in hand. Few of its places may have edges, so nothing but `is_target` is gone through whole. */
	uint64_t *is_target;	    /* a bit for each place */
	uint64_t *counts;	    /* by place; while it is sorted, where its next source goes. 0 between bins */
	uint32_t *targets, *starts; /* as in a batch, for all the bin's targets */
	uint32_t *sources;
	size_t most_sorted;
};

static void close_block(struct pile *pile)
{
	if (pile->newest)
		pile->newest->used = pile->next - pile->newest->words;
}

CW_COLD bool add_block(const struct cw_late_edges *late, struct dealer *dealer, struct pile *pile, uint32_t source)
{
	if (!dealer->blocks_left) {
		size_t size = (BLOCKS_AT_ONCE + 1) * sizeof(struct block) - CW_FLAT_OVERHEAD;
		struct block *supply =
			dealer->problem.status ? NULL : cw_flat_alloc(size, late->links->whole_job, &dealer->problem);
		if (!supply)
			return false;
		CW_PUSH(&dealer->supplies, supply);
		dealer->blocks_left = BLOCKS_AT_ONCE;
	}

	struct block *block = dealer->supplies.items[dealer->supplies.count - 1] + --dealer->blocks_left;
	block->older = pile->newest;
	block->first_source = source;
	close_block(pile);
	*pile = (struct pile){block, block->words, block->words + BLOCK_WORDS, source};
	return true;
}

struct found {
	uint32_t source, target;
};

/* Each source is a number, and each target a node. */
static void deal(const struct cw_late_edges *late, struct dealer *dealer, const struct found *edges, size_t count)
{
	const unsigned bin_shift = late->bin_shift;
	dealer->edge_count += count;
	for (const struct found *edge = edges; edge < edges + count; edge++) {
		struct pile *pile = &dealer->piles[edge->target >> bin_shift];
		if (CW_RARELY(pile->end - pile->next < 2) && !add_block(late, dealer, pile, edge->source))
			return;

		uint32_t distance = CW_MIN(edge->source - pile->last_source, TOO_FAR);
		*pile->next++ = distance << PLACE_BITS | (edge->target & ((UINT32_C(1) << bin_shift) - 1));
		if (CW_RARELY(distance == TOO_FAR))
			*pile->next++ = edge->source;
		pile->last_source = edge->source;
	}
}

/* Both ends are nodes. */
static void lower_earliest(uint32_t *earliest, const struct found *edges, size_t count)
{
	for (const struct found *edge = edges; edge < edges + count; edge++) {
		uint32_t known = __atomic_load_n(&earliest[edge->target], __ATOMIC_RELAXED);
		while (edge->source < known &&
		       !__atomic_compare_exchange_n(&earliest[edge->target], &known, edge->source, true,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
	}
}

/* The first of the nodes that are held as strongly. Edges to those before it cut nothing off. */
static uint32_t first_peer(const struct cw_search_tree *tree, uint32_t node)
{
	uint32_t first = 1;
	for (const uint32_t *end = tree->ends; CW_RARELY(node >= *end); end++)
		first = *end;
	return first;
}

/* Both ends are numbers. In a dense graph an edge is as likely to be early as late, so there is no branch on that. */
static void sort_out(const struct cw_late_edges *late, struct dealer *dealer, const struct found *edges, size_t count)
{
	const uint32_t *node_of = late->node_of;
	uint32_t *earliest = late->tree->earliest;
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&node_of[edges[i].target]);

	struct found early_ones[EDGES_AT_ONCE], late_ones[EDGES_AT_ONCE];
	size_t early_count = 0, late_count = 0;
	for (const struct found *edge = edges; edge < edges + count; edge++) {
		uint32_t from = node_of[edge->source], to = node_of[edge->target];
		if (from & CW_UNSEEN)
			continue;

		uint32_t first = first_peer(late->tree, from);
		early_ones[early_count] = (struct found){from, to};
		early_count += to > from;
		late_ones[late_count] = (struct found){edge->source, to};
		late_count += to - first < from - first;
	}

	for (size_t i = 0; i < early_count; i++)
		__builtin_prefetch(&earliest[early_ones[i].target]);
	deal(late, dealer, late_ones, late_count);
	lower_earliest(earliest, early_ones, early_count);
}

static void deal_slab(void *context, unsigned worker, size_t index)
{
	const struct cw_late_edges *late = context;
	struct cw_slab *slab = &late->links->slabs.items[index];
	struct found found[EDGES_AT_ONCE];
	size_t count = 0;

	/* Whether a word is spent, and whether it is the last, are too hard to foresee for a branch. */
	for (const uint32_t *word = slab->words, *end = word + slab->used; word < end;) {
		uint32_t first = *word++, holders = *word++;
		for (; holders; word++) {
			uint32_t target = *word & ~CW_LINK_LAST;
			found[count] = (struct found){first + __builtin_ctz(holders), target};
			count += target < CW_LINK_WEAKER;
			holders &= holders - (*word >= CW_LINK_LAST);
			if (CW_RARELY(count == CW_COUNT(found))) {
				sort_out(late, &late->dealers[worker], found, count);
				count = 0;
			}
		}
	}
	sort_out(late, &late->dealers[worker], found, count);

	cw_flat_free(slab->words);
	*slab = (struct cw_slab){0};
}

/* Takes in what the dealers have done, and makes room to sort it. */
static bool finish_dealing(struct cw_late_edges *late, struct cw_error *error)
{
	uint64_t edge_count = 0;
	for (struct dealer *dealer = late->dealers; dealer < late->dealers + late->dealer_count; dealer++) {
		if (dealer->problem.status)
			return cw_error_set(error, dealer->problem.status, "%s", dealer->problem.message);
		for (size_t bin = 0; bin < late->bin_count; bin++)
			close_block(&dealer->piles[bin]);
		edge_count += dealer->edge_count;
	}

	size_t places = ((size_t)1 << late->bin_shift) + 1;
	late->most_sorted = CW_MIN(edge_count / SORTED_SHARE + 2 * places, INT32_MAX);
	size_t bit_words = places / WORD_BITS + 1;
	size_t size = (places + bit_words) * sizeof(uint64_t) + (2 * places + late->most_sorted) * sizeof(uint32_t);
	late->counts = cw_flat_alloc(size, late->links->whole_job, error);
	if (!late->counts)
		return false;

	late->is_target = late->counts + places;
	late->targets = (uint32_t *)(late->is_target + bit_words);
	late->starts = late->targets + places;
	late->sources = late->starts + places;
	return true;
}

struct cw_late_edges *cw_late_edges_create(struct cw_links *links, const struct cw_search_tree *tree,
					   struct cw_job *job, struct cw_error *error)
{
	enum { LEAST_BIN_SHIFT = 4 };
	struct cw_late_edges *late = cw_alloc(1, sizeof *late);
	*late = (struct cw_late_edges){.links = links,
				       .node_of = links->marks,
				       .tree = tree,
				       .node_count = tree->count,
				       .bin_shift = LEAST_BIN_SHIFT,
				       .dealer_count = CW_MIN(links->workers, MOST_DEALERS)};
	while (tree->count >> late->bin_shift >= USUAL_BINS && late->bin_shift < PLACE_BITS)
		late->bin_shift++;
	late->bin_count = ((tree->count - 1) >> late->bin_shift) + 1;

	late->dealers = cw_alloc(late->dealer_count, sizeof *late->dealers);
	for (unsigned i = 0; i < late->dealer_count; i++)
		late->dealers[i].piles = cw_alloc(late->bin_count, sizeof(struct pile));

	cw_job_stage(job, "turning references round", 0);
	cw_parallel(late->dealer_count, links->slabs.count, deal_slab, late, job);
	if (cw_job_goes_on(job, error) && finish_dealing(late, error))
		return late;

	cw_late_edges_destroy(late);
	return NULL;
}

void cw_late_edges_destroy(struct cw_late_edges *late)
{
	if (!late)
		return;

	for (struct dealer *dealer = late->dealers; dealer < late->dealers + late->dealer_count; dealer++) {
		CW_EACH (supply, &dealer->supplies)
			cw_flat_free(*supply);
		CW_VECTOR_DEINIT(&dealer->supplies);
		free(dealer->piles);
	}
	free(late->dealers);
	cw_flat_free(late->counts);
	free(late);
}

/* The work on one bin. */
struct sorting {
	struct cw_late_edges *late;
	size_t bin;
	uint32_t first_node;
	cw_late_visit *visit;
	void *context;
	struct cw_job *job;

	uint32_t low, high; /* the nodes whose edges a round is after */
};

static void each_block(struct sorting *sorting, void (*read)(struct sorting *, const struct block *))
{
	const struct cw_late_edges *late = sorting->late;
	for (unsigned i = 0; i < late->dealer_count; i++)
		for (const struct block *block = late->dealers[i].piles[sorting->bin].newest;
		     block && !cw_job_cancelled(sorting->job); block = block->older)
			read(sorting, block);
}

static void count_block(struct sorting *sorting, const struct block *block)
{
	uint64_t *counts = sorting->late->counts, *is_target = sorting->late->is_target;
	for (const uint32_t *word = block->words, *end = word + block->used; word < end; word++) {
		uint32_t place = *word & PLACE_MASK;
		is_target[place / WORD_BITS] |= UINT64_C(1) << place % WORD_BITS;
		counts[place]++;
		if (CW_RARELY(*word >> PLACE_BITS == TOO_FAR))
			word++;
	}
}

/* Returns how many there are. */
static size_t list_targets(const struct sorting *sorting)
{
	struct cw_late_edges *late = sorting->late;
	size_t count = 0;
	for (size_t word = 0; word <= ((size_t)1 << late->bin_shift) / WORD_BITS; word++) {
		for (uint64_t bits = late->is_target[word]; bits; bits &= bits - 1)
			late->targets[count++] = sorting->first_node + word * WORD_BITS + __builtin_ctzll(bits);
		late->is_target[word] = 0;
	}
	return count;
}

static uint64_t *count_of(const struct sorting *sorting, size_t target)
{
	return &sorting->late->counts[sorting->late->targets[target] - sorting->first_node];
}

static void sort_block(struct sorting *sorting, const struct block *block)
{
	const uint32_t *node_of = sorting->late->node_of;
	const uint32_t low = sorting->low - sorting->first_node, width = sorting->high - sorting->low;
	uint64_t *next_places = sorting->late->counts;
	uint32_t *sources = sorting->late->sources, source = block->first_source;

	for (const uint32_t *word = block->words, *end = word + block->used; word < end; word++) {
		uint32_t place = *word & PLACE_MASK, distance = *word >> PLACE_BITS;
		source = CW_RARELY(distance == TOO_FAR) ? *++word : source + distance;
		if (place - low < width)
			sources[next_places[place]++] = node_of[source];
	}
}

/* Passes on the edges into node `low` as they come. */
static void stream_block(struct sorting *sorting, const struct block *block)
{
	const uint32_t *node_of = sorting->late->node_of, wanted = sorting->low - sorting->first_node;
	uint32_t sources[BLOCK_WORDS], source = block->first_source, count = 0;

	for (const uint32_t *word = block->words, *end = word + block->used; word < end; word++) {
		uint32_t place = *word & PLACE_MASK, distance = *word >> PLACE_BITS;
		source = CW_RARELY(distance == TOO_FAR) ? *++word : source + distance;
		if (place == wanted)
			sources[count++] = node_of[source];
	}
	if (!count)
		return;

	struct cw_late_batch batch = {sorting->low + 1, sorting->high,		1,
				      &sorting->low,	(uint32_t[]){0, count}, sources};
	sorting->visit(sorting->context, &batch);
	sorting->high = batch.low;
}

/* Does as many of the targets before `end` as there is room for, and returns the first of those. */
static size_t sort_round(struct sorting *sorting, size_t end)
{
	struct cw_late_edges *late = sorting->late;
	size_t first = end;
	for (uint64_t total = 0; first && total + *count_of(sorting, first - 1) <= late->most_sorted;)
		total += *count_of(sorting, --first);

	bool is_too_popular = first == end;
	sorting->low = late->targets[first - is_too_popular];
	if (is_too_popular) {
		each_block(sorting, stream_block);
		*count_of(sorting, --first) = 0;
		sorting->visit(sorting->context, &(struct cw_late_batch){sorting->low, sorting->high});
		return first;
	}

	late->starts[first] = 0;
	for (size_t i = first; i < end; i++) {
		late->starts[i + 1] = late->starts[i] + *count_of(sorting, i);
		*count_of(sorting, i) = late->starts[i];
	}
	each_block(sorting, sort_block);
	for (size_t i = first; i < end; i++)
		*count_of(sorting, i) = 0;

	if (!cw_job_cancelled(sorting->job))
		sorting->visit(sorting->context,
			       &(struct cw_late_batch){sorting->low, sorting->high, end - first, late->targets + first,
						       late->starts + first, late->sources});
	return first;
}

static void visit_bin(struct sorting *sorting)
{
	struct cw_late_edges *late = sorting->late;
	sorting->high = CW_MIN(sorting->first_node + (UINT64_C(1) << late->bin_shift), late->node_count);
	cw_job_advance(sorting->job, sorting->high - sorting->first_node);

	each_block(sorting, count_block);
	for (size_t end = list_targets(sorting); end && !cw_job_cancelled(sorting->job); sorting->high = sorting->low)
		end = sort_round(sorting, end);
	sorting->visit(sorting->context, &(struct cw_late_batch){sorting->first_node, sorting->high});
}

bool cw_late_edges_visit(struct cw_late_edges *late, cw_late_visit *visit, void *context, struct cw_job *job)
{
	for (size_t bin = late->bin_count; bin-- && !cw_job_cancelled(job);)
		visit_bin(&(struct sorting){late, bin, bin << late->bin_shift, visit, context, job});
	return !cw_job_cancelled(job);
}

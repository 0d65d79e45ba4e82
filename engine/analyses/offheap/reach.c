/*
 * The search through blocks, from all owners at once, so that the nearest gets each. A stale word is seldom as near as
 * the true owner, except to the middle of a long list; so a step to a block of the same size counts as no distance.
 */
#include "analyses/offheap/claims.h"

/* In 32 bits much of all addresses are in use, so any data seems to point somewhere. */
enum { LARGE_BLOCK = 64 << 10, LARGE_NARROW_BLOCK = 1 << 10 };

uint32_t cw_add_claim(struct cw_search *search, struct cw_claim claim)
{
	struct cw_ownership *ownership = search->ownership;
	search->lacks_memory |= ownership->claims.count >= CW_DOUBTFUL || !CW_TRY_PUSH(&ownership->claims, claim);
	return search->lacks_memory ? 0 : ownership->claims.count - 1;
}

/* Native memory tracking puts 16 bytes before the data, and OpenJ9 up to 48. */
bool cw_points_at_start(const struct cw_owned_block *block, uint64_t word)
{
	enum { LEAST_ALIGNMENT = 8, LONGEST_HEADER = 64, LARGEST_ALIGNMENT = 64 << 10 };
	uint64_t offset = word - block->addr, alignment = CW_MIN(word & -word, LARGEST_ALIGNMENT);
	return alignment >= LEAST_ALIGNMENT && offset <= LONGEST_HEADER + (alignment >= LONGEST_HEADER ? alignment : 0);
}

void cw_take_block(struct cw_search *search, uint32_t claim, struct cw_owned_block *block, uint64_t slot)
{
	block->claim = claim;
	block->slot = slot;

	struct cw_claim *owner = cw_claim_at(search, claim);
	uint64_t size = cw_owned_size(search->index, block);
	owner->block_count++;
	if (owner->has_own_size)
		return;

	owner->bytes += size;
	if (size > owner->largest) {
		owner->largest = size;
		owner->addr = block->addr;
	}
}

CW_HOT void push(struct cw_search *search, cw_block_numbers *list, const struct cw_owned_block *block)
{
	search->lacks_memory |= !CW_TRY_PUSH(list, block - search->index->blocks);
}

/* `from_units` is the size of the block that has the word, or 0. */
CW_HOT void offer_block(struct cw_search *search, uint32_t claim, struct cw_owned_block *block, uint64_t slot,
			bool is_doubtful, uint32_t from_units)
{
	if (!is_doubtful || search->accepts_doubt) {
		cw_take_block(search, claim, block, slot);
		push(search, block->units == from_units ? &search->urgent : &search->queue, block);
	} else if (!block->claim) {
		block->claim = claim | CW_DOUBTFUL;
		block->slot = slot;
		push(search, &search->doubtful, block);
	}
}

CW_HOT void settle(struct cw_search *search, const struct cw_offer *offer)
{
	struct cw_owned_block *block = cw_block_in_cell(search->index, offer->cell, offer->word);
	if (!block || cw_is_claimed(block))
		return;

	bool is_doubtful = offer->is_doubtful;
	if (offer->word != block->addr) {
		/* malloc's own links, which stay behind in reused blocks, point to the last word of the block before.
		 */
		uint64_t size = cw_owned_size(search->index, block);
		uint64_t word_size = search->runtime->dump->word_size;
		if (offer->word == block->addr + size - word_size && offer->word % (2 * word_size) == 0)
			return;

		/* A VM has so many stale words that any large block would be hit, and keeps the start of each of its
		 * own. */
		bool is_inside = !cw_points_at_start(block, offer->word);
		enum cw_offheap_kind kind = cw_claim_at(search, offer->claim)->kind;
		bool may_be_vm = search->vm && kind != CW_OFFHEAP_LIBRARY && !cw_is_owned_by_java(kind);
		if (is_inside && size >= (word_size == 8 ? LARGE_BLOCK : LARGE_NARROW_BLOCK) && may_be_vm)
			return;
		is_doubtful |= is_inside || kind != CW_OFFHEAP_VM;
	}
	offer_block(search, offer->claim, block, offer->slot, is_doubtful, offer->from_units);
}

static void settle_offers(struct cw_search *search)
{
	const struct cw_offer *end = search->offers + search->offer_count;
	for (const struct cw_offer *offer = search->offers; offer < end; offer++) {
		__builtin_prefetch(&search->index->blocks[offer->cell[0]]);
		__builtin_prefetch(&search->index->blocks[offer->cell[1]]);
	}
	for (const struct cw_offer *offer = search->offers; offer < end; offer++)
		settle(search, offer);
	search->offer_count = 0;
}

/* `offer` lacks its cell. */
CW_HOT void add_offer(struct cw_search *search, struct cw_offer offer)
{
	offer.cell = cw_cell_of(search->index, offer.word);
	if (!offer.cell)
		return;

	__builtin_prefetch(offer.cell);
	search->offers[search->offer_count++] = offer;
	if (search->offer_count == CW_COUNT(search->offers))
		settle_offers(search);
}

void cw_offer_start(struct cw_search *search, uint32_t claim, struct cw_owned_block *block, uint64_t slot,
		    bool is_doubtful)
{
	offer_block(search, claim, block, slot, is_doubtful, 0);
}

void cw_offer_word(struct cw_search *search, uint32_t claim, uint64_t word, uint64_t slot, bool is_doubtful)
{
	add_offer(search, (struct cw_offer){word, slot, .claim = claim, .is_doubtful = is_doubtful});
	settle_offers(search);
}

CW_HOT void offer_words_of(unsigned size, struct cw_search *search, uint32_t claim, uint64_t low, uint64_t high,
			   bool is_doubtful, uint32_t from_units)
{
	const struct cw_dump *dump = search->runtime->dump;
	uint64_t least = search->index->low, span = search->index->span;

	while (low + size <= high) {
		if (!cw_window_holds(&search->window, low, size) &&
		    (!cw_window_move(dump, &search->window, low, CW_IGNORE_FAULT) ||
		     !cw_window_holds(&search->window, low, size)))
			return;

		const uint8_t *bytes = search->window.bytes + (low - search->window.low);
		for (uint64_t end = CW_MIN(high, search->window.high); low + size <= end; low += size, bytes += size) {
			uint64_t word = cw_load(bytes, size, dump->swapped);
			if (word - least < span)
				add_offer(search, (struct cw_offer){word, low, NULL, claim, from_units, is_doubtful});
		}
	}
}

CW_HOT void offer_words(struct cw_search *search, uint32_t claim, uint64_t low, uint64_t high, bool is_doubtful,
			uint32_t from_units)
{
	if (search->runtime->dump->word_size == 8)
		offer_words_of(8, search, claim, low, high, is_doubtful, from_units);
	else
		offer_words_of(4, search, claim, low, high, is_doubtful, from_units);
}

static void offer_stretches(struct cw_search *search, uint32_t claim, uint64_t low, uint64_t high, bool is_doubtful,
			    uint32_t from_units)
{
	enum { PIECE = 8 << 20 };
	const struct cw_dump *dump = search->runtime->dump;
	for (uint64_t end; !cw_job_cancelled(search->job) && cw_dump_next_data(dump, &low, &end, high); low = end) {
		end = low + CW_MIN(end - low, PIECE);
		offer_words(search, claim, low - low % dump->word_size,
			    CW_MIN(CW_ALIGN_UP(end, (uint64_t)dump->word_size), high), is_doubtful, from_units);
	}
}

void cw_offer_memory(struct cw_search *search, uint32_t claim, uint64_t low, uint64_t high, bool is_doubtful)
{
	if (claim && search->index->count)
		offer_stretches(search, claim, CW_ALIGN_UP(low, (uint64_t)search->runtime->dump->word_size), high,
				is_doubtful, 0);
	settle_offers(search);
}

/* Asking where the file has holes is worth it only for a large one. */
CW_HOT void read_block(struct cw_search *search, const struct cw_owned_block *block, bool is_doubtful)
{
	uint64_t high = block->addr + cw_owned_size(search->index, block);
	if (high - block->addr >= 16 * LARGE_BLOCK)
		offer_stretches(search, block->claim, block->addr, high, is_doubtful, block->units);
	else
		offer_words(search, block->claim, block->addr, high, is_doubtful, block->units);
}

static void fetch_start(struct cw_search *search, const struct cw_owned_block *block)
{
	enum { LINE = 64, MOST_FETCHED = 4 * LINE };
	struct cw_window *window = &search->window;
	if (!cw_window_holds(window, block->addr, 1) &&
	    !cw_window_move(search->runtime->dump, window, block->addr, CW_IGNORE_FAULT))
		return;

	uint64_t end = CW_MIN(window->high, block->addr + CW_MIN(block->units * (uint64_t)CW_OWNED_UNIT, MOST_FETCHED));
	for (uint64_t at = block->addr; at < end; at += LINE)
		__builtin_prefetch(window->bytes + (at - window->low));
}

/* Returns how many it took. */
static size_t take_batch(struct cw_search *search, const struct cw_owned_block **batch, size_t most)
{
	bool is_urgent = search->urgent.count;
	size_t count = CW_MIN(most, is_urgent ? search->urgent.count : search->queue.count - search->queue_head);
	for (size_t i = 0; i < count; i++) {
		uint32_t number = is_urgent ? search->urgent.items[--search->urgent.count]
					    : search->queue.items[search->queue_head++];
		batch[i] = &search->index->blocks[number];
		__builtin_prefetch(batch[i]);
	}
	return count;
}

void cw_follow_pointers(struct cw_search *search)
{
	const struct cw_owned_block *batch[128];
	for (size_t count; !cw_job_cancelled(search->job) && (count = take_batch(search, batch, CW_COUNT(batch)));) {
		for (size_t i = 0; i < count; i++)
			fetch_start(search, batch[i]);
		for (size_t i = 0; i < count; i++)
			read_block(search, batch[i], false);
		settle_offers(search);
		cw_job_advance(search->job, count);
	}
	search->queue.count = search->queue_head = 0;
}

void cw_follow_doubtful_pointers(struct cw_search *search)
{
	search->accepts_doubt = true;
	CW_EACH (number, &search->doubtful) {
		struct cw_owned_block *block = &search->index->blocks[*number];
		if (!cw_is_claimed(block)) {
			cw_take_block(search, block->claim & ~CW_DOUBTFUL, block, block->slot);
			push(search, &search->queue, block);
		}
	}
	cw_follow_pointers(search);

	/* Last, since they can be vast, and hold whatever was sent over the network. */
	CW_EACH (number, &search->buffers)
		if (!cw_job_cancelled(search->job))
			read_block(search, &search->index->blocks[*number], true);
	settle_offers(search);
	cw_follow_pointers(search);
}

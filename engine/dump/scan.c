#include "dump/scan.h"

#include "base/scope.h"

enum { BLOCK_BYTES = 64, PIECE_BYTES = 2 << 20 };

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1), may_alias));

/* Two bytes of the pattern that are likely to be rare, for a quick test of sixteen places at once. */
struct probe {
	size_t first, last;
};

static bool is_common_byte(uint8_t byte)
{
	return byte == 0 || byte == 0xff;
}

static struct probe probe_of(const struct cw_pattern *pattern)
{
	struct probe probe = {.first = 0, .last = pattern->size - 1};

	while (probe.first < probe.last && !pattern->bytes[probe.first])
		probe.first++;
	while (probe.last > probe.first && is_common_byte(pattern->bytes[probe.last]))
		probe.last--;

	/* The high bytes of an address are those of all its neighbours. */
	if (pattern->alignment > 1 && probe.last > probe.first + 1)
		probe.last = probe.first + 1;
	return probe;
}

static bool may_start_in_block(const uint8_t *block, const struct cw_pattern *pattern, struct probe probe)
{
	union {
		lanes all;
		uint64_t halves[2];
	} hits = {{0}};

	for (size_t at = 0; at < BLOCK_BYTES; at += sizeof(lanes)) {
		lanes has_first = (lanes)(*(const lanes *)(block + at + probe.first) == pattern->bytes[probe.first]);
		lanes has_last = (lanes)(*(const lanes *)(block + at + probe.last) == pattern->bytes[probe.last]);

		hits.all |= has_first & has_last;
	}
	return hits.halves[0] | hits.halves[1];
}

static bool matches_at(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t addr)
{
	struct cw_cursor cursor = cw_cursor_at(dump, addr, pattern->size);

	for (size_t i = 0; i < pattern->size; i++)
		if (cw_cursor_uint(&cursor, 1) != pattern->bytes[i])
			return false;
	return !cw_failed(&cursor.fault);
}

/* Finds the matches that start in [low, high), until there are `most`. */
static void scan_stretch(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high,
			 size_t most, cw_addresses *found)
{
	struct probe probe = probe_of(pattern);
	uint64_t at = CW_ALIGN_UP(low, pattern->alignment);
	struct cw_window window;

	while (at < high && found->count < most && cw_window_move(dump, &window, at, CW_IGNORE_FAULT)) {
		/* By blocks, while any match that starts in one lies within the window. */
		for (;
		     at + BLOCK_BYTES <= high && window.high - at >= BLOCK_BYTES + pattern->size && found->count < most;
		     at += BLOCK_BYTES) {
			const uint8_t *block = window.bytes + (at - window.low);

			if (!may_start_in_block(block, pattern, probe))
				continue;
			for (size_t i = 0; i < BLOCK_BYTES && found->count < most; i += pattern->alignment)
				if (block[i + probe.first] == pattern->bytes[probe.first] &&
				    memcmp(block + i, pattern->bytes, pattern->size) == 0)
					CW_PUSH(found, at + i);
		}

		/* The rest through the reader, since a match may run on into the next window. */
		for (; at < CW_MIN(high, window.high) && found->count < most; at += pattern->alignment)
			if (matches_at(dump, pattern, at))
				CW_PUSH(found, at);
	}
}

/* As cw_dump_next_data, but with the holes. */
static bool next_saved(const struct cw_dump *dump, uint64_t *low, uint64_t *high, uint64_t limit)
{
	const struct cw_segment *segment = cw_dump_segment_from(dump, *low);

	while (segment && segment->low + segment->saved <= CW_MAX(*low, segment->low))
		segment = cw_dump_segment_from(dump, segment->high);
	if (!segment)
		return false;

	*low = CW_MAX(*low, segment->low);
	*high = CW_MIN(limit, segment->low + segment->saved);
	return *low < *high;
}

/* As cw_dump_next_data, but it keeps the zeroes with which a match may start. */
static bool next_stretch(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t *low, uint64_t *high,
			 uint64_t limit)
{
	uint64_t from = *low;
	size_t leading_zeroes = 0;

	while (leading_zeroes < pattern->size && !pattern->bytes[leading_zeroes])
		leading_zeroes++;
	if (leading_zeroes == pattern->size)
		return next_saved(dump, low, high, limit);

	if (!cw_dump_next_data(dump, low, high, limit))
		return false;

	uint64_t earliest = CW_MAX(from, cw_dump_segment_at(dump, *low)->low);
	*low -= CW_MIN(leading_zeroes, *low - earliest);
	return true;
}

bool cw_scan_first(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high,
		   uint64_t *found)
{
	CW_SCOPED_MEMORY cw_addresses matches = {0};

	for (uint64_t end; !matches.count && next_stretch(dump, pattern, &low, &end, high); low = end)
		scan_stretch(dump, pattern, low, end, 1, &matches);

	if (matches.count)
		*found = matches.items[0];
	return matches.count;
}

/* What one worker searches at a time. */
struct piece {
	uint64_t low, high;
	cw_addresses found;
};

struct scan {
	const struct cw_dump *dump;
	const struct cw_pattern *pattern;
	size_t most;
	CW_VECTOR(struct piece) pieces;
	atomic_size_t match_count, last_piece_scanned;
	struct cw_job *job;
};

static void scan_deinit(struct scan *scan)
{
	CW_EACH (piece, &scan->pieces)
		CW_VECTOR_DEINIT(&piece->found);
	CW_VECTOR_DEINIT(&scan->pieces);
}

/* Returns how many bytes they cover. */
static uint64_t cut_into_pieces(struct scan *scan, uint64_t low, uint64_t high)
{
	uint64_t total = 0;

	for (uint64_t end; next_stretch(scan->dump, scan->pattern, &low, &end, high); low = end) {
		total += end - low;
		for (uint64_t at = low; at < end; at += CW_MIN(PIECE_BYTES, end - at))
			CW_PUSH(&scan->pieces, (struct piece){.low = at, .high = at + CW_MIN(PIECE_BYTES, end - at)});
	}
	return total;
}

static void raise_to(atomic_size_t *value, size_t least)
{
	size_t seen = *value;

	while (seen < least && !atomic_compare_exchange_weak(value, &seen, least))
		continue;
}

static void scan_piece(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct scan *scan = context;
	struct piece *piece = &scan->pieces.items[index];

	bool do_enough_lie_below = scan->match_count >= scan->most && index > scan->last_piece_scanned;
	if (do_enough_lie_below)
		return;

	cw_dump_will_read(scan->dump, piece->low, piece->high);
	scan_stretch(scan->dump, scan->pattern, piece->low, piece->high, scan->most, &piece->found);

	/* In this order, so that whoever sees the count also sees how far its matches reach. */
	raise_to(&scan->last_piece_scanned, index);
	scan->match_count += piece->found.count;
	cw_job_advance(scan->job, piece->high - piece->low);
}

bool cw_scan(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high, size_t most,
	     cw_addresses *found, struct cw_job *job)
{
	CW_SCOPED(scan_deinit) struct scan scan = {.dump = dump, .pattern = pattern, .most = most, .job = job};

	cw_job_stage(job, "searching", cut_into_pieces(&scan, low, high));
	cw_parallel(dump->settings->workers, scan.pieces.count, scan_piece, &scan, job);

	size_t room = most;
	for (size_t index = 0; index < scan.pieces.count && !cw_job_cancelled(job); index++) {
		cw_addresses *own = &scan.pieces.items[index].found;
		size_t count = CW_MIN(own->count, room);
		CW_RESERVE(found, count);
		for (size_t i = 0; i < count; i++)
			found->items[found->count++] = own->items[i];
		room -= count;
		CW_VECTOR_DEINIT(own);
	}
	return !cw_job_cancelled(job);
}

struct cw_pattern cw_pattern_of_number(const struct cw_dump *dump, uint64_t value, unsigned size,
				       uint8_t bytes[static 8])
{
	for (unsigned i = 0; i < size; i++)
		bytes[dump->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
	return (struct cw_pattern){.bytes = bytes, .size = size, .alignment = size};
}

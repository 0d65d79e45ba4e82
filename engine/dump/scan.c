#include "dump/scan.h"

enum { PIECE = 2 << 20 };

typedef uint8_t lanes __attribute__((vector_size(16), aligned(1), may_alias));

/* Two bytes of the pattern that are likely to be rare, for a quick test of sixteen places at once. */
struct probe {
	size_t first, last;
};

static struct probe probe_of(const struct cw_pattern *pattern)
{
	struct probe probe = {0, pattern->size - 1};
	while (probe.first < probe.last && !pattern->bytes[probe.first])
		probe.first++;
	while (probe.last > probe.first && (!pattern->bytes[probe.last] || pattern->bytes[probe.last] == 0xff))
		probe.last--;
	if (pattern->alignment > 1 && probe.last > probe.first + 1)
		probe.last = probe.first + 1; /* the high bytes of an address are those of all its neighbours */
	return probe;
}

static bool may_start_in_block(const uint8_t *block, const struct cw_pattern *pattern, struct probe probe)
{
	union {
		lanes all;
		uint64_t halves[2];
	} hits = {{0}};
	for (size_t at = 0; at < 64; at += sizeof(lanes))
		hits.all |= (lanes)(*(const lanes *)(block + at + probe.first) == pattern->bytes[probe.first]) &
			    (lanes)(*(const lanes *)(block + at + probe.last) == pattern->bytes[probe.last]);
	return hits.halves[0] | hits.halves[1];
}

static bool matches_at(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t addr)
{
	struct cw_cursor cursor = cw_cursor_at(dump, addr, pattern->size);
	size_t same = 0;
	while (same < pattern->size && cw_cursor_uint(&cursor, 1) == pattern->bytes[same])
		same++;
	return same == pattern->size && !cw_failed(&cursor.fault);
}

/* Finds the matches that start in [low, high). */
static void scan_stretch(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high,
			 size_t most, cw_addresses *found)
{
	struct probe probe = probe_of(pattern);
	struct cw_window window;
	for (uint64_t at = CW_ALIGN_UP(low, pattern->alignment); at < high && found->count < most;) {
		if (!cw_window_move(dump, &window, at, CW_IGNORE_FAULT))
			return;
		for (; at + 64 <= high && window.high - at >= 64 + pattern->size && found->count < most; at += 64) {
			const uint8_t *block = window.bytes + (at - window.low);
			if (!may_start_in_block(block, pattern, probe))
				continue;
			for (size_t i = 0; i < 64 && found->count < most; i += pattern->alignment)
				if (block[i + probe.first] == pattern->bytes[probe.first] &&
				    memcmp(block + i, pattern->bytes, pattern->size) == 0)
					CW_PUSH(found, at + i);
		}
		for (; at < CW_MIN(high, window.high) && found->count < most; at += pattern->alignment)
			if (matches_at(dump, pattern, at))
				CW_PUSH(found, at);
	}
}

/* As cw_dump_next_data, but it keeps the zeroes with which a match may start. */
static bool next_stretch(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t *low, uint64_t *high,
			 uint64_t limit)
{
	size_t zeroes = 0;
	while (zeroes < pattern->size && !pattern->bytes[zeroes])
		zeroes++;
	uint64_t from = *low;
	if (zeroes < pattern->size) {
		if (!cw_dump_next_data(dump, low, high, limit))
			return false;
		*low -= CW_MIN(zeroes, *low - CW_MAX(from, cw_dump_segment_at(dump, *low)->low));
		return true;
	}
	const struct cw_segment *segment;
	while ((segment = cw_dump_segment_from(dump, from)) &&
	       segment->low + segment->saved <= CW_MAX(from, segment->low))
		from = segment->high;
	if (!segment)
		return false;
	*low = CW_MAX(from, segment->low);
	*high = CW_MIN(limit, segment->low + segment->saved);
	return *low < *high;
}

bool cw_scan_first(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high,
		   uint64_t *found)
{
	cw_addresses matches = {0};
	for (uint64_t end; !matches.count && next_stretch(dump, pattern, &low, &end, high); low = end)
		scan_stretch(dump, pattern, low, end, 1, &matches);
	bool is_found = matches.count;
	if (is_found)
		*found = matches.items[0];
	CW_VECTOR_DEINIT(&matches);
	return is_found;
}

struct scan {
	const struct cw_dump *dump;
	const struct cw_pattern *pattern;
	size_t most;
	CW_VECTOR(struct piece {
		uint64_t low, high;
		cw_addresses found;
	}) pieces;
	atomic_size_t found, reached; /* how many matches there are, and the last piece that any of them is in */
	struct cw_job *job;
};

static void scan_piece(void *context, unsigned worker, size_t index)
{
	(void)worker;
	struct scan *scan = context;
	struct piece *piece = &scan->pieces.items[index];
	if (scan->found >= scan->most && index > scan->reached)
		return;
	cw_dump_will_read(scan->dump, piece->low, piece->high);
	scan_stretch(scan->dump, scan->pattern, piece->low, piece->high, scan->most, &piece->found);
	for (size_t reached = scan->reached;
	     reached < index && !atomic_compare_exchange_weak(&scan->reached, &reached, index);)
		continue;
	scan->found += piece->found.count;
	cw_job_advance(scan->job, piece->high - piece->low);
}

bool cw_scan(const struct cw_dump *dump, const struct cw_pattern *pattern, uint64_t low, uint64_t high, size_t most,
	     cw_addresses *found, struct cw_job *job)
{
	struct scan scan = {.dump = dump, .pattern = pattern, .most = most, .job = job};
	uint64_t total = 0;
	for (uint64_t end; next_stretch(dump, pattern, &low, &end, high); low = end) {
		total += end - low;
		for (uint64_t at = low; at < end; at += CW_MIN(PIECE, end - at))
			CW_PUSH(&scan.pieces, (struct piece){.low = at, .high = at + CW_MIN(PIECE, end - at)});
	}
	cw_job_stage(job, "searching", total);
	bool is_done = cw_parallel(dump->settings->workers, scan.pieces.count, scan_piece, &scan, job);
	size_t room = most;
	CW_EACH (piece, &scan.pieces) {
		for (size_t i = 0; i < piece->found.count && room; i++, room--)
			CW_PUSH(found, piece->found.items[i]);
		CW_VECTOR_DEINIT(&piece->found);
	}
	CW_VECTOR_DEINIT(&scan.pieces);
	return is_done;
}

struct cw_pattern cw_pattern_of_number(const struct cw_dump *dump, uint64_t value, unsigned size,
				       uint8_t bytes[static 8])
{
	for (unsigned i = 0; i < size; i++)
		bytes[dump->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
	return (struct cw_pattern){bytes, size, size};
}

/*
 * The event logs that hs_err prints (utilities/events.hpp). vmStructs says nothing of them, and the library may have no
 * symbols, so they are found by their shape, among what the library's variables point at:
 *
 *	a log		vtable, next log, Mutex, name, [short name,] int length, int index, int count, records
 *	a record	[vtable,] double time, Thread *, char *text, the text itself
 *
 * The Mutex has another size in each release; JDK 8 and 11 have no short name; only a debug build has the vtable of a
 * record. What marks a record beyond doubt is that it points at its own text (utilities/formatBuffer.hpp).
 */
#include <inttypes.h>

#include "hotspot/records/records.h"

static const char where[] = "event logs";

enum { LARGEST_MUTEX = 512, SHORTEST_TEXT = 256, LONGEST_TEXT = 4096, LONGEST_NAME = 128 };
enum { MOST_LOGS = 256, MOST_RECORDS = 1 << 20 };

struct ring {
	uint64_t addr, next;
	uint64_t name;
	uint64_t length, index, count;
	uint64_t records, record_size;
	uint64_t text_at; /* in a record */
	bool is_linked_to;
};

struct search {
	const struct cw_hs *hs;
	CW_VECTOR(struct ring) rings;
	struct cw_table seen;
	cw_addresses others; /* objects of the VM's that are not known as logs */
	struct cw_damage_log *damage;
};

static void search_deinit(struct search *search)
{
	CW_VECTOR_DEINIT(&search->rings);
	CW_VECTOR_DEINIT(&search->others);
	cw_table_deinit(&search->seen);
}

static uint64_t probe_word(const struct cw_hs *hs, uint64_t addr)
{
	return cw_read_word(hs->dump, addr, CW_IGNORE_FAULT);
}

static bool is_in_library(const struct cw_hs *hs, uint64_t addr)
{
	return addr >= hs->library->low && addr < hs->library->high;
}

static bool is_own_text(const struct cw_hs *hs, uint64_t text)
{
	return probe_word(hs, text - hs->word) == text;
}

/* Learns from the first two records where their text is and how large they are. */
static bool measure_records(const struct cw_hs *hs, struct ring *ring)
{
	ring->text_at = sizeof(double) + 2 * (uint64_t)hs->word;
	if (!is_own_text(hs, ring->records + ring->text_at))
		ring->text_at += sizeof(double);
	if (!is_own_text(hs, ring->records + ring->text_at))
		return false;

	for (uint64_t size = ring->text_at + SHORTEST_TEXT; size < LONGEST_TEXT; size += hs->word) {
		ring->record_size = size;
		if (ring->length > 1 && is_own_text(hs, ring->records + size + ring->text_at))
			return true;
	}
	return ring->length == 1;
}

/* Whether the three ints of a log lie at `numbers`. */
static bool read_ring_at(const struct cw_hs *hs, uint64_t numbers, struct ring *ring)
{
	struct cw_cursor cursor = cw_cursor_at(hs->dump, numbers, 3 * sizeof(int32_t));
	uint64_t before = probe_word(hs, numbers - hs->word);
	uint64_t before_that = probe_word(hs, numbers - 2 * (uint64_t)hs->word);

	ring->length = cw_cursor_uint(&cursor, sizeof(int32_t));
	ring->index = cw_cursor_uint(&cursor, sizeof(int32_t));
	ring->count = cw_cursor_uint(&cursor, sizeof(int32_t));
	ring->records = probe_word(hs, CW_ALIGN_UP(cursor.at, hs->word));
	ring->name = is_in_library(hs, before_that) ? before_that : before;

	return is_in_library(hs, before) && ring->length <= MOST_RECORDS && ring->index < ring->length &&
	       ring->count <= ring->length && measure_records(hs, ring);
}

static bool read_ring(const struct cw_hs *hs, uint64_t addr, struct ring *ring)
{
	*ring = (struct ring){.addr = addr, .next = probe_word(hs, addr + hs->word)};

	for (uint64_t at = 4 * (uint64_t)hs->word; at < LARGEST_MUTEX; at += hs->word)
		if (read_ring_at(hs, addr + at, ring))
			return true;
	return false;
}

/* A small object that lies just before a log seems to have that log's members. The later start is the true one. */
static void add_ring(struct search *search, const struct ring *ring)
{
	CW_EACH (rival, &search->rings) {
		if (rival->records != ring->records)
			continue;
		if (rival->addr < ring->addr)
			*rival = *ring;
		return;
	}
	if (search->rings.count < MOST_LOGS)
		CW_PUSH(&search->rings, *ring);
}

static void consider(struct search *search, uint64_t addr)
{
	const struct cw_hs *hs = search->hs;
	struct ring ring;

	if (!addr || addr % hs->word || is_in_library(hs, addr))
		return;
	if (!is_in_library(hs, probe_word(hs, addr)) || !cw_table_visit(&search->seen, addr))
		return;

	if (read_ring(hs, addr, &ring))
		add_ring(search, &ring);
	else
		CW_PUSH(&search->others, addr);
}

static void search_variables(struct search *search)
{
	const struct cw_hs *hs = search->hs;
	struct cw_window window = {0};
	uint64_t low = CW_ALIGN_UP(hs->library->data_low, hs->word), high;

	for (; cw_dump_next_data(hs->dump, &low, &high, hs->library->high); low = high)
		for (uint64_t addr = low; addr < high; addr += hs->word)
			consider(search, cw_window_uint(hs->dump, &window, addr, hs->word, CW_IGNORE_FAULT));
}

static struct ring *ring_at(const struct search *search, uint64_t addr)
{
	CW_EACH (ring, &search->rings)
		if (ring->addr == addr)
			return ring;
	return NULL;
}

static void report_unknown_log(const struct search *search, uint64_t addr)
{
	struct cw_fault fault = {0};

	if (cw_readable(search->hs->dump, addr, search->hs->word, &fault))
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "a log that is damaged, or of an unknown layout");
	cw_damage_note(search->damage, where, &fault);
}

/* Some logs have no variable of their own, and the list that joins them all shows any that was not recognised. */
static void follow_links(struct search *search)
{
	for (size_t known = 0; known < search->seen.count;) {
		known = search->seen.count;
		for (size_t i = 0; i < search->rings.count; i++)
			consider(search, search->rings.items[i].next);
	}

	CW_EACH (ring, &search->rings) {
		struct ring *linked = ring_at(search, ring->next);

		if (linked)
			linked->is_linked_to = true;
		else if (ring->next)
			report_unknown_log(search, ring->next);
	}

	/* The list may also start with one. A heap's first member can be its log, too (gc/shared/collectedHeap.hpp). */
	CW_EACH (other, &search->others) {
		const struct ring *linked = ring_at(search, probe_word(search->hs, *other + search->hs->word));

		if (linked && !linked->is_linked_to && *other != search->hs->heap.addr)
			report_unknown_log(search, *other);
	}
}

static const char *name_of(const struct cw_hs *hs, const struct ring *ring, struct cw_events *events)
{
	struct cw_fault fault = {0};
	const char *name = cw_read_string(hs->dump, ring->name, LONGEST_NAME, &events->arena, &fault);

	if (name)
		return name;

	cw_damage_note(&events->damage, "the name of an event log", &fault);
	return cw_arena_format(&events->arena, "log at 0x%" PRIx64, ring->addr);
}

static void add_event(const struct cw_hs *hs, const struct ring *ring, uint64_t index, struct cw_events *events)
{
	const double longest_run = 1e10;
	struct cw_fault fault = {0};
	uint64_t record = ring->records + index * ring->record_size, text = record + ring->text_at;
	uint64_t thread_slot = text - 2 * (uint64_t)hs->word;
	uint64_t time_bits = cw_read_uint(hs->dump, thread_slot - sizeof(double), sizeof(double), &fault);
	struct cw_event event = {
		.time = cw_real_from_bits(time_bits, sizeof(double)),
		.log = events->logs.count,
		.addr = record,
		.thread = cw_read_word(hs->dump, thread_slot, &fault),
	};

	bool is_sound = is_own_text(hs, text) && event.time >= 0 && event.time < longest_run;
	if (!is_sound)
		cw_fail(&fault, CW_FAULT_CORRUPT, record, "an impossible event");
	char *lines = cw_read_string(hs->dump, text, ring->record_size - ring->text_at, &events->arena, &fault);
	if (cw_damage_note(&events->damage, where, &fault))
		return;

	for (size_t length = strlen(lines); length && lines[length - 1] == '\n'; length--)
		lines[length - 1] = '\0';
	event.text = lines;
	CW_PUSH(&events->list, event);
}

/* A Mutex starts with its owner, or up to JDK 11 its lock word (runtime/mutex.hpp); in a debug build, with a vtable. */
static bool is_locked(const struct cw_hs *hs, const struct ring *ring)
{
	uint64_t first = probe_word(hs, ring->addr + 2 * (uint64_t)hs->word);

	return first && !is_in_library(hs, first);
}

static void add_log(const struct cw_hs *hs, const struct ring *ring, struct cw_events *events)
{
	struct cw_event_log log = {
		.name = name_of(hs, ring, events),
		.addr = ring->addr,
		.count = ring->count,
		.capacity = ring->length,
		.is_locked = is_locked(hs, ring),
	};

	/* The next to be written is the first free one, until the ring is full. */
	if (ring->count < ring->length && ring->index != ring->count && !log.is_locked)
		cw_damage_note(&events->damage, where,
			       &(struct cw_fault){CW_FAULT_CORRUPT, ring->addr, "a log whose counts disagree"});

	for (uint64_t i = 0; i < ring->count; i++)
		add_event(hs, ring, i, events);
	CW_PUSH(&events->logs, log);
}

/*
 * A new thread often gets the memory of one that has ended. The log named "Events" tells of each (Threads::add), but
 * only as far back as it reaches.
 */
static void vouch_for_threads(struct cw_events *events)
{
	static const char added[] = "Thread added: ";
	CW_SCOPED(cw_table_deinit) struct cw_table latest_start = {0};
	const struct cw_event *oldest = NULL;

	CW_EACH (event, &events->list) {
		uint64_t thread;

		if (strcmp(events->logs.items[event->log].name, "Events") != 0)
			continue;
		if (!oldest || event->time < oldest->time)
			oldest = event;
		if (!cw_starts_with(event->text, added) || !cw_parse_address(event->text + strlen(added), &thread))
			continue;

		const struct cw_event *other = cw_table_get(&latest_start, thread);
		if (thread && (!other || other->time < event->time))
			cw_table_put(&latest_start, thread, event);
	}
	if (!oldest || events->damage.count)
		return;

	const struct cw_event_log *log = &events->logs.items[oldest->log];
	CW_EACH (event, &events->list) {
		const struct cw_event *start = cw_table_get(&latest_start, event->thread);
		bool is_within_reach = log->count < log->capacity || event->time >= oldest->time;

		event->is_thread_sure = is_within_reach && (!start || start->time <= event->time);
	}
}

bool cw_hs_events(struct cw_runtime *runtime, struct cw_events *events, struct cw_error *error)
{
	const struct cw_hs *hs = runtime->vm;
	CW_SCOPED(search_deinit) struct search search = {.hs = hs, .damage = &events->damage};

	search_variables(&search);
	follow_links(&search);
	if (!search.rings.count && !cw_hs_flag(hs, "LogEvents", 1, CW_IGNORE_FAULT))
		return cw_error_set(error, CW_FAILED, "no event logs: the VM ran with -XX:-LogEvents");
	if (!search.rings.count)
		return cw_error_set(
			error, CW_FAILED,
			"no event logs were found: the core lacks them, or this VM lays them out in a new way");

	/* Nothing would tell of the list's first logs if they were lost. */
	if (hs->dump->file_size < hs->dump->promised_size)
		cw_damage_note(&events->damage, where,
			       &(struct cw_fault){CW_FAULT_TRUNCATED, hs->library->data_low, "perhaps whole logs"});

	CW_EACH (ring, &search.rings)
		add_log(hs, ring, events);
	vouch_for_threads(events);
	return true;
}

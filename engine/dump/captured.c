#include "dump/captured.h"

#include <inttypes.h>

#include "base/text.h"
#include "dump/capture_notes.h"
#include "dump/private.h"

static bool read_origin(struct cw_dump *dump, const uint8_t *bytes, uint64_t size)
{
	struct cw_captured *captured = &dump->private->captured;
	if (size <= sizeof(struct cw_capture_note) || bytes[size - 1])
		return false;

	captured->time =
		(time_t)(cw_load(bytes + offsetof(struct cw_capture_note, time), 8, dump->swapped) / 1000000000);
	captured->own_root_pid = cw_load(bytes + offsetof(struct cw_capture_note, own_root_pid), 8, dump->swapped);
	captured->root = cw_arena_copy(&dump->private->arena, (const char *)bytes + sizeof(struct cw_capture_note));
	return true;
}

static bool read_processor_time(struct cw_dump *dump, const uint8_t *bytes, uint64_t size)
{
	struct cw_captured *captured = &dump->private->captured;
	bool follows_its_thread = captured->times.count + 1 == dump->thread_count;
	if (size < 8 || !follows_its_thread)
		return false;

	CW_PUSH(&captured->times, cw_load(bytes, 8, dump->swapped));
	return true;
}

static bool read_resident(struct cw_dump *dump, const uint8_t *bytes, uint64_t size)
{
	struct cw_captured *captured = &dump->private->captured;
	uint64_t reached = 0, sum = 0;
	captured->resident.count = 0;
	captured->knows_resident = false;

	for (uint64_t at = 0; at + 16 <= size; at += 16) {
		uint64_t low = cw_load(bytes + at, 8, dump->swapped), high = cw_load(bytes + at + 8, 8, dump->swapped);
		if (low < reached || high < low)
			return false;
		if (!CW_TRY_PUSH(&captured->resident, (struct cw_resident_stretch){low, high, sum}))
			dump->private->lacks_memory = true;
		sum += high - low;
		reached = high;
	}

	captured->knows_resident = true;
	return true;
}

bool cw_core_read_capture_note(struct cw_dump *dump, uint64_t type, const uint8_t *bytes, uint64_t size)
{
	switch (type) {
	case CW_NOTE_CAPTURE:
		return read_origin(dump, bytes, size);
	case CW_NOTE_PROCESSOR_TIME:
		return read_processor_time(dump, bytes, size);
	case CW_NOTE_RESIDENT:
		return read_resident(dump, bytes, size);
	default:
		return true;
	}
}

bool cw_find_in_own_root(const struct cw_dump *dump, const char *path, cw_try_path *try_path, void *context)
{
	const struct cw_captured *captured = &dump->private->captured;
	if (!captured->own_root_pid || *path != '/')
		return false;

	/* The first serves while the process lives, and the second for a chroot, after that too. */
	CW_SCOPED_MEMORY char *by_process = cw_new_string("/proc/%" PRIu64 "/root%s", captured->own_root_pid, path);
	CW_SCOPED_MEMORY char *by_folder = cw_new_string("%s%s", captured->root, path);
	return try_path(context, by_process) || (*captured->root && try_path(context, by_folder));
}

time_t cw_dump_capture_time(const struct cw_dump *dump)
{
	return dump->private->captured.time;
}

bool cw_dump_has_processor_times(const struct cw_dump *dump)
{
	return dump->private->captured.times.count;
}

bool cw_dump_processor_time(const struct cw_dump *dump, const struct cw_os_thread *thread, uint64_t *nanoseconds)
{
	const struct cw_captured *captured = &dump->private->captured;
	if (!thread || (size_t)(thread - dump->threads) >= captured->times.count)
		return false;

	*nanoseconds = captured->times.items[thread - dump->threads];
	return true;
}

bool cw_dump_knows_resident(const struct cw_dump *dump)
{
	return dump->private->captured.knows_resident;
}

static uint64_t resident_below(const struct cw_captured *captured, uint64_t addr)
{
	size_t next = CW_FIRST_ABOVE(captured->resident.items, captured->resident.count, low, addr);
	if (!next)
		return 0;

	const struct cw_resident_stretch *stretch = &captured->resident.items[next - 1];
	return stretch->bytes_before + (CW_MIN(addr, stretch->high) - stretch->low);
}

uint64_t cw_dump_resident(const struct cw_dump *dump, uint64_t low, uint64_t high)
{
	return resident_below(&dump->private->captured, high) - resident_below(&dump->private->captured, low);
}

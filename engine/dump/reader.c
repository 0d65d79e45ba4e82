#include "dump/reader.h"

#include "base/text.h"
#include "dump/private.h"

/* No process maps its first page, so an address there is a null pointer plus a member's offset. */
enum { NULL_PAGE_BYTES = 4096 };

bool cw_window_move(const struct cw_dump *dump, struct cw_window *window, uint64_t addr, struct cw_fault *fault)
{
	const struct cw_segment *segment = cw_dump_segment_at(dump, addr);

	if (!segment)
		return cw_fail(fault, addr < NULL_PAGE_BYTES ? CW_FAULT_NULL : CW_FAULT_UNMAPPED, addr, NULL);

	uint64_t offset = addr - segment->low;
	uint64_t present = atomic_load_explicit(&dump->private->core->present, memory_order_relaxed);
	bool is_in_core = offset < segment->saved && segment->core_offset + offset < present;
	if (is_in_core) {
		struct cw_saved_stretch stretch = dump->private->stretches[segment - dump->segments];

		*window = (struct cw_window){
			.low = stretch.low,
			.high = segment->low + CW_MIN(stretch.high - segment->low, present - segment->core_offset),
			.bytes = segment->bytes - (segment->low - stretch.low),
		};
		return true;
	}

	if (segment->path && cw_mapped_file_window(dump, segment, addr, window))
		return true;
	if (offset < segment->promised)
		return cw_fail(fault, CW_FAULT_TRUNCATED, addr, NULL);
	return cw_fail(fault, CW_FAULT_NOT_SAVED, addr, segment->path);
}

static const uint8_t *bytes_at(const struct cw_window *window, uint64_t addr)
{
	return window->bytes + (addr - window->low);
}

/* `out` may be NULL. Returns how many bytes could be read. */
static uint64_t copy_out(const struct cw_dump *dump, uint64_t addr, uint8_t *out, uint64_t size, struct cw_fault *fault)
{
	uint64_t done = 0;
	struct cw_window window;

	while (done < size && cw_window_move(dump, &window, addr + done, fault)) {
		uint64_t part = CW_MIN(size - done, window.high - (addr + done));

		if (out)
			memcpy(out + done, bytes_at(&window, addr + done), part);
		done += part;
	}
	return done;
}

bool cw_read(const struct cw_dump *dump, uint64_t addr, void *out, size_t size, struct cw_fault *fault)
{
	uint64_t done = copy_out(dump, addr, out, size, fault);

	if (done < size)
		memset((uint8_t *)out + done, 0, size - done);
	return done == size;
}

bool cw_readable(const struct cw_dump *dump, uint64_t addr, uint64_t size, struct cw_fault *fault)
{
	return copy_out(dump, addr, NULL, size, fault) == size;
}

const uint8_t *cw_read_in_place(const struct cw_dump *dump, uint64_t addr, uint64_t size, struct cw_fault *fault)
{
	struct cw_window window;

	if (!cw_window_move(dump, &window, addr, fault))
		return NULL;
	if (cw_window_holds(&window, addr, size))
		return bytes_at(&window, addr);

	if (cw_readable(dump, addr, size, fault))
		cw_fail(fault, CW_FAULT_UNSUPPORTED, window.high, "data that is split between mappings");
	return NULL;
}

uint64_t cw_read_uint(const struct cw_dump *dump, uint64_t addr, unsigned size, struct cw_fault *fault)
{
	struct cw_window window;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "a number of that width");
	if (!cw_window_move(dump, &window, addr, fault))
		return 0;
	if (cw_window_holds(&window, addr, size))
		return cw_load(bytes_at(&window, addr), size, dump->swapped);

	uint8_t joined[8];
	return cw_read(dump, addr, joined, size, fault) ? cw_load(joined, size, dump->swapped) : 0;
}

int64_t cw_read_int(const struct cw_dump *dump, uint64_t addr, unsigned size, struct cw_fault *fault)
{
	return cw_sign_extend(cw_read_uint(dump, addr, size, fault), 8 * size);
}

char *cw_read_string(const struct cw_dump *dump, uint64_t addr, size_t most, struct cw_arena *arena,
		     struct cw_fault *fault)
{
	struct cw_window window;
	uint64_t length = 0;

	while (length <= most) {
		if (!cw_window_move(dump, &window, addr + length, fault))
			return NULL;

		uint64_t room = CW_MIN(most + 1 - length, window.high - (addr + length));
		uint64_t part = strnlen((const char *)bytes_at(&window, addr + length), room);
		length += part;
		if (part < room)
			return cw_read_text(dump, addr, length, arena, fault);
	}

	cw_fail(fault, CW_FAULT_CORRUPT, addr, "a string with no end within the limit");
	return NULL;
}

/* Raw text spells a NUL as Java's modified UTF-8 does (JVM specification, 4.4.7). */
static char *copy_spelling_out_nuls(const char *bytes, size_t length, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};

	for (size_t i = 0; i < length; i++) {
		if (bytes[i])
			cw_text_add_bytes(&text, &bytes[i], 1);
		else
			cw_text_add(&text, "\xc0\x80");
	}
	return cw_arena_copy(arena, cw_text_string(&text));
}

char *cw_read_text(const struct cw_dump *dump, uint64_t addr, size_t length, struct cw_arena *arena,
		   struct cw_fault *fault)
{
	if (!cw_readable(dump, addr, length, fault))
		return NULL;

	char *bytes = cw_arena_alloc(arena, length + 1, 1);
	cw_read(dump, addr, bytes, length, fault);
	return memchr(bytes, 0, length) ? copy_spelling_out_nuls(bytes, length, arena) : bytes;
}

bool cw_cursor_skip(struct cw_cursor *cursor, uint64_t size)
{
	if (cursor->at > cursor->end || size > cursor->end - cursor->at)
		cw_fail(&cursor->fault, CW_FAULT_CORRUPT, cursor->at, "data runs past its end");
	if (cw_failed(&cursor->fault))
		return false;

	cursor->at += size;
	return true;
}

uint64_t cw_cursor_uint(struct cw_cursor *cursor, unsigned size)
{
	uint64_t addr = cursor->at;

	if (!cw_cursor_skip(cursor, size))
		return 0;
	return cw_window_uint(cursor->dump, &cursor->window, addr, size, &cursor->fault);
}

uint64_t cw_cursor_big_endian(struct cw_cursor *cursor, unsigned size)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value = value << 8 | cw_cursor_uint(cursor, 1);
	return value;
}

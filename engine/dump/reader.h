/* The one checked reader. Faults are sticky (base/fault.h); numbers come in the dump's byte order and word size. */
#ifndef CW_DUMP_READER_H
#define CW_DUMP_READER_H

#include <string.h>

#include "base/bytes.h"
#include "dump/dump.h"

/* `bits` is 1 to 64. */
static inline int64_t cw_sign_extend(uint64_t value, unsigned bits)
{
	unsigned spare = (64 - bits) & 63;
	return (int64_t)(value << spare) >> spare;
}

/* Readable bytes [low, high) that lie together in memory. Starts as `{0}`, and lives as long as the dump. */
struct cw_window {
	uint64_t low, high;
	const uint8_t *bytes;
};

/* Moves the window to the widest stretch that holds `addr`. */
bool cw_window_move(const struct cw_dump *dump, struct cw_window *window, uint64_t addr, struct cw_fault *fault);

static inline bool cw_window_holds(const struct cw_window *window, uint64_t addr, uint64_t size)
{
	return addr >= window->low && addr < window->high && size <= window->high - addr;
}

/* Copies bytes, across segments if need be. On failure `out` is zeroed from the bad byte on. */
bool cw_read(const struct cw_dump *dump, uint64_t addr, void *out, size_t size, struct cw_fault *fault);
/* Whether cw_read would succeed. */
bool cw_readable(const struct cw_dump *dump, uint64_t addr, uint64_t size, struct cw_fault *fault);
/* The bytes in place, with no copy; NULL if they are unreadable or do not lie together. */
const uint8_t *cw_read_in_place(const struct cw_dump *dump, uint64_t addr, uint64_t size, struct cw_fault *fault);

/* `size` is 1, 2, 4 or 8; any other is a fault. */
uint64_t cw_read_uint(const struct cw_dump *dump, uint64_t addr, unsigned size, struct cw_fault *fault);
int64_t cw_read_int(const struct cw_dump *dump, uint64_t addr, unsigned size, struct cw_fault *fault);

static inline uint64_t cw_read_word(const struct cw_dump *dump, uint64_t addr, struct cw_fault *fault)
{
	return cw_read_uint(dump, addr, dump->word_size, fault);
}

/* cw_read_uint for hot loops: no search while reads stay near one another. `size` is 1, 2, 4 or 8. */
static inline uint64_t cw_window_uint(const struct cw_dump *dump, struct cw_window *window, uint64_t addr,
				      unsigned size, struct cw_fault *fault)
{
	if (__builtin_expect(!cw_window_holds(window, addr, size), 0) &&
	    (!cw_window_move(dump, window, addr, fault) || !cw_window_holds(window, addr, size)))
		return cw_read_uint(dump, addr, size, fault);
	return cw_load(window->bytes + (addr - window->low), size, dump->swapped);
}

/* A C string, copied into the arena; NULL on failure. One that runs past `most` bytes is corrupt. */
char *cw_read_string(const struct cw_dump *dump, uint64_t addr, size_t most, struct cw_arena *arena,
		     struct cw_fault *fault);
/* `length` bytes as raw text (base/text.h), copied into the arena; NULL on failure. */
char *cw_read_text(const struct cw_dump *dump, uint64_t addr, size_t length, struct cw_arena *arena,
		   struct cw_fault *fault);

/* Reads [at, end) in order, for streams such as line tables. Passing `end` is a fault; test `fault` when done. */
struct cw_cursor {
	const struct cw_dump *dump;
	uint64_t at, end;
	struct cw_fault fault;
	struct cw_window window;
};

static inline struct cw_cursor cw_cursor_at(const struct cw_dump *dump, uint64_t addr, uint64_t size)
{
	return (struct cw_cursor){.dump = dump, .at = addr, .end = size > UINT64_MAX - addr ? UINT64_MAX : addr + size};
}

bool cw_cursor_skip(struct cw_cursor *cursor, uint64_t size);
uint64_t cw_cursor_uint(struct cw_cursor *cursor, unsigned size);
/* Class file data stays big-endian in every dump. */
uint64_t cw_cursor_big_endian(struct cw_cursor *cursor, unsigned size);

#endif

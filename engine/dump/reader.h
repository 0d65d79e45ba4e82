/*
 * The one checked reader. Numbers come in the dump's byte order and word size. Any thread may read at any time.
 *
 * A read that fails gives 0, false or NULL, and records the first bad address and its cause in the caller's `fault`,
 * unless that holds an earlier failure (base/fault.h). Bytes that the core lacks never pass for zeroes. Where this
 * machine has the very library that was mapped, its constant parts stand in for those that the core left out.
 */
#ifndef CW_DUMP_READER_H
#define CW_DUMP_READER_H

#include <string.h>

#include "base/bytes.h"
#include "dump/dump.h"

/* The low `bits` of the value, 1 to 64 of them, as a signed number. */
static inline int64_t cw_sign_extend(uint64_t value, unsigned bits)
{
	unsigned spare = (64 - bits) & 63;

	return (int64_t)(value << spare) >> spare;
}

/*
 * Readable bytes [low, high) that lie together in memory. Starts as `{0}`, is for one thread, and needs no release.
 * The bytes are the dump's, and live as long as it does.
 */
struct cw_window {
	uint64_t low, high;
	const uint8_t *bytes;
};

/* Moves the window to the widest stretch that holds `addr`. On failure it stays where it was. */
bool cw_window_move(const struct cw_dump *dump, struct cw_window *window, uint64_t addr, struct cw_fault *fault);

static inline bool cw_window_holds(const struct cw_window *window, uint64_t addr, uint64_t size)
{
	return addr >= window->low && addr < window->high && size <= window->high - addr;
}

/* Copies bytes, across segments if need be. On failure `out` is zeroed from the bad byte on. */
bool cw_read(const struct cw_dump *dump, uint64_t addr, void *out, size_t size, struct cw_fault *fault);
/* Whether cw_read would succeed. */
bool cw_readable(const struct cw_dump *dump, uint64_t addr, uint64_t size, struct cw_fault *fault);
/* The bytes in place, which live as long as the dump. NULL, and a fault, if they are unreadable or do not lie together.
 */
const uint8_t *cw_read_in_place(const struct cw_dump *dump, uint64_t addr, uint64_t size, struct cw_fault *fault);

/* An unsigned and a signed number. `size` is 1, 2, 4 or 8; any other is a fault. */
uint64_t cw_read_uint(const struct cw_dump *dump, uint64_t addr, unsigned size, struct cw_fault *fault);
int64_t cw_read_int(const struct cw_dump *dump, uint64_t addr, unsigned size, struct cw_fault *fault);

/* A pointer, or any number that is as wide. */
static inline uint64_t cw_read_word(const struct cw_dump *dump, uint64_t addr, struct cw_fault *fault)
{
	return cw_read_uint(dump, addr, dump->word_size, fault);
}

/* cw_read_uint for hot loops: no search while reads stay near one another. `size` is 1, 2, 4 or 8. */
static inline uint64_t cw_window_uint(const struct cw_dump *dump, struct cw_window *window, uint64_t addr,
				      unsigned size, struct cw_fault *fault)
{
	if (CW_RARELY(!cw_window_holds(window, addr, size))) {
		bool is_in_one_piece = cw_window_move(dump, window, addr, fault) && cw_window_holds(window, addr, size);

		if (!is_in_one_piece)
			return cw_read_uint(dump, addr, size, fault);
	}
	return cw_load(window->bytes + (addr - window->low), size, dump->swapped);
}

/*
 * Each copies text into the caller's arena, which owns it; NULL on failure. The first takes a C string, and calls one
 * that runs past `most` bytes corrupt. The second takes `length` bytes, and gives raw text (base/text.h). Both are
 * meant for names: the arena's allocations cannot fail, so bound a length that the dump gave before passing it.
 */
char *cw_read_string(const struct cw_dump *dump, uint64_t addr, size_t most, struct cw_arena *arena,
		     struct cw_fault *fault);
char *cw_read_text(const struct cw_dump *dump, uint64_t addr, size_t length, struct cw_arena *arena,
		   struct cw_fault *fault);

/*
 * Reads [at, end) in order, for streams such as line tables. It is a plain value for one thread, and needs no release.
 * Passing `end` is a fault. After a fault it stays put and gives 0, so test `fault` in loops and when done.
 */
struct cw_cursor {
	const struct cw_dump *dump;
	uint64_t at, end;
	struct cw_fault fault;
	struct cw_window window;
};

static inline struct cw_cursor cw_cursor_at(const struct cw_dump *dump, uint64_t addr, uint64_t size)
{
	return (struct cw_cursor){.dump = dump, .at = addr, .end = addr + CW_MIN(size, UINT64_MAX - addr)};
}

/* Passes over bytes without reading them. False if the cursor has failed. */
bool cw_cursor_skip(struct cw_cursor *cursor, uint64_t size);
/* The next number, of 1, 2, 4 or 8 bytes. */
uint64_t cw_cursor_uint(struct cw_cursor *cursor, unsigned size);
/* The next number of up to 8 bytes in class file data, which stays big-endian in every dump. */
uint64_t cw_cursor_big_endian(struct cw_cursor *cursor, unsigned size);

#endif

/*
 * A text buffer, and the one place where text from a dump is made safe.
 *
 * Inside the engine such text stays raw: NUL-terminated bytes that are mostly UTF-8, but may be Java's modified UTF-8
 * (NUL as C0 80, surrogates as three bytes each) or rubbish. Whoever shows it escapes it, once, with cw_text_escape.
 */
#ifndef CW_BASE_TEXT_H
#define CW_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as `{0}`. `bytes` is a string once anything has been added, even nothing. */
struct cw_text {
	char *bytes;
	size_t length, capacity;
};

/* Adding cannot fail (base/alloc.h). What is added is copied. The buffer is for one thread at a time. */

/* Never NULL; valid until the buffer next changes. */
const char *cw_text_string(const struct cw_text *text);
void cw_text_add(struct cw_text *text, const char *string);
void cw_text_add_bytes(struct cw_text *text, const void *bytes, size_t length);
void cw_text_add_repeated(struct cw_text *text, char byte, size_t count);
/* One code point or UTF-16 unit, in the raw form described above. */
void cw_text_add_character(struct cw_text *text, uint32_t character);
void cw_text_printf(struct cw_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void cw_text_vprintf(struct cw_text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
/* Keeps the first `length` bytes. */
void cw_text_truncate(struct cw_text *text, size_t length);
/* Hands the bytes to the caller, who frees them, and empties the buffer. */
char *cw_text_take(struct cw_text *text);
/* Frees the bytes. */
void cw_text_deinit(struct cw_text *text);

enum cw_escape {
	CW_ESCAPE_SCREEN, /* controls, direction overrides, lone surrogates and bad bytes become visible */
	CW_ESCAPE_ASCII,  /* the same, and everything beyond ASCII too */
	CW_ESCAPE_TSV,	  /* as for the screen, and backslashes are doubled, so that it can be undone */
	CW_ESCAPE_UNICODE /* only what valid UTF-8 cannot hold; controls and NUL stay, for a JSON encoder */
};
/* Appends `raw`, made safe. */
void cw_text_escape(struct cw_text *text, const char *raw, enum cw_escape escape);

/* Short figures for people, returned by value: "1,234,567" and "1.5M" (powers of 1024). */
struct cw_figure {
	char text[32];
};
struct cw_figure cw_figure_count(uint64_t count);
struct cw_figure cw_figure_bytes(uint64_t bytes);
/* The shortest decimal that reads back as the same value, spelled as Java does: 2.5, 1.0, NaN, -Infinity. */
struct cw_figure cw_figure_real(double value, bool single_precision);

/* Hexadecimal with or without 0x, in either case, with an optional trailing comma. Both give false for other text. */
bool cw_parse_address(const char *text, uint64_t *addr);
/* Decimal, or hexadecimal after 0x, with an optional K, M or G. */
bool cw_parse_count(const char *text, uint64_t *count);

/* For a printf argument that a failed read left NULL. */
static inline const char *cw_or_empty(const char *text)
{
	return text ? text : "";
}
bool cw_starts_with(const char *text, const char *prefix);
bool cw_ends_with(const char *text, const char *suffix);
/* What follows the last slash: a part of `path`, and no copy. */
const char *cw_base_name(const char *path);
/* Ignores letter case. A pattern with * or ? must match the whole name; any other may match a part. */
bool cw_name_matches(const char *pattern, const char *name);

/* Gathers the few names closest to a mistyped one. Start as `{.wanted = name}`; offered names are borrowed. */
struct cw_near_names {
	const char *wanted;
	const char *names[4];
	unsigned distances[4], count;
};
void cw_near_names_offer(struct cw_near_names *near, const char *name);
/* "; did you mean a, b or c?" or "", for the end of a message. */
struct cw_near_words {
	char text[320];
};
struct cw_near_words cw_near_names_words(const struct cw_near_names *near);

#endif

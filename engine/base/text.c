#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

/* Returns where `extra` more bytes and a NUL can be written. */
static char *reserve(struct cw_text *text, size_t extra)
{
	if (extra >= text->capacity - text->length) {
		text->capacity = CW_MAX(text->capacity * 2, text->length + extra + 64);
		text->bytes = cw_resize(text->bytes, text->capacity, 1);
	}
	return text->bytes + text->length;
}

static void extend(struct cw_text *text, size_t extra)
{
	text->length += extra;
	text->bytes[text->length] = '\0';
}

const char *cw_text_string(const struct cw_text *text)
{
	return text->bytes ? text->bytes : "";
}

void cw_text_add(struct cw_text *text, const char *string)
{
	cw_text_add_bytes(text, string, strlen(string));
}

void cw_text_add_bytes(struct cw_text *text, const void *bytes, size_t length)
{
	char *end = reserve(text, length);
	if (length)
		memcpy(end, bytes, length);
	extend(text, length);
}

void cw_text_add_repeated(struct cw_text *text, char byte, size_t count)
{
	memset(reserve(text, count), byte, count);
	extend(text, count);
}

void cw_text_add_character(struct cw_text *text, uint32_t character)
{
	static const uint8_t lead_bits[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
	bool is_ascii = character && character < 0x80; /* NUL takes two bytes, so that it ends no string */
	unsigned length = is_ascii ? 1 : 2 + (character >= 0x800) + (character >= 0x10000);

	char *out = reserve(text, length);
	for (unsigned i = length - 1; i > 0; i--, character >>= 6)
		out[i] = (char)(0x80 | (character & 0x3f));
	out[0] = (char)(lead_bits[length] | character);
	extend(text, length);
}

void cw_text_printf(struct cw_text *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(text, format, arguments);
	va_end(arguments);
}

void cw_text_vprintf(struct cw_text *text, const char *format, va_list arguments)
{
	char *out = reserve(text, 32);
	size_t room = text->capacity - text->length;
	va_list again;
	va_copy(again, arguments);
	int written = vsnprintf(out, room, format, again);
	va_end(again);

	size_t length = CW_MAX(written, 0);
	if (length >= room)
		vsnprintf(reserve(text, length), length + 1, format, arguments);
	extend(text, length);
}

void cw_text_truncate(struct cw_text *text, size_t length)
{
	if (length < text->length) {
		text->length = length;
		text->bytes[length] = '\0';
	}
}

char *cw_text_take(struct cw_text *text)
{
	char *bytes = text->bytes ? text->bytes : cw_copy("");
	*text = (struct cw_text){0};
	return bytes;
}

void cw_text_deinit(struct cw_text *text)
{
	free(text->bytes);
	*text = (struct cw_text){0};
}

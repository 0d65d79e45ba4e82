#include "browser/shorten.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/scope.h"

static void remove_bytes(struct cw_text *text, size_t at, size_t count)
{
	memmove(text->bytes + at, text->bytes + at + count, text->length - at - count);
	cw_text_truncate(text, text->length - count);
}

/* With its last dot; 0 if it has fewer parts than that, or no class follows. */
static size_t package_length(const char *word, unsigned fewest_parts)
{
	const char *at = word;
	unsigned parts = 0;
	for (; islower((uint8_t)*at); parts++) {
		size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
		if (at[length] != '.')
			return 0;
		at += length + 1;
	}

	bool is_class = isupper((uint8_t)*at) || *at == '$';
	return is_class && parts >= fewest_parts ? at - word : 0;
}

static size_t hidden_address_length(const char *at)
{
	static const char prefix[] = "/0x";
	return cw_starts_with(at, prefix) ? strlen(prefix) + strspn(at + strlen(prefix), "0123456789abcdefABCDEF") : 0;
}

void shorten_names(struct cw_text *text, enum cw_role role)
{
	/* What the program has named, such as a thread, may only look like a class. */
	if (role == CW_ROLE_STRING || role == CW_ROLE_NAME)
		return;

	bool is_quoted = false;
	for (size_t at = 0; at < text->length; at++) {
		bool starts_word = !at || strchr(" (<=,", text->bytes[at - 1]);
		if (!is_quoted && starts_word)
			remove_bytes(text, at, package_length(text->bytes + at, role == CW_ROLE_TYPE && !at ? 1 : 2));
		if (!is_quoted && !starts_word)
			remove_bytes(text, at, hidden_address_length(text->bytes + at));
		is_quoted ^= text->bytes[at] == '"';
	}
}

void shorten_place(struct cw_text *text)
{
	const char *colon = strrchr(cw_text_string(text), ':');
	if (colon)
		remove_bytes(text, 0, colon - text->bytes);
}

void shorten_after(struct cw_text *text, size_t kept, const struct canvas *canvas)
{
	cw_text_truncate(text, kept);
	cw_text_add(text, canvas_pick(canvas, "…", "~"));
}

bool shorten_at_word(struct cw_text *text, int room, size_t kept, const struct canvas *canvas)
{
	const char *bytes = cw_text_string(text);
	if (!bytes[text_fitting(bytes, room)])
		return true;

	/* The ellipsis follows a space where it stands for whole words. */
	size_t fitting = text_fitting(bytes, room - 1), end = 0;
	bool is_quoted = false;
	for (size_t at = 0; at < fitting; at++) {
		is_quoted ^= bytes[at] == '"';
		if (is_quoted || (bytes[at] == ' ' && at && bytes[at - 1] != ' '))
			end = at + 1;
	}
	if (!end || end < kept)
		return false;

	shorten_after(text, end, canvas);
	return true;
}

size_t name_break(const char *name, int room)
{
	size_t fitting = text_fitting(name, CW_MAX(room, 2));
	if (!name[fitting])
		return fitting;

	for (size_t at = fitting; *name == '/' && at > fitting / 3; at--)
		if (name[at - 1] == '/')
			return at;
	for (size_t at = fitting; at > fitting / 3; at--)
		if ((strchr("$.", name[at]) && name[at - 1] != '$') || strchr(" -_:", name[at - 1]))
			return at;
	for (size_t at = fitting; at > fitting / 3; at--)
		if (isupper((uint8_t)name[at]) && islower((uint8_t)name[at - 1]))
			return at;
	return fitting;
}

/* Of a first word such as Outer$Inner, an ellipsis takes the place of the outer class. */
static void shorten_outer_class(struct cw_text *text, const struct canvas *canvas)
{
	const char *word = text->bytes + strspn(text->bytes, " ");
	const char *inner = word + strcspn(word, "$ ");
	if (*inner != '$' || inner == word)
		return;

	CW_SCOPED_MEMORY char *rest = cw_copy(inner);
	shorten_after(text, word - text->bytes, canvas);
	cw_text_add(text, rest);
}

int draw_shortened(struct canvas *canvas, int x, int y, int room, unsigned role, const char *raw)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_text_escape(&text, raw, canvas->ascii ? CW_ESCAPE_ASCII : CW_ESCAPE_SCREEN);

	if (cw_text_width(cw_text_string(&text)) > room)
		shorten_names(&text, CW_ROLE_PLAIN);
	if (text.length && !shorten_at_word(&text, room, 0, canvas)) {
		shorten_outer_class(&text, canvas);
		shorten_at_word(&text, room, 0, canvas);
	}
	return canvas_text(canvas, x, y, room, role, cw_text_string(&text));
}

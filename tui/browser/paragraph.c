#include "browser/paragraph.h"

#include "browser/shorten.h"

void paragraph_add_unbroken(struct paragraph *paragraph, unsigned role, const char *text)
{
	if (paragraph->row < paragraph->most_rows)
		paragraph->x += canvas_text(paragraph->canvas, paragraph->x, paragraph->top + paragraph->row,
					    paragraph->right - paragraph->x, role, text);
	else
		paragraph->x += cw_text_width(text);
}

static bool may_wrap(const struct paragraph *paragraph)
{
	return paragraph->row + 1 < paragraph->tallest;
}

static void start_row(struct paragraph *paragraph)
{
	paragraph->row++;
	paragraph->x = paragraph->left;
}

void paragraph_make_room(struct paragraph *paragraph, int width)
{
	if (paragraph->x > paragraph->left && paragraph->x + width > paragraph->right && may_wrap(paragraph))
		start_row(paragraph);
}

/* A word is broken only if it would not fit on a row of its own either. */
static size_t bytes_for_this_row(const struct paragraph *paragraph, const char *text)
{
	size_t fitting = text_fitting(text, paragraph->right - paragraph->x);
	if (!text[fitting])
		return fitting;

	size_t space = fitting;
	while (space && text[space] != ' ')
		space--;
	if (space || *text == ' ' || !fitting)
		return space;

	bool has_room_below = paragraph->x > paragraph->left &&
			      text_fitting(text, paragraph->right - paragraph->left) >= strcspn(text, " ");
	return has_room_below ? 0 : name_break(text, paragraph->right - paragraph->x);
}

void paragraph_add(struct paragraph *paragraph, unsigned role, struct cw_text *text)
{
	for (char *rest = text->bytes; text->length && *rest;) {
		size_t length = may_wrap(paragraph) ? bytes_for_this_row(paragraph, rest) : strlen(rest);
		char next = rest[length];
		rest[length] = '\0';
		paragraph_add_unbroken(paragraph, role, rest);
		rest[length] = next;

		rest += length + strspn(rest + length, " ");
		if (*rest)
			start_row(paragraph);
	}
}

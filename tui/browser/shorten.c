#include "browser/shorten.h"

#include "base/alloc.h"
#include "base/scope.h"
#include "browser/canvas.h"

static bool fits(const struct cw_text *text, int room)
{
	return !text->length || cw_text_width(text->bytes) <= room;
}

static void remove_bytes(struct cw_text *text, size_t at, size_t count)
{
	memmove(text->bytes + at, text->bytes + at + count, text->length - at - count);
	cw_text_truncate(text, text->length - count);
}

/* Without its dot; 0 if no part of a package's name starts there. */
static size_t package_length(const char *part)
{
	size_t length = strspn(part, "abcdefghijklmnopqrstuvwxyz0123456789_");
	return *part >= 'a' && *part <= 'z' && part[length] == '.' ? length : 0;
}

void shorten_packages(struct cw_text *text, int room)
{
	for (size_t at = 0; !fits(text, room) && package_length(text->bytes + at); at += strlen("j."))
		remove_bytes(text, at + 1, package_length(text->bytes + at) - 1);

	while (!fits(text, room) && package_length(text->bytes))
		remove_bytes(text, 0, package_length(text->bytes) + 1);
}

void shorten_hidden_name(struct cw_text *text, int room)
{
	static const char prefix[] = "/0x";
	const char *address = fits(text, room) ? NULL : strstr(text->bytes, prefix);
	if (address)
		remove_bytes(text, address - text->bytes,
			     strlen(prefix) + strspn(address + strlen(prefix), "0123456789abcdef"));
}

void shorten_place(struct cw_text *text, int room, const char *ellipsis)
{
	const char *colon = fits(text, room) ? NULL : strrchr(text->bytes, ':');
	int room_for_name = colon ? room - cw_text_width(colon) - 1 : 0;
	if (room_for_name < 1)
		return;

	CW_SCOPED_MEMORY char *line_number = cw_copy(colon);
	cw_text_truncate(text, text_fitting(text->bytes, room_for_name));
	cw_text_printf(text, "%s%s", ellipsis, line_number);
}

#include "pages/width.h"

#include <stdint.h>
#include <string.h>

wchar_t cw_next_character(const char **text, int *width)
{
	wchar_t character = (uint8_t)(*text)[0];
	size_t length = character < 0x80 ? 1 : mbrtowc(&character, *text, strnlen(*text, 4), &(mbstate_t){0});
	*width = length > 4 ? -1 : character >= ' ' && character < 0x7f ? 1 : wcwidth(character);
	/* The text is UTF-8 even where the locale is not. */
	if (length > 4)
		for (length = 1; ((*text)[length] & 0xc0) == 0x80;)
			length++;
	*text += length;
	return *width < 0 ? (*width = 1, L'?') : character;
}

int cw_text_width(const char *text)
{
	int total = 0;
	for (int width; *text; total += width)
		cw_next_character(&text, &width);
	return total;
}

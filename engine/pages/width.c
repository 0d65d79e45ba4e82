#include "pages/width.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

wchar_t cw_next_character(const char **text, int *width)
{
	const char *bytes = *text;
	*width = 1;
	if (bytes[0] >= ' ' && bytes[0] <= '~') {
		(*text)++;
		return (wchar_t)(uint8_t)bytes[0];
	}

	wchar_t character = (uint8_t)bytes[0];
	size_t length =
		character < 0x80 ? 1 : mbrtowc(&character, bytes, strnlen(bytes, LONGEST_CHARACTER), &(mbstate_t){0});
	if (length > LONGEST_CHARACTER) {
		/* The locale cannot decode it, but the text is UTF-8 all the same. */
		do
			(*text)++;
		while ((**text & 0xc0) == 0x80);
		return L'?';
	}

	*text += length;
	int columns = wcwidth(character);
	if (columns < 0)
		return L'?';
	*width = columns;
	return character;
}

int cw_text_width(const char *text)
{
	int total = 0;
	while (*text) {
		int width = 1;
		if (*text >= ' ' && *text <= '~')
			text++;
		else
			cw_next_character(&text, &width);
		total += width;
	}
	return total;
}

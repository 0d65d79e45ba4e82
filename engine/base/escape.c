/* Makes raw text safe. It decodes by hand because no library reads modified UTF-8 and keeps bad bytes visible. */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "corewalk.h"

enum { HIGH_SURROGATES = 0xd800, LOW_SURROGATES = 0xdc00, SURROGATE_BITS = 10, LAST_CHARACTER = 0x10ffff };

/* How many bytes a character has that starts with this one; 0 if none can. */
static unsigned length_by_lead(uint8_t lead)
{
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	return 2 + (lead >= 0xe0) + (lead >= 0xf0);
}

/* Returns how many bytes the character takes, or 0 if they are not one. */
static unsigned decode_unit(const uint8_t *bytes, uint32_t *character)
{
	static const uint32_t least_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
	unsigned length = length_by_lead(bytes[0]);
	*character = bytes[0];
	if (length <= 1)
		return length;

	*character &= 0x7fU >> length;
	for (unsigned i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3f);
	}

	/* The one overlong form that Java writes (The Java Virtual Machine Specification, 4.4.7). */
	bool is_java_nul = length == 2 && *character == 0;
	bool is_in_range = *character >= least_by_length[length] && *character <= LAST_CHARACTER;
	return is_java_nul || is_in_range ? length : 0;
}

/* The same, joining a pair of surrogates. */
static unsigned decode(const uint8_t *bytes, uint32_t *character)
{
	unsigned length = decode_unit(bytes, character);
	uint32_t high = *character - HIGH_SURROGATES, low;
	if (length != 3 || high >> SURROGATE_BITS || decode_unit(bytes + 3, &low) != 3)
		return length;

	low -= LOW_SURROGATES;
	if (low >> SURROGATE_BITS)
		return length;
	*character = 0x10000 + (high << SURROGATE_BITS) + low;
	return 6;
}

static bool is_surrogate(uint32_t character)
{
	return character >= 0xd800 && character <= 0xdfff;
}

/* Controls, and the marks that reorder or break a line without being seen. */
static bool steers_terminal(uint32_t character)
{
	bool is_control = character < 0x20 || (character >= 0x7f && character <= 0x9f);
	bool is_direction_mark = character == 0x61c || character == 0x200e || character == 0x200f;
	bool breaks_or_overrides = character >= 0x2028 && character <= 0x202e;
	bool isolates = character >= 0x2066 && character <= 0x2069;
	bool is_byte_order_mark = character == 0xfeff;
	return is_control || is_direction_mark || breaks_or_overrides || isolates || is_byte_order_mark;
}

static void add_spelled_out(struct cw_text *text, uint32_t character)
{
	static const char *const short_forms[] = {['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r"};
	if (character < CW_COUNT(short_forms) && short_forms[character])
		cw_text_add(text, short_forms[character]);
	else if (character < 0x80)
		cw_text_printf(text, "\\x%02x", character);
	else if (character < 0x10000)
		cw_text_printf(text, "\\u%04x", character);
	else
		cw_text_printf(text, "\\U%08x", character);
}

static bool must_spell_out(uint32_t character, enum cw_escape escape)
{
	if (is_surrogate(character))
		return true;
	if (escape == CW_ESCAPE_UNICODE)
		return false;
	return steers_terminal(character) || (escape == CW_ESCAPE_ASCII && character >= 0x80);
}

void cw_text_escape(struct cw_text *text, const char *raw, enum cw_escape escape)
{
	const uint8_t *at = (const uint8_t *)raw;
	for (;;) {
		const uint8_t *plain = at;
		while (*at >= 0x20 && *at < 0x7f && *at != '\\')
			at++;
		cw_text_add_bytes(text, plain, at - plain);
		if (!*at)
			return;

		uint32_t character;
		unsigned length = decode(at, &character);
		if (!length)
			cw_text_printf(text, "\\x%02x", *at);
		else if (character == '\\' && escape == CW_ESCAPE_TSV)
			cw_text_add(text, "\\\\");
		else if (must_spell_out(character, escape))
			add_spelled_out(text, character);
		else if (!character)
			cw_text_add_repeated(text, '\0', 1);
		else
			cw_text_add_character(text, character);
		at += length ? length : 1;
	}
}

char *cw_printable(const char *text)
{
	struct cw_text safe = {0};
	cw_text_escape(&safe, text, CW_ESCAPE_SCREEN);
	return cw_text_take(&safe);
}

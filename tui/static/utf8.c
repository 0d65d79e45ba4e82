/*
 * UTF-8 with no locale files, which glibc needs even for C.UTF-8. The C library stays in the "C" locale. Where the
 * user's would be a UTF-8 one, libunistring answers what we, ncurses and libarchive ask about characters.
 */
#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>
#include <wchar.h>
#include <wctype.h>

#include "wrap.h"

WRAP(setlocale);
WRAP(nl_langinfo);
WRAP(mbrtowc);
WRAP(mbtowc);
WRAP(mblen);
WRAP(wcrtomb);
WRAP(wcwidth);
WRAP(iswprint);
WRAP(towlower);

enum { LONGEST_CHARACTER = 4, INCOMPLETE = -2 };

static bool is_utf8;

static const char *users_locale(void)
{
	for (const char *const *name = (const char *[]){"LC_ALL", "LC_CTYPE", "LANG", NULL}; *name; name++) {
		const char *value = getenv(*name);
		if (value && *value)
			return value;
	}
	return "C";
}

char *our_setlocale(int category, const char *name)
{
	if (category != LC_CTYPE && category != LC_ALL)
		return "C";

	if (name) {
		name = *name ? name : users_locale();
		is_utf8 = strcasestr(name, "UTF-8") || strcasestr(name, "UTF8");
	}
	return is_utf8 ? "C.UTF-8" : "C";
}

char *our_nl_langinfo(nl_item item)
{
	return is_utf8 && item == CODESET ? "UTF-8" : real_nl_langinfo(item);
}

/* No state is kept: each caller comes again from the first byte of a character that was incomplete. */
size_t our_mbrtowc(wchar_t *character, const char *bytes, size_t size, mbstate_t *state)
{
	if (!is_utf8 || !bytes)
		return real_mbrtowc(character, bytes, size, state);

	ucs4_t decoded;
	int length = size ? u8_mbtoucr(&decoded, (const uint8_t *)bytes, size) : INCOMPLETE;
	if (length < 0) {
		errno = EILSEQ;
		return (size_t)length;
	}

	if (character)
		*character = (wchar_t)decoded;
	return decoded ? (size_t)length : 0;
}

int our_mbtowc(wchar_t *character, const char *bytes, size_t size)
{
	size_t length = our_mbrtowc(character, bytes, size, &(mbstate_t){0});
	return length > LONGEST_CHARACTER ? -1 : (int)length;
}

int our_mblen(const char *bytes, size_t size)
{
	return our_mbtowc(NULL, bytes, size);
}

size_t our_wcrtomb(char *bytes, wchar_t character, mbstate_t *state)
{
	if (!is_utf8 || !bytes)
		return real_wcrtomb(bytes, character, state);

	int length = u8_uctomb((uint8_t *)bytes, (ucs4_t)character, LONGEST_CHARACTER);
	if (length < 0)
		errno = EILSEQ;
	return (size_t)length;
}

int our_iswprint(wint_t character)
{
	return is_utf8 ? uc_is_print(character) : real_iswprint(character);
}

int our_wcwidth(wchar_t character)
{
	if (!is_utf8)
		return real_wcwidth(character);
	return !character || uc_is_print(character) ? uc_width(character, "UTF-8") : -1;
}

wint_t our_towlower(wint_t character)
{
	return is_utf8 ? uc_tolower(character) : real_towlower(character);
}

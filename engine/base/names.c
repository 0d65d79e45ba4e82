/* Matching names, and suggesting near ones. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

bool cw_starts_with(const char *text, const char *prefix)
{
	/* Most differ at once. */
	return !*prefix || (*text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0);
}

bool cw_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);
	return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

const char *cw_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool cw_name_matches(const char *pattern, const char *name)
{
	if (!strpbrk(pattern, "*?"))
		return strcasestr(name, pattern) != NULL;

	/* Brackets belong to array names here. */
	struct cw_text glob = {0};
	for (const char *at = pattern; *at; at++) {
		if (*at == '[' || *at == '\\')
			cw_text_add(&glob, "\\");
		cw_text_add_bytes(&glob, at, 1);
	}

	bool matches = fnmatch(cw_text_string(&glob), name, FNM_CASEFOLD) == 0;
	cw_text_deinit(&glob);
	return matches;
}

enum { LONGEST_COMPARED = 96, FAR = 1000 };

/* Levenshtein's, in any letter case, keeping one row of the table. */
static unsigned edit_distance(const char *wanted, size_t wanted_length, const char *name)
{
	unsigned row[LONGEST_COMPARED + 1];
	for (size_t i = 0; i <= wanted_length; i++)
		row[i] = (unsigned)i;

	for (; *name; name++) {
		unsigned diagonal = row[0]++;
		for (size_t i = 1; i <= wanted_length; i++) {
			unsigned replaced =
				diagonal + (tolower((unsigned char)wanted[i - 1]) != tolower((unsigned char)*name));
			diagonal = row[i];
			row[i] = CW_MIN(replaced, CW_MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[wanted_length];
}

/* A slip of the fingers ranks before a name that merely contains the wanted one. */
static unsigned remoteness(const char *wanted, const char *name)
{
	size_t wanted_length = strlen(wanted), length = strlen(name);
	size_t allowed = CW_MIN(2 + wanted_length / 8, (wanted_length + 1) / 2);
	bool is_about_as_long = length <= wanted_length + allowed && wanted_length <= length + allowed;
	if (is_about_as_long && wanted_length <= LONGEST_COMPARED) {
		unsigned distance = edit_distance(wanted, wanted_length, name);
		if (distance <= allowed)
			return distance;
	}

	if (wanted_length >= 3 && strcasestr(name, wanted))
		return (unsigned)CW_MIN(allowed + length - wanted_length, (size_t)FAR - 1);
	return FAR;
}

void cw_near_names_offer(struct cw_near_names *near, const char *name)
{
	unsigned distance = remoteness(near->wanted, name);
	const char *dot = strrchr(name, '.');
	if (dot && distance == FAR)
		distance = remoteness(near->wanted, dot + 1);
	const char *dollar = strrchr(name, '$');
	if (dollar && distance == FAR)
		distance = remoteness(near->wanted, dollar + 1);
	if (distance == FAR)
		return;
	for (unsigned i = 0; i < near->count; i++)
		if (strcmp(near->names[i], name) == 0)
			return;

	/* An insertion, from which the furthest may fall off the end. */
	unsigned at = near->count;
	if (near->count < CW_COUNT(near->names))
		near->count++;
	for (; at > 0 && near->distances[at - 1] > distance; at--) {
		if (at < near->count) {
			near->names[at] = near->names[at - 1];
			near->distances[at] = near->distances[at - 1];
		}
	}
	if (at < near->count) {
		near->names[at] = name;
		near->distances[at] = distance;
	}
}

struct cw_near_words cw_near_names_words(const struct cw_near_names *near)
{
	struct cw_near_words words = {""};
	for (unsigned i = 0; i < near->count; i++) {
		size_t used = strlen(words.text);
		bool is_last = i + 1 == near->count;
		const char *joint = is_last ? " or " : ", ", *before = i ? joint : "; did you mean ";
		snprintf(words.text + used, sizeof words.text - used, "%s%s%s", before, near->names[i],
			 is_last ? "?" : "");
	}
	return words;
}

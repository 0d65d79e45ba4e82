#include "analyses/expressions/lookup.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/limits.h"
#include "base/scope.h"

/* In the order in which they are tried. */
enum likeness { EXACT, ANY_CASE, WITHOUT_PACKAGE, WITHOUT_OUTER_CLASS, LIKENESS_COUNT };

/* A hidden class's name holds a slash, and people write a nested class with a dot. */
static char plain_separator(char letter)
{
	return letter == '/' || letter == '$' ? '.' : (char)tolower((unsigned char)letter);
}

static bool is_loosely_equal(const char *a, const char *b)
{
	for (; *a && plain_separator(*a) == plain_separator(*b); a++)
		b++;
	return !*a && !*b;
}

static bool is_like(const char *wanted, const char *name, enum likeness likeness)
{
	if (likeness == EXACT)
		return strcmp(wanted, name) == 0;
	if (likeness == ANY_CASE)
		return is_loosely_equal(wanted, name);
	if (likeness == WITHOUT_PACKAGE)
		return is_loosely_equal(wanted, cw_short_class_name(name));

	const char *dollar = strrchr(name, '$');
	return dollar && strcmp(wanted, dollar + 1) == 0;
}

const char *cw_as_type_name(const char *name, struct cw_arena *arena)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	bool is_descriptor = name[0] == '[' || (name[0] == 'L' && cw_ends_with(name, ";"));
	if (is_descriptor)
		cw_type_name_from_descriptor(&text, name);
	else
		cw_type_name_from_internal(&text, name);
	return cw_arena_copy(arena, cw_text_string(&text));
}

static void explain_no_class(struct cw_model *model, const char *name, struct cw_error *error)
{
	if (!cw_model_needs_java(model, "Java classes", error))
		return;

	const struct cw_classes *all = cw_classes(model);
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < all->count; i++)
		cw_near_names_offer(&near, all->list[i]->name);

	cw_error_set(error, CW_FAILED, "no class named %s%s%s", name,
		     all->damage.count ? " among those that could be read" : "", cw_near_names_words(&near).text);
}

static bool have_one_name(const char *wanted, const struct cw_class *const *classes, size_t count,
			  struct cw_error *error)
{
	for (size_t i = 1; i < count; i++)
		if (strcmp(classes[i]->name, classes[0]->name) != 0)
			return cw_error_set(error, CW_FAILED, "%s is ambiguous: it could be %s or %s%s", wanted,
					    classes[0]->name, classes[i]->name, count > i + 1 ? ", or others" : "");
	return true;
}

const struct cw_class **cw_lookup_classes(struct cw_model *model, const char *name, struct cw_arena *arena,
					  size_t *count, struct cw_error *error)
{
	const struct cw_classes *all = cw_classes(model);
	const char *wanted = cw_as_type_name(name, arena);
	CW_SCOPED_MEMORY CW_VECTOR(const struct cw_class *) found = {0};
	for (enum likeness likeness = EXACT; likeness < LIKENESS_COUNT && !found.count; likeness++)
		for (size_t i = 0; i < all->count; i++)
			if (is_like(wanted, all->list[i]->name, likeness))
				CW_PUSH(&found, all->list[i]);

	*count = found.count;
	if (!found.count && error)
		explain_no_class(model, wanted, error);
	if (!found.count || !have_one_name(name, found.items, found.count, error))
		return NULL;
	return cw_arena_clone(arena, found.items, found.count, sizeof *found.items);
}

const struct cw_class *cw_lookup_only_class(const struct cw_class *const *classes, size_t count, struct cw_error *error)
{
	/* A class that has been redefined is no rival to the one that replaced it. */
	const struct cw_class *current = classes[0];
	size_t current_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!(classes[i]->flags & CW_CLASS_OBSOLETE)) {
			current = classes[i];
			current_count++;
		}
	}
	if (count == 1 || current_count == 1)
		return current;

	enum { LISTED = 8 };
	CW_SCOPED(cw_text_deinit) struct cw_text addresses = {0};
	for (size_t i = 0; i < CW_MIN(count, LISTED); i++)
		cw_text_printf(&addresses, "%s0x%" PRIx64, i ? ", " : "", classes[i]->addr);
	cw_error_set(error, CW_FAILED, "%zu classes are named %s; give the address of one: %s%s", count, current->name,
		     cw_text_string(&addresses), count > LISTED ? ", ..." : "");
	return NULL;
}

static void offer_name(void *near, const char *name)
{
	cw_near_names_offer(near, name);
}

static void explain_no_type(struct cw_runtime *runtime, const char *name, struct cw_job *job, struct cw_error *error)
{
	struct cw_near_names near = {.wanted = name};
	size_t count;
	const struct cw_type *const *known = cw_types_list(runtime->types, &count);
	for (size_t i = 0; i < count; i++)
		cw_near_names_offer(&near, known[i]->name);
	if (!near.count)
		cw_types_each_debug_name(runtime->types, offer_name, &near, job);
	if (!cw_job_goes_on(job, error))
		return;

	if (runtime->vm_is_lost)
		cw_error_set(error, CW_FAILED, "no structure named %s: %s", name,
			     cw_text_string(&runtime->no_vm_reason));
	else
		cw_error_set(error, CW_FAILED, "no structure named %s%s", name, cw_near_names_words(&near).text);
}

/* 0 if the name starts with none. */
static size_t keyword_length(const char *name)
{
	static const char *const keywords[] = {" ", "struct ", "class ", "union ", "enum ", "const ", "volatile "};
	for (size_t i = 0; i < CW_COUNT(keywords); i++)
		if (cw_starts_with(name, keywords[i]))
			return strlen(keywords[i]);
	return 0;
}

/* The same for one star, space or pair of bounds that ends the first `length` bytes. */
static size_t suffix_length(const char *name, size_t length)
{
	if (length && (name[length - 1] == '*' || name[length - 1] == ' '))
		return 1;
	if (!length || name[length - 1] != ']')
		return 0;

	size_t digits = length - 1;
	while (digits && isdigit((unsigned char)name[digits - 1]))
		digits--;
	return digits && name[digits - 1] == '[' ? length - (digits - 1) : 0;
}

/* As in C, the first of a run of bounds is the outermost. */
static const struct cw_type *apply_bounds(const struct cw_type *type, const char *first, const char *end)
{
	for (const char *at = end; at-- > first;)
		if (*at == '[')
			type = cw_type_array_of(type, strtoull(at + 1, NULL, 10));
	return type;
}

static const struct cw_type *apply_suffixes(const struct cw_type *type, const char *suffixes, struct cw_error *error)
{
	unsigned depth = 0;
	for (const char *at = suffixes; *at; at++)
		depth += *at == '*' || *at == '[';
	if (depth > CW_LIMIT_TYPE_DEPTH) {
		cw_error_set(error, CW_USAGE, "the type nests deeper than the limit of %d", CW_LIMIT_TYPE_DEPTH);
		return NULL;
	}

	for (const char *at = suffixes; *at;) {
		const char *star = strchrnul(at, '*');
		type = apply_bounds(type, at, star);
		if (*star)
			type = cw_type_pointer_to(type);
		at = star + (*star != '\0');
	}
	return type;
}

const struct cw_type *cw_lookup_type(struct cw_runtime *runtime, const char *name, struct cw_job *job,
				     struct cw_error *error)
{
	while (keyword_length(name))
		name += keyword_length(name);
	size_t length = strlen(name);
	while (suffix_length(name, length))
		length -= suffix_length(name, length);

	CW_SCOPED_MEMORY char *base = cw_new_string("%.*s", (int)length, name);
	const struct cw_type *type = cw_types_search(runtime->types, base, job);
	if (type)
		return apply_suffixes(type, name + length, error);

	if (error)
		explain_no_type(runtime, base, job, error);
	return NULL;
}

const struct cw_field *cw_lookup_field(const struct cw_type *type, const char *name, struct cw_job *job,
				       struct cw_error *error)
{
	const struct cw_field *field = cw_type_search_field(type, name, job);
	if (field || !cw_job_goes_on(job, error))
		return field;

	size_t count;
	CW_SCOPED_MEMORY const struct cw_field **members = cw_type_members(type, &count);
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < count; i++)
		cw_near_names_offer(&near, members[i]->name);

	cw_error_set(error, CW_FAILED, "%s has no field named %s%s", type->name, name, cw_near_names_words(&near).text);
	return NULL;
}

struct name_search {
	const char *pattern;
	cw_type_names found;
};

static void keep_if_matching(void *context, const char *name)
{
	struct name_search *search = context;
	if (cw_name_matches(search->pattern, name))
		CW_PUSH(&search->found, name);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

cw_type_names cw_type_names_matching(const struct cw_types *types, const char *pattern, bool from_dwarf,
				     struct cw_job *job)
{
	struct name_search search = {.pattern = pattern};
	if (from_dwarf) {
		cw_types_each_debug_name(types, keep_if_matching, &search, job);
	} else {
		size_t count;
		const struct cw_type *const *own = cw_types_list(types, &count);
		for (size_t i = 0; i < count; i++)
			keep_if_matching(&search, own[i]->name);
	}

	cw_type_names names = search.found;
	cw_sort(names.items, names.count, sizeof *names.items, by_name);
	size_t kept = 0;
	for (size_t i = 0; i < names.count; i++)
		if (!kept || strcmp(names.items[kept - 1], names.items[i]) != 0)
			names.items[kept++] = names.items[i];
	names.count = kept;
	return names;
}

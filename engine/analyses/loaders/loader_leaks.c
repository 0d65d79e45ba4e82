#include "analyses/loaders/loader_leaks.h"

#include <string.h>

#include "base/scope.h"

/* How many copies it takes. A program may well run a few, or go on using classes whose loader it has closed. */
enum { LEAST_CLOSED = 3, LEAST_OPEN = 10 };

struct suspect {
	const struct cw_loader_record *record;
	uint64_t through;
	const char *pin; /* on any thread, so compared by address */
};
typedef CW_VECTOR(struct suspect) suspects;

static unsigned least_copies(const struct cw_loader_record *record)
{
	switch (record->state) {
	case CW_LOADER_STARTED:
		return UINT32_MAX;
	case CW_LOADER_STOPPED:
		return 1;
	case CW_LOADER_CLOSED:
		return LEAST_CLOSED;
	default:
		return LEAST_OPEN;
	}
}

static bool may_be_leaked(const struct cw_loader_record *record)
{
	return record->class && record->loader->role == CW_LOADER_OTHER && record->copies >= least_copies(record);
}

static bool is_held_on_purpose(const struct cw_loader_record *record, uint64_t through,
			       const struct cw_holder_name *pin)
{
	if (through != record->loader->object)
		return false;

	/* The thread that stops a loader still has it in hand. */
	if (record->state != CW_LOADER_STATE_UNKNOWN)
		return record->state == CW_LOADER_STOPPED && pin->kind == CW_HELD_BY_FRAME;
	bool is_inherited =
		pin->kind == CW_HELD_BY_THREAD && pin->class && strcmp(pin->class->name, "java.lang.Thread") == 0;
	return !is_inherited;
}

/* An application loads other classes in each of its lives, so stopped loaders go by their source alone. */
static int compare_kinds(const struct cw_loader_record *a, const struct cw_loader_record *b)
{
	if (a->state != b->state)
		return CW_ORDER(a->state, b->state);
	if (a->state == CW_LOADER_STOPPED)
		return strcmp(cw_or_empty(a->source), cw_or_empty(b->source));
	return CW_ORDER(a->original, b->original);
}

static int by_kind(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;
	return compare_kinds(a->record, b->record) ?: CW_ORDER(a->record->loader->index, b->record->loader->index);
}

static suspects find_suspects(const struct cw_loader_roster *roster, struct cw_namer *namer)
{
	suspects found = {0};
	for (const struct cw_loader_record *record = roster->records; record < roster->records + roster->count;
	     record++) {
		uint64_t through = may_be_leaked(record) ? cw_pinned_through(cw_namer_paths(namer), record->loader) : 0;
		const struct cw_holder_name *pin = cw_holder_of(namer, through);
		if (through && !is_held_on_purpose(record, through, pin))
			CW_PUSH(&found, (struct suspect){record, through, pin->on_any_thread});
	}
	cw_sort(found.items, found.count, sizeof *found.items, by_kind);
	return found;
}

/* Of loaders of one kind, a leak for each holder that pins enough of them. */
static void add_leaks(struct cw_loader_leaks *leaks, struct cw_namer *namer, const struct suspect *first,
		      const struct suspect *end)
{
	CW_SCOPED(cw_holder_tally_deinit) struct cw_holder_tally pins = {0};
	for (const struct suspect *suspect = first; suspect < end; suspect++)
		cw_holder_tally_add(&pins, namer, suspect->through, 1);
	cw_holder_tally_finish(&pins);

	CW_EACH (pin, &pins.list) {
		if (pin->count < least_copies(first->record))
			return;

		struct cw_loader_leak leak = {.count = pin->count, .pin = cw_arena_copy(&leaks->arena, pin->words)};
		for (const struct suspect *suspect = first; suspect < end; suspect++) {
			if (suspect->pin != pin->name->on_any_thread)
				continue;
			leak.example = leak.example ? leak.example : suspect->record;
			leak.classes += suspect->record->classes;
			CW_PUSH(&leak.loaders, suspect->record->loader);
		}
		CW_PUSH(&leaks->list, leak);
	}
}

static int most_classes_first(const void *left, const void *right)
{
	const struct cw_loader_leak *a = left, *b = right;
	if (a->classes != b->classes)
		return CW_ORDER(b->classes, a->classes);
	return CW_ORDER(a->example->loader->index, b->example->loader->index);
}

bool cw_find_loader_leaks(struct cw_model *model, struct cw_loader_leaks *leaks, struct cw_job *job,
			  struct cw_error *error)
{
	const struct cw_loader_roster *roster = cw_loader_roster(model);
	bool is_any_suspect = false;
	for (size_t i = 0; i < roster->count; i++)
		is_any_suspect |= may_be_leaked(&roster->records[i]);
	if (!is_any_suspect)
		return true;

	CW_SCOPED(cw_scoped_namer) struct cw_namer *namer = cw_namer_create(model, job, error);
	if (!namer)
		return false;
	leaks->wholeness = &cw_namer_paths(namer)->wholeness;

	CW_SCOPED_MEMORY suspects found = find_suspects(roster, namer);
	for (size_t first = 0, end = 0; first < found.count; first = end) {
		while (end < found.count && compare_kinds(found.items[first].record, found.items[end].record) == 0)
			end++;
		add_leaks(leaks, namer, &found.items[first], &found.items[end]);
	}
	cw_sort(leaks->list.items, leaks->list.count, sizeof *leaks->list.items, most_classes_first);
	return true;
}

void cw_loader_leaks_deinit(struct cw_loader_leaks *leaks)
{
	CW_EACH (leak, &leaks->list)
		CW_VECTOR_DEINIT(&leak->loaders);
	CW_VECTOR_DEINIT(&leaks->list);
	cw_arena_deinit(&leaks->arena);
}

/* "/shop", of "/srv/webapps/shop/WEB-INF/classes/". */
static void add_application(const char *source, struct cw_text *text)
{
	const char *end = source ? strstr(source, "/WEB-INF/") : NULL, *start = end;
	while (start && start > source && (start == end || *start != '/'))
		start--;
	if (start != end)
		cw_text_printf(text, " of %.*s", (int)(end - start), start);
}

void cw_loader_leak_describe(const struct cw_loader_leak *leak, struct cw_text *text)
{
	static const char *const states[] = {[CW_LOADER_CLOSED] = "closed ", [CW_LOADER_STOPPED] = "stopped "};
	const struct cw_loader_record *example = leak->example;
	bool are_several = leak->count > 1;
	cw_text_printf(text, "%s %s%s%s", are_several ? cw_figure_count(leak->count).text : "a",
		       cw_or_empty(states[example->state]), cw_short_class_name(example->class->name),
		       are_several ? "s" : "");

	if (example->state == CW_LOADER_STOPPED)
		add_application(example->source, text);
	else if (example->duplicates > 1)
		cw_text_printf(text, ", each with its own %s and %s more,", cw_short_class_name(example->example->name),
			       cw_figure_count(example->duplicates - 1).text);
	else
		cw_text_printf(text, ", each with its own %s,", cw_short_class_name(example->example->name));
	cw_text_printf(text, " %s pinned by %s", are_several ? "are" : "is", leak->pin);
}

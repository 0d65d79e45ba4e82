/*
 * From each root, the search follows the heaviest path down for as long as the bytes stay together. What it leaves
 * behind at each object counts for that object's holder, and so siblings that go by one name add up.
 */
#include "analyses/holders/hoards.h"

#include <string.h>

#include "analyses/holders/loads.h"
#include "analyses/holders/namer.h"
#include "base/scope.h"

enum {
	/* A local or a class with less than one part in so many is not worth its name. */
	FINEST_PARTS = 200000,
	/* So many steps under one name are a linked list, whose head stands for it all. */
	MOST_STEPS_INSIDE = 64,
	MOST_STEPS = 4096,
	CHECK_EVERY = 1 << 16,
};

struct share {
	size_t place; /* in the tally */
	struct cw_hoarder hoarder;
};

struct search {
	struct cw_namer *namer;
	struct cw_loads loads;
	uint64_t least;
	struct cw_holder_tally *tally;
	CW_VECTOR(uint32_t) forks; /* large, though not the heaviest of their siblings */
	CW_VECTOR(uint32_t) starts;
	CW_VECTOR(struct share) shares;
};

static uint64_t address_of(const struct search *search, uint32_t number)
{
	return cw_address_of(search->loads.paths->numbering, number);
}

static uint64_t load_of(const struct search *search, uint32_t number)
{
	return cw_size_at(search->loads.bytes, number);
}

static void keep_share(struct search *search, struct cw_hoarder hoarder)
{
	if (hoarder.addr && hoarder.bytes)
		CW_PUSH(&search->shares,
			(struct share){cw_holder_tally_add(search->tally, search->namer, hoarder.addr, hoarder.bytes),
				       hoarder});
}

/* Sets the large siblings of the heaviest aside, to be followed later, and returns their loads. */
static uint64_t set_forks_aside(struct search *search, uint32_t number)
{
	uint64_t bytes = 0;
	CW_EACH (fork, &search->forks) {
		if (search->loads.paths->before[*fork] != number)
			continue;
		bytes += load_of(search, *fork);
		CW_PUSH(&search->starts, *fork);
	}
	return bytes;
}

static const struct cw_class *class_of(const struct search *search, uint32_t number)
{
	return number == CW_NO_OBJECT ? NULL : cw_object_class(search->namer->model, address_of(search, number));
}

/* Whether it is a node that refers back to the one before it, as in a list that is linked both ways. */
static bool starts_two_way_chain(const struct search *search, uint32_t number)
{
	uint32_t next = search->loads.heaviest[number];
	const struct cw_class *class = class_of(search, number);
	struct cw_edge back;
	return class && !class->element && class == class_of(search, next) &&
	       cw_edge_between(search->loads.paths->edges, address_of(search, next), address_of(search, number), &back);
}

/* Paths reach half of such a list from its head and half from its tail, though each end holds it all. */
static bool has_both_ends(const struct search *search, uint32_t number)
{
	uint32_t heaviest = search->loads.heaviest[number];
	CW_EACH (fork, &search->forks)
		if (search->loads.paths->before[*fork] == number &&
		    class_of(search, *fork) == class_of(search, heaviest) && starts_two_way_chain(search, *fork))
			return true;
	return false;
}

static bool is_worth_following(const struct search *search, uint32_t from, uint32_t to)
{
	if (to == CW_NO_OBJECT)
		return false;
	if (load_of(search, from) >= search->least)
		return load_of(search, to) >= search->least && !has_both_ends(search, from);

	/* One of many small siblings, such as the threads of a pool. */
	return load_of(search, to) >= load_of(search, from) / 2;
}

static void follow(struct search *search, uint32_t number)
{
	struct cw_hoarder hoarder = {.addr = cw_named_object(search->namer, address_of(search, number))};
	for (unsigned steps = 0, steps_inside = 0;; steps++, steps_inside++) {
		uint32_t next = search->loads.heaviest[number];
		bool has_gone_far = steps == MOST_STEPS || steps_inside == MOST_STEPS_INSIDE;
		bool goes_on = !has_gone_far && is_worth_following(search, number, next);

		uint64_t left_here = load_of(search, number);
		if (goes_on)
			left_here -= load_of(search, next) + set_forks_aside(search, number);
		hoarder.bytes += left_here;
		if (!goes_on)
			break;

		number = next;
		if (cw_label_of(search->namer, number).passage == CW_PASSED_NOTHING) {
			keep_share(search, hoarder);
			hoarder = (struct cw_hoarder){.addr = address_of(search, number)};
			steps_inside = 0;
		}
	}
	keep_share(search, hoarder);
}

static void find_forks(struct search *search, struct cw_job *job)
{
	const struct cw_loads *loads = &search->loads;
	CW_SCOPED(cw_table_deinit) struct cw_table apart = {0};
	CW_EACH (number, &loads->apart)
		if (load_of(search, *number) >= search->least)
			cw_table_visit(&apart, *number + 1);

	for (uint32_t number = 0; number < loads->paths->numbering->count; number++) {
		if (number % CHECK_EVERY == 0 && cw_job_cancelled(job))
			return;
		if (load_of(search, number) < search->least)
			continue;
		uint32_t before = loads->paths->before[number];
		if (before != CW_FROM_ROOT && loads->heaviest[before] != number && !cw_table_get(&apart, number + 1))
			CW_PUSH(&search->forks, number);
	}
}

/* In the order of the roots, so that each thread's stack is read once. */
static void find_starts(struct search *search)
{
	const struct cw_loads *loads = &search->loads;
	CW_EACH (root, &loads->paths->edges->roots) {
		uint32_t number = cw_number_of(loads->paths->numbering, root->target);
		if (number == CW_NO_OBJECT || cw_table_get(&loads->paths->roots, root->target) != root)
			continue;

		bool is_slow_to_name = root->kind == CW_ROOT_STACK || root->kind == CW_ROOT_CLASS;
		if (load_of(search, number) > (is_slow_to_name ? loads->total / FINEST_PARTS : 0))
			CW_PUSH(&search->starts, number);
	}
	CW_EACH (number, &loads->apart)
		CW_PUSH(&search->starts, *number);
}

static int largest_hoarder_first(const void *left, const void *right)
{
	const struct cw_hoarder *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : CW_ORDER(a->addr, b->addr);
}

/* Each fork under one object has left a share of its own. */
static void merge_hoarders(struct cw_hoard *hoard)
{
	struct cw_hoarder *items = hoard->hoarders.items;
	CW_SORT_BY_FIRST(&hoard->hoarders);

	size_t count = 0;
	for (size_t i = 0; i < hoard->hoarders.count; i++) {
		if (count && items[count - 1].addr == items[i].addr)
			items[count - 1].bytes += items[i].bytes;
		else
			items[count++] = items[i];
	}
	hoard->hoarders.count = count;
	cw_sort(items, count, sizeof *items, largest_hoarder_first);
}

static void find_spot(struct search *search, struct cw_hoarder *hoarder)
{
	const struct cw_loads *loads = &search->loads;
	uint32_t number = cw_number_of(loads->paths->numbering, hoarder->addr);
	for (unsigned steps = 0; steps < MOST_STEPS_INSIDE; steps++) {
		uint32_t next = loads->heaviest[number];
		if (next == CW_NO_OBJECT || load_of(search, next) <= hoarder->bytes / 2 ||
		    cw_label_of(search->namer, next).passage == CW_PASSED_NOTHING)
			break;
		number = next;
	}
	hoarder->spot = address_of(search, number);
}

static int largest_hoard_first(const void *left, const void *right)
{
	const struct cw_hoard *a = left, *b = right;
	return a->bytes != b->bytes ? CW_ORDER(b->bytes, a->bytes) : strcmp(a->words, b->words);
}

static void gather(struct search *search, struct cw_hoards *hoards)
{
	for (size_t place = 0; place < hoards->tally.list.count; place++) {
		const struct cw_holder_sum *sum = &hoards->tally.list.items[place];
		if (sum->bytes < search->least)
			continue;

		struct cw_hoard hoard = {.bytes = sum->bytes};
		CW_EACH (share, &search->shares)
			if (share->place == place)
				CW_PUSH(&hoard.hoarders, share->hoarder);
		merge_hoarders(&hoard);

		/* One thread among many may have it nearly all. */
		const struct cw_hoarder *first = &hoard.hoarders.items[0];
		hoard.name = cw_holder_of(search->namer, first->addr);
		if (first->bytes >= hoard.bytes / 10 * 9 && first->bytes >= search->least) {
			hoard.hoarders.count = 1;
			hoard.bytes = first->bytes;
		}
		CW_EACH (hoarder, &hoard.hoarders)
			find_spot(search, hoarder);

		uint64_t threads = hoard.hoarders.count > 1 ? sum->threads : 1;
		hoard.words = cw_words_on_threads(hoard.name, threads, &hoards->tally.arena);
		CW_PUSH(&hoards->list, hoard);
	}
	cw_sort(hoards->list.items, hoards->list.count, sizeof *hoards->list.items, largest_hoard_first);
}

static void search_deinit(struct search *search)
{
	cw_loads_deinit(&search->loads);
	CW_VECTOR_DEINIT(&search->forks);
	CW_VECTOR_DEINIT(&search->starts);
	CW_VECTOR_DEINIT(&search->shares);
}

bool cw_find_hoards(struct cw_namer *namer, unsigned parts, struct cw_hoards *hoards, struct cw_job *job,
		    struct cw_error *error)
{
	CW_SCOPED(search_deinit) struct search search = {.namer = namer, .tally = &hoards->tally};
	if (!cw_loads_init(&search.loads, namer->paths, job, error))
		return false;
	hoards->total = search.loads.total;
	search.least = hoards->total / parts + 1;

	cw_job_stage(job, "looking for leaks", 0);
	find_forks(&search, job);
	find_starts(&search);
	for (size_t i = 0; i < search.starts.count && !cw_job_cancelled(job); i++)
		follow(&search, search.starts.items[i]);

	if (!cw_job_cancelled(job))
		gather(&search, hoards);
	return cw_job_goes_on(job, error);
}

void cw_hoards_deinit(struct cw_hoards *hoards)
{
	CW_EACH (hoard, &hoards->list)
		CW_VECTOR_DEINIT(&hoard->hoarders);
	CW_VECTOR_DEINIT(&hoards->list);
	cw_holder_tally_deinit(&hoards->tally);
}

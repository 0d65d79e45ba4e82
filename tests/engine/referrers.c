/* Referrers from the sieve, against a list of every edge. */
#include "analyses/graph/referrers.h"

#include "base/scope.h"
#include "support/support.h"

struct link {
	uint64_t target, from, slot;
};

struct listing {
	struct cw_edge_reader reader;
	uint64_t from;
	CW_VECTOR(struct link) links;
	cw_addresses chosen; /* targets that a sample must not miss */
};

static void add_link(void *context, const struct cw_edge *edge)
{
	enum { STRIDE_IN_ARRAYS = 4099 };
	struct listing *listing = context;
	CW_PUSH(&listing->links, (struct link){edge->target, listing->from, edge->slot});
	if (!edge->field && edge->via == CW_VIA_MEMBER && edge->index % STRIDE_IN_ARRAYS == STRIDE_IN_ARRAYS - 1)
		CW_PUSH(&listing->chosen, edge->target);
}

static void add_links(void *context, const struct cw_object *objects, size_t count)
{
	struct listing *listing = context;
	for (size_t i = 0; i < count; i++) {
		listing->from = objects[i].addr;
		cw_edges_of(&listing->reader, &objects[i], add_link, listing);
	}
}

static void assert_same_referrers(struct cw_model *model, const struct listing *listing, uint64_t target)
{
	CW_SCOPED_MEMORY cw_referrers found = {0};
	CW_SCOPED(cw_wholeness_deinit) struct cw_wholeness wholeness = {0};
	assert_true(cw_find_referrers(model, target, target + 1, &found, &wholeness, NULL, NULL));

	size_t first = CW_FIRST_ABOVE(listing->links.items, listing->links.count, target, target - 1);
	size_t end = CW_FIRST_ABOVE(listing->links.items, listing->links.count, target, target);
	assert_int_equal(found.count, end - first);

	uint64_t difference = 0;
	for (size_t i = 0; i < found.count; i++) {
		const struct link *link = &listing->links.items[first + i];
		difference += found.items[i].from * found.items[i].edge.slot - link->from * link->slot;
	}
	assert_int_equal(difference, 0);
}

static void check_dump(const char *path)
{
	enum { SAMPLES = 400 };
	struct cw_model *model = session_of(path)->model;
	const struct cw_inventory *inventory = cw_inventory(model, NULL, NULL);
	assert_true(cw_prepare_referrers(model, NULL, NULL));

	struct listing listing = {.reader.edges = cw_edges(model, NULL, NULL)};
	for (size_t chunk = 0; chunk < inventory->chunks.count; chunk++)
		cw_inventory_walk(inventory, chunk, add_links, &listing);
	CW_SORT_BY_FIRST(&listing.links);

	/* By an edge, and by an object, since most edges lead to a few classes. */
	uint64_t seed = 1;
	for (unsigned i = 0; i < SAMPLES; i++) {
		uint64_t target = listing.links.items[random_next(&seed) % listing.links.count].target;
		size_t next = CW_FIRST_ABOVE(listing.links.items, listing.links.count, target, target);
		CW_PUSH(&listing.chosen,
			i % 20 && next < listing.links.count ? listing.links.items[next].target : target);
	}
	CW_EACH (target, &listing.chosen)
		assert_same_referrers(model, &listing, *target);

	cw_edge_reader_deinit(&listing.reader);
	CW_VECTOR_DEINIT(&listing.links);
	CW_VECTOR_DEINIT(&listing.chosen);
}

static void on_hotspot_with_a_long_array(void **state)
{
	(void)state;
	check_dump(tool_output("shape-core linked-map 50000"));
}

static void on_a_heap_dump(void **state)
{
	(void)state;
	const char *core = tool_output("hotspot-core local G1+hprof idle");
	check_dump(text_of("%.*sheap.hprof", (int)(strlen(core) - strlen("core")), core));
}

static void on_openj9_with_arraylets(void **state)
{
	(void)state;
	check_dump(stored_file("balanced-arraylets", "core"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(on_hotspot_with_a_long_array),
		cmocka_unit_test(on_a_heap_dump),
		cmocka_unit_test(on_openj9_with_arraylets),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

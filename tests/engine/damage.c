/* Seeded damage to real cores, through every command. DAMAGE_ROUNDS and DAMAGE_SEED widen the search. */
#include <inttypes.h>
#include <unistd.h>

#include "analyses/whatis/places.h"
#include "runtime/census.h"
#include "runtime/threads.h"
#include "support/patient.h"
#include "support/support.h"

enum { PAGE = 4096, LONGEST_SECONDS = 120 };

static uint64_t setting(const char *name, uint64_t otherwise)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 10) : otherwise;
}

static void run_everything(const char *path, const char *object, const char *thread)
{
	const char *const commands[] = {
		"summary --full",
		"threads",
		"stack",
		text_of("stack %s --native", thread),
		text_of("slots %s", thread),
		text_of("registers %s", thread),
		"locks",
		"deadlocks",
		"classes",
		"class Zoo",
		"statics Zoo",
		"loaders",
		"tree",
		"objects",
		text_of("object %s", object),
		"object Zoo.leak --items",
		"string Zoo.samples[6]",
		"regions",
		text_of("region %s", object),
		"flags",
		"properties",
		"environment",
		"cds",
		"histogram --retained",
		"roots",
		text_of("referrers %s", object),
		text_of("path %s", object),
		"paths Zoo$Cat",
		"dominators",
		"leaks",
		"check",
		"ramclass Zoo$Codes",
		"romclass Zoo$Codes",
		"footprint Zoo",
		"methods Zoo",
		"bytecode Zoo$Codes.frames",
		text_of("go %s", object),
		text_of("whatis %s", thread),
		text_of("hex %s", thread),
		"find 0x1122334455667788",
		"print Zoo.chain.next",
		"types",
		"maps",
		"modules",
		"memory",
		"map",
		text_of("export hprof %s --overwrite", scratch_path("damaged.hprof")),
	};
	FILE *sink = fopen("/dev/null", "w");
	struct cw_session *session = cw_open(path, NULL, NULL);
	assert_non_null(session);
	for (size_t i = 0; i < CW_COUNT(commands); i++) {
		struct cw_error error = {0};
		alarm(LONGEST_SECONDS);
		struct cw_page *page = cw_run(session, commands[i], &error);
		if (page) {
			page->limit = 300;
			cw_page_print(page, i % 2 ? CW_FORMAT_JSON : CW_FORMAT_TEXT, sink);
		} else {
			assert_true(error.status == CW_FAILED && *error.message);
		}
		cw_page_destroy(page);
	}
	alarm(0);
	cw_close(session);
	fclose(sink);
}

/* Somewhere that the walkers read: bytes chosen at random would mostly be free space. */
static uint64_t pick_place(struct cw_runtime *runtime, uint64_t *seed)
{
	const struct cw_places *places = cw_all_places(runtime, NULL, NULL);
	const struct cw_census *census = cw_census_peek(runtime);
	const struct cw_class *class = cw_classes(runtime)->list[random_next(seed) % cw_classes(runtime)->count];
	const struct cw_thread *thread =
		&cw_threads(runtime)->list.items[random_next(seed) % cw_threads(runtime)->list.count];
	const struct cw_census_chunk *chunk = &census->chunks[random_next(seed) % census->chunk_count];
	const struct cw_place *place = &places->list.items[random_next(seed) % places->list.count];
	for (int tries = 0; tries < 200 && !(place->type && place->high - place->low > 100); tries++)
		place = &places->list.items[random_next(seed) % places->list.count];
	uint64_t near = random_next(seed) % 512;
	uint64_t choices[] = {class->addr + near,
			      class->description + near,
			      cw_class_named(runtime, near % 2 ? "Zoo$Codes" : "Zoo")->description + 4 * near,
			      thread->addr + 2 * near,
			      thread->stack_high - 4 * near,
			      chunk->low + 64 * near,
			      chunk->region->descriptor + near / 4,
			      cw_class_named(runtime, "Zoo")->class_object + near / 2,
			      thread->object + near / 4,
			      place->low + random_next(seed) % (place->high - place->low)};
	return choices[random_next(seed) % CW_COUNT(choices)] & ~UINT64_C(7);
}

static void write_page(struct patient *patient, uint64_t addr, bool is_zero, uint64_t *seed)
{
	uint64_t words[PAGE / 8];
	for (size_t i = 0; i < CW_COUNT(words); i++)
		words[i] = is_zero ? 0 : random_next(seed);
	patient_write(patient, addr & ~(uint64_t)(PAGE - 1), words, PAGE);
}

static void injure(struct patient *patient, uint64_t *seed)
{
	struct cw_runtime *runtime = &patient->healthy->runtime;
	for (uint64_t left = 1 + random_next(seed) % 40; left; left--) {
		uint64_t addr = pick_place(runtime, seed), kind = random_next(seed) % 40;
		uint64_t words[] = {
			0, UINT64_MAX, INT32_MAX, random_next(seed), addr & ~UINT64_C(255), pick_place(runtime, seed)};
		if (kind < 2)
			write_page(patient, addr, kind, seed);
		else
			patient_write(patient, addr, &words[kind % CW_COUNT(words)], kind % 4 ? 8 : 4);
	}
}

static void survive(const char *core)
{
	struct patient patient;
	assert_true(patient_admit(&patient, core));
	struct table chain = table_run(patient.healthy, "print Zoo.chain"),
		     threads = table_run(patient.healthy, "threads");
	for (uint64_t round = setting("DAMAGE_SEED", 1), end = round + setting("DAMAGE_ROUNDS", 4); round < end;
	     round++) {
		uint64_t seed = round;
		print_message("seed %" PRIu64 "\n", round);
		injure(&patient, &seed);
		run_everything(patient.path, table_get(&chain, 0, "value"),
			       table_lookup(&threads, "name", round % 2 ? "hot" : "main", "thread"));
		patient_mend(&patient);
	}
	table_deinit(&chain);
	table_deinit(&threads);
	patient_discharge(&patient);
}

static void mark_objects(void *set, const struct cw_object *objects, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_table_put(set, objects[i].addr, objects[i].class);
}

static struct cw_table objects_of(struct cw_session *session)
{
	struct cw_table set = {0};
	cw_census_walk_range(cw_census(&session->runtime, NULL, NULL), 0, UINT64_MAX, mark_objects, &set);
	return set;
}

static void lose_one_page(const char *core)
{
	struct patient patient;
	assert_true(patient_admit(&patient, core));
	struct cw_table healthy = objects_of(patient.healthy);
	for (uint64_t round = 1; round <= 2 * setting("DAMAGE_ROUNDS", 4); round++) {
		uint64_t seed = round, page = 0, outside = 0, found = 0;
		while (!page)
			page = healthy.entries[random_next(&seed) % healthy.capacity].key & ~(uint64_t)(PAGE - 1);
		write_page(&patient, page, round % 2, &seed);
		struct cw_session *session = cw_open(patient.path, NULL, NULL);
		struct cw_table left = objects_of(session);
		for (size_t i = 0; i < left.capacity; i++)
			if (left.entries[i].key && left.entries[i].key - page >= PAGE && ++found &&
			    !cw_table_get(&healthy, left.entries[i].key))
				fail_msg("seed %" PRIu64 " invents an object at 0x%" PRIx64, round,
					 left.entries[i].key);
		for (size_t i = 0; i < healthy.capacity; i++)
			outside += healthy.entries[i].key && healthy.entries[i].key - page >= PAGE;
		assert_true(found * 1000 >= outside * 999);
		struct table histogram = table_run(session, "histogram");
		assert_int_equal(histogram.status, CW_PARTIAL);
		table_deinit(&histogram);
		cw_table_deinit(&left);
		cw_close(session);
		patient_mend(&patient);
	}
	cw_table_deinit(&healthy);
	patient_discharge(&patient);
}

static void openj9_survives_damage(void **state)
{
	(void)state;
	survive(stored_file(getenv("DAMAGE_DUMP") ? getenv("DAMAGE_DUMP") : "gencon", "core"));
}

static void hotspot_survives_damage(void **state)
{
	(void)state;
	survive(tool_output("hotspot-core %s G1 idle", getenv("DAMAGE_JDK") ? getenv("DAMAGE_JDK") : "local"));
}

static void openj9_loses_only_a_damaged_page(void **state)
{
	(void)state;
	lose_one_page(stored_file("gencon", "core"));
}

static void hotspot_loses_only_a_damaged_page(void **state)
{
	(void)state;
	lose_one_page(tool_output("hotspot-core local G1 idle"));
}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(openj9_survives_damage),
					   cmocka_unit_test(hotspot_survives_damage),
					   cmocka_unit_test(openj9_loses_only_a_damaged_page),
					   cmocka_unit_test(hotspot_loses_only_a_damaged_page)};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

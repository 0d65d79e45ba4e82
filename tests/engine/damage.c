/*
 * Damage to real cores: seeded, through every command, and then single wounds whose right answer is known.
 * DAMAGE_ROUNDS and DAMAGE_SEED widen the search.
 */
#include <elf.h>
#include <inttypes.h>
#include <unistd.h>

#include "analyses/whatis/places.h"
#include "heapfile/heap_file.h"
#include "hotspot/hotspot.h"
#include "openj9/openj9.h"
#include "support/made_phd.h"
#include "support/patient.h"
#include "support/support.h"
#include "vm/census.h"
#include "vm/processor.h"
#include "vm/threads.h"

enum { PAGE = 4096, LONGEST_SECONDS = 120 };

static uint64_t setting(const char *name, uint64_t otherwise)
{
	return getenv(name) ? strtoull(getenv(name), NULL, 10) : otherwise;
}

static void run_everything(const char *path, const char *baseline, const char *object, const char *thread)
{
	const char *const commands[] = {
		"summary --full",
		"threads",
		"threads --group",
		"stack",
		text_of("stack %s --native", thread),
		text_of("slots %s", thread),
		text_of("slots %s --native", thread),
		text_of("registers %s", thread),
		"disassemble --whole",
		"locks",
		"deadlocks",
		"classes",
		"class Zoo",
		"statics Zoo",
		"loaders",
		"tree",
		"objects",
		"objects Zoo$Cat --fields",
		"query SELECT length_of(this), count(*), retained_set(this) FROM \"java.util.Map+\" GROUP BY 1",
		"query SELECT * FROM \"Zoo$Cat\" c, referrers(c.this) LIMIT 100",
		text_of("object %s", object),
		"object Zoo.leak --items",
		"string Zoo.samples['latin1']",
		"string Zoo.samples",
		"throwables",
		"throwable Zoo.samples['error']",
		"regions",
		text_of("region %s", object),
		"flags",
		"properties",
		"environment",
		"events",
		"counters",
		"cds",
		"histogram --retained",
		"roots",
		text_of("referrers %s", object),
		text_of("path %s", object),
		"paths Zoo$Cat",
		"dominators",
		"dominators --by loader",
		"chart",
		"loaders --group",
		"leaks",
		"growth",
		"growth --by holder",
		"growth --by loader",
		"growth --by thread",
		"growth --by memory",
		"waste",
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
		"maps --use classes --touched",
		"malloc --by size",
		"blocks --state free",
		"offheap",
		"map",
		"map --overlay holders",
		"map --overlay regions",
		text_of("export hprof %s --overwrite", scratch_path("damaged.hprof")),
		text_of("export class %s --of Zoo$Codes --overwrite", scratch_path("damaged.class")),
	};
	FILE *sink = fopen("/dev/null", "w");
	struct cw_session *session = cw_open(path, (const char *[]){"baseline", baseline, NULL}, NULL);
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
	const struct cw_class *class =
		cw_classes(runtime->model)->list[random_next(seed) % cw_classes(runtime->model)->count];
	const struct cw_thread *thread =
		&cw_threads(runtime->model)->list.items[random_next(seed) % cw_threads(runtime->model)->list.count];
	const struct cw_census_chunk *chunk = &census->chunks[random_next(seed) % census->chunk_count];
	const struct cw_place *place = &places->list.items[random_next(seed) % places->list.count];
	for (int tries = 0; tries < 200 && !(place->type && place->high - place->low > 100); tries++)
		place = &places->list.items[random_next(seed) % places->list.count];
	uint64_t near = random_next(seed) % 512;
	uint64_t choices[] = {class->addr + near,
			      class->description + near,
			      cw_class_named(runtime->model, near % 2 ? "Zoo$Codes" : "Zoo")->description + 4 * near,
			      thread->addr + 2 * near,
			      thread->stack_high - 4 * near,
			      chunk->low + 64 * near,
			      chunk->region->descriptor + near / 4,
			      cw_class_named(runtime->model, "Zoo")->class_object + near / 2,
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
		run_everything(patient.path, patient.healthy->dump->path, table_get(&chain, 0, "value"),
			       table_lookup(&threads, "name", round % 2 ? "hot" : "main", "thread"));
		patient_mend(&patient);
	}
	table_deinit(&chain);
	table_deinit(&threads);
	patient_discharge(&patient);
}

/* In the entry of an object, of a class or of a root, in a trace, or among the names at the file's start. */
static uint64_t pick_file_place(struct cw_runtime *runtime, uint64_t *seed)
{
	const struct cw_edges *edges = cw_edges(runtime->model, NULL, NULL);
	const struct cw_root *root = &edges->roots.items[random_next(seed) % edges->roots.count];
	uint64_t near = random_next(seed) % 200, entry = 0, end;
	cw_heap_file_record_of(cw_heap_file_of(runtime), root->target, &entry, &end);

	uint64_t choices[] = {entry + near, root->slot + near / 8,
			      CW_FILE_BASE + 40 + random_next(seed) % (runtime->dump->file_size / 8),
			      CW_FILE_BASE + 40 + random_next(seed) % runtime->dump->file_size};
	return choices[random_next(seed) % CW_COUNT(choices)];
}

static void hprof_survives_damage(void **state)
{
	(void)state;
	const char *core = tool_output("hotspot-core local G1+full+hprof idle");
	struct patient patient;
	assert_true(patient_admit(&patient, text_of("%.*sheap.hprof", (int)(cw_base_name(core) - core), core)));
	struct table chain = table_run(patient.healthy, "print Zoo.chain");

	for (uint64_t round = setting("DAMAGE_SEED", 1), end = round + setting("DAMAGE_ROUNDS", 4); round < end;
	     round++) {
		uint64_t seed = round;
		print_message("seed %" PRIu64 "\n", round);
		for (uint64_t left = 1 + random_next(&seed) % 40; left; left--) {
			uint64_t addr = pick_file_place(&patient.healthy->runtime, &seed),
				 kind = random_next(&seed) % 40;
			uint64_t words[] = {0, UINT64_MAX, random_next(&seed)};
			if (kind < 2 && addr - CW_FILE_BASE >= PAGE)
				write_page(&patient, addr, kind, &seed);
			else
				patient_write(&patient, addr, &words[kind % CW_COUNT(words)], 1 + kind % 8);
		}
		run_everything(patient.path, patient.healthy->dump->path, table_get(&chain, 0, "value"),
			       round % 2 ? "hot" : "main");
		patient_mend(&patient);
	}
	table_deinit(&chain);
	patient_discharge(&patient);
}

static void phd_survives_damage(void **state)
{
	(void)state;
	enum { HEADER_SIZE = 80, OBJECT = 0x90000340 };
	for (uint64_t round = setting("DAMAGE_SEED", 1), end = round + 5 * setting("DAMAGE_ROUNDS", 4); round < end;
	     round++) {
		struct made_phd made = {.word = 4};
		make_phd(&made, 200);
		uint64_t seed = round;
		for (uint64_t left = 1 + random_next(&seed) % 4; left; left--) {
			size_t from = random_next(&seed) % 2 ? HEADER_SIZE : made.classes_at;
			size_t at = from + random_next(&seed) % (made.bytes.length - from);
			made.bytes.bytes[at] = (char)random_next(&seed);
		}

		FILE *file = fopen(scratch_path("damaged.phd"), "w");
		assert_non_null(file);
		fwrite(made.bytes.bytes, 1, made.bytes.length - (round % 4 ? 0 : random_next(&seed) % 1000), file);
		fclose(file);
		run_everything(scratch_path("damaged.phd"), scratch_path("damaged.phd"), text_of("0x%x", OBJECT),
			       "0x90000000");
		cw_text_deinit(&made.bytes);
	}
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

/* The patient of a test with single wounds. Its core is a stored dump, or hotspot-core's arguments. */
static struct patient subject;
static struct cw_session *wounded;

static struct cw_runtime *admit(void **state)
{
	const char *name = *state;
	assert_true(patient_admit(&subject, strchr(name, ' ') ? tool_output("hotspot-core %s", name)
							      : stored_file(name, "core")));
	return &subject.healthy->runtime;
}

static int discharge(void **state)
{
	(void)state;
	cw_close(wounded);
	if (subject.healthy)
		patient_discharge(&subject);
	wounded = subject.healthy = NULL;
	return 0;
}

static void wound(struct cw_ptr member, uint64_t value)
{
	assert_true(cw_ptr_is_set(member));
	patient_write(&subject, member.addr, &value, CW_MIN(cw_ptr_target_size(member), sizeof value));
}

static struct cw_runtime *reopen(void)
{
	cw_close(wounded);
	assert_non_null(wounded = cw_open(subject.path, NULL, NULL));
	return &wounded->runtime;
}

/* A cell of the row whose `key_column` is `key`, from a command that must end with `status`. */
static const char *cell_of(const char *command, enum cw_status status, const char *key_column, const char *key,
			   const char *column)
{
	struct table table = table_run(wounded, "%s", command);
	assert_int_equal(table.status, status);
	const char *cell = key ? text_of("%s", table_lookup(&table, key_column, key, column)) : NULL;
	table_deinit(&table);
	return cell;
}

static void assert_status(const char *command, enum cw_status status)
{
	cell_of(command, status, NULL, NULL, NULL);
}

static void assert_damage(const struct cw_damage_log *log, const char *part)
{
	assert_true(log->count);
	assert_contains(cw_fault_words(&log->reports.items->fault).text, part);
}

static const struct cw_thread *thread_named(struct cw_runtime *runtime, const char *name)
{
	const struct cw_threads *threads = cw_all_threads(runtime->model, NULL, NULL);
	CW_EACH (thread, &threads->list)
		if (cw_starts_with(thread->name, name))
			return thread;
	fail_msg("no thread is named %s", name);
	return NULL;
}

static struct cw_ptr member_of_thread(struct cw_runtime *runtime, const char *name, const char *path)
{
	return cw_ptr_member(cw_ptr_make(runtime->types, "JavaThread", thread_named(runtime, name)->addr), path);
}

static uint64_t object_count(struct cw_runtime *runtime)
{
	return cw_census(runtime, NULL, NULL)->total.count;
}

/* Gives another class to two links of Zoo.chain that have only three objects between them. */
static void make_two_orphans(struct cw_runtime *runtime, uint32_t narrow_class)
{
	struct cw_object row[5];
	struct cw_heap_cursor cursor = {0};
	uint64_t link = cw_static_get(runtime->model, "Zoo", "chain", CW_IGNORE_FAULT);
	for (int left = 1000; left; left--)
		link = cw_object_get(runtime->model, link, "next", CW_IGNORE_FAULT);
	cursor.region = cw_heap_region_at(cw_heap(runtime), cursor.at = link);
	cursor.limit = cursor.region->walkable_high;
	assert_int_equal(cw_heap(runtime)->ops->walk(cw_heap(runtime), &cursor, row, 5), 5);
	patient_write(&subject, row[0].addr + 8, &narrow_class, 4);
	patient_write(&subject, row[4].addr + 8, &narrow_class, 4);
}

/* One that could have been loaded where an unloaded one lay, and whose instances are smaller than a link. */
static uint32_t narrow_lambda_class(struct cw_runtime *runtime)
{
	const struct cw_classes *classes = cw_classes(runtime->model);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->flags & CW_CLASS_ANONYMOUS && class->instance_size == 16)
			return (class->addr - runtime->encoding.class_base) >> runtime->encoding.class_shift;
	}
	fail_msg("no such class");
	return 0;
}

/* The middle one of those that close eden's buffers. */
static uint64_t some_filler(struct cw_runtime *runtime)
{
	const struct cw_heap *heap = cw_census(runtime, NULL, NULL)->heap;
	CW_SCOPED_MEMORY cw_addresses fillers = {0};
	for (const struct cw_heap_gap *gap = cw_heap_gap_from(heap, 0); gap; gap = cw_heap_gap_from(heap, gap->high))
		if (strstr(gap->what, "filler") && cw_heap_region_at(heap, gap->low)->space == CW_SPACE_EDEN)
			CW_PUSH(&fillers, gap->low);
	assert_true(fillers.count > 10);
	return fillers.items[fillers.count / 2];
}

static void an_array_that_its_neighbour_holds_is_no_filler(void **state)
{
	struct cw_runtime *runtime = admit(state);
	uint64_t array = some_filler(runtime);
	uint32_t reference = (array - runtime->encoding.reference_base) >> runtime->encoding.reference_shift;
	patient_write(&subject, array - 8, &reference, sizeof reference);

	const struct cw_heap_gap *next = cw_heap_gap_from(cw_census(reopen(), NULL, NULL)->heap, array);
	assert_true(!next || next->low > array);
}

static void objects_between_orphans_are_kept(void **state)
{
	struct cw_runtime *runtime = admit(state);
	struct cw_ptr prologue = cw_ptr_static(runtime->types, "PerfMemory", "_prologue"),
		      first = cw_ptr_load(prologue);
	struct cw_ptr entry = cw_ptr_make(runtime->types, "PerfDataEntry",
					  first.addr + cw_ptr_get(first, "entry_offset", CW_IGNORE_FAULT));
	static const char name[] = "java.cls.unloadedClasses";
	patient_write(&subject, entry.addr + cw_ptr_get(entry, "name_offset", CW_IGNORE_FAULT), name, sizeof name);
	wound(cw_ptr_make(runtime->types, "int64_t", entry.addr + cw_ptr_get(entry, "data_offset", CW_IGNORE_FAULT)),
	      1);
	make_two_orphans(runtime, narrow_lambda_class(runtime));
	assert_int_equal(object_count(reopen()), object_count(runtime) - 2);
	assert_status("histogram", CW_OK);

	make_two_orphans(runtime, 0x7ffffff0);
	assert_int_equal(object_count(reopen()), object_count(runtime) - 2);
	assert_contains(cw_census(&wounded->runtime, NULL, NULL)->remark, "of objects with no known class");
	assert_status("histogram", CW_OK);

	wound(prologue, 0);
	assert_int_equal(object_count(reopen()), object_count(runtime) - 2);
	assert_damage(&cw_census_peek(&wounded->runtime)->damage, "may be a dead object of an unloaded class");
}

static void a_blank_region_is_missed(void **state)
{
	const struct cw_region *region = cw_heap(admit(state))->regions.items;
	patient_write(&subject, region->descriptor, (uint64_t[8]){0}, CW_MIN(region->descriptor_type->size, 64));
	assert_damage(&cw_heap(reopen())->damage, "region");
	assert_status("histogram", CW_PARTIAL);
}

static void a_region_in_no_known_state_is_missed(void **state)
{
	const struct cw_region *region = cw_heap(admit(state))->regions.items;
	wound(cw_ptr_member(cw_ptr_to(region->descriptor_type, region->descriptor), "_state"), 77);
	assert_damage(&cw_heap(reopen())->damage, "no known state");
}

static void a_sampled_buffer_keeps_its_real_end(void **state)
{
	struct cw_runtime *runtime = admit(state);
	assert_true(cw_heap(runtime)->gaps.count);
	CW_EACH (gap, &cw_heap(runtime)->gaps)
		wound(cw_ptr_member(cw_ptr_make(runtime->types, "JavaThread", gap->thread), "_tlab->_end"), gap->low);
	assert_int_equal(object_count(reopen()), object_count(runtime));
	assert_status("histogram", CW_OK);
}

static void a_page_relocated_in_place_is_unreliable(void **state)
{
	struct cw_runtime *runtime = admit(state);
	const struct cw_hs *hs = runtime->vm;
	const struct cw_region *page = cw_heap(runtime)->regions.items;
	while (page->space == CW_SPACE_LARGE)
		page++;
	/* The forwarding is built in the stack of a thread, far below its frames. */
	struct cw_ptr forwarding =
		cw_hs_ptr(hs, "ZForwarding", thread_named(runtime, "sleeper")->stack_high - (100 << 10));
	assert_null(cw_heap(runtime)->unreliable);
	patient_write(&subject, hs->z.forwardings[1] + ((page->low - hs->z.base) >> CW_HS_GRANULE_SHIFT) * 8,
		      &forwarding.addr, 8);
	wound(cw_ptr_member(forwarding, "_entries"), 1);
	patient_write(&subject, cw_ptr_add(forwarding, 1).addr, &(uint64_t){1}, 8);
	wound(cw_ptr_member(forwarding, "_ref_count"), 0);

	/* With no users left, the page is the old one until the flag that follows their count is set. */
	uint64_t is_done_at = cw_ptr_member(forwarding, "_ref_count").addr + sizeof(int32_t);
	patient_write(&subject, is_done_at, &(uint8_t){false}, 1);
	assert_contains(cw_or_empty(cw_heap(reopen())->unreliable), "just emptied");
	patient_write(&subject, is_done_at, &(uint8_t){true}, 1);
	assert_null(cw_heap(reopen())->unreliable);

	wound(cw_ptr_member(forwarding, "_ref_count"), 1);
	assert_null(cw_heap(reopen())->unreliable);
	assert_contains(cw_or_empty(cw_heap(reopen())->collection), "relocation");
	wound(cw_ptr_member(forwarding, "_ref_count"), UINT32_MAX);
	assert_contains(cw_or_empty(cw_heap(reopen())->unreliable), "in place");
}

static void an_unreadable_flag_is_not_false(void **state)
{
	const struct cw_hs *hs = admit(state)->vm;
	const struct cw_hs_flag *flag = cw_name_table_get(&hs->flags_by_name, "UseCompressedOops");
	wound(cw_ptr_member(cw_hs_ptr(hs, "JVMFlag", flag->entry), "_addr"), 0xbad);
	assert_true(reopen()->vm_is_lost);
}

static void a_header_that_is_cut_off_is_truncated(void **state)
{
	struct cw_runtime *runtime = admit(state);
	uint64_t array = cw_static_get(runtime->model, "Zoo", "animals", CW_IGNORE_FAULT);
	const struct cw_segment *segment = cw_dump_segment_at(runtime->dump, array);
	const struct cw_heap *heap = cw_heap(reopen());
	struct cw_fault fault = {0};
	assert_int_equal(ftruncate(subject.descriptor, (off_t)(segment->core_offset + array - segment->low + 8)), 0);
	assert_true(cw_dump_has_shrunk(wounded->dump));
	assert_false(heap->ops->object(heap, array, &(struct cw_object){0}, &fault));
	assert_int_equal(fault.kind, CW_FAULT_TRUNCATED);
}

static void a_lock_in_no_frame_has_its_owner(void **state)
{
	struct cw_runtime *runtime = admit(state);
	const struct cw_thread *sleeper = thread_named(runtime, "sleeper");
	struct cw_ptr monitor = cw_ptr_load(member_of_thread(runtime, "waiter", "_current_waiting_monitor"));
	struct cw_fault has_no_ids = {0};
	uint64_t id = cw_ptr_value(member_of_thread(runtime, "sleeper", "_monitor_owner_id"), &has_no_ids);
	wound(cw_ptr_member(monitor, "_owner"), cw_failed(&has_no_ids) ? sleeper->addr : id);
	reopen();
	assert_string_equal(cell_of("locks", CW_OK, "monitor", text_of("0x%" PRIx64, monitor.addr), "owner"),
			    sleeper->name);
}

static void the_lock_stack_tells_what_no_frame_does(void **state)
{
	struct cw_runtime *runtime = admit(state);
	uint64_t object = cw_static_get(runtime->model, "Zoo", "leak", CW_IGNORE_FAULT);
	struct cw_ptr first = member_of_thread(runtime, "waiter", "_lock_stack->_base[0]");
	patient_write(&subject, first.addr, &object, 8);
	wound(member_of_thread(runtime, "waiter", "_lock_stack->_top"),
	      first.addr + 8 - thread_named(runtime, "waiter")->addr);
	reopen();
	assert_string_equal(cell_of("locks", CW_OK, "object", text_of("0x%" PRIx64, object), "owner"), "waiter");
}

static void locks_alone_never_walk_the_heap(void **state)
{
	struct cw_runtime *runtime = admit(state);
	struct cw_locks locks = {0};
	runtime->ops->threads->locks(runtime, &locks);
	assert_true(locks.list.count >= 2);
	assert_null(cw_census_peek(runtime));
	CW_VECTOR_DEINIT(&locks.list);
}

static void an_unreadable_virtual_thread_has_no_state(void **state)
{
	struct cw_threads threads = {0};
	cw_threads_add_virtual(admit(state)->model, &threads, 0xbad0, NULL);
	assert_int_equal(threads.list.items->state, CW_THREAD_UNKNOWN);
	CW_VECTOR_DEINIT(&threads.list);
	cw_arena_deinit(&threads.arena);
}

static void a_broken_stack_is_partial_for_both_its_threads(void **state)
{
	struct cw_runtime *runtime = admit(state);
	struct cw_stack whole = {0}, mounted = {0}, carrier = {0};
	uint64_t virtual = thread_named(runtime, "virtual-")->object;
	cw_thread_stack(runtime->model, thread_named(runtime, "deep"), false, &whole);
	patient_write(&subject, cw_ptr_value(member_of_thread(runtime, "deep", "_vthread"), CW_IGNORE_FAULT), &virtual,
		      8);

	/* An inlined frame has no memory of its own, and which are inlined is the compiler's choice. */
	size_t first = 10;
	while (whole.frames.items[first].is_inlined)
		first++;
	for (uint64_t at = whole.frames.items[first].low; at < whole.frames.items[first].high + 64; at += 8)
		patient_write(&subject, at, &(uint64_t){0xbad}, 8);
	runtime = reopen();
	cw_thread_stack(runtime->model, cw_thread_at(cw_threads(runtime->model), virtual), false, &mounted);
	cw_thread_stack(runtime->model, thread_named(runtime, "deep"), false, &carrier);

	/* The virtual thread gets none of the frames in doubt, and both threads say that some may be missing.
	 */
	assert_true(mounted.frames.items->is_gap);
	CW_EACH (frame, &mounted.frames)
		assert_true(!cw_frame_is_java(frame) || strcmp(frame->method.name, "recurse") != 0);
	size_t gaps = 0;
	CW_EACH (frame, &carrier.frames)
		gaps += frame->is_gap;
	assert_int_equal(gaps, 1);
	cw_stack_deinit(&whole);
	cw_stack_deinit(&mounted);
	cw_stack_deinit(&carrier);
}

static void registers_are_found_by_the_stack(void **state)
{
	struct cw_runtime *runtime = admit(state);
	const struct cw_os_thread *note = cw_thread_note(runtime->dump, thread_named(runtime, "waiter"));
	wound(member_of_thread(runtime, "waiter", "_osthread->_thread_id"), INT32_MAX);
	runtime = reopen();
	assert_int_equal(thread_named(runtime, "waiter")->os_id, INT32_MAX);
	assert_int_equal(cw_thread_note(runtime->dump, thread_named(runtime, "waiter"))->id, note->id);
}

static void unreadable_handles_make_roots_partial(void **state)
{
	struct cw_runtime *runtime = admit(state);
	struct cw_ptr data = cw_ptr_make(runtime->types, "ClassLoaderData",
					 cw_class_named(runtime->model, "java.lang.Object")->loader->addr);
	wound(cw_ptr_subtract(cw_ptr_member(data, "_klasses"), 1), 0xbad0);
	reopen();
	assert_status("roots", CW_PARTIAL);
	patient_mend(&subject);
	wound(member_of_thread(runtime, "waiter", "_active_handles->_top"), 1000);
	reopen();
	assert_status("roots", CW_PARTIAL);
}

static void a_library_without_its_header_is_taken_on_trust(void **state)
{
	const struct cw_module *library = ((const struct cw_hs *)admit(state)->vm)->library;
	Elf64_Ehdr header;
	Elf64_Phdr entry;
	assert_int_equal(pread(subject.descriptor, &header, sizeof header, 0), sizeof header);
	for (unsigned i = 0; i < header.e_phnum; i++) {
		off_t at = (off_t)(header.e_phoff + i * sizeof entry);
		assert_int_equal(pread(subject.descriptor, &entry, sizeof entry, at), sizeof entry);
		entry.p_filesz = entry.p_vaddr == library->low ? 0 : entry.p_filesz;
		assert_int_equal(pwrite(subject.descriptor, &entry, sizeof entry, at), sizeof entry);
	}
	assert_contains(cw_text_string(&reopen()->no_vm_reason), "lacks the ELF header");
	cw_close(wounded);
	wounded = cw_open(subject.path, (const char *[]){"sysroot", "/", NULL}, NULL);
	assert_damage(&wounded->runtime.damage, "taken on trust");
	assert_int_equal(object_count(&wounded->runtime), object_count(&subject.healthy->runtime));
}

static void a_wild_count_of_methods_lists_none(void **state)
{
	struct cw_runtime *runtime = admit(state);
	struct cw_ptr klass =
		cw_ptr_make(runtime->types, "InstanceKlass", cw_class_named(runtime->model, "Zoo$Mammal")->addr);
	struct table whole = table_run(subject.healthy, "romclass Zoo$Mammal");
	patient_write(&subject, cw_ptr_get(klass, "_methods", CW_IGNORE_FAULT), &(uint32_t){0x3aff00}, 4);
	reopen();
	struct table left = table_run(wounded, "romclass Zoo$Mammal");
	assert_int_equal(left.status, CW_PARTIAL);
	assert_in_range(left.row_count, 1, whole.row_count);
	table_deinit(&whole);
	table_deinit(&left);
}

static void a_puddle_that_is_short_is_damage(void **state)
{
	const struct cw_j9 *j9 = admit(state)->vm;
	struct cw_ptr pool = cw_ptr_follow(j9->vm, "jniGlobalReferences");
	wound(cw_ptr_member(pool, "puddleList->nextPuddle->usedElements"), 100000);
	reopen();
	assert_status("roots", CW_PARTIAL);
}

static void an_unknown_unloading_mode_roots_no_more_loaders(void **state)
{
	struct cw_runtime *runtime = admit(state);
	wound(cw_ptr_member(((const struct cw_j9 *)runtime->vm)->vm, "gcExtensions"), UINT64_C(0xbad) << 32);
	reopen();
	struct table roots = table_run(wounded, "roots");
	size_t loaders = 0;
	assert_int_equal(roots.status, CW_PARTIAL);
	for (size_t i = 0; i < roots.row_count; i++)
		loaders += strcmp(table_get(&roots, i, "kind"), "class-loader") == 0;
	assert_int_equal(loaders, 3);
	table_deinit(&roots);
}

static void forwarding_is_followed_before_the_heap_is_loaded(void **state)
{
	struct cw_runtime *runtime = admit(state);
	const struct cw_classes *classes = cw_classes(runtime->model);
	assert_non_null(runtime->encoding.resolve);
	for (size_t i = 0; i < classes->loader_count; i++) {
		struct cw_object object;
		if (classes->loaders[i]->object) {
			assert_true(
				cw_object_at(runtime->model, classes->loaders[i]->object, &object, CW_IGNORE_FAULT));
			assert_int_equal(object.addr, classes->loaders[i]->object);
		}
	}
}

#define ON(test, dump)                                                                                                 \
	{                                                                                                              \
#test " " dump, test, NULL, discharge, dump                                                            \
	}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(openj9_survives_damage),
		cmocka_unit_test(hotspot_survives_damage),
		cmocka_unit_test(hprof_survives_damage),
		cmocka_unit_test(phd_survives_damage),
		cmocka_unit_test(openj9_loses_only_a_damaged_page),
		cmocka_unit_test(hotspot_loses_only_a_damaged_page),
		ON(an_array_that_its_neighbour_holds_is_no_filler, "local G1 Litter"),
		ON(objects_between_orphans_are_kept, "local G1 idle"),
		ON(a_blank_region_is_missed, "local G1 idle"),
		ON(a_blank_region_is_missed, "local Serial idle"),
		ON(a_region_in_no_known_state_is_missed, "local Shenandoah idle"),
		ON(a_sampled_buffer_keeps_its_real_end, "local G1 uncollected"),
		ON(a_page_relocated_in_place_is_unreliable, "25 Z idle"),
		ON(an_unreadable_flag_is_not_false, "local G1 idle"),
		ON(a_header_that_is_cut_off_is_truncated, "optthruput-full"),
		ON(a_lock_in_no_frame_has_its_owner, "local G1 idle"),
		ON(a_lock_in_no_frame_has_its_owner, "25 G1+compact idle"),
		ON(the_lock_stack_tells_what_no_frame_does, "25 G1+compact idle"),
		ON(locks_alone_never_walk_the_heap, "25 G1+compact idle"),
		ON(an_unreadable_virtual_thread_has_no_state, "gencon"),
		ON(a_broken_stack_is_partial_for_both_its_threads, "25 G1+compact idle"),
		ON(registers_are_found_by_the_stack, "local G1 idle"),
		ON(unreadable_handles_make_roots_partial, "local G1 idle"),
		ON(a_library_without_its_header_is_taken_on_trust, "local G1+narrow+nocds idle"),
		ON(a_wild_count_of_methods_lists_none, "local G1 idle"),
		ON(a_puddle_that_is_short_is_damage, "gencon"),
		ON(an_unknown_unloading_mode_roots_no_more_loaders, "gencon"),
		ON(forwarding_is_followed_before_the_heap_is_loaded, "scavenging"),
	};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

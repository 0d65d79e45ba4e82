/* OpenJ9 caught allocating, collecting, unloading and redefining. Each state is set up as upstream's source makes it.
 */

#include "openj9/collection.h"
#include "support/what_if.h"
#include "vm/census.h"

static const struct cw_j9 *vm_of(struct cw_session *session)
{
	return session->runtime.vm;
}

static struct cw_ptr main_thread(struct cw_session *session)
{
	return cw_ptr_follow(vm_of(session)->vm, "mainThread");
}

static uint64_t object_count(struct cw_session *session)
{
	return cw_census(&session->runtime, NULL, NULL)->total.count;
}

static uint64_t instance_count(struct cw_session *session, const char *name)
{
	return cw_census(&session->runtime, NULL, NULL)->by_class[cw_class_named(session->model, name)->index].count;
}

static void assert_exact(struct cw_session *patched)
{
	assert_unchanged(patched, "histogram");
	assert_unchanged(patched, "check");
}

static size_t error_count(struct cw_session *session)
{
	struct table findings = table_run(session, "check");
	size_t errors = 0;
	for (size_t row = 0; row < findings.row_count; row++)
		errors += strcmp(table_get(&findings, row, "severity"), "error") == 0;
	table_deinit(&findings);
	return errors;
}

/* One with room for a large object. */
static const struct cw_heap_gap *unused_buffer(struct cw_session *session, const char *what, uint64_t room)
{
	CW_EACH (gap, &cw_heap(&session->runtime)->gaps)
		if (strcmp(gap->what, what) == 0 && gap->high - gap->low >= room)
			return gap;
	fail_msg("there is no %s", what);
	return NULL;
}

static struct cw_ptr owner_of(struct cw_session *session, const struct cw_heap_gap *buffer)
{
	return cw_j9_ptr(vm_of(session), "J9VMThread", buffer->thread);
}

static void let_run(struct cw_ptr thread, bool is_running)
{
	uint64_t access = constant_named("J9_PUBLIC_FLAGS_VM_ACCESS");
	patch(thread, "publicFlags", (unpatched(thread, "publicFlags") & ~access) | (is_running ? access : 0));
	patch(thread, "omrVMThread->exclusiveCount", 0);
}

static void an_object_being_allocated_is_not_damage(void **state)
{
	enum { LARGE = 1024 };
	struct cw_session *healthy = what_if(*state);
	const struct cw_heap_gap *buffer = unused_buffer(healthy, "unused thread-local heap", LARGE);
	struct cw_ptr thread = owner_of(healthy, buffer);
	uint64_t bytes_class = cw_class_named(healthy->model, "byte[]")->addr;
	uint64_t some_object = cw_static_get(healthy->model, "Zoo", "chain", CW_IGNORE_FAULT);
	const struct {
		uint64_t size;
		uint64_t words[LARGE / 8];
	} leftovers[] = {
		{24, {0}}, /* a cleared buffer */
		{LARGE, {0}},
		{24, {UINT64_C(0x6f6c6c6568), 7, 7}},			   /* some old text */
		{24, {constant_named("J9_GC_OBJ_HEAP_HOLE"), 1 << 20}},	   /* the hole that it was cut from */
		{24, {some_object | constant_named("OMR_FORWARDED_TAG")}}, /* what an old scavenge left */
		{LARGE, {bytes_class | UINT64_C(50000) << 32}},		   /* a class, but no length yet */
	};

	for (size_t i = 0; i < CW_COUNT(leftovers); i++) {
		what_if(*state);
		patch_bytes(buffer->low, leftovers[i].words, leftovers[i].size);
		patch(thread, "heapAlloc", buffer->low + leftovers[i].size);
		let_run(thread, true);
		assert_exact(patched_session());
	}

	/* The same bytes are damage if the thread was not running. */
	patch_bytes(buffer->low, leftovers[0].words, 24);
	let_run(thread, false);
	assert_int_not_equal(error_count(patched_session()), 0);
}

static void a_cell_being_allocated_is_not_damage(void **state)
{
	struct cw_session *healthy = what_if(*state);
	const struct cw_heap_gap *buffer = unused_buffer(healthy, "unused allocation cache", 64);
	struct cw_ptr thread = owner_of(healthy, buffer);
	struct cw_ptr cache = cw_ptr_follow(thread, "segregatedAllocationCache");
	while (unpatched(cache, "current") != buffer->low)
		cache = cw_ptr_add(cache, 1);

	struct cw_ptr region = cw_j9_ptr(vm_of(healthy), "MM_HeapRegionDescriptorSegregated",
					 cw_heap_region_at(cw_heap(&healthy->runtime), buffer->low)->descriptor);
	struct cw_ptr sizes = cw_ptr_member(region, "_segregatedSizeClasses->smallCellSizes");
	uint64_t cell = cw_ptr_value(cw_ptr_index(sizes, (int64_t)unpatched(region, "_sizeClass")), CW_IGNORE_FAULT);
	patch_bytes(buffer->low, &(uint64_t){0}, 8);
	patch(cache, "current", buffer->low + cell);
	let_run(thread, true);
	assert_exact(patched_session());
}

static void a_large_object_being_cleared_is_not_damage(void **state)
{
	struct cw_session *healthy = what_if(*state);
	struct table arrays = table_run(healthy, "objects Zoo$Garbage --limit 1");
	static const uint8_t zeroes[24];
	patch_bytes(table_number(&arrays, 0, "address"), zeroes, sizeof zeroes);
	patch(main_thread(healthy), "omrVMThread->vmState", constant_named("OMRVMSTATE_GC_ALLOCATE_OBJECT"));
	patch(main_thread(healthy), "omrVMThread->exclusiveCount", 0);
	table_deinit(&arrays);

	struct cw_session *patched = patched_session();
	assert_partial(patched, "histogram", "still being allocated");
	assert_int_equal(error_count(patched), 0);
}

static void sampling_hides_no_part_of_a_buffer(void **state)
{
	struct cw_session *healthy = what_if(*state);
	const struct cw_heap_gap *buffer = unused_buffer(healthy, "unused thread-local heap", 256);
	patch(owner_of(healthy, buffer), "heapTop", buffer->low + 64);
	patch(owner_of(healthy, buffer), "allocateThreadLocalHeap->realHeapTop", buffer->high);
	assert_exact(patched_session());
}

static void set_collector_state(struct cw_session *healthy, const char *state, bool stops_the_world)
{
	patch(main_thread(healthy), "omrVMThread->vmState", constant_named(state));
	patch(main_thread(healthy), "omrVMThread->exclusiveCount", stops_the_world);
}

static void marking_and_sweeping_move_nothing(void **state)
{
	static const struct {
		const char *name;
		bool stops_the_world;
	} states[] = {
		{"OMRVMSTATE_GC_CONCURRENT_MARK_TRACE", false},
		{"OMRVMSTATE_GC_CONCURRENT_SWEEP", false},
		{"OMRVMSTATE_GC_MARK", true},
		{"OMRVMSTATE_GC_SWEEP", true},
	};
	for (size_t i = 0; i < CW_COUNT(states); i++) {
		set_collector_state(what_if(*state), states[i].name, states[i].stops_the_world);
		struct cw_session *patched = patched_session();
		assert_exact(patched);
		assert_int_equal(cw_heap(&patched->runtime)->collection != NULL, states[i].stops_the_world);
	}
}

static void a_compaction_is_partial(void **state)
{
	set_collector_state(what_if(*state), "OMRVMSTATE_GC_COMPACT", true);
	assert_partial(patched_session(), "histogram", "compaction");
}

static void a_mark_map_being_rebuilt_is_partial(void **state)
{
	struct cw_session *healthy = what_if(*state);
	set_collector_state(healthy, "OMRVMSTATE_GC_SCAVENGE", true);
	assert_partial(patched_session(), "histogram", "mark map");

	const struct cw_region *first = cw_heap(&healthy->runtime)->regions.items;
	set_collector_state(healthy, "OMRVMSTATE_GC_MARK", true);
	patch(cw_ptr_to(first->descriptor_type, first->descriptor), "_markData._shouldMark", true);
	assert_partial(patched_session(), "histogram", "mark map");
}

static struct cw_ptr environment_of(struct cw_session *session, const struct cw_heap_gap *cache)
{
	return cw_ptr_cast(cw_ptr_follow(owner_of(session, cache), "gcExtensions"), "MM_EnvironmentStandard");
}

static const struct cw_heap_gap *survivor_cache(struct cw_session *session)
{
	CW_EACH (cache, &vm_of(session)->collection->copy_buffers) {
		struct cw_ptr environment = environment_of(session, cache);
		if (cw_ptr_get(environment, "_survivorCopyScanCache->cacheAlloc", CW_IGNORE_FAULT) == cache->low)
			return cache;
	}
	fail_msg("no thread is copying to the survivor space");
	return NULL;
}

static uint64_t original_of(struct cw_session *healthy, uint64_t copy)
{
	uint64_t header = copy | constant_named("OMR_FORWARDED_TAG");
	struct cw_window window = {0};
	CW_EACH (region, &cw_heap(&healthy->runtime)->regions)
		for (uint64_t at = region->low; region->space == CW_SPACE_EDEN && at < region->high; at += 8)
			if (cw_window_uint(healthy->dump, &window, at, 8, CW_IGNORE_FAULT) == header)
				return at;
	fail_msg("nothing is forwarded to the copy");
	return 0;
}

/* Nothing is made to point at a copy until that is whole. */
static void point_back(struct cw_session *healthy, uint64_t copy)
{
	uint32_t original = original_of(healthy, copy);
	struct table slots = table_run(healthy, "referrers 0x%jx", (uintmax_t)copy);
	assert_int_not_equal(slots.row_count, 0);
	for (size_t row = 0; row < slots.row_count; row++)
		patch_bytes(table_number(&slots, row, "slot"), &original, sizeof original);
	table_deinit(&slots);
}

static void an_object_being_copied_is_not_damage(void **state)
{
	struct cw_session *healthy = what_if(*state);
	const struct cw_heap_gap *cache = survivor_cache(healthy);
	struct cw_object last_copy;
	assert_true(cw_census_object_holding(cw_census(&healthy->runtime, NULL, NULL), cache->low - 1, &last_copy));

	point_back(healthy, last_copy.addr);

	/* Its header is not written yet; then it has the original's, which leads to itself; then it is whole. */
	uint64_t headers[] = {0, last_copy.addr | constant_named("OMR_FORWARDED_TAG"),
			      cw_read_uint(healthy->dump, last_copy.addr, 8, CW_IGNORE_FAULT)};
	for (size_t i = 0; i < CW_COUNT(headers); i++) {
		patch(environment_of(healthy, cache), "_survivorCopyScanCache->cacheAlloc", last_copy.addr);
		patch_bytes(last_copy.addr, &headers[i], sizeof headers[i]);
		struct cw_session *patched = patched_session();
		assert_partial(patched, "histogram", "still copying");
		assert_int_equal(object_count(patched), object_count(healthy) - 1);
		assert_int_equal(error_count(patched), 0);
	}
}

/* The same moment, with no thread in the collector's state. */
static void make_scavenge_concurrent(struct cw_session *healthy)
{
	CW_J9_EACH_THREAD (threads, vm_of(healthy), NULL)
		patch(threads.node, "omrVMThread->vmState", 0);
	patch(vm_of(healthy)->extensions, "concurrentScavenger", true);
	patch(vm_of(healthy)->extensions, "scavenger->_concurrentPhase", constant_named("concurrent_phase_scan"));
}

static void forward_to_themselves(void *context, const struct cw_object *objects, size_t count)
{
	struct cw_session *healthy = context;
	uint64_t tags = constant_named("OMR_FORWARDED_TAG") | constant_named("J9_GC_OBJ_HEAP_HOLE");
	uint8_t flags = cw_read_uint(healthy->dump, objects[count - 1].addr, 1, CW_IGNORE_FAULT) | tags;
	patch_bytes(objects[count - 1].addr, &flags, sizeof flags);
}

static void a_concurrent_scavenge_is_exact(void **state)
{
	struct cw_session *healthy = what_if(*state);
	const struct cw_heap_gap *cache = survivor_cache(healthy);
	struct cw_ptr environment = environment_of(healthy, cache);
	make_scavenge_concurrent(healthy);
	CW_EACH (region, &cw_heap(&healthy->runtime)->regions)
		if (region->space == CW_SPACE_EDEN)
			cw_census_walk_range(cw_census(&healthy->runtime, NULL, NULL), region->low, region->high,
					     forward_to_themselves, healthy);

	patch(environment, "_survivorCopyScanCache", 0);
	patch(environment, "_inactiveSurvivorCopyScanCache", unpatched(environment, "_survivorCopyScanCache"));
	struct cw_session *patched = patched_session();
	assert_string_equal(cw_heap(&patched->runtime)->collection, "a concurrent scavenge");
	assert_unchanged(patched, "histogram --retained");
	assert_unchanged(patched, "check");

	patch(environment, "_inactiveSurvivorCopyScanCache", 0);
	patch(environment, "_survivorTLHRemainderBase", cache->low);
	patch(environment, "_survivorTLHRemainderTop", cache->high);
	assert_exact(patched_session());
}

static void a_scavenge_backing_out_is_partial(void **state)
{
	patch(vm_of(what_if(*state))->extensions, "_backOutState", constant_named("backOutStarted"));
	assert_partial(patched_session(), "histogram", "undoing its moves");
}

static struct cw_ptr class_named(struct cw_session *session, const char *name)
{
	const struct cw_class *class = cw_class_named(session->model, name);
	assert_non_null(class);
	return cw_j9_ptr(vm_of(session), "J9Class", class->addr);
}

static void add_flag(struct cw_ptr class, const char *flag)
{
	patch(class, "classDepthAndFlags", unpatched(class, "classDepthAndFlags") | constant_named(flag));
}

static void unlink_class(struct cw_session *healthy, struct cw_ptr class)
{
	uint64_t next = unpatched(class, "nextClassInSegment");
	const struct cw_classes *classes = cw_classes(healthy->model);
	for (size_t i = 0; i < classes->count; i++) {
		struct cw_ptr other = cw_j9_ptr(vm_of(healthy), "J9Class", classes->list[i]->addr);
		if (unpatched(other, "nextClassInSegment") == class.addr) {
			patch(other, "nextClassInSegment", next);
			return;
		}
	}

	/* It is the newest of its segment. */
	CW_WALK (segments, cw_ptr_follow(vm_of(healthy)->vm, "classMemorySegments->nextSegment"), "nextSegment", NULL,
		 NULL) {
		uint64_t base = unpatched(segments.node, "heapBase");
		if (cw_read_word(healthy->dump, base, CW_IGNORE_FAULT) == class.addr)
			patch_bytes(base, &next, sizeof next);
	}
}

static void dead_objects_of_unloaded_classes_are_passed_over(void **state)
{
	struct cw_session *healthy = what_if(*state);
	struct cw_ptr garbage = class_named(healthy, "Zoo$Garbage");
	assert_int_not_equal(instance_count(healthy, "Zoo$Garbage"), 0);
	let_run(main_thread(healthy), false);
	unlink_class(healthy, garbage);
	patch(garbage, "romClass", 0);
	assert_int_not_equal(error_count(patched_session()), 0);

	add_flag(garbage, "J9AccClassDying");
	struct cw_session *patched = patched_session();
	assert_int_equal(object_count(patched), object_count(healthy) - instance_count(healthy, "Zoo$Garbage"));
	assert_int_equal(answer_of(patched, "histogram").status, CW_OK);
	assert_unchanged(patched, "check");
}

/* No object is of this class, and none extends it, so its memory can hold a second version of another. */
static struct cw_ptr spare_class(struct cw_session *healthy)
{
	assert_int_equal(instance_count(healthy, "Modern"), 0);
	return class_named(healthy, "Modern");
}

static void copy_class(struct cw_session *healthy, struct cw_ptr from, struct cw_ptr to)
{
	uint64_t size = cw_ptr_target_size(from);
	patch_bytes(to.addr, cw_read_in_place(healthy->dump, from.addr, size, CW_IGNORE_FAULT), size);
	patch(to, "nextClassInSegment", unpatched(to, "nextClassInSegment"));
}

static void retire(struct cw_ptr old, struct cw_ptr current)
{
	add_flag(old, "J9AccClassHotSwappedOut");
	patch(old, "arrayClass", current.addr);
	patch(current, "replacedClass", old.addr);
}

static size_t rows_with(struct cw_session *session, const char *command, const char *column, const char *value)
{
	struct table table = table_run(session, "%s", command);
	assert_int_equal(table.status, CW_OK);
	size_t count = 0;
	for (size_t row = 0; row < table.row_count; row++)
		count += strcmp(table_get(&table, row, column), value) == 0;
	table_deinit(&table);
	return count;
}

/* How many of an HPROF file's records load the class with that id. */
static size_t times_exported(struct cw_session *session, uint64_t id)
{
	enum { FILE_HEADER = 31, RECORD_HEADER = 9, LOAD_CLASS = 2 };
	const char *path = scratch_path("redefined.hprof");
	assert_int_equal(answer_of(session, text_of("export hprof %s --overwrite", path)).status, CW_OK);

	size_t count = 0;
	FILE *file = fopen(path, "r");
	uint8_t record[RECORD_HEADER + 12];
	for (long at = FILE_HEADER; !fseek(file, at, SEEK_SET) && fread(record, sizeof record, 1, file);) {
		count += record[0] == LOAD_CLASS && cw_load(record + RECORD_HEADER + 4, 8, true) == id;
		at += RECORD_HEADER + (long)cw_load(record + 5, 4, true);
	}
	fclose(file);
	return count;
}

static void assert_appears_once(struct cw_session *healthy, struct cw_session *patched, const char *name)
{
	const struct cw_class *before = cw_class_named(healthy->model, name);
	assert_int_equal(rows_with(patched, "classes", "name", name), 1);
	assert_int_equal(instance_count(patched, name), instance_count(healthy, name));
	assert_int_equal(cw_class_named(patched->model, name)->instance_size, before->instance_size);
	assert_int_equal(cw_census(&patched->runtime, NULL, NULL)->total.bytes,
			 cw_census(&healthy->runtime, NULL, NULL)->total.bytes);
	assert_int_equal(times_exported(patched, before->class_object), 1);
	assert_unchanged(patched, "check");
}

/* With instances that all still bear the old version; with subclasses; and with frames. */
static const char *const redefined[] = {"Zoo$Link", "Zoo$Mammal", "Zoo"};

static void a_full_redefinition_leaves_one_class(void **state)
{
	for (size_t i = 0; i < CW_COUNT(redefined); i++) {
		struct cw_session *healthy = what_if(*state);
		struct cw_ptr old = class_named(healthy, redefined[i]);
		struct cw_ptr new = spare_class(healthy);
		copy_class(healthy, old, new);
		patch(new, "replacedClass", old.addr);
		assert_int_equal(rows_with(patched_session(), "classes", "name", redefined[i]), 1);

		retire(old, new);
		patch(old, "totalInstanceSize", (uint64_t)-256);
		struct cw_session *patched = patched_session();
		assert_int_equal(cw_class_named(patched->model, redefined[i])->addr, new.addr);
		assert_appears_once(healthy, patched, redefined[i]);
		assert_unchanged(patched, "stack main");
	}
}

static void a_fast_redefinition_leaves_one_class(void **state)
{
	struct cw_session *healthy = what_if(*state);
	struct cw_ptr current = class_named(healthy, "Zoo");
	struct cw_ptr old = spare_class(healthy);
	copy_class(healthy, current, old);
	retire(old, current);
	patch(cw_ptr_cast(cw_ptr_follow(current, "ramConstantPool"), "J9ConstantPool"), "ramClass", old.addr);

	struct cw_session *patched = patched_session();
	assert_appears_once(healthy, patched, "Zoo");
	assert_unchanged(patched, "stack main");

	/* Now the current version really has other constants. */
	struct table methods = table_run(healthy, "methods Zoo.main");
	patch(current, "romClass", unpatched(old, "romClass"));
	assert_unchanged(patched_session(), text_of("bytecode %s", table_get(&methods, 0, "method")));
	table_deinit(&methods);
}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {
		WHAT_IF(an_object_being_allocated_is_not_damage, "gencon-0.42"),
		WHAT_IF(sampling_hides_no_part_of_a_buffer, "gencon-0.42"),
		WHAT_IF(a_cell_being_allocated_is_not_damage, "metronome"),
		WHAT_IF(a_large_object_being_cleared_is_not_damage, "nogc"),
		WHAT_IF(dead_objects_of_unloaded_classes_are_passed_over, "nogc"),
		WHAT_IF(marking_and_sweeping_move_nothing, "gencon"),
		WHAT_IF(a_compaction_is_partial, "gencon"),
		WHAT_IF(a_full_redefinition_leaves_one_class, "gencon"),
		WHAT_IF(a_fast_redefinition_leaves_one_class, "gencon"),
		WHAT_IF(marking_and_sweeping_move_nothing, "balanced"),
		WHAT_IF(a_mark_map_being_rebuilt_is_partial, "balanced"),
		WHAT_IF(an_object_being_copied_is_not_damage, "scavenging"),
		WHAT_IF(a_concurrent_scavenge_is_exact, "scavenging"),
		WHAT_IF(a_scavenge_backing_out_is_partial, "scavenging"),
	};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, what_if_end);
}

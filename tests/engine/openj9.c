/* Every stored OpenJ9 dump against the tables that the VM's own reader gave. */
#include <inttypes.h>

#include "model/edges.h"
#include "support/support.h"
#include "vm/census.h"

static void assert_same(const struct table *ours, size_t row, const struct table *theirs, size_t their_row,
			const char *columns)
{
	char *names = cw_copy(columns), *rest = names;
	for (const char *column; (column = strsep(&rest, " "));)
		if (strcmp(table_get(ours, row, column), table_get(theirs, their_row, column)) != 0)
			fail_msg("%s of %s is %s, not %s", column, theirs->rows[their_row][0],
				 table_get(ours, row, column), table_get(theirs, their_row, column));
	free(names);
}

static void compare_by_key(const char *dump, const char *name, const char *key, const char *columns)
{
	struct table theirs = table_read(stored_file(dump, text_of("%s.tsv", name))),
		     ours = table_run(stored_session(dump), "%s", name);
	assert_int_equal(ours.status, CW_OK);
	for (size_t i = 0; i < theirs.row_count; i++)
		assert_same(&ours, table_find(&ours, key, table_get(&theirs, i, key)), &theirs, i, columns);
	if (strcmp(name, "threads") != 0)
		assert_int_equal(ours.row_count, theirs.row_count);
	table_deinit(&ours);
	table_deinit(&theirs);
}

/* The reference gives an empty array 16 bytes even where the VM says that its header, with the data address, has 24. */
static uint64_t missed_by_reference(struct cw_session *session, const struct cw_object *object)
{
	if (object->size != 24 || !object->class->element ||
	    cw_array_length(session->model, object->addr, CW_IGNORE_FAULT))
		return 0;
	struct table header = table_run(session, "print vm->discontiguousIndexableHeaderSize");
	uint64_t missed = table_number(&header, 0, "value") - 16;
	table_deinit(&header);
	return missed;
}

struct listing {
	struct cw_session *session;
	struct table theirs;
	struct cw_table rows;
	uint64_t *missed; /* by class */
};

static void compare_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct listing *listing = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		uint64_t missed = missed_by_reference(listing->session, object);
		listing->missed[object->class->index] += missed;
		if (!listing->theirs.row_count)
			continue;
		size_t row = (uintptr_t)cw_table_get(&listing->rows, object->addr) - 1;
		assert_int_equal(table_number(&listing->theirs, row, "size") + missed, object->size);
		assert_int_equal(table_number(&listing->theirs, row, "class"), object->class->addr);
	}
}

static void compare_heap(const char *dump)
{
	struct listing listing = {stored_session(dump), has_stored_file(dump, "objects.tsv")
								? table_read(stored_file(dump, "objects.tsv"))
								: (struct table){0}};
	const struct cw_classes *classes = cw_classes(listing.session->model);
	const struct cw_census *census = cw_census(&listing.session->runtime, NULL, NULL);
	listing.missed = cw_alloc(classes->count, sizeof *listing.missed);
	for (size_t i = 0; i < listing.theirs.row_count; i++)
		cw_table_put(&listing.rows, table_number(&listing.theirs, i, "address"), (void *)(i + 1));
	cw_census_walk_range(census, 0, UINT64_MAX, compare_objects, &listing);
	struct table theirs = table_read(stored_file(dump, "histogram.tsv")),
		     ours = table_run(listing.session, "histogram");
	assert_int_equal(ours.row_count, theirs.row_count);
	for (size_t i = 0; i < theirs.row_count; i++) {
		size_t row = table_find(&ours, "class", table_get(&theirs, i, "class"));
		assert_same(&ours, row, &theirs, i, "name count");
		assert_int_equal(
			table_number(&ours, row, "bytes"),
			table_number(&theirs, i, "bytes") +
				listing.missed[cw_class_at(classes, table_number(&theirs, i, "class"))->index]);
	}
	free(listing.missed);
	cw_table_deinit(&listing.rows);
	table_deinit(&listing.theirs);
	table_deinit(&theirs);
	table_deinit(&ours);
}

/* It leaves out the link that the VM gives a class with an empty finalizer (J9Class.finalizeLinkOffset has it). */
static bool is_misplaced_by_reference(struct cw_runtime *runtime, const struct cw_class *class)
{
	return runtime->encoding.reference_size == 8 && cw_class_field(runtime->model, class, "finalizeLink");
}

static void compare_values(const char *dump, const char *file)
{
	struct cw_runtime *runtime = &stored_session(dump)->runtime;
	struct table theirs = table_read(stored_file(dump, file));
	bool is_static = file[0] == 's';
	for (size_t i = 0; i < theirs.row_count; i++) {
		uint64_t object = is_static ? 0 : table_number(&theirs, i, "object");
		const struct cw_class *class =
			is_static ? cw_class_at(cw_classes(runtime->model), table_number(&theirs, i, "class"))
				  : cw_object_class(runtime->model, object);
		const char *name = table_get(&theirs, i, "field"), *wanted = table_get(&theirs, i, "value");
		while (!is_static && strcmp(class->name, table_get(&theirs, i, "declared_in")) != 0)
			class = class->super;
		const struct cw_java_field *field =
			(is_static ? cw_class_static : cw_class_field)(runtime->model, class, name);
		assert_non_null(field);
		assert_string_equal(field->signature, table_get(&theirs, i, "signature"));
		uint64_t value = cw_field_value(runtime->model, object, field, CW_IGNORE_FAULT);
		uint64_t expected = wanted[0] == 't' ? 1
				    : wanted[0] == '-'
					    ? (uint64_t)strtoll(wanted, NULL, 10)
					    : strtoull(wanted, NULL, strchr("FD", field->signature[0]) ? 16 : 0);
		if (*wanted != '?' && value != expected &&
		    !is_misplaced_by_reference(runtime, cw_object_class(runtime->model, object)))
			fail_msg("%s.%s is 0x%" PRIx64 ", not %s", class->name, name, value, wanted);
	}
	table_deinit(&theirs);
}

static void compare_frames(const char *dump)
{
	struct table theirs = table_read(stored_file(dump, "frames.tsv")),
		     ours = table_run(stored_session(dump), "stack");
	assert_int_equal(ours.status, CW_OK);
	for (size_t i = 0; i < theirs.row_count; i++) {
		size_t depth = table_number(&theirs, i, "depth"),
		       row = table_find(&ours, "thread", table_get(&theirs, i, "thread")) + depth;
		assert_same(&ours, row, &theirs, i, "thread depth class method signature compiled");
		/* For a frame that inlines others, the reference has no line, or the method's first. */
		if (depth && strcmp(table_get(&ours, row - 1, "inlined"), "true") == 0)
			assert_true(strtol(table_get(&ours, row, "line"), NULL, 10) >=
				    strtol(table_get(&theirs, i, "line"), NULL, 10));
		else
			assert_same(&ours, row, &theirs, i, "line");
	}
	table_deinit(&theirs);
	table_deinit(&ours);
}

static void equals_the_reference(void **state)
{
	const char *dump = *state;
	compare_by_key(dump, "classes", "class", "name super loader_object class_object rom_class");
	compare_by_key(dump, "regions", "region",
		       "low high walkable_high size type_flags contains_objects valid_mark_map");
	compare_by_key(dump, "threads", "thread", "name object jvmti_state blocked_on");
	compare_heap(dump);
	compare_frames(dump);
	compare_values(dump, "statics.tsv");
	if (has_stored_file(dump, "fields.tsv"))
		compare_values(dump, "fields.tsv");
	struct table check = table_run(stored_session(dump), "check");
	assert_int_equal(check.row_count, 0);
	table_deinit(&check);
}

struct pairs {
	uint64_t from;
	struct cw_table seen;
};

static uint64_t pair_key(uint64_t from, uint64_t to)
{
	return from << 32 | to;
}

static void add_pair(void *context, const struct cw_edge *edge)
{
	struct pairs *pairs = context;
	/* The table has only what Java declares, in instances. */
	if (!edge->via &&
	    !(edge->field && (edge->field->modifiers & CW_STATIC || edge->field->flags & CW_FIELD_HIDDEN)))
		cw_table_visit(&pairs->seen, pair_key(pairs->from, edge->target));
}

static void references_equal_the_reference(void **state)
{
	struct table theirs = table_read(stored_file(*state, "references.tsv")),
		     objects = table_read(stored_file(*state, "objects.tsv"));
	struct cw_runtime *runtime = &stored_session(*state)->runtime;
	struct cw_edge_reader reader = {cw_edges(runtime->model, NULL, NULL)};
	struct pairs ours = {0};
	struct cw_table wanted = {0};
	for (size_t i = 0; i < objects.row_count; i++) {
		ours.from = table_number(&objects, i, "address");
		struct cw_object holder;
		assert_true(cw_object_at(runtime->model, ours.from, &holder, CW_IGNORE_FAULT));
		cw_edges_of(&reader, &holder, add_pair, &ours);
	}
	for (size_t i = 0; i < theirs.row_count; i++) {
		uint64_t key = pair_key(table_number(&theirs, i, "from"), table_number(&theirs, i, "to"));
		if (cw_table_visit(&wanted, key) && !cw_table_get(&ours.seen, key))
			fail_msg("no edge 0x%" PRIx64, key);
	}
	assert_int_equal(ours.seen.count, wanted.count);
	for (size_t i = 0; i < theirs.row_count; i += theirs.row_count / 20) {
		struct table referrers = table_run(stored_session(*state), "referrers %s", table_get(&theirs, i, "to"));
		assert_true(table_find(&referrers, "from", table_get(&theirs, i, "from")) < referrers.row_count);
		table_deinit(&referrers);
	}
	cw_table_deinit(&ours.seen);
	cw_table_deinit(&wanted);
	table_deinit(&theirs);
	table_deinit(&objects);
}

static void roots_cover_the_reference(void **state)
{
	struct table theirs = table_read(stored_file(*state, "roots.tsv"));
	struct cw_runtime *runtime = &stored_session(*state)->runtime;
	struct cw_table ours = {0};
	CW_EACH (root, &cw_edges(runtime->model, NULL, NULL)->roots)
		cw_table_put(&ours, root->target, root);
	for (size_t i = 0; i < theirs.row_count; i++) {
		uint64_t target = table_number(&theirs, i, "target");
		const struct cw_class *class = cw_class_at(cw_classes(runtime->model), target);
		/* The table calls anonymous classes strong too; since the VM can unload those, they are weak roots
		 * here. */
		if (table_number(&theirs, i, "reachability") == 1 &&
		    !cw_table_get(&ours, class ? class->class_object : target))
			fail_msg("no root holds 0x%" PRIx64 ", of type %s", target, table_get(&theirs, i, "root_type"));
	}
	cw_table_deinit(&ours);
	table_deinit(&theirs);
}

static void object_slots_equal_the_listing(void **state)
{
	FILE *listing = fopen(stored_file(*state, "threads.txt"), "r");
	struct table slots = {0};
	unsigned compared = 0;
	for (char line[1024]; fgets(line, sizeof line, listing);) {
		const char *slot = strstr(line, "O-Slot"), *place = slot ? strstr(slot, "[0x") : NULL;
		if (cw_starts_with(line, "> !stackslots ")) {
			table_deinit(&slots);
			slots = table_run(stored_session(*state), "slots %s", line + strlen("> !stackslots "));
		}
		uint64_t value = place ? strtoull(strrchr(line, '=') + 1, NULL, 16) : 0;
		if (!value || !cw_heap_region_at(cw_heap(&stored_session(*state)->runtime), value))
			continue;
		size_t row = table_find(&slots, "address", text_of("0x%llx", strtoull(place + 1, NULL, 16)));
		if (row == slots.row_count || table_number(&slots, row, "value") != value ||
		    !strstr(table_get(&slots, row, "kind"), "reference"))
			fail_msg("no such slot: %s", line);
		compared++;
	}
	assert_true(compared > 10);
	table_deinit(&slots);
	fclose(listing);
}

static void a_scavenge_counts_each_object_once(void **state)
{
	struct table histogram = table_run(stored_session(*state), "histogram"),
		     summary = table_run(stored_session(*state), "summary");
	assert_string_equal(table_lookup(&histogram, "name", "Churn$Node", "count"), "400000");
	assert_contains(table_lookup(&summary, "key", "collection", "value"), "scavenge");
	table_deinit(&histogram);
	table_deinit(&summary);
}

static void initialisers_deadlock(void **state)
{
	struct table deadlocks = table_run(stored_session(*state), "deadlocks");
	assert_int_equal(deadlocks.row_count, 2);
	assert_string_equal(table_lookup(&deadlocks, "name", "init-a", "held_by"), "init-b");
	assert_string_equal(table_lookup(&deadlocks, "name", "init-a", "waits_for"), "the initialisation of Churn$B");
	table_deinit(&deadlocks);
}

static void types_and_expressions(void **state)
{
	struct cw_session *session = stored_session(*state);
	struct cw_fault fault;
	uint64_t offset;
	assert_true(cw_offset_of(session, "J9Class", "romClass", &offset, &fault) && offset == 8);
	assert_true(!cw_offset_of(session, "J9Klass", "romClass", &offset, &fault) && fault.kind == CW_FAULT_NO_TYPE);
	assert_true(!cw_offset_of(session, "J9Class", "romKlass", &offset, &fault) && fault.kind == CW_FAULT_NO_FIELD);
	assert_contains(error_of(session, "offsetof J9Class romKlass").message, "romClass");
	static const char *const cases[][2] = {{"vm->mainThread->javaVM == vm", "true"},
					       {"(U64 *)0x1000 + 2", "0x1010"},
					       {"((U32 *)0x1010) - (U32 *)0x1000", "4"},
					       {"untag((U8 *)0x1007)", "0x1000"},
					       {"1 + 2 * 3 << 1", "14"},
					       {"-7 / 2", "-3"},
					       {"sizeof(U16[3])", "6"},
					       {"Zoo.chain.next.n", "99998"},
					       {"Zoo.animals[3].weight", "0.375"},
					       {"class_at(Zoo.chain) == Zoo$Link", "true"},
					       {"reference_at(&Zoo.chain.next) == Zoo.chain.next", "true"},
					       {"int_at(&Zoo.chain.n)", "99999"},
					       {"type_name(vm)", "J9JavaVM"},
					       {"all_bits(7, 5)", "true"}};
	for (size_t i = 0; i < CW_COUNT(cases); i++) {
		struct table result = table_run(session, "print %s", cases[i][0]);
		assert_string_equal(table_get(&result, 0, "value"), cases[i][1]);
		table_deinit(&result);
	}
	assert_int_equal(error_of(session, "print 1 +").status, CW_USAGE);
	assert_contains(error_of(session, "print ((J9Class *)0)->romClass").message, "null");
}

#define ON(test, dump)                                                                                                 \
	{                                                                                                              \
#test " " dump, test, NULL, NULL, dump                                                                 \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON(equals_the_reference, "gencon"),
		ON(references_equal_the_reference, "gencon"),
		ON(roots_cover_the_reference, "gencon"),
		ON(object_slots_equal_the_listing, "gencon"),
		ON(types_and_expressions, "gencon"),
		ON(equals_the_reference, "balanced"),
		ON(references_equal_the_reference, "balanced"),
		ON(roots_cover_the_reference, "balanced"),
		ON(equals_the_reference, "optthruput-full"),
		ON(roots_cover_the_reference, "optthruput-full"),
		ON(object_slots_equal_the_listing, "optthruput-full"),
		ON(types_and_expressions, "optthruput-full"),
		ON(equals_the_reference, "gencon-0.42"),
		ON(roots_cover_the_reference, "gencon-0.42"),
		ON(object_slots_equal_the_listing, "gencon-0.42"),
		ON(equals_the_reference, "crash"),
		ON(roots_cover_the_reference, "crash"),
		ON(object_slots_equal_the_listing, "crash"),
		ON(equals_the_reference, "balanced-arraylets"),
		ON(equals_the_reference, "balanced-0.42"),
		ON(equals_the_reference, "optavgpause-shifted"),
		ON(equals_the_reference, "metronome"),
		ON(equals_the_reference, "nogc"),
		ON(equals_the_reference, "oom"),
		ON(equals_the_reference, "gcore"),
		ON(equals_the_reference, "javac"),
		ON(roots_cover_the_reference, "javac"),
		ON(equals_the_reference, "big"),
		ON(equals_the_reference, "init-deadlock"),
		ON(initialisers_deadlock, "init-deadlock"),
		ON(a_scavenge_counts_each_object_once, "scavenging"),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

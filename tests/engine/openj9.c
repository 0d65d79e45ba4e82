/* Every stored OpenJ9 dump against the tables that the VM's own reader gave. */
#include <inttypes.h>

#include "model/edges.h"
#include "openj9/openj9.h"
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
	struct table theirs = table_read(stored_file(dump, text_of("%s.tsv", name)));
	struct table ours = table_run(stored_session(dump), "%s", name);
	assert_int_equal(ours.status, CW_OK);
	assert_int_equal(ours.row_count, theirs.row_count);

	for (size_t i = 0; i < theirs.row_count; i++)
		assert_same(&ours, table_find(&ours, key, table_get(&theirs, i, key)), &theirs, i, columns);
	table_deinit(&ours);
	table_deinit(&theirs);
}

static uint64_t value_of(struct cw_session *session, const char *expression)
{
	struct table result = table_run(session, "print %s", expression);
	uint64_t value = table_number(&result, 0, "value");
	table_deinit(&result);
	return value;
}

struct listing {
	struct cw_session *session;
	struct table theirs; /* with no rows for a dump that has no such table */
	struct cw_table rows;
	uint64_t empty_array_size; /* as the VM says */
	uint64_t *missed;	   /* the bytes that the reference overlooks, by class */
};

/* The reference gives an empty array 16 bytes even where the VM says that its header, with the data address, has 24. */
static uint64_t missed_by_reference(const struct listing *listing, const struct cw_object *object)
{
	enum { LEAST_SIZE = 16 };
	struct cw_fault fault = {0};
	if (listing->empty_array_size == LEAST_SIZE || !object->class->element ||
	    cw_array_length(listing->session->model, object->addr, &fault))
		return 0;

	assert_false(cw_failed(&fault));
	return listing->empty_array_size - LEAST_SIZE;
}

static void compare_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct listing *listing = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		uint64_t missed = missed_by_reference(listing, object);
		listing->missed[object->class->index] += missed;
		if (!listing->theirs.row_count)
			continue;

		size_t row = (uintptr_t)cw_table_get(&listing->rows, object->addr) - 1;
		assert_int_equal(table_number(&listing->theirs, row, "size") + missed, object->size);
		assert_int_equal(table_number(&listing->theirs, row, "class"), object->class->addr);
	}
}

static void compare_histogram(const char *dump, const struct listing *listing)
{
	const struct cw_classes *classes = cw_classes(listing->session->model);
	struct table theirs = table_read(stored_file(dump, "histogram.tsv"));
	struct table ours = table_run(listing->session, "histogram");
	assert_int_equal(ours.status, CW_OK);
	assert_int_equal(ours.row_count, theirs.row_count);

	for (size_t i = 0; i < theirs.row_count; i++) {
		size_t row = table_find(&ours, "class", table_get(&theirs, i, "class"));
		uint64_t missed = listing->missed[cw_class_at(classes, table_number(&theirs, i, "class"))->index];
		assert_same(&ours, row, &theirs, i, "name count");
		assert_int_equal(table_number(&ours, row, "bytes"), table_number(&theirs, i, "bytes") + missed);
	}
	table_deinit(&theirs);
	table_deinit(&ours);
}

/* What is in use is the reference's objects, and what the VM's threads have left of their buffers. */
static void compare_use(const struct listing *listing, const struct cw_census *census)
{
	const struct cw_j9 *j9 = listing->session->runtime.vm;
	if (cw_ptr_get(j9->extensions, "_isSegregatedHeap", CW_IGNORE_FAULT))
		return; /* its threads have runs of cells instead */

	struct cw_fault fault = {0};
	uint64_t unused = 0;
	CW_J9_EACH_THREAD (threads, j9, NULL) {
		unused += cw_ptr_get(threads.node, "heapTop", &fault) - cw_ptr_get(threads.node, "heapAlloc", &fault);
		unused += cw_ptr_get(threads.node, "nonZeroHeapTop", &fault) -
			  cw_ptr_get(threads.node, "nonZeroHeapAlloc", &fault);
	}
	assert_false(cw_failed(&fault));
	assert_int_equal(census->filler_bytes, unused);
	assert_int_equal(census->in_use, census->total.bytes + unused);
}

static void compare_heap(const char *dump)
{
	struct cw_session *session = stored_session(dump);
	const struct cw_census *census = cw_census(&session->runtime, NULL, NULL);
	struct listing listing = {
		.session = session,
		.empty_array_size = value_of(session, "vm->discontiguousIndexableHeaderSize"),
		.missed = cw_alloc(cw_classes(session->model)->count, sizeof *listing.missed),
	};
	if (has_stored_file(dump, "objects.tsv")) {
		listing.theirs = table_read(stored_file(dump, "objects.tsv"));
		assert_int_equal(census->total.count, listing.theirs.row_count);
	}
	for (size_t i = 0; i < listing.theirs.row_count; i++)
		cw_table_put(&listing.rows, table_number(&listing.theirs, i, "address"), (void *)(i + 1));

	cw_census_walk_range(census, 0, UINT64_MAX, compare_objects, &listing);
	compare_histogram(dump, &listing);
	compare_use(&listing, census);

	free(listing.missed);
	cw_table_deinit(&listing.rows);
	table_deinit(&listing.theirs);
}

static uint64_t their_value(const struct table *theirs, size_t row)
{
	const char *text = table_get(theirs, row, "value");
	if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
		return text[0] == 't';

	char *end;
	int base = strchr("FD", table_get(theirs, row, "signature")[0]) ? 16 : 0;
	uint64_t value = strtoull(text, &end, base);
	assert_string_equal(end, "");
	return value;
}

/* Fails the test unless it has the signature that the table gives. `object` is 0 for a static. */
static uint64_t our_value(struct cw_model *model, uint64_t object, const struct cw_java_field *field,
			  const struct table *theirs, size_t row)
{
	struct cw_fault fault = {0};
	assert_non_null(field);
	assert_string_equal(field->signature, table_get(theirs, row, "signature"));
	uint64_t value = cw_field_value(model, object, field, &fault);
	assert_false(cw_failed(&fault));
	return value;
}

static void compare_statics(const char *dump)
{
	struct cw_model *model = stored_session(dump)->model;
	const struct cw_classes *classes = cw_classes(model);
	struct table theirs = table_read(stored_file(dump, "statics.tsv"));
	for (size_t i = 0; i < theirs.row_count; i++) {
		const struct cw_class *class = cw_class_at(classes, table_number(&theirs, i, "class"));
		const struct cw_java_field *field = cw_class_static(model, class, table_get(&theirs, i, "field"));
		if (our_value(model, 0, field, &theirs, i) != their_value(&theirs, i))
			fail_msg("%s.%s is not %s", class->name, field->name, table_get(&theirs, i, "value"));
	}

	size_t static_count = 0;
	for (size_t i = 0; i < classes->count; i++)
		static_count += cw_class_layout(model, classes->list[i])->static_count;
	assert_int_equal(static_count, theirs.row_count);
	table_deinit(&theirs);
}

/*
 * With full references, the reference overlooks the link that the VM gives a class with an empty finalizer, such as an
 * enum. So what it shows must be just what lies one word before the field, with the link where the J9Class says.
 */
static void assert_read_a_word_early(struct cw_session *session, uint64_t object, const struct cw_java_field *field,
				     const struct table *theirs, size_t row)
{
	const struct cw_class *class = cw_object_class(session->model, object);
	const struct cw_java_field *link = cw_class_field(session->model, class, "finalizeLink");
	if (!link || link->size != 8 || link->offset > field->offset)
		fail_msg("%s.%s is not %s", class->name, field->name, table_get(theirs, row, "value"));
	assert_int_equal(link->offset,
			 value_of(session, text_of("((J9Class *)0x%" PRIx64 ")->finalizeLinkOffset", class->addr)));

	struct cw_java_field misplaced = *field;
	misplaced.offset -= link->size;
	uint64_t value = our_value(session->model, object, &misplaced, theirs, row);
	assert_int_equal(field->signature[0] == 'Z' ? value != 0 : value, their_value(theirs, row));
}

static size_t declared_field_count(struct cw_model *model, uint64_t object)
{
	const struct cw_layout *layout = cw_class_layout(model, cw_object_class(model, object));
	size_t count = 0;
	for (size_t i = 0; i < layout->field_count; i++)
		count += !(layout->fields[i].flags & CW_FIELD_HIDDEN);
	return count;
}

static void compare_fields(const char *dump)
{
	struct cw_session *session = stored_session(dump);
	struct table theirs = table_read(stored_file(dump, "fields.tsv"));
	size_t field_count = 0;

	for (size_t i = 0; i < theirs.row_count; i++) {
		uint64_t object = table_number(&theirs, i, "object");
		if (!i || object != table_number(&theirs, i - 1, "object"))
			field_count += declared_field_count(session->model, object);

		const struct cw_class *class = cw_object_class(session->model, object);
		while (strcmp(class->name, table_get(&theirs, i, "declared_in")) != 0)
			class = class->super;
		const struct cw_java_field *field =
			cw_class_field(session->model, class, table_get(&theirs, i, "field"));
		if (our_value(session->model, object, field, &theirs, i) != their_value(&theirs, i))
			assert_read_a_word_early(session, object, field, &theirs, i);
	}
	assert_int_equal(field_count, theirs.row_count);
	table_deinit(&theirs);
}

static void equals_the_reference(void **state)
{
	const char *dump = *state;
	compare_by_key(dump, "classes", "class", "name super loader_object class_object rom_class");
	compare_by_key(dump, "regions", "region",
		       "low high walkable_high size type_flags contains_objects valid_mark_map");
	compare_heap(dump);
	compare_statics(dump);
	if (has_stored_file(dump, "fields.tsv"))
		compare_fields(dump);

	struct table check = table_run(stored_session(dump), "check");
	assert_int_equal(check.status, CW_OK);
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

static void a_scavenge_counts_each_object_once(void **state)
{
	struct table histogram = table_run(stored_session(*state), "histogram"),
		     summary = table_run(stored_session(*state), "summary");
	assert_string_equal(table_lookup(&histogram, "name", "Churn$Node", "count"), "400000");
	assert_contains(table_lookup(&summary, "key", "collection", "value"), "scavenge");
	table_deinit(&histogram);
	table_deinit(&summary);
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
		ON(types_and_expressions, "gencon"),
		ON(equals_the_reference, "balanced"),
		ON(references_equal_the_reference, "balanced"),
		ON(equals_the_reference, "optthruput-full"),
		ON(types_and_expressions, "optthruput-full"),
		ON(equals_the_reference, "gencon-0.42"),
		ON(equals_the_reference, "crash"),
		ON(equals_the_reference, "balanced-arraylets"),
		ON(equals_the_reference, "balanced-0.42"),
		ON(equals_the_reference, "optavgpause-shifted"),
		ON(equals_the_reference, "metronome"),
		ON(equals_the_reference, "nogc"),
		ON(equals_the_reference, "oom"),
		ON(equals_the_reference, "gcore"),
		ON(equals_the_reference, "javac"),
		ON(equals_the_reference, "big"),
		ON(equals_the_reference, "init-deadlock"),
		ON(a_scavenge_counts_each_object_once, "scavenging"),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

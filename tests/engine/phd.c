/*
 * PHD files: IBM's, against what its own reader gives; and as OpenJ9 writes them today, from made heaps and from stored
 * cores. With PHD_KEEP=FILE and PHD_NODES=N, it only writes a made heap of three times that many objects.
 */
#include <inttypes.h>
#include <unistd.h>

#include "analyses/graph/dominators.h"
#include "model/unnamed.h"
#include "session/baseline.h"
#include "support/made_phd.h"
#include "support/support.h"

enum { NODES = 3000, OTHER_OBJECTS = 23 };

static const char *save(const char *path, const char *bytes, size_t size)
{
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
	return path;
}

static struct cw_session *open_file(const char *path, const char *layout)
{
	struct cw_session *session = cw_open(path, (const char *[]){layout ? "layout" : NULL, layout, NULL}, NULL);
	assert_non_null(session);
	return session;
}

static struct cw_session *open_made(const struct made_phd *made, size_t size, const char *layout)
{
	return open_file(save(scratch_path("made.phd"), made->bytes.bytes, size), layout);
}

static struct cw_tally tally_of(struct cw_session *session, const char *name)
{
	const struct cw_inventory *inventory = cw_inventory(session->model, NULL, NULL);
	const struct cw_class *class = cw_class_named(session->model, name);
	return class ? inventory->by_class[class->index] : (struct cw_tally){0};
}

static uint64_t retained_by(struct cw_session *session, uint64_t addr)
{
	const struct cw_dominators *tree = cw_dominators(session->model, NULL, NULL);
	assert_int_not_equal(cw_node_at(tree, addr), 0);
	return cw_node_retains(tree, cw_node_at(tree, addr));
}

static enum cw_status status_of(struct cw_session *session, const char *command)
{
	struct table table = table_run(session, "%s", command);
	enum cw_status status = table.status;
	table_deinit(&table);
	return status;
}

static void check_overlap(void *end, const struct cw_object *objects, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert_true(objects[i].addr >= *(uint64_t *)end);
		assert_true(objects[i].span == objects[i].size || objects[i].class->element);
		*(uint64_t *)end = objects[i].addr + objects[i].span;
	}
}

/* Also that every object is reached from the assumed roots. */
static void assert_sound(struct cw_session *session)
{
	const struct cw_inventory *inventory = cw_inventory(session->model, NULL, NULL);
	uint64_t end = 0;
	for (size_t i = 0; i < inventory->chunks.count; i++)
		cw_inventory_walk(inventory, i, check_overlap, &end);

	assert_int_equal(status_of(session, "leaks"), CW_OK);
	assert_int_equal(cw_dominators(session->model, NULL, NULL)->total_live.bytes, inventory->total.bytes);
}

/* The tables list targets in the order of text. */
static int by_digits(const void *a, const void *b)
{
	char texts[2][24];
	snprintf(texts[0], sizeof texts[0], "%" PRIx64, *(const uint64_t *)a);
	snprintf(texts[1], sizeof texts[1], "%" PRIx64, *(const uint64_t *)b);
	return strcmp(texts[0], texts[1]);
}

/* IBM's reader drops a first reference that is to the object's own class or component, as a fault of older VMs. */
static char *references_as_listed(struct cw_model *model, const struct cw_object *object)
{
	const struct cw_class *class = object->class->element ? object->class->component : object->class;
	uint64_t count = cw_unnamed_count(model, object->addr, CW_IGNORE_FAULT);
	cw_addresses targets = {0};
	for (uint64_t i = 0; i < count; i++) {
		struct cw_edge edge;
		assert_int_equal(cw_read_unnamed(model, object, i, 1, &edge, CW_IGNORE_FAULT), 1);
		bool is_first_in_file = i == (object->class->element ? count - 1 : 0);
		if (!is_first_in_file || edge.target != class->class_object)
			CW_PUSH(&targets, edge.target);
	}
	cw_sort(targets.items, targets.count, sizeof *targets.items, by_digits);

	struct cw_text text = {0};
	CW_EACH (target, &targets)
		cw_text_printf(&text, "%s0x%" PRIx64, text.length ? "," : "", *target);
	char *listed = cw_copy(cw_text_string(&text));
	cw_text_deinit(&text);
	CW_VECTOR_DEINIT(&targets);
	return listed;
}

static void assert_row(struct cw_model *model, const struct table *table, size_t row, bool has_array_sizes)
{
	struct cw_object object;
	assert_true(cw_object_at(model, table_number(table, row, "address"), &object, CW_IGNORE_FAULT));
	assert_string_equal(object.class->name, table_get(table, row, "name"));
	assert_int_equal(object.span, object.size);
	if (object.class->element)
		assert_int_equal(cw_length_of(model, &object, CW_IGNORE_FAULT), table_number(table, row, "length"));
	if (!object.class->element || has_array_sizes)
		assert_int_equal(object.size, table_number(table, row, "size"));

	char *listed = references_as_listed(model, &object);
	assert_string_equal(listed, table_get(table, row, "references"));
	free(listed);
}

static void equals_its_table(const char *name, const char *layout, bool has_array_sizes)
{
	struct cw_session *session = open_file(stored_file("../phd", text_of("%s.phd", name)), NULL);
	struct table table = table_read(stored_file("../phd", text_of("%s.objects.tsv", name)));
	for (size_t row = 0; row < table.row_count; row++)
		assert_row(session->model, &table, row, has_array_sizes);
	assert_int_equal(cw_inventory(session->model, NULL, NULL)->total.count,
			 table.row_count + tally_of(session, "java.lang.Class").count);
	assert_sound(session);

	struct table summary = table_run(session, "summary");
	assert_string_equal(table_lookup(&summary, "key", "runtime", "value"), "phd");
	assert_string_equal(table_lookup(&summary, "key", "layout", "value"), layout);
	assert_int_equal(cw_class_named(session->model, "java.lang.String[]")->loader->role, CW_LOADER_BOOTSTRAP);
	table_deinit(&summary);
	table_deinit(&table);
	cw_close(session);
}

static void stored_files_equal_their_tables(void **state)
{
	(void)state;
	equals_its_table("ibm-java6-x86", "12,4,8,16", false);
	equals_its_table("ibm-java7-x64", "4,4,8,8", false);
	equals_its_table("ibm-java8-x64", "4,4,8,8", true);
}

static void assert_assumed_roots(struct cw_session *session)
{
	const struct cw_edges *edges = cw_edges(session->model, NULL, NULL);
	uint64_t count = 0, retained = 0, threads = 0;
	CW_EACH (root, &edges->roots) {
		if (root->kind != CW_ROOT_ASSUMED)
			continue;
		count++;
		retained += retained_by(session, root->target);
		threads += cw_object_is(session->model, root->target, "java.lang.Thread");
	}

	/* The weak reference's node, the ring, and the node with a leaf. */
	assert_int_equal(count, 3);
	assert_int_equal(threads, 1);
	assert_int_equal(retained, 4 * MADE_NODE_SIZE + 96 + MADE_LEAF_SIZE);
}

static void retained_sizes_may_pass_4g(void **state)
{
	(void)state;
	const uint64_t gigabyte = 1 << 30, object = 0x1000, holder = 0x2000, length = 3 * gigabyte / 8;
	const uint64_t arrays[] = {4 * gigabyte, 8 * gigabyte, 12 * gigabyte}, size = 16 + 8 * length;
	struct made_phd made = {.word = 8};
	phd_start(&made);
	phd_add(&made,
		(struct phd_object){.addr = holder, .class = object, .references = arrays, .reference_count = 3});
	for (size_t i = 0; i < CW_COUNT(arrays); i++)
		phd_add(&made, (struct phd_object){.addr = arrays[i], .element = 'J', .length = length, .size = size});
	phd_add(&made, (struct phd_object){.addr = object, .size = 32, .name = "java/lang/Object"});
	phd_finish(&made);

	struct cw_session *session = open_made(&made, made.bytes.length, NULL);
	assert_int_equal(retained_by(session, holder), 32 + 3 * size);
	struct table suspects = table_run(session, "leaks");
	assert_int_equal(table_number(&suspects, 0, "retained"), 32 + 3 * size);
	table_deinit(&suspects);
	cw_close(session);
	cw_text_deinit(&made.bytes);
}

static void a_made_heap_has_its_known_answers(void **state)
{
	(void)state;
	for (unsigned word = 4; word <= 8; word += 4) {
		struct made_phd made = {.word = word};
		make_phd(&made, NODES);
		struct cw_session *session = open_made(&made, made.bytes.length, NULL);
		assert_int_equal(cw_inventory(session->model, NULL, NULL)->total.count, 3 * NODES + OTHER_OBJECTS);
		assert_sound(session);
		assert_assumed_roots(session);

		struct table arrays = table_run(session, "objects Node[]");
		assert_int_equal(retained_by(session, table_number(&arrays, 0, "address")),
				 8 + NODES * (8 + MADE_NODE_SIZE + MADE_LEAF_SIZE + MADE_BYTES_SIZE));
		struct table elements = table_run(session, "object %s", table_get(&arrays, 0, "address"));
		assert_int_equal(elements.row_count, NODES);
		assert_true(table_number(&elements, 0, "value") < table_number(&elements, 1, "value"));
		assert_contains(error_of(session, "threads").message, "no field names, values or threads");
		table_deinit(&elements);
		table_deinit(&arrays);
		cw_close(session);

		session = open_made(&made, made.bytes.length, "4,4");
		assert_int_equal(tally_of(session, "Leaf").bytes, (NODES + 1) * 16);
		cw_close(session);
		cw_text_deinit(&made.bytes);
	}
}

static void a_cut_off_file_serves_its_objects(void **state)
{
	(void)state;
	struct made_phd made = {.word = 8};
	make_phd(&made, NODES);
	const size_t cuts[] = {made.bytes.length - 1, made.classes_at + 100, made.classes_at, made.classes_at / 2};
	for (size_t i = 0; i < CW_COUNT(cuts); i++) {
		struct cw_session *session = open_made(&made, cuts[i], NULL);
		assert_int_equal(status_of(session, "histogram"), CW_PARTIAL);
		assert_int_equal(status_of(session, "leaks"), CW_PARTIAL);
		assert_in_range(tally_of(session, "byte[]").count, cuts[i] < made.classes_at ? NODES / 2 : NODES,
				NODES);
		cw_close(session);
	}
	cw_text_deinit(&made.bytes);
}

/* The addresses and the class cache are both lost there, and must be found again. */
static void reading_goes_on_after_damage(void **state)
{
	(void)state;
	for (uint64_t round = 1; round <= 12; round++) {
		struct made_phd made = {.word = round % 2 ? 8 : 4};
		make_phd(&made, NODES);
		uint64_t seed = round;
		memset(made.bytes.bytes + 200 + random_next(&seed) % (made.classes_at / 2), round % 3 ? 0 : 0xff, 100);

		struct cw_session *session = open_made(&made, made.bytes.length, NULL);
		assert_int_equal(status_of(session, "histogram"), CW_PARTIAL);
		assert_in_range(tally_of(session, "byte[]").count, NODES - 40, NODES);
		assert_in_range(tally_of(session, "Node").count, NODES * 9 / 10, NODES + 4);
		assert_in_range(tally_of(session, "Leaf").count, NODES * 9 / 10, NODES + 1);
		assert_int_equal(tally_of(session, "java.lang.Thread").count, 1);

		struct table arrays = table_run(session, "objects Node[]");
		assert_true(retained_by(session, table_number(&arrays, 0, "address")) > (uint64_t)NODES * 68);
		table_deinit(&arrays);
		cw_close(session);
		cw_text_deinit(&made.bytes);
	}
}

static void a_changed_distance_is_noticed(void **state)
{
	(void)state;
	struct made_phd made = {.word = 8};
	make_phd(&made, NODES);
	static const char leaf_after_bytes[] = {20, 0, 0, 0, MADE_BYTES_SIZE / 4};
	char *found = memmem(made.bytes.bytes + 1000, 1000, leaf_after_bytes, sizeof leaf_after_bytes);
	assert_non_null(found);
	found[-1] += 2;

	struct cw_session *session = open_made(&made, made.bytes.length, NULL);
	assert_int_equal(status_of(session, "histogram"), CW_PARTIAL);
	assert_int_equal(tally_of(session, "Node").count, NODES + 4);
	cw_close(session);
	cw_text_deinit(&made.bytes);
}

struct copier {
	struct made_phd made;
	struct cw_edge_reader reader;
	cw_addresses references;
};

static void add_member(void *references, const struct cw_edge *edge)
{
	if (edge->via == CW_VIA_MEMBER || edge->via == CW_VIA_INTERFACE)
		CW_PUSH((cw_addresses *)references, edge->target);
}

static void copy_object(struct copier *copier, const struct cw_object *object, struct phd_object record)
{
	cw_edges_of(&copier->reader, object, add_member, &copier->references);
	record.addr = object->addr;
	record.references = copier->references.items;
	record.reference_count = copier->references.count;
	record.hash = object->addr % 11 ? 0 : 5;
	phd_add(&copier->made, record);
	copier->references.count = 0;
}

static void copy_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct copier *copier = context;
	struct cw_model *model = copier->reader.edges->model;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		const struct cw_class *class = object->class;
		if (cw_class_mirrored_by(model, object->addr))
			continue;
		struct phd_object record = {
			.class = class->class_object, .element = class->element, .size = object->size};
		if (class->element) {
			record.class = class->component->class_object;
			record.length = cw_length_of(model, object, CW_IGNORE_FAULT);
		}
		copy_object(copier, object, record);
	}
}

static void add_internal_name(const struct cw_class *class, struct cw_text *name)
{
	bool is_of_instances = class->element == 'L' && !class->component->element;
	if (class->element) {
		cw_text_printf(name, class->element != 'L' || is_of_instances ? "[%c" : "[", class->element);
		if (class->element == 'L')
			add_internal_name(class->component, name);
		cw_text_add(name, is_of_instances ? ";" : "");
		return;
	}
	for (const char *at = class->name; *at; at++)
		cw_text_add_repeated(name, *at == '.' ? '/' : *at, 1);
}

static void copy_class(struct copier *copier, const struct cw_class *class)
{
	struct cw_object object;
	if (class->flags & CW_CLASS_OBSOLETE ||
	    !cw_object_at(copier->reader.edges->model, class->class_object, &object, CW_IGNORE_FAULT))
		return;

	struct cw_text name = {0};
	add_internal_name(class, &name);
	CW_PUSH(&copier->references, (class->keeper ? class->keeper : class->loader)->object);
	copy_object(copier, &object,
		    (struct phd_object){.class = class->super ? class->super->class_object : 0,
					.size = class->instance_size,
					.name = name.bytes});
	cw_text_deinit(&name);
}

static struct cw_session *open_copy(struct cw_model *model)
{
	struct copier copier = {.made.word = 8, .reader.edges = cw_edges(model, NULL, NULL)};
	const struct cw_inventory *inventory = cw_inventory(model, NULL, NULL);
	phd_start(&copier.made);
	for (size_t i = 0; i < inventory->chunks.count; i++)
		cw_inventory_walk(inventory, i, copy_batch, &copier);
	for (size_t i = cw_classes(model)->count; i--;)
		copy_class(&copier, cw_classes(model)->list[i]);
	phd_finish(&copier.made);

	struct cw_session *session = open_made(&copier.made, copier.made.bytes.length, "4,4");
	cw_text_deinit(&copier.made.bytes);
	cw_edge_reader_deinit(&copier.reader);
	CW_VECTOR_DEINIT(&copier.references);
	return session;
}

/* An instance that was hashed and then moved has grown by a word, which PHD does not record. */
static void assert_same_class(struct cw_session *core, struct cw_session *copy, const struct cw_class *class)
{
	const struct cw_class *twin = cw_class_at(cw_classes(copy->model), class->class_object);
	assert_non_null(twin);
	assert_string_equal(twin->name, class->name);
	assert_int_equal(twin->loader->object, class->loader->object);
	assert_int_equal(twin->loader->role, class->loader->role);
	assert_int_equal(twin->referent, class->referent);

	struct cw_tally wanted = cw_inventory(core->model, NULL, NULL)->by_class[class->index];
	struct cw_tally found = cw_inventory(copy->model, NULL, NULL)->by_class[twin->index];
	assert_int_equal(found.count, wanted.count);
	assert_in_range(wanted.bytes, found.bytes, found.bytes + (class->element ? 0 : 8 * found.count));
}

static void agrees_with_core(const char *dump)
{
	struct cw_session *core = stored_session(dump), *copy = open_copy(core->model);
	const struct cw_classes *classes = cw_classes(core->model);
	for (size_t i = 0; i < classes->count; i++)
		if (!(classes->list[i]->flags & CW_CLASS_OBSOLETE))
			assert_same_class(core, copy, classes->list[i]);
	assert_sound(copy);

	/* Not Zoo.chain, since a frame holds a part of it too. */
	static const char *const fields[] = {"animals", "leak", "customers"};
	for (size_t i = 0; i < CW_COUNT(fields); i++) {
		uint64_t addr = cw_static_get(core->model, "Zoo", fields[i], CW_IGNORE_FAULT);
		assert_int_equal(retained_by(copy, addr), retained_by(core, addr));
	}
	cw_close(copy);
}

static void a_copy_of_a_core_agrees_with_it(void **state)
{
	(void)state;
	agrees_with_core("gencon");
	agrees_with_core("balanced-arraylets");
}

static const char *exhausted_in_copy_of(const char *dump)
{
	struct cw_session *copy = open_copy(stored_session(dump)->model);
	struct table summary = table_run(copy, "summary --full");
	const char *exhausted = text_of("%s", table_lookup(&summary, "key", "exhausted", "value"));
	table_deinit(&summary);
	cw_close(copy);
	return exhausted;
}

static void a_thrown_error_is_told_from_the_spare_ones(void **state)
{
	(void)state;
	assert_string_equal(exhausted_in_copy_of("oom"), "heap");
	assert_string_equal(exhausted_in_copy_of("gencon"), "");
}

static void growth_is_found_without_field_names(void **state)
{
	(void)state;
	struct made_phd before = {.word = 8}, after = {.word = 8};
	make_phd(&before, NODES / 3);
	make_phd(&after, NODES);
	struct cw_session *session = open_made(&after, after.bytes.length, NULL);
	assert_true(cw_session_set_baseline(
		session, save(scratch_path("before.phd"), before.bytes.bytes, before.bytes.length), NULL));

	struct table table = table_run(session, "growth --by holder");
	assert_string_equal(table_get(&table, 0, "name"), "Main > Node[] > Node");
	uint64_t each = MADE_NODE_SIZE + MADE_LEAF_SIZE + MADE_BYTES_SIZE, added = NODES - NODES / 3;
	assert_in_range(strtoull(table_get(&table, 0, "growth"), NULL, 10), added * each, added * (each + 8));
	assert_null(cw_run(session, "growth --by thread", NULL));

	table_deinit(&table);
	cw_close(session);
	cw_text_deinit(&before.bytes);
	cw_text_deinit(&after.bytes);
}

int main(int count, char **arguments)
{
	if (getenv("PHD_KEEP") && getenv("PHD_NODES")) {
		struct made_phd made = {.word = 8};
		make_phd(&made, strtoull(getenv("PHD_NODES"), NULL, 10));
		save(getenv("PHD_KEEP"), made.bytes.bytes, made.bytes.length);
		cw_text_deinit(&made.bytes);
		return 0;
	}

	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stored_files_equal_their_tables),
		cmocka_unit_test(a_made_heap_has_its_known_answers),
		cmocka_unit_test(retained_sizes_may_pass_4g),
		cmocka_unit_test(growth_is_found_without_field_names),
		cmocka_unit_test(a_cut_off_file_serves_its_objects),
		cmocka_unit_test(reading_goes_on_after_damage),
		cmocka_unit_test(a_changed_distance_is_noticed),
		cmocka_unit_test(a_copy_of_a_core_agrees_with_it),
		cmocka_unit_test(a_thrown_error_is_told_from_the_spare_ones),
	};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * What Zoo's source says, asked of both VMs in the same words. A core is a stored dump, hotspot-core's arguments,
 * or the path of one of HotSpot's.
 */
#include <inttypes.h>

#include "base/scope.h"
#include "support/patient.h"
#include "support/support.h"
#include "vm/objects.h"

static const char *core;

static struct cw_session *open_core(const char *name)
{
	if (*name == '/')
		core = name;
	else
		core = strchr(name, ' ') ? tool_output("hotspot-core %s", name) : stored_file(name, "core");
	return session_of(core);
}

/* A cell of the row whose `key_column` is `key`; or, with no `key_column`, of the first row. */
static const char *ask(const char *command, const char *key_column, const char *key, const char *column)
{
	struct table table = table_run(session_of(core), "%s", command);
	const char *cell = text_of("%s", key_column ? table_lookup(&table, key_column, key, column)
						    : table_get(&table, 0, column));
	table_deinit(&table);
	return cell;
}

static size_t count_rows(const char *command, const char *column, const char *part)
{
	struct table table = table_run(session_of(core), "%s", command);
	size_t count = 0;
	assert_int_equal(table.status, CW_OK);
	for (size_t i = 0; i < table.row_count; i++)
		count += !column || strstr(table_get(&table, i, column), part);
	table_deinit(&table);
	return count;
}

static const char *sample(const char *key, const char *column)
{
	return ask("object Zoo.samples --items", "field", text_of("\"%s\"", key), column);
}

static void check_values(void)
{
	static const char *const previews[][2] = {{"latin1", "\"naïve\""},
						  {"utf16", "\"日本語 😀\""},
						  {"ints", "int[3] {1, 2, 3}"},
						  {"floats", "float[2] {0.5, NaN}"},
						  {"no-ints", "int[0]"},
						  {"grid", "String[2][]"},
						  {"tree", "TreeMap, 1 entry  {k=1}"},
						  {"linked", "LinkedList, 3 items  [1, 2, 3]"},
						  {"accent", "Zoo$Café  name=\"crème\""},
						  {"error", "IllegalStateException \"kept for later\""}};
	static const char *const scalars[][2] = {{"z", "true"}, {"b", "-2"},	    {"c", "937"},
						 {"s", "-300"}, {"i", "305419896"}, {"j", "1234605616436508552"},
						 {"f", "2.5"},	{"none", "0x0"}};
	for (size_t i = 0; i < CW_COUNT(previews); i++)
		assert_string_equal(sample(previews[i][0], "preview"), previews[i][1]);
	for (size_t i = 0; i < CW_COUNT(scalars); i++)
		assert_string_equal(
			ask(text_of("object %s", sample("scalars", "value")), "field", scalars[i][0], "value"),
			scalars[i][1]);
	assert_string_equal(ask(text_of("print %s[699999]", sample("large", "value")), NULL, NULL, "value"), "3");
	assert_string_equal(ask(text_of("string %s[399999]", sample("wide", "value")), NULL, NULL, "value"), "last");
	assert_string_equal(ask("object Zoo.animals[1000]", "field", "diet", "preview"), "Zoo$Diet.MEAT");
	assert_string_equal(ask("statics Zoo$Codes", "field", "BIG", "value"), "1099511627776");
	assert_int_equal(count_rows("object Zoo.leak --items", "field", "session-"), 5000);
	assert_int_equal(count_rows("object Zoo.customers --items", NULL, NULL), 100);
	assert_int_equal(count_rows("classes Zoo$Plugin", "loader", "PluginLoader"), 2);
}

static void check_threads(void)
{
	assert_int_equal(count_rows("stack deep", "method", "recurse"), 301);
	assert_string_equal(ask("stack hot", "method", "hotOuter", "compiled"), "true");
	assert_string_equal(ask("stack hot", "method", "hotOuter", "line"), "157");
	assert_true(count_rows("slots hot", "preview", "OnlyInCompiledFrame"));
	assert_string_equal(ask("slots sleeper", "name", "mine", "preview"), "Zoo$OnlyOnStack");
}

static void check_locks(bool is_modern)
{
	assert_int_equal(count_rows("deadlocks", NULL, NULL), 4);
	assert_string_equal(ask("deadlocks", "name", "deadlock-left", "held_by"), "deadlock-right");
	assert_string_equal(ask("deadlocks", "name", "juc-up", "held_by"), "juc-down");
	assert_string_equal(ask("locks", "owner", "deadlock-left", "waiters"), "deadlock-right");
	assert_string_equal(ask("threads", "name", "waiter", "state"), "waiting");

	/* A VM with no continuations gives each virtual thread a thread of the system's, like any other. */
	bool are_bound = is_modern && count_rows("flags VMContinuations", "value", "false");
	assert_int_equal(count_rows("threads", "virtual", "true"), is_modern && !are_bound ? 20 : 0);
}

static void check_retention(bool is_modern)
{
	static const char *const counts[][2] = {{"Zoo$Cat", "1000"},
						{"Zoo$Dog", "500"},
						{"Zoo$Link", "100000"},
						{"Zoo$Session", "5000"},
						{"Zoo$Order", "2000"}};
	static const char *const in_frames[][2] = {{"Zoo$OnlyOnStack", "sleeper"},
						   {"Zoo$OnlyInCompiledFrame", "thread hot"},
						   {"Modern$OnlyOnVirtualStack", "thread virtual-"}};
	for (size_t i = 0; i < CW_COUNT(counts); i++)
		assert_string_equal(ask("histogram --retained", "name", counts[i][0], "live"), counts[i][1]);
	for (size_t i = 0; i < (is_modern ? 3 : 2); i++)
		assert_contains(ask(text_of("path %s", ask(text_of("paths %s", in_frames[i][0]), "name",
							   in_frames[i][0], "example")),
				    NULL, NULL, "via"),
				in_frames[i][1]);
	assert_true(strtoull(ask("dominators Zoo", "address", ask("print Zoo.leak", NULL, NULL, "value"), "retained"),
			     NULL, 10) > 5000 * 1016);
	assert_string_equal(ask("referrers Zoo.leak", "kind", "static", "via"), "static leak");
	assert_int_equal(count_rows("check", NULL, NULL), 0);
	struct cw_runtime *runtime = &session_of(core)->runtime;
	uint64_t end = cw_static_get(runtime->model, "Zoo", "chain", CW_IGNORE_FAULT);
	for (uint64_t next; (next = cw_object_get(runtime->model, end, "next", CW_IGNORE_FAULT));)
		end = next;
	assert_int_equal(count_rows(text_of("path 0x%" PRIx64, end), "name", "Zoo$Link"), 100000);
}

static void check_classes_and_roots(bool is_hotspot)
{
	const struct cw_classes *classes = cw_classes(session_of(core)->runtime.model);
	for (size_t i = 0; is_hotspot && i < classes->count; i++)
		if (classes->list[i]->component)
			assert_ptr_equal(classes->list[i]->loader, classes->list[i]->component->loader);

	/* No two classes share a mirror, as a replaced version or a second Klass of one class would. */
	struct cw_table mirrors = {0};
	for (size_t i = 0; i < classes->count; i++)
		assert_true(!classes->list[i]->class_object ||
			    cw_table_visit(&mirrors, classes->list[i]->class_object));
	cw_table_deinit(&mirrors);

	assert_true(count_rows("roots", "kind", "compiled-code") || !is_hotspot);
	assert_true(count_rows("roots", "kind", "string-table"));
}

static FILE *open_beside(const char *name)
{
	FILE *stream = fopen(text_of("%.*s%s", (int)(cw_base_name(core) - core), core, name), "r");
	assert_non_null(stream);
	return stream;
}

/* Instances by the name of their class. Several classes may have one name. */
struct tally {
	uint64_t count, bytes;
};
struct tallies {
	struct tally jcmd, live, all;
};

/* Without the suffix of a hidden or anonymous class, which only jcmd has before JDK 15. */
static struct tallies *tallies_for(struct cw_name_table *by_name, const char *name, struct cw_arena *arena)
{
	const char *suffix = name + strcspn(name, "/");
	const char *key = cw_arena_format(arena, "%.*s%s", (int)(suffix - name), name, suffix + strcspn(suffix, "["));

	if (!cw_name_table_get(by_name, key))
		cw_name_table_put(by_name, key, cw_arena_alloc(arena, 1, sizeof(struct tallies)));
	return cw_name_table_get(by_name, key);
}

static void add_to(struct tally *tally, uint64_t count, uint64_t bytes)
{
	tally->count += count;
	tally->bytes += bytes;
}

/* Lines such as "   1:   100000   2400000  [Ljava.lang.String; (java.base@17)". */
static void read_jcmd_histogram(struct cw_name_table *by_name, struct cw_arena *arena)
{
	FILE *stream = open_beside("histogram.txt");

	for (char line[1024], *rest; fgets(line, sizeof line, stream);) {
		if (!strtoull(line, &rest, 10) || !cw_starts_with(rest, ": "))
			continue;
		uint64_t count = strtoull(rest + 1, &rest, 10);
		uint64_t bytes = strtoull(rest, &rest, 10);
		rest += strspn(rest, " ");
		rest[strcspn(rest, " /\n")] = '\0';

		CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
		cw_type_name_from_internal(&name, rest);
		add_to(&tallies_for(by_name, cw_text_string(&name), arena)->jcmd, count, bytes);
	}
	fclose(stream);
}

/* jcmd counts the collector's fillers among these, and they are not live. */
static bool may_be_filler(const char *name)
{
	return strcmp(name, "int[]") == 0 || strcmp(name, "java.lang.Object") == 0 ||
	       cw_starts_with(name, "jdk.internal.vm.Filler");
}

/* What survived jcmd's collection must be live, and nothing else: this holds our roots and edges to the VM's own. */
static void check_histogram_against_jcmd(void)
{
	struct cw_name_table by_name = {0};
	struct cw_arena arena = {0};
	struct table ours = table_run(session_of(core), "histogram --retained");
	assert_int_equal(ours.status, CW_OK);

	read_jcmd_histogram(&by_name, &arena);
	assert_true(by_name.count > 250);
	for (size_t i = 0; i < ours.row_count; i++) {
		struct tallies *tallies = tallies_for(&by_name, table_get(&ours, i, "name"), &arena);
		add_to(&tallies->live, table_number(&ours, i, "live"), table_number(&ours, i, "live_bytes"));
		add_to(&tallies->all, table_number(&ours, i, "count"), table_number(&ours, i, "bytes"));
	}

	size_t differences = 0;
	for (size_t i = 0; i < by_name.capacity; i++) {
		const char *name = by_name.entries[i].name;
		const struct tallies *tallies = by_name.entries[i].value;
		if (!name || memcmp(&tallies->live, &tallies->jcmd, sizeof(struct tally)) == 0)
			continue;
		if (may_be_filler(name) && tallies->live.count < tallies->jcmd.count)
			continue;

		print_message("%s: jcmd has %" PRIu64 " in %" PRIu64 " bytes; we have %" PRIu64 " live in %" PRIu64
			      ", of %" PRIu64 "\n",
			      name, tallies->jcmd.count, tallies->jcmd.bytes, tallies->live.count, tallies->live.bytes,
			      tallies->all.count);
		differences++;
	}

	table_deinit(&ours);
	cw_name_table_deinit(&by_name);
	cw_arena_deinit(&arena);
	assert_int_equal(differences, 0);
}

/* Our frames of the thread whose quoted name starts the line. The VM's own threads have none. */
static size_t first_frame_of(const char *line, const struct table *threads, const struct table *frames)
{
	size_t thread = table_find(threads, "name", text_of("%.*s", (int)strcspn(line + 1, "\""), line + 1));

	if (thread == threads->row_count)
		return frames->row_count;
	return table_find(frames, "thread", table_get(threads, thread, "thread"));
}

/* Every frame of every thread, and no more of ours. */
static void check_stacks_against_jcmd(void)
{
	struct table threads = table_run(session_of(core), "threads");
	struct table frames = table_run(session_of(core), "stack");
	assert_int_equal(frames.status, CW_OK);

	FILE *stream = open_beside("threads.txt");
	size_t compared = 0, row = frames.row_count;
	const char *thread = "";
	for (char line[1024]; fgets(line, sizeof line, stream) && !cw_starts_with(line, "Found");) {
		bool has_more = row < frames.row_count && strcmp(table_get(&frames, row, "thread"), thread) == 0;
		if (line[0] == '\n' && has_more)
			fail_msg("jcmd has no frame of %s", table_get(&frames, row, "method"));
		if (line[0] == '"') {
			row = first_frame_of(line, &threads, &frames);
			thread = row < frames.row_count ? table_get(&frames, row, "thread") : "";
		}
		if (!cw_starts_with(line, "\tat "))
			continue;

		if (!has_more)
			fail_msg("we have no frame%s", line);
		const char *class = table_get(&frames, row, "class");
		assert_contains(line, text_of("at %.*s", (int)strcspn(class, "/"), class));
		assert_contains(line, text_of(".%s(", table_get(&frames, row, "method")));
		if (strchr(line, ':'))
			assert_contains(line, text_of(":%s)", table_get(&frames, row, "line")));
		row++;
		compared++;
	}

	fclose(stream);
	table_deinit(&threads);
	table_deinit(&frames);
	assert_true(compared > 330);
}

static void reads_as_its_source_says(void **state)
{
	bool is_modern = cw_class_named(open_core(*state)->runtime.model, "Modern");
	assert_int_equal(session_of(core)->runtime.damage.count, 0);
	check_values();
	check_threads();
	check_locks(is_modern);
	check_retention(is_modern);
	check_classes_and_roots(strpbrk(*state, " /"));
	if (strstr(*state, "idle")) {
		check_histogram_against_jcmd();
		check_stacks_against_jcmd();
	}
}

static void garbage_is_dead(void **state)
{
	open_core(*state);
	assert_string_equal(ask("histogram --retained", "name", "Zoo$Garbage", "dead"), "2000");
	assert_int_equal(
		count_rows(text_of("path %s --weak", ask("objects Zoo$Garbage", NULL, NULL, "address")), NULL, NULL),
		0);
	assert_string_equal(ask("histogram --retained", "name", "Zoo$WeaklyHeld", "live"), "1");
	static const char *const strengths[] = {"soft", "weak"};
	for (size_t i = 0; i < CW_COUNT(strengths); i++) {
		assert_int_equal(count_rows(text_of("path %s.referent", sample(strengths[i], "value")), NULL, NULL), 0);
		assert_int_equal(count_rows(text_of("path %s.referent --weak", sample(strengths[i], "value")), "via",
					    strengths[i]),
				 1);
	}
}

static void has_the_right_verdict(void **state)
{
	const char *reason = strstr(*state, "crash") ? "crash" : strstr(*state, "oom") ? "out-of-memory" : "requested";
	open_core(*state);
	assert_string_equal(ask("summary", "key", "reason", "value"), reason);
	assert_string_equal(ask("summary", "key", "fault_address", "value"), *reason == 'c' ? "0xbad" : "");
	assert_string_equal(ask("summary", "key", "signal", "value"), *reason == 'c' ? "11" : "");
	if (!strstr(*state, "idle") && !strstr(*state, "gcore"))
		assert_string_equal(ask("summary", "key", "thread", "value"), "main");
	if (*reason == 'o') {
		assert_contains(ask("leaks", NULL, NULL, "held_by"), "static Zoo.leak");
		assert_contains(ask("summary", "key", "suspect", "value"), "static Zoo.leak");
	}
}

static void check_finds_planted_faults(void **state)
{
	struct cw_runtime *runtime = &open_core(*state)->runtime;
	struct patient patient;
	struct cw_object object;
	struct cw_array array;
	assert_true(patient_admit(&patient, core));
	uint64_t cat = strtoull(ask("print Zoo.animals[500]", NULL, NULL, "value"), NULL, 16),
		 slot = strtoull(ask("print &Zoo.animals[500].friend", NULL, NULL, "value"), NULL, 16);
	assert_true(
		cw_array_at(runtime, strtoull(sample("ints", "value"), NULL, 16), &object, &array, CW_IGNORE_FAULT));
	uint64_t class_at =
		cat + cw_class_field(runtime->model, cw_object_class(runtime->model, cat), "<class>")->offset;
	/* Where, what, and the finding's address. */
	const uint64_t faults[][3] = {{class_at, 0x7ffffff0, cat},
				      {slot, cw_read_uint(runtime->dump, slot, 4, CW_IGNORE_FAULT) + 8, slot},
				      {slot, 0x1000, slot},
				      {array.length_at, 0x10000000, object.addr},
				      {array.length_at, 9, object.addr}};
	for (size_t i = 0; i < CW_COUNT(faults); i++) {
		patient_write(&patient, faults[i][0], &(uint32_t){faults[i][1]}, 4);
		struct cw_session *session = cw_open(patient.path, NULL, NULL);
		struct table findings = table_run(session, "check");
		assert_int_equal(findings.status, CW_PARTIAL);
		if (table_find(&findings, "address", text_of("0x%" PRIx64, faults[i][2])) == findings.row_count)
			fail_msg("fault %zu is not found at its address; the first finding: %s", i,
				 table_get(&findings, 0, "problem"));
		table_deinit(&findings);
		cw_close(session);
		patient_mend(&patient);
	}
	patient_discharge(&patient);
}

static void every_link_leads_somewhere(void **state)
{
	static const char *const pages[] = {"summary",
					    "threads",
					    "stack hot --native",
					    "slots hot",
					    "locks",
					    "class Zoo",
					    "object Zoo.samples",
					    "regions",
					    "histogram",
					    "dominators",
					    "leaks",
					    "referrers Zoo.leak --raw",
					    "path Zoo.leak",
					    "ramclass Zoo$Cat",
					    "romclass Zoo$Cat",
					    "methods Zoo$Codes",
					    "maps",
					    "modules",
					    "loaders",
					    "flags",
					    "memory",
					    "roots"};
	struct cw_session *session = open_core(*state);
	for (size_t i = 0; i < CW_COUNT(pages); i++) {
		struct cw_error error;
		struct cw_page *page = cw_command_run(session, pages[i], true, NULL, &error);
		assert_non_null(page);
		for (uint64_t k = 0, count = cw_page_row_count(page); k < count; k += 1 + count / 30) {
			const char *link = cw_page_row(page, k)->link;
			struct cw_page *next = link ? cw_command_run(session, link, true, NULL, &error) : NULL;
			if (link && !next && !strstr(error.message, "unmapped"))
				fail_msg("%s leads to %s: %s", pages[i], link, error.message);
			cw_page_destroy(next);
		}
		cw_page_destroy(page);
	}
}

#define ON(test, dump)                                                                                                 \
	{                                                                                                              \
#test " " dump, test, NULL, NULL, dump                                                                 \
	}
#define ZOO(dump) ON(reads_as_its_source_says, dump)

static int test_idle_core(char *path)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(reads_as_its_source_says, path),
					   cmocka_unit_test_prestate(every_link_leads_somewhere, path)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* An argument such as "* 25 Z *" picks tests by name. One that is a whole path is an idle core from foreign-core. */
int main(int argc, char **argv)
{
	if (argc > 1 && argv[1][0] == '/')
		return test_idle_core(argv[1]);

	const struct CMUnitTest tests[] = {
		ZOO("gencon"),
		ON(garbage_is_dead, "gencon"),
		ON(has_the_right_verdict, "gencon"),
		ON(check_finds_planted_faults, "gencon"),
		ON(every_link_leads_somewhere, "gencon"),
		ZOO("balanced"),
		ZOO("balanced-arraylets"),
		ZOO("metronome"),
		ZOO("optthruput-full"),
		ZOO("gencon-0.42"),
		ZOO("gcore"),
		ON(has_the_right_verdict, "gcore"),
		ON(has_the_right_verdict, "crash"),
		ON(has_the_right_verdict, "oom"),
		ZOO("local G1 idle"),
		ON(has_the_right_verdict, "local G1 idle"),
		ON(check_finds_planted_faults, "local G1 idle"),
		ON(every_link_leads_somewhere, "local G1 idle"),
		ON(garbage_is_dead, "local G1 uncollected"),
		ON(has_the_right_verdict, "local G1 crash"),
		ON(has_the_right_verdict, "local G1 oom"),
		ZOO("local Serial idle"),
		ZOO("local Shenandoah idle"),
		ZOO("local OldZ idle"),
		ZOO("8 Parallel idle"),
		ZOO("8 ConcMarkSweep idle"),
		ON(has_the_right_verdict, "8 Parallel crash"),
		ZOO("25 G1+compact idle"),
		ZOO("25 Z idle"),
	};
	const struct CMUnitTest matrix[] = {
		ZOO("8 Serial idle"),
		ZOO("8 G1 idle"),
		ZOO("11 Serial idle"),
		ZOO("11 Parallel idle"),
		ZOO("11 ConcMarkSweep idle"),
		ZOO("11 G1 idle"),
		ZOO("11 Epsilon uncollected"),
		ZOO("17 Parallel idle"),
		ZOO("17 Epsilon uncollected"),
		ZOO("21 Serial idle"),
		ZOO("21 Parallel idle"),
		ZOO("21 G1 idle"),
		ZOO("21 G1+narrow idle"),
		ZOO("21 Shenandoah idle"),
		ZOO("21 Z idle"),
		ZOO("21 OldZ idle"),
		ZOO("21 Epsilon uncollected"),
		ZOO("25 Serial idle"),
		ZOO("25 Parallel idle"),
		ZOO("25 G1 idle"),
		ZOO("25 G1+full idle"),
		ZOO("25 Shenandoah idle"),
		ZOO("25 Epsilon uncollected"),
		ZOO("26 Serial idle"),
		ZOO("26 Parallel idle"),
		ZOO("26 G1 idle"),
		ZOO("26 Shenandoah idle"),
		ZOO("26 Z idle"),
		ZOO("26 Epsilon uncollected"),
		ZOO("27 Serial idle"),
		ZOO("27 Parallel idle"),
		ZOO("27 G1 idle"),
		ZOO("27 Shenandoah idle"),
		ZOO("27 Z idle"),
		ZOO("27 Epsilon uncollected"),
		ZOO("28 Serial idle"),
		ZOO("28 Parallel idle"),
		ZOO("28 G1 idle"),
		ZOO("28 Shenandoah idle"),
		ZOO("28 Z idle"),
		ON(has_the_right_verdict, "27 G1 crash"),
		ON(has_the_right_verdict, "27 G1 oom"),
		ON(garbage_is_dead, "25 G1 uncollected"),
		ON(has_the_right_verdict, "25 G1 crash"),
		ON(has_the_right_verdict, "25 G1 oom"),
	};
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL) +
	       (getenv("ZOO_MATRIX") ? cmocka_run_group_tests(matrix, NULL, NULL) : 0);
}

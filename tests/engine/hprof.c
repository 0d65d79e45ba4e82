/* HPROF files that are made here: each dialect, each way to break one, and the cache. Real ones are in heap_dumps.sh.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyses/graph/dominators.h"
#include "base/scope.h"
#include "dump/cache.h"
#include "dump/index_cache.h"
#include "support/made_hprof.h"
#include "support/support.h"

static const char *save(const struct cw_text *bytes, size_t length)
{
	static const char *path;
	path = path ? path : scratch_path("made.hprof");
	FILE *stream = fopen(path, "w");
	assert_int_equal(fwrite(bytes->bytes, 1, length, stream), length);
	assert_int_equal(fclose(stream), 0);
	return path;
}

static struct cw_session *open_with(const char *path, const char *const *settings)
{
	struct cw_error error = {0};
	struct cw_session *session = cw_open(path, settings, &error);
	if (!session)
		fail_msg("%s", error.message);
	return session;
}

static struct cw_session *open_made(const struct made_hprof *made)
{
	return open_with(save(&made->bytes, made->bytes.length), NULL);
}

static void assert_cell(struct cw_session *session, const char *command, size_t row, const char *column,
			const char *expected)
{
	CW_SCOPED(table_deinit) struct table table = table_run(session, "%s", command);
	assert_int_equal(table.status, CW_OK);
	assert_string_equal(table_get(&table, row, column), expected);
}

static void assert_summary(struct cw_session *session, const char *key, const char *part)
{
	CW_SCOPED(table_deinit) struct table summary = table_run(session, "summary");
	assert_contains(table_lookup(&summary, "key", key, "value"), part);
}

static uint64_t count_nodes(struct cw_session *session, enum cw_status status)
{
	CW_SCOPED(table_deinit) struct table histogram = table_run(session, "histogram Node");
	assert_int_equal(histogram.status, status);
	return histogram.row_count ? table_number(&histogram, 0, "count") : 0;
}

static void assert_is_whole(struct cw_session *session, const struct made_hprof *made)
{
	assert_int_equal(count_nodes(session, CW_OK), made->nodes + 1);
	assert_cell(session, "string Main.text", 0, "value", "héllo");
	assert_cell(session, "print Main.list.next.next.number", 0, "value", "2");
	assert_cell(session, "stack main", 0, "line", "42");
	assert_cell(session, "slots main", 0, "preview", "int[3] {-1, -2, -3}");
	assert_cell(session, "histogram Node --retained", 0, "dead", "1");

	CW_SCOPED(table_deinit) struct table tree = table_run(session, "dominators Main.list");
	assert_int_equal(tree.status, CW_OK);
	assert_int_equal(table_number(&tree, 0, "retained"), (made->nodes - 1) * table_number(&tree, 0, "size"));

	CW_SCOPED(table_deinit) struct table objects = table_run(session, "objects");
	for (size_t row = 1; row < objects.row_count; row++)
		assert_true(table_number(&objects, row - 1, "address") < table_number(&objects, row, "address"));
	CW_SCOPED(table_deinit) struct table check = table_run(session, "check");
	assert_int_equal(check.row_count, 0);
}

static void test_each_dialect(void **state)
{
	(void)state;
	static const struct {
		struct made_hprof made;
		const char *layout, *basis;
	} dialects[] = {
		{{.id_size = 8}, "12,4,8,16", "inferred"},
		{{.id_size = 8, .is_reversed = true}, "12,4,8,16", "inferred"},
		{{.id_size = 4, .is_one_record = true}, "8,4,8,12", "inferred"},
		{{.id_size = 4, .is_android = true}, "8,4,8,12", ""},
		{{.id_size = 4, .ids = MADE_COUNTED}, "8,4,8,12", "a guess"},
		{{.id_size = 8, .ids = MADE_SCATTERED}, "12,4,8,16", "a guess"},
	};
	for (size_t i = 0; i < CW_COUNT(dialects); i++) {
		struct made_hprof made = dialects[i].made;
		made.nodes = 1000;
		make_hprof(&made);

		struct cw_session *session = open_made(&made);
		assert_is_whole(session, &made);
		assert_summary(session, "layout", dialects[i].layout);
		assert_summary(session, "sizes", dialects[i].basis);
		cw_close(session);
		cw_text_deinit(&made.bytes);
	}
}

static void test_layout_can_be_overridden(void **state)
{
	(void)state;
	struct made_hprof made = {.id_size = 8, .nodes = 10};
	make_hprof(&made);
	const char *path = save(&made.bytes, made.bytes.length);
	cw_text_deinit(&made.bytes);

	struct cw_session *session = open_with(path, (const char *[]){"layout", "16,8,64", NULL});
	assert_cell(session, "objects Node", 0, "size", "64");
	assert_summary(session, "layout", "16,8,64,24");
	cw_close(session);

	static const char *const bad[] = {"", "12", "12,5", "12,4,24", "12,4,8,16,1", "full"};
	for (size_t i = 0; i < CW_COUNT(bad); i++) {
		struct cw_error error = {0};
		assert_null(cw_open(path, (const char *[]){"layout", bad[i], NULL}, &error));
		assert_int_equal(error.status, CW_USAGE);
	}
}

/* A long segment is shared out at guessed places, and here most guesses fall into an array. */
static void test_entries_inside_an_array_are_not_counted(void **state)
{
	(void)state;
	struct made_hprof made = {.id_size = 8, .nodes = 150000, .decoy = 5 << 20};
	make_hprof(&made);
	struct cw_session *session = open_made(&made);
	assert_int_equal(count_nodes(session, CW_OK), made.nodes + 1);
	cw_close(session);
	cw_text_deinit(&made.bytes);
}

static void test_a_cut_anywhere_is_told(void **state)
{
	(void)state;
	struct made_hprof made = {.id_size = 4, .nodes = 5};
	make_hprof(&made);
	for (size_t length = strlen("JAVA PROFILE 1.0"); length < made.bytes.length; length += 3) {
		struct cw_error error = {0};
		struct cw_session *session = cw_open(save(&made.bytes, length), NULL, &error);
		if (!session) {
			assert_contains(error.message, "cut off within its header");
			continue;
		}

		size_t whole_nodes = length < made.nodes_at ? 0 : (length - made.nodes_at) / made.node_size;
		assert_true(count_nodes(session, CW_PARTIAL) >= CW_MIN(whole_nodes, made.nodes));
		static const char *const commands[] = {"summary", "dominators", "threads", "classes"};
		for (size_t i = 0; i < CW_COUNT(commands); i++) {
			CW_SCOPED(table_deinit) struct table table = table_run(session, "%s", commands[i]);
			assert_int_equal(table.status, CW_PARTIAL);
		}
		cw_close(session);
	}
	cw_text_deinit(&made.bytes);
}

static uint64_t nodes_after(const struct made_hprof *made, size_t at, int byte, size_t size, size_t length)
{
	CW_SCOPED(cw_text_deinit) struct cw_text copy = {0};
	cw_text_add_bytes(&copy, made->bytes.bytes, made->bytes.length);
	memset(copy.bytes + at, byte, size);

	struct cw_session *session = open_with(save(&copy, length), NULL);
	uint64_t count = count_nodes(session, CW_PARTIAL);
	cw_close(session);
	return count;
}

static void test_damage_costs_only_what_it_hits(void **state)
{
	(void)state;
	struct made_hprof made = {.id_size = 8, .nodes = 1000};
	make_hprof(&made);
	size_t middle = made.nodes_at + 500 * made.node_size, all = made.bytes.length;

	/* A tag; a class's id; ten whole entries; the header of their segment. */
	assert_int_equal(nodes_after(&made, middle, 0x77, 1, all), 1000);
	assert_int_equal(nodes_after(&made, middle + 13, 0x77, 8, all), 1000);
	assert_int_equal(nodes_after(&made, middle, 0, 10 * made.node_size, all), 991);
	assert_int_equal(nodes_after(&made, made.heap_at, 0x77, 9, all), 1001);

	/* An old VM that was stopped had not yet written the segment's length. */
	assert_int_equal(nodes_after(&made, made.heap_at + 5, 0, 4, middle + 3), 500);
	cw_text_deinit(&made.bytes);
}

static void test_the_length_of_one_record_may_have_wrapped(void **state)
{
	(void)state;
	enum { ARRAY_HEADER = 1 + 8 + 4 + 4 + 1, BYTE = 8 };
	struct made_hprof made = {.id_size = 8, .nodes = 10, .is_one_record = true};
	make_hprof(&made);
	const char *path = save(&made.bytes, made.bytes.length);

	/* One more entry of just 4 GiB, all of it a hole in the file, leaves the recorded length as it was. */
	uint32_t length = -ARRAY_HEADER;
	uint8_t array[ARRAY_HEADER] = {0x23, [5] = 0x78, [13] = length >> 24, length >> 16, length >> 8, length, BYTE};
	CW_SCOPED_DESCRIPTOR int descriptor = open(path, O_WRONLY | O_APPEND);
	assert_int_equal(write(descriptor, array, sizeof array), sizeof array);
	assert_int_equal(ftruncate(descriptor, (off_t)(made.bytes.length + (UINT64_C(1) << 32))), 0);

	struct cw_session *session = open_with(path, NULL);
	assert_is_whole(session, &made);
	assert_cell(session, "objects --from 0x78000000", 0, "size", "4294967296");
	cw_close(session);
	cw_text_deinit(&made.bytes);
}

/* Whether the dominator tree came from the cache. */
static bool is_kept(const char *path, const struct made_hprof *made)
{
	struct cw_session *session = open_with(path, NULL);
	assert_is_whole(session, made);
	bool is_loaded = cw_dominators_peek(session->model)->kept->mapping;
	cw_close(session);
	return is_loaded;
}

static void spoil(void *count, const struct cw_cache_item *item)
{
	CW_SCOPED_DESCRIPTOR int descriptor = open(text_of("%s/arrays", item->path), O_WRONLY);
	struct stat status;
	assert_int_equal(fstat(descriptor, &status), 0);
	if ((*(unsigned *)count)++ % 2)
		assert_int_equal(ftruncate(descriptor, status.st_size / 2), 0);
	else
		assert_int_equal(pwrite(descriptor, "spoilt", 6, 128), 6);
}

static void test_the_cache_is_never_stale_or_misread(void **state)
{
	(void)state;
	setenv("XDG_CACHE_HOME", scratch_path("indexes"), true);
	for (enum made_ids ids = MADE_ADDRESSES; ids <= MADE_COUNTED; ids++) {
		struct made_hprof made = {.id_size = 8, .ids = ids, .nodes = 1000, .blank = 64 << 20};
		make_hprof(&made);
		const char *path = save(&made.bytes, made.bytes.length);
		assert_false(is_kept(path, &made));
		assert_true(is_kept(path, &made));

		unsigned spoilt = 0;
		cw_cache_list(spoil, &spoilt);
		assert_true(spoilt >= 3);
		assert_false(is_kept(path, &made));
		assert_true(is_kept(path, &made));

		/* One byte changes, and the size and the time of writing stay. */
		struct stat status;
		CW_SCOPED_DESCRIPTOR int descriptor = open(path, O_WRONLY);
		assert_int_equal(fstat(descriptor, &status), 0);
		assert_int_equal(pwrite(descriptor, "w", 1, (off_t)made.nodes_at), 1);
		assert_int_equal(futimens(descriptor, (struct timespec[]){status.st_atim, status.st_mtim}), 0);
		struct cw_session *session = open_with(path, NULL);
		assert_int_equal(count_nodes(session, CW_PARTIAL), made.nodes);
		cw_close(session);

		assert_int_equal(cw_cache_trim(0), 0);
		cw_text_deinit(&made.bytes);
	}
}

static void test_a_cancelled_reading_is_taken_up_again(void **state)
{
	(void)state;
	struct made_hprof made = {.id_size = 8, .nodes = 10};
	make_hprof(&made);
	struct cw_session *session = open_made(&made);

	for (enum cw_readiness stage = CW_READY_COUNTED; stage <= CW_READY_INDEXED; stage++) {
		struct cw_error error = {0};
		assert_false(cw_model_prepare(session->model, stage, &(struct cw_job){.cancel = true}, &error));
		assert_int_equal(error.status, CW_CANCELLED);
		assert_int_equal(count_nodes(session, CW_OK), made.nodes + 1);
		assert_false(cw_model_is_ready(session->model, CW_READY_INDEXED));
	}
	assert_is_whole(session, &made);
	cw_close(session);
	cw_text_deinit(&made.bytes);
}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_dialect),
		cmocka_unit_test(test_layout_can_be_overridden),
		cmocka_unit_test(test_entries_inside_an_array_are_not_counted),
		cmocka_unit_test(test_a_cut_anywhere_is_told),
		cmocka_unit_test(test_damage_costs_only_what_it_hits),
		cmocka_unit_test(test_the_length_of_one_record_may_have_wrapped),
		cmocka_unit_test(test_the_cache_is_never_stale_or_misread),
		cmocka_unit_test(test_a_cancelled_reading_is_taken_up_again),
	};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

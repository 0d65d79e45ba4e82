/* What ran out: recursions in made traces, and OpenJ9's errors and limits. tests/incidents stages HotSpot's. */
#include "analyses/limits/errors.h"
#include "analyses/limits/gauges.h"
#include "analyses/limits/recursion.h"
#include "base/scope.h"
#include "openj9/openj9.h"
#include "support/what_if.h"

static void messages_say_what_was_lacking(void **state)
{
	(void)state;
	static const struct {
		const char *message;
		enum cw_lack lack;
	} cases[] = {
		{"Java heap space: failed reallocation of scalar replaced objects", CW_LACK_HEAP},
		{"Direct buffer memory", CW_LACK_DIRECT_MEMORY},
		{"Cannot reserve 8 bytes of direct buffer memory (allocated: 1, limit: 2)", CW_LACK_DIRECT_MEMORY},
		{"unable to create new native thread", CW_LACK_THREADS},
		{"unable to create native thread: possibly out of memory or process/resource limits reached",
		 CW_LACK_THREADS},
		{"Failed to create a thread: retVal -1073741830, errno 11", CW_LACK_THREADS},
		{"native memory exhausted during bind of native method A.b()V", CW_LACK_NATIVE_MEMORY},
		{"Unable to uncommit bitmaps for region", CW_LACK_NATIVE_MEMORY},
		{"the cache is too large", CW_LACK_NONE},
		{"", CW_LACK_NONE},
		{NULL, CW_LACK_NONE},
	};
	for (size_t i = 0; i < CW_COUNT(cases); i++)
		assert_int_equal(cw_lack_in_message(cases[i].message), cases[i].lack);
}

/* Of 1,000 frames that go round `cycle`, under one other frame and above the one that began it. */
static const char *recursion_in(const struct cw_trace_frame *cycle, size_t length)
{
	static struct cw_trace_frame frames[1000];
	for (size_t i = 0; i < CW_COUNT(frames); i++)
		frames[i] = cycle[i % length];
	frames[0] = (struct cw_trace_frame){"shop.Log", "write"};
	frames[CW_COUNT(frames) - 1] = (struct cw_trace_frame){"shop.Main", "main"};

	struct cw_recursion recursion = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_find_recursion(frames, CW_COUNT(frames), &recursion);
	if (recursion.methods.count)
		cw_recursion_describe(&recursion, &text);
	CW_VECTOR_DEINIT(&recursion.methods);
	return text_of("%s", cw_text_string(&text));
}

static void a_recursion_is_named_by_the_programmers_methods(void **state)
{
	(void)state;
	const struct cw_trace_frame cycle[] = {
		{"java.util.AbstractList", "hashCode"}, {"shop.Cart", "hashCode"}, {"shop.Item", "hashCode"}};
	assert_string_equal(recursion_in(cycle, 1),
			    "java.util.AbstractList.hashCode calls itself, under shop.Main.main");
	assert_string_equal(recursion_in(cycle, 2),
			    "shop.Cart.hashCode calls itself, through java.util.AbstractList.hashCode");
	assert_string_equal(recursion_in(cycle + 1, 2), "shop.Cart.hashCode and shop.Item.hashCode call each other");
}

static void a_deep_stack_need_not_be_a_recursion(void **state)
{
	(void)state;
	static struct cw_trace_frame chain[500];
	for (size_t i = 0; i < CW_COUNT(chain); i++)
		chain[i] = (struct cw_trace_frame){text_of("shop.Filter%zu", i), "apply"};
	assert_string_equal(recursion_in(chain, CW_COUNT(chain)), "");
	assert_string_equal(recursion_in(&(struct cw_trace_frame){0}, 1), "");
}

static size_t thrown_errors_in(const char *dump)
{
	struct cw_limit_errors errors = {0};
	const struct cw_inventory *inventory = cw_inventory(stored_session(dump)->model, NULL, NULL);
	assert_true(cw_find_limit_errors(inventory, &errors, NULL, NULL, NULL));

	size_t count = errors.list.count;
	CW_VECTOR_DEINIT(&errors.list);
	return count;
}

static void the_spare_error_of_each_thread_is_not_thrown(void **state)
{
	(void)state;
	assert_int_equal(thrown_errors_in("gencon"), 0);
	assert_int_equal(thrown_errors_in("oom"), 1);
}

static void openj9_tells_its_limits(void **state)
{
	(void)state;
	struct cw_gauges gauges = cw_read_gauges(&stored_session("oom")->runtime);
	assert_int_equal(gauges.vm.heap, 48 << 20);
	assert_int_equal(gauges.vm.java_stack, 1 << 20);
	assert_int_equal(gauges.vm.metaspace.limit, 0);
}

static void a_full_heap_is_found_with_no_recorded_cause(void **state)
{
	(void)state;
	const struct cw_j9 *j9 = what_if("oom")->runtime.vm;
	patch(j9->ras, "tid", 0);

	struct table summary = table_run(patched_session(), "summary --full");
	assert_string_not_equal(table_lookup(&summary, "key", "reason", "value"), "out-of-memory");
	assert_string_equal(table_lookup(&summary, "key", "exhausted", "value"), "heap");
	assert_contains(table_lookup(&summary, "key", "finding", "value"),
			"The Java heap is full (42.1M of 48M): Zoo.leak");
	assert_contains(table_lookup(&summary, "key", "finding_evidence", "value"), "was thrown in Zoo.main");
	table_deinit(&summary);
}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(messages_say_what_was_lacking),
		cmocka_unit_test(a_recursion_is_named_by_the_programmers_methods),
		cmocka_unit_test(a_deep_stack_need_not_be_a_recursion),
		cmocka_unit_test(the_spare_error_of_each_thread_is_not_thrown),
		cmocka_unit_test(openj9_tells_its_limits),
		cmocka_unit_test_teardown(a_full_heap_is_found_with_no_recorded_cause, what_if_end),
	};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Values and stack traces on the stored OpenJ9 dumps, whose programs cannot be asked. cli/values.sh has HotSpot's. */
#include <inttypes.h>
#include <string.h>

#include "analyses/values/speller.h"
#include "model/backtraces.h"
#include "model/inventory.h"
#include "support/support.h"

struct survey {
	struct cw_model *model;
	uint64_t read, unread;
};

/* Those that the table has no reader for must not be of the JDK's collections. */
static bool should_be_read(struct cw_model *model, const struct cw_class *class)
{
	struct cw_inspector inspector = cw_inspector_for(model);
	if (cw_inspect_match(&inspector, class, cw_match_value_reader).row)
		return !class->element && strcmp(class->name, "java.lang.Class") != 0;

	bool is_collection = cw_class_extends(class, "java.util.AbstractCollection") ||
			     cw_class_extends(class, "java.util.AbstractMap");
	return is_collection && cw_starts_with(class->name, "java.util.");
}

static void spell_each(void *context, const struct cw_object *objects, size_t count)
{
	struct survey *survey = context;
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};

	for (const struct cw_object *object = objects; object < objects + count; object++) {
		if (!should_be_read(survey->model, object->class))
			continue;

		struct cw_fault fault = {0};
		cw_text_truncate(&text, 0);
		bool is_read = cw_object_to_string(survey->model, object, 1000, &text, &fault) && !cw_failed(&fault);
		survey->read += is_read;

		/* These cores leave out the files that buffers map. */
		bool is_left_out =
			fault.kind == CW_FAULT_NOT_SAVED && cw_class_extends(object->class, "java.nio.Buffer");
		if (!is_read && !is_left_out && survey->unread++ < 10)
			print_message("%s 0x%" PRIx64 ": %s\n", object->class->name, object->addr,
				      cw_failed(&fault) ? cw_fault_words(&fault).text : "raw fields");
	}
}

static void every_value_is_read(void **state)
{
	struct survey survey = {stored_session(*state)->model};
	const struct cw_inventory *inventory = cw_inventory(survey.model, NULL, NULL);
	for (size_t chunk = 0; chunk < inventory->chunks.count; chunk++)
		cw_inventory_walk(inventory, chunk, spell_each, &survey);

	assert_int_equal(survey.unread, 0);
	assert_true(survey.read > 1000);
}

static void the_error_has_its_threads_trace(void **state)
{
	(void)state;
	struct cw_session *session = stored_session("oom");
	struct table groups = table_run(session, "throwables OutOfMemoryError");
	const char *error = table_lookup(&groups, "where", "Zoo.main", "address");
	struct table trace = table_run(session, "throwable %s", error);
	struct table stack = table_run(session, "stack main");

	assert_int_equal(trace.status, CW_OK);
	assert_string_equal(table_get(&trace, 0, "message"), "Java heap space");
	assert_string_equal(table_lookup(&trace, "method", "main", "line"),
			    table_lookup(&stack, "method", "main", "line"));
	table_deinit(&groups);
	table_deinit(&trace);
	table_deinit(&stack);
}

/* What a walkback would hold for the frame (walkFrame in runtime/vm/swalk.c). */
static uint64_t recorded_pc(const struct cw_frame *frame)
{
	if (frame->kind == CW_FRAME_COMPILED)
		return frame->pc;
	return frame->kind == CW_FRAME_NATIVE_METHOD ? frame->method.code - 1
						     : frame->method.code + frame->bytecode_index;
}

/* Returns how many of its frames were inlined. */
static size_t check_as_walkback(struct cw_model *model, const struct cw_stack *stack)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack traced = {0};
	CW_EACH (frame, &stack->frames)
		if (cw_frame_is_java(frame) && !frame->is_inlined)
			cw_trace_entry_frames(model, &(struct cw_trace_entry){.pc = recorded_pc(frame)}, &traced);

	size_t count = 0, inlined = 0;
	CW_EACH (frame, &stack->frames) {
		if (!cw_frame_is_java(frame))
			continue;

		assert_true(count < traced.frames.count);
		assert_int_equal(traced.frames.items[count].method.addr, frame->method.addr);
		assert_int_equal(traced.frames.items[count++].line, frame->line);
		inlined += frame->is_inlined;
	}
	assert_int_equal(count, traced.frames.count);
	return inlined;
}

static void a_walkback_gives_the_frames_of_a_stack(void **state)
{
	struct cw_model *model = stored_session(*state)->model;
	size_t inlined = 0;
	CW_EACH (thread, &cw_threads_so_far(model)->list) {
		CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {0};
		cw_thread_stack(model, thread, false, &stack);
		inlined += check_as_walkback(model, &stack);
	}
	assert_true(inlined > 0);
}

#define ON(test, dump)                                                                                                 \
	{                                                                                                              \
#test " on " dump, test, .initial_state = (dump)                                                       \
	}

int main(int count, char **arguments)
{
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);

	const struct CMUnitTest tests[] = {
		ON(every_value_is_read, "gencon"),
		ON(a_walkback_gives_the_frames_of_a_stack, "gencon"),
		ON(every_value_is_read, "gencon-0.42"),
		ON(a_walkback_gives_the_frames_of_a_stack, "gencon-0.42"),
		ON(every_value_is_read, "balanced"),
		ON(every_value_is_read, "balanced-0.42"),
		ON(every_value_is_read, "balanced-arraylets"),
		ON(every_value_is_read, "optthruput-full"),
		ON(every_value_is_read, "optavgpause-shifted"),
		ON(every_value_is_read, "metronome"),
		ON(every_value_is_read, "nogc"),
		ON(every_value_is_read, "javac"),
		ON(every_value_is_read, "crash"),
		ON(every_value_is_read, "gcore"),
		ON(every_value_is_read, "init-deadlock"),
		ON(every_value_is_read, "oom"),
		cmocka_unit_test(the_error_has_its_threads_trace),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

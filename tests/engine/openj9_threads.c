/* OpenJ9's threads, frames and roots: against the reference tables, and in stored dumps changed to other cases. */
#include <inttypes.h>

#include "dump/scan.h"
#include "model/edges.h"
#include "native/modules.h"
#include "openj9/openj9.h"
#include "support/patient.h"
#include "support/support.h"
#include "vm/processor.h"
#include "vm/threads.h"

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

static void compare_threads(const char *dump)
{
	struct cw_session *session = stored_session(dump);
	struct table theirs = table_read(stored_file(dump, "threads.tsv"));
	struct table ours = table_run(session, "threads");
	assert_int_equal(ours.status, CW_OK);

	for (size_t i = 0; i < theirs.row_count; i++)
		assert_same(&ours, table_find(&ours, "thread", table_get(&theirs, i, "thread")), &theirs, i,
			    "name object jvmti_state blocked_on");

	/* The table has no virtual threads. */
	size_t platform_count = 0;
	CW_EACH (thread, &cw_threads(session->model)->list)
		platform_count += !thread->is_virtual;
	assert_int_equal(platform_count, theirs.row_count);

	table_deinit(&ours);
	table_deinit(&theirs);
}

/* For a frame that inlines others the reference has no line, or the method's first. Ours is that of the call. */
static void assert_line_is_the_references_gap(struct cw_runtime *runtime, const struct cw_frame *frame, long theirs)
{
	struct cw_method_tables tables = {0};
	runtime->ops->anatomy->tables(runtime, &frame->method, CW_TABLE_LINES, &tables);

	assert_true(theirs == -1 || theirs == cw_line_at(&tables, 0));
	assert_in_range(frame->bytecode_index, 0, frame->method.code_size - 1);
	assert_int_equal(frame->line, cw_line_at(&tables, frame->bytecode_index));
	cw_method_tables_deinit(&tables);
}

/* Returns how many Java frames the thread has. */
static size_t compare_stack(struct cw_session *session, const struct cw_thread *thread, const struct table *theirs)
{
	const char *address = text_of("0x%" PRIx64, thread->addr);
	struct table ours = table_run(session, "stack %s", address);
	struct cw_stack stack = {0};
	size_t first = table_find(theirs, "thread", address), depth = 0;
	assert_int_equal(ours.status, CW_OK);

	cw_thread_stack(session->model, thread, false, &stack);
	CW_EACH (frame, &stack.frames) {
		if (!cw_frame_is_java(frame))
			continue;
		assert_same(&ours, depth, theirs, first + depth, "thread depth class method signature compiled");

		long their_line = strtol(table_get(theirs, first + depth, "line"), NULL, 10);
		if (their_line != frame->line) {
			assert_true(depth && frame[-1].is_inlined);
			assert_line_is_the_references_gap(&session->runtime, frame, their_line);
		}
		depth++;
	}
	cw_stack_deinit(&stack);
	table_deinit(&ours);
	return depth;
}

static void compare_frames(const char *dump)
{
	struct cw_session *session = stored_session(dump);
	struct table theirs = table_read(stored_file(dump, "frames.tsv"));
	size_t count = 0;

	CW_EACH (thread, &cw_threads(session->model)->list)
		if (!thread->is_virtual)
			count += compare_stack(session, thread, &theirs);
	assert_int_equal(count, theirs.row_count);
	table_deinit(&theirs);
}

struct root_comparison {
	struct cw_model *model;
	struct cw_table listed, found;
};

/* The table has nothing from stacks (setScanStackSlots in DTFJJavaRuntime.java), nor the platform loader's classes. */
static bool is_left_out_by_reference(struct cw_model *model, const struct cw_root *root)
{
	if (root->kind == CW_ROOT_CLASS)
		return cw_class_mirrored_by(model, root->target)->loader->role == CW_LOADER_PLATFORM;
	return root->kind == CW_ROOT_STACK || root->kind == CW_ROOT_RUNNING_CLASS;
}

/* It also has, as weak, the remembered set and every class and loader that can be unloaded. None keeps anything alive.
 */
static bool is_no_root(const struct table *theirs, size_t row)
{
	enum { WEAK = 3, CLASS = 2, REMEMBERED = 7, LOADER = 10 };
	uint64_t type = table_number(theirs, row, "root_type");

	return table_number(theirs, row, "reachability") == WEAK &&
	       (type == CLASS || type == REMEMBERED || type == LOADER);
}

static void compare_root(void *context, const struct cw_root *root)
{
	struct root_comparison *comparison = context;
	cw_table_visit(&comparison->found, root->target);

	if (root->strength != CW_STRONG || cw_table_get(&comparison->listed, root->target))
		return;
	if (!is_left_out_by_reference(comparison->model, root))
		fail_msg("the table lacks 0x%" PRIx64 ", a %s root: %s", root->target, cw_root_kind_name(root->kind),
			 cw_or_empty(root->holder));
}

/* The table gives a class by its J9Class. */
static uint64_t listed_target(struct cw_model *model, const struct table *theirs, size_t row)
{
	uint64_t target = table_number(theirs, row, "target");
	const struct cw_class *class = cw_class_at(cw_classes(model), target);

	return class ? class->class_object : target;
}

static void compare_roots(const char *dump)
{
	struct table theirs = table_read(stored_file(dump, "roots.tsv"));
	struct root_comparison comparison = {.model = stored_session(dump)->model};
	struct cw_damage_log damage = {0};

	for (size_t i = 0; i < theirs.row_count; i++)
		cw_table_visit(&comparison.listed, listed_target(comparison.model, &theirs, i));
	assert_true(cw_roots_visit(comparison.model, &(struct cw_root_visitor){compare_root, &comparison}, &damage,
				   NULL, NULL));
	assert_int_equal(damage.count, 0);

	for (size_t i = 0; i < theirs.row_count; i++)
		if (!is_no_root(&theirs, i) &&
		    !cw_table_get(&comparison.found, listed_target(comparison.model, &theirs, i)))
			fail_msg("no root holds %s, of type %s", table_get(&theirs, i, "target"),
				 table_get(&theirs, i, "root_type"));

	cw_table_deinit(&comparison.listed);
	cw_table_deinit(&comparison.found);
	table_deinit(&theirs);
}

/* Every reference into the heap that jdmpview's !stackslots lists is ours too, at the same address. */
static void compare_slots(const char *dump)
{
	struct cw_session *session = stored_session(dump);
	FILE *listing = fopen(stored_file(dump, "threads.txt"), "r");
	struct table slots = {0};
	unsigned compared = 0;
	assert_non_null(listing);

	for (char line[1024]; fgets(line, sizeof line, listing);) {
		if (cw_starts_with(line, "> !stackslots ")) {
			table_deinit(&slots);
			slots = table_run(session, "slots %s", line + strlen("> !stackslots "));
		}

		const char *slot = strstr(line, "O-Slot");
		const char *place = slot ? strstr(slot, "[0x") : NULL;
		uint64_t value = place ? strtoull(strrchr(line, '=') + 1, NULL, 16) : 0;
		if (!value || !cw_heap_region_at(cw_heap(&session->runtime), value))
			continue;

		size_t row = table_find(&slots, "address", text_of("0x%llx", strtoull(place + 1, NULL, 16)));
		assert_int_equal(table_number(&slots, row, "value"), value);
		assert_contains(table_get(&slots, row, "kind"), "reference");
		compared++;
	}
	assert_true(compared > 10);
	table_deinit(&slots);
	fclose(listing);
}

static void equals_the_reference(void **state)
{
	const char *dump = *state;

	compare_threads(dump);
	compare_frames(dump);
	if (has_stored_file(dump, "roots.tsv"))
		compare_roots(dump);
	if (has_stored_file(dump, "threads.txt"))
		compare_slots(dump);
}

static void initialisers_deadlock(void **state)
{
	struct table deadlocks = table_run(stored_session(*state), "deadlocks");

	assert_int_equal(deadlocks.row_count, 2);
	assert_string_equal(table_lookup(&deadlocks, "name", "init-a", "held_by"), "init-b");
	assert_string_equal(table_lookup(&deadlocks, "name", "init-a", "waits_for"), "the initialisation of Churn$B");
	table_deinit(&deadlocks);
}

/* The thread that collects has VM access, but has built its frames for the collector. */
static void a_collecting_thread_is_exact(void **state)
{
	struct table stack = table_run(stored_session(*state), "stack main");

	assert_int_equal(stack.status, CW_OK);
	assert_int_equal(stack.row_count, 1);
	assert_string_equal(table_get(&stack, 0, "line"), "22");
	table_deinit(&stack);
}

/* Changed dumps. */

static struct patient patient;
static struct cw_session *changed;

static void admit(const char *dump)
{
	assert_true(patient_admit(&patient, stored_file(dump, "core")));
}

static int discharge(void **state)
{
	(void)state;
	if (changed)
		cw_close(changed);
	if (patient.healthy)
		patient_discharge(&patient);
	changed = NULL;
	patient = (struct patient){0};
	return 0;
}

/* A session on the copy as it is now. */
static struct cw_model *reopen(void)
{
	if (changed)
		cw_close(changed);
	changed = cw_open(patient.path, NULL, NULL);
	assert_non_null(changed);
	return changed->model;
}

static void write_word(uint64_t addr, uint64_t value)
{
	patient_write(&patient, addr, &value, sizeof value);
}

static void write_member(struct cw_ptr owner, const char *member, uint64_t value)
{
	struct cw_ptr slot = cw_ptr_member(owner, member);

	assert_true(cw_ptr_is_set(slot));
	patient_write(&patient, slot.addr, &value, cw_ptr_target_size(slot));
}

/* The stored dumps that this is used on have references that are compressed, but not shifted. */
static void write_field(uint64_t object, const char *name, uint32_t value)
{
	struct cw_model *model = patient.healthy->model;
	const struct cw_java_field *field = cw_class_field(model, cw_object_class(model, object), name);

	assert_non_null(field);
	patient_write(&patient, object + field->offset, &value, sizeof value);
}

/* In classes and type data alike, where a name follows its length. The new one must be no longer. */
static void rename_all(const char *old, const char *new)
{
	uint8_t before[64] = {strlen(old)}, after[64] = {strlen(new)};
	memcpy(before + 2, old, before[0]);
	memcpy(after + 2, new, after[0]);

	struct cw_pattern pattern = {before, 2 + before[0], 2};
	unsigned count = 0;
	for (uint64_t at = 0; cw_scan_first(patient.healthy->dump, &pattern, at, UINT64_MAX, &at); at += 2, count++)
		patient_write(&patient, at, after, 2 + after[0]);
	assert_int_not_equal(count, 0);
}

enum { WORD = 8 };

static struct cw_ptr vm_thread_of(const struct cw_thread *thread)
{
	return cw_j9_ptr(patient.healthy->runtime.vm, "J9VMThread", thread->addr);
}

static void give_vm_access(const struct cw_thread *thread)
{
	write_member(vm_thread_of(thread), "publicFlags",
		     cw_j9_flag(patient.healthy->runtime.vm, "J9_PUBLIC_FLAGS_VM_ACCESS"));
	write_member(vm_thread_of(thread), "inNative", 0);
}

static enum cw_status status_of(const char *command)
{
	struct table table = table_run(changed, "%s", command);
	enum cw_status status = table.status;

	table_deinit(&table);
	return status;
}

static const struct cw_thread *first_thread(enum cw_thread_state state, bool is_virtual)
{
	CW_EACH (thread, &cw_threads(patient.healthy->model)->list)
		if (thread->state == state && thread->is_virtual == is_virtual && !thread->partner)
			return thread;
	fail_msg("no such thread");
	abort();
}

static void a_running_thread_without_registers_makes_answers_partial(void **state)
{
	admit(*state);
	give_vm_access(first_thread(CW_THREAD_BLOCKED, false));
	reopen();

	assert_int_equal(status_of("stack"), CW_PARTIAL);
	assert_int_equal(status_of("dominators"), CW_PARTIAL);
	assert_int_equal(status_of("histogram"), CW_OK);
}

static void an_abort_may_come_at_any_instruction(void **state)
{
	admit(*state);
	const struct cw_j9 *j9 = patient.healthy->runtime.vm;
	struct cw_cause cause = {0};
	cw_model_cause(patient.healthy->model, &cause);
	const char *stack = text_of("stack 0x%" PRIx64, cause.thread);
	struct cw_ptr writer = cw_j9_ptr(j9, "J9VMThread", cause.thread);

	give_vm_access(cw_thread_at(cw_threads(patient.healthy->model), cause.thread));
	write_member(cw_ptr_follow(writer, "omrVMThread"), "exclusiveCount", 0);
	reopen();
	assert_int_equal(status_of(stack), CW_OK);

	CW_EACH (fact, &cause.evidence.list)
		if (strcmp(fact->key, "event") == 0)
			write_member(cw_ptr_to(fact->type, fact->addr), "eventFlags",
				     cw_j9_flag(j9, "J9RAS_DUMP_ON_ABORT_SIGNAL"));
	reopen();
	assert_int_equal(status_of(stack), CW_PARTIAL);
	cw_facts_deinit(&cause.evidence);
}

static const char *first_finding(void)
{
	struct table table = table_run(changed, "summary");
	const char *finding = "";

	for (size_t row = table.row_count; row-- > 0;)
		if (strcmp(table_get(&table, row, "key"), "finding") == 0)
			finding = text_of("%s", table_get(&table, row, "value"));
	table_deinit(&table);
	return finding;
}

/* There is no real dump of one, so its arguments are put where a variadic function would have them. */
static void an_assertion_is_read_from_the_stack(void **state)
{
	static const char file[] = "../gc/Scavenger.cpp", condition[] = "((0 == count))";
	admit(*state);
	struct cw_runtime *runtime = &patient.healthy->runtime;
	struct cw_cause cause = {0};
	struct cw_ptr context = {0};
	cw_model_cause(patient.healthy->model, &cause);
	CW_EACH (fact, &cause.evidence.list)
		if (strcmp(fact->key, "event") == 0)
			context = cw_ptr_to(fact->type, fact->addr);
	cw_facts_deinit(&cause.evidence);

	write_member(context, "eventFlags", cw_j9_flag(runtime->vm, "J9RAS_DUMP_ON_TRACE_ASSERT"));
	write_member(context, "eventData", 0);
	reopen();
	assert_non_null(
		strstr(first_finding(), "The JVM stopped itself for a fatal error in the VM (event traceassert)"));

	uint64_t constants = cw_module_named(runtime, "libj9gc")->low + 0xc00, arguments = context.addr + 0x400;
	patient_write(&patient, constants, file, sizeof file);
	patient_write(&patient, constants + sizeof file, condition, sizeof condition);
	write_word(arguments, constants);
	write_word(arguments + 8, 321);
	write_word(arguments + 160, constants + sizeof file);
	reopen();
	assert_non_null(strstr(first_finding(), "\"assertion failed: ((0 == count))\" (Scavenger.cpp:321)"));
}

static void a_stack_that_ends_early_is_damage(void **state)
{
	admit(*state);
	write_member(vm_thread_of(first_thread(CW_THREAD_BLOCKED, false)), "pc", 0);
	reopen();

	assert_int_equal(status_of("stack"), CW_PARTIAL);
}

/* The text, or else the name of the field that is missing. */
static const char *read_string(uint64_t addr)
{
	struct cw_arena arena = {0};
	struct cw_fault fault = {0};
	const char *text = cw_string_copy(reopen(), addr, &arena, &fault);
	const char *result =
		fault.kind == CW_FAULT_NO_FIELD ? text_of("no %s", fault.what) : text_of("%s", cw_or_empty(text));

	cw_arena_deinit(&arena);
	return result;
}

static uint64_t first_instance(const char *class, uint64_t least_size)
{
	struct table objects = table_run(patient.healthy, "objects %s --limit 100", class);
	size_t row = 0;

	while (table_number(&objects, row, "size") < least_size)
		row++;
	uint64_t addr = table_number(&objects, row, "address");
	table_deinit(&objects);
	return addr;
}

static void turn_compression_off(void)
{
	struct cw_model *model = patient.healthy->model;
	const struct cw_java_field *flag =
		cw_class_static(model, cw_class_named(model, "java.lang.String"), "COMPACT_STRINGS");

	patient_write(&patient, flag->offset, &(uint32_t){0}, sizeof(uint32_t));
}

/* Gives the object a `value` of that class, which starts with these four bytes. */
static void replace_value(uint64_t object, const char *array_class, const char bytes[4])
{
	uint64_t addr = first_instance(array_class, 24);
	struct cw_object found;
	struct cw_array array;

	assert_true(cw_array_at(&patient.healthy->runtime, addr, &found, &array, CW_IGNORE_FAULT));
	patient_write(&patient, array.data, bytes, 4);
	write_field(object, "value", addr);
}

static void strings_of_each_release(void **state)
{
	admit(*state);
	uint64_t builder = first_instance("java.lang.StringBuilder", 0);

	/* Java 11 may have compression off, and then pays no heed to the coder. */
	replace_value(builder, "byte[]", "a\0b");
	write_field(builder, "coder", 0);
	write_field(builder, "count", 1);
	assert_string_equal(read_string(builder), "a");
	turn_compression_off();
	write_field(builder, "count", 2);
	assert_string_equal(read_string(builder), "ab");

	rename_all("coder", "codex");
	assert_string_equal(read_string(builder), "no coder");
	patient_mend(&patient);

	/* Java 8 has no coder, but a char[] with either bytes or chars in it, as the count's sign says. */
	rename_all("coder", "codex");
	replace_value(builder, "char[]", "a\0b");
	write_field(builder, "count", UINT32_C(0x80000002));
	assert_string_equal(read_string(builder), "ab");
	replace_value(builder, "char[]", "xyz");
	write_field(builder, "count", 3);
	assert_string_equal(read_string(builder), "xyz");

	rename_all("COMPACT_STRINGS", "PACKED");
	assert_string_equal(read_string(builder), "no COMPACT_STRINGS|enableCompression");
}

static void assert_damage_names(const struct cw_damage_log *damage, const char *name)
{
	assert_int_not_equal(damage->count, 0);
	assert_contains(cw_fault_words(&damage->reports.items[0].fault).text, name);
}

static void ignore_root(void *context, const struct cw_root *root)
{
	(void)context, (void)root;
}

/* Before Java 19 there is another Thread class, and no virtual threads. */
static void threads_of_java_8_to_17(void **state)
{
	static const char *const newer_names[] = {"eetop",
						  "holder",
						  "scopedValueCache",
						  "continuationObjectLists",
						  "currentContinuation",
						  "java/lang/VirtualThread"};
	admit(*state);
	for (size_t i = 0; i < CW_COUNT(newer_names); i++)
		rename_all(newer_names[i], text_of("old%zu", i));
	rename_all("carrierThreadObject", "oldest");

	const struct cw_threads *threads = cw_threads(reopen());
	CW_EACH (wanted, &cw_threads(patient.healthy->model)->list) {
		if (wanted->is_virtual || wanted->partner)
			continue;
		const struct cw_thread *thread = cw_thread_at(threads, wanted->addr);
		assert_string_equal(thread->name, wanted->name);
		assert_int_equal(thread->jvmti_state, wanted->jvmti_state);
		assert_int_equal(thread->blocked_on, wanted->blocked_on);
		assert_int_equal(thread->held_by, wanted->held_by);
	}
	assert_int_equal(status_of("stack"), CW_OK);
	assert_int_equal(status_of("roots"), CW_OK);

	/* What no release lacks is named when it is missing. */
	struct cw_damage_log damage = {0};
	rename_all("jitException", "gone");
	cw_roots_visit(reopen(), &(struct cw_root_visitor){ignore_root}, &damage, NULL, NULL);
	assert_damage_names(&damage, "jitException");
	cw_damage_deinit(&damage);

	rename_all("parkBlocker", "gone");
	assert_damage_names(&cw_threads(reopen())->damage, "parkBlocker");
}

/* From Java 24. The state and the field are made from ones that Java 21 has. */
static void unmounted_threads_wait_for_monitors(void **state)
{
	admit(*state);
	struct cw_model *healthy = patient.healthy->model;
	const struct cw_thread *blocked = first_thread(CW_THREAD_BLOCKED, false);
	uint64_t object = first_thread(CW_THREAD_PARKED, true)->object;
	uint64_t continuation = cw_object_get(healthy, object, "cont", CW_IGNORE_FAULT);

	write_field(object, "state", cw_static_get(healthy, "java.lang.VirtualThread", "YIELDING", CW_IGNORE_FAULT));
	rename_all("YIELDING", "BLOCKED");
	assert_damage_names(&cw_threads(reopen())->damage, "blocker");

	write_field(continuation, "runnable", blocked->blocked_on);
	rename_all("runnable", "blocker");
	const struct cw_thread *thread = cw_thread_at(cw_threads(reopen()), object);
	assert_int_equal(thread->wait, CW_WAIT_MONITOR);
	assert_int_equal(thread->blocked_on, blocked->blocked_on);
	assert_int_equal(thread->held_by, blocked->held_by);

	rename_all("YIELDING", "WAIT");
	thread = cw_thread_at(cw_threads(reopen()), object);
	assert_int_equal(thread->wait, CW_WAIT_NOTIFY);
	assert_int_equal(thread->blocked_on, blocked->blocked_on);
}

#define ON(test, dump) ((struct CMUnitTest){#test " " dump, test, NULL, discharge, dump})

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ON(equals_the_reference, "gencon"),
		ON(equals_the_reference, "gencon-0.42"),
		ON(equals_the_reference, "balanced"),
		ON(equals_the_reference, "balanced-0.42"),
		ON(equals_the_reference, "balanced-arraylets"),
		ON(equals_the_reference, "optthruput-full"),
		ON(equals_the_reference, "optavgpause-shifted"),
		ON(equals_the_reference, "metronome"),
		ON(equals_the_reference, "nogc"),
		ON(equals_the_reference, "crash"),
		ON(equals_the_reference, "oom"),
		ON(equals_the_reference, "gcore"),
		ON(equals_the_reference, "javac"),
		ON(equals_the_reference, "big"),
		ON(equals_the_reference, "init-deadlock"),
		ON(initialisers_deadlock, "init-deadlock"),
		ON(a_collecting_thread_is_exact, "scavenging"),
		ON(a_running_thread_without_registers_makes_answers_partial, "gencon"),
		ON(an_abort_may_come_at_any_instruction, "oom"),
		ON(an_assertion_is_read_from_the_stack, "oom"),
		ON(a_stack_that_ends_early_is_damage, "gencon"),
		ON(strings_of_each_release, "gencon"),
		ON(threads_of_java_8_to_17, "gencon"),
		ON(unmounted_threads_wait_for_monitors, "gencon"),
	};
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Moments of a running HotSpot thread that are too brief to catch, made by changing a core of Midway. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/scope.h"
#include "hotspot/hotspot.h"
#include "support/patient.h"
#include "support/support.h"
#include "vm/heap.h"
#include "vm/processor.h"

static void admit(struct patient *patient)
{
	assert_true(patient_admit(patient, tool_output("hotspot-core 25 Serial Midway")));
}

static const struct cw_thread *thread_named(const struct patient *patient, const char *name)
{
	CW_EACH (thread, &cw_threads(patient->healthy->runtime.model)->list)
		if (strcmp(thread->name, name) == 0)
			return thread;
	fail_msg("no thread is named %s", name);
	return NULL;
}

static struct table ask(const struct patient *patient, const char *command)
{
	struct cw_session *session = cw_open(patient->path, NULL, NULL);
	assert_non_null(session);

	struct table table = table_run(session, "%s", command);
	cw_close(session);
	return table;
}

static uint64_t count_of_litter(const struct patient *patient, const char *command, const char *column)
{
	CW_SCOPED(table_deinit) struct table table = ask(patient, command);
	size_t row = table_find(&table, "name", "Midway$Litter[]");

	assert_int_equal(table.status, CW_OK);
	return row < table.row_count ? table_number(&table, row, column) : 0;
}

/* Notes have no address, so the thread's is found by its bytes: the general registers, and then the vector ones. */
static off_t offset_of_vectors(const struct patient *patient, const struct cw_os_thread *note)
{
	off_t size = lseek(patient->descriptor, 0, SEEK_END);
	uint8_t *core = mmap(NULL, size, PROT_READ, MAP_SHARED, patient->descriptor, 0);
	assert_ptr_not_equal(core, MAP_FAILED);

	const uint8_t *registers = memmem(core, size, note->registers, note->registers_size);
	assert_non_null(registers);
	off_t offset = (registers - core) + (note->vectors - note->registers);
	munmap(core, size);
	return offset;
}

static void a_vector_register_keeps_an_object_alive(void **state)
{
	enum { XMM7 = 160 + 7 * 16 };
	CW_SCOPED(patient_discharge) struct patient patient;
	(void)state;
	admit(&patient);
	assert_int_equal(count_of_litter(&patient, "histogram --retained", "live"), 0);

	CW_SCOPED(table_deinit) struct table instances = ask(&patient, "objects Midway$Litter[]");
	uint64_t litter = table_number(&instances, 0, "address");
	const struct cw_os_thread *note = cw_thread_note(patient.healthy->dump, thread_named(&patient, "spinner"));
	assert_non_null(note->vectors);
	off_t at = offset_of_vectors(&patient, note) + XMM7;
	assert_int_equal(pwrite(patient.descriptor, &litter, sizeof litter, at), sizeof litter);

	assert_int_equal(count_of_litter(&patient, "histogram --retained", "live"), 1);
}

static void write_member(struct patient *patient, struct cw_ptr owner, const char *name, uint64_t value, size_t size)
{
	patient_write(patient, cw_ptr_member(owner, name).addr, &value, size);
}

static uint64_t end_of_buffer(struct cw_runtime *runtime, uint64_t thread)
{
	CW_EACH (gap, &cw_heap(runtime)->gaps)
		if (gap->thread == thread)
			return gap->high;
	fail_msg("the thread has no buffer");
	return 0;
}

/* Its stack may have leftovers from when it really allocated. */
static void put_in_hand(struct patient *patient, const struct cw_thread *thread, uint64_t first, uint64_t second)
{
	const struct cw_hs *hs = patient->healthy->runtime.vm;
	uint64_t words[256] = {0, thread->addr, first, second};
	struct cw_registers registers;
	assert_true(cw_thread_registers(hs->dump, thread, false, &registers));

	patient_write(patient, registers.values[cw_processor_of(hs->dump)->sp], words, sizeof words);
	write_member(patient, cw_hs_ptr(hs, "JavaThread", thread->addr), "_thread_state",
		     cw_types_constant_or(hs->types, "_thread_in_vm", 0), 4);
}

static enum cw_status status_of_histogram(const struct patient *patient)
{
	CW_SCOPED(table_deinit) struct table table = ask(patient, "histogram");
	return table.status;
}

/* The thread is put back to when it had taken its buffer and not yet recorded it. What it holds then is stale. */
static void a_buffer_that_is_not_yet_recorded_is_no_damage(void **state)
{
	CW_SCOPED(patient_discharge) struct patient patient;
	(void)state;
	admit(&patient);
	assert_int_equal(count_of_litter(&patient, "histogram", "count"), 1);

	struct cw_runtime *runtime = &patient.healthy->runtime;
	const struct cw_hs *hs = runtime->vm;
	const struct cw_thread *allocator = thread_named(&patient, "allocator");
	struct cw_ptr thread = cw_hs_ptr(hs, "JavaThread", allocator->addr), buffer = cw_ptr_member(thread, "_tlab");
	uint64_t start = cw_ptr_get(buffer, "_start", CW_IGNORE_FAULT);
	write_member(&patient, buffer, "_start", 0, hs->word);
	write_member(&patient, buffer, "_top", 0, hs->word);

	put_in_hand(&patient, allocator, 0, 0);
	assert_int_equal(status_of_histogram(&patient), CW_PARTIAL);
	put_in_hand(&patient, allocator, start, (end_of_buffer(runtime, allocator->addr) - start) / hs->word);
	assert_int_equal(count_of_litter(&patient, "histogram", "count"), 0);
}

/* The thread is made to have just taken the start of its buffer for a long[]. The stale row breaks far into that. */
static void a_new_array_over_stale_objects_is_no_damage(void **state)
{
	enum { HEADER = 16, LENGTH = 3000 };
	CW_SCOPED(patient_discharge) struct patient patient;
	(void)state;
	admit(&patient);

	const struct cw_hs *hs = patient.healthy->runtime.vm;
	const struct cw_thread *allocator = thread_named(&patient, "allocator");
	struct cw_ptr buffer = cw_ptr_member(cw_hs_ptr(hs, "JavaThread", allocator->addr), "_tlab");
	uint64_t start = cw_ptr_get(buffer, "_start", CW_IGNORE_FAULT);
	write_member(&patient, buffer, "_top", start + HEADER + LENGTH * sizeof(int64_t), hs->word);

	put_in_hand(&patient, allocator, 0, 0);
	assert_int_equal(status_of_histogram(&patient), CW_PARTIAL);
	put_in_hand(&patient, allocator, start, LENGTH);
	assert_int_equal(count_of_litter(&patient, "histogram", "count"), 0);
}

enum { ARRAY_HEADER = 16, GRANTED = 64, FOLLOWING = 10 };

static uint64_t header_word_of(struct patient *patient, const char *class_name, uint32_t length)
{
	const struct cw_runtime *runtime = &patient->healthy->runtime;
	uint64_t class = cw_class_named(runtime->model, class_name)->addr;
	return (class - runtime->encoding.class_base) >> runtime->encoding.class_shift | (uint64_t)length << 32;
}

/*
 * The thread is made to wait with a request that says that a collection has allocated the start of its buffer. Empty
 * arrays follow that. Returns the start.
 */
static uint64_t feign_request(struct patient *patient)
{
	const struct cw_hs *hs = patient->healthy->runtime.vm;
	const struct cw_thread *allocator = thread_named(patient, "allocator");
	struct cw_ptr thread = cw_hs_ptr(hs, "JavaThread", allocator->addr), buffer = cw_ptr_member(thread, "_tlab");
	uint64_t start = cw_ptr_get(buffer, "_start", CW_IGNORE_FAULT);
	uint64_t top = start + GRANTED + (uint64_t)FOLLOWING * ARRAY_HEADER;
	write_member(patient, buffer, "_top", top, hs->word);
	put_in_hand(patient, allocator, GRANTED / hs->word, start);
	write_member(patient, thread, "_thread_state", cw_types_constant_or(hs->types, "_thread_blocked", 0), 4);

	uint64_t empty_array[] = {CW_HS_UNLOCKED, header_word_of(patient, "Midway$Litter[]", 0)};
	for (uint64_t at = start; at < top; at += ARRAY_HEADER)
		patient_write(patient, at, empty_array, sizeof empty_array);
	return start;
}

/* Puts an array with elements of four bytes at `start`, which covers `covered` bytes past what was granted. */
static void cover_grant(struct patient *patient, uint64_t start, const char *class_name, uint32_t covered)
{
	uint64_t word = header_word_of(patient, class_name, (GRANTED + covered - ARRAY_HEADER) / 4);
	patient_write(patient, start + sizeof word, &word, sizeof word);
}

/* It ends inside one of them, or just where one starts. */
static void a_stale_object_hides_none_that_follow_a_new_one(void **state)
{
	CW_SCOPED(patient_discharge) struct patient patient;
	(void)state;
	admit(&patient);
	uint64_t start = feign_request(&patient);

	for (uint32_t covered = 8; covered <= 2 * ARRAY_HEADER; covered += 8) {
		cover_grant(&patient, start, "Midway$Litter[]", covered);
		assert_int_equal(count_of_litter(&patient, "histogram", "count"), FOLLOWING);
	}
}

static void stale_objects_in_a_filler_bear_out_no_old_request(void **state)
{
	CW_SCOPED(patient_discharge) struct patient patient;
	(void)state;
	admit(&patient);

	cover_grant(&patient, feign_request(&patient), "jdk.internal.vm.FillerElement[]",
		    (FOLLOWING - 1) * ARRAY_HEADER);
	assert_int_equal(count_of_litter(&patient, "histogram", "count"), 1);
}

/*
 * LockSupport.park is made to call the VM as it returns. Its frame still names the call before, where the only operand
 * that is left was a reference; now that is the result.
 */
static void a_result_is_not_typed_by_an_earlier_bytecode(void **state)
{
	enum { LAST_SP = 2 * 8, FIRST_OPERAND = 10 * 8 }; /* below the frame pointer */
	CW_SCOPED(patient_discharge) struct patient patient;
	(void)state;
	admit(&patient);

	const struct cw_hs *hs = patient.healthy->runtime.vm;
	struct cw_ptr thread = cw_hs_ptr(hs, "JavaThread", thread_named(&patient, "allocator")->addr);
	struct cw_ptr anchor = cw_ptr_member(thread, "_anchor");
	uint64_t fp = cw_read_word(hs->dump, cw_ptr_get(anchor, "_last_Java_fp", CW_IGNORE_FAULT), CW_IGNORE_FAULT);
	write_member(&patient, anchor, "_last_Java_fp", fp, hs->word);
	write_member(&patient, anchor, "_last_Java_sp", fp - FIRST_OPERAND, hs->word);
	write_member(&patient, thread, "_thread_state", cw_types_constant_or(hs->types, "_thread_in_Java", 0), 4);
	patient_write(&patient, fp - LAST_SP, &(uint64_t){0}, hs->word);

	patient_write(&patient, fp - FIRST_OPERAND, &(uint64_t){1}, hs->word);
	CW_SCOPED(table_deinit) struct table findings = ask(&patient, "check");
	assert_int_equal(findings.status, CW_OK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_vector_register_keeps_an_object_alive),
		cmocka_unit_test(a_buffer_that_is_not_yet_recorded_is_no_damage),
		cmocka_unit_test(a_new_array_over_stale_objects_is_no_damage),
		cmocka_unit_test(a_stale_object_hides_none_that_follow_a_new_one),
		cmocka_unit_test(stale_objects_in_a_filler_bear_out_no_old_request),
		cmocka_unit_test(a_result_is_not_typed_by_an_earlier_bytecode),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

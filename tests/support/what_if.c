#include "support/what_if.h"

#include "support/patient.h"

/* The layout of the type data, as in engine/openj9/blob.c. */
enum { HEADER_SIZE = 20, RECORD_SIZE = 20, ENTRY_SIZE = 12, NOT_FOUND = -1 };

static struct patient patient;
static const char *patient_name;
static struct cw_session *reopened;
static uint32_t strings_given_up; /* all below this offset */

int what_if_end(void **state)
{
	(void)state;
	cw_close(reopened);
	reopened = NULL;
	if (patient_name)
		patient_discharge(&patient);
	patient_name = NULL;
	return 0;
}

struct cw_session *what_if(const char *dump)
{
	if (!patient_name || strcmp(patient_name, dump) != 0) {
		what_if_end(NULL);
		assert_true(patient_admit(&patient, stored_file(dump, "core")));
		patient_name = dump;
	}
	patient_mend(&patient);
	strings_given_up = 0;
	return patient.healthy;
}

struct cw_session *patched_session(void)
{
	cw_close(reopened);
	reopened = cw_open(patient.path, NULL, NULL);
	assert_non_null(reopened);
	return reopened;
}

void patch_bytes(uint64_t addr, const void *bytes, size_t size)
{
	assert_true(cw_readable(patient.healthy->dump, addr, size, CW_IGNORE_FAULT));
	patient_write(&patient, addr, bytes, size);
}

void patch(struct cw_ptr owner, const char *member, uint64_t value)
{
	struct cw_ptr place = cw_ptr_member(owner, member);
	assert_true(cw_ptr_is_set(place));
	assert_in_range(cw_ptr_target_size(place), 1, sizeof value);
	patch_bytes(place.addr, &value, cw_ptr_target_size(place));
}

uint64_t unpatched(struct cw_ptr owner, const char *member)
{
	struct cw_fault fault = {0};
	uint64_t value = cw_ptr_get(owner, member, &fault);
	if (cw_failed(&fault))
		fail_msg("%s: %s", member, cw_fault_words(&fault).text);
	return value;
}

uint64_t constant_named(const char *name)
{
	int64_t value = 0;
	assert_true(cw_types_find_constant(patient.healthy->runtime.types, name, &value));
	return (uint64_t)value;
}

static const struct cw_j9 *vm(void)
{
	return patient.healthy->runtime.vm;
}

/* The original's bytes, by their offset in the type data. */
static const uint8_t *blob_at(uint64_t offset)
{
	return cw_read_in_place(vm()->dump, vm()->blob, vm()->blob_size, CW_IGNORE_FAULT) + offset;
}

static uint32_t number_at(uint64_t offset, unsigned size)
{
	return cw_load(blob_at(offset), size, false);
}

static uint64_t strings_start(void)
{
	return HEADER_SIZE + number_at(8, 4);
}

/* The first string at or after `from` that starts with `text` and has a length in that range. */
static int64_t find_string(uint32_t from, const char *text, size_t shortest, size_t longest)
{
	uint64_t start = strings_start();
	const uint8_t *strings = blob_at(start);
	for (uint64_t offset = from; start + offset + 2 < vm()->blob_size;) {
		size_t length = cw_load(strings + offset, 2, false);
		if (length >= shortest && length <= longest && memcmp(strings + offset + 2, text, strlen(text)) == 0)
			return (int64_t)offset;
		offset += CW_ALIGN_UP(2 + length, 2);
	}
	return NOT_FOUND;
}

static int64_t find_name(const char *name)
{
	return find_string(0, name, strlen(name), strlen(name));
}

static void write_string(uint64_t offset, const char *text)
{
	uint64_t addr = vm()->blob + strings_start() + offset;
	uint16_t length = strlen(text);
	patch_bytes(addr, &length, sizeof length);
	patch_bytes(addr + sizeof length, text, length);
}

bool patch_name(const char *name, const char *new_name)
{
	assert_true(strlen(new_name) <= strlen(name));
	int64_t offset = find_name(name);
	if (offset != NOT_FOUND)
		write_string(offset, new_name);
	return offset != NOT_FOUND;
}

/* Overwrites what follows the name in each member that has `string` as its type, or constant that has it as its name.
 */
static size_t patch_entries(bool in_constants, int64_t string, const void *bytes, size_t size)
{
	size_t patched = 0;
	for (uint64_t record = HEADER_SIZE, end = strings_start(); record < end;) {
		uint64_t members = number_at(record + 12, 4);
		uint64_t entries = members + number_at(record + 16, 4);
		for (uint64_t i = 0; i < entries; i++) {
			uint64_t entry = record + RECORD_SIZE + i * ENTRY_SIZE;
			if ((i >= members) != in_constants || number_at(in_constants ? entry : entry + 4, 4) != string)
				continue;
			patch_bytes(vm()->blob + entry + 4, bytes, size);
			patched++;
		}
		record += RECORD_SIZE + entries * ENTRY_SIZE;
	}
	return patched;
}

void patch_constant(const char *name, uint64_t value)
{
	assert_true(patch_entries(true, find_name(name), &value, sizeof value));
}

size_t patch_spelling(const char *spelling, const char *new_spelling)
{
	/* The new text goes over the name of some constant of the shared class cache, which nothing reads. */
	int64_t spare = find_string(strings_given_up, "J9SHR_", strlen(new_spelling), SIZE_MAX);
	assert_true(spare != NOT_FOUND);
	strings_given_up = spare + CW_ALIGN_UP(2 + number_at(strings_start() + spare, 2), 2);
	write_string(spare, new_spelling);

	uint32_t offset = spare;
	return patch_entries(false, find_name(spelling), &offset, sizeof offset);
}

struct answer answer_of(struct cw_session *session, const char *command)
{
	struct cw_error error;
	struct cw_page *page = cw_run(session, command, &error);
	if (!page)
		return (struct answer){.status = error.status, .rows = "", .complaints = text_of("%s", error.message)};

	char *rows;
	size_t length;
	FILE *stream = open_memstream(&rows, &length);
	assert_true(cw_page_print(page, CW_FORMAT_TSV, stream));
	fclose(stream);

	struct answer answer = {.status = cw_page_status(page), .rows = text_of("%s", rows), .complaints = ""};
	CW_EACH (warning, &page->warnings)
		answer.complaints = text_of("%s%s\n", answer.complaints, *warning);
	free(rows);
	cw_page_destroy(page);
	return answer;
}

void assert_unchanged(struct cw_session *patched, const char *command)
{
	struct answer answer = answer_of(patched, command);
	if (answer.status != CW_OK)
		fail_msg("%s: %s", command, answer.complaints);
	if (strcmp(answer.rows, answer_of(patient.healthy, command).rows) != 0)
		fail_msg("%s gives another answer", command);
}

void assert_partial(struct cw_session *patched, const char *command, const char *reason)
{
	struct answer answer = answer_of(patched, command);
	assert_int_equal(answer.status, CW_PARTIAL);
	assert_contains(answer.complaints, reason);
}

/*
 * Cores that a command of -XX:OnOutOfMemoryError or -XX:OnError has taken, as "gcore %p" or "kill -ABRT %p" do. The VM
 * waits for that command, so what it was reporting is still there (utilities/vmError.cpp). None of it is exported.
 */
#include <inttypes.h>

#include "dump/scan.h"
#include "hotspot/limits.h"

enum { LONGEST_MESSAGE = 256 };

static bool has_command(const struct cw_hs *hs, const char *flag)
{
	uint64_t text = cw_hs_flag(hs, flag, hs->word, CW_IGNORE_FAULT);
	return text && cw_read_uint(hs->dump, text, 1, CW_IGNORE_FAULT);
}

static uint64_t word_at(const struct cw_hs *hs, uint64_t addr, unsigned index)
{
	return cw_read_word(hs->dump, addr + index * hs->word, CW_IGNORE_FAULT);
}

/* The constant at `addr`, if it is one that report_java_out_of_memory is called with. */
static const char *known_message(const struct cw_hs *hs, uint64_t addr)
{
	static const char *const messages[] = {
		"Java heap space", "GC overhead limit exceeded", "Requested array size exceeds VM limit",
		"Metaspace",	   "Compressed class space",
	};
	for (size_t i = 0; addr >= hs->library->low && addr < hs->library->high && i < CW_COUNT(messages); i++) {
		size_t size = strlen(messages[i]) + 1;
		const uint8_t *bytes = cw_read_in_place(hs->dump, addr, size, CW_IGNORE_FAULT);
		if (bytes && memcmp(bytes, messages[i], size) == 0)
			return messages[i];
	}
	return NULL;
}

/*
 * A VM_ReportJavaOutOfMemory has its table of virtual functions, the calling thread, up to four other words, and the
 * message. In JDK 8 that is the second word of a VMError, which it points to. The VM must still name it as under way.
 */
static const char *message_of_operation(const struct cw_hs *hs, uint64_t operation)
{
	enum { FIRST_PLACE = 2, LAST_PLACE = 6 };
	const char *message = NULL;
	for (unsigned i = FIRST_PLACE; i <= LAST_PLACE && !message; i++)
		message = known_message(hs, word_at(hs, operation, i));
	if (!message)
		message = known_message(hs, word_at(hs, word_at(hs, operation, LAST_PLACE), 1));

	uint8_t bytes[8];
	struct cw_pattern pointer = cw_pattern_of_number(hs->dump, operation, hs->word, bytes);
	uint64_t found;
	return message && cw_scan_first(hs->dump, &pointer, hs->library->data_low, hs->library->high, &found) ? message
													      : NULL;
}

static bool find_java_exhaustion(const struct cw_hs *hs, struct cw_cause *cause)
{
	CW_EACH (thread, &cw_threads(hs->runtime->model)->list) {
		if (thread->is_virtual)
			continue;

		CW_SCOPED_MEMORY cw_addresses slots = cw_hs_own_address_in_vm_frames(hs, thread);
		CW_EACH (slot, &slots) {
			const char *message = message_of_operation(hs, *slot - hs->word);
			if (!message)
				continue;

			cause->detail = message;
			cause->thread = thread->partner ? thread->partner : thread->addr;
			cw_facts_add(&cause->evidence, "record", NULL,
				     "the VM was running the command of -XX:OnOutOfMemoryError")
				->addr = *slot - hs->word;
			return true;
		}
	}
	return false;
}

static uint64_t variable(const struct cw_hs *hs, const char *name)
{
	const struct cw_symbol *symbol = cw_module_symbol_named(hs->library, name);
	return symbol ? symbol->low : 0;
}

/* Where the members of VMError lie. `detail` is the text itself. */
struct report {
	uint64_t id, size, thread, detail;
};

/* They are statics from JDK 11 on, and before that the words of an object. */
static struct report find_report(const struct cw_hs *hs)
{
	enum { MESSAGE = 1, THREAD = 3, SIZE = 11 };
	uint64_t id = variable(hs, "_ZN7VMError3_idE");
	if (id)
		return (struct report){id, variable(hs, "_ZN7VMError5_sizeE"), variable(hs, "_ZN7VMError7_threadE"),
				       variable(hs, "_ZN7VMError11_detail_msgE")};

	uint64_t error = word_at(hs, variable(hs, "_ZN7VMError11first_errorE"), 0);
	return (struct report){error, error + SIZE * hs->word, error + THREAD * hs->word, word_at(hs, error, MESSAGE)};
}

/* The VM leaves no core of its own after these. The numbers are those of VMErrorType, in utilities/debug.hpp. */
static bool find_native_exhaustion(const struct cw_hs *hs, struct cw_cause *cause)
{
	static const struct {
		uint32_t id;
		const char *call;
	} failures[] = {{0xe0000001, "malloc"}, {0xe0000002, "mmap"}, {0xe0000003, "mprotect"}, {0xe0000005, "malloc"}};

	struct report report = find_report(hs);
	uint64_t id = cw_read_uint(hs->dump, report.id, 4, CW_IGNORE_FAULT);
	const char *call = NULL;
	for (size_t i = 0; i < CW_COUNT(failures); i++)
		call = id == failures[i].id ? failures[i].call : call;
	if (!call)
		return false;

	struct cw_fault fault = {0};
	uint64_t size = cw_read_word(hs->dump, report.size, &fault);
	const char *purpose =
		cw_read_string(hs->dump, report.detail, LONGEST_MESSAGE, &cause->evidence.arena, CW_IGNORE_FAULT);
	cw_facts_add(&cause->evidence, "message", &fault,
		     "Native memory allocation (%s) failed for %" PRIu64 " bytes%s%s", call, size,
		     purpose && *purpose ? ": " : "", cw_or_empty(purpose));

	const struct cw_thread *thread = cw_thread_at(cw_threads(hs->runtime->model), word_at(hs, report.thread, 0));
	cause->detail = "native memory";
	if (thread)
		cause->thread = thread->partner ? thread->partner : thread->addr;
	return true;
}

bool cw_hs_find_exhaustion_command(const struct cw_hs *hs, struct cw_cause *cause)
{
	bool is_found = (has_command(hs, "OnOutOfMemoryError") && find_java_exhaustion(hs, cause)) ||
			(has_command(hs, "OnError") && find_native_exhaustion(hs, cause));
	if (is_found)
		cause->reason = CW_REASON_OUT_OF_MEMORY;
	return is_found;
}

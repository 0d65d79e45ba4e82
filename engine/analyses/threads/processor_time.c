#include "analyses/threads/processor_time.h"

#include "base/scope.h"
#include "dump/captured.h"
#include "vm/processor.h"

enum { NANOSECONDS_A_MILLISECOND = 1000000 };

bool cw_processor_milliseconds(const struct cw_dump *dump, const struct cw_thread *const *threads, size_t count,
			       uint64_t *milliseconds)
{
	if (!dump || !cw_dump_has_processor_times(dump))
		return false;

	uint64_t sum = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t used;
		if (threads[i]->is_virtual || !cw_dump_processor_time(dump, cw_thread_note(dump, threads[i]), &used))
			return false;
		sum += used;
	}

	*milliseconds = sum / NANOSECONDS_A_MILLISECOND;
	return true;
}

struct cw_unlisted_threads cw_find_unlisted_threads(const struct cw_dump *dump, const struct cw_threads *listed)
{
	if (!dump || !cw_dump_has_processor_times(dump))
		return (struct cw_unlisted_threads){0};

	CW_SCOPED_MEMORY bool *is_listed = cw_alloc(dump->thread_count, sizeof *is_listed);
	CW_EACH (thread, &listed->list) {
		const struct cw_os_thread *note = thread->is_virtual ? NULL : cw_thread_note(dump, thread);
		if (note)
			is_listed[note - dump->threads] = true;
	}

	size_t count = 0;
	uint64_t sum = 0, used;
	for (size_t i = 0; i < dump->thread_count; i++) {
		if (!is_listed[i] && cw_dump_processor_time(dump, &dump->threads[i], &used)) {
			count++;
			sum += used;
		}
	}
	return (struct cw_unlisted_threads){count, sum / NANOSECONDS_A_MILLISECOND};
}

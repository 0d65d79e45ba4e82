#include "analyses/threads/processor_time.h"

#include "dump/captured.h"
#include "vm/processor.h"

bool cw_processor_milliseconds(const struct cw_dump *dump, const struct cw_thread *const *threads, size_t count,
			       uint64_t *milliseconds)
{
	enum { NANOSECONDS_A_MILLISECOND = 1000000 };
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

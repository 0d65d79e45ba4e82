/* The second pass over the heap's entries, for the index. The survey has told where the sound ones lie. */
#include "heapfile/hprof/contents.h"

enum { READ_AHEAD = 1024 };

struct listing {
	const struct cw_hprof_contents *contents;
	uint64_t *names, *offsets;
	uint64_t *firsts; /* by stretch: where its objects go in those two */
	struct cw_job *job;
};

CW_HOT void list_objects(const struct listing *listing, unsigned id_size, size_t index)
{
	const struct cw_hprof_contents *contents = listing->contents;
	const struct cw_hprof_stretch stretch = contents->survey.stretches.items[index];
	const uint8_t *start = contents->bytes.start;
	uint64_t *names = listing->names + listing->firsts[index], *offsets = listing->offsets + listing->firsts[index];
	bool are_all_counted = !contents->survey.totals.flaws;

	for (uint64_t at = stretch.start, count = 0; count < stretch.count;) {
		struct cw_hprof_entry entry, other;
		__builtin_prefetch(start + at + READ_AHEAD);
		if (CW_RARELY(!cw_hprof_read_object(start, id_size, at, stretch.end, &entry))) {
			if (!cw_hprof_read_entry(&contents->bytes, at, stretch.end, &other))
				return;
			at = other.end;
			continue;
		}

		if (are_all_counted || cw_hprof_class_of(contents, &entry)) {
			names[count] = entry.id;
			offsets[count++] = at;
		}
		at = entry.end;
	}
}

static void list_stretch(void *context, unsigned worker, size_t index)
{
	(void)worker;
	const struct listing *listing = context;
	if (listing->contents->bytes.id_size == 8)
		list_objects(listing, 8, index);
	else
		list_objects(listing, 4, index);
	cw_job_advance(listing->job, 1);
}

bool cw_hprof_list(struct cw_heap_file *file, uint64_t *names, uint64_t *offsets, struct cw_job *job)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(file->model, NULL, NULL);
	size_t stretches = contents->survey.stretches.count;
	struct listing listing = {.contents = contents,
				  .names = names,
				  .offsets = offsets,
				  .firsts = cw_alloc(stretches, sizeof *listing.firsts),
				  .job = job};

	uint64_t count = 0;
	CW_EACH (class, &contents->classes) {
		if (!class->entry_at)
			continue;
		names[count] = class->id;
		offsets[count++] = class->entry_at;
	}
	for (size_t i = 0; i < stretches; i++) {
		listing.firsts[i] = count;
		count += contents->survey.stretches.items[i].count;
	}

	cw_job_stage(job, "indexing objects", stretches);
	bool is_done = cw_parallel(file->model->workers, stretches, list_stretch, &listing, job);
	free(listing.firsts);
	return is_done;
}

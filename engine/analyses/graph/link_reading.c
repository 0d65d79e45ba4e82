#include "analyses/graph/link_reading.h"

#include "base/scope.h"

enum { HOLDERS_AT_ONCE = 128, LINKS_AT_ONCE = 256, WORD_BITS = 64, CACHE_LINE = 64 };

struct worker {
	struct cw_edge_reader reader;
	struct cw_link_writer writer;
	char apart[CACHE_LINE]; /* from the next worker's */
};

struct reading {
	struct cw_links *links;
	const struct cw_numbering *numbering;
	uint64_t *doubtful;
	const bool *has_edges; /* by cw_class.index */
	struct worker *workers;
	struct cw_job *job;
};

CW_COLD void set_bit(uint64_t *bits, uint32_t number)
{
	__atomic_fetch_or(&bits[number / WORD_BITS], UINT64_C(1) << number % WORD_BITS, __ATOMIC_RELAXED);
}

/* The targets are looked up in a loop of their own, so that many can be on their way from memory at once. */
static void write_targets(const struct reading *reading, struct worker *worker)
{
	const struct cw_numbering numbering = *reading->numbering;
	const struct cw_target *target = worker->reader.targets.items;

	for (size_t left = worker->reader.targets.count; left;) {
		struct cw_link links[LINKS_AT_ONCE];
		size_t count = 0;
		for (; left && count < LINKS_AT_ONCE; left--, target++) {
			uint32_t number = cw_number_of(&numbering, target->addr);
			if (CW_RARELY(number == CW_NO_OBJECT))
				set_bit(reading->doubtful, target->tag);
			else
				links[count++] = (struct cw_link){target->tag, number, target->strength};
		}
		cw_links_write(&worker->writer, links, count);
	}
}

/* Each tag is the holder's number. */
static void read_holders(const struct reading *reading, struct worker *worker, const struct cw_holder *holders,
			 size_t count)
{
	struct cw_edge_reader *reader = &worker->reader;
	for (size_t done = 0; done < count && !cw_job_cancelled(reading->job);) {
		reader->targets.count = 0;
		done += cw_read_targets(reader, holders + done, count - done);
		write_targets(reading, worker);
	}

	for (size_t i = 0; cw_failed(&reader->fault) && i < count; i++)
		set_bit(reading->doubtful, holders[i].tag);
	reader->fault = (struct cw_fault){0};
}

static void read_objects(void *context, unsigned index, uint32_t first, const struct cw_object *objects, size_t count)
{
	const struct reading *reading = context;
	struct worker *worker = &reading->workers[index];
	const bool *has_edges = reading->has_edges;
	cw_links_clear(reading->links, first, count);

	for (size_t i = 0; i < count;) {
		struct cw_holder holders[HOLDERS_AT_ONCE];
		size_t found = 0;
		for (; i < count && found < HOLDERS_AT_ONCE; i++) {
			uint32_t class_index = objects[i].class->index;
			holders[found] = (struct cw_holder){objects[i].addr, class_index, first + i};
			found += has_edges[class_index];
		}
		read_holders(reading, worker, holders, found);
	}
}

bool cw_read_links(struct cw_links *links, const struct cw_numbering *numbering, const struct cw_edges *edges,
		   uint64_t *doubtful, struct cw_job *job, struct cw_error *error)
{
	CW_SCOPED_MEMORY struct worker *workers = cw_alloc(links->workers, sizeof *workers);
	for (unsigned i = 0; i < links->workers; i++)
		workers[i] = (struct worker){.reader.edges = edges, .writer.links = links};

	size_t class_count = cw_classes(edges->model)->count;
	CW_SCOPED_MEMORY bool *has_edges = cw_alloc(class_count, sizeof *has_edges);
	for (size_t i = 0; i < class_count; i++)
		has_edges[i] = cw_plan_has_edges(&edges->plans[i]);

	struct reading reading = {links, numbering, doubtful, has_edges, workers, job};
	bool is_walked =
		cw_walk_numbered(numbering->inventory, read_objects, &reading, "reading references", job, error);

	for (unsigned i = 0; i < links->workers; i++) {
		cw_link_writer_finish(&workers[i].writer);
		cw_edge_reader_deinit(&workers[i].reader);
	}
	if (is_walked && links->problem.status)
		return cw_error_set(error, links->problem.status, "%s", links->problem.message);
	return is_walked;
}

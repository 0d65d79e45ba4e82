#include "analyses/graph/links.h"

#include "base/flat.h"
#include "base/limits.h"

_Static_assert(CW_LIMIT_GRAPH_OBJECTS < CW_LINK_WEAKER, "a number must not pass for another kind of word");

/* A new run, an edge with its strength, and CW_LINK_CONTINUED. */
enum { MOST_WORDS_FOR_EDGE = CW_RUN_HEADER + 3 };

bool cw_links_init(struct cw_links *links, struct cw_error *error)
{
	pthread_mutex_init(&links->lock, NULL);
	links->marks = cw_flat_alloc(links->object_count * sizeof *links->marks, links->whole_job, error);
	if (links->marks)
		links->high_positions = cw_flat_alloc(links->object_count, links->whole_job, error);
	return links->high_positions;
}

void cw_links_deinit(struct cw_links *links)
{
	CW_EACH (slab, &links->slabs)
		cw_flat_free(slab->words);
	CW_VECTOR_DEINIT(&links->slabs);
	cw_flat_free(links->marks);
	cw_flat_free(links->high_positions);
	pthread_mutex_destroy(&links->lock);
}

void cw_links_clear(struct cw_links *links, uint32_t first, size_t count)
{
	uint32_t *marks = links->marks + first;
	for (size_t i = 0; i < count; i++)
		marks[i] = CW_UNSEEN;
}

void cw_link_writer_finish(struct cw_link_writer *writer)
{
	if (!writer->words)
		return;

	pthread_mutex_lock(&writer->links->lock);
	writer->links->slabs.items[writer->slab].used = writer->next - writer->words;
	pthread_mutex_unlock(&writer->links->lock);
}

/* Called under the lock. A slab with its overhead fills whole pages, and the usual one a huge page. */
static bool add_slab(struct cw_link_writer *writer)
{
	struct cw_links *links = writer->links;
	size_t size = (sizeof(uint32_t) << links->slab_shift) - CW_FLAT_OVERHEAD;
	uint32_t *words = links->problem.status ? NULL : cw_flat_alloc(size, links->whole_job, &links->problem);
	if (!words)
		return false;

	if (writer->words)
		links->slabs.items[writer->slab].next = links->slabs.count;
	writer->slab = links->slabs.count;
	CW_PUSH(&links->slabs, (struct cw_slab){.words = words});
	writer->words = writer->next = words;
	writer->end = words + size / sizeof *words;
	return true;
}

static void start_run(struct cw_link_writer *writer, uint32_t first, uint32_t holders)
{
	writer->run = writer->next;
	*writer->next++ = first;
	*writer->next++ = holders;
}

/* Makes room for an edge from `holder`. */
CW_COLD bool change_slab(struct cw_link_writer *writer, uint32_t holder)
{
	bool is_amid_list = writer->run && writer->holder == holder;
	if (is_amid_list) {
		writer->next[-1] &= ~CW_LINK_LAST;
		*writer->next++ = CW_LINK_CONTINUED | CW_LINK_LAST;
	}
	cw_link_writer_finish(writer);
	writer->run = NULL;

	pthread_mutex_lock(&writer->links->lock);
	bool is_added = add_slab(writer);
	pthread_mutex_unlock(&writer->links->lock);

	/* The edge must find a word of its list before it. */
	if (is_added && is_amid_list) {
		start_run(writer, holder, 1);
		*writer->next++ = CW_LINK_SPENT | CW_LINK_LAST;
	}
	return is_added;
}

CW_HOT void start_list(struct cw_link_writer *writer, uint32_t holder)
{
	if (!writer->run || holder - writer->run[0] >= CW_RUN_OBJECTS || holder < writer->holder)
		start_run(writer, holder, 0);
	writer->run[1] |= UINT32_C(1) << (holder - writer->run[0]);
	writer->holder = holder;

	struct cw_links *links = writer->links;
	uint64_t position = ((uint64_t)writer->slab << links->slab_shift) + (writer->next - writer->words);
	links->marks[holder] = CW_UNSEEN | (uint32_t)position;
	if (CW_RARELY(position >> CW_LOW_POSITION_BITS))
		links->high_positions[holder] = position >> CW_LOW_POSITION_BITS;
}

void cw_links_write(struct cw_link_writer *shared, const struct cw_link *edges, size_t count)
{
	/* A store of a word might change the caller's copy, for all that the compiler knows. */
	struct cw_link_writer writer = *shared;
	for (const struct cw_link *edge = edges; edge < edges + count; edge++) {
		if (CW_RARELY(writer.end - writer.next < MOST_WORDS_FOR_EDGE)) {
			*shared = writer;
			if (!change_slab(shared, edge->from))
				return;
			writer = *shared;
		}

		if (writer.run && writer.holder == edge->from)
			writer.next[-1] &= ~CW_LINK_LAST;
		else
			start_list(&writer, edge->from);

		if (CW_RARELY(edge->strength != CW_STRONG))
			*writer.next++ = CW_LINK_WEAKER + edge->strength;
		*writer.next++ = edge->to | CW_LINK_LAST;
	}
	*shared = writer;
}

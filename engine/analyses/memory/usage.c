#include "analyses/memory/usage.h"

#include "base/scope.h"
#include "dump/captured.h"

static void add_piece(struct cw_memory_share *share, const struct cw_piece *piece, uint64_t touched, uint64_t resident)
{
	share->resident += resident;

	uint64_t size = piece->high - piece->low;
	if (piece->is_committed)
		share->committed += size;
	else
		share->reserved += size;

	if (cw_piece_may_be_touched(piece)) {
		share->writable += size;
		share->unsaved += size - cw_piece_saved(piece);
		share->touched += touched;
	}
}

/* `touched` may be NULL. */
static struct cw_memory_usage sum(const struct cw_dump *dump, const cw_pieces *pieces, const uint64_t *touched)
{
	struct cw_memory_usage usage = {.has_touched = touched != NULL, .has_resident = cw_dump_knows_resident(dump)};
	for (size_t i = 0; i < pieces->count; i++) {
		const struct cw_piece *piece = &pieces->items[i];
		uint64_t resident = cw_dump_resident(dump, piece->low, piece->high);
		add_piece(&usage.by_use[piece->use], piece, touched ? touched[i] : 0, resident);
		add_piece(&usage.all, piece, touched ? touched[i] : 0, resident);
	}
	return usage;
}

struct cw_memory_usage cw_memory_usage(struct cw_runtime *runtime, const struct cw_places *buffers)
{
	CW_SCOPED_MEMORY cw_pieces pieces = {0};
	cw_list_pieces(runtime, buffers, &pieces);
	return sum(runtime->dump, &pieces, NULL);
}

struct cw_memory_usage cw_memory_usage_touched(struct cw_runtime *runtime, const struct cw_places *buffers,
					       struct cw_job *job)
{
	CW_SCOPED_MEMORY cw_pieces pieces = {0};
	cw_list_pieces(runtime, buffers, &pieces);
	CW_SCOPED_MEMORY uint64_t *touched = cw_measure_touched(runtime, &pieces, job);
	return sum(runtime->dump, &pieces, touched);
}

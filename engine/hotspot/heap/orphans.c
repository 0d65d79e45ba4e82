/*
 * A dead object outlasts its class until its region is next collected. The collector steps over such an orphan by its
 * mark bits, which no VM exports, so we have only the header to go by. That names either no class at all, or a newer
 * one that has taken the same address: the orphan is then an impostor, which its wrong size gives away.
 */
#include "hotspot/heap/heap.h"

static bool has_idle_mark(const struct cw_hs_heap *walker, uint64_t addr)
{
	uint64_t mark = cw_read_word(walker->dump, addr, CW_IGNORE_FAULT);
	return (mark & CW_HS_LOCK_BITS) == CW_HS_UNLOCKED && (walker->header == CW_HS_COMPACT || mark >> 48 == 0);
}

static const struct cw_class *class_at(const struct cw_hs_heap *walker, uint64_t klass)
{
	return cw_class_at(cw_classes(walker->hs->runtime->model), klass);
}

static bool names_no_class(const struct cw_hs_heap *walker, uint64_t addr)
{
	uint64_t klass = cw_hs_klass_of(walker->hs, addr, CW_IGNORE_FAULT);
	return has_idle_mark(walker, addr) && klass && klass % 8 == 0 && !class_at(walker, klass);
}

static bool may_be_header(const struct cw_hs_heap *walker, uint64_t addr)
{
	uint64_t mark = cw_read_word(walker->dump, addr, CW_IGNORE_FAULT);
	return cw_hs_is_forwarded(walker->hs, addr, mark) || names_no_class(walker, addr) ||
	       class_at(walker, cw_hs_klass_of(walker->hs, addr, CW_IGNORE_FAULT));
}

/* What is left of an instance is short. An overwritten page is not, and must be reported. */
static bool has_header_soon(const struct cw_hs_heap *walker, uint64_t addr, uint64_t top)
{
	enum { LONGEST_REST = 1024 };
	for (uint64_t at = addr; at - addr <= LONGEST_REST; at += walker->alignment)
		if (at >= top || may_be_header(walker, at))
			return true;
	return false;
}

/* Whether no thread is allocating or copying there, which would break the row of objects for another reason. */
static bool is_at_rest(const struct cw_hs_heap *walker, const struct cw_region *region)
{
	const cw_addresses *starts = &walker->buffers.starts;
	size_t next = cw_first_above(starts->items, starts->count, sizeof *starts->items, 0, region->low - 1);
	bool has_buffer = next < starts->count && starts->items[next] < region->high;

	bool is_moving = walker->is_evacuating || walker->is_relocating;
	bool may_get_copies = is_moving && !(region->walk_flags & CW_HS_COPIED_FROM);
	return !has_buffer && !may_get_copies && walker->hs->pause != CW_HS_FULL_PAUSE;
}

bool cw_hs_may_have_impostors(const struct cw_hs_heap *walker, const struct cw_class *class)
{
	bool comes_and_goes = class->loader->role == CW_LOADER_OTHER || class->flags & CW_CLASS_ANONYMOUS;
	return walker->unloading == CW_HS_SOME_UNLOADED && comes_and_goes && !class->element;
}

bool cw_hs_is_impostor(const struct cw_hs_heap *walker, const struct cw_heap_cursor *cursor, uint64_t addr,
		       const struct cw_class *class)
{
	const struct cw_region *region = cursor->region;
	bool is_plain_row = region->walk_kind != CW_HS_FREE_LISTS && !region->cell_size;
	if (!(region->walk_flags & CW_HS_MAY_HOLD_ORPHANS) || !is_plain_row || !is_at_rest(walker, region))
		return false;
	if (!cw_hs_may_have_impostors(walker, class) || !has_idle_mark(walker, addr))
		return false;

	uint64_t top = CW_MIN(cursor->next_gap, region->walkable_high);
	uint64_t end = addr + CW_ALIGN_UP(class->instance_size, walker->alignment);
	if (end >= top)
		return end > top;
	return !may_be_header(walker, end) && !cw_hs_is_in_hand(walker, end) && has_header_soon(walker, end, top);
}

bool cw_hs_stands_at_orphan(const struct cw_hs_heap *walker, const struct cw_heap_cursor *cursor)
{
	/* A full collection unloads classes before it frees any object. */
	bool may_hold_orphans =
		cursor->region->walk_flags & CW_HS_MAY_HOLD_ORPHANS || walker->hs->pause == CW_HS_FULL_PAUSE;
	if (!may_hold_orphans || walker->unloading == CW_HS_NONE_UNLOADED)
		return false;

	const struct cw_class *class = class_at(walker, cw_hs_klass_of(walker->hs, cursor->at, CW_IGNORE_FAULT));
	return class ? cw_hs_is_impostor(walker, cursor, cursor->at, class) : names_no_class(walker, cursor->at);
}

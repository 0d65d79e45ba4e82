/* Turns a list of slots in any order into a tree by address, with no gap and no overlap. */
#include "vm/slot_list.h"

enum { DEEPEST = 16 };

/* A section comes before what it holds. */
static int by_place(const void *left, const void *right)
{
	const struct cw_slot *a = left;
	const struct cw_slot *b = right;
	if (a->low != b->low)
		return CW_ORDER(a->low, b->low);
	if (a->kind != b->kind)
		return CW_ORDER(a->kind, b->kind);
	if (a->kind == CW_SLOT_SECTION && a->high != b->high)
		return CW_ORDER(b->high, a->high);
	return CW_ORDER(a->depth, b->depth); /* which is still the order of arrival */
}

struct reporter {
	const struct cw_slots *slots;
	const struct cw_slot_visitor *visitor;
	uint64_t reported;	     /* all below this address is told */
	uint64_t open_ends[DEEPEST]; /* of the sections that it is in, outermost first */
	unsigned depth;
	const struct cw_slot *last_section;
};

static void pad_up_to(struct reporter *reporter, uint64_t addr)
{
	const struct cw_slots *slots = reporter->slots;
	struct cw_slot padding = {
		.low = reporter->reported,
		.high = addr,
		.kind = CW_SLOT_PADDING,
		.role = CW_SLOT_ROLE_PADDING,
		.depth = reporter->depth,
		.name = slots->gap_name ? slots->gap_name : "padding",
	};
	reporter->reported = CW_MAX(reporter->reported, addr);

	/* Outside every section, a gap may be someone else's memory. */
	if (!reporter->depth) {
		padding.low = CW_MAX(padding.low, slots->tiled_low);
		padding.high = CW_MIN(padding.high, slots->tiled_high);
	}
	if (padding.low < padding.high)
		reporter->visitor->visit(reporter->visitor->context, &padding);
}

/* Closes the sections that end by `addr`, and pads up to it. */
static void advance(struct reporter *reporter, uint64_t addr)
{
	while (reporter->depth && reporter->open_ends[reporter->depth - 1] <= addr) {
		pad_up_to(reporter, reporter->open_ends[reporter->depth - 1]);
		reporter->depth--;
	}
	pad_up_to(reporter, addr);
}

/* A walker meets a shared part once for each pointer to it. */
static bool repeats_last_section(const struct reporter *reporter, const struct cw_slot *slot)
{
	const struct cw_slot *last = reporter->last_section;
	return slot->kind == CW_SLOT_SECTION && last && last->low == slot->low && last->high == slot->high &&
	       strcmp(last->name, slot->name) == 0;
}

static void open_section(struct reporter *reporter, struct cw_slot *section)
{
	if (reporter->depth)
		section->high = CW_MIN(section->high, reporter->open_ends[reporter->depth - 1]);
	reporter->open_ends[reporter->depth++] = section->high;
	reporter->last_section = section;
}

static void report(struct reporter *reporter, struct cw_slot *slot)
{
	bool is_section = slot->kind == CW_SLOT_SECTION;
	if (slot->high <= slot->low || slot->low < reporter->reported || repeats_last_section(reporter, slot))
		return;
	advance(reporter, slot->low);
	if (is_section && reporter->depth == DEEPEST)
		return;

	slot->depth = reporter->depth;
	if (cw_failed(&slot->fault))
		slot->value = NULL;
	if (is_section)
		open_section(reporter, slot);
	else
		reporter->reported = slot->high;
	reporter->visitor->visit(reporter->visitor->context, slot);
}

static bool lies_within(const struct cw_slot *slot, uint64_t low, uint64_t high)
{
	return slot->low >= low && slot->high <= high;
}

/* Sorting is most of a walk's cost, and most slots come just after the section that holds them. */
static void drop_covered(struct cw_slots *slots)
{
	uint64_t section_low = 0;
	uint64_t section_high = 0;
	size_t kept = 0;

	CW_EACH (slot, &slots->list) {
		if (lies_within(slot, section_low, section_high) ||
		    lies_within(slot, slots->tiled_low, slots->tiled_high))
			continue;
		if (slot->kind == CW_SLOT_SECTION) {
			section_low = slot->low;
			section_high = slot->high;
		}
		slots->list.items[kept++] = *slot;
	}
	slots->list.count = kept;
}

void cw_slots_report(struct cw_slots *slots, const struct cw_slot_visitor *visitor)
{
	if (visitor->wants_outline)
		drop_covered(slots);
	cw_sort(slots->list.items, slots->list.count, sizeof *slots->list.items, by_place);

	struct reporter reporter = {.slots = slots, .visitor = visitor};
	CW_EACH (slot, &slots->list)
		report(&reporter, slot);
	advance(&reporter, UINT64_MAX);
}

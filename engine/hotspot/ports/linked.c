/* See cpu/x86/frame_x86.hpp and cpu/aarch64/frame_aarch64.hpp. */
#include "hotspot/ports/linked.h"

/* In words from the frame pointer. */
enum {
	LINK_END = 2,
	SENDER_SP = -1,
	LAST_SP = -2,
	METHOD = -3,
	HIGHEST_CACHE = -5, /* JDK 8. From 9 on, the class's mirror lies above it. */
};
/* In words from the constant pool cache of an interpreted frame. */
enum { LOCALS = -1, BYTECODE = -2, MONITORS_TOP = -3 };

static uint64_t slot(const struct cw_hs_area *area, uint64_t base, int64_t index)
{
	return base + (uint64_t)index * area->hs->word;
}

static uint64_t word_at(const struct cw_hs_area *area, uint64_t base, int64_t index, struct cw_fault *fault)
{
	return cw_read_word(area->hs->dump, slot(area, base, index), fault);
}

static uint64_t without_signature(const struct cw_hs_area *area, uint64_t pc)
{
	return area->processor->signs_returns ? cw_without_signature(area->hs->dump, pc) : pc;
}

/* The slot of the frame that holds its method's constant pool cache, if any of those that may does. Else 0. */
static uint64_t find_cache(const struct cw_hs_area *area, uint64_t fp, struct cw_fault *fault)
{
	uint64_t cache = cw_hs_cache_of(area, word_at(area, fp, METHOD, CW_IGNORE_FAULT), fault);

	/* From below, since a slot above it may be padding, with whatever an earlier frame left there. */
	for (int index = area->hs->port->linked->lowest_cache; cache && index <= HIGHEST_CACHE; index++)
		if (word_at(area, fp, index, CW_IGNORE_FAULT) == cache)
			return slot(area, fp, index);
	return 0;
}

/* Up to JDK 21, TemplateInterpreterGenerator::generate_fixed_frame pushes the last slot as 0 and then sets it. */
bool cw_hs_is_unbuilt(const struct cw_hs_area *area, uint64_t fp, uint64_t sp)
{
	if (sp > slot(area, fp, HIGHEST_CACHE + MONITORS_TOP))
		return true;

	uint64_t cache_at = find_cache(area, fp, CW_IGNORE_FAULT);
	uint64_t last = slot(area, cache_at, MONITORS_TOP);
	return cache_at && (sp > last || !word_at(area, last, 0, CW_IGNORE_FAULT));
}

static void read_interpreted(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	uint64_t fp = frame->at.fp;
	if (fp < frame->at.sp || fp >= area->high) {
		cw_hs_fail_outside(fp, fault);
		return;
	}

	uint64_t cache_at = find_cache(area, fp, fault);
	frame->interpreted.is_sound = cache_at;
	if (!cache_at)
		cache_at = slot(area, fp, area->hs->port->linked->lowest_cache);

	frame->interpreted.method = word_at(area, fp, METHOD, fault);
	frame->interpreted.bytecode = word_at(area, cache_at, BYTECODE, fault);
	frame->interpreted.locals = cw_hs_pointer_in_frame(area, fp, slot(area, cache_at, LOCALS), fault);
	frame->interpreted.monitors_high = slot(area, cache_at, MONITORS_TOP);
	frame->interpreted.monitors_low = cw_hs_pointer_in_frame(area, fp, frame->interpreted.monitors_high, fault);
	frame->interpreted.last_sp = cw_hs_pointer_in_frame(area, fp, slot(area, fp, LAST_SP), fault);
	frame->interpreted.result = slot(area, fp, LINK_END);
	frame->high = CW_MAX(slot(area, frame->interpreted.locals, 1), slot(area, fp, LINK_END));
}

static void read_frame(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	frame->machine_fp = frame->at.fp;
	if (frame->kind != CW_HS_COMPILED)
		frame->high = slot(area, frame->at.fp, LINK_END);

	if (frame->kind == CW_HS_INTERPRETED)
		read_interpreted(area, frame, fault);
	else if (frame->kind == CW_HS_ENTRY)
		frame->wrapper = word_at(area, frame->at.fp, area->hs->port->linked->call_wrapper, fault);
}

/* The frame whose stack starts at `sp`, from the link below it. */
static struct cw_hs_position linked(const struct cw_hs_area *area, uint64_t sp, uint64_t pc, struct cw_fault *fault)
{
	uint64_t link = slot(area, sp, -LINK_END);
	struct cw_hs_position position = {.pc = without_signature(area, pc),
					  .fp = word_at(area, link, 0, fault),
					  .sp = sp,
					  .own_sp = sp,
					  .fp_saved_at = link};

	/* See FreezeBase::patch_pd. */
	if (cw_hs_is_chunk(area) && cw_hs_is_interpreted(area, position.pc))
		position.fp = slot(area, link, (int64_t)position.fp);
	return position;
}

/* See JavaFrameAnchor::make_walkable: an anchor with no pc leaves it to the return address of the call. */
static struct cw_hs_position anchored(const struct cw_hs_area *area, struct cw_ptr anchor, uint64_t sp, uint64_t pc,
				      struct cw_fault *fault)
{
	return (struct cw_hs_position){.pc = without_signature(area, pc ? pc : word_at(area, sp, -1, fault)),
				       .fp = cw_ptr_get(anchor, "_last_Java_fp", fault),
				       .sp = sp,
				       .own_sp = sp};
}

/* No member is exported. It starts with `_sp` and `_pc` (frame.hpp), and ends with `_fp` and `_unextended_sp`. */
static struct cw_hs_position described(const struct cw_hs_area *area, uint64_t frame, uint64_t size,
				       struct cw_fault *fault)
{
	unsigned flagless_words = area->hs->port->linked->flagless_words;
	if (flagless_words && size / area->hs->word > flagless_words)
		size -= area->hs->word; /* _sp_is_trusted */

	return (struct cw_hs_position){.sp = word_at(area, frame, 0, fault),
				       .pc = word_at(area, frame, 1, fault),
				       .fp = word_at(area, frame + size, -2, fault),
				       .own_sp = word_at(area, frame + size, -1, fault)};
}

static bool is_last_in_chunk(const struct cw_hs_area *area, const struct cw_hs_frame *frame)
{
	uint64_t end = frame->kind == CW_HS_INTERPRETED ? slot(area, frame->interpreted.locals, 1)
							: slot(area, frame->high, LINK_END);
	return cw_hs_is_chunk(area) && end >= area->high;
}

/* See frame::sender_for_interpreter_frame and sender_for_compiled_frame. */
static struct cw_hs_position caller_of(const struct cw_hs_area *area, const struct cw_hs_frame *frame,
				       struct cw_fault *fault)
{
	/* At the return barrier, the frame pointer is that of the continuation's entry. */
	uint64_t sp = frame->kind == CW_HS_COMPILED ? frame->high : slot(area, frame->at.fp, LINK_END);
	if (sp <= frame->at.sp || sp > slot(area, area->high, LINK_END))
		cw_hs_fail_outside(sp, fault);
	if (is_last_in_chunk(area, frame))
		return (struct cw_hs_position){0};

	struct cw_hs_position caller = linked(area, sp, word_at(area, sp, -1, fault), fault);
	if (!caller.pc)
		cw_fail(fault, CW_FAULT_CORRUPT, slot(area, sp, -1), "a frame with no return address");
	if (frame->kind == CW_HS_INTERPRETED)
		caller.own_sp = cw_hs_pointer_in_frame(area, frame->at.fp, slot(area, frame->at.fp, SENDER_SP), fault);
	return caller;
}

/* The word may be the return address into a frame, or the link of an interpreted one. */
static size_t marked_by(const struct cw_hs_area *area, uint64_t low, uint64_t addr, uint64_t fp,
			struct cw_hs_position positions[CW_HS_MOST_MARKED])
{
	struct cw_hs_position caller =
		linked(area, slot(area, addr, 1), word_at(area, addr, 0, CW_IGNORE_FAULT), CW_IGNORE_FAULT);
	size_t count = 0;
	positions[count++] = caller;

	/* A callee that had saved nothing yet. */
	caller.fp = fp;
	caller.fp_saved_at = 0;
	if (fp)
		positions[count++] = caller;

	positions[count++] = (struct cw_hs_position){.pc = area->interpreter, .fp = addr, .sp = low, .own_sp = low};
	return count;
}

const struct cw_hs_frame_ops cw_hs_linked_frames = {
	.read = read_frame,
	.caller_of = caller_of,
	.anchored = anchored,
	.described = described,
	.frozen = linked,
	.marked_by = marked_by,
};

/* See cpu/ppc/frame_ppc.hpp and cpu/s390/frame_s390.hpp. */
#include "hotspot/ports/chained.h"

enum { WORD = 8 };

/* The members of `ijava_state` that both have in one place, in words from the end of an interpreted frame. */
enum {
	METHOD = -13,
	METHOD_WITHOUT_MIRROR = -12, /* JDK 8 */
	LOCALS = -11,
	MONITORS = -10,
	CACHE = -9,
	BYTECODE = -8,
	RESULT = -3, /* oop_tmp */
};

/* `entry_frame_locals` has four words, of which the first is the wrapper's address. */
enum { ENTRY_LOCALS_SIZE = 4 * WORD };
/* ppc64's `java_abi`, the part of a frame that is its callee's to use. Only that processor has chunks. */
enum { CHUNK_ABI_SIZE = 4 * WORD };

static const struct cw_hs_chained_shape *shape_of(const struct cw_hs_area *area)
{
	return area->hs->port->chained;
}

static uint64_t slot(uint64_t base, int64_t index)
{
	return base + (uint64_t)index * WORD;
}

static uint64_t word_at(const struct cw_hs_area *area, uint64_t addr, struct cw_fault *fault)
{
	return cw_read_word(area->hs->dump, addr, fault);
}

static uint64_t pointer_in_state(const struct cw_hs_area *area, uint64_t fp, int index, struct cw_fault *fault)
{
	return cw_hs_pointer_in_frame(area, fp, slot(fp, index), fault);
}

static uint64_t return_address_into(const struct cw_hs_area *area, uint64_t sp, struct cw_fault *fault)
{
	return word_at(area, sp + shape_of(area)->return_at, fault);
}

/*
 * In a chunk only interpreted frames are chained, by a count of words: see FreezeBase::patch_pd in
 * continuationFreezeThaw_ppc.inline.hpp. The end of a compiled one is found when it is read.
 */
static struct cw_hs_position position_at(const struct cw_hs_area *area, uint64_t sp, uint64_t pc,
					 struct cw_fault *fault)
{
	uint64_t chain = word_at(area, sp, fault);
	if (cw_hs_is_chunk(area))
		chain = cw_hs_is_interpreted(area, pc) ? slot(sp, (int64_t)chain) : 0;

	return (struct cw_hs_position){.pc = pc, .fp = chain, .sp = sp, .own_sp = sp};
}

/* The slot that holds the method whose constant pool cache the frame has; 0 if none does. */
static uint64_t find_method(const struct cw_hs_area *area, uint64_t fp, struct cw_fault *fault)
{
	uint64_t cache = word_at(area, slot(fp, CACHE), fault);

	for (int index = METHOD; cache && index <= METHOD_WITHOUT_MIRROR; index++)
		if (cw_hs_cache_of(area, word_at(area, slot(fp, index), fault), fault) == cache)
			return slot(fp, index);
	return 0;
}

static void read_interpreted(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	uint64_t fp = frame->at.fp;
	uint64_t method_at = find_method(area, fp, fault);
	frame->interpreted.is_sound = method_at;
	if (!method_at)
		method_at = slot(fp, METHOD);

	frame->interpreted.method = word_at(area, method_at, fault);
	frame->interpreted.bytecode = word_at(area, slot(fp, BYTECODE), fault);
	frame->interpreted.locals = pointer_in_state(area, fp, LOCALS, fault);
	frame->interpreted.monitors_high = method_at;
	frame->interpreted.monitors_low = pointer_in_state(area, fp, MONITORS, fault);
	frame->interpreted.result = slot(fp, RESULT);
	frame->high = CW_MAX(frame->interpreted.locals + WORD, fp);

	/* The frame has room for the most operands, and says which slot is the first free one. */
	frame->interpreted.operands_low = pointer_in_state(area, fp, shape_of(area)->state.operands, fault) + WORD;

	/* An anchor has a pc of its own, so only a frame that is calling Java stands at its return address. */
	if (frame->at.pc == return_address_into(area, frame->at.sp, fault))
		frame->interpreted.last_sp = frame->interpreted.operands_low;
}

/* Up to JDK 24, ppc64's `entry_frame_locals` ends with the registers that the call stub saves. */
static uint64_t find_wrapper(const struct cw_hs_area *area, uint64_t fp, struct cw_fault *fault)
{
	uint64_t wrapper = word_at(area, fp - ENTRY_LOCALS_SIZE, fault);
	if (cw_hs_is_own_wrapper(area, wrapper))
		return wrapper;
	return word_at(area, fp - shape_of(area)->entry_saves - ENTRY_LOCALS_SIZE, fault);
}

/* A method's frame has the size that its blob gives, which is how a chain is known from the leftovers of another. */
static void check_compiled(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	/* The entry of a continuation, which is a native method, is extended for the arguments of a thawed frame. */
	bool may_be_extended = area->mounted && cw_starts_with(frame->blob.name, "native");
	if (may_be_extended && frame->at.fp > frame->high)
		frame->at.own_sp = frame->at.fp - frame->blob.frame_size;
	else if (frame->blob.method && frame->at.fp != frame->high)
		cw_fail(fault, CW_FAULT_CORRUPT, frame->at.sp, "a frame of another size than its method's");
	frame->high = frame->at.fp;
}

static void read_frame(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	if (cw_hs_is_chunk(area) && frame->kind == CW_HS_COMPILED)
		frame->at.fp = frame->high;
	if (frame->at.fp <= frame->at.sp || frame->at.fp > area->high) {
		cw_hs_fail_outside(frame->at.fp, fault);
		return;
	}

	if (frame->kind == CW_HS_INTERPRETED) {
		read_interpreted(area, frame, fault);
	} else if (frame->kind == CW_HS_COMPILED) {
		check_compiled(area, frame, fault);
	} else {
		frame->high = frame->at.fp;
		frame->machine_fp = frame->at.sp;
	}
	if (frame->kind == CW_HS_ENTRY)
		frame->wrapper = find_wrapper(area, frame->at.fp, fault);
}

/* See StackChunkFrameStream::next, and next_for_interpreter_frame in stackChunkFrameStream_ppc.inline.hpp. */
static bool is_last_in_chunk(const struct cw_hs_area *area, const struct cw_hs_frame *frame)
{
	uint64_t end =
		frame->kind == CW_HS_INTERPRETED ? frame->interpreted.locals + WORD : frame->high + CHUNK_ABI_SIZE;
	return cw_hs_is_chunk(area) && end >= area->high;
}

/* See frame::sender_for_interpreter_frame and sender_for_compiled_frame. */
static struct cw_hs_position caller_of(const struct cw_hs_area *area, const struct cw_hs_frame *frame,
				       struct cw_fault *fault)
{
	if (is_last_in_chunk(area, frame))
		return (struct cw_hs_position){0};

	uint64_t sp = frame->at.fp;
	struct cw_hs_position caller = position_at(area, sp, return_address_into(area, sp, fault), fault);
	if (!caller.pc)
		cw_fail(fault, CW_FAULT_CORRUPT, sp + shape_of(area)->return_at, "a frame with no return address");

	if (frame->kind == CW_HS_INTERPRETED)
		caller.own_sp = pointer_in_state(area, sp, shape_of(area)->state.sender_sp, fault);
	return caller;
}

/* See JavaThread::pd_last_frame: an anchor with no pc leaves it to the C function that was called. */
static struct cw_hs_position anchored(const struct cw_hs_area *area, struct cw_ptr anchor, uint64_t sp, uint64_t pc,
				      struct cw_fault *fault)
{
	(void)anchor;
	return position_at(area, sp, pc ? pc : word_at(area, sp + shape_of(area)->c_return_at, fault), fault);
}

/* No member is exported. It starts with `_sp` and `_pc` (frame.hpp), and ends with `_unextended_sp` and `_fp`. */
static struct cw_hs_position described(const struct cw_hs_area *area, uint64_t frame, uint64_t size,
				       struct cw_fault *fault)
{
	return (struct cw_hs_position){.sp = word_at(area, frame, fault),
				       .pc = word_at(area, slot(frame, 1), fault),
				       .own_sp = word_at(area, slot(frame + size, -2), fault),
				       .fp = word_at(area, slot(frame + size, -1), fault)};
}

/*
 * A return address stays in its frame after the call is over, so only the caller of what looks like a frame counts.
 * An interpreted callee may have extended it.
 */
static size_t marked_by(const struct cw_hs_area *area, uint64_t low, uint64_t addr, uint64_t fp,
			struct cw_hs_position positions[CW_HS_MOST_MARKED])
{
	(void)low, (void)fp;
	uint64_t sp = word_at(area, addr, CW_IGNORE_FAULT);
	if (addr % area->hs->port->stack_alignment || sp <= addr || sp >= area->high)
		return 0;

	positions[0] = position_at(area, sp, return_address_into(area, sp, CW_IGNORE_FAULT), CW_IGNORE_FAULT);
	positions[1] = positions[0];
	positions[1].own_sp = pointer_in_state(area, sp, shape_of(area)->state.sender_sp, CW_IGNORE_FAULT);
	return 2;
}

const struct cw_hs_frame_ops cw_hs_chained_frames = {
	.read = read_frame,
	.caller_of = caller_of,
	.anchored = anchored,
	.described = described,
	.frozen = position_at,
	.marked_by = marked_by,
};

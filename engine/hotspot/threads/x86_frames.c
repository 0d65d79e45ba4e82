/*
 * The shapes of HotSpot's frames on x86-64, from cpu/x86/frame_x86.hpp. Below each frame lie the return address into
 * it and then the frame pointer that it had, pushed by its callee.
 */
#include "hotspot/threads/frame.h"
#include "vm/lookahead.h"

enum { WORD = 8, LINK_SIZE = 2 * WORD, STACK_ALIGNMENT = 16 };

/* In words from the frame pointer. */
enum {
	RESULT = 2, /* interpreter_frame_oop_temp_offset */
	RETURN_PC = 1,
	SENDER_SP = -1,
	LAST_SP = -2,
	METHOD = -3,
	CACHE_WITHOUT_MIRROR = -5, /* JDK 8. From 9 on, the class's mirror takes a slot above it. */
	CALL_WRAPPER = -6,	   /* of an entry frame */
};
/* In words from the constant pool cache of an interpreted frame. */
enum { LOCALS = -1, BYTECODE = -2, MONITORS_TOP = -3 };

static uint64_t slot(uint64_t base, int64_t index)
{
	return base + (uint64_t)index * WORD;
}

static uint64_t word_at(const struct cw_hs_area *area, uint64_t addr, struct cw_fault *fault)
{
	return cw_read_word(area->hs->dump, addr, fault);
}

/* Chunks, and from JDK 21 on more and more slots of stacks, keep a frame's pointers into itself as counts of words. */
static uint64_t pointer_at(const struct cw_hs_area *area, uint64_t fp, uint64_t addr, struct cw_fault *fault)
{
	enum { FURTHEST = 1 << 20 };
	int64_t value = (int64_t)word_at(area, addr, fault);

	bool is_relative = value && value > -FURTHEST && value < FURTHEST;
	return is_relative ? slot(fp, value) : (uint64_t)value;
}

static bool is_chunk(const struct cw_hs_area *area)
{
	return !area->thread;
}

static bool fail_outside(uint64_t addr, struct cw_fault *fault)
{
	return cw_fail(fault, CW_FAULT_CORRUPT, addr, "a frame outside its stack");
}

bool cw_hs_area_init(struct cw_hs_area *area, const struct cw_hs *hs, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_ptr interpreter = cw_ptr_load(cw_ptr_static(hs->types, "AbstractInterpreter", "_code"));
	*area = (struct cw_hs_area){.hs = hs, .processor = cw_processor_of(hs->dump), .arena = arena};
	if (!area->processor)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "frames on this processor");

	area->interpreter = cw_ptr_get(interpreter, "_stub_buffer", fault);
	area->interpreter_size = cw_ptr_get(interpreter, "_buffer_limit", fault);
	area->call_stub_return = cw_hs_static(hs, "StubRoutines", "_call_stub_return_address", fault);
	return !cw_failed(fault);
}

/* The slot of the frame that holds its method's constant pool cache, if either of the two does. Else 0. */
static uint64_t find_cache(const struct cw_hs_area *area, uint64_t fp, struct cw_fault *fault)
{
	struct cw_ptr method = cw_hs_ptr(area->hs, "Method", word_at(area, slot(fp, METHOD), fault));
	uint64_t cache = cw_ptr_get(method, "_constMethod->_constants->_cache", fault);

	for (int index = CACHE_WITHOUT_MIRROR; cache && index >= CACHE_WITHOUT_MIRROR - 1; index--)
		if (word_at(area, slot(fp, index), fault) == cache)
			return slot(fp, index);
	return 0;
}

/* See TemplateInterpreterGenerator::generate_fixed_frame. Up to JDK 21, it pushes the last slot as 0 and then sets it.
 */
bool cw_hs_is_unbuilt(const struct cw_hs_area *area, uint64_t fp, uint64_t sp)
{
	if (sp > slot(fp, CACHE_WITHOUT_MIRROR + MONITORS_TOP))
		return true;

	uint64_t cache_at = find_cache(area, fp, CW_IGNORE_FAULT);
	uint64_t last = slot(cache_at, MONITORS_TOP);
	return cache_at && (sp > last || !word_at(area, last, CW_IGNORE_FAULT));
}

static void read_interpreted(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	uint64_t fp = frame->at.fp;
	if (fp < frame->at.sp || fp >= area->high) {
		fail_outside(fp, fault);
		return;
	}

	/* A frame whose method is damaged still leads to its caller, so that is told where the method is read. */
	struct cw_fault in_method = {0};
	uint64_t cache_at = find_cache(area, fp, &in_method);
	if (in_method.kind == CW_FAULT_NO_FIELD || in_method.kind == CW_FAULT_NO_TYPE)
		cw_fail_like(fault, &in_method);
	frame->interpreted.is_sound = cache_at;
	if (!cache_at)
		cache_at = slot(fp, CACHE_WITHOUT_MIRROR - 1);

	frame->interpreted.method = word_at(area, slot(fp, METHOD), fault);
	frame->interpreted.bytecode = word_at(area, slot(cache_at, BYTECODE), fault);
	frame->interpreted.locals = pointer_at(area, fp, slot(cache_at, LOCALS), fault);
	frame->interpreted.monitors_high = slot(cache_at, MONITORS_TOP);
	frame->interpreted.monitors_low = pointer_at(area, fp, slot(cache_at, MONITORS_TOP), fault);
	frame->interpreted.last_sp = pointer_at(area, fp, slot(fp, LAST_SP), fault);
	frame->interpreted.result = slot(fp, RESULT);
	frame->high = CW_MAX(frame->interpreted.locals, slot(fp, RETURN_PC)) + WORD;
}

/* Only the anchor is exported. Before it come the thread, its handles, the method and the receiver (javaCalls.hpp). */
struct cw_ptr cw_hs_wrapper_anchor(const struct cw_hs_area *area, uint64_t wrapper)
{
	return cw_ptr_member(cw_hs_ptr(area->hs, "JavaCallWrapper", wrapper), "_anchor");
}

uint64_t cw_hs_wrapper_handles(const struct cw_hs_area *area, uint64_t wrapper, struct cw_fault *fault)
{
	return cw_ptr_word_at(cw_hs_wrapper_anchor(area, wrapper), -3 * (int64_t)WORD, fault);
}

static bool is_own_wrapper(const struct cw_hs_area *area, uint64_t wrapper)
{
	return cw_ptr_word_at(cw_hs_wrapper_anchor(area, wrapper), -4 * (int64_t)WORD, CW_IGNORE_FAULT) == area->thread;
}

static void read_entry(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	frame->wrapper = word_at(area, slot(frame->at.fp, CALL_WRAPPER), fault);
	frame->anchor = cw_hs_wrapper_anchor(area, frame->wrapper);
}

/* See UpcallStub::frame_data_for_frame in frame_x86.cpp. */
static void read_upcall(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	struct cw_ptr stub = cw_ptr_cast(frame->blob.header, "UpcallStub");
	uint64_t data = frame->at.own_sp + cw_ptr_get(stub, "_frame_data_offset", fault);

	frame->anchor = cw_ptr_member(cw_hs_ptr(area->hs, "UpcallStub::FrameData", data), "jfa");
}

/* While a frame waits to be deoptimised, its real return address is set aside in it (nmethod::get_original_pc). */
static void read_compiled(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	frame->high = frame->at.own_sp + frame->blob.frame_size;
	if (frame->blob.method && cw_hs_is_deopt_handler(&frame->blob, frame->at.pc))
		frame->at.pc = word_at(
			area, frame->at.own_sp + cw_ptr_get(frame->blob.header, "_orig_pc_offset", fault), fault);
}

static enum cw_hs_frame_kind kind_of_blob(const struct cw_hs_area *area, const struct cw_hs_blob *blob, uint64_t pc)
{
	if (cw_starts_with(blob->name, "upcall_stub"))
		return CW_HS_UPCALL;
	if (blob->frame_size)
		return CW_HS_COMPILED;

	/* The barrier's address is not exported, but it is the only return address in a stub that no call made. */
	return area->mounted && !cw_follows_call(area->hs->dump, pc) ? CW_HS_RETURN_BARRIER : CW_HS_STUB;
}

bool cw_hs_frame_at(const struct cw_hs_area *area, struct cw_hs_position position, struct cw_hs_frame *frame,
		    struct cw_fault *fault)
{
	*frame = (struct cw_hs_frame){.at = position, .high = position.fp + LINK_SIZE};

	if (cw_hs_is_interpreted(area, position.pc))
		frame->kind = CW_HS_INTERPRETED;
	else if (position.pc == area->call_stub_return)
		frame->kind = CW_HS_ENTRY;
	else if (cw_hs_blob_at(area->hs, position.pc, area->arena, &frame->blob, fault))
		frame->kind = kind_of_blob(area, &frame->blob, position.pc);
	else
		return cw_fail(fault, CW_FAULT_CORRUPT, position.pc, "a return address outside the VM's code");

	if (frame->kind == CW_HS_INTERPRETED)
		read_interpreted(area, frame, fault);
	else if (frame->kind == CW_HS_ENTRY)
		read_entry(area, frame, fault);
	else if (frame->kind == CW_HS_UPCALL)
		read_upcall(area, frame, fault);
	else if (frame->kind == CW_HS_COMPILED)
		read_compiled(area, frame, fault);
	return !cw_failed(fault);
}

/* The frame whose stack starts at `sp`, from the link below it. */
static struct cw_hs_position linked(const struct cw_hs_area *area, uint64_t sp, uint64_t pc, struct cw_fault *fault)
{
	uint64_t link = sp - LINK_SIZE;
	struct cw_hs_position position = {
		.pc = pc, .fp = word_at(area, link, fault), .sp = sp, .own_sp = sp, .fp_saved_at = link};

	/* See FreezeBase::patch_pd in continuationFreezeThaw_x86.inline.hpp. */
	if (is_chunk(area) && cw_hs_is_interpreted(area, pc))
		position.fp = slot(link, (int64_t)position.fp);
	return position;
}

struct cw_hs_position cw_hs_frozen(const struct cw_hs_area *area, uint64_t sp, uint64_t pc, struct cw_fault *fault)
{
	return linked(area, sp, pc, fault);
}

/* See JavaFrameAnchor::make_walkable: an anchor with no pc leaves it to the return address of the call. */
struct cw_hs_position cw_hs_anchored(const struct cw_hs_area *area, struct cw_ptr anchor, uint64_t floor,
				     struct cw_fault *fault)
{
	uint64_t sp = cw_ptr_get(anchor, "_last_Java_sp", fault);
	if (!sp)
		return (struct cw_hs_position){0};
	if (sp <= floor || sp >= area->high)
		fail_outside(sp, fault);

	uint64_t pc = cw_ptr_get(anchor, "_last_Java_pc", fault);
	return (struct cw_hs_position){.pc = pc ? pc : word_at(area, sp - WORD, fault),
				       .fp = cw_ptr_get(anchor, "_last_Java_fp", fault),
				       .sp = sp,
				       .own_sp = sp};
}

/* No member is exported. It starts with `_sp` and `_pc` (frame.hpp), and ends with `_fp` and `_unextended_sp`. */
struct cw_hs_position cw_hs_described(const struct cw_hs_area *area, uint64_t frame, uint64_t size,
				      struct cw_fault *fault)
{
	return (struct cw_hs_position){.sp = word_at(area, frame, fault),
				       .pc = word_at(area, slot(frame, 1), fault),
				       .fp = word_at(area, slot(frame + size, -2), fault),
				       .own_sp = word_at(area, slot(frame + size, -1), fault)};
}

static bool is_last_in_chunk(const struct cw_hs_area *area, const struct cw_hs_frame *frame)
{
	uint64_t end = frame->kind == CW_HS_INTERPRETED ? frame->interpreted.locals + WORD : frame->high + LINK_SIZE;
	return is_chunk(area) && end >= area->high;
}

/* See frame::sender_for_entry_frame, sender_for_interpreter_frame and sender_for_compiled_frame. */
struct cw_hs_position cw_hs_caller_of(const struct cw_hs_area *area, const struct cw_hs_frame *frame,
				      struct cw_fault *fault)
{
	if (frame->kind == CW_HS_ENTRY || frame->kind == CW_HS_UPCALL)
		return cw_hs_anchored(area, frame->anchor, frame->at.sp, fault);

	/* At the return barrier, the frame pointer is that of the continuation's entry. */
	uint64_t sp = frame->kind == CW_HS_COMPILED ? frame->high : frame->at.fp + LINK_SIZE;
	if (sp <= frame->at.sp || sp > area->high + LINK_SIZE)
		fail_outside(sp, fault);
	if (is_last_in_chunk(area, frame))
		return (struct cw_hs_position){0};

	struct cw_hs_position caller = linked(area, sp, word_at(area, sp - WORD, fault), fault);
	if (!caller.pc)
		cw_fail(fault, CW_FAULT_CORRUPT, sp - WORD, "a frame with no return address");
	if (frame->kind == CW_HS_INTERPRETED)
		caller.own_sp = pointer_at(area, frame->at.fp, slot(frame->at.fp, SENDER_SP), fault);
	return caller;
}

/* The interpreter pushes its return addresses from a table, so its frames must speak for themselves. */
static bool is_sound_interpreted(const struct cw_hs_area *area, const struct cw_hs_frame *frame)
{
	bool has_monitors_inside = frame->interpreted.monitors_low >= frame->at.sp &&
				   frame->interpreted.monitors_low <= frame->interpreted.monitors_high;
	bool has_locals_above = frame->interpreted.locals > frame->at.fp && frame->interpreted.locals < area->high;

	return frame->interpreted.is_sound && has_monitors_inside && has_locals_above;
}

static bool is_at_call(const struct cw_hs_area *area, const struct cw_hs_frame *frame)
{
	switch (frame->kind) {
	case CW_HS_INTERPRETED:
		return is_sound_interpreted(area, frame);
	case CW_HS_COMPILED:
		return frame->at.own_sp % STACK_ALIGNMENT == 0 && frame->at.own_sp >= frame->at.sp &&
		       cw_hs_has_oop_map(area->hs, &frame->blob, frame->at.pc);
	case CW_HS_ENTRY:
		return frame->at.fp > frame->at.sp && frame->wrapper > frame->at.fp && frame->wrapper < area->high &&
		       is_own_wrapper(area, frame->wrapper);
	case CW_HS_UPCALL:
		return cw_follows_call(area->hs->dump, frame->at.pc);
	case CW_HS_RETURN_BARRIER:
		return true;
	default:
		return false;
	}
}

static bool is_sound_chain(const struct cw_hs_area *whole_area, struct cw_hs_position position, bool trusts_first)
{
	/* Leftovers do not make a chain this long; and the walk that follows goes on to the end, or says why not. */
	enum { CONVINCING = 256 };
	struct cw_arena names = {0};
	struct cw_hs_area area = *whole_area;
	struct cw_fault fault = {0};
	bool is_sound = position.sp >= area.low && position.sp < area.high;
	area.arena = &names;

	for (unsigned depth = 0; is_sound && depth < CONVINCING; depth++) {
		struct cw_hs_frame frame;
		if (!cw_hs_frame_at(&area, position, &frame, &fault))
			break;

		bool is_trusted = trusts_first && !depth && frame.kind != CW_HS_INTERPRETED;
		is_sound = is_trusted || is_at_call(&area, &frame);
		if (frame.kind == CW_HS_ENTRY || frame.kind == CW_HS_UPCALL)
			break;
		position = cw_hs_caller_of(&area, &frame, &fault);
	}

	cw_arena_deinit(&names);
	return is_sound && !cw_failed(&fault);
}

bool cw_hs_is_borne_out(const struct cw_hs_area *area, struct cw_hs_position position)
{
	return is_sound_chain(area, position, false);
}

bool cw_hs_has_sound_callers(const struct cw_hs_area *area, struct cw_hs_position position)
{
	return is_sound_chain(area, position, true);
}

/* What the word at `addr` may be: the return address into a frame, or the link of an interpreted one. */
static struct cw_hs_position frame_marked_by(const struct cw_hs_area *area, uint64_t low, uint64_t addr, uint64_t fp)
{
	struct cw_hs_position position =
		linked(area, addr + WORD, word_at(area, addr, CW_IGNORE_FAULT), CW_IGNORE_FAULT);
	if (cw_hs_is_borne_out(area, position))
		return position;

	/* A callee that had saved nothing yet. */
	position.fp = fp;
	position.fp_saved_at = 0;
	if (fp && cw_hs_is_borne_out(area, position))
		return position;

	position = (struct cw_hs_position){.pc = area->interpreter, .fp = addr, .sp = low, .own_sp = low};
	return cw_hs_is_borne_out(area, position) ? position : (struct cw_hs_position){0};
}

struct cw_hs_position cw_hs_first_borne_out(const struct cw_hs_area *area, uint64_t low, uint64_t fp)
{
	enum { FURTHEST = 1 << 20 };
	low = CW_ALIGN_UP(low, (uint64_t)WORD);

	for (uint64_t addr = low; addr < area->high && addr - low < FURTHEST; addr += WORD) {
		struct cw_hs_position position = frame_marked_by(area, low, addr, fp);
		if (position.pc)
			return position;
	}
	return (struct cw_hs_position){0};
}

uint64_t cw_hs_find_wrapper(const struct cw_hs_area *area, uint64_t low, uint64_t high)
{
	enum { FURTHEST = 1 << 16 };
	low = CW_ALIGN_UP(low, (uint64_t)WORD);

	for (uint64_t addr = low; addr < high && addr - low < FURTHEST; addr += WORD) {
		if (word_at(area, addr, CW_IGNORE_FAULT) != area->thread)
			continue;

		struct cw_fault fault = {0};
		struct cw_hs_position last = cw_hs_anchored(area, cw_hs_wrapper_anchor(area, addr), addr, &fault);
		if (last.pc && !cw_failed(&fault) && cw_hs_has_sound_callers(area, last))
			return addr;
	}
	return 0;
}

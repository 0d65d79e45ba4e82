/* What is the same about frames on every processor. Their shapes are the port's: see ports/port.h. */
#include "hotspot/ports/port.h"
#include "vm/frame_patterns.h"
#include "vm/lookahead.h"

static uint64_t word_at(const struct cw_hs_area *area, uint64_t addr, struct cw_fault *fault)
{
	return cw_read_word(area->hs->dump, addr, fault);
}

uint64_t cw_hs_pointer_in_frame(const struct cw_hs_area *area, uint64_t fp, uint64_t addr, struct cw_fault *fault)
{
	enum { FURTHEST = 1 << 20 };
	unsigned word = area->hs->word;
	uint64_t value = word_at(area, addr, fault);
	int64_t count = cw_sign_extend(value, 8 * word);

	bool is_relative = count && count > -FURTHEST && count < FURTHEST;
	return is_relative ? fp + (uint64_t)count * word : value;
}

bool cw_hs_fail_outside(uint64_t addr, struct cw_fault *fault)
{
	return cw_fail(fault, CW_FAULT_CORRUPT, addr, "a frame outside its stack");
}

/* What is the same for every area. */
struct blank_area {
	struct cw_hs_area area;
	struct cw_fault fault;
};

static void *read_blank_area(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	struct cw_runtime *runtime = owner;
	const struct cw_hs *hs = runtime->vm;
	struct blank_area *blank = cw_alloc(1, sizeof *blank);
	struct cw_hs_area *area = &blank->area;
	struct cw_fault *fault = &blank->fault;

	*area = (struct cw_hs_area){.hs = hs, .processor = cw_processor_of(hs->dump), .memo = cw_stack_memo(runtime)};
	if (!area->processor || !hs->port->frames)
		cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "frames on this processor");

	struct cw_ptr interpreter = cw_ptr_load(cw_ptr_static(hs->types, "AbstractInterpreter", "_code"));
	area->interpreter = cw_ptr_get(interpreter, "_stub_buffer", fault);
	area->interpreter_size = cw_ptr_get(interpreter, "_buffer_limit", fault);
	area->call_stub_return = cw_hs_static(hs, "StubRoutines", "_call_stub_return_address", fault);
	return blank;
}

bool cw_hs_area_init(struct cw_hs_area *area, const struct cw_hs *hs, struct cw_arena *arena, struct cw_fault *fault)
{
	static const struct cw_recipe recipe = {read_blank_area, free};
	const struct blank_area *blank = cw_store_get(hs->runtime->store, &recipe, NULL, NULL);

	*area = blank->area;
	area->arena = arena;
	cw_fail_like(fault, &blank->fault);
	return !cw_failed(fault);
}

uint64_t cw_hs_cache_of(const struct cw_hs_area *area, uint64_t method, struct cw_fault *fault)
{
	const uint64_t key[] = {CW_MEMO_CONSTANT_CACHE, method};
	const uint64_t *known = cw_memo_get(area->memo, key, CW_COUNT(key));
	if (known)
		return *known;

	struct cw_fault in_method = {0};
	uint64_t cache =
		cw_ptr_get(cw_hs_ptr(area->hs, "Method", method), "_constMethod->_constants->_cache", &in_method);
	if (cache)
		cw_memo_put(area->memo, key, CW_COUNT(key), &cache, sizeof cache, NULL);

	if (in_method.kind == CW_FAULT_NO_FIELD || in_method.kind == CW_FAULT_NO_TYPE)
		cw_fail_like(fault, &in_method);
	return cache;
}

/* Only the anchor is exported. Before it come the thread, its handles, the method and the receiver (javaCalls.hpp). */
struct cw_ptr cw_hs_wrapper_anchor(const struct cw_hs_area *area, uint64_t wrapper)
{
	return cw_ptr_member(cw_hs_ptr(area->hs, "JavaCallWrapper", wrapper), "_anchor");
}

uint64_t cw_hs_wrapper_handles(const struct cw_hs_area *area, uint64_t wrapper, struct cw_fault *fault)
{
	return cw_ptr_word_at(cw_hs_wrapper_anchor(area, wrapper), -3 * (int64_t)area->hs->word, fault);
}

bool cw_hs_is_own_wrapper(const struct cw_hs_area *area, uint64_t wrapper)
{
	return cw_ptr_word_at(cw_hs_wrapper_anchor(area, wrapper), -4 * (int64_t)area->hs->word, CW_IGNORE_FAULT) ==
	       area->thread;
}

/* See UpcallStub::frame_data_for_frame. */
static void read_upcall(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	struct cw_ptr stub = cw_ptr_cast(frame->blob.header, "UpcallStub");
	uint64_t data = frame->at.own_sp + cw_ptr_get(stub, "_frame_data_offset", fault);

	frame->anchor = cw_ptr_member(cw_hs_ptr(area->hs, "UpcallStub::FrameData", data), "jfa");
}

/* What a return address into the code cache says. */
struct code {
	struct cw_hs_blob blob;
	bool is_upcall;
	bool is_deopt_handler;
	uint64_t original_pc_at; /* then, where in the frame the real one is set aside (nmethod::get_original_pc) */
};

static const void *copy_code(const void *original, struct cw_arena *arena)
{
	struct code *code = cw_arena_clone(arena, original, 1, sizeof *code);
	code->blob.name = cw_arena_copy(arena, code->blob.name);
	return code;
}

/* `room` is for an answer that is not yet known. NULL if there is no blob. */
static const struct code *code_at(const struct cw_hs_area *area, uint64_t pc, struct code *room, struct cw_fault *fault)
{
	const uint64_t key[] = {CW_MEMO_CODE, pc};
	const struct code *known = cw_memo_get(area->memo, key, CW_COUNT(key));
	if (known)
		return known;

	*room = (struct code){0};
	if (!cw_hs_blob_at(area->hs, pc, area->arena, &room->blob, fault))
		return NULL;
	room->is_upcall = cw_starts_with(room->blob.name, "upcall_stub");
	room->is_deopt_handler = room->blob.method && room->blob.frame_size && cw_hs_is_deopt_handler(&room->blob, pc);
	if (room->is_deopt_handler)
		room->original_pc_at = cw_ptr_get(room->blob.header, "_orig_pc_offset", fault);

	if (!cw_failed(fault))
		cw_memo_put(area->memo, key, CW_COUNT(key), room, 0, copy_code);
	return room;
}

static bool read_code(const struct cw_hs_area *area, struct cw_hs_frame *frame, struct cw_fault *fault)
{
	struct code room;
	const struct code *code = code_at(area, frame->at.pc, &room, fault);
	if (!code)
		return false;
	frame->blob = code->blob;

	if (code->is_upcall) {
		frame->kind = CW_HS_UPCALL;
	} else if (code->blob.frame_size) {
		frame->kind = CW_HS_COMPILED;
		frame->high = frame->at.own_sp + code->blob.frame_size;
		if (code->is_deopt_handler)
			frame->at.pc = word_at(area, frame->at.own_sp + code->original_pc_at, fault);
	} else {
		/* The barrier's address is not exported, but it is the only return address in a stub that no call made.
		 */
		bool is_barrier = area->mounted && !cw_follows_call(area->hs->dump, frame->at.pc);
		frame->kind = is_barrier ? CW_HS_RETURN_BARRIER : CW_HS_STUB;
	}
	return true;
}

bool cw_hs_frame_at(const struct cw_hs_area *area, struct cw_hs_position position, struct cw_hs_frame *frame,
		    struct cw_fault *fault)
{
	*frame = (struct cw_hs_frame){.at = position};

	if (cw_hs_is_interpreted(area, position.pc))
		frame->kind = CW_HS_INTERPRETED;
	else if (position.pc == area->call_stub_return)
		frame->kind = CW_HS_ENTRY;
	else if (!read_code(area, frame, fault))
		return cw_fail(fault, CW_FAULT_CORRUPT, position.pc, "a return address outside the VM's code");

	area->hs->port->frames->read(area, frame, fault);

	if (frame->kind == CW_HS_ENTRY)
		frame->anchor = cw_hs_wrapper_anchor(area, frame->wrapper);
	else if (frame->kind == CW_HS_UPCALL)
		read_upcall(area, frame, fault);
	return !cw_failed(fault);
}

struct cw_hs_position cw_hs_frozen(const struct cw_hs_area *area, uint64_t sp, uint64_t pc, struct cw_fault *fault)
{
	const struct cw_hs_frame_ops *frames = area->hs->port->frames;
	if (frames->frozen)
		return frames->frozen(area, sp, pc, fault);

	cw_fail(fault, CW_FAULT_UNSUPPORTED, sp, "the frames of a virtual thread on this processor");
	return (struct cw_hs_position){0};
}

struct cw_hs_position cw_hs_anchored(const struct cw_hs_area *area, struct cw_ptr anchor, uint64_t floor,
				     struct cw_fault *fault)
{
	uint64_t sp = cw_ptr_get(anchor, "_last_Java_sp", fault);
	if (!sp)
		return (struct cw_hs_position){0};
	if (sp <= floor || sp >= area->high)
		cw_hs_fail_outside(sp, fault);

	uint64_t pc = cw_ptr_get(anchor, "_last_Java_pc", fault);
	return area->hs->port->frames->anchored(area, anchor, sp, pc, fault);
}

struct cw_hs_position cw_hs_described(const struct cw_hs_area *area, uint64_t frame, uint64_t size,
				      struct cw_fault *fault)
{
	return area->hs->port->frames->described(area, frame, size, fault);
}

/* See frame::sender_for_entry_frame and sender_for_upcall_stub_frame. */
struct cw_hs_position cw_hs_caller_of(const struct cw_hs_area *area, const struct cw_hs_frame *frame,
				      struct cw_fault *fault)
{
	if (frame->kind == CW_HS_ENTRY || frame->kind == CW_HS_UPCALL)
		return cw_hs_anchored(area, frame->anchor, frame->at.sp, fault);
	return area->hs->port->frames->caller_of(area, frame, fault);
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
		return frame->at.own_sp % area->hs->port->stack_alignment == 0 && frame->at.own_sp >= frame->at.sp &&
		       cw_hs_has_oop_map(area->hs, &frame->blob, frame->at.pc);
	case CW_HS_ENTRY:
		return frame->at.fp > frame->at.sp && frame->wrapper > frame->at.fp && frame->wrapper < area->high &&
		       cw_hs_is_own_wrapper(area, frame->wrapper);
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

struct cw_hs_position cw_hs_first_borne_out(const struct cw_hs_area *area, uint64_t low, uint64_t fp)
{
	enum { FURTHEST = 1 << 20 };
	uint64_t word = area->hs->word;
	low = CW_ALIGN_UP(low, word);

	for (uint64_t addr = low; addr < area->high && addr - low < FURTHEST; addr += word) {
		struct cw_hs_position marked[CW_HS_MOST_MARKED];
		size_t count = area->hs->port->frames->marked_by(area, low, addr, fp, marked);

		for (size_t i = 0; i < count; i++)
			if (cw_hs_is_borne_out(area, marked[i]))
				return marked[i];
	}
	return (struct cw_hs_position){0};
}

uint64_t cw_hs_find_wrapper(const struct cw_hs_area *area, uint64_t low, uint64_t high)
{
	enum { FURTHEST = 1 << 16 };
	uint64_t word = area->hs->word;
	low = CW_ALIGN_UP(low, word);

	for (uint64_t addr = low; addr < high && addr - low < FURTHEST; addr += word) {
		if (word_at(area, addr, CW_IGNORE_FAULT) != area->thread)
			continue;

		struct cw_fault fault = {0};
		struct cw_hs_position last = cw_hs_anchored(area, cw_hs_wrapper_anchor(area, addr), addr, &fault);
		if (last.pc && !cw_failed(&fault) && cw_hs_has_sound_callers(area, last))
			return addr;
	}
	return 0;
}

bool cw_hs_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top)
{
	*top = (struct cw_hs_top){0};
	return area->hs->port->find_top && area->hs->port->find_top(area, registers, top);
}

/*
 * The top of a stack whose thread stopped between two safepoints, where frames are linked.
 *
 * We look ahead in the code (vm/lookahead.h) to see where it returns to, and so on from there, through C functions,
 * stubs and at most one compiled method, until we come to a frame that the VM's own tables describe. Each reading is a
 * candidate only: it is taken once the frames from there to the thread's entry bear it out.
 *
 * A call on x86 pushes its return address. On aarch64 it leaves that in the link register, so code may run and return
 * without ever moving the stack pointer.
 */
#include "hotspot/ports/linked.h"
#include "native/native.h"
#include "vm/lookahead.h"

enum { MOST_INSTRUCTIONS = 1 << 17, MOST_HOPS = 128, COST_OF_A_TRIAL = 64 };

struct search {
	const struct cw_hs_area *area;
	struct cw_hs_top *top;
	unsigned hops;
};

/* One stretch of code that is being looked through, and how the thread would come to it. */
struct hop {
	struct search *search;
	const struct cw_future *arrival;
	const struct cw_hs_blob *method; /* if the code is a compiled method's */
	uint64_t tried_sp;		 /* of a C function: where its caller's stack was taken to start */
	bool is_resolved;
};

static bool resolve(struct search *search, const struct cw_future *future);

static uint64_t word_of(const struct cw_future *future)
{
	return future->lookahead->dump->word_size;
}

/* Of a return address and a saved frame pointer. */
static uint64_t link_size(const struct cw_future *future)
{
	return 2 * word_of(future);
}

static const struct cw_processor *processor_of(const struct cw_future *future)
{
	return cw_processor_of(future->lookahead->dump);
}

static bool has_link_register(const struct cw_future *future)
{
	return processor_of(future)->link;
}

static uint64_t pc_of(const struct cw_future *future)
{
	return cw_future_register(future, processor_of(future)->pc);
}

static uint64_t sp_of(const struct cw_future *future)
{
	return cw_future_register(future, processor_of(future)->sp);
}

static uint64_t fp_of(const struct cw_future *future)
{
	return cw_future_register(future, processor_of(future)->fp);
}

static const struct cw_hs_linked_shape *shape_of(const struct search *search)
{
	return search->area->hs->port->linked;
}

/* Of an interpreted method that is being entered; 0 if the port does not say where that is. */
static uint64_t sender_sp_of(const struct search *search, const struct cw_future *future)
{
	unsigned number = shape_of(search)->registers.sender_sp;
	return number ? cw_future_register(future, number) : 0;
}

static bool is_aligned_for_c(const struct search *search, uint64_t sp)
{
	return sp % search->area->hs->port->stack_alignment == 0;
}

static struct cw_future moved(struct cw_future future, uint64_t pc, uint64_t sp)
{
	cw_future_set_register(&future, processor_of(&future)->pc, pc);
	cw_future_set_register(&future, processor_of(&future)->sp, sp);
	return future;
}

/* After a return, the link register says nothing of the next one. */
static struct cw_future back_at(const struct cw_future *future, uint64_t pc, uint64_t sp)
{
	struct cw_future caller = moved(*future, cw_without_signature(future->lookahead->dump, pc), sp);

	if (has_link_register(future))
		cw_future_set(&caller, processor_of(future)->link, (struct cw_foreseen){0});
	return caller;
}

/* After the return from code that has no frame. */
static struct cw_future returned_at_once(const struct cw_future *future)
{
	uint64_t sp = sp_of(future);

	if (has_link_register(future))
		return back_at(future, cw_future_register(future, processor_of(future)->link), sp);
	return back_at(future, cw_future_word(future, sp), sp + word_of(future));
}

/* After the return from a frame that ends at `high`, with the return address and the frame pointer at its end. */
static struct cw_future returned(const struct cw_future *future, uint64_t high)
{
	struct cw_future caller = back_at(future, cw_future_word(future, high - word_of(future)), high);

	cw_future_set_register(&caller, processor_of(future)->fp, cw_future_word(future, high - link_size(future)));
	return caller;
}

/* Whether the stack pointer of `caller` may be that of the code which `callee` returns to. */
static bool lies_above(const struct cw_future *caller, const struct cw_future *callee)
{
	return sp_of(caller) >= sp_of(callee) + (has_link_register(callee) ? 0 : word_of(callee));
}

/* Of the signal whose handler has just returned, or 0. */
static uint64_t context_of(const struct cw_future *future)
{
	return cw_signal_context_at(future->lookahead->dump, sp_of(future));
}

static bool blob_at(const struct search *search, uint64_t pc, struct cw_hs_blob *blob)
{
	return cw_hs_blob_at(search->area->hs, pc, search->area->arena, blob, CW_IGNORE_FAULT);
}

static bool is_in(const struct cw_hs_blob *blob, uint64_t pc)
{
	return pc >= blob->code && pc < blob->end;
}

static bool is_in_blob_named(const struct search *search, uint64_t pc, const char *name)
{
	struct cw_hs_blob blob;
	return blob_at(search, pc, &blob) && strcmp(blob.name, name) == 0;
}

/* Takes the frame that the thread would be in as the next one, if it is borne out. */
static bool accept(struct search *search, const struct cw_future *future)
{
	struct cw_lookahead *lookahead = future->lookahead;
	struct cw_hs_position position = {
		.pc = pc_of(future), .fp = fp_of(future), .sp = sp_of(future), .own_sp = sp_of(future)};

	if (lookahead->budget < COST_OF_A_TRIAL)
		return false;
	lookahead->budget -= COST_OF_A_TRIAL;
	if (!cw_hs_is_borne_out(search->area, position))
		return false;

	uint64_t link = position.sp - link_size(future);
	if (cw_read_word(lookahead->dump, link, CW_IGNORE_FAULT) == position.fp)
		position.fp_saved_at = link;
	search->top->next = position;
	return true;
}

/* The interpreter also calls code while it has no frame, so a return into it has to be followed further. */
static bool accept_unless_interpreted(struct search *search, const struct cw_future *future)
{
	return !cw_hs_is_interpreted(search->area, pc_of(future)) && accept(search, future);
}

static bool arrive(struct search *search, const struct cw_future *future)
{
	return accept_unless_interpreted(search, future) || resolve(search, future);
}

/*
 * Where the frame of the blob starts, if it is known to be whole at this call; else 0. It is whole at each call that
 * has a map. A stub that aligns the stack for its call has the map elsewhere, but has set the anchor to its frame.
 */
static uint64_t whole_frame_at_call(const struct search *search, const struct cw_future *future,
				    const struct cw_hs_blob *blob, const struct cw_landmark *call)
{
	const struct cw_hs *hs = search->area->hs;

	/* C2's stubs push the address that a link register is about to get (aarch64_enc_java_to_runtime). */
	bool has_pushed_link = has_link_register(future) && !blob->method &&
			       cw_future_word(future, sp_of(future) + word_of(future)) == call->target;
	if (cw_hs_has_oop_map(hs, blob, call->target))
		return sp_of(future) + (has_pushed_link ? link_size(future) : 0);

	struct cw_ptr anchor = cw_ptr_member(cw_hs_ptr(hs, "JavaThread", search->area->thread), "_anchor");
	uint64_t pc = cw_future_word(future, cw_ptr_member(anchor, "_last_Java_pc").addr);
	bool is_anchored = !blob->method && is_in(blob, pc) && cw_hs_has_oop_map(hs, blob, pc);
	return is_anchored ? cw_future_word(future, cw_ptr_member(anchor, "_last_Java_sp").addr) : 0;
}

/*
 * The stub that a safepoint poll traps to moves its return address past the poll, by a count that it works out as it
 * goes (SharedRuntime::generate_handler_blob). The thread keeps the poll's own.
 */
static uint64_t back_to_poll(const struct search *search, uint64_t from, uint64_t pc)
{
	enum { LONGEST_POLL = 4 };
	struct cw_ptr thread = cw_hs_ptr(search->area->hs, "JavaThread", search->area->thread);
	uint64_t poll = cw_ptr_get(thread, "_saved_exception_pc", CW_IGNORE_FAULT);

	return pc - poll <= LONGEST_POLL && is_in_blob_named(search, from, "SafepointBlob") ? poll : pc;
}

enum { MOST_CALLERS = 3 };

/*
 * A jump to a computed address either is a return, or passes on the duty to return: to a method, with the return
 * address where a call leaves it, or to an exception handler, with that in a register of its own.
 */
static void callers_at_jump(const struct search *search, const struct cw_future *future, const struct cw_landmark *jump,
			    struct cw_future callers[MOST_CALLERS])
{
	uint64_t sp = sp_of(future);
	callers[0] = moved(*future, jump->target, sp);
	callers[1] = returned_at_once(future);
	callers[2] = back_at(future, cw_future_register(future, shape_of(search)->registers.throwing_pc), sp);

	/* See gen_c2i_adapter in sharedRuntime_*.cpp: it has lowered the stack pointer, to lay out the arguments. */
	uint64_t pc = pc_of(&callers[1]);
	if (!cw_hs_is_interpreted(search->area, pc) && pc != search->area->call_stub_return &&
	    is_in_blob_named(search, jump->pc, "I2C/C2I adapters"))
		callers[1] = moved(callers[1], pc, sender_sp_of(search, future));
}

static bool accept_compiled(struct hop *hop, const struct cw_future *caller, uint64_t pc)
{
	struct search *search = hop->search;
	if (!accept(search, caller))
		return false;

	uint64_t low = sp_of(hop->arrival);
	uint64_t high = sp_of(caller);
	search->top->is_built = high - low >= hop->method->frame_size;
	search->top->compiled = (struct cw_hs_frame){
		.kind = CW_HS_COMPILED, .at = {.pc = pc, .sp = low, .own_sp = low}, .high = high, .blob = *hop->method};
	return true;
}

/* The method's frame is whole, and starts at the stack pointer of `future`. */
static bool accept_whole(struct hop *hop, const struct cw_future *future, uint64_t pc)
{
	struct cw_hs_position position = {.pc = pc, .sp = sp_of(future), .own_sp = sp_of(future)};
	struct cw_future caller = returned(future, position.sp + hop->method->frame_size);

	struct cw_hs_frame frame;
	if (cw_hs_frame_at(hop->search->area, position, &frame, CW_IGNORE_FAULT))
		pc = frame.at.pc;
	return accept_compiled(hop, &caller, pc);
}

/* A method's handlers for exceptions and for deoptimisation go through a stub, which comes back to the same frame. */
static bool leave_method(struct hop *hop, const struct cw_future *next)
{
	bool has_popped = lies_above(next, hop->arrival);

	/* A call of an interpreted method first lands among the caller's own stubs (emit_to_interp_stub). */
	if (has_popped && cw_hs_is_in_stubs(hop->method, pc_of(hop->arrival)))
		return arrive(hop->search, next);
	if (has_popped)
		return accept_compiled(hop, next, pc_of(hop->arrival));
	return is_in(hop->method, pc_of(next)) && accept_whole(hop, next, pc_of(next));
}

static bool leave_for(struct hop *hop, const struct cw_future *next)
{
	return hop->method ? leave_method(hop, next) : arrive(hop->search, next);
}

static bool is_osr_entry(const struct search *search, uint64_t pc)
{
	struct cw_hs_blob blob;
	return blob_at(search, pc, &blob) && cw_hs_osr_entry(&blob) == pc;
}

static bool follow_jump(struct hop *hop, const struct cw_future *future, const struct cw_landmark *jump)
{
	struct search *search = hop->search;
	struct cw_future callers[MOST_CALLERS];
	callers_at_jump(search, future, jump, callers);

	/* The interpreter has popped the frame of a loop that goes on in compiled code (TemplateTable::branch). */
	if (!hop->method && is_osr_entry(search, jump->target))
		return resolve(search, &callers[0]);

	/*
	 * Compiled frames come first. They may leave the frame pointer of an older, interpreted frame as it is, and a
	 * stale address in the interpreter would then be borne out too.
	 */
	for (size_t i = 0; i < MOST_CALLERS; i++) {
		if (cw_hs_is_interpreted(search->area, pc_of(&callers[i])))
			continue;
		if (hop->method ? leave_method(hop, &callers[i]) : accept(search, &callers[i]))
			return true;
	}
	for (size_t i = 0; i < MOST_CALLERS; i++)
		if (cw_hs_is_interpreted(search->area, pc_of(&callers[i])) && leave_for(hop, &callers[i]))
			return true;

	/* What is left is a jump to a handler in compiled code, or to more of the VM's. */
	return !hop->method && !cw_hs_is_interpreted(search->area, jump->target) && resolve(search, &callers[0]);
}

static bool follow_call(struct hop *hop, const struct cw_future *future, const struct cw_landmark *call)
{
	struct cw_hs_blob blob;
	if (!blob_at(hop->search, call->pc, &blob) || !blob.frame_size)
		return false;

	uint64_t low = whole_frame_at_call(hop->search, future, &blob, call);
	if (!low)
		return false;
	if (hop->method && is_in(hop->method, call->pc))
		return accept_whole(hop, future, pc_of(hop->arrival));

	struct cw_future caller = returned(future, low + blob.frame_size);
	return leave_for(hop, &caller);
}

static enum cw_next_step found_if(bool is_found)
{
	return is_found ? CW_FOUND : CW_GO_ON;
}

/* For a compiled method or a stub. */
static enum cw_next_step visit_generated(void *context, const struct cw_future *future,
					 const struct cw_landmark *landmark)
{
	struct hop *hop = context;

	if (landmark->kind == CW_AT_CALL)
		return found_if(follow_call(hop, future, landmark));

	if (landmark->kind == CW_AT_RETURN) {
		struct cw_future caller =
			back_at(future, back_to_poll(hop->search, landmark->pc, landmark->target), sp_of(future));
		return found_if(leave_for(hop, &caller));
	}

	/* A method's own computed jumps are those of a switch. */
	bool is_switch = hop->method && is_in(hop->method, landmark->pc);
	return found_if(landmark->kind == CW_AT_JUMP && !is_switch && follow_jump(hop, future, landmark));
}

static bool resolve_stub(struct search *search, const struct cw_future *future)
{
	return cw_look_ahead(future, visit_generated, &(struct hop){.search = search, .arrival = future});
}

static bool resolve_method(struct search *search, const struct cw_future *future, const struct cw_hs_blob *method)
{
	struct hop hop = {.search = search, .arrival = future, .method = method};
	uint64_t pc = pc_of(future);

	/* With a link register, the stack pointer does not tell a method's own stubs from its entry. */
	bool is_like_a_stub = has_link_register(future) && cw_hs_is_in_stubs(method, pc);
	if (is_like_a_stub ? resolve_stub(search, future) : cw_look_ahead(future, visit_generated, &hop))
		return true;

	/* What is left has no way out, as in an endless loop. At its entry, the caller's frame could pass for its own.
	 */
	bool may_lack_frame = has_link_register(future) && pc < cw_hs_frame_complete(method);
	return !may_lack_frame && accept_whole(&hop, future, pc);
}

/* The caller of the interpreted frame that is about to start at `fp`. Its arguments are all that it has so far. */
static bool accept_sender(struct search *search, const struct cw_future *future, uint64_t fp, uint64_t sender_sp)
{
	struct cw_future caller = returned(future, fp + link_size(future));

	if (cw_hs_is_interpreted(search->area, pc_of(&caller)))
		return resolve(search, &caller);
	caller = moved(caller, pc_of(&caller), sender_sp);
	return accept(search, &caller);
}

/* From a call until the frame is back from it, the register is the callee's, which may be the same method. */
static void note_bytecode(struct search *search, const struct cw_future *future)
{
	struct cw_hs_frame frame;
	bool is_own =
		cw_hs_frame_at(search->area, search->top->next, &frame, CW_IGNORE_FAULT) && !frame.interpreted.last_sp;

	search->top->bytecode = is_own ? cw_future_register(future, shape_of(search)->registers.bytecode) : 0;
}

/* The frame at the frame pointer of `future` is the one that the interpreter is working on. */
static bool accept_interpreted(struct hop *hop, const struct cw_future *future)
{
	struct search *search = hop->search;
	uint64_t fp = fp_of(future);
	uint64_t sp = sp_of(hop->arrival);
	uint64_t sender_sp_at = fp - word_of(future);

	/* On aarch64 the whole frame is reserved at once. The caller's stack pointer is the last that a walk needs. */
	if (has_link_register(future) && cw_future_has_stored(future, sender_sp_at))
		return accept_sender(search, future, fp, cw_future_word(future, sender_sp_at));
	if (!fp || sp > fp)
		return false;

	if (!has_link_register(future) && cw_hs_is_unbuilt(search->area, fp, sp)) {
		bool has_pushed_sender = sp < fp;
		return accept_sender(search, future, fp,
				     has_pushed_sender ? cw_future_word(future, sender_sp_at)
						       : sender_sp_of(search, hop->arrival));
	}

	struct cw_future own = moved(*future, pc_of(hop->arrival), sp);
	search->top->next_is_running = accept(search, &own);
	if (search->top->next_is_running)
		note_bytecode(search, hop->arrival);
	return search->top->next_is_running;
}

static enum cw_next_step visit_frame_in_use(void *context, const struct cw_future *future,
					    const struct cw_landmark *landmark)
{
	struct hop *hop = context;
	bool is_found;

	if (landmark->kind == CW_AT_FRAME_SETUP)
		is_found = accept_sender(hop->search, future, sp_of(future), sender_sp_of(hop->search, future));
	else if (landmark->kind == CW_AT_FRAME_TEARDOWN || landmark->kind == CW_AT_TABLE_JUMP)
		is_found = accept_interpreted(hop, future);
	else
		return CW_GO_ON;
	return is_found ? CW_FOUND : CW_GIVE_UP;
}

static enum cw_next_step visit_interpreter(void *context, const struct cw_future *future,
					   const struct cw_landmark *landmark)
{
	const struct hop *hop = context;

	/* Each call of the VM has a way through the stub that forwards exceptions, and that leads back to the call. */
	if (landmark->kind == CW_AT_JUMP && !cw_hs_is_interpreted(hop->search->area, landmark->pc))
		return CW_GO_ON;

	enum cw_next_step step = visit_frame_in_use(context, future, landmark);
	return step == CW_GO_ON ? visit_generated(context, future, landmark) : step;
}

static bool resolve_interpreter(struct search *search, const struct cw_future *future)
{
	struct hop hop = {.search = search, .arrival = future};
	const struct cw_hs_top *top = search->top;

	/* A way to the next bytecode says more than the ways of exceptions, which often come first. */
	if (cw_look_ahead(future, visit_frame_in_use, &hop))
		return true;

	/* The search for an exception's handler ends in a jump that cannot be foreseen, with the frame in place. */
	if (!cw_look_ahead(future, visit_interpreter, &hop))
		return accept_interpreted(&hop, future);

	bool is_about_to_call = top->next_is_running && top->next.fp == fp_of(future);
	if (is_about_to_call)
		note_bytecode(search, future);
	return true;
}

/* Where a C function returns to: after a call, or to the kernel's frame for a signal, which has the registers. */
static bool return_from_c(struct search *search, const struct cw_future *caller)
{
	const struct cw_dump *dump = caller->lookahead->dump;
	struct cw_future interrupted = *caller;

	if (!cw_follows_call(dump, pc_of(caller)) && context_of(caller))
		return cw_context_registers(dump, context_of(caller), &interrupted.registers) &&
		       resolve(search, &interrupted);
	return arrive(search, caller);
}

static bool is_return_from_c(const struct cw_future *caller)
{
	const struct cw_dump *dump = caller->lookahead->dump;
	return cw_follows_call(dump, pc_of(caller)) || context_of(caller);
}

/* A function has one caller, whichever way it takes to return, so the first way that makes sense settles it. */
static enum cw_next_step visit_c(void *context, const struct cw_future *future, const struct cw_landmark *landmark)
{
	struct hop *hop = context;
	if (landmark->kind != CW_AT_RETURN && landmark->kind != CW_AT_JUMP)
		return CW_GO_ON;

	bool is_tail_call = landmark->kind == CW_AT_JUMP;
	struct cw_future caller =
		is_tail_call ? returned_at_once(future) : back_at(future, landmark->target, sp_of(future));
	if (is_tail_call && !is_aligned_for_c(hop->search, sp_of(&caller)))
		return CW_GO_ON;
	if (!lies_above(&caller, hop->arrival) || !is_return_from_c(&caller))
		return CW_GO_ON;

	hop->is_resolved = sp_of(&caller) != hop->tried_sp && return_from_c(hop->search, &caller);
	hop->tried_sp = sp_of(&caller);
	return CW_FOUND;
}

static bool is_java_frame_pointer(const struct search *search, const struct cw_future *future)
{
	const struct cw_hs_area *area = search->area;
	struct cw_hs_position interpreted = {.pc = area->interpreter, .fp = fp_of(future), .sp = sp_of(future)};
	struct cw_hs_position entry = {.pc = area->call_stub_return, .fp = fp_of(future), .sp = sp_of(future)};

	return cw_hs_is_borne_out(area, interpreted) || cw_hs_is_borne_out(area, entry);
}

/*
 * For a library whose code is not to be had. The VM's own keeps frame pointers, but for a function's first moments.
 * Only on x86 do those tell where the caller's frame starts.
 */
static bool resolve_without_code(struct hop *hop)
{
	struct search *search = hop->search;
	const struct cw_future *future = hop->arrival;
	uint64_t sp = sp_of(future);
	uint64_t fp = fp_of(future);

	struct cw_future unsaved = returned_at_once(future);
	struct cw_future only_pushed = returned(future, sp + link_size(future));
	const struct cw_future *frameless = fp_of(&only_pushed) == fp ? &only_pushed : &unsaved;
	struct cw_hs_blob blob;
	bool was_called_by_vm = is_aligned_for_c(search, sp_of(frameless)) &&
				blob_at(search, pc_of(frameless), &blob) && is_return_from_c(frameless);
	if (search->hops == 1 && was_called_by_vm && arrive(search, frameless))
		return true;

	if (fp < sp || fp + link_size(future) == hop->tried_sp || is_java_frame_pointer(search, future))
		return false;
	struct cw_future caller = returned(future, fp + link_size(future));
	bool is_in_vm = blob_at(search, pc_of(&caller), &blob);
	return (!is_in_vm || is_return_from_c(&caller)) && return_from_c(search, &caller);
}

/* For code that cannot be followed, as where every way on is a computed jump. */
static bool resolve_by_rules(struct hop *hop)
{
	struct search *search = hop->search;
	struct cw_future caller = *hop->arrival;
	bool was_running = search->hops == 1 || !cw_follows_call(caller.lookahead->dump, pc_of(&caller));

	if (!cw_unwind_function(search->area->hs->runtime, &caller.registers, was_running) ||
	    sp_of(&caller) == hop->tried_sp || !is_return_from_c(&caller))
		return false;

	hop->tried_sp = sp_of(&caller);
	return return_from_c(search, &caller);
}

static bool resolve_c(struct search *search, const struct cw_future *future)
{
	struct hop hop = {.search = search, .arrival = future};

	/* On the way back to the kernel, the handler's return address has been popped already. */
	bool may_be_leaving = !has_link_register(future) || cw_is_signal_return(future->lookahead->dump, pc_of(future));
	if (search->hops == 1 && may_be_leaving && context_of(future))
		return return_from_c(search, future);

	/* With a link register, nothing in the code tells a tail call from a computed jump within the function. */
	if (has_link_register(future))
		return resolve_by_rules(&hop) || (cw_look_ahead(future, visit_c, &hop) && hop.is_resolved);

	cw_look_ahead(future, visit_c, &hop);
	return hop.is_resolved || resolve_by_rules(&hop) || resolve_without_code(&hop);
}

static bool resolve_code(struct search *search, const struct cw_future *future)
{
	struct cw_hs_blob blob;

	if (cw_hs_is_interpreted(search->area, pc_of(future)))
		return resolve_interpreter(search, future);
	if (!blob_at(search, pc_of(future), &blob))
		return resolve_c(search, future);

	/* The methods that link method handles have no frame, and only jump. */
	if (blob.method && blob.frame_size)
		return resolve_method(search, future, &blob);
	return resolve_stub(search, future);
}

static bool resolve(struct search *search, const struct cw_future *future)
{
	bool is_on_stack = sp_of(future) >= search->area->low && sp_of(future) < search->area->high;
	if (!is_on_stack || search->hops == MOST_HOPS || future->lookahead->budget < COST_OF_A_TRIAL)
		return false;
	future->lookahead->budget -= COST_OF_A_TRIAL;

	search->hops++;
	bool is_resolved = resolve_code(search, future);
	search->hops--;
	return is_resolved;
}

bool cw_hs_linked_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top)
{
	struct cw_lookahead lookahead = {.dump = area->hs->dump, .budget = MOST_INSTRUCTIONS};
	struct cw_future now = {.lookahead = &lookahead, .registers = *registers};
	struct search search = {.area = area, .top = top};

	bool is_found = resolve(&search, &now);
	cw_lookahead_deinit(&lookahead);
	return is_found;
}

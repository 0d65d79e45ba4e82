/*
 * The top of a stack whose thread stopped between two safepoints, where frames are chained.
 *
 * The chain says where frames are. It does not say whose the lowest is, since code runs in its caller's frame until it
 * has pushed its own; nor where that code returns to, since the address may still be in the link register. For C
 * functions, stubs and compiled methods, looking ahead (vm/lookahead.h) tells both. For the interpreter, its registers
 * do. Each reading is a candidate only: it is taken once the frames from there to the thread's entry bear it out.
 */
#include "hotspot/ports/chained.h"

enum { WORD = 8, MOST_INSTRUCTIONS = 1 << 17, MOST_HOPS = 128, COST_OF_A_TRIAL = 64 };

struct search {
	const struct cw_hs_area *area;
	const struct cw_processor *processor;
	const struct cw_hs_chained_shape *shape;
	struct cw_hs_top *top;
	unsigned hops;
};

/* One stretch of code that is being looked through, and how the thread would come to it. */
struct hop {
	struct search *search;
	const struct cw_future *arrival;
	const struct cw_hs_blob *method; /* if the code is a compiled method's */
	bool takes_jumps;		 /* they say less than calls and returns, so they are tried after those */
	bool has_caller, is_resolved;	 /* of a C function */
};

static bool resolve(struct search *search, const struct cw_future *future);

static uint64_t pc_of(const struct search *search, const struct cw_future *future)
{
	return cw_future_register(future, search->processor->pc);
}

static uint64_t sp_of(const struct search *search, const struct cw_future *future)
{
	return cw_future_register(future, search->processor->sp);
}

static uint64_t link_of(const struct search *search, const struct cw_future *future)
{
	return cw_future_register(future, search->processor->link);
}

/* The end of the frame at the stack pointer. */
static uint64_t chain_of(const struct search *search, const struct cw_future *future)
{
	uint64_t pending = search->shape->pending_chain ? search->shape->pending_chain(future) : 0;
	return pending ? pending : cw_future_word(future, sp_of(search, future));
}

/* Just after a return to `pc`, in the frame at `sp`. */
static struct cw_future returned(const struct search *search, struct cw_future future, uint64_t pc, uint64_t sp)
{
	cw_future_set_register(&future, search->processor->pc, pc);
	cw_future_set_register(&future, search->processor->link, pc);
	cw_future_set_register(&future, search->processor->sp, sp);
	return future;
}

/* The same, to the address that a callee has saved in that frame. */
static struct cw_future returned_into(const struct search *search, const struct cw_future *future, uint64_t sp)
{
	return returned(search, *future, cw_future_word(future, sp + search->shape->return_at), sp);
}

static bool blob_at(const struct search *search, uint64_t pc, struct cw_hs_blob *blob)
{
	return cw_hs_blob_at(search->area->hs, pc, search->area->arena, blob, CW_IGNORE_FAULT);
}

static bool is_in(const struct cw_hs_blob *blob, uint64_t pc)
{
	return pc >= blob->code && pc < blob->end;
}

static bool is_generated(const struct search *search, uint64_t pc)
{
	struct cw_hs_blob blob;
	return blob_at(search, pc, &blob);
}

static bool spend_on_trial(const struct cw_future *future)
{
	if (future->lookahead->budget < COST_OF_A_TRIAL)
		return false;
	future->lookahead->budget -= COST_OF_A_TRIAL;
	return true;
}

static struct cw_hs_position position_of(const struct search *search, const struct cw_future *future)
{
	uint64_t sp = sp_of(search, future);
	return (struct cw_hs_position){
		.pc = pc_of(search, future), .fp = chain_of(search, future), .sp = sp, .own_sp = sp};
}

static bool accept_position(struct search *search, const struct cw_future *future, struct cw_hs_position position)
{
	if (!spend_on_trial(future) || !cw_hs_is_borne_out(search->area, position))
		return false;
	search->top->next = position;
	return true;
}

/* Takes the frame that the thread would be in as the next one, if it is borne out. */
static bool accept(struct search *search, const struct cw_future *future)
{
	return accept_position(search, future, position_of(search, future));
}

/* The same for a compiled frame that has been extended for the arguments of an interpreted callee. */
static bool accept_extended(struct search *search, const struct cw_future *future)
{
	struct cw_hs_position position = position_of(search, future);

	position.own_sp = cw_future_register(future, search->shape->registers.sender_sp);
	return accept_position(search, future, position);
}

/* The interpreter also calls code while it has no frame, so a return into it has to be followed further. */
static bool arrive(struct search *search, const struct cw_future *future)
{
	bool is_interpreted = cw_hs_is_interpreted(search->area, pc_of(search, future));
	return (!is_interpreted && (accept(search, future) || accept_extended(search, future))) ||
	       resolve(search, future);
}

static enum cw_next_step found_if(bool is_found)
{
	return is_found ? CW_FOUND : CW_GO_ON;
}

static bool look_ahead(struct hop *hop, cw_visit_landmark *visit)
{
	if (cw_look_ahead(hop->arrival, visit, hop))
		return true;
	hop->takes_jumps = true;
	return cw_look_ahead(hop->arrival, visit, hop);
}

/* Whether the frame at the stack pointer has the size of the blob's. */
static bool has_frame_of(const struct search *search, const struct cw_future *future, const struct cw_hs_blob *blob)
{
	return blob->frame_size && chain_of(search, future) == sp_of(search, future) + blob->frame_size;
}

/* The method is the running one, at `pc`, and `caller` what it returns to. */
static bool accept_compiled(struct hop *hop, const struct cw_future *caller, uint64_t pc)
{
	struct search *search = hop->search;
	uint64_t low = sp_of(search, hop->arrival);
	uint64_t high = sp_of(search, caller);
	if (high < low || !accept(search, caller))
		return false;

	search->top->is_built = high - low >= hop->method->frame_size;
	search->top->compiled = (struct cw_hs_frame){.kind = CW_HS_COMPILED,
						     .at = {.pc = pc, .fp = high, .sp = low, .own_sp = low},
						     .high = high,
						     .blob = *hop->method};
	return true;
}

/* The frame at the stack pointer of `future` is the method's own. */
static bool accept_whole(struct hop *hop, const struct cw_future *future, uint64_t pc)
{
	struct search *search = hop->search;
	if (!has_frame_of(search, future, hop->method))
		return false;

	/* A frame that waits to be deoptimised has its real pc set aside. */
	struct cw_hs_position position = position_of(search, future);
	struct cw_hs_frame frame;
	position.pc = pc;
	if (cw_hs_frame_at(search->area, position, &frame, CW_IGNORE_FAULT))
		pc = frame.at.pc;

	struct cw_future caller = returned_into(search, future, position.fp);
	return accept_compiled(hop, &caller, pc);
}

/* Where a method's code, or a stub that it has jumped to, goes on to an address that is not known. */
static bool leave_method_by_jump(struct hop *hop, const struct cw_future *future)
{
	struct search *search = hop->search;
	uint64_t pc = pc_of(search, hop->arrival);
	uint64_t sp = sp_of(search, future);

	if (sp > sp_of(search, hop->arrival)) {
		struct cw_future caller = returned_into(search, future, sp);
		return accept_compiled(hop, &caller, pc);
	}

	/* It is a switch, within the frame; or the method passes its call on, with none. One must rule out the other.
	 */
	struct cw_future caller = returned(search, *future, link_of(search, future), sp);
	if (has_frame_of(search, future, hop->method) && accept_whole(hop, future, pc))
		return !cw_hs_is_borne_out(search->area, position_of(search, &caller));
	return accept_compiled(hop, &caller, pc);
}

static enum cw_next_step visit_method(void *context, const struct cw_future *future, const struct cw_landmark *landmark)
{
	struct hop *hop = context;
	struct search *search = hop->search;
	uint64_t pc = pc_of(search, hop->arrival);

	if (hop->takes_jumps)
		return found_if(landmark->kind == CW_AT_JUMP && leave_method_by_jump(hop, future));
	if (landmark->kind == CW_AT_CALL)
		return found_if(is_in(hop->method, landmark->pc) && accept_whole(hop, future, pc));

	struct cw_future caller = returned(search, *future, landmark->target, sp_of(search, future));
	return found_if(landmark->kind == CW_AT_RETURN && accept_compiled(hop, &caller, pc));
}

static enum cw_next_step stop_at_any(void *context, const struct cw_future *future, const struct cw_landmark *landmark)
{
	(void)context, (void)future, (void)landmark;
	return CW_FOUND;
}

static bool resolve_method(struct search *search, const struct cw_future *future, const struct cw_hs_blob *method)
{
	struct hop hop = {.search = search, .arrival = future, .method = method};
	uint64_t pc = pc_of(search, future);

	/* Its handlers, and the stubs that its calls go through, run in its frame. */
	if (cw_hs_is_in_stubs(method, pc)) {
		uint64_t link = link_of(search, future);
		return accept_whole(&hop, future, is_in(method, link) ? link : pc);
	}

	/* Code with no way out, which is an endless loop, is past its prologue. */
	return look_ahead(&hop, visit_method) ||
	       (!cw_look_ahead(future, stop_at_any, NULL) && accept_whole(&hop, future, pc));
}

/* An exception on its way to a handler: the frame that it has come to is the one that the last callee left. */
static bool accept_unwinding(struct search *search, const struct cw_future *future)
{
	struct cw_future frame = returned_into(search, future, sp_of(search, future));
	return is_generated(search, pc_of(search, &frame)) && arrive(search, &frame);
}

/* A stub that jumps passes on its duty to return, with the address in the link register; or it is itself returning. */
static bool leave_stub_by_jump(struct search *search, const struct cw_future *future,
			       const struct cw_landmark *landmark)
{
	uint64_t target = landmark->target;
	uint64_t sp = sp_of(search, future);
	uint64_t link = link_of(search, future);
	struct cw_future at_target = returned(search, *future, target, sp);
	struct cw_future caller = returned(search, *future, link, sp);

	/* After a call of its own, the register is of no use. */
	struct cw_hs_blob blob;
	if (blob_at(search, link, &blob) && !is_in(&blob, landmark->pc))
		return arrive(search, &caller);
	return (!cw_hs_is_interpreted(search->area, target) && accept(search, &at_target)) ||
	       accept_unwinding(search, future);
}

static enum cw_next_step visit_stub(void *context, const struct cw_future *future, const struct cw_landmark *landmark)
{
	struct hop *hop = context;
	struct search *search = hop->search;

	if (hop->takes_jumps)
		return found_if(landmark->kind != CW_AT_CALL && leave_stub_by_jump(search, future, landmark));

	struct cw_hs_blob blob;
	struct cw_future caller;
	if (landmark->kind == CW_AT_RETURN)
		caller = returned(search, *future, landmark->target, sp_of(search, future));
	else if (landmark->kind == CW_AT_CALL && blob_at(search, landmark->pc, &blob) &&
		 has_frame_of(search, future, &blob))
		caller = returned_into(search, future, chain_of(search, future));
	else
		return CW_GO_ON;
	return found_if(arrive(search, &caller));
}

/* The frame at the stack pointer is the interpreter's, at the bytecode in `bytecode` or else at the one it saved. */
static bool accept_interpreted(struct search *search, const struct cw_future *future, uint64_t bytecode)
{
	if (!accept(search, future))
		return false;

	search->top->next_is_running = true;
	search->top->bytecode = bytecode;
	return true;
}

static bool has_operands_in_frame(const struct search *search, const struct cw_future *future)
{
	uint64_t operands = cw_future_register(future, search->shape->registers.operands);
	return operands >= sp_of(search, future) && operands < chain_of(search, future);
}

/* A compiled frame may have the leftovers of an interpreted one in it, so the registers must agree with its state. */
static bool accept_current(struct search *search, const struct cw_future *future)
{
	struct cw_hs_frame frame;
	bool is_current = has_operands_in_frame(search, future) &&
			  cw_hs_frame_at(search->area, position_of(search, future), &frame, CW_IGNORE_FAULT) &&
			  frame.interpreted.locals == cw_future_register(future, search->shape->registers.locals);

	return is_current &&
	       accept_interpreted(search, future, cw_future_register(future, search->shape->registers.bytecode));
}

/* Whether an interpreted frame is amid a call: it has noted its stack pointer, and gets that back afterwards. */
static bool is_calling(const struct search *search, const struct cw_future *future)
{
	uint64_t fp = chain_of(search, future);
	uint64_t at = fp + (uint64_t)search->shape->state.top_sp * WORD;
	uint64_t own_sp = cw_hs_pointer_in_frame(search->area, fp, at, CW_IGNORE_FAULT);

	return own_sp == sp_of(search, future) ||
	       own_sp == cw_future_register(future, search->shape->registers.sender_sp);
}

/* The frame that `caller` is in has called a method that has no frame: not yet, or no longer. */
static bool accept_sender(struct search *search, const struct cw_future *caller)
{
	if (cw_hs_is_interpreted(search->area, pc_of(search, caller)))
		return is_calling(search, caller) && accept_interpreted(search, caller, 0);
	return accept(search, caller) || accept_extended(search, caller);
}

/* Compiled code has returned to the interpreter, which has yet to reload its registers (generate_return_entry_for). */
static bool is_just_back(const struct search *search, const struct cw_future *future)
{
	enum { LONGEST_RELOAD = 96 };
	uint64_t link = link_of(search, future);

	return pc_of(search, future) - link < LONGEST_RELOAD &&
	       link == cw_future_word(future, sp_of(search, future) + search->shape->return_at);
}

/* The interpreter has popped the frame of a loop that goes on in compiled code (TemplateTable::branch). */
static enum cw_next_step visit_migration(void *context, const struct cw_future *future,
					 const struct cw_landmark *landmark)
{
	struct hop *hop = context;
	struct cw_hs_blob blob;
	if (landmark->kind != CW_AT_JUMP || !blob_at(hop->search, landmark->target, &blob) ||
	    cw_hs_osr_entry(&blob) != landmark->target)
		return CW_GIVE_UP;

	struct cw_future entered = *future;
	cw_future_set_register(&entered, hop->search->processor->pc, landmark->target);
	return found_if(resolve(hop->search, &entered));
}

static bool resolve_interpreter(struct search *search, const struct cw_future *future)
{
	if (accept_current(search, future) || (is_just_back(search, future) && accept_interpreted(search, future, 0)))
		return true;
	if (cw_look_ahead(future, visit_migration, &(struct hop){.search = search, .arrival = future}))
		return true;

	/* A frame below the operands is one that is being filled in, or that was pushed for a call of C. */
	struct cw_future above = returned(search, *future, pc_of(search, future), chain_of(search, future));
	if (has_operands_in_frame(search, &above)) {
		struct cw_future sender = returned_into(search, future, sp_of(search, &above));
		return accept_current(search, &above) || accept_sender(search, &sender);
	}

	struct cw_future sender = returned(search, *future, link_of(search, future), sp_of(search, future));
	return accept_sender(search, &sender);
}

/* Where a C function returns to: after a call, or to the kernel's frame for a signal, which has the registers. */
static bool return_from_c(struct search *search, const struct cw_future *caller)
{
	const struct cw_dump *dump = caller->lookahead->dump;
	uint64_t pc = pc_of(search, caller);
	bool may_be_handler = cw_is_signal_return(dump, pc) || !cw_follows_call(dump, pc);
	uint64_t context = may_be_handler ? cw_signal_context_at(dump, sp_of(search, caller)) : 0;
	if (!context)
		return arrive(search, caller);

	struct cw_future interrupted = *caller;
	return cw_context_registers(dump, context, &interrupted.registers) && resolve(search, &interrupted);
}

/* A function has one caller, whichever way it takes to return, so the first way that makes sense settles it. */
static enum cw_next_step visit_c(void *context, const struct cw_future *future, const struct cw_landmark *landmark)
{
	struct hop *hop = context;
	struct search *search = hop->search;
	const struct cw_dump *dump = future->lookahead->dump;
	if (landmark->kind != (hop->takes_jumps ? CW_AT_JUMP : CW_AT_RETURN))
		return CW_GO_ON;

	uint64_t pc = hop->takes_jumps ? link_of(search, future) : landmark->target;
	uint64_t sp = sp_of(search, future);
	if (sp < sp_of(search, hop->arrival) || !(cw_follows_call(dump, pc) || cw_signal_context_at(dump, sp)))
		return CW_GO_ON;

	struct cw_future caller = returned(search, *future, pc, sp);
	hop->has_caller = true;
	hop->is_resolved = return_from_c(search, &caller);
	return CW_FOUND;
}

/* Where the frame ends that a C function has pushed, and where it has saved `link`, if that is not 0. Else 0. */
static uint64_t end_of_c_frame(const struct search *search, const struct cw_future *future, uint64_t link)
{
	enum { LARGEST_FRAME = 4096 };
	const struct cw_hs_chained_shape *shape = search->shape;
	uint64_t sp = sp_of(search, future);
	if (!shape->saved_sp_at)
		return cw_future_word(future, sp);

	/* With no chain, the saved stack pointer marks it; but so does that of an earlier call, to another address. */
	for (uint64_t end = sp + WORD; link && end - sp < LARGEST_FRAME; end += WORD)
		if (cw_future_word(future, end + shape->saved_sp_at) == end &&
		    cw_future_word(future, end + shape->c_return_at) == link)
			return end;
	return 0;
}

/* The function has made no call yet, and may or may not have a frame. If both are borne out, they must agree. */
static bool resolve_unseen_leaf(struct search *search, const struct cw_future *future)
{
	uint64_t link = link_of(search, future);
	struct cw_future frameless = returned(search, *future, link, sp_of(search, future));
	struct cw_future framed = returned(search, *future, link, end_of_c_frame(search, future, link));

	struct cw_hs_top other = {0};
	struct search aside = *search;
	aside.top = &other;
	if (!arrive(&aside, &framed))
		return arrive(search, &frameless);
	if (!arrive(search, &frameless))
		*search->top = other;
	return search->top->next.fp == other.next.fp;
}

/* For a library whose code is not to be had. */
static bool resolve_without_code(struct search *search, const struct cw_future *future)
{
	if (is_generated(search, link_of(search, future)))
		return resolve_unseen_leaf(search, future);

	/* Its caller is C too, or it has called something and so has a frame. */
	uint64_t end = end_of_c_frame(search, future, 0);
	struct cw_future caller =
		returned(search, *future, cw_future_word(future, end + search->shape->c_return_at), end);
	return end > sp_of(search, future) && return_from_c(search, &caller);
}

static bool resolve_c(struct search *search, const struct cw_future *future)
{
	const struct cw_dump *dump = future->lookahead->dump;
	struct hop hop = {.search = search, .arrival = future};

	if (search->hops == 1 && cw_is_signal_return(dump, pc_of(search, future)))
		return return_from_c(search, future);

	look_ahead(&hop, visit_c);
	return hop.has_caller ? hop.is_resolved : resolve_without_code(search, future);
}

static bool resolve_code(struct search *search, const struct cw_future *future)
{
	uint64_t pc = pc_of(search, future);
	struct cw_hs_blob blob;

	if (cw_hs_is_interpreted(search->area, pc))
		return resolve_interpreter(search, future);
	if (!blob_at(search, pc, &blob))
		return resolve_c(search, future);

	/* The methods that link method handles have no frame, and only jump. */
	if (blob.method && blob.frame_size)
		return resolve_method(search, future, &blob);
	return look_ahead(&(struct hop){.search = search, .arrival = future}, visit_stub);
}

static bool resolve(struct search *search, const struct cw_future *future)
{
	uint64_t sp = sp_of(search, future);
	bool is_on_stack = sp >= search->area->low && sp < search->area->high;
	if (!is_on_stack || !pc_of(search, future) || search->hops == MOST_HOPS || !spend_on_trial(future))
		return false;

	search->hops++;
	bool is_resolved = resolve_code(search, future);
	search->hops--;

	if (!is_resolved)
		*search->top = (struct cw_hs_top){0};
	return is_resolved;
}

bool cw_hs_chained_find_top(const struct cw_hs_area *area, const struct cw_registers *registers, struct cw_hs_top *top)
{
	struct cw_lookahead lookahead = {.dump = area->hs->dump, .budget = MOST_INSTRUCTIONS};
	struct cw_future now = {.lookahead = &lookahead, .registers = *registers};
	struct search search = {
		.area = area, .processor = area->processor, .shape = area->hs->port->chained, .top = top};

	bool is_found = resolve(&search, &now);
	cw_lookahead_deinit(&lookahead);
	return is_found;
}

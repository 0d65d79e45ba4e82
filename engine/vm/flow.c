/* What an interpreted frame's slots hold: types flow forwards through the bytecode, and need flows backwards. */
#include "vm/anatomy_ops.h"
#include "vm/bytecode.h"
#include "vm/frame_maps.h"

enum { MOST_ARGUMENTS = 256, MOST_CELLS = 1 << 27, UNSEEN = -1 };

struct flow {
	const struct cw_method *method;
	struct cw_code code;
	struct cw_method_tables tables;
	size_t locals, width;
	uint8_t *states; /* for each instruction, a cw_slot_use for each local and operand */
	int *depths;	 /* of the operands there */
	cw_addresses pending;
	bool is_broken;
};

static void merge(struct flow *flow, uint64_t pc, const uint8_t *state, int depth)
{
	const struct cw_instruction *target = cw_code_at(&flow->code, pc);
	size_t index = target ? (size_t)(target - flow->code.list.items) : 0;
	if (!target || target->pc != pc || (flow->depths[index] != UNSEEN && flow->depths[index] != depth)) {
		flow->is_broken = true;
		return;
	}
	uint8_t *known = flow->states + index * flow->width;
	bool changed = flow->depths[index] == UNSEEN;
	if (changed)
		memcpy(known, state, flow->width);
	flow->depths[index] = depth;
	for (size_t i = 0; i < flow->locals + depth; i++) {
		if (known[i] != state[i] && known[i] != CW_USE_UNUSED) {
			known[i] = CW_USE_UNUSED;
			changed = true;
		}
	}
	if (changed)
		CW_PUSH(&flow->pending, index);
}

static const char *slots_of(char descriptor)
{
	return cw_is_reference(descriptor)		? "a"
	       : descriptor == 'V'			? ""
	       : descriptor == 'J' || descriptor == 'D' ? "pp"
							: "p";
}

/* How many slots it pops, and what it pushes. */
static size_t effect_of(const struct cw_instruction *instruction, const char **pushes)
{
	enum cw_slot_use arguments[MOST_ARGUMENTS];
	const char *descriptor = cw_or_empty(instruction->descriptor), *result = strrchr(descriptor, ')');
	uint8_t opcode = instruction->opcode;
	*pushes = cw_standard_instructions[opcode].pushes;
	if (opcode >= CW_OP_INVOKEVIRTUAL && opcode <= CW_OP_INVOKEDYNAMIC) {
		*pushes = result ? slots_of(result[1]) : "";
		return cw_argument_uses(descriptor, opcode != CW_OP_INVOKESTATIC && opcode != CW_OP_INVOKEDYNAMIC,
					arguments, MOST_ARGUMENTS);
	}
	if (opcode == CW_OP_PUTSTATIC || opcode == CW_OP_PUTFIELD)
		return strlen(slots_of(*descriptor)) + (opcode == CW_OP_PUTFIELD);
	if (opcode == CW_OP_GETSTATIC || opcode == CW_OP_GETFIELD || (opcode >= CW_OP_LDC && opcode <= CW_OP_LDC2_W))
		*pushes = slots_of(*descriptor);
	if (opcode == CW_OP_MULTIANEWARRAY)
		return instruction->number;
	return strlen(cw_standard_instructions[opcode].pops) + (opcode == CW_OP_GETFIELD);
}

static bool is_store(const struct cw_instruction *instruction)
{
	return instruction->opcode >= CW_OP_ISTORE && instruction->opcode < CW_OP_ISTORE_0 + 20;
}

static bool falls_through(uint8_t opcode)
{
	return !(opcode >= CW_OP_GOTO && opcode <= CW_OP_RETURN) && opcode != CW_OP_ATHROW && opcode != CW_OP_GOTO_W;
}

/* Where control may go from an instruction, other than to a handler. */
static void list_successors(const struct cw_instruction *instruction, cw_addresses *pcs)
{
	pcs->count = 0;
	if (falls_through(instruction->opcode))
		CW_PUSH(pcs, instruction->pc + instruction->length);
	if (instruction->target >= 0)
		CW_PUSH(pcs, (uint64_t)instruction->target);
	for (size_t i = 0; i < instruction->case_count; i++)
		CW_PUSH(pcs, instruction->cases[i].target);
}

static bool covers(const struct cw_handler *handler, const struct cw_instruction *instruction)
{
	return instruction->pc >= handler->start && instruction->pc < handler->end;
}

static void step(struct flow *flow, size_t index, uint8_t *state, cw_addresses *successors)
{
	const struct cw_instruction *instruction = &flow->code.list.items[index];
	uint8_t *operands = state + flow->locals, popped[4] = {0};
	memcpy(state, flow->states + index * flow->width, flow->width);
	operands[0] = CW_USE_REFERENCE;
	CW_EACH (handler, &flow->tables.handlers)
		if (covers(handler, instruction))
			merge(flow, handler->target, state, 1);
	operands[0] = flow->states[index * flow->width + flow->locals];

	const char *pushes;
	size_t pops = effect_of(instruction, &pushes), depth = flow->depths[index];
	/* Subroutines went out with Java 6, and are left to the conservative reading. */
	if (pops > depth || flow->locals + depth - pops + strlen(pushes) > flow->width ||
	    cw_failed(&instruction->fault) || instruction->opcode == CW_OP_JSR || instruction->opcode == CW_OP_JSR_W ||
	    (is_store(instruction) && instruction->local + pops > flow->locals)) {
		flow->is_broken = true;
		return;
	}
	depth -= pops;
	memcpy(popped, operands + depth, CW_MIN(pops, sizeof popped));
	if (is_store(instruction))
		memcpy(state + instruction->local, popped, pops);
	for (const char *push = pushes; *push; push++)
		operands[depth++] = *push == 'a'   ? CW_USE_REFERENCE
				    : *push == 'p' ? CW_USE_PRIMITIVE
						   : popped[*push - '0'];
	list_successors(instruction, successors);
	CW_EACH (pc, successors)
		merge(flow, *pc, state, (int)depth);
}

static void flow_types(struct flow *flow)
{
	enum cw_slot_use arguments[MOST_ARGUMENTS];
	uint8_t *state = cw_alloc(flow->width, 1);
	cw_addresses successors = {0};
	size_t count = cw_argument_uses(flow->method->signature, !(flow->method->modifiers & CW_STATIC), arguments,
					CW_MIN(flow->locals, MOST_ARGUMENTS));
	for (size_t i = 0; i < count; i++)
		state[i] = arguments[i];
	for (size_t i = 0; i < flow->code.list.count; i++)
		flow->depths[i] = UNSEEN;
	merge(flow, 0, state, 0);
	while (flow->pending.count && !flow->is_broken)
		step(flow, flow->pending.items[--flow->pending.count], state, &successors);
	CW_VECTOR_DEINIT(&successors);
	free(state);
}

/* Whether some path from `start` reads the local before writing it. */
static bool is_needed(const struct flow *flow, const struct cw_instruction *start, int32_t local)
{
	bool *is_seen = cw_alloc(flow->code.list.count, sizeof *is_seen), is_read = false;
	cw_addresses pending = {0}, successors = {0};
	CW_PUSH(&pending, start->pc);
	while (pending.count && !is_read) {
		const struct cw_instruction *instruction = cw_code_at(&flow->code, pending.items[--pending.count]);
		if (!instruction || is_seen[instruction - flow->code.list.items])
			continue;
		is_seen[instruction - flow->code.list.items] = true;
		CW_EACH (handler, &flow->tables.handlers)
			if (covers(handler, instruction))
				CW_PUSH(&pending, handler->target);
		is_read = instruction->local == local && !is_store(instruction);
		list_successors(instruction, &successors);
		for (size_t i = 0; instruction->local != local && i < successors.count; i++)
			CW_PUSH(&pending, successors.items[i]);
	}
	free(is_seen);
	CW_VECTOR_DEINIT(&pending);
	CW_VECTOR_DEINIT(&successors);
	return is_read;
}

static void fill_map(const struct flow *flow, const struct cw_instruction *at, bool keeps_dead, struct cw_arena *arena,
		     struct cw_frame_map *map)
{
	size_t index = at - flow->code.list.items;
	enum cw_slot_use *uses = cw_arena_alloc(arena, flow->width, sizeof *uses);
	for (size_t i = 0; i < flow->width; i++) {
		uses[i] = flow->states[index * flow->width + i];
		if (i < flow->locals && uses[i] == CW_USE_REFERENCE && !keeps_dead && !is_needed(flow, at, (int32_t)i))
			uses[i] = CW_USE_DEAD_REFERENCE;
	}
	const char *pushes;
	bool is_call = at->opcode >= CW_OP_INVOKEVIRTUAL && at->opcode <= CW_OP_INVOKEDYNAMIC;
	*map = (struct cw_frame_map){uses, uses + flow->locals, flow->locals, flow->depths[index],
				     is_call ? effect_of(at, &pushes) : 0};
}

static void work_out(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc, struct cw_arena *arena,
		     struct cw_frame_map *map, struct cw_fault *fault)
{
	struct flow flow = {.method = method,
			    .locals = method->local_slots,
			    .width = method->local_slots + method->stack_slots + 1};
	cw_code_decode(runtime, method, &flow.code);
	runtime->ops->anatomy->tables(runtime, method, CW_TABLE_HANDLERS, &flow.tables);
	const struct cw_instruction *at = cw_code_at(&flow.code, pc);
	size_t count = flow.code.list.count;
	if (at && !cw_failed(&flow.code.fault) && !cw_failed(&flow.tables.fault) &&
	    count * flow.width * (1 + flow.tables.handlers.count / 16) <= MOST_CELLS) {
		flow.states = cw_alloc(count, flow.width);
		flow.depths = cw_alloc(count, sizeof *flow.depths);
		flow_types(&flow);
		if (!flow.is_broken && flow.depths[at - flow.code.list.items] != UNSEEN)
			fill_map(&flow, at, runtime->ops->anatomy->dialect->keeps_dead_locals, arena, map);
	}
	cw_fail_like(fault, &flow.code.fault);
	cw_fail_like(fault, &flow.tables.fault);
	CW_EACH (instruction, &flow.code.list)
		cw_fail_like(fault, &instruction->fault);
	free(flow.states);
	free(flow.depths);
	CW_VECTOR_DEINIT(&flow.pending);
	cw_method_tables_deinit(&flow.tables);
	cw_code_deinit(&flow.code);
}

struct known_map {
	struct cw_frame_map map;
	struct cw_fault fault;
};

/* Thousands of threads stand at the same few places. */
struct known_maps {
	pthread_mutex_t lock;
	struct cw_table by_code;
	struct cw_arena arena;
};

static void *build_known(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	struct known_maps *known = cw_alloc(1, sizeof *known);
	pthread_mutex_init(&known->lock, NULL);
	return known;
}

static void destroy_known(void *result)
{
	struct known_maps *known = result;
	pthread_mutex_destroy(&known->lock);
	cw_table_deinit(&known->by_code);
	cw_arena_deinit(&known->arena);
	free(known);
}

const struct cw_frame_map *cw_method_frame_map(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc,
					       struct cw_fault *fault)
{
	static const struct cw_recipe recipe = {build_known, destroy_known};
	if (pc >= method->code_size)
		return NULL;
	struct known_maps *known = cw_store_get(runtime->store, &recipe, NULL, NULL);
	pthread_mutex_lock(&known->lock);
	struct known_map *found = cw_table_get(&known->by_code, method->code + pc);
	if (!found) {
		found = cw_arena_alloc(&known->arena, 1, sizeof *found);
		work_out(runtime, method, pc, &known->arena, &found->map, &found->fault);
		cw_table_put(&known->by_code, method->code + pc, found);
	}
	pthread_mutex_unlock(&known->lock);

	if (found->map.locals)
		return &found->map;
	cw_fail_like(fault, &found->fault);
	return NULL;
}

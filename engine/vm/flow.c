/*
 * What an interpreted frame's slots hold. Types flow forwards through the bytecode, as in the verifier (section 4.10.2
 * of the Java Virtual Machine Specification); then a search from the instruction tells which locals are still needed.
 */
#include "base/scope.h"
#include "vm/anatomy_ops.h"
#include "vm/bytecode.h"
#include "vm/frame_maps.h"

enum { MOST_ARGUMENTS = 256, MOST_CELLS = 1 << 27, UNSEEN = -1 };

/* A state is a cw_slot_use for each local, and then for each operand. */
struct flow {
	const struct cw_method *method;
	struct cw_code code;
	struct cw_method_tables tables;
	size_t local_count, state_size;

	uint8_t *states;      /* before each instruction */
	int *depths;	      /* how many operands there are then; UNSEEN until a path comes there */
	cw_addresses pending; /* the indexes of instructions whose state has changed */
	bool is_broken;
};

static void flow_deinit(struct flow *flow)
{
	free(flow->states);
	free(flow->depths);
	CW_VECTOR_DEINIT(&flow->pending);
	cw_method_tables_deinit(&flow->tables);
	cw_code_deinit(&flow->code);
}

static size_t index_of(const struct flow *flow, const struct cw_instruction *instruction)
{
	return instruction - flow->code.list.items;
}

static uint8_t *state_before(const struct flow *flow, size_t index)
{
	return flow->states + index * flow->state_size;
}

/* Brings one more path to `pc`. A slot on which the paths differ can be of no use to the code. */
static void merge(struct flow *flow, uint64_t pc, const uint8_t *state, int depth)
{
	const struct cw_instruction *target = cw_code_at(&flow->code, pc);
	if (!target || target->pc != pc) {
		flow->is_broken = true;
		return;
	}

	size_t index = index_of(flow, target);
	uint8_t *known = state_before(flow, index);
	if (flow->depths[index] == UNSEEN) {
		memcpy(known, state, flow->state_size);
		flow->depths[index] = depth;
		CW_PUSH(&flow->pending, index);
		return;
	}
	if (flow->depths[index] != depth) {
		flow->is_broken = true;
		return;
	}

	bool has_changed = false;
	for (size_t i = 0; i < flow->local_count + depth; i++) {
		if (known[i] != state[i] && known[i] != CW_USE_UNUSED) {
			known[i] = CW_USE_UNUSED;
			has_changed = true;
		}
	}
	if (has_changed)
		CW_PUSH(&flow->pending, index);
}

/* In the letters of cw_standard_instruction. */
static const char *slots_of(char descriptor)
{
	if (cw_is_reference(descriptor))
		return "a";
	if (descriptor == 'V')
		return "";
	return descriptor == 'J' || descriptor == 'D' ? "pp" : "p";
}

static bool is_call(const struct cw_instruction *instruction)
{
	return instruction->opcode >= CW_OP_INVOKEVIRTUAL && instruction->opcode <= CW_OP_INVOKEDYNAMIC;
}

static bool is_store(const struct cw_instruction *instruction)
{
	return instruction->opcode >= CW_OP_ISTORE && instruction->opcode <= CW_OP_ASTORE_3;
}

/* What an instruction does to the operands. */
struct effect {
	size_t pops;
	const char *pushes;
};

static struct effect effect_of_call(uint8_t opcode, const char *signature)
{
	enum cw_slot_use arguments[MOST_ARGUMENTS];
	bool has_receiver = opcode != CW_OP_INVOKESTATIC && opcode != CW_OP_INVOKEDYNAMIC;
	const char *arguments_end = strrchr(signature, ')');

	return (struct effect){.pops = cw_argument_uses(signature, has_receiver, arguments, MOST_ARGUMENTS),
			       .pushes = arguments_end ? slots_of(arguments_end[1]) : ""};
}

static struct effect effect_of(const struct cw_instruction *instruction)
{
	const struct cw_standard_instruction *standard = &cw_standard_instructions[instruction->opcode];
	const char *descriptor = cw_or_empty(instruction->descriptor);
	struct effect effect = {.pops = strlen(standard->pops), .pushes = standard->pushes};

	switch (instruction->opcode) {
	case CW_OP_INVOKEVIRTUAL ... CW_OP_INVOKEDYNAMIC:
		return effect_of_call(instruction->opcode, descriptor);
	case CW_OP_PUTSTATIC:
	case CW_OP_PUTFIELD:
		effect.pops = strlen(slots_of(*descriptor)) + (instruction->opcode == CW_OP_PUTFIELD);
		break;
	case CW_OP_GETSTATIC:
	case CW_OP_GETFIELD:
	case CW_OP_LDC ... CW_OP_LDC2_W:
		effect.pops += instruction->opcode == CW_OP_GETFIELD;
		effect.pushes = slots_of(*descriptor);
		break;
	case CW_OP_MULTIANEWARRAY:
		effect.pops = instruction->number;
		break;
	default:
		break;
	}
	return effect;
}

static bool falls_through(uint8_t opcode)
{
	bool jumps_or_returns = opcode >= CW_OP_GOTO && opcode <= CW_OP_RETURN;
	return !jumps_or_returns && opcode != CW_OP_ATHROW && opcode != CW_OP_GOTO_W;
}

/* Appends where control may go from an instruction, other than to a handler. */
static void add_successors(const struct cw_instruction *instruction, cw_addresses *pcs)
{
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

/* A handler starts with the locals as they were, and the exception as its one operand. `state` is scratch. */
static void flow_to_handlers(struct flow *flow, size_t index, uint8_t *state)
{
	memcpy(state, state_before(flow, index), flow->state_size);
	state[flow->local_count] = CW_USE_REFERENCE;

	CW_EACH (handler, &flow->tables.handlers)
		if (covers(handler, &flow->code.list.items[index]))
			merge(flow, handler->target, state, 1);
}

static bool can_run(const struct flow *flow, const struct cw_instruction *instruction, struct effect effect,
		    size_t depth)
{
	/* Subroutines went out with Java 6, and are left to the conservative reading. */
	bool is_subroutine = instruction->opcode == CW_OP_JSR || instruction->opcode == CW_OP_JSR_W;
	bool operands_fit = effect.pops <= depth &&
			    flow->local_count + depth - effect.pops + strlen(effect.pushes) <= flow->state_size;
	bool local_fits = !is_store(instruction) || instruction->local + effect.pops <= flow->local_count;

	return !is_subroutine && operands_fit && local_fits && !cw_failed(&instruction->fault);
}

/* Turns the state before the instruction into that after it. Returns the new depth. */
static size_t run(const struct flow *flow, const struct cw_instruction *instruction, struct effect effect,
		  uint8_t *state, size_t depth)
{
	enum { MOST_COPIED = 4 }; /* by dup2_x2 */
	uint8_t *operands = state + flow->local_count;
	uint8_t popped[MOST_COPIED] = {0};

	depth -= effect.pops;
	memcpy(popped, operands + depth, CW_MIN(effect.pops, sizeof popped));
	if (is_store(instruction))
		memcpy(state + instruction->local, popped, effect.pops);

	enum cw_slot_use primitive = strcmp(effect.pushes, "pp") == 0 ? CW_USE_WIDE : CW_USE_PRIMITIVE;
	for (const char *letter = effect.pushes; *letter; letter++) {
		if (*letter == 'a')
			operands[depth++] = CW_USE_REFERENCE;
		else if (*letter == 'p')
			operands[depth++] = primitive;
		else
			operands[depth++] = popped[*letter - '0'];
	}
	return depth;
}

/* `state` and `successors` are scratch. */
static void flow_to_successors(struct flow *flow, size_t index, uint8_t *state, cw_addresses *successors)
{
	const struct cw_instruction *instruction = &flow->code.list.items[index];
	struct effect effect = effect_of(instruction);
	if (!can_run(flow, instruction, effect, flow->depths[index])) {
		flow->is_broken = true;
		return;
	}

	memcpy(state, state_before(flow, index), flow->state_size);
	size_t depth = run(flow, instruction, effect, state, flow->depths[index]);

	successors->count = 0;
	add_successors(instruction, successors);
	CW_EACH (pc, successors)
		merge(flow, *pc, state, (int)depth);
}

static void flow_from_entry(struct flow *flow, uint8_t *state)
{
	enum cw_slot_use arguments[MOST_ARGUMENTS];
	bool has_receiver = !(flow->method->modifiers & CW_STATIC);
	size_t count = cw_argument_uses(flow->method->signature, has_receiver, arguments,
					CW_MIN(flow->local_count, MOST_ARGUMENTS));

	for (size_t i = 0; i < count; i++)
		state[i] = arguments[i];
	merge(flow, 0, state, 0);
}

static void flow_types(struct flow *flow)
{
	size_t count = flow->code.list.count;
	flow->states = cw_alloc(count, flow->state_size);
	flow->depths = cw_alloc(count, sizeof *flow->depths);
	for (size_t i = 0; i < count; i++)
		flow->depths[i] = UNSEEN;

	uint8_t *state = cw_alloc(flow->state_size, 1);
	cw_addresses successors = {0};
	flow_from_entry(flow, state);
	while (flow->pending.count && !flow->is_broken) {
		size_t index = flow->pending.items[--flow->pending.count];
		flow_to_handlers(flow, index, state);
		flow_to_successors(flow, index, state, &successors);
	}

	CW_VECTOR_DEINIT(&successors);
	free(state);
}

/* Whether some path from `start` reads the local before writing it. */
static bool is_needed(const struct flow *flow, const struct cw_instruction *start, int32_t local)
{
	bool *is_seen = cw_alloc(flow->code.list.count, sizeof *is_seen);
	bool is_read = false;
	cw_addresses pending = {0};

	CW_PUSH(&pending, start->pc);
	while (pending.count && !is_read) {
		const struct cw_instruction *instruction = cw_code_at(&flow->code, pending.items[--pending.count]);
		if (!instruction || is_seen[index_of(flow, instruction)])
			continue;
		is_seen[index_of(flow, instruction)] = true;

		CW_EACH (handler, &flow->tables.handlers)
			if (covers(handler, instruction))
				CW_PUSH(&pending, handler->target);
		if (instruction->local == local)
			is_read = !is_store(instruction);
		else
			add_successors(instruction, &pending);
	}

	free(is_seen);
	CW_VECTOR_DEINIT(&pending);
	return is_read;
}

static struct cw_frame_map map_at(const struct flow *flow, const struct cw_instruction *instruction,
				  bool keeps_dead_locals, struct cw_arena *arena)
{
	size_t index = index_of(flow, instruction);
	enum cw_slot_use *uses = cw_arena_alloc(arena, flow->state_size, sizeof *uses);
	for (size_t i = 0; i < flow->state_size; i++)
		uses[i] = state_before(flow, index)[i];

	for (size_t i = 0; i < flow->local_count && !keeps_dead_locals; i++)
		if (uses[i] == CW_USE_REFERENCE && !is_needed(flow, instruction, (int32_t)i))
			uses[i] = CW_USE_DEAD_REFERENCE;

	return (struct cw_frame_map){
		.locals = uses,
		.operands = uses + flow->local_count,
		.local_count = flow->local_count,
		.operand_count = flow->depths[index],
		.argument_count = is_call(instruction) ? effect_of(instruction).pops : 0,
	};
}

/* Each handler adds to the work of each instruction, so many of them count as a larger method. */
static bool is_small_enough(const struct flow *flow)
{
	enum { HANDLERS_PER_PASS = 16 };
	size_t passes = 1 + flow->tables.handlers.count / HANDLERS_PER_PASS;

	return flow->code.list.count * flow->state_size * passes <= MOST_CELLS;
}

/* The map has no `locals` if none can be made. */
static struct cw_frame_map make_map(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc,
				    struct cw_arena *arena, struct cw_fault *fault)
{
	/* A handler has one operand, even in a method that declares none. */
	CW_SCOPED(flow_deinit)
	struct flow flow = {.method = method,
			    .local_count = method->local_slots,
			    .state_size = method->local_slots + method->stack_slots + 1};
	cw_code_decode(runtime, method, &flow.code);
	runtime->ops->anatomy->tables(runtime, method, CW_TABLE_HANDLERS, &flow.tables);

	cw_fail_like(fault, &flow.code.fault);
	cw_fail_like(fault, &flow.tables.fault);
	bool is_readable = !cw_failed(fault);
	CW_EACH (instruction, &flow.code.list)
		cw_fail_like(fault, &instruction->fault);

	const struct cw_instruction *current = cw_code_at(&flow.code, pc);
	if (!current || !is_readable || !is_small_enough(&flow))
		return (struct cw_frame_map){0};

	flow_types(&flow);
	if (flow.is_broken || flow.depths[index_of(&flow, current)] == UNSEEN)
		return (struct cw_frame_map){0};
	return map_at(&flow, current, runtime->ops->anatomy->dialect->keeps_dead_locals, arena);
}

struct cached_map {
	struct cw_frame_map map;
	struct cw_fault fault;
};

/* Thousands of threads stand at the same few places. */
struct map_cache {
	pthread_mutex_t lock;
	struct cw_table by_instruction; /* its address */
	struct cw_arena arena;
};

static void *create_cache(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	struct map_cache *cache = cw_alloc(1, sizeof *cache);

	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

static void destroy_cache(void *result)
{
	struct map_cache *cache = result;

	pthread_mutex_destroy(&cache->lock);
	cw_table_deinit(&cache->by_instruction);
	cw_arena_deinit(&cache->arena);
	free(cache);
}

const struct cw_frame_map *cw_method_frame_map(struct cw_runtime *runtime, const struct cw_method *method, uint32_t pc,
					       struct cw_fault *fault)
{
	static const struct cw_recipe recipe = {create_cache, destroy_cache};
	if (pc >= method->code_size)
		return NULL;

	struct map_cache *cache = cw_store_get(runtime->store, &recipe, NULL, NULL);
	pthread_mutex_lock(&cache->lock);
	struct cached_map *found = cw_table_get(&cache->by_instruction, method->code + pc);
	if (!found) {
		found = cw_arena_alloc(&cache->arena, 1, sizeof *found);
		found->map = make_map(runtime, method, pc, &cache->arena, &found->fault);
		cw_table_put(&cache->by_instruction, method->code + pc, found);
	}
	pthread_mutex_unlock(&cache->lock);

	if (found->map.locals)
		return &found->map;
	cw_fail_like(fault, &found->fault);
	return NULL;
}

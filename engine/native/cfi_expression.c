#include "native/cfi_expression.h"

#include <dwarf.h>

enum { DEEPEST_STACK = 64, MOST_STEPS = 1000 };

struct machine {
	const struct cw_cfi_context *context;
	const uint8_t *code;
	uint64_t code_size, at;
	uint64_t stack[DEEPEST_STACK];
	size_t depth;
	struct cw_fault fault;
};

static uint64_t malformed(struct machine *machine)
{
	return cw_fail(&machine->fault, CW_FAULT_UNSUPPORTED, 0, "a malformed expression for unwinding");
}

static uint64_t fetch(struct machine *machine, unsigned size)
{
	if (size > machine->code_size - machine->at)
		return malformed(machine);

	machine->at += size;
	return cw_load(machine->code + machine->at - size, size, machine->context->dump->swapped);
}

static int64_t fetch_signed(struct machine *machine, unsigned size)
{
	return cw_sign_extend(fetch(machine, size), 8 * size);
}

/* DWARF 5, 7.6. */
static uint64_t fetch_leb128(struct machine *machine, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = fetch(machine, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed ? (uint64_t)cw_sign_extend(value, CW_MIN(shift + 7, 64)) : value;
	}
	return malformed(machine);
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == DEEPEST_STACK)
		malformed(machine);
	else
		machine->stack[machine->depth++] = value;
}

static uint64_t pop(struct machine *machine)
{
	return machine->depth ? machine->stack[--machine->depth] : malformed(machine);
}

/* Counts from the top. */
static uint64_t peek(struct machine *machine, uint64_t index)
{
	return index < machine->depth ? machine->stack[machine->depth - 1 - index] : malformed(machine);
}

/* Moves the top entry to below the `count` that lie under it. */
static void sink(struct machine *machine, size_t count)
{
	if (count >= machine->depth) {
		malformed(machine);
		return;
	}

	uint64_t *lowest = &machine->stack[machine->depth - 1 - count], top = lowest[count];
	memmove(lowest + 1, lowest, count * sizeof *lowest);
	*lowest = top;
}

static void jump(struct machine *machine, bool is_taken)
{
	int64_t distance = fetch_signed(machine, 2);

	if (is_taken && machine->at + distance > machine->code_size)
		malformed(machine);
	else if (is_taken)
		machine->at += distance;
}

uint64_t cw_cfi_register(const struct cw_cfi_context *context, uint64_t number, struct cw_fault *fault)
{
	if (number < CW_MOST_REGISTERS && context->registers->known >> number & 1)
		return context->registers->values[number];
	return cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "unwinding by a register whose value is lost");
}

static uint64_t register_plus_offset(struct machine *machine, uint64_t number)
{
	return cw_cfi_register(machine->context, number, &machine->fault) + fetch_leb128(machine, true);
}

static uint64_t load(struct machine *machine, unsigned size)
{
	return cw_read_uint(machine->context->dump, pop(machine), size, &machine->fault);
}

static uint64_t divide(struct machine *machine, int64_t dividend, int64_t divisor)
{
	bool overflows = dividend == INT64_MIN && divisor == -1;

	return !divisor || overflows ? malformed(machine) : (uint64_t)(dividend / divisor);
}

/* The operations that take two entries, and with them any that is unknown. */
static uint64_t combine(struct machine *machine, unsigned operation)
{
	uint64_t right = pop(machine), left = pop(machine);

	switch (operation) {
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		return divide(machine, (int64_t)left, (int64_t)right);
	case DW_OP_mod:
		return right ? left % right : malformed(machine);
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (int64_t)left >> CW_MIN(right, 63);
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return (int64_t)left < (int64_t)right;
	case DW_OP_le:
		return (int64_t)left <= (int64_t)right;
	case DW_OP_gt:
		return (int64_t)left > (int64_t)right;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	default:
		return malformed(machine);
	}
}

/* The operations that leave one new entry. */
static uint64_t compute(struct machine *machine, unsigned operation)
{
	unsigned word = machine->context->dump->word_size;

	if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31)
		return operation - DW_OP_lit0;
	if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
		return register_plus_offset(machine, operation - DW_OP_breg0);

	/* These come as an unsigned and a signed one for each size (DWARF 5, 7.7.1). */
	if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
		unsigned rank = operation - DW_OP_const1u, size = 1U << rank / 2;

		return rank % 2 ? (uint64_t)fetch_signed(machine, size) : fetch(machine, size);
	}

	switch (operation) {
	case DW_OP_addr:
		return machine->context->bias + fetch(machine, word);
	case DW_OP_constu:
	case DW_OP_consts:
		return fetch_leb128(machine, operation == DW_OP_consts);
	case DW_OP_bregx:
		return register_plus_offset(machine, fetch_leb128(machine, false));
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, fetch(machine, 1));
	case DW_OP_deref:
		return load(machine, word);
	case DW_OP_deref_size:
		return load(machine, fetch(machine, 1));
	case DW_OP_abs:
		return (int64_t)peek(machine, 0) < 0 ? -pop(machine) : pop(machine);
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	case DW_OP_plus_uconst:
		return pop(machine) + fetch_leb128(machine, false);
	default:
		return combine(machine, operation);
	}
}

static void execute(struct machine *machine, unsigned operation)
{
	switch (operation) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
		sink(machine, 1);
		break;
	case DW_OP_rot:
		sink(machine, 2);
		break;
	case DW_OP_skip:
		jump(machine, true);
		break;
	case DW_OP_bra:
		jump(machine, pop(machine) != 0);
		break;
	default:
		push(machine, compute(machine, operation));
	}
}

uint64_t cw_cfi_evaluate(const struct cw_cfi_context *context, const struct cw_unwind_rule *rule,
			 struct cw_fault *fault)
{
	struct machine machine = {.context = context, .code = rule->expression, .code_size = rule->expression_size};

	if (context->has_frame)
		push(&machine, context->frame);

	for (unsigned steps = 0; machine.at < machine.code_size && !cw_failed(&machine.fault); steps++) {
		if (steps == MOST_STEPS)
			malformed(&machine);
		execute(&machine, fetch(&machine, 1));
	}

	uint64_t result = pop(&machine);
	return cw_failed(&machine.fault) ? cw_fail_like(fault, &machine.fault) : result;
}

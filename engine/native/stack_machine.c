#include "native/stack_machine.h"

#include <dwarf.h>

uint64_t cw_machine_malformed(struct cw_stack_machine *machine)
{
	return cw_fail(&machine->fault, CW_FAULT_UNSUPPORTED, 0,
		       "a DWARF expression that is malformed or of a new kind");
}

static uint64_t fetch(struct cw_stack_machine *machine, unsigned size)
{
	return cw_bytes_number(&machine->code, size);
}

static int64_t fetch_signed(struct cw_stack_machine *machine, unsigned size)
{
	return cw_sign_extend(fetch(machine, size), 8 * size);
}

static uint64_t low_bits(uint64_t bits, unsigned size)
{
	return size && size < sizeof bits ? bits & ((UINT64_C(1) << 8 * size) - 1) : bits;
}

void cw_machine_push_typed(struct cw_stack_machine *machine, uint64_t bits, struct cw_operand_type type)
{
	bits = type.kind == CW_OPERAND_SIGNED ? (uint64_t)cw_sign_extend(bits, 8 * type.size)
					      : low_bits(bits, type.size);

	if (machine->depth == CW_DEEPEST_OPERANDS)
		cw_machine_malformed(machine);
	else
		machine->stack[machine->depth++] = (struct cw_operand){bits, type};
}

void cw_machine_push(struct cw_stack_machine *machine, uint64_t bits)
{
	cw_machine_push_typed(machine, bits, (struct cw_operand_type){0});
}

struct cw_operand cw_machine_pop(struct cw_stack_machine *machine)
{
	return machine->depth ? machine->stack[--machine->depth] : (struct cw_operand){cw_machine_malformed(machine)};
}

/* Counts from the top. */
static void push_copy(struct cw_stack_machine *machine, uint64_t index)
{
	if (index >= machine->depth) {
		cw_machine_malformed(machine);
		return;
	}

	struct cw_operand entry = machine->stack[machine->depth - 1 - index];
	cw_machine_push_typed(machine, entry.bits, entry.type);
}

/* Moves the top entry to below the `count` that lie under it. */
static void sink(struct cw_stack_machine *machine, size_t count)
{
	if (count >= machine->depth) {
		cw_machine_malformed(machine);
		return;
	}

	struct cw_operand *lowest = &machine->stack[machine->depth - 1 - count], top = lowest[count];
	memmove(lowest + 1, lowest, count * sizeof *lowest);
	*lowest = top;
}

static void jump(struct cw_stack_machine *machine, bool is_taken)
{
	int64_t distance = fetch_signed(machine, 2);

	if (is_taken && machine->code.at + distance > machine->code.size)
		cw_machine_malformed(machine);
	else if (is_taken)
		machine->code.at += distance;
}

uint64_t cw_machine_register(struct cw_stack_machine *machine, uint64_t number)
{
	if (number < cw_numbered_count(cw_processor_of(machine->dump)) && cw_has_register(machine->registers, number))
		return machine->registers->values[number];

	machine->has_lost_register |= !cw_failed(&machine->fault);
	return cw_fail(&machine->fault, CW_FAULT_UNSUPPORTED, 0, "unwinding by a register whose value is lost");
}

static uint64_t register_plus_offset(struct cw_stack_machine *machine, uint64_t number)
{
	return cw_machine_register(machine, number) + cw_bytes_leb128(&machine->code, true);
}

static uint64_t load(struct cw_stack_machine *machine, unsigned size)
{
	return cw_read_uint(machine->dump, cw_machine_pop(machine).bits, size, &machine->fault);
}

static double real_of(struct cw_operand operand)
{
	return cw_real_from_bits(operand.bits, operand.type.size);
}

static void push_real(struct cw_stack_machine *machine, double value, struct cw_operand_type type)
{
	float single = (float)value;
	const void *bytes = type.size == sizeof single ? (const void *)&single : &value;

	cw_machine_push_typed(machine, cw_load(bytes, type.size, false), type);
}

void cw_machine_convert(struct cw_stack_machine *machine, struct cw_operand_type type)
{
	const double integer_limit = 0x1p63;
	struct cw_operand from = cw_machine_pop(machine);
	bool is_from_real = from.type.kind == CW_OPERAND_REAL, is_from_signed = from.type.kind == CW_OPERAND_SIGNED;

	if (type.kind == CW_OPERAND_REAL && is_from_real)
		push_real(machine, real_of(from), type);
	else if (type.kind == CW_OPERAND_REAL)
		push_real(machine, is_from_signed ? (double)(int64_t)from.bits : (double)from.bits, type);
	else if (!is_from_real)
		cw_machine_push_typed(machine, from.bits, type);
	else if (real_of(from) >= -integer_limit && real_of(from) < integer_limit)
		cw_machine_push_typed(machine, (uint64_t)(int64_t)real_of(from), type);
	else
		cw_machine_malformed(machine);
}

static bool is_less(struct cw_operand left, struct cw_operand right)
{
	if (left.type.kind == CW_OPERAND_REAL)
		return real_of(left) < real_of(right);
	return left.type.kind == CW_OPERAND_UNSIGNED ? left.bits < right.bits
						     : (int64_t)left.bits < (int64_t)right.bits;
}

static bool compare(unsigned operation, struct cw_operand left, struct cw_operand right)
{
	bool is_equal = left.type.kind == CW_OPERAND_REAL ? real_of(left) == real_of(right) : left.bits == right.bits;

	switch (operation) {
	case DW_OP_eq:
		return is_equal;
	case DW_OP_ne:
		return !is_equal;
	case DW_OP_lt:
		return is_less(left, right);
	case DW_OP_le:
		return is_less(left, right) || is_equal;
	case DW_OP_gt:
		return is_less(right, left);
	default:
		return is_less(right, left) || is_equal;
	}
}

/* A generic number is signed in a division, but not for a remainder. */
static uint64_t divide(struct cw_stack_machine *machine, bool wants_remainder, struct cw_operand left, uint64_t right)
{
	bool is_signed =
		left.type.kind == CW_OPERAND_SIGNED || (left.type.kind == CW_OPERAND_GENERIC && !wants_remainder);
	int64_t dividend = (int64_t)left.bits, divisor = (int64_t)right;

	if (!right || (is_signed && dividend == INT64_MIN && divisor == -1))
		return cw_machine_malformed(machine);
	if (is_signed)
		return wants_remainder ? dividend % divisor : dividend / divisor;
	return wants_remainder ? left.bits % right : left.bits / right;
}

static uint64_t combine_integers(struct cw_stack_machine *machine, unsigned operation, struct cw_operand left,
				 uint64_t right)
{
	unsigned size = left.type.size ? left.type.size : sizeof left.bits;

	switch (operation) {
	case DW_OP_and:
		return left.bits & right;
	case DW_OP_or:
		return left.bits | right;
	case DW_OP_xor:
		return left.bits ^ right;
	case DW_OP_plus:
		return left.bits + right;
	case DW_OP_minus:
		return left.bits - right;
	case DW_OP_mul:
		return left.bits * right;
	case DW_OP_div:
	case DW_OP_mod:
		return divide(machine, operation == DW_OP_mod, left, right);
	case DW_OP_shl:
		return right < 64 ? left.bits << right : 0;
	case DW_OP_shr:
		return right < 64 ? low_bits(left.bits, size) >> right : 0;
	case DW_OP_shra:
		return cw_sign_extend(left.bits, 8 * size) >> CW_MIN(right, 63);
	default:
		return cw_machine_malformed(machine);
	}
}

static double combine_reals(struct cw_stack_machine *machine, unsigned operation, double left, double right)
{
	switch (operation) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_div:
		return left / right;
	default:
		return (double)cw_machine_malformed(machine);
	}
}

/* The operations that take two entries, and with them any that is unknown. */
static void combine(struct cw_stack_machine *machine, unsigned operation)
{
	struct cw_operand right = cw_machine_pop(machine), left = cw_machine_pop(machine);
	bool is_real = left.type.kind == CW_OPERAND_REAL;

	if (is_real != (right.type.kind == CW_OPERAND_REAL))
		cw_machine_malformed(machine);
	else if (operation >= DW_OP_eq && operation <= DW_OP_ne)
		cw_machine_push(machine, compare(operation, left, right));
	else if (is_real)
		push_real(machine, combine_reals(machine, operation, real_of(left), real_of(right)), left.type);
	else
		cw_machine_push_typed(machine, combine_integers(machine, operation, left, right.bits), left.type);
}

/* The operations that change the top entry, and keep its type. */
static void alter(struct cw_stack_machine *machine, unsigned operation)
{
	struct cw_operand top = cw_machine_pop(machine);
	bool is_real = top.type.kind == CW_OPERAND_REAL,
	     changes_sign = operation == DW_OP_abs || operation == DW_OP_neg;
	uint64_t bits = top.bits;

	if (is_real && !changes_sign)
		cw_machine_malformed(machine);
	else if (operation == DW_OP_not)
		bits = ~bits;
	else if (operation == DW_OP_plus_uconst)
		bits += cw_bytes_leb128(&machine->code, false);
	else if (operation == DW_OP_neg || is_less(top, (struct cw_operand){.type = top.type}))
		bits = is_real ? bits ^ UINT64_C(1) << (8 * top.type.size - 1) : -bits;

	cw_machine_push_typed(machine, bits, top.type);
}

/* False if it is none of the operations that give a constant. */
static bool push_constant(struct cw_stack_machine *machine, unsigned operation)
{
	/* These come as an unsigned and a signed one for each size (DWARF 5, 7.7.1). */
	unsigned rank = operation - DW_OP_const1u;

	if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31)
		cw_machine_push(machine, operation - DW_OP_lit0);
	else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s)
		cw_machine_push(machine, rank % 2 ? (uint64_t)fetch_signed(machine, 1U << rank / 2)
						  : fetch(machine, 1U << rank / 2));
	else if (operation == DW_OP_constu || operation == DW_OP_consts)
		cw_machine_push(machine, cw_bytes_leb128(&machine->code, operation == DW_OP_consts));
	else if (operation == DW_OP_addr)
		cw_machine_push(machine, machine->bias + fetch(machine, machine->dump->word_size));
	else
		return false;
	return true;
}

void cw_machine_execute(struct cw_stack_machine *machine, unsigned operation)
{
	switch (operation) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		cw_machine_pop(machine);
		break;
	case DW_OP_dup:
	case DW_OP_over:
		push_copy(machine, operation == DW_OP_over);
		break;
	case DW_OP_pick:
		push_copy(machine, fetch(machine, 1));
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(machine, operation == DW_OP_swap ? 1 : 2);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		jump(machine, operation == DW_OP_skip || cw_machine_pop(machine).bits);
		break;
	case DW_OP_bregx:
		cw_machine_push(machine, register_plus_offset(machine, cw_bytes_leb128(&machine->code, false)));
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		cw_machine_push(machine,
				load(machine, operation == DW_OP_deref ? machine->dump->word_size : fetch(machine, 1)));
		break;
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_plus_uconst:
		alter(machine, operation);
		break;
	default:
		if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
			cw_machine_push(machine, register_plus_offset(machine, operation - DW_OP_breg0));
		else if (!push_constant(machine, operation))
			combine(machine, operation);
	}
}

bool cw_machine_next(struct cw_stack_machine *machine, unsigned *operation)
{
	enum { MOST_STEPS = 1000 };

	if (machine->code.has_failed || machine->steps++ == MOST_STEPS)
		cw_machine_malformed(machine);
	if (cw_failed(&machine->fault) || !cw_bytes_remain(&machine->code))
		return false;

	*operation = fetch(machine, 1);
	return true;
}

/* What casts and operators mean. Integers have 64 bits and wrap round, so that nothing is undefined. */
#include "analyses/expressions/evaluator.h"

static bool is_real(struct cw_value value)
{
	return value.descriptor == 'F' || value.descriptor == 'D' || (value.type && value.type->kind == CW_TYPE_FLOAT);
}

static struct cw_value refuse_real(struct cw_evaluator *evaluator)
{
	return cw_evaluator_fail(evaluator, CW_USAGE, "floating-point values can be printed, but not computed with");
}

static uint64_t narrow_to(const struct cw_type *type, uint64_t bits)
{
	if (type->kind == CW_TYPE_BOOL)
		return bits != 0;
	if (type->size >= sizeof bits)
		return bits;

	unsigned width = 8 * type->size;
	return type->is_signed ? (uint64_t)cw_sign_extend(bits, width) : bits & ((UINT64_C(1) << width) - 1);
}

struct cw_value cw_value_cast(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_type *type)
{
	if (evaluator->is_skipping)
		return value;

	/* Unlike C, a cast to a structure or an array gives the one at that address. */
	uint64_t bits = cw_value_number(evaluator, value);
	if (!cw_type_is_scalar(type))
		return cw_value_place(evaluator, cw_ptr_to(type, bits), NULL);
	if (is_real(value) || type->kind == CW_TYPE_FLOAT)
		return refuse_real(evaluator);
	return (struct cw_value){.kind = CW_VALUE_IS_SCALAR, .type = type, .bits = narrow_to(type, bits)};
}

static struct cw_value address_of(struct cw_evaluator *evaluator, struct cw_value value)
{
	if (!value.place.addr)
		return cw_evaluator_fail(evaluator, CW_USAGE, "& needs something that lies in memory");
	if (value.place.type)
		return cw_value_of_pointer(evaluator, value.place);
	return cw_value_of_pointer(evaluator, cw_ptr_make(evaluator->runtime->types, "void", value.place.addr));
}

/* A pointer to nothing in particular leads to a word. */
static struct cw_value dereference(struct cw_evaluator *evaluator, struct cw_value value)
{
	struct cw_ptr ptr = cw_value_pointer(evaluator, value);
	return cw_value_place(evaluator, cw_ptr_target_size(ptr) ? ptr : cw_ptr_cast(ptr, "uintptr_t"), NULL);
}

struct cw_value cw_value_unary(struct cw_evaluator *evaluator, char sign, struct cw_value value)
{
	if (evaluator->is_skipping)
		return value;
	if (sign == '&')
		return address_of(evaluator, value);
	if (sign == '*')
		return dereference(evaluator, value);

	uint64_t bits = cw_value_number(evaluator, value);
	if (is_real(value))
		return refuse_real(evaluator);
	if (sign == '!')
		return cw_value_scalar(evaluator, "bool", !bits);
	if (sign == '-')
		return cw_value_scalar(evaluator, "int64_t", -bits);
	return cw_value_scalar(evaluator, "uint64_t", ~bits);
}

static struct cw_value pointer_sum(struct cw_evaluator *evaluator, enum cw_operator op, struct cw_value pointer,
				   struct cw_value other)
{
	struct cw_ptr ptr = cw_value_pointer(evaluator, pointer);
	if (op == CW_OP_SUBTRACT && cw_value_is_pointer(other))
		return cw_value_scalar(evaluator, "int64_t",
				       cw_ptr_difference(ptr, cw_value_pointer(evaluator, other), CW_IGNORE_FAULT));

	int64_t count = (int64_t)cw_value_number(evaluator, other);
	return cw_value_of_pointer(evaluator, op == CW_OP_ADD ? cw_ptr_add(ptr, count) : cw_ptr_subtract(ptr, count));
}

/* Once widened to 64 bits, at which any smaller integer fits a signed one. */
static bool is_signed(struct cw_value value)
{
	if (!value.type)
		return !cw_is_reference(value.descriptor);
	return value.type->is_signed || value.type->size < sizeof(uint64_t);
}

static uint64_t divide(uint64_t a, uint64_t b, bool with_sign)
{
	if (!with_sign)
		return a / b;

	/* The least number divided by -1 would trap. */
	return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t shift_right(uint64_t a, uint64_t b, bool with_sign)
{
	if (with_sign)
		return (uint64_t)((int64_t)a >> CW_MIN(b, 63));
	return b > 63 ? 0 : a >> b;
}

static uint64_t compute(enum cw_operator op, uint64_t a, uint64_t b, bool with_sign)
{
	int order = with_sign ? CW_ORDER((int64_t)a, (int64_t)b) : CW_ORDER(a, b);
	switch (op) {
	case CW_OP_OR:
		return a || b;
	case CW_OP_AND:
		return a && b;
	case CW_OP_EQUAL:
		return order == 0;
	case CW_OP_UNEQUAL:
		return order != 0;
	case CW_OP_LESS:
		return order < 0;
	case CW_OP_GREATER:
		return order > 0;
	case CW_OP_AT_MOST:
		return order <= 0;
	case CW_OP_AT_LEAST:
		return order >= 0;
	case CW_OP_ADD:
		return a + b;
	case CW_OP_SUBTRACT:
		return a - b;
	case CW_OP_MULTIPLY:
		return a * b;
	case CW_OP_DIVIDE:
		return divide(a, b, with_sign);
	case CW_OP_REMAINDER:
		return a - divide(a, b, with_sign) * b;
	case CW_OP_SHIFT_LEFT:
		return b > 63 ? 0 : a << b;
	case CW_OP_SHIFT_RIGHT:
		return shift_right(a, b, with_sign);
	case CW_OP_BIT_AND:
		return a & b;
	case CW_OP_BIT_OR:
		return a | b;
	case CW_OP_BIT_XOR:
		return a ^ b;
	}
	return 0;
}

struct cw_value cw_value_binary(struct cw_evaluator *evaluator, enum cw_operator op, struct cw_value left,
				struct cw_value right)
{
	if (evaluator->is_skipping)
		return left;
	if (is_real(left) || is_real(right))
		return refuse_real(evaluator);
	if ((op == CW_OP_ADD || op == CW_OP_SUBTRACT) && cw_value_is_pointer(left))
		return pointer_sum(evaluator, op, left, right);
	if (op == CW_OP_ADD && cw_value_is_pointer(right))
		return pointer_sum(evaluator, op, right, left);

	uint64_t a = cw_value_number(evaluator, left);
	uint64_t b = cw_value_number(evaluator, right);
	if ((op == CW_OP_DIVIDE || op == CW_OP_REMAINDER) && !b)
		return cw_evaluator_fail(evaluator, CW_FAILED, "division by zero");

	bool with_sign = is_signed(left) && is_signed(right);
	const char *integer = with_sign ? "int64_t" : "uint64_t";
	return cw_value_scalar(evaluator, op <= CW_OP_LAST_TEST ? "bool" : integer, compute(op, a, b, with_sign));
}

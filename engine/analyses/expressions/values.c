/* Making values, and taking them as numbers and as pointers. */
#include "analyses/expressions/evaluator.h"

struct cw_value cw_value_scalar(struct cw_evaluator *evaluator, const char *type, uint64_t bits)
{
	return (struct cw_value){
		.kind = CW_VALUE_IS_SCALAR, .type = cw_types_find(evaluator->runtime->types, type), .bits = bits};
}

struct cw_value cw_evaluator_fail(struct cw_evaluator *evaluator, enum cw_status status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	if (!evaluator->error.status)
		cw_error_set(&evaluator->error, status, "%s", cw_arena_vformat(evaluator->arena, format, arguments));
	va_end(arguments);

	return cw_value_scalar(evaluator, "int", 0);
}

struct cw_value cw_evaluator_check(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_fault *fault)
{
	if (cw_failed(fault))
		return cw_evaluator_fail(evaluator, CW_FAILED, "unreadable: %s", cw_fault_words(fault).text);
	return value;
}

struct cw_value cw_value_place(struct cw_evaluator *evaluator, struct cw_ptr ptr, const struct cw_field *field)
{
	struct cw_fault fault = {0};
	cw_ptr_nonnull_address(ptr, &fault);

	struct cw_value value = {.kind = CW_VALUE_IS_PLACE, .type = ptr.type, .place = ptr, .field = field};
	return cw_evaluator_check(evaluator, value, &fault);
}

struct cw_value cw_value_of_pointer(struct cw_evaluator *evaluator, struct cw_ptr ptr)
{
	struct cw_fault fault = {0};
	struct cw_value value = {
		.kind = CW_VALUE_IS_SCALAR,
		.type = ptr.type ? cw_type_pointer_to(ptr.type) : NULL,
		.bits = cw_ptr_address(ptr, &fault),
	};
	return cw_evaluator_check(evaluator, value, &fault);
}

bool cw_value_address(const struct cw_value *value, uint64_t *addr, struct cw_error *error)
{
	struct cw_fault fault = {0};
	switch (value->kind) {
	case CW_VALUE_IS_TEXT:
		return cw_error_set(error, CW_USAGE, "text is not a number or an address");
	case CW_VALUE_IS_CLASS:
		*addr = value->class->addr;
		break;
	case CW_VALUE_IS_PLACE:
		*addr = cw_type_is_scalar(value->type) ? cw_ptr_value(value->place, &fault) : value->place.addr;
		break;
	case CW_VALUE_IS_SCALAR:
	case CW_VALUE_IS_JAVA:
		*addr = value->bits;
		break;
	}

	if (cw_failed(&fault))
		return cw_error_from_fault(error, "the value", &fault);
	return true;
}

uint64_t cw_value_number(struct cw_evaluator *evaluator, struct cw_value value)
{
	uint64_t number = 0;
	if (!evaluator->error.status)
		cw_value_address(&value, &number, &evaluator->error);
	return number;
}

bool cw_value_is_pointer(struct cw_value value)
{
	if (!value.type)
		return false;

	bool is_structure = value.kind == CW_VALUE_IS_PLACE && !cw_type_is_scalar(value.type);
	return value.type->target || is_structure;
}

struct cw_ptr cw_value_pointer(struct cw_evaluator *evaluator, struct cw_value value)
{
	uint64_t addr = cw_value_number(evaluator, value);
	if (cw_value_is_pointer(value))
		return cw_ptr_to(value.type->target ? value.type->target : value.type, addr);

	const char *class_type = cw_runtime_names(evaluator->runtime).class_type;
	bool is_vm_class = value.kind == CW_VALUE_IS_CLASS && class_type;
	return cw_ptr_make(evaluator->runtime->types, is_vm_class ? class_type : "void", addr);
}

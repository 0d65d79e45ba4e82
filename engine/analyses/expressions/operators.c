/* What members, indexes, casts and operators mean. */
#include <inttypes.h>

#include "analyses/expressions/evaluator.h"
#include "analyses/expressions/lookup.h"
#include "model/collections.h"
#include "vm/heap.h"

struct cw_value cw_value_scalar(struct cw_evaluator *evaluator, const char *type, uint64_t bits)
{
	return (struct cw_value){CW_VALUE_IS_SCALAR, cw_types_find(evaluator->runtime->types, type), bits};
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
	return cw_failed(fault) ? cw_evaluator_fail(evaluator, CW_FAILED, "unreadable: %s", cw_fault_words(fault).text)
				: value;
}

static struct cw_value place(struct cw_evaluator *evaluator, struct cw_ptr ptr, const struct cw_field *field)
{
	struct cw_fault fault = {0};
	cw_ptr_nonnull_address(ptr, &fault);
	return cw_evaluator_check(evaluator, (struct cw_value){CW_VALUE_IS_PLACE, ptr.type, 0, ptr, field}, &fault);
}

struct cw_value cw_value_of_pointer(struct cw_evaluator *evaluator, struct cw_ptr ptr)
{
	struct cw_fault fault = {0};
	struct cw_value value = {CW_VALUE_IS_SCALAR, ptr.type ? cw_type_pointer_to(ptr.type) : NULL,
				 cw_ptr_address(ptr, &fault)};
	return cw_evaluator_check(evaluator, value, &fault);
}

bool cw_value_address(const struct cw_value *value, uint64_t *addr, struct cw_error *error)
{
	struct cw_fault fault = {0};
	if (value->kind == CW_VALUE_IS_TEXT)
		return cw_error_set(error, CW_USAGE, "text is not a number or an address");
	*addr = value->kind == CW_VALUE_IS_CLASS   ? value->class->addr
		: value->kind != CW_VALUE_IS_PLACE ? value->bits
		: cw_type_is_scalar(value->type)   ? cw_ptr_value(value->place, &fault)
						   : value->place.addr;
	return !cw_failed(&fault) || cw_error_from_fault(error, "the value", &fault);
}

uint64_t cw_value_number(struct cw_evaluator *evaluator, struct cw_value value)
{
	uint64_t number = 0;
	if (!evaluator->error.status)
		cw_value_address(&value, &number, &evaluator->error);
	return number;
}

static bool is_pointer(struct cw_value value)
{
	return value.type &&
	       (value.type->target || (value.kind == CW_VALUE_IS_PLACE && !cw_type_is_scalar(value.type)));
}

struct cw_ptr cw_value_pointer(struct cw_evaluator *evaluator, struct cw_value value)
{
	struct cw_runtime *runtime = evaluator->runtime;
	uint64_t addr = cw_value_number(evaluator, value);
	if (is_pointer(value))
		return cw_ptr_to(value.type->target ? value.type->target : value.type, addr);
	return cw_ptr_make(runtime->types, value.kind == CW_VALUE_IS_CLASS ? runtime->ops->classes->class_type : "void",
			   addr);
}

static struct cw_value java_value(struct cw_evaluator *evaluator, char descriptor, uint64_t bits, uint64_t slot,
				  const struct cw_fault *fault)
{
	return cw_evaluator_check(
		evaluator,
		(struct cw_value){.kind = CW_VALUE_IS_JAVA, .bits = bits, .place.addr = slot, .descriptor = descriptor},
		fault);
}

static struct cw_value java_member(struct cw_evaluator *evaluator, const struct cw_class *class, uint64_t object,
				   const char *name)
{
	struct cw_runtime *runtime = evaluator->runtime;
	struct cw_fault fault = {0};
	if (object && class->flags & CW_CLASS_ARRAY && strcmp(name, "length") == 0)
		return java_value(evaluator, 'I', cw_array_length(runtime->model, object, &fault), 0, &fault);
	const struct cw_java_field *field = object ? cw_class_field(runtime->model, class, name) : NULL;
	uint64_t base = field ? object : 0;
	field = field ? field : cw_class_static(runtime->model, class, name);
	if (field)
		return java_value(evaluator, field->signature[0], cw_field_value(runtime->model, base, field, &fault),
				  base + field->offset, &fault);
	struct cw_near_names near = {.wanted = name};
	const struct cw_layout *layout = cw_class_layout(runtime->model, class);
	for (size_t i = 0; i < (object ? layout->field_count : layout->static_count); i++)
		cw_near_names_offer(&near, (object ? layout->fields : layout->statics)[i].name);
	return cw_evaluator_fail(evaluator, CW_FAILED, "%s has no %sfield named %s%s", class->name,
				 object ? "" : "static ", name, cw_near_names_words(&near).text);
}

/* A Java reference, or a bare address that an object lies at. */
static bool as_object(struct cw_evaluator *evaluator, struct cw_value value, const char *member,
		      struct cw_object *object)
{
	struct cw_fault fault = {0};
	struct cw_ptr ptr = cw_value_pointer(evaluator, value);
	bool is_java = value.kind == CW_VALUE_IS_JAVA;
	bool is_reference = value.type && value.type->kind == CW_TYPE_REFERENCE && !cw_type_field(ptr.type, member);
	bool may_be = is_java || is_reference || (*member ? !cw_type_field(ptr.type, member) : !is_pointer(value));
	bool is_object = may_be && cw_object_at(evaluator->runtime->model, ptr.addr, object, &fault);
	if (is_java)
		cw_evaluator_check(evaluator, value, &fault);
	return is_object && (is_java || cw_heap_region_at(cw_heap(evaluator->runtime), ptr.addr));
}

struct cw_value cw_value_member(struct cw_evaluator *evaluator, struct cw_value value, const char *name)
{
	struct cw_object object;
	if (evaluator->is_skipping)
		return value;
	if (value.kind == CW_VALUE_IS_CLASS)
		return java_member(evaluator, value.class, 0, name);
	if (as_object(evaluator, value, name, &object))
		return java_member(evaluator, object.class, object.addr, name);
	struct cw_ptr ptr = cw_value_pointer(evaluator, value);
	if (!ptr.type || ptr.type->kind != CW_TYPE_STRUCT)
		return cw_evaluator_fail(evaluator, CW_FAILED,
					 "%s has no members: cast it, as in ((TYPE *)0x%" PRIx64 ")->%s",
					 value.type ? value.type->name : "this", ptr.addr, name);
	const struct cw_field *field =
		evaluator->error.status ? NULL : cw_lookup_field(ptr.type, name, evaluator->job, &evaluator->error);
	return field ? place(evaluator, cw_ptr_field(ptr, field), field) : value;
}

static struct cw_value native_element(struct cw_evaluator *evaluator, struct cw_value value, int64_t index)
{
	if (!is_pointer(value))
		return cw_evaluator_fail(evaluator, CW_USAGE, "only arrays, lists and pointers take an index");
	/* An array has become a pointer to its first element, which may itself be an array. */
	struct cw_ptr first = cw_value_pointer(evaluator, value);
	bool has_rows = first.type && first.type->kind == CW_TYPE_ARRAY && !cw_ptr_is_null(first);
	return place(evaluator, has_rows ? cw_ptr_add(first, index) : cw_ptr_index(first, index), NULL);
}

struct cw_value cw_value_index(struct cw_evaluator *evaluator, struct cw_value value, struct cw_value index)
{
	if (evaluator->is_skipping)
		return value;
	struct cw_runtime *runtime = evaluator->runtime;
	struct cw_fault fault = {0};
	struct cw_object object;
	struct cw_collection collection;
	struct cw_item item = {0};
	uint64_t number = cw_value_number(evaluator, index);
	if (!as_object(evaluator, value, "", &object))
		return native_element(evaluator, value, (int64_t)number);
	if (cw_collection_open(runtime->model, object.addr, &collection)) {
		if (number >= collection.size && !cw_failed(&collection.fault))
			return cw_evaluator_fail(evaluator, CW_FAILED,
						 "index %" PRId64 " is outside a collection of %" PRIu64, number,
						 collection.size);
		cw_fail_like(&fault, &collection.fault);
		cw_collection_get(&collection, number, &item, &fault);
		cw_collection_close(&collection);
		return java_value(evaluator, 'L', item.value, item.slot, &fault);
	}
	uint64_t length = cw_length_of(runtime->model, &object, &fault);
	if (!cw_failed(&fault) && number >= length)
		return cw_evaluator_fail(evaluator, CW_FAILED, "index %" PRId64 " is outside an array of %" PRIu64,
					 number, length);
	item.value = cw_array_get(runtime->model, object.addr, number, &fault);
	item.slot = cw_failed(&fault) ? 0 : cw_element_slot(runtime->model, &object, number, &fault);
	return java_value(evaluator, object.class->element, item.value, item.slot, &fault);
}

static bool is_real(struct cw_value value)
{
	return value.descriptor == 'F' || value.descriptor == 'D' || (value.type && value.type->kind == CW_TYPE_FLOAT);
}

static struct cw_value refuse_real(struct cw_evaluator *evaluator)
{
	return cw_evaluator_fail(evaluator, CW_USAGE, "floating-point values can be printed, but not computed with");
}

struct cw_value cw_value_cast(struct cw_evaluator *evaluator, struct cw_value value, const struct cw_type *type)
{
	if (evaluator->is_skipping)
		return value;
	uint64_t bits = cw_value_number(evaluator, value);
	if (!cw_type_is_scalar(type))
		return place(evaluator, cw_ptr_to(type, bits), NULL);
	if (is_real(value) || type->kind == CW_TYPE_FLOAT)
		return refuse_real(evaluator);
	if (type->kind == CW_TYPE_BOOL)
		bits = bits != 0;
	else if (type->size < 8)
		bits = type->is_signed ? (uint64_t)cw_sign_extend(bits, 8 * type->size)
				       : bits & ((UINT64_C(1) << 8 * type->size) - 1);
	return (struct cw_value){CW_VALUE_IS_SCALAR, type, bits};
}

struct cw_value cw_value_unary(struct cw_evaluator *evaluator, char sign, struct cw_value value)
{
	if (evaluator->is_skipping)
		return value;
	if (sign == '&' && !value.place.addr)
		return cw_evaluator_fail(evaluator, CW_USAGE, "& needs something that lies in memory");
	if (sign == '&')
		return cw_value_of_pointer(
			evaluator, value.place.type ? value.place
						    : cw_ptr_make(evaluator->runtime->types, "void", value.place.addr));
	if (sign == '*') {
		struct cw_ptr ptr = cw_value_pointer(evaluator, value);
		return place(evaluator, cw_ptr_target_size(ptr) ? ptr : cw_ptr_cast(ptr, "uintptr_t"), NULL);
	}
	uint64_t bits = cw_value_number(evaluator, value);
	return is_real(value) ? refuse_real(evaluator)
	       : sign == '!'  ? cw_value_scalar(evaluator, "bool", !bits)
	       : sign == '-'  ? cw_value_scalar(evaluator, "int64_t", -bits)
			      : cw_value_scalar(evaluator, "uint64_t", ~bits);
}

static struct cw_value pointer_sum(struct cw_evaluator *evaluator, char sign, struct cw_value left,
				   struct cw_value right)
{
	struct cw_fault fault = {0};
	struct cw_ptr ptr = cw_value_pointer(evaluator, left);
	if (sign == '-' && is_pointer(right))
		return cw_value_scalar(evaluator, "int64_t",
				       cw_ptr_difference(ptr, cw_value_pointer(evaluator, right), &fault));
	int64_t count = (int64_t)cw_value_number(evaluator, right);
	return cw_value_of_pointer(evaluator, sign == '+' ? cw_ptr_add(ptr, count) : cw_ptr_subtract(ptr, count));
}

static bool is_signed(struct cw_value value)
{
	return value.type ? value.type->is_signed || value.type->size < 8 : !cw_is_reference(value.descriptor);
}

static uint64_t compute(const char *sign, uint64_t a, uint64_t b, bool with_sign)
{
	switch (sign[0]) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return !with_sign ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
	case '%':
		return a - compute("/", a, b, with_sign) * b;
	case '<':
		return b > 63 ? 0 : a << b;
	case '>':
		return with_sign ? (uint64_t)((int64_t)a >> CW_MIN(b, 63)) : b > 63 ? 0 : a >> b;
	case '&':
		return a & b;
	case '|':
		return a | b;
	default:
		return a ^ b;
	}
}

struct cw_value cw_value_binary(struct cw_evaluator *evaluator, const char *sign, struct cw_value left,
				struct cw_value right)
{
	if (evaluator->is_skipping)
		return left;
	if (is_real(left) || is_real(right))
		return refuse_real(evaluator);
	if (strchr("+-", sign[0]) && is_pointer(left))
		return pointer_sum(evaluator, sign[0], left, right);
	if (sign[0] == '+' && is_pointer(right))
		return pointer_sum(evaluator, '+', right, left);
	uint64_t a = cw_value_number(evaluator, left), b = cw_value_number(evaluator, right);
	bool with_sign = is_signed(left) && is_signed(right), is_doubled = sign[0] == sign[1];
	int order = with_sign ? CW_ORDER((int64_t)a, (int64_t)b) : CW_ORDER(a, b);
	if (strchr("&|", sign[0]) && is_doubled)
		return cw_value_scalar(evaluator, "bool", sign[0] == '&' ? a && b : a || b);
	if (strchr("=!", sign[0]))
		return cw_value_scalar(evaluator, "bool", (order == 0) == (sign[0] == '='));
	if (strchr("<>", sign[0]) && !is_doubled)
		return cw_value_scalar(evaluator, "bool", order ? (order < 0) == (sign[0] == '<') : sign[1] == '=');
	if (strchr("/%", sign[0]) && !b)
		return cw_evaluator_fail(evaluator, CW_FAILED, "division by zero");
	return cw_value_scalar(evaluator, with_sign ? "int64_t" : "uint64_t", compute(sign, a, b, with_sign));
}

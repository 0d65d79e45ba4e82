/* The functions of expressions: what typed pointers offer beyond C's operators. */
#include "analyses/expressions/evaluator.h"
#include "base/scope.h"
#include "pointers/render.h"

/* The first argument of each is a pointer, and the others are numbers, 0 if left out. */
struct call {
	struct cw_evaluator *evaluator;
	const struct function *function;
	struct cw_ptr ptr;
	int64_t numbers[2];
	size_t argument_count;
	struct cw_fault fault;
};

struct function {
	const char *name;
	unsigned least, most; /* arguments */
	struct cw_value (*run)(struct call *call);
	char descriptor; /* of the value that read_java() reads */
	bool needs_vm;
};

static struct cw_value java(char descriptor, uint64_t bits)
{
	return (struct cw_value){.kind = CW_VALUE_IS_JAVA, .bits = bits, .descriptor = descriptor};
}

static struct cw_value add_bytes(struct call *call)
{
	return cw_value_of_pointer(call->evaluator, cw_ptr_add_bytes(call->ptr, call->numbers[0]));
}

static struct cw_value subtract_bytes(struct call *call)
{
	return cw_value_of_pointer(call->evaluator, cw_ptr_subtract_bytes(call->ptr, call->numbers[0]));
}

static struct cw_value untag(struct call *call)
{
	bool has_mask = call->argument_count > 1;
	return cw_value_of_pointer(call->evaluator,
				   has_mask ? cw_ptr_untag_mask(call->ptr, call->numbers[0]) : cw_ptr_untag(call->ptr));
}

static struct cw_value nonnull(struct call *call)
{
	cw_ptr_nonnull_address(call->ptr, &call->fault);
	return cw_value_of_pointer(call->evaluator, call->ptr);
}

static struct cw_value all_bits(struct call *call)
{
	return java('Z', cw_ptr_all_bits(call->ptr, call->numbers[0], &call->fault));
}

static struct cw_value any_bits(struct call *call)
{
	return java('Z', cw_ptr_any_bits(call->ptr, call->numbers[0], &call->fault));
}

static struct cw_value is_null(struct call *call)
{
	return java('Z', cw_ptr_is_null(call->ptr));
}

static struct cw_value text_value(struct call *call, const char *text)
{
	return (struct cw_value){.kind = CW_VALUE_IS_TEXT, .text = cw_arena_copy(call->evaluator->arena, text)};
}

static struct cw_value hex(struct call *call)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_ptr_hex_address(call->ptr, &text);
	return text_value(call, cw_text_string(&text));
}

static bool target_is_readable(struct call *call)
{
	return cw_readable(call->evaluator->runtime->dump, call->ptr.addr, cw_ptr_target_size(call->ptr), &call->fault);
}

static struct cw_value hex_bytes(struct call *call)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	if (target_is_readable(call))
		cw_ptr_hex_bytes(call->ptr, &text);
	return text_value(call, cw_text_string(&text));
}

static struct cw_value hex_value(struct call *call)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	if (target_is_readable(call))
		cw_ptr_hex_value(call->ptr, &text);
	return text_value(call, cw_text_string(&text));
}

static struct cw_value describe(struct call *call)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_ptr_describe(call->ptr, &text);
	return text_value(call, cw_text_string(&text));
}

static struct cw_value type_name(struct call *call)
{
	return text_value(call, cw_ptr_type_name(call->ptr));
}

static struct cw_value bytes_at(struct call *call)
{
	enum { MOST_BYTES = 4096 };
	uint64_t count = CW_MIN((uint64_t)call->numbers[1], MOST_BYTES + 1);
	const struct cw_type *bytes =
		cw_type_array_of(cw_types_find(call->evaluator->runtime->types, "uint8_t"), count);

	call->ptr = cw_ptr_cast_to(cw_ptr_add_bytes(call->ptr, call->numbers[0]), bytes);
	return hex_bytes(call);
}

static uint64_t java_bits_at(char descriptor, struct cw_ptr ptr, int64_t at, struct cw_fault *fault)
{
	switch (descriptor) {
	case 'Z':
		return cw_ptr_bool_at(ptr, at, fault);
	case 'B':
		return (uint64_t)cw_ptr_byte_at(ptr, at, fault);
	case 'S':
		return (uint64_t)cw_ptr_short_at(ptr, at, fault);
	case 'C':
		return cw_ptr_char_at(ptr, at, fault);
	case 'I':
		return (uint64_t)cw_ptr_int_at(ptr, at, fault);
	case 'F':
		return (uint32_t)cw_ptr_int_at(ptr, at, fault);
	case 'L':
		return cw_ptr_reference_at(ptr, at, fault);
	default:
		return cw_ptr_long_at(ptr, at, fault);
	}
}

static struct cw_value read_java(struct call *call)
{
	char descriptor = call->function->descriptor;
	return java(descriptor, java_bits_at(descriptor, call->ptr, call->numbers[0], &call->fault));
}

static struct cw_value word_at(struct call *call)
{
	return cw_value_scalar(call->evaluator, "uintptr_t", cw_ptr_word_at(call->ptr, call->numbers[0], &call->fault));
}

static struct cw_value signed_word_at(struct call *call)
{
	return cw_value_scalar(call->evaluator, "intptr_t",
			       cw_ptr_signed_word_at(call->ptr, call->numbers[0], &call->fault));
}

static struct cw_value pointer_at(struct call *call)
{
	return cw_value_of_pointer(call->evaluator, cw_ptr_pointer_at(call->ptr, call->numbers[0]));
}

static struct cw_value class_at(struct call *call)
{
	struct cw_runtime *runtime = call->evaluator->runtime;
	uint64_t class = cw_ptr_class_at(call->ptr, call->numbers[0], &call->fault);
	return cw_value_of_pointer(call->evaluator,
				   cw_ptr_make(runtime->types, cw_runtime_names(runtime).class_type, class));
}

static struct cw_value monitor_at(struct call *call)
{
	return cw_value_scalar(call->evaluator, "uintptr_t",
			       cw_ptr_monitor_at(call->ptr, call->numbers[0], &call->fault));
}

static struct cw_value decompress(struct call *call)
{
	const struct cw_encoding *encoding = &call->evaluator->runtime->encoding;
	return java('L', cw_decode_reference(encoding, call->ptr.addr, encoding->reference_size));
}

static const struct function functions[] = {
	{"add_bytes", 2, 2, add_bytes},
	{"subtract_bytes", 2, 2, subtract_bytes},
	{"untag", 1, 2, untag},
	{"nonnull", 1, 1, nonnull},
	{"all_bits", 2, 2, all_bits},
	{"any_bits", 2, 2, any_bits},
	{"is_null", 1, 1, is_null},
	{"hex", 1, 1, hex},
	{"hex_bytes", 1, 1, hex_bytes},
	{"hex_value", 1, 1, hex_value},
	{"describe", 1, 1, describe},
	{"type_name", 1, 1, type_name},
	{"bytes_at", 3, 3, bytes_at},
	{"bool_at", 1, 2, read_java, 'Z'},
	{"byte_at", 1, 2, read_java, 'B'},
	{"short_at", 1, 2, read_java, 'S'},
	{"char_at", 1, 2, read_java, 'C'},
	{"int_at", 1, 2, read_java, 'I'},
	{"long_at", 1, 2, read_java, 'J'},
	{"float_at", 1, 2, read_java, 'F'},
	{"double_at", 1, 2, read_java, 'D'},
	{"word_at", 1, 2, word_at},
	{"signed_word_at", 1, 2, signed_word_at},
	{"pointer_at", 1, 2, pointer_at},
	{"reference_at", 1, 2, read_java, 'L', .needs_vm = true},
	{"class_at", 1, 2, class_at, .needs_vm = true},
	{"monitor_at", 1, 2, monitor_at, .needs_vm = true},
	{"decompress", 1, 1, decompress, .needs_vm = true},
};

static const struct function *function_named(const char *name)
{
	for (size_t i = 0; i < CW_COUNT(functions); i++)
		if (strcasecmp(name, functions[i].name) == 0)
			return &functions[i];
	return NULL;
}

static struct cw_value refuse_unknown(struct cw_evaluator *evaluator, const char *name)
{
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < CW_COUNT(functions); i++)
		cw_near_names_offer(&near, functions[i].name);
	return cw_evaluator_fail(evaluator, CW_USAGE, "no function named %s%s", name, cw_near_names_words(&near).text);
}

struct cw_value cw_value_call(struct cw_evaluator *evaluator, const char *name, const struct cw_value *arguments,
			      size_t count)
{
	const struct function *function = function_named(name);
	if (!function)
		return refuse_unknown(evaluator, name);
	if (count < function->least || count > function->most)
		return cw_evaluator_fail(evaluator, CW_USAGE, "%s takes %s%u argument%s", name,
					 function->least < function->most ? "1 or " : "", function->most,
					 function->most > 1 ? "s" : "");
	if (evaluator->is_skipping)
		return arguments[0];

	struct call call = {evaluator, function, cw_value_pointer(evaluator, arguments[0]), .argument_count = count};
	for (size_t i = 1; i < count; i++)
		call.numbers[i - 1] = (int64_t)cw_value_number(evaluator, arguments[i]);
	if (function->needs_vm && !cw_runtime_has_heap(evaluator->runtime))
		return cw_evaluator_fail(evaluator, CW_FAILED, "%s needs a JVM", function->name);

	struct cw_value value = function->run(&call);
	return cw_evaluator_check(evaluator, value, &call.fault);
}

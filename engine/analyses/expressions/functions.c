/* The functions of expressions: what typed pointers offer beyond C's operators. */
#include "analyses/expressions/evaluator.h"
#include "pointers/render.h"

struct call {
	struct cw_evaluator *evaluator;
	const char *name;
	struct cw_ptr ptr;
	int64_t numbers[2];
	size_t count;
	struct cw_fault fault;
};

static bool is_named(const struct call *call, const char *name)
{
	return strcmp(call->name, name) == 0;
}

static struct cw_value java(char descriptor, uint64_t bits)
{
	return (struct cw_value){.kind = CW_VALUE_IS_JAVA, .bits = bits, .descriptor = descriptor};
}

static struct cw_value read_at(struct call *call)
{
	struct cw_ptr ptr = call->ptr;
	int64_t at = call->numbers[0];
	struct cw_fault *fault = &call->fault;
	if (is_named(call, "bool_at"))
		return java('Z', cw_ptr_bool_at(ptr, at, fault));
	if (is_named(call, "byte_at"))
		return java('B', (uint64_t)cw_ptr_byte_at(ptr, at, fault));
	if (is_named(call, "short_at"))
		return java('S', (uint64_t)cw_ptr_short_at(ptr, at, fault));
	if (is_named(call, "char_at"))
		return java('C', cw_ptr_char_at(ptr, at, fault));
	if (is_named(call, "int_at"))
		return java('I', (uint64_t)cw_ptr_int_at(ptr, at, fault));
	if (is_named(call, "float_at"))
		return java('F', (uint32_t)cw_ptr_int_at(ptr, at, fault));
	if (is_named(call, "long_at") || is_named(call, "double_at"))
		return java(call->name[0] == 'l' ? 'J' : 'D', cw_ptr_long_at(ptr, at, fault));
	if (is_named(call, "signed_word_at"))
		return cw_value_scalar(call->evaluator, "intptr_t", cw_ptr_signed_word_at(ptr, at, fault));
	if (is_named(call, "word_at"))
		return cw_value_scalar(call->evaluator, "uintptr_t", cw_ptr_word_at(ptr, at, fault));
	return cw_value_of_pointer(call->evaluator, cw_ptr_pointer_at(ptr, at));
}

static struct cw_value read_slot(struct call *call)
{
	struct cw_runtime *runtime = call->evaluator->runtime;
	if (!runtime->ops->classes)
		return cw_evaluator_fail(call->evaluator, CW_FAILED, "%s needs a JVM", call->name);
	if (is_named(call, "reference_at"))
		return java('L', cw_ptr_reference_at(call->ptr, call->numbers[0], &call->fault));
	if (is_named(call, "decompress"))
		return java('L',
			    cw_decode_reference(&runtime->encoding, call->ptr.addr, runtime->encoding.reference_size));
	if (is_named(call, "monitor_at"))
		return cw_value_scalar(call->evaluator, "uintptr_t",
				       cw_ptr_monitor_at(call->ptr, call->numbers[0], &call->fault));
	return cw_value_of_pointer(call->evaluator,
				   cw_ptr_make(runtime->types, runtime->ops->classes->class_type,
					       cw_ptr_class_at(call->ptr, call->numbers[0], &call->fault)));
}

static struct cw_value move(struct call *call)
{
	int64_t number = call->numbers[0];
	if (is_named(call, "nonnull"))
		cw_ptr_nonnull_address(call->ptr, &call->fault);
	return cw_value_of_pointer(call->evaluator, is_named(call, "add_bytes") ? cw_ptr_add_bytes(call->ptr, number)
						    : is_named(call, "subtract_bytes")
							    ? cw_ptr_subtract_bytes(call->ptr, number)
						    : is_named(call, "nonnull") ? call->ptr
						    : call->count > 1		? cw_ptr_untag_mask(call->ptr, number)
										: cw_ptr_untag(call->ptr));
}

static struct cw_value test(struct call *call)
{
	return java('Z', is_named(call, "all_bits")   ? cw_ptr_all_bits(call->ptr, call->numbers[0], &call->fault)
			 : is_named(call, "any_bits") ? cw_ptr_any_bits(call->ptr, call->numbers[0], &call->fault)
						      : cw_ptr_is_null(call->ptr));
}

static struct cw_value spell(struct call *call)
{
	enum { MOST_BYTES = 4096 };
	struct cw_text text = {0};
	struct cw_ptr ptr = call->ptr;
	if (is_named(call, "bytes_at"))
		ptr = cw_ptr_cast_to(cw_ptr_add_bytes(ptr, call->numbers[0]),
				     cw_type_array_of(cw_types_find(call->evaluator->runtime->types, "uint8_t"),
						      CW_MIN((uint64_t)call->numbers[1], MOST_BYTES + 1)));
	if (is_named(call, "hex"))
		cw_ptr_hex_address(ptr, &text);
	else if (is_named(call, "describe"))
		cw_ptr_describe(ptr, &text);
	else if (is_named(call, "type_name"))
		cw_text_add(&text, cw_ptr_type_name(ptr));
	else if (cw_readable(call->evaluator->runtime->dump, ptr.addr, cw_ptr_target_size(ptr), &call->fault))
		(is_named(call, "hex_value") ? cw_ptr_hex_value : cw_ptr_hex_bytes)(ptr, &text);
	struct cw_value value = {.kind = CW_VALUE_IS_TEXT,
				 .text = cw_arena_copy(call->evaluator->arena, cw_text_string(&text))};
	cw_text_deinit(&text);
	return value;
}

static const struct {
	const char *name;
	unsigned least, most;
	struct cw_value (*run)(struct call *call);
} functions[] = {
	{"add_bytes", 2, 2, move},
	{"subtract_bytes", 2, 2, move},
	{"untag", 1, 2, move},
	{"nonnull", 1, 1, move},
	{"all_bits", 2, 2, test},
	{"any_bits", 2, 2, test},
	{"is_null", 1, 1, test},
	{"hex", 1, 1, spell},
	{"hex_bytes", 1, 1, spell},
	{"hex_value", 1, 1, spell},
	{"describe", 1, 1, spell},
	{"type_name", 1, 1, spell},
	{"bytes_at", 3, 3, spell},
	{"bool_at", 1, 2, read_at},
	{"byte_at", 1, 2, read_at},
	{"short_at", 1, 2, read_at},
	{"char_at", 1, 2, read_at},
	{"int_at", 1, 2, read_at},
	{"long_at", 1, 2, read_at},
	{"float_at", 1, 2, read_at},
	{"double_at", 1, 2, read_at},
	{"word_at", 1, 2, read_at},
	{"signed_word_at", 1, 2, read_at},
	{"pointer_at", 1, 2, read_at},
	{"reference_at", 1, 2, read_slot},
	{"class_at", 1, 2, read_slot},
	{"monitor_at", 1, 2, read_slot},
	{"decompress", 1, 1, read_slot},
};

struct cw_value cw_value_call(struct cw_evaluator *evaluator, const char *name, const struct cw_value *arguments,
			      size_t count)
{
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < CW_COUNT(functions); i++) {
		cw_near_names_offer(&near, functions[i].name);
		if (strcasecmp(name, functions[i].name) != 0)
			continue;
		if (count < functions[i].least || count > functions[i].most)
			return cw_evaluator_fail(evaluator, CW_USAGE, "%s takes %s%u argument%s", name,
						 functions[i].least < functions[i].most ? "1 or " : "",
						 functions[i].most, functions[i].most > 1 ? "s" : "");
		if (evaluator->is_skipping)
			return arguments[0];
		struct call call = {evaluator, functions[i].name, cw_value_pointer(evaluator, arguments[0]),
				    .count = count};
		for (size_t k = 1; k < count; k++)
			call.numbers[k - 1] = (int64_t)cw_value_number(evaluator, arguments[k]);
		struct cw_value value = functions[i].run(&call);
		return cw_evaluator_check(evaluator, value, &call.fault);
	}
	return cw_evaluator_fail(evaluator, CW_USAGE, "no function named %s%s", name, cw_near_names_words(&near).text);
}

#include "native/cfi_expression.h"

#include "native/stack_machine.h"

uint64_t cw_cfi_register(const struct cw_cfi_context *context, uint64_t number, struct cw_fault *fault)
{
	if (number < cw_numbered_count(cw_processor_of(context->dump)) && cw_has_register(context->registers, number))
		return context->registers->values[number];
	return cw_fail(fault, CW_FAULT_UNSUPPORTED, 0, "unwinding by a register whose value is lost");
}

uint64_t cw_cfi_evaluate(const struct cw_cfi_context *context, const struct cw_unwind_rule *rule,
			 struct cw_fault *fault)
{
	struct cw_stack_machine machine = {
		.dump = context->dump,
		.registers = context->registers,
		.bias = context->bias,
		.code = {rule->expression, rule->expression_size, .is_swapped = context->dump->swapped},
	};

	if (context->has_frame)
		cw_machine_push(&machine, context->frame);
	for (unsigned operation; cw_machine_next(&machine, &operation);)
		cw_machine_execute(&machine, operation);

	uint64_t result = cw_machine_pop(&machine).bits;
	return cw_failed(&machine.fault) ? cw_fail_like(fault, &machine.fault) : result;
}

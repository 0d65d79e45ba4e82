/* The walk of a stack from end to end. walker.h has the outline; upstream's is walkStackFrames in vm/swalk.c. */
#include "openj9/threads/walker.h"

/* For a code that older VMs lack: no flags or pc are ever equal to it. */
static uint64_t optional_code(const struct cw_types *types, const char *name)
{
	return cw_types_constant_or(types, name, UINT64_MAX);
}

static struct cw_j9_frame_codes find_codes(const struct cw_j9 *j9, struct cw_fault *fault)
{
	const struct cw_types *types = j9->types;
	return (struct cw_j9_frame_codes){
		.last_special = cw_types_constant(types, "J9SF_MAX_SPECIAL_FRAME_TYPE", fault),
		.generic = cw_types_constant(types, "J9SF_FRAME_TYPE_GENERIC_SPECIAL", fault),
		.method = cw_types_constant(types, "J9SF_FRAME_TYPE_METHOD", fault),
		.native_method = cw_types_constant(types, "J9SF_FRAME_TYPE_NATIVE_METHOD", fault),
		.jni_native_method = cw_types_constant(types, "J9SF_FRAME_TYPE_JNI_NATIVE_METHOD", fault),
		.resolve = cw_types_constant(types, "J9SF_FRAME_TYPE_JIT_RESOLVE", fault),
		.jni_call_out = cw_types_constant(types, "J9SF_FRAME_TYPE_JIT_JNI_CALLOUT", fault),
		.method_type = optional_code(types, "J9SF_FRAME_TYPE_METHODTYPE"),

		.call_in_pc = cw_ptr_get(j9->vm, "callInReturnPC", fault),
		.placeholder_pc = cw_ptr_get(j9->vm, "impdep1PC", CW_IGNORE_FAULT),

		.has_compiled_caller =
			cw_types_constant(types, "J9_STACK_FLAGS_JIT_TRANSITION_TO_INTERPRETER_MASK", fault),
		.is_resolve = cw_types_constant(types, "J9_STACK_FLAGS_JIT_RESOLVE_FRAME", fault),
		.is_j2i = cw_types_constant(types, "J9_STACK_FLAGS_JIT_CALL_IN_FRAME", fault),
		.is_jni_call_out = cw_types_constant(types, "J9_STACK_FLAGS_JIT_JNI_CALL_OUT_FRAME", fault),
		.resolve_kind_mask = cw_types_constant(types, "J9_STACK_FLAGS_JIT_FRAME_SUB_TYPE_MASK", fault),

		.data_resolve = cw_types_constant(types, "J9_STACK_FLAGS_JIT_DATA_RESOLVE", fault),
		.stack_check = cw_types_constant(types, "J9_STACK_FLAGS_JIT_STACK_OVERFLOW_RESOLVE_FRAME", fault),
		.failed_monitor_enter = optional_code(types, "J9_STACK_FLAGS_JIT_FAILED_METHOD_MONITOR_ENTER_RESOLVE"),
		.exception_catch = optional_code(types, "J9_STACK_FLAGS_JIT_EXCEPTION_CATCH_RESOLVE"),
		.induce_osr = optional_code(types, "J9_STACK_FLAGS_JIT_INDUCE_OSR_RESOLVE"),

		.invisible_tag = cw_types_constant(types, "J9SF_A0_INVISIBLE_TAG", fault),
	};
}

void cw_j9_stack_bounds(struct cw_ptr holder, uint64_t *low, uint64_t *high, struct cw_fault *fault)
{
	*high = cw_ptr_get(holder, "stackObject->end", fault);
	*low = *high - (uint32_t)cw_ptr_get(holder, "stackObject->size", fault);
}

/* A J9VMThread and a J9VMContinuation call these members the same (oti/j9nonbuilder.h). */
static struct cw_j9_walker walker_for(const struct cw_j9 *j9, struct cw_ptr holder, struct cw_stack *stack)
{
	struct cw_j9_walker walker = {.j9 = j9, .port = cw_j9_port_of(j9->dump), .stack = stack};
	struct cw_fault *fault = &walker.fault;

	cw_j9_stack_bounds(holder, &walker.low, &walker.high, fault);
	walker.codes = find_codes(j9, fault);

	walker.next.sp = cw_ptr_get(holder, "sp", fault);
	walker.next.pc = cw_ptr_get(holder, "pc", fault);
	walker.next.literals = cw_ptr_get(holder, "literals", fault);
	walker.next.a0 = cw_ptr_get(holder, "arg0EA", fault);
	walker.j2i_frame = cw_ptr_get(holder, "j2iFrame", fault);
	walker.monitor_record = cw_ptr_follow(holder, "monitorEnterRecords");
	walker.decompilation = cw_ptr_follow(holder, "decompilationStack");
	return walker;
}

void cw_j9_use_entry_storage(struct cw_j9_walker *walker, struct cw_ptr storage)
{
	if (!cw_ptr_address(storage, &walker->fault))
		return;

	walker->i2j = cw_ptr_member(storage, "i2jState");
	walker->older_storage = cw_ptr_follow(storage, "oldEntryLocalStorage");

	/* A continuation stands in for its own storage, and holds a copy of the registers in place of a pointer. */
	bool is_continuation = cw_ptr_has(storage, "jitGPRs");
	walker->spill_area = is_continuation ? cw_ptr_member(storage, "jitGPRs").addr
					     : cw_ptr_get(storage, "jitGlobalStorageBase", &walker->fault);
}

void cw_j9_add_slot(struct cw_j9_walker *walker, uint64_t addr, enum cw_frame_slot_kind kind, enum cw_frame_value holds,
		    const char *name)
{
	cw_stack_add_slot(walker->j9->runtime, walker->stack,
			  (struct cw_frame_slot){.addr = addr, .kind = kind, .holds = holds, .name = name});
}

void cw_j9_walk_to_end(struct cw_j9_walker *walker)
{
	struct cw_fault *fault = &walker->fault;

	for (uint64_t lowest = walker->low; walker->next.pc && !cw_failed(fault);) {
		if (!cw_stack_has_room(walker->stack))
			return;
		if (walker->next.sp < lowest || walker->next.sp >= walker->high) {
			cw_fail(fault, CW_FAULT_CORRUPT, walker->next.sp,
				"a stack pointer that leaves the stack, or goes back");
			return;
		}
		lowest = walker->next.sp + 1;

		struct cw_j9_frame_header frame = cw_j9_add_interpreter_frame(walker);
		if (!cw_failed(fault))
			cw_j9_leave_frame(walker, &frame);
	}

	/* The first frame lies at the very end (initializeExecutionModel and createContinuation, under vm/). */
	if (walker->next.sp != walker->high)
		cw_fail(fault, CW_FAULT_CORRUPT, walker->next.sp, "a stack that ends before its first frame");
}

void cw_j9_walk_thread(const struct cw_j9 *j9, const struct cw_thread *thread, struct cw_stack *stack)
{
	struct cw_ptr vm_thread = cw_j9_ptr(j9, "J9VMThread", thread->addr);
	struct cw_j9_walker walker = walker_for(j9, vm_thread, stack);

	cw_j9_use_entry_storage(&walker, cw_ptr_follow(vm_thread, "entryLocalStorage"));
	if (!cw_failed(&walker.fault))
		cw_j9_walk_from_top(&walker, thread);
	cw_stack_add_broken(stack, &walker.fault);
}

void cw_j9_walk_continuation(const struct cw_j9 *j9, struct cw_ptr continuation, struct cw_stack *stack)
{
	struct cw_j9_walker walker = walker_for(j9, continuation, stack);

	cw_j9_use_entry_storage(&walker, continuation);
	cw_j9_walk_to_end(&walker);
	cw_stack_add_broken(stack, &walker.fault);
}

/* An entry of a Throwable's backtrace, as a frame (java_lang_StackTraceElement::fill_in in classfile/javaClasses.cpp).
 */
#include "hotspot/threads/traces.h"

#include "hotspot/hotspot.h"
#include "vm/frames.h"

static uint64_t method_numbered(const struct cw_hs *hs, const struct cw_trace_entry *entry, struct cw_fault *fault)
{
	CW_SCOPED_MEMORY cw_addresses methods = {0};
	cw_class_methods(hs->runtime, entry->class, &methods, fault);

	CW_EACH (method, &methods)
		if (cw_ptr_get(cw_hs_ptr(hs, "Method", *method), "_constMethod->_method_idnum", fault) ==
		    entry->method_number)
			return *method;
	return 0;
}

/* It is not exported, but is the int after `_length` (`_saved` in oops/constantPool.hpp). Redefinition raises it. */
static uint16_t version_of(const struct cw_hs *hs, const struct cw_class *class, struct cw_fault *fault)
{
	struct cw_ptr length = cw_ptr_member(cw_hs_ptr(hs, "ConstantPool", class->description), "_length");
	int32_t version = cw_ptr_int_at(length, sizeof(int32_t), fault);
	return version < 0 || version > UINT16_MAX ? UINT16_MAX : version;
}

void cw_hs_add_traced_frames(struct cw_runtime *runtime, const struct cw_trace_entry *entry, struct cw_stack *stack)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault fault = {0};
	uint64_t method = method_numbered(hs, entry, &fault);
	bool is_same_code = version_of(hs, entry->class, &fault) == entry->class_version;
	if (!method)
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, entry->class->addr, "a method that its class no longer has");
	if (cw_failed(&fault)) {
		cw_stack_add_broken(stack, &fault);
		return;
	}

	/* A method keeps its number when an agent replaces it, but the place was one in the old code. */
	cw_stack_add_method(runtime, stack, CW_FRAME_INTERPRETED, method, is_same_code ? entry->bytecode_index : -1);
}

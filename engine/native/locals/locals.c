#include "native/locals/locals.h"

#include "native/dwarf_types.h"
#include "native/locals/locations.h"

struct request {
	struct cw_activations *activations;
	const struct cw_activation *activation;
	const struct cw_frame *frame;
	bool wants_only_arguments;
	struct cw_job *job;
	struct cw_locals *locals;
};

static const char *type_name_of(const struct request *request, uint64_t entry, const struct cw_type *type)
{
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	CW_HOLD_DWARF(held, request->activation->module);

	return cw_dwarf_spell_type(held.dwarf, entry, &name) ? cw_arena_copy(&request->locals->arena, name.bytes)
							     : type->name;
}

static void take_constant(const struct cw_dwarf_variable *variable, struct cw_local *local)
{
	size_t size = CW_MIN(variable->constant_size, CW_LOCAL_BYTES);

	if (variable->is_number && local->type->types->dump->big_endian) {
		size = CW_MIN(size, local->type->size);
		for (size_t i = 0; i < size; i++)
			local->bits.bytes[i] = variable->constant[size - 1 - i];
	} else {
		memcpy(local->bits.bytes, variable->constant, size);
	}
	memset(local->bits.known, UINT8_MAX, size);
}

/* A compiler that does not track a variable gives it its place for the whole of its block. */
static bool is_declared_later(const struct request *request, const struct cw_dwarf_variable *variable,
			      const struct cw_local *local)
{
	const struct cw_module *module = request->activation->module;
	bool is_static = local->addr >= module->low && local->addr < module->high;

	return local->addr && !is_static && !variable->is_argument && !variable->location.is_from_list &&
	       request->frame->line > 0 && variable->line > (unsigned)request->frame->line;
}

static void add_local(const struct request *request, const struct cw_dwarf_variable *variable)
{
	struct cw_local local = {
		.name = variable->name,
		.type = cw_dwarf_type_at(request->activations->runtime, request->activation->module, variable->type,
					 request->wants_only_arguments, request->job),
		.is_argument = variable->is_argument,
		.is_shadowed = variable->is_shadowed,
	};

	local.type_name = type_name_of(request, variable->type, local.type);
	if (variable->constant)
		take_constant(variable, &local);
	else
		cw_locate(request->activations, request->activation, &variable->location, local.type->size, &local);

	if (is_declared_later(request, variable, &local))
		local.later_line = variable->line;
	CW_PUSH(&request->locals->list, local);
}

/* `levels` counts the inlined calls between the function and the one that has the frame. NULL if DWARF has none. */
static const struct cw_dwarf_variables *variables_of(const struct cw_activation *activation, size_t levels)
{
	CW_HOLD_DWARF(held, activation->module);
	const struct cw_dwarf_frame *frame = held.dwarf ? cw_dwarf_frame(held.dwarf, activation->pc) : NULL;

	return frame && levels < frame->function_count ? &frame->functions[frame->function_count - 1 - levels] : NULL;
}

static void add_locals(struct request request, const struct cw_stack *stack, size_t index)
{
	const struct cw_activation *list = request.activations->list.items;
	size_t count = request.activations->list.count;
	size_t holder = index ? CW_FIRST_ABOVE(list, count, frame_index, index - 1) : 0;

	request.frame = &stack->frames.items[index];
	if (holder == count || request.frame->kind != CW_FRAME_MACHINE || request.frame->is_warning)
		return;

	request.activation = &list[holder];
	size_t levels = request.activation->frame_index - index;
	if (levels && !request.frame->is_inlined)
		return;

	const struct cw_dwarf_variables *variables = variables_of(request.activation, levels);
	request.locals->is_described = variables;
	request.locals->frame_number = request.activation->frame_number - levels;
	for (size_t i = 0; variables && i < variables->count; i++)
		if (variables->list[i].is_argument || !request.wants_only_arguments)
			add_local(&request, &variables->list[i]);
}

void cw_frame_locals(struct cw_activations *activations, const struct cw_stack *stack, size_t index, struct cw_job *job,
		     struct cw_locals *locals)
{
	add_locals((struct request){.activations = activations, .job = job, .locals = locals}, stack, index);
}

void cw_frame_arguments(struct cw_activations *activations, const struct cw_stack *stack, size_t index,
			struct cw_locals *locals)
{
	add_locals((struct request){.activations = activations, .wants_only_arguments = true, .locals = locals}, stack,
		   index);
}

void cw_locals_deinit(struct cw_locals *locals)
{
	CW_VECTOR_DEINIT(&locals->list);
	cw_arena_deinit(&locals->arena);
}

/* In C they are all one type. In C++ each is an empty class of its own (jni.h). */
bool cw_is_jni_reference(const struct cw_type *type)
{
	static const char *const names[] = {
		"_jobject",	  "_jclass",	  "_jthrowable",   "_jstring",	    "_jarray",
		"_jbooleanArray", "_jbyteArray",  "_jcharArray",   "_jshortArray",  "_jintArray",
		"_jlongArray",	  "_jfloatArray", "_jdoubleArray", "_jobjectArray",
	};

	for (size_t i = 0; type->kind == CW_TYPE_POINTER && i < CW_COUNT(names); i++)
		if (strcmp(type->target->name, names[i]) == 0)
			return true;
	return false;
}

/* In both VMs it points at a slot that is never compressed. HotSpot tags the global and weak ones
 * (runtime/jniHandles.hpp). */
uint64_t cw_jni_referent(const struct cw_runtime *runtime, uint64_t reference, struct cw_fault *fault)
{
	const uint64_t tags = 3;
	uint64_t slot = cw_read_word(runtime->dump, reference & ~tags, fault);

	/* JDK 8 fills the slot of a deleted one with an object that it keeps for that. */
	if (slot == cw_ptr_value(cw_ptr_static(runtime->types, "JNIHandles", "_deleted_handle"), CW_IGNORE_FAULT))
		return 0;
	return cw_decode_reference(&runtime->encoding, slot, sizeof slot);
}

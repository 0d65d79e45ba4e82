/* Frames of compiled methods: what was inlined into them, and which of their slots hold objects. */
#include <inttypes.h>

#include "openj9/threads/stack.h"

struct compiled {
	struct cw_ptr metadata, atlas;
	uint64_t pc, sp, bp;
	uint64_t map_bytes;
	uint64_t place;	    /* the TR_ByteCodeInfo for the pc, or 0 */
	uint64_t slot_bits; /* of the last full map, or 0 */
	uint32_t register_bits;
};

static void find_maps(struct cw_j9_walker *walker, struct compiled *frame)
{
	enum { HAS_INTERNAL_POINTERS = 1U << 31, HAS_MONITORS = 0x80 };
	const struct cw_j9 *j9 = walker->j9;
	struct cw_fault *fault = &walker->fault;
	frame->atlas = cw_ptr_cast(cw_ptr_follow(frame->metadata, "gcStackAtlas"), "J9JITStackAtlas");
	if (!cw_ptr_address(frame->atlas, fault))
		return;
	uint64_t flags = cw_ptr_get(frame->metadata, "flags", fault),
		 start = cw_ptr_get(frame->metadata, "startPC", fault);
	bool is_wide = flags & cw_j9_flag(j9, "JIT_METADATA_FLAGS_USED_FOR_SIZE")
			       ? flags & cw_j9_flag(j9, "JIT_METADATA_GC_MAP_32_BIT_OFFSETS")
			       : cw_ptr_get(frame->metadata, "endPC", fault) - start >= UINT16_MAX;
	struct cw_member is_short = cw_member_find(j9->types, "TR_ByteCodeInfo", "_doNotProfile");
	bool has_internal_map = cw_ptr_get(frame->atlas, "internalPointerMap", fault);
	frame->map_bytes = (uint16_t)cw_ptr_get(frame->atlas, "numberOfMapBytes", fault);
	struct cw_cursor maps = cw_cursor_at(j9->dump, cw_ptr_add(frame->atlas, 1).addr + frame->map_bytes, UINT32_MAX);
	/* A return address is just past the call, to which the map belongs. */
	for (uint64_t count = (uint16_t)cw_ptr_get(frame->atlas, "numberOfMaps", fault);
	     count-- && !cw_failed(&maps.fault);) {
		if (cw_cursor_uint(&maps, is_wide ? 4 : 2) > frame->pc - start - 1)
			break;
		frame->place = maps.at;
		cw_cursor_skip(&maps, 4);
		if (cw_member_get(is_short, frame->place, &maps.fault))
			continue;
		cw_cursor_skip(&maps, 4);
		frame->register_bits = cw_cursor_uint(&maps, 4);
		if (frame->register_bits & HAS_INTERNAL_POINTERS && has_internal_map)
			cw_cursor_skip(&maps, cw_cursor_uint(&maps, 1));
		frame->slot_bits = maps.at;
		if (frame->map_bytes && cw_cursor_skip(&maps, frame->map_bytes - 1) &&
		    cw_cursor_uint(&maps, 1) & HAS_MONITORS)
			cw_cursor_skip(&maps, frame->map_bytes);
	}
	cw_fail_like(fault, &maps.fault);
}

static void add_frames(struct cw_j9_walker *walker, const struct compiled *frame)
{
	enum { DEEPEST_INLINING = 1000 };
	const struct cw_j9 *j9 = walker->j9;
	struct cw_fault *fault = &walker->fault;
	struct cw_ptr place = cw_j9_ptr(j9, "TR_ByteCodeInfo", frame->place),
		      sites = cw_ptr_cast(cw_ptr_follow(frame->metadata, "inlinedCalls"), "TR_InlinedCallSite");
	for (unsigned depth = 0; frame->place && depth < DEEPEST_INLINING && !cw_failed(fault); depth++) {
		int64_t caller = (int64_t)cw_ptr_get(place, "_callerIndex", fault);
		if (caller < 0)
			break;
		struct cw_ptr site =
			cw_ptr_add_bytes(sites, caller * (int64_t)(cw_ptr_target_size(sites) + frame->map_bytes));
		int64_t method = cw_ptr_signed_word_at(cw_ptr_member(site, "_methodInfo"), 0, fault);
		if (method != -1 && !cw_failed(fault)) /* all ones once its class is unloaded */
			cw_stack_add_method(j9->runtime, walker->stack, CW_FRAME_COMPILED, method,
					    (int)cw_ptr_get(place, "_byteCodeIndex", fault))
				->is_inlined = true;
		place = cw_ptr_member(site, "_byteCodeInfo");
	}
	struct cw_frame *outer = cw_stack_add_method(
		j9->runtime, walker->stack, CW_FRAME_COMPILED, cw_ptr_get(frame->metadata, "ramMethod", fault),
		frame->place ? (int)cw_ptr_get(place, "_byteCodeIndex", fault) : -1);
	outer->pc = frame->pc;
	outer->low = frame->sp;
	outer->high = frame->bp + j9->word;
}

static bool bit_at(struct cw_j9_walker *walker, uint64_t bits, uint64_t index)
{
	return bits && cw_read_uint(walker->j9->dump, bits + index / 8, 1, &walker->fault) >> index % 8 & 1;
}

static void add_object_in_frame(struct cw_j9_walker *walker, uint64_t addr)
{
	struct cw_runtime *runtime = walker->j9->runtime;
	const struct cw_class *class = cw_object_class(runtime->model, addr);
	const struct cw_layout *layout = class ? cw_class_layout(runtime->model, class) : NULL;
	for (size_t i = 0; layout && i < layout->field_count; i++)
		if (cw_is_reference(layout->fields[i].signature[0]))
			cw_stack_add_slot(
				runtime, walker->stack,
				(struct cw_frame_slot){addr + layout->fields[i].offset, layout->fields[i].size,
						       CW_FRAME_OTHER, CW_VALUE_REFERENCE,
						       cw_arena_format(&walker->stack->arena, "%s.%s, in the frame",
								       cw_short_class_name(class->name),
								       layout->fields[i].name)});
	struct cw_object object;
	struct cw_array array;
	if (class && class->element == 'L' && cw_array_at(runtime, addr, &object, &array, &walker->fault) &&
	    array.data && addr + object.span <= walker->high)
		for (uint64_t i = 0; i < array.length; i++)
			cw_stack_add_slot(runtime, walker->stack,
					  (struct cw_frame_slot){
						  array.data + i * array.element_size, array.element_size,
						  CW_FRAME_OTHER, CW_VALUE_REFERENCE,
						  cw_arena_format(&walker->stack->arena,
								  "element %" PRIu64 " of an array in the frame", i)});
}

static enum cw_frame_value value_by_map(const struct cw_j9_walker *walker, const struct compiled *frame, bool is_object)
{
	/* Maps hold only at calls, and the thread that was running may have stopped anywhere. */
	return walker->live || !frame->slot_bits ? CW_VALUE_POSSIBLE_REFERENCE
	       : is_object			 ? CW_VALUE_REFERENCE
						 : CW_VALUE_PRIMITIVE;
}

static void add_slots(struct cw_j9_walker *walker, const struct compiled *frame)
{
	const struct cw_j9 *j9 = walker->j9;
	struct cw_fault *fault = &walker->fault;
	uint64_t arguments = (uint16_t)cw_ptr_get(frame->atlas, "numberOfParmSlots", fault),
		 in_frame = cw_ptr_get(frame->atlas, "stackAllocMap", fault);
	int64_t argument_base = (int16_t)cw_ptr_get(frame->atlas, "parmBaseOffset", fault),
		temporary_base = (int16_t)cw_ptr_get(frame->atlas, "localBaseOffset", fault);
	uint64_t temporaries = temporary_base < 0 ? (uint64_t)-temporary_base / j9->word : 0;
	for (uint64_t i = 0; i < arguments + temporaries && !cw_failed(fault); i++) {
		bool is_argument = i < arguments, is_object = bit_at(walker, frame->slot_bits, i);
		uint64_t addr = frame->bp + (is_argument ? argument_base + i * j9->word
							 : temporary_base + (i - arguments) * j9->word);
		if (!is_object && in_frame && bit_at(walker, in_frame + j9->word, i)) {
			add_object_in_frame(walker, addr);
			continue;
		}
		cw_stack_add_slot(
			j9->runtime, walker->stack,
			(struct cw_frame_slot){
				.addr = addr,
				.kind = CW_FRAME_LOCAL,
				.holds = value_by_map(walker, frame, is_object),
				.name = cw_arena_format(&walker->stack->arena, "%s %" PRIu64,
							is_argument ? "argument" : "temporary",
							(is_argument ? arguments : arguments + temporaries) - 1 - i)});
	}
	for (unsigned i = 0; i < walker->processor->j9.register_count; i++) {
		unsigned number = walker->processor->j9.registers[i];
		if (walker->saved_at[i] || walker->live)
			cw_stack_add_slot(j9->runtime, walker->stack,
					  (struct cw_frame_slot){
						  .addr = walker->saved_at[i],
						  .kind = CW_FRAME_REGISTER,
						  .holds = value_by_map(walker, frame, frame->register_bits >> i & 1),
						  .name = walker->processor->registers[number].name,
						  .value = walker->live ? walker->live->values[number] : 0});
	}
}

/* Notes where this frame saved the registers of its caller. */
static void take_saved_registers(struct cw_j9_walker *walker, const struct compiled *frame, bool is_built)
{
	struct cw_fault *fault = &walker->fault;
	uint64_t pushes = is_built ? cw_ptr_get(frame->metadata, "prologuePushes", fault) : 0;
	uint64_t saved = pushes ? cw_ptr_get(frame->metadata, "registerSaveDescription", fault) : 0;
	uint64_t at = frame->bp - (cw_ptr_get(frame->metadata, "scalarTempSlots", fault) +
				   cw_ptr_get(frame->metadata, "objectTempSlots", fault) + pushes) *
					  walker->j9->word;
	for (unsigned i = 0; i < walker->processor->j9.register_count; i++) {
		if (!(walker->processor->j9.preserved >> i & 1))
			walker->saved_at[i] = 0;
		if (saved >> i & 1) {
			walker->saved_at[i] = at;
			at += walker->j9->word;
		}
	}
}

/* While a frame waits to be decompiled, its return address is set aside. */
static uint64_t real_pc(struct cw_j9_walker *walker, uint64_t pc, uint64_t stored_at)
{
	if (!cw_ptr_is_set(walker->decompilation) ||
	    cw_ptr_get(walker->decompilation, "pcAddress", &walker->fault) != stored_at)
		return pc;
	pc = cw_ptr_get(walker->decompilation, "pc", &walker->fault);
	walker->decompilation = cw_ptr_follow(walker->decompilation, "next");
	return pc;
}

static bool returns_to_interpreter(struct cw_j9_walker *walker, uint64_t pc)
{
	struct cw_ptr table = cw_ptr_follow(walker->j9->vm, "jitConfig->i2jReturnTable");
	struct cw_fault fault = {0};
	bool is_found = false;
	for (uint64_t i = 0;
	     i < CW_MIN(cw_types_constant(walker->j9->types, "J9SW_JIT_RETURN_TABLE_SIZE", &fault), UINT8_MAX); i++)
		is_found = is_found || cw_ptr_word_at(table, (int64_t)(i * walker->j9->word), &fault) == pc;
	return is_found || cw_failed(&fault);
}

void cw_j9_walk_compiled(struct cw_j9_walker *walker, uint64_t pc, uint64_t sp, bool first_is_unbuilt)
{
	const struct cw_j9 *j9 = walker->j9;
	struct cw_fault *fault = &walker->fault;
	if (!walker->processor) {
		cw_fail(fault, CW_FAULT_UNSUPPORTED, pc, "compiled frames on this processor");
		return;
	}
	if (cw_ptr_is_set(walker->decompilation) && !cw_j9_metadata_at(j9, pc, fault))
		pc = real_pc(walker, pc, cw_ptr_get(walker->decompilation, "pcAddress", fault));
	for (uint64_t addr;
	     (addr = cw_j9_metadata_at(j9, pc, fault)) && !cw_failed(fault) && cw_stack_has_room(walker->stack);
	     first_is_unbuilt = false) {
		struct compiled frame = {.metadata = cw_j9_ptr(j9, "J9JITExceptionTable", addr), .pc = pc, .sp = sp};
		frame.bp = sp + (first_is_unbuilt ? 0
						  : (uint32_t)cw_ptr_get(frame.metadata, "totalFrameSize", fault) *
							    (uint64_t)j9->word);
		if (frame.bp < walker->low || frame.bp >= walker->high) {
			cw_fail(fault, CW_FAULT_CORRUPT, frame.bp, "a compiled frame outside its stack");
			return;
		}
		find_maps(walker, &frame);
		if (!first_is_unbuilt)
			add_frames(walker, &frame);
		if (walker->stack->wants_slots && !first_is_unbuilt && frame.atlas.addr)
			add_slots(walker, &frame);
		take_saved_registers(walker, &frame, !first_is_unbuilt);
		walker->live = NULL;
		pc = real_pc(walker, cw_read_word(j9->dump, frame.bp, fault), frame.bp);
		sp = frame.bp + j9->word;
	}
	if (!cw_failed(fault) && !returns_to_interpreter(walker, pc))
		cw_fail(fault, CW_FAULT_CORRUPT, pc,
			"a return address that is neither compiled code nor the interpreter");
	walker->pc = cw_ptr_get(walker->i2j, "pc", fault);
	walker->literals = cw_ptr_get(walker->i2j, "literals", fault);
	walker->a0 = cw_ptr_get(walker->i2j, "a0", fault);
	walker->sp = cw_ptr_get(walker->i2j, "returnSP", fault) & ~UINT64_C(3);
}

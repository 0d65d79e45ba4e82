/*
 * A thread amid deoptimisation. The VM copies the compiled frame into a vframeArray, pops it, pushes empty interpreted
 * frames and fills those (Deoptimization::fetch_unroll_info and unpack_frames). All that while, the array is the truth.
 */
#include "hotspot/threads/walker.h"

enum { MOST_FRAMES = 1000 };

/* Not exported: the members of a vframeArrayElement that follow `_method`, in words (runtime/vframeArray.hpp). */
enum { MONITORS = 1, LOCALS, EXPRESSIONS };

/* A StackValueCollection points to an array of StackValues, each a type and then a word (runtime/stackValue.hpp). */
static void add_collection(struct cw_hs_walker *walker, uint64_t collection, const char *name, struct cw_fault *fault)
{
	const struct cw_hs *hs = walker->hs;
	struct cw_cursor values =
		cw_hs_growable_array(hs, cw_read_word(hs->dump, collection, fault), UINT16_MAX, fault);

	while (values.at < values.end && !cw_failed(&values.fault)) {
		uint64_t value = cw_cursor_uint(&values, hs->word);
		cw_stack_scan_value(hs->runtime, walker->stack, name, cw_read_word(hs->dump, value + hs->word, fault));
	}
	cw_fail_like(fault, &values.fault);
}

/* A MonitorChunk has a count and a row of BasicObjectLocks (runtime/monitorChunk.hpp). */
static void add_monitors(struct cw_hs_walker *walker, uint64_t chunk)
{
	const struct cw_hs *hs = walker->hs;

	/* The chunks are freed just before the array is, so what cannot be read is in the frames by now. */
	struct cw_fault fault = {0};
	uint64_t count = cw_checked_count(cw_read_uint(hs->dump, chunk, 4, &fault), UINT8_MAX, chunk, &fault);
	struct cw_ptr locks = cw_hs_ptr(hs, "BasicObjectLock", cw_read_word(hs->dump, chunk + hs->word, &fault));

	for (uint64_t i = 0; i < count && !cw_failed(&fault); i++)
		cw_stack_scan_value(hs->runtime, walker->stack, "locked",
				    cw_ptr_get(cw_ptr_add(locks, (int64_t)i), "_obj", &fault));
}

static void add_element(struct cw_hs_walker *walker, struct cw_ptr element)
{
	struct cw_ptr method = cw_ptr_member(element, "_method");
	int64_t word = walker->hs->word;
	struct cw_fault *fault = &walker->fault;

	int bytecode_index = (int)cw_ptr_get(element, "_bci", fault);
	cw_stack_add_method(walker->hs->runtime, walker->stack, CW_FRAME_INTERPRETED, cw_ptr_value(method, fault),
			    CW_MAX(bytecode_index, 0));
	if (!walker->stack->wants_slots)
		return;

	/* Each pointer is cleared once its values are in the new frame, which lies in what is loose. */
	uint64_t locals = cw_ptr_word_at(method, LOCALS * word, fault);
	uint64_t operands = cw_ptr_word_at(method, EXPRESSIONS * word, fault);
	if (locals)
		add_collection(walker, locals, "local", fault);
	if (operands)
		add_collection(walker, operands, "operand", fault);
	add_monitors(walker, cw_ptr_word_at(method, MONITORS * word, fault));
}

bool cw_hs_add_unpacking(struct cw_hs_walker *walker)
{
	const struct cw_hs *hs = walker->hs;
	struct cw_fault *fault = &walker->fault;
	struct cw_ptr array = cw_ptr_follow(cw_hs_ptr(hs, "JavaThread", walker->area.thread), "_vframe_array_head");
	if (!cw_ptr_address(array, fault))
		return false;

	/* The type's last member is the first of the elements, innermost first. */
	struct cw_ptr elements = cw_ptr_subtract(cw_ptr_cast(cw_ptr_add(array, 1), "vframeArrayElement"), 1);
	uint64_t count = cw_ptr_count(array, "_frames", MOST_FRAMES, fault);
	for (uint64_t i = 0; i < count && !cw_failed(fault); i++)
		add_element(walker, cw_ptr_add(elements, (int64_t)i));

	struct cw_ptr caller = cw_ptr_member(array, "_caller");
	struct cw_hs_position next =
		cw_hs_described(&walker->area, cw_ptr_address(caller, fault), cw_ptr_target_size(caller), fault);
	if (cw_failed(fault))
		return true;

	cw_stack_scan_value(hs->runtime, walker->stack, "frame pointer", next.fp);
	cw_hs_add_loose(walker, next.own_sp);
	walker->next = next;
	return true;
}

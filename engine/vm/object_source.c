/* The model's objects, fields, elements and targets, read from a VM's memory. */
#include "vm/heap_ops.h"
#include "vm/objects.h"
#include "vm/source.h"

/* The model's hint is the reader's window. */
static struct cw_window window_of(const struct cw_read_hint *hint)
{
	return (struct cw_window){hint->low, hint->high, hint->bytes};
}

static struct cw_read_hint hint_of(const struct cw_window *window)
{
	return (struct cw_read_hint){window->low, window->high, window->bytes};
}

bool cw_vm_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault)
{
	const struct cw_heap *heap = cw_heap(model->state);
	if (!heap->walker)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, heap->unwalkable);
	if (addr % 8)
		return cw_fail(fault, CW_FAULT_CORRUPT, addr, "not aligned as an object is");
	return heap->ops->object(heap, addr, object, fault);
}

/* A static's offset is its address, and its object 0. */
uint64_t cw_vm_field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field)
{
	(void)model;
	return object + field->offset;
}

void cw_vm_read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
		       const struct cw_java_field *const *fields, size_t count, uint64_t *values,
		       struct cw_fault *fault)
{
	const struct cw_runtime *runtime = model->state;
	struct cw_window window = window_of(hint);
	for (size_t i = 0; i < count; i++) {
		const struct cw_java_field *field = fields[i];
		uint64_t raw = cw_window_uint(runtime->dump, &window, object + field->offset, field->size, fault);
		values[i] = cw_decode_value(runtime, raw, field->signature[0], field->size);
	}
	*hint = hint_of(&window);
}

uint64_t cw_vm_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault)
{
	struct cw_array elements;
	return cw_array_of(model->state, array, &elements, fault) ? elements.length : 0;
}

uint64_t cw_vm_element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index,
			    struct cw_fault *fault)
{
	struct cw_array elements;
	if (!cw_array_of(model->state, array, &elements, fault))
		return 0;
	return cw_array_element_address(model->state, &elements, index, NULL, fault);
}

/* Elements that lie together in memory. */
struct run {
	uint64_t addr;
	size_t count;
	unsigned size;
};

/* These two return how many were read before the first fault. `fault` starts clear. */
static size_t copy_references(const struct cw_runtime *runtime, struct cw_window *window, struct run run, uint64_t *out,
			      struct cw_fault *fault)
{
	for (size_t i = 0; i < run.count; i++) {
		uint64_t raw = cw_window_uint(runtime->dump, window, run.addr + i * run.size, run.size, fault);
		if (cw_failed(fault))
			return i;
		out[i] = raw ? cw_decode_reference(&runtime->encoding, raw, run.size) : 0;
	}
	return run.count;
}

static size_t copy_primitives(const struct cw_dump *dump, struct cw_window *window, struct run run, uint8_t *out,
			      struct cw_fault *fault)
{
	size_t bytes = run.count * run.size;
	if (!cw_window_holds(window, run.addr, bytes))
		cw_window_move(dump, window, run.addr, CW_IGNORE_FAULT);

	if (cw_window_holds(window, run.addr, bytes))
		memcpy(out, window->bytes + (run.addr - window->low), bytes);
	else if (!cw_read(dump, run.addr, out, bytes, fault))
		run.count = fault->addr - run.addr < bytes ? (fault->addr - run.addr) / run.size : 0;

	if (dump->swapped)
		cw_swap_each(out, run.count, run.size);
	return run.count;
}

size_t cw_vm_read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			   uint64_t first, size_t most, void *out, struct cw_fault *fault)
{
	struct cw_runtime *runtime = model->state;
	struct cw_array elements;
	if (!cw_array_of(runtime, array, &elements, fault) || first >= elements.length)
		return 0;

	char descriptor = array->class->element;
	size_t wanted = CW_MIN(most, elements.length - first), done = 0;
	if (descriptor != 'L' && elements.element_size != cw_primitive_size(descriptor))
		return cw_fail(fault, CW_FAULT_CORRUPT, array->addr, "elements of the wrong size for their type");

	struct cw_window window = window_of(hint);
	struct cw_fault own = {0};
	while (done < wanted && !cw_failed(&own)) {
		uint64_t together;
		uint64_t addr = cw_array_element_address(runtime, &elements, first + done, &together, &own);
		if (cw_failed(&own))
			break;

		struct run run = {
			.addr = addr, .count = CW_MIN(together, wanted - done), .size = elements.element_size};
		if (descriptor == 'L')
			done += copy_references(runtime, &window, run, (uint64_t *)out + done, &own);
		else
			done += copy_primitives(runtime->dump, &window, run, (uint8_t *)out + done * run.size, &own);
	}

	*hint = hint_of(&window);
	cw_fail_like(fault, &own);
	return done;
}

/* Returns whether the array is finished. */
static bool add_element_targets(struct cw_edge_reader *reader, const struct cw_holder *holder)
{
	struct cw_model *model = reader->edges->model;
	struct cw_object array = {.addr = holder->addr, .class = reader->edges->plans[holder->class_index].class};
	uint64_t targets[CW_ELEMENTS_AT_ONCE];
	size_t count = cw_vm_read_elements(model, &reader->hint, &array, reader->next_element, CW_COUNT(targets),
					   targets, &reader->fault);

	CW_RESERVE(&reader->targets, count);
	struct cw_target *next = reader->targets.items + reader->targets.count;
	for (size_t i = 0; i < count; i++)
		if (targets[i])
			*next++ = (struct cw_target){.addr = targets[i], .tag = holder->tag};
	reader->targets.count = next - reader->targets.items;

	bool is_finished = count < CW_COUNT(targets);
	reader->next_element = is_finished ? 0 : reader->next_element + count;
	return is_finished;
}

static uint64_t read_past_hint(struct cw_edge_reader *reader, const struct cw_dump *dump, uint64_t slot, unsigned size)
{
	struct cw_window window = window_of(&reader->hint);
	uint64_t raw = cw_window_uint(dump, &window, slot, size, &reader->fault);
	reader->hint = hint_of(&window);
	return raw;
}

/* A store to a target might change anything, for all that the compiler knows, so the loop works from copies. */
CW_HOT void add_field_targets(struct cw_edge_reader *reader, const struct cw_runtime *runtime, struct cw_holder holder,
			      const struct cw_edge_plan *plan)
{
	CW_RESERVE(&reader->targets, plan->field_count);
	struct cw_target *next = reader->targets.items + reader->targets.count;
	const struct cw_planned_field *field = plan->fields, *end = field + plan->field_count;
	const struct cw_window window = window_of(&reader->hint);
	const bool is_swapped = runtime->dump->swapped;

	for (; field < end; field++) {
		uint64_t slot = holder.addr + field->offset;
		uint64_t raw = CW_RARELY(!cw_window_holds(&window, slot, field->size))
				       ? read_past_hint(reader, runtime->dump, slot, field->size)
				       : cw_load(window.bytes + (slot - window.low), field->size, is_swapped);

		uint64_t target = raw ? cw_decode_reference(&runtime->encoding, raw, field->size) : 0;
		if (target)
			*next++ = (struct cw_target){.addr = target, .tag = holder.tag, .strength = field->strength};
	}
	reader->targets.count = next - reader->targets.items;
}

/* A search's holders may lie anywhere in the heap. A prefetch cannot fault. */
CW_HOT void prefetch_holder(const struct cw_read_hint *hint, uint64_t addr)
{
	enum { CACHE_LINE = 64 };
	uintptr_t bytes = (uintptr_t)hint->bytes + (addr - hint->low);
	__builtin_prefetch((const void *)bytes);
	__builtin_prefetch((const void *)(bytes + CACHE_LINE));
}

size_t cw_vm_read_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count)
{
	enum { HOLDERS_AHEAD = 6 };
	const struct cw_runtime *runtime = reader->edges->model->state;
	for (size_t i = 0; i < count; i++) {
		if (i + HOLDERS_AHEAD < count)
			prefetch_holder(&reader->hint, holders[i + HOLDERS_AHEAD].addr);

		const struct cw_edge_plan *plan = &reader->edges->plans[holders[i].class_index];
		bool is_resumed = reader->next_element;

		if (plan->field_count && !is_resumed)
			add_field_targets(reader, runtime, holders[i], plan);
		if (CW_RARELY(plan->is_special) && !is_resumed)
			cw_add_special_targets(reader, &holders[i]);
		if (plan->is_array && !add_element_targets(reader, &holders[i]))
			return i;
	}
	return count;
}

#include "analyses/whatis/whatis.h"

#include "analyses/classes/footprint.h"
#include "analyses/values/preview.h"
#include "analyses/whatis/owners.h"
#include "analyses/whatis/records.h"
#include "base/scope.h"
#include "native/malloc/malloc.h"
#include "vm/bytecode.h"
#include "vm/census.h"

bool cw_whatis_prepare(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	if (cw_heap_file_of(runtime))
		return cw_model_prepare(runtime->model, CW_READY_INDEXED, job, error);
	return cw_malloc(runtime, job, error) && cw_all_places(runtime, job, error);
}

void cw_whatis_prepare_if_quick(struct cw_runtime *runtime, struct cw_job *job)
{
	enum { SMALL_HEAP = 128 << 20, FEW_CLASSES = 5000 };
	if (cw_heap_extent(cw_heap(runtime)) > SMALL_HEAP || cw_classes(runtime->model)->count > FEW_CLASSES)
		return;

	uint64_t malloc_bytes = 0;
	CW_EACH (range, &cw_malloc_outline(runtime)->ranges)
		malloc_bytes += range->high - range->low;
	if (malloc_bytes <= 4 * SMALL_HEAP)
		cw_whatis_prepare(runtime, job, NULL);
}

void cw_whatis_prepare_for(struct cw_runtime *runtime, uint64_t addr, struct cw_job *job, struct cw_error *why)
{
	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), addr);
	bool is_among_objects = region && region->contains_objects;
	if (is_among_objects)
		cw_census(runtime, job, why);

	/* A large region may hold the elements of an array that lies elsewhere, and only the index knows which. */
	bool needs_index = !is_among_objects || region->space == CW_SPACE_LARGE;
	if (needs_index && cw_dump_segment_at(runtime->dump, addr))
		cw_whatis_prepare(runtime, job, NULL);
}

struct slot_search {
	struct cw_places *chain;
	uint64_t addr;
	bool is_code;
};

static const char *describe_slot(const struct cw_slot *slot, struct cw_arena *arena)
{
	struct cw_fault_words fault = cw_fault_words(&slot->fault);
	const char *value = cw_failed(&slot->fault) ? fault.text : cw_or_empty(slot->value);

	if (!*value)
		return cw_arena_copy(arena, slot->name);
	if (slot->kind == CW_SLOT_SECTION)
		return cw_arena_format(arena, "%s %s", slot->name, value);
	return cw_arena_format(arena, "%s%s%s", slot->name, slot->value ? " = " : ": ", value);
}

static void add_slot(void *context, const struct cw_slot *slot)
{
	static const enum cw_place_kind kinds[] = {
		[CW_SLOT_SECTION] = CW_PLACE_SECTION,
		[CW_SLOT_VALUE] = CW_PLACE_SLOT,
		[CW_SLOT_PADDING] = CW_PLACE_PADDING,
	};
	struct slot_search *search = context;
	if (search->addr < slot->low || search->addr >= slot->high)
		return;

	const char *what = describe_slot(slot, &search->chain->arena);
	CW_PUSH(&search->chain->list, (struct cw_place){slot->low, slot->high, kinds[slot->kind], what});
	search->is_code = slot->role == CW_SLOT_ROLE_CODE;
}

static void add_instruction_of(struct cw_runtime *runtime, const struct cw_method *method, uint64_t addr,
			       struct cw_places *chain)
{
	CW_SCOPED(cw_code_deinit) struct cw_code code = {0};
	cw_code_decode(runtime, method, &code);
	const struct cw_instruction *instruction = cw_code_at(&code, addr - method->code);
	if (!instruction)
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text operands = {0};
	cw_instruction_operands(instruction, &(struct cw_method_tables){0}, &operands);
	struct cw_place place = {
		.low = method->code + instruction->pc,
		.high = method->code + instruction->pc + instruction->length,
		.kind = CW_PLACE_INSTRUCTION,
		.what = cw_arena_format(&chain->arena, "%u: %s%s%s", instruction->pc, instruction->name,
					operands.length ? " " : "", cw_text_string(&operands)),
		.subject = method->addr,
	};
	CW_PUSH(&chain->list, place);
}

static void add_instruction(struct cw_runtime *runtime, const struct cw_class *class, uint64_t addr,
			    struct cw_places *chain)
{
	CW_SCOPED_MEMORY cw_addresses methods = {0};
	cw_class_methods(runtime, class, &methods, CW_IGNORE_FAULT);

	CW_EACH (each, &methods) {
		struct cw_method method;
		bool is_read = cw_method_at(runtime, *each, &chain->arena, &method, CW_IGNORE_FAULT);
		if (is_read && addr - method.code < method.code_size)
			add_instruction_of(runtime, &method, addr, chain);
	}
}

void cw_whatis(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_places *chain)
{
	cw_whatis_holders(runtime, addr, deferral, chain, &(uint64_t){UINT64_MAX});
	if (!chain->list.count || cw_heap_file_of(runtime))
		return;

	/* A copy, since the chain moves as it grows. */
	struct cw_place place = *cw_innermost(chain);
	struct slot_search search = {.chain = chain, .addr = addr};
	struct cw_slot_visitor visitor = {add_slot, &search, .wants_values = true};
	cw_owner_slots(runtime, &place, addr, addr + 1, deferral, &visitor);

	if (search.is_code && place.owner == CW_OWNER_ROM_CLASS)
		add_instruction(runtime, cw_class_at(cw_classes(runtime->model), place.subject), addr, chain);
}

/* Passes on the slots that overlap [low, high), flattened to one level beneath their owner. */
struct clipping {
	const struct cw_slot_visitor *visitor;
	uint64_t low, high;
	bool keeps_sections; /* those of a stack are its frames, which say more than the stack does */
};

static void clip_slot(void *context, const struct cw_slot *slot)
{
	struct clipping *clipping = context;
	bool is_section = slot->kind == CW_SLOT_SECTION;
	bool overlaps = slot->high > clipping->low && slot->low < clipping->high;
	if (!overlaps || (is_section && !clipping->keeps_sections))
		return;

	struct cw_slot flattened = *slot;
	flattened.depth = is_section ? 0 : 1;
	clipping->visitor->visit(clipping->visitor->context, &flattened);
}

static const char *owner_name(struct cw_model *model, const struct cw_place *place)
{
	const struct cw_class *class = place->owner == CW_OWNER_OBJECT ? cw_object_class(model, place->subject) : NULL;
	if (class)
		return cw_short_class_name(class->name);
	return place->type ? place->type->name : place->what;
}

static void report_owner(struct cw_runtime *runtime, const struct cw_place *place, uint64_t low, uint64_t high,
			 struct cw_deferral *deferral, const struct cw_slot_visitor *visitor)
{
	struct cw_slot section = {place->low, place->high, CW_SLOT_SECTION, .name = owner_name(runtime->model, place)};
	visitor->visit(visitor->context, &section);

	struct clipping clipping = {visitor, low, high, .keeps_sections = place->owner == CW_OWNER_STACK};
	cw_owner_slots(runtime, place, low, high, deferral,
		       &(struct cw_slot_visitor){clip_slot, &clipping, visitor->wants_values});

	if (place->kind == CW_PLACE_FREE) {
		uint64_t start = place->owner == CW_OWNER_BLOCK ? CW_MAX(low, place->subject) : low;
		struct cw_slot free_space = {start, high, CW_SLOT_VALUE, CW_SLOT_ROLE_FREE, .depth = 1, .name = ""};
		if (start < high)
			visitor->visit(visitor->context, &free_space);
	}
}

void cw_whatis_slots(struct cw_runtime *runtime, uint64_t low, uint64_t high, struct cw_deferral *deferral,
		     const struct cw_slot_visitor *visitor)
{
	if (cw_heap_file_of(runtime)) {
		cw_heap_file_slots(cw_heap_file_of(runtime), low, high, visitor);
		return;
	}

	while (low < high) {
		CW_SCOPED(cw_places_deinit) struct cw_places chain = {0};
		uint64_t until = high;
		cw_whatis_holders(runtime, low, deferral, &chain, &until);

		bool is_more_than_a_mapping = chain.list.count > 1;
		if (is_more_than_a_mapping)
			report_owner(runtime, cw_innermost(&chain), low, until, deferral, visitor);
		low = until;
	}
}

bool cw_whatis_briefly(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral, struct cw_text *text)
{
	if (!cw_model_is_ready(runtime->model, CW_READY_INDEXED))
		return false;

	const struct cw_class *class = cw_class_at(cw_classes(runtime->model), addr);
	if (class) {
		cw_text_printf(text, "class %s", class->name);
		return true;
	}
	if (cw_is_heap_object(runtime, addr)) {
		cw_object_preview(runtime->model, addr, text, CW_IGNORE_FAULT);
		return true;
	}

	CW_SCOPED(cw_places_deinit) struct cw_places chain = {0};
	cw_whatis_holders(runtime, addr, deferral, &chain, &(uint64_t){UINT64_MAX});
	const struct cw_place *place = cw_innermost(&chain);
	if (!place)
		return false;

	if (addr != (place->owner == CW_OWNER_BLOCK ? place->subject : place->low))
		cw_text_add(text, "in ");
	if (place->kind == CW_PLACE_RAM_CLASS)
		cw_text_printf(text, "%s ", cw_class_part_name(runtime, CW_CLASS_RAM));
	if (place->kind == CW_PLACE_ROM_CLASS)
		cw_text_printf(text, "%s ", cw_class_part_name(runtime, CW_CLASS_ROM));
	cw_text_add(text, chain.list.count == 1 ? cw_base_name(place->what) : place->what);
	if (place->kind == CW_PLACE_REGION)
		cw_text_add(text, " region");
	return true;
}

void cw_whatis_whereabouts(struct cw_runtime *runtime, uint64_t addr, struct cw_deferral *deferral,
			   struct cw_text *text)
{
	CW_SCOPED(cw_places_deinit) struct cw_places chain = {0};
	cw_whatis(runtime, addr, deferral, &chain);
	const struct cw_place *last = cw_innermost(&chain);
	if (!last)
		return;

	const struct cw_place *owner = last;
	CW_EACH (place, &chain.list)
		if (place->owner != CW_OWNER_NONE)
			owner = place;

	if (owner->owner != CW_OWNER_BLOCK)
		cw_text_printf(text, "%s ", cw_place_kind_name(owner->kind));
	cw_text_add(text, owner->what);
	if (last != owner)
		cw_text_printf(text, ", %s", last->what);
}

bool cw_is_heap_object(struct cw_runtime *runtime, uint64_t addr)
{
	bool may_be_object = cw_heap_file_of(runtime) ? cw_model_is_ready(runtime->model, CW_READY_INDEXED)
						      : cw_heap_region_at(cw_heap(runtime), addr) != NULL;
	return may_be_object && cw_object_class(runtime->model, addr);
}

uint64_t cw_whatis_as_reference(struct cw_runtime *runtime, uint64_t number)
{
	const struct cw_encoding *encoding = &runtime->encoding;
	if (encoding->reference_size != sizeof(uint32_t) || number > UINT32_MAX)
		return 0;

	uint64_t addr = cw_decode_reference(encoding, number, sizeof(uint32_t));
	return cw_is_heap_object(runtime, addr) ? addr : 0;
}

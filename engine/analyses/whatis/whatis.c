#include "analyses/whatis/whatis.h"

#include <inttypes.h>

#include "analyses/values/preview.h"
#include "analyses/whatis/owners.h"
#include "analyses/whatis/patience.h"
#include "vm/bytecode.h"
#include "vm/census.h"

bool cw_whatis_prepare(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error)
{
	return cw_all_places(runtime, job, error);
}

void cw_whatis_prepare_if_quick(struct cw_runtime *runtime, struct cw_job *job)
{
	enum { SMALL_HEAP = 128 << 20, FEW_CLASSES = 5000 };
	if (cw_heap_extent(cw_heap(runtime)) <= SMALL_HEAP && cw_classes(runtime->model)->count <= FEW_CLASSES)
		cw_whatis_prepare(runtime, job, NULL);
}

static void add_holder(struct cw_places *chain, struct cw_place place)
{
	CW_PUSH(&chain->list, place);
}

struct neighbours {
	uint64_t addr, low, high;
	struct cw_object holder;
};

static void find_neighbours(void *context, const struct cw_object *objects, size_t count)
{
	struct neighbours *near = context;
	for (const struct cw_object *object = objects; object < objects + count; object++)
		if (object->addr > near->addr)
			near->high = CW_MIN(near->high, object->addr);
		else if (object->addr + object->span <= near->addr)
			near->low = CW_MAX(near->low, object->addr + object->span);
		else
			near->holder = *object;
}

static struct cw_place object_place(struct cw_runtime *runtime, const struct cw_object *object, struct cw_arena *arena)
{
	struct cw_text text = {0};
	cw_object_preview(runtime->model, object->addr, &text, CW_IGNORE_FAULT);
	const char *name = object->class->name, *brief = cw_short_class_name(name);
	bool is_named = strncmp(text.bytes, brief, strcspn(brief, "[")) == 0;
	struct cw_place place = {object->addr,
				 object->addr + object->span,
				 "object",
				 is_named ? cw_arena_format(arena, "%.*s%s", (int)(brief - name), name, text.bytes)
					  : cw_arena_format(arena, "%s %s", name, text.bytes),
				 CW_OWNER_OBJECT,
				 object->addr};
	cw_text_deinit(&text);
	return place;
}

static void add_in_region(struct cw_runtime *runtime, const struct cw_region *region, uint64_t addr,
			  struct cw_places *chain)
{
	const struct cw_census *census = cw_census_peek(runtime);
	const struct cw_census_chunk *chunk = census ? cw_census_chunk_at(census, addr) : NULL;
	const struct cw_heap_gap *gap = cw_heap_gap_from(cw_heap(runtime), addr);
	struct neighbours near = {addr, chunk ? chunk->low : region->walkable_high, chunk ? chunk->high : region->high};
	if (gap && gap->low <= addr) {
		add_holder(chain, (struct cw_place){gap->low, gap->high, "free", gap->what, .nature = CW_NATURE_FREE});
		return;
	}
	if (chunk)
		cw_census_walk_range(census, chunk->low, chunk->high, find_neighbours, &near);
	if (near.holder.class || (census && cw_census_object_holding(census, addr, &near.holder)))
		add_holder(chain, object_place(runtime, &near.holder, &chain->arena));
	else if (chunk && chunk->is_damaged)
		add_holder(chain, (struct cw_place){near.low, near.high, "damage",
						    "no object was found here, in a damaged stretch",
						    .nature = CW_NATURE_DAMAGE});
	else if (chunk || (addr >= region->walkable_high && region->space != CW_SPACE_LARGE) ||
		 region->space == CW_SPACE_FREE)
		add_holder(chain,
			   (struct cw_place){CW_MIN(near.low, addr), gap ? CW_MIN(near.high, gap->low) : near.high,
					     "free", "free space", .nature = CW_NATURE_FREE});
}

static void add_symbol(struct cw_runtime *runtime, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	struct cw_module *module = cw_module_at(runtime, addr);
	const struct cw_symbols *symbols = module ? cw_whatis_symbols(module, addr) : NULL;
	size_t next = symbols ? CW_FIRST_ABOVE(symbols->list.items, symbols->list.count, low, addr) : 0;
	if (symbols && next < symbols->list.count)
		*until = CW_MIN(*until, symbols->list.items[next].low);
	const struct cw_symbol *symbol = symbols ? cw_module_symbol_at(module, addr) : NULL;
	if (!symbol)
		return;
	struct cw_text name = {0};
	cw_demangle(symbol->name, &name);
	add_holder(chain, (struct cw_place){symbol->low, symbol->low + CW_MAX(symbol->size, 1),
					    symbol->is_function ? "function" : "variable",
					    cw_arena_copy(&chain->arena, name.bytes), CW_OWNER_SYMBOL, symbol->low,
					    .nature = symbol->is_function ? CW_NATURE_OTHER : CW_NATURE_VARIABLE});
	cw_text_deinit(&name);
}

static void add_places(const struct cw_places *places, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	enum { MOST_NESTED = 16 };
	const struct cw_place *found[MOST_NESTED];
	size_t count = 0;
	for (const struct cw_place *place = cw_place_at(places, addr, until); place && count < MOST_NESTED;
	     place = cw_place_around(places, place, addr))
		found[count++] = place;
	while (count--)
		add_holder(chain, *found[count]);
}

/* Everything above the slots. `until` is lowered to where the answer may change. */
static void find_holders(struct cw_runtime *runtime, uint64_t addr, struct cw_places *chain, uint64_t *until)
{
	const struct cw_segment *segment = cw_dump_segment_from(runtime->dump, addr);
	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), addr);
	if (segment && segment->low > addr)
		*until = CW_MIN(*until, segment->low);
	else if (segment)
		add_holder(chain, (struct cw_place){segment->low, segment->high, "mapping",
						    segment->path ? segment->path : "anonymous memory"});
	add_places(cw_places_so_far(runtime), addr, chain, until);
	struct cw_place elements = {0};
	if (region && chain->list.count && chain->list.items[chain->list.count - 1].owner == CW_OWNER_OBJECT)
		elements = chain->list.items[--chain->list.count];
	if (region)
		add_holder(chain, (struct cw_place){region->low, region->high, "region", region->kind, CW_OWNER_REGION,
						    region->low});
	if (elements.low)
		add_holder(chain, elements);
	else if (region)
		add_in_region(runtime, region, addr, chain);
	else if (chain->list.count && !chain->list.items[chain->list.count - 1].owner)
		add_symbol(runtime, addr, chain, until);
	CW_EACH (place, &chain->list)
		*until = CW_MIN(*until, place->high);
	*until = CW_MAX(*until, addr + (addr != UINT64_MAX));
}

static const struct cw_place *innermost(const struct cw_places *chain)
{
	return chain->list.count ? &chain->list.items[chain->list.count - 1] : NULL;
}

struct slot_search {
	struct cw_places *chain;
	uint64_t addr;
	bool is_code;
};

static void add_slot(void *context, const struct cw_slot *slot)
{
	static const char *const kinds[] = {
		[CW_SLOT_SECTION] = "section", [CW_SLOT_VALUE] = "slot", [CW_SLOT_PADDING] = "padding"};
	struct slot_search *search = context;
	if (search->addr < slot->low || search->addr >= slot->high)
		return;
	struct cw_fault_words fault = cw_fault_words(&slot->fault);
	const char *value = cw_failed(&slot->fault) ? fault.text : cw_or_empty(slot->value);
	const char *link = !*value ? "" : slot->kind == CW_SLOT_SECTION ? " " : slot->value ? " = " : ": ";
	add_holder(search->chain,
		   (struct cw_place){slot->low, slot->high, kinds[slot->kind],
				     cw_arena_format(&search->chain->arena, "%s%s%s", slot->name, link, value)});
	search->is_code = slot->role == CW_SLOT_ROLE_CODE;
}

static void add_instruction(struct cw_runtime *runtime, const struct cw_class *class, uint64_t addr,
			    struct cw_places *chain)
{
	cw_addresses methods = {0};
	struct cw_method method;
	runtime->ops->anatomy->methods(runtime, class, &methods, CW_IGNORE_FAULT);
	CW_EACH (each, &methods) {
		if (!cw_method_at(runtime, *each, &chain->arena, &method, CW_IGNORE_FAULT) ||
		    addr - method.code >= method.code_size)
			continue;
		struct cw_code code = {0};
		struct cw_text text = {0};
		cw_code_decode(runtime, &method, &code);
		const struct cw_instruction *instruction = cw_code_at(&code, addr - method.code);
		if (instruction) {
			uint64_t low = method.code + instruction->pc;
			cw_instruction_operands(instruction, &(struct cw_method_tables){0}, &text);
			add_holder(chain,
				   (struct cw_place){low, low + instruction->length, "instruction",
						     cw_arena_format(&chain->arena, "%u: %s%s%s", instruction->pc,
								     instruction->name, text.length ? " " : "",
								     cw_text_string(&text)),
						     .subject = method.addr, .nature = CW_NATURE_INSTRUCTION});
		}
		cw_text_deinit(&text);
		cw_code_deinit(&code);
	}
	CW_VECTOR_DEINIT(&methods);
}

void cw_whatis(struct cw_runtime *runtime, uint64_t addr, bool with_slots, struct cw_places *chain)
{
	find_holders(runtime, addr, chain, &(uint64_t){UINT64_MAX});
	if (!with_slots || !chain->list.count)
		return;
	struct cw_place owner = *innermost(chain);
	struct slot_search search = {chain, addr};
	cw_owner_slots(runtime, &owner, addr, addr + 1, &(struct cw_slot_visitor){add_slot, &search, true});
	if (search.is_code && owner.owner == CW_OWNER_ROM_CLASS)
		add_instruction(runtime, cw_class_at(cw_classes(runtime->model), owner.subject), addr, chain);
}

void cw_whatis_deinit(struct cw_places *chain)
{
	CW_VECTOR_DEINIT(&chain->list);
	cw_arena_deinit(&chain->arena);
}

struct clipping {
	const struct cw_slot_visitor *visitor;
	uint64_t low, high;
	bool names_frames;
};

static void pass_on(void *context, const struct cw_slot *slot)
{
	struct clipping *clipping = context;
	struct cw_slot copy = *slot;
	copy.depth = slot->kind != CW_SLOT_SECTION;
	if (slot->high > clipping->low && slot->low < clipping->high && (copy.depth || clipping->names_frames))
		clipping->visitor->visit(clipping->visitor->context, &copy);
}

static void report_owner(struct cw_runtime *runtime, const struct cw_place *place, struct clipping clipping)
{
	const struct cw_slot_visitor *visitor = clipping.visitor;
	const struct cw_class *class =
		place->owner == CW_OWNER_OBJECT ? cw_object_class(runtime->model, place->subject) : NULL;
	struct cw_slot slot = {place->low, place->high, CW_SLOT_SECTION,
			       .name = class	     ? cw_short_class_name(class->name)
				       : place->type ? place->type->name
						     : place->what};
	visitor->visit(visitor->context, &slot);
	clipping.names_frames = place->owner == CW_OWNER_STACK;
	cw_owner_slots(runtime, place, clipping.low, clipping.high,
		       &(struct cw_slot_visitor){pass_on, &clipping, visitor->wants_values});
	if (place->nature == CW_NATURE_FREE)
		visitor->visit(visitor->context,
			       &(struct cw_slot){clipping.low, clipping.high, CW_SLOT_VALUE, CW_SLOT_ROLE_FREE, 1, ""});
}

void cw_whatis_slots(struct cw_runtime *runtime, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor)
{
	for (uint64_t until; low < high; low = until) {
		struct cw_places chain = {0};
		until = high;
		find_holders(runtime, low, &chain, &until);
		if (chain.list.count > 1)
			report_owner(runtime, innermost(&chain), (struct clipping){visitor, low, until});
		cw_whatis_deinit(&chain);
	}
}

bool cw_whatis_briefly(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text)
{
	const struct cw_class *class = cw_class_at(cw_classes(runtime->model), addr);
	if (class) {
		cw_text_printf(text, "class %s", class->name);
		return true;
	}
	if (cw_heap_region_at(cw_heap(runtime), addr) && cw_object_class(runtime->model, addr)) {
		cw_object_preview(runtime->model, addr, text, CW_IGNORE_FAULT);
		return true;
	}
	struct cw_places chain = {0};
	cw_whatis(runtime, addr, false, &chain);
	const struct cw_place *place = innermost(&chain);
	bool is_class = place && (place->owner == CW_OWNER_RAM_CLASS || place->owner == CW_OWNER_ROM_CLASS);
	if (place)
		cw_text_printf(text, "%s%s%s%s", place->low == addr ? "" : "in ",
			       !is_class			    ? ""
			       : place->owner == CW_OWNER_RAM_CLASS ? "RAM class "
								    : "ROM class ",
			       chain.list.count == 1 ? cw_base_name(place->what) : place->what,
			       place->owner == CW_OWNER_REGION ? " region" : "");
	bool is_known = place;
	cw_whatis_deinit(&chain);
	return is_known;
}

uint64_t cw_whatis_as_reference(struct cw_runtime *runtime, uint64_t number)
{
	const struct cw_encoding *encoding = &runtime->encoding;
	uint64_t addr =
		encoding->reference_size == 4 && number <= UINT32_MAX ? cw_decode_reference(encoding, number, 4) : 0;
	return cw_heap_region_at(cw_heap(runtime), addr) && cw_object_class(runtime->model, addr) ? addr : 0;
}

const char *cw_whatis_kind(struct cw_runtime *runtime, uint64_t addr, uint64_t *until)
{
	const struct cw_region *region = cw_heap_region_at(cw_heap(runtime), addr);
	if (region) {
		*until = CW_MIN(*until, region->high);
		return "heap";
	}
	struct cw_places chain = {0};
	find_holders(runtime, addr, &chain, until);
	const char *kind =
		chain.list.count > 1 && innermost(&chain)->nature != CW_NATURE_MODULE ? innermost(&chain)->kind : NULL;
	cw_whatis_deinit(&chain);
	return kind;
}

#include "analyses/whatis/records.h"

#include <inttypes.h>

static void add_part(void *context, const struct cw_slot *slot)
{
	struct cw_places *chain = context;
	struct cw_place place = {.low = slot->low, .high = slot->high, .kind = CW_PLACE_SLOT};
	if (slot->kind == CW_SLOT_SECTION) {
		place.kind = slot->target ? CW_PLACE_OBJECT : CW_PLACE_SECTION;
		place.owner = slot->target ? CW_OWNER_OBJECT : CW_OWNER_NONE;
		place.subject = slot->target;
	}

	if (place.subject)
		place.what = cw_arena_format(&chain->arena, "%s 0x%" PRIx64, slot->name, place.subject);
	else
		place.what = cw_arena_format(&chain->arena, "%s%s%s", slot->name, slot->value ? " = " : "",
					     cw_or_empty(slot->value));
	CW_PUSH(&chain->list, place);
}

void cw_whatis_in_heap_file(struct cw_runtime *runtime, uint64_t addr, struct cw_places *chain)
{
	const struct cw_segment *bytes = cw_dump_segment_at(runtime->dump, addr);
	if (bytes) {
		CW_PUSH(&chain->list, (struct cw_place){bytes->low, bytes->high, CW_PLACE_MAPPING, "the file's bytes"});
		cw_heap_file_slots(cw_heap_file_of(runtime), addr, addr + 1,
				   &(struct cw_slot_visitor){add_part, chain, .wants_values = true});
		return;
	}

	struct cw_object object;
	if (cw_model_is_ready(runtime->model, CW_READY_INDEXED) &&
	    cw_inventory_object_holding(cw_inventory_peek(runtime->model), addr, &object))
		cw_whatis_add_object(runtime->model, &object, chain);
}

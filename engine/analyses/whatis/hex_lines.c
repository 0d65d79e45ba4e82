#include "analyses/whatis/hex_lines.h"

static void keep_slot(void *context, const struct cw_slot *slot)
{
	struct cw_hex *hex = context;
	struct cw_slot *copy = cw_arena_clone(&hex->arena, slot, 1, sizeof *slot);
	copy->name = cw_arena_copy(&hex->arena, slot->name);
	copy->value = slot->value ? cw_arena_copy(&hex->arena, slot->value) : NULL;
	copy->type = NULL;
	for (uint64_t at = CW_MAX(slot->low, hex->low); at < slot->high && at - hex->low < hex->size; at++)
		*(slot->depth ? &hex->bytes[at - hex->low].slot : &hex->bytes[at - hex->low].owner) = copy;
}

void cw_hex_read(struct cw_runtime *runtime, uint64_t low, uint64_t size, struct cw_hex *hex)
{
	struct cw_window window = {0};
	cw_arena_deinit(&hex->arena);
	*hex = (struct cw_hex){low, size};
	hex->bytes = cw_arena_alloc(&hex->arena, size, sizeof *hex->bytes);
	for (uint64_t i = 0; i < size && low + i >= low; i++) {
		struct cw_fault fault = {0};
		hex->bytes[i].value = cw_window_uint(runtime->dump, &window, low + i, 1, &fault);
		hex->bytes[i].is_read = !cw_failed(&fault);
	}
	cw_whatis_slots(runtime, low, low + CW_MIN(size, UINT64_MAX - low),
			&(struct cw_slot_visitor){keep_slot, hex, true});
}

uint64_t cw_hex_target(struct cw_runtime *runtime, const struct cw_hex *hex, size_t index)
{
	const struct cw_slot *slot = hex->bytes[index].slot;
	const struct cw_dump *dump = runtime->dump;
	uint64_t addr = hex->low + index;
	if (slot && (slot->target || slot->role == CW_SLOT_ROLE_REFERENCE || slot->role == CW_SLOT_ROLE_FREE ||
		     (slot->kind == CW_SLOT_VALUE && slot->high - slot->low < dump->word_size)))
		return slot->target;
	uint64_t word = cw_read_word(dump, addr - addr % dump->word_size, CW_IGNORE_FAULT);
	if (cw_dump_segment_at(dump, word))
		return word;
	return cw_whatis_as_reference(runtime, cw_read_uint(dump, addr - addr % 4, 4, CW_IGNORE_FAULT));
}

void cw_hex_label(struct cw_runtime *runtime, const struct cw_hex *hex, size_t first, size_t count, uint64_t chosen,
		  struct cw_text *text)
{
	const struct cw_slot *owner = NULL, *slot = NULL;
	const char *joint = "";
	for (size_t i = first; i < first + count; i++) {
		const struct cw_hex_byte *byte = &hex->bytes[i];
		if (byte->owner && byte->owner != owner) {
			bool goes_on = i == first && first && hex->bytes[i - 1].owner == byte->owner;
			cw_text_printf(text, "%s%s", i > first ? " | " : "", goes_on ? "  " : byte->owner->name);
			joint = goes_on ? "" : ": ";
		}
		bool is_new = byte->slot && byte->slot != slot && *byte->slot->name;
		bool is_chosen = is_new && chosen >= byte->slot->low && chosen < byte->slot->high;
		bool is_inner = is_new && byte->slot->name[0] == '[' && slot && slot->name[0] == '[' && !is_chosen &&
				byte->slot->high - byte->slot->low < 4;
		if (is_new && !is_inner) {
			cw_text_printf(text, is_chosen ? "%s{%s}" : "%s%s", joint, byte->slot->name);
			joint = ", ";
		}
		owner = byte->owner;
		slot = byte->slot;
		bool is_named = slot && slot->kind == CW_SLOT_VALUE;
		bool is_start = is_named ? is_new && slot->role == CW_SLOT_ROLE_POINTER
					 : (hex->low + i) % runtime->dump->word_size == 0;
		uint64_t target = is_start && byte->is_read ? cw_hex_target(runtime, hex, i) : 0;
		if (target) {
			cw_text_add(text, text->length && !cw_ends_with(text->bytes, " ") ? " -> " : "-> ");
			if (!cw_whatis_briefly(runtime, target, text))
				cw_text_add(text, "unmapped");
			joint = ", ";
		}
	}
}

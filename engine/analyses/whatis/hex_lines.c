#include "analyses/whatis/hex_lines.h"

static void keep_slot(void *context, const struct cw_slot *slot)
{
	struct cw_hex *hex = context;
	struct cw_slot *copy = cw_arena_clone(&hex->arena, slot, 1, sizeof *slot);
	copy->name = cw_arena_copy(&hex->arena, slot->name);
	copy->value = slot->value ? cw_arena_copy(&hex->arena, slot->value) : NULL;
	copy->type = NULL;

	for (uint64_t at = CW_MAX(slot->low, hex->low); at < slot->high && at - hex->low < hex->size; at++) {
		struct cw_hex_byte *byte = &hex->bytes[at - hex->low];
		if (slot->depth)
			byte->slot = copy;
		else
			byte->owner = copy;
	}
}

void cw_hex_read(struct cw_runtime *runtime, uint64_t low, uint64_t size, struct cw_deferral *deferral,
		 struct cw_hex *hex)
{
	cw_hex_deinit(hex);
	*hex = (struct cw_hex){.low = low, .size = size, .deferral = deferral};
	hex->bytes = cw_arena_alloc(&hex->arena, size, sizeof *hex->bytes);

	/* The last screenful may reach past the end of the address space. */
	struct cw_window window = {0};
	for (uint64_t i = 0; i < size && i <= UINT64_MAX - low; i++) {
		struct cw_fault fault = {0};
		hex->bytes[i].value = cw_window_uint(runtime->dump, &window, low + i, 1, &fault);
		hex->bytes[i].is_read = !cw_failed(&fault);
	}

	struct cw_slot_visitor visitor = {keep_slot, hex, .wants_values = true};
	cw_whatis_slots(runtime, low, low + CW_MIN(size, UINT64_MAX - low), deferral, &visitor);
}

void cw_hex_deinit(struct cw_hex *hex)
{
	cw_arena_deinit(&hex->arena);
}

/* Whether the slot settles where its bytes point, if anywhere, so that there is nothing to guess. */
static bool knows_its_target(const struct cw_slot *slot, unsigned word_size)
{
	bool is_too_small = slot->kind == CW_SLOT_VALUE && slot->high - slot->low < word_size;
	return slot->target || slot->role == CW_SLOT_ROLE_REFERENCE || slot->role == CW_SLOT_ROLE_FREE || is_too_small;
}

uint64_t cw_hex_target(struct cw_runtime *runtime, const struct cw_hex *hex, size_t index)
{
	const struct cw_dump *dump = runtime->dump;
	const struct cw_slot *slot = hex->bytes[index].slot;
	if (slot && knows_its_target(slot, dump->word_size))
		return slot->target;

	uint64_t addr = hex->low + index;
	uint64_t word = cw_read_word(dump, addr - addr % dump->word_size, CW_IGNORE_FAULT);
	if (cw_dump_segment_at(dump, word))
		return word;
	return cw_whatis_as_reference(runtime, cw_read_uint(dump, addr - addr % 4, 4, CW_IGNORE_FAULT));
}

/* A label as it is written, byte by byte. */
struct label {
	struct cw_text *text;
	const char *joint; /* what goes before the next slot's name */
	uint64_t chosen;
	struct cw_hex_byte previous;
};

static void add_owner(struct label *label, const struct cw_hex *hex, size_t index, bool starts_line)
{
	const struct cw_slot *owner = hex->bytes[index].owner;
	bool is_from_line_above = starts_line && index && hex->bytes[index - 1].owner == owner;

	cw_text_add(label->text, starts_line ? "" : " | ");
	cw_text_add(label->text, is_from_line_above ? "  " : owner->name);
	label->joint = is_from_line_above ? "" : ": ";
}

static bool is_element(const struct cw_slot *slot)
{
	return slot && slot->name[0] == '[';
}

static void add_slot_name(struct label *label, const struct cw_slot *slot)
{
	/* Sixteen names of bytes would not fit, so the first stands for its run. */
	bool is_chosen = label->chosen >= slot->low && label->chosen < slot->high;
	bool is_amid_small_elements =
		is_element(slot) && is_element(label->previous.slot) && slot->high - slot->low < 4;
	if (is_amid_small_elements && !is_chosen)
		return;

	cw_text_printf(label->text, is_chosen ? "%s{%s}" : "%s%s", label->joint, slot->name);
	label->joint = ", ";
}

static void add_target(struct cw_runtime *runtime, struct label *label, const struct cw_hex *hex, size_t index)
{
	struct cw_text *text = label->text;
	uint64_t target = cw_hex_target(runtime, hex, index);
	if (!target)
		return;

	cw_text_add(text, text->length && !cw_ends_with(text->bytes, " ") ? " -> " : "-> ");
	if (!cw_whatis_briefly(runtime, target, hex->deferral, text))
		cw_text_add(text, "unmapped");
	label->joint = ", ";
}

void cw_hex_label(struct cw_runtime *runtime, const struct cw_hex *hex, size_t first, size_t count, uint64_t chosen,
		  struct cw_text *text)
{
	struct label label = {.text = text, .joint = "", .chosen = chosen};
	for (size_t i = first; i < first + count; i++) {
		const struct cw_hex_byte *byte = &hex->bytes[i];
		if (byte->owner && byte->owner != label.previous.owner)
			add_owner(&label, hex, i, i == first);

		bool starts_slot = byte->slot && byte->slot != label.previous.slot && *byte->slot->name;
		if (starts_slot)
			add_slot_name(&label, byte->slot);

		/* Where no slot says what the bytes are, any word may be a pointer. */
		bool may_start_pointer = (hex->low + i) % runtime->dump->word_size == 0;
		if (byte->slot && byte->slot->kind == CW_SLOT_VALUE)
			may_start_pointer = starts_slot && byte->slot->role == CW_SLOT_ROLE_POINTER;
		if (may_start_pointer && byte->is_read)
			add_target(runtime, &label, hex, i);

		label.previous = *byte;
	}
}

/* The text of a ROM class. A string may lie in the class, or in another that had it first. */
#include <inttypes.h>

#include "base/limits.h"
#include "openj9/anatomy/rom_walker.h"

/* A J9UTF8 is a length of two bytes, and the text, padded to an even size. */
enum { LENGTH_SIZE = 2, PAIR_SIZE = 2 * CW_J9_SRP_SIZE };

struct cw_slot *cw_j9_rom_pointer(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name, const char *type)
{
	struct cw_slot *slot = cw_slots_add(walker->slots, srp, CW_J9_SRP_SIZE, CW_SLOT_ROLE_POINTER, name);
	slot->type = type;
	slot->target = cw_j9_srp(walker->j9, srp, &slot->fault);
	cw_fail_like(walker->fault, &slot->fault);

	if (!slot->target)
		slot->value = "null";
	else if (walker->slots->wants_values)
		slot->value = cw_slots_text(walker->slots, "0x%" PRIx64, slot->target);
	return slot;
}

static void show_text(struct cw_j9_rom_walker *walker, struct cw_slot *slot, uint64_t utf8)
{
	if (!walker->slots->wants_values)
		return;
	if (walker->text_bytes > CW_LIMIT_CLASS_TEXT_BYTES) {
		cw_fail(&slot->fault, CW_FAULT_CORRUPT, walker->rom.addr, "a class with more text than the limit");
		cw_fail_like(walker->fault, &slot->fault);
		return;
	}

	slot->value = cw_j9_utf8(walker->j9, utf8, &walker->slots->arena, &slot->fault);
	walker->text_bytes += cw_read_uint(walker->j9->dump, utf8, LENGTH_SIZE, &slot->fault);
}

const char *cw_j9_rom_string(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name)
{
	struct cw_slot *slot = cw_j9_rom_pointer(walker, srp, name, "SRP(J9UTF8)");
	if (slot->target) {
		CW_PUSH(&walker->strings, slot->target);
		show_text(walker, slot, slot->target);
	}
	return cw_or_empty(slot->value);
}

const char *cw_j9_rom_inline_pair(struct cw_j9_rom_walker *walker, uint64_t addr, const char *separator)
{
	const char *name = cw_j9_rom_string(walker, addr, "name");
	const char *signature = cw_j9_rom_string(walker, addr + CW_J9_SRP_SIZE, "signature");
	return *name ? cw_slots_text(walker->slots, "%s%s%s", name, separator, signature) : NULL;
}

void cw_j9_rom_pair(struct cw_j9_rom_walker *walker, uint64_t srp, const char *name)
{
	/* By index, since adding the pair's own slots may move this one. */
	size_t pointer = walker->slots->list.count;
	uint64_t pair = cw_j9_rom_pointer(walker, srp, name, "SRP(J9ROMNameAndSignature)")->target;
	if (!pair)
		return;

	CW_PUSH(&walker->pairs, pair);
	const char *value = cw_j9_rom_inline_pair(walker, pair, ":");
	walker->slots->list.items[pointer].value = value;
}

static bool is_inside(const struct cw_j9_rom_walker *walker, uint64_t addr)
{
	return addr >= walker->slots->tiled_low && addr < walker->slots->tiled_high;
}

void cw_j9_rom_pair_section(struct cw_j9_rom_walker *walker)
{
	uint64_t low = UINT64_MAX;
	uint64_t high = 0;
	CW_EACH (pair, &walker->pairs) {
		if (!is_inside(walker, *pair))
			continue;
		low = CW_MIN(low, *pair);
		high = CW_MAX(high, *pair + PAIR_SIZE);
	}
	if (high)
		cw_slots_section(walker->slots, low, high, "cpNamesAndSignaturesSRPs", NULL);
}

/* Returns its end. */
static uint64_t add_utf8(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	uint64_t length = cw_read_uint(walker->j9->dump, addr, LENGTH_SIZE, walker->fault);
	const char *name = is_inside(walker, addr) ? "utf8" : "shared utf8";
	struct cw_slot *slot =
		cw_slots_add(walker->slots, addr, CW_ALIGN_UP(LENGTH_SIZE + length, 2), CW_SLOT_ROLE_TEXT, name);
	slot->type = "J9UTF8";
	show_text(walker, slot, addr);
	return slot->high;
}

/* A length of 0 is the padding after the last. */
static bool is_another_string(struct cw_j9_rom_walker *walker, uint64_t addr, uint64_t limit)
{
	if (addr + LENGTH_SIZE > limit)
		return false;
	uint64_t length = cw_read_uint(walker->j9->dump, addr, LENGTH_SIZE, walker->fault);
	return length && addr + LENGTH_SIZE + length <= limit;
}

/* Those inside lie together. Some have no pointer to them, such as the name that a hidden class first had. */
void cw_j9_rom_string_section(struct cw_j9_rom_walker *walker, uint64_t limit)
{
	uint64_t low = UINT64_MAX;
	uint64_t high = 0;
	CW_SORT_BY_FIRST(&walker->strings);
	CW_EACH (string, &walker->strings) {
		bool is_repeat = string > walker->strings.items && string[-1] == *string;
		if (is_repeat)
			continue;
		if (!is_inside(walker, *string)) {
			add_utf8(walker, *string);
			continue;
		}

		while (high && high < *string && !cw_failed(walker->fault))
			high = add_utf8(walker, high);
		low = CW_MIN(low, *string);
		high = add_utf8(walker, *string);
	}
	if (!high)
		return;

	while (is_another_string(walker, high, limit))
		high = add_utf8(walker, high);
	cw_slots_section(walker->slots, low, high, "UTF8", NULL);
}

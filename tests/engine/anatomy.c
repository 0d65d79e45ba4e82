/* The class walkers, and whatis as their inverse. */
#include <inttypes.h>

#include "analyses/whatis/owners.h"
#include "analyses/whatis/whatis.h"
#include "support/support.h"
#include "vm/census.h"
#include "vm/threads.h"

struct tiling {
	const struct cw_dump *dump;
	const struct cw_class *class;
	uint64_t at, end;
};

static void check_tile(void *context, const struct cw_slot *slot)
{
	struct tiling *tiling = context;
	if (slot->kind == CW_SLOT_SECTION || slot->low < tiling->class->description || slot->low >= tiling->end)
		return;
	assert_int_equal(slot->low, tiling->at);
	tiling->at = slot->high;
	for (uint64_t at = slot->low; slot->kind == CW_SLOT_PADDING && at < slot->high; at++)
		if (cw_read_uint(tiling->dump, at, 1, CW_IGNORE_FAULT))
			fail_msg("%s has an unexplained byte at 0x%" PRIx64, tiling->class->name, at);
}

static void slots_tile_every_rom_class(void **state)
{
	struct cw_runtime *runtime = &stored_session(*state)->runtime;
	const struct cw_classes *classes = cw_classes(runtime->model);
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		uint64_t size = cw_ptr_get(cw_ptr_make(runtime->types, "J9ROMClass", class->description), "romSize",
					   CW_IGNORE_FAULT);
		struct tiling tiling = {runtime->dump, class, class->description, class->description + size};
		struct cw_damage_log damage = {0};
		cw_class_walk(runtime, class, CW_CLASS_ROM, &(struct cw_slot_visitor){check_tile, &tiling}, &damage,
			      NULL);
		if (damage.count || tiling.at != tiling.end)
			fail_msg("%s is not tiled: 0x%" PRIx64 " of 0x%" PRIx64, class->name, tiling.at, tiling.end);
	}
}

static bool may_differ(const char *section)
{
	static const char *const known[] = {
		"cpShapeDescription",	    /* upstream takes 8 entries to a word, not 4 */
		"cpNamesAndSignaturesSRPs", /* it counts nest members as these */
		"field",		    /* it leaves out a field's type annotations */
		"recordComponentShape",	    /* and a component's */
		"iTable",		    /* it counts only the interface's own methods */
		"Extended method block",    /* it shows one though the VM made none */
		"UTF8",			    /* it ends them at the last string that it visits */
	};
	for (size_t i = 0; i < CW_COUNT(known); i++)
		if (cw_starts_with(section, known[i]))
			return true;
	return false;
}

static void sections_equal_the_listing(void **state)
{
	static const char start[] = "=== Section Start: ";
	FILE *listing = fopen(stored_file(*state, "classes.txt"), "r");
	struct table slots = {0};
	cw_addresses sizes = {0};
	unsigned compared = 0;
	for (char line[4096]; fgets(line, sizeof line, listing);) {
		if (cw_starts_with(line, "> !dump")) {
			table_deinit(&slots);
			slots = table_run(stored_session(*state), "%s", line + 2);
		}
		if (cw_starts_with(line, start) && !may_differ(line + strlen(start)))
			CW_PUSH(&sizes, strtoull(strrchr(line, '(') + 1, NULL, 10));
		for (uint64_t low = cw_starts_with(line, "0x") ? strtoull(line, NULL, 16) : 0; low && sizes.count;
		     compared++) {
			uint64_t high = low + sizes.items[--sizes.count];
			size_t row = table_find(&slots, "low", text_of("0x%" PRIx64, low));
			while (row < slots.row_count && table_number(&slots, row, "high") > high)
				row++;
			assert_int_equal(table_number(&slots, row, "high"), high);
		}
	}
	assert_true(compared > 3000);
	CW_VECTOR_DEINIT(&sizes);
	table_deinit(&slots);
	fclose(listing);
}

struct sample {
	const struct cw_place *owner;
	uint64_t seed, seen;
	struct cw_slot slot;
	char name[256];
};

static void pick_slot(void *context, const struct cw_slot *slot)
{
	struct sample *sample = context;
	if (slot->kind != CW_SLOT_VALUE || slot->low < sample->owner->low || slot->high > sample->owner->high ||
	    random_next(&sample->seed) % ++sample->seen)
		return;
	sample->slot = *slot;
	snprintf(sample->name, sizeof sample->name, "%s", slot->name);
}

static void assert_found_again(struct cw_runtime *runtime, struct cw_place owner, uint64_t *seed, unsigned *counts)
{
	struct sample sample = {&owner, random_next(seed)};
	struct cw_places chain = {0};
	cw_owner_slots(runtime, &owner, owner.low, CW_MIN(owner.high, owner.low + 4096), NULL,
		       &(struct cw_slot_visitor){pick_slot, &sample, true});
	if (!sample.seen)
		return;
	uint64_t addr = sample.slot.low + random_next(seed) % (sample.slot.high - sample.slot.low);
	const struct cw_place *inner = cw_place_at(cw_places_so_far(runtime), addr, NULL);
	/* Classes share strings, and structures lie in others: the innermost owner tells the slot. */
	if (owner.owner != CW_OWNER_OBJECT &&
	    (inner->subject != owner.subject || inner->type != owner.type || inner->owner != owner.owner))
		return;
	cw_whatis(runtime, addr, NULL, &chain);
	bool has_owner = false, has_slot = false;
	CW_EACH (place, &chain.list) {
		has_owner = has_owner || (place->owner == owner.owner && place->subject == owner.subject);
		has_slot = has_slot || (place->low == sample.slot.low && place->high == sample.slot.high &&
					cw_starts_with(place->what, sample.name));
	}
	if (!has_owner || !has_slot)
		fail_msg("0x%" PRIx64 " is not found as %s of the %s at 0x%" PRIx64, addr, sample.name,
			 cw_place_kind_name(owner.kind), owner.low);
	counts[owner.owner]++;
	cw_places_deinit(&chain);
}

static void whatis_names_what_the_walk_gave(void **state)
{
	struct cw_runtime *runtime = &(*(const char *)*state ? stored_session(*state)
							     : session_of(tool_output("hotspot-core local G1 idle")))
					      ->runtime;
	const struct cw_places *places = cw_all_places(runtime, NULL, NULL);
	struct cw_instances *objects =
		cw_instances_create(cw_inventory(runtime->model, NULL, NULL), NULL, 0, NULL, NULL);
	unsigned counts[CW_OWNER_SYMBOL + 1] = {0};
	uint64_t seed = 7;
	for (int round = 0; round < 1500; round++) {
		struct cw_object object = cw_instances_get(objects, random_next(&seed) % cw_instances_count(objects));
		assert_found_again(runtime,
				   (struct cw_place){object.addr, object.addr + object.span, CW_PLACE_OBJECT, "",
						     CW_OWNER_OBJECT, object.addr},
				   &seed, counts);
		assert_found_again(runtime, places->list.items[random_next(&seed) % places->list.count], &seed, counts);
	}
	CW_EACH (place, &places->list)
		if (place->owner == CW_OWNER_STACK)
			assert_found_again(runtime, *place, &seed, counts);
	for (enum cw_owner owner = CW_OWNER_OBJECT; owner <= CW_OWNER_STRUCTURE; owner++)
		assert_true(counts[owner] >= 3);
	cw_instances_destroy(objects);
}

/* A free monitor's owner is the next free monitor, and what was read through it once covered these. */
static void no_false_structure_covers_a_class(void **state)
{
	struct cw_runtime *runtime = &stored_session(*state)->runtime;
	const struct cw_classes *classes = cw_classes(runtime->model);
	assert_true(cw_whatis_prepare(runtime, NULL, NULL));
	for (size_t i = 0; i < classes->count; i++) {
		struct cw_places chain = {0};
		cw_whatis_holders(runtime, classes->list[i]->addr, NULL, &chain, &(uint64_t){UINT64_MAX});
		assert_true(chain.list.count > 1);
		CW_EACH (place, &chain.list)
			if (place->owner == CW_OWNER_STRUCTURE)
				fail_msg("%s lies in a %s", classes->list[i]->name, place->what);
		cw_places_deinit(&chain);
	}
}

static void whatis_explains_nine_tenths(void **state)
{
	struct table coverage = table_run(stored_session(*state), "coverage");
	assert_true(strtod(table_lookup(&coverage, "kind", "explained", "percent"), NULL) >= 90);
	table_deinit(&coverage);
}

#define ON(test, dump)                                                                                                 \
	{                                                                                                              \
#test " " dump, test, NULL, NULL, dump                                                                 \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON(slots_tile_every_rom_class, "gencon"),
		ON(sections_equal_the_listing, "gencon"),
		ON(whatis_names_what_the_walk_gave, "gencon"),
		ON(whatis_explains_nine_tenths, "gencon"),
		ON(no_false_structure_covers_a_class, "oom"),
		ON(no_false_structure_covers_a_class, "balanced"),
		ON(whatis_names_what_the_walk_gave, ""),
		ON(slots_tile_every_rom_class, "gencon-0.42"),
		ON(sections_equal_the_listing, "gencon-0.42"),
		ON(slots_tile_every_rom_class, "optthruput-full"),
		ON(sections_equal_the_listing, "optthruput-full"),
		ON(slots_tile_every_rom_class, "crash"),
		ON(sections_equal_the_listing, "crash"),
		ON(slots_tile_every_rom_class, "javac"),
		ON(slots_tile_every_rom_class, "balanced"),
		ON(slots_tile_every_rom_class, "balanced-0.42"),
		ON(slots_tile_every_rom_class, "balanced-arraylets"),
		ON(slots_tile_every_rom_class, "optavgpause-shifted"),
		ON(slots_tile_every_rom_class, "metronome"),
		ON(slots_tile_every_rom_class, "nogc"),
		ON(slots_tile_every_rom_class, "oom"),
		ON(slots_tile_every_rom_class, "gcore"),
		ON(slots_tile_every_rom_class, "big"),
		ON(slots_tile_every_rom_class, "init-deadlock"),
		ON(slots_tile_every_rom_class, "scavenging"),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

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

/* A section of jdmpview's listing, and our slots of the same class. */
struct listed {
	struct cw_session *session;
	struct cw_ptr class; /* a J9ROMClass or a J9Class */
	const struct table *slots;
	char name[128];
	uint64_t low, high;
};

static uint64_t member_of(struct cw_ptr owner, const char *path)
{
	struct cw_fault fault = {0};
	uint64_t value = cw_ptr_get(owner, path, &fault);
	assert_false(cw_failed(&fault));
	return value;
}

static bool has_row(const struct listed *listed, uint64_t low, uint64_t high)
{
	const struct table *slots = listed->slots;
	size_t row = table_find(slots, "low", text_of("0x%" PRIx64, low));
	for (; row < slots->row_count && table_number(slots, row, "low") == low; row++)
		if (table_number(slots, row, "high") == high)
			return true;
	return false;
}

static void assert_row(const struct listed *listed, uint64_t low, uint64_t high)
{
	if (!has_row(listed, low, high))
		fail_msg("for %s at 0x%" PRIx64 "-0x%" PRIx64 ", there is nothing at 0x%" PRIx64 "-0x%" PRIx64,
			 listed->name, listed->low, listed->high, low, high);
}

/* The end of our row of that name that starts at `low`; `low` if there is none. */
static uint64_t end_of(const struct listed *listed, const char *name, uint64_t low)
{
	const struct table *slots = listed->slots;
	size_t row = table_find(slots, "low", text_of("0x%" PRIx64, low));
	for (; row < slots->row_count && table_number(slots, row, "low") == low; row++)
		if (strcmp(table_get(slots, row, "name"), name) == 0)
			return table_number(slots, row, "high");
	return low;
}

/* It takes eight entries to a word. The VM takes four: the pool's last entry has its type in our last word. */
static void check_shapes(const struct listed *listed)
{
	uint64_t count = member_of(listed->class, "romConstantPoolCount");
	assert_int_equal(listed->high - listed->low, (count + 7) / 8 * 4);
	assert_row(listed, listed->low, listed->low + (count + 3) / 4 * 4);
	if (count > 1)
		assert_int_not_equal(cw_read_uint(listed->session->dump, listed->low + count - 1, 1, CW_IGNORE_FAULT),
				     0);
}

/* It takes the nest members before them for padding among these. */
static void check_pairs(const struct listed *listed)
{
	uint64_t members = member_of(listed->class, "nestMemberCount");
	if (members)
		assert_int_equal(member_of(listed->class, "nestMembers"), listed->low);
	assert_row(listed, listed->low + 4 * members, listed->high);
}

/* It leaves out the type annotations, which the field's own modifiers announce. */
static void check_field(const struct listed *listed)
{
	struct cw_ptr field = cw_ptr_make(listed->session->runtime.types, "J9ROMFieldShape", listed->low);
	uint64_t flag = cw_types_constant(field.type->types, "J9FieldFlagHasTypeAnnotations", CW_IGNORE_FAULT);
	uint64_t high = end_of(listed, "fieldTypeAnnotations", listed->high);
	assert_int_equal(high > listed->high, (member_of(field, "modifiers") & flag) != 0);
	assert_row(listed, listed->low, high);
}

/* So its section of them all is too short by all those. */
static void check_fields(const struct listed *listed)
{
	uint64_t left_out = 0;
	for (size_t row = 0; row < listed->slots->row_count; row++)
		if (strcmp(table_get(listed->slots, row, "name"), "fieldTypeAnnotations") == 0)
			left_out += table_number(listed->slots, row, "size");
	assert_row(listed, listed->low, listed->high + left_out);
}

/* It shows the fixed part alone. Ours is longer just when the flags there announce more. */
static void check_record_component(const struct listed *listed)
{
	struct cw_ptr shape = cw_ptr_make(listed->session->runtime.types, "J9ROMRecordComponentShape", listed->low);
	uint64_t high = end_of(listed, "recordComponent", listed->low);
	assert_int_equal(listed->high, listed->low + cw_ptr_target_size(shape));
	assert_true(high >= listed->high);
	assert_int_equal(high > listed->high, member_of(shape, "attributeFlags") != 0);
}

/* It gives all of a class's tables one section, and guesses their sizes. Each of ours ends where the VM's next starts.
 */
static void check_itables(const struct listed *listed)
{
	const struct cw_class *class = cw_class_at(cw_classes(listed->session->model), listed->class.addr);
	const struct cw_types *types = listed->session->runtime.types;
	uint64_t inherited = member_of(cw_ptr_make(types, "J9Class", class->super->addr), "iTable");
	assert_int_equal(listed->low, member_of(listed->class, "iTable"));

	for (uint64_t table = listed->low, next; table != inherited; table = next) {
		next = member_of(cw_ptr_make(types, "J9ITable", table), "next");
		uint64_t high = end_of(listed, "iTable", table);
		assert_int_not_equal(high, table);
		if (next != inherited)
			assert_int_equal(high, next);
	}
}

/* It counts a byte for each method from the start of the block, which is padded, and so stops short of the methods. */
static void check_method_flags(const struct listed *listed)
{
	uint64_t count = member_of(listed->class, "romClass->romMethodCount");
	uint64_t methods = member_of(listed->class, "ramMethods");
	assert_int_equal(listed->low, methods - CW_ALIGN_UP(count, 8));
	assert_int_equal(listed->high, listed->low + count);
	assert_row(listed, listed->low, methods);
}

/* It keeps to the strings that it visits. Ours may go on, but only by whole strings that are not empty. */
static void check_strings(const struct listed *listed)
{
	const struct table *slots = listed->slots;
	size_t section = table_find(slots, "name", "UTF8");
	uint64_t at = table_number(slots, section, "low");
	bool meets_low = false;
	while (at < table_number(slots, section, "high") && at != listed->high) {
		meets_low = meets_low || at == listed->low;
		at += CW_ALIGN_UP(2 + cw_read_uint(listed->session->dump, at, 2, CW_IGNORE_FAULT), 2);
	}
	assert_true(meets_low);
	assert_int_equal(at, listed->high);

	for (uint64_t length; at < table_number(slots, section, "high"); at += CW_ALIGN_UP(2 + length, 2)) {
		length = cw_read_uint(listed->session->dump, at, 2, CW_IGNORE_FAULT);
		assert_int_not_equal(length, 0);
	}
	assert_int_equal(at, table_number(slots, section, "high"));
}

/* Equal to one of ours, or different just as the VM's own data shows that the listing is wrong. */
static void check_section(const struct listed *listed)
{
	static const struct {
		const char *name;
		void (*check)(const struct listed *listed);
	} exceptions[] = {
		{"cpShapeDescription", check_shapes},
		{"cpNamesAndSignaturesSRPs", check_pairs},
		{"field", check_field},
		{"fields", check_fields},
		{"recordComponentShape", check_record_component},
		{"iTable", check_itables},
		{"Extended method block", check_method_flags},
		{"UTF8", check_strings},
	};
	for (size_t i = 0; i < CW_COUNT(exceptions); i++) {
		if (strcmp(exceptions[i].name, listed->name) == 0) {
			exceptions[i].check(listed);
			return;
		}
	}
	assert_row(listed, listed->low, listed->high);
}

/* From "NAME (SIZE bytes)". Until its first slot tells where it starts, it starts at 0. */
static struct listed section_titled(struct listed class, const char *title)
{
	const char *size = strrchr(title, '(');
	int length = (int)(size - title);
	while (length && title[length - 1] == ' ')
		length--;
	snprintf(class.name, sizeof class.name, "%.*s", length, title);
	class.high = strtoull(size + 1, NULL, 10);
	return class;
}

static void sections_equal_the_listing(void **state)
{
	static const char start[] = "=== Section Start: ";
	FILE *listing = fopen(stored_file(*state, "classes.txt"), "r");
	struct table slots = {0};
	struct listed class = {.session = stored_session(*state), .slots = &slots};
	CW_VECTOR(struct listed) waiting = {0};
	unsigned listed_count = 0;
	unsigned compared = 0;

	for (char line[4096]; fgets(line, sizeof line, listing);) {
		if (cw_starts_with(line, "> !dump")) {
			const char *type = strstr(line, "romclass") ? "J9ROMClass" : "J9Class";
			class.class =
				cw_ptr_make(class.session->runtime.types, type, strtoull(strchr(line, '0'), NULL, 16));
			table_deinit(&slots);
			slots = table_run(class.session, "%s", line + 2);
			assert_int_equal(slots.status, CW_OK);
		} else if (cw_starts_with(line, start)) {
			CW_PUSH(&waiting, section_titled(class, line + strlen(start)));
			listed_count++;
		} else if (cw_starts_with(line, "0x")) {
			CW_EACH (section, &waiting) {
				section->low = strtoull(line, NULL, 16);
				section->high += section->low;
				check_section(section);
				compared++;
			}
			waiting.count = 0;
		}
	}

	assert_int_not_equal(compared, 0);
	assert_int_equal(compared, listed_count);
	CW_VECTOR_DEINIT(&waiting);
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

int main(int count, char **arguments)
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
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

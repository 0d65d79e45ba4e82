/*
 * A method's StackMapTable (allSlotsInStackMapFramesDo in runtime/util/romclasswalk.c). It stays big-endian, and as
 * section 4.7.4 of the JVM specification has it, but for some more verification types.
 */
#include <inttypes.h>

#include "openj9/anatomy/rom_walker.h"

/* The first frame type of each range. */
enum {
	SAME = 0,
	ONE_OPERAND = 64,
	RESERVED = 128,
	EARLY_LARVAL = 246,
	ONE_OPERAND_EXTENDED = 247,
	CHOP = 248,
	SAME_EXTENDED = 251,
	APPEND = 252,
	FULL = 255,
};

/* Returns its value. */
static uint64_t add_number(struct cw_j9_rom_walker *walker, struct cw_cursor *cursor, unsigned size, const char *name)
{
	uint64_t start = cursor->at;
	uint64_t value = cw_cursor_big_endian(cursor, size);
	const char *text = walker->slots->wants_values ? cw_slots_text(walker->slots, "%" PRIu64, value) : NULL;
	cw_j9_rom_packed(walker, start, cursor->at, name, text);
	return value;
}

static void add_verification_types(struct cw_j9_rom_walker *walker, struct cw_cursor *cursor, uint64_t count,
				   const char *name)
{
	/* By tag. Arrays of primitives are OpenJ9's own (CFR_STACKMAP_TYPE_ in runtime/oti/cfr.h). */
	static const struct {
		const char *name;
		const char *operand; /* two bytes that follow the tag */
	} types[] = {
		{"top"},
		{"int"},
		{"float"},
		{"double"},
		{"long"},
		{"null"},
		{"uninitialized this"},
		{"object", "classIndex"},
		{"uninitialized", "newOffset"},
		{"int array", "extraDimensions"},
		{"float array", "extraDimensions"},
		{"double array", "extraDimensions"},
		{"long array", "extraDimensions"},
		{"short array", "extraDimensions"},
		{"byte array", "extraDimensions"},
		{"char array", "extraDimensions"},
		{"boolean array", "extraDimensions"},
	};

	for (uint64_t i = 0; i < count && !cw_failed(&cursor->fault); i++) {
		uint64_t start = cursor->at;
		uint64_t tag = cw_cursor_uint(cursor, 1);
		if (tag >= CW_COUNT(types)) {
			cw_fail(&cursor->fault, CW_FAULT_CORRUPT, start, "an unknown verification type");
			return;
		}

		cw_j9_rom_packed(walker, start, cursor->at, name, types[tag].name);
		if (types[tag].operand)
			add_number(walker, cursor, 2, types[tag].operand);
	}
}

static const char *frame_name(uint64_t type)
{
	static const struct {
		uint64_t first;
		const char *name;
	} ranges[] = {
		{SAME, "same"},
		{ONE_OPERAND, "same locals, one operand"},
		{RESERVED, "reserved"},
		{EARLY_LARVAL, "early larval"},
		{ONE_OPERAND_EXTENDED, "same locals, one operand, extended"},
		{CHOP, "chop"},
		{SAME_EXTENDED, "same, extended"},
		{APPEND, "append"},
		{FULL, "full"},
	};
	return ranges[CW_FIRST_ABOVE(ranges, CW_COUNT(ranges), first, type) - 1].name;
}

static void add_frame(struct cw_j9_rom_walker *walker, struct cw_cursor *cursor)
{
	uint64_t start = cursor->at;
	uint64_t type = add_number(walker, cursor, 1, "frameType");
	if (type >= RESERVED && type <= EARLY_LARVAL)
		cw_fail(&cursor->fault, CW_FAULT_UNSUPPORTED, start,
			"a stack map frame of a reserved kind, or for value types");

	/* The lower types hold their own offset. */
	if (type >= RESERVED)
		add_number(walker, cursor, 2, "offsetDelta");

	bool has_one_operand = (type >= ONE_OPERAND && type < RESERVED) || type == ONE_OPERAND_EXTENDED;
	if (has_one_operand) {
		add_verification_types(walker, cursor, 1, "operand");
	} else if (type == FULL) {
		add_verification_types(walker, cursor, add_number(walker, cursor, 2, "localCount"), "local");
		add_verification_types(walker, cursor, add_number(walker, cursor, 2, "operandCount"), "operand");
	} else if (type >= APPEND) {
		add_verification_types(walker, cursor, type - SAME_EXTENDED, "local");
	}
	cw_slots_section(walker->slots, start, cursor->at, "frame", frame_name(type));
}

void cw_j9_rom_stack_map(struct cw_j9_rom_walker *walker, uint64_t addr)
{
	/* This size alone is in the VM's byte order, and counts itself. */
	uint64_t size = cw_read_uint(walker->j9->dump, addr, 4, walker->fault);
	struct cw_cursor cursor = cw_cursor_at(walker->j9->dump, addr, size);
	cw_slots_section(walker->slots, addr, cursor.end, "stackMap", NULL);
	cw_slots_number(walker->slots, addr, 4, "stackMapSize");
	cw_cursor_skip(&cursor, 4);

	uint64_t count = add_number(walker, &cursor, 2, "frameCount");
	for (uint64_t i = 0; i < count && !cw_failed(&cursor.fault); i++)
		add_frame(walker, &cursor);
	cw_fail_like(walker->fault, &cursor.fault);
}

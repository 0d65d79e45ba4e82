/* A method's line numbers and local variables, which the VM packs tightly. All of it is from runtime/util/optinfo.c. */
#include "openj9/anatomy/rom.h"

/* getLineNumberCount, getLineNumberCompressedSize and getVariableTableForMethodDebugInfo */
struct cw_j9_debug cw_j9_debug_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	struct cw_ptr header = cw_j9_ptr(j9, "J9MethodDebugInfo", addr);
	uint64_t packed = cw_ptr_get(header, "lineNumberCount", fault);
	uint64_t variable_count = cw_ptr_get(header, "varInfoCount", fault);
	struct cw_j9_debug debug = {
		.lines = addr + cw_ptr_target_size(header),
		.variable_count = CW_MIN(variable_count, UINT16_MAX),
	};

	/* The table's size shares a word with its count, unless the low bit says that it has the next word. */
	if (packed & 1) {
		debug.line_count = CW_MIN(packed >> 1, UINT16_MAX);
		debug.lines_size = cw_read_uint(j9->dump, debug.lines, 4, fault);
		debug.lines += 4;
	} else {
		debug.line_count = (packed & UINT16_MAX) >> 1;
		debug.lines_size = packed >> 16;
	}

	/* The first word points at the variables, unless its low bit says that they follow the lines. */
	bool is_inline = cw_ptr_int_at(header, 0, fault) & 1;
	debug.variables = is_inline ? debug.lines + debug.lines_size : cw_j9_srp(j9, addr, fault);
	return debug;
}

static int32_t signed_bits(uint64_t value, unsigned low, unsigned count)
{
	return (int32_t)cw_sign_extend(value >> low, count);
}

/* getNextLineNumberFromTable. The leading ones of the first byte tell the form: p is a step in pc, n one in line. */
void cw_j9_next_line(struct cw_cursor *cursor, struct cw_line *line)
{
	uint64_t value = cw_cursor_uint(cursor, 1);
	if (value < 0x80) { /* 0, 5 p, 2 n */
		line->pc += value >> 2;
		line->line += value & 3;
	} else if (value < 0xc0) { /* 10, 5 p, 9 n */
		value = value << 8 | cw_cursor_uint(cursor, 1);
		line->pc += value >> 9 & 0x1f;
		line->line += signed_bits(value, 0, 9);
	} else if (value < 0xe0) { /* 110, 7 p, 14 n */
		value = value << 16 | cw_cursor_uint(cursor, 2);
		line->pc += value >> 14 & 0x7f;
		line->line += signed_bits(value, 0, 14);
	} else { /* a byte, 16 p, 16 n */
		line->pc += cw_cursor_uint(cursor, 2);
		line->line += cw_cursor_uint(cursor, 2);
	}

	line->pc &= UINT16_MAX;
	line->line &= UINT16_MAX;
}

/* They wrap, which is how one steps back. */
struct variable_steps {
	uint32_t slot, start, length;
};

/* variableInfoNextDo. The forms are told as those of lines are: i is a step in slot, s in start, l in length. */
static struct variable_steps read_variable_steps(struct cw_cursor *cursor)
{
	struct variable_steps steps = {0};
	uint64_t value = cw_cursor_uint(cursor, 1);
	if (value < 0x80) { /* 0, 1 i, 6 l */
		steps.slot = value >> 6;
		steps.length = signed_bits(value, 0, 6);
	} else if (value < 0xc0) { /* 10, 1 i, 5 s, 8 l */
		steps.slot = value >> 5 & 1;
		steps.start = signed_bits(value, 0, 5);
		steps.length = signed_bits(cw_cursor_uint(cursor, 1), 0, 8);
	} else if (value < 0xe0) { /* 110, 1 i, 9 s, 11 l */
		value = value << 16 | cw_cursor_uint(cursor, 2);
		steps.slot = value >> 20 & 1;
		steps.start = signed_bits(value, 11, 9);
		steps.length = signed_bits(value, 0, 11);
	} else if (value < 0xf0) { /* 1110, 2 i, 18 l, 16 s */
		steps.slot = value >> 2 & 3;
		steps.length = signed_bits(value << 16 | cw_cursor_uint(cursor, 2), 0, 18);
		steps.start = signed_bits(cw_cursor_uint(cursor, 2), 0, 16);
	} else { /* a byte, 32 i, 32 s, 32 l */
		steps.slot = cw_cursor_uint(cursor, 4);
		steps.start = cw_cursor_uint(cursor, 4);
		steps.length = cw_cursor_uint(cursor, 4);
	}
	return steps;
}

void cw_j9_next_variable(struct cw_cursor *cursor, struct cw_j9_variable *variable)
{
	/* A flag that travels in the length, but is no part of the one that the next step starts from. */
	enum { HAS_GENERIC = 0x10000 };
	struct variable_steps steps = read_variable_steps(cursor);
	uint32_t length = variable->length + steps.length;
	*variable = (struct cw_j9_variable){
		.slot = (int32_t)(variable->slot + steps.slot),
		.start = (int32_t)(variable->start + steps.start),
		.length = (int32_t)(length & ~HAS_GENERIC),
		.names = cursor->at,
		.has_generic = length & HAS_GENERIC,
	};

	uint64_t name_count = variable->has_generic ? 3 : 2;
	cw_cursor_skip(cursor, name_count * CW_J9_SRP_SIZE);
}

static void read_lines(const struct cw_j9 *j9, const struct cw_j9_debug *debug, struct cw_method_tables *tables)
{
	struct cw_cursor cursor = cw_cursor_at(j9->dump, debug->lines, debug->lines_size);
	struct cw_line line = {0};
	for (uint64_t i = 0; i < debug->line_count && !cw_failed(&cursor.fault); i++) {
		cw_j9_next_line(&cursor, &line);
		if (!cw_failed(&cursor.fault))
			CW_PUSH(&tables->lines, line);
	}
	cw_fail_like(&tables->fault, &cursor.fault);
}

static void read_locals(const struct cw_j9 *j9, const struct cw_j9_debug *debug, struct cw_method_tables *tables)
{
	struct cw_cursor cursor = cw_cursor_at(j9->dump, debug->variables, UINT32_MAX);
	struct cw_j9_variable variable = {0};
	for (uint64_t i = 0; i < debug->variable_count && !cw_failed(&cursor.fault); i++) {
		cw_j9_next_variable(&cursor, &variable);
		struct cw_local_variable local = {
			.slot = variable.slot, .start = variable.start, .length = variable.length};
		local.name = cw_j9_text_via(j9, variable.names, &tables->arena, &cursor.fault);
		local.signature = cw_j9_text_via(j9, variable.names + CW_J9_SRP_SIZE, &tables->arena, &cursor.fault);
		if (!cw_failed(&cursor.fault))
			CW_PUSH(&tables->locals, local);
	}
	cw_fail_like(&tables->fault, &cursor.fault);
}

void cw_j9_read_debug_tables(const struct cw_j9 *j9, uint64_t addr, unsigned wanted, struct cw_method_tables *tables)
{
	struct cw_j9_debug debug = cw_j9_debug_at(j9, addr, &tables->fault);
	if (wanted & CW_TABLE_LINES)
		read_lines(j9, &debug, tables);
	if (wanted & CW_TABLE_LOCALS)
		read_locals(j9, &debug, tables);
}

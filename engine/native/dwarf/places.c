/* From an instruction to its file and line, and to the calls that were inlined there. */
#include "native/dwarf/private.h"

struct inlined_call {
	const char *callee;
	uint64_t file, line;
};

/* What is known of one instruction. */
struct locator {
	struct cw_dwarf *dwarf;
	uint64_t pc;
	CW_VECTOR(struct inlined_call) calls; /* outermost first */
};

static void locator_deinit(struct locator *locator)
{
	CW_VECTOR_DEINIT(&locator->calls);
}

/* The name is on the abstract copy of the function, or on the declaration of that. */
static void add_if_call(struct locator *locator, uint64_t scope)
{
	enum { MOST_ORIGINS = 4 };
	struct cw_die die;

	if (!cw_dwarf_entry(locator->dwarf, scope, &die) || die.tag != DW_TAG_inlined_subroutine)
		return;

	struct inlined_call call = {.callee = "an inlined function", .file = die.call_file, .line = die.call_line};

	for (int i = 0; i < MOST_ORIGINS && !die.linkage_name; i++) {
		if (!cw_dwarf_entry(locator->dwarf, die.origin, &die))
			break;
		if (die.linkage_name || die.name)
			call.callee = die.linkage_name ? die.linkage_name : die.name;
	}
	CW_PUSH(&locator->calls, call);
}

/* A row covers the addresses up to the next (DWARF 5, 6.2). Of several for one address, the last statement counts. */
static Dwarf_Line line_holding(Dwarf_Line *lines, Dwarf_Signed count, uint64_t pc)
{
	Dwarf_Line current = NULL;
	Dwarf_Addr start = 0;

	for (Dwarf_Signed i = 0; i < count; i++) {
		Dwarf_Addr addr = 0;
		Dwarf_Bool ends_sequence = false, is_statement = false;

		dwarf_lineaddr(lines[i], &addr, NULL);
		dwarf_lineendsequence(lines[i], &ends_sequence, NULL);
		dwarf_linebeginstatement(lines[i], &is_statement, NULL);
		if (current && start <= pc && pc < addr)
			return current;

		if (ends_sequence)
			current = NULL;
		else if (is_statement || !current || addr != start)
			current = lines[i];
		start = addr;
	}
	return NULL;
}

static int line_or_unknown(uint64_t number)
{
	return number ? (int)number : -1;
}

static void place_instruction(const struct locator *locator, Dwarf_Line_Context table, struct cw_source_place *place)
{
	struct cw_dwarf *dwarf = locator->dwarf;
	Dwarf_Line *lines = NULL;
	Dwarf_Signed count = 0;
	Dwarf_Unsigned number;
	char *path;

	dwarf_srclines_from_linecontext(table, &lines, &count, NULL);
	Dwarf_Line line = line_holding(lines, count, locator->pc);
	if (!line || dwarf_lineno(line, &number, NULL) != DW_DLV_OK || dwarf_linesrc(line, &path, NULL) != DW_DLV_OK)
		return;

	place->file = cw_arena_copy(&dwarf->arena, cw_base_name(path));
	place->line = line_or_unknown(number);
	dwarf_dealloc(dwarf->debug, path, DW_DLA_STRING);
}

/* Each place but the first is where the function before it was called. */
static void place_calls(const struct locator *locator, Dwarf_Die unit, unsigned first_file,
			struct cw_source_place *places)
{
	struct cw_dwarf *dwarf = locator->dwarf;
	char **paths;
	Dwarf_Signed path_count;

	if (!locator->calls.count || dwarf_srcfiles(unit, &paths, &path_count, NULL) != DW_DLV_OK)
		return;

	for (size_t i = 0; i < locator->calls.count; i++) {
		const struct inlined_call *call = &locator->calls.items[i];
		struct cw_source_place *place = &places[locator->calls.count - i];
		uint64_t index = call->file - first_file;

		if (index < (uint64_t)path_count)
			place->file = cw_arena_copy(&dwarf->arena, cw_base_name(paths[index]));
		place->line = line_or_unknown(call->line);
	}

	for (Dwarf_Signed i = 0; i < path_count; i++)
		dwarf_dealloc(dwarf->debug, paths[i], DW_DLA_STRING);
	dwarf_dealloc(dwarf->debug, paths, DW_DLA_LIST);
}

static void add_files_and_lines(const struct locator *locator, Dwarf_Die unit, struct cw_source_place *places)
{
	Dwarf_Unsigned version;
	Dwarf_Small table_count;
	Dwarf_Line_Context table;

	if (dwarf_srclines_b(unit, &version, &table_count, &table, NULL) != DW_DLV_OK)
		return;
	place_instruction(locator, table, places);
	dwarf_srclines_dealloc_b(table);

	/* Files count from 0 since DWARF 5 (6.2.4). */
	place_calls(locator, unit, version < 5 ? 1 : 0, places);
}

const struct cw_source_place *cw_dwarf_places(struct cw_dwarf *dwarf, uint64_t pc)
{
	struct cw_source_place *places = cw_table_get(&dwarf->places, pc + 1);

	if (places)
		return places;

	CW_SCOPED(locator_deinit) struct locator locator = {.dwarf = dwarf, .pc = pc};
	const struct cw_scopes *scopes = cw_dwarf_scopes(dwarf, pc);
	CW_SCOPED_DIE Dwarf_Die unit = cw_dwarf_die_at(dwarf, scopes->unit);
	for (size_t i = 0; i < scopes->count; i++)
		add_if_call(&locator, scopes->entries[i]);

	size_t count = locator.calls.count;
	places = cw_arena_alloc(&dwarf->arena, count + 1, sizeof *places);
	for (size_t i = 0; i < count; i++)
		places[i] = (struct cw_source_place){.inlined = locator.calls.items[count - 1 - i].callee, .line = -1};
	places[count].line = -1;
	if (unit)
		add_files_and_lines(&locator, unit, places);

	cw_table_put(&dwarf->places, pc + 1, places);
	return places;
}

/* Clang marks the row. gcc does not, but starts a new one once the arguments are stored. */
static uint64_t end_of_prologue(Dwarf_Line *lines, Dwarf_Signed count, uint64_t low, uint64_t high)
{
	uint64_t second_row = high, marked = high;

	for (Dwarf_Signed i = 0; i < count; i++) {
		Dwarf_Addr addr = 0;
		Dwarf_Bool is_marked = false, starts_epilogue;
		Dwarf_Unsigned instruction_set, discriminator;

		dwarf_lineaddr(lines[i], &addr, NULL);
		dwarf_prologue_end_etc(lines[i], &is_marked, &starts_epilogue, &instruction_set, &discriminator, NULL);
		if (addr > low)
			second_row = CW_MIN(second_row, addr);
		if (addr >= low && is_marked)
			marked = CW_MIN(marked, addr);
	}
	return marked < high ? marked : second_row;
}

bool cw_dwarf_is_in_prologue(struct cw_dwarf *dwarf, uint64_t pc)
{
	const struct cw_scopes *scopes = cw_dwarf_scopes(dwarf, pc);
	CW_SCOPED_DIE Dwarf_Die unit = cw_dwarf_die_at(dwarf, scopes->unit);
	CW_SCOPED_DIE Dwarf_Die function = scopes->count ? cw_dwarf_die_at(dwarf, scopes->entries[0]) : NULL;
	Dwarf_Line_Context table;
	uint64_t low, high;

	if (!unit || !function || !cw_dwarf_single_range(function, &low, &high) ||
	    dwarf_srclines_b(unit, &(Dwarf_Unsigned){0}, &(Dwarf_Small){0}, &table, NULL) != DW_DLV_OK)
		return false;

	Dwarf_Line *lines = NULL;
	Dwarf_Signed count = 0;
	dwarf_srclines_from_linecontext(table, &lines, &count, NULL);
	uint64_t end = end_of_prologue(lines, count, low, high);
	dwarf_srclines_dealloc_b(table);

	return pc < end && end < high;
}

/* The arguments and locals that are in scope at an instruction (DWARF 5, 3.3.8 and 4.1). */
#include "native/dwarf/private.h"

enum { MOST_ORIGINS = 4, MOST_VARIABLES = 4096 };

struct found {
	struct cw_dwarf_variable variable;
	size_t block; /* how deep its own lies */
};

/* Those of one function, or of one inlined call. */
struct gathering {
	struct cw_dwarf *dwarf;
	uint64_t pc;
	size_t block;
	bool is_in_abstract_copy;
	CW_VECTOR(struct found) found;
};

/* A constant has the form of a number, a block or a string. */
static void read_constant(struct cw_dwarf *dwarf, struct cw_dwarf *file, Dwarf_Attribute attribute,
			  struct cw_dwarf_variable *variable)
{
	enum { WIDEST_NUMBER = 16 };
	unsigned form = cw_dwarf_form(attribute);
	bool is_signed = form == DW_FORM_sdata || form == DW_FORM_implicit_const;
	Dwarf_Form_Data16 wide;
	Dwarf_Block *block;
	uint64_t number;
	char *text;

	if (form == DW_FORM_data16 && dwarf_formdata16(attribute, &wide, NULL) == DW_DLV_OK) {
		variable->constant = cw_arena_clone(&dwarf->arena, &wide, 1, sizeof wide);
		variable->constant_size = sizeof wide;
	} else if (cw_dwarf_number(attribute, &number)) {
		uint8_t bytes[WIDEST_NUMBER];

		memset(bytes, is_signed && (int64_t)number < 0 ? UINT8_MAX : 0, sizeof bytes);
		for (size_t i = 0; i < sizeof number; i++)
			bytes[i] = (uint8_t)(number >> 8 * i);
		variable->constant = cw_arena_clone(&dwarf->arena, bytes, 1, sizeof bytes);
		variable->constant_size = sizeof bytes;
		variable->is_number = true;
	} else if (dwarf_formblock(attribute, &block, NULL) == DW_DLV_OK) {
		variable->constant = block->bl_data;
		variable->constant_size = block->bl_len;
		dwarf_dealloc(file->debug, block, DW_DLA_BLOCK);
	} else if (dwarf_formstring(attribute, &text, NULL) == DW_DLV_OK) {
		variable->constant = (const uint8_t *)text;
		variable->constant_size = strlen(text) + 1;
	}
}

/* False if the entry says nothing of it. */
static bool read_whereabouts(const struct gathering *gathering, uint64_t offset, struct cw_dwarf_variable *variable)
{
	struct cw_dwarf *file = cw_dwarf_file_holding(gathering->dwarf, offset);
	CW_SCOPED_DIE Dwarf_Die entry = cw_dwarf_die_at(gathering->dwarf, offset);
	CW_SCOPED_ATTRIBUTE Dwarf_Attribute constant = cw_dwarf_attribute(entry, DW_AT_const_value);

	if (constant)
		read_constant(gathering->dwarf, file, constant, variable);
	return constant || cw_dwarf_expression(file, entry, DW_AT_location, gathering->pc, &variable->location);
}

/* A copy of a function has only what differs, and leaves the rest to the abstract one. False for one not worth showing.
 */
static bool read_variable(const struct gathering *gathering, struct cw_die die, struct cw_dwarf_variable *variable)
{
	bool is_placed = false, is_artificial = false;

	*variable = (struct cw_dwarf_variable){.is_argument = die.tag == DW_TAG_formal_parameter};
	for (int i = 0; i < MOST_ORIGINS; i++) {
		/* An `extern` in a function names a global. */
		if (die.is_declaration)
			return false;

		is_placed = is_placed || read_whereabouts(gathering, die.offset, variable);
		is_artificial |= die.is_artificial;
		variable->declaration = die.offset;
		variable->name = variable->name ? variable->name : die.name;
		variable->type = variable->type ? variable->type : die.type;
		variable->line = variable->line ? variable->line : die.line;
		if (!cw_dwarf_entry(gathering->dwarf, die.origin, &die))
			break;
	}
	return variable->name && (!is_artificial || strcmp(variable->name, "this") == 0);
}

/* Where a linker has merged abstract copies, the one that a variable names need not be its function's. */
static bool has_found(const struct gathering *gathering, const struct cw_dwarf_variable *variable)
{
	CW_EACH (found, &gathering->found) {
		bool looks_the_same = found->variable.line == variable->line && found->block >= gathering->block &&
				      strcmp(found->variable.name, variable->name) == 0;

		if (found->variable.declaration == variable->declaration ||
		    (gathering->is_in_abstract_copy && looks_the_same))
			return true;
	}
	return false;
}

static bool add_variable(void *context, const struct cw_die *die, unsigned depth)
{
	(void)depth;
	struct gathering *gathering = context;
	struct found found = {.block = gathering->block};
	bool is_variable = die->tag == DW_TAG_variable || die->tag == DW_TAG_formal_parameter;

	if (is_variable && gathering->found.count < MOST_VARIABLES && read_variable(gathering, *die, &found.variable) &&
	    !has_found(gathering, &found.variable))
		CW_PUSH(&gathering->found, found);
	return die->tag == DW_TAG_GNU_formal_parameter_pack;
}

/* Entries that declare come in the order of the source, which those of a copy need not. */
static int in_source_order(const void *a, const void *b)
{
	const struct found *left = a, *right = b;

	if (left->variable.is_argument != right->variable.is_argument)
		return left->variable.is_argument ? -1 : 1;
	if (left->block != right->block)
		return CW_ORDER(left->block, right->block);
	return CW_ORDER(left->variable.declaration, right->variable.declaration);
}

static struct cw_dwarf_variables keep_variables(struct gathering *gathering)
{
	size_t count = gathering->found.count;
	const struct found *found = gathering->found.items;
	struct cw_dwarf_variable *list = cw_arena_alloc(&gathering->dwarf->arena, count, sizeof *list);

	cw_sort(gathering->found.items, count, sizeof *found, in_source_order);
	for (size_t i = 0; i < count; i++) {
		list[i] = found[i].variable;
		for (size_t j = i + 1; j < count; j++)
			list[i].is_shadowed |=
				found[j].block > found[i].block && strcmp(found[j].variable.name, list[i].name) == 0;
	}

	CW_VECTOR_DEINIT(&gathering->found);
	return (struct cw_dwarf_variables){list, count};
}

/* `scopes` are a function or an inlined call, and then its blocks. */
static struct cw_dwarf_variables variables_of(struct cw_dwarf *dwarf, uint64_t pc, const uint64_t *scopes, size_t count)
{
	struct gathering gathering = {.dwarf = dwarf, .pc = pc};

	for (gathering.block = 0; gathering.block < count; gathering.block++)
		cw_dwarf_children(dwarf, scopes[gathering.block], add_variable, &gathering);

	/* A copy may leave out what was optimised away, or is static. */
	gathering.is_in_abstract_copy = true;
	for (gathering.block = 0; gathering.block < count; gathering.block++) {
		CW_SCOPED_DIE Dwarf_Die scope = cw_dwarf_die_at(dwarf, scopes[gathering.block]);

		cw_dwarf_children(dwarf, cw_dwarf_reference(dwarf, scope, DW_AT_abstract_origin), add_variable,
				  &gathering);
	}
	return keep_variables(&gathering);
}

const struct cw_dwarf_frame *cw_dwarf_frame(struct cw_dwarf *dwarf, uint64_t pc)
{
	struct cw_dwarf_frame *frame = cw_table_get(&dwarf->variables, pc + 1);

	if (frame)
		return frame;

	const struct cw_scopes *scopes = cw_dwarf_scopes(dwarf, pc);
	struct cw_dwarf_variables *functions = cw_arena_alloc(&dwarf->arena, scopes->count, sizeof *functions);
	frame = cw_arena_alloc(&dwarf->arena, 1, sizeof *frame);
	frame->functions = functions;

	for (size_t end = scopes->count, start = end; start-- > 0;) {
		CW_SCOPED_DIE Dwarf_Die scope = cw_dwarf_die_at(dwarf, scopes->entries[start]);

		if (!scope || cw_dwarf_tag(scope) == DW_TAG_lexical_block)
			continue;
		if (!start)
			cw_dwarf_expression(dwarf, scope, DW_AT_frame_base, pc, &frame->base);
		functions[frame->function_count++] = variables_of(dwarf, pc, scopes->entries + start, end - start);
		end = start;
	}

	cw_table_put(&dwarf->variables, pc + 1, frame);
	return frame;
}

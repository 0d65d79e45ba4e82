#include "native/locals/pieces.h"

#include <dwarf.h>

unsigned cw_standard_operation(unsigned operation)
{
	static const uint8_t pairs[][2] = {
		{DW_OP_GNU_entry_value, DW_OP_entry_value}, {DW_OP_GNU_implicit_pointer, DW_OP_implicit_pointer},
		{DW_OP_GNU_const_type, DW_OP_const_type},   {DW_OP_GNU_regval_type, DW_OP_regval_type},
		{DW_OP_GNU_deref_type, DW_OP_deref_type},   {DW_OP_GNU_convert, DW_OP_convert},
		{DW_OP_GNU_reinterpret, DW_OP_reinterpret}, {DW_OP_GNU_addr_index, DW_OP_addrx},
	};

	for (size_t i = 0; i < CW_COUNT(pairs); i++)
		if (pairs[i][0] == operation)
			return pairs[i][1];
	return operation;
}

/*
 * A letter for each operand (DWARF 5, 7.7.1): a digit for so many bytes, `a` for an address, `n` for an LEB128 number,
 * and `B` and `b` for a block after its length, as such a number or as one byte. NULL for an unknown operation.
 */
static const char *operands_of(unsigned operation)
{
	static const char *const operands[UINT8_MAX + 1] = {
		[DW_OP_addr] = "a",	     [DW_OP_const1u] = "1",
		[DW_OP_const1s] = "1",	     [DW_OP_const2u] = "2",
		[DW_OP_const2s] = "2",	     [DW_OP_const4u] = "4",
		[DW_OP_const4s] = "4",	     [DW_OP_const8u] = "8",
		[DW_OP_const8s] = "8",	     [DW_OP_constu] = "n",
		[DW_OP_consts] = "n",	     [DW_OP_pick] = "1",
		[DW_OP_plus_uconst] = "n",   [DW_OP_bra] = "2",
		[DW_OP_skip] = "2",	     [DW_OP_regx] = "n",
		[DW_OP_fbreg] = "n",	     [DW_OP_bregx] = "nn",
		[DW_OP_deref_size] = "1",    [DW_OP_nop] = "",
		[DW_OP_call_frame_cfa] = "", [DW_OP_implicit_value] = "B",
		[DW_OP_stack_value] = "",    [DW_OP_implicit_pointer] = "4n",
		[DW_OP_addrx] = "n",	     [DW_OP_entry_value] = "B",
		[DW_OP_const_type] = "nb",   [DW_OP_regval_type] = "nn",
		[DW_OP_deref_type] = "1n",   [DW_OP_convert] = "n",
		[DW_OP_reinterpret] = "n",   [DW_OP_GNU_parameter_ref] = "4",
		[DW_OP_GNU_uninit] = "",
	};

	if (operands[operation])
		return operands[operation];
	if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31)
		return "n";
	return operation >= DW_OP_deref && operation <= DW_OP_reg31 ? "" : NULL;
}

static void skip_operands(struct cw_pieces *pieces, unsigned operation)
{
	struct cw_byte_reader *code = &pieces->code;
	const char *operand = operands_of(cw_standard_operation(operation));

	code->has_failed |= !operand;
	for (; operand && *operand; operand++) {
		if (*operand == 'n')
			cw_bytes_leb128(code, false);
		else if (*operand == 'B')
			cw_bytes_take(code, cw_bytes_leb128(code, false));
		else if (*operand == 'b')
			cw_bytes_take(code, cw_bytes_number(code, 1));
		else
			cw_bytes_take(code, *operand == 'a' ? pieces->address_size : (unsigned)(*operand - '0'));
	}
}

struct cw_pieces cw_pieces_of(const struct cw_dwarf_expression *location, const struct cw_dump *dump)
{
	return (struct cw_pieces){location, {location->bytes, location->size}, dump->word_size};
}

bool cw_next_piece(struct cw_pieces *pieces, struct cw_piece *piece)
{
	struct cw_byte_reader *code = &pieces->code;
	uint64_t start = code->at;
	bool is_first = !pieces->has_begun;

	pieces->has_begun = true;
	*piece = (struct cw_piece){.expression = *pieces->location, .to = pieces->bits_so_far};

	while (cw_bytes_remain(code)) {
		uint64_t end = code->at;
		unsigned operation = cw_bytes_number(code, 1);

		if (operation != DW_OP_piece && operation != DW_OP_bit_piece) {
			skip_operands(pieces, operation);
			continue;
		}

		piece->expression.bytes += start;
		piece->expression.size = end - start;
		piece->count = cw_bytes_leb128(code, false) * (operation == DW_OP_piece ? 8 : 1);
		piece->from = operation == DW_OP_bit_piece ? cw_bytes_leb128(code, false) : 0;
		piece->expression.is_damaged |= code->has_failed;
		pieces->bits_so_far += piece->count;
		return true;
	}

	piece->is_whole = is_first;
	piece->expression.is_damaged |= code->has_failed;
	return is_first;
}

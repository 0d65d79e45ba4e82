/* Cutting a location into its pieces (DWARF 5, 2.6.1.2), without running it: one may be lost and the next be known. */
#ifndef CW_NATIVE_LOCALS_PIECES_H
#define CW_NATIVE_LOCALS_PIECES_H

#include "native/byte_reader.h"
#include "native/dwarf_variables.h"

struct cw_piece {
	struct cw_dwarf_expression expression;
	bool is_whole;
	uint64_t from, count,
		to; /* in bits: where it starts in its place, its size, and where it starts in the value */
};

struct cw_pieces {
	const struct cw_dwarf_expression *location;
	struct cw_byte_reader code;
	unsigned address_size;
	uint64_t bits_so_far;
	bool has_begun;
};

struct cw_pieces cw_pieces_of(const struct cw_dwarf_expression *location, const struct cw_dump *dump);
/* False after the last. There is always a first. */
bool cw_next_piece(struct cw_pieces *pieces, struct cw_piece *piece);

/* GNU had numbers of its own for the operations that DWARF 5 took over. */
unsigned cw_standard_operation(unsigned operation);

#endif

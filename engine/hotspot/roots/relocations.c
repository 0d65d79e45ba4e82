/*
 * On some processors, most constants of compiled code are in no table, but are operands of its instructions. The
 * method's relocations say of which: RelocIterator::next, in code/relocInfo.hpp. None of their format is exported.
 */
#include "hotspot/roots/scanner.h"

/* A relocation has 16 bits: from the top its type, the format of the operand, and the distance from the one before. */
enum { RELOCATION_SIZE = 2, RELOCATION_BITS = 16 };
enum { OOP_TYPE = 1, PREFIX_TYPE = 15 };

struct relocation {
	unsigned type, format, distance;
	bool has_data;
};

struct reader {
	struct cw_cursor cursor;
	unsigned type_bits, format_bits;
};

static struct cw_cursor find_relocations(const struct cw_hs *hs, struct cw_ptr blob, struct cw_fault *fault)
{
	enum { MOST_BYTES = 1 << 22, WORDS_FROM_CONTENT_TO_END = 3 };
	bool lie_apart = cw_hs_should_have(hs, "CodeBlob", "_mutable_data", CW_HS_FROM(25));
	uint64_t start = lie_apart ? cw_ptr_get(blob, "_mutable_data", fault)
				   : blob.addr + cw_ptr_get(blob, "_header_size", fault);

	/* JDK 11 to 21 have `_relocation_end` instead of a size, and do not export it (code/codeBlob.hpp). */
	uint64_t size;
	if (cw_ptr_has(blob, "_content_begin")) {
		struct cw_ptr content = cw_ptr_member(blob, "_content_begin");
		size = cw_ptr_word_at(content, WORDS_FROM_CONTENT_TO_END * (int64_t)hs->word, fault) - start;
	} else {
		size = cw_ptr_get(blob, "_relocation_size|_content_begin", fault);
	}
	return cw_cursor_at(hs->dump, start, cw_checked_count(size, MOST_BYTES, blob.addr, fault));
}

/* A prefix holds the data of the relocation that follows it, or else counts the numbers that do. */
static struct relocation next_relocation(struct reader *reader)
{
	unsigned below_type = RELOCATION_BITS - reader->type_bits;
	unsigned distance_bits = below_type - reader->format_bits;
	unsigned counts_numbers = 1U << (below_type - 1);

	unsigned bits = cw_cursor_uint(&reader->cursor, RELOCATION_SIZE);
	bool has_data = bits >> below_type == PREFIX_TYPE;
	if (has_data) {
		if (bits & counts_numbers)
			cw_cursor_skip(&reader->cursor, RELOCATION_SIZE * (bits & (counts_numbers - 1)));
		bits = cw_cursor_uint(&reader->cursor, RELOCATION_SIZE);
	}

	return (struct relocation){
		.type = bits >> below_type,
		.format = bits >> distance_bits & ((1U << reader->format_bits) - 1),
		.distance = bits & ((1U << distance_bits) - 1),
		.has_data = has_data,
	};
}

static void add_operand(const struct cw_hs *hs, uint64_t pc, unsigned format, cw_hs_constants *constants,
			struct cw_fault *fault)
{
	struct cw_hs_constant operand;

	if (hs->port->operands.locate(hs, pc, format, &operand))
		CW_PUSH(constants, operand);
	else if (cw_readable(hs->dump, pc, 1, fault))
		cw_fail(fault, CW_FAULT_UNSUPPORTED, pc, "an unknown instruction that holds a reference");
}

void cw_hs_list_operands(const struct cw_hs *hs, const struct cw_hs_blob *blob, cw_hs_constants *constants,
			 struct cw_fault *fault)
{
	if (!hs->port->operands.locate)
		return;

	/* The generational ZGC needed more of both (relocInfo.hpp). */
	bool has_wide_fields = cw_hs_release(hs, fault) >= 21;
	struct reader reader = {
		.cursor = find_relocations(hs, blob->header, fault),
		.type_bits = has_wide_fields ? 5 : 4,
		.format_bits =
			has_wide_fields ? hs->port->operands.format_bits_from_21 : hs->port->operands.format_bits,
	};

	uint64_t pc = cw_hs_part_of_blob(blob->header, "_content_begin", "_content_offset", fault);
	while (reader.cursor.at < reader.cursor.end && !cw_failed(&reader.cursor.fault) && !cw_failed(fault)) {
		struct relocation relocation = next_relocation(&reader);
		pc += relocation.distance;

		/* Its data would be an index into the table of constants (oop_Relocation::oop_is_immediate). */
		if (relocation.type == OOP_TYPE && !relocation.has_data)
			add_operand(hs, pc, relocation.format, constants, fault);
	}
	cw_fail_like(fault, &reader.cursor.fault);
}

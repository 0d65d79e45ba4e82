/* The small things that all of HotSpot is made of: handles, symbols, arrays and compressed numbers. */
#include "hotspot/hotspot.h"

uint64_t cw_hs_static(const struct cw_hs *hs, const char *type, const char *member, struct cw_fault *fault)
{
	return cw_ptr_value(cw_ptr_static(hs->types, type, member), fault);
}

bool cw_hs_is_new_node(struct cw_table *seen, uint64_t node, struct cw_fault *fault)
{
	return cw_table_visit(seen, node) || cw_fail(fault, CW_FAULT_CORRUPT, node, "the list loops");
}

/*
 * An OopHandle is a pointer to the slot (oops/oopHandle.hpp). One member after another became one, from JDK 11 to 16.
 */
uint64_t cw_hs_oop_slot(struct cw_ptr member, struct cw_fault *fault)
{
	bool is_oop = member.type && member.type->kind == CW_TYPE_REFERENCE;
	return is_oop ? member.addr : cw_ptr_value(member, fault);
}

uint64_t cw_hs_oop_at(const struct cw_hs *hs, uint64_t slot, struct cw_fault *fault)
{
	enum { UNCOMPRESSED = 8 };
	return slot ? cw_decode_reference(&hs->runtime->encoding, cw_read_word(hs->dump, slot, fault), UNCOMPRESSED)
		    : 0;
}

uint64_t cw_hs_oop(const struct cw_hs *hs, struct cw_ptr member, struct cw_fault *fault)
{
	return cw_hs_oop_at(hs, cw_hs_oop_slot(member, fault), fault);
}

/* A length of 16 bits, and that many bytes of modified UTF-8 (oops/symbol.hpp). */
char *cw_hs_symbol(const struct cw_hs *hs, uint64_t symbol, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_fault own = {0};
	uint64_t length = cw_read_uint(hs->dump, symbol + hs->symbol_length_at, 2, &own);

	if (cw_failed(&own)) {
		cw_fail_like(fault, &own);
		return NULL;
	}
	return cw_read_text(hs->dump, symbol + hs->symbol_body_at, length, arena, fault);
}

/* The entries are words, and follow the ConstantPool. JDK 8 tags some symbols (CPSlot, in oops/constantPool.hpp). */
char *cw_hs_pool_text(const struct cw_hs *hs, uint64_t pool, uint64_t index, struct cw_arena *arena,
		      struct cw_fault *fault)
{
	const uint64_t tag = 1;
	uint64_t entry = cw_read_word(hs->dump, pool + hs->pool_size + index * hs->word, fault);

	return cw_hs_symbol(hs, entry & ~tag, arena, fault);
}

/* An int for the length, then the elements as C++ aligns them (oops/array.hpp). */
struct cw_cursor cw_hs_array(const struct cw_hs *hs, uint64_t array, unsigned element_size, struct cw_fault *fault)
{
	enum { LENGTH_SIZE = 4, LONGEST = 1 << 22 };
	uint64_t length = array ? cw_read_uint(hs->dump, array, LENGTH_SIZE, fault) : 0;
	if (length > LONGEST)
		length = cw_fail(fault, CW_FAULT_CORRUPT, array, "an array of impossible length");

	unsigned alignment = CW_MIN(element_size, hs->word);
	return cw_cursor_at(hs->dump, array + CW_MAX(LENGTH_SIZE, alignment), length * element_size);
}

/*
 * UNSIGNED5, in code/compressedStream.cpp and later utilities/unsigned5.hpp: each byte counts 64 times as much as the
 * one before, and a low one is the last. From JDK 20 on no byte is 0, so each is one higher.
 */
uint32_t cw_hs_stream_number(const struct cw_hs *hs, struct cw_cursor *cursor)
{
	enum { MOST_BYTES = 5, BITS_PER_BYTE = 6, LOWEST_WITH_MORE = 192 };
	uint32_t value = 0;

	for (unsigned i = 0; i < MOST_BYTES; i++) {
		uint32_t byte = cw_cursor_uint(cursor, 1);
		if (byte < hs->stream_bias)
			return cw_fail(&cursor->fault, CW_FAULT_CORRUPT, cursor->at,
				       "a zero byte in a compressed number");

		value += (byte - hs->stream_bias) << BITS_PER_BYTE * i;
		if (byte < LOWEST_WITH_MORE)
			break;
	}
	return value;
}

/* The sign is the lowest bit (UNSIGNED5::decode_sign). */
int32_t cw_hs_stream_signed(const struct cw_hs *hs, struct cw_cursor *cursor)
{
	uint32_t value = cw_hs_stream_number(hs, cursor);
	return (int32_t)(value >> 1 ^ -(value & 1));
}

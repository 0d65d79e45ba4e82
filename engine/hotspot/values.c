/* The small things that all of HotSpot is made of: handles, symbols, arrays and compressed numbers. */
#include "hotspot/hotspot.h"

uint64_t cw_hs_static(const struct cw_hs *hs, const char *type, const char *member, struct cw_fault *fault)
{
	return cw_ptr_value(cw_ptr_static(hs->types, type, member), fault);
}

bool cw_hs_has_handles(const struct cw_hs *hs)
{
	return cw_member_find(hs->types, "OopHandle", "_obj").field;
}

uint64_t cw_hs_oop_slot(struct cw_ptr member, struct cw_fault *fault)
{
	return member.type && member.type->kind == CW_TYPE_REFERENCE ? member.addr : cw_ptr_value(member, fault);
}

uint64_t cw_hs_oop_at(const struct cw_hs *hs, uint64_t slot, struct cw_fault *fault)
{
	return slot ? cw_decode_reference(&hs->runtime->encoding, cw_read_word(hs->dump, slot, fault), 8) : 0;
}

uint64_t cw_hs_oop(const struct cw_hs *hs, struct cw_ptr member, struct cw_fault *fault)
{
	return cw_hs_oop_at(hs, cw_hs_oop_slot(member, fault), fault);
}

char *cw_hs_symbol(const struct cw_hs *hs, uint64_t symbol, struct cw_arena *arena, struct cw_fault *fault)
{
	struct cw_fault own = {0};
	uint64_t length = cw_read_uint(hs->dump, symbol + hs->symbol_length_at, 2, &own);
	if (cw_failed(&own))
		return cw_fail_like(fault, &own), NULL;
	return cw_read_text(hs->dump, symbol + hs->symbol_body_at, length, arena, fault);
}

char *cw_hs_pool_text(const struct cw_hs *hs, uint64_t pool, uint64_t index, struct cw_arena *arena,
		      struct cw_fault *fault)
{
	return cw_hs_symbol(hs, cw_read_word(hs->dump, pool + hs->pool_size + index * hs->word, fault) & ~UINT64_C(1),
			    arena, fault);
}

struct cw_cursor cw_hs_array(const struct cw_hs *hs, uint64_t array, unsigned element_size, struct cw_fault *fault)
{
	enum { LONGEST = 1 << 22 };
	uint64_t length = array ? cw_read_uint(hs->dump, array, 4, fault) : 0;
	if (length > LONGEST)
		length = cw_fail(fault, CW_FAULT_CORRUPT, array, "an array of impossible length");
	return cw_cursor_at(hs->dump, array + CW_MAX(4, CW_MIN(element_size, hs->word)), length * element_size);
}

uint32_t cw_hs_stream_number(const struct cw_hs *hs, struct cw_cursor *cursor)
{
	enum { MOST_BYTES = 5, LAST_BELOW = 192 };
	uint32_t value = 0;
	for (unsigned i = 0; i < MOST_BYTES; i++) {
		uint32_t byte = cw_cursor_uint(cursor, 1);
		if (byte < hs->stream_bias)
			return cw_fail(&cursor->fault, CW_FAULT_CORRUPT, cursor->at,
				       "a zero byte in a compressed number");
		value += (byte - hs->stream_bias) << 6 * i;
		if (byte < LAST_BELOW)
			break;
	}
	return value;
}

int32_t cw_hs_stream_signed(const struct cw_hs *hs, struct cw_cursor *cursor)
{
	uint32_t value = cw_hs_stream_number(hs, cursor);
	return (int32_t)(value >> 1 ^ -(value & 1));
}

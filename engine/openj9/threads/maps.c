/*
 * A compiled method's maps and inlined calls, as compiler/runtime/MethodMetaData.c reads them (jitGetMapsFromPC).
 *
 * After the J9JITStackAtlas and one set of slot bits come the maps, unaligned, in the order of the code:
 *
 *	2 or 4 bytes	the offset in the code from which it applies
 *	4		the place, a TR_ByteCodeInfo. If its _doNotProfile is set, the map ends here, and the bits
 *			of the last full map still hold.
 *	4		which registers have been saved
 *	4		register bits
 *	1 + n		registers that point into arrays, if a certain register bit is set
 *	slot_bytes	slot bits
 *	slot_bytes	slots that are locked, if the top slot bit is set
 */
#include "openj9/threads/compiled.h"

enum { PLACE_SIZE = 4, SAVED_REGISTERS_SIZE = 4, REGISTER_BITS_SIZE = 4 };

static unsigned code_offset_size(const struct cw_j9 *j9, struct cw_ptr metadata, struct cw_fault *fault)
{
	uint64_t flags = cw_ptr_get(metadata, "flags", fault);
	if (flags & cw_j9_flag(j9, "JIT_METADATA_FLAGS_USED_FOR_SIZE"))
		return flags & cw_j9_flag(j9, "JIT_METADATA_GC_MAP_32_BIT_OFFSETS") ? 4 : 2;

	uint64_t code_size = cw_ptr_get(metadata, "endPC", fault) - cw_ptr_get(metadata, "startPC", fault);
	return code_size >= UINT16_MAX ? 4 : 2;
}

/* jitWalkRegisterMap in codert_vm/jswalk.c. */
static uint32_t by_register_number(const struct cw_j9_port *port, uint32_t bits)
{
	if (!port->maps_count_down)
		return bits;

	uint32_t turned = 0;
	for (unsigned i = 0; i < port->register_count; i++)
		turned = turned << 1 | (bits >> i & 1);
	return turned;
}

/* Reads what follows the place in a full map. */
static void read_bits(const struct cw_j9_port *port, struct cw_cursor *cursor, bool may_point_into_arrays,
		      struct cw_j9_stack_map *map)
{
	enum { HAS_LOCKED_SLOTS = 0x80 };

	cw_cursor_skip(cursor, SAVED_REGISTERS_SIZE);
	uint32_t bits = cw_cursor_uint(cursor, REGISTER_BITS_SIZE);
	map->register_bits = by_register_number(port, bits & ~port->map_points_into_arrays);
	if (may_point_into_arrays && bits & port->map_points_into_arrays)
		cw_cursor_skip(cursor, cw_cursor_uint(cursor, 1));

	map->slot_bits = cursor->at;
	if (!map->slot_bytes)
		return;
	cw_cursor_skip(cursor, map->slot_bytes - 1);
	uint64_t last_byte = cw_cursor_uint(cursor, 1);
	if (last_byte & HAS_LOCKED_SLOTS)
		cw_cursor_skip(cursor, map->slot_bytes);
}

struct cw_j9_stack_map cw_j9_stack_map_at(const struct cw_j9 *j9, struct cw_ptr metadata, uint64_t pc,
					  struct cw_fault *fault)
{
	struct cw_j9_stack_map map = {.atlas = cw_ptr_cast(cw_ptr_follow(metadata, "gcStackAtlas"), "J9JITStackAtlas")};
	const struct cw_j9_port *port = cw_j9_port_of(j9->dump);
	if (!port)
		cw_fail(fault, CW_FAULT_UNSUPPORTED, pc, "compiled frames on this processor");
	if (!port || !cw_ptr_address(map.atlas, fault))
		return map;

	map.slot_bytes = (uint16_t)cw_ptr_get(map.atlas, "numberOfMapBytes", fault);
	uint64_t count = (uint16_t)cw_ptr_get(map.atlas, "numberOfMaps", fault);
	uint64_t wanted_offset = pc - 1 - cw_ptr_get(metadata, "startPC", fault);
	unsigned offset_size = code_offset_size(j9, metadata, fault);
	bool may_point_into_arrays = cw_ptr_get(map.atlas, "internalPointerMap", fault);
	struct cw_member is_place_only = cw_member_find(j9->types, "TR_ByteCodeInfo", "_doNotProfile");

	struct cw_cursor cursor = cw_cursor_at(j9->dump, cw_ptr_add(map.atlas, 1).addr + map.slot_bytes, UINT32_MAX);
	for (uint64_t i = 0; i < count && !cw_failed(&cursor.fault); i++) {
		uint64_t start = cursor.at;
		uint64_t applies_from = cw_cursor_uint(&cursor, offset_size);
		if (applies_from > wanted_offset)
			break;

		map.place = cursor.at;
		cw_cursor_skip(&cursor, PLACE_SIZE);
		if (cw_member_get(is_place_only, map.place, &cursor.fault))
			continue;

		map.full_map = start;
		read_bits(port, &cursor, may_point_into_arrays, &map);
	}
	cw_fail_like(fault, &cursor.fault);
	return map;
}

static struct cw_ptr first_inlined_call(const struct cw_j9_compiled_frame *frame)
{
	return cw_ptr_cast(cw_ptr_follow(frame->metadata, "inlinedCalls"), "TR_InlinedCallSite");
}

/* Each is followed by a set of slot bits, for the monitors that it holds (getInlinedCallSiteArrayElement). */
static uint64_t inlined_call_size(const struct cw_j9_compiled_frame *frame, struct cw_ptr first)
{
	return cw_ptr_target_size(first) + frame->map.slot_bytes;
}

struct cw_ptr cw_j9_inlined_call(const struct cw_j9_compiled_frame *frame, uint64_t index)
{
	struct cw_ptr first = first_inlined_call(frame);

	return cw_ptr_add_bytes(first, (int64_t)(index * inlined_call_size(frame, first)));
}

/* They reach up to the atlas (getNumInlinedCallSites). */
uint64_t cw_j9_inlined_call_count(const struct cw_j9_compiled_frame *frame, struct cw_fault *fault)
{
	struct cw_ptr first = first_inlined_call(frame);
	uint64_t size = inlined_call_size(frame, first);
	if (!cw_ptr_address(first, fault) || !frame->map.atlas.addr || !size)
		return 0;

	return cw_checked_count((frame->map.atlas.addr - first.addr) / size, UINT16_MAX, first.addr, fault);
}

/* isUnloadedInlinedMethod. Only a frame with a map has inlined calls, so its processor is known. */
uint64_t cw_j9_inlined_method(const struct cw_j9 *j9, struct cw_ptr call, struct cw_fault *fault)
{
	uint64_t unloaded = cw_j9_port_of(j9->dump)->unloaded_bits;
	uint64_t method = cw_ptr_word_at(cw_ptr_member(call, "_methodInfo"), 0, fault);

	return (method & unloaded) == unloaded ? 0 : method;
}

/* The tables that go with compiled code: where its scopes are, and its oop maps. */
#include "hotspot/threads/code.h"

enum { MOST_PLACES = 1 << 20, LONGEST_STREAM = 1 << 20 };

/* Up to JDK 22, all sections follow the code, in the order that code/nmethod.hpp lists them. */
static struct cw_hs_scopes sections_in_blob(struct cw_ptr nmethod, struct cw_fault *fault)
{
	uint64_t metadata = nmethod.addr + cw_ptr_get(nmethod, "_metadata_offset", fault);

	return (struct cw_hs_scopes){
		.places = nmethod.addr + cw_ptr_get(nmethod, "_scopes_pcs_offset", fault),
		.places_end = nmethod.addr + cw_ptr_get(nmethod, "_dependencies_offset", fault),
		.data = cw_hs_part_of_blob(nmethod, "_scopes_data_begin", "_scopes_data_offset", fault),
		.metadata = metadata,
		.oops = nmethod.addr + cw_ptr_get(nmethod, "_oops_offset", fault),
		.oops_end = metadata,
	};
}

/* Later the scopes moved out to the C heap, and by JDK 25 the metadata too: see nmethod::metadata_begin. */
static struct cw_hs_scopes sections_apart(const struct cw_hs *hs, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	struct cw_ptr nmethod = blob->header;
	uint64_t immutable = cw_ptr_get(nmethod, "_immutable_data", fault);
	uint64_t data = immutable + cw_ptr_get(nmethod, "_scopes_data_offset", fault);
	struct cw_hs_scopes scopes = {
		.places = immutable + cw_ptr_get(nmethod, "_scopes_pcs_offset", fault),
		.places_end = data,
		.data = data,
		.oops = nmethod.addr + cw_ptr_get(nmethod, "_data_offset", fault),
	};

	if (cw_hs_should_have(hs, "CodeBlob", "_mutable_data", CW_HS_FROM(25))) {
		scopes.metadata =
			cw_ptr_get(nmethod, "_mutable_data", fault) + cw_ptr_get(nmethod, "_relocation_size", fault);
		scopes.oops_end = blob->end;
	} else {
		scopes.metadata = scopes.oops + cw_ptr_get(nmethod, "_metadata_offset", fault);
		scopes.oops_end = scopes.metadata;
	}
	return scopes;
}

struct cw_hs_scopes cw_hs_scopes_of(const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	if (cw_hs_should_have(blob->hs, "nmethod", "_immutable_data", CW_HS_FROM(23)))
		return sections_apart(blob->hs, blob, fault);
	return sections_in_blob(blob->header, fault);
}

/* PcDescs are sorted by their offsets in the code (code/pcDesc.hpp). */
struct cw_hs_place cw_hs_place_at(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc,
				  bool must_be_exact, struct cw_fault *fault)
{
	struct cw_hs_scopes scopes = cw_hs_scopes_of(blob, fault);
	struct cw_member pc_offset = cw_member_find(hs->types, "PcDesc", "_pc_offset");
	uint64_t size = CW_MAX(cw_types_size_of(hs->types, "PcDesc", fault), 1);
	uint64_t count =
		cw_checked_count((scopes.places_end - scopes.places) / size, MOST_PLACES, blob->header.addr, fault);

	int64_t wanted = (int64_t)(pc - blob->code);
	uint64_t low = 0;
	for (uint64_t high = count; low < high;) {
		uint64_t middle = low + (high - low) / 2;
		if ((int64_t)cw_member_get(pc_offset, scopes.places + middle * size, fault) < wanted)
			low = middle + 1;
		else
			high = middle;
	}

	struct cw_ptr found = cw_hs_ptr(hs, "PcDesc", scopes.places + low * size);
	if (low == count || (must_be_exact && (int64_t)cw_member_get(pc_offset, found.addr, fault) != wanted))
		return (struct cw_hs_place){0};
	return (struct cw_hs_place){.scope = cw_ptr_get(found, "_scope_decode_offset", fault),
				    .objects = cw_ptr_get(found, "_obj_decode_offset", fault)};
}

/* A map's entries, as a stream of compressed numbers (compiler/oopMap.hpp). */
struct packed_map {
	bool exists;
	uint64_t stream, count;
};

/* JDK 8's OopMapSet has a row of pointers to maps. */
static struct packed_map find_growable_map(const struct cw_hs *hs, struct cw_ptr set, uint64_t pc_offset,
					   struct cw_fault *fault)
{
	uint64_t count = cw_ptr_count(set, "_om_count", MOST_PLACES, fault);
	struct cw_ptr row = cw_ptr_follow(set, "_om_data");

	for (uint64_t i = 0; i < count && !cw_failed(fault); i++) {
		struct cw_ptr map = cw_ptr_cast(cw_ptr_pointer_at(row, (int64_t)(i * hs->word)), "OopMap");
		if (cw_ptr_get(map, "_pc_offset", fault) == pc_offset)
			return (struct packed_map){.exists = true,
						   .stream = cw_ptr_get(map, "_omv_data", fault),
						   .count = cw_ptr_count(map, "_omv_count", LONGEST_STREAM, fault)};
	}
	return (struct packed_map){0};
}

/* An ImmutableOopMapSet is followed by a pair of offsets for each pc, and those by the maps, each with its stream. */
static struct packed_map find_immutable_map(const struct cw_hs *hs, struct cw_ptr set, uint64_t pc_offset,
					    struct cw_fault *fault)
{
	int64_t count = (int64_t)cw_ptr_count(set, "_count", MOST_PLACES, fault);
	struct cw_ptr pairs = cw_ptr_cast(cw_ptr_add(set, 1), "ImmutableOopMapPair");

	for (int64_t i = 0; i < count && !cw_failed(fault); i++) {
		struct cw_ptr pair = cw_ptr_add(pairs, i);
		if (cw_ptr_get(pair, "_pc_offset", fault) != pc_offset)
			continue;

		uint64_t maps = cw_ptr_add(pairs, count).addr;
		struct cw_ptr map = cw_hs_ptr(hs, "ImmutableOopMap", maps + cw_ptr_get(pair, "_oopmap_offset", fault));
		return (struct packed_map){.exists = true,
					   .stream = cw_ptr_add(map, 1).addr,
					   .count = cw_ptr_count(map, "_count", LONGEST_STREAM, fault)};
	}
	return (struct packed_map){0};
}

static struct packed_map find_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc,
				  struct cw_fault *fault)
{
	struct cw_ptr set = cw_ptr_follow(blob->header, "_oop_maps");

	if (!cw_ptr_address(set, fault))
		return (struct packed_map){0};

	/* JDK 11 still exports the older type too, so it is the blob's own pointer that tells. */
	if (strcmp(cw_ptr_type_name(set), "OopMapSet") == 0)
		return find_growable_map(hs, set, pc - blob->code, fault);
	return find_immutable_map(hs, set, pc - blob->code, fault);
}

bool cw_hs_has_oop_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc)
{
	struct cw_fault fault = {0};
	return find_map(hs, blob, pc, &fault).exists && !cw_failed(&fault);
}

/* See OopMapValue::read_from: a kind and a place in one number, and for two of the kinds a second place. */
bool cw_hs_read_oop_map(const struct cw_hs *hs, const struct cw_hs_blob *blob, uint64_t pc, cw_hs_oop_map *map,
			struct cw_fault *fault)
{
	unsigned kind_bits = cw_types_constant(hs->types, "OopMapValue::type_bits", fault) & 15;
	uint64_t oop = cw_types_constant(hs->types, "OopMapValue::oop_value", fault);
	uint64_t narrow_oop = cw_types_constant(hs->types, "OopMapValue::narrowoop_value", fault);
	uint64_t saved = cw_types_constant(hs->types, "OopMapValue::callee_saved_value", fault);
	uint64_t derived = cw_types_constant(hs->types, "OopMapValue::derived_oop_value", fault);

	struct packed_map packed = find_map(hs, blob, pc, fault);
	struct cw_cursor stream = cw_cursor_at(hs->dump, packed.stream, LONGEST_STREAM);
	for (uint64_t i = 0; i < packed.count && !cw_failed(&stream.fault); i++) {
		uint32_t number = cw_hs_stream_number(hs, &stream);
		uint32_t kind = number & ((1U << kind_bits) - 1);
		struct cw_hs_map_entry entry = {.kind = CW_HS_OTHER, .place = number >> kind_bits};

		if (kind == saved || kind == derived)
			entry.saved_register = cw_hs_stream_number(hs, &stream);
		if (kind == oop)
			entry.kind = CW_HS_OOP;
		else if (kind == narrow_oop)
			entry.kind = CW_HS_NARROW_OOP;
		else if (kind == saved)
			entry.kind = CW_HS_SAVED;
		CW_PUSH(map, entry);
	}

	cw_fail_like(fault, &stream.fault);
	return packed.exists;
}

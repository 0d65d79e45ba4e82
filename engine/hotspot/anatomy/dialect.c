/* The bytecode as linking and the interpreter rewrite it (interpreter/rewriter.cpp and bytecodes.hpp). */
#include "hotspot/anatomy/anatomy.h"

/* From JDK 21 on, each kind of member in turn got an array of entries of its own (oops/cpCache.hpp). */
struct entry_kind {
	const char *array, *type;
	struct cw_hs_releases releases;
};

static const struct entry_kind *entry_kind_for(uint8_t opcode)
{
	static const struct entry_kind call_sites = {"_resolved_indy_entries", "ResolvedIndyEntry", {21, CW_HS_NEWEST}};
	static const struct entry_kind fields = {"_resolved_field_entries", "ResolvedFieldEntry", {22, CW_HS_NEWEST}};
	static const struct entry_kind methods = {
		"_resolved_method_entries", "ResolvedMethodEntry", {22, CW_HS_NEWEST}};

	if (opcode == CW_OP_INVOKEDYNAMIC)
		return &call_sites;
	return opcode <= CW_OP_PUTFIELD ? &fields : &methods;
}

/* The index in the pool that an entry of the cache remembers. */
static uint64_t index_in_entry(const struct cw_hs *hs, struct cw_ptr cache, uint8_t opcode, int64_t entry,
			       struct cw_fault *fault)
{
	const struct entry_kind *kind = entry_kind_for(opcode);

	if (cw_hs_should_have(hs, "ConstantPoolCache", kind->array, kind->releases)) {
		struct cw_ptr first = cw_ptr_member(cw_ptr_follow(cache, kind->array), "_data[0]");
		return cw_ptr_get(cw_ptr_add(cw_ptr_cast(first, kind->type), entry), "_cpool_index", fault);
	}

	uint64_t header_size = cw_types_size_of(hs->types, "ConstantPoolCache", fault);
	struct cw_ptr first = cw_hs_ptr(hs, "ConstantPoolCacheEntry", cache.addr + header_size);
	return cw_ptr_get(cw_ptr_add(first, entry), "_indices", fault) & UINT16_MAX;
}

/*
 * Rewritten operands are in the machine's byte order. Some releases invert a call site's
 * (Rewriter::rewrite_invokedynamic).
 */
static uint64_t index_of_member(const struct cw_hs *hs, struct cw_ptr cache, uint8_t opcode, struct cw_cursor *operand)
{
	int32_t entry = (int32_t)cw_cursor_uint(operand, opcode == CW_OP_INVOKEDYNAMIC ? 4 : 2);
	return index_in_entry(hs, cache, opcode, entry < 0 ? ~entry : entry, &operand->fault);
}

/*
 * An `ldc` of an object indexes the resolved references, and a map leads back to the pool
 * (Rewriter::maybe_rewrite_ldc).
 */
static uint64_t index_of_object(const struct cw_hs *hs, struct cw_ptr pool, uint64_t reference, struct cw_fault *fault)
{
	struct cw_ptr owner = cw_ptr_has(pool, "_reference_map") ? pool : cw_ptr_follow(pool, "_cache");
	struct cw_cursor map = cw_hs_array(hs, cw_ptr_get(owner, "_reference_map", fault), 2, fault);

	return cw_read_uint(hs->dump, map.at + 2 * reference, 2, fault);
}

/* The index in the pool that the class file had as this instruction's operand. */
static uint64_t original_operand(const struct cw_hs *hs, struct cw_ptr pool, const struct cw_instruction *instruction,
				 struct cw_cursor *operand)
{
	uint8_t opcode = instruction->opcode;
	unsigned size = opcode == CW_OP_LDC ? 1 : 2;
	if (opcode <= CW_OP_LDC_W && instruction->rewritten)
		return index_of_object(hs, pool, cw_cursor_uint(operand, size), &operand->fault);

	/* A class has no cache until it is linked. */
	struct cw_ptr cache = cw_ptr_follow(pool, "_cache");
	bool names_a_member = opcode >= CW_OP_GETSTATIC && opcode <= CW_OP_INVOKEDYNAMIC;
	if (names_a_member && cw_ptr_address(cache, &operand->fault))
		return index_of_member(hs, cache, opcode, operand);
	return cw_cursor_big_endian(operand, size);
}

static void resolve(struct cw_runtime *runtime, const struct cw_method *method, struct cw_instruction *instruction,
		    struct cw_arena *arena)
{
	const struct cw_hs *hs = runtime->vm;
	uint64_t addr = method->code + instruction->pc;
	struct cw_ptr pool = cw_ptr_follow(cw_hs_ptr(hs, "Method", method->addr), "_constMethod->_constants");

	struct cw_cursor operand = cw_cursor_at(hs->dump, addr + 1, 4);
	uint64_t index = original_operand(hs, pool, instruction, &operand);
	cw_fail_like(&instruction->fault, &operand.fault);
	if (!cw_ptr_check(pool, &instruction->fault))
		return;

	instruction->index = index;
	if (!cw_hs_constant(hs, pool.addr, index, instruction, arena))
		cw_fail(&instruction->fault, CW_FAULT_CORRUPT, addr, "an operand that names no constant");
}

/*
 * With value classes, in JDK 28, came fast_vgetfield and fast_vputfield. Each follows the form for references, and is
 * taken for it here. The opcodes are not exported, but a flag of flattened fields is.
 */
static uint8_t renumber(struct cw_runtime *runtime, uint8_t raw)
{
	enum { FAST_VGETFIELD = 204, FAST_VPUTFIELD = 213 };
	int64_t unused;

	if (!cw_types_find_constant(runtime->types, "FieldInfo::FieldFlags::_ff_flat", &unused))
		return raw;
	return raw - (raw >= FAST_VGETFIELD) - (raw >= FAST_VPUTFIELD);
}

/* A fused instruction replaces only the first opcode of its pair, so the second is still there to be read. */
const struct cw_dialect cw_hs_dialect = {
	.keeps_dead_locals = true,
	.rewrites = {[203] = {"fast_agetfield", CW_OP_GETFIELD},
		     {"fast_bgetfield", CW_OP_GETFIELD},
		     {"fast_cgetfield", CW_OP_GETFIELD},
		     {"fast_dgetfield", CW_OP_GETFIELD},
		     {"fast_fgetfield", CW_OP_GETFIELD},
		     {"fast_igetfield", CW_OP_GETFIELD},
		     {"fast_lgetfield", CW_OP_GETFIELD},
		     {"fast_sgetfield", CW_OP_GETFIELD},
		     {"fast_aputfield", CW_OP_PUTFIELD},
		     {"fast_bputfield", CW_OP_PUTFIELD},
		     {"fast_zputfield", CW_OP_PUTFIELD},
		     {"fast_cputfield", CW_OP_PUTFIELD},
		     {"fast_dputfield", CW_OP_PUTFIELD},
		     {"fast_fputfield", CW_OP_PUTFIELD},
		     {"fast_iputfield", CW_OP_PUTFIELD},
		     {"fast_lputfield", CW_OP_PUTFIELD},
		     {"fast_sputfield", CW_OP_PUTFIELD},
		     {"fast_aload_0", CW_OP_ALOAD_0},
		     {"fast_iaccess_0", CW_OP_ALOAD_0},
		     {"fast_aaccess_0", CW_OP_ALOAD_0},
		     {"fast_faccess_0", CW_OP_ALOAD_0},
		     {"fast_iload", CW_OP_ILOAD},
		     {"fast_iload2", CW_OP_ILOAD},
		     {"fast_icaload", CW_OP_ILOAD},
		     {"fast_invokevfinal", CW_OP_INVOKEVIRTUAL},
		     {"fast_linearswitch", CW_OP_LOOKUPSWITCH},
		     {"fast_binaryswitch", CW_OP_LOOKUPSWITCH},
		     {"fast_aldc", CW_OP_LDC},
		     {"fast_aldc_w", CW_OP_LDC_W},
		     {"return_register_finalizer", CW_OP_RETURN},
		     {"invokehandle", CW_OP_INVOKEVIRTUAL},
		     {"nofast_getfield", CW_OP_GETFIELD},
		     {"nofast_putfield", CW_OP_PUTFIELD},
		     {"nofast_aload_0", CW_OP_ALOAD_0},
		     {"nofast_iload", CW_OP_ILOAD}},
	.renumber = renumber,
	.resolve = resolve,
};

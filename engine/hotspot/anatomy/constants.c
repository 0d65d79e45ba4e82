/* The constant pool, and the rewritten bytecode that refers to it. */
#include "hotspot/anatomy/anatomy.h"

/* The class file's tags, and then the VM's own, which JDK 8 does not export. */
enum tag {
	UTF8 = 1,
	INTEGER = 3,
	FLOAT,
	LONG,
	DOUBLE,
	CLASS,
	STRING,
	FIELD,
	METHOD,
	INTERFACE_METHOD,
	NAME_AND_TYPE,
	METHOD_HANDLE = 15,
	METHOD_TYPE,
	DYNAMIC,
	INVOKE_DYNAMIC,
	UNRESOLVED_CLASS = 100,
	FAILED_CLASS = 103,
	FAILED_METHOD_HANDLE,
	FAILED_METHOD_TYPE,
	FAILED_DYNAMIC
};

struct pool {
	const struct cw_hs *hs;
	struct cw_ptr header;
	struct cw_arena *arena;
	struct cw_fault *fault;
};

static uint64_t entry_of(const struct pool *pool, uint64_t index, unsigned size)
{
	return cw_read_uint(pool->hs->dump, pool->header.addr + pool->hs->pool_size + index * pool->hs->word, size,
			    pool->fault);
}

static enum tag tag_of(const struct pool *pool, uint64_t index)
{
	struct cw_cursor tags = cw_hs_array(pool->hs, cw_ptr_get(pool->header, "_tags", pool->fault), 1, pool->fault);
	cw_cursor_skip(&tags, index);
	enum tag tag = cw_cursor_uint(&tags, 1);
	cw_fail_like(pool->fault, &tags.fault);
	return tag == UNRESOLVED_CLASS || tag == FAILED_CLASS	      ? UNRESOLVED_CLASS
	       : tag >= FAILED_METHOD_HANDLE && tag <= FAILED_DYNAMIC ? tag - FAILED_METHOD_HANDLE + METHOD_HANDLE
								      : tag;
}

static const char *text_of(const struct pool *pool, uint64_t index)
{
	return cw_hs_pool_text(pool->hs, pool->header.addr, index, pool->arena, pool->fault);
}

static const char *class_name(const struct pool *pool, uint64_t index)
{
	if (cw_ptr_has(pool->header, "_resolved_klasses"))
		return text_of(pool, entry_of(pool, index, 4) >> 16);
	uint64_t entry = entry_of(pool, index, pool->hs->word);
	return entry & 1 || tag_of(pool, index) != CLASS
		       ? text_of(pool, index)
		       : cw_hs_symbol(pool->hs, cw_ptr_get(cw_hs_ptr(pool->hs, "Klass", entry), "_name", pool->fault),
				      pool->arena, pool->fault);
}

static void set_member(const struct pool *pool, const char *owner, uint64_t name_and_type, struct cw_instruction *into)
{
	uint64_t pair = entry_of(pool, name_and_type, 4);
	cw_instruction_set_member(into, owner, text_of(pool, pair & UINT16_MAX), text_of(pool, pair >> 16),
				  pool->arena);
}

const char *cw_hs_constant(const struct cw_hs *hs, uint64_t pool_addr, uint64_t index, struct cw_instruction *into,
			   struct cw_arena *arena)
{
	static const char *const kinds[] = {[UTF8] = "Utf8", [INTEGER] = "Integer",
					    "Float",	     "Long",
					    "Double",	     "Class",
					    "String",	     "Fieldref",
					    "Methodref",     "InterfaceMethodref",
					    "NameAndType",   [METHOD_HANDLE] = "MethodHandle",
					    "MethodType",    "Dynamic",
					    "InvokeDynamic"};
	struct pool pool = {hs, cw_hs_ptr(hs, "ConstantPool", pool_addr), arena, &into->fault};
	enum tag tag = tag_of(&pool, index);
	uint64_t pair = entry_of(&pool, index, 4);
	tag = tag == UNRESOLVED_CLASS ? CLASS : tag;
	if (tag == METHOD_HANDLE)
		pair = entry_of(&pool, pair >> 16, 4);
	if (tag >= INTEGER && tag <= DOUBLE)
		cw_instruction_set_number(into, (const char *[]){"I", "F", "J", "D"}[tag - INTEGER],
					  entry_of(&pool, index, tag >= LONG ? 8 : 4), arena);
	else if (tag == UTF8 || tag == STRING || tag == METHOD_TYPE)
		cw_instruction_set_string(into,
					  tag == STRING && entry_of(&pool, index, hs->word) <= 1
						  ? ""
						  : text_of(&pool, tag == METHOD_TYPE ? pair : index),
					  arena);
	else if (tag == CLASS)
		cw_instruction_set_class(into, class_name(&pool, index), arena);
	else if ((tag >= FIELD && tag <= INTERFACE_METHOD) || tag == METHOD_HANDLE)
		set_member(&pool, class_name(&pool, pair & UINT16_MAX), pair >> 16, into);
	else if (tag == NAME_AND_TYPE || tag == DYNAMIC || tag == INVOKE_DYNAMIC)
		set_member(&pool, NULL, tag == NAME_AND_TYPE ? index : pair >> 16, into);
	else
		return "unused";
	if (tag == METHOD_HANDLE)
		into->descriptor = "L";
	return kinds[tag];
}

/* Linking replaces an operand's index in the pool by one in the cache, which remembers the first. */
static uint64_t index_behind(const struct cw_hs *hs, struct cw_ptr cache, uint64_t index, uint8_t opcode,
			     struct cw_fault *fault)
{
	bool is_site = opcode == CW_OP_INVOKEDYNAMIC, is_field = opcode <= CW_OP_PUTFIELD;
	const char *member = is_site	? "_resolved_indy_entries"
			     : is_field ? "_resolved_field_entries"
					: "_resolved_method_entries";
	if (!cw_ptr_has(cache, member)) {
		struct cw_ptr entries = cw_ptr_cast(cw_ptr_add(cache, 1), "ConstantPoolCacheEntry");
		return cw_ptr_get(cw_ptr_add(entries, (int64_t)index), "_indices", fault) & UINT16_MAX;
	}
	struct cw_ptr entries = cw_hs_ptr(hs,
					  is_site    ? "ResolvedIndyEntry"
					  : is_field ? "ResolvedFieldEntry"
						     : "ResolvedMethodEntry",
					  cw_ptr_member(cw_ptr_follow(cache, member), "_data[0]").addr);
	return cw_ptr_get(cw_ptr_add(entries, (int64_t)index), "_cpool_index", fault);
}

static void resolve(struct cw_runtime *runtime, const struct cw_method *method, struct cw_instruction *instruction,
		    struct cw_arena *arena)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_fault *fault = &instruction->fault;
	struct cw_ptr pool = cw_ptr_follow(cw_hs_ptr(hs, "Method", method->addr), "_constMethod->_constants"),
		      cache = cw_ptr_follow(pool, "_cache");
	struct cw_cursor operand = cw_cursor_at(hs->dump, method->code + instruction->pc + 1, 4);
	uint8_t opcode = instruction->opcode;
	unsigned size = opcode == CW_OP_LDC ? 1 : 2;
	uint64_t index;
	if (opcode <= CW_OP_LDC_W && instruction->rewritten) {
		struct cw_cursor map = cw_hs_array(
			hs, cw_ptr_get(cw_ptr_has(pool, "_reference_map") ? pool : cache, "_reference_map", fault), 2,
			fault);
		index = cw_read_uint(hs->dump, map.at + 2 * cw_cursor_uint(&operand, size), 2, fault);
	} else if (opcode >= CW_OP_GETSTATIC && opcode <= CW_OP_INVOKEDYNAMIC && cw_ptr_is_set(cache)) {
		int32_t number = (int32_t)cw_cursor_uint(&operand, opcode == CW_OP_INVOKEDYNAMIC ? 4 : 2);
		index = index_behind(hs, cache, number < 0 ? ~number : number, opcode, fault);
	} else {
		index = cw_cursor_big_endian(&operand, size);
	}
	cw_fail_like(fault, &operand.fault);
	if (cw_ptr_check(pool, fault) &&
	    strcmp(cw_hs_constant(hs, pool.addr, index, instruction, arena), "unused") == 0)
		cw_fail(fault, CW_FAULT_CORRUPT, method->code + instruction->pc, "an operand that names no constant");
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
	.resolve = resolve,
};

/* The entries of a constant pool, as oops/constantPool.hpp packs them into words. */
#include "hotspot/anatomy/rebuild.h"

/* The class file's tags, and then the VM's own, which JDK 8 does not export (utilities/constantTag.hpp). */
enum tag {
	UTF8 = CW_HS_UTF8_TAG,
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
	FAILED_DYNAMIC,
};

static const char *const kind_names[] = {
	[UTF8] = "Utf8",
	[INTEGER] = "Integer",
	[FLOAT] = "Float",
	[LONG] = "Long",
	[DOUBLE] = "Double",
	[CLASS] = "Class",
	[STRING] = "String",
	[FIELD] = "Fieldref",
	[METHOD] = "Methodref",
	[INTERFACE_METHOD] = "InterfaceMethodref",
	[NAME_AND_TYPE] = "NameAndType",
	[METHOD_HANDLE] = "MethodHandle",
	[METHOD_TYPE] = "MethodType",
	[DYNAMIC] = "Dynamic",
	[INVOKE_DYNAMIC] = "InvokeDynamic",
};

struct pool {
	const struct cw_hs *hs;
	struct cw_ptr header;
	struct cw_arena *arena;
	struct cw_fault *fault;
};

static uint64_t entry_of(const struct pool *pool, uint64_t index, unsigned size)
{
	const struct cw_hs *hs = pool->hs;
	return cw_read_uint(hs->dump, pool->header.addr + hs->pool_size + index * hs->word, size, pool->fault);
}

/* Most entries hold two indexes, in the order that the class file has them. */
struct pair {
	uint16_t first, second;
};

static struct pair pair_of(const struct pool *pool, uint64_t index)
{
	uint64_t both = entry_of(pool, index, 4);
	return (struct pair){.first = both & UINT16_MAX, .second = both >> 16};
}

static enum tag tag_of(const struct pool *pool, uint64_t index)
{
	struct cw_cursor tags = cw_hs_array(pool->hs, cw_ptr_get(pool->header, "_tags", pool->fault), 1, pool->fault);

	cw_cursor_skip(&tags, index);
	enum tag tag = cw_cursor_uint(&tags, 1);
	cw_fail_like(pool->fault, &tags.fault);
	return tag;
}

/* The VM changes a tag to record that the entry is not resolved, or that resolving it has failed. */
static enum tag class_file_tag(enum tag tag)
{
	switch (tag) {
	case UNRESOLVED_CLASS:
	case FAILED_CLASS:
		return CLASS;
	case FAILED_METHOD_HANDLE:
		return METHOD_HANDLE;
	case FAILED_METHOD_TYPE:
		return METHOD_TYPE;
	case FAILED_DYNAMIC:
		return DYNAMIC;
	default:
		return tag;
	}
}

static const char *text_of(const struct pool *pool, uint64_t index)
{
	return cw_hs_pool_text(pool->hs, pool->header.addr, index, pool->arena, pool->fault);
}

/* From JDK 11 on the entry is a pair (CPKlassSlot). In JDK 8 it is a tagged Symbol until the Klass replaces it. */
static const char *class_name(const struct pool *pool, uint64_t index)
{
	const struct cw_hs *hs = pool->hs;
	if (cw_hs_should_have(hs, "ConstantPool", "_resolved_klasses", CW_HS_FROM(11)))
		return text_of(pool, pair_of(pool, index).second);

	uint64_t entry = entry_of(pool, index, hs->word);
	bool is_symbol = entry & 1 || tag_of(pool, index) != CLASS;
	if (is_symbol)
		return text_of(pool, index);
	return cw_hs_symbol(hs, cw_ptr_get(cw_hs_ptr(hs, "Klass", entry), "_name", pool->fault), pool->arena,
			    pool->fault);
}

/* JDK 8 has no Symbol for an entry that an anonymous class has patched (ConstantPool::is_pseudo_string_at). */
static const char *string_of(const struct pool *pool, uint64_t index)
{
	bool has_symbol = entry_of(pool, index, pool->hs->word) > 1;
	return has_symbol ? text_of(pool, index) : "";
}

/* `owner` may be NULL. */
static void set_name_and_type(const struct pool *pool, const char *owner, uint64_t index, struct cw_instruction *into)
{
	struct pair pair = pair_of(pool, index);
	cw_instruction_set_member(into, owner, text_of(pool, pair.first), text_of(pool, pair.second), pool->arena);
}

static void set_member(const struct pool *pool, uint64_t index, struct cw_instruction *into)
{
	struct pair pair = pair_of(pool, index);
	set_name_and_type(pool, class_name(pool, pair.first), pair.second, into);
}

static void set_constant(const struct pool *pool, enum tag tag, uint64_t index, struct cw_instruction *into)
{
	static const char *const descriptors[] = {[INTEGER] = "I", [FLOAT] = "F", [LONG] = "J", [DOUBLE] = "D"};

	switch (tag) {
	case INTEGER:
	case FLOAT:
		cw_instruction_set_number(into, descriptors[tag], entry_of(pool, index, 4), pool->arena);
		break;
	case LONG:
	case DOUBLE:
		cw_instruction_set_number(into, descriptors[tag], entry_of(pool, index, 8), pool->arena);
		break;
	case UTF8:
		cw_instruction_set_string(into, text_of(pool, index), pool->arena);
		break;
	case STRING:
		cw_instruction_set_string(into, string_of(pool, index), pool->arena);
		break;
	case METHOD_TYPE:
		cw_instruction_set_string(into, text_of(pool, entry_of(pool, index, 4)), pool->arena);
		break;
	case CLASS:
		cw_instruction_set_class(into, class_name(pool, index), pool->arena);
		break;
	case FIELD:
	case METHOD:
	case INTERFACE_METHOD:
		set_member(pool, index, into);
		break;
	case METHOD_HANDLE:
		set_member(pool, pair_of(pool, index).second, into);
		into->descriptor = "L";
		break;
	case NAME_AND_TYPE:
		set_name_and_type(pool, NULL, index, into);
		break;
	case DYNAMIC:
	case INVOKE_DYNAMIC:
		set_name_and_type(pool, NULL, pair_of(pool, index).second, into);
		break;
	default:
		break;
	}
}

const char *cw_hs_constant(const struct cw_hs *hs, uint64_t pool, uint64_t index, struct cw_instruction *into,
			   struct cw_arena *arena)
{
	struct pool reader = {
		.hs = hs,
		.header = cw_hs_ptr(hs, "ConstantPool", pool),
		.arena = arena,
		.fault = &into->fault,
	};
	enum tag tag = class_file_tag(tag_of(&reader, index));

	set_constant(&reader, tag, index, into);
	return tag < CW_COUNT(kind_names) ? kind_names[tag] : NULL;
}

struct cw_pool_entry cw_hs_pool_entry(const struct cw_hs *hs, uint64_t pool, uint64_t index, bool *is_patched,
				      struct cw_arena *arena, struct cw_fault *fault)
{
	struct pool reader = {.hs = hs, .header = cw_hs_ptr(hs, "ConstantPool", pool), .arena = arena, .fault = fault};
	enum tag tag = class_file_tag(tag_of(&reader, index));
	struct cw_pool_entry entry = {.tag = (enum cw_pool_tag)tag};

	if (tag == UTF8) {
		entry.text = text_of(&reader, index);
	} else if (tag == CLASS) {
		entry.text = class_name(&reader, index);
	} else if (tag == METHOD_TYPE) {
		entry.text = text_of(&reader, entry_of(&reader, index, 4));
	} else if (tag == STRING) {
		/* Where JDK 8 has no Symbol, JDK 11 tags it. */
		uint64_t symbol = entry_of(&reader, index, hs->word);
		*is_patched = !symbol || symbol & 1;
		entry.text = string_of(&reader, index);
	} else if (tag >= INTEGER && tag <= DOUBLE) {
		entry.bits = entry_of(&reader, index, tag >= LONG ? 8 : 4);
	} else if (tag < CW_COUNT(kind_names) && kind_names[tag]) {
		entry.first = pair_of(&reader, index).first;
		entry.second = pair_of(&reader, index).second;
	} else if (tag) {
		cw_fail(fault, CW_FAULT_UNSUPPORTED, pool, "a constant of an unknown kind");
	}
	return entry;
}

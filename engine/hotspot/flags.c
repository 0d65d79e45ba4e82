/* The VM's -XX flags (runtime/flags/jvmFlag.hpp, and runtime/globals.hpp in JDK 8). */
#include <inttypes.h>

#include "hotspot/hotspot.h"

static const char flag_type[] = "JVMFlag|Flag";

void cw_hs_load_flags(struct cw_hs *hs, struct cw_fault *fault)
{
	enum { MOST_FLAGS = 10000, LONGEST_NAME = 256 };
	struct cw_member name = cw_member_find(hs->types, flag_type, "_name");
	struct cw_member addr = cw_member_find(hs->types, flag_type, "_addr");
	uint64_t table = cw_hs_static(hs, flag_type, "flags", fault);
	uint64_t count = cw_checked_count(cw_hs_static(hs, flag_type, "numFlags", fault), MOST_FLAGS, table, fault);
	uint64_t entry_size = cw_types_size_of(hs->types, flag_type, fault);

	/* The count includes an empty entry at the end. */
	for (uint64_t i = 0; i + 1 < count && !cw_failed(fault); i++) {
		struct cw_hs_flag flag = {.entry = table + i * entry_size};
		uint64_t name_addr = cw_member_get(name, flag.entry, fault);
		flag.name = cw_or_empty(cw_read_string(hs->dump, name_addr, LONGEST_NAME, &hs->arena, fault));
		flag.addr = cw_member_get(addr, flag.entry, fault);
		CW_PUSH(&hs->flags, flag);
	}

	CW_EACH (flag, &hs->flags)
		cw_name_table_put(&hs->flags_by_name, flag->name, flag);
}

enum { WORD_SIZED };

/* In the order of JVMFlag::FlagType. */
static const struct value_type {
	const char *name;
	enum { TRUTH, SIGNED, UNSIGNED, REAL, TEXT } kind;
	unsigned size;
} value_types[] = {
	{"bool", TRUTH, 1},
	{"int", SIGNED, 4},
	{"uint", UNSIGNED, 4},
	{"intx", SIGNED, WORD_SIZED},
	{"uintx", UNSIGNED, WORD_SIZED},
	{"uint64_t", UNSIGNED, 8},
	{"size_t", UNSIGNED, WORD_SIZED},
	{"double", REAL, 8},
	{"ccstr", TEXT, WORD_SIZED},
	{"ccstrlist", TEXT, WORD_SIZED},
};

/* `_type` is a name up to JDK 11, and later a number. NULL if it is not known. */
static const struct value_type *type_of(const struct cw_hs *hs, struct cw_ptr flag, struct cw_arena *arena,
					struct cw_fault *fault)
{
	struct cw_ptr member = cw_ptr_member(flag, "_type");
	bool is_name = cw_ptr_target_size(member) == hs->word && member.type->target;
	if (!is_name) {
		uint64_t number = cw_ptr_value(member, fault);
		return number < CW_COUNT(value_types) ? &value_types[number] : NULL;
	}

	const char *name = cw_or_empty(cw_ptr_get_string(flag, "_type", arena, fault));
	for (size_t i = 0; i < CW_COUNT(value_types); i++)
		if (strcmp(name, value_types[i].name) == 0)
			return &value_types[i];
	return NULL;
}

static unsigned size_of(const struct cw_hs *hs, const struct value_type *type)
{
	return type->size == WORD_SIZED ? hs->word : type->size;
}

/* A flag may be wider in one release than in the next. On a big-endian machine its low bytes then lie further on. */
static uint64_t offset_of_low_bytes(const struct cw_hs *hs, const struct cw_hs_flag *flag, unsigned size,
				    struct cw_fault *fault)
{
	if (!hs->dump->big_endian)
		return 0;

	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	const struct value_type *type = type_of(hs, cw_hs_ptr(hs, flag_type, flag->entry), &arena, fault);
	return type && size_of(hs, type) > size ? size_of(hs, type) - size : 0;
}

uint64_t cw_hs_flag(const struct cw_hs *hs, const char *name, unsigned size, struct cw_fault *fault)
{
	const struct cw_hs_flag *flag = cw_name_table_get(&hs->flags_by_name, name);
	return flag ? cw_read_uint(hs->dump, flag->addr + offset_of_low_bytes(hs, flag, size, fault), size, fault) : 0;
}

static const char *value_of(const struct cw_hs *hs, const struct value_type *type, uint64_t addr,
			    struct cw_arena *arena, struct cw_fault *fault)
{
	enum { LONGEST_TEXT = 1 << 16 };
	if (!type) {
		cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "a flag of an unknown type");
		return "";
	}

	unsigned size = size_of(hs, type);
	uint64_t bits = cw_read_uint(hs->dump, addr, size, fault);
	switch (type->kind) {
	case TRUTH:
		return bits ? "true" : "false";
	case SIGNED:
		return cw_arena_format(arena, "%" PRId64, cw_sign_extend(bits, 8 * size));
	case REAL:
		return cw_arena_copy(arena, cw_figure_real(cw_real_from_bits(bits, size), false).text);
	case TEXT:
		return bits ? cw_or_empty(cw_read_string(hs->dump, bits, LONGEST_TEXT, arena, fault)) : "";
	default:
		return cw_arena_format(arena, "%" PRIu64, bits);
	}
}

/* Who set it last, as JVMFlagOrigin has it. NULL if that is not known. */
static const char *origin_of(const struct cw_hs *hs, struct cw_ptr flag, struct cw_fault *fault)
{
	static const char *const origins[] = {
		"default", "command line", "environment", "configuration file", "management", "ergonomic",
		"attach",  "internal",	   "jimage",
	};
	uint64_t mask = cw_types_constant_or(hs->types, "JVMFlag::VALUE_ORIGIN_MASK", 15);
	uint64_t origin = cw_ptr_get(flag, "_flags", fault) & mask;

	return origin < CW_COUNT(origins) ? origins[origin] : NULL;
}

void cw_hs_list_flags(const struct cw_hs *hs, struct cw_facts *facts)
{
	CW_EACH (flag, &hs->flags) {
		if (!flag->addr)
			continue;

		struct cw_fault fault = {0};
		struct cw_ptr entry = cw_hs_ptr(hs, flag_type, flag->entry);
		const struct value_type *type = type_of(hs, entry, &facts->arena, &fault);
		const char *value = value_of(hs, type, flag->addr, &facts->arena, &fault);
		const char *origin = origin_of(hs, entry, &fault);

		struct cw_fact *fact = cw_facts_add(facts, flag->name, &fault, "%s", value);
		fact->detail = origin;
		fact->addr = flag->addr;
	}
}

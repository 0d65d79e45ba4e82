/* The VM's -XX flags. */
#include <inttypes.h>

#include "hotspot/hotspot.h"

static const char flag_type[] = "JVMFlag|Flag";

void cw_hs_load_flags(struct cw_hs *hs, struct cw_fault *fault)
{
	enum { MOST_FLAGS = 10000, LONGEST_NAME = 256 };
	struct cw_member name = cw_member_find(hs->types, flag_type, "_name"),
			 addr = cw_member_find(hs->types, flag_type, "_addr");
	uint64_t entry = cw_hs_static(hs, flag_type, "flags", fault),
		 count = cw_checked_count(cw_hs_static(hs, flag_type, "numFlags", fault), MOST_FLAGS, entry, fault);
	uint64_t size = cw_types_size_of(hs->types, flag_type, fault);
	for (uint64_t i = 1; i < count && !cw_failed(fault); i++, entry += size)
		CW_PUSH(&hs->flags,
			(struct cw_hs_flag){cw_or_empty(cw_read_string(hs->dump, cw_member_get(name, entry, fault),
								       LONGEST_NAME, &hs->arena, fault)),
					    entry, cw_member_get(addr, entry, fault)});
	CW_EACH (flag, &hs->flags)
		cw_name_table_put(&hs->flags_by_name, flag->name, flag);
}

uint64_t cw_hs_flag(const struct cw_hs *hs, const char *name, unsigned size, struct cw_fault *fault)
{
	const struct cw_hs_flag *flag = cw_name_table_get(&hs->flags_by_name, name);
	return flag ? cw_read_uint(hs->dump, flag->addr, size, fault) : 0;
}

static const char *type_of(const struct cw_hs *hs, struct cw_ptr flag, struct cw_arena *arena, struct cw_fault *fault)
{
	static const char *const names[] = {"bool",	"int",	  "uint",   "intx",  "uintx",
					    "uint64_t", "size_t", "double", "ccstr", "ccstrlist"};
	struct cw_ptr type = cw_ptr_member(flag, "_type");
	if (cw_ptr_target_size(type) == hs->word && type.type->target)
		return cw_or_empty(cw_ptr_get_string(flag, "_type", arena, fault));
	uint64_t number = cw_ptr_value(type, fault);
	return number < CW_COUNT(names) ? names[number] : "";
}

static const char *value_of(const struct cw_hs *hs, const char *type, uint64_t addr, struct cw_arena *arena,
			    struct cw_fault *fault)
{
	enum { LONGEST_VALUE = 1 << 16 };
	unsigned size = strcmp(type, "bool") == 0			    ? 1
			: cw_ends_with(type, "int")			    ? 4
			: strcmp(type, "double") == 0 || strstr(type, "64") ? 8
									    : hs->word;
	uint64_t bits = cw_read_uint(hs->dump, addr, size, fault);
	if (!*type)
		cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "a flag of an unknown type");
	if (size == 1)
		return bits ? "true" : "false";
	if (cw_starts_with(type, "ccstr"))
		return bits ? cw_or_empty(cw_read_string(hs->dump, bits, LONGEST_VALUE, arena, fault)) : "";
	if (strcmp(type, "double") == 0)
		return cw_arena_copy(arena, cw_figure_real(cw_real_from_bits(bits, size), false).text);
	return type[0] == 'i' ? cw_arena_format(arena, "%" PRId64, cw_sign_extend(bits, 8 * size))
			      : cw_arena_format(arena, "%" PRIu64, bits);
}

void cw_hs_list_flags(const struct cw_hs *hs, struct cw_facts *facts)
{
	static const char *const origins[] = {"default",    "command line", "environment", "configuration file",
					      "management", "ergonomic",    "attach",	   "internal",
					      "jimage"};
	CW_EACH (flag, &hs->flags) {
		struct cw_fault fault = {0};
		struct cw_ptr entry = cw_hs_ptr(hs, flag_type, flag->entry);
		const char *value =
			value_of(hs, type_of(hs, entry, &facts->arena, &fault), flag->addr, &facts->arena, &fault);
		uint64_t origin = cw_ptr_get(entry, "_flags", &fault) &
				  cw_types_constant_or(hs->types, "JVMFlag::VALUE_ORIGIN_MASK", 15);
		if (!flag->addr)
			continue;
		struct cw_fact *fact = cw_facts_add(facts, flag->name, &fault, "%s", value);
		fact->detail = origin < CW_COUNT(origins) ? origins[origin] : NULL;
		fact->addr = flag->addr;
	}
}

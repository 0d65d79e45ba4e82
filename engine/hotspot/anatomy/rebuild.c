/* The head of a class file, and its constant pool. */
#include "hotspot/anatomy/rebuild.h"

uint16_t cw_hs_class_number(struct cw_class_builder *builder, const char *member)
{
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_ptr pool = cw_hs_ptr(hs, "ConstantPool", builder->class->description);
	struct cw_ptr klass = cw_hs_ptr(hs, "InstanceKlass", builder->class->addr);

	return cw_ptr_get(cw_ptr_has(pool, member) ? pool : klass, member, &builder->fault);
}

static const char *name_of(struct cw_class_builder *builder, uint64_t klass)
{
	const struct cw_hs *hs = builder->runtime->vm;
	uint64_t symbol = cw_ptr_get(cw_hs_ptr(hs, "Klass", klass), "_name", &builder->fault);

	return cw_hs_symbol(hs, symbol, &builder->arena, &builder->fault);
}

static void copy_pool(struct cw_class_builder *builder)
{
	const struct cw_hs *hs = builder->runtime->vm;
	uint64_t pool = builder->class->description;
	uint64_t count = cw_ptr_count(cw_hs_ptr(hs, "ConstantPool", pool), "_length", UINT16_MAX, &builder->fault);

	/* ClassFileParser::mangle_hidden_class_name, from JDK 15. An anonymous class before it keeps its own name. */
	char separator = builder->class->flags & CW_CLASS_HIDDEN ? '+' : '\0';
	cw_pool_start(builder, name_of(builder, builder->class->addr), separator, count);

	for (uint64_t i = 1; i < count && !cw_failed(&builder->fault); i++) {
		bool is_patched = false;
		cw_pool_set(builder, i, cw_hs_pool_entry(hs, pool, i, &is_patched, &builder->arena, &builder->fault));
		builder->result->losses.patched_constants += is_patched;
	}
}

static void add_supertypes(struct cw_class_builder *builder)
{
	const struct cw_hs *hs = builder->runtime->vm;
	struct cw_fault *fault = &builder->fault;
	struct cw_ptr klass = cw_hs_ptr(hs, "InstanceKlass", builder->class->addr);

	uint64_t super = cw_ptr_get(klass, "_super", fault);
	if (super)
		builder->super = cw_pool_class(builder, name_of(builder, super));

	struct cw_cursor interfaces = cw_hs_array(hs, cw_ptr_get(klass, "_local_interfaces", fault), hs->word, fault);
	cw_checked_count((interfaces.end - interfaces.at) / hs->word, UINT16_MAX, interfaces.at, fault);
	for (uint64_t at = interfaces.at; at < interfaces.end && !cw_failed(fault); at += hs->word)
		CW_ADD_ROW(&builder->interfaces,
			   cw_pool_class(builder, name_of(builder, cw_read_word(hs->dump, at, fault))));
}

void cw_hs_rebuild(struct cw_class_builder *builder)
{
	cw_fail_like(&builder->fault, &builder->class->fault);
	builder->minor_version = cw_hs_class_number(builder, "_minor_version");
	builder->major_version = cw_hs_class_number(builder, "_major_version");
	builder->modifiers = builder->class->modifiers;
	copy_pool(builder);
	if (cw_failed(&builder->fault))
		return;

	add_supertypes(builder);
	cw_hs_rebuild_fields(builder);
	cw_hs_rebuild_methods(builder);
	cw_hs_rebuild_attributes(builder);
}

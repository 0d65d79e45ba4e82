/* Has the VM describe a class, and puts the parts in the order of the file. */
#include "vm/anatomy_ops.h"
#include "vm/classfile/builder.h"
#include "vm/runtime_ops.h"

static void builder_deinit(struct cw_class_builder *builder)
{
	CW_VECTOR_DEINIT(&builder->pool);
	cw_name_table_deinit(&builder->indexes);
	cw_rows_deinit(&builder->interfaces);
	cw_rows_deinit(&builder->fields);
	cw_rows_deinit(&builder->methods);
	cw_rows_deinit(&builder->attributes);
	cw_arena_deinit(&builder->arena);
}

static void write_file(struct cw_class_builder *builder, struct cw_text *out)
{
	enum { CLASS_MODIFIERS = 0x7631 };
	uint16_t this_class = cw_pool_class(builder, builder->vm_name);

	cw_put(out, 0xcafebabe, 4);
	cw_put(out, builder->minor_version, 2);
	cw_put(out, builder->major_version, 2);
	cw_pool_write(builder, out);

	cw_put(out, builder->modifiers & CLASS_MODIFIERS, 2);
	cw_put(out, this_class, 2);
	cw_put(out, builder->super, 2);
	cw_put_rows(out, &builder->interfaces);
	cw_put_rows(out, &builder->fields);
	cw_put_rows(out, &builder->methods);
	cw_put_rows(out, &builder->attributes);
}

bool cw_class_rebuild(struct cw_runtime *runtime, const struct cw_class *class, struct cw_rebuilt_class *rebuilt,
		      struct cw_error *error)
{
	if (!runtime->ops->anatomy)
		return cw_runtime_lacks(runtime, "bytecode", error);
	if (class->flags & (CW_CLASS_ARRAY | CW_CLASS_PRIMITIVE))
		return cw_error_set(error, CW_FAILED, "%s is %s, and has no class file", class->name,
				    class->flags & CW_CLASS_ARRAY ? "an array class" : "a primitive type");

	CW_SCOPED(builder_deinit)
	struct cw_class_builder builder = {.runtime = runtime, .class = class, .result = rebuilt};
	runtime->ops->anatomy->rebuild(&builder);
	if (!cw_failed(&builder.fault))
		write_file(&builder, &rebuilt->bytes);
	if (cw_failed(&builder.fault))
		return cw_error_from_fault(error, class->name, &builder.fault);

	rebuilt->major_version = builder.major_version;
	rebuilt->field_count = builder.fields.count;
	rebuilt->method_count = builder.methods.count;
	return true;
}

void cw_rebuilt_class_deinit(struct cw_rebuilt_class *rebuilt)
{
	cw_text_deinit(&rebuilt->bytes);
	cw_damage_deinit(&rebuilt->damage);
	cw_arena_deinit(&rebuilt->arena);
}

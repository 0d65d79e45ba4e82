#include "vm/anatomy.h"

#include "base/scope.h"
#include "vm/anatomy_ops.h"

static bool has_jvm(const struct cw_runtime *runtime, uint64_t addr, struct cw_fault *fault)
{
	return runtime->ops->anatomy || cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "a method, with no JVM");
}

bool cw_class_walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		   const struct cw_slot_visitor *visitor, struct cw_damage_log *damage, struct cw_error *error)
{
	if (!runtime->ops->anatomy)
		return cw_runtime_lacks(runtime, "Java classes", error);

	CW_SCOPED(cw_slots_deinit)
	struct cw_slots slots = {.types = runtime->types, .wants_values = visitor->wants_values};
	struct cw_fault fault = {0};
	runtime->ops->anatomy->walk(runtime, class, part, &slots, &fault);
	cw_damage_note(damage, "class", &fault);

	cw_slots_report(&slots, visitor);
	return true;
}

void cw_class_methods(struct cw_runtime *runtime, const struct cw_class *class, cw_addresses *methods,
		      struct cw_fault *fault)
{
	if (has_jvm(runtime, class->addr, fault))
		runtime->ops->anatomy->methods(runtime, class, methods, fault);
}

bool cw_method_at(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		  struct cw_fault *fault)
{
	/* The VM judges by the fault that it is given, and the caller's may hold an earlier failure. */
	struct cw_fault own = {0};
	*method = (struct cw_method){.addr = addr};
	if (has_jvm(runtime, addr, &own) && runtime->ops->anatomy->method(runtime, addr, arena, method, &own))
		return true;

	*method = (struct cw_method){0};
	return cw_fail_like(fault, &own);
}

void cw_method_tables_read(struct cw_runtime *runtime, const struct cw_method *method, unsigned wanted,
			   struct cw_method_tables *tables)
{
	if (has_jvm(runtime, method->addr, &tables->fault))
		runtime->ops->anatomy->tables(runtime, method, wanted, tables);
}

void cw_method_tables_deinit(struct cw_method_tables *tables)
{
	CW_VECTOR_DEINIT(&tables->lines);
	CW_VECTOR_DEINIT(&tables->locals);
	CW_VECTOR_DEINIT(&tables->handlers);
	cw_arena_deinit(&tables->arena);
}

/* A class file may list its lines in any order. */
int cw_line_at(const struct cw_method_tables *tables, uint32_t pc)
{
	const struct cw_line *nearest = NULL;
	CW_EACH (entry, &tables->lines)
		if (entry->pc <= pc && (!nearest || entry->pc >= nearest->pc))
			nearest = entry;
	return nearest ? (int)nearest->line : -1;
}

const struct cw_local_variable *cw_local_at(const struct cw_method_tables *tables, uint32_t slot, uint32_t pc)
{
	CW_EACH (local, &tables->locals)
		if (local->slot == slot && pc >= local->start && pc - local->start < local->length)
			return local;
	return NULL;
}

#include "vm/anatomy.h"

bool cw_class_walk(struct cw_runtime *runtime, const struct cw_class *class, enum cw_class_part part,
		   const struct cw_slot_visitor *visitor, struct cw_damage_log *damage, struct cw_error *error)
{
	if (!runtime->ops->anatomy)
		return cw_runtime_lacks(runtime, "Java classes", error);
	struct cw_slots slots = {.types = runtime->types, .wants_values = visitor->wants_values};
	struct cw_fault fault = {0};
	runtime->ops->anatomy->walk(runtime, class, part, &slots, &fault);
	cw_damage_note(damage, "class", &fault);
	cw_slots_report(&slots, visitor);
	return true;
}

bool cw_method_at(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena, struct cw_method *method,
		  struct cw_fault *fault)
{
	struct cw_fault own = {0};
	*method = (struct cw_method){.addr = addr};
	if (!runtime->ops->anatomy)
		return cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "a method, with no JVM");
	if (runtime->ops->anatomy->method(runtime, addr, arena, method, &own))
		return true;
	*method = (struct cw_method){0};
	return cw_fail_like(fault, &own);
}

void cw_method_tables_deinit(struct cw_method_tables *tables)
{
	CW_VECTOR_DEINIT(&tables->lines);
	CW_VECTOR_DEINIT(&tables->locals);
	CW_VECTOR_DEINIT(&tables->handlers);
	cw_arena_deinit(&tables->arena);
}

int cw_line_at(const struct cw_method_tables *tables, uint32_t pc)
{
	const struct cw_line *best = NULL;
	CW_EACH (entry, &tables->lines)
		if (entry->pc <= pc && (!best || entry->pc >= best->pc))
			best = entry;
	return best ? (int)best->line : -1;
}

const struct cw_local_variable *cw_local_at(const struct cw_method_tables *tables, uint32_t slot, uint32_t pc)
{
	CW_EACH (local, &tables->locals)
		if (local->slot == slot && pc - local->start < local->length)
			return local;
	return NULL;
}

size_t cw_argument_uses(const char *signature, bool has_this, enum cw_slot_use *uses, size_t most)
{
	size_t count = 0;
	if (has_this && count < most)
		uses[count++] = CW_USE_REFERENCE;
	for (const char *at = signature + (*signature == '('); *at && *at != ')'; at += *at != '\0') {
		for (unsigned slots = *at == 'J' || *at == 'D' ? 2 : 1; slots && count < most; slots--)
			uses[count++] = cw_is_reference(*at) ? CW_USE_REFERENCE : CW_USE_PRIMITIVE;
		at += strspn(at, "[");
		at += *at == 'L' ? strcspn(at, ";") : 0;
	}
	return count;
}

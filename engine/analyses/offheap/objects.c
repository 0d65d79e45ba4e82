/* One pass over the Java heap, for the objects that are known to own native memory, and for longs that may. */
#include "analyses/offheap/claims.h"
#include "base/scope.h"

/* What to do with the instances of a class. */
struct plan {
	enum cw_object_role role;
	const struct cw_java_field **longs;
	size_t long_count;
};

struct finder {
	struct cw_suspects found;
	struct cw_read_hint hint;
	bool lacks_memory;
};

struct pass {
	struct cw_search *search;
	struct plan *plans;	 /* by class */
	struct finder **finders; /* by worker, apart in memory */
};

/* Netty is often moved into another package, so its classes go by how their names end. */
static enum cw_object_role role_of(const struct cw_class *class)
{
	static const struct {
		const char *ending;
		enum cw_object_role role;
	} roles[] = {
		{"java.util.zip.Deflater", CW_IS_ZLIB_USER},
		{"java.util.zip.Inflater", CW_IS_ZLIB_USER},
		{"java.util.zip.Deflater$DeflaterZStreamRef", CW_IS_ZLIB_STREAM},
		{"java.util.zip.Inflater$InflaterZStreamRef", CW_IS_ZLIB_STREAM},
		{"java.nio.DirectByteBuffer$Deallocator", CW_IS_DEALLOCATOR},
		{"jdk.internal.foreign.NativeMemorySegmentImpl", CW_IS_SEGMENT},
		{".buffer.PoolChunk", CW_IS_NETTY_CHUNK},
		{".buffer.PooledByteBuf", CW_IS_NETTY_BUFFER},
		{".buffer.PoolThreadCache$MemoryRegionCache$Entry", CW_IS_NETTY_CACHE_ENTRY},
	};
	for (; class; class = class->super)
		for (size_t i = 0; i < CW_COUNT(roles); i++)
			if (cw_ends_with(class->name, roles[i].ending))
				return roles[i].role;
	return CW_IS_ORDINARY;
}

/* A buffer or segment keeps its address after its memory was freed, and what it owns is known better. */
static bool may_own(const struct cw_java_field *field)
{
	const char *class = field->declared_in ? field->declared_in->name : "";
	return field->signature[0] == 'J' && !(field->flags & CW_FIELD_HEADER) && strcmp(class, "java.nio.Buffer") != 0;
}

static struct plan plan_for(struct cw_model *model, const struct cw_class *class, struct cw_arena *arena)
{
	struct plan plan = {role_of(class)};
	if (class->element || plan.role)
		return plan;

	const struct cw_layout *layout = cw_class_layout(model, class);
	plan.longs = cw_arena_alloc(arena, layout->field_count, sizeof *plan.longs);
	for (size_t i = 0; i < layout->field_count; i++)
		if (may_own(&layout->fields[i]))
			plan.longs[plan.long_count++] = &layout->fields[i];
	return plan;
}

static void read_longs(struct cw_search *search, struct finder *finder, uint64_t object, const struct plan *plan)
{
	enum { AT_ONCE = 16 };
	struct cw_model *model = search->runtime->model;
	for (size_t first = 0; first < plan->long_count; first += AT_ONCE) {
		uint64_t values[AT_ONCE] = {0};
		size_t count = CW_MIN(AT_ONCE, plan->long_count - first);
		cw_read_fields(model, &finder->hint, object, plan->longs + first, count, values, CW_IGNORE_FAULT);

		for (size_t i = 0; i < count; i++) {
			values[i] = cw_address_in_long(search, values[i]);
			if (!cw_block_holding(search->index, values[i]))
				continue;
			const struct cw_java_field *field = plan->longs[first + i];
			struct cw_long found = {cw_field_slot(model, object, field), object, values[i], field};
			finder->lacks_memory |= !CW_TRY_PUSH(&finder->found.longs, found);
		}
	}
}

static void read_array(struct cw_search *search, struct finder *finder, const struct cw_object *array)
{
	struct cw_model *model = search->runtime->model;
	uint64_t values[512];
	size_t count = CW_COUNT(values);
	for (uint64_t first = 0; count == CW_COUNT(values); first += count) {
		count = cw_read_elements(model, &finder->hint, array, first, CW_COUNT(values), values, CW_IGNORE_FAULT);
		for (size_t i = 0; i < count; i++) {
			values[i] = cw_address_in_long(search, values[i]);
			if (!cw_block_holding(search->index, values[i]))
				continue;
			struct cw_long found = {cw_element_slot(model, array, first + i, CW_IGNORE_FAULT), array->addr,
						values[i]};
			finder->lacks_memory |= !CW_TRY_PUSH(&finder->found.longs, found);
		}
	}
}

static void see_objects(void *context, unsigned worker, uint32_t first, const struct cw_object *objects, size_t count)
{
	(void)first;
	struct pass *pass = context;
	struct finder *finder = pass->finders[worker];
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		const struct plan *plan = &pass->plans[object->class->index];
		if (plan->role)
			finder->lacks_memory |= !CW_TRY_PUSH(&finder->found.by_role[plan->role], object->addr);
		else if (plan->long_count)
			read_longs(pass->search, finder, object->addr, plan);
		else if (object->class->element == 'J')
			read_array(pass->search, finder, object);
	}
}

static void read_statics(struct cw_search *search, struct finder *finder, const struct cw_class *class)
{
	struct cw_model *model = search->runtime->model;
	const struct cw_layout *layout = cw_class_layout(model, class);
	for (size_t i = 0; i < layout->static_count; i++) {
		const struct cw_java_field *field = &layout->statics[i];
		uint64_t value = may_own(field) && field->offset ? cw_field_value(model, 0, field, CW_IGNORE_FAULT) : 0;
		value = cw_address_in_long(search, value);
		if (cw_block_holding(search->index, value))
			finder->lacks_memory |=
				!CW_TRY_PUSH(&finder->found.longs,
					     (struct cw_long){cw_field_slot(model, 0, field), 0, value, field});
	}
}

static bool gather(struct cw_suspects *all, const struct finder *finder)
{
	bool has_memory = !finder->lacks_memory;
	for (unsigned role = 0; role < CW_OBJECT_ROLE_COUNT; role++)
		CW_EACH (object, &finder->found.by_role[role])
			has_memory = has_memory && CW_TRY_PUSH(&all->by_role[role], *object);
	CW_EACH (found, &finder->found.longs)
		has_memory = has_memory && CW_TRY_PUSH(&all->longs, *found);
	return has_memory;
}

bool cw_find_suspects(struct cw_search *search, struct cw_suspects *suspects, struct cw_error *error)
{
	struct cw_model *model = search->runtime->model;
	const struct cw_inventory *inventory = cw_namer_paths(search->namer)->numbering->inventory;
	const struct cw_classes *classes = cw_classes(model);
	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	struct pass pass = {search, cw_arena_alloc(&arena, classes->count, sizeof *pass.plans),
			    cw_arena_alloc(&arena, search->runtime->workers, sizeof *pass.finders)};
	for (unsigned worker = 0; worker < search->runtime->workers; worker++)
		pass.finders[worker] = cw_arena_alloc(&arena, 1, sizeof **pass.finders);

	for (size_t i = 0; i < classes->count; i++) {
		if (inventory->by_class[i].count)
			pass.plans[i] = plan_for(model, classes->list[i], &arena);
		read_statics(search, pass.finders[0], classes->list[i]);
	}
	bool is_done =
		cw_walk_numbered(inventory, see_objects, &pass, "finding owners of native memory", search->job, error);

	for (unsigned worker = 0; worker < search->runtime->workers; worker++) {
		search->lacks_memory |= !gather(suspects, pass.finders[worker]);
		cw_suspects_deinit(&pass.finders[worker]->found);
	}
	for (unsigned role = 0; role < CW_OBJECT_ROLE_COUNT; role++)
		CW_SORT_BY_FIRST(&suspects->by_role[role]);
	CW_SORT_BY_FIRST(&suspects->longs);
	return is_done;
}

void cw_suspects_deinit(struct cw_suspects *suspects)
{
	for (unsigned role = 0; role < CW_OBJECT_ROLE_COUNT; role++)
		CW_VECTOR_DEINIT(&suspects->by_role[role]);
	CW_VECTOR_DEINIT(&suspects->longs);
}

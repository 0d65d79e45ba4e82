/*
 * The fields that are made up for a dump that has none (model/unnamed.h): each class gets as many as its fullest
 * instance needs, and an instance's references fill them from the first.
 */
#include "model/unnamed.h"

#include "analyses/hprof/export.h"

/* The objects of int.class and its kin go out as instances. */
static bool has_class_entry(const struct cw_export *export, const struct cw_object *object)
{
	bool may_be_class = export->edges->plans[object->class->index].is_class_or_loader;
	const struct cw_class *mirrored = may_be_class ? cw_class_mirrored_by(export->model, object->addr) : NULL;
	return mirrored && !(mirrored->flags & CW_CLASS_PRIMITIVE);
}

static void count_batch(void *context, const struct cw_object *objects, size_t count)
{
	struct cw_export *export = context;
	for (const struct cw_object *object = objects; object < objects + count; object++) {
		struct cw_export_plan *plan = &export->plans[object->class->index];
		if (object->class->element || has_class_entry(export, object))
			continue;

		uint64_t references = cw_unnamed_count(export->model, object->addr, &export->fault);
		plan->most_references = CW_MAX(plan->most_references, CW_MIN(references, CW_MOST_MEMBERS));
	}
}

void cw_export_count_unnamed(struct cw_export *export, const struct cw_inventory *inventory, struct cw_job *job)
{
	cw_job_stage(job, "counting references", inventory->chunks.count);
	for (size_t i = 0; i < inventory->chunks.count && !cw_job_cancelled(job); i++) {
		cw_inventory_walk(inventory, i, count_batch, export);
		cw_job_advance(job, 1);
	}
}

/* Readers know a weak reference by this field, which is then the last in the file's order. */
static bool has_referent(const struct cw_class *class)
{
	return cw_class_extends(class, "java.lang.ref.Reference");
}

/* With those that it inherits, but without the referent. */
static size_t field_count(const struct cw_export *export, const struct cw_class *class)
{
	size_t count = 0;
	for (; class; class = class->super)
		count = CW_MAX(count, export->plans[class->index].most_references);
	return count;
}

static const struct cw_java_field *make_field(struct cw_export *export, const char *name)
{
	struct cw_java_field field = {.name = name, .signature = "Ljava/lang/Object;"};
	cw_string_id(&export->out, name);
	return cw_arena_clone(&export->arena, &field, 1, sizeof field);
}

/*
 * A class's own fields come before its superclass's, so they count down. Reference itself has no instances, and is
 * taken to have none but the referent.
 */
void cw_export_plan_unnamed(struct cw_export *export, const struct cw_class *class)
{
	struct cw_export_plan *plan = &export->plans[class->index];
	size_t numbered = field_count(export, class);
	plan->field_count = numbered + has_referent(class);
	plan->own_field_count = plan->field_count - field_count(export, class->super) - has_referent(class->super);
	plan->values_size = plan->field_count * CW_ID_SIZE;
	plan->field_sizes = memset(cw_arena_alloc(&export->arena, plan->field_count, 1), CW_ID_SIZE, plan->field_count);

	plan->fields = cw_arena_alloc(&export->arena, plan->own_field_count, sizeof *plan->fields);
	for (size_t i = 0; i < plan->own_field_count; i++) {
		const char *name = i < numbered ? cw_arena_format(&export->arena, "ref%zu", numbered - i) : "referent";
		plan->fields[i] = make_field(export, name);
	}
	plan->most_numbered = numbered;
	export->most_fields = CW_MAX(export->most_fields, plan->field_count);
}

enum { EDGES_AT_ONCE = 64 };

void cw_export_unnamed_fields(struct cw_export *export, const struct cw_object *object, uint64_t *values)
{
	const struct cw_export_plan *plan = &export->plans[object->class->index];
	memset(values, 0, plan->field_count * sizeof *values);

	struct cw_edge edges[EDGES_AT_ONCE];
	size_t unused = plan->most_numbered, count = EDGES_AT_ONCE;
	for (uint64_t first = 0; count == EDGES_AT_ONCE; first += count) {
		count = cw_read_unnamed(export->model, object, first, count, edges, &export->fault);
		for (const struct cw_edge *edge = edges; edge < edges + count; edge++) {
			if (edge->via == CW_VIA_REFERENT && plan->field_count > plan->most_numbered)
				values[plan->most_numbered] = edge->target;
			else if (unused)
				values[--unused] = edge->target;
			else
				cw_fail(&export->fault, CW_FAULT_UNSUPPORTED, object->addr,
					"an object with more references than HPROF takes");
		}
	}
}

void cw_export_unnamed_elements(struct cw_export *export, const struct cw_object *array, uint64_t first, size_t count,
				uint64_t *values)
{
	struct cw_edge edges[EDGES_AT_ONCE];
	for (size_t done = 0, read = 1; done < count && read; done += read) {
		read = cw_read_unnamed(export->model, array, first + done, CW_MIN(count - done, EDGES_AT_ONCE), edges,
				       &export->fault);
		for (size_t i = 0; i < read; i++)
			values[done + i] = edges[i].target;
	}
}

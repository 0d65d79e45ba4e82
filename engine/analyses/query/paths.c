/* Paths of fields, such as 'customer.country'. An object that lacks a field gives NULL, since a table may mix classes.
 */
#include "analyses/query/running.h"

struct step {
	const char *name;
	const struct cw_class *class; /* the last that was asked, and its field or NULL */
	const struct cw_java_field *field;
	const struct cw_class *first_without;
	bool was_found;
};

struct path {
	const char *text;
	struct step *steps;
	size_t count;
};

static struct path *path_of(struct cw_query *query, const char *text)
{
	struct path *path = cw_name_table_get(&query->paths, text);
	if (path)
		return path;

	path = cw_arena_alloc(&query->arena, 1, sizeof *path);
	path->text = cw_arena_copy(&query->arena, text);
	path->steps = cw_arena_alloc(&query->arena, strlen(text) + 1, sizeof *path->steps);
	for (char *rest = cw_arena_copy(&query->arena, text); rest;)
		path->steps[path->count++].name = strsep(&rest, ".");
	cw_name_table_put(&query->paths, path->text, path);
	return path;
}

static struct cw_near_words near_fields(struct cw_model *model, const struct cw_class *class, const char *name)
{
	const struct cw_layout *layout = cw_class_layout(model, class);
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < layout->field_count; i++)
		if (!(layout->fields[i].flags & CW_FIELD_HIDDEN))
			cw_near_names_offer(&near, layout->fields[i].name);
	return cw_near_names_words(&near);
}

static bool any_class_has(struct cw_model *model, const char *name)
{
	const struct cw_classes *classes = cw_classes(model);
	for (size_t i = 0; i < classes->count; i++)
		if (cw_class_field(model, classes->list[i], name) || cw_class_static(model, classes->list[i], name))
			return true;
	return false;
}

static void note_missing(struct cw_query *query, const struct path *path, struct step *step,
			 const struct cw_class *class)
{
	if (step->first_without || step->was_found)
		return;

	step->first_without = class;
	if (!any_class_has(query->model, step->name))
		cw_query_fail_at(query, cw_query_token_of(query, path->text), CW_FAILED, "%s has no field named %s%s",
				 class->name, step->name, near_fields(query->model, class, step->name).text);
}

/* A class's object has its statics too. NULL if there is none, with a fault if the class could not all be read. */
static const struct cw_java_field *find_field(struct cw_query *query, const struct path *path, struct step *step,
					      const struct cw_object *object, struct cw_fault *fault)
{
	if (step->class != object->class) {
		step->class = object->class;
		step->field = cw_class_field(query->model, object->class, step->name);
	}

	const struct cw_java_field *field = step->field;
	const struct cw_class *class = object->class;
	if (strcmp(class->name, "java.lang.Class") == 0) {
		const struct cw_class *mirrored = cw_class_mirrored_by(query->model, object->addr);
		const struct cw_java_field *shared = cw_class_static(query->model, mirrored, step->name);
		field = shared ? shared : field;
		class = mirrored ? mirrored : class;
	}

	if (field) {
		step->was_found = true;
		return field;
	}
	cw_fail_like(fault, &cw_class_layout(query->model, class)->fault);
	if (!cw_failed(fault))
		note_missing(query, path, step, class);
	return NULL;
}

/* Where a path ends. */
struct end {
	uint64_t holder; /* the last object on the way */
	uint64_t value;
	char descriptor;
	struct cw_fault fault;
};

static struct end follow(struct cw_query *query, struct cw_object object, const char *text)
{
	struct path *path = path_of(query, text);
	struct end end = {0};

	for (struct step *step = path->steps; step < path->steps + path->count; step++) {
		if (step > path->steps) {
			if (!cw_is_reference(end.descriptor))
				cw_query_fail_at(query, cw_query_token_of(query, text), CW_FAILED,
						 "%s is a primitive, and has no field named %s", step[-1].name,
						 step->name);
			bool goes_on = cw_is_reference(end.descriptor) && end.value;
			if (!goes_on || !cw_object_at(query->model, end.value, &object, &end.fault))
				break;
		}

		end = (struct end){.holder = object.addr, .descriptor = 'L'};
		const struct cw_java_field *field = find_field(query, path, step, &object, &end.fault);
		if (!field)
			break;
		end.descriptor = field->signature[0];
		end.value =
			cw_field_value(query->model, field->modifiers & CW_STATIC ? 0 : object.addr, field, &end.fault);
		if (cw_failed(&end.fault))
			break;
	}
	return end;
}

struct cw_term cw_query_field(struct cw_query *query, const struct cw_object *object, const char *path)
{
	struct end end = follow(query, *object, path);
	struct cw_term term = cw_failed(&end.fault) ? cw_unreadable_term(&end.fault)
						    : cw_term_of_value(&query->reader, end.descriptor, end.value);
	cw_query_note_fault(query, end.holder, &term.fault);
	return term;
}

struct cw_term cw_query_ref(struct cw_query *query, const struct cw_object *object, const char *path)
{
	struct end end = follow(query, *object, path);
	cw_query_note_fault(query, end.holder, &end.fault);
	if (cw_failed(&end.fault))
		return cw_unreadable_term(&end.fault);

	if (!cw_is_reference(end.descriptor))
		cw_query_fail_at(query, cw_query_token_of(query, path), CW_FAILED,
				 "%s is a primitive, and has no address; field() reads it", path);
	return cw_address_term(end.value);
}

void cw_query_check_paths(struct cw_query *query)
{
	for (size_t i = 0; i < query->paths.capacity; i++) {
		const struct path *path = query->paths.entries[i].value;
		for (size_t j = 0; path && j < path->count; j++) {
			const struct step *step = &path->steps[j];
			if (step->first_without && !step->was_found)
				cw_query_remark(query, false, "'%s' is NULL throughout, as %s has no field named %s%s",
						path->text, step->first_without->name, step->name,
						near_fields(query->model, step->first_without, step->name).text);
		}
	}
}

/* What one step of a path does to the label. */
#include <string.h>

#include "analyses/holders/namer.h"
#include "base/scope.h"

/* A longer name starts again, from the class that has its last field. */
enum { MOST_FIELDS = 5 };

static struct cw_label *static_label(struct cw_namer *namer, const struct cw_class *class, const char *field)
{
	/* HotSpot's objects that have a finalize() hang from the statics of this class. */
	if (cw_role_of(namer, class)->is_finalizer)
		return cw_finalizer_label(namer);

	const char *name = cw_short_class_name(class->name);
	CW_SCOPED_MEMORY char *words =
		field ? cw_new_string("%s.%s", name, field) : cw_new_string("a static of %s", name);
	return cw_label_for(namer, (struct cw_label){.name = {.kind = CW_HELD_BY_STATIC, .class = class},
						     .fields = words,
						     .author = cw_role_of(namer, class)->author,
						     .field_count = 1});
}

struct cw_label *cw_fresh_label(struct cw_namer *namer, const struct cw_step_down *step)
{
	const struct cw_thread *thread =
		cw_role_of(namer, step->to_class)->is_thread ? cw_thread_at(namer->threads, step->to) : NULL;
	if (thread)
		return cw_label_for(namer, (struct cw_label){.name = {.kind = CW_HELD_BY_THREAD, .thread = thread}});

	const struct cw_class *mirrored =
		cw_role_of(namer, step->from_class)->is_mirror ? cw_class_mirrored_by(namer->model, step->from) : NULL;
	struct cw_edge edge;
	if (!mirrored || !cw_edge_between(namer->paths->edges, step->from, step->to, &edge))
		return NULL;
	if (edge.field && edge.field->modifiers & CW_STATIC)
		return static_label(namer, mirrored, edge.field->name);
	return edge.via == CW_VIA_SOME_FIELD ? static_label(namer, mirrored, NULL) : NULL;
}

static struct cw_labelled passing(struct cw_labelled above, enum cw_passage passage)
{
	return (struct cw_labelled){above.label, CW_MAX(above.passage, passage)};
}

/* A ThreadLocal has no name but that of the field that holds it. */
static struct cw_label *thread_local_label(struct cw_namer *namer, const struct cw_thread *thread, uint64_t entry)
{
	struct cw_label draft = {.name = {.kind = CW_HELD_BY_THREAD_LOCAL, .thread = thread},
				 .anchor = "a ThreadLocal"};
	uint64_t key = cw_object_get(namer->model, entry, "referent", CW_IGNORE_FAULT);
	uint32_t number = cw_number_of(namer->paths->numbering, key);

	/* The way to the key may lead through the very value that is being named. */
	bool is_held = cw_is_reached(namer->paths, number) && namer->paths->strength[number] == CW_STRONG;
	if (!is_held || namer->is_naming_thread_local)
		return cw_label_for(namer, draft);
	namer->is_naming_thread_local = true;
	const struct cw_label *of_key = cw_label_of(namer, number).label;
	namer->is_naming_thread_local = false;

	CW_SCOPED_MEMORY char *words = of_key->name.class ? cw_new_string("ThreadLocal %s", of_key->fields) : NULL;
	if (words) {
		draft.anchor = words;
		draft.author = of_key->author;
	}
	return cw_label_for(namer, draft);
}

/* The name starts again. It keeps the local, ThreadLocal or thread that it lies under. */
static struct cw_label *restarted(struct cw_namer *namer, const struct cw_label *above, const struct cw_class *class,
				  const char *field)
{
	const char *name = cw_short_class_name(class->name);
	CW_SCOPED_MEMORY char *words =
		field ? cw_new_string("%s.%s", name, field) : cw_new_string("a field of %s", name);
	struct cw_label draft = {
		.name = {.kind = above->name.thread ? above->name.kind : CW_HELD_BY_FIELD,
			 .thread = above->name.thread,
			 .class = class},
		.fields = words,
		.anchor = above->anchor,
		.author = cw_role_of(namer, class)->author,
		.field_count = 1,
	};
	return cw_label_for(namer, draft);
}

static struct cw_label *extended(struct cw_namer *namer, struct cw_labelled above, const char *field)
{
	struct cw_label draft = *above.label;
	CW_SCOPED_MEMORY char *words =
		cw_new_string("%s%s.%s", draft.fields, above.passage == CW_PASSED_COLLECTIONS ? "[*]" : "", field);
	draft.fields = words;
	draft.field_count++;
	return cw_label_for(namer, draft);
}

/* Whether a field of that class says more than the label does already. */
static bool is_worth_naming(struct cw_namer *namer, const struct cw_label *above, const struct cw_class *class)
{
	enum cw_author author = cw_role_of(namer, class)->author;
	if (author == CW_BY_JDK || above->name.kind == CW_HELD_BY_FINALIZER)
		return false;
	if (author == CW_BY_LIBRARY || author > above->author)
		return author >= above->author;

	/* Code of another project is a library's, unless it was plugged in through a loader of its own. */
	const struct cw_class *named = above->name.class;
	if (!named)
		return author == above->author && !(author == CW_BY_OTHER && cw_is_named_as_container(class));
	bool is_plugged_in = class->loader->role == CW_LOADER_OTHER && named->loader->role != CW_LOADER_OTHER;
	return is_plugged_in || cw_are_of_one_project(class->name, named->name);
}

static struct cw_label *field_label(struct cw_namer *namer, struct cw_labelled above, const struct cw_step_down *step,
				    const struct cw_java_field *field)
{
	const struct cw_label *label = above.label;
	const struct cw_class *class = field->declared_in;
	enum cw_author author = cw_role_of(namer, class)->author;

	/* StandardManager is better known than ManagerBase, which declares its fields. */
	if (author == CW_BY_LIBRARY && cw_role_of(namer, step->from_class)->author == CW_BY_LIBRARY)
		class = step->from_class;

	bool goes_on = author > CW_BY_LIBRARY && label->author == author && label->name.class &&
		       above.passage != CW_PASSED_OTHERS && label->field_count < MOST_FIELDS;
	return goes_on ? extended(namer, above, field->name) : restarted(namer, label, class, field->name);
}

/* The compiler's own: a lambda's captures, and the outer instance. */
static bool is_synthetic(const struct cw_java_field *field)
{
	return cw_starts_with(field->name, "arg$") || cw_starts_with(field->name, "this$") ||
	       cw_starts_with(field->name, "val$") || field->flags & CW_FIELD_HIDDEN;
}

/* The fields by which a thread keeps a class loader, unknown to whoever started it. */
static bool is_inherited_by_threads(const struct cw_java_field *field)
{
	return strcmp(field->declared_in->name, "java.lang.Thread") == 0 &&
	       (strcmp(field->name, "contextClassLoader") == 0 ||
		strcmp(field->name, "inheritedAccessControlContext") == 0);
}

static struct cw_labelled after_field(struct cw_namer *namer, struct cw_labelled above, const struct cw_step_down *step,
				      const struct cw_java_field *field)
{
	if (cw_role_of(namer, field->declared_in)->only_contains)
		return passing(above, CW_PASSED_COLLECTIONS);

	uint64_t key = (uintptr_t)field + above.passage;
	struct cw_label *label = cw_table_get(&above.label->next, key);
	if (label)
		return (struct cw_labelled){label};

	if (above.label->name.kind == CW_HELD_BY_THREAD && is_inherited_by_threads(field))
		label = restarted(namer, above.label, field->declared_in, field->name);
	else if (!is_synthetic(field) && is_worth_naming(namer, above.label, field->declared_in))
		label = field_label(namer, above, step, field);
	else
		return passing(above, CW_PASSED_OTHERS);

	cw_table_put(&above.label->next, key, label);
	return (struct cw_labelled){label};
}

static struct cw_labelled after_edge(struct cw_namer *namer, struct cw_labelled above, const struct cw_step_down *step)
{
	const struct cw_class_role *role = cw_role_of(namer, step->from_class);
	if (role->is_thread_local_entry && above.label->name.thread)
		return (struct cw_labelled){thread_local_label(namer, above.label->name.thread, step->from)};

	/* The collector's list of pending references has those that are still on their way to the queue. */
	if (cw_role_of(namer, step->to_class)->is_finalizer && above.label->name.kind != CW_HELD_BY_FINALIZER)
		return (struct cw_labelled){cw_finalizer_label(namer)};

	/* A link from one object to another of its class makes a list or a tree of them. */
	if (role->only_contains || step->from_class == step->to_class)
		return passing(above, CW_PASSED_COLLECTIONS);

	/* A loader has an edge for each of its classes, which are too many to search for each. */
	struct cw_edge edge;
	bool is_to_defined_class = role->is_loader && cw_role_of(namer, step->to_class)->is_mirror;
	if (is_to_defined_class || !cw_edge_between(namer->paths->edges, step->from, step->to, &edge))
		return passing(above, CW_PASSED_OTHERS);

	if (edge.field)
		return after_field(namer, above, step, edge.field);
	if (edge.via == CW_VIA_SOME_FIELD && is_worth_naming(namer, above.label, step->from_class))
		return (struct cw_labelled){restarted(namer, above.label, step->from_class, NULL)};
	return passing(above, CW_PASSED_OTHERS);
}

static struct cw_labelled label_of_own_pool(struct cw_namer *namer, const struct cw_own_pool *pool)
{
	struct cw_step_down step = {pool->local->target, pool->in_field,
				    cw_object_class(namer->model, pool->local->target),
				    cw_object_class(namer->model, pool->in_field)};
	struct cw_labelled local = {cw_root_label(namer, pool->local)};
	return step.to_class ? (struct cw_labelled){after_edge(namer, local, &step).label} : local;
}

struct cw_labelled cw_label_after(struct cw_namer *namer, struct cw_labelled above, const struct cw_step_down *step)
{
	struct cw_labelled below = after_edge(namer, above, step);

	/* A pool's workers hold the pool, and a task what it captured, but the programmer knows those by a local. */
	bool is_bare_thread = below.label->name.kind == CW_HELD_BY_THREAD && !below.label->fields;
	if (!is_bare_thread)
		return below;

	const struct cw_own_pool *pool = cw_table_get(&namer->own_pools, step->to);
	if (pool)
		return label_of_own_pool(namer, pool);
	const struct cw_root *local = cw_table_get(&namer->own_locals, step->to);
	return local ? (struct cw_labelled){cw_root_label(namer, local)} : below;
}

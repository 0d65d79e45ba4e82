/*
 * Who holds an object: the last field on its shortest path from a root that is not the inside of a collection or the
 * like. One walk notes on each object the field that leads to it, so that a look-up only climbs past those without one.
 */
#include "analyses/waste/survey.h"
#include "base/scope.h"
#include "model/collections.h"
#include "model/traits.h"

enum { FIELDS_AT_ONCE = 32 };

static uint32_t holder_named(struct cw_waste_survey *survey, const char *name)
{
	const uint32_t *known = cw_name_table_get(&survey->holders_by_name, name);
	if (known)
		return *known;

	uint32_t holder = survey->holder_names.count;
	CW_PUSH(&survey->holder_names, cw_arena_copy(&survey->arena, name));
	cw_name_table_put(&survey->holders_by_name, survey->holder_names.items[holder],
			  cw_arena_clone(&survey->arena, &holder, 1, sizeof holder));
	return holder;
}

static uint32_t holder_for_field(struct cw_waste_survey *survey, const struct cw_java_field *field)
{
	CW_SCOPED_MEMORY char *name = cw_new_string("%s.%s", field->declared_in->name, field->name);
	return holder_named(survey, name);
}

static bool is_of_a_collection_library(const char *name)
{
	return cw_starts_with(name, "java.util.") || strstr(name, ".common.collect.") ||
	       strstr(name, ".common.cache.") || strstr(name, ".caffeine.cache.");
}

/* Nobody is helped by hearing that HashMap$Node.value or StringBuilder.value holds something. */
static bool only_contains(struct cw_model *model, const struct cw_class *class)
{
	static const char *const containers[] = {
		"java.lang.String",
		"java.lang.AbstractStringBuilder",
		"java.lang.ThreadLocal$ThreadLocalMap",
		"java.lang.ThreadLocal$ThreadLocalMap$Entry",
		"java.lang.ref.Reference",
		"java.io.ByteArrayOutputStream",
		"java.nio.ByteBuffer",
		"java.nio.CharBuffer",
		"java.util.BitSet",
		"java.util.Optional",
		"java.util.concurrent.atomic.AtomicReference",
		"java.util.concurrent.atomic.AtomicReferenceArray",
	};
	for (size_t i = 0; i < CW_COUNT(containers); i++)
		if (strcmp(class->name, containers[i]) == 0)
			return true;
	if (!is_of_a_collection_library(class->name))
		return false;

	/* Caffeine generates its nodes, and calls them PS, FWAWR and so on. */
	bool is_node = strstr(class->name, "Node") || strstr(class->name, "Entry") || strstr(class->name, ".cache.");
	return is_node || cw_class_is_collection(model, class);
}

static void plan_class(struct cw_waste_survey *survey, const struct cw_edge_plan *edges)
{
	struct cw_waste_plan *plan = &survey->plans[edges->class->index];
	plan->is_library_collection =
		plan->role == CW_PLAN_COLLECTION && is_of_a_collection_library(edges->class->name);
	plan->fields = cw_arena_alloc(&survey->arena, edges->field_count, sizeof(const struct cw_java_field *));
	plan->holders = cw_arena_alloc(&survey->arena, edges->field_count, sizeof *plan->holders);

	for (uint32_t i = 0; i < edges->field_count; i++) {
		const struct cw_java_field *field = edges->fields[i].field;
		bool is_passed_over = only_contains(survey->model, field->declared_in);
		if (is_passed_over && plan->role != CW_PLAN_COLLECTION)
			continue;

		plan->fields[plan->field_count] = field;
		plan->holders[plan->field_count++] = is_passed_over ? 0 : holder_for_field(survey, field);
	}
}

static bool comes_from(const struct cw_waste_survey *survey, uint32_t number, uint32_t from)
{
	return number != CW_NO_OBJECT && survey->paths->before[number] == from;
}

static uint32_t noted_holder(const struct cw_waste_survey *survey, uint32_t number)
{
	return atomic_load_explicit(&survey->holders[number], memory_order_relaxed);
}

/* Of two fields that hold the same object, the first counts. */
static void note_holder(const struct cw_waste_survey *survey, uint32_t number, uint32_t holder)
{
	if (!noted_holder(survey, number))
		atomic_store_explicit(&survey->holders[number], holder, memory_order_relaxed);
}

/*
 * A field says more than a stack or compiled code does, so any that holds a rooted object may speak for it. The lowest
 * holder wins, however the threads share the work.
 */
static void note_if_rooted(const struct cw_waste_survey *survey, uint32_t number, uint32_t holder)
{
	if (!holder || !comes_from(survey, number, CW_FROM_ROOT))
		return;

	uint32_t noted = noted_holder(survey, number);
	while ((!noted || holder < noted) && !atomic_compare_exchange_weak(&survey->holders[number], &noted, holder))
		continue;
}

static void note_held_by_vm(struct cw_waste_survey *survey, uint64_t owner, const cw_edge_list *edges)
{
	uint32_t from = cw_number_of(survey->paths->numbering, owner);
	if (!cw_waste_is_live(survey, from))
		return;

	CW_EACH (edge, edges) {
		uint32_t number = cw_number_of(survey->paths->numbering, edge->target);
		if (comes_from(survey, number, from))
			note_holder(survey, number,
				    edge->field ? holder_for_field(survey, edge->field)
						: holder_named(survey, cw_via_name(edge->via)));
		else if (edge->field && comes_from(survey, number, CW_FROM_ROOT))
			note_if_rooted(survey, number, holder_for_field(survey, edge->field));
	}
}

void cw_waste_plan_holders(struct cw_waste_survey *survey)
{
	const struct cw_edges *edges = survey->paths->edges;
	const struct cw_tally *instances = survey->paths->numbering->inventory->by_class;
	holder_named(survey, "");

	for (size_t i = 0; i < cw_classes(survey->model)->count; i++)
		if (instances[i].count)
			plan_class(survey, &edges->plans[i]);

	for (size_t i = 0; i < edges->held.capacity; i++)
		if (edges->held.entries[i].key)
			note_held_by_vm(survey, edges->held.entries[i].key, edges->held.entries[i].value);
}

void cw_waste_note_roots(struct cw_waste_survey *survey)
{
	CW_EACH (root, &survey->paths->edges->roots) {
		uint32_t number = cw_number_of(survey->paths->numbering, root->target);
		if (!comes_from(survey, number, CW_FROM_ROOT) || noted_holder(survey, number))
			continue;
		CW_SCOPED_MEMORY char *name = cw_new_string("a root (%s)", cw_root_kind_name(root->kind));
		note_holder(survey, number, holder_named(survey, name));
	}
}

void cw_waste_note_held(const struct cw_waste_visit *visit)
{
	const struct cw_waste_survey *survey = visit->survey;
	const struct cw_object *object = visit->object;
	const struct cw_waste_plan *plan = &survey->plans[object->class->index];
	bool may_lack_fields =
		plan->field_count && survey->paths->edges->plans[object->class->index].is_class_or_loader;
	if (may_lack_fields && !cw_object_has_fields(survey->model, object->addr))
		return;

	for (uint32_t first = 0; first < plan->field_count; first += FIELDS_AT_ONCE) {
		uint64_t targets[FIELDS_AT_ONCE];
		size_t count = CW_MIN(plan->field_count - first, FIELDS_AT_ONCE);
		cw_read_fields(survey->model, &visit->worker->hint, object->addr, plan->fields + first, count, targets,
			       &visit->worker->fault);

		for (size_t i = 0; i < count; i++) {
			uint32_t number =
				targets[i] ? cw_number_of(survey->paths->numbering, targets[i]) : CW_NO_OBJECT;
			if (!comes_from(survey, number, visit->number))
				note_if_rooted(survey, number, plan->holders[first + i]);
			else if (plan->holders[first + i])
				note_holder(survey, number, plan->holders[first + i]);
			else
				cw_waste_mark(survey, number, CW_MARK_WRAPPED);
		}
	}
}

/* The answer is left on each object of the climb, or a linked list would take the square of its length. */
uint32_t cw_waste_holder_of(const struct cw_waste_survey *survey, uint32_t number)
{
	const uint32_t *before = survey->paths->before;

	uint32_t top = number;
	while (!noted_holder(survey, top) && before[top] != CW_FROM_ROOT)
		top = before[top];

	uint32_t holder = noted_holder(survey, top);
	for (; number != top; number = before[number])
		note_holder(survey, number, holder);
	return holder;
}

/* The edges of single objects: bare, for a search, or with their names. */
#include <inttypes.h>

#include "model/source.h"
#include "model/unnamed.h"

enum { HOLDERS_AT_ONCE = 128 };

/* Passes on the edges that lead into [low, high). */
struct relay {
	uint64_t low, high;
	cw_edge_visit *visit;
	void *context;
};

static bool is_wanted(const struct relay *relay, uint64_t target)
{
	return target && target >= relay->low && target < relay->high;
}

static void relay_edge(void *context, uint64_t target, uint64_t slot, enum cw_via via)
{
	const struct relay *relay = context;
	if (is_wanted(relay, target))
		relay->visit(relay->context, &(struct cw_edge){.target = target, .slot = slot, .via = via});
}

static void relay_inner(struct cw_edge_reader *reader, uint64_t addr, struct relay *relay)
{
	struct cw_model *model = reader->edges->model;
	struct cw_object object;
	if (!cw_object_at(model, addr, &object, &reader->fault))
		return;

	struct cw_damage_log damage = {0};
	model->source->edges.inner(model, &object, &(struct cw_edge_visitor){relay_edge, relay}, &damage);
	if (damage.reports.count)
		cw_fail_like(&reader->fault, &damage.reports.items[0].fault);
	cw_damage_deinit(&damage);
}

static void relay_special(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
			  struct relay *relay)
{
	struct cw_model *model = reader->edges->model;
	if (!plan->class_is_root)
		relay_edge(relay, model->source->edges.current(model, plan->class->class_object), 0, CW_VIA_CLASS);

	const cw_edge_list *held = plan->is_class_or_loader ? cw_table_get(&reader->edges->held, addr) : NULL;
	for (size_t i = 0; held && i < held->count; i++)
		if (is_wanted(relay, held->items[i].target))
			relay->visit(relay->context, &held->items[i]);

	if (plan->has_inner)
		relay_inner(reader, addr, relay);
}

static void relay_fields(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
			 const struct relay *relay)
{
	struct cw_model *model = reader->edges->model;
	if (plan->is_class_or_loader && !cw_object_has_fields(model, addr))
		return;

	for (size_t i = 0; i < plan->field_count; i++) {
		struct cw_edge edge = {.strength = plan->fields[i].strength, .field = plan->fields[i].field};
		cw_read_fields(model, &reader->hint, addr, &edge.field, 1, &edge.target, &reader->fault);
		if (!is_wanted(relay, edge.target))
			continue;
		edge.slot = cw_field_slot(model, addr, edge.field);
		relay->visit(relay->context, &edge);
	}
}

static void relay_elements(struct cw_edge_reader *reader, const struct cw_object *array, const struct relay *relay)
{
	struct cw_model *model = reader->edges->model;
	uint64_t targets[CW_ELEMENTS_AT_ONCE];

	size_t count = CW_COUNT(targets);
	for (uint64_t first = 0; count == CW_COUNT(targets); first += count) {
		count = cw_read_elements(model, &reader->hint, array, first, count, targets, &reader->fault);
		for (size_t i = 0; i < count; i++) {
			if (!is_wanted(relay, targets[i]))
				continue;
			struct cw_edge edge = {.target = targets[i], .index = first + i};
			edge.slot = cw_element_slot(model, array, edge.index, &reader->fault);
			relay->visit(relay->context, &edge);
		}
	}
}

static void relay_unnamed(struct cw_edge_reader *reader, const struct cw_object *object, const struct relay *relay)
{
	struct cw_edge edges[HOLDERS_AT_ONCE];
	size_t count = CW_COUNT(edges);
	for (uint64_t first = 0; count == CW_COUNT(edges); first += count) {
		count = cw_read_unnamed(reader->edges->model, object, first, count, edges, &reader->fault);
		for (size_t i = 0; i < count; i++)
			if (is_wanted(relay, edges[i].target))
				relay->visit(relay->context, &edges[i]);
	}
}

void cw_edges_into(struct cw_edge_reader *reader, const struct cw_object *object, uint64_t low, uint64_t high,
		   cw_edge_visit *visit, void *context)
{
	const struct cw_edge_plan *plan = &reader->edges->plans[object->class->index];
	struct relay relay = {.low = low, .high = high, .visit = visit, .context = context};

	relay_fields(reader, object->addr, plan, &relay);
	relay_special(reader, object->addr, plan, &relay);
	if (!cw_model_has_values(reader->edges->model))
		relay_unnamed(reader, object, &relay);
	else if (plan->is_array)
		relay_elements(reader, object, &relay);
}

void cw_edges_of(struct cw_edge_reader *reader, const struct cw_object *object, cw_edge_visit *visit, void *context)
{
	cw_edges_into(reader, object, 0, UINT64_MAX, visit, context);
}

static void keep_strongest(void *context, const struct cw_edge *edge)
{
	struct cw_edge *best = context;
	if (!best->target || edge->strength < best->strength)
		*best = *edge;
}

bool cw_edge_between(const struct cw_edges *edges, uint64_t from, uint64_t to, struct cw_edge *edge)
{
	struct cw_object holder;
	*edge = (struct cw_edge){0};
	if (cw_object_at(edges->model, from, &holder, CW_IGNORE_FAULT))
		cw_edges_into(&(struct cw_edge_reader){.edges = edges}, &holder, to, to + 1, keep_strongest, edge);
	return edge->target;
}

struct special_targets {
	struct cw_edge_reader *reader;
	uint32_t tag;
};

static void add_special_target(void *context, const struct cw_edge *edge)
{
	const struct special_targets *special = context;
	CW_PUSH(&special->reader->targets, (struct cw_target){.addr = edge->target,
							      .tag = special->tag,
							      .strength = edge->strength,
							      .is_possible = edge->via == CW_VIA_POSSIBLE_FRAME});
}

void cw_add_special_targets(struct cw_edge_reader *reader, const struct cw_holder *holder)
{
	struct special_targets special = {reader, holder->tag};
	struct relay relay = {.high = UINT64_MAX, .visit = add_special_target, .context = &special};
	relay_special(reader, holder->addr, &reader->edges->plans[holder->class_index], &relay);
}

size_t cw_read_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count)
{
	return reader->edges->model->source->edges.read_targets(reader, holders, count);
}

void cw_visit_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count,
		      cw_target_batch *visit, void *context)
{
	for (size_t done = 0; done < count;) {
		reader->targets.count = 0;
		done += cw_read_targets(reader, holders + done, CW_MIN(count - done, HOLDERS_AT_ONCE));
		visit(context, reader->targets.items, reader->targets.count);
	}
}

void cw_visit_targets_of(struct cw_edge_reader *reader, const struct cw_object *objects, size_t count,
			 cw_target_batch *visit, void *context)
{
	struct cw_holder holders[HOLDERS_AT_ONCE];
	for (size_t first = 0; first < count; first += HOLDERS_AT_ONCE) {
		size_t run = CW_MIN(count - first, HOLDERS_AT_ONCE);
		for (size_t i = 0; i < run; i++)
			holders[i] =
				(struct cw_holder){objects[first + i].addr, objects[first + i].class->index, first + i};
		cw_visit_targets(reader, holders, run, visit, context);
	}
}

void cw_edge_reader_deinit(struct cw_edge_reader *reader)
{
	CW_VECTOR_DEINIT(&reader->targets);
}

void cw_edge_name(const struct cw_edge *edge, struct cw_text *text)
{
	if (edge->field)
		cw_text_printf(text, "%s%s", edge->field->modifiers & CW_STATIC ? "static " : "", edge->field->name);
	else if (edge->via != CW_VIA_MEMBER)
		cw_text_add(text, cw_via_name(edge->via));
	else
		cw_text_printf(text, "[%" PRIu64 "]", edge->index);
}

const char *cw_via_name(enum cw_via via)
{
	static const char *const names[] = {
		[CW_VIA_MEMBER] = "",
		[CW_VIA_SOME_FIELD] = "<field>",
		[CW_VIA_SOME_ELEMENT] = "<element>",
		[CW_VIA_REFERENT] = "<referent>",
		[CW_VIA_CLASS] = "<class>",
		[CW_VIA_SUPERCLASS] = "<superclass>",
		[CW_VIA_COMPONENT] = "<component>",
		[CW_VIA_ARRAY_CLASS] = "<array class>",
		[CW_VIA_INTERFACE] = "<interface>",
		[CW_VIA_LOADER] = "<loader>",
		[CW_VIA_DEFINED_CLASS] = "<defined class>",
		[CW_VIA_CLASS_SEEN] = "<class seen>",
		[CW_VIA_LOADER_HANDLE] = "<loader handle>",
		[CW_VIA_MODULE] = "<module>",
		[CW_VIA_CONSTANT_POOL] = "<constant pool>",
		[CW_VIA_CALL_SITE] = "<call site>",
		[CW_VIA_COMPILED_CODE] = "<compiled code>",
		[CW_VIA_FRAME] = "<frame>",
		[CW_VIA_POSSIBLE_FRAME] = "<frame, possibly>",
	};
	return names[via];
}

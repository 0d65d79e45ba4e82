/* The edges of the object graph. They are never stored: each is read from the dump when it is wanted. */
#ifndef CW_ANALYSES_GRAPH_EDGES_H
#define CW_ANALYSES_GRAPH_EDGES_H

#include "vm/census.h"
#include "vm/objects.h"
#include "vm/roots.h"
#include "vm/walker.h"

struct cw_edge {
	uint64_t target; /* never 0 */
	uint64_t slot;	 /* 0 if no slot holds it */
	enum cw_strength strength;
	const struct cw_java_field *field; /* an instance's field or a static; else NULL */
	enum cw_via via;
	uint64_t index; /* of an element */
};
typedef void cw_edge_visit(void *context, const struct cw_edge *edge);
typedef CW_VECTOR(struct cw_edge) cw_edge_list;

/* How to find the edges of one class's instances. */
struct cw_edge_plan {
	const struct cw_class *class;
	const struct cw_planned_field {
		uint32_t offset;
		uint8_t size, strength;
		const struct cw_java_field *field;
	} * fields;
	uint32_t field_count;
	bool is_array;	     /* of references */
	bool has_more;	     /* an instance may be a class or a loader */
	bool carries_frames; /* vm/roots.h */
	bool class_is_root;  /* so that the edge to it changes nothing */
};

struct cw_edges {
	struct cw_runtime *runtime;
	struct cw_edge_plan *plans;	 /* by cw_class.index */
	struct cw_table more;		 /* from a class's or loader's object to its cw_edge_list */
	CW_VECTOR(struct cw_root) roots; /* the surest and strongest first */
	struct cw_damage_log damage;
	struct cw_arena arena;
};

/* NULL if cancelled, or if there is no JVM. */
const struct cw_edges *cw_edges(struct cw_runtime *runtime, struct cw_job *job, struct cw_error *error);
/* Whether a walk that logged this damage saw every reference, so that what it did not reach is surely garbage. */
static inline bool cw_graph_is_whole(const struct cw_census *census, const struct cw_damage_log *damage)
{
	return !damage->count && !census->heap->unreliable;
}
/* A search logs each sure reference that leads to no object: what that should have held was not reached. */
void cw_note_dangling(struct cw_damage_log *damage, uint64_t target);
/* The `what` of such a report. */
extern const char cw_dangling_reference[];
/* A weak or phantom reference may lead to what a collector has already freed, and keeps nothing alive anyway. */
static inline bool cw_keeps_alive(enum cw_strength strength)
{
	return strength != CW_WEAK && strength != CW_PHANTOM;
}
#define CW_NOT_REACHED "not reached (the graph is partial)"

/* Appends "next", "[3]", "static leak" or "<class>". */
void cw_edge_name(const struct cw_edge *edge, struct cw_text *text);
/* Appends "stack: Zoo.main, args, in thread main" and the like. */
void cw_root_describe(struct cw_runtime *runtime, const struct cw_root *root, struct cw_text *text);

/* One thread's state. Starts as `{.edges = ...}`. */
struct cw_edge_reader {
	const struct cw_edges *edges;
	struct cw_window window;
	struct cw_fault fault; /* the first */
};

void cw_edges_of_special(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
			 cw_edge_visit *visit, void *context);

/* Elements [first, first + most) of an array of references. Returns whether any follow. */
CW_HOT bool cw_edges_of_elements(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
				 uint64_t first, uint64_t most, cw_edge_visit *visit, void *context)
{
	struct cw_runtime *runtime = reader->edges->runtime;
	struct cw_array array;
	struct cw_fault fault = {0};
	cw_array_of(runtime, &(struct cw_object){addr, plan->class}, &array, &fault);
	uint64_t end = first + CW_MIN(most, array.length - CW_MIN(first, array.length)), run = 0, slot = 0;
	for (uint64_t i = first; i < end && !cw_failed(&fault); i++, run--, slot += array.element_size) {
		if (!run)
			slot = cw_array_element_address(runtime, &array, i, &run, &fault);
		uint64_t raw = cw_window_uint(runtime->dump, &reader->window, slot, array.element_size, &fault);
		uint64_t target = raw ? cw_decode_reference(&runtime->types->encoding, raw, array.element_size) : 0;
		if (target)
			visit(context, &(struct cw_edge){.target = target, .slot = slot, .index = i});
	}
	cw_fail_like(&reader->fault, &fault);
	return end < array.length && !cw_failed(&fault);
}

/* Every edge but those of elements, and but that to a class which is a root. */
CW_HOT void cw_edges_of_fields(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
			       cw_edge_visit *visit, void *context)
{
	const struct cw_runtime *runtime = reader->edges->runtime;
	for (const struct cw_planned_field *field = plan->fields; field < plan->fields + plan->field_count; field++) {
		uint64_t slot = addr + field->offset;
		uint64_t raw = cw_window_uint(runtime->dump, &reader->window, slot, field->size, &reader->fault);
		uint64_t target = raw ? cw_decode_reference(&runtime->types->encoding, raw, field->size) : 0;
		if (target)
			visit(context, &(struct cw_edge){target, slot, field->strength, field->field});
	}
	if (CW_RARELY(plan->has_more || plan->carries_frames || !plan->class_is_root))
		cw_edges_of_special(reader, addr, plan, visit, context);
}

CW_HOT void cw_edges_of(struct cw_edge_reader *reader, uint64_t addr, const struct cw_edge_plan *plan,
			cw_edge_visit *visit, void *context)
{
	cw_edges_of_fields(reader, addr, plan, visit, context);
	if (plan->is_array)
		cw_edges_of_elements(reader, addr, plan, 0, INT32_MAX, visit, context);
}

/* The strongest edge from one object to another. False if there is none. */
bool cw_edge_between(const struct cw_edges *edges, uint64_t from, uint64_t to, struct cw_edge *edge);

struct cw_referrer {
	uint64_t from;
	struct cw_edge edge;
};
typedef CW_VECTOR(struct cw_referrer) cw_referrers;
/* Appends the edges that lead into [low, high), by the address of their holder. One walk of the heap, on all cores. */
bool cw_find_referrers(struct cw_runtime *runtime, uint64_t low, uint64_t high, cw_referrers *found,
		       struct cw_damage_log *damage, struct cw_job *job, struct cw_error *error);

#endif

/*
 * The edges of the object graph. They are never stored: each is read from the dump when it is wanted. A search reads
 * bare targets, for a run of objects at a time; cw_edges_of then says what a few of those edges are called.
 */
#ifndef CW_MODEL_EDGES_H
#define CW_MODEL_EDGES_H

#include "model/roots.h"

/* How one object holds another. */
enum cw_via {
	CW_VIA_MEMBER, /* by a field, a static or an element */
	/* The same where the dump does not say which (model/unnamed.h). All after these three are the VM's doing. */
	CW_VIA_SOME_FIELD,
	CW_VIA_SOME_ELEMENT,
	CW_VIA_REFERENT,
	CW_VIA_CLASS,
	CW_VIA_SUPERCLASS,
	CW_VIA_COMPONENT,
	CW_VIA_ARRAY_CLASS,
	CW_VIA_INTERFACE,
	CW_VIA_LOADER,
	CW_VIA_DEFINED_CLASS,
	CW_VIA_CLASS_SEEN,
	CW_VIA_LOADER_HANDLE,
	CW_VIA_MODULE,
	CW_VIA_CONSTANT_POOL,
	CW_VIA_CALL_SITE,
	CW_VIA_COMPILED_CODE,
	CW_VIA_FRAME,
	CW_VIA_POSSIBLE_FRAME, /* a slot that had to be read conservatively, and may be no reference at all */
};
/* Static text: "<constant pool>" and the like. */
const char *cw_via_name(enum cw_via via);

struct cw_edge {
	uint64_t target; /* never 0 */
	uint64_t slot;
	enum cw_strength strength;
	const struct cw_java_field *field; /* an instance's field or a static; else NULL */
	enum cw_via via;
	uint64_t index; /* of an element */
};
typedef CW_VECTOR(struct cw_edge) cw_edge_list;

/* How to find the edges of one class's instances. */
struct cw_edge_plan {
	const struct cw_class *class;
	const struct cw_planned_field {
		uint32_t offset; /* these three repeat what the field says, to keep a search in the cache */
		uint8_t size, strength;
		const struct cw_java_field *field;
	} * fields;
	uint32_t field_count;

	bool is_array;		 /* of references */
	bool is_class_or_loader; /* an instance may be, and then has edges in cw_edges.held */
	bool has_inner;		 /* references in neither fields nor elements, as in a continuation's frames */
	bool class_is_root;	 /* so that the edge to it changes nothing, and is left out */
	bool is_special;	 /* by those three or model/unnamed.h, it may have edges that are not planned */
};

static inline bool cw_plan_has_edges(const struct cw_edge_plan *plan)
{
	return plan->field_count || plan->is_array || plan->is_special;
}

struct cw_edges {
	struct cw_model *model;
	struct cw_edge_plan *plans;	 /* by cw_class.index */
	struct cw_table held;		 /* from a class's or loader's object to its cw_edge_list */
	CW_VECTOR(struct cw_root) roots; /* the surest and strongest first */
	size_t possible_roots;		 /* how many of them were read conservatively */
	struct cw_damage_log damage;	 /* whatever may have cost a root or one of those edges */
	struct cw_arena arena;
};

/*
 * Built on first use, by reading every stack. It is shared, read-only, and lives as long as the model. NULL, with
 * `error` set, if cancelled or if there is no JVM.
 */
const struct cw_edges *cw_edges(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* The strongest root that holds the object, which lives as long as `edges`; or NULL. It searches all the roots. */
const struct cw_root *cw_root_of(const struct cw_edges *edges, uint64_t addr);

/* An object whose targets are wanted. The `tag` is the caller's, and comes back with each of them. */
struct cw_holder {
	uint64_t addr;
	uint32_t class_index, tag;
};

struct cw_target {
	uint64_t addr; /* never 0, though in a damaged heap it may be no object's */
	uint32_t tag;
	uint8_t strength;
	bool is_possible; /* read conservatively */
};

/*
 * One thread's state, which the caller owns. Starts as `{.edges = ...}`. A read that fails leaves edges out and sets
 * `fault`, so test that before calling any list of them complete.
 */
struct cw_edge_reader {
	const struct cw_edges *edges;
	CW_VECTOR(struct cw_target) targets;
	uint32_t next_element; /* where reading goes on in an array that was left unfinished; else 0 */
	struct cw_fault fault; /* the first */
	struct cw_read_hint hint;
};
void cw_edge_reader_deinit(struct cw_edge_reader *reader);

enum {
	CW_ELEMENTS_AT_ONCE = 1024,
	CW_MOST_FIELD_TARGETS = 65535, /* a class file has no more fields */
};

/*
 * Appends the targets of a run of objects to `reader->targets`, and returns how many of the objects are finished. It
 * stops early in an array, after CW_ELEMENTS_AT_ONCE elements, and sets `next_element`: call again from that holder.
 */
size_t cw_read_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count);
/* The same for any run, in as many batches as it takes. `reader->targets` is emptied for each. */
typedef void cw_target_batch(void *context, const struct cw_target *targets, size_t count);
void cw_visit_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count,
		      cw_target_batch *visit, void *context);
/* The same for a batch of a walk. Each tag is the holder's index in `objects`. */
void cw_visit_targets_of(struct cw_edge_reader *reader, const struct cw_object *objects, size_t count,
			 cw_target_batch *visit, void *context);

/* The same edges of one object, with their names. An edge lives only for the call. */
typedef void cw_edge_visit(void *context, const struct cw_edge *edge);
void cw_edges_of(struct cw_edge_reader *reader, const struct cw_object *object, cw_edge_visit *visit, void *context);
/* The same, but only those that lead into [low, high). Much quicker on a large array. */
void cw_edges_into(struct cw_edge_reader *reader, const struct cw_object *object, uint64_t low, uint64_t high,
		   cw_edge_visit *visit, void *context);
/* The strongest edge from one object to another. False if there is none, or none that can be read. */
bool cw_edge_between(const struct cw_edges *edges, uint64_t from, uint64_t to, struct cw_edge *edge);
/* Appends "next", "[3]", "static leak" or "<class>". */
void cw_edge_name(const struct cw_edge *edge, struct cw_text *text);

#endif

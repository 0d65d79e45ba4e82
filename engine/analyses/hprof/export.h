/* What the parts of the HPROF writer share. The functions that they cite are those of heapDumper.cpp (output.h). */
#ifndef CW_ANALYSES_HPROF_EXPORT_H
#define CW_ANALYSES_HPROF_EXPORT_H

#include "analyses/hprof/hprof.h"
#include "analyses/hprof/output.h"
#include "analyses/hprof/redaction.h"

/* The format counts members in 16 bits; and at this many of each sort, a class's entry still fits the buffer. */
enum { CW_MOST_MEMBERS = 20000 };

/* How one class and its instances are written. */
struct cw_export_plan {
	bool is_written;
	uint64_t id;

	/* In the file's order: the class's own, and then each superclass's. */
	const struct cw_java_field **fields;
	uint8_t *field_sizes;
	size_t field_count, own_field_count, values_size;
	uint8_t element_size, element_code;

	/* Only for a dump with no values, whose `fields` are made up, and list only the class's own. */
	size_t most_references; /* of any one instance */
	size_t most_numbered;	/* how many of the fields are not the referent */

	/* References that the class holds by no static of its own. */
	CW_VECTOR(struct cw_extra_static {
		uint64_t target;
		const char *name;
	}) extras;
};

struct cw_export {
	struct cw_model *model;
	const struct cw_edges *edges;
	const struct cw_redaction *redaction; /* NULL if all is written */
	bool has_values;
	struct cw_output out;
	struct cw_hprof_totals *totals;
	struct cw_fault fault; /* the first since the last was logged */

	struct cw_export_plan *plans; /* by cw_class.index */
	size_t most_fields;
	struct cw_table thread_serials; /* by a thread's `addr`, for those that have a trace */
	struct cw_arena arena;
};

/* The steps, in their order. The first two write records, and the rest entries. */
void cw_export_announce_classes(struct cw_export *export);
void cw_export_traces(struct cw_export *export, const struct cw_threads *threads);
void cw_export_classes(struct cw_export *export);
void cw_export_roots(struct cw_export *export, const struct cw_threads *threads);
void cw_export_objects(struct cw_export *export, const struct cw_inventory *inventory, struct cw_job *job);

/* For a dump with no values. The counting comes before all other steps. */
void cw_export_count_unnamed(struct cw_export *export, const struct cw_inventory *inventory, struct cw_job *job);
void cw_export_plan_unnamed(struct cw_export *export, const struct cw_class *class);
void cw_export_unnamed_fields(struct cw_export *export, const struct cw_object *object, uint64_t *values);
/* An array's references come first, and the rest of `values` is left as it is. */
void cw_export_unnamed_elements(struct cw_export *export, const struct cw_object *array, uint64_t first, size_t count,
				uint64_t *values);

/* A reference, as it may be written. */
static inline uint64_t cw_exported_reference(const struct cw_export *export, uint64_t target)
{
	return export->redaction ? cw_redacted_reference(export->redaction, target) : target;
}

static inline uint32_t cw_class_serial(const struct cw_class *class)
{
	return class->index + 1;
}

#endif

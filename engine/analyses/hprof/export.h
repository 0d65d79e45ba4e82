/* What the parts of the HPROF writer share. The functions that they cite are those of heapDumper.cpp (output.h). */
#ifndef CW_ANALYSES_HPROF_EXPORT_H
#define CW_ANALYSES_HPROF_EXPORT_H

#include "analyses/hprof/hprof.h"
#include "analyses/hprof/output.h"

/* How one class and its instances are written. */
struct cw_export_plan {
	bool is_written;
	uint64_t id;

	/* In the file's order: the class's own, and then each superclass's. */
	const struct cw_java_field **fields;
	uint8_t *field_sizes;
	size_t field_count, own_field_count, values_size;
	uint8_t element_size, element_code;

	/* References that the class holds by no static of its own. */
	CW_VECTOR(struct cw_extra_static {
		uint64_t target;
		const char *name;
	}) extras;
};

struct cw_export {
	struct cw_model *model;
	const struct cw_edges *edges;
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

static inline uint32_t cw_class_serial(const struct cw_class *class)
{
	return class->index + 1;
}

#endif

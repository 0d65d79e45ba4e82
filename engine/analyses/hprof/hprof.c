#include "analyses/hprof/hprof.h"

#include <errno.h>
#include <time.h>

#include "analyses/hprof/export.h"
#include "base/scope.h"
#include "model/traits.h"

static void export_deinit(struct cw_export *export)
{
	for (size_t i = 0; i < cw_classes(export->model)->count; i++)
		CW_VECTOR_DEINIT(&export->plans[i].extras);
	free(export->plans);

	cw_table_deinit(&export->thread_serials);
	cw_arena_deinit(&export->arena);
	cw_output_deinit(&export->out);
}

bool cw_hprof_write(struct cw_model *model, enum cw_hprof_detail detail, FILE *stream, struct cw_hprof_totals *totals,
		    struct cw_job *job, struct cw_error *error)
{
	const struct cw_inventory *inventory = cw_inventory(model, job, error);
	const struct cw_edges *edges = inventory ? cw_edges(model, job, error) : NULL;
	const struct cw_threads *threads = edges ? cw_all_threads(model, job, error) : NULL;
	if (!threads)
		return false;

	CW_SCOPED(cw_redaction_deinit) struct cw_redaction redaction = {0};
	bool is_redacted = detail == CW_HPROF_REDACTED;
	if (is_redacted) {
		const struct cw_numbering *numbering = cw_numbering(model, job, error);
		if (!numbering)
			return false;
		cw_redaction_init(&redaction, numbering, threads);
	}

	CW_SCOPED(export_deinit) struct cw_export export = {.model = model, .edges = edges, .totals = totals};
	export.redaction = is_redacted ? &redaction : NULL;
	export.has_values = cw_model_has_values(model);
	export.plans = cw_alloc(cw_classes(model)->count, sizeof *export.plans);
	cw_wholeness_init(&totals->wholeness, inventory, edges);

	cw_output_init(&export.out, stream, is_redacted ? 0 : time(NULL));
	if (!export.has_values)
		cw_export_count_unnamed(&export, inventory, job);
	cw_export_announce_classes(&export);
	cw_export_traces(&export, threads);
	cw_export_classes(&export);
	cw_export_roots(&export, threads);
	cw_export_objects(&export, inventory, job);
	cw_output_finish(&export.out);

	totals->bytes = export.out.bytes_written;
	if (ferror(stream))
		return cw_error_set(error, CW_FAILED, "cannot write the file: %s", strerror(errno));
	return cw_job_goes_on(job, error);
}

void cw_hprof_totals_deinit(struct cw_hprof_totals *totals)
{
	cw_wholeness_deinit(&totals->wholeness);
}

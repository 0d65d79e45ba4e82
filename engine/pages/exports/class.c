/* A class, written back as a class file. */
#include "pages/exports/exports.h"
#include "pages/tables.h"
#include "vm/classfile/class_file.h"

static const char *plural(unsigned count, const char *ending)
{
	return count == 1 ? "" : ending;
}

static void add_losses(struct cw_page *page, const struct cw_rebuilt_class *rebuilt)
{
	enum { MOST_SHOWN = 5 };
	const struct cw_class_losses *losses = &rebuilt->losses;
	const struct cw_damage_log *damage = &rebuilt->damage;

	for (size_t i = 0; i < CW_MIN(damage->reports.count, MOST_SHOWN); i++)
		cw_page_warn_partial(page, "the file lacks %s: %s", damage->reports.items[i].where,
				     cw_fault_words(&damage->reports.items[i].fault).text);
	if (damage->count > MOST_SHOWN)
		cw_page_warn_partial(page, "and it lacks %s more parts",
				     cw_figure_count(damage->count - MOST_SHOWN).text);

	if (losses->stack_maps)
		cw_page_warn_partial(
			page,
			"the file lacks the stack maps of %u method%s, which the VM drops from a class that "
			"it does not verify: it can be decompiled, but will not pass the verifier",
			losses->stack_maps, plural(losses->stack_maps, "s"));
	if (losses->patched_constants)
		cw_page_warn_partial(page, "the file has a string in place of %u live object%s among the constants",
				     losses->patched_constants, plural(losses->patched_constants, "s"));
	if (losses->inner_classes)
		cw_page_warn(page, "the modifiers of %u inner class%s that the VM has not loaded are guessed",
			     losses->inner_classes, plural(losses->inner_classes, "es"));
}

static bool write_file(struct cw_request *request, const char *path, const struct cw_text *bytes)
{
	struct cw_new_file file;
	if (!cw_request_new_file(request, path, &file))
		return false;

	/* The commit reports a failure to write. */
	fwrite(bytes->bytes, 1, bytes->length, file.stream);
	return cw_new_file_commit(&file, request->error);
}

struct cw_page *cw_export_class(struct cw_request *request, const char *path, const char *subject)
{
	static const struct cw_column columns[] = {
		{"file"}, {"bytes"}, {"class"}, {"version"}, {"fields"}, {"methods"},
	};
	if (!cw_needs_java(request, "classes"))
		return NULL;
	if (!cw_model_is_memory(request->model))
		return cw_request_fail(request, CW_FAILED, "`export class` needs a core: %s holds no bytecode",
				       cw_runtime_names(request->runtime).title);

	const struct cw_class *class = cw_argument_class(request, subject);
	CW_SCOPED(cw_rebuilt_class_deinit) struct cw_rebuilt_class rebuilt = {0};
	if (!class || !cw_class_rebuild(request->runtime, class, &rebuilt, request->error) ||
	    !write_file(request, path, &rebuilt.bytes))
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "export");
	cw_page_has_written(page, path);
	add_losses(page, &rebuilt);

	struct cw_row *row = cw_page_add_row(page);
	cw_row_text(row, CW_ROLE_NAME, path);
	cw_row_bytes(row, rebuilt.bytes.length);
	cw_row_text(row, CW_ROLE_TYPE, rebuilt.name);
	cw_row_integer(row, rebuilt.major_version);
	cw_row_count(row, rebuilt.field_count);
	cw_row_count(row, rebuilt.method_count);

	cw_page_add_line(page, CW_ROLE_DIM,
			 "The VM keeps no annotations that are invisible at run time, and no attributes that it does "
			 "not use, such as Deprecated.");
	return page;
}

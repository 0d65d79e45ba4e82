/* An object as text: a string's characters, or what toString() would give. */
#include "analyses/values/bytes.h"
#include "analyses/values/value.h"
#include "base/limits.h"
#include "pages/tables.h"

static void remark_on_bytes(struct cw_page *page, const struct cw_object *object, const struct cw_text *text)
{
	struct cw_bytes bytes;
	if (!cw_bytes_open(page->session->model, object, &bytes, CW_IGNORE_FAULT) || bytes.element != 'B')
		return;

	/* Hexadecimal is longer than the bytes, and text never is. */
	if (text->length > bytes.length)
		cw_page_warn(page, "its %s bytes are no text, so they are given in hexadecimal",
			     cw_figure_count(bytes.length).text);
	else if (text->length < bytes.length && !page->is_partial)
		cw_page_warn(page, "the text is followed by %s zero bytes",
			     cw_figure_count(bytes.length - text->length).text);
}

static struct cw_page *run_string(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"value", CW_COLUMN_VALUE}};
	struct cw_object object;
	if (!cw_argument_object(request, request->arguments[0], &object))
		return NULL;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	bool is_string = cw_class_extends(object.class, "java.lang.String") ||
			 cw_class_extends(object.class, "java.lang.AbstractStringBuilder");
	uint64_t most = is_string ? UINT32_MAX : CW_LIMIT_VALUE_BYTES;
	enum cw_spelling spelling =
		cw_object_to_long_string(request->model, &object, most, &text, request->job, &fault);
	if (!cw_job_goes_on(request->job, request->error))
		return NULL;

	if (spelling == CW_SPELLING_NONE)
		return cw_request_fail(request, CW_FAILED,
				       "cannot read it as a string: only the program could spell this %s; `object "
				       "0x%" PRIx64 "` shows its fields",
				       object.class->name, object.addr);

	/* The first items of a collection are worth having. Half a number or date would mislead. */
	if (cw_failed(&fault) && (!text.length || cw_class_has_value(request->model, object.class))) {
		cw_error_from_fault(request->error, "it as a string", &fault);
		return NULL;
	}

	struct cw_page *page = CW_PAGE(request, columns, "string 0x%" PRIx64, object.addr);
	page->screen.hides_header = true;
	cw_row_text(cw_page_add_row(page), CW_ROLE_STRING, cw_text_string(&text));

	if (cw_failed(&fault))
		cw_page_warn_partial(page, "the rest cannot be read: %s", cw_fault_words(&fault).text);
	else if (spelling == CW_SPELLING_CUT)
		cw_page_warn_partial(page, "it is cut at the limit, after %s", cw_figure_bytes(text.length).text);
	remark_on_bytes(page, &object, &text);
	return page;
}

const struct cw_command cw_string_commands[] = {
	{"string", "ADDR...", "Give the whole text of a string, or a value or collection as toString() would",
	 run_string, CW_SUBJECT_EXPRESSION},
	{0},
};

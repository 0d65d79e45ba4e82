#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file_places.h"

struct cw_fault_words cw_fault_words(const struct cw_fault *fault)
{
	struct cw_fault_words words = {""};
	char *text = words.text;
	const size_t size = sizeof words.text;
	const char *what = fault->what ? fault->what : "";
	const char *colon = fault->what ? ": " : "";
	struct cw_figure place = cw_figure_place(fault->addr);

	switch (fault->kind) {
	case CW_FAULT_NONE:
		snprintf(text, size, "no fault");
		break;
	case CW_FAULT_NULL:
		snprintf(text, size, "null pointer%s%s", colon, what);
		break;
	case CW_FAULT_UNMAPPED:
		snprintf(text, size, "%s unmapped", place.text);
		break;
	case CW_FAULT_NOT_SAVED:
		snprintf(text, size, "%s not saved%s%s", place.text, fault->what ? ": needs " : "", what);
		break;
	case CW_FAULT_TRUNCATED:
		snprintf(text, size, "%s truncated: the %s ends first", place.text,
			 cw_is_file_place(fault->addr) ? "file" : "core");
		break;
	case CW_FAULT_CORRUPT:
		snprintf(text, size, "%s corrupt%s%s", place.text, colon, what);
		break;
	case CW_FAULT_NO_TYPE:
		snprintf(text, size, "the dump's type data has no such structure%s%s", colon, what);
		break;
	case CW_FAULT_NO_FIELD:
		snprintf(text, size, "the dump's type data has no such field%s%s", colon, what);
		break;
	case CW_FAULT_NO_CONSTANT:
		snprintf(text, size, "the dump's type data has no such constant%s%s", colon, what);
		break;
	case CW_FAULT_UNSUPPORTED:
		if (fault->addr)
			snprintf(text, size, "%s not supported%s%s", place.text, colon, what);
		else
			snprintf(text, size, "not supported%s%s", colon, what);
		break;
	}
	return words;
}

bool cw_error_set(struct cw_error *error, enum cw_status status, const char *format, ...)
{
	if (!error)
		return false;
	/* Built apart, since the arguments may quote the old message. */
	struct cw_error fresh = {.status = status};
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
	va_end(arguments);
	*error = fresh;
	return false;
}

bool cw_error_from_fault(struct cw_error *error, const char *subject, const struct cw_fault *fault)
{
	return cw_error_set(error, CW_FAILED, "cannot read %s: %s", subject, cw_fault_words(fault).text);
}

bool cw_error_no_memory(struct cw_error *error, const char *purpose)
{
	return cw_error_set(error, CW_FAILED, "there is not enough memory for %s", purpose);
}

#include "cli/messages.h"

#include "base/scope.h"
#include "base/text.h"

void say(const char *format, ...)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&text, format, arguments);
	va_end(arguments);

	CW_SCOPED_MEMORY char *safe = cw_printable(cw_text_string(&text));
	fprintf(stderr, "corewalk: %s\n", safe);
}

enum cw_status say_error(const struct cw_error *error)
{
	say("%s", error->message);
	return error->status == CW_USAGE ? CW_USAGE : CW_FAILED;
}

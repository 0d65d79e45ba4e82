/* Calls each function of the first release, through a copy of that release's header. The argument is a core of Zoo. */
#include <inttypes.h>
#include <stdlib.h>

#include "corewalk.h"

static int print_address_of_class(struct cw_session *session)
{
	struct cw_error error;
	struct cw_page *page = cw_run(session, "classes Zoo$Cat", &error);
	if (!page || !cw_page_next(page))
		return 1;

	uint64_t class = strtoull(cw_page_value(page, "class"), NULL, 16), offset, super;
	struct cw_fault fault;
	bool is_read = cw_offset_of(session, "Klass", "_super", &offset, &fault) &&
		       cw_read_memory(session, class + offset, &super, sizeof super, &fault);
	bool agrees = is_read && super == strtoull(cw_page_value(page, "super"), NULL, 16);
	bool is_complete = cw_page_status(page) == CW_OK && !cw_page_warning(page, 0);

	bool is_printed = cw_page_print(page, CW_FORMAT_TSV, stdout);
	cw_page_destroy(page);
	return !(agrees && is_complete && is_printed);
}

int main(int count, char **arguments)
{
	char *version = cw_printable(cw_version());
	puts(version);
	free(version);

	struct cw_error error;
	struct cw_session *session =
		count == 2 ? cw_open(arguments[1], (const char *[]){"jobs", "2", NULL}, &error) : NULL;
	int status = session ? print_address_of_class(session) : 1;
	cw_close(session);
	return status;
}

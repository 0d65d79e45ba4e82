/*
 * Prints the five classes whose instances take the most room.
 *
 *     cc largest.c $(pkg-config --cflags --libs corewalk) -o largest
 */
#include <corewalk.h>
#include <stdlib.h>

static int fail(const struct cw_error *error)
{
	char *message = cw_printable(error->message);
	fprintf(stderr, "largest: %s\n", message);
	free(message);
	return (int)error->status;
}

int main(int count, char **arguments)
{
	struct cw_error error = {CW_USAGE, "name a core"};
	struct cw_session *session = count == 2 ? cw_open(arguments[1], NULL, &error) : NULL;
	struct cw_page *page = session ? cw_run(session, "histogram", &error) : NULL;
	if (!page) {
		cw_close(session);
		return fail(&error);
	}
	for (int row = 0; row < 5 && cw_page_next(page); row++) {
		/* A value lasts only until the next call on its page. */
		printf("%12s  ", cw_page_value(page, "bytes"));
		puts(cw_page_value(page, "name"));
	}
	int status = (int)cw_page_status(page);
	cw_page_destroy(page);
	cw_close(session);
	return status;
}

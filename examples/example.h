/* What the examples share: opening the dump, and printing text from it safely. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <corewalk/session/session.h>
#include <inttypes.h>

/* Text from a dump may hold anything, such as a terminal's escape codes. */
static inline void print_safely(const char *text, FILE *stream)
{
	char *safe = cw_printable(text);
	fputs(safe, stream);
	free(safe);
}

static inline int report_error(const struct cw_error *error)
{
	print_safely(error->message, stderr);
	fputc('\n', stderr);
	return (int)error->status;
}

/* An answer that met damage is partial, and must say so. */
static inline int report_damage(const struct cw_damage_log *damage)
{
	CW_EACH (report, &damage->reports) {
		fprintf(stderr, "partial: %s: ", report->where);
		print_safely(cw_fault_words(&report->fault).text, stderr);
		fputc('\n', stderr);
	}
	return damage->count ? CW_PARTIAL : CW_OK;
}

/* Opens the dump that the first argument names, and returns what `run` makes of it and the other arguments. */
static inline int run_example(int count, char **arguments, int wanted, const char *usage,
			      int (*run)(struct cw_session *session, char **arguments))
{
	if (count != 1 + wanted) {
		fprintf(stderr, "usage: %s %s\n", arguments[0], usage);
		return CW_USAGE;
	}

	struct cw_error error;
	struct cw_session *session = cw_open(arguments[1], NULL, &error);
	if (!session)
		return report_error(&error);

	int status = run(session, arguments + 2);
	cw_close(session);
	return status;
}

#endif

/*
 * libcorewalk: reads OpenJ9, HotSpot and native core dumps, with no JVM.
 *
 * Open a session on a dump, run any command of docs/commands.md, and read the page that it gives.
 * A session may be used from several threads at once; a page, from one at a time.
 */
#ifndef COREWALK_H
#define COREWALK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CW_PUBLIC __attribute__((visibility("default")))

/* The first four are also the program's exit statuses. */
enum cw_status {
	CW_OK = 0,
	CW_FAILED = 1,	/* nothing usable, or no such name or address */
	CW_USAGE = 2,	/* the request itself is wrong */
	CW_PARTIAL = 3, /* answered, but damage or missing data left gaps */
	CW_CANCELLED = 4,
};

/* The message may quote the dump: pass it through cw_printable before it reaches a terminal. */
struct cw_error {
	enum cw_status status;
	char message[1024];
};

enum cw_fault_kind {
	CW_FAULT_NONE,
	CW_FAULT_NULL,	      /* a null pointer was followed */
	CW_FAULT_UNMAPPED,    /* the process had nothing here: suspect the pointer */
	CW_FAULT_NOT_SAVED,   /* mapped, but left out of the core; `what` names the file that has it, if any */
	CW_FAULT_TRUNCATED,   /* promised by the headers, but the core ends first */
	CW_FAULT_CORRUPT,     /* readable, but impossible; `what` says how */
	CW_FAULT_NO_TYPE,     /* the dump's type data has no structure named `what` */
	CW_FAULT_NO_FIELD,    /* ... no member named `what` */
	CW_FAULT_NO_CONSTANT, /* ... no constant or variable named `what` */
	CW_FAULT_UNSUPPORTED, /* sound, but beyond corewalk; `what` says how */
};

/* Why a read failed. `what` is NULL, or text that lives as long as the session or the name that was asked for. */
struct cw_fault {
	enum cw_fault_kind kind;
	uint64_t addr;
	const char *what;
};

enum cw_format { CW_FORMAT_TEXT, CW_FORMAT_JSON, CW_FORMAT_TSV };

struct cw_session;
struct cw_page;

CW_PUBLIC const char *cw_version(void);

/*
 * Opens a core, plain or packed. `settings` is NULL, or pairs of a name and a value ended by NULL; the names are the
 * program's long options without their dashes, such as {"sysroot", "/srv/jdk", "jobs", "4", NULL}.
 */
CW_PUBLIC struct cw_session *cw_open(const char *path, const char *const *settings, struct cw_error *error);
/* Destroy the session's pages first. */
CW_PUBLIC void cw_close(struct cw_session *session);

/* Copies bytes out of the dumped process. On failure fault->addr is the first bad byte. */
CW_PUBLIC bool cw_read_memory(struct cw_session *session, uint64_t addr, void *out, size_t size,
			      struct cw_fault *fault);
/* Fails with CW_FAULT_NO_TYPE or CW_FAULT_NO_FIELD. Inherited members count. */
CW_PUBLIC bool cw_offset_of(struct cw_session *session, const char *structure, const char *field, uint64_t *offset,
			    struct cw_fault *fault);

/* Runs one command, such as "histogram" or "object 0xe0412a40". NULL on failure. */
CW_PUBLIC struct cw_page *cw_run(struct cw_session *session, const char *command, struct cw_error *error);
CW_PUBLIC void cw_page_destroy(struct cw_page *page);

/* CW_OK or CW_PARTIAL. Rows are read on demand, so ask after reading them. */
CW_PUBLIC enum cw_status cw_page_status(const struct cw_page *page);
/* NULL past the last warning. */
CW_PUBLIC const char *cw_page_warning(const struct cw_page *page, size_t index);
/* Steps to the first or the next row of the table that the TSV format prints. False at the end. */
CW_PUBLIC bool cw_page_next(struct cw_page *page);
/* A cell of the current row as TSV spells it, valid until the next call on the page. NULL for no such column. */
CW_PUBLIC const char *cw_page_value(struct cw_page *page, const char *column);
/* Prints the whole page, escaped as the format needs. False on a write error, with errno set. */
CW_PUBLIC bool cw_page_print(struct cw_page *page, enum cw_format format, FILE *stream);

/* A copy of `text` that is safe to show on a terminal. Release it with free(). */
CW_PUBLIC char *cw_printable(const char *text);

#ifdef __cplusplus
}
#endif

#endif

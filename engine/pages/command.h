/* The one command language, of the prompt, links, marks, trails and batch use. */
#ifndef CW_PAGES_COMMAND_H
#define CW_PAGES_COMMAND_H

#include "pages/page.h"

struct cw_option_value {
	const char *name, *value;
};

struct cw_request {
	struct cw_session *session;
	struct cw_model *model;
	struct cw_runtime *runtime; /* for pages about memory itself */
	struct cw_job *job;
	struct cw_error *error;
	bool is_browsing; /* the page is for the browser: it should come at once, and leave slow lines to `follow_up` */
	const char **arguments; /* without the command's name and options; NULL past the last */
	unsigned argument_count;
	uint64_t limit;	       /* from --limit, or 0. The formats heed it; a page need only if that saves it work */
	struct cw_arena arena; /* lives as long as the request, not the page */
	CW_VECTOR(struct cw_option_value) options;
};

/* `name` is without its dashes. A flag that was given has the value ""; one that was not, NULL. */
const char *cw_request_option(const struct cw_request *request, const char *name);
/* Sets the request's error and returns NULL, to suit `return cw_request_fail(...)`. */
void *cw_request_fail(struct cw_request *request, enum cw_status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The page; or, if the request was cancelled, NULL, with the page destroyed and the error set. */
struct cw_page *cw_request_finish(struct cw_request *request, struct cw_page *page);

/* cw_page_create for a request, with an array of columns. */
#define CW_PAGE(request, columns, ...) cw_page_create((request)->session, columns, CW_COUNT(columns), __VA_ARGS__)

/* What a command's first argument is, for completion. */
enum cw_subject {
	CW_SUBJECT_NONE,
	CW_SUBJECT_CLASS,
	CW_SUBJECT_TYPE,
	CW_SUBJECT_THREAD,
	CW_SUBJECT_EXPRESSION,
	CW_SUBJECT_SQL
};

/* What a command leaves behind besides its page, and so whether it is worth finishing once nobody waits for that. */
enum cw_effect { CW_EFFECT_NONE, CW_EFFECT_INDEX, CW_EFFECT_FILE };

struct cw_command {
	const char *name;
	/*
	 * The help, and also what the parser accepts: "ADDR [LEN] [--raw] [--by KIND]". A last argument spelled
	 * "EXPR..." takes all the remaining words, joined by spaces; one spelled "COMMAND..." takes the rest of the
	 * line as it stands, options too. Every command also takes --limit N and --at ADDR.
	 */
	const char *usage;
	const char *help; /* one line, starting with a capital, with no full stop */
	/* NULL, with the request's error set, on failure. */
	struct cw_page *(*run)(struct cw_request *request);
	enum cw_subject subject;
	enum cw_effect effect;
	const char *file_option; /* an option, without its dashes, that makes it write a file; or NULL */
};

/* In the order of the help; NULL past the last. */
const struct cw_command *cw_command_at(size_t index);
/* In any letter case; NULL if there is none. */
const struct cw_command *cw_command_named(const char *name);

/* Whether the line starts with one of the commands, and that takes the option, which is named without its dashes. */
bool cw_command_takes(const char *line, const char *option);
enum cw_effect cw_command_effect(const char *line);

/* Parses and runs a line. NULL, with `error` set, on failure. */
struct cw_page *cw_command_run(struct cw_session *session, const char *line, bool is_browsing, struct cw_job *job,
			       struct cw_error *error);
/* Runs another command in place of the request's own. */
struct cw_page *cw_request_forward(struct cw_request *request, const char *line, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Offers what may replace the word that ends `line`: commands, options, classes, types, threads and fields. Returns
 * where that word starts. Never waits for an index.
 */
size_t cw_command_complete(struct cw_session *session, const char *line, void (*offer)(void *context, const char *word),
			   void *context);

#endif

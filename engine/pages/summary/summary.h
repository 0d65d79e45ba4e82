/* What the parts of the summary share. People get it as lines of prose, and scripts as keys with values. */
#ifndef CW_PAGES_SUMMARY_SUMMARY_H
#define CW_PAGES_SUMMARY_SUMMARY_H

#include "analyses/verdict/findings.h"
#include "pages/threads/frames.h"

struct cw_summary {
	struct cw_request *request;
	struct cw_page *page;
	struct cw_verdict verdict;
	struct cw_inquiry inquiry;
	struct cw_error why_no_baseline;
	bool is_full; /* it may walk the heap */
	/* Added before the next line, so that an empty section has none. "" gives only a blank line. */
	const char *pending_heading;
};

void cw_summary_key(struct cw_summary *summary, const char *key, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
struct cw_row *cw_summary_line(struct cw_summary *summary, const char *label, enum cw_role role, const char *format,
			       ...) __attribute__((format(printf, 4, 5)));

/* Runs the detectors, once the verdict is there. */
void cw_summary_inquire(struct cw_summary *summary);

/* The parts, in their order on the page. */
void cw_summary_add_verdict(struct cw_summary *summary);
void cw_summary_add_findings(struct cw_summary *summary);
void cw_summary_add_baseline(struct cw_summary *summary);
void cw_summary_add_cause(struct cw_summary *summary);
void cw_summary_add_state(struct cw_summary *summary);
void cw_summary_add_contention(struct cw_summary *summary);
void cw_summary_add_identity(struct cw_summary *summary);
void cw_summary_add_losses(struct cw_summary *summary);

/* For those parts: a key for each fact, and for each that scripts were promised. */
void cw_summary_add_facts(struct cw_summary *summary, const struct cw_facts *facts);

/* For a heap file, in place of the identity. */
void cw_summary_add_heap_file(struct cw_summary *summary);
/* Whether the browser would have to wait for a heap file. If so, the page now has what its header says. */
bool cw_summary_stands_in(struct cw_summary *summary);

#endif

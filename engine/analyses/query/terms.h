/* Java values as a table has them: a reference reads as its target's value where there is one, else as its address. */
#ifndef CW_ANALYSES_QUERY_TERMS_H
#define CW_ANALYSES_QUERY_TERMS_H

#include "model/objects.h"

enum cw_term_kind {
	CW_TERM_NULL,
	CW_TERM_INTEGER,
	CW_TERM_BOOLEAN,
	CW_TERM_REAL,
	CW_TERM_TEXT,
	CW_TERM_ADDRESS,
	CW_TERM_UNREADABLE,
};

struct cw_term {
	enum cw_term_kind kind;
	union {
		int64_t integer;
		double real;
		const char *text; /* raw, but with surrogates joined, as they are in what a user types */
	};
	uint64_t addr; /* itself, or the object whose value this is; else 0 */
	/* Why it is unreadable; or, for an address, why no object is there. */
	struct cw_fault fault;
};

static inline struct cw_term cw_integer_term(int64_t integer)
{
	return (struct cw_term){.kind = CW_TERM_INTEGER, .integer = integer};
}

/* These two make NULL of 0 and NULL. */
static inline struct cw_term cw_address_term(uint64_t addr)
{
	return (struct cw_term){.kind = addr ? CW_TERM_ADDRESS : CW_TERM_NULL, .addr = addr};
}

static inline struct cw_term cw_text_term(const char *text)
{
	return (struct cw_term){.kind = text ? CW_TERM_TEXT : CW_TERM_NULL, .text = text};
}

static inline struct cw_term cw_unreadable_term(const struct cw_fault *fault)
{
	return (struct cw_term){.kind = CW_TERM_UNREADABLE, .fault = *fault};
}

/* For one thread. Starts as `{.model = ...}`. The text of a term is good until its reader's next. */
struct cw_term_reader {
	struct cw_model *model;
	struct cw_read_hint hint;
	struct cw_known_target *known; /* the few that were read last, since fields such as enums repeat */
	struct cw_text character;
};
void cw_term_reader_deinit(struct cw_term_reader *reader);

/* `value` is as in model/objects.h. */
struct cw_term cw_term_of_value(struct cw_term_reader *reader, char descriptor, uint64_t value);
struct cw_term cw_term_of_field(struct cw_term_reader *reader, uint64_t object, const struct cw_java_field *field);

/*
 * A collector leaves the fields of garbage as they were, while what they led to moves or goes. This tells whether a
 * fault met by way of `holder` is only that, and no damage. It may build the dominator tree.
 */
bool cw_is_stale(struct cw_model *model, uint64_t holder, const struct cw_fault *fault, struct cw_job *job);

/* Turns each pair of surrogates into the one character that it stands for. */
void cw_join_surrogates(struct cw_text *text);

#endif

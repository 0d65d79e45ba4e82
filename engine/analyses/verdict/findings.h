/*
 * What is wrong with a process, most important first. Each finding comes from one detector of detectors.h, and each is
 * an alarm: a healthy process has none. Text is raw (base/text.h).
 */
#ifndef CW_ANALYSES_VERDICT_FINDINGS_H
#define CW_ANALYSES_VERDICT_FINDINGS_H

#include "analyses/verdict/verdict.h"

/* Most important first. */
enum cw_rank {
	CW_RANK_GROWTH,	  /* since the baseline, which is what the user asked about */
	CW_RANK_SHORTAGE, /* something ran out, which also explains a crash that followed */
	CW_RANK_CRASH,
	CW_RANK_HANG,	 /* threads that can never go on */
	CW_RANK_STRAIN,	 /* something ran out earlier, or is at its limit with no error yet */
	CW_RANK_PILE_UP, /* threads that may go on */
	CW_RANK_LEAK,	 /* nothing has run out yet */
};

/* Most certain first. */
enum cw_certainty {
	CW_CERTAIN, /* recorded in the dump, or proved from it */
	CW_LIKELY,  /* inferred from signs that seldom mean anything else */
	CW_POSSIBLE,
};

enum cw_resource {
	CW_RESOURCE_NONE,
	CW_RESOURCE_HEAP,
	CW_RESOURCE_METASPACE,
	CW_RESOURCE_DIRECT_MEMORY,
	CW_RESOURCE_THREADS,
	CW_RESOURCE_STACK,
	CW_RESOURCE_NATIVE_MEMORY,
};

/* A link is a command that shows more, or NULL. */
struct cw_evidence {
	const char *text, *link;
};

enum { CW_MOST_EVIDENCE = 6 };

struct cw_finding {
	enum cw_rank rank;
	enum cw_certainty certainty;
	const char *text; /* plain words that can stand alone, with no closing full stop */
	const char *link;
	const char *label; /* a static word for a screen, where the rank's own would mislead; else NULL */
	struct cw_evidence evidence[CW_MOST_EVIDENCE];
	unsigned evidence_count;
};

/* The caller fills in the first paragraph, and leaves the rest zero. */
struct cw_inquiry {
	struct cw_model *model;
	struct cw_runtime *runtime;
	const struct cw_verdict *verdict;
	struct cw_comparison *baseline; /* with an earlier dump (analyses/growth/growth.h), or NULL */
	bool may_walk_heap;		/* else only the quick detectors run */
	struct cw_job *job;

	CW_VECTOR(struct cw_finding *) findings;
	enum cw_resource exhausted;
	struct cw_finding *shortage; /* the finding that says so, or NULL */
	struct cw_damage_log damage; /* whatever may have hidden a finding, or made one wrong */
	struct cw_arena arena;	     /* holds the findings and their text */
};

/* Runs the detectors, and sorts their findings. It cannot fail; if cancelled, it leaves those that it has. */
void cw_inquire(struct cw_inquiry *inquiry);
void cw_inquiry_deinit(struct cw_inquiry *inquiry);

/* Static text: "fact", "likely" or "possible"; "heap", "direct-memory" and so on, and "" for none. */
const char *cw_certainty_name(enum cw_certainty certainty);
const char *cw_resource_name(enum cw_resource resource);

#endif

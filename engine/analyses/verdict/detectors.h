/* The detectors, and what they report with. */
#ifndef CW_ANALYSES_VERDICT_DETECTORS_H
#define CW_ANALYSES_VERDICT_DETECTORS_H

#include "analyses/verdict/findings.h"

enum cw_detector_need {
	CW_NEEDS_NOTHING = 0,
	CW_NEEDS_JAVA = 1 << 0,
	CW_NEEDS_VALUES = 1 << 1, /* fields and threads, which a PHD lacks */
	CW_NEEDS_MEMORY = 1 << 2, /* a core */
	CW_NEEDS_BASELINE = 1 << 3,
	/* Any work that grows with the dump. The others run before the first screen, and may ask `may_walk_heap`. */
	CW_NEEDS_TIME = 1 << 4,
};

/* In the order in which they run, which also decides between findings of one rank and certainty. */
/* clang-format off */
#define CW_DETECTORS(DETECTOR) \
	/* What ran out. */ \
	DETECTOR(cw_detect_shortage, CW_NEEDS_JAVA) \
	DETECTOR(cw_detect_thread_leak, CW_NEEDS_VALUES) \
	\
	/* Who holds it. */ \
	DETECTOR(cw_detect_culprits, CW_NEEDS_JAVA | CW_NEEDS_TIME) \
	\
	/* Crashes. */ \
	DETECTOR(cw_detect_crash, CW_NEEDS_MEMORY) \
	\
	/* Hangs. */ \
	DETECTOR(cw_detect_hangs, CW_NEEDS_VALUES) \
	\
	/* Native memory. */ \
	DETECTOR(cw_detect_native_memory, CW_NEEDS_MEMORY | CW_NEEDS_TIME) \
	\
	/* Growth. */ \
	DETECTOR(cw_detect_growth, CW_NEEDS_BASELINE | CW_NEEDS_TIME)

/* clang-format on */

#define CW_DECLARE_DETECTOR(detect, needs) void detect(struct cw_inquiry *inquiry);
CW_DETECTORS(CW_DECLARE_DETECTOR)

/* Text that lives as long as the inquiry, for a link. */
const char *cw_inquiry_text(struct cw_inquiry *inquiry, const char *format, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));

/* In these, the text is copied. `link` may be NULL, and is not: it is static, or from cw_inquiry_text. */
struct cw_finding *cw_report(struct cw_inquiry *inquiry, enum cw_rank rank, enum cw_certainty certainty,
			     const char *link, const char *format, ...)
	__attribute__((format(printf, 5, 6), returns_nonnull));
/* More than CW_MOST_EVIDENCE would crowd the first screen, and is left out. */
void cw_report_evidence(struct cw_inquiry *inquiry, struct cw_finding *finding, const char *link, const char *format,
			...) __attribute__((format(printf, 4, 5)));
/*
 * Ends the finding about what ran out with who is to blame, after a colon, and makes it lead there. Without such a
 * finding, it does nothing.
 */
void cw_report_culprit(struct cw_inquiry *inquiry, const char *link, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif

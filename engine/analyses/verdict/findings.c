#include "analyses/verdict/detectors.h"

#include "model/traits.h"

const char *cw_certainty_name(enum cw_certainty certainty)
{
	static const char *const names[] = {[CW_CERTAIN] = "fact", [CW_LIKELY] = "likely", [CW_POSSIBLE] = "possible"};
	return names[certainty];
}

const char *cw_resource_name(enum cw_resource resource)
{
	static const char *const names[] = {
		[CW_RESOURCE_NONE] = "",
		[CW_RESOURCE_HEAP] = "heap",
		[CW_RESOURCE_METASPACE] = "metaspace",
		[CW_RESOURCE_DIRECT_MEMORY] = "direct-memory",
		[CW_RESOURCE_THREADS] = "threads",
		[CW_RESOURCE_STACK] = "stack",
		[CW_RESOURCE_NATIVE_MEMORY] = "native-memory",
	};
	return names[resource];
}

const char *cw_inquiry_text(struct cw_inquiry *inquiry, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	const char *text = cw_arena_vformat(&inquiry->arena, format, arguments);
	va_end(arguments);
	return text;
}

struct cw_finding *cw_report(struct cw_inquiry *inquiry, enum cw_rank rank, enum cw_certainty certainty,
			     const char *link, const char *format, ...)
{
	struct cw_finding *finding = cw_arena_alloc(&inquiry->arena, 1, sizeof *finding);
	*finding = (struct cw_finding){.rank = rank, .certainty = certainty, .link = link};

	va_list arguments;
	va_start(arguments, format);
	finding->text = cw_arena_vformat(&inquiry->arena, format, arguments);
	va_end(arguments);

	CW_PUSH(&inquiry->findings, finding);
	return finding;
}

void cw_report_evidence(struct cw_inquiry *inquiry, struct cw_finding *finding, const char *link, const char *format,
			...)
{
	if (finding->evidence_count == CW_MOST_EVIDENCE)
		return;

	va_list arguments;
	va_start(arguments, format);
	finding->evidence[finding->evidence_count++] =
		(struct cw_evidence){.text = cw_arena_vformat(&inquiry->arena, format, arguments), .link = link};
	va_end(arguments);
}

void cw_report_culprit(struct cw_inquiry *inquiry, const char *link, const char *format, ...)
{
	struct cw_finding *shortage = inquiry->shortage;
	if (!shortage)
		return;

	va_list arguments;
	va_start(arguments, format);
	const char *culprit = cw_arena_vformat(&inquiry->arena, format, arguments);
	va_end(arguments);

	shortage->text = cw_inquiry_text(inquiry, "%s: %s", shortage->text, culprit);
	shortage->link = link ? link : shortage->link;
}

static unsigned needs_met(const struct cw_inquiry *inquiry)
{
	struct cw_model *model = inquiry->model;
	unsigned met = 0;
	if (cw_model_has_java(model))
		met |= CW_NEEDS_JAVA | (cw_model_has_values(model) ? CW_NEEDS_VALUES : 0);
	if (cw_model_is_memory(model))
		met |= CW_NEEDS_MEMORY;
	if (inquiry->baseline)
		met |= CW_NEEDS_BASELINE;
	if (inquiry->may_walk_heap)
		met |= CW_NEEDS_TIME;
	return met;
}

static bool comes_before(const struct cw_finding *one, const struct cw_finding *other)
{
	return one->rank != other->rank ? one->rank < other->rank : one->certainty < other->certainty;
}

/* By insertion, since equals must keep their order, and each detector reports only a few. */
static void sort_findings(struct cw_inquiry *inquiry)
{
	struct cw_finding **findings = inquiry->findings.items;
	for (size_t sorted = 1; sorted < inquiry->findings.count; sorted++) {
		struct cw_finding *next = findings[sorted];
		size_t place = sorted;
		for (; place > 0 && comes_before(next, findings[place - 1]); place--)
			findings[place] = findings[place - 1];
		findings[place] = next;
	}
}

void cw_inquire(struct cw_inquiry *inquiry)
{
	static const struct detector {
		void (*detect)(struct cw_inquiry *inquiry);
		unsigned needs;
	} detectors[] = {
#define LIST_DETECTOR(detect, needs) {detect, needs},
		CW_DETECTORS(LIST_DETECTOR){0},
#undef LIST_DETECTOR
	};

	unsigned met = needs_met(inquiry);
	for (const struct detector *detector = detectors; detector->detect; detector++)
		if (!(detector->needs & ~met) && !cw_job_cancelled(inquiry->job))
			detector->detect(inquiry);
	sort_findings(inquiry);
}

void cw_inquiry_deinit(struct cw_inquiry *inquiry)
{
	CW_VECTOR_DEINIT(&inquiry->findings);
	cw_damage_deinit(&inquiry->damage);
	cw_arena_deinit(&inquiry->arena);
}

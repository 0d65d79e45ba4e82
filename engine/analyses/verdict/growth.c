/* What has grown since the baseline by more than a steady program's ebb and flow. docs/growth.md has the limits. */
#include "analyses/growth/growth.h"

#include <inttypes.h>

#include "analyses/verdict/detectors.h"
#include "base/scope.h"

enum {
	MEGABYTE = 1 << 20,
	/* Each share is a divisor of what the baseline had. */
	LEAST_HELD = MEGABYTE,
	LEAST_HELD_SHARE = 50,
	LEAST_PASSING = 4 * MEGABYTE, /* for what may only be the work in hand, and for what no holder stands out in */
	LEAST_PASSING_SHARE = 4,
	LEAST_THREADS = 16,
	LEAST_VIRTUAL_THREADS = 1000,
	LEAST_THREADS_SHARE = 2,
	LEAST_LOADERS = 3,
	LEAST_BUFFERS = 8 * MEGABYTE,
	LEAST_NATIVE = 64 * MEGABYTE,
	LEAST_NATIVE_SHARE = 4,

	THREAD_WEIGHT = 256 << 10, /* to rank threads among bytes */
	VIRTUAL_THREAD_WEIGHT = 4 << 10,
	MOST_RUNNERS_UP = 3,
};

/* What one view has found. */
struct alarm {
	const struct cw_growth *growth;
	const struct cw_growth_row *row; /* NULL if there is none */
	uint64_t weight;
};

struct report {
	struct cw_inquiry *inquiry;
	enum cw_certainty certainty;
	struct alarm alarms[CW_GROWTH_VIEWS];
};

static bool has_grown(const uint64_t pair[CW_SIDES], uint64_t least, uint64_t base, unsigned share)
{
	return cw_change(pair) >= (int64_t)CW_MAX(least, base / share);
}

static struct cw_figure more_bytes(const uint64_t pair[CW_SIDES])
{
	return cw_figure_bytes(cw_size_of_change(pair));
}

static struct cw_figure more(const uint64_t pair[CW_SIDES])
{
	return cw_figure_count(cw_size_of_change(pair));
}

/* What one holder has gained and another lost has only moved, so the whole heap must have grown too. */
static bool is_holder_alarming(const struct cw_growth *growth, const struct cw_growth_row *row)
{
	uint64_t heap = growth->total[CW_BEFORE];
	if (row->is_aside || row->tenure == CW_TENURE_SOFT || 4 * cw_change(growth->total) < cw_change(row->amount) ||
	    !has_grown(growth->total, LEAST_HELD, heap, LEAST_HELD_SHARE))
		return false;

	bool may_be_passing =
		row->tenure == CW_TENURE_FINALIZER || (row->tenure == CW_TENURE_FRAME && !row->amount[CW_BEFORE]);
	return may_be_passing ? has_grown(row->amount, LEAST_PASSING, heap, LEAST_PASSING_SHARE)
			      : has_grown(row->amount, LEAST_HELD, heap, LEAST_HELD_SHARE);
}

static bool is_loader_alarming(const struct cw_growth *growth, const struct cw_growth_row *row)
{
	(void)growth;
	return !cw_is_reflection_loader(row->name) &&
	       has_grown(row->count, LEAST_LOADERS, row->count[CW_BEFORE], LEAST_HELD_SHARE);
}

static bool is_thread_alarming(const struct cw_growth *growth, const struct cw_growth_row *row)
{
	uint64_t least = cw_starts_with(row->counted, "virtual") ? LEAST_VIRTUAL_THREADS : LEAST_THREADS;
	return has_grown(row->count, least, row->count[CW_BEFORE], LEAST_THREADS_SHARE) &&
	       2 * cw_change(growth->total) >= cw_change(row->count);
}

static bool is_memory_alarming(const struct cw_growth *growth, const struct cw_growth_row *row)
{
	(void)growth;
	if (row->addr)
		return has_grown(row->amount, LEAST_BUFFERS, row->amount[CW_BEFORE], LEAST_NATIVE_SHARE);
	return row->is_unaccounted && has_grown(row->amount, LEAST_NATIVE, row->amount[CW_BEFORE], LEAST_NATIVE_SHARE);
}

static uint64_t weight_of_unit(enum cw_growth_view view, const struct cw_growth_row *row)
{
	if (view != CW_BY_THREAD)
		return 1;
	return cw_starts_with(row->counted, "virtual") ? VIRTUAL_THREAD_WEIGHT : THREAD_WEIGHT;
}

static struct alarm find_alarm(struct cw_inquiry *inquiry, enum cw_growth_view view)
{
	static bool (*const tests[CW_GROWTH_VIEWS])(const struct cw_growth *, const struct cw_growth_row *) = {
		[CW_BY_HOLDER] = is_holder_alarming,
		[CW_BY_LOADER] = is_loader_alarming,
		[CW_BY_THREAD] = is_thread_alarming,
		[CW_BY_MEMORY] = is_memory_alarming,
	};
	const struct cw_growth *growth = cw_growth(inquiry->baseline, view, inquiry->job, NULL);
	for (size_t i = 0; growth && i < growth->rows.count; i++) {
		const struct cw_growth_row *row = &growth->rows.items[i];
		uint64_t change = CW_MAX(cw_change(row->amount), 0);
		if (tests[view](growth, row))
			return (struct alarm){growth, row, change * weight_of_unit(view, row)};
	}
	return (struct alarm){growth};
}

static const char *object_link(struct cw_inquiry *inquiry, const struct cw_growth_row *row, const char *otherwise)
{
	return row->addr ? cw_inquiry_text(inquiry, "object 0x%" PRIx64, row->addr) : otherwise;
}

/* The code that a name starts with goes in backquotes, and words do not. */
static const char *quoted_holder(struct cw_inquiry *inquiry, const char *name)
{
	size_t length = 0;
	for (int depth = 0; name[length] && (depth > 0 || name[length] != ','); length++)
		depth += (name[length] == '[') - (name[length] == ']');

	bool is_code = strcspn(name, " ") >= CW_MIN(length, strcspn(name, "[")) || strstr(name, " > ");
	return is_code ? cw_inquiry_text(inquiry, "`%.*s`%s", (int)length, name, name + length) : name;
}

static const char *describe_holder(struct cw_inquiry *inquiry, const struct cw_growth_row *row)
{
	const char *name = cw_inquiry_text(inquiry, "%s%s", quoted_holder(inquiry, row->name),
					   strstr(row->name, ", under ") ? "," : "");
	if (!row->counted || cw_change(row->count) <= 0)
		return cw_inquiry_text(inquiry, "%s grew by %s", name, more_bytes(row->amount).text);

	bool is_one_entry = cw_change(row->count) == 1 && strcmp(row->counted, "entries") == 0;
	return cw_inquiry_text(inquiry, "%s grew by %s %s and %s", name, more(row->count).text,
			       is_one_entry ? "entry" : row->counted, more_bytes(row->amount).text);
}

static void add_runners_up(struct cw_inquiry *inquiry, struct cw_finding *finding, const struct alarm *alarm)
{
	unsigned added = 0;
	CW_EACH (row, &alarm->growth->rows) {
		bool is_notable = row != alarm->row && !row->is_aside &&
				  cw_change(row->amount) >= (int64_t)CW_MAX(alarm->weight / 20, LEAST_HELD / 2);
		if (is_notable && added++ < MOST_RUNNERS_UP)
			cw_report_evidence(inquiry, finding, object_link(inquiry, row, NULL), "%s",
					   describe_holder(inquiry, row));
	}
}

static void report_holder(struct report *report, const struct alarm *alarm)
{
	struct cw_inquiry *inquiry = report->inquiry;
	const struct cw_growth_row *row = alarm->row;
	struct cw_finding *finding =
		cw_report(inquiry, CW_RANK_GROWTH, report->certainty, object_link(inquiry, row, "growth --by holder"),
			  "%s", describe_holder(inquiry, row));

	CW_SCOPED(cw_text_deinit) struct cw_text course = {0};
	cw_text_printf(&course, "from %s to %s", cw_figure_bytes(row->amount[CW_BEFORE]).text,
		       cw_figure_bytes(row->amount[CW_AFTER]).text);
	if (row->counted)
		cw_text_printf(&course, ", and from %s to %s %s", cw_figure_count(row->count[CW_BEFORE]).text,
			       cw_figure_count(row->count[CW_AFTER]).text, row->counted);
	if (row->detail)
		cw_text_printf(&course, "; %s", row->detail);
	cw_report_evidence(inquiry, finding, "growth --by holder", "%s", course.bytes);
	add_runners_up(inquiry, finding, alarm);
}

static void report_scattered(struct report *report, const struct cw_growth *growth)
{
	int64_t soft = 0;
	CW_EACH (row, &growth->rows)
		soft += row->tenure == CW_TENURE_LASTING ? 0 : CW_MAX(cw_change(row->amount), 0);
	uint64_t lasting[CW_SIDES] = {growth->total[CW_BEFORE], growth->total[CW_AFTER] - soft};
	if (!has_grown(lasting, LEAST_PASSING, lasting[CW_BEFORE], LEAST_PASSING_SHARE))
		return;

	struct cw_finding *finding =
		cw_report(report->inquiry, CW_RANK_GROWTH, report->certainty, "growth",
			  "the live heap grew by %s, spread over many holders", more_bytes(growth->total).text);
	add_runners_up(report->inquiry, finding, &(struct alarm){growth, .weight = LEAST_HELD});
}

static void report_loaders(struct report *report, const struct alarm *alarm)
{
	struct cw_inquiry *inquiry = report->inquiry;
	const struct cw_growth_row *row = alarm->row;
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_text_printf(&text, "`%s` grew by %s loaders", cw_short_class_name(row->name), more(row->count).text);
	if (cw_change(row->amount) > 0)
		cw_text_printf(&text, " and %s", more_bytes(row->amount).text);
	if (row->holder)
		cw_text_printf(&text, ", held by %s", quoted_holder(inquiry, row->holder));

	struct cw_finding *finding = cw_report(inquiry, CW_RANK_GROWTH, report->certainty,
					       object_link(inquiry, row, "growth --by loader"), "%s", text.bytes);
	cw_report_evidence(inquiry, finding, "growth --by loader", "from %s to %s loaders%s%s",
			   cw_figure_count(row->count[CW_BEFORE]).text, cw_figure_count(row->count[CW_AFTER]).text,
			   row->detail ? "; " : "", cw_or_empty(row->detail));
}

static void report_threads(struct report *report, const struct alarm *alarm)
{
	struct cw_inquiry *inquiry = report->inquiry;
	const struct cw_growth_row *row = alarm->row;
	bool is_name = !cw_starts_with(row->name, row->counted);
	const char *subject =
		is_name ? cw_inquiry_text(inquiry, "%s named \"%s\"", row->counted, row->name) : row->name;

	struct cw_finding *finding =
		cw_report(inquiry, CW_RANK_GROWTH, report->certainty,
			  cw_inquiry_text(inquiry, "stack 0x%" PRIx64, row->addr), "%s grew by %s, to %s; %s", subject,
			  more(row->count).text, cw_figure_count(row->count[CW_AFTER]).text, row->detail);
	cw_report_evidence(inquiry, finding, "growth --by thread", "all threads went from %s to %s",
			   cw_figure_count(alarm->growth->total[CW_BEFORE]).text,
			   cw_figure_count(alarm->growth->total[CW_AFTER]).text);
}

static void report_memory(struct report *report, const struct alarm *alarm)
{
	struct cw_inquiry *inquiry = report->inquiry;
	const struct cw_growth_row *row = alarm->row;
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_text_printf(&text, row->addr ? "%s grew by %s" : "native memory (%s) grew by %s", row->name,
		       more_bytes(row->amount).text);
	if (row->counted && cw_change(row->count) > 0)
		cw_text_printf(&text, " in %s more %s", more(row->count).text, row->counted);
	if (row->holder)
		cw_text_printf(&text, ", held by %s", quoted_holder(inquiry, row->holder));

	struct cw_finding *finding = cw_report(inquiry, CW_RANK_GROWTH, report->certainty,
					       object_link(inquiry, row, "growth --by memory"), "%s", text.bytes);
	cw_report_evidence(inquiry, finding, "growth --by memory", "from %s to %s",
			   cw_figure_bytes(row->amount[CW_BEFORE]).text, cw_figure_bytes(row->amount[CW_AFTER]).text);
}

/* Takes the heaviest that is left. CW_BY_CLASS, which never has one, if there is none. */
static enum cw_growth_view next_alarm(const struct report *report)
{
	enum cw_growth_view next = CW_BY_CLASS;
	for (enum cw_growth_view view = CW_BY_HOLDER; view < CW_GROWTH_VIEWS; view++)
		if (report->alarms[view].row &&
		    (next == CW_BY_CLASS || report->alarms[view].weight > report->alarms[next].weight))
			next = view;
	return next;
}

void cw_detect_growth(struct cw_inquiry *inquiry)
{
	static void (*const reporters[CW_GROWTH_VIEWS])(struct report *, const struct alarm *) = {
		[CW_BY_HOLDER] = report_holder,
		[CW_BY_LOADER] = report_loaders,
		[CW_BY_THREAD] = report_threads,
		[CW_BY_MEMORY] = report_memory,
	};
	struct report report = {inquiry};
	for (enum cw_growth_view view = CW_BY_HOLDER; view < CW_GROWTH_VIEWS; view++)
		report.alarms[view] = find_alarm(inquiry, view);
	report.certainty = cw_doubt_about_pair(inquiry->baseline) ? CW_POSSIBLE : CW_CERTAIN;

	/* Loaders that pile up are the cause of what they hold, so they lead unless that is far more. */
	struct alarm *loaders = &report.alarms[CW_BY_LOADER], *holder = &report.alarms[CW_BY_HOLDER];
	loaders->weight *= 2;
	if (loaders->row && holder->row && loaders->weight >= holder->weight &&
	    strcmp(cw_or_empty(loaders->row->holder), holder->row->name) == 0)
		holder->row = NULL;

	enum cw_growth_view view = next_alarm(&report);
	if (view == CW_BY_CLASS && report.alarms[CW_BY_HOLDER].growth)
		report_scattered(&report, report.alarms[CW_BY_HOLDER].growth);
	for (; view != CW_BY_CLASS; view = next_alarm(&report)) {
		reporters[view](&report, &report.alarms[view]);
		report.alarms[view].row = NULL;
	}
}

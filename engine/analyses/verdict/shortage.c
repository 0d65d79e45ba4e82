/* What ran out, with use against its limit. The detectors of holders complete the sentence for the heap and Metaspace.
 */
#include "analyses/limits/shortage.h"

#include <inttypes.h>

#include "analyses/limits/families.h"
#include "analyses/limits/recursion.h"
#include "analyses/verdict/detectors.h"
#include "base/scope.h"

struct wording {
	struct cw_inquiry *inquiry;
	const struct cw_shortages *all;
	const struct cw_shortage *shortage;
	struct cw_finding *finding; /* gets the text at the end */
	struct cw_text text;
	bool wants_culprit;
};

static const struct resource {
	enum cw_resource resource;
	const char *subject, *option, *link;
} resources[] = {
	[CW_LACK_HEAP] = {CW_RESOURCE_HEAP, "The Java heap", "-Xmx", "histogram"},
	[CW_LACK_GC_TIME] = {CW_RESOURCE_HEAP, "The Java heap", "-Xmx", "histogram"},
	[CW_LACK_ARRAY_LENGTH] = {CW_RESOURCE_HEAP},
	[CW_LACK_METASPACE] = {CW_RESOURCE_METASPACE, "Metaspace", "-XX:MaxMetaspaceSize", "loaders"},
	[CW_LACK_CLASS_SPACE] = {CW_RESOURCE_METASPACE, "The compressed class space", "-XX:CompressedClassSpaceSize",
				 "loaders"},
	[CW_LACK_DIRECT_MEMORY] = {CW_RESOURCE_DIRECT_MEMORY, "Direct memory", "-XX:MaxDirectMemorySize",
				   "objects java.nio.DirectByteBuffer"},
	[CW_LACK_NETTY_MEMORY] = {CW_RESOURCE_DIRECT_MEMORY, "Netty's direct memory", "-Dio.netty.maxDirectMemory",
				  "objects java.nio.DirectByteBuffer"},
	[CW_LACK_THREADS] = {CW_RESOURCE_THREADS, .link = "threads"},
	[CW_LACK_NATIVE_MEMORY] = {CW_RESOURCE_NATIVE_MEMORY},
	[CW_LACK_STACK] = {CW_RESOURCE_STACK},
};

#define BYTES(number) cw_figure_bytes(number).text
#define COUNT(number) cw_figure_count(number).text
#define EVIDENCE(wording, ...) cw_report_evidence((wording)->inquiry, (wording)->finding, __VA_ARGS__)

/* Appends `lead` and where it happened, if that is known. */
static void add_place(struct cw_text *text, const char *lead, const struct cw_shortage *shortage)
{
	const struct cw_trace_frame *frame = cw_most_telling_frame(shortage->frames, shortage->frame_count);
	if (!frame)
		return;

	cw_text_add(text, lead);
	cw_trace_frame_name(frame, text);
	if (frame->file && frame->line > 0)
		cw_text_printf(text, " (%s:%d)", frame->file, frame->line);
}

static void add_ended_thread(struct wording *wording)
{
	if (wording->shortage->fate == CW_ERROR_ENDED_THREAD)
		cw_text_printf(&wording->text, ", which ended thread \"%s\"", wording->shortage->thread_name);
	else if (wording->shortage->fate == CW_ERROR_OUTLIVED_THREAD)
		cw_text_add(&wording->text, ", on a thread that has ended");
}

static void word_one_request(struct wording *wording)
{
	const struct cw_shortage *shortage = wording->shortage;
	struct cw_text *text = &wording->text;
	cw_text_add(text, "One allocation");
	if (shortage->refused.bytes)
		cw_text_printf(text, " of %s", BYTES(shortage->refused.bytes));
	if (shortage->refused.class)
		cw_text_printf(text, " (%s)", shortage->refused.class->name);
	cw_text_printf(text, " was too large for %s", shortage->lack == CW_LACK_HEAP ? "the heap" : "direct memory");
	if (shortage->gauge.limit)
		cw_text_printf(text, " of %s", BYTES(shortage->gauge.limit));
	add_place(text, ", in ", shortage);
	if (shortage->gauge.used)
		cw_text_printf(text, "; only %s %s in use", BYTES(shortage->gauge.used),
			       shortage->sign == CW_SIGN_RECORDED ? "was" : "is");
}

static void word_earlier(struct wording *wording)
{
	const struct cw_shortage *shortage = wording->shortage;
	cw_text_printf(&wording->text, "%s ran out earlier", resources[shortage->lack].subject);
	add_place(&wording->text, ", in ", shortage);
	add_ended_thread(wording);
	cw_text_add(&wording->text, "; there is room now");
}

static void word_gauge(struct wording *wording)
{
	enum { FULL_PERCENT = 75 };
	const struct cw_shortage *shortage = wording->shortage;
	const struct resource *resource = &resources[shortage->lack];
	struct cw_gauge gauge = shortage->gauge;
	struct cw_text *text = &wording->text;
	bool is_short_of_limit = shortage->sign == CW_SIGN_AT_LIMIT && !cw_gauge_reaches(gauge, 100);

	cw_text_add(text, resource->subject);
	if (gauge.used && cw_gauge_reaches(gauge, FULL_PERCENT))
		cw_text_printf(text, " is %sfull (%s of %s)", is_short_of_limit ? "nearly " : "", BYTES(gauge.used),
			       BYTES(gauge.limit));
	else if (gauge.used && gauge.limit)
		cw_text_printf(text, " ran out with %s of %s in use", BYTES(gauge.used), BYTES(gauge.limit));
	else if (gauge.limit)
		cw_text_printf(text, " ran out (its limit is %s)", BYTES(gauge.limit));
	else if (gauge.used)
		cw_text_printf(text, " ran out with %s in use", BYTES(gauge.used));
	else
		cw_text_add(text, " ran out");

	if (shortage->lack == CW_LACK_GC_TIME)
		cw_text_add(text, ", so that collecting took nearly all the time");
	if (gauge.limit)
		EVIDENCE(wording, NULL, "%s sets the limit", resource->option);
	wording->wants_culprit = true;
}

static void word_heap(struct wording *wording)
{
	enum { TELLING_PERCENT = 5 };
	const struct cw_shortage *shortage = wording->shortage;
	uint64_t limit = shortage->gauge.limit;
	if (shortage->refused.class &&
	    cw_gauge_reaches((struct cw_gauge){shortage->refused.bytes, limit}, TELLING_PERCENT))
		EVIDENCE(wording, NULL, "the allocation that failed was of %s (%s)", BYTES(shortage->refused.bytes),
			 shortage->refused.class->name);
	if (cw_gauge_reaches((struct cw_gauge){shortage->large_object_slack, limit}, TELLING_PERCENT))
		EVIDENCE(wording, "regions", "another %s is lost, since large objects take whole regions",
			 BYTES(shortage->large_object_slack));
}

/* Of holders, garbage, the room in Netty's pools, and what nothing accounts for: the largest. */
static void word_buffers(struct wording *wording)
{
	const struct cw_buffer_holders *buffers = &wording->shortage->buffers;
	const struct cw_holder_sum *first = buffers->tally.list.count ? buffers->tally.list.items : NULL;
	uint64_t used = wording->shortage->gauge.used;
	uint64_t known = buffers->held + buffers->garbage.bytes + buffers->free_in_chunks;
	uint64_t unowned = used - CW_MIN(known, used);
	uint64_t most = CW_MAX(CW_MAX(unowned, buffers->garbage.bytes), buffers->free_in_chunks);
	bool is_netty = wording->shortage->lack == CW_LACK_NETTY_MEMORY || buffers->chunks.count;
	struct cw_text *text = &wording->text;
	if (!buffers->is_done)
		return;

	wording->wants_culprit = false;
	if (first && first->bytes >= most) {
		cw_text_printf(text, ": %s holds %s in %s buffer%s", first->words, BYTES(first->bytes),
			       COUNT(first->count), first->count == 1 ? "" : "s");
		wording->finding->link = cw_inquiry_text(wording->inquiry, "path 0x%" PRIx64, first->example);
		first++;
	} else if (most == buffers->garbage.bytes) {
		cw_text_printf(text, ": %s is in %s buffers that are garbage%s", BYTES(most),
			       COUNT(buffers->garbage.count),
			       wording->all->gauges.vm.ignores_gc_requests
				       ? ", and System.gc(), by which the JDK frees them, is disabled"
				       : ", and await a collection");
	} else if (most == buffers->free_in_chunks) {
		cw_text_printf(text, ": Netty's pools have reserved %s in %s chunks, though %s of that is free",
			       BYTES(buffers->chunks.bytes), COUNT(buffers->chunks.count), BYTES(most));
	} else {
		cw_text_printf(text, ": no live buffer owns %s of it%s", BYTES(unowned),
			       is_netty ? ", so ByteBufs were dropped without release()" : "");
	}

	enum { MOST_OTHERS = 2, TELLING_SHARE = 10 };
	const struct cw_holder_sum *end = buffers->tally.list.items + buffers->tally.list.count;
	for (unsigned i = 0; first && first < end && i < MOST_OTHERS && first->bytes >= used / TELLING_SHARE;
	     i++, first++)
		EVIDENCE(wording, cw_inquiry_text(wording->inquiry, "path 0x%" PRIx64, first->example),
			 "%s holds another %s", first->words, BYTES(first->bytes));
}

static void word_array_length(struct wording *wording)
{
	cw_text_add(&wording->text, "An array or string was asked for that is longer than any heap allows");
	add_place(&wording->text, ", in ", wording->shortage);
	add_ended_thread(wording);
}

/* The system refuses both threads and memory for these reasons, though a core does not record its limits. */
static void add_address_space(struct wording *wording)
{
	enum { NEAR_DEFAULT_MAPPING_LIMIT = 65000 };
	const struct cw_dump *dump = wording->inquiry->runtime->dump;
	if (!cw_model_is_memory(wording->inquiry->model))
		return;

	uint64_t mapped = 0;
	for (size_t i = 0; i < dump->segment_count; i++)
		mapped += dump->segments[i].high - dump->segments[i].low;
	bool is_at_mapping_limit = dump->segment_count >= NEAR_DEFAULT_MAPPING_LIMIT;
	EVIDENCE(wording, "memory", "the core lists %s of address space in %s mappings%s", BYTES(mapped),
		 COUNT(dump->segment_count), is_at_mapping_limit ? "; by default, vm.max_map_count allows 65,530" : "");
}

static void word_threads(struct wording *wording)
{
	enum { FEWEST_TO_BLAME = 10, LEAST_SHARE_TO_BLAME = 3 };
	struct cw_inquiry *inquiry = wording->inquiry;
	CW_SCOPED(cw_family_deinit) struct cw_thread_family family = {0};
	cw_find_largest_family(inquiry->model, &family);
	cw_text_printf(&wording->text, "No more threads could be started (%s are alive)", COUNT(family.all_count));

	if (family.members.count >= CW_MAX(FEWEST_TO_BLAME, family.all_count / LEAST_SHARE_TO_BLAME)) {
		if (inquiry->may_walk_heap)
			cw_family_find_place(inquiry->model, &family, inquiry->job);
		cw_text_add(&wording->text, ": ");
		cw_family_describe(&family, &wording->text);
		wording->finding->link = cw_inquiry_text(inquiry, "stack 0x%" PRIx64, family.example->addr);
	}
	add_place(&wording->text, "; starting one failed in ", wording->shortage);

	EVIDENCE(wording, NULL, "no dump records the system's limit: see ulimit -u and -v, and a container's pids.max");
	add_address_space(wording);
}

/* HotSpot's own report reads "Native memory allocation (mmap) failed to map 4096 bytes for ..." (vmError.cpp). */
static void word_native_memory(struct wording *wording)
{
	const char *report = cw_or_empty(cw_facts_value(&wording->all->cause->evidence, "message"));
	const char *call = strchr(report, '('), *number = strpbrk(report, "0123456789");
	cw_text_add(&wording->text, "Native memory ran out");
	if (call && number)
		cw_text_printf(&wording->text, " when the VM asked %.*s for %s%s", (int)strcspn(call + 1, ")"),
			       call + 1, BYTES(strtoull(number, NULL, 10)),
			       strstr(report, "committing") ? " that it had reserved" : "");
	add_place(&wording->text, ", in ", wording->shortage);
	add_ended_thread(wording);

	EVIDENCE(wording, NULL, "no dump records the system's limit: see ulimit -v and -d, and vm.overcommit_memory");
	add_address_space(wording);
	wording->wants_culprit = true;
}

static void word_stack(struct wording *wording)
{
	const struct cw_shortage *shortage = wording->shortage;
	struct cw_text *text = &wording->text;
	if (shortage->sign == CW_SIGN_RECORDED)
		cw_text_printf(text, "The stack of thread \"%s\" is full (%s frames take %s of %s)",
			       shortage->thread_name, COUNT(shortage->frame_count), BYTES(shortage->gauge.used),
			       BYTES(shortage->gauge.limit));
	else
		cw_text_add(text, "A stack overflowed");
	add_ended_thread(wording);

	struct cw_recursion recursion = {0};
	cw_find_recursion(shortage->frames, shortage->frame_count, &recursion);
	if (recursion.methods.count) {
		cw_text_add(text, ": ");
		cw_recursion_describe(&recursion, text);
		EVIDENCE(wording, NULL, "the recursion makes %s of the %s frames%s", COUNT(recursion.frames),
			 COUNT(shortage->frame_count),
			 shortage->sign == CW_SIGN_RECORDED ? "" : " that the error recorded");
	} else {
		add_place(text, ", with no recursion, in ", shortage);
	}
	CW_VECTOR_DEINIT(&recursion.methods);
}

static void word(struct wording *wording)
{
	const struct cw_shortage *shortage = wording->shortage;
	enum cw_resource resource = resources[shortage->lack].resource;

	if (shortage->lack == CW_LACK_ARRAY_LENGTH) {
		word_array_length(wording);
	} else if (resource == CW_RESOURCE_THREADS) {
		word_threads(wording);
	} else if (resource == CW_RESOURCE_NATIVE_MEMORY) {
		word_native_memory(wording);
	} else if (resource == CW_RESOURCE_STACK) {
		word_stack(wording);
	} else if (shortage->is_one_request) {
		word_one_request(wording);
	} else if (shortage->sign == CW_SIGN_EARLIER) {
		word_earlier(wording);
	} else {
		word_gauge(wording);
		word_heap(wording);
		word_buffers(wording);
	}
}

/* Returns the command that shows where it happened, or NULL. */
static const char *add_error(struct wording *wording)
{
	static const char *const fates[] = {
		[CW_ERROR_DROPPED] = "the program caught it",
		[CW_ERROR_IN_FRAME] = "the program caught it",
		[CW_ERROR_PRINTED] = "it was printed or logged",
		[CW_ERROR_KEPT] = "it is kept by ",
		[CW_ERROR_OUTLIVED_THREAD] = "it was printed or logged, and its thread has ended",
		[CW_ERROR_ENDED_THREAD] = "it ended thread ",
	};
	const struct cw_shortage *shortage = wording->shortage;
	const struct cw_thread *thread = wording->all->thread;
	if (shortage->sign == CW_SIGN_RECORDED)
		return thread ? cw_inquiry_text(wording->inquiry, "stack 0x%" PRIx64, thread->addr) : NULL;
	if (!shortage->error.list.count) {
		if (shortage->fate != CW_ERROR_UNSEEN)
			EVIDENCE(wording, NULL,
				 "the VM has thrown an OutOfMemoryError, of which no stack trace is left");
		return NULL;
	}

	const struct cw_throwable *error = shortage->error.list.items;
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_text_add(&text, cw_short_class_name(error->object.class->name));
	if (error->message)
		cw_text_printf(&text, " \"%s\"", error->message);
	cw_text_add(&text, " was thrown");
	add_place(&text, " in ", shortage);
	cw_text_printf(&text, "; %s%s", fates[shortage->fate], cw_or_empty(shortage->keeper));
	if (shortage->fate == CW_ERROR_ENDED_THREAD)
		cw_text_printf(&text, "\"%s\"", shortage->thread_name);

	const char *link = cw_inquiry_text(wording->inquiry, "throwable 0x%" PRIx64, error->object.addr);
	EVIDENCE(wording, link, "%s", text.bytes);
	return link;
}

static void report(struct cw_inquiry *inquiry, const struct cw_shortages *all, const struct cw_shortage *shortage)
{
	/* What is over, or yet to come, does not explain a crash or a hang. */
	enum cw_rank rank = shortage->sign <= CW_SIGN_THROWN ? CW_RANK_SHORTAGE : CW_RANK_STRAIN;
	const struct resource *resource = &resources[shortage->lack];
	struct wording wording = {inquiry, all, shortage};
	struct cw_finding *finding = wording.finding =
		cw_report(inquiry, rank, shortage->is_inferred ? CW_LIKELY : CW_CERTAIN, NULL, "%s", "");

	const char *place = add_error(&wording);
	word(&wording);
	finding->text = cw_inquiry_text(inquiry, "%s", wording.text.bytes);
	if (!finding->link)
		finding->link = resource->link && (wording.wants_culprit || !place) ? resource->link : place;
	cw_text_deinit(&wording.text);

	bool is_beside_a_crash = rank == CW_RANK_STRAIN && all->cause->reason == CW_REASON_CRASH;
	if (inquiry->exhausted == CW_RESOURCE_NONE && !is_beside_a_crash) {
		inquiry->exhausted = resource->resource;
		inquiry->shortage = wording.wants_culprit ? finding : NULL;
	}
}

void cw_detect_shortage(struct cw_inquiry *inquiry)
{
	CW_SCOPED(cw_shortages_deinit)
	struct cw_shortages shortages = {
		.runtime = inquiry->runtime,
		.cause = &inquiry->verdict->cause,
		.thread = inquiry->verdict->thread,
		.stack = &inquiry->verdict->stack,
		.may_walk_heap = inquiry->may_walk_heap,
		.damage = &inquiry->damage,
		.job = inquiry->job,
	};
	cw_find_shortages(&shortages);
	CW_EACH (shortage, &shortages.list)
		report(inquiry, &shortages, shortage);
}

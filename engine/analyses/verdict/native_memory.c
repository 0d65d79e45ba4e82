/* Says when most memory is outside the heap, and who holds it. */
#include <inttypes.h>

#include "analyses/offheap/offheap.h"
#include "analyses/verdict/detectors.h"
#include "base/scope.h"
#include "native/modules.h"
#include "vm/heap.h"

/* Less than this is no alarm, however small the heap. A VM and its compilers need much more than a program does. */
enum { LEAST_OF_PROGRAM = 64 << 20, LEAST_OF_VM = 512 << 20 };

static bool is_of_vm(enum cw_offheap_kind kind)
{
	return kind == CW_OFFHEAP_VM || kind == CW_OFFHEAP_THREAD || kind == CW_OFFHEAP_OTHER_MEMORY;
}

/* Nobody can free these any more. */
static bool is_lost(enum cw_offheap_kind kind)
{
	return kind == CW_OFFHEAP_UNOWNED || kind == CW_OFFHEAP_NETTY_UNRELEASED;
}

/* The kernel can drop the pages of a file, and a pool's reserve is mostly untouched. */
static bool takes_memory(enum cw_offheap_kind kind)
{
	return kind != CW_OFFHEAP_MAPPED_BUFFER && kind != CW_OFFHEAP_DEAD_MAPPING && kind != CW_OFFHEAP_NETTY_CHUNK;
}

/* The largest group of the kind that has most, of those that have enough; or NULL. */
static const struct cw_offheap_group *find_culprit(const struct cw_offheap *offheap, uint64_t least,
						   uint64_t least_of_vm)
{
	const struct cw_offheap_group *culprit = NULL;
	CW_EACH (group, &offheap->groups) {
		uint64_t bytes = offheap->bytes[group->kind];
		bool is_enough = takes_memory(group->kind) && bytes >= (is_of_vm(group->kind) ? least_of_vm : least);
		if (is_enough && (!culprit || bytes > offheap->bytes[culprit->kind]))
			culprit = group;
	}
	return culprit;
}

static bool is_lost_by_netty(const struct cw_offheap_group *group)
{
	return group->kind == CW_OFFHEAP_UNOWNED && group->held_by;
}

static const char *describe_unowned(struct cw_inquiry *inquiry, const struct cw_offheap *offheap,
				    const struct cw_offheap_group *group)
{
	if (is_lost_by_netty(group))
		return cw_inquiry_text(
			inquiry, "Netty counts %s that no buffer owns, as when ByteBufs are dropped without release()",
			cw_figure_bytes(offheap->netty_unowned).text);

	uint64_t all = offheap->bytes[CW_OFFHEAP_UNOWNED];
	if (group->bytes < all / 2)
		return cw_inquiry_text(inquiry,
				       "nothing points to %s of malloc's blocks, of many sizes, so native code has "
				       "probably leaked them",
				       cw_figure_bytes(all).text);
	return cw_inquiry_text(
		inquiry,
		"nothing points to %s of malloc's blocks, so they have probably leaked; %s is in %s block%s (%s)",
		cw_figure_bytes(all).text, cw_figure_bytes(group->bytes).text, cw_figure_count(group->count).text,
		group->count > 1 ? "s" : "", group->what);
}

static const char *describe(struct cw_inquiry *inquiry, const struct cw_offheap *offheap,
			    const struct cw_offheap_group *group)
{
	struct cw_figure count = cw_figure_count(group->count), bytes = cw_figure_bytes(group->bytes);
	const char *holder = group->held_by, *s = group->count > 1 ? "s" : "";

	switch (group->kind) {
	case CW_OFFHEAP_DIRECT_BUFFER:
		return cw_inquiry_text(inquiry, "%s holds %s in %s direct buffer%s", holder, bytes.text, count.text, s);
	case CW_OFFHEAP_SEGMENT:
		return cw_inquiry_text(inquiry, "%s holds %s in %s memory segment%s", holder, bytes.text, count.text,
				       s);
	case CW_OFFHEAP_NETTY_BUFFER:
		return cw_inquiry_text(inquiry, "%s holds %s in %s of Netty's ByteBufs", holder, bytes.text,
				       count.text);
	case CW_OFFHEAP_ZLIB:
		return cw_inquiry_text(inquiry, "%s holds %s in %s %.*s%s on which end() was not called", holder,
				       bytes.text, count.text, (int)strcspn(group->what, ","), group->what, s);
	case CW_OFFHEAP_DEAD_BUFFER:
		return cw_inquiry_text(inquiry,
				       "%s dead direct buffer%s keep %s until a collection runs their cleaners",
				       count.text, s, bytes.text);
	case CW_OFFHEAP_DEAD_ZLIB:
		return cw_inquiry_text(
			inquiry,
			"%s Inflaters or Deflaters were dropped without end(), and keep %s until they are cleaned up",
			count.text, bytes.text);
	case CW_OFFHEAP_NETTY_UNRELEASED:
		return cw_inquiry_text(inquiry, "Netty's pool gave %s to ByteBufs that were dropped without release()",
				       cw_figure_bytes(offheap->bytes[group->kind]).text);
	case CW_OFFHEAP_LONG_FIELD:
		if (!group->what)
			return cw_inquiry_text(inquiry, "the address in %s leads to %s of malloc's blocks", holder,
					       bytes.text);
		return cw_inquiry_text(inquiry, "%s holds %s of malloc's blocks, by the addresses in %s", holder,
				       bytes.text, group->what);
	case CW_OFFHEAP_UNOWNED:
		return describe_unowned(inquiry, offheap, group);
	default:
		return cw_inquiry_text(inquiry, "%s holds %s in %s malloc block%s", holder, bytes.text, count.text, s);
	}
}

/* A JDK may bring its own copies of these. */
static bool is_common_runtime(const struct cw_module *module)
{
	return cw_starts_with(module->name, "libstdc++.") || cw_starts_with(module->name, "libgcc_s.") ||
	       cw_starts_with(module->name, "libz.");
}

/* Those that lie neither beside the VM's own nor among the system's. */
static void name_own_libraries(struct cw_inquiry *inquiry, struct cw_finding *finding)
{
	enum { MOST_NAMED = 5 };
	CW_SCOPED(cw_text_deinit) struct cw_text names = {0};
	const struct cw_module *java = cw_module_named(inquiry->runtime, "libjava.so");
	unsigned count = 0;

	CW_EACH (each, &cw_modules(inquiry->runtime)->list) {
		const struct cw_module *module = *each;
		bool is_of_jdk = !java || strncmp(module->path, java->path, java->name - java->path) == 0;
		bool is_of_system = cw_starts_with(module->path, "/usr/lib") || cw_starts_with(module->path, "/lib") ||
				    is_common_runtime(module);
		if (!is_of_jdk && strstr(module->name, ".so") && (!is_of_system || strstr(module->path, "/jni/")) &&
		    count++ < MOST_NAMED)
			cw_text_printf(&names, "%s%s", names.length ? ", " : "", module->name);
	}
	if (count)
		cw_report_evidence(inquiry, finding, "modules",
				   "besides the JDK's and the system's, the process has loaded %s%s", names.bytes,
				   count > MOST_NAMED ? " and more" : "");
}

static void add_evidence(struct cw_inquiry *inquiry, struct cw_finding *finding, const struct cw_offheap *offheap,
			 const struct cw_offheap_group *culprit)
{
	if (culprit->kind == CW_OFFHEAP_UNOWNED && !is_lost_by_netty(culprit))
		name_own_libraries(inquiry, finding);
	if (cw_is_owned_by_java(culprit->kind) && cw_object_class(inquiry->model, culprit->example) &&
	    culprit->held_by && !is_lost(culprit->kind))
		cw_report_evidence(inquiry, finding,
				   cw_inquiry_text(inquiry, "path 0x%" PRIx64 " --weak", culprit->example),
				   "one of them is at 0x%" PRIx64, culprit->example);

	CW_EACH (group, &offheap->groups) {
		bool is_told = group == culprit || (is_lost(culprit->kind) && group->kind == culprit->kind);
		if (!is_told && takes_memory(group->kind) && !is_lost(group->kind) &&
		    group->bytes >= culprit->bytes / 4)
			cw_report_evidence(inquiry, finding, "offheap", "%s", describe(inquiry, offheap, group));
	}
	if (offheap->malloc->not_walked)
		cw_report_evidence(inquiry, finding, NULL, "there may be more: %s", offheap->malloc->not_walked);
}

/* One arena that was emptied is only a peak that has passed. Many are glibc giving each thread a peak of its own. */
static bool is_fragmented(const struct cw_malloc *malloc, uint64_t heap)
{
	uint64_t kept = malloc->total.bytes[CW_BLOCK_FREE], most = 0;
	CW_EACH (arena, &malloc->arenas)
		most = CW_MAX(most, arena->sums.bytes[CW_BLOCK_FREE]);
	return kept >= LEAST_OF_VM / 2 && most < kept / 2 && kept > heap + cw_used_bytes(&malloc->total);
}

static void report_fragmentation(struct cw_inquiry *inquiry, const struct cw_malloc *malloc)
{
	struct cw_finding *finding = cw_report(
		inquiry, CW_RANK_LEAK, CW_LIKELY, "malloc",
		"Most memory is free, but not given back: glibc keeps %s in %zu arenas, between the %s that is used",
		cw_figure_bytes(malloc->total.bytes[CW_BLOCK_FREE]).text, malloc->arenas.count - 1,
		cw_figure_bytes(cw_used_bytes(&malloc->total)).text);
	finding->label = "Memory";
	cw_report_evidence(inquiry, finding, NULL,
			   "that is fragmentation and no leak; MALLOC_ARENA_MAX limits the arenas");
}

/* Other things take address space too, so it names only one that has a good part of it. */
static void complete_shortage(struct cw_inquiry *inquiry, const struct cw_offheap *offheap)
{
	const struct cw_offheap_group *culprit = find_culprit(offheap, LEAST_OF_PROGRAM / 4, LEAST_OF_PROGRAM);
	if (!culprit)
		return;
	cw_report_culprit(inquiry, "offheap", "%s", describe(inquiry, offheap, culprit));
	add_evidence(inquiry, inquiry->shortage, offheap, culprit);
}

/* What damage hides may be the true owner. */
static enum cw_certainty certainty_of(const struct cw_offheap *offheap)
{
	bool is_whole = !offheap->wholeness || cw_graph_is_whole(offheap->wholeness);
	return is_whole && !offheap->damage.count && !offheap->malloc->total.unreadable ? CW_LIKELY : CW_POSSIBLE;
}

static void report_holder(struct cw_inquiry *inquiry, const struct cw_offheap *offheap, uint64_t heap)
{
	const struct cw_offheap_group *culprit = find_culprit(offheap, LEAST_OF_PROGRAM, LEAST_OF_VM);
	if (!culprit)
		return;

	/* With no JVM, all memory is native, and holding it is what the program is for. */
	uint64_t outside = offheap->anonymous_bytes - offheap->bytes[CW_OFFHEAP_NETTY_CHUNK];
	bool is_most = cw_runtime_has_heap(inquiry->runtime) && outside > heap;
	bool is_leak = is_lost(culprit->kind) && offheap->bytes[culprit->kind] >= CW_MAX(heap, outside) / 4;
	if (!is_most && !is_leak)
		return;

	const char *opening = is_most ? cw_inquiry_text(inquiry, "Most memory is outside the heap (%s, against %s)",
							cw_figure_bytes(outside).text, cw_figure_bytes(heap).text)
				      : "Native memory is leaking";
	struct cw_finding *finding = cw_report(inquiry, CW_RANK_LEAK, certainty_of(offheap), "offheap", "%s: %s",
					       opening, describe(inquiry, offheap, culprit));

	/* What has an owner may be a cache or a pool. */
	finding->label = is_lost(culprit->kind) ? NULL : "Memory";
	add_evidence(inquiry, finding, offheap, culprit);
}

/* Without the graph: the most that could be found. */
static uint64_t most_outside(struct cw_runtime *runtime, const struct cw_malloc *malloc)
{
	if (!malloc->not_walked && !malloc->also)
		return cw_used_bytes(&malloc->total);
	return cw_model_has_java(runtime->model) ? UINT64_MAX : 0;
}

void cw_detect_native_memory(struct cw_inquiry *inquiry)
{
	struct cw_runtime *runtime = inquiry->runtime;
	bool has_run_out = inquiry->exhausted == CW_RESOURCE_NATIVE_MEMORY;
	bool is_told = inquiry->exhausted == CW_RESOURCE_DIRECT_MEMORY || (has_run_out && !inquiry->shortage);
	const struct cw_malloc *malloc = is_told || runtime->vm_is_lost ? NULL : cw_malloc(runtime, inquiry->job, NULL);
	if (!malloc)
		return;

	uint64_t heap = cw_heap_committed(cw_heap(runtime));
	if (is_fragmented(malloc, heap))
		report_fragmentation(inquiry, malloc);

	bool is_worth_search = has_run_out || most_outside(runtime, malloc) >= CW_MAX(LEAST_OF_PROGRAM, heap / 4);
	const struct cw_offheap *offheap = is_worth_search ? cw_offheap(runtime, inquiry->job, NULL) : NULL;

	/* Where roots or objects are missing, what they own would pass for a leak. */
	bool is_blind = offheap && (offheap->java_problem || runtime->dump->promised_size > runtime->dump->file_size);
	if (!offheap || is_blind)
		return;

	if (has_run_out)
		complete_shortage(inquiry, offheap);
	else
		report_holder(inquiry, offheap, heap);
}

/* A crash in words: what happened, where, and what that most likely means. */
#include "analyses/crash/crash.h"

#include <inttypes.h>
#include <signal.h>

#include "analyses/crash/signals.h"
#include "analyses/verdict/detectors.h"
#include "native/malloc/malloc.h"

struct wording {
	struct cw_inquiry *inquiry;
	const struct cw_cause *cause;
	const struct cw_crash *crash;
	const char *where; /* " in parse (libshop.so), under Shop.load", or empty */

	struct cw_text text;
	enum cw_certainty certainty;
};

static void __attribute__((format(printf, 2, 3))) say(struct wording *wording, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	cw_text_vprintf(&wording->text, format, arguments);
	va_end(arguments);
}

/* Ends the sentence with what is inferred, and not recorded. */
static void infer(struct wording *wording, enum cw_certainty certainty, const char *meaning)
{
	say(wording, "; %s", meaning);
	wording->certainty = CW_MAX(wording->certainty, certainty);
}

static const char *frame_words(struct cw_inquiry *inquiry, const struct cw_frame *frame)
{
	return cw_crash_frame_words(inquiry->runtime, inquiry->verdict, frame, inquiry->may_walk_heap, &inquiry->arena);
}

/* "GetStringLength", if native code had called the VM through JNI. Else NULL. */
static const char *jni_function(const struct cw_crash_site *site)
{
	const char *name = site->vm_entry ? strstr(site->vm_entry->label, "jni_") : NULL;
	return name ? name + strlen("jni_") : NULL;
}

static bool is_generated(const struct cw_machine_code *code)
{
	return code->kind != CW_CODE_UNKNOWN && code->kind != CW_CODE_FUNCTION;
}

static const char *describe_native_site(struct cw_inquiry *inquiry, const struct cw_crash *crash)
{
	const struct cw_crash_site *site = &crash->site;
	if (site->vm_caller && crash->kind == CW_CRASH_JNI_FATAL_ERROR)
		return frame_words(inquiry, site->vm_caller);
	if (jni_function(site))
		return cw_inquiry_text(inquiry, "the JNI function %s, called by %s", jni_function(site),
				       frame_words(inquiry, site->vm_caller));

	/* An abort has only passed through the library, where a fault has happened in it. */
	const char *own = frame_words(inquiry, site->own);
	if (site->called && inquiry->verdict->cause.signal != SIGABRT && crash->kind < CW_CRASH_VM_ERROR)
		own = cw_inquiry_text(inquiry, "%s, called by %s", site->called->label, own);
	if (site->vm_caller)
		own = cw_inquiry_text(inquiry, "%s, on behalf of %s", own, frame_words(inquiry, site->vm_caller));
	return own;
}

static const char *describe_site(struct cw_inquiry *inquiry, const struct cw_crash *crash)
{
	const struct cw_crash_site *site = &crash->site;
	const char *java = site->java ? cw_crash_frame_name(site->java, &inquiry->arena) : NULL;
	const char *place, *name = "";
	/* Once a return has been made, nothing tells from where. */
	bool is_at_return = site->own && site->own->module && site->own->pc == inquiry->verdict->cause.fault_pc;

	if (crash->unsafe == CW_UNSAFE_RUNNING && !is_generated(&crash->code)) {
		place = crash->unsafe_method;
	} else if (is_generated(&crash->code)) {
		name = crash->code.name;
		place = cw_inquiry_text(inquiry, "%s (%s)", name, crash->code.origin);
	} else if (site->own && (crash->kind != CW_CRASH_BAD_RETURN || is_at_return)) {
		name = cw_crash_frame_name(site->own, &inquiry->arena);
		place = describe_native_site(inquiry, crash);
	} else {
		return java ? cw_inquiry_text(inquiry, " under %s", java) : "";
	}

	if (!java || strcmp(java, name) == 0)
		return cw_inquiry_text(inquiry, " in %s", place);

	/* Between two safepoints, compiled code says only roughly which of the methods inlined there was running. */
	bool is_inlined = crash->code.kind == CW_CODE_COMPILED;
	for (const struct cw_frame *frame = inquiry->verdict->top_java_frame; frame <= site->java; frame++)
		is_inlined &= frame->is_inlined;
	return cw_inquiry_text(inquiry, " in %s, %s %s", place, is_inlined ? "near the inlined" : "under",
			       frame_words(inquiry, site->java));
}

static void say_recursion(struct wording *wording, const struct cw_overflow *overflow)
{
	say(wording, ": %s calls itself", frame_words(wording->inquiry, overflow->culprit));
	for (size_t i = 0; i < overflow->through_count; i++)
		say(wording, "%s%s", i ? ", " : " through ",
		    cw_crash_frame_name(overflow->through[i], &wording->inquiry->arena));
	say(wording, "%s, %s deep", overflow->has_longer_cycle ? " and others" : "",
	    cw_figure_count(overflow->frame_count).text);
}

static void say_overflow(struct wording *wording)
{
	enum { FEWEST_RECURSIONS = 3 };
	const struct cw_overflow *overflow = &wording->crash->overflow;
	const struct cw_frame *java = wording->crash->site.java;

	say(wording, "Native stack overflow");
	if (overflow->stack_size)
		say(wording, ", with all %s used", cw_figure_bytes(overflow->stack_size).text);

	if (overflow->frame_count >= FEWEST_RECURSIONS)
		say_recursion(wording, overflow);
	else if (overflow->culprit)
		say(wording, ": %s has the largest frame, of %s", frame_words(wording->inquiry, overflow->culprit),
		    cw_figure_bytes(overflow->bytes / overflow->frame_count).text);

	if (!overflow->culprit)
		say(wording, "%s", wording->where);
	else if (cw_frame_is_java(overflow->culprit))
		say(wording, ", and the rest ran out%s", wording->where);
	else if (java)
		say(wording, ", under %s", frame_words(wording->inquiry, java));
}

static const char *access_words(const struct cw_crash *crash)
{
	if (crash->access == CW_ACCESS_READ)
		return "read";
	return crash->access == CW_ACCESS_WRITE ? "write" : "access";
}

/* Where Java code or the VM made a bad access, that says more of the cause than the address does. */
static bool infer_from_site(struct wording *wording)
{
	const struct cw_crash *crash = wording->crash;

	if (crash->is_in_allocator)
		infer(wording, CW_LIKELY, "it was given a bad pointer, or the C heap was damaged earlier");
	else if (crash->through == CW_THROUGH_BUFFER)
		infer(wording, CW_LIKELY,
		      "a direct buffer was used after its memory was freed or unmapped, or was made on a bad address");
	else if (crash->through == CW_THROUGH_SEGMENT)
		infer(wording, CW_LIKELY, "a MemorySegment has a bad address or size");
	else if (crash->unsafe == CW_UNSAFE_RUNNING)
		infer(wording, CW_CERTAIN, "Java code gave Unsafe a bad address");
	else if (crash->unsafe == CW_UNSAFE_NEARBY)
		infer(wording, CW_LIKELY,
		      cw_inquiry_text(wording->inquiry, "it gave %s a bad address", crash->unsafe_method));
	else if (is_generated(&crash->code))
		infer(wording, CW_POSSIBLE,
		      "Java code gets there only through Unsafe, a freed buffer, a damaged heap or a fault of the JVM");
	else if (jni_function(&crash->site))
		infer(wording, CW_LIKELY, "it was given a null, stale or wrong argument");
	else if (cw_is_vm_frame(crash->site.own))
		infer(wording, CW_POSSIBLE, "a fault of the JVM, or damage that native code or Unsafe did earlier");
	else
		return false;
	return true;
}

/* `meaning` may be NULL. */
static void say_access(struct wording *wording, const char *heading, const char *remark, const char *meaning)
{
	const struct cw_crash *crash = wording->crash;

	say(wording, "%s: %s at 0x%" PRIx64 "%s%s%s%s", heading, access_words(crash), crash->address,
	    *remark ? ", " : "", remark, *remark && *wording->where ? "," : "", wording->where);
	if (!infer_from_site(wording) && meaning)
		infer(wording, CW_LIKELY, meaning);
}

static void say_null_pointer(struct wording *wording)
{
	const struct cw_crash *crash = wording->crash;

	say(wording, "A null pointer was used: %s at %s0x%" PRIx64 "%s", access_words(crash),
	    crash->address ? "offset " : "address ", crash->address, wording->where);
	infer_from_site(wording);
}

static const char *mapping_name(const struct cw_segment *mapping)
{
	return mapping->path ? cw_base_name(mapping->path) : "memory";
}

static void say_bad_access(struct wording *wording)
{
	const struct cw_crash *crash = wording->crash;
	struct cw_inquiry *inquiry = wording->inquiry;

	switch (crash->kind) {
	case CW_CRASH_NEAR_NULL:
		say_access(wording, "Bad pointer", "",
			   (int64_t)crash->address < 0 ? "-1, as from a failed mmap, or null less an offset"
						       : "a null pointer plus an offset, or a small number");
		break;
	case CW_CRASH_NO_ADDRESS:
		say_access(wording, "Bad pointer", "which is no address", "it was overwritten, freed or never set");
		break;
	case CW_CRASH_UNMAPPED:
		say_access(wording, "Bad pointer", "where nothing is mapped", "a stale or wild pointer");
		break;
	case CW_CRASH_OVERRUN:
		say_access(wording, "Bad pointer",
			   cw_inquiry_text(inquiry, "just past the end of a mapping of %s of %s",
					   cw_figure_bytes(crash->mapping->high - crash->mapping->low).text,
					   mapping_name(crash->mapping)),
			   "a buffer was overrun, or the memory after it was released");
		break;
	case CW_CRASH_READ_ONLY:
		say_access(
			wording, "Read-only memory",
			cw_inquiry_text(inquiry, "a part of %s that cannot be written", mapping_name(crash->mapping)),
			NULL);
		break;
	case CW_CRASH_MISALIGNED:
		say_access(wording, "Misaligned pointer", "", NULL);
		break;
	default:
		say_access(wording, "Protected memory", "which its mapping does not allow", NULL);
	}
}

static void say_mapped_file(struct wording *wording)
{
	const struct cw_crash *crash = wording->crash;
	const char *path = crash->mapping->path;
	bool is_shorter_now = crash->has_file && crash->file_size <= crash->file_offset;
	bool may_be_full = crash->access != CW_ACCESS_READ || cw_starts_with(path, "/dev/shm/");

	say(wording, "Mapped file: the %s at offset 0x%" PRIx64 " of %s failed%s", access_words(crash),
	    crash->file_offset, path, wording->where);
	if (is_shorter_now || !may_be_full)
		infer(wording, CW_LIKELY, "the file shrank while it was mapped, or never was that long");
	else if (crash->has_file)
		infer(wording, CW_LIKELY, "its file system was full, or the file was being rewritten");
	else
		infer(wording, CW_LIKELY, "the file shrank while it was mapped, or its file system was full");
}

static void say_bad_jump(struct wording *wording)
{
	const struct cw_crash *crash = wording->crash;

	if (crash->kind == CW_CRASH_BAD_RETURN) {
		say(wording, "A return to 0x%" PRIx64 ", where there is no code%s%s", crash->address,
		    *wording->where ? "," : "", wording->where);
		infer(wording, CW_LIKELY, "a buffer on the stack was overrun");
	} else if (!crash->address) {
		say(wording, "A call through a null function pointer%s", wording->where);
	} else {
		say(wording, "A call through a bad function pointer, 0x%" PRIx64 "%s%s", crash->address,
		    *wording->where ? "," : "", wording->where);
		infer(wording, CW_LIKELY, "it was overwritten or freed, or its library was unloaded");
	}
}

/* The first row that fits counts. The texts are those of malloc_printerr's callers, in malloc/malloc.c, and others. */
static void say_libc_message(struct wording *wording)
{
	static const char damaged[] = "it was damaged earlier, by an overrun, or by a use or a free of freed memory";
	static const struct {
		const char *part, *heading, *meaning;
	} rows[] = {
		{"malloc assertion", "The C heap is corrupt, as was noticed", damaged},
		{"malloc.c:", "The C heap is corrupt, as was noticed", damaged},
		{"ssertion", "An assertion failed"},
		{"double free detected", "A block was freed twice"},
		{"double free or corruption (out)", "The C heap is corrupt, as was noticed", damaged},
		{"double free", "A block was freed twice, or its header overwritten,"},
		{"invalid pointer", "A pointer that malloc never gave was freed",
		 "or the header of its block was overwritten"},
		{"stack smashing", "A buffer on the stack was overrun"},
		{"buffer overflow", "A buffer was about to be overrun"},
		{"corrupt", "The C heap is corrupt, as was noticed", damaged},
		{"(): ", "The C heap is corrupt, as was noticed", damaged},
		{"", "The C library aborted"},
	};
	const char *message = wording->crash->words.text;
	size_t row = 0;
	while (!strstr(message, rows[row].part))
		row++;

	say(wording, "%s%s: \"%s\"", rows[row].heading, wording->where, message);
	if (rows[row].meaning)
		infer(wording, CW_LIKELY, rows[row].meaning);
}

static void say_exception(struct wording *wording)
{
	const struct cw_cpp_exception *exception = &wording->crash->exception;

	say(wording, "An uncaught C++ exception, %s",
	    exception->type ? exception->type : "of a type that is unreadable");
	if (exception->what)
		say(wording, " (\"%s\")", exception->what);

	/* A function that may not throw is found only while the stack is being unwound. */
	const struct cw_verdict *verdict = wording->inquiry->verdict;
	bool is_at_throw = cw_find_machine_frame(verdict, "throw") && !cw_find_machine_frame(verdict, "__cxa_rethrow");
	if (*wording->where)
		say(wording, ", %s%s", is_at_throw ? "thrown" : "ended the process", wording->where);
}

static void say_vm_error(struct wording *wording)
{
	const struct cw_cause *cause = wording->cause;

	say(wording, "The JVM stopped itself");
	if (cause->message)
		say(wording, " with \"%s\"", cause->message);
	else
		say(wording, " for %s", cause->detail ? cause->detail : "a fatal error whose words cannot be read");
	if (cause->source)
		say(wording, " (%s)", cause->source);
	say(wording, "%s", wording->where);

	if (cw_facts_value(&cause->evidence, "assertion"))
		wording->certainty = CW_LIKELY;
}

static void say_jni_error(struct wording *wording)
{
	const struct cw_crash *crash = wording->crash;

	say(wording, "%s%s",
	    crash->kind == CW_CRASH_JNI_CHECK ? "-Xcheck:jni found a misuse" : "JNI's FatalError was called",
	    wording->where);
	if (crash->words.text)
		say(wording, "%s \"%s\"", crash->words.is_guess ? ", probably with" : ":", crash->words.text);
	else
		say(wording, "; its message is only in the program's output");
}

static void say_signal(struct wording *wording)
{
	const struct cw_cause *cause = wording->cause;
	const char *limit = cw_facts_value(&cause->evidence, "limit");
	const char *meaning = cause->has_signal_code ? cw_signal_code(cause->signal, cause->signal_code).meaning : NULL;

	say(wording, "%s%s", cw_signal_name(cause->signal).text, wording->where);
	if (limit || meaning)
		say(wording, ": %s", limit ? limit : meaning);
}

static void say_what_happened(struct wording *wording)
{
	const char *where = wording->where;

	switch (wording->crash->kind) {
	case CW_CRASH_OTHER:
		say_signal(wording);
		break;
	case CW_CRASH_STACK_OVERFLOW:
		say_overflow(wording);
		break;
	case CW_CRASH_NULL_POINTER:
		say_null_pointer(wording);
		break;
	case CW_CRASH_NEAR_NULL ... CW_CRASH_MISALIGNED:
		say_bad_access(wording);
		break;
	case CW_CRASH_MAPPED_FILE:
		say_mapped_file(wording);
		break;
	case CW_CRASH_BAD_CALL:
	case CW_CRASH_BAD_RETURN:
		say_bad_jump(wording);
		break;
	case CW_CRASH_DIVISION_BY_ZERO:
		say(wording, "An integer division by zero%s", where);
		break;
	case CW_CRASH_DIVISION_OVERFLOW:
		say(wording, "An integer division overflowed%s, as that of the lowest number by -1 does", where);
		break;
	case CW_CRASH_TRAP:
		say(wording, "A trap instruction%s", where);
		infer(wording, CW_LIKELY, "a check failed, or code ran that the compiler took to be unreachable");
		break;
	case CW_CRASH_ILLEGAL_INSTRUCTION:
		say(wording, "An illegal instruction%s", where);
		infer(wording, CW_LIKELY, "the code was built for another processor, or is damaged");
		break;
	case CW_CRASH_VM_ERROR:
		say_vm_error(wording);
		break;
	case CW_CRASH_JNI_FATAL_ERROR:
	case CW_CRASH_JNI_CHECK:
		say_jni_error(wording);
		break;
	case CW_CRASH_LIBC_MESSAGE:
		say_libc_message(wording);
		break;
	case CW_CRASH_CPP_EXCEPTION:
		say_exception(wording);
		break;
	case CW_CRASH_PURE_VIRTUAL:
		say(wording, "A pure virtual function was called%s", where);
		infer(wording, CW_LIKELY, "its object was not yet built, or already destroyed");
		break;
	case CW_CRASH_TERMINATE:
		say(wording, "std::terminate was called%s, with no exception to be found", where);
		break;
	case CW_CRASH_ABORT:
		say(wording, "The program aborted%s, and left no message in memory", where);
		break;
	case CW_CRASH_RAISED:
		say(wording, "The process sent itself %s, which arrived%s", cw_signal_name(wording->cause->signal).text,
		    *where ? where : " on an unknown thread");
		break;
	}
}

/* Bytes of a string that has run over a pointer. NULL if they are no text. */
static const char *as_text(struct cw_inquiry *inquiry, uint64_t number)
{
	char text[sizeof number + 1] = {0};

	for (size_t i = 0; i < sizeof number; i++) {
		text[i] = (char)(number >> 8 * (inquiry->runtime->dump->big_endian ? sizeof number - 1 - i : i));
		if (text[i] < ' ' || text[i] > '~')
			return NULL;
	}
	return cw_inquiry_text(inquiry, "%s", text);
}

static void add_evidence(struct cw_inquiry *inquiry, const struct cw_crash *crash, struct cw_finding *finding)
{
	const struct cw_operation *operation = &crash->operation;
	const struct cw_thread *thread = inquiry->verdict->thread;

	if (thread && operation->base_register && operation->address == crash->address)
		cw_report_evidence(inquiry, finding, cw_inquiry_text(inquiry, "registers 0x%" PRIx64, thread->addr),
				   "the pointer is in %s: 0x%" PRIx64, operation->base_register, operation->base);
	if (as_text(inquiry, crash->address))
		cw_report_evidence(inquiry, finding, NULL, "the pointer's bytes are the text \"%s\"",
				   as_text(inquiry, crash->address));

	if (crash->kind == CW_CRASH_MAPPED_FILE) {
		const struct cw_segment *mapping = crash->mapping;
		cw_report_evidence(inquiry, finding, "maps", "it is mapped up to offset 0x%" PRIx64 "%s",
				   mapping->path_offset + mapping->high - mapping->low,
				   crash->has_file
					   ? cw_inquiry_text(inquiry, "; the file of that name here has %s bytes",
							     cw_figure_count(crash->file_size).text)
					   : "");
	}
	if (crash->overflow.frame_count > 1)
		cw_report_evidence(inquiry, finding, NULL, "%s takes %s of the stack",
				   cw_crash_frame_name(crash->overflow.culprit, &inquiry->arena),
				   cw_figure_bytes(crash->overflow.bytes).text);
}

struct flaw_report {
	struct cw_inquiry *inquiry;
	struct cw_finding *finding;
	unsigned count;
};

static void add_flaw(void *context, const struct cw_malloc_flaw *flaw)
{
	enum { MOST_SHOWN = 2 };
	struct flaw_report *report = context;

	if (flaw->is_certain && report->count++ < MOST_SHOWN)
		cw_report_evidence(report->inquiry, report->finding, "check", "in the C heap, at 0x%" PRIx64 ": %s",
				   flaw->addr, flaw->problem);
}

/* Whoever noticed that malloc's records are damaged is seldom to blame, but the damage may show who is. */
static void add_heap_damage(struct cw_inquiry *inquiry, struct cw_finding *finding)
{
	const struct cw_malloc *malloc = cw_malloc(inquiry->runtime, inquiry->job, NULL);
	if (malloc)
		cw_malloc_check(malloc, add_flaw, &(struct flaw_report){inquiry, finding}, inquiry->job);
}

static enum cw_resource resource_behind(const struct cw_crash *crash)
{
	if (crash->kind == CW_CRASH_STACK_OVERFLOW)
		return CW_RESOURCE_STACK;
	return strcmp(cw_or_empty(crash->exception.type), "std::bad_alloc") == 0 ? CW_RESOURCE_NATIVE_MEMORY
										 : CW_RESOURCE_NONE;
}

/* A JVM that cannot be read may have aborted for any reason, but never does these itself. */
static bool speaks_for_itself(const struct cw_crash *crash)
{
	return crash->kind == CW_CRASH_LIBC_MESSAGE || crash->kind == CW_CRASH_CPP_EXCEPTION ||
	       crash->kind == CW_CRASH_STACK_OVERFLOW;
}

void cw_detect_crash(struct cw_inquiry *inquiry)
{
	const struct cw_verdict *verdict = inquiry->verdict;
	bool is_recorded = verdict->cause.reason == CW_REASON_CRASH;
	if (!is_recorded && !cw_is_unexplained(&verdict->cause))
		return;

	struct cw_crash crash = cw_examine_crash(inquiry->runtime, verdict, &inquiry->arena);
	if (!is_recorded && !speaks_for_itself(&crash))
		return;

	struct wording wording = {
		.inquiry = inquiry,
		.cause = &verdict->cause,
		.crash = &crash,
		.where = describe_site(inquiry, &crash),
		.certainty = verdict->cause.is_guess ? CW_LIKELY : CW_CERTAIN,
	};
	say_what_happened(&wording);

	const char *link = verdict->thread
				   ? cw_inquiry_text(inquiry, "stack 0x%" PRIx64 " --native", verdict->thread->addr)
				   : NULL;
	struct cw_finding *finding =
		cw_report(inquiry, CW_RANK_CRASH, wording.certainty, link, "%s", wording.text.bytes);
	cw_text_deinit(&wording.text);
	add_evidence(inquiry, &crash, finding);
	if (crash.is_in_allocator && inquiry->may_walk_heap)
		add_heap_damage(inquiry, finding);

	if (!inquiry->exhausted)
		inquiry->exhausted = resource_behind(&crash);
}

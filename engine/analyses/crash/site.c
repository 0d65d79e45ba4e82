#include "analyses/crash/site.h"

#include "analyses/crash/code.h"
#include "analyses/holders/authors.h"

/* The list ends with NULL. */
static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !cw_starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool is_machine_code(const struct cw_frame *frame)
{
	return frame->kind == CW_FRAME_MACHINE && !frame->is_warning;
}

/* A static program has these in its own file. */
static bool is_system_function(const char *name)
{
	static const char *const families[] = {"__pthread_kill",
					       "__libc_",
					       "__assert_",
					       "__stack_chk_",
					       "__fortify_",
					       "__chk_fail",
					       "__cxa_",
					       "__cxxabiv1::",
					       "__gnu_cxx::__verbose",
					       "__mem",
					       "__str",
					       "_int_",
					       "_Unwind_",
					       NULL};
	static const char *const names[] = {"raise",
					    "gsignal",
					    "abort",
					    "pthread_kill",
					    "free",
					    "cfree",
					    "malloc",
					    "realloc",
					    "malloc_printerr",
					    "std::terminate",
					    "std::rethrow_exception",
					    "operator new",
					    "operator new[]"};

	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return starts_with_any(name, families);
}

static bool is_system_frame(const struct cw_frame *frame)
{
	static const char *const libraries[] = {
		"libc.so",  "libc-2",	 "libpthread", "libm.so",   "libm-2",	"ld-",	     "libstdc++", "libc++",
		"libgcc_s", "libunwind", "libasan.",   "libubsan.", "libjsig.", "libomrsig", "[vdso]",	  NULL};
	if (!is_machine_code(frame))
		return false;

	bool is_wild_jump = !frame->module;
	return is_wild_jump || starts_with_any(frame->module, libraries) || is_system_function(frame->label);
}

bool cw_is_vm_frame(const struct cw_frame *frame)
{
	static const char *const libraries[] = {"libjvm.", "libj9", "libjclse", NULL};
	return frame && is_machine_code(frame) && starts_with_any(cw_or_empty(frame->module), libraries);
}

/* The functions of utilities/debug.cpp and utilities/vmError.cpp, and what they end with. */
static bool is_vm_reporting(const struct cw_frame *frame)
{
	static const char *const names[] = {"os::abort", "VMError::", "report_", NULL};
	return cw_is_vm_frame(frame) && starts_with_any(frame->label, names);
}

static const struct cw_frame *stack_end(const struct cw_verdict *verdict)
{
	return verdict->stack.frames.items + verdict->stack.frames.count;
}

static void find_vm_caller(const struct cw_verdict *verdict, struct cw_crash_site *site)
{
	const struct cw_frame *entry = site->own;

	for (const struct cw_frame *frame = entry; frame < stack_end(verdict) && is_machine_code(frame); frame++) {
		if (cw_is_vm_frame(frame)) {
			entry = frame;
		} else if (!is_system_frame(frame)) {
			site->vm_entry = entry;
			site->vm_caller = frame;
			return;
		}
	}
}

struct cw_crash_site cw_crash_site(const struct cw_verdict *verdict)
{
	struct cw_crash_site site = {.java = verdict->top_java_frame};

	for (const struct cw_frame *frame = verdict->top_frame; frame && frame < stack_end(verdict); frame++) {
		bool is_code = is_machine_code(frame) || cw_frame_is_java(frame);
		if (!site.own && is_system_frame(frame))
			site.called = frame->module ? frame : site.called;
		else if (!site.own && is_code && !is_vm_reporting(frame))
			site.own = frame;

		if (cw_frame_is_java(frame) && cw_author_of(frame->method.class->name, NULL) != CW_BY_JDK) {
			site.java = frame;
			break;
		}
	}

	if (!site.own)
		site = (struct cw_crash_site){.own = verdict->top_frame};
	if (cw_is_vm_frame(site.own))
		find_vm_caller(verdict, &site);
	return site;
}

const struct cw_frame *cw_find_machine_frame(const struct cw_verdict *verdict, const char *part)
{
	enum { DEEPEST = 64 };
	const struct cw_frame *top = verdict->top_frame;

	for (const struct cw_frame *frame = top; frame && frame < stack_end(verdict); frame++) {
		if (cw_frame_is_java(frame) || frame - top == DEEPEST)
			break;
		if (is_machine_code(frame) && strstr(frame->label, part))
			return frame;
	}
	return NULL;
}

const char *cw_crash_frame_name(const struct cw_frame *frame, struct cw_arena *arena)
{
	return frame->method.addr ? cw_method_title(&frame->method, arena) : cw_or_empty(frame->label);
}

const char *cw_crash_frame_words(struct cw_runtime *runtime, const struct cw_verdict *verdict,
				 const struct cw_frame *frame, bool may_load_dwarf, struct cw_arena *arena)
{
	const char *name = cw_crash_frame_name(frame, arena);
	if (cw_frame_is_java(frame))
		return frame->file && frame->line >= 0
			       ? cw_arena_format(arena, "%s (%s:%d)", name, frame->file, frame->line)
			       : name;
	if (!frame->module)
		return name;

	/* A return address lies after the call, and so perhaps on the next line. The VM's DWARF takes seconds. */
	struct cw_source_place place = {0};
	if (may_load_dwarf && !cw_is_vm_frame(frame))
		place = cw_code_source(runtime, frame == verdict->top_frame ? frame->pc : frame->pc - 1, arena);

	if (place.file && place.line > 0 && place.inlined)
		return cw_arena_format(arena, "%s (%s:%d, inlined into %s, %s)", place.inlined,
				       cw_base_name(place.file), place.line, name, frame->module);
	if (place.file && place.line > 0)
		return cw_arena_format(arena, "%s (%s:%d, %s)", name, cw_base_name(place.file), place.line,
				       frame->module);
	return cw_starts_with(name, frame->module) ? name : cw_arena_format(arena, "%s (%s)", name, frame->module);
}

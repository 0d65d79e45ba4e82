#include "analyses/crash/crash.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/scope.h"
#include "dump/elf_image.h"
#include "dump/mapped_files.h"
#include "vm/bytecode.h"

/* Linux maps nothing below this (vm.mmap_min_addr). */
enum { NULL_PAGES = 1 << 16 };

struct examination {
	struct cw_runtime *runtime;
	const struct cw_dump *dump;
	const struct cw_processor *processor;
	const struct cw_verdict *verdict;
	const struct cw_cause *cause;
	struct cw_registers registers; /* at the fault */
	struct cw_arena *arena;
	struct cw_crash crash;
};

static bool is_in_cpp_library(const struct cw_verdict *verdict, const struct cw_crash_site *site)
{
	for (const struct cw_frame *frame = verdict->top_frame; site->called && frame <= site->called; frame++) {
		const char *module = cw_or_empty(frame->module);
		if (cw_starts_with(module, "libstdc++") || cw_starts_with(module, "libc++"))
			return true;
	}
	return cw_find_machine_frame(verdict, "__terminate") || cw_find_machine_frame(verdict, "std::terminate");
}

static enum cw_crash_kind examine_terminate(struct examination *examination)
{
	struct cw_crash *crash = &examination->crash;
	if (cw_find_machine_frame(examination->verdict, "__cxa_pure_virtual"))
		return CW_CRASH_PURE_VIRTUAL;

	crash->exception =
		cw_uncaught_exception(examination->runtime, examination->verdict, &crash->site, examination->arena);
	if (crash->exception.addr)
		return CW_CRASH_CPP_EXCEPTION;
	return cw_find_machine_frame(examination->verdict, "terminate") ? CW_CRASH_TERMINATE : CW_CRASH_ABORT;
}

static enum cw_crash_kind examine_abort(struct examination *examination)
{
	const struct cw_verdict *verdict = examination->verdict;
	struct cw_crash *crash = &examination->crash;

	crash->words = cw_libc_message(examination->runtime, examination->arena);
	if (crash->words.text)
		return CW_CRASH_LIBC_MESSAGE;
	if (is_in_cpp_library(verdict, &crash->site))
		return examine_terminate(examination);
	if (!cw_is_vm_frame(crash->site.own))
		return CW_CRASH_ABORT;

	/* Without the VM's symbols, only the line that it printed tells. */
	bool is_fatal_error = cw_find_machine_frame(verdict, "jni_FatalError");
	bool is_check = !is_fatal_error && cw_find_machine_frame(verdict, "checked_jni_");
	crash->words = cw_jni_message(examination->runtime, verdict, &crash->site, examination->arena);
	if (crash->words.is_guess && !is_fatal_error)
		crash->words = (struct cw_last_words){0};

	if (is_check)
		return CW_CRASH_JNI_CHECK;
	return is_fatal_error || crash->words.text ? CW_CRASH_JNI_FATAL_ERROR : CW_CRASH_ABORT;
}

/* A call leaves its return address on top of the stack; a return has just taken its own off. */
static enum cw_crash_kind examine_arrival(const struct examination *examination)
{
	const struct cw_dump *dump = examination->dump;
	unsigned link = examination->processor->link;
	if (link) {
		/* Both have used the link register. Some processors ignore the lowest bits of a target. */
		uint64_t difference = examination->registers.values[link] ^ examination->cause->fault_pc;
		return cw_without_signature(dump, difference) < 4 ? CW_CRASH_BAD_RETURN : CW_CRASH_BAD_CALL;
	}

	uint64_t sp = examination->registers.values[examination->processor->sp];
	uint64_t top = cw_read_word(dump, sp, CW_IGNORE_FAULT);
	struct cw_fault fault = {0};

	bool was_popped = cw_read_word(dump, sp - dump->word_size, &fault) == examination->cause->fault_pc;
	bool is_called = cw_readable(dump, top, 1, CW_IGNORE_FAULT)
				 ? examination->processor->code.follows_call(dump, top)
				 : cw_dump_segment_at(dump, top) != NULL;
	return was_popped && !cw_failed(&fault) && !is_called ? CW_CRASH_BAD_RETURN : CW_CRASH_BAD_CALL;
}

/* The processor gives no address, so it comes from the instruction and the registers. */
static enum cw_crash_kind examine_protection_fault(struct examination *examination)
{
	struct cw_crash *crash = &examination->crash;
	const struct cw_operation *operation = &crash->operation;
	bool (*is_address)(uint64_t) = examination->processor->code.is_address;

	if (operation->kind == CW_DOES_TRAP)
		return CW_CRASH_TRAP;
	if (!is_address)
		return CW_CRASH_OTHER;
	if (!is_address(operation->target)) {
		crash->address = operation->target;
		return operation->kind == CW_DOES_RETURN ? CW_CRASH_BAD_RETURN : CW_CRASH_BAD_CALL;
	}

	bool is_misaligned = operation->needs_alignment && operation->address % operation->needs_alignment;
	if (!operation->has_address || (is_address(operation->address) && !is_misaligned))
		return CW_CRASH_OTHER;

	crash->address = operation->address;
	return is_address(operation->address) ? CW_CRASH_MISALIGNED : CW_CRASH_NO_ADDRESS;
}

static bool is_accessible(const struct cw_segment *segment)
{
	return segment && segment->permissions & (CW_READ | CW_WRITE);
}

static enum cw_crash_kind examine_address(struct examination *examination)
{
	enum { WIDEST_STEP = 256 };
	struct cw_crash *crash = &examination->crash;
	const struct cw_operation *operation = &crash->operation;
	uint64_t address = crash->address;

	bool is_operand = operation->has_address && operation->address == address;
	bool has_null_base = is_operand && operation->base_register && !operation->base;
	if (address < NULL_PAGES)
		return has_null_base || !address ? CW_CRASH_NULL_POINTER : CW_CRASH_NEAR_NULL;
	if (-address <= CW_PAGE_BYTES)
		return CW_CRASH_NEAR_NULL;

	crash->mapping = cw_dump_segment_at(examination->dump, address);
	const struct cw_segment *before = cw_dump_segment_at(examination->dump, cw_page_of(address) - 1);
	bool is_at_edge = before != crash->mapping && address % CW_PAGE_BYTES < WIDEST_STEP;
	bool is_read_only = is_accessible(crash->mapping) && !(crash->mapping->permissions & CW_WRITE);

	/* gdb saves a reservation as if it could be read. */
	if (is_read_only && crash->access != CW_ACCESS_READ && crash->mapping->path)
		return CW_CRASH_READ_ONLY;
	if (is_at_edge && before && before->permissions & CW_WRITE) {
		crash->mapping = before;
		return CW_CRASH_OVERRUN;
	}
	return crash->mapping ? CW_CRASH_FORBIDDEN : CW_CRASH_UNMAPPED;
}

static bool take_file_size(void *context, const char *path)
{
	struct cw_crash *crash = context;
	struct stat status;

	crash->has_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
	crash->file_size = crash->has_file ? status.st_size : 0;
	return crash->has_file;
}

static enum cw_crash_kind examine_bus_error(struct examination *examination)
{
	struct cw_crash *crash = &examination->crash;
	const struct cw_cause *cause = examination->cause;
	if (cause->has_signal_code && cause->signal_code != BUS_ADRERR)
		return cause->signal_code == BUS_ADRALN ? CW_CRASH_MISALIGNED : CW_CRASH_OTHER;

	crash->mapping = cw_dump_segment_at(examination->dump, crash->address);
	if (!crash->mapping || !crash->mapping->path)
		return CW_CRASH_OTHER;

	crash->file_offset = crash->mapping->path_offset + crash->address - crash->mapping->low;
	cw_dump_find_file(examination->dump, crash->mapping->path, take_file_size, crash);
	return CW_CRASH_MAPPED_FILE;
}

/* Whether a method of Unsafe with that name uses an address that it is given. */
static bool takes_address(const char *name)
{
	static const char *const starts[] = {"get",	  "put",	"compareAnd", "copy",
					     "setMemory", "freeMemory", "reallocate"};

	for (size_t i = 0; i < CW_COUNT(starts); i++)
		if (cw_starts_with(name, starts[i]))
			return true;
	return false;
}

/* The first such method that this one calls, or NULL. */
static const char *find_unsafe_call(struct examination *examination, const struct cw_method *method)
{
	static const char owner[] = "Unsafe.";
	CW_SCOPED(cw_code_deinit) struct cw_code code = {0};
	cw_code_decode(examination->runtime, method, &code);

	CW_EACH (instruction, &code.list) {
		const char *name = strstr(cw_or_empty(instruction->constant), owner);
		if (instruction->opcode == CW_OP_INVOKEVIRTUAL && name && takes_address(name + strlen(owner)))
			return cw_arena_copy_bytes(examination->arena, name, strcspn(name, ":( "));
	}
	return NULL;
}

static bool find_running_unsafe(struct examination *examination)
{
	const struct cw_frame *frame = examination->verdict->top_java_frame;
	const char *class = frame ? frame->method.class->name : "";
	bool is_unsafe = strcmp(class, "sun.misc.Unsafe") == 0 || strcmp(class, "jdk.internal.misc.Unsafe") == 0;
	if (!is_unsafe || !takes_address(frame->method.name))
		return false;

	/* Its native methods have a 0 after the name of the one that programs call. */
	const char *name = frame->method.name;
	examination->crash.unsafe = CW_UNSAFE_RUNNING;
	examination->crash.unsafe_method =
		cw_arena_format(examination->arena, "Unsafe.%.*s", (int)strcspn(name, "0"), name);
	return true;
}

/* The compilers turn its methods into plain loads and stores, which leave no frame. */
static void find_inlined_unsafe(struct examination *examination)
{
	struct cw_crash *crash = &examination->crash;
	const struct cw_stack *stack = &examination->verdict->stack;
	const struct cw_frame *frame = examination->verdict->top_java_frame;

	for (; frame && frame < stack->frames.items + stack->frames.count && cw_frame_is_java(frame); frame++) {
		crash->unsafe_method = find_unsafe_call(examination, &frame->method);
		crash->unsafe = crash->unsafe_method ? CW_UNSAFE_NEARBY : CW_UNSAFE_UNSEEN;
		if (crash->unsafe_method || !frame->is_inlined)
			return;
	}
}

static void look_for_unsafe(struct examination *examination)
{
	struct cw_crash *crash = &examination->crash;
	bool is_generated = crash->code.kind == CW_CODE_COMPILED || crash->code.kind == CW_CODE_STUB;
	if (!find_running_unsafe(examination) && !is_generated)
		return;
	if (!crash->unsafe)
		find_inlined_unsafe(examination);

	for (const struct cw_frame *frame = examination->verdict->top_java_frame; frame < crash->site.java; frame++) {
		const char *class = cw_frame_is_java(frame) ? frame->method.class->name : "";
		if (cw_starts_with(class, "java.nio.Direct"))
			crash->through = CW_THROUGH_BUFFER;
		else if (cw_starts_with(class, "jdk.internal.foreign.") || strstr(class, "VarHandleSegment"))
			crash->through = CW_THROUGH_SEGMENT;
	}
}

static bool is_allocator(const struct cw_frame *frame)
{
	static const char *const endings[] = {"alloc", "free", "memalign", "operator new", "operator new[]"};

	for (size_t i = 0; frame && i < CW_COUNT(endings); i++)
		if (cw_ends_with(frame->label, endings[i]))
			return true;
	return false;
}

static enum cw_crash_kind examine_access(struct examination *examination)
{
	const struct cw_cause *cause = examination->cause;
	struct cw_crash *crash = &examination->crash;
	bool is_operand = !cause->has_fault_address || crash->operation.address == cause->fault_address;

	crash->address = cause->fault_address;
	crash->access = is_operand ? crash->operation.access : CW_ACCESS_UNKNOWN;
	if (examination->processor && cause->context && cause->has_fault_address) {
		struct cw_trap trap = examination->processor->code.last_trap(examination->dump, cause->context);
		crash->access = trap.has_address && trap.address == cause->fault_address ? trap.access : crash->access;
	}
	look_for_unsafe(examination);

	if (!cause->has_fault_address)
		return examination->processor ? examine_protection_fault(examination) : CW_CRASH_OTHER;
	if (cause->signal == SIGBUS)
		return examine_bus_error(examination);
	if (examination->registers.known && cause->fault_address == cause->fault_pc)
		return examine_arrival(examination);
	return examine_address(examination);
}

static enum cw_crash_kind examine_arithmetic(const struct examination *examination)
{
	const struct cw_operation *operation = &examination->crash.operation;
	if (examination->cause->signal_code != FPE_INTDIV || !operation->has_divisor)
		return CW_CRASH_OTHER;
	return operation->divisor ? CW_CRASH_DIVISION_OVERFLOW : CW_CRASH_DIVISION_BY_ZERO;
}

static void read_instruction(struct examination *examination)
{
	const struct cw_cause *cause = examination->cause;
	const struct cw_thread *thread = examination->verdict->thread;
	struct cw_registers *registers = &examination->registers;
	struct cw_crash *crash = &examination->crash;

	if (cause->context)
		cw_context_registers(examination->dump, cause->context, registers);
	else if (thread && cause->has_signal_code)
		cw_thread_registers(examination->dump, thread, false, registers);

	crash->code = cw_code_holding(examination->runtime, cause->fault_pc, examination->arena);
	if (registers->known)
		examination->processor->code.examine(examination->dump, cause->fault_pc, registers, &crash->operation);
}

static enum cw_crash_kind examine(struct examination *examination)
{
	const struct cw_cause *cause = examination->cause;
	struct cw_crash *crash = &examination->crash;

	if (!cause->signal)
		return CW_CRASH_VM_ERROR;
	if (cause->signal == SIGABRT) {
		find_running_unsafe(examination);
		return examine_abort(examination);
	}
	if (cause->signal == SIGXCPU || cause->signal == SIGXFSZ)
		return CW_CRASH_OTHER;
	if (cause->has_sender)
		return CW_CRASH_RAISED;

	read_instruction(examination);
	bool is_bad_operand = !cause->has_fault_address && examination->registers.known &&
			      examine_protection_fault(examination) != CW_CRASH_OTHER;
	if (!is_bad_operand && examination->registers.known && examination->verdict->thread &&
	    cw_find_overflow(examination->runtime, examination->verdict, &examination->registers, &crash->overflow))
		return CW_CRASH_STACK_OVERFLOW;

	switch (cause->signal) {
	case SIGSEGV:
	case SIGBUS:
		return examine_access(examination);
	case SIGFPE:
		return examine_arithmetic(examination);
	case SIGILL:
		return crash->operation.kind == CW_DOES_TRAP ? CW_CRASH_TRAP : CW_CRASH_ILLEGAL_INSTRUCTION;
	case SIGTRAP:
		return crash->operation.kind == CW_DOES_TRAP ? CW_CRASH_TRAP : CW_CRASH_OTHER;
	default:
		return CW_CRASH_OTHER;
	}
}

struct cw_crash cw_examine_crash(struct cw_runtime *runtime, const struct cw_verdict *verdict, struct cw_arena *arena)
{
	struct examination examination = {
		.runtime = runtime,
		.dump = runtime->dump,
		.processor = cw_processor_of(runtime->dump),
		.verdict = verdict,
		.cause = &verdict->cause,
		.arena = arena,
		.crash = {.site = cw_crash_site(verdict)},
	};

	examination.crash.is_in_allocator = is_allocator(examination.crash.site.called);
	enum cw_crash_kind kind = examine(&examination);
	examination.crash.kind = kind;
	return examination.crash;
}

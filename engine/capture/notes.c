/* <sys/procfs.h> has the layouts of elf_prstatus and elf_prpsinfo, which are built here for either word size. */
#include <elf.h>
#include <time.h>

#include "base/scope.h"
#include "capture/core_file.h"
#include "dump/capture_notes.h"

enum { NANOSECONDS = 1000000000 };

/* The register sets beyond the two that every processor has. The kernel refuses those that this one lacks. */
static const unsigned further_sets[] = {
	NT_X86_XSTATE,	    NT_PRXFPREG,	 NT_386_TLS,	   NT_ARM_TLS,	      NT_ARM_PAC_MASK,
	NT_ARM_SVE,	    NT_ARM_VFP,		 NT_PPC_VMX,	   NT_PPC_VSX,	      NT_S390_HIGH_GPRS,
	NT_S390_LAST_BREAK, NT_S390_SYSTEM_CALL, NT_S390_VXRS_LOW, NT_S390_VXRS_HIGH,
};

static void add_note(struct cw_core_file *core, const char *owner, unsigned type, const void *body, size_t size)
{
	struct cw_text *notes = &core->notes;
	cw_text_add_bytes(notes, &(Elf64_Nhdr){strlen(owner) + 1, size, type}, sizeof(Elf64_Nhdr));
	cw_text_add_bytes(notes, owner, strlen(owner) + 1);
	cw_put_padding(notes, 4);
	if (size)
		cw_text_add_bytes(notes, body, size);
	cw_put_padding(notes, 4);
}

/* The ids of other processes mean nothing inside a container. */
static void put_ids(struct cw_text *body, const struct cw_process *process, pid_t own_id)
{
	const struct cw_task_state *state = &process->state;
	cw_put_number(body, own_id, 4);
	cw_put_number(body, process->is_in_namespace ? 0 : state->parent, 4);
	cw_put_number(body, process->is_in_namespace ? 0 : state->group, 4);
	cw_put_number(body, process->is_in_namespace ? 0 : state->session, 4);
}

static void put_time(struct cw_text *body, uint64_t nanoseconds, unsigned word)
{
	cw_put_number(body, nanoseconds / NANOSECONDS, word);
	cw_put_number(body, nanoseconds % NANOSECONDS / 1000, word);
}

static void put_field(struct cw_text *body, const char *text, size_t length, size_t size)
{
	length = CW_MIN(length, size - 1);
	for (size_t i = 0; i < length; i++)
		cw_text_add_repeated(body, (char)(text[i] ? text[i] : ' '), 1);
	cw_text_add_repeated(body, 0, size - length);
}

static void add_process(struct cw_core_file *core)
{
	enum { NAME_SIZE = 16, ARGUMENTS_SIZE = 80 };
	const struct cw_process *process = core->process;
	unsigned word = process->word_size, id_size = word == 8 ? 4 : 2;
	CW_SCOPED(cw_text_deinit) struct cw_text body = {0};

	cw_text_add_bytes(&body, (char[]){0, process->state.state, 0, (char)process->state.nice}, 4);
	cw_put_padding(&body, word);
	cw_put_number(&body, process->state.flags, word);
	cw_put_number(&body, process->uid, id_size);
	cw_put_number(&body, process->gid, id_size);
	put_ids(&body, process, process->own_pid);
	put_field(&body, process->state.name, strlen(process->state.name), NAME_SIZE);
	put_field(&body, process->arguments.bytes, process->arguments.length, ARGUMENTS_SIZE);
	add_note(core, "CORE", NT_PRPSINFO, body.bytes, body.length);

	add_note(core, "CORE", NT_AUXV, process->auxv.bytes, process->auxv.length);
}

static void add_capture(struct cw_core_file *core)
{
	const struct cw_process *process = core->process;
	struct timespec time;
	clock_gettime(CLOCK_REALTIME, &time);
	struct cw_capture_note note = {
		.time = (uint64_t)time.tv_sec * NANOSECONDS + time.tv_nsec,
		.own_root_pid = process->sees_other_files ? process->witness : 0,
	};

	CW_SCOPED(cw_text_deinit) struct cw_text body = {0};
	cw_text_add_bytes(&body, &note, sizeof note);
	cw_text_add_bytes(&body, process->root, strlen(process->root) + 1);
	add_note(core, CW_CAPTURE_NOTE_OWNER, CW_NOTE_CAPTURE, body.bytes, body.length);
}

static void add_files(struct cw_core_file *core)
{
	unsigned word = core->process->word_size, page_size = getpagesize();
	CW_SCOPED(cw_text_deinit) struct cw_text body = {0}, paths = {0};
	size_t count = 0;
	CW_EACH (mapping, &core->mappings->list)
		count += mapping->path != NULL;

	cw_put_number(&body, count, word);
	cw_put_number(&body, page_size, word);
	CW_EACH (mapping, &core->mappings->list) {
		if (!mapping->path)
			continue;
		cw_put_number(&body, mapping->low, word);
		cw_put_number(&body, mapping->high, word);
		cw_put_number(&body, mapping->offset / page_size, word);
		cw_text_add_bytes(&paths, mapping->path, strlen(mapping->path) + 1);
	}

	cw_text_add_bytes(&body, cw_text_string(&paths), paths.length);
	add_note(core, "CORE", NT_FILE, body.bytes, body.length);
}

/* No signal has stopped it, so the siginfo and the signal that it starts with stay empty. */
static void add_status(struct cw_core_file *core, pid_t id, const struct cw_task_state *state, const void *registers,
		       size_t size)
{
	enum { SIGNAL_SIZE = 16 };
	unsigned word = core->process->word_size;
	CW_SCOPED(cw_text_deinit) struct cw_text body = {0};

	cw_text_add_repeated(&body, 0, SIGNAL_SIZE);
	cw_put_number(&body, state->pending_signals, word);
	cw_put_number(&body, state->blocked_signals, word);
	put_ids(&body, core->process, cw_task_own_id(core->process, id));
	put_time(&body, state->user_time, word);
	put_time(&body, state->system_time, word);
	put_time(&body, 0, word); /* the two of its children */
	put_time(&body, 0, word);
	cw_text_add_bytes(&body, registers, size);
	cw_put_number(&body, true, 4); /* pr_fpvalid */
	cw_put_padding(&body, word);
	add_note(core, "CORE", NT_PRSTATUS, body.bytes, body.length);
}

static bool add_thread(struct cw_core_file *core, pid_t id, bool lacks_set[])
{
	/* The kernel wants a multiple of each set's unit. */
	uint8_t set[1 << 16];
	size_t size = cw_read_register_set(id, NT_PRSTATUS, set, sizeof set);
	if (!size)
		return false;

	struct cw_task_state state = cw_task_state(core->process->pid, id);
	add_status(core, id, &state, set, size);
	size = cw_read_register_set(id, NT_FPREGSET, set, sizeof set);
	if (size)
		add_note(core, "CORE", NT_FPREGSET, set, size);

	for (size_t i = 0; i < CW_COUNT(further_sets); i++) {
		size = lacks_set[i] ? 0 : cw_read_register_set(id, further_sets[i], set, sizeof set);
		lacks_set[i] = !size;
		if (size)
			add_note(core, "LINUX", further_sets[i], set, size);
	}

	uint64_t time = cw_task_processor_time(id, &state);
	add_note(core, CW_CAPTURE_NOTE_OWNER, CW_NOTE_PROCESSOR_TIME, &time, sizeof time);
	return true;
}

size_t cw_core_file_take_notes(struct cw_core_file *core, const struct cw_pause *pause,
			       const struct cw_live_pages *pages)
{
	add_capture(core);
	add_process(core);
	add_files(core);

	/* Ids wrap around, and the main thread is to come first. */
	bool lacks_set[CW_COUNT(further_sets)] = {0};
	pid_t main_thread = core->process->pid;
	size_t count = add_thread(core, main_thread, lacks_set);
	CW_EACH (thread, &pause->threads)
		if (thread->state == CW_TASK_STOPPED && thread->id != main_thread)
			count += add_thread(core, thread->id, lacks_set);

	if (pages->knows_resident)
		add_note(core, CW_CAPTURE_NOTE_OWNER, CW_NOTE_RESIDENT, pages->resident.items,
			 pages->resident.count * sizeof *pages->resident.items);
	return count;
}

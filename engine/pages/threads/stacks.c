/* The frames of one thread, or of all. */
#include "analyses/threads/groups.h"
#include "analyses/threads/places.h"
#include "analyses/threads/repeats.h"
#include "analyses/threads/words.h"
#include "base/scope.h"
#include "native/native.h"
#include "pages/sections.h"
#include "pages/threads/c_locals.h"
#include "pages/threads/frames.h"

struct lister {
	struct cw_request *request; /* NULL for a stack that is read on demand */
	struct cw_page *page;
	bool with_native, folds;
	bool is_of_one; /* thread, so that there is time to look for the names of its locks */

	const struct cw_thread *thread; /* the one in hand, or the last */
	const struct cw_waits *waits;	/* NULL if the VM does not list the thread */
	struct cw_stack stack;
	struct cw_activations activations;
	int64_t depth;
	size_t folded_locks;	       /* in the frames that are being folded */
	struct cw_name_table warnings; /* those that have been shown, as struct shown_warning */
};

/* The program's own frames stand out from a library's, and those from the JDK's. */
static enum cw_role role_of(const struct cw_frame *frame)
{
	if (frame->kind == CW_FRAME_BROKEN)
		return CW_ROLE_FAULT;
	if (!cw_frame_is_java(frame))
		return CW_ROLE_PLAIN;

	enum cw_author author = cw_class_author(frame->method.class);
	if (frame->is_hidden || author == CW_BY_JDK)
		return CW_ROLE_DIM;
	return author == CW_BY_LIBRARY ? CW_ROLE_PLAIN : CW_ROLE_TYPE;
}

/* What the thread waits for, at its innermost Java frame; else 0. */
static uint64_t awaited_in(const struct lister *lister, const struct cw_frame *frame)
{
	bool is_innermost = cw_frame_is_java(frame) && !lister->depth;
	return is_innermost && lister->waits ? cw_awaited_object_in(lister->waits, lister->thread, &lister->stack) : 0;
}

/* The object of one of the frame's monitors, or 0. A frame records a monitor before it has it, and through a wait. */
static uint64_t locked_in(const struct lister *lister, const struct cw_frame *frame, size_t index)
{
	const struct cw_frame_slot *slot = &lister->stack.slots.items[frame->first_slot + index];
	bool is_awaited = slot->value == lister->thread->blocked_on && lister->thread->wait != CW_WAIT_PARK;
	return slot->kind == CW_FRAME_MONITOR && !is_awaited ? cw_slot_object(slot) : 0;
}

static void add_lock_cells(struct cw_row *row, const struct lister *lister, const struct cw_frame *frame)
{
	CW_SCOPED(cw_text_deinit) struct cw_text locked = {0};
	for (size_t i = 0; i < frame->slot_count; i++)
		if (locked_in(lister, frame, i))
			cw_text_printf(&locked, "%s0x%" PRIx64, locked.length ? " " : "", locked_in(lister, frame, i));
	cw_row_text(row, CW_ROLE_ADDRESS, locked.bytes);

	uint64_t awaited = awaited_in(lister, frame);
	if (awaited)
		cw_row_address(row, awaited);
	else
		cw_row_skip(row);
}

static void add_lock_line(const struct lister *lister, const char *verb, uint64_t object, struct cw_lock_label label)
{
	struct cw_row *row = cw_page_add_line(lister->page, CW_ROLE_DIM, "     %s ", verb);
	row->flags |= CW_ROW_HANGING;
	cw_row_address(row, object);
	cw_row_text(row, CW_ROLE_PLAIN, " ");
	cw_row_preview(row, object);
	if (label.kind)
		cw_row_printf(row, CW_ROLE_NAME, " (%s%s)", label.kind == CW_LABEL_INSIDE ? "in " : "", label.name);
	cw_row_link_object(row, object);
}

static void add_lock_lines(const struct lister *lister, const struct cw_frame *frame)
{
	struct cw_model *model = lister->page->session->model;
	struct cw_arena *arena = &lister->page->arena;

	uint64_t awaited = awaited_in(lister, frame);
	if (awaited)
		add_lock_line(lister,
			      cw_awaited_by(lister->waits, lister->thread)->is_guess ? "probably awaits" : "awaits",
			      awaited,
			      lister->is_of_one ? cw_awaited_label(lister->waits, lister->thread, arena)
						: cw_label_lock(model, awaited, NULL, arena));

	/* Each search reads the stack again. */
	enum { DEEPEST_SEARCHED = 200 };
	const struct cw_thread *user = lister->is_of_one && lister->depth < DEEPEST_SEARCHED ? lister->thread : NULL;
	for (size_t i = 0; i < frame->slot_count; i++) {
		uint64_t object = locked_in(lister, frame, i);
		if (object)
			add_lock_line(lister, "locked", object, cw_label_lock(model, object, user, arena));
	}
}

static struct cw_row *add_frame(struct lister *lister, const struct cw_frame *frame)
{
	const struct cw_thread *thread = lister->thread;
	int64_t depth = lister->depth;
	struct cw_row *row = cw_page_add_row(lister->page);
	bool is_only_counted = lister->page->reader.is_skimming && lister->page->reader.skipped_columns == UINT64_MAX;
	if (is_only_counted)
		return row;

	const char *title = cw_frame_title(frame, row->arena);
	bool is_java = cw_frame_is_java(frame);

	cw_row_address(row, thread->addr);
	if (is_java)
		cw_row_integer(row, depth);
	else
		cw_row_skip(row);

	/* Scripts get each fact in a column of its own. */
	cw_row_text(row, CW_ROLE_TYPE, is_java ? frame->method.class->name : frame->module);
	cw_row_text(row, CW_ROLE_NAME, is_java ? frame->method.name : title);
	cw_row_text(row, CW_ROLE_DIM, is_java ? frame->method.signature : NULL);
	cw_row_integer(row, frame->line);
	cw_row_bool(row, frame->is_compiled);
	cw_row_bool(row, frame->is_inlined);
	cw_row_bool(row, frame->is_hidden);
	cw_row_text(row, CW_ROLE_PLAIN, frame->file);
	cw_row_address(row, frame->pc);

	cw_row_text(row, role_of(frame), title);
	cw_row_text(row, CW_ROLE_DIM, lister->page->reader.is_script ? NULL : cw_frame_place(frame, row->arena));
	add_lock_cells(row, lister, frame);

	if (!lister->page->screen.first_selected)
		lister->page->screen.first_selected = lister->page->rows.count - 1;
	row->selection = cw_frame_selection(frame);
	if (is_java)
		cw_row_link(row, "slots 0x%" PRIx64 " --frame %" PRId64, thread->addr, depth);
	else
		cw_row_link_address(row, frame->pc, NULL);
	if (frame->kind == CW_FRAME_MACHINE)
		cw_row_c_arguments(row, &lister->activations, &lister->stack, frame - lister->stack.frames.items);
	return row;
}

struct shown_warning {
	struct cw_row *row;
	size_t repeats;
};

static void count_repeat(struct shown_warning *shown)
{
	shown->repeats++;
	shown->row->cell_count = 1;
	cw_row_printf(shown->row, CW_ROLE_DIM, " (and so in %s more thread%s)", cw_figure_count(shown->repeats).text,
		      shown->repeats > 1 ? "s" : "");
}

/* Each is given in full once. After that, one about a file is only counted, and one about frames loses its reason. */
static void add_warning(struct lister *lister, const struct cw_frame *warning)
{
	struct cw_page *page = lister->page;
	const char *label = warning->label, *reason = strstr(label, ": ");
	struct shown_warning *shown = cw_name_table_get(&lister->warnings, label);

	if (!shown) {
		struct shown_warning first = {cw_page_add_line(page, CW_ROLE_GUESS, "%s", label)};
		cw_name_table_put(&lister->warnings, first.row->cells[0].text,
				  cw_page_keep(page, &first, sizeof first));
	} else if (warning->file) {
		count_repeat(shown);
	} else if (reason) {
		cw_page_add_line(page, CW_ROLE_GUESS, "%.*s, as above", (int)(reason - label), label);
	} else {
		cw_page_add_line(page, CW_ROLE_GUESS, "%s", label);
	}

	if (warning->is_gap)
		cw_page_warn_partial(page, "%s", warning->label);
	else
		cw_page_warn(page, "%s", warning->label);
}

static void add_entry(struct lister *lister, const struct cw_frame *frame, bool is_folded)
{
	if (frame->is_warning) {
		add_warning(lister, frame);
	} else if (is_folded) {
		add_frame(lister, frame)->flags |= CW_ROW_SCRIPT;
		for (size_t i = 0; i < frame->slot_count; i++)
			lister->folded_locks += locked_in(lister, frame, i) != 0;
	} else {
		add_frame(lister, frame);
		add_lock_lines(lister, frame);
	}
	lister->depth += cw_frame_is_java(frame);
}

static void add_fold(struct lister *lister, struct cw_repeat repeat)
{
	struct cw_row *row = cw_page_add_line(lister->page, CW_ROLE_GUESS, "     ... ");
	if (repeat.period == 1)
		cw_row_printf(row, CW_ROLE_GUESS, "that frame %s more times", cw_figure_count(repeat.rounds - 1).text);
	else
		cw_row_printf(row, CW_ROLE_GUESS, "those %zu frames %s more times", repeat.period,
			      cw_figure_count(repeat.rounds - 1).text);
	if (lister->folded_locks)
		cw_row_printf(row, CW_ROLE_GUESS, ", locking %s times", cw_figure_count(lister->folded_locks).text);
	lister->folded_locks = 0;

	cw_row_link(row, "stack 0x%" PRIx64 "%s --all", lister->thread->addr, lister->with_native ? " --native" : "");
}

/* Of frames that repeat, a screen gets the first round, and a script gets all. */
static void add_frames(struct lister *lister)
{
	CW_SCOPED_MEMORY CW_VECTOR(const struct cw_frame *) frames = {0};
	CW_SCOPED_MEMORY CW_VECTOR(uint64_t) keys = {0};
	CW_EACH (frame, &lister->stack.frames) {
		if (frame->is_warning || frame->kind != CW_FRAME_INTERNAL) {
			CW_PUSH(&frames, frame);
			CW_PUSH(&keys, frame->is_warning ? frames.count : cw_frame_key(frame));
		}
	}

	for (size_t at = 0; at < frames.count;) {
		struct cw_repeat repeat =
			lister->folds ? cw_repeat_at(keys.items + at, keys.count - at) : (struct cw_repeat){0};
		for (size_t i = 0; i < CW_MAX(repeat.period * repeat.rounds, 1); i++)
			add_entry(lister, frames.items[at++], repeat.rounds && i >= repeat.period);
		if (repeat.rounds)
			add_fold(lister, repeat);
	}
}

static void add_stack(struct lister *lister, const struct cw_waits *waits, const struct cw_thread *thread)
{
	struct cw_page *page = lister->page;
	struct cw_session *session = page->session;
	if (lister->thread)
		cw_page_add_line(page, CW_ROLE_PLAIN, "%s", "");
	lister->waits = waits;
	lister->thread = thread;
	lister->depth = 0;

	/* Slots are wanted for the monitors and futures among them. */
	cw_thread_stack(session->model, thread, waits, &lister->stack);
	if (lister->with_native)
		cw_stack_add_activations(&session->runtime, thread, &lister->stack, &lister->activations);

	cw_add_thread_heading(page, waits, thread, lister->is_of_one && lister->request->is_browsing);
	if (waits && lister->is_of_one)
		cw_add_held_up(page, waits, thread);

	add_frames(lister);
	cw_page_add_damage(page, &lister->stack.damage);
	cw_activations_deinit(&lister->activations);
	cw_stack_deinit(&lister->stack);
}

/* Those that the VM does not list, such as the collector's. */
static void add_unlisted_stacks(struct lister *lister, const struct cw_threads *threads)
{
	const struct cw_dump *dump = lister->request->session->dump;

	/* By one more than their ids, as 0 is no key. */
	CW_SCOPED(cw_table_deinit) struct cw_table listed = {0};
	CW_EACH (thread, &threads->list)
		cw_table_put(&listed, thread->os_id + 1, thread);

	for (size_t i = 0; i < dump->thread_count && !cw_job_cancelled(lister->request->job); i++) {
		struct cw_thread thread = cw_process_thread(dump, &dump->threads[i], &lister->request->arena);
		if (!cw_table_get(&listed, thread.os_id + 1))
			add_stack(lister, NULL, &thread);
	}
}

/* The stacks that are read on demand: those of the rest of the list. */
struct later_stacks {
	const struct cw_waits *waits;
	const struct cw_thread *threads;
	bool with_native, folds;
};

static void make_later_stack(const void *data, size_t index, struct cw_page *section)
{
	const struct later_stacks *later = data;
	const struct cw_thread *thread = &later->threads[index];
	struct lister lister = {
		.page = section, .with_native = later->with_native, .folds = later->folds, .thread = thread - 1};
	add_stack(&lister, later->waits, thread);
	cw_name_table_deinit(&lister.warnings);
}

/* Warnings about native frames are counted across threads, so those frames are all read at once. */
static bool can_be_read_later(const struct lister *lister, const struct cw_thread *thread)
{
	enum { ROWS_AT_ONCE = 20000 };
	bool has_native_frames = lister->with_native && (!thread->is_virtual || thread->partner);
	return lister->page->rows.count >= ROWS_AT_ONCE && !has_native_frames;
}

static void add_all_stacks(struct lister *lister)
{
	struct cw_request *request = lister->request;
	struct cw_page *page = lister->page;
	const struct cw_threads *threads = cw_threads_for(request, page, true);
	const struct cw_waits *waits = cw_waits_for(page, threads);

	const struct cw_thread *next = threads->list.items;
	size_t left = threads->list.count;
	cw_job_stage(request->job, "reading stacks", left);
	for (; left && !can_be_read_later(lister, next) && !cw_job_cancelled(request->job); left--) {
		add_stack(lister, waits, next++);
		cw_job_advance(request->job, 1);
	}
	if (lister->with_native)
		add_unlisted_stacks(lister, threads);

	/* The browser must count all the rows before it can show any of the later ones. */
	if (left && request->is_browsing && !cw_request_option(request, "count")) {
		page->screen.follow_up =
			cw_arena_format(&page->arena, "stack --count%s%s", lister->folds ? "" : " --all",
					cw_request_option(request, "native") ? " --native" : "");
		cw_page_warn_partial(page, "the stacks of %s more threads have not been read so far",
				     cw_figure_count(left).text);
	} else if (left && !cw_job_cancelled(request->job)) {
		struct later_stacks later = {waits, next, lister->with_native, lister->folds};
		cw_page_add_sections(
			request, page,
			(struct cw_sections){left, make_later_stack, cw_page_keep(page, &later, sizeof later)});
	}

	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "reading the stacks was cancelled");
}

/* An owner that the VM does not list may be a virtual thread, which only a walk of the heap finds. */
static bool may_lack_holder(const struct cw_awaited *awaited)
{
	if (awaited->kind == CW_AWAITS_NOTHING || awaited->kind > CW_AWAITS_WRITE_LOCK)
		return false;
	return !awaited->holder_count || (!awaited->holders->thread && !awaited->holders->has_ended);
}

static const struct cw_waits *waits_with(struct cw_request *request, const struct cw_thread *thread)
{
	const struct cw_threads *threads = cw_threads_so_far(request->model);
	const struct cw_waits *waits = cw_waits(request->model, threads);
	const struct cw_thread *listed = cw_thread_at(threads, thread->addr);

	if (listed && may_lack_holder(cw_awaited_by(waits, listed)))
		return cw_waits(request->model, cw_request_threads(request, NULL));
	return listed ? waits : NULL;
}

/* A thread's views go round: its Java frames, those with the native ones, and its registers. */
static void add_one_stack(struct lister *lister, const struct cw_thread *thread)
{
	struct cw_page *page = lister->page;
	if (lister->with_native)
		page->screen.other_view = cw_arena_format(&page->arena, "registers 0x%" PRIx64, thread->addr);
	else
		page->screen.other_view = cw_arena_format(&page->arena, "stack 0x%" PRIx64 " --native", thread->addr);

	const struct cw_waits *waits = waits_with(lister->request, thread);
	const struct cw_thread *listed = waits ? cw_thread_at(waits->threads, thread->addr) : NULL;
	add_stack(lister, listed ? waits : NULL, listed ? listed : thread);
}

static struct cw_page *run_stack(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"thread", CW_COLUMN_SCRIPT},
						   {"depth", CW_COLUMN_RIGHT},
						   {"class", CW_COLUMN_SCRIPT},
						   {"method", CW_COLUMN_SCRIPT},
						   {"signature", CW_COLUMN_SCRIPT},
						   {"line", CW_COLUMN_SCRIPT},
						   {"compiled", CW_COLUMN_SCRIPT},
						   {"inlined", CW_COLUMN_SCRIPT},
						   {"hidden", CW_COLUMN_SCRIPT},
						   {"file", CW_COLUMN_SCRIPT},
						   {"pc", CW_COLUMN_SCRIPT},
						   {"frame", CW_COLUMN_SCREEN | CW_COLUMN_MAIN},
						   {"place", CW_COLUMN_SCREEN | CW_COLUMN_PLACE},
						   {"locked", CW_COLUMN_SCRIPT},
						   {"awaits", CW_COLUMN_SCRIPT},
						   {"arguments", CW_COLUMN_OPTIONAL}};
	const struct cw_runtime *runtime = request->runtime;

	const char *name = request->arguments[0];
	const struct cw_thread *thread = name ? cw_argument_thread(request, name) : NULL;
	if (name && !thread)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "%s", thread ? thread->name : "stacks");
	page->screen.hides_header = true;
	if (runtime->vm_is_lost)
		cw_page_warn_partial(page, "there are no Java frames: %s", runtime->no_vm_reason.bytes);

	struct lister lister = {
		.request = request,
		.page = page,
		.with_native = cw_request_option(request, "native") || !cw_model_has_java(request->model),
		.folds = !cw_request_option(request, "all"),
		.is_of_one = thread,
	};
	if (thread)
		add_one_stack(&lister, thread);
	else
		add_all_stacks(&lister);
	cw_name_table_deinit(&lister.warnings);
	return page;
}

const struct cw_command cw_stack_commands[] = {
	{"stack", "[THREAD...] [--native] [--all] [--count]", "Show one thread's frames, or every thread's", run_stack,
	 CW_SUBJECT_THREAD},
	{"slots", "THREAD... [--frame N] [--native] [--native-frame N]",
	 "Show the locals and operands of a thread's frames", cw_run_slots, CW_SUBJECT_THREAD},
	{"registers", "THREAD...", "Show a thread's registers", cw_run_registers, CW_SUBJECT_THREAD},
	{0},
};

/*
 * What a thread holds outside its frames: Thread::oops_do and JavaThread::oops_do, in runtime/thread.cpp and, from JDK
 * 21, runtime/javaThread.cpp. They also visit the lock stack and the entries of continuations, which only repeat what
 * frames hold.
 */
#include "hotspot/heap/zgc.h"
#include "hotspot/roots/scanner.h"
#include "hotspot/threads/stack.h"

/* JNIHandleBlock::oops_do, in runtime/jniHandles.cpp. */
static void each_handle_of_frame(const struct cw_hs *hs, uint64_t first_block,
				 void (*visit)(void *context, uint64_t slot), void *context,
				 struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	uint64_t capacity = cw_types_constant(hs->types, "JNIHandleBlock::block_size_in_oops", &fault) & UINT8_MAX;

	CW_WALK (blocks, cw_hs_ptr(hs, "JNIHandleBlock", first_block), "_next", damage, "JNI handles") {
		uint64_t used = cw_ptr_count(blocks.node, "_top", capacity, &fault);
		uint64_t slots = cw_ptr_address(cw_ptr_member(blocks.node, "_handles"), &fault);

		/* A freed slot holds a link to the next, and so points outside the heap. */
		for (uint64_t slot = slots; slot < slots + used * hs->word && !cw_failed(&fault); slot += hs->word)
			if (cw_hs_is_heap_address(hs, cw_hs_oop_at(hs, slot, &fault)))
				visit(context, slot);

		/* Blocks after one that is not full are kept for reuse, with their old contents. */
		if (used < capacity || cw_failed(&fault))
			break;
	}
	cw_damage_note(damage, "JNI handles", &fault);
}

void cw_hs_each_handle(const struct cw_hs *hs, uint64_t block, void (*visit)(void *context, uint64_t slot),
		       void *context, struct cw_damage_log *damage)
{
	/* PushLocalFrame starts a new chain, whose `_pop_frame_link` is not exported (runtime/jniHandles.hpp). */
	enum { WORDS_FROM_NEXT_TO_OUTER_FRAME = 2 };
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	struct cw_fault fault = {0};

	while (block && !cw_failed(&fault) && cw_hs_is_new_node(&seen, block, &fault)) {
		each_handle_of_frame(hs, block, visit, context, damage);
		struct cw_ptr next = cw_ptr_member(cw_hs_ptr(hs, "JNIHandleBlock", block), "_next");
		block = cw_ptr_word_at(next, WORDS_FROM_NEXT_TO_OUTER_FRAME * (int64_t)hs->word, &fault);
	}
	cw_damage_note(damage, "JNI handles", &fault);
}

/* An Arena is a list of Chunks, each of which starts with a link and its length (memory/arena.hpp). */
struct arena {
	uint64_t first_chunk, last_chunk;
	uint64_t used_end; /* in the last chunk */
	uint64_t chunk_header_size;
};

/* Its members `_first`, `_chunk`, `_hwm` and `_max` lie in a row, after others that differ between releases. */
static bool find_arena(const struct cw_hs *hs, uint64_t addr, struct arena *arena)
{
	enum { MOST_WORDS_BEFORE = 4, SMALLEST_HEADER_WORDS = 2, LARGEST_HEADER_WORDS = 4 };
	unsigned word = hs->word;

	for (uint64_t at = addr; at <= addr + MOST_WORDS_BEFORE * word; at += word) {
		struct cw_cursor members = cw_cursor_at(hs->dump, at, 4 * word);
		arena->first_chunk = cw_cursor_uint(&members, word);
		arena->last_chunk = cw_cursor_uint(&members, word);
		arena->used_end = cw_cursor_uint(&members, word);
		uint64_t end = cw_cursor_uint(&members, word);
		uint64_t start = end - cw_read_word(hs->dump, arena->last_chunk + word, &members.fault);
		arena->chunk_header_size = start - arena->last_chunk;

		bool ends_with_its_chunk = arena->chunk_header_size >= SMALLEST_HEADER_WORDS * word &&
					   arena->chunk_header_size <= LARGEST_HEADER_WORDS * word;
		if (!cw_failed(&members.fault) && ends_with_its_chunk && start <= arena->used_end &&
		    arena->used_end <= end)
			return true;
	}
	return false;
}

/*
 * The handles of the VM's own code (HandleArea::oops_do, in runtime/handles.cpp). A thread that runs may have taken a
 * slot and not yet filled it, so they are only possible references.
 */
static void scan_handle_area(struct cw_hs_scanner *scanner, struct cw_ptr thread)
{
	/* `_handle_area` and `_metadata_handles` precede `_stack_base` (runtime/thread.hpp). */
	enum { WORDS_BEFORE_STACK_BASE = 2, LARGEST_CHUNK = 1 << 20 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	struct arena arena = {0};

	struct cw_ptr stack_base = cw_ptr_member(thread, "_stack_base");
	uint64_t area = cw_ptr_word_at(stack_base, -WORDS_BEFORE_STACK_BASE * (int64_t)hs->word, &fault);
	if (!find_arena(hs, area, &arena))
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, area, "a thread's area of handles, whose layout is not known");

	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};
	uint64_t chunk = arena.first_chunk;
	while (chunk && !cw_failed(&fault) && cw_hs_is_new_node(&seen, chunk, &fault)) {
		bool is_last = chunk == arena.last_chunk;
		uint64_t start = chunk + arena.chunk_header_size;
		uint64_t size = is_last ? arena.used_end - start : cw_read_word(hs->dump, chunk + hs->word, &fault);
		size = cw_checked_count(size, LARGEST_CHUNK, chunk, &fault);

		for (uint64_t slot = start; slot < start + size; slot += hs->word)
			cw_hs_report_slot(scanner, slot);
		chunk = is_last ? 0 : cw_read_word(hs->dump, chunk, &fault);
	}
	cw_damage_note(scanner->damage, "VM handles", &fault);
}

static void scan_exported_members(struct cw_hs_scanner *scanner, struct cw_ptr thread)
{
	static const struct {
		const char *name;
		struct cw_hs_releases releases;
		const char *words; /* the thread's own object needs none */
	} members[] = {
		{"_threadObj", {8, CW_HS_NEWEST}},
		{"_vthread", {21, CW_HS_NEWEST}, "the current thread"},
		{"_scopedValueCache", {21, CW_HS_NEWEST}, "the cache of scoped values"},
		{"_pending_exception", {8, CW_HS_NEWEST}, "the pending exception"},
		{"_exception_oop", {8, CW_HS_NEWEST}, "the exception being thrown"},
		{"_pending_async_exception", {8, 17}, "an exception sent by another thread"},
	};

	for (size_t i = 0; i < CW_COUNT(members); i++) {
		scanner->pattern.holder = members[i].words;
		if (cw_hs_should_have(scanner->hs, "JavaThread", members[i].name, members[i].releases))
			cw_hs_report_member(scanner, cw_ptr_member(thread, members[i].name));
	}
}

/* In every release, these follow `_vframe_array_last`: the deferred updates, `_callee_target` and the VM's result. */
static void scan_hidden_members(struct cw_hs_scanner *scanner, struct cw_ptr thread)
{
	enum { DEFERRED_UPDATES_WORD = 1, RESULT_WORD = 3 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	uint64_t landmark = cw_ptr_address(cw_ptr_member(thread, "_vframe_array_last"), &fault);
	if (cw_damage_note(scanner->damage, "roots", &fault))
		return;

	scanner->pattern.holder = "the result of a call into the VM";
	scanner->pattern.is_possible = !cw_ptr_has(thread, "_vm_result");
	cw_hs_report_slot(scanner, landmark + RESULT_WORD * hs->word);

	uint64_t updates = cw_read_word(hs->dump, landmark + DEFERRED_UPDATES_WORD * hs->word, &fault);
	if (updates)
		cw_fail(&fault, CW_FAULT_UNSUPPORTED, updates,
			"locals of compiled frames that a debugger has changed, and that wait to be stored");
	cw_damage_note(scanner->damage, "roots", &fault);
}

/* A JVMCI compiler may keep an object in `_jvmci_reserved_oop0`, which lies between these two members. */
static void scan_compiler_members(struct cw_hs_scanner *scanner, struct cw_ptr thread)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};

	if (cw_hs_flag(hs, "EnableJVMCI", 1, &fault)) {
		uint64_t low = cw_ptr_address(cw_ptr_member(thread, "_thread_state"), &fault);
		uint64_t high = cw_ptr_address(cw_ptr_member(thread, "_exception_oop"), &fault);
		uint64_t size =
			cw_checked_count(high - low, CW_MIN(cw_ptr_target_size(thread), UINT16_MAX), low, &fault);

		scanner->pattern.holder = "the JVMCI compiler's own object";
		scanner->pattern.is_possible = true;
		for (uint64_t slot = CW_ALIGN_UP(low, hs->word); slot < low + size; slot += hs->word)
			cw_hs_report_slot(scanner, slot);
	}
	cw_damage_note(scanner->damage, "roots", &fault);
}

void cw_hs_scan_thread(struct cw_hs_scanner *scanner, const struct cw_thread *thread)
{
	struct cw_ptr java_thread = cw_hs_ptr(scanner->hs, "JavaThread", thread->addr);
	struct cw_fault fault = {0};

	scanner->colour = cw_hs_z_thread_colour(scanner->hs, thread->addr, &fault);
	scanner->pattern = (struct cw_root){.kind = CW_ROOT_THREAD, .thread = thread->addr};
	scan_exported_members(scanner, java_thread);
	scan_hidden_members(scanner, java_thread);
	scan_compiler_members(scanner, java_thread);

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_JNI_LOCAL, .thread = thread->addr};
	uint64_t handles = cw_ptr_get(java_thread, "_active_handles", &fault);
	cw_hs_each_handle(scanner->hs, handles, cw_hs_report_slot, scanner, scanner->damage);
	cw_damage_note(scanner->damage, "JNI handles", &fault);

	scanner->pattern = (struct cw_root){.kind = CW_ROOT_VM_HANDLE, .is_possible = true, .thread = thread->addr};
	scan_handle_area(scanner, java_thread);
	scanner->colour = 0;
}

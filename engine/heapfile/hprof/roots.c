/* The roots that the file lists, and those that every JVM has though its dump does not say so. */
#include "heapfile/hprof/parts.h"

static const struct root_kind {
	uint8_t tag;
	enum cw_root_kind kind;
	bool names_thread;
	enum cw_strength strength;
} root_kinds[] = {
	{CW_HPROF_JNI_GLOBAL, CW_ROOT_JNI_GLOBAL},
	{CW_HPROF_JNI_LOCAL, CW_ROOT_JNI_LOCAL, .names_thread = true},
	{CW_HPROF_JAVA_FRAME, CW_ROOT_STACK, .names_thread = true},
	{CW_HPROF_NATIVE_STACK, CW_ROOT_STACK, .names_thread = true},
	{CW_HPROF_STICKY_CLASS, CW_ROOT_CLASS},
	{CW_HPROF_THREAD_BLOCK, CW_ROOT_VM_HANDLE, .names_thread = true},
	{CW_HPROF_MONITOR, CW_ROOT_MONITOR},
	{CW_HPROF_THREAD, CW_ROOT_THREAD, .names_thread = true},
	{CW_HPROF_OTHER_ROOT, CW_ROOT_VM_GLOBAL},
	{CW_HPROF_INTERNED_STRING, CW_ROOT_STRING_TABLE},
	{CW_HPROF_FINALIZING, CW_ROOT_FINALIZABLE, .strength = CW_FINAL},
	{CW_HPROF_DEBUGGER, CW_ROOT_VM_GLOBAL},
	{CW_HPROF_REFERENCE_CLEANUP, CW_ROOT_VM_GLOBAL},
	{CW_HPROF_VM_INTERNAL, CW_ROOT_VM_GLOBAL},
	{CW_HPROF_JNI_MONITOR, CW_ROOT_MONITOR, .names_thread = true},
};

static const struct root_kind *kind_of(uint8_t tag)
{
	for (size_t i = 0; i < CW_COUNT(root_kinds); i++)
		if (root_kinds[i].tag == tag)
			return &root_kinds[i];
	return NULL;
}

static void visit_entry(struct cw_model *model, const struct cw_hprof_contents *contents, uint64_t at,
			const struct cw_root_visitor *visitor)
{
	const struct cw_hprof_bytes *bytes = &contents->bytes;
	const struct root_kind *kind = kind_of(bytes->start[at]);
	struct cw_hprof_entry entry;
	if (!kind || !cw_hprof_read_entry(bytes, at, bytes->size, &entry) || !entry.id)
		return;

	struct cw_hprof_cursor cursor = cw_hprof_cursor_at(bytes, entry.data);
	const struct cw_hprof_thread *thread =
		kind->names_thread ? cw_table_get(&contents->thread_by_serial, cw_hprof_key(cw_hprof_take(&cursor, 4)))
				   : NULL;
	const struct cw_class *class =
		entry.tag == CW_HPROF_STICKY_CLASS ? cw_class_mirrored_by(model, entry.id) : NULL;

	/* These have been given already, or will be with the thread's stack. */
	bool is_in_frame =
		entry.tag == CW_HPROF_JAVA_FRAME && thread && cw_hprof_take(&cursor, 4) < thread->frame_count;
	if (is_in_frame || cw_is_permanent_class(class))
		return;

	visitor->visit(visitor->context, &(struct cw_root){.target = entry.id,
							   .slot = CW_FILE_BASE + at + 1,
							   .kind = kind->kind,
							   .strength = kind->strength,
							   .thread = thread ? thread->addr : 0,
							   .holder = class ? class->name : NULL});
}

void cw_hprof_visit_roots(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	cw_heap_file_visit_permanent(model, visitor);
	CW_EACH (at, &contents->survey.notable)
		visit_entry(model, contents, *at, visitor);

	/* jhsdb writes none (HeapHprofBinWriter.java), and every JVM has some. */
	if (contents->threads.count && !contents->locals.count)
		cw_damage_note(damage, "roots",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, 0,
						  "the file's writer left out the objects that stack frames hold"});

	const struct cw_record_index *index = cw_record_index(contents->file, CW_IGNORE_FAULT);
	if (index)
		cw_record_index_note_repeats(index, damage);
}

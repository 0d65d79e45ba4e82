/* HotSpot's roots, and the references that it holds for classes and loaders. */
#include "vm/roots.h"

#include "dump/scan.h"
#include "hotspot/threads/stack.h"

struct scanner {
	const struct cw_hs *hs;
	const struct cw_root_visitor *visitor;
	const struct cw_edge_visitor *edges;
	struct cw_damage_log *damage;
	struct cw_root root;
	enum cw_via via; /* with `edges` */
	struct cw_arena arena;
};

static void report_slot(void *context, uint64_t slot)
{
	struct scanner *scanner = context;
	struct cw_fault fault = {0};
	scanner->root.slot = slot;
	scanner->root.target = cw_hs_oop_at(scanner->hs, slot, &fault);
	cw_damage_note(scanner->damage, "roots", &fault);
	if (!scanner->root.target ||
	    (scanner->root.is_possible && !cw_object_class(scanner->hs->runtime->model, scanner->root.target)))
		return;
	if (scanner->edges)
		scanner->edges->visit(scanner->edges->context, scanner->root.target, slot, scanner->via);
	else
		scanner->visitor->visit(scanner->visitor->context, &scanner->root);
}

static void begin(struct scanner *scanner, enum cw_root_kind kind, enum cw_strength strength, const char *holder)
{
	scanner->root =
		(struct cw_root){.kind = kind, .strength = strength, .holder = holder, .thread = scanner->root.thread};
}

static void report_member(struct scanner *scanner, struct cw_ptr owner, const char *member)
{
	struct cw_fault fault = {0};
	if (cw_ptr_has(owner, member))
		report_slot(scanner, cw_hs_oop_slot(cw_ptr_member(owner, member), &fault));
	cw_damage_note(scanner->damage, "roots", &fault);
}

void cw_hs_each_handle(const struct cw_hs *hs, uint64_t block, void (*visit)(void *context, uint64_t slot),
		       void *context, struct cw_damage_log *damage)
{
	uint64_t capacity = cw_types_constant_or(hs->types, "JNIHandleBlock::block_size_in_oops", 0) & UINT8_MAX;
	CW_WALK (list, cw_hs_ptr(hs, "JNIHandleBlock", block), "_next", damage, "JNI handles") {
		struct cw_fault fault = {0};
		uint64_t used = cw_ptr_count(list.node, "_top", capacity, &fault),
			 first = cw_ptr_member(list.node, "_handles").addr;
		/* A freed slot holds a link to the next, and so points outside the heap. */
		for (uint64_t i = 0; i < used; i++)
			if (cw_heap_region_at(cw_heap(hs->runtime), cw_hs_oop_at(hs, first + i * hs->word, &fault)))
				visit(context, first + i * hs->word);
		cw_damage_note(damage, "JNI handles", &fault);
		if (used < capacity)
			break;
	}
}

/* An OopStorage exports no members. Its blocks point back to it, which checks the layout that is assumed here. */
enum { BLOCK_SLOTS = 64, MOST_BLOCKS = 1 << 22, LONGEST_STORAGE_NAME = 64 };

static struct cw_cursor blocks_of(const struct cw_hs *hs, uint64_t storage, struct cw_fault *fault)
{
	uint64_t active = cw_read_word(hs->dump, storage + hs->word, fault),
		 capacity = cw_read_word(hs->dump, active, fault);
	uint64_t count = cw_read_word(hs->dump, active + hs->word, fault);
	if (count > capacity || !capacity || capacity > MOST_BLOCKS)
		count = cw_fail(fault, CW_FAULT_CORRUPT, storage, "no OopStorage");
	return cw_cursor_at(hs->dump, active + 3 * hs->word, count * hs->word);
}

/* NULL if no storage lies there. */
static const char *storage_name(struct scanner *scanner, uint64_t storage)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	struct cw_cursor blocks = blocks_of(hs, storage, &fault);
	const char *name = cw_read_string(hs->dump, cw_read_word(hs->dump, storage, &fault), LONGEST_STORAGE_NAME,
					  &scanner->arena, &fault);
	bool is_owner = blocks.at == blocks.end ||
			cw_read_word(hs->dump, cw_cursor_uint(&blocks, hs->word) + (BLOCK_SLOTS + 1) * hs->word,
				     &fault) == storage;
	return is_owner && !cw_failed(&fault) && *name >= 'A' && *name <= 'Z' ? name : NULL;
}

static void scan_storage(struct scanner *scanner, uint64_t storage, const char *name)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	bool is_weak = strcasestr(name, "weak");
	begin(scanner,
	      cw_starts_with(name, "JNI")   ? is_weak ? CW_ROOT_JNI_WEAK_GLOBAL : CW_ROOT_JNI_GLOBAL
	      : strstr(name, "StringTable") ? CW_ROOT_STRING_TABLE
	      : is_weak			    ? CW_ROOT_VM_WEAK
					    : CW_ROOT_VM_GLOBAL,
	      is_weak ? CW_WEAK : CW_STRONG, name);
	struct cw_cursor blocks = blocks_of(hs, storage, &fault);
	while (blocks.at < blocks.end && !cw_failed(&blocks.fault)) {
		uint64_t block = cw_cursor_uint(&blocks, hs->word),
			 used = cw_read_word(hs->dump, block + BLOCK_SLOTS * hs->word, &fault);
		if (cw_read_word(hs->dump, block + (BLOCK_SLOTS + 1) * hs->word, &fault) != storage)
			used = cw_fail(&fault, CW_FAULT_CORRUPT, block, "a block of another OopStorage");
		for (; used; used &= used - 1)
			report_slot(scanner, block + __builtin_ctzll(used) * hs->word);
	}
	cw_fail_like(&fault, &blocks.fault);
	cw_damage_note(scanner->damage, "roots", &fault);
}

/* Only JNI's two are exported, but the library keeps all of them in one row. */
static void scan_storages(struct scanner *scanner, uint64_t known, struct cw_table *seen)
{
	const struct cw_hs *hs = scanner->hs;
	uint8_t bytes[8];
	struct cw_pattern pattern = cw_pattern_of_number(hs->dump, known, hs->word, bytes);
	if (!storage_name(scanner, known))
		cw_damage_note(scanner->damage, "roots",
			       &(struct cw_fault){CW_FAULT_UNSUPPORTED, known, "an OopStorage of another layout"});
	for (uint64_t found = hs->library->data_low;
	     cw_scan_first(hs->dump, &pattern, found, hs->library->high, &found); found += hs->word) {
		for (int64_t step = -(int64_t)hs->word; step <= hs->word; step += 2 * (int64_t)hs->word) {
			const char *name;
			for (uint64_t at = found, storage;
			     (name = storage_name(scanner, storage = cw_read_word(hs->dump, at, CW_IGNORE_FAULT)));
			     at += step)
				if (cw_table_visit(seen, storage))
					scan_storage(scanner, storage, name);
		}
	}
}

static void scan_globals(struct scanner *scanner)
{
	const struct cw_hs *hs = scanner->hs;
	struct cw_table seen = {0};
	struct cw_fault fault = {0};
	for (int is_weak = 0; is_weak < 2; is_weak++) {
		uint64_t handles =
			cw_hs_static(hs, "JNIHandles", is_weak ? "_weak_global_handles" : "_global_handles", &fault);
		begin(scanner, is_weak ? CW_ROOT_JNI_WEAK_GLOBAL : CW_ROOT_JNI_GLOBAL, is_weak ? CW_WEAK : CW_STRONG,
		      NULL);
		if (cw_types_find(hs->types, "OopStorage"))
			scan_storages(scanner, handles, &seen);
		else
			cw_hs_each_handle(hs, handles, report_slot, scanner, scanner->damage);
	}
	cw_damage_note(scanner->damage, "roots", &fault);
	cw_table_deinit(&seen);
	size_t count;
	const struct cw_type *const *types = cw_types_list(hs->types, &count);
	for (size_t i = 0; i < count; i++) {
		for (const struct cw_field *field = types[i]->fields;
		     field && field < types[i]->fields + types[i]->field_count; field++) {
			begin(scanner, CW_ROOT_VM_GLOBAL, CW_STRONG, field->name);
			if (field->is_static && field->type->kind == CW_TYPE_REFERENCE)
				report_slot(scanner, field->offset);
		}
	}
}

/* The arena of the VM's own handles is not exported. It follows the resource area, and is known by its shape. */
static void scan_handle_area(struct scanner *scanner, struct cw_ptr thread)
{
	enum { ARENA_WORDS = 6, LARGEST_CHUNK = 1 << 16 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	uint64_t arena = cw_ptr_word_at(cw_ptr_member(thread, "_resource_area"), hs->word, &fault);
	begin(scanner, CW_ROOT_VM_HANDLE, CW_STRONG, NULL);
	scanner->root.is_possible = true;
	for (uint64_t at = arena; at < arena + ARENA_WORDS * hs->word && !cw_failed(&fault); at += hs->word) {
		uint64_t chunk = cw_read_word(hs->dump, at, &fault),
			 top = cw_read_word(hs->dump, at + hs->word, &fault),
			 end = cw_read_word(hs->dump, at + 2 * hs->word, &fault);
		if (chunk >= top || top > end || end - chunk > LARGEST_CHUNK ||
		    !cw_readable(hs->dump, chunk, end - chunk, CW_IGNORE_FAULT))
			continue;
		for (; chunk < top; chunk += hs->word)
			report_slot(scanner, chunk);
		return;
	}
}

static void scan_thread(struct scanner *scanner, const struct cw_thread *thread)
{
	static const char *const members[] = {
		"_threadObj",	  "_vthread",	"_scopedValueCache",	   "_pending_exception",
		"_exception_oop", "_vm_result", "_pending_async_exception"};
	struct cw_ptr own = cw_hs_ptr(scanner->hs, "JavaThread", thread->addr);
	scanner->root.thread = thread->addr;
	for (size_t i = 0; i < CW_COUNT(members); i++) {
		begin(scanner, CW_ROOT_THREAD, CW_STRONG, members[i]);
		report_member(scanner, own, members[i]);
	}
	begin(scanner, CW_ROOT_JNI_LOCAL, CW_STRONG, NULL);
	struct cw_fault fault = {0};
	cw_hs_each_handle(scanner->hs, cw_ptr_get(own, "_active_handles", &fault), report_slot, scanner,
			  scanner->damage);
	cw_damage_note(scanner->damage, "JNI handles", &fault);
	scan_handle_area(scanner, own);
	scanner->root.thread = 0;
}

/* The list is not exported: it hangs on the word before `_klasses`, in chunks of slots with a count and a link. */
static void scan_loader_handles(struct scanner *scanner, const struct cw_loader *loader)
{
	enum { CHUNK_SLOTS = 32 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_fault fault = {0};
	struct cw_table seen = {0};
	struct cw_ptr classes = cw_ptr_member(cw_hs_ptr(hs, "ClassLoaderData", loader->addr), "_klasses");
	uint64_t chunk =
		loader->addr && cw_hs_has_handles(hs) ? cw_ptr_word_at(classes, -(int64_t)hs->word, &fault) : 0;
	for (; chunk && !cw_failed(&fault);
	     chunk = cw_read_word(hs->dump, chunk + (CHUNK_SLOTS + 1) * hs->word, &fault)) {
		uint64_t used = cw_checked_count(cw_read_uint(hs->dump, chunk + CHUNK_SLOTS * hs->word, 4, &fault),
						 CHUNK_SLOTS, chunk, &fault);
		if (!cw_table_visit(&seen, chunk))
			used = cw_fail(&fault, CW_FAULT_CORRUPT, chunk, "the list loops");
		for (uint64_t i = 0; i < used; i++)
			report_slot(scanner, chunk + i * hs->word);
	}
	cw_damage_note(scanner->damage, "loader handles", &fault);
	cw_table_deinit(&seen);
}

/* JDK 8's. Later ones keep their strings in an OopStorage. */
static void scan_string_table(struct scanner *scanner)
{
	enum { MOST_BUCKETS = 1 << 26, SHARED_BIT = 1 };
	const struct cw_hs *hs = scanner->hs;
	struct cw_ptr storage = cw_ptr_static(hs->types, "StringTable", "_the_table");
	if (!storage.type || cw_types_find(hs->types, "OopStorage"))
		return;
	struct cw_fault fault = {0};
	struct cw_table seen = {0};
	struct cw_ptr table = cw_hs_ptr(hs, "BasicHashtable<mtInternal>", cw_ptr_value(storage, &fault));
	struct cw_member first = cw_member_find(hs->types, "HashtableBucket<mtInternal>", "_entry"),
			 next = cw_member_find(hs->types, "BasicHashtableEntry<mtInternal>", "_next");
	struct cw_ptr bucket = cw_ptr_follow(table, "_buckets");
	uint64_t literal_at = cw_member_offset(cw_member_find(hs->types, "IntptrHashtableEntry", "_literal"), &fault);
	begin(scanner, CW_ROOT_STRING_TABLE, CW_WEAK, NULL);
	for (uint64_t left = cw_ptr_count(table, "_table_size", MOST_BUCKETS, &fault); left && !cw_failed(&fault);
	     left--, bucket = cw_ptr_add(bucket, 1)) {
		for (uint64_t entry = cw_member_get(first, bucket.addr, &fault); entry && !cw_failed(&fault);
		     entry = cw_member_get(next, entry, &fault) & ~(uint64_t)SHARED_BIT) {
			if (cw_table_visit(&seen, entry))
				report_slot(scanner, entry + literal_at);
			else
				cw_fail(&fault, CW_FAULT_CORRUPT, entry, "the list loops");
		}
	}
	cw_damage_note(scanner->damage, "string table", &fault);
	cw_table_deinit(&seen);
}

struct code_scanner {
	struct scanner *scanner;
	cw_addresses running; /* the pc of each compiled frame, in order */
};

/* The collector discards compiled code whose constants have died, unless a thread is in it. */
static void scan_blob(void *context, const struct cw_hs_blob *blob, struct cw_fault *fault)
{
	enum { IN_USE = 0, MOST_CONSTANTS = 1 << 16 };
	struct code_scanner *code = context;
	const struct cw_hs *hs = code->scanner->hs;
	const cw_addresses *running = &code->running;
	size_t above = cw_first_above(running->items, running->count, sizeof *running->items, 0, blob->header.addr);
	bool is_running = above < running->count && running->items[above] < blob->end;
	/* ZGC brings these up to date only when the code is next entered. */
	bool may_be_stale = hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z;
	if (!blob->method || (!is_running && (may_be_stale || cw_ptr_get(blob->header, "_state", fault) != IN_USE)))
		return;
	struct cw_hs_scopes scopes = cw_hs_scopes_of(blob, fault);
	begin(code->scanner, CW_ROOT_COMPILED_CODE, is_running ? CW_STRONG : CW_WEAK, NULL);
	code->scanner->root.is_possible = may_be_stale;
	uint64_t count =
		cw_checked_count((scopes.oops_end - scopes.oops) / hs->word, MOST_CONSTANTS, blob->header.addr, fault);
	for (uint64_t slot = scopes.oops; count && !cw_failed(fault); count--, slot += hs->word)
		if (cw_heap_region_at(cw_heap(hs->runtime), cw_hs_oop_at(hs, slot, fault)))
			report_slot(code->scanner, slot);
}

static void scan_code(struct scanner *scanner)
{
	struct cw_runtime *runtime = scanner->hs->runtime;
	struct code_scanner code = {scanner};
	struct cw_fault fault = {0};
	CW_EACH (thread, &cw_threads(runtime->model)->list) {
		struct cw_stack stack = {0};
		cw_hs_walk_stack(runtime, thread, &stack);
		CW_EACH (frame, &stack.frames)
			if (frame->is_compiled && frame->pc)
				CW_PUSH(&code.running, frame->pc);
		cw_stack_deinit(&stack);
	}
	CW_SORT_BY_FIRST(&code.running);
	cw_hs_each_blob(scanner->hs, scan_blob, &code, &fault);
	cw_damage_note(scanner->damage, "code cache", &fault);
	CW_VECTOR_DEINIT(&code.running);
}

static void report_object(struct scanner *scanner, uint64_t object)
{
	scanner->root.target = object;
	if (object)
		scanner->visitor->visit(scanner->visitor->context, &scanner->root);
}

static void scan_roots(struct cw_runtime *runtime, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	struct scanner scanner = {runtime->vm, visitor, NULL, damage};
	const struct cw_classes *classes = cw_classes(runtime->model);
	for (size_t i = 0; i < classes->count; i++) {
		begin(&scanner, CW_ROOT_CLASS, CW_STRONG, classes->list[i]->name);
		if (classes->list[i]->loader->role && !(classes->list[i]->flags & CW_CLASS_ANONYMOUS))
			report_object(&scanner, classes->list[i]->class_object);
	}
	for (size_t i = 0; i < classes->loader_count; i++) {
		const struct cw_loader *loader = classes->loaders[i];
		begin(&scanner, CW_ROOT_CLASS_LOADER, CW_STRONG, cw_loader_role_name(loader->role));
		if (loader->role)
			report_object(&scanner, loader->object);
		if (loader->role && !loader->object)
			scan_loader_handles(&scanner, loader);
	}
	CW_EACH (thread, &cw_threads(runtime->model)->list)
		if (!thread->is_virtual)
			scan_thread(&scanner, thread);
	scan_globals(&scanner);
	scan_string_table(&scanner);
	scan_code(&scanner);
	cw_arena_deinit(&scanner.arena);
}

static void class_edges(struct cw_runtime *runtime, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			struct cw_damage_log *damage)
{
	struct scanner scanner = {runtime->vm, NULL, visitor, damage, .via = CW_VIA_CONSTANT_POOL};
	const struct cw_hs *hs = scanner.hs;
	struct cw_ptr klass = cw_hs_ptr(hs, class->element ? "ArrayKlass" : "InstanceKlass", class->addr),
		      pool = cw_hs_ptr(hs, "ConstantPool", class->description);
	struct cw_fault fault = {0};
	const struct cw_class *array =
		cw_class_at(cw_classes(runtime->model), cw_ptr_get(klass, "_array_klasses|_higher_dimension", &fault));
	if (array)
		visitor->visit(visitor->context, array->class_object, 0, CW_VIA_ARRAY_CLASS);
	struct cw_ptr holder = cw_ptr_has(pool, "_resolved_references") ? pool : cw_ptr_follow(pool, "_cache");
	if (!class->element && cw_ptr_is_set(holder))
		report_member(&scanner, holder, "_resolved_references");
	struct cw_cursor interfaces =
		cw_hs_array(hs, class->element ? 0 : cw_ptr_get(klass, "_local_interfaces", &fault), hs->word, &fault);
	while (interfaces.at < interfaces.end && !cw_failed(&interfaces.fault)) {
		const struct cw_class *interface =
			cw_class_at(cw_classes(runtime->model), cw_cursor_uint(&interfaces, hs->word));
		if (interface)
			visitor->visit(visitor->context, interface->class_object, 0, CW_VIA_INTERFACE);
	}
	cw_damage_note(damage, "class", &fault);
}

static void loader_edges(struct cw_runtime *runtime, const struct cw_loader *loader,
			 const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	scan_loader_handles(&(struct scanner){runtime->vm, NULL, visitor, damage, .via = CW_VIA_LOADER_HANDLE}, loader);
}

static bool carries_frames(struct cw_runtime *runtime, const struct cw_class *class)
{
	(void)runtime;
	return strcmp(class->name, "jdk.internal.vm.StackChunk") == 0;
}

static void frame_edges(struct cw_runtime *runtime, const struct cw_object *object,
			const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	struct cw_stack stack = {.wants_slots = true};
	cw_hs_walk_chunk(runtime->vm, object->addr, &stack);
	cw_stack_report_edges(&stack, visitor, damage);
	cw_stack_deinit(&stack);
}

const struct cw_root_ops cw_hs_root_ops = {scan_roots, class_edges, loader_edges, carries_frames, frame_edges};

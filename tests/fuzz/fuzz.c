/*
 * libFuzzer harnesses; tests/fuzz/run starts one. For `notes` an input is a whole core, and for `expression` it is the
 * text. For the others it is a list of changes to the part of a real core that the parser or walker reads;
 * `hprof` and `phd` make their own files to change.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file_places.h"
#include "hotspot/hotspot.h"
#include "native/malloc/malloc.h"
#include "openj9/blob.h"
#include "openj9/openj9.h"
#include "pages/command.h"
#include "support/made_hprof.h"
#include "support/made_phd.h"
#include "support/patient.h"
#include "types/builder.h"
#include "vm/census.h"
#include "vm/threads.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct patient patient;
static struct cw_session *session;
static FILE *sink;

static void run(struct cw_session *on, const char *format, uint64_t number)
{
	char *command = cw_new_string(format, number);
	struct cw_page *page = cw_run(on, command, &(struct cw_error){0});
	if (page) {
		page->limit = 2000;
		cw_page_print(page, CW_FORMAT_TEXT, sink);
	}
	cw_page_destroy(page);
	free(command);
}

/* Each change is three bytes of place, one of length, and up to eight to write. */
static void change(const uint8_t *data, size_t size, uint64_t low, uint64_t length)
{
	for (size_t at = 1; length && at + 12 <= size; at += 12)
		patient_write(&patient, low + (data[at] | data[at + 1] << 8 | data[at + 2] << 16) % length,
			      data + at + 4, data[at + 3] % 8 + 1);
}

static void fuzz_notes(const uint8_t *data, size_t size)
{
	int descriptor = memfd_create("core", 0);
	char *path = cw_new_string("/proc/self/fd/%d", descriptor);
	struct cw_session *own =
		write(descriptor, data, size) > 0 && data[0] == 0x7f ? cw_open(path, NULL, NULL) : NULL;
	static const char *const commands[] = {"summary", "maps", "modules", "stack", "environment", "map"};
	for (size_t i = 0; own && i < CW_COUNT(commands); i++)
		run(own, commands[i], 0);
	cw_close(own);
	close(descriptor);
	free(path);
}

/* The first byte has chosen a dialect of a small file. The rest changes it, or takes the place of its heap. */
static void write_changed(int descriptor, struct cw_text *file, size_t heap_at, const uint8_t *data, size_t size)
{
	enum { CHANGE = 7 };
	if (data[0] & 16) {
		cw_text_truncate(file, heap_at);
		cw_text_add_bytes(file, data + 1, size - 1);
	}
	/* Each change is two bytes of place, one of length, and up to four to write. */
	for (size_t at = 1; !(data[0] & 16) && at + CHANGE <= size; at += CHANGE) {
		size_t place = (data[at] | data[at + 1] << 8) % file->length, length = data[at + 2] % 4 + 1;
		memcpy(file->bytes + place, data + at + 3, CW_MIN(length, file->length - place));
	}

	if (write(descriptor, file->bytes, file->length) < 0)
		abort();
	cw_text_deinit(file);
}

static void write_hprof(int descriptor, const uint8_t *data, size_t size)
{
	struct made_hprof made = {.id_size = data[0] & 1 ? 8 : 4,
				  .ids = data[0] >> 1 & 1 ? MADE_COUNTED : MADE_ADDRESSES,
				  .is_android = data[0] & 4,
				  .is_one_record = data[0] & 8,
				  .nodes = 4};
	make_hprof(&made);

	write_changed(descriptor, &made.bytes, made.heap_at, data, size);
}

static void write_phd(int descriptor, const uint8_t *data, size_t size)
{
	enum { VERSION_AT = 23, FLAGS_AT = 27, HEAP_AT = 72, SHORT_HASHES = 2 };
	struct made_phd made = {.word = data[0] & 1 ? 8 : 4};
	make_phd(&made, 30);
	if (data[0] & 2)
		made.bytes.bytes[VERSION_AT] = 5;
	if (data[0] & 4)
		made.bytes.bytes[FLAGS_AT] |= SHORT_HASHES;
	write_changed(descriptor, &made.bytes, HEAP_AT, data, size);
}

static void fuzz_heap_file(void (*write_file)(int, const uint8_t *, size_t), const uint8_t *data, size_t size)
{
	static const char *const commands[] = {"summary --full",
					       "histogram --retained",
					       "objects",
					       "tree",
					       "statics",
					       "class Node",
					       "object Main.text",
					       "slots main",
					       "stack",
					       "roots",
					       "dominators",
					       "path Main.list.next",
					       "check",
					       "referrers Main",
					       "hex 0x%lx 4K",
					       "map",
					       "properties",
					       "leaks"};
	int descriptor = memfd_create("heap", 0);
	char *path = cw_new_string("/proc/self/fd/%d", descriptor);
	write_file(descriptor, data, size);

	struct cw_session *own = cw_open(path, (const char *[]){"jobs", "1", NULL}, NULL);
	for (size_t i = 0; own && i < CW_COUNT(commands); i++)
		run(own, commands[i], CW_FILE_BASE);
	cw_close(own);
	close(descriptor);
	free(path);
}

static void fuzz_hprof(const uint8_t *data, size_t size)
{
	fuzz_heap_file(write_hprof, data, size);
}

static void fuzz_phd(const uint8_t *data, size_t size)
{
	fuzz_heap_file(write_phd, data, size);
}

static void fuzz_expression(const uint8_t *data, size_t size)
{
	char *command = cw_new_string("print %.*s", (int)size, (const char *)data);
	cw_page_destroy(cw_run(session, command, &(struct cw_error){0}));
	free(command);
}

static void fuzz_blob(const uint8_t *data, size_t size)
{
	const struct cw_j9 *j9 = session->runtime.vm;
	struct cw_types *types = cw_types_create(session->dump);
	struct cw_damage_log damage = {0};
	change(data, size, j9->blob, data[0] % 4 ? j9->blob_size : 4096);
	cw_j9_blob_load(types, session->dump, j9->blob, &damage, CW_IGNORE_FAULT);
	cw_types_statistics(types);
	cw_damage_deinit(&damage);
	cw_types_destroy(types);
}

static void fuzz_structs(const uint8_t *data, size_t size)
{
	static const char *const tables[] = {"gHotSpotVMStructs", "gHotSpotVMTypes", "gHotSpotVMIntConstants"};
	struct cw_module *library = ((struct cw_hs *)patient.healthy->runtime.vm)->library;
	uint64_t table = cw_module_symbol_named(library, tables[data[0] % 3])->low;
	bool is_layout = data[0] > 240;
	change(data, size, is_layout ? table - 128 : cw_read_word(library->dump, table, CW_IGNORE_FAULT),
	       is_layout ? 256 : 30000);
	struct cw_session *own = cw_open(patient.path, NULL, NULL);
	if (own)
		run(own, "summary", 0);
	cw_close(own);
}

static void fuzz_class(const uint8_t *data, size_t size)
{
	static const char *const names[] = {"Zoo$Codes", "Zoo", "Zoo$Mammal", "Modern$Circle"};
	const struct cw_class *class = cw_class_named(session->model, names[data[0] % 4]);
	cw_addresses methods = {0};
	if (!class)
		return;
	change(data, size, data[0] > 200 ? class->addr : class->description, data[0] > 200 ? 700 : 4000);
	run(session, "romclass 0x%lx", class->addr);
	run(session, "ramclass 0x%lx", class->addr);
	cw_class_methods(&session->runtime, class, &methods, CW_IGNORE_FAULT);
	for (size_t i = 0; i < CW_MIN(methods.count, 12); i++)
		run(session, "bytecode 0x%lx", methods.items[i]);
	CW_VECTOR_DEINIT(&methods);
}

static void fuzz_heap(const uint8_t *data, size_t size)
{
	const struct cw_census *census = cw_census_peek(&session->runtime);
	const struct cw_census_chunk *chunk = &census->chunks[data[0] * census->chunk_count / 256];
	struct cw_heap_cursor cursor = {chunk->region, CW_MIN(chunk->start, chunk->high),
					CW_MIN(chunk->high, chunk->start + 8192)};
	struct cw_object objects[64];
	change(data, size, cursor.at, 2048);
	while (cursor.at < cursor.limit) {
		if (census->heap->ops->walk(census->heap, &cursor, objects, CW_COUNT(objects)))
			run(session, "object 0x%lx", objects->addr);
		if (!cw_failed(&cursor.fault))
			continue;
		cursor.fault = (struct cw_fault){0};
		cursor.at += 8;
		census->heap->ops->resume(census->heap, &cursor);
	}
}

static void fuzz_stack(const uint8_t *data, size_t size)
{
	const struct cw_threads *threads = cw_threads(patient.healthy->runtime.model);
	const struct cw_thread *thread = &threads->list.items[data[0] % threads->list.count];
	struct cw_stack stack = {0};
	cw_thread_stack(patient.healthy->runtime.model, thread, false, &stack);
	CW_EACH (frame, &stack.frames) {
		if (frame->low) {
			change(data, size, frame->low, 1024);
			break;
		}
	}
	cw_stack_deinit(&stack);
	run(session, "slots 0x%lx", thread->addr);
}

/* One of malloc's records, by three bytes: an arena, its counters near it, the start of a heap, or a block's header. */
static uint64_t malloc_place(const struct cw_malloc *malloc, const uint8_t *choice)
{
	unsigned number = choice[1] | choice[2] << 8;
	switch (choice[0] % 8) {
	case 0:
		return malloc->arenas.items[number % 8 % malloc->arenas.count].addr + number / 8 % 280 * 8;
	case 1:
		return malloc->arenas.items[0].addr - 4096 + number % 512 * 8;
	case 2:
		return malloc->ranges.items[number / 8 % malloc->ranges.count].low + number % 8 * 8;
	case 3:
		return malloc->listed.items[number % malloc->listed.count].addr;
	default:
		break;
	}

	struct cw_blocks it = cw_blocks_of(malloc, &malloc->runs.items[choice[1] * malloc->runs.count / 256]);
	for (unsigned i = 0; i <= choice[2] % 64 && cw_next_block(&it); i++)
		continue;
	return it.block.addr - 16 + choice[0] % 4 * 8;
}

/* Each change is a place, a byte that says how, and eight that are written, added, or choose a place to point to. */
static void fuzz_malloc(const uint8_t *data, size_t size)
{
	const struct cw_malloc *malloc = cw_malloc(&patient.healthy->runtime, NULL, NULL);
	uint64_t place = 0;
	for (size_t at = 0; at + 12 <= size; at += 12) {
		place = malloc_place(malloc, data + at);
		uint64_t word = cw_load(data + at + 4, 8, false);
		if (data[at + 3] % 4 == 1)
			word = cw_read_word(malloc->dump, place, CW_IGNORE_FAULT) + (int16_t)word;
		else if (data[at + 3] % 4 > 1)
			word = malloc_place(malloc, data + at + 4) ^ (data[at + 3] % 2 ? place >> 12 : 0);
		patient_write(&patient, place, &word, sizeof word);
	}

	static const char *const commands[] = {
		"malloc --by size", "check",	     "offheap",	  "blocks --size 1000-2000",
		"whatis 0x%lx",	    "hex 0x%lx 256", "path 0x%lx"};
	struct cw_session *own =
		cw_open(patient.path, (const char *[]){"sysroot", "/nonexistent", "jobs", "1", NULL}, NULL);
	/* The first walks all, and the others cost far more, so each input has one of those. */
	if (own) {
		run(own, commands[0], 0);
		run(own, commands[size % CW_COUNT(commands)], place + 8);
	}
	cw_close(own);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(const uint8_t *data, size_t size);
	} targets[] = {{"notes", fuzz_notes},	  {"expression", fuzz_expression}, {"blob", fuzz_blob},
		       {"structs", fuzz_structs}, {"class", fuzz_class},	   {"heap", fuzz_heap},
		       {"stack", fuzz_stack},	  {"hprof", fuzz_hprof},	   {"phd", fuzz_phd},
		       {"malloc", fuzz_malloc}};
	sink = sink ? sink : fopen("/dev/null", "w");
	const char *target = cw_or_empty(getenv("FUZZ_TARGET"));
	bool needs_core = strcmp(target, "hprof") != 0 && strcmp(target, "phd") != 0;
	if (!session && needs_core) {
		if (!patient_admit(&patient, cw_or_empty(getenv("FUZZ_CORE"))))
			abort();
		session = cw_open(patient.path, (const char *[]){"sysroot", "/nonexistent", "jobs", "1", NULL}, NULL);
		cw_census(&session->runtime, NULL, NULL);
	}
	for (size_t i = 0; size && i < CW_COUNT(targets); i++)
		if (strcmp(targets[i].name, target) == 0)
			targets[i].run(data, size);
	patient_mend(&patient);
	return 0;
}

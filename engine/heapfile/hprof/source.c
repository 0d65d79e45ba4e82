/* HPROF as a source of the model: its header, the order of the steps that read it, and the table of operations. */
#include <time.h>

#include "heapfile/hprof/hprof.h"
#include "heapfile/hprof/parts.h"
#include "model/properties.h"

static bool open_file(struct cw_heap_file *file, struct cw_error *error)
{
	static const char prefix[] = "JAVA PROFILE ";
	struct cw_hprof *hprof = file->state = cw_alloc(1, sizeof *hprof);
	hprof->bytes = (struct cw_hprof_bytes){.start = file->bytes, .size = file->size};

	struct cw_hprof_cursor cursor = cw_hprof_cursor_at(&hprof->bytes, strlen(prefix));
	bool is_ended = false;
	for (size_t i = 0; i < sizeof hprof->version && !is_ended; i++) {
		char letter = (char)cw_hprof_take(&cursor, 1);
		is_ended = !letter;
		hprof->version[i] = i + 1 < sizeof hprof->version ? letter : '\0';
	}
	uint64_t id_size = cw_hprof_take(&cursor, 4);
	hprof->time = cw_hprof_take(&cursor, 8);
	hprof->first_record = cursor.at;

	const char *path = file->dump->path;
	if (cursor.has_failed)
		return cw_error_set(error, CW_FAILED, "%s is an HPROF file that is cut off within its header", path);
	if (strchr(hprof->version, ','))
		return cw_error_set(error, CW_FAILED, "%s is HPROF as text: have the agent write format=b", path);
	if (!is_ended || (id_size != 4 && id_size != 8))
		return cw_error_set(
			error, CW_FAILED,
			"%s is an HPROF file whose header is damaged: it gives no identifier size of 4 or 8", path);
	hprof->bytes.id_size = id_size;
	return true;
}

static void describe_header(const struct cw_heap_file *file, struct cw_facts *facts)
{
	const struct cw_hprof *hprof = file->state;
	cw_facts_add(facts, "format", NULL, "HPROF %s, with %u-byte identifiers", hprof->version, hprof->bytes.id_size);

	struct tm parts;
	char text[64];
	time_t seconds = (time_t)(hprof->time / 1000);
	if (seconds && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", &parts))
		cw_facts_add(facts, "time", NULL, "%s", text);
}

static void report_flaws(struct cw_hprof_contents *contents)
{
	const struct cw_hprof_survey *survey = &contents->survey;
	uint64_t count = contents->damage.count + survey->totals.flaws;
	uint64_t skipped = contents->damage.skipped + survey->totals.flawed_bytes;

	CW_EACH (flaw, &survey->flaws) {
		const char *what = flaw->kind == CW_HPROF_NO_CLASS ? "an object of a class that the file does not list"
								   : "no entry of the heap starts here";
		cw_damage_add(&contents->damage,
			      (struct cw_damage){.where = "heap",
						 .fault = {CW_FAULT_CORRUPT, CW_FILE_BASE + flaw->start, what},
						 .low = CW_FILE_BASE + flaw->start,
						 .skipped = flaw->size});
	}
	contents->damage.count = count;
	contents->damage.skipped = skipped;
}

void cw_hprof_note_losses(const struct cw_hprof_contents *contents, const char *where, struct cw_damage_log *damage)
{
	if (contents->damage.count)
		cw_damage_note(damage, where, &contents->damage.reports.items[0].fault);
}

void cw_hprof_note_no_memory(struct cw_hprof_contents *contents)
{
	struct cw_fault fault = {CW_FAULT_UNSUPPORTED, 0, "more roots and stack chunks than there is memory for"};
	cw_damage_note(&contents->damage, "heap", &fault);
}

static void destroy_contents(void *result)
{
	struct cw_hprof_contents *contents = result;
	cw_hprof_outline_deinit(contents);
	CW_VECTOR_DEINIT(&contents->classes);
	cw_table_deinit(&contents->class_by_id);
	cw_table_deinit(&contents->class_by_serial);
	cw_table_deinit(&contents->thread_by_addr);
	cw_table_deinit(&contents->thread_by_serial);
	CW_VECTOR_DEINIT(&contents->threads);
	CW_VECTOR_DEINIT(&contents->locals);
	cw_hprof_survey_deinit(&contents->survey);
	cw_damage_deinit(&contents->damage);
	cw_arena_deinit(&contents->arena);
	free(contents);
}

static void *build_contents(void *owner, struct cw_job *job, struct cw_error *error)
{
	const struct cw_model *model = owner;
	struct cw_heap_file *file = model->state;
	struct cw_hprof *hprof = file->state;
	struct cw_hprof_contents *contents = cw_alloc(1, sizeof *contents);
	contents->file = file;
	contents->bytes = hprof->bytes;

	bool is_outlined = cw_hprof_read_outline(contents, job);
	cw_hprof_name_classes(contents);
	if (!is_outlined || !cw_hprof_take_survey(contents, job)) {
		cw_job_goes_on(job, error);
		destroy_contents(contents);
		return NULL;
	}
	report_flaws(contents);
	cw_hprof_link_classes(contents);
	cw_hprof_find_sizes(contents);
	cw_hprof_find_threads(contents);

	hprof->contents = contents;
	return contents;
}

const struct cw_hprof_contents *cw_hprof_contents(struct cw_model *model, struct cw_job *job, struct cw_error *error)
{
	static const struct cw_recipe recipe = {build_contents, destroy_contents};
	return cw_store_get(model->store, &recipe, job, error);
}

static const char *remark_on(const struct cw_hprof_contents *contents)
{
	if (contents->later_heaps)
		return "the file holds several heap dumps, and only the first is read";
	if (contents->basis == CW_HPROF_BY_GUESS && contents->survey.totals.id_bits)
		return "sizes are a guess, since the file's identifiers do not show the VM's layout; --layout sets it";
	return NULL;
}

static bool take_inventory(struct cw_model *model, struct cw_inventory *inventory, struct cw_job *job,
			   struct cw_error *error)
{
	const struct cw_hprof_contents *contents = cw_hprof_contents(model, job, error);
	if (!contents)
		return false;

	inventory->by_class = contents->by_class;
	for (size_t i = 0; i < cw_classes(model)->count; i++)
		cw_tally_add(&inventory->total, contents->by_class[i]);

	/* HotSpot writes the arrays that plug gaps in its heap as any other int[], even once they have a class apart.
	 */
	if (!contents->records_true_sizes)
		inventory->filler_lookalike = cw_class_named(model, "int[]");
	inventory->remark = remark_on(contents);
	cw_damage_merge(&inventory->damage, &contents->damage);
	cw_heap_file_add_chunks(inventory);
	return true;
}

static void add_layout(const struct cw_hprof_contents *contents, struct cw_facts *facts)
{
	static const char *const bases[] = {[CW_HPROF_BY_GAPS] = "inferred from the gaps between objects",
					    [CW_HPROF_BY_USER] = "as --layout says",
					    [CW_HPROF_BY_GUESS] = "a guess"};
	const struct cw_object_layout *layout = &contents->layout;
	cw_facts_add(facts, "references", NULL, layout->reference < contents->bytes.id_size ? "compressed" : "full");
	cw_facts_add(facts, "layout", NULL, "%u,%u,%u,%u", layout->header, layout->reference, layout->alignment,
		     layout->array_header);
	cw_facts_add(facts, "sizes", NULL, "%u-byte headers, %u-byte references, aligned to %u (%s)", layout->header,
		     layout->reference, layout->alignment, bases[contents->basis]);
}

static void add_vm_facts(struct cw_model *model, struct cw_facts *facts)
{
	static const struct {
		const char *key, *property;
	} wanted[] = {{"java_version", "java.version"},
		      {"vm_name", "java.vm.name"},
		      {"vm_version", "java.vm.version"},
		      {"machine", "os.arch"},
		      {"command_line", "sun.java.command"}};

	struct cw_facts properties = {0};
	cw_add_system_properties(model, &properties);
	for (size_t i = 0; i < CW_COUNT(wanted); i++) {
		const char *value = cw_facts_value(&properties, wanted[i].property);
		if (value)
			cw_facts_add(facts, wanted[i].key, NULL, "%s", value);
	}
	cw_facts_deinit(&properties);

	const struct cw_hprof_contents *contents = cw_hprof_contents(model, NULL, NULL);
	add_layout(contents, facts);
	CW_EACH (report, &contents->damage.reports)
		if (report->fault.kind == CW_FAULT_TRUNCATED)
			cw_facts_add(facts, "truncated", NULL,
				     "cut off, perhaps by a full disk, a kill or an unfinished copy");
}

static bool list_facts(struct cw_model *model, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		       struct cw_error *error)
{
	if (list != CW_FACTS_VM && list != CW_FACTS_PROPERTIES)
		return cw_heap_file_lacks(model, "such list", error);
	if (!cw_heap_file_prepare(model, CW_READY_INDEXED, job, error))
		return false;

	if (list == CW_FACTS_VM)
		add_vm_facts(model, facts);
	else
		cw_add_system_properties(model, facts);
	return true;
}

static uint64_t record_end(struct cw_heap_file *file, uint64_t offset)
{
	const struct cw_hprof *hprof = file->state;
	struct cw_hprof_entry entry;
	return cw_hprof_read_entry(&hprof->bytes, offset, hprof->bytes.size, &entry) ? entry.end : offset;
}

static const struct cw_source source = {
	.facts = list_facts,
	.lacks = cw_heap_file_lacks,
	.file = {.prepare = cw_heap_file_prepare,
		 .readiness = cw_heap_file_readiness,
		 .numbering = cw_heap_file_numbering,
		 .has_fields = cw_hprof_has_fields,
		 .may_omit = cw_heap_file_may_omit,
		 .unrecorded_holders = "HPROF leaves out the fields of class objects and some of the VM's own roots, "
				       "so one of those may hold it"},
	.classes = {.load = cw_hprof_load_classes, .fields = cw_hprof_add_fields, .mirrored = cw_heap_file_mirrored},
	.objects = {.object_at = cw_hprof_object_at,
		    .read_fields = cw_hprof_read_fields,
		    .length_of = cw_hprof_length_of,
		    .read_elements = cw_hprof_read_elements,
		    .field_slot = cw_hprof_field_slot,
		    .element_slot = cw_hprof_element_slot},
	.inventory = {.take = take_inventory, .walk = cw_heap_file_walk, .object_holding = cw_heap_file_object_holding},
	.edges = {.roots = cw_hprof_visit_roots,
		  .of_class = cw_hprof_class_edges,
		  .of_loader = cw_heap_file_loader_edges,
		  .has_inner = cw_heap_file_has_inner,
		  .current = cw_heap_file_current,
		  .read_targets = cw_hprof_read_targets},
	.threads = {.load = cw_hprof_load_threads,
		    .can_miss_some = cw_hprof_can_miss_threads,
		    .load_unlisted = cw_hprof_load_unlisted,
		    .stack = cw_hprof_read_stack,
		    .locks = cw_heap_file_locks,
		    .cause = cw_hprof_find_cause},
};

const struct cw_heap_format cw_hprof_format = {
	.name = "hprof",
	.title = "HPROF",
	.source = &source,
	.open = open_file,
	.close = free,
	.describe = describe_header,
	.list = cw_hprof_list,
	.read_objects = cw_hprof_read_objects,
	.record_end = record_end,
	.slots = cw_hprof_report_slots,
};

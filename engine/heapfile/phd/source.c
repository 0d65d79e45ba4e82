/* PHD as a source of the model: its header, what it says of itself and of what it lacks, and the operations. */
#include "heapfile/phd/contents.h"
#include "heapfile/phd/phd.h"

/* writeDumpFileHeader. The first two kinds of header record are only in older files (HeapdumpReader.processData). */
enum { IS_64_BIT = 1, HAS_SHORT_HASHES = 2 };
enum { HEADER_START = 1, DUMP_START = 2 };
enum { TOTALS = 1, HEADER_END = 2, HASH_SEEDS = 3, VM_VERSION = 4 };

static bool read_header_records(struct cw_phd *phd, struct cw_phd_parser *parser)
{
	if (cw_phd_take(parser, 1, NULL) != HEADER_START)
		return false;

	for (;;) {
		uint64_t tag = cw_phd_take(parser, 1, NULL);
		if (tag == TOTALS || tag == HASH_SEEDS) {
			cw_phd_pass(parser, 2 * sizeof(uint32_t), NULL);
			continue;
		}
		if (tag != VM_VERSION)
			return tag == HEADER_END && cw_phd_take(parser, 1, NULL) == DUMP_START;

		uint64_t length = cw_phd_take(parser, sizeof(uint16_t), NULL), at = cw_phd_pass(parser, length, NULL);
		if (parser->at <= phd->bytes.size && !phd->vm_version)
			phd->vm_version = cw_new_string("%.*s", (int)length, (const char *)phd->bytes.start + at);
	}
}

static bool open_file(struct cw_heap_file *file, struct cw_error *error)
{
	struct cw_phd *phd = file->state = cw_alloc(1, sizeof *phd);
	phd->bytes = (struct cw_phd_bytes){.start = file->bytes, .size = file->size};
	file->has_addresses = true;

	struct cw_phd_parser parser = {.bytes = &phd->bytes, .at = sizeof(uint16_t) + strlen("portable heap dump")};
	phd->version = cw_phd_take(&parser, sizeof(uint32_t), NULL);
	uint64_t flags = cw_phd_take(&parser, sizeof(uint32_t), NULL);
	bool is_sound = read_header_records(phd, &parser);

	const char *path = file->dump->path;
	if (parser.at > file->size)
		return cw_error_set(error, CW_FAILED, "%s is a PHD file that is cut off within its header", path);
	if (phd->version != 5 && phd->version != 6)
		return cw_error_set(error, CW_FAILED, "%s is a PHD file of version %u, and only 5 and 6 can be read",
				    path, phd->version);
	if (!is_sound)
		return cw_error_set(error, CW_FAILED, "%s is a PHD file whose header is damaged", path);

	phd->first_record = parser.at;
	phd->bytes.word = flags & IS_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
	phd->bytes.address_mask = flags & IS_64_BIT ? UINT64_MAX : UINT32_MAX;
	phd->bytes.has_short_hashes = flags & HAS_SHORT_HASHES;
	phd->bytes.has_array_sizes = phd->version >= 6;
	return true;
}

static void close_file(void *state)
{
	struct cw_phd *phd = state;
	cw_table_deinit(&phd->class_by_key);
	free(phd->vm_version);
	free(phd);
}

static void describe_header(const struct cw_heap_file *file, struct cw_facts *facts)
{
	const struct cw_phd *phd = file->state;
	cw_facts_add(facts, "format", NULL, "PHD version %u, of a %u-bit VM", phd->version, 8 * phd->bytes.word);
	cw_facts_add(facts, "lacks", NULL, "field names, values, threads and roots, which PHD does not record");
	if (!phd->vm_version)
		return;

	/* As in "JRE 1.8.0 Linux amd64-64 build ...". */
	cw_facts_add(facts, "vm_version", NULL, "%s", phd->vm_version);
	const char *version = strstr(phd->vm_version, "RE ");
	if (version)
		cw_facts_add(facts, "java_version", NULL, "%.*s", (int)strcspn(version + 3, " "), version + 3);
}

static void add_sizes(const struct cw_heap_file *file, struct cw_facts *facts)
{
	const struct cw_phd *phd = file->state;
	const struct cw_object_layout *layout = &phd->survey->outcome.layout;
	const char *option = cw_facts_add(facts, "layout", NULL, "%u,%u,%u,%u", layout->header, layout->reference,
					  layout->alignment, layout->array_header)
				     ->value;

	struct cw_text text = {0};
	cw_text_add(&text, file->chosen_layout.header ? "padded as --layout says" : "as recorded");
	if (!phd->bytes.has_array_sizes && !file->chosen_layout.header)
		cw_text_add(&text, ", but arrays' inferred from gaps");
	if (phd->padding)
		cw_text_printf(&text, "; --layout %s adds %s of padding", option, cw_figure_bytes(phd->padding).text);
	cw_facts_add(facts, "sizes", NULL, "%s", text.bytes);
	cw_text_deinit(&text);
}

static bool list_facts(struct cw_model *model, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		       struct cw_error *error)
{
	if (list != CW_FACTS_VM)
		return cw_heap_file_lacks(model, "such list", error);
	if (!cw_heap_file_prepare(model, CW_READY_COUNTED, job, error))
		return false;

	add_sizes(model->state, facts);
	return true;
}

static bool take_inventory(struct cw_model *model, struct cw_inventory *inventory, struct cw_job *job,
			   struct cw_error *error)
{
	if (!cw_phd_survey(model, job, error))
		return false;
	const struct cw_classes *classes = cw_classes(model);
	inventory->by_class = cw_phd_of(model)->by_class;
	if (!inventory->by_class)
		return cw_error_no_memory(error, "the file's classes");

	for (size_t i = 0; i < classes->count; i++)
		cw_tally_add(&inventory->total, inventory->by_class[i]);
	cw_damage_merge(&inventory->damage, &classes->damage);
	cw_heap_file_add_chunks(inventory);
	return true;
}

static uint64_t record_end(struct cw_heap_file *file, uint64_t offset)
{
	const struct cw_phd *phd = file->state;
	struct cw_phd_record record;
	return cw_phd_parse(&phd->bytes, offset, &record, NULL) ? record.end : offset;
}

/* The rest is what the format has nothing to say on. */

static bool has_fields(struct cw_model *model, uint64_t addr)
{
	(void)model, (void)addr;
	return false;
}

static void add_fields(struct cw_model *model, const struct cw_class *class, struct cw_layout_builder *builder)
{
	(void)model, (void)class, (void)builder;
}

static bool lack_value(uint64_t addr, struct cw_fault *fault)
{
	return cw_fail(fault, CW_FAULT_UNSUPPORTED, addr, "PHD has no values of fields or elements");
}

static void read_fields(struct cw_model *model, struct cw_read_hint *hint, uint64_t object,
			const struct cw_java_field *const *fields, size_t count, uint64_t *values,
			struct cw_fault *fault)
{
	(void)model, (void)hint, (void)fields;
	for (size_t i = 0; i < count; i++)
		values[i] = lack_value(object, fault);
}

static size_t read_elements(struct cw_model *model, struct cw_read_hint *hint, const struct cw_object *array,
			    uint64_t first, size_t most, void *out, struct cw_fault *fault)
{
	(void)model, (void)hint, (void)first, (void)most, (void)out;
	return lack_value(array->addr, fault);
}

static uint64_t field_slot(struct cw_model *model, uint64_t object, const struct cw_java_field *field)
{
	(void)model, (void)object, (void)field;
	return 0;
}

static uint64_t element_slot(struct cw_model *model, const struct cw_object *array, uint64_t index,
			     struct cw_fault *fault)
{
	(void)model, (void)index;
	return lack_value(array->addr, fault);
}

static void class_edges(struct cw_model *model, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			struct cw_damage_log *damage)
{
	(void)model, (void)class, (void)visitor, (void)damage;
}

static void load_threads(struct cw_model *model, struct cw_threads *threads)
{
	(void)model, (void)threads;
}

static bool can_miss_threads(struct cw_model *model)
{
	(void)model;
	return false;
}

static void find_cause(struct cw_model *model, struct cw_cause *cause)
{
	(void)model;
	cause->detail = "PHD does not record why it was written; see the javacore, if one came with it";
}

static const struct cw_source source = {
	.facts = list_facts,
	.lacks = cw_heap_file_lacks,
	.file = {.prepare = cw_heap_file_prepare,
		 .readiness = cw_heap_file_readiness,
		 .numbering = cw_heap_file_numbering,
		 .has_fields = has_fields,
		 .may_omit = cw_heap_file_may_omit,
		 .unrecorded_holders = "PHD records no roots, so a stack or the VM may hold it",
		 .assume_roots = cw_phd_assume_roots,
		 .root_assumption = "PHD records no roots: the JDK's loaders, their classes, and whatever nothing else "
				    "holds are assumed to be; so nothing counts as garbage",
		 .unnamed_count = cw_phd_unnamed_count,
		 .read_unnamed = cw_phd_read_unnamed},
	.classes = {.load = cw_phd_load_classes, .fields = add_fields, .mirrored = cw_heap_file_mirrored},
	.objects = {.object_at = cw_phd_object_at,
		    .read_fields = read_fields,
		    .length_of = cw_phd_length_of,
		    .read_elements = read_elements,
		    .field_slot = field_slot,
		    .element_slot = element_slot},
	.inventory = {.take = take_inventory, .walk = cw_heap_file_walk, .object_holding = cw_heap_file_object_holding},
	.edges = {.roots = cw_phd_visit_roots,
		  .of_class = class_edges,
		  .of_loader = cw_heap_file_loader_edges,
		  .has_inner = cw_heap_file_has_inner,
		  .current = cw_heap_file_current,
		  .read_targets = cw_phd_read_targets},
	.threads = {.load = load_threads,
		    .can_miss_some = can_miss_threads,
		    .locks = cw_heap_file_locks,
		    .cause = find_cause},
};

const struct cw_heap_format cw_phd_format = {
	.name = "phd",
	.title = "PHD",
	.source = &source,
	.open = open_file,
	.close = close_file,
	.describe = describe_header,
	.list = cw_phd_list,
	.read_objects = cw_phd_read_objects,
	.record_end = record_end,
	.slots = cw_phd_report_slots,
};

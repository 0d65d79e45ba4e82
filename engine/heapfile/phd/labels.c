/* What each byte of the file is, for the hex pane. */
#include <inttypes.h>

#include "heapfile/phd/contents.h"

struct labeller {
	struct cw_model *model;
	const struct cw_phd_bytes *bytes;
	uint64_t low, high;
	const struct cw_slot_visitor *visitor;
	struct cw_arena arena;
};

/* The slot's bounds are offsets. */
static void report(const struct labeller *labeller, struct cw_slot slot)
{
	if (slot.low >= labeller->high || slot.high <= labeller->low)
		return;
	slot.low += CW_FILE_BASE;
	slot.high += CW_FILE_BASE;
	labeller->visitor->visit(labeller->visitor->context, &slot);
}

static void add_section(const struct labeller *labeller, uint64_t start, uint64_t end, const char *name,
			uint64_t object)
{
	report(labeller,
	       (struct cw_slot){.low = start, .high = end, .kind = CW_SLOT_SECTION, .name = name, .target = object});
}

static void add_value(struct labeller *labeller, struct cw_phd_part part, enum cw_slot_role role, uint64_t value)
{
	bool has_value = role != CW_SLOT_ROLE_TEXT && labeller->visitor->wants_values;
	report(labeller,
	       (struct cw_slot){.low = part.at,
				.high = part.at + part.size,
				.kind = CW_SLOT_VALUE,
				.role = role,
				.depth = 1,
				.name = part.name,
				.value = has_value ? cw_arena_format(&labeller->arena, "0x%" PRIx64, value) : NULL,
				.target = role == CW_SLOT_ROLE_REFERENCE ? value : 0});
}

static void add_references(struct labeller *labeller, const struct cw_phd_record *record, uint64_t object)
{
	unsigned size = record->reference_size;
	uint64_t first = labeller->low > record->references_at ? (labeller->low - record->references_at) / size : 0;
	for (uint64_t i = first; i < record->reference_count && record->references_at + i * size < labeller->high; i++)
		add_value(labeller, (struct cw_phd_part){record->references_at + i * size, size, "reference"},
			  CW_SLOT_ROLE_REFERENCE, cw_phd_reference(labeller->bytes, record, object, i));
}

static void add_record(struct labeller *labeller, uint64_t at, uint64_t object)
{
	struct cw_phd_record record;
	struct cw_phd_parts parts = {0};
	const struct cw_class *class = cw_object_class(labeller->model, object);
	if (!class || !cw_phd_parse(labeller->bytes, at, &record, &parts))
		return;

	const struct cw_class *mirrored = cw_class_mirrored_by(labeller->model, object);
	add_section(labeller, at, record.end,
		    mirrored ? cw_arena_format(&labeller->arena, "class %s", mirrored->name) : class->name, object);

	for (const struct cw_phd_part *part = parts.items; part < parts.items + parts.count; part++) {
		if (record.reference_count && part->at == record.references_at)
			add_references(labeller, &record, object);
		else if (part->at == record.name_at)
			add_value(labeller, *part, CW_SLOT_ROLE_TEXT, 0);
		else
			add_value(labeller, *part, CW_SLOT_ROLE_HEADER,
				  cw_phd_eight_bytes(labeller->bytes, part->at) >> (64 - 8 * part->size));
	}
}

static void add_records(struct labeller *labeller, const struct cw_phd_mark *mark)
{
	struct cw_phd_cursor cursor = mark->cursor;
	struct cw_phd_record record;
	for (uint32_t left = mark->count; left && cursor.at < labeller->high; left--) {
		uint64_t at = cursor.at;
		if (cw_phd_step(labeller->bytes, &cursor, &record) && cursor.at > labeller->low)
			add_record(labeller, at, cursor.addr);
	}
}

void cw_phd_report_slots(struct cw_heap_file *file, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor)
{
	const struct cw_phd *phd = file->state;
	const struct cw_phd_survey *survey = phd->survey;
	struct labeller labeller = {
		.model = file->model, .bytes = &phd->bytes, .low = low, .high = high, .visitor = visitor};
	add_section(&labeller, 0, phd->first_record, "the file's header", 0);

	const struct cw_phd_mark *before = cw_phd_mark_before(survey, low);
	size_t first = before ? before - survey->marks.items : 0;
	for (size_t i = first; i < survey->marks.count && survey->marks.items[i].cursor.at < high; i++)
		add_records(&labeller, &survey->marks.items[i]);

	if (survey->outcome.end < file->size && file->bytes[survey->outcome.end] == CW_PHD_END)
		add_section(&labeller, survey->outcome.end, survey->outcome.end + 1, "the end of the heap", 0);
	cw_arena_deinit(&labeller.arena);
}

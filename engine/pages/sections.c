#include "pages/sections.h"

struct held {
	struct cw_page *section; /* or NULL */
	size_t index;
	bool is_skimmed;
	uint64_t skipped_columns;
};

struct supply {
	struct cw_page *page;
	struct cw_sections sections;
	bool is_browsing;

	CW_VECTOR(struct section_end { uint64_t row; }) ends; /* of those that have been counted */
	struct held held[2];				      /* one of even index, and one of odd */
};

/* The browser takes every supplied row for one of its own. */
static void drop_script_rows(struct cw_page *section)
{
	size_t kept = 0;
	CW_EACH (row, &section->rows)
		if (cw_row_is_for_screen(*row))
			section->rows.items[kept++] = *row;
	section->rows.count = kept;
}

static const struct cw_page *section_at(struct supply *supply, size_t index)
{
	struct cw_page *page = supply->page;
	const struct cw_page_reader *reader = &page->reader;
	struct held *held = &supply->held[index % CW_COUNT(supply->held)];

	bool has_enough =
		!held->is_skimmed || (reader->is_skimming && reader->skipped_columns == held->skipped_columns);
	if (held->section && held->index == index && has_enough)
		return held->section;

	struct cw_page *section = cw_page_create(page->session, page->columns, page->column_count, "%s", "");
	section->reader = (struct cw_page_reader){.is_script = reader->is_script,
						  .deferral = reader->deferral,
						  .is_skimming = reader->is_skimming,
						  .skipped_columns = reader->skipped_columns};
	supply->sections.make(supply->sections.data, index, section);
	if (supply->is_browsing)
		drop_script_rows(section);
	cw_page_add_warnings_of(page, section);

	cw_page_destroy(held->section);
	*held = (struct held){section, index, reader->is_skimming, reader->skipped_columns};
	return section;
}

static void count_next(struct supply *supply)
{
	supply->page->supply.count += section_at(supply, supply->ends.count)->rows.count;
	CW_PUSH(&supply->ends, (struct section_end){supply->page->supply.count});
}

static void fill_row(void *data, uint64_t index, struct cw_row *row)
{
	struct supply *supply = data;
	size_t number = CW_FIRST_ABOVE(supply->ends.items, supply->ends.count, row, index);
	const struct cw_page *section = section_at(supply, number);

	/* Only a file that has changed makes a section shorter. */
	uint64_t place = index - (number ? supply->ends.items[number - 1].row : 0);
	if (place < section->rows.count) {
		struct cw_row made = *section->rows.items[place];
		made.page = row->page;
		made.arena = row->arena;
		*row = made;
	}

	if (index + 1 == supply->page->supply.count && supply->ends.count < supply->sections.count)
		count_next(supply);
}

static void release_supply(void *data)
{
	struct supply *supply = data;
	CW_VECTOR_DEINIT(&supply->ends);
	for (size_t i = 0; i < CW_COUNT(supply->held); i++)
		cw_page_destroy(supply->held[i].section);
}

static void *copy_supply(const void *data, struct cw_page *twin)
{
	const struct supply *supply = data;
	struct supply copy = {.page = twin, .sections = supply->sections, .is_browsing = supply->is_browsing};
	CW_EACH (end, &supply->ends)
		CW_PUSH(&copy.ends, *end);
	return cw_page_keep(twin, &copy, sizeof copy);
}

void cw_page_add_sections(struct cw_request *request, struct cw_page *page, struct cw_sections sections)
{
	struct supply start = {.page = page, .sections = sections, .is_browsing = request->is_browsing};
	struct supply *supply = cw_page_keep(page, &start, sizeof start);
	page->supply = (struct cw_row_supply){
		.fill = fill_row, .destroy = release_supply, .data = supply, .copy = copy_supply};
	if (!request->is_browsing) {
		if (sections.count)
			count_next(supply);
		return;
	}

	page->reader.is_skimming = true;
	page->reader.skipped_columns = UINT64_MAX;
	while (supply->ends.count < sections.count && !cw_job_cancelled(request->job)) {
		count_next(supply);
		cw_job_advance(request->job, 1);
	}
	page->reader.is_skimming = false;
	supply->sections.count = supply->ends.count;
}

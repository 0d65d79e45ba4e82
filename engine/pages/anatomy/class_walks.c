/* Every slot of a class, and their sums. */
#include "analyses/tallies/totals.h"
#include "pages/tables.h"

static void add_slot(void *context, const struct cw_slot *slot)
{
	static const char *const kinds[] = {
		[CW_SLOT_SECTION] = "section", [CW_SLOT_VALUE] = "slot", [CW_SLOT_PADDING] = "padding"};
	struct cw_row *row = cw_page_add_row(context);
	bool is_section = slot->kind == CW_SLOT_SECTION;
	row->depth = slot->depth;
	row->flags = is_section ? CW_ROW_FOLDED : 0;
	cw_row_address(row, slot->low);
	cw_row_address(row, slot->high);
	cw_row_count(row, slot->high - slot->low);
	cw_row_integer(row, slot->depth);
	cw_row_text(row, CW_ROLE_PLAIN, kinds[slot->kind]);
	cw_row_text(row,
		    is_section			  ? CW_ROLE_HEADING
		    : slot->kind == CW_SLOT_VALUE ? CW_ROLE_NAME
						  : CW_ROLE_DIM,
		    slot->name);
	cw_row_text(row, CW_ROLE_DIM, slot->type);
	if (cw_failed(&slot->fault))
		cw_row_fault(row, &slot->fault);
	else
		cw_row_text(row,
			    slot->role == CW_SLOT_ROLE_TEXT ? CW_ROLE_STRING
			    : slot->target		    ? CW_ROLE_ADDRESS
							    : CW_ROLE_PLAIN,
			    slot->value);
	row->selection = (struct cw_selection){slot->low, slot->high - slot->low, .class = row->page->selection.class};
	if (slot->target)
		cw_row_address(row, slot->target);
	cw_row_link_address(row, slot->target, NULL);
	if (slot->role == CW_SLOT_ROLE_CODE)
		cw_row_link(row, "go 0x%" PRIx64, slot->low);
}

static struct cw_page *walk_page(struct cw_request *request, enum cw_class_part part)
{
	static const struct cw_column columns[] = {
		{"low", CW_COLUMN_OPTIONAL}, {"high", CW_COLUMN_SCRIPT}, {"size", CW_COLUMN_OPTIONAL},
		{"depth", CW_COLUMN_SCRIPT}, {"kind", CW_COLUMN_SCRIPT}, {"name", CW_COLUMN_TREE},
		{"type", CW_COLUMN_SCRIPT},  {"value", CW_COLUMN_VALUE}, {"target", CW_COLUMN_SCRIPT}};
	const struct cw_class *class = cw_argument_class(request, request->arguments[0]);
	if (!class)
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "%s class %s", part == CW_CLASS_RAM ? "RAM" : "ROM",
				       cw_short_class_name(class->name));
	struct cw_damage_log damage = {0};
	page->selection.class = class->addr;
	page->screen.if_empty = "This class has no such part.";
	page->screen.other_view = cw_arena_format(&page->arena, "%s 0x%" PRIx64,
						  part == CW_CLASS_RAM ? "romclass" : "ramclass", class->addr);
	cw_class_walk(request->runtime, class, part, &(struct cw_slot_visitor){add_slot, page, true}, &damage, NULL);
	cw_page_add_damage(page, &damage);
	cw_damage_deinit(&damage);
	return page;
}

static struct cw_page *run_ramclass(struct cw_request *request)
{
	return walk_page(request, CW_CLASS_RAM);
}

static struct cw_page *run_romclass(struct cw_request *request)
{
	return walk_page(request, CW_CLASS_ROM);
}

struct sections {
	struct cw_totals totals;
	struct cw_table seen; /* classes share ROM classes and strings */
};

static void count_section(void *context, const struct cw_slot *slot)
{
	struct sections *sections = context;
	if (!slot->depth && cw_table_visit(&sections->seen, slot->low))
		cw_totals_add(&sections->totals, slot->kind == CW_SLOT_VALUE ? "other" : slot->name,
			      slot->high - slot->low);
}

static void add_part(struct cw_request *request, struct cw_page *page, const struct cw_class **classes, size_t count,
		     enum cw_class_part part)
{
	struct sections sections = {0};
	struct cw_damage_log damage = {0};
	const char *name = part == CW_CLASS_RAM ? "RAM" : "ROM";
	cw_job_stage(request->job, "measuring classes", count);
	for (size_t i = 0; i < count && !cw_job_cancelled(request->job); i++, cw_job_advance(request->job, 1))
		cw_class_walk(request->runtime, classes[i], part, &(struct cw_slot_visitor){count_section, &sections},
			      &damage, NULL);
	cw_totals_sort(&sections.totals);
	cw_page_add_line(page, CW_ROLE_HEADING, "%s: %s in %s classes", name,
			 cw_figure_bytes(sections.totals.bytes).text, cw_figure_count(count).text);
	CW_EACH (total, &sections.totals.list) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_PLAIN, name);
		cw_row_bytes(row, (*total)->bytes);
		cw_row_bar(row, (*total)->bytes, sections.totals.bytes);
		cw_row_count(row, (*total)->count);
		cw_row_text(row, CW_ROLE_NAME, (*total)->name);
	}
	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "measuring was cancelled");
	cw_page_add_damage(page, &damage);
	cw_damage_deinit(&damage);
	cw_totals_deinit(&sections.totals);
	cw_table_deinit(&sections.seen);
}

static struct cw_page *run_footprint(struct cw_request *request)
{
	static const struct cw_column columns[] = {{"part", CW_COLUMN_SCRIPT},
						   {"bytes"},
						   {"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN},
						   {"count"},
						   {"section"}};
	const struct cw_classes *all = cw_classes(request->model);
	const struct cw_class **classes = cw_arena_alloc(&request->arena, all->count, sizeof *classes);
	const char *loader_text = cw_request_option(request, "loader");
	size_t count = 0;
	uint64_t loader = 0;
	if (!cw_needs_java(request, "classes") || (loader_text && !cw_argument_address(request, loader_text, &loader)))
		return NULL;
	for (size_t i = 0; i < all->count; i++)
		if (!loader || all->list[i]->loader->addr == loader || all->list[i]->loader->object == loader)
			classes[count++] = all->list[i];
	if (loader && !count)
		return cw_request_fail(request, CW_FAILED,
				       "no class has the loader 0x%" PRIx64 "; `loaders` lists them", loader);
	if (request->arguments[0] && !(classes = cw_argument_classes(request, request->arguments[0], &count)))
		return NULL;
	struct cw_page *page = CW_PAGE(request, columns, "footprint");
	add_part(request, page, classes, count, CW_CLASS_RAM);
	add_part(request, page, classes, count, CW_CLASS_ROM);
	if (!request->arguments[0])
		cw_page_add_damage(page, &all->damage);
	return page;
}

const struct cw_command cw_class_walk_commands[] = {
	{"ramclass", "CLASS", "Show every slot that the VM built for a class", run_ramclass, CW_SUBJECT_CLASS},
	{"romclass", "CLASS", "Show every slot that came from a class's file", run_romclass, CW_SUBJECT_CLASS},
	{"footprint", "[CLASS] [--loader ADDR]", "Sum class memory by section", run_footprint, CW_SUBJECT_CLASS},
	{0},
};

/* Every slot of a class, and their sums. */
#include "analyses/classes/footprint.h"
#include "base/scope.h"
#include "pages/tables.h"

static const struct part {
	const char *name, *other_command;
} parts[] = {[CW_CLASS_RAM] = {"RAM", "romclass"}, [CW_CLASS_ROM] = {"ROM", "ramclass"}};

static void add_value(struct cw_row *row, const struct cw_slot *slot)
{
	if (cw_failed(&slot->fault))
		cw_row_fault(row, &slot->fault);
	else if (slot->role == CW_SLOT_ROLE_TEXT)
		cw_row_text(row, CW_ROLE_STRING, slot->value);
	else
		cw_row_text(row, slot->target ? CW_ROLE_ADDRESS : CW_ROLE_PLAIN, slot->value);
}

static void add_slot(void *context, const struct cw_slot *slot)
{
	static const struct {
		const char *word;
		enum cw_role name_role;
	} kinds[] = {
		[CW_SLOT_SECTION] = {"section", CW_ROLE_HEADING},
		[CW_SLOT_VALUE] = {"slot", CW_ROLE_NAME},
		[CW_SLOT_PADDING] = {"padding", CW_ROLE_DIM},
	};
	struct cw_page *page = context;
	uint64_t size = slot->high - slot->low;
	struct cw_row *row = cw_page_add_row(page);
	row->depth = slot->depth;
	row->flags = slot->kind == CW_SLOT_SECTION ? CW_ROW_FOLDED : 0;

	cw_row_address(row, slot->low);
	cw_row_address(row, slot->high);
	cw_row_count(row, size);
	cw_row_integer(row, slot->depth);
	cw_row_text(row, CW_ROLE_PLAIN, kinds[slot->kind].word);
	cw_row_text(row, kinds[slot->kind].name_role, slot->name);
	cw_row_text(row, CW_ROLE_DIM, slot->type);
	add_value(row, slot);
	if (slot->target)
		cw_row_address(row, slot->target);

	row->selection = (struct cw_selection){.addr = slot->low, .length = size, .class = page->selection.class};
	cw_row_link_address(row, slot->target, NULL);
	if (slot->role == CW_SLOT_ROLE_CODE)
		cw_row_link(row, "go 0x%" PRIx64, slot->low);
}

static struct cw_page *walk_page(struct cw_request *request, enum cw_class_part part)
{
	static const struct cw_column columns[] = {
		{"low", CW_COLUMN_OPTIONAL}, {"high", CW_COLUMN_SCRIPT}, {"size", CW_COLUMN_OPTIONAL},
		{"depth", CW_COLUMN_SCRIPT}, {"kind", CW_COLUMN_SCRIPT}, {"name", CW_COLUMN_TREE},
		{"type", CW_COLUMN_SCRIPT},  {"value", CW_COLUMN_VALUE}, {"target", CW_COLUMN_SCRIPT},
	};
	const struct cw_class *class = cw_argument_class(request, request->arguments[0]);
	if (!class)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "%s %s", cw_class_part_name(request->runtime, part),
				       cw_short_class_name(class->name));
	page->selection.class = class->addr;
	page->screen.if_empty = "This class has no such part.";
	page->screen.other_view =
		cw_arena_format(&page->arena, "%s 0x%" PRIx64, parts[part].other_command, class->addr);

	CW_SCOPED(cw_damage_deinit) struct cw_damage_log damage = {0};
	struct cw_slot_visitor visitor = {.visit = add_slot, .context = page, .wants_values = true};
	cw_class_walk(request->runtime, class, part, &visitor, &damage, NULL);
	cw_page_add_damage(page, &damage);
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

static void add_footprint(struct cw_request *request, struct cw_page *page, const struct cw_class *const *classes,
			  size_t count, enum cw_class_part part)
{
	CW_SCOPED(cw_footprint_deinit) struct cw_footprint footprint = {0};
	cw_footprint_measure(&footprint, request->runtime, classes, count, part, request->job);
	const struct cw_totals *sections = &footprint.sections;

	cw_page_add_line(page, CW_ROLE_HEADING, "%s: %s in %s classes", cw_class_part_name(request->runtime, part),
			 cw_figure_bytes(sections->bytes).text, cw_figure_count(count).text);
	CW_EACH (section, &sections->list) {
		struct cw_row *row = cw_page_add_row(page);
		cw_row_text(row, CW_ROLE_PLAIN, parts[part].name);
		cw_row_bytes(row, (*section)->bytes);
		cw_row_bar(row, (*section)->bytes, sections->bytes);
		cw_row_count(row, (*section)->count);
		cw_row_text(row, CW_ROLE_NAME, (*section)->name);
	}

	if (cw_job_cancelled(request->job))
		cw_page_warn_partial(page, "measuring was cancelled");
	cw_page_add_damage(page, &footprint.damage);
}

/* Those of that name, or else those of --loader, or else all. NULL, with the error set, if there are none such. */
static const struct cw_class *const *chosen_classes(struct cw_request *request, size_t *count)
{
	const struct cw_classes *all = cw_classes(request->model);
	const struct cw_class *const *classes = (const struct cw_class *const *)all->list;
	*count = all->count;

	uint64_t loader = 0;
	if (!cw_option_address(request, "loader", &loader))
		return NULL;
	if (loader)
		classes = cw_classes_of_loader(all, loader, &request->arena, count);
	if (loader && !*count) {
		cw_request_fail(request, CW_FAILED, "no class has the loader 0x%" PRIx64 "; `loaders` lists them",
				loader);
		return NULL;
	}

	if (request->arguments[0])
		return cw_argument_classes(request, request->arguments[0], count);
	return cw_arena_clone(&request->arena, classes, *count, sizeof *classes);
}

static struct cw_page *run_footprint(struct cw_request *request)
{
	static const struct cw_column columns[] = {
		{"part", CW_COLUMN_SCRIPT},
		{"bytes"},
		{"share", CW_COLUMN_BAR | CW_COLUMN_SCREEN},
		{"count"},
		{"section"},
	};
	if (!cw_needs_java(request, "classes"))
		return NULL;
	size_t count;
	const struct cw_class *const *classes = chosen_classes(request, &count);
	if (!classes)
		return NULL;

	struct cw_page *page = CW_PAGE(request, columns, "footprint");
	add_footprint(request, page, classes, count, CW_CLASS_RAM);
	add_footprint(request, page, classes, count, CW_CLASS_ROM);
	if (!request->arguments[0])
		cw_page_add_damage(page, &cw_classes(request->model)->damage);
	return page;
}

const struct cw_command cw_class_walk_commands[] = {
	{"ramclass", "CLASS", "Show every slot that the VM built for a class", run_ramclass, CW_SUBJECT_CLASS},
	{"romclass", "CLASS", "Show every slot that came from a class's file", run_romclass, CW_SUBJECT_CLASS},
	{"footprint", "[CLASS] [--loader ADDR]", "Sum class memory by section", run_footprint, CW_SUBJECT_CLASS},
	{0},
};

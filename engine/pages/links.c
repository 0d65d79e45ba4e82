#include "pages/links.h"

#include "analyses/values/preview.h"
#include "analyses/whatis/whatis.h"
#include "base/limits.h"

struct cw_selection cw_object_selection(const struct cw_object *object)
{
	return (struct cw_selection){object->addr, object->span, .object = object->addr, .class = object->class->addr};
}

struct cw_selection cw_class_selection(const struct cw_page *page, const struct cw_class *class)
{
	return (struct cw_selection){class->addr, page->session->dump->word_size, .class = class->addr,
				     .target = class->class_object};
}

void cw_row_link_object(struct cw_row *row, uint64_t addr)
{
	if (!addr)
		return;
	cw_row_link(row, "object 0x%" PRIx64, addr);
	if (row->page->reader.is_skimming)
		return;

	struct cw_object object;
	if (row->selection.addr)
		row->selection.target = addr;
	else if (cw_object_at(row->page->session->model, addr, &object, CW_IGNORE_FAULT))
		row->selection = cw_object_selection(&object);
	else
		row->selection = (struct cw_selection){.addr = addr, .length = 1};
}

void cw_row_link_class(struct cw_row *row, const struct cw_class *class)
{
	if (!class)
		return;

	cw_row_link(row, "class 0x%" PRIx64, class->addr);
	if (!row->selection.addr)
		row->selection = cw_class_selection(row->page, class);
}

void cw_row_link_address(struct cw_row *row, uint64_t addr, const struct cw_type *type)
{
	if (!addr)
		return;

	/* Anything else is better shown as part of whatever holds it. */
	bool is_structure = type && type->kind == CW_TYPE_STRUCT && cw_type_complete(type)->size;
	if (is_structure)
		cw_row_link(row, "print %s", cw_typed_address(row->arena, type, addr));
	else
		cw_row_link(row, "go 0x%" PRIx64, addr);

	if (row->selection.addr)
		row->selection.target = addr;
	else
		row->selection = (struct cw_selection){.addr = addr, .length = type && type->size ? type->size : 1};
}

const char *cw_typed_address(struct cw_arena *arena, const struct cw_type *type, uint64_t addr)
{
	const struct cw_type *named = type;
	while (named->target)
		named = named->target;

	/* The VM's own table wins a name, and knows only some of the members. */
	const struct cw_type *rival = cw_types_find(type->types, named->name);
	bool is_hidden = named->origin == CW_ORIGIN_DWARF && rival && rival != named;
	const char *cast = cw_arena_format(arena, "(%s%s *)0x%" PRIx64, is_hidden ? "dwarf:" : "", type->name, addr);

	/* `print` joins its words again, so spaces need no quotes. */
	bool would_be_misread = strpbrk(cast, "\"'\\") || strstr(cast, " --");
	return would_be_misread ? cw_quoted(arena, cast) : cast;
}

/* Adds a blank in place of a cell that the reader will not look at. */
static bool is_skipped(struct cw_row *row)
{
	if (cw_row_wants_cell(row))
		return false;
	cw_row_text(row, CW_ROLE_PLAIN, "");
	return true;
}

void cw_row_target(struct cw_row *row, uint64_t addr)
{
	if (is_skipped(row))
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_whatis_briefly(&row->page->session->runtime, addr, row->page->reader.deferral, &text);
	cw_row_text(row, CW_ROLE_DIM, text.bytes);
}

void cw_row_whereabouts(struct cw_row *row, uint64_t addr)
{
	if (is_skipped(row))
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_whatis_whereabouts(&row->page->session->runtime, addr, row->page->reader.deferral, &text);
	cw_row_text(row, CW_ROLE_PLAIN, text.bytes);
}

/* As Java counts them: a sequence of four bytes is two characters. */
static size_t count_characters(const char *text)
{
	size_t count = 0;
	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		bool is_continuation = (*at & 0xc0) == 0x80;
		if (!is_continuation)
			count += *at >= 0xf0 ? 2 : 1;
	}
	return count;
}

void cw_row_copied_text(struct cw_row *row, enum cw_role role, const char *text)
{
	if (count_characters(text) == CW_LIMIT_NAME_BYTES)
		cw_page_warn_partial(row->page, "a text is cut at the limit of %d characters; `string` gives all of it",
				     CW_LIMIT_NAME_BYTES);
	cw_row_text(row, role, text);
}

void cw_row_loader(struct cw_row *row, const struct cw_loader *loader)
{
	if (loader->role != CW_LOADER_OTHER) {
		cw_row_printf(row, CW_ROLE_NAME, "%s loader", cw_loader_role_name(loader->role));
		return;
	}

	struct cw_model *model = row->page->session->model;
	struct cw_object object;
	struct cw_fault fault = {0};
	bool is_read = loader->object && cw_object_at(model, loader->object, &object, &fault);

	/* The object of a loader that is about to be unloaded may be gone already, and that looks corrupt. */
	if (cw_failed(&fault) && fault.kind != CW_FAULT_CORRUPT && !loader->is_dead && cw_model_is_memory(model))
		cw_page_warn_partial(row->page, "a loader's class cannot be read: %s", cw_fault_words(&fault).text);

	const char *name = is_read ? cw_short_class_name(object.class->name) : "loader";
	cw_row_printf(row, CW_ROLE_NAME, "%s #%" PRIu32 "%s", name, loader->index, loader->is_dead ? ", dead" : "");
}

void cw_row_java_value(struct cw_row *row, enum cw_role role, char descriptor, uint64_t value)
{
	if (is_skipped(row))
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_java_value_text(descriptor, value, &text);
	cw_row_text(row, role, text.bytes);
}

static void add_preview_cell(struct cw_row *row, enum cw_preview kind, const struct cw_text *text,
			     const struct cw_fault *fault)
{
	static const enum cw_role roles[] = {
		[CW_PREVIEW_NULL] = CW_ROLE_NULL,	 [CW_PREVIEW_STRING] = CW_ROLE_STRING,
		[CW_PREVIEW_NUMBER] = CW_ROLE_NUMBER,	 [CW_PREVIEW_OBJECT] = CW_ROLE_TYPE,
		[CW_PREVIEW_UNREADABLE] = CW_ROLE_FAULT,
	};
	cw_row_text(row, roles[kind], cw_text_string(text));
	if (fault->kind == CW_FAULT_TRUNCATED)
		cw_page_add_fault(row->page, fault);
}

struct cw_fault cw_row_preview(struct cw_row *row, uint64_t object)
{
	if (is_skipped(row))
		return (struct cw_fault){0};

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	enum cw_preview kind = cw_object_preview(row->page->session->model, object, &text, &fault);
	add_preview_cell(row, kind, &text, &fault);
	return fault;
}

struct cw_fault cw_row_glance(struct cw_row *row, const struct cw_object *object)
{
	if (is_skipped(row))
		return (struct cw_fault){0};

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	struct cw_fault fault = {0};
	enum cw_preview kind = cw_object_glance(row->page->session->model, object, &text, &fault);
	add_preview_cell(row, kind, &text, &fault);
	return fault;
}

struct cw_fault cw_row_glance_at(struct cw_row *row, uint64_t object)
{
	if (is_skipped(row))
		return (struct cw_fault){0};

	struct cw_object found;
	if (cw_object_at(row->page->session->model, object, &found, CW_IGNORE_FAULT))
		return cw_row_glance(row, &found);
	return cw_row_preview(row, object);
}

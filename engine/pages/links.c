#include "pages/links.h"

#include <inttypes.h>

#include "analyses/values/preview.h"
#include "analyses/whatis/whatis.h"
#include "base/limits.h"

static void select_if_empty(struct cw_row *row, struct cw_selection selection)
{
	if (!row->selection.addr)
		row->selection = selection;
}

void cw_row_link_object(struct cw_row *row, uint64_t addr)
{
	if (!addr)
		return;
	cw_row_link(row, "object 0x%" PRIx64, addr);
	if (row->selection.addr) {
		row->selection.target = addr;
		return;
	}
	struct cw_object object;
	row->selection = (struct cw_selection){.addr = addr, .length = 1};
	if (cw_object_at(row->page->session->model, addr, &object, &(struct cw_fault){0}))
		row->selection = (struct cw_selection){object.addr, object.span, object.addr, object.class->addr};
}

void cw_row_link_class(struct cw_row *row, const struct cw_class *class)
{
	if (!class)
		return;
	cw_row_link(row, "class 0x%" PRIx64, class->addr);
	select_if_empty(row, (struct cw_selection){.addr = class->addr,
						   .length = row->page->session->dump->word_size,
						   .class = class->addr,
						   .target = class->class_object});
}

void cw_row_link_address(struct cw_row *row, uint64_t addr, const struct cw_type *type)
{
	if (!addr)
		return;
	/* Anything else is better shown as part of whatever holds it. */
	if (type && type->kind == CW_TYPE_STRUCT && cw_type_complete(type)->size)
		cw_row_link(row, "print %s", cw_typed_address(row->arena, type, addr));
	else
		cw_row_link(row, "go 0x%" PRIx64, addr);
	if (row->selection.addr)
		row->selection.target = addr;
	select_if_empty(row, (struct cw_selection){.addr = addr, .length = type && type->size ? type->size : 1});
}

const char *cw_typed_address(struct cw_arena *arena, const struct cw_type *type, uint64_t addr)
{
	/* The VM's own table wins a name, and knows only some of the members. */
	const struct cw_type *named = type;
	while (named->target)
		named = named->target;
	const struct cw_type *rival = cw_types_find(type->types, named->name);
	bool is_hidden = named->origin == CW_ORIGIN_DWARF && rival && rival != named;
	const char *cast = cw_arena_format(arena, "(%s%s *)0x%" PRIx64, is_hidden ? "dwarf:" : "", type->name, addr);
	return strpbrk(cast, "\"'\\") || strstr(cast, " --") ? cw_quoted(arena, cast) : cast;
}

void cw_row_target(struct cw_row *row, uint64_t addr)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_whatis_briefly(&row->page->session->runtime, addr, row->page->reader.deferral, &text);
	cw_row_text(row, CW_ROLE_DIM, text.bytes);
}

void cw_row_whereabouts(struct cw_row *row, uint64_t addr)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_whatis_whereabouts(&row->page->session->runtime, addr, row->page->reader.deferral, &text);
	cw_row_text(row, CW_ROLE_PLAIN, text.bytes);
}

void cw_row_copied_text(struct cw_row *row, enum cw_role role, const char *text)
{
	/* As Java counts them: four bytes are two characters. */
	size_t characters = 0;
	for (const uint8_t *at = (const uint8_t *)text; *at; at++)
		characters += ((*at & 0xc0) != 0x80) + (*at >= 0xf0);
	if (characters == CW_LIMIT_NAME_BYTES)
		cw_page_warn_partial(row->page, "a text is cut at the limit of %d characters; `string` gives all of it",
				     CW_LIMIT_NAME_BYTES);
	cw_row_text(row, role, text);
}

void cw_row_loader(struct cw_row *row, const struct cw_loader *loader)
{
	const struct cw_class *class = cw_object_class(row->page->session->model, loader->object);
	if (loader->role)
		cw_row_printf(row, CW_ROLE_NAME, "%s loader", cw_loader_role_name(loader->role));
	else
		cw_row_printf(row, CW_ROLE_NAME, "%s #%" PRIu32 "%s",
			      class ? cw_short_class_name(class->name) : "loader", loader->index,
			      loader->is_dead ? ", dead" : "");
}

struct cw_fault cw_row_preview(struct cw_row *row, uint64_t object)
{
	static const enum cw_role roles[] = {
		[CW_PREVIEW_NULL] = CW_ROLE_NULL,	 [CW_PREVIEW_STRING] = CW_ROLE_STRING,
		[CW_PREVIEW_NUMBER] = CW_ROLE_NUMBER,	 [CW_PREVIEW_OBJECT] = CW_ROLE_TYPE,
		[CW_PREVIEW_UNREADABLE] = CW_ROLE_FAULT,
	};
	struct cw_text text = {0};
	struct cw_fault fault = {0};
	enum cw_preview kind = cw_object_preview(row->page->session->model, object, &text, &fault);
	cw_row_text(row, roles[kind], cw_text_string(&text));
	cw_text_deinit(&text);
	if (fault.kind == CW_FAULT_TRUNCATED)
		cw_page_add_fault(row->page, &fault);
	return fault;
}

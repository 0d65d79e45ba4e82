#include "pages/retention/holders.h"

const char *cw_root_words(struct cw_row *row, const struct cw_root *root)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_root_describe(row->page->session->model, root, &text);
	return cw_arena_copy(row->arena, cw_text_string(&text));
}

void cw_row_link_root(struct cw_row *row, const struct cw_root *root)
{
	if (root->thread)
		cw_row_link(row, "slots 0x%" PRIx64 " --at 0x%" PRIx64, root->thread, root->slot);
	else
		cw_row_link_address(row, root->slot, NULL);
	row->selection = (struct cw_selection){root->slot, row->page->session->dump->word_size, .target = root->target};
}

void cw_row_edge(struct cw_row *row, const struct cw_edge *edge)
{
	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	cw_edge_name(edge, &text);
	if (edge->strength != CW_STRONG)
		cw_text_printf(&text, " (%s)", cw_strength_name(edge->strength));
	cw_row_text(row, CW_ROLE_NAME, text.bytes);
}

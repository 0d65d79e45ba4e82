#include "analyses/graph/top_level.h"

#include "analyses/graph/kept_answer.h"
#include "base/scope.h"

enum { MOST_CHILDREN = 20000 };

static const char kept_name[] = "top-dominators";

const struct cw_top_level *cw_load_top_level(struct cw_model *model, struct cw_arena *arena, struct cw_job *job)
{
	CW_SCOPED(cw_kept_answer_deinit) struct cw_kept_answer answer = {0};
	if (!cw_load_answer(model, kept_name, &answer, job))
		return NULL;

	struct cw_top_level *top = cw_arena_alloc(arena, 1, sizeof *top);
	top->retained = cw_take_word(&answer);
	top->wholeness = cw_take_wholeness(&answer, model, arena);
	top->left_out = cw_take_word(&answer);
	top->count = cw_take_word(&answer);
	top->children = cw_arena_alloc(arena, top->count, sizeof *top->children);
	for (size_t i = 0; i < top->count; i++) {
		top->children[i].addr = cw_take_word(&answer);
		top->children[i].retained = cw_take_word(&answer);
	}
	return top;
}

void cw_keep_top_level(const struct cw_dominators *tree, const struct cw_children *children, struct cw_job *job)
{
	if (!cw_graph_is_costly(tree->numbering->inventory, tree->edges))
		return;

	CW_SCOPED(cw_kept_answer_deinit) struct cw_kept_answer answer = {0};
	cw_put_word(&answer, cw_node_retains(tree, 0));
	cw_put_wholeness(&answer, &tree->wholeness);

	size_t count = CW_MIN(children->count, MOST_CHILDREN);
	cw_put_word(&answer, children->count - count);
	cw_put_word(&answer, count);
	for (size_t i = 0; i < count; i++) {
		cw_put_word(&answer, cw_address_of(tree->numbering, children->numbers[i]));
		cw_put_word(&answer, cw_node_retains(tree, tree->node_of[children->numbers[i]]));
	}
	cw_keep_answer(tree->edges->model, kept_name, &answer, job);
}

#include "analyses/graph/kept_leaks.h"

#include "analyses/graph/kept_answer.h"
#include "base/scope.h"

static const char kept_name[] = "leaks";

bool cw_load_leaks(struct cw_model *model, struct cw_leaks *leaks, struct cw_job *job)
{
	CW_SCOPED(cw_kept_answer_deinit) struct cw_kept_answer answer = {0};
	if (!cw_load_answer(model, kept_name, &answer, job))
		return false;

	leaks->total = cw_take_word(&answer);
	leaks->wholeness = cw_take_wholeness(&answer, model, &leaks->arena);
	for (uint64_t left = cw_take_word(&answer); left; left--) {
		struct cw_suspect suspect = {0};
		suspect.retained = cw_take_word(&answer);
		suspect.addr = cw_take_word(&answer);
		suspect.instances = cw_take_word(&answer);
		suspect.entries = cw_take_word(&answer);
		suspect.held_by = cw_take_text(&answer, &leaks->arena);
		suspect.name = cw_take_text(&answer, &leaks->arena);
		suspect.contents = cw_take_text(&answer, &leaks->arena);
		suspect.also_held_by = cw_take_text(&answer, &leaks->arena);

		suspect.class = cw_object_class(model, suspect.addr);
		if (suspect.class)
			CW_PUSH(&leaks->list, suspect);
	}
	return true;
}

void cw_keep_leaks(const struct cw_edges *edges, const struct cw_leaks *leaks, struct cw_job *job)
{
	if (!cw_graph_is_costly(leaks->wholeness->inventory, edges))
		return;

	CW_SCOPED(cw_kept_answer_deinit) struct cw_kept_answer answer = {0};
	cw_put_word(&answer, leaks->total);
	cw_put_wholeness(&answer, leaks->wholeness);
	cw_put_word(&answer, leaks->list.count);
	CW_EACH (suspect, &leaks->list) {
		cw_put_word(&answer, suspect->retained);
		cw_put_word(&answer, suspect->addr);
		cw_put_word(&answer, suspect->instances);
		cw_put_word(&answer, suspect->entries);
		cw_put_text(&answer, suspect->held_by);
		cw_put_text(&answer, suspect->name);
		cw_put_text(&answer, suspect->contents);
		cw_put_text(&answer, suspect->also_held_by);
	}
	cw_keep_answer(edges->model, kept_name, &answer, job);
}

#include "browser/explainer.h"

#include "base/scope.h"
#include "browser/state.h"

static void build_indexes(struct task *task)
{
	cw_whatis_prepare(task->browser->runtime, &task->job, NULL);
}

void explainer_prepare(struct browser *browser)
{
	static const struct task_kind indexing = {.run = build_indexes};
	tasks_start(&browser->tasks, &indexing, cw_alloc(1, sizeof(struct task)));
}

void explainer_describe(struct browser *browser, uint64_t addr, struct cw_text *text)
{
	if (!cw_whatis_briefly(browser->runtime, addr, &browser->unexplained, text))
		cw_text_add(text, cw_model_is_memory(browser->session->model) ? "unmapped" : "no object");
}

struct explain_task {
	struct task task;
	uint64_t addr;
};

/* The answer is thrown away: what counts is that all it needed is loaded afterwards. */
static void explain(struct task *task)
{
	CW_SCOPED(cw_places_deinit) struct cw_places chain = {0};
	cw_whatis(task->browser->runtime, ((struct explain_task *)task)->addr, NULL, &chain);
}

void explainer_catch_up(struct browser *browser)
{
	static const struct task_kind explaining = {.run = explain};

	uint64_t addr = browser->unexplained.addr;
	browser->unexplained.addr = 0;
	/* One at a time will do: its end brings another drawing, which misses again whatever is still lacking. */
	if (!addr || tasks_include(&browser->tasks, &explaining))
		return;

	struct explain_task *task = cw_alloc(1, sizeof *task);
	task->addr = addr;
	tasks_start(&browser->tasks, &explaining, &task->task);
}

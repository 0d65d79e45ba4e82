/* Which map is wanted, and the task that computes it. */
#include "browser/map_parts.h"
#include "session/baseline.h"

void map_pane_init(struct map_pane *pane)
{
	*pane = (struct map_pane){.wanted = {.zoom = CW_ZOOM_HEAP, .overlay = CW_OVERLAY_CLASSES, .fills_room = true}};
}

void map_pane_deinit(struct map_pane *pane)
{
	cw_map_destroy(pane->drawn);
	CW_VECTOR_DEINIT(&pane->way_down);
	CW_VECTOR_DEINIT(&pane->spots);
}

void map_pane_ask_again(struct map_pane *pane)
{
	pane->asked = (struct cw_map_view){0};
}

static bool dump_has_overlay(const struct browser *browser, enum cw_overlay overlay)
{
	if (overlay == CW_OVERLAY_GROWTH)
		return cw_session_baseline_path(browser->session);
	return cw_model_is_memory(browser->runtime->model) || !cw_overlay_needs_core(overlay);
}

size_t map_list_overlays(const struct browser *browser, enum cw_overlay overlays[CW_OVERLAY_COUNT])
{
	static const enum cw_overlay order[CW_OVERLAY_COUNT] = {
		CW_OVERLAY_CLASSES,	  CW_OVERLAY_HOLDERS,	CW_OVERLAY_GROWTH,   CW_OVERLAY_REGIONS,
		CW_OVERLAY_LIVE,	  CW_OVERLAY_OCCUPANCY, CW_OVERLAY_KIND,     CW_OVERLAY_AGE,
		CW_OVERLAY_FRAGMENTATION, CW_OVERLAY_CLASS,	CW_OVERLAY_RETAINED, CW_OVERLAY_SAVED,
	};
	size_t count = 0;
	for (size_t i = 0; i < CW_OVERLAY_COUNT; i++)
		if (dump_has_overlay(browser, order[i]))
			overlays[count++] = order[i];
	return count;
}

void map_set_overlay(struct map_pane *pane, enum cw_overlay overlay)
{
	pane->wanted.overlay = overlay;
	pane->picked = CW_MARK_NOTHING;
	pane->is_on_legend = false;
}

void map_pane_next_overlay(struct browser *browser, int step)
{
	enum cw_overlay overlays[CW_OVERLAY_COUNT];
	size_t count = map_list_overlays(browser, overlays);
	for (size_t i = 0; i < count; i++) {
		if (overlays[i] == browser->map.wanted.overlay) {
			map_set_overlay(&browser->map, overlays[(i + count + step) % count]);
			return;
		}
	}
}

struct map_task {
	struct task task;
	struct cw_map_view view;
	struct cw_map *map;
};

static void compute_map(struct task *task)
{
	struct map_task *self = (struct map_task *)task;
	if (self->view.overlay == CW_OVERLAY_GROWTH) {
		self->view.comparison = cw_session_comparison(task->browser->session, &task->job, &task->error);
		if (!self->view.comparison)
			return;
	}
	self->map = cw_map_draw(task->browser->runtime, self->view, &task->job, &task->error);
}

static void deliver_map(struct browser *browser, struct task *task)
{
	struct map_task *self = (struct map_task *)task;
	struct map_pane *pane = &browser->map;
	if (!self->map) {
		status_tell_error(&browser->status, &task->error);
		return;
	}

	/* How many steps there are to single words depends on the pane's size, which may change. */
	if (self->map->is_closest && pane->wanted.zoom >= self->view.zoom) {
		pane->wanted.zoom = CW_ZOOM_WORDS;
		pane->asked.zoom = CW_ZOOM_WORDS;
	}

	cw_map_destroy(pane->drawn);
	pane->drawn = self->map;
	pane->drawn_for = self->view.overlay;
	self->map = NULL;
}

static void deinit_map_task(struct task *task)
{
	cw_map_destroy(((struct map_task *)task)->map);
}

static const struct task_kind computing = {.run = compute_map, .deliver = deliver_map, .deinit = deinit_map_task};

bool map_is_coming(const struct browser *browser)
{
	return tasks_include(&browser->tasks, &computing);
}

static bool needs_new_map(const struct map_pane *pane)
{
	const struct cw_map_view *wanted = &pane->wanted, *asked = &pane->asked;
	bool cursor_has_left = wanted->zoom > CW_ZOOM_HEAP && pane->drawn && pane->cursor != asked->focus &&
			       !cw_map_cell_at(pane->drawn, pane->cursor);
	bool has_new_shape = wanted->zoom != asked->zoom || wanted->region != asked->region ||
			     wanted->columns != asked->columns || wanted->rows != asked->rows;
	bool has_new_subject = (wanted->overlay == CW_OVERLAY_CLASS && wanted->class != asked->class) ||
			       (wanted->overlay == CW_OVERLAY_RETAINED && wanted->holder != asked->holder);
	return cursor_has_left || has_new_shape || has_new_subject || wanted->overlay != asked->overlay;
}

void map_ask(struct browser *browser)
{
	struct map_pane *pane = &browser->map;
	if (!needs_new_map(pane))
		return;

	/* One at a time. A user who is only passing an overlay does not wait for what it rests on. */
	if (map_is_coming(browser)) {
		if (pane->wanted.overlay != pane->asked.overlay) {
			tasks_supersede(&browser->tasks, &computing);
			map_pane_ask_again(pane);
		}
		return;
	}
	pane->wanted.focus = pane->cursor;
	pane->asked = pane->wanted;

	struct map_task *task = cw_alloc(1, sizeof *task);
	task->view = pane->wanted;
	tasks_start(&browser->tasks, &computing, &task->task);
}

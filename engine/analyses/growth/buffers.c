/* Growth in the direct buffers that are still reachable. A dead one keeps its memory only until the next collection. */
#include "analyses/growth/views.h"
#include "analyses/holders/holders.h"
#include "base/scope.h"
#include "model/inspector.h"

typedef CW_VECTOR(struct buffer { uint64_t addr, size; }) buffer_list;

/* A slice borrows its memory, a mapped buffer has a file's, and one with no cleaner has what native code gave it. */
static bool owns_memory(struct cw_inspector *inspector, uint64_t buffer)
{
	uint64_t cleaner = cw_inspect(inspector, buffer, "cleaner");
	if (!cleaner || cw_inspect(inspector, buffer, "att") || cw_inspect(inspector, buffer, "fd"))
		return false;

	/* A cleaner that has run links to itself (Cleaner.remove). */
	return cw_inspect_or(inspector, cleaner, "next", 0) != cleaner;
}

static bool find_buffers(struct cw_growth_work *work, enum cw_side side, const struct cw_dominators *tree,
			 buffer_list *found)
{
	struct cw_model *model = work->comparison->models[side];
	const struct cw_class *class = cw_class_named(model, "java.nio.DirectByteBuffer");
	if (!class || !tree->live[class->index].count)
		return true;
	struct cw_instances *instances =
		cw_instances_create(tree->numbering->inventory, &class, 1, work->job, work->error);
	if (!instances)
		return false;

	struct cw_inspector inspector = cw_inspector_for(model);
	bool has_room = true;
	for (uint64_t i = 0; i < cw_instances_count(instances) && has_room && !cw_job_cancelled(work->job); i++) {
		uint64_t addr = cw_instances_get(instances, i).addr;
		if (cw_node_is_live(tree, cw_node_at(tree, addr)) && owns_memory(&inspector, addr))
			has_room = CW_TRY_PUSH(
				found, (struct buffer){addr, (uint32_t)cw_inspect(&inspector, addr, "capacity")});
	}

	cw_damage_note(&work->growth->damage[side], "direct buffer", &inspector.fault);
	cw_instances_destroy(instances);
	return has_room || cw_error_no_memory(work->error, "the list of direct buffers");
}

static bool name_holder(struct cw_growth_work *work, struct cw_growth_row *row, const buffer_list *buffers)
{
	CW_SCOPED(cw_scoped_namer)
	struct cw_namer *namer = cw_namer_create(work->comparison->models[CW_AFTER], work->job, work->error);
	if (!namer)
		return false;

	CW_SCOPED(cw_holder_tally_deinit) struct cw_holder_tally tally = {0};
	CW_EACH (buffer, buffers)
		cw_holder_tally_add(&tally, namer, buffer->addr, buffer->size);
	cw_name_main_holder(work, row, &tally, cw_size_of_change(row->amount));

	if (row->holder) {
		row->addr = cw_named_object(namer, row->addr);
		row->detail = cw_arena_format(&work->growth->arena, "held by %s", row->holder);
	}
	return true;
}

bool cw_compare_buffers(struct cw_growth_work *work)
{
	enum { WORTH_NAMING = 1 << 20 };
	const struct cw_dominators *trees[CW_SIDES];
	if (!cw_growth_trees(work, trees))
		return false;

	struct cw_growth_row *row = cw_growth_row_named(work, "live direct buffers");
	row->counted = "buffers";
	row->is_aside = cw_are_both_cores(work->comparison);

	CW_SCOPED_MEMORY buffer_list buffers = {0};
	CW_EACH_SIDE (side) {
		buffers.count = 0;
		if (!find_buffers(work, side, trees[side], &buffers))
			return false;

		row->count[side] = buffers.count;
		CW_EACH (buffer, &buffers)
			row->amount[side] += buffer->size;
		if (!row->is_aside)
			work->growth->total[side] = row->amount[side];
	}

	row->addr = buffers.count ? buffers.items[0].addr : 0;
	return cw_change(row->amount) < WORTH_NAMING || name_holder(work, row, &buffers);
}

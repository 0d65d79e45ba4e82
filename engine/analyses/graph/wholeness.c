#include "analyses/graph/wholeness.h"

#include "model/traits.h"

static const char dangling[] = "a reference in use leads here, where no object starts";

void cw_wholeness_init(struct cw_wholeness *wholeness, const struct cw_inventory *inventory,
		       const struct cw_edges *edges)
{
	*wholeness = (struct cw_wholeness){.inventory = inventory};
	cw_damage_merge(&wholeness->damage, &inventory->damage);
	cw_damage_merge(&wholeness->damage, &edges->damage);
}

void cw_wholeness_deinit(struct cw_wholeness *wholeness)
{
	cw_damage_deinit(&wholeness->damage);
}

bool cw_graph_is_whole(const struct cw_wholeness *wholeness)
{
	return !wholeness->damage.count && !wholeness->inventory->unreliable;
}

void cw_wholeness_note_dangling(struct cw_wholeness *wholeness, const struct cw_target *target,
				enum cw_strength strength)
{
	/* A weak reference may lead to what a collector has freed already, and a conservative slot anywhere at all. */
	if (!cw_keeps_alive(strength) || target->is_possible)
		return;
	if (!cw_model_may_omit(wholeness->inventory->model, target->addr))
		cw_wholeness_note_fault(wholeness, &(struct cw_fault){CW_FAULT_CORRUPT, target->addr, dangling});
}

bool cw_is_dangling_report(const struct cw_damage *report)
{
	return report->fault.what == dangling;
}

void cw_wholeness_note_fault(struct cw_wholeness *wholeness, const struct cw_fault *fault)
{
	cw_damage_note(&wholeness->damage, "references", fault);
}

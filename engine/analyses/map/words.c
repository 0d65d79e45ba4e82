/* A cell in words. */
#include <inttypes.h>

#include "analyses/map/map.h"
#include "analyses/whatis/places.h"
#include "base/shares.h"

static void add_place(const struct cw_map *map, const struct cw_map_cell *cell, struct cw_text *text)
{
	cw_text_printf(text, "0x%" PRIx64 ", %s", cell->low, cw_figure_bytes(cell->high - cell->low).text);
	const struct cw_region *region = cell->region;
	if (cell->mark >= CW_MARK_USE && cell->mark < CW_MARK_AGE) {
		cw_text_printf(text, ": %s", cw_use_name(cell->mark - CW_MARK_USE));
		return;
	}
	if (!region || region->space == CW_SPACE_FLAT)
		return;

	cw_text_printf(text, map->is_grid ? " %s region" : " of %s", cw_space_name(region->space));
	if (region->age >= 0 && region->space != CW_SPACE_FREE)
		cw_text_printf(text, ", age %d", region->age);
}

/* What the overlay calls the bytes that it picks out, or NULL. */
static const char *chosen_word(const struct cw_map *map)
{
	switch (map->view.overlay) {
	case CW_OVERLAY_LIVE:
	case CW_OVERLAY_REGIONS:
		if (!map->wholeness)
			return NULL;
		return map->is_partial ? "reached" : "live";
	case CW_OVERLAY_RETAINED:
		return "retained";
	case CW_OVERLAY_CLASS:
		return map->view.class ? cw_short_class_name(map->view.class->name) : NULL;
	default:
		return NULL;
	}
}

static void describe_object(const struct cw_map *map, const struct cw_map_object *object, struct cw_text *text)
{
	cw_text_printf(text, "0x%" PRIx64 ", %s: %s", object->low, cw_figure_bytes(object->high - object->low).text,
		       cw_short_class_name(object->class->name));
	if (map->groups && map->groups->numbering)
		cw_text_printf(text, "; %s", map->groups->list[object->mark - CW_MARK_GROUP].name);
	else if (chosen_word(map) && map->view.overlay != CW_OVERLAY_CLASS)
		cw_text_printf(text, "; %s%s", object->mark == CW_MARK_UNMATCHED ? "not " : "", chosen_word(map));
}

void cw_map_describe_cell(const struct cw_map *map, const struct cw_map_cell *cell, struct cw_text *text)
{
	const struct cw_map_object *object = cw_map_object_at(map, cell->low);
	if (object) {
		describe_object(map, object, text);
		return;
	}

	uint64_t size = cell->high - cell->low;
	add_place(map, cell, text);
	if (cell->mark == CW_MARK_DAMAGED || cell->mark == CW_MARK_MISSING)
		cw_text_add(text, cell->mark == CW_MARK_DAMAGED ? ", damaged" : ", not all in the dump");
	if (cw_map_holds_only_elements(cell))
		cw_text_add(text, ": elements of a large array");
	if (!cell->object_bytes)
		return;

	cw_text_printf(text, ": %s full", cw_figure_share(cell->object_bytes, size).text);
	if (chosen_word(map))
		cw_text_printf(text, ", %s %s", cw_figure_share(cell->chosen_bytes, size).text, chosen_word(map));

	unsigned group = cell->mark - CW_MARK_GROUP;
	if (map->groups && map->groups->numbering && group < CW_GROUP_COUNT)
		cw_text_printf(text, ", %s %s", cw_figure_share(cell->group_bytes[group], size).text,
			       map->groups->list[group].name);

	if (cell->main_class)
		cw_text_printf(text, "%s %s %s", map->groups && !map->groups->numbering ? "," : ";",
			       cw_figure_share(cell->main_bytes, size).text,
			       cw_short_class_name(cell->main_class->name));
	if (cell->objects > 1)
		cw_text_printf(text, "; %s objects", cw_figure_count(cell->objects).text);
}

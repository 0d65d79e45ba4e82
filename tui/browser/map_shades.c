/* How cells look. In colour, paler means less. */
#include "browser/colours.h"
#include "browser/map_parts.h"

static struct paint paint_for(const struct cw_map *map, enum cw_mark mark, unsigned role, unsigned least_fade)
{
	if (mark == CW_MARK_NOTHING)
		return (struct paint){0};
	if (mark == CW_MARK_EMPTY || mark == CW_MARK_SPACE + CW_SPACE_FREE)
		return (struct paint){role, FAINTEST};
	if (mark >= CW_MARK_LEVEL && mark < CW_MARK_START)
		return (struct paint){role, CW_MARK_START - 1 - mark};

	/* Uses share roles, since letters tell them apart. Behind an overlay on the heap, they step back. */
	if (mark > CW_MARK_USE && mark < CW_MARK_AGE)
		return (struct paint){ROLE_HUE + (mark - CW_MARK_USE - 1) % HUE_COUNT,
				      map->shows_only_uses ? least_fade : 2};

	/* It must not pass for a group. */
	if (map->groups && mark == CW_MARK_SPACE + CW_SPACE_LARGE)
		return (struct paint){role, 2};

	bool is_of_no_interest =
		mark == CW_MARK_USE || (mark >= CW_MARK_GROUP + CW_NAMED_GROUPS && mark <= CW_MARK_UNMATCHED);
	return (struct paint){role, least_fade + is_of_no_interest};
}

void map_mix_shades(const struct browser *browser, struct shades *shades)
{
	shades->picked = map_picked_key(&browser->map);
	shades->has_colour = browser_can_paint(browser);
	for (enum cw_mark mark = 0; mark < CW_MARK_COUNT; mark++) {
		struct cw_mark_look look = cw_mark_look(mark);
		unsigned role = role_named(look.role);
		shades->marks[mark] = (struct shade){
			.paint = paint_for(browser->map.drawn, mark, role,
					   theme_fade_for_areas(&browser->settings.theme)),
			.glyph = canvas_pick(&browser->canvas, look.glyph, look.ascii),
			.role = role,
			.keeps_glyph = mark == CW_MARK_MISSING || mark == CW_MARK_DAMAGED,
		};
	}
}

static struct shade passed_over(const struct shades *shades, enum cw_mark mark)
{
	struct shade own = shades->marks[mark], grey = shades->marks[CW_MARK_UNMATCHED];
	bool is_blank = mark == CW_MARK_NOTHING || mark == CW_MARK_EMPTY || mark == CW_MARK_SPACE + CW_SPACE_FREE;
	return is_blank || own.keeps_glyph ? own : grey;
}

struct shade map_cell_shade(const struct shades *shades, const struct cw_map_cell *cell)
{
	struct shade shade = shades->marks[cell->mark];
	double fullness = (double)cell->object_bytes / (double)(cell->high - cell->low);
	if (!shades->picked) {
		if (cell->group_bytes && cell->object_bytes)
			shade.paint.fade = CW_MIN(shade.paint.fade + (fullness < 0.6) + (fullness < 0.2), 2);
		return shade;
	}

	double share = cw_map_share_of(cell, shades->picked);
	if (share <= 0 || shade.keeps_glyph)
		return passed_over(shades, cell->mark);
	if (!shades->picked->group)
		return shade;

	/* It shows wherever it has a byte, and not only where it has the most. */
	unsigned fade = (share * fullness < 0.5) + (share * fullness < 0.15);
	shade = shades->marks[shades->picked->first];
	shade.paint.fade =
		shades->picked->first < CW_MARK_GROUP + CW_NAMED_GROUPS ? CW_MIN(shade.paint.fade + fade, 2) : 0;
	shade.glyph = shades->marks[CW_MARK_START - 1 - fade].glyph;
	return shade;
}

struct shade map_object_shade(const struct shades *shades, enum cw_mark mark)
{
	bool is_another_group = shades->picked && shades->picked->group && shades->picked->first != mark;
	return is_another_group ? passed_over(shades, mark) : shades->marks[mark];
}

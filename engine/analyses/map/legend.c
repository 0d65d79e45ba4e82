/* How marks look, and what they mean. */
#include "analyses/map/drawing.h"
#include "analyses/whatis/places.h"
#include "base/shares.h"
#include "base/svg.h"

const char *cw_overlay_name(enum cw_overlay overlay)
{
	static const char *const names[CW_OVERLAY_COUNT] = {
		[CW_OVERLAY_OCCUPANCY] = "occupancy",
		[CW_OVERLAY_KIND] = "kind",
		[CW_OVERLAY_AGE] = "age",
		[CW_OVERLAY_FRAGMENTATION] = "fragmentation",
		[CW_OVERLAY_CLASS] = "class",
		[CW_OVERLAY_LIVE] = "live",
		[CW_OVERLAY_RETAINED] = "retained",
		[CW_OVERLAY_SAVED] = "saved",
		[CW_OVERLAY_CLASSES] = "classes",
		[CW_OVERLAY_HOLDERS] = "holders",
		[CW_OVERLAY_GROWTH] = "growth",
		[CW_OVERLAY_REGIONS] = "regions",
	};
	return names[overlay];
}

static bool is_level(enum cw_mark mark)
{
	return mark >= CW_MARK_LEVEL && mark < CW_MARK_LEVEL + CW_MAP_LEVELS;
}

static bool is_age(enum cw_mark mark)
{
	return mark >= CW_MARK_AGE && mark < CW_MARK_AGE + CW_MAP_AGES;
}

static bool is_group(enum cw_mark mark)
{
	return mark >= CW_MARK_GROUP && mark < CW_MARK_GROUP + CW_GROUP_COUNT;
}

static struct cw_mark_look group_look(unsigned group)
{
	static const char *const digits[CW_NAMED_GROUPS] = {"1", "2", "3", "4", "5", "6", "7", "8", "9"};
	static const char *const roles[CW_NAMED_GROUPS] = {"map.hue1", "map.hue2", "map.hue3", "map.hue4", "map.hue5",
							   "map.hue6", "map.hue7", "map.hue8", "map.hue9"};
	if (group == CW_OTHER_GROUP)
		return (struct cw_mark_look){"+", "+", "map.other", CW_SVG_GREY};
	if (group == CW_DEAD_GROUP)
		return (struct cw_mark_look){"-", "-", "map.empty", "#c9d1d6"};
	return (struct cw_mark_look){digits[group], digits[group], roles[group], cw_svg_hue(group)};
}

static struct cw_mark_look age_look(unsigned age)
{
	static const char *const digits[CW_MAP_AGES] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
	if (age == 0)
		return (struct cw_mark_look){digits[age], digits[age], "map.young", "#009e73"};
	return (struct cw_mark_look){digits[age], digits[age], "map.survivor", "#e69f00"};
}

struct cw_mark_look cw_mark_look(enum cw_mark mark)
{
	static const struct cw_mark_look looks[CW_MARK_COUNT] = {
		[CW_MARK_NOTHING] = {" ", " ", "map.empty", "#ffffff"},
		[CW_MARK_EMPTY] = {"·", ".", "map.empty", "#eceff1"},
		[CW_MARK_LEVEL] = {"░", ":", "map.level", "#c6dbef"},
		[CW_MARK_LEVEL + 1] = {"▒", "=", "map.level", "#85b8dc"},
		[CW_MARK_LEVEL + 2] = {"▓", "*", "map.level", "#3f8cc4"},
		[CW_MARK_LEVEL + 3] = {"█", "#", "map.level", "#0b559f"},
		[CW_MARK_START] = {"▐", "[", "map.level", "#04264a"},

		[CW_MARK_SPACE + CW_SPACE_FREE] = {"·", ".", "map.empty", "#eceff1"},
		[CW_MARK_SPACE + CW_SPACE_EDEN] = {"e", "e", "map.young", "#009e73"},
		[CW_MARK_SPACE + CW_SPACE_SURVIVOR] = {"s", "s", "map.survivor", "#e69f00"},
		[CW_MARK_SPACE + CW_SPACE_TENURED] = {"T", "T", "map.old", "#0072b2"},
		[CW_MARK_SPACE + CW_SPACE_LARGE] = {"L", "L", "map.large", "#cc79a7"},
		[CW_MARK_SPACE + CW_SPACE_ARCHIVE] = {"A", "A", "map.classes", "#8c6d31"},
		[CW_MARK_SPACE + CW_SPACE_FLAT] = {"H", "H", "map.old", "#0072b2"},

		[CW_MARK_USE + CW_MEMORY_OTHER] = {"-", "-", "map.empty", "#cfd8dc"},
		[CW_MARK_USE + CW_MEMORY_HEAP] = {"H", "H", "map.old", "#0072b2"},
		[CW_MARK_USE + CW_MEMORY_CLASSES] = {"C", "C", "map.classes", "#8c6d31"},
		[CW_MARK_USE + CW_MEMORY_CODE] = {"J", "J", "map.large", "#cc79a7"},
		[CW_MARK_USE + CW_MEMORY_STACKS] = {"S", "S", "map.young", "#009e73"},
		[CW_MARK_USE + CW_MEMORY_DIRECT_BUFFERS] = {"B", "B", "map.level", "#56b4e9"},
		[CW_MARK_USE + CW_MEMORY_LIBRARIES] = {"m", "m", "map.survivor", "#e69f00"},
		[CW_MARK_USE + CW_MEMORY_COLLECTOR] = {"g", "g", "map.level", "#f0e442"},
		[CW_MARK_USE + CW_MEMORY_FILES] = {"f", "f", "map.classes", "#999999"},
		[CW_MARK_USE + CW_MEMORY_MALLOC] = {"a", "a", "map.large", "#7b6fb0"},

		[CW_MARK_UNMATCHED] = {"-", "-", "map.empty", "#b0bec5"},
		[CW_MARK_MISSING] = {"?", "?", "map.missing", "#555555"},
		[CW_MARK_DAMAGED] = {"X", "X", "map.damaged", "#d55e00"},
	};
	if (is_group(mark))
		return group_look(mark - CW_MARK_GROUP);
	return is_age(mark) ? age_look(mark - CW_MARK_AGE) : looks[mark];
}

static const char *meaning_of(enum cw_mark mark, const struct cw_map *map)
{
	static const struct {
		const char *level, *unmatched;
	} by_overlay[CW_OVERLAY_COUNT] = {
		[CW_OVERLAY_OCCUPANCY] = {"fuller"},
		[CW_OVERLAY_FRAGMENTATION] = {"more holes", "no holes"},
		[CW_OVERLAY_CLASS] = {"this class", "others"},
		[CW_OVERLAY_LIVE] = {"more live", "dead"},
		[CW_OVERLAY_RETAINED] = {"retained", "others"},
		[CW_OVERLAY_SAVED] = {"saved"},
		[CW_OVERLAY_REGIONS] = {"more live", "dead"},
	};
	enum cw_overlay overlay = map->view.overlay;

	if (!cw_overlay_needs_core(overlay) && mark == CW_MARK_SPACE + CW_SPACE_LARGE)
		return "elements of large arrays";

	switch (mark) {
	case CW_MARK_EMPTY:
		return "empty";
	case CW_MARK_LEVEL:
		return by_overlay[overlay].level;
	case CW_MARK_START:
		return "object start";
	case CW_MARK_AGE:
		return "age";
	case CW_MARK_UNMATCHED:
		return (overlay == CW_OVERLAY_LIVE || overlay == CW_OVERLAY_REGIONS) && map->is_partial
			       ? "not reached"
			       : by_overlay[overlay].unmatched;
	case CW_MARK_MISSING:
		return "not in the dump";
	case CW_MARK_DAMAGED:
		return "damaged";
	default:
		return mark >= CW_MARK_USE ? cw_use_name(mark - CW_MARK_USE) : cw_space_name(mark - CW_MARK_SPACE);
	}
}

/* The figures are for the whole heap, whatever part is in view. */
static void add_groups(struct cw_map *map)
{
	for (unsigned place = 0; place < CW_GROUP_COUNT; place++) {
		const struct cw_group *group = &map->groups->list[place];
		if (!group->name || (place >= CW_NAMED_GROUPS && !group->tally.count))
			continue;

		struct cw_figure bytes = cw_figure_bytes(group->tally.bytes);
		const char *figures =
			group->growth ? cw_arena_format(&map->arena, "+%s, now %s", cw_figure_bytes(group->growth).text,
							bytes.text)
				      : cw_arena_format(
						&map->arena, "%s %s", bytes.text,
						cw_figure_share(group->tally.bytes, map->inventory->total.bytes).text);
		CW_PUSH(&map->legend, (struct cw_map_key){CW_MARK_GROUP + place, 1, group->name, figures, group});
	}
}

static const char *region_figures(struct cw_map *map, enum cw_mark mark)
{
	uint64_t count = 0, size = 0, used = 0, live = 0;
	CW_EACH (cell, &map->cells) {
		if (cell->mark != mark)
			continue;
		count++;
		size += cell->high - cell->low;
		used += cell->object_bytes;
		live += cell->chosen_bytes;
	}

	const char *figures = cw_arena_format(&map->arena, "%s, %s region%s", cw_figure_bytes(size).text,
					      cw_figure_count(count).text, count == 1 ? "" : "s");
	if (!used || !map->wholeness)
		return figures;
	return cw_arena_format(&map->arena, "%s, %s %s", figures, cw_figure_share(live, size).text,
			       map->is_partial ? "reached" : "live");
}

void cw_map_make_legend(struct cw_map *map)
{
	/* The levels share one entry, and so do the ages. */
	enum { AGES_SHOWN = 3 };
	unsigned marks_in_entry[CW_MARK_COUNT] = {0};
	CW_EACH (cell, &map->cells) {
		if (is_level(cell->mark))
			marks_in_entry[CW_MARK_LEVEL] = CW_MAP_LEVELS;
		else if (is_age(cell->mark))
			marks_in_entry[CW_MARK_AGE] = AGES_SHOWN;
		else if (!is_group(cell->mark))
			marks_in_entry[cell->mark] = 1;
	}

	if (map->groups)
		add_groups(map);
	for (enum cw_mark mark = CW_MARK_EMPTY; mark < CW_MARK_COUNT; mark++)
		if (marks_in_entry[mark])
			CW_PUSH(&map->legend, (struct cw_map_key){mark, marks_in_entry[mark], meaning_of(mark, map),
								  map->is_grid ? region_figures(map, mark) : ""});
}

static bool stands_for(const struct cw_map_key *key, enum cw_mark mark)
{
	return key->first == CW_MARK_AGE ? is_age(mark) : mark >= key->first && mark < key->first + key->count;
}

double cw_map_share_of(const struct cw_map_cell *cell, const struct cw_map_key *key)
{
	if (!key->group)
		return stands_for(key, cell->mark);
	return (double)cell->group_bytes[key->first - CW_MARK_GROUP] / (double)CW_MAX(cell->object_bytes, 1);
}

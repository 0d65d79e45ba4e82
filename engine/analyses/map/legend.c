/* How marks look, and what they mean. */
#include "analyses/map/map.h"
#include "analyses/whatis/places.h"

const char *cw_overlay_name(enum cw_overlay overlay)
{
	static const char *const names[CW_OVERLAY_COUNT] = {
		[CW_OVERLAY_OCCUPANCY] = "occupancy",	      [CW_OVERLAY_KIND] = "kind",   [CW_OVERLAY_AGE] = "age",
		[CW_OVERLAY_FRAGMENTATION] = "fragmentation", [CW_OVERLAY_CLASS] = "class", [CW_OVERLAY_LIVE] = "live",
		[CW_OVERLAY_RETAINED] = "retained",	      [CW_OVERLAY_SAVED] = "saved",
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
	};
	enum cw_overlay overlay = map->view.overlay;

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
		return overlay == CW_OVERLAY_LIVE && map->is_partial ? "not reached" : by_overlay[overlay].unmatched;
	case CW_MARK_MISSING:
		return "not in the dump";
	case CW_MARK_DAMAGED:
		return "damaged";
	default:
		return mark >= CW_MARK_USE ? cw_use_name(mark - CW_MARK_USE) : cw_space_name(mark - CW_MARK_SPACE);
	}
}

void cw_map_legend(const struct cw_map *map,
		   void (*visit)(void *context, enum cw_mark first, unsigned count, const char *meaning), void *context)
{
	/* The levels share one entry, and so do the ages. */
	enum { AGES_SHOWN = 3 };
	unsigned marks_in_entry[CW_MARK_COUNT] = {0};
	CW_EACH (cell, &map->cells) {
		if (is_level(cell->mark))
			marks_in_entry[CW_MARK_LEVEL] = CW_MAP_LEVELS;
		else if (is_age(cell->mark))
			marks_in_entry[CW_MARK_AGE] = AGES_SHOWN;
		else
			marks_in_entry[cell->mark] = 1;
	}

	for (enum cw_mark mark = CW_MARK_EMPTY; mark < CW_MARK_COUNT; mark++)
		if (marks_in_entry[mark])
			visit(context, mark, marks_in_entry[mark], meaning_of(mark, map));
}

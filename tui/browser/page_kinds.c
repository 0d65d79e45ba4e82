#include "browser/page_kinds.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct page_kind {
	const char *name;
	enum room room;
	enum preview_kind preview;
} kinds[] = {
	{"object", ROOM_SHARED, PREVIEW_AT_ONCE},
	{"class", ROOM_SHARED, PREVIEW_AT_ONCE},
	{"print", ROOM_SHARED, PREVIEW_AT_ONCE},
	{"region", ROOM_SHARED, PREVIEW_AT_ONCE},
	{"hex", ROOM_SHARED, PREVIEW_AT_ONCE},
	{"whatis", ROOM_SHARED},
	{"regions", ROOM_SHARED},
	{"ramclass", ROOM_SHARED},
	{"romclass", ROOM_SHARED},

	{"stack", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"slots", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"registers", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"disassemble", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"bytecode", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"throwable", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"string", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"flags", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"methods", ROOM_WIDE, PREVIEW_AT_ONCE},
	{"properties", ROOM_WIDE, PREVIEW_AT_REST},
	{"histogram", ROOM_WIDE, PREVIEW_AT_REST},
	{"loaders", ROOM_WIDE, PREVIEW_AT_REST},
	{"offheap", ROOM_WIDE, PREVIEW_AT_REST},
	{"throwables", ROOM_WIDE, PREVIEW_AT_REST},
	{"maps", ROOM_WIDE, PREVIEW_AT_REST},
	{"objects", ROOM_WIDE, PREVIEW_AT_REST},
	{"path", ROOM_WIDE, PREVIEW_AT_REST},
	{"locks", ROOM_WIDE, PREVIEW_AT_REST},
	{"deadlocks", ROOM_WIDE, PREVIEW_AT_REST},
	{"threads", ROOM_WIDE, PREVIEW_AT_REST},
};

static struct page_kind kind_of(const char *command)
{
	size_t length = strcspn(cw_or_empty(command), " \t");
	for (size_t i = 0; i < CW_COUNT(kinds); i++)
		if (strlen(kinds[i].name) == length && strncasecmp(kinds[i].name, command, length) == 0)
			return kinds[i];
	return (struct page_kind){.room = ROOM_WIDE, .preview = PREVIEW_NEVER};
}

enum room room_for(const char *command)
{
	return kind_of(command).room;
}

enum preview_kind preview_kind_of(const char *command)
{
	return kind_of(command).preview;
}

#include "base/file_places.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char prefix[] = "file+";

struct cw_figure cw_figure_place(uint64_t addr)
{
	struct cw_figure figure;
	if (cw_is_file_place(addr))
		snprintf(figure.text, sizeof figure.text, "%s0x%" PRIx64, prefix, addr - CW_FILE_BASE);
	else
		snprintf(figure.text, sizeof figure.text, "0x%" PRIx64, addr);
	return figure;
}

bool cw_parse_file_place(const char *text, uint64_t *addr)
{
	uint64_t offset;
	if (!cw_starts_with(text, prefix) || !cw_parse_address(text + strlen(prefix), &offset))
		return false;

	*addr = CW_FILE_BASE + offset;
	return cw_is_file_place(*addr);
}

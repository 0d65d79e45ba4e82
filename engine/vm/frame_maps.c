#include "vm/frame_maps.h"

#include <string.h>

/* Where the field descriptor that starts at `at` ends. It stops at the end of one that is cut short. */
static const char *after_descriptor(const char *at)
{
	at += strspn(at, "[");
	if (*at == 'L')
		at += strcspn(at, ";");
	return *at ? at + 1 : at;
}

size_t cw_argument_uses(const char *signature, bool has_this, enum cw_slot_use *uses, size_t most)
{
	size_t count = 0;
	if (has_this && count < most)
		uses[count++] = CW_USE_REFERENCE;

	const char *first = *signature == '(' ? signature + 1 : signature;
	for (const char *at = first; *at && *at != ')'; at = after_descriptor(at)) {
		bool is_wide = *at == 'J' || *at == 'D';
		enum cw_slot_use primitive = is_wide ? CW_USE_WIDE : CW_USE_PRIMITIVE;

		for (unsigned i = 0; i < (is_wide ? 2 : 1) && count < most; i++)
			uses[count++] = cw_is_reference(*at) ? CW_USE_REFERENCE : primitive;
	}
	return count;
}

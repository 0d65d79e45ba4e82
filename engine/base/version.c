#include "corewalk.h"

const char *cw_version(void)
{
	return CW_VERSION;
}

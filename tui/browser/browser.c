#include "browser/browser.h"
bool browser_run(struct cw_session *s, const struct browser_options *o, struct cw_error *e)
{
	return s && o && e;
}

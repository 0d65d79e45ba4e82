/* Where the most threads wait, if that is no finding. It raises no alarm, but a holder that loops for ever looks so. */
#include "analyses/threads/words.h"
#include "base/scope.h"
#include "pages/summary/summary.h"

void cw_summary_add_contention(struct cw_summary *summary)
{
	struct cw_request *request = summary->request;
	if (!cw_model_has_values(request->model))
		return;
	const struct cw_hangs *hangs = cw_hangs(request->model, summary->inquiry.may_walk_heap, request->job);
	if (!hangs || !hangs->contention.members.count)
		return;

	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	const char *words = cw_hang_in_words(hangs->waits, &hangs->contention, &arena);
	cw_row_link(cw_summary_line(summary, "Waiting", CW_ROLE_PLAIN, "%s; " CW_CONTENTION_ADVICE, words),
		    "stack 0x%" PRIx64, hangs->contention.culprit->addr);
	cw_summary_key(summary, "contention", "%s", words);
}

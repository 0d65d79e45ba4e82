#include "browser/completion.h"

#include "base/scope.h"
#include "pages/command.h"

enum { MOST_OFFERS = 5000 };

void completion_deinit(struct completion *completion)
{
	CW_EACH (offer, &completion->offers)
		free(*offer);
	CW_VECTOR_DEINIT(&completion->offers);
	completion->taken = 0;
}

static void keep_offer(void *context, const char *word)
{
	struct completion *completion = context;
	if (completion->offers.count < MOST_OFFERS)
		CW_PUSH(&completion->offers, cw_copy(word));
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_and_drop_repeats(struct completion *completion)
{
	char **offers = completion->offers.items;
	cw_sort(offers, completion->offers.count, sizeof *offers, by_text);

	size_t kept = 0;
	CW_EACH (offer, &completion->offers) {
		if (kept && strcmp(offers[kept - 1], *offer) == 0)
			free(*offer);
		else
			offers[kept++] = *offer;
	}
	completion->offers.count = kept;
}

/* In bytes, of whole characters. */
static size_t shared_length(const char *first, const char *last)
{
	size_t length = 0;
	while (first[length] && first[length] == last[length])
		length++;
	while (length && is_continuation_byte(first[length]))
		length--;
	return length;
}

void completion_advance(struct completion *completion, struct cw_session *session, const char *prefix,
			struct line_editor *editor)
{
	if (completion->offers.count) {
		const char *offer = completion->offers.items[completion->taken++ % completion->offers.count];
		line_editor_replace(editor, completion->start, editor->caret, offer);
		return;
	}

	CW_SCOPED_MEMORY char *line =
		cw_new_string("%s%.*s", prefix, (int)editor->caret, cw_text_string(&editor->text));
	completion->start = cw_command_complete(session, line, keep_offer, completion) - strlen(prefix);
	sort_and_drop_repeats(completion);
	size_t count = completion->offers.count;
	if (!count)
		return;

	const char *first = completion->offers.items[0];
	size_t shared = shared_length(first, completion->offers.items[count - 1]);
	bool is_whole_command_name = count == 1 && !*prefix && !completion->start;
	CW_SCOPED_MEMORY char *word = cw_new_string("%.*s%s", (int)shared, first, is_whole_command_name ? " " : "");
	if (shared >= editor->caret - completion->start)
		line_editor_replace(editor, completion->start, editor->caret, word);

	if (count == 1)
		completion_deinit(completion);
}

void completion_draw(const struct completion *completion, struct canvas *canvas, int y)
{
	size_t first = completion->taken ? (completion->taken - 1) % completion->offers.count : 0;
	int x = 1;
	for (size_t i = first; i < completion->offers.count && x < canvas->width; i++) {
		unsigned role = completion->taken && i == first ? ROLE_FOCUS : CW_ROLE_DIM;
		x += canvas_raw(canvas, x, y, canvas->width, role, "%s", completion->offers.items[i]) + 2;
	}
}

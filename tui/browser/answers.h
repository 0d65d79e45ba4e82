/* What is done with the line that was typed at each kind of prompt. It may be empty. */
#ifndef TUI_BROWSER_ANSWERS_H
#define TUI_BROWSER_ANSWERS_H

struct browser;

void answer_command(struct browser *browser, const char *line);
void answer_go(struct browser *browser, const char *line);
void answer_search(struct browser *browser, const char *line);
void answer_filter(struct browser *browser, const char *line);
void answer_mark(struct browser *browser, const char *line);
void answer_type(struct browser *browser, const char *line);

#endif

/* A command's usage line, as its parser (struct cw_command in pages/command.h has the grammar). */
#ifndef CW_PAGES_USAGE_H
#define CW_PAGES_USAGE_H

#include "pages/command.h"
#include "pages/words.h"

enum cw_option_form { CW_OPTION_UNKNOWN, CW_OPTION_FLAG, CW_OPTION_WITH_VALUE };
/* `name` is without its dashes. */
enum cw_option_form cw_option_form(const struct cw_command *command, const char *name);
/* "by" from the word "--by" or "--by=class", in the arena; NULL if the word is no option. */
const char *cw_option_name(const struct cw_word *word, struct cw_arena *arena);

/* Fills in the request's arguments and options from the words after the first. False on misuse, which is explained. */
bool cw_parse_arguments(struct cw_request *request, const struct cw_command *command, const struct cw_words *words);
/* Whether the line names a command or an alias, and suits that command's usage. It needs no dump. */
bool cw_command_check(const char *line, struct cw_error *error);

#endif

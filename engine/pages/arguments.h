/* Arguments as users type them. On failure each sets the request's error, with near names where it can. */
#ifndef CW_PAGES_ARGUMENTS_H
#define CW_PAGES_ARGUMENTS_H

#include "base/files.h"
#include "pages/command.h"
#include "vm/anatomy.h"
#include "vm/objects.h"

/* Hexadecimal, or an expression such as Zoo.chain.next or vm->mainThread. */
bool cw_argument_address(struct cw_request *request, const char *text, uint64_t *addr);
bool cw_argument_count(struct cw_request *request, const char *text, uint64_t *count);

/*
 * Every class that a name (dotted, with slashes, a descriptor, or without its package where that is not ambiguous) or
 * an address stands for: several, if several loaders define it. In the request's arena; NULL if there is none.
 */
const struct cw_class **cw_argument_classes(struct cw_request *request, const char *text, size_t *count);
/* The same, but several are an error that lists their addresses. */
const struct cw_class *cw_argument_class(struct cw_request *request, const char *text);
const struct cw_type *cw_argument_type(struct cw_request *request, const char *text);
/* Virtual threads too; or, with the reason in `why`, only the listed ones. Never NULL. */
const struct cw_threads *cw_request_threads(struct cw_request *request, struct cw_error *why);
/*
 * The inventory, for a page that can do without: the browser gets it only if it is ready, or with --count. If it is
 * NULL because it cannot be had, `why` says so. Pass both on to cw_page_add_counts.
 */
const struct cw_inventory *cw_request_counts(struct cw_request *request, struct cw_error *why);
/* By address, OS id, name or part of a name. Several are an error that lists their addresses. */
const struct cw_thread *cw_argument_thread(struct cw_request *request, const char *text);
/* An address or expression that must be the start of an object. */
bool cw_argument_object(struct cw_request *request, const char *text, struct cw_object *object);
/* The place in `words`, which ends with NULL, of an option's value; 0 if it was not given, -1 if it is none of them. */
int cw_option_choice(struct cw_request *request, const char *option, const char *const *words);
/* An option that takes an address; and --from and --to. Each is left as it is if not given. */
bool cw_option_address(struct cw_request *request, const char *option, uint64_t *addr);
bool cw_option_range(struct cw_request *request, uint64_t *low, uint64_t *high);
/* A file that a command was asked to write. It replaces another only with --overwrite, and never an input. */
bool cw_request_new_file(struct cw_request *request, const char *path, struct cw_new_file *file);
/* False, saying why, if the dump has no JVM. */
bool cw_needs_java(struct cw_request *request, const char *subject);

#endif

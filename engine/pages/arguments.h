/* Arguments as users type them. On failure each sets the request's error, with near names where it can. */
#ifndef CW_PAGES_ARGUMENTS_H
#define CW_PAGES_ARGUMENTS_H

#include "pages/command.h"
#include "runtime/classes.h"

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

#endif

/*
 * The links that many pages share, so that one kind of thing always opens the same page:
 *
 *	object ADDR	class ADDR	print (TYPE *)ADDR	stack THREAD	bytecode METHOD		region ADDR
 *	go ADDR		for any address: the structure that holds it, with that slot selected
 */
#ifndef CW_PAGES_LINKS_H
#define CW_PAGES_LINKS_H

#include <inttypes.h>

#include "pages/page.h"

struct cw_selection cw_object_selection(const struct cw_object *object);
struct cw_selection cw_class_selection(const struct cw_page *page, const struct cw_class *class);

/* Each sets the row's link, and its selection too if that is still empty. A null address gives no link. */
void cw_row_link_object(struct cw_row *row, uint64_t addr);
void cw_row_link_class(struct cw_row *row, const struct cw_class *class);
/* `type` may be NULL. */
void cw_row_link_address(struct cw_row *row, uint64_t addr, const struct cw_type *type);

/* "(TYPE *)0x...", as an argument of `print` that gives this very type. */
const char *cw_typed_address(struct cw_arena *arena, const struct cw_type *type, uint64_t addr);

/* Each adds a cell: a few words on what a pointer leads to, and on the owner and slot of a byte. */
void cw_row_target(struct cw_row *row, uint64_t addr);
void cw_row_whereabouts(struct cw_row *row, uint64_t addr);
/* Adds a cell with a name or value that the runtime copied from a String, and says so if the limit cut it. */
void cw_row_copied_text(struct cw_row *row, enum cw_role role, const char *text);
/* Adds a cell with "app loader", or for the program's own, its class and a number. */
void cw_row_loader(struct cw_row *row, const struct cw_loader *loader);
/*
 * Adds a cell that shows the object as cw_object_preview() does. Garbage in a healthy dump has stale references, so
 * only a cut-off core makes the page partial; where the preview is the answer, pass the fault to cw_page_add_fault.
 */
struct cw_fault cw_row_preview(struct cw_row *row, uint64_t object);
/* The same by cw_object_glance(). */
struct cw_fault cw_row_glance(struct cw_row *row, const struct cw_object *object);
struct cw_fault cw_row_glance_at(struct cw_row *row, uint64_t object);
/* Adds a cell as cw_java_value_text() spells it. */
void cw_row_java_value(struct cw_row *row, enum cw_role role, char descriptor, uint64_t value);

#endif

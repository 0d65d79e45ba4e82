/* Where a thread stands, in the terms of whoever wrote the program. */
#ifndef CW_ANALYSES_THREADS_PLACES_H
#define CW_ANALYSES_THREADS_PLACES_H

#include "analyses/holders/authors.h"
#include "model/threads.h"

/* All that is neither the JDK nor a well-known library counts as the program, and is CW_BY_OTHER. */
enum cw_author cw_class_author(const struct cw_class *class);

/* Whether it is a Java frame that somebody wrote, unlike that of a lambda's class. */
bool cw_frame_is_written(const struct cw_frame *frame);
/* Whether it is a Java frame of a class whose name ends so, and of a method whose name starts so. */
bool cw_frame_is_in(const struct cw_frame *frame, const char *class_end, const char *method_start);
/* Whether any of its frames is. */
bool cw_stack_is_in(const struct cw_stack *stack, const char *class_end, const char *method_start);

/* The innermost one; NULL if there is none. */
const struct cw_frame *cw_frame_outside_jdk(const struct cw_stack *stack);
/* The program's innermost, else a library's, else the JDK's; NULL if it has no Java frame. */
const struct cw_frame *cw_program_frame(const struct cw_stack *stack);
/* That frame of the thread as "Shop.checkOut", without a package. In the arena; NULL if there is none. */
const char *cw_thread_place(struct cw_model *model, const struct cw_thread *thread, struct cw_arena *arena);

/* The object in a slot, or 0. */
static inline uint64_t cw_slot_object(const struct cw_frame_slot *slot)
{
	return slot->holds == CW_VALUE_REFERENCE || slot->holds == CW_VALUE_POSSIBLE_REFERENCE ? slot->value : 0;
}
/* The first object of that class, or a subclass, in the frame's slots; or 0. */
uint64_t cw_object_in_frame(struct cw_model *model, const struct cw_stack *stack, const struct cw_frame *frame,
			    const char *class_name);

#endif

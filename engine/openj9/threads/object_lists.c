/* The collector's lists of objects that need more than marking: those with finalizers, and continuations. */
#include "base/scope.h"
#include "openj9/threads/threads.h"

/* The VM declares its links as numbers, so that the collector does not trace them. */
static uint64_t follow_link(const struct cw_j9 *j9, uint64_t object, const char *link, struct cw_fault *fault)
{
	struct cw_model *model = j9->runtime->model;
	const struct cw_java_field *field = cw_class_field(model, cw_object_class(model, object), link);

	/* This fails, and says whether it is the object or the field that is wanting. */
	if (!field)
		return cw_object_get(model, object, link, fault);
	return cw_java_value_at(j9->runtime, object + field->offset, 'L', j9->reference_size, fault);
}

void cw_j9_each_linked(const struct cw_j9 *j9, uint64_t first, const char *link, cw_j9_visit *visit, void *context,
		       struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};
	CW_SCOPED(cw_table_deinit) struct cw_table seen = {0};

	for (uint64_t object = first; object;) {
		if (!cw_table_visit(&seen, object)) {
			cw_fail(&fault, CW_FAULT_CORRUPT, object, "the list loops");
			break;
		}
		visit(context, object);

		/* The last object links to nothing, or to itself. */
		uint64_t next = follow_link(j9, object, link, &fault);
		object = next == object ? 0 : next;
	}

	cw_damage_note(damage, link, &fault);
}

void cw_j9_each_listed(const struct cw_j9 *j9, const struct cw_j9_object_lists *kind, cw_j9_visit *visit, void *context,
		       struct cw_damage_log *damage)
{
	struct cw_fault fault = {0};

	CW_WALK (lists, cw_ptr_follow(j9->extensions, kind->lists), "_nextList", damage, kind->subject)
		cw_j9_each_linked(j9, cw_ptr_get(lists.node, "_head", &fault), kind->link, visit, context, damage);
	cw_damage_note(damage, kind->subject, &fault);

	/*
	 * The newest wait in a buffer of the thread that made them (gc_glue_java/EnvironmentDelegate.hpp). One that is
	 * starting or ending has none.
	 */
	struct cw_fault unread = {0};
	CW_J9_EACH_THREAD (threads, j9, NULL) {
		struct cw_fault own = {0};
		struct cw_ptr environment =
			cw_ptr_cast(cw_ptr_follow(threads.node, "gcExtensions"), "MM_EnvironmentBase");
		struct cw_ptr buffer = cw_ptr_follow(cw_ptr_follow(environment, "_delegate->_gcEnv"), kind->buffer);

		cw_j9_each_linked(j9, cw_ptr_get(buffer, "_head", &own), kind->link, visit, context, damage);
		if (own.kind != CW_FAULT_NULL)
			cw_fail_like(&unread, &own);
	}
	if (kind->is_buffer_needed)
		cw_damage_note(damage, kind->subject, &unread);
}

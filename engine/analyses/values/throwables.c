/* One throwable, with those that it suppressed and its causes. */
#include "analyses/values/throwables.h"

#include "analyses/values/traces.h"
#include "base/limits.h"
#include "base/scope.h"
#include "model/collections.h"

struct reading {
	struct cw_throwable_chain *chain;
	struct cw_trace_reader traces;
	struct cw_table seen;
	uint64_t frame_count;
};

static bool keep_frame(void *context, const struct cw_trace_frame *frame)
{
	struct reading *reading = context;
	struct cw_throwable *throwable = &reading->chain->list.items[reading->chain->list.count - 1];
	if (++reading->frame_count > CW_LIMIT_FRAMES)
		return cw_fail(&throwable->fault, CW_FAULT_UNSUPPORTED, 0, "more frames than the limit");

	throwable->lacks_methods = throwable->lacks_methods || (!frame->method_name && !cw_failed(&frame->fault));
	CW_PUSH(&throwable->frames, *frame);
	return true;
}

static void read_message(struct reading *reading, struct cw_throwable *throwable)
{
	struct cw_inspector *inspector = &reading->traces.inspector;
	uint64_t string = cw_inspect(inspector, throwable->object.addr, "detailMessage");
	if (!string)
		return;

	CW_SCOPED(cw_text_deinit) struct cw_text text = {0};
	uint64_t length = cw_string_read(inspector->model, string, CW_LIMIT_NAME_BYTES, &text, &throwable->fault);
	throwable->message = cw_arena_copy(&reading->chain->arena, cw_text_string(&text));
	throwable->is_message_cut = length > CW_LIMIT_NAME_BYTES;
}

/* A throwable that is its own cause has none. A few old classes of the JDK keep theirs in a field of their own. */
static uint64_t cause_of(struct cw_inspector *inspector, const struct cw_object *object)
{
	static const struct {
		const char *class_name, *field;
	} keepers[] = {
		{"java.lang.reflect.InvocationTargetException", "target"},
		{"java.lang.reflect.UndeclaredThrowableException", "undeclaredThrowable"},
		{"java.lang.ExceptionInInitializerError", "exception"},
		{"java.lang.ClassNotFoundException", "ex"},
		{"java.security.PrivilegedActionException", "exception"},
		{"java.rmi.RemoteException", "detail"},
	};
	uint64_t cause = cw_inspect(inspector, object->addr, "cause");
	for (size_t i = 0; i < CW_COUNT(keepers) && (!cause || cause == object->addr); i++)
		if (cw_class_extends(object->class, keepers[i].class_name))
			cause = cw_object_get(inspector->model, object->addr, keepers[i].field, CW_IGNORE_FAULT);
	return cause == object->addr ? 0 : cause;
}

static void add_with_causes(struct reading *reading, struct cw_throwable throwable);

/* False if there is none there; a fault then goes to the throwable at `holder`, which refers to it. */
static bool find_throwable(struct reading *reading, uint64_t addr, size_t holder, struct cw_object *object)
{
	struct cw_fault *fault = &reading->chain->list.items[holder].fault;
	if (!addr || !cw_object_at(reading->traces.inspector.model, addr, object, fault))
		return false;
	return cw_class_extends(object->class, "java.lang.Throwable") ||
	       cw_fail(fault, CW_FAULT_CORRUPT, addr, "a cause that is no throwable");
}

static void add_suppressed(struct reading *reading, uint64_t list, size_t holder)
{
	struct cw_throwable_chain *chain = reading->chain;
	CW_SCOPED(cw_collection_close) struct cw_collection suppressed;
	if (!cw_collection_open(reading->traces.inspector.model, list, &suppressed))
		return;

	struct cw_item item;
	for (uint64_t i = 0; i < suppressed.size && !chain->is_cut; i++) {
		struct cw_throwable next = {.nesting = chain->list.items[holder].nesting + 1, .is_suppressed = true};
		if (cw_collection_pass(&suppressed, i, &item, &chain->list.items[holder].fault) &&
		    find_throwable(reading, item.value, holder, &next.object))
			add_with_causes(reading, next);
		else
			return;
	}
}

static void add_with_causes(struct reading *reading, struct cw_throwable throwable)
{
	struct cw_throwable_chain *chain = reading->chain;
	struct cw_inspector *inspector = &reading->traces.inspector;

	for (;;) {
		size_t index = chain->list.count;
		if (index == CW_LIMIT_CAUSES || throwable.nesting > CW_LIMIT_VALUE_DEPTH) {
			chain->is_cut = true;
			return;
		}

		cw_trace_reader_turn_to(&reading->traces, &throwable.object);
		read_message(reading, &throwable);
		throwable.is_repeat = !cw_table_visit(&reading->seen, throwable.object.addr);
		CW_PUSH(&chain->list, throwable);
		if (throwable.is_repeat)
			return;

		uint64_t cause = cause_of(inspector, &throwable.object);
		uint64_t suppressed = cw_inspect_or(inspector, throwable.object.addr, "suppressedExceptions", 0);
		cw_trace_reader_each(&reading->traces, keep_frame, reading);
		chain->list.items[index].lacks_methods |= reading->traces.lacks_record;
		cw_fail_like(&chain->list.items[index].fault, &inspector->fault);
		add_suppressed(reading, suppressed, index);

		throwable = (struct cw_throwable){.cause = throwable.cause + 1, .nesting = throwable.nesting};
		if (!find_throwable(reading, cause, index, &throwable.object))
			return;
	}
}

void cw_throwable_chain_read(struct cw_model *model, const struct cw_object *first, struct cw_throwable_chain *chain)
{
	struct reading reading = {chain, cw_trace_reader_for(model, &chain->arena, true)};
	add_with_causes(&reading, (struct cw_throwable){.object = *first});
	cw_trace_reader_deinit(&reading.traces);
	cw_table_deinit(&reading.seen);
}

void cw_throwable_chain_deinit(struct cw_throwable_chain *chain)
{
	CW_EACH (throwable, &chain->list)
		CW_VECTOR_DEINIT(&throwable->frames);
	CW_VECTOR_DEINIT(&chain->list);
	cw_arena_deinit(&chain->arena);
}

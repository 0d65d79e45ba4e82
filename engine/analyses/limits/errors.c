#include "analyses/limits/errors.h"

#include "analyses/holders/authors.h"
#include "analyses/values/traces.h"
#include "base/scope.h"
#include "model/traits.h"
#include "model/unnamed.h"

static const char heap_message[] = "Java heap space";

/* HotSpot's are in memory/universe.cpp and runtime/os.hpp; OpenJ9's in nls/j9vm/j9vm.nls and nls/j9cl/j9jcl.nls. */
enum cw_lack cw_lack_in_message(const char *message)
{
	static const struct {
		const char *part;
		enum cw_lack lack;
	} messages[] = {
		{heap_message, CW_LACK_HEAP},
		{"GC overhead limit exceeded", CW_LACK_GC_TIME},
		{"Requested array size exceeds VM limit", CW_LACK_ARRAY_LENGTH},
		{"Metaspace", CW_LACK_METASPACE},
		{"Compressed class space", CW_LACK_CLASS_SPACE},
		{"direct buffer memory", CW_LACK_DIRECT_MEMORY},
		{"unable to create*native thread*", CW_LACK_THREADS},
		{"Failed to create a thread", CW_LACK_THREADS},
		{"Failed to fork OS thread", CW_LACK_THREADS},
		{"Failed to allocate JNIEnv", CW_LACK_THREADS},
		{"native memory", CW_LACK_NATIVE_MEMORY},
		{"C heap space", CW_LACK_NATIVE_MEMORY},
		{"Unable to *commit *region", CW_LACK_NATIVE_MEMORY},
		{"Unable to allocate * bytes", CW_LACK_NATIVE_MEMORY},
		{"Map failed", CW_LACK_NATIVE_MEMORY},
	};
	for (size_t i = 0; message && i < CW_COUNT(messages); i++)
		if (cw_name_matches(messages[i].part, message))
			return messages[i].lack;
	return CW_LACK_NONE;
}

/* What the first frames of a trace say. In a heap dump, they may have only their classes. */
struct trace_start {
	struct cw_trace_frame top;
	unsigned depth, wanted_depth;
};

static bool see_frame(void *context, const struct cw_trace_frame *frame)
{
	struct trace_start *start = context;
	if (!start->depth++)
		start->top = *frame;
	return start->depth < start->wanted_depth;
}

/* An error that a program makes in advance has the short trace of whatever made it. */
static enum cw_lack lack_of_overflow(struct cw_trace_reader *reader)
{
	enum { SHALLOWEST_OVERFLOW = 200 };
	struct trace_start start = {.wanted_depth = SHALLOWEST_OVERFLOW};
	cw_trace_reader_each(reader, see_frame, &start);

	/* HotSpot runs no constructor, which would have given it this list. */
	bool is_unconstructed =
		!cw_inspect_or(&reader->inspector, reader->inspector.subject.addr, "suppressedExceptions", 1);
	return start.depth == SHALLOWEST_OVERFLOW || (start.depth && is_unconstructed) ? CW_LACK_STACK : CW_LACK_NONE;
}

/*
 * The VM's own errors arise in any code. HotSpot runs no constructor for them, so they lack a list that all others
 * have. OpenJ9 does run one, and only a static initialiser at the top tells of an error that was made in advance.
 */
static bool is_from_the_vm(struct cw_inspector *inspector, const struct cw_trace_frame *top)
{
	uint64_t error = inspector->subject.addr;
	if (cw_inspect_field(inspector, error, "walkback"))
		return strcmp(cw_or_empty(top->method_name), "<clinit>") != 0;
	return !cw_inspect_or(inspector, error, "suppressedExceptions", 0);
}

/* Those that Java code or a native method throws are known by the place, since not all have a message. */
static enum cw_lack lack_by_place(const struct cw_trace_frame *top, enum cw_lack by_message)
{
	if (strcmp(top->class_name, "java.nio.Bits") == 0)
		return CW_LACK_DIRECT_MEMORY;
	if (strcmp(top->class_name, "java.lang.Thread") == 0)
		return by_message == CW_LACK_THREADS ? by_message : CW_LACK_NONE;

	/* Reflection and deserialisation make copies of errors that were thrown elsewhere. */
	bool is_copy = strstr(top->class_name, ".reflect.") || cw_starts_with(top->class_name, "java.lang.invoke.");
	if (is_copy)
		return CW_LACK_NONE;
	if (top->is_native || cw_ends_with(top->class_name, ".misc.Unsafe"))
		return by_message == CW_LACK_ARRAY_LENGTH ? by_message : CW_LACK_NATIVE_MEMORY;
	if (cw_author_of(top->class_name, NULL) != CW_BY_JDK)
		return CW_LACK_NONE;
	if (by_message == CW_LACK_NATIVE_MEMORY || cw_starts_with(top->class_name, "java.util.zip."))
		return CW_LACK_NATIVE_MEMORY;

	/* In many wordings, the JDK's strings and collections refuse lengths that no array can have. */
	bool builds_arrays = cw_starts_with(top->class_name, "java.") || strstr(top->class_name, "ArraysSupport");
	bool may_refuse = by_message == CW_LACK_ARRAY_LENGTH || (by_message == CW_LACK_NONE && builds_arrays);
	bool is_initialiser = strcmp(cw_or_empty(top->method_name), "<clinit>") == 0;
	return may_refuse && !is_initialiser ? CW_LACK_ARRAY_LENGTH : CW_LACK_NONE;
}

static enum cw_lack lack_of_memory_error(struct cw_trace_reader *reader)
{
	enum { LONGEST_MESSAGE = 200 };
	struct cw_inspector *inspector = &reader->inspector;
	struct trace_start start = {.wanted_depth = 1};
	cw_trace_reader_each(reader, see_frame, &start);
	if (!start.top.class_name)
		return CW_LACK_NONE;
	if (cw_ends_with(inspector->subject.class->name, ".OutOfDirectMemoryError"))
		return CW_LACK_NETTY_MEMORY;

	CW_SCOPED(cw_text_deinit) struct cw_text message = {0};
	uint64_t string = cw_inspect(inspector, inspector->subject.addr, "detailMessage");
	if (string)
		cw_string_read(inspector->model, string, LONGEST_MESSAGE, &message, &inspector->fault);

	enum cw_lack lack = cw_lack_in_message(cw_text_string(&message));
	bool is_vm_message = lack <= CW_LACK_CLASS_SPACE || lack == CW_LACK_NATIVE_MEMORY;
	if (lack && is_vm_message && is_from_the_vm(inspector, &start.top))
		return lack;
	return lack_by_place(&start.top, lack);
}

/* A dump with no values has the length of a message's characters, though not those. Spare errors have no message. */
static enum cw_lack lack_by_length_of_message(struct cw_model *model, const struct cw_object *error)
{
	enum { MOST_REFERENCES = 8 };
	struct cw_edge fields[MOST_REFERENCES], characters;
	size_t count = cw_read_unnamed(model, error, 0, MOST_REFERENCES, fields, CW_IGNORE_FAULT);

	for (size_t i = 0; i < count; i++) {
		struct cw_object string;
		if (cw_object_is(model, fields[i].target, "java.lang.String") &&
		    cw_object_at(model, fields[i].target, &string, CW_IGNORE_FAULT) &&
		    cw_read_unnamed(model, &string, 0, 1, &characters, CW_IGNORE_FAULT)) {
			uint64_t length = cw_array_length(model, characters.target, CW_IGNORE_FAULT);
			bool is_heap = length == strlen(heap_message) || length == 2 * strlen(heap_message);
			return is_heap ? CW_LACK_HEAP : CW_LACK_NONE;
		}
	}
	return CW_LACK_NONE;
}

static struct cw_limit_error read_error(struct cw_trace_reader *reader, const struct cw_object *object)
{
	struct cw_inspector *inspector = &reader->inspector;
	bool is_overflow = cw_class_extends(object->class, "java.lang.StackOverflowError");
	struct cw_limit_error error = {.addr = object->addr};
	if (!cw_model_has_values(inspector->model)) {
		error.lack = is_overflow ? CW_LACK_NONE : lack_by_length_of_message(inspector->model, object);
		return error;
	}

	/* One that was deserialised has a printed trace, but none that this VM recorded. */
	cw_trace_reader_turn_to(reader, object);
	if (!cw_inspect_or(inspector, object->addr, "walkback|backtrace", 1))
		return error;

	error.lack = is_overflow ? lack_of_overflow(reader) : lack_of_memory_error(reader);
	uint64_t trace = cw_inspect(inspector, object->addr, "stackTrace");
	if (trace != cw_inspect_static(inspector, inspector->subject_as, "UNASSIGNED_STACK"))
		error.printed_trace = trace;
	return error;
}

/* HotSpot takes each spare out of its array as it throws it (gen_out_of_memory_error in memory/universe.cpp). */
static bool has_lost_its_last(struct cw_model *model, const struct cw_object *array)
{
	struct cw_fault fault = {0};
	uint64_t length = cw_length_of(model, array, &fault);
	return length && !cw_array_get(model, array->addr, length - 1, &fault) && !cw_failed(&fault);
}

static bool is_worth_reading(struct cw_model *model, const struct cw_class *class)
{
	return cw_class_extends(class, "java.lang.OutOfMemoryError") ||
	       cw_class_extends(class, "java.lang.StackOverflowError") ||
	       (cw_model_has_values(model) && strcmp(class->name, "java.lang.OutOfMemoryError[]") == 0);
}

static bool read_all(struct cw_trace_reader *reader, struct cw_instances *instances, struct cw_limit_errors *errors,
		     struct cw_damage_log *damage, struct cw_job *job, struct cw_error *error)
{
	for (uint64_t i = 0; i < cw_instances_count(instances); i++) {
		struct cw_object object = cw_instances_get(instances, i);
		if (!cw_job_goes_on(job, error))
			return false;
		if (!object.class)
			continue;
		if (object.class->flags & CW_CLASS_ARRAY) {
			errors->lacks_spares |= has_lost_its_last(reader->inspector.model, &object);
			continue;
		}

		/* What garbage refers to may have been overwritten, and that is no damage. */
		struct cw_limit_error found = read_error(reader, &object);
		enum cw_fault_kind fault = reader->inspector.fault.kind;
		if (fault == CW_FAULT_NOT_SAVED || fault == CW_FAULT_TRUNCATED)
			cw_damage_note(damage, "a thrown error", &reader->inspector.fault);
		if (found.lack && !cw_failed(&reader->inspector.fault) && !CW_TRY_PUSH(&errors->list, found))
			return cw_error_no_memory(error, "the list of thrown errors");
	}
	return true;
}

bool cw_find_limit_errors(const struct cw_inventory *inventory, struct cw_limit_errors *errors,
			  struct cw_damage_log *damage, struct cw_job *job, struct cw_error *error)
{
	struct cw_model *model = inventory->model;
	const struct cw_classes *all = cw_classes(model);
	CW_SCOPED_MEMORY CW_VECTOR(const struct cw_class *) classes = {0};
	for (size_t i = 0; i < all->count; i++)
		if (inventory->by_class[i].count && is_worth_reading(model, all->list[i]))
			CW_PUSH(&classes, all->list[i]);
	if (!classes.count)
		return true;

	struct cw_instances *instances = cw_instances_create(inventory, classes.items, classes.count, job, error);
	if (!instances)
		return false;

	CW_SCOPED(cw_arena_deinit) struct cw_arena arena = {0};
	CW_SCOPED(cw_trace_reader_deinit) struct cw_trace_reader reader = cw_trace_reader_for(model, &arena, false);
	bool is_done = read_all(&reader, instances, errors, damage, job, error);
	cw_instances_destroy(instances);
	return is_done;
}

#include "model/inspector.h"

#include <stdatomic.h>
#include <string.h>

#include "base/scope.h"

enum { BUCKET_BITS = 13 };

struct question {
	const struct cw_class *class, *as;
	uintptr_t subject; /* the address of a name, or of a matcher */
	bool is_static;
};

struct answer {
	struct question question;
	struct cw_match match;
	const char *rest; /* of a path, after its first step; or NULL */
	struct answer *next;
};

/* Answers are only ever added, so reading takes no lock. Two threads may both add the same one, which is harmless. */
struct cw_answers {
	_Atomic(struct answer *) buckets[1 << BUCKET_BITS];
};

static void *create_answers(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)owner, (void)job, (void)error;
	return cw_alloc(1, sizeof(struct cw_answers));
}

static void destroy_answers(void *result)
{
	struct cw_answers *answers = result;
	for (size_t i = 0; i < CW_COUNT(answers->buckets); i++) {
		for (struct answer *answer = answers->buckets[i], *next; answer; answer = next) {
			next = answer->next;
			free(answer);
		}
	}
	free(answers);
}

struct cw_inspector cw_inspector_for(struct cw_model *model)
{
	static const struct cw_recipe recipe = {create_answers, destroy_answers};
	return (struct cw_inspector){.model = model,
				     .answers = cw_store_get(cw_model_store(model), &recipe, NULL, NULL)};
}

CW_HOT _Atomic(struct answer *) *bucket_of(struct cw_answers *answers, const struct question *question)
{
	uint64_t mixed = ((uintptr_t)question->class * 31 + question->subject) * UINT64_C(0x9e3779b97f4a7c15);
	return &answers->buckets[mixed >> (64 - BUCKET_BITS)];
}

CW_HOT const struct answer *recall(struct cw_answers *answers, const struct question *question)
{
	for (const struct answer *answer = *bucket_of(answers, question); answer; answer = answer->next) {
		const struct question *asked = &answer->question;
		if (asked->class == question->class && asked->subject == question->subject &&
		    asked->as == question->as && asked->is_static == question->is_static)
			return answer;
	}
	return NULL;
}

static const struct answer *remember(struct cw_answers *answers, struct answer found)
{
	_Atomic(struct answer *) *bucket = bucket_of(answers, &found.question);
	struct answer *answer = cw_alloc(1, sizeof *answer);
	*answer = found;
	while (!atomic_compare_exchange_weak(bucket, &answer->next, answer))
		continue;
	return answer;
}

struct cw_match cw_inspect_match(struct cw_inspector *inspector, const struct cw_class *class, cw_matcher *matcher)
{
	if (!class)
		return (struct cw_match){0};

	struct question question = {.class = class, .subject = (uintptr_t)matcher};
	const struct answer *answer = recall(inspector->answers, &question);
	if (!answer)
		answer = remember(inspector->answers, (struct answer){question, matcher(inspector->model, class)});
	return answer->match;
}

/* The field that `as` knows by the name, in the layout of its subclass. */
static const struct cw_java_field *inherited_field(struct cw_model *model, const struct cw_class *class,
						   const struct cw_class *as, const char *name)
{
	const struct cw_java_field *wanted = cw_class_field(model, as, name);
	const struct cw_layout *layout = cw_class_layout(model, class);
	for (size_t i = 0; wanted && i < layout->field_count; i++) {
		const struct cw_java_field *field = &layout->fields[i];
		if (field->declared_in == wanted->declared_in && strcmp(field->name, wanted->name) == 0)
			return field;
	}
	return NULL;
}

CW_COLD const struct answer *resolve_step(struct cw_inspector *inspector, struct question question, const char *path)
{
	static const char arrow[] = "->";
	const char *end = strstr(path, arrow);
	struct answer answer = {
		.question = question,
		.match.row = inherited_field(inspector->model, question.class, question.as, path),
		.rest = end ? end + strlen(arrow) : NULL,
	};
	return remember(inspector->answers, answer);
}

CW_HOT const struct cw_object *find_object(struct cw_inspector *inspector, uint64_t addr)
{
	if (addr == inspector->subject.addr && addr)
		return &inspector->subject;
	if (addr == inspector->recent.addr && addr)
		return &inspector->recent;

	if (cw_object_at(inspector->model, addr, &inspector->recent, &inspector->fault))
		return &inspector->recent;
	inspector->recent = (struct cw_object){0};
	return NULL;
}

CW_HOT const struct answer *first_step(struct cw_inspector *inspector, const struct cw_object *object, const char *path)
{
	struct question question = {
		.class = object->class,
		.as = object == &inspector->subject ? inspector->subject_as : object->class,
		.subject = (uintptr_t)path,
	};
	const struct answer *answer = recall(inspector->answers, &question);
	return answer ? answer : resolve_step(inspector, question, path);
}

struct cw_object cw_inspect_object(struct cw_inspector *inspector, uint64_t addr)
{
	const struct cw_object *object = find_object(inspector, addr);
	return object ? *object : (struct cw_object){0};
}

const struct cw_java_field *cw_inspect_field(struct cw_inspector *inspector, uint64_t addr, const char *name)
{
	const struct cw_object *object = find_object(inspector, addr);
	return object ? first_step(inspector, object, name)->match.row : NULL;
}

uint64_t cw_inspect(struct cw_inspector *inspector, uint64_t addr, const char *path)
{
	uint64_t value = addr;
	while (path) {
		const struct cw_object *object = find_object(inspector, value);
		if (!object)
			return 0;

		const struct answer *step = first_step(inspector, object, path);
		const struct cw_java_field *field = step->match.row;
		if (!field) {
			/* If the class could not all be read, that is the cause. */
			cw_fail_like(&inspector->fault, &cw_class_layout(inspector->model, object->class)->fault);
			return cw_fail(&inspector->fault, CW_FAULT_NO_FIELD, object->addr, path);
		}

		cw_read_fields(inspector->model, &inspector->hint, object->addr, &field, 1, &value, &inspector->fault);
		path = step->rest;
	}
	return value;
}

uint64_t cw_inspect_or(struct cw_inspector *inspector, uint64_t addr, const char *name, uint64_t otherwise)
{
	return cw_inspect_field(inspector, addr, name) ? cw_inspect(inspector, addr, name) : otherwise;
}

uint64_t cw_inspect_static(struct cw_inspector *inspector, const struct cw_class *class, const char *name)
{
	struct question question = {.class = class, .subject = (uintptr_t)name, .is_static = true};
	const struct answer *answer = recall(inspector->answers, &question);
	if (!answer) {
		struct cw_match found = {.row = cw_class_static(inspector->model, class, name)};
		answer = remember(inspector->answers, (struct answer){question, found});
	}

	const struct cw_java_field *field = answer->match.row;
	return field ? cw_field_value(inspector->model, 0, field, &inspector->fault) : 0;
}

uint64_t cw_inspect_length(struct cw_inspector *inspector, const struct cw_object *array)
{
	return array->class ? cw_length_of(inspector->model, array, &inspector->fault) : 0;
}

uint64_t cw_inspect_element(struct cw_inspector *inspector, const struct cw_object *array, uint64_t index)
{
	uint64_t element;
	if (!array->class)
		return cw_fail(&inspector->fault, CW_FAULT_NULL, 0, NULL);
	if (!cw_read_elements(inspector->model, &inspector->hint, array, index, 1, &element, &inspector->fault))
		return cw_fail(&inspector->fault, CW_FAULT_CORRUPT, array->addr, "an index past the end of the array");
	return cw_element_value(array->class->element, &element, 0);
}

uint64_t cw_inherited_get(struct cw_model *model, uint64_t addr, const char *class_name, const char *path,
			  struct cw_fault *fault)
{
	struct cw_inspector inspector = cw_inspector_for(model);
	inspector.subject = cw_inspect_object(&inspector, addr);
	inspector.subject_as = inspector.subject.class;
	for (const struct cw_class *above = inspector.subject.class; above; above = above->super)
		if (strcmp(above->name, class_name) == 0)
			inspector.subject_as = above;

	uint64_t value = cw_inspect(&inspector, addr, path);
	cw_fail_like(fault, &inspector.fault);
	return value;
}

/* VersionProps came with Java 9, and is initialised as the VM starts. */
static void *find_release(void *owner, struct cw_job *job, struct cw_error *error)
{
	(void)job, (void)error;
	enum { OLDEST = 8, LONGEST_NUMBER = 4 };
	CW_SCOPED(cw_text_deinit) struct cw_text version = {0};
	uint64_t string = cw_static_get(owner, "java.lang.VersionProps", "VERSION_NUMBER", CW_IGNORE_FAULT);
	cw_string_read(owner, string, LONGEST_NUMBER, &version, CW_IGNORE_FAULT);

	unsigned stated = (unsigned)strtoul(cw_text_string(&version), NULL, 10);
	unsigned *release = cw_alloc(1, sizeof *release);
	*release = CW_MAX(stated, OLDEST);
	return release;
}

unsigned cw_java_release(struct cw_model *model)
{
	static const struct cw_recipe recipe = {find_release, free};
	return *(const unsigned *)cw_store_get(cw_model_store(model), &recipe, NULL, NULL);
}

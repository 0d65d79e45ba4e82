/* The functions that SQL gains. Nearly all take an object first, and give NULL for NULL. */
#include <regex.h>

#include "analyses/graph/together.h"
#include "analyses/query/running.h"
#include "analyses/values/preview.h"
#include "analyses/values/value.h"
#include "model/collections.h"

/* From SQLite 3.45, a function must say that it uses subtypes. Earlier ones ignore the flags. */
enum { READS_SUBTYPE = 0x000100000, GIVES_SUBTYPE = 0x001000000 };

/* SQLite refuses a text of a thousand million bytes. */
enum { LONGEST_STRING = 1 << 28 };

static const struct cw_term null_term = {.kind = CW_TERM_NULL};

struct call {
	struct cw_query *query;
	struct cw_object object;
	const char *path; /* the second argument, if it has one */
};

static struct cw_term unless_faulty(const struct call *call, struct cw_term term, const struct cw_fault *fault)
{
	cw_query_note_fault(call->query, call->object.addr, fault);
	return cw_failed(fault) ? cw_unreadable_term(fault) : term;
}

static struct cw_term give_field(const struct call *call)
{
	return cw_query_field(call->query, &call->object, call->path);
}

static struct cw_term give_ref(const struct call *call)
{
	return cw_query_ref(call->query, &call->object, call->path);
}

static struct cw_term give_class(const struct call *call)
{
	return cw_text_term(call->object.class->name);
}

static struct cw_term give_size(const struct call *call)
{
	return cw_integer_term((int64_t)call->object.size);
}

static struct cw_term give_length(const struct call *call)
{
	struct cw_query *query = call->query;
	const struct cw_object *object = &call->object;
	struct cw_fault fault = {0};
	struct cw_collection collection;
	uint64_t length;

	bool is_array = object->class->flags & CW_CLASS_ARRAY;
	if (!is_array && !cw_query_needs_values(query, "length_of"))
		return null_term;

	if (is_array) {
		length = cw_length_of(query->model, object, &fault);
	} else if (cw_class_extends(object->class, "java.lang.String") ||
		   cw_class_extends(object->class, "java.lang.AbstractStringBuilder")) {
		length = cw_string_read(query->model, object->addr, 0, &query->text, &fault);
	} else if (cw_collection_open(query->model, object->addr, &collection)) {
		length = collection.size;
		fault = collection.fault;
		cw_collection_close(&collection);
	} else {
		return null_term;
	}
	return unless_faulty(call, cw_integer_term((int64_t)length), &fault);
}

static struct cw_term give_value(const struct call *call)
{
	struct cw_term term = cw_term_of_value(&call->query->reader, 'L', call->object.addr);
	cw_query_note_fault(call->query, call->object.addr, &term.fault);
	return term;
}

static struct cw_term give_preview(const struct call *call)
{
	struct cw_text *text = &call->query->text;
	struct cw_fault fault = {0};
	cw_text_truncate(text, 0);
	cw_object_glance(call->query->model, &call->object, text, &fault);
	cw_join_surrogates(text);
	return unless_faulty(call, cw_text_term(cw_text_string(text)), &fault);
}

static struct cw_term give_string(const struct call *call)
{
	struct cw_text *text = &call->query->text;
	struct cw_fault fault = {0};
	cw_text_truncate(text, 0);
	enum cw_spelling spelling =
		cw_object_to_string(call->query->model, &call->object, LONGEST_STRING, text, &fault);
	if (spelling == CW_SPELLING_CUT && !cw_failed(&fault))
		cw_query_remark(call->query, true, "string() cut a text at %s", cw_figure_bytes(LONGEST_STRING).text);

	cw_join_surrogates(text);
	return unless_faulty(call, cw_text_term(spelling == CW_SPELLING_NONE ? NULL : cw_text_string(text)), &fault);
}

static struct cw_term give_liveness(const struct call *call)
{
	const struct cw_dominators *tree = cw_query_tree(call->query);
	return cw_integer_term(tree && cw_node_is_live(tree, cw_node_at(tree, call->object.addr)));
}

static struct cw_term give_retained(const struct call *call)
{
	const struct cw_dominators *tree = cw_query_tree(call->query);
	uint32_t node = tree ? cw_node_at(tree, call->object.addr) : 0;
	return cw_integer_term(node ? (int64_t)cw_node_retains(tree, node) : 0);
}

static struct cw_term give_dominator(const struct call *call)
{
	struct cw_query *query = call->query;
	const struct cw_dominators *tree = cw_query_tree(query);
	uint32_t node = tree ? cw_node_at(tree, call->object.addr) : 0;
	if (!node || !tree->idom[node])
		return null_term;

	const uint32_t *numbers = cw_numbers_by_node(query->model, query->job, &query->error);
	return cw_address_term(numbers ? cw_address_of(tree->numbering, numbers[tree->idom[node]]) : 0);
}

static const struct function {
	const char *name;
	int argument_count;
	struct cw_term (*give)(const struct call *call);
	bool needs_values;
} functions[] = {
	{"field", 2, give_field, .needs_values = true},
	{"ref", 2, give_ref, .needs_values = true},
	{"class_of", 1, give_class},
	{"size_of", 1, give_size},
	{"length_of", 1, give_length},
	{"value_of", 1, give_value, .needs_values = true},
	{"preview", 1, give_preview},
	{"string", 1, give_string, .needs_values = true},
	{"is_live", 1, give_liveness},
	{"retained", 1, give_retained},
	{"dominator", 1, give_dominator},
};

struct binding {
	struct cw_query *query;
	const struct function *function;
};

static void call_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct binding *binding = cw_sqlite.user_data(context);
	struct call call = {.query = binding->query};
	if (count > 1)
		call.path = (const char *)cw_sqlite.value_text(arguments[1]);

	if (binding->function->needs_values)
		cw_query_needs_values(call.query, binding->function->name);

	bool has_arguments = !cw_query_has_failed(call.query) && (count == 1 || call.path) &&
			     cw_query_take_object(call.query, arguments[0], binding->function->name, &call.object);
	struct cw_term term = has_arguments ? binding->function->give(&call) : null_term;
	cw_query_give(call.query, context, &term);
}

static void give_class_object(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct cw_query *query = cw_sqlite.user_data(context);
	const char *name = (const char *)cw_sqlite.value_text(arguments[0]);
	struct cw_error why = {0};
	size_t class_count = 0;
	const struct cw_class **classes =
		name ? query->catalogue->classes(query->catalogue->context, name, &class_count, &why) : NULL;

	const struct cw_class *current = NULL;
	for (size_t i = 0; classes && i < class_count; i++) {
		if (classes[i]->flags & CW_CLASS_OBSOLETE)
			continue;
		if (current)
			cw_error_set(&why, CW_FAILED, "several classes are named %s; `classes` has their objects",
				     name);
		current = classes[i];
	}
	if (why.status)
		cw_query_fail_at(query, cw_query_token_of(query, name), why.status, "%s", why.message);

	struct cw_term term = cw_address_term(current ? current->class_object : 0);
	cw_query_give(query, context, &term);
}

static void gather_member(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct cw_query *query = cw_sqlite.user_data(context);
	cw_addresses *members = cw_sqlite.aggregate_context(context, sizeof *members);

	struct cw_object object;
	bool is_member = cw_query_take_object(query, arguments[0], "retained_set", &object);
	if (!members || (is_member && !CW_TRY_PUSH(members, object.addr)))
		cw_error_no_memory(&query->error, "so large a group");
	if (cw_query_has_failed(query))
		cw_query_give(query, context, &null_term);
}

static uint64_t weigh(struct cw_query *query, const cw_addresses *members)
{
	const struct cw_dominators *tree = cw_query_has_failed(query) ? NULL : cw_query_tree(query);
	if (!tree)
		return 0;
	if (members->count == 1) {
		uint32_t node = cw_node_at(tree, members->items[0]);
		return node ? cw_node_retains(tree, node) : 0;
	}

	uint64_t bytes = 0;
	if (!query->scales)
		query->scales = cw_scales_create(tree, query->job, &query->error);
	cw_job_stage(query->job, "weighing groups", 0);
	if (query->scales)
		cw_retained_together(query->scales, members->items, members->count, &bytes, query->job, &query->error);
	return bytes;
}

/* SQLite calls it for a group that is given up, too. */
static void give_retained_set(sqlite3_context *context)
{
	struct cw_query *query = cw_sqlite.user_data(context);
	cw_addresses *members = cw_sqlite.aggregate_context(context, 0);
	struct cw_term term = cw_integer_term(members && members->count ? (int64_t)weigh(query, members) : 0);
	cw_query_give(query, context, &term);
	if (members)
		CW_VECTOR_DEINIT(members);
}

static void release_pattern(void *pattern)
{
	regfree(pattern);
	free(pattern);
}

/* NULL, with the query failed, if it is none. */
static regex_t *compile_pattern(struct cw_query *query, const char *text)
{
	regex_t *pattern = cw_alloc(1, sizeof *pattern);
	int problem = regcomp(pattern, text, REG_EXTENDED | REG_NOSUB);
	if (!problem)
		return pattern;

	char words[128];
	regerror(problem, pattern, words, sizeof words);
	cw_query_fail_at(query, cw_query_token_of(query, text), CW_USAGE, "no regular expression: %s", words);
	free(pattern);
	return NULL;
}

/* `text REGEXP pattern` is regexp(pattern, text). */
static void match_pattern(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct cw_query *query = cw_sqlite.user_data(context);
	const char *source = (const char *)cw_sqlite.value_text(arguments[0]);
	const char *text = (const char *)cw_sqlite.value_text(arguments[1]);
	if (!source || !text)
		return;

	regex_t *kept = cw_sqlite.get_auxdata(context, 0), *pattern = kept ? kept : compile_pattern(query, source);
	struct cw_term term = cw_integer_term(pattern && regexec(pattern, text, 0, NULL, 0) == 0);
	cw_query_give(query, context, &term);
	if (pattern && !kept)
		cw_sqlite.set_auxdata(context, 0, pattern, release_pattern);
}

bool cw_query_add_functions(struct cw_query *query)
{
	sqlite3 *database = query->database;
	int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC, status = SQLITE_OK;
	for (const struct function *function = functions; function < functions + CW_COUNT(functions); function++) {
		void *binding =
			cw_arena_clone(&query->arena, &(struct binding){query, function}, 1, sizeof(struct binding));
		status |= cw_sqlite.create_function(database, function->name, function->argument_count,
						    flags | READS_SUBTYPE | GIVES_SUBTYPE, binding, call_function, NULL,
						    NULL);
	}

	status |= cw_sqlite.create_function(database, "class", 1, flags, query, give_class_object, NULL, NULL);
	status |= cw_sqlite.create_function(database, "regexp", 2, flags, query, match_pattern, NULL, NULL);
	status |= cw_sqlite.create_function(database, "retained_set", 1, flags | READS_SUBTYPE, query, NULL,
					    gather_member, give_retained_set);
	return status == SQLITE_OK;
}

const char *cw_function_name(size_t index)
{
	static const char *const others[] = {
		"class",  "retained_set", "abs",    "avg",   "coalesce", "count",  "datetime", "group_concat",
		"ifnull", "instr",	  "length", "lower", "max",	 "min",	   "printf",   "replace",
		"round",  "substr",	  "sum",    "total", "trim",	 "typeof", "upper",
	};
	if (index < CW_COUNT(functions))
		return functions[index].name;
	index -= CW_COUNT(functions);
	return index < CW_COUNT(others) ? others[index] : NULL;
}

bool cw_function_gives_number(const char *name)
{
	static const char *const names[] = {"count", "sum",	"total",     "avg",	 "length",
					    "round", "size_of", "length_of", "retained", "retained_set"};
	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (strcasecmp(name, names[i]) == 0)
			return true;
	return false;
}

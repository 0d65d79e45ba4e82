/* The grammar of expressions. It evaluates as it goes. */
#include <ctype.h>
#include <errno.h>

#include "analyses/expressions/evaluator.h"
#include "analyses/expressions/lookup.h"
#include "base/limits.h"

static struct cw_value parse_binary(struct cw_evaluator *evaluator, unsigned level);
static struct cw_value parse_unary(struct cw_evaluator *evaluator);

static bool looks_at(struct cw_evaluator *evaluator, const char *sign)
{
	evaluator->at += strspn(evaluator->at, " \t");
	return !evaluator->error.status && cw_starts_with(evaluator->at, sign);
}

static bool take(struct cw_evaluator *evaluator, const char *sign)
{
	bool is_there = looks_at(evaluator, sign);
	evaluator->at += is_there ? strlen(sign) : 0;
	return is_there;
}

static struct cw_value expected(struct cw_evaluator *evaluator, const char *what)
{
	return cw_evaluator_fail(evaluator, CW_USAGE, "expected %s %s%.40s", what,
				 *evaluator->at ? "before " : "at the end", evaluator->at);
}

static void expect(struct cw_evaluator *evaluator, const char *sign)
{
	if (!take(evaluator, sign))
		expected(evaluator, sign);
}

static size_t name_length(const char *at)
{
	size_t length = 0;
	while (isalnum((uint8_t)at[length]) || (uint8_t)at[length] >= 0x80 || at[length] == '_' || at[length] == '$' ||
	       cw_starts_with(at + length, "::"))
		length += at[length] == ':' ? 2 : 1;
	return length;
}

static const char *take_name(struct cw_evaluator *evaluator)
{
	looks_at(evaluator, "");
	size_t length = name_length(evaluator->at);
	if (!length)
		expected(evaluator, "a name");
	evaluator->at += length;
	return cw_arena_copy_bytes(evaluator->arena, evaluator->at - length, length);
}

/* Takes "TYPE)" if that is what follows. */
static const struct cw_type *take_type(struct cw_evaluator *evaluator)
{
	size_t length = 0;
	looks_at(evaluator, "");
	for (unsigned open = 0; evaluator->at[length] && (open || evaluator->at[length] != ')'); length++)
		open += (evaluator->at[length] == '(') - (evaluator->at[length] == ')');
	char *name = cw_arena_copy_bytes(evaluator->arena, evaluator->at, length);
	size_t end = length;
	while (end && name[end - 1] == ' ')
		end--;
	bool is_sure = end && name[end - 1] == '*';
	bool may_be = name_length(name) && !isdigit((uint8_t)*name) && !strpbrk(name, ".+-/&|=(");
	if (!evaluator->at[length] || evaluator->error.status || !(is_sure || may_be))
		return NULL;
	const struct cw_type *type =
		cw_lookup_type(evaluator->runtime, name, evaluator->job, is_sure ? &evaluator->error : NULL);
	evaluator->at += type ? length + 1 : 0;
	return type;
}

/* The longest run of dotted names that is a class. */
static const struct cw_class *take_class(struct cw_evaluator *evaluator)
{
	enum { MOST_PARTS = 16 };
	size_t ends[MOST_PARTS], parts = 0, count;
	for (size_t end = 0, length; parts < MOST_PARTS && (length = name_length(evaluator->at + end)); end++) {
		ends[parts++] = end += length;
		if (evaluator->at[end] != '.')
			break;
	}
	while (evaluator->runtime->ops->classes && parts--) {
		const char *name = cw_arena_copy_bytes(evaluator->arena, evaluator->at, ends[parts]);
		const struct cw_class **classes =
			cw_lookup_classes(evaluator->runtime->model, name, evaluator->arena, &count, NULL);
		if (classes && strcmp(cw_short_class_name(classes[0]->name), cw_short_class_name(name)) == 0) {
			evaluator->at += ends[parts];
			return cw_lookup_only_class(classes, count, &evaluator->error);
		}
	}
	return NULL;
}

static struct cw_value parse_call(struct cw_evaluator *evaluator, const char *name)
{
	struct cw_value arguments[4];
	size_t count = 0;
	if (strcmp(name, "sizeof") == 0) {
		const struct cw_type *type = take_type(evaluator);
		if (!type) {
			type = parse_binary(evaluator, 0).type;
			expect(evaluator, ")");
		}
		return type || evaluator->is_skipping
			       ? cw_value_scalar(evaluator, "size_t", type ? type->size : 0)
			       : cw_evaluator_fail(evaluator, CW_USAGE, "sizeof takes a C type or value");
	}
	do
		arguments[count++] = parse_binary(evaluator, 0);
	while (count < CW_COUNT(arguments) && take(evaluator, ","));
	expect(evaluator, ")");
	return cw_value_call(evaluator, name, arguments, count);
}

static struct cw_value parse_name(struct cw_evaluator *evaluator)
{
	struct cw_runtime *runtime = evaluator->runtime;
	const struct cw_class *class = take_class(evaluator);
	if (class)
		return (struct cw_value){.kind = CW_VALUE_IS_CLASS, .class = class};
	const char *start = evaluator->at, *name = take_name(evaluator);
	int64_t constant;
	uint64_t addr;
	if (take(evaluator, "("))
		return parse_call(evaluator, name);
	if (evaluator->error.status || strcasecmp(name, "null") == 0)
		return cw_value_of_pointer(evaluator, cw_ptr_make(runtime->types, "void", 0));
	if (cw_types_find_constant(runtime->types, name, &constant))
		return cw_value_scalar(evaluator, "int64_t", constant);
	if (strlen(name) >= 8 && cw_parse_address(name, &addr))
		return cw_value_scalar(evaluator, "uint64_t", addr);
	const struct cw_field *variable = cw_types_search_variable(runtime->types, name, evaluator->job);
	if (variable)
		return (struct cw_value){CW_VALUE_IS_PLACE, variable->type, 0,
					 cw_ptr_to(variable->type, variable->offset), variable};
	if (*evaluator->at != '.' && cw_types_search_constant(runtime->types, name, &constant, evaluator->job))
		return cw_value_scalar(evaluator, "int64_t", constant);
	struct cw_near_names near = {.wanted = name};
	const struct cw_classes *classes = cw_classes(runtime->model);
	for (size_t i = 0; i < classes->count; i++)
		cw_near_names_offer(&near, cw_short_class_name(classes->list[i]->name));
	return cw_evaluator_fail(evaluator, CW_FAILED, "no class, variable, symbol or constant named %.*s%s",
				 (int)strcspn(start, " -[("), start, cw_near_names_words(&near).text);
}

/* As in C, except that one with hexadecimal letters or leading zeroes is an address as a log prints it. */
static struct cw_value parse_number(struct cw_evaluator *evaluator)
{
	const char *digits = take_name(evaluator);
	bool is_decimal = !digits[strspn(digits, "0123456789")] && (digits[0] != '0' || !digits[1]);
	char *end;
	errno = 0;
	uint64_t number = strtoull(digits, &end, is_decimal ? 10 : 16);
	if (*end || errno)
		return cw_evaluator_fail(evaluator, CW_USAGE, "%s is not a number of up to 64 bits", digits);
	return cw_value_scalar(evaluator, is_decimal && number <= INT64_MAX ? "int64_t" : "uint64_t", number);
}

static struct cw_value parse_primary(struct cw_evaluator *evaluator)
{
	if (take(evaluator, "(")) {
		const struct cw_type *type = take_type(evaluator);
		if (type)
			return cw_value_cast(evaluator, parse_unary(evaluator), type);
		struct cw_value value = parse_binary(evaluator, 0);
		expect(evaluator, ")");
		return value;
	}
	if (evaluator->error.status || !name_length(evaluator->at))
		return expected(evaluator, "a value");
	return isdigit((uint8_t)*evaluator->at) ? parse_number(evaluator) : parse_name(evaluator);
}

static struct cw_value parse_postfix(struct cw_evaluator *evaluator)
{
	struct cw_value value = parse_primary(evaluator);
	for (;;) {
		if (take(evaluator, "->") || take(evaluator, ".")) {
			value = cw_value_member(evaluator, value, take_name(evaluator));
		} else if (take(evaluator, "[")) {
			value = cw_value_index(evaluator, value, parse_binary(evaluator, 0));
			expect(evaluator, "]");
		} else {
			return value;
		}
	}
}

static struct cw_value parse_unary(struct cw_evaluator *evaluator)
{
	if (evaluator->depth == CW_LIMIT_EXPRESSION_DEPTH)
		return cw_evaluator_fail(evaluator, CW_USAGE, "the expression nests deeper than the limit of %d",
					 CW_LIMIT_EXPRESSION_DEPTH);
	evaluator->depth++;
	char sign =
		looks_at(evaluator, "") && *evaluator->at && strchr("*&-~!", *evaluator->at) ? *evaluator->at++ : '\0';
	struct cw_value value =
		sign ? cw_value_unary(evaluator, sign, parse_unary(evaluator)) : parse_postfix(evaluator);
	evaluator->depth--;
	return value;
}

/* Where the left side of && or || decides, the right is passed over, and the left stands in for it. */
static struct cw_value parse_right(struct cw_evaluator *evaluator, const char *sign, unsigned level,
				   struct cw_value left)
{
	bool is_or = strcmp(sign, "||") == 0;
	if (evaluator->is_skipping || (!is_or && strcmp(sign, "&&") != 0) ||
	    (cw_value_number(evaluator, left) != 0) != is_or)
		return parse_binary(evaluator, level);
	evaluator->is_skipping = true;
	parse_binary(evaluator, level);
	evaluator->is_skipping = false;
	return left;
}

static struct cw_value parse_binary(struct cw_evaluator *evaluator, unsigned level)
{
	/* A longer sign comes before one that it starts with. */
	static const struct {
		const char *sign;
		unsigned level;
	} operators[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<<", 8}, {">>", 8},
			 {"<=", 7}, {">=", 7}, {"|", 3},  {"^", 4},  {"&", 5},	{"<", 7},
			 {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
	struct cw_value value = parse_unary(evaluator);
	for (;;) {
		size_t i = 0;
		while (i < CW_COUNT(operators) && !looks_at(evaluator, operators[i].sign))
			i++;
		if (i == CW_COUNT(operators) || operators[i].level <= level)
			return value;
		take(evaluator, operators[i].sign);
		value = cw_value_binary(evaluator, operators[i].sign, value,
					parse_right(evaluator, operators[i].sign, operators[i].level, value));
	}
}

bool cw_evaluate(struct cw_runtime *runtime, const char *expression, struct cw_arena *arena, struct cw_job *job,
		 struct cw_value *value, struct cw_error *error)
{
	struct cw_evaluator evaluator = {runtime, arena, job, .at = expression};
	*value = parse_binary(&evaluator, 0);
	take(&evaluator, ",");
	if (looks_at(&evaluator, "") && *evaluator.at)
		expected(&evaluator, "an operator");
	if (evaluator.error.status && error)
		*error = evaluator.error;
	return cw_job_goes_on(job, error) && !evaluator.error.status;
}

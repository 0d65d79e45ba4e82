/* The grammar of expressions. It evaluates as it goes. */
#include <ctype.h>
#include <errno.h>

#include "analyses/expressions/evaluator.h"
#include "analyses/expressions/lookup.h"
#include "base/limits.h"

static struct cw_value parse_binary(struct cw_evaluator *evaluator, unsigned level);
static struct cw_value parse_unary(struct cw_evaluator *evaluator);

static void skip_blanks(struct cw_evaluator *evaluator)
{
	evaluator->at += strspn(evaluator->at, " \t");
}

/* After an error nothing is taken, so that every loop ends. */
static bool take(struct cw_evaluator *evaluator, const char *sign)
{
	skip_blanks(evaluator);
	if (evaluator->error.status || !cw_starts_with(evaluator->at, sign))
		return false;

	evaluator->at += strlen(sign);
	return true;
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

static bool is_name_letter(uint8_t byte)
{
	return isalnum(byte) || byte >= 0x80 || byte == '_' || byte == '$';
}

static size_t name_length(const char *at)
{
	size_t length = 0;
	for (;;) {
		if (cw_starts_with(at + length, "::"))
			length += strlen("::");
		else if (is_name_letter(at[length]))
			length++;
		else
			return length;
	}
}

static const char *take_name(struct cw_evaluator *evaluator)
{
	skip_blanks(evaluator);
	const char *start = evaluator->at;
	size_t length = name_length(start);
	if (!length)
		expected(evaluator, "a name");

	evaluator->at += length;
	return cw_arena_copy_bytes(evaluator->arena, start, length);
}

/* Up to the bracket that closes one just opened, or to the end. */
static size_t bracketed_length(const char *at)
{
	size_t length = 0;
	for (unsigned open = 0; at[length] && (open || at[length] != ')'); length++)
		open += (at[length] == '(') - (at[length] == ')');
	return length;
}

static bool ends_in_star(const char *text)
{
	size_t end = strlen(text);
	while (end && text[end - 1] == ' ')
		end--;
	return end && text[end - 1] == '*';
}

/* Takes "TYPE)" if that is what follows. */
static const struct cw_type *take_type(struct cw_evaluator *evaluator)
{
	skip_blanks(evaluator);
	size_t length = bracketed_length(evaluator->at);
	if (!evaluator->at[length] || evaluator->error.status)
		return NULL;

	/* A search may have to index all debug information, so only what could be a type is looked up. */
	const char *name = cw_arena_copy_bytes(evaluator->arena, evaluator->at, length);
	bool must_be_type = ends_in_star(name);
	bool may_be_type = name_length(name) && !isdigit((uint8_t)*name) && !strpbrk(name, ".+-/&|=(");
	if (!must_be_type && !may_be_type)
		return NULL;

	const struct cw_type *type =
		cw_lookup_type(evaluator->runtime, name, evaluator->job, must_be_type ? &evaluator->error : NULL);
	if (type)
		evaluator->at += length + strlen(")");
	return type;
}

enum { MOST_NAME_PARTS = 16 };

/* Where each of a run of dotted names ends. Returns how many there are. */
static size_t find_dotted_names(const char *at, size_t ends[MOST_NAME_PARTS])
{
	size_t count = 0;
	for (size_t start = 0; count < MOST_NAME_PARTS && name_length(at + start);) {
		size_t end = start + name_length(at + start);
		ends[count++] = end;
		if (at[end] != '.')
			break;
		start = end + 1;
	}
	return count;
}

/* The longest run of dotted names that is a class. */
static const struct cw_class *take_class(struct cw_evaluator *evaluator)
{
	size_t ends[MOST_NAME_PARTS];
	for (size_t parts = find_dotted_names(evaluator->at, ends); parts; parts--) {
		const char *name = cw_arena_copy_bytes(evaluator->arena, evaluator->at, ends[parts - 1]);
		size_t count;
		const struct cw_class **classes =
			cw_lookup_classes(evaluator->runtime->model, name, evaluator->arena, &count, NULL);

		/* The package may be left out; but a looser match would take a field or a variable for a class. */
		if (classes && strcmp(cw_short_class_name(classes[0]->name), cw_short_class_name(name)) == 0) {
			evaluator->at += ends[parts - 1];
			return cw_lookup_only_class(classes, count, &evaluator->error);
		}
	}
	return NULL;
}

static struct cw_value parse_sizeof(struct cw_evaluator *evaluator)
{
	const struct cw_type *type = take_type(evaluator);
	if (!type) {
		type = parse_binary(evaluator, 0).type;
		expect(evaluator, ")");
	}

	if (!type && !evaluator->is_skipping)
		return cw_evaluator_fail(evaluator, CW_USAGE, "sizeof takes a C type or value");
	return cw_value_scalar(evaluator, "size_t", type ? type->size : 0);
}

static struct cw_value parse_call(struct cw_evaluator *evaluator, const char *name)
{
	if (strcmp(name, "sizeof") == 0)
		return parse_sizeof(evaluator);

	struct cw_value arguments[4];
	size_t count = 0;
	do
		arguments[count++] = parse_binary(evaluator, 0);
	while (count < CW_COUNT(arguments) && take(evaluator, ","));

	expect(evaluator, ")");
	return cw_value_call(evaluator, name, arguments, count);
}

/* `start` is where the name stands in the expression, so that a dotted one can be quoted whole. */
static struct cw_value refuse_name(struct cw_evaluator *evaluator, const char *name, const char *start)
{
	const struct cw_classes *classes = cw_classes(evaluator->runtime->model);
	struct cw_near_names near = {.wanted = name};
	for (size_t i = 0; i < classes->count; i++)
		cw_near_names_offer(&near, cw_short_class_name(classes->list[i]->name));

	return cw_evaluator_fail(evaluator, CW_FAILED, "no class, variable, symbol or constant named %.*s%s",
				 (int)strcspn(start, " -[("), start, cw_near_names_words(&near).text);
}

/* The quick meanings are tried first, and then those that may have to read debug information. */
static struct cw_value parse_name(struct cw_evaluator *evaluator)
{
	const struct cw_class *class = take_class(evaluator);
	if (class)
		return (struct cw_value){.kind = CW_VALUE_IS_CLASS, .class = class};

	struct cw_types *types = evaluator->runtime->types;
	const char *start = evaluator->at;
	const char *name = take_name(evaluator);
	if (take(evaluator, "("))
		return parse_call(evaluator, name);
	if (evaluator->error.status || strcasecmp(name, "null") == 0)
		return cw_value_of_pointer(evaluator, cw_ptr_make(types, "void", 0));

	int64_t constant;
	if (cw_types_find_constant(types, name, &constant))
		return cw_value_scalar(evaluator, "int64_t", constant);

	enum { SHORTEST_BARE_ADDRESS = 8 };
	uint64_t addr;
	if (strlen(name) >= SHORTEST_BARE_ADDRESS && cw_parse_address(name, &addr))
		return cw_value_scalar(evaluator, "uint64_t", addr);

	const struct cw_field *variable = cw_types_search_variable(types, name, evaluator->job);
	if (variable) {
		struct cw_ptr place = cw_ptr_to(variable->type, variable->offset);
		return (struct cw_value){
			.kind = CW_VALUE_IS_PLACE, .type = place.type, .place = place, .field = variable};
	}

	bool has_member = *evaluator->at == '.';
	if (!has_member && cw_types_search_constant(types, name, &constant, evaluator->job))
		return cw_value_scalar(evaluator, "int64_t", constant);
	return refuse_name(evaluator, name, start);
}

/* As in C, except that one with hexadecimal letters or leading zeroes is an address as a log prints it. */
static struct cw_value parse_number(struct cw_evaluator *evaluator)
{
	const char *digits = take_name(evaluator);
	bool has_leading_zero = digits[0] == '0' && digits[1];
	bool is_decimal = strspn(digits, "0123456789") == strlen(digits) && !has_leading_zero;

	char *end;
	errno = 0;
	uint64_t number = strtoull(digits, &end, is_decimal ? 10 : 16);
	if (*end || errno)
		return cw_evaluator_fail(evaluator, CW_USAGE, "%s is not a number of up to 64 bits", digits);
	return cw_value_scalar(evaluator, is_decimal && number <= INT64_MAX ? "int64_t" : "uint64_t", number);
}

/* In either kind of quotes. A backslash takes the next character as it is, except in \n, \r and \t. */
static struct cw_value parse_text(struct cw_evaluator *evaluator, char quote)
{
	static const char letters[] = "nrt", controls[] = "\n\r\t";
	char *text = cw_arena_copy(evaluator->arena, evaluator->at), *end = text;

	for (const char *at = evaluator->at; *at; at++) {
		if (*at == quote) {
			*end = '\0';
			evaluator->at = at + 1;
			return (struct cw_value){.kind = CW_VALUE_IS_TEXT, .text = text};
		}

		bool is_escaped = at[0] == '\\' && at[1];
		at += is_escaped;
		const char *letter = is_escaped ? strchr(letters, *at) : NULL;
		*end++ = *(letter ? &controls[letter - letters] : at);
	}
	return cw_evaluator_fail(evaluator, CW_USAGE, "a quote is never closed");
}

static struct cw_value parse_primary(struct cw_evaluator *evaluator)
{
	if (take(evaluator, "\"") || take(evaluator, "'"))
		return parse_text(evaluator, evaluator->at[-1]);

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

	skip_blanks(evaluator);
	char sign = *evaluator->at;
	bool has_sign = !evaluator->error.status && sign && strchr("*&-~!", sign);
	if (has_sign)
		evaluator->at++;

	evaluator->depth++;
	struct cw_value value =
		has_sign ? cw_value_unary(evaluator, sign, parse_unary(evaluator)) : parse_postfix(evaluator);
	evaluator->depth--;
	return value;
}

struct binary {
	const char *sign;
	enum cw_operator op;
	unsigned level; /* as in C, the higher binds the tighter */
};

/* Takes the operator that follows, if it binds tighter than `level`. */
static const struct binary *take_binary(struct cw_evaluator *evaluator, unsigned level)
{
	/* A longer sign comes before one that it starts with. */
	static const struct binary binaries[] = {
		{"||", CW_OP_OR, 1},	   {"&&", CW_OP_AND, 2},	{"|", CW_OP_BIT_OR, 3},
		{"^", CW_OP_BIT_XOR, 4},   {"&", CW_OP_BIT_AND, 5},	{"==", CW_OP_EQUAL, 6},
		{"!=", CW_OP_UNEQUAL, 6},  {"<<", CW_OP_SHIFT_LEFT, 8}, {">>", CW_OP_SHIFT_RIGHT, 8},
		{"<=", CW_OP_AT_MOST, 7},  {">=", CW_OP_AT_LEAST, 7},	{"<", CW_OP_LESS, 7},
		{">", CW_OP_GREATER, 7},   {"+", CW_OP_ADD, 9},		{"-", CW_OP_SUBTRACT, 9},
		{"*", CW_OP_MULTIPLY, 10}, {"/", CW_OP_DIVIDE, 10},	{"%", CW_OP_REMAINDER, 10},
	};
	skip_blanks(evaluator);

	for (const struct binary *binary = binaries; binary < binaries + CW_COUNT(binaries); binary++) {
		if (!cw_starts_with(evaluator->at, binary->sign))
			continue;
		if (binary->level <= level)
			return NULL;
		return take(evaluator, binary->sign) ? binary : NULL;
	}
	return NULL;
}

static bool left_decides(struct cw_evaluator *evaluator, enum cw_operator op, struct cw_value left)
{
	if (op == CW_OP_OR)
		return cw_value_number(evaluator, left) != 0;
	return op == CW_OP_AND && cw_value_number(evaluator, left) == 0;
}

/* Where the left side of && or || decides, the right is passed over, and the left stands in for it. */
static struct cw_value parse_right(struct cw_evaluator *evaluator, const struct binary *binary, struct cw_value left)
{
	if (evaluator->is_skipping || !left_decides(evaluator, binary->op, left))
		return parse_binary(evaluator, binary->level);

	evaluator->is_skipping = true;
	parse_binary(evaluator, binary->level);
	evaluator->is_skipping = false;
	return left;
}

static struct cw_value parse_binary(struct cw_evaluator *evaluator, unsigned level)
{
	struct cw_value value = parse_unary(evaluator);
	for (;;) {
		const struct binary *binary = take_binary(evaluator, level);
		if (!binary)
			return value;

		struct cw_value right = parse_right(evaluator, binary, value);
		value = cw_value_binary(evaluator, binary->op, value, right);
	}
}

bool cw_evaluate(struct cw_runtime *runtime, const char *expression, struct cw_arena *arena, struct cw_job *job,
		 struct cw_value *value, struct cw_error *error)
{
	struct cw_evaluator evaluator = {.runtime = runtime, .arena = arena, .job = job, .at = expression};
	*value = parse_binary(&evaluator, 0);

	/* An address copied from a log often brings its comma along. */
	take(&evaluator, ",");
	skip_blanks(&evaluator);
	if (*evaluator.at)
		expected(&evaluator, "an operator");

	if (evaluator.error.status && error)
		*error = evaluator.error;
	return cw_job_goes_on(job, error) && !evaluator.error.status;
}

/* Boxes, adders, big numbers and sets of bits. */
#include <errno.h>
#include <float.h>
#include <gmp.h>
#include <inttypes.h>

#include "analyses/values/speller.h"
#include "base/bytes.h"
#include "base/limits.h"

/* A Java value of a primitive type. */
struct primitive {
	char type;
	uint64_t bits;
};

static struct primitive primitive_in(struct cw_speller *speller, uint64_t addr, const char *name)
{
	const struct cw_java_field *field = cw_inspect_field(&speller->inspector, addr, name);
	if (!field || cw_is_reference(field->signature[0])) {
		cw_spell_decline(speller, addr);
		return (struct primitive){'I'};
	}
	return (struct primitive){field->signature[0], cw_spell_get(speller, addr, name)};
}

static struct cw_datum datum_of(struct primitive value)
{
	if (value.type == 'F' || value.type == 'D')
		return (struct cw_datum){CW_DATUM_REAL,
					 .real = cw_real_from_bits(value.bits, cw_primitive_size(value.type))};
	return (struct cw_datum){CW_DATUM_INTEGER, .integer = (int64_t)value.bits};
}

void cw_spell_box(struct cw_speller *speller, uint64_t addr, const char *field)
{
	struct primitive value = primitive_in(speller, addr, field);
	cw_spell_value(speller, value.type, value.bits);
}

struct cw_datum cw_number_in_box(struct cw_speller *speller, uint64_t addr, const char *field)
{
	return datum_of(primitive_in(speller, addr, field));
}

void cw_spell_flag(struct cw_speller *speller, uint64_t addr, const char *field)
{
	cw_spell_value(speller, 'Z', cw_spell_get(speller, addr, field));
}

void cw_spell_optional_number(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	cw_spell_add(speller, cw_short_class_name(speller->inspector.subject_as->name));
	if (!cw_spell_get(speller, addr, "isPresent")) {
		cw_spell_add(speller, ".empty");
		return;
	}

	cw_spell_add(speller, "[");
	cw_spell_box(speller, addr, "value");
	cw_spell_add(speller, "]");
}

struct cw_datum cw_number_in_optional(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	if (!cw_spell_get(speller, addr, "isPresent"))
		return (struct cw_datum){CW_DATUM_NULL};
	return cw_number_in_box(speller, addr, "value");
}

static uint64_t plus(char type, uint64_t a, uint64_t b)
{
	if (type == 'J')
		return a + b;

	double sum = cw_real_from_bits(a, sizeof sum) + cw_real_from_bits(b, sizeof sum);
	uint64_t bits;
	memcpy(&bits, &sum, sizeof bits);
	return bits;
}

/* Under contention a Striped64 spreads its total over cells. An accumulator combines them by the program's function. */
static struct primitive total_of(struct cw_speller *speller, uint64_t addr)
{
	enum { MOST_CELLS = 4096 };
	struct cw_inspector *inspector = &speller->inspector;
	const struct cw_class *class = cw_inspect_object(inspector, addr).class;
	bool is_real = cw_class_extends(class, "java.util.concurrent.atomic.DoubleAdder") ||
		       cw_class_extends(class, "java.util.concurrent.atomic.DoubleAccumulator");
	struct primitive total = {is_real ? 'D' : 'J', cw_spell_get(speller, addr, "base")};

	uint64_t cells_at = cw_spell_get(speller, addr, "cells");
	if (!cells_at)
		return total;
	if (cw_inspect_field(inspector, addr, "function"))
		cw_spell_decline(speller, addr);

	struct cw_object cells = cw_inspect_object(inspector, cells_at);
	uint64_t count = cw_checked_count(cw_inspect_length(inspector, &cells), MOST_CELLS, addr, &inspector->fault);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t cell = cw_inspect_element(inspector, &cells, i);
		if (cell)
			total.bits = plus(total.type, total.bits, cw_spell_get(speller, cell, "value"));
	}
	return total;
}

void cw_spell_adder(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct primitive total = total_of(speller, addr);
	cw_spell_value(speller, total.type, total.bits);
}

struct cw_datum cw_number_in_adder(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	return datum_of(total_of(speller, addr));
}

/* Appends a BigInteger's digits, with any sign. `mag` has its ints, the most significant first. */
static void add_big_digits(struct cw_speller *speller, uint64_t addr, struct cw_text *digits)
{
	enum { FEWEST_DIGITS_IN_INT = 9, QUICK_INTS = 1024 };
	struct cw_inspector *inspector = &speller->inspector;
	bool is_negative = cw_spell_signed(speller, addr, "signum") < 0;
	struct cw_object magnitude = cw_inspect_object(inspector, cw_spell_get(speller, addr, "mag"));
	uint64_t count = cw_inspect_length(inspector, &magnitude);

	bool is_too_slow = count > QUICK_INTS && count * FEWEST_DIGITS_IN_INT > cw_speller_room(speller);
	if (!magnitude.class || magnitude.class->element != 'I' || (is_too_slow && speller->audience == CW_FOR_PREVIEW))
		cw_spell_decline(speller, addr);
	if (count > CW_LIMIT_NUMBER_BITS / 32)
		cw_fail(&inspector->fault, CW_FAULT_UNSUPPORTED, addr, "a number with more digits than the limit");
	if (cw_failed(&inspector->fault))
		return;

	CW_SCOPED_MEMORY uint32_t *ints = cw_alloc(count + 1, sizeof *ints);
	if (count)
		cw_read_elements(inspector->model, &inspector->hint, &magnitude, 0, count, ints, &inspector->fault);

	mpz_t number;
	mpz_init(number);
	mpz_import(number, count, 1, sizeof *ints, 0, 0, ints);
	CW_SCOPED_MEMORY char *decimal = cw_alloc(mpz_sizeinbase(number, 10) + 2, 1);
	cw_text_add(digits, is_negative ? "-" : "");
	cw_text_add(digits, mpz_get_str(decimal, 10, number));
	mpz_clear(number);
}

void cw_spell_big_integer(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	add_big_digits(speller, addr, speller->text);
}

/* BigDecimal.toString's rule for where the point goes, and when an exponent takes its place. */
static void add_scaled(struct cw_text *text, const char *digits, int64_t scale)
{
	enum { SMALLEST_PLAIN_POWER = -6 };
	int64_t count = (int64_t)strlen(digits), power = count - 1 - scale;

	if (scale == 0) {
		cw_text_add(text, digits);
	} else if (scale < 0 || power < SMALLEST_PLAIN_POWER) {
		cw_text_printf(text, "%c%s%sE%+" PRId64, digits[0], count > 1 ? "." : "", digits + 1, power);
	} else if (power < 0) {
		cw_text_printf(text, "0.%.*s%s", (int)(-power - 1), "00000", digits);
	} else {
		cw_text_printf(text, "%.*s.%s", (int)(power + 1), digits, digits + power + 1);
	}
}

void cw_spell_big_decimal(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	int64_t scale = cw_spell_signed(speller, addr, "scale");
	int64_t compact = cw_spell_signed(speller, addr, "intCompact");

	CW_SCOPED(cw_text_deinit) struct cw_text unscaled = {0};
	if (compact == INT64_MIN)
		add_big_digits(speller, cw_spell_get(speller, addr, "intVal"), &unscaled);
	else
		cw_text_printf(&unscaled, "%" PRId64, compact);
	if (cw_failed(&speller->inspector.fault))
		return;

	bool is_negative = unscaled.bytes[0] == '-';
	cw_spell_add(speller, is_negative ? "-" : "");
	add_scaled(speller->text, unscaled.bytes + is_negative, scale);
}

/* From the first digit that is not 0 to the last, before any exponent. */
static size_t count_significant_digits(const char *number)
{
	size_t count = 0, zeros = 0;
	for (const char *at = number + strspn(number, "-0."); *at && *at != 'E'; at++) {
		zeros += *at == '0';
		if (*at > '0') {
			count += zeros + 1;
			zeros = 0;
		}
	}
	return count;
}

struct cw_datum cw_number_in_big(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	size_t start = speller->text->length;
	struct cw_object object = cw_inspect_object(&speller->inspector, addr);
	if (!cw_spell_known(speller, &object) || cw_failed(&speller->inspector.fault))
		return (struct cw_datum){0};

	const char *number = speller->text->bytes + start;
	char *end;
	errno = 0;
	int64_t integer = strtoll(number, &end, 10);
	if (!*end && !errno)
		return (struct cw_datum){CW_DATUM_INTEGER, .integer = integer};

	errno = 0;
	double real = strtod(number, &end);
	bool is_held = !*end && !errno && count_significant_digits(number) <= DBL_DIG;
	return is_held ? (struct cw_datum){CW_DATUM_REAL, .real = real} : (struct cw_datum){CW_DATUM_TEXT};
}

void cw_spell_uuid(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	uint64_t high = cw_spell_get(speller, addr, "mostSigBits"), low = cw_spell_get(speller, addr, "leastSigBits");
	cw_text_printf(speller->text, "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64, high >> 32,
		       high >> 16 & UINT16_MAX, high & UINT16_MAX, low >> 48, low << 16 >> 16);
}

void cw_spell_bit_set(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	enum { WORD_BITS = 64, MOST_WORDS_IN_PREVIEW = 1 << 16 };
	uint64_t count = cw_spell_get(speller, addr, "wordsInUse");
	struct cw_object words = cw_inspect_object(&speller->inspector, cw_spell_get(speller, addr, "words"));
	if (speller->audience == CW_FOR_PREVIEW && count > MOST_WORDS_IN_PREVIEW)
		cw_spell_decline(speller, addr);

	const char *separator = "";
	cw_spell_add(speller, "{");
	for (uint64_t i = 0; i < count && cw_speller_goes_on(speller); i++) {
		for (uint64_t word = cw_inspect_element(&speller->inspector, &words, i); word; word &= word - 1) {
			cw_text_printf(speller->text, "%s%" PRIu64, separator, i * WORD_BITS + __builtin_ctzll(word));
			separator = ", ";
		}
	}
	cw_spell_add(speller, speller->is_cut ? "" : "}");
}

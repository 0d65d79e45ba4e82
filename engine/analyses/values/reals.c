/*
 * Before JDK 19, Double.toString sometimes gave more digits than were needed, or not the nearest ones: 2.0E23 came out
 * as 1.9999999999999998E23. This file finds the digits that it gave (dtoa in FloatingDecimal.java).
 */
#include <float.h>
#include <gmp.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyses/values/speller.h"

enum { FIRST_WITH_SHORTEST_DIGITS = 19 };

/* odd * 2^low. Its leading bit is worth 2^high, and its type keeps `precision` bits from there. */
struct binary {
	uint64_t odd;
	int low, high, precision;
};

struct decimal {
	char digits[32];
	int power; /* of ten, of the first */
};

static struct binary binary_of(double magnitude, bool is_float)
{
	int exponent;
	uint64_t bits = (uint64_t)ldexp(frexp(magnitude, &exponent), DBL_MANT_DIG);
	int zeros = __builtin_ctzll(bits);

	int widest = is_float ? FLT_MANT_DIG : DBL_MANT_DIG;
	int least_normal = is_float ? FLT_MIN_EXP : DBL_MIN_EXP;
	return (struct binary){
		.odd = bits >> zeros,
		.low = exponent - DBL_MANT_DIG + zeros,
		.high = exponent - 1,
		.precision = widest - CW_MAX(least_normal - exponent, 0),
	};
}

/* A whole number that fits a long was printed as one, rounded only where digits lay well below its precision. */
static struct decimal digits_of_whole(struct binary number)
{
	uint64_t whole = number.odd << number.low;
	int spare_bits = number.high - number.precision - 1;
	uint64_t unit = 1;
	while (spare_bits > 0 && unit * 10 <= UINT64_C(1) << spare_bits)
		unit *= 10;

	struct decimal decimal;
	int count = snprintf(decimal.digits, sizeof decimal.digits, "%" PRIu64, (whole + unit / 2) / unit * unit);
	decimal.power = count - 1;
	while (count > 1 && decimal.digits[count - 1] == '0')
		decimal.digits[--count] = '\0';
	return decimal;
}

/* Steele and White's method: the digits of rest/unit, until what is left is within `margin` of either end. */
struct division {
	mpz_t rest, unit, margin, scratch;
	unsigned word_bits; /* of the int or long that Java did this in, where sums could overflow; else 0 */
	bool is_near_low, is_near_high;
};

static void set_product(mpz_t result, uint64_t factor, int fives, int twos)
{
	mpz_ui_pow_ui(result, 5, fives);
	mpz_mul_ui(result, result, factor);
	mpz_mul_2exp(result, result, twos);
}

/* Java's estimate, by which it chose the word. */
static int bits_in_fives(int fives)
{
	enum { MOST_IN_A_LONG = 26 };
	return fives > MOST_IN_A_LONG ? 3 * fives : (int)ceil(fives * log2(5));
}

static void start_division(struct division *division, struct binary number, int power)
{
	int fives_above = CW_MAX(-power, 0), fives_below = CW_MAX(power, 0);
	int rest_twos = number.low - power, unit_twos = 0;

	/* Half a step to the next number; of a power of two, a quarter on both sides. */
	int margin_twos = number.high - number.precision - power - (number.odd == 1);
	int least = CW_MIN(margin_twos, unit_twos);
	rest_twos -= least, unit_twos -= least, margin_twos -= least;

	mpz_inits(division->rest, division->unit, division->margin, division->scratch, NULL);
	set_product(division->rest, number.odd, fives_above, rest_twos);
	set_product(division->unit, 1, fives_below, unit_twos);
	set_product(division->margin, 1, fives_above, margin_twos);

	int rest_bits = number.high - number.low + 1 + rest_twos + bits_in_fives(fives_above);
	int bits = CW_MAX(rest_bits, unit_twos + 1 + bits_in_fives(fives_below + 1));
	if (bits < 64)
		division->word_bits = bits < 32 ? 32 : 64;
}

static int64_t wrapped(const struct division *division, uint64_t value)
{
	return division->word_bits == 32 ? (int32_t)value : (int64_t)value;
}

static unsigned next_digit(struct division *division, bool is_first)
{
	mpz_tdiv_qr(division->scratch, division->rest, division->rest, division->unit);
	unsigned digit = (unsigned)mpz_get_ui(division->scratch);
	mpz_mul_ui(division->rest, division->rest, 10);
	mpz_mul_ui(division->margin, division->margin, 10);

	if (!division->word_bits) {
		mpz_add(division->scratch, division->rest, division->margin);
		mpz_submul_ui(division->scratch, division->unit, 10);
		division->is_near_low = mpz_cmp(division->rest, division->margin) < 0;
		division->is_near_high = mpz_sgn(division->scratch) >= 0;
		return digit;
	}

	uint64_t rest = mpz_get_ui(division->rest), margin = mpz_get_ui(division->margin);
	bool has_overflowed = !is_first && wrapped(division, margin) <= 0;
	division->is_near_low = has_overflowed || (int64_t)rest < wrapped(division, margin);
	division->is_near_high =
		has_overflowed || wrapped(division, rest + margin) > (int64_t)(10 * mpz_get_ui(division->unit));
	return digit;
}

static bool rounds_up(struct division *division, char last_digit)
{
	if (!division->is_near_high || !division->is_near_low)
		return division->is_near_high;

	mpz_mul_ui(division->scratch, division->unit, 5);
	int side = mpz_cmp(division->rest, division->scratch);
	return side > 0 || (side == 0 && last_digit % 2);
}

static void add_one(struct decimal *decimal, int count)
{
	while (count && decimal->digits[count - 1] == '9')
		decimal->digits[--count] = '0';
	if (count) {
		decimal->digits[count - 1]++;
	} else {
		decimal->digits[0] = '1';
		decimal->power++;
	}
}

/* By the tangent to the logarithm at 1.5, so it may be one too high. */
static int estimate_power(double magnitude, struct binary number)
{
	double fraction = ldexp(magnitude, -number.high);
	return (int)floor((fraction - 1.5) * 0.289529654 + 0.176091259 + number.high * 0.301029995663981);
}

static struct decimal digits_by_division(double magnitude, struct binary number)
{
	struct decimal decimal = {.power = estimate_power(magnitude, number)};
	struct division division = {0};
	start_division(&division, number, decimal.power);

	int count = 0;
	unsigned first = next_digit(&division, true);
	if (first || division.is_near_high)
		decimal.digits[count++] = (char)('0' + first);
	else
		decimal.power--;

	bool needs_second_digit = decimal.power < -3 || decimal.power >= 8;
	if (needs_second_digit)
		division.is_near_low = division.is_near_high = false;
	while (!division.is_near_low && !division.is_near_high && count + 1 < (int)sizeof decimal.digits)
		decimal.digits[count++] = (char)('0' + next_digit(&division, false));

	if (count && rounds_up(&division, decimal.digits[count - 1]))
		add_one(&decimal, count);
	mpz_clears(division.rest, division.unit, division.margin, division.scratch, NULL);
	return decimal;
}

static void add_decimal(struct cw_text *text, const struct decimal *decimal)
{
	const char *digits = decimal->digits;
	int count = (int)strlen(digits), whole_digits = decimal->power + 1;

	if (decimal->power < -3 || decimal->power >= 7)
		cw_text_printf(text, "%c.%sE%d", digits[0], count > 1 ? digits + 1 : "0", decimal->power);
	else if (whole_digits <= 0)
		cw_text_printf(text, "0.%.*s%s", -whole_digits, "00", digits);
	else if (count <= whole_digits)
		cw_text_printf(text, "%s%.*s.0", digits, whole_digits - count, "000000");
	else
		cw_text_printf(text, "%.*s.%s", whole_digits, digits, digits + whole_digits);
}

void cw_spell_real(struct cw_text *text, double value, bool is_float, unsigned release)
{
	if (release >= FIRST_WITH_SHORTEST_DIGITS || !isfinite(value) || value == 0) {
		cw_text_add(text, cw_figure_real(value, is_float).text);
		return;
	}

	struct binary number = binary_of(fabs(value), is_float);
	bool fits_long = number.low >= 0 && number.high < 63;
	struct decimal decimal = fits_long ? digits_of_whole(number) : digits_by_division(fabs(value), number);
	cw_text_add(text, value < 0 ? "-" : "");
	add_decimal(text, &decimal);
}

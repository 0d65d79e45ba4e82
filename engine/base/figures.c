/* Numbers as people read and type them. */
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct cw_figure cw_figure_count(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof digits, "%" PRIu64, count);

	struct cw_figure figure = {""};
	char *out = figure.text;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return figure;
}

struct cw_figure cw_figure_bytes(uint64_t bytes)
{
	struct cw_figure figure;
	if (bytes < 1024) {
		snprintf(figure.text, sizeof figure.text, "%uB", (unsigned)bytes);
		return figure;
	}

	const char *unit = "KMGTPE";
	double amount = (double)bytes / 1024;
	for (; amount >= 1023.5; unit++)
		amount /= 1024;

	unsigned tenths = (unsigned)lround(amount * 10);
	if (tenths < 1000 && tenths % 10)
		snprintf(figure.text, sizeof figure.text, "%u.%u%c", tenths / 10, tenths % 10, *unit);
	else
		snprintf(figure.text, sizeof figure.text, "%ld%c", lround(amount), *unit);
	return figure;
}

static bool reads_back(const char *decimal, double magnitude, bool single_precision)
{
	return single_precision ? strtof(decimal, NULL) == (float)magnitude : strtod(decimal, NULL) == magnitude;
}

/* The fewest significant digits that read back as `magnitude`; returns the power of ten of the first. */
static int shortest_digits(double magnitude, bool single_precision, char digits[static 20])
{
	char scientific[40];
	/* Java never settles for one digit where two are closer: its least double is 4.9E-324. */
	for (int decimals = 1; decimals <= 16; decimals++) {
		snprintf(scientific, sizeof scientific, "%.*e", decimals, magnitude);
		if (reads_back(scientific, magnitude, single_precision))
			break;

		/* A power of two has more room above than below, so the decimal above may do though it is further. */
		if (frexp(magnitude, &(int){0}) != 0.5)
			continue;
		fesetround(FE_UPWARD);
		snprintf(scientific, sizeof scientific, "%.*e", decimals, magnitude);
		fesetround(FE_TONEAREST);
		if (reads_back(scientific, magnitude, single_precision))
			break;
	}

	const char *at = scientific;
	size_t count = 0;
	for (; *at != 'e'; at++)
		if (isdigit((unsigned char)*at))
			digits[count++] = *at;
	while (count > 1 && digits[count - 1] == '0')
		count--;
	digits[count] = '\0';
	return (int)strtol(at + 1, NULL, 10);
}

struct cw_figure cw_figure_real(double value, bool single_precision)
{
	struct cw_figure figure;
	const size_t size = sizeof figure.text;
	const char *sign = signbit(value) ? "-" : "";
	if (!isfinite(value)) {
		snprintf(figure.text, size, "%s%s", isnan(value) ? "" : sign, isnan(value) ? "NaN" : "Infinity");
		return figure;
	}

	char digits[20];
	int power = shortest_digits(fabs(value), single_precision, digits);
	int count = (int)strlen(digits);

	bool is_scientific = power < -3 || power >= 7; /* as in Double.toString */
	if (is_scientific)
		snprintf(figure.text, size, "%s%c.%sE%d", sign, digits[0], count > 1 ? digits + 1 : "0", power);
	else if (power < 0)
		snprintf(figure.text, size, "%s0.%.*s%s", sign, -power - 1, "00", digits);
	else if (count <= power + 1)
		snprintf(figure.text, size, "%s%s%.*s.0", sign, digits, power + 1 - count, "000000");
	else
		snprintf(figure.text, size, "%s%.*s.%s", sign, power + 1, digits, digits + power + 1);
	return figure;
}

/* Returns what follows the number, or NULL if there is none or it is too large. */
static const char *parse_number(const char *text, int base, uint64_t *number)
{
	if (!isxdigit((unsigned char)text[0]))
		return NULL;

	char *end;
	errno = 0;
	*number = strtoull(text, &end, base);
	return errno || end == text ? NULL : end;
}

bool cw_parse_address(const char *text, uint64_t *addr)
{
	const char *rest = parse_number(text, 16, addr);
	return rest && (!*rest || strcmp(rest, ",") == 0);
}

bool cw_parse_count(const char *text, uint64_t *count)
{
	static const char units[] = "KMG";
	const char *rest = parse_number(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, count);
	if (!rest || !*rest)
		return rest != NULL;

	const char *unit = strchr(units, toupper((unsigned char)*rest));
	if (!unit || rest[1])
		return false;
	uint64_t multiplier = UINT64_C(1) << 10 * (unit - units + 1);
	return !__builtin_mul_overflow(*count, multiplier, count);
}

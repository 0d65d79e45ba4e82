/* Dates, times and amounts of time. */
#include <inttypes.h>

#include "analyses/values/speller.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, NANOS_IN_MILLI = 1000000, NANOS_IN_SECOND = 1000000000 };

struct date {
	int64_t year, month, day;
};

static int64_t floor_divide(int64_t a, int64_t b)
{
	return a / b - (a % b < 0);
}

static int64_t floor_remainder(int64_t a, int64_t b)
{
	return (a % b + b) % b;
}

enum { DAYS_IN_4_YEARS = 1461, DAYS_IN_400_YEARS = 146097 };

/* In years that start on the first of March, and of which every fourth is a leap year. */
static struct date date_after(int64_t first_year, int64_t days)
{
	int64_t years = floor_divide(4 * days + 3, DAYS_IN_4_YEARS);
	int64_t day_of_year = days - floor_divide(DAYS_IN_4_YEARS * years, 4);

	/* From March on, every five months have 153 days. */
	int64_t months = (5 * day_of_year + 2) / 153;
	return (struct date){
		.year = first_year + years + (months >= 10),
		.month = (months + 2) % 12 + 1,
		.day = day_of_year - (153 * months + 2) / 5 + 1,
	};
}

/* The C library's calendar does not reach as far as Instant's, and knows no Julian dates. */
static struct date gregorian_date(int64_t epoch_day)
{
	enum { DAYS_FROM_MARCH_OF_YEAR_0 = 719468 };
	int64_t days = epoch_day + DAYS_FROM_MARCH_OF_YEAR_0;
	int64_t centuries = floor_divide(4 * days + 3, DAYS_IN_400_YEARS);
	return date_after(100 * centuries, days - floor_divide(DAYS_IN_400_YEARS * centuries, 4));
}

/* java.util.Date uses the Julian calendar before 15 October 1582. */
static struct date historical_date(int64_t epoch_day)
{
	enum { FIRST_GREGORIAN_DAY = -141427, DAYS_FROM_JULIAN_MARCH_OF_YEAR_0 = 719470 };
	if (epoch_day >= FIRST_GREGORIAN_DAY)
		return gregorian_date(epoch_day);
	return date_after(0, epoch_day + DAYS_FROM_JULIAN_MARCH_OF_YEAR_0);
}

static void add_year(struct cw_text *text, int64_t year)
{
	cw_text_printf(text, "%s%04" PRId64, year < 0 ? "-" : "", year < 0 ? -year : year);
}

static void add_date(struct cw_text *text, struct date date)
{
	cw_text_add(text, date.year > 9999 ? "+" : "");
	add_year(text, date.year);
	cw_text_printf(text, "-%02" PRId64 "-%02" PRId64, date.month, date.day);
}

static void add_clock(struct cw_text *text, int64_t epoch_second)
{
	int second = (int)floor_remainder(epoch_second, DAY);
	cw_text_printf(text, "%02d:%02d:%02d", second / HOUR, second % HOUR / MINUTE, second % MINUTE);
}

/* Nothing for 0; else without the groups of `group` zeros that it ends in. */
static void add_fraction(struct cw_text *text, int64_t nanos, int group)
{
	int64_t unit = group == 1 ? 10 : 1000;
	int digits = 9;
	for (; nanos && nanos % unit == 0; digits -= group)
		nanos /= unit;
	if (nanos)
		cw_text_printf(text, ".%0*" PRId64, digits, nanos);
}

static void add_instant(struct cw_text *text, int64_t epoch_second, int64_t nanos)
{
	add_date(text, gregorian_date(floor_divide(epoch_second, DAY)));
	cw_text_add(text, "T");
	add_clock(text, epoch_second);
	add_fraction(text, nanos, 3);
	cw_text_add(text, "Z");
}

void cw_spell_instant(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	add_instant(speller->text, cw_spell_signed(speller, addr, "seconds"), cw_spell_signed(speller, addr, "nanos"));
}

void cw_spell_local_date(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct date date = {
		.year = (int32_t)cw_spell_get(speller, addr, "year"),
		.month = cw_spell_signed(speller, addr, "month"),
		.day = cw_spell_signed(speller, addr, "day"),
	};
	add_date(speller->text, date);
}

void cw_spell_local_time(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	int64_t second = cw_spell_signed(speller, addr, "second"), nanos = cw_spell_signed(speller, addr, "nano");
	cw_text_printf(speller->text, "%02" PRId64 ":%02" PRId64, cw_spell_signed(speller, addr, "hour"),
		       cw_spell_signed(speller, addr, "minute"));
	if (second || nanos)
		cw_text_printf(speller->text, ":%02" PRId64, second);
	add_fraction(speller->text, nanos, 3);
}

void cw_spell_date_time(struct cw_speller *speller, uint64_t addr, const char *field)
{
	cw_spell_local_date(speller, cw_spell_get(speller, addr, "date"), field);
	cw_spell_add(speller, "T");
	cw_spell_local_time(speller, cw_spell_get(speller, addr, "time"), field);
}

void cw_spell_offset_time(struct cw_speller *speller, uint64_t addr, const char *field)
{
	cw_spell_local_time(speller, cw_spell_get(speller, addr, "time"), field);
	cw_spell_text_field(speller, addr, "offset->id");
}

void cw_spell_zoned(struct cw_speller *speller, uint64_t addr, const char *field)
{
	cw_spell_date_time(speller, cw_spell_get(speller, addr, "dateTime"), field);
	cw_spell_text_field(speller, addr, "offset->id");

	uint64_t offset = cw_spell_get(speller, addr, "offset");
	if (cw_inspect_or(&speller->inspector, addr, "zone", offset) == offset)
		return;
	cw_spell_add(speller, "[");
	cw_spell_text_field(speller, addr, "zone->id");
	cw_spell_add(speller, "]");
}

static void add_amount(struct cw_text *text, int64_t amount, char unit)
{
	if (amount)
		cw_text_printf(text, "%" PRId64 "%c", amount, unit);
}

void cw_spell_duration(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	int64_t seconds = cw_spell_signed(speller, addr, "seconds"), nanos = cw_spell_signed(speller, addr, "nanos");

	/* The nanoseconds always count forwards. Java 8 leaves them so after whole minutes, as in PT-1M0.5S. */
	bool keeps_forwards = seconds % MINUTE == 0 && cw_java_release(speller->inspector.model) == 8;
	bool counts_back = seconds < 0 && nanos > 0 && !keeps_forwards;
	if (counts_back) {
		seconds++;
		nanos = NANOS_IN_SECOND - nanos;
	}

	cw_spell_add(speller, "PT");
	add_amount(speller->text, seconds / HOUR, 'H');
	add_amount(speller->text, seconds % HOUR / MINUTE, 'M');
	int64_t rest = seconds % MINUTE;
	if (seconds && !rest && !nanos)
		return;

	cw_text_printf(speller->text, "%s%" PRId64, counts_back && !rest ? "-" : "", rest);
	add_fraction(speller->text, nanos, 1);
	cw_spell_add(speller, "S");
}

void cw_spell_period(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	cw_spell_add(speller, "P");
	size_t start = speller->text->length;
	add_amount(speller->text, cw_spell_signed(speller, addr, "years"), 'Y');
	add_amount(speller->text, cw_spell_signed(speller, addr, "months"), 'M');
	add_amount(speller->text, cw_spell_signed(speller, addr, "days"), 'D');
	cw_spell_add(speller, speller->text->length == start ? "0D" : "");
}

void cw_spell_year_month(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	add_year(speller->text, (int32_t)cw_spell_get(speller, addr, "year"));
	cw_text_printf(speller->text, "-%02" PRId64, cw_spell_signed(speller, addr, "month"));
}

void cw_spell_month_day(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	cw_text_printf(speller->text, "--%02" PRId64 "-%02" PRId64, cw_spell_signed(speller, addr, "month"),
		       cw_spell_signed(speller, addr, "day"));
}

/* After a setter such as setYear(), the time is in a calendar, in a zone's terms, until it is next asked for. */
static int64_t millis_of(struct cw_speller *speller, uint64_t date)
{
	uint64_t calendar = cw_spell_get(speller, date, "cdate");
	if (calendar && !cw_spell_get(speller, calendar, "normalized"))
		cw_spell_decline(speller, date);
	return cw_spell_signed(speller, date, "fastTime");
}

void cw_spell_date(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	static const char *const days_from_epoch[] = {"Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"};
	static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
					     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
	int64_t millis = millis_of(speller, addr), second = floor_divide(millis, 1000), day = floor_divide(second, DAY);
	if (speller->audience == CW_FOR_QUERY) {
		add_instant(speller->text, second, floor_remainder(millis, 1000) * NANOS_IN_MILLI);
		return;
	}

	struct date date = historical_date(day);
	cw_text_printf(speller->text, "%s %s %02" PRId64 " ", days_from_epoch[floor_remainder(day, 7)],
		       months[date.month - 1], date.day);
	add_clock(speller->text, second);
	cw_text_printf(speller->text, " UTC %" PRId64, date.year > 0 ? date.year : 1 - date.year);
}

/* Its own toString() names no zone, so that the same in UTC would mislead. */
void cw_spell_timestamp(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	add_instant(speller->text, floor_divide(millis_of(speller, addr), 1000),
		    cw_spell_signed(speller, addr, "nanos"));
}

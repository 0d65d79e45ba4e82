/* The table of value classes. Field names are those of each class's source, in JDK 8 to 25. */
#include <string.h>

#include "analyses/values/speller.h"
#include "model/collections.h"
#include "model/traits.h"

static void spell_own_characters(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	cw_spell_string(speller, addr);
}

#define BOX(name, field)                                                                                               \
	{                                                                                                              \
		name, CW_NATURE_NUMBER, cw_spell_box, field, cw_number_in_box                                          \
	}
#define ADDER(name)                                                                                                    \
	{                                                                                                              \
		name, CW_NATURE_NUMBER, cw_spell_adder, .number = cw_number_in_adder                                   \
	}
#define OPTIONAL(name)                                                                                                 \
	{                                                                                                              \
		name, CW_NATURE_NUMBER, cw_spell_optional_number, .number = cw_number_in_optional                      \
	}
#define NAMED(name, field)                                                                                             \
	{                                                                                                              \
		name, CW_NATURE_TEXT, cw_spell_text_field, field, .takes_any_subclass = true                           \
	}
#define ATOMIC "java.util.concurrent.atomic.Atomic"

/* clang-format off */
static const struct cw_value_reader readers[] = {
	{"java.lang.String", CW_NATURE_STRING, spell_own_characters},
	{"java.lang.AbstractStringBuilder", CW_NATURE_STRING, spell_own_characters, .takes_any_subclass = true},
	{"java.lang.StringBuilder", CW_NATURE_STRING, spell_own_characters},
	{"java.lang.StringBuffer", CW_NATURE_STRING, spell_own_characters},
	{"java.lang.Enum", CW_NATURE_ENUM, cw_spell_text_field, "name", .takes_any_subclass = true},
	{"java.lang.Record", CW_NATURE_COMPOUND, cw_spell_record, .takes_any_subclass = true},
	{"java.lang.Class", CW_NATURE_COMPOUND, cw_spell_class},

	BOX("java.lang.Boolean", "value"),
	BOX("java.lang.Byte", "value"),
	BOX("java.lang.Short", "value"),
	BOX("java.lang.Integer", "value"),
	BOX("java.lang.Long", "value"),
	BOX("java.lang.Float", "value"),
	BOX("java.lang.Double", "value"),
	{"java.lang.Character", CW_NATURE_TEXT, cw_spell_box, "value"},
	{"java.math.BigInteger", CW_NATURE_NUMBER, cw_spell_big_integer, .number = cw_number_in_big},
	{"java.math.BigDecimal", CW_NATURE_NUMBER, cw_spell_big_decimal, .number = cw_number_in_big},
	{"java.util.UUID", CW_NATURE_TEXT, cw_spell_uuid},
	{"java.util.BitSet", CW_NATURE_TEXT, cw_spell_bit_set},

	{"java.util.Optional", CW_NATURE_HOLDER, cw_spell_optional, "value"},
	OPTIONAL("java.util.OptionalInt"),
	OPTIONAL("java.util.OptionalLong"),
	OPTIONAL("java.util.OptionalDouble"),
	{"java.util.AbstractMap$SimpleEntry", CW_NATURE_COMPOUND, cw_spell_entry},
	{"java.util.AbstractMap$SimpleImmutableEntry", CW_NATURE_COMPOUND, cw_spell_entry},
	{"java.util.KeyValueHolder", CW_NATURE_COMPOUND, cw_spell_entry},
	{"com.google.common.collect.ImmutableEntry", CW_NATURE_COMPOUND, cw_spell_entry, .takes_any_subclass = true},

	BOX(ATOMIC "Integer", "value"),
	BOX(ATOMIC "Long", "value"),
	{ATOMIC "Boolean", CW_NATURE_NUMBER, cw_spell_flag, "value", cw_number_in_box},
	{ATOMIC "Reference", CW_NATURE_HOLDER, cw_spell_held, "value"},
	{ATOMIC "MarkableReference", CW_NATURE_HOLDER, cw_spell_held, "pair->reference"},
	{ATOMIC "StampedReference", CW_NATURE_HOLDER, cw_spell_held, "pair->reference"},
	{ATOMIC "IntegerArray", CW_NATURE_COMPOUND, cw_spell_array_field, "array"},
	{ATOMIC "LongArray", CW_NATURE_COMPOUND, cw_spell_array_field, "array"},
	{ATOMIC "ReferenceArray", CW_NATURE_COMPOUND, cw_spell_array_field, "array"},
	ADDER("java.util.concurrent.atomic.LongAdder"),
	ADDER("java.util.concurrent.atomic.DoubleAdder"),
	ADDER("java.util.concurrent.atomic.LongAccumulator"),
	ADDER("java.util.concurrent.atomic.DoubleAccumulator"),

	{"java.time.Instant", CW_NATURE_TEXT, cw_spell_instant},
	{"java.time.LocalDate", CW_NATURE_TEXT, cw_spell_local_date},
	{"java.time.LocalTime", CW_NATURE_TEXT, cw_spell_local_time},
	{"java.time.LocalDateTime", CW_NATURE_TEXT, cw_spell_date_time},
	{"java.time.OffsetTime", CW_NATURE_TEXT, cw_spell_offset_time},
	{"java.time.OffsetDateTime", CW_NATURE_TEXT, cw_spell_zoned},
	{"java.time.ZonedDateTime", CW_NATURE_TEXT, cw_spell_zoned},
	{"java.time.Duration", CW_NATURE_TEXT, cw_spell_duration},
	{"java.time.Period", CW_NATURE_TEXT, cw_spell_period},
	{"java.time.YearMonth", CW_NATURE_TEXT, cw_spell_year_month},
	{"java.time.MonthDay", CW_NATURE_TEXT, cw_spell_month_day},
	BOX("java.time.Year", "year"),
	NAMED("java.time.ZoneOffset", "id"),
	NAMED("java.time.ZoneRegion", "id"),
	{"java.util.Date", CW_NATURE_TEXT, cw_spell_date},
	{"java.sql.Timestamp", CW_NATURE_TEXT, cw_spell_timestamp},

	NAMED("java.io.File", "path"),
	NAMED("sun.nio.fs.UnixPath", "path"),
	NAMED("sun.nio.fs.WindowsPath", "path"),
	NAMED("jdk.nio.zipfs.ZipPath", "path"),
	NAMED("com.sun.nio.zipfs.ZipPath", "path"),
	NAMED("jdk.internal.jrtfs.JrtPath", "path"),
	NAMED("java.net.UnixDomainSocketAddress", "path->path"),
	NAMED("java.nio.charset.Charset", "name"),
	NAMED("java.util.Currency", "currencyCode"),
	NAMED("java.util.regex.Pattern", "pattern"),
	{"java.net.URI", CW_NATURE_TEXT, cw_spell_uri},
	{"java.net.URL", CW_NATURE_TEXT, cw_spell_url},
	{"java.net.Inet4Address", CW_NATURE_TEXT, cw_spell_inet_address},
	{"java.net.Inet6Address", CW_NATURE_TEXT, cw_spell_inet_address},
	{"java.net.InetSocketAddress", CW_NATURE_TEXT, cw_spell_socket_address},

	{"java.nio.StringCharBuffer", CW_NATURE_COMPOUND, cw_spell_wrapped_characters, "str"},
	{"java.nio.Buffer", CW_NATURE_COMPOUND, cw_spell_contents, .takes_any_subclass = true},
	{"java.io.ByteArrayOutputStream", CW_NATURE_COMPOUND, cw_spell_contents, .takes_any_subclass = true},
};
/* clang-format on */

static const struct cw_value_reader collection_reader = {"", CW_NATURE_COMPOUND, cw_spell_collection};
static const struct cw_value_reader array_reader = {"", CW_NATURE_COMPOUND, cw_spell_array};
static const struct cw_value_reader contents_reader = {"", CW_NATURE_COMPOUND, cw_spell_contents};

static const struct cw_value_reader *reader_named(const char *class_name)
{
	for (size_t i = 0; i < CW_COUNT(readers); i++)
		if (strcmp(readers[i].class_name, class_name) == 0)
			return &readers[i];
	return NULL;
}

static bool declares_fields(struct cw_model *model, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(model, class);
	for (size_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i].declared_in == class && !(layout->fields[i].flags & CW_FIELD_HIDDEN))
			return true;
	return false;
}

struct cw_match cw_match_value_reader(struct cw_model *model, const struct cw_class *class)
{
	if (!cw_model_has_values(model))
		return (struct cw_match){0};
	if (class->flags & CW_CLASS_ARRAY) {
		bool may_be_text = class->element == 'B' || class->element == 'C';
		return (struct cw_match){may_be_text ? &contents_reader : &array_reader, class};
	}
	if (cw_class_is_collection(model, class))
		return (struct cw_match){&collection_reader, class};

	bool has_more_fields = false;
	for (const struct cw_class *above = class; above; above = above->super) {
		const struct cw_value_reader *reader = reader_named(above->name);
		if (reader && (reader->takes_any_subclass || !has_more_fields))
			return (struct cw_match){reader, above};
		has_more_fields = has_more_fields || declares_fields(model, above);
	}
	return (struct cw_match){0};
}

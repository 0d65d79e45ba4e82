/* What the readers of values share. Each spells one kind of object as its toString() would; readers.c lists them. */
#ifndef CW_ANALYSES_VALUES_SPELLER_H
#define CW_ANALYSES_VALUES_SPELLER_H

#include "analyses/values/value.h"
#include "base/scope.h"
#include "model/inspector.h"

enum cw_audience {
	CW_FOR_STRING,
	CW_FOR_QUERY,
	CW_FOR_PREVIEW, /* which must be quick, and has no room for addresses */
};

/* An object that is being spelled, within others. */
struct cw_nesting {
	uint64_t addr;
	unsigned depth;
	const struct cw_nesting *outer;
};

struct cw_speller {
	struct cw_inspector inspector;
	enum cw_audience audience;
	struct cw_text *text;
	uint64_t end; /* the length of `text` at which to stop */
	bool is_cut;
	const struct cw_job *job; /* may be NULL */
	const struct cw_nesting *nesting;
};

struct cw_speller cw_speller_for(struct cw_model *model, enum cw_audience audience, uint64_t most,
				 struct cw_text *text);

/* `field` is the reader's own. A field that is missing, or null where it may not be, means an unknown layout. */
typedef void cw_spell(struct cw_speller *speller, uint64_t addr, const char *field);
typedef struct cw_datum cw_evaluate_number(struct cw_speller *speller, uint64_t addr, const char *field);

enum cw_nature {
	CW_NATURE_STRING,
	CW_NATURE_ENUM,
	CW_NATURE_NUMBER,
	CW_NATURE_TEXT,	    /* a date, a path or the like */
	CW_NATURE_HOLDER,   /* of the one object in `field`, or of none */
	CW_NATURE_COMPOUND, /* of several, so that it has no value in a query */
};

struct cw_value_reader {
	const char *class_name;
	enum cw_nature nature;
	cw_spell *spell;
	const char *field;
	cw_evaluate_number *number;
	bool takes_any_subclass; /* otherwise only those that add no fields, since others are more than a value */
};

/* readers.c: its row is a cw_value_reader. */
cw_matcher cw_match_value_reader;

/* speller.c */

/* False, with nothing appended and no fault, if the object has no reader or an unknown layout. */
bool cw_spell_known(struct cw_speller *speller, const struct cw_object *object);
/* Any reference within another object. */
void cw_spell_reference(struct cw_speller *speller, uint64_t addr);
/* Any Java value, as String.valueOf() does. */
void cw_spell_value(struct cw_speller *speller, char descriptor, uint64_t value);
/* A String or builder, which must not be null. */
void cw_spell_string(struct cw_speller *speller, uint64_t addr);
/* For a state that only the program's own code could spell. */
void cw_spell_decline(struct cw_speller *speller, uint64_t addr);
/* False, and cut, at a fault or once the text is long enough. */
bool cw_speller_goes_on(struct cw_speller *speller);
uint64_t cw_speller_room(const struct cw_speller *speller);

static inline uint64_t cw_spell_get(struct cw_speller *speller, uint64_t addr, const char *path)
{
	return cw_inspect(&speller->inspector, addr, path);
}

static inline int64_t cw_spell_signed(struct cw_speller *speller, uint64_t addr, const char *path)
{
	return (int64_t)cw_inspect(&speller->inspector, addr, path);
}

static inline void cw_spell_add(struct cw_speller *speller, const char *words)
{
	cw_text_add(speller->text, words);
}

/* reals.c: as Double.toString or Float.toString does in that release of Java. */
void cw_spell_real(struct cw_text *text, double value, bool is_float, unsigned release);

/* numbers.c */
cw_spell cw_spell_box, cw_spell_flag, cw_spell_adder, cw_spell_big_integer, cw_spell_big_decimal, cw_spell_uuid,
	cw_spell_bit_set, cw_spell_optional_number;
cw_evaluate_number cw_number_in_box, cw_number_in_adder, cw_number_in_big, cw_number_in_optional;
/* times.c */
cw_spell cw_spell_instant, cw_spell_local_date, cw_spell_local_time, cw_spell_date_time, cw_spell_offset_time,
	cw_spell_zoned, cw_spell_duration, cw_spell_period, cw_spell_year_month, cw_spell_month_day, cw_spell_date,
	cw_spell_timestamp;
/* places.c */
cw_spell cw_spell_text_field, cw_spell_uri, cw_spell_url, cw_spell_inet_address, cw_spell_socket_address;
/* containers.c */
cw_spell cw_spell_collection, cw_spell_array, cw_spell_array_field, cw_spell_held, cw_spell_optional, cw_spell_entry,
	cw_spell_record, cw_spell_class;
/* contents.c */
cw_spell cw_spell_contents, cw_spell_wrapped_characters;

#endif

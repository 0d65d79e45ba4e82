/*
 * Objects that stand for a value: strings, numbers, dates, paths, collections. The reader for a class is chosen once,
 * so these may be called for millions of objects, from several threads.
 */
#ifndef CW_ANALYSES_VALUES_VALUE_H
#define CW_ANALYSES_VALUES_VALUE_H

#include "model/objects.h"

enum cw_datum_kind {
	CW_DATUM_NONE, /* it stands for nothing but itself, and goes by its address */
	CW_DATUM_NULL, /* an empty Optional, or an AtomicReference to null */
	CW_DATUM_TEXT,
	CW_DATUM_INTEGER, /* a Boolean is 0 or 1 */
	CW_DATUM_REAL,
};

struct cw_datum {
	enum cw_datum_kind kind;
	int64_t integer;
	double real;
};

/* False if no instance of the class has a value, so that a caller need not ask for each. */
bool cw_class_has_value(struct cw_model *model, const struct cw_class *class);

/*
 * What a reference to the object reads as in a query. Text is appended to `text`, raw. It is what toString() gives,
 * except that an enum is its constant's name and a Date is ISO 8601 in UTC, which sorts. An Optional or AtomicReference
 * reads as what it holds. A BigDecimal or BigInteger is a number if one holds it to its last digit, and else text.
 * Arrays, buffers and collections have no value. On a fault the kind is CW_DATUM_NONE.
 */
struct cw_datum cw_object_value(struct cw_model *model, const struct cw_object *object, struct cw_text *text,
				struct cw_fault *fault);

enum cw_spelling {
	CW_SPELLING_NONE, /* only the program's own code could say; nothing was appended */
	CW_SPELLING_WHOLE,
	CW_SPELLING_CUT, /* it stopped near `most` bytes, or at a fault */
};

/*
 * Appends what the object's toString() would give; for a byte[], char[] or buffer, the contents. Within a collection,
 * an object that has no known toString() is given as "Name@0x...", by its address.
 */
enum cw_spelling cw_object_to_string(struct cw_model *model, const struct cw_object *object, uint64_t most,
				     struct cw_text *text, struct cw_fault *fault);
/* The same for a text that may be long: once the job is cancelled, it is cut. */
enum cw_spelling cw_object_to_long_string(struct cw_model *model, const struct cw_object *object, uint64_t most,
					  struct cw_text *text, const struct cw_job *job, struct cw_fault *fault);

#endif

/* The part of a sorted map that lies between a submap's bounds. */
#include <string.h>

#include "base/bytes.h"
#include "base/limits.h"
#include "base/scope.h"
#include "model/collections/kinds.h"

struct bound {
	uint64_t key; /* 0 if there is no bound */
	bool is_high, is_inclusive;
};

/* NUL is the one character whose raw form does not sort as its UTF-16 unit does. */
static int compare_raw(const char *a, const char *b)
{
	enum { NUL_LEAD = 0xc0 };
	while (*a && *a == *b)
		a++, b++;

	int rank_a = (uint8_t)*a == NUL_LEAD ? 1 : 2 * (uint8_t)*a;
	int rank_b = (uint8_t)*b == NUL_LEAD ? 1 : 2 * (uint8_t)*b;
	return CW_ORDER(rank_a, rank_b);
}

static bool compare_strings(struct cw_inspector *inspector, uint64_t a, uint64_t b, int *order)
{
	CW_SCOPED(cw_text_deinit) struct cw_text first = {0};
	CW_SCOPED(cw_text_deinit) struct cw_text second = {0};
	cw_string_read(inspector->model, a, CW_LIMIT_NAME_BYTES, &first, &inspector->fault);
	uint64_t length = cw_string_read(inspector->model, b, CW_LIMIT_NAME_BYTES, &second, &inspector->fault);

	*order = compare_raw(cw_text_string(&first), cw_text_string(&second));
	return *order || length < CW_LIMIT_NAME_BYTES;
}

static bool compare_fields(struct cw_inspector *inspector, uint64_t a, uint64_t b, const char *name, int *order)
{
	const struct cw_java_field *field = cw_inspect_field(inspector, a, name);
	if (!field || cw_is_reference(field->signature[0]))
		return false;

	char type = field->signature[0];
	uint64_t first = cw_inspect(inspector, a, name), second = cw_inspect(inspector, b, name);
	if (type != 'F' && type != 'D') {
		*order = CW_ORDER((int64_t)first, (int64_t)second);
		return true;
	}

	double x = cw_real_from_bits(first, cw_primitive_size(type));
	double y = cw_real_from_bits(second, cw_primitive_size(type));
	*order = CW_ORDER(x, y);
	return *order || first == second;
}

/* As compareTo() would, for the usual keys. False for any other. */
static bool compare_naturally(struct cw_inspector *inspector, uint64_t a, uint64_t b, int *order)
{
	static const struct {
		const char *class_name, *fields[3];
	} orders[] = {
		{"java.lang.Enum", {"ordinal"}},
		{"java.lang.Number", {"value"}},
		{"java.lang.Character", {"value"}},
		{"java.time.Instant", {"seconds", "nanos"}},
		{"java.time.LocalDate", {"year", "month", "day"}},
	};
	const struct cw_class *class = cw_inspect_object(inspector, a).class;
	if (cw_class_extends(class, "java.lang.String"))
		return compare_strings(inspector, a, b, order);

	bool is_known = cw_class_extends(class, "java.lang.Enum") || (class && cw_starts_with(class->name, "java."));
	for (size_t i = 0; is_known && i < CW_COUNT(orders); i++) {
		if (!cw_class_extends(class, orders[i].class_name))
			continue;

		*order = 0;
		for (size_t k = 0; k < CW_COUNT(orders[i].fields) && orders[i].fields[k] && !*order; k++)
			if (!compare_fields(inspector, a, b, orders[i].fields[k], order))
				return false;
		return true;
	}
	return false;
}

/* How many keys come before the place where the bound cuts. Under a comparator, the bound must itself be a key. */
static bool find_cut(struct cw_collection *map, struct bound bound, bool is_natural, uint64_t *cut)
{
	bool cuts_after_equal = bound.is_high == bound.is_inclusive;
	struct cw_item item;

	cw_collection_rewind(map);
	for (*cut = 0; *cut < map->size; ++*cut) {
		if (!cw_collection_pass(map, *cut, &item, CW_IGNORE_FAULT))
			return false;

		int order = item.key == bound.key ? 0 : -1;
		if (order && is_natural && !compare_naturally(&map->inspector, item.key, bound.key, &order))
			return false;
		if (order >= 0) {
			*cut += order == 0 && cuts_after_equal;
			return true;
		}
	}
	return is_natural || !map->size;
}

bool cw_find_range(struct cw_collection *map, uint64_t submap, uint64_t *first, uint64_t *count)
{
	struct cw_inspector *inspector = &map->inspector;
	if (!map->is_map || map->is_view)
		return false;

	struct bound low = {.key = cw_inspect(inspector, submap, "lo")};
	struct bound high = {.key = cw_inspect(inspector, submap, "hi"), .is_high = true};
	low.is_inclusive = cw_inspect(inspector, submap, "loInclusive");
	high.is_inclusive = cw_inspect(inspector, submap, "hiInclusive");
	bool is_natural = !cw_inspect(inspector, map->object, "comparator");

	/* A comparator may allow null for a bound. */
	bool has_null_bound = (!low.key && !cw_inspect_or(inspector, submap, "fromStart", true)) ||
			      (!high.key && !cw_inspect_or(inspector, submap, "toEnd", true));
	uint64_t end = map->size;
	*first = 0;
	bool is_found = !has_null_bound && (!low.key || find_cut(map, low, is_natural, first)) &&
			(!high.key || find_cut(map, high, is_natural, &end));

	cw_collection_rewind(map);
	*count = end > *first ? end - *first : 0;
	return is_found && !cw_failed(&inspector->fault);
}

#include "analyses/query/terms.h"

#include <string.h>

#include "analyses/graph/dominators.h"
#include "analyses/values/value.h"
#include "base/bytes.h"
#include "model/traits.h"

enum { KNOWN_BITS = 10, LONGEST_KEPT = 4096 };

struct cw_known_target {
	struct cw_term term;
	struct cw_text text;
};

void cw_term_reader_deinit(struct cw_term_reader *reader)
{
	for (size_t i = 0; reader->known && i < 1 << KNOWN_BITS; i++)
		cw_text_deinit(&reader->known[i].text);
	free(reader->known);
	cw_text_deinit(&reader->character);
}

/* The ten bits that a surrogate carries, if one of that half starts here; else -1. Each takes three bytes. */
static int surrogate_bits(const uint8_t *at, uint8_t half)
{
	bool is_one = at[0] == 0xed && (at[1] & 0xf0) == half && at[2];
	return is_one ? (at[1] & 0x0f) << 6 | (at[2] & 0x3f) : -1;
}

void cw_join_surrogates(struct cw_text *text)
{
	enum { HIGH = 0xa0, LOW = 0xb0, WIDTH = 3 };
	if (!text->length || !memchr(text->bytes, 0xed, text->length))
		return;

	struct cw_text joined = {0};
	for (const uint8_t *at = (const uint8_t *)text->bytes; *at;) {
		int high = surrogate_bits(at, HIGH), low = high < 0 ? -1 : surrogate_bits(at + WIDTH, LOW);
		if (low < 0) {
			cw_text_add_bytes(&joined, at++, 1);
			continue;
		}
		cw_text_add_character(&joined, 0x10000 + (high << 10 | low));
		at += WIDTH + WIDTH;
	}
	cw_text_deinit(text);
	*text = joined;
}

static struct cw_term read_target(struct cw_model *model, uint64_t addr, struct cw_text *text)
{
	struct cw_term term = cw_address_term(addr);
	struct cw_object object;
	if (!cw_object_at(model, addr, &object, &term.fault))
		return cw_model_may_omit(model, addr) ? cw_address_term(addr) : term;

	struct cw_datum datum = cw_object_value(model, &object, text, &term.fault);
	if (cw_failed(&term.fault)) {
		term.kind = CW_TERM_UNREADABLE;
	} else if (datum.kind == CW_DATUM_NULL) {
		term.kind = CW_TERM_NULL;
	} else if (datum.kind == CW_DATUM_INTEGER) {
		term.kind = CW_TERM_INTEGER;
		term.integer = datum.integer;
	} else if (datum.kind == CW_DATUM_REAL) {
		term.kind = CW_TERM_REAL;
		term.real = datum.real;
	} else if (datum.kind == CW_DATUM_TEXT) {
		cw_join_surrogates(text);
		term.kind = CW_TERM_TEXT;
		term.text = cw_text_string(text);
	}
	return term;
}

static struct cw_term term_of_reference(struct cw_term_reader *reader, uint64_t addr)
{
	if (!addr)
		return (struct cw_term){.kind = CW_TERM_NULL};
	if (!reader->known)
		reader->known = cw_alloc(1 << KNOWN_BITS, sizeof *reader->known);

	struct cw_known_target *known = &reader->known[addr * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_BITS)];
	if (known->term.addr == addr)
		return known->term;

	if (known->text.capacity > LONGEST_KEPT)
		cw_text_deinit(&known->text);
	cw_text_truncate(&known->text, 0);
	known->term = read_target(reader->model, addr, &known->text);
	return known->term;
}

struct cw_term cw_term_of_value(struct cw_term_reader *reader, char descriptor, uint64_t value)
{
	switch (descriptor) {
	case 'L':
	case '[':
		return term_of_reference(reader, value);
	case 'Z':
		return (struct cw_term){.kind = CW_TERM_BOOLEAN, .integer = value != 0};
	case 'C':
		cw_text_truncate(&reader->character, 0);
		cw_text_add_character(&reader->character, value);
		return cw_text_term(reader->character.bytes);
	case 'F': {
		/* By its digits, so that 0.1f equals the 0.1 of a query. */
		struct cw_figure digits = cw_figure_real(cw_real_from_bits(value, sizeof(float)), true);
		return (struct cw_term){.kind = CW_TERM_REAL, .real = strtod(digits.text, NULL)};
	}
	case 'D':
		return (struct cw_term){.kind = CW_TERM_REAL, .real = cw_real_from_bits(value, sizeof(double))};
	default:
		return cw_integer_term((int64_t)value);
	}
}

struct cw_term cw_term_of_field(struct cw_term_reader *reader, uint64_t object, const struct cw_java_field *field)
{
	uint64_t value;
	struct cw_fault fault = {0};
	cw_read_fields(reader->model, &reader->hint, object, &field, 1, &value, &fault);
	return cw_failed(&fault) ? cw_unreadable_term(&fault) : cw_term_of_value(reader, field->signature[0], value);
}

bool cw_is_stale(struct cw_model *model, uint64_t holder, const struct cw_fault *fault, struct cw_job *job)
{
	if (fault->kind == CW_FAULT_TRUNCATED || fault->kind == CW_FAULT_UNSUPPORTED)
		return false;
	const struct cw_inventory *inventory = cw_inventory(model, job, NULL);
	if (!inventory || inventory->damage.count)
		return false;

	const struct cw_dominators *tree = cw_dominators(model, job, NULL);
	return tree && cw_graph_is_whole(&tree->wholeness) && !cw_node_is_live(tree, cw_node_at(tree, holder));
}

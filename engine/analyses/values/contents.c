/* What is in a byte[], a char[] or a buffer: as text, as hexadecimal, or as numbers. */
#include <inttypes.h>

#include "analyses/values/bytes.h"
#include "analyses/values/speller.h"
#include "base/bytes.h"

enum { PIECE = 4096 };

static void add_hexadecimal(struct cw_text *text, const uint8_t *piece, size_t count, bool is_first)
{
	static const char digits[] = "0123456789abcdef";
	for (size_t i = 0; i < count; i++) {
		const char spaced[] = {' ', digits[piece[i] >> 4], digits[piece[i] & 15]};
		bool needs_no_space = is_first && i == 0;
		cw_text_add_bytes(text, spaced + needs_no_space, sizeof spaced - needs_no_space);
	}
}

static void add_bytes(struct cw_speller *speller, struct cw_bytes *bytes)
{
	enum { SAMPLE = 256 };
	struct cw_fault *fault = &speller->inspector.fault;
	uint64_t examined = CW_MAX(cw_speller_room(speller), SAMPLE);
	uint64_t text_length = cw_bytes_text_length(bytes, examined, fault);
	uint64_t end = text_length ? text_length : bytes->length;

	uint8_t piece[PIECE];
	for (uint64_t offset = 0, count = 0; offset < end && cw_speller_goes_on(speller); offset += count) {
		uint64_t fitting = text_length ? PIECE : cw_speller_room(speller) / 3 + 1;
		count = cw_bytes_read(bytes, offset, CW_MIN(CW_MIN(fitting, PIECE), end - offset), piece, fault);
		if (text_length)
			cw_text_add_bytes(speller->text, piece, count);
		else
			add_hexadecimal(speller->text, piece, count, offset == 0);
	}

	/* Only zeros may be left out without a word. */
	bool is_text_to_the_end = text_length + sizeof(uint32_t) > examined;
	if (text_length && text_length < bytes->length && is_text_to_the_end)
		speller->is_cut = true;
}

static uint64_t element_at(struct cw_speller *speller, struct cw_bytes *bytes, uint64_t index)
{
	uint8_t raw[sizeof(uint64_t)] = {0};
	unsigned size = cw_primitive_size(bytes->element);
	cw_bytes_read(bytes, index * size, size, raw, &speller->inspector.fault);
	return cw_primitive_value(bytes->element, cw_load(raw, size, bytes->is_swapped));
}

/* The zeros that it ends in are room that was never filled. */
static void add_characters(struct cw_speller *speller, struct cw_bytes *bytes)
{
	enum { MOST_ZEROS_IN_PREVIEW = 256 };
	uint64_t zeros = 0;
	for (uint64_t i = 0; i < bytes->length / sizeof(uint16_t); i++) {
		uint64_t character = element_at(speller, bytes, i);
		bool has_seen_enough = zeros > MOST_ZEROS_IN_PREVIEW && speller->audience == CW_FOR_PREVIEW;
		if (cw_failed(&speller->inspector.fault) || has_seen_enough)
			return;
		if (!character) {
			zeros++;
			continue;
		}

		for (; zeros && cw_speller_goes_on(speller); zeros--)
			cw_text_add_character(speller->text, 0);
		if (!cw_speller_goes_on(speller))
			return;
		cw_text_add_character(speller->text, character);
	}
}

static void add_numbers(struct cw_speller *speller, struct cw_bytes *bytes)
{
	cw_spell_add(speller, "[");
	for (uint64_t i = 0; i < bytes->limit && cw_speller_goes_on(speller); i++) {
		uint64_t number = element_at(speller, bytes, i);
		if (cw_failed(&speller->inspector.fault))
			return;

		cw_spell_add(speller, i ? ", " : "");
		cw_spell_value(speller, bytes->element, number);
	}
	cw_spell_add(speller, speller->is_cut ? "" : "]");
}

/* Within another object, a buffer is what its own toString() gives. */
static void add_bounds(struct cw_speller *speller, const struct cw_bytes *bytes)
{
	cw_text_printf(speller->text, "%s[pos=%" PRIu64 " lim=%" PRIu64 " cap=%" PRIu64 "]",
		       speller->inspector.subject.class->name, bytes->position, bytes->limit, bytes->capacity);
}

void cw_spell_contents(struct cw_speller *speller, uint64_t addr, const char *field)
{
	(void)field;
	struct cw_inspector *inspector = &speller->inspector;
	struct cw_bytes bytes;
	if (!cw_bytes_open(inspector->model, &inspector->subject, &bytes, &inspector->fault))
		cw_spell_decline(speller, addr);
	else if (bytes.is_buffer && bytes.element != 'C' && speller->nesting->depth)
		add_bounds(speller, &bytes);
	else if (bytes.element == 'B')
		add_bytes(speller, &bytes);
	else if (bytes.element == 'C')
		add_characters(speller, &bytes);
	else
		add_numbers(speller, &bytes);
}

/* In raw text from a String, each UTF-16 unit is one sequence of bytes. */
static const char *skip_units(const char *raw, uint64_t count)
{
	for (; count && *raw; count--)
		for (raw++; (*raw & 0xc0) == 0x80;)
			raw++;
	return raw;
}

/* CharBuffer.wrap(CharSequence), whose limit may be anywhere in that. */
void cw_spell_wrapped_characters(struct cw_speller *speller, uint64_t addr, const char *field)
{
	struct cw_inspector *inspector = &speller->inspector;
	uint64_t first = (uint32_t)cw_spell_get(speller, addr, "offset");
	uint64_t limit = (uint32_t)cw_spell_get(speller, addr, "limit");
	uint64_t count = CW_MIN(limit, cw_speller_room(speller));

	CW_SCOPED(cw_text_deinit) struct cw_text whole = {0};
	cw_string_read(inspector->model, cw_spell_get(speller, addr, field), first + count, &whole, &inspector->fault);
	cw_spell_add(speller, skip_units(cw_text_string(&whole), first));
	speller->is_cut = speller->is_cut || count < limit;
}

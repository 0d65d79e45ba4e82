/*
 * Annotations and stack maps. The VM keeps both as section 4.7 of the JVM specification has them, but with its own
 * indexes, so each is copied a number at a time.
 */
#include "openj9/anatomy/rebuild.h"

struct copier {
	const struct cw_j9_rebuild *rebuild;
	struct cw_cursor from;
	struct cw_text *to;
};

static bool is_sound(const struct copier *copier)
{
	return !cw_failed(&copier->from.fault);
}

static void refuse(struct copier *copier, const char *what)
{
	cw_fail(&copier->from.fault, CW_FAULT_UNSUPPORTED, copier->from.at, what);
}

/* Returns the number. */
static uint64_t copy(struct copier *copier, unsigned size)
{
	uint64_t value = cw_cursor_big_endian(&copier->from, size);

	cw_put(copier->to, value, size);
	return value;
}

static void copy_index(struct copier *copier)
{
	uint64_t index = cw_cursor_big_endian(&copier->from, 2);
	cw_put(copier->to, cw_j9_file_index(copier->rebuild, index, &copier->from.fault), 2);
}

static void copy_annotation(struct copier *copier, unsigned depth);

/* An element_value. */
static void copy_value(struct copier *copier, unsigned depth)
{
	enum { DEEPEST = 64 };
	if (depth > DEEPEST) {
		refuse(copier, "annotations that nest too deeply");
		return;
	}

	uint64_t tag = copy(copier, 1);
	if (tag == '@') {
		copy_annotation(copier, depth + 1);
	} else if (tag == '[') {
		for (uint64_t left = copy(copier, 2); left && is_sound(copier); left--)
			copy_value(copier, depth + 1);
	} else {
		copy_index(copier);
		if (tag == 'e')
			copy_index(copier);
	}
}

static void copy_annotation(struct copier *copier, unsigned depth)
{
	copy_index(copier);
	for (uint64_t left = copy(copier, 2); left && is_sound(copier); left--) {
		copy_index(copier);
		copy_value(copier, depth);
	}
}

/* What precedes a type annotation: its target_type and target_info, and its type_path. */
static void copy_target(struct copier *copier)
{
	enum { LOCAL_VARIABLE = 0x40, RESOURCE_VARIABLE, RANGE_SIZE = 6 };
	static const struct {
		uint64_t first;
		unsigned size;
	} targets[] = {{0x00, 1}, {0x10, 2}, {0x13, 0}, {0x16, 1}, {0x17, 2}, {0x47, 3}};

	uint64_t type = copy(copier, 1);
	if (type == LOCAL_VARIABLE || type == RESOURCE_VARIABLE)
		for (uint64_t left = copy(copier, 2); left && is_sound(copier); left--)
			copy(copier, RANGE_SIZE);
	else
		copy(copier, targets[CW_FIRST_ABOVE(targets, CW_COUNT(targets), first, type) - 1].size);

	for (uint64_t left = copy(copier, 1); left; left--)
		copy(copier, 2);
}

static void copy_annotations(struct copier *copier, bool have_targets)
{
	for (uint64_t left = copy(copier, 2); left && is_sound(copier); left--) {
		if (have_targets)
			copy_target(copier);
		copy_annotation(copier, 0);
	}
}

uint64_t cw_j9_rebuild_annotations(const struct cw_j9_rebuild *rebuild, struct cw_rows *attributes,
				   enum cw_annotations kind, uint64_t block)
{
	if (!block || cw_failed(rebuild->fault))
		return block;

	const struct cw_dump *dump = rebuild->j9->dump;
	uint64_t size = cw_read_uint(dump, block, 4, rebuild->fault);
	CW_SCOPED(cw_text_deinit) struct cw_text contents = {0};
	struct copier copier = {.rebuild = rebuild, .from = cw_cursor_at(dump, block + 4, size), .to = &contents};
	if (!cw_builder_spend(rebuild->builder, size))
		return block;

	if (kind == CW_DEFAULT_VALUE)
		copy_value(&copier, 0);
	else if (kind == CW_ON_PARAMETERS)
		for (uint64_t left = copy(&copier, 1); left; left--)
			copy_annotations(&copier, false);
	else
		copy_annotations(&copier, kind == CW_ON_TYPES);

	if (!cw_builder_lacks(rebuild->builder, "annotations", &copier.from.fault))
		cw_attribute_add(rebuild->builder, attributes, cw_annotations_name(kind), &contents);
	return cw_j9_block_end(rebuild->j9, block, rebuild->fault);
}

/* The VM has tags of its own for arrays of primitives, followed by the count of further dimensions (runtime/oti/cfr.h).
 */
static void copy_verification_type(struct copier *copier)
{
	enum { OBJECT = 7, UNINITIALIZED, FIRST_ARRAY };
	static const char elements[] = "IFDJSBCZ";

	uint64_t tag = cw_cursor_uint(&copier->from, 1);
	cw_put(copier->to, tag < FIRST_ARRAY ? tag : OBJECT, 1);
	if (tag == OBJECT) {
		copy_index(copier);
	} else if (tag == UNINITIALIZED) {
		copy(copier, 2);
	} else if (tag >= FIRST_ARRAY + strlen(elements)) {
		refuse(copier, "an unknown verification type");
	} else if (tag >= FIRST_ARRAY) {
		CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
		cw_text_add_repeated(&name, '[', 1 + (uint8_t)cw_cursor_big_endian(&copier->from, 2));
		cw_text_add_repeated(&name, elements[tag - FIRST_ARRAY], 1);
		cw_put(copier->to, cw_pool_class(copier->rebuild->builder, name.bytes), 2);
	}
}

static void copy_verification_types(struct copier *copier, uint64_t count)
{
	for (; count && is_sound(copier); count--)
		copy_verification_type(copier);
}

static void copy_frame(struct copier *copier)
{
	enum { ONE_OPERAND = 64, RESERVED = 128, ONE_OPERAND_EXTENDED = 247, SAME_EXTENDED = 251, FULL = 255 };

	uint64_t type = copy(copier, 1);
	if (type >= ONE_OPERAND_EXTENDED)
		copy(copier, 2);
	else if (type >= RESERVED)
		refuse(copier, "a stack map frame of a reserved kind, or for value types");

	if (type == FULL) {
		copy_verification_types(copier, copy(copier, 2));
		copy_verification_types(copier, copy(copier, 2));
	} else if (type > SAME_EXTENDED) {
		copy_verification_types(copier, type - SAME_EXTENDED);
	} else if (type >= ONE_OPERAND && type <= ONE_OPERAND_EXTENDED) {
		copy_verification_type(copier);
	}
}

void cw_j9_rebuild_stack_map(const struct cw_j9_rebuild *rebuild, uint64_t addr, struct cw_code_attribute *code)
{
	/* The size counts itself, and padding. */
	const struct cw_dump *dump = rebuild->j9->dump;
	uint64_t size = cw_read_uint(dump, addr, 4, &code->fault);
	struct copier copier = {.rebuild = rebuild, .from = cw_cursor_at(dump, addr, size), .to = &code->stack_map};
	if (!cw_builder_spend(rebuild->builder, size))
		return;

	cw_cursor_skip(&copier.from, 4);
	for (uint64_t left = copy(&copier, 2); left && is_sound(&copier); left--)
		copy_frame(&copier);
	cw_fail_like(&code->fault, &copier.from.fault);
}

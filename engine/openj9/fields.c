/* OpenJ9 stores no field offsets, so they are worked out again by its rules, and checked against the class's size. */
#include "openj9/fields.h"

#include "vm/anatomy.h"

uint64_t cw_j9_block_end(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	return addr + 4 + CW_ALIGN_UP(cw_read_uint(j9->dump, addr, 4, fault), 4);
}

struct cw_j9_rom_field cw_j9_rom_field_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	struct cw_ptr shape = cw_j9_ptr(j9, "J9ROMFieldShape", addr);
	struct cw_j9_rom_field field = {.addr = addr,
					.end = addr + cw_ptr_target_size(shape),
					.modifiers = cw_ptr_get(shape, "modifiers", fault)};
	if (field.modifiers & cw_types_constant(j9->types, "J9FieldFlagConstant", fault)) {
		field.value = field.end;
		field.end += field.value_size =
			field.modifiers & cw_types_constant(j9->types, "J9FieldSizeDouble", fault) ? 8 : 4;
	}
	if (field.modifiers & cw_types_constant(j9->types, "J9FieldFlagHasGenericSignature", fault))
		field.end = (field.signature = field.end) + 4;
	if (field.modifiers & cw_j9_flag(j9, "J9FieldFlagHasFieldAnnotations"))
		field.end = cw_j9_block_end(j9, field.annotations = field.end, fault);
	if (field.modifiers & cw_j9_flag(j9, "J9FieldFlagHasTypeAnnotations"))
		field.end = cw_j9_block_end(j9, field.type_annotations = field.end, fault);
	return field;
}

/* In the order in which they lie in an object. */
enum group { DOUBLES, REFERENCES, SINGLES, GROUP_COUNT };
enum { NO_HOLE = -1 };

struct placer {
	const struct cw_j9 *j9;
	const struct cw_class *class;
	struct cw_ptr own, super;
	struct cw_layout_builder *builder;
	struct cw_fault *fault;
	size_t declared_count;
};

static enum group group_of(const struct cw_java_field *field)
{
	return cw_is_reference(field->signature[0]) ? REFERENCES : field->size == 8 ? DOUBLES : SINGLES;
}

static void add_field(struct placer *placer, uint64_t shape, uint32_t modifiers, unsigned flags)
{
	const struct cw_j9 *j9 = placer->j9;
	struct cw_arena *arena = placer->builder->arena;
	struct cw_java_field field = {
		.name = cw_j9_utf8(j9, cw_j9_srp(j9, shape, placer->fault), arena, placer->fault),
		.signature = cw_j9_utf8(j9, cw_j9_srp(j9, shape + 4, placer->fault), arena, placer->fault),
		.declared_in = placer->class,
		.flags = flags,
		.modifiers = modifiers & UINT16_MAX,
	};
	if (!field.name || !field.signature)
		return;
	if (cw_is_reference(field.signature[0]))
		field.size = modifiers & CW_STATIC ? j9->word : j9->reference_size;
	else
		field.size = CW_MAX(cw_primitive_size(field.signature[0]), 4);
	if (flags & CW_FIELD_HIDDEN && cw_is_reference(field.signature[0]) && cw_ends_with(field.name, "Link"))
		field.flags |= CW_FIELD_UNTRACED;
	if (modifiers & CW_STATIC)
		CW_PUSH(&placer->builder->statics, field);
	else
		CW_PUSH(&placer->builder->fields, field);
}

static void add_declared(struct placer *placer)
{
	struct cw_ptr rom = cw_j9_ptr(placer->j9, "J9ROMClass", placer->class->description);
	uint64_t at = cw_ptr_get(rom, "romFields", placer->fault),
		 count = cw_ptr_get(rom, "romFieldCount", placer->fault);
	for (uint64_t i = 0; i < CW_MIN(count, UINT16_MAX) && !cw_failed(placer->fault); i++) {
		struct cw_j9_rom_field field = cw_j9_rom_field_at(placer->j9, at, placer->fault);
		add_field(placer, at, field.modifiers, 0);
		at = field.end;
	}
	placer->declared_count = placer->builder->fields.count;
}

static void add_vm_field(struct placer *placer, const char *name, const char *signature, uint64_t offset,
			 unsigned flags)
{
	CW_PUSH(&placer->builder->fields, (struct cw_java_field){name, signature, placer->class, offset,
								 placer->j9->reference_size, flags | CW_FIELD_HIDDEN});
}

static const char *word_signature(const struct cw_j9 *j9)
{
	return j9->reference_size == 4 ? "I" : "J";
}

static bool is_named(struct placer *placer, uint64_t utf8)
{
	struct cw_arena scratch = {0};
	struct cw_text name = {0};
	cw_type_name_from_internal(&name, cw_or_empty(cw_j9_utf8(placer->j9, utf8, &scratch, placer->fault)));
	bool is_same = strcmp(cw_text_string(&name), placer->class->name) == 0;
	cw_text_deinit(&name);
	cw_arena_deinit(&scratch);
	return is_same;
}

static void add_hidden(struct placer *placer, bool has_new_lock)
{
	if (has_new_lock)
		add_vm_field(placer, "<lock>", word_signature(placer->j9), 0, CW_FIELD_HEADER);
	if (cw_ptr_get(placer->own, "finalizeLinkOffset", placer->fault) &&
	    !(placer->super.addr && cw_ptr_get(placer->super, "finalizeLinkOffset", placer->fault)))
		add_vm_field(placer, "finalizeLink", word_signature(placer->j9), 0, 0);
	struct cw_damage_log damage = {0};
	CW_WALK (list, cw_ptr_follow(placer->j9->vm, "hiddenInstanceFields"), "next", &damage, "hidden fields") {
		uint64_t name = cw_ptr_get(list.node, "className", placer->fault);
		if (!name || is_named(placer, name))
			add_field(placer, cw_ptr_get(list.node, "shape", placer->fault), 0, CW_FIELD_HIDDEN);
	}
	if (damage.count)
		cw_fail_like(placer->fault, &damage.reports.items->fault);
	cw_damage_deinit(&damage);
}

/* Gives offsets to those of fields [first, end) that have none, and returns where the last ends. */
static uint64_t place_groups(struct placer *placer, size_t first, size_t end, uint64_t at)
{
	for (enum group group = DOUBLES; group < GROUP_COUNT; group++) {
		for (struct cw_java_field *field = placer->builder->fields.items + first;
		     first < end && field < placer->builder->fields.items + end; field++) {
			if (!field->offset && group_of(field) == group) {
				field->offset = at;
				at += field->size;
			}
		}
	}
	return at;
}

static void fill_hole(struct placer *placer, uint64_t hole)
{
	struct cw_java_field *best = NULL;
	unsigned best_rank = 4;
	CW_EACH (field, &placer->builder->fields) {
		unsigned rank = (field->flags & CW_FIELD_HIDDEN ? 2 : 0) + (group_of(field) == REFERENCES);
		if (field->size == 4 && rank < best_rank) {
			best = field;
			best_rank = rank;
		}
	}
	if (best)
		best->offset = hole;
}

/* Where the fields start, counting the header, and the four bytes that the superclass left free. */
static uint64_t inherited_end(struct placer *placer, bool inherits_lock, int64_t *hole)
{
	uint64_t header = placer->j9->reference_size;
	*hole = NO_HOLE;
	if (!placer->super.addr)
		return header;
	uint64_t end = header + cw_ptr_get(placer->super, "totalInstanceSize", placer->fault);
	int64_t backfill = (int64_t)cw_ptr_get(placer->super, "backfillOffset", placer->fault);
	if (backfill > 0 && (uint64_t)backfill < end)
		*hole = backfill;
	if (inherits_lock || placer->class->super->super ||
	    cw_ptr_signed_word_at(cw_ptr_member(placer->super, "lockOffset"), 0, placer->fault) < 0)
		return end;
	/* A child of Object takes back the room of a lock word that it does not share. */
	*hole = NO_HOLE;
	return header;
}

static void place_instance_fields(struct placer *placer, int64_t lock)
{
	const struct cw_j9 *j9 = placer->j9;
	bool inherits_lock =
		lock >= 0 && placer->super.addr &&
		lock == cw_ptr_signed_word_at(cw_ptr_member(placer->super, "lockOffset"), 0, placer->fault);
	add_hidden(placer, lock >= 0 && !inherits_lock);
	size_t count = placer->builder->fields.count;
	int64_t hole;
	uint64_t at = inherited_end(placer, inherits_lock, &hole),
		 line = cw_ptr_get(j9->vm, "dCacheLineSize", CW_IGNORE_FAULT);
	uint64_t extra = cw_ptr_get(placer->own, "romClass->extraModifiers", placer->fault);
	if (line && extra & cw_j9_flag(j9, "J9AccClassIsContended")) {
		uint64_t hidden_size =
			place_groups(placer, placer->declared_count, count, j9->reference_size) - j9->reference_size;
		place_groups(placer, 0, placer->declared_count, ((at + hidden_size) & ~UINT64_C(7)) + line);
	} else {
		CW_EACH (field, &placer->builder->fields) {
			if (field->size == 8 && at % 8) {
				hole = (int64_t)at;
				at += 4;
			}
		}
		if (hole != NO_HOLE)
			fill_hole(placer, hole);
		if (CW_ALIGN_UP(place_groups(placer, 0, count, at), 8) != CW_ALIGN_UP(placer->class->instance_size, 8))
			cw_fail(placer->fault, CW_FAULT_UNSUPPORTED, placer->class->addr,
				"a field layout that does not add up to the class's size");
	}
	if (inherits_lock)
		add_vm_field(placer, "<lock>", word_signature(j9), lock, CW_FIELD_HEADER);
}

static void place_statics(struct placer *placer)
{
	static const enum group order[] = {REFERENCES, SINGLES, DOUBLES};
	uint64_t at = placer->builder->statics.count ? cw_ptr_get(placer->own, "ramStatics", placer->fault) : 0;
	for (size_t i = 0; at && i < CW_COUNT(order); i++) {
		CW_EACH (field, &placer->builder->statics) {
			if (group_of(field) == order[i]) {
				field->offset = order[i] == DOUBLES ? CW_ALIGN_UP(at, 8) : at;
				at = field->offset + CW_MAX(field->size, placer->j9->word);
			}
		}
	}
}

void cw_j9_class_fields(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct placer placer = {j9,
				class,
				cw_j9_ptr(j9, "J9Class", class->addr),
				cw_j9_ptr(j9, "J9Class", class->super ? class->super->addr : 0),
				builder,
				&builder->fault};
	builder->drop_inherited_header = true;
	if (!(class->flags & CW_CLASS_ARRAY)) {
		add_declared(&placer);
		place_statics(&placer);
	}
	if (class->instance_size)
		place_instance_fields(&placer,
				      cw_ptr_signed_word_at(cw_ptr_member(placer.own, "lockOffset"), 0, placer.fault));
	if (cw_j9_flag(j9, "J9VM_OPT_VALHALLA_FLATTENABLE_VALUE_TYPES"))
		cw_fail(placer.fault, CW_FAULT_UNSUPPORTED, class->addr, "flattened value types");
	/* Offsets worked out from a list with gaps would be wrong. */
	if (cw_failed(placer.fault))
		builder->fields.count = 0;
	add_vm_field(&placer, "<class>", word_signature(j9), 0, CW_FIELD_HEADER | CW_FIELD_CLASS);
}

/*
 * OpenJ9 stores no field offsets, so they are worked out again by its rules: those of fieldOffsetsStartDo in
 * runtime/vm/resolvefield.cpp, and of runtime/vm/ObjectFieldInfo.cpp. The result is checked against all that the
 * J9Class does store, so that a release with other rules gives a fault and no wrong values.
 */
#include "openj9/fields.h"

uint64_t cw_j9_block_end(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	return addr + 4 + CW_ALIGN_UP(cw_read_uint(j9->dump, addr, 4, fault), 4);
}

/* romFieldSize in runtime/util/fieldutil.c */
struct cw_j9_rom_field cw_j9_rom_field_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault)
{
	const struct cw_types *types = j9->types;
	struct cw_ptr shape = cw_j9_ptr(j9, "J9ROMFieldShape", addr);
	struct cw_j9_rom_field field = {
		.addr = addr,
		.end = addr + cw_ptr_target_size(shape),
		.modifiers = cw_ptr_get(shape, "modifiers", fault),
	};

	if (field.modifiers & cw_types_constant(types, "J9FieldFlagConstant", fault)) {
		field.value = field.end;
		field.value_size = field.modifiers & cw_types_constant(types, "J9FieldSizeDouble", fault) ? 8 : 4;
		field.end += field.value_size;
	}
	if (field.modifiers & cw_types_constant(types, "J9FieldFlagHasGenericSignature", fault)) {
		field.signature = field.end;
		field.end += CW_J9_SRP_SIZE;
	}
	if (field.modifiers & cw_types_constant(types, "J9FieldFlagHasFieldAnnotations", fault)) {
		field.annotations = field.end;
		field.end = cw_j9_block_end(j9, field.annotations, fault);
	}
	if (field.modifiers & cw_types_constant(types, "J9FieldFlagHasTypeAnnotations", fault)) {
		field.type_annotations = field.end;
		field.end = cw_j9_block_end(j9, field.type_annotations, fault);
	}
	return field;
}

/* In the order in which they lie in an object. Whatever is smaller than an int takes four bytes too. */
enum group { DOUBLES, REFERENCES, SINGLES, GROUP_COUNT };

static const char lock_name[] = "<lock>";
static const char finalize_link_name[] = "finalizeLink";

/* The builder's instance fields are the declared ones, and after them the hidden. An offset of 0 is none yet. */
struct placer {
	const struct cw_j9 *j9;
	const struct cw_class *class;
	struct cw_ptr ram, super; /* J9Classes; the second is null for Object */
	struct cw_layout_builder *builder;
	struct cw_fault *fault;
	size_t declared_count;
};

static bool is_reference(const struct cw_java_field *field)
{
	return cw_is_reference(field->signature[0]);
}

static enum group group_of(const struct cw_java_field *field)
{
	if (is_reference(field))
		return REFERENCES;
	return field->size == 8 ? DOUBLES : SINGLES;
}

/* `shape` is a J9ROMFieldShape. */
static void add_field(struct placer *placer, uint64_t shape, uint32_t modifiers, unsigned flags)
{
	struct cw_java_field field = {
		.declared_in = placer->class, .flags = flags, .modifiers = modifiers & UINT16_MAX};
	field.name = cw_j9_text_via(placer->j9, shape, placer->builder->arena, placer->fault);
	field.signature = cw_j9_text_via(placer->j9, shape + CW_J9_SRP_SIZE, placer->builder->arena, placer->fault);
	if (!field.name || !field.signature)
		return;

	/* Statics are never compressed. */
	bool is_static = modifiers & CW_STATIC;
	if (is_reference(&field))
		field.size = is_static ? placer->j9->word : placer->j9->reference_size;
	else
		field.size = CW_MAX(cw_primitive_size(field.signature[0]), 4);

	/* The collector's lists: gcLink, ownableSynchronizerLink and continuationLink. */
	if (flags & CW_FIELD_HIDDEN && is_reference(&field) && cw_ends_with(field.name, "Link"))
		field.flags |= CW_FIELD_UNTRACED;

	if (is_static)
		CW_PUSH(&placer->builder->statics, field);
	else
		CW_PUSH(&placer->builder->fields, field);
}

static void add_declared(struct placer *placer)
{
	struct cw_ptr rom = cw_j9_ptr(placer->j9, "J9ROMClass", placer->class->description);
	uint64_t at = cw_ptr_get(rom, "romFields", placer->fault);
	uint64_t count = cw_ptr_get(rom, "romFieldCount", placer->fault);

	for (uint64_t i = 0; i < CW_MIN(count, UINT16_MAX) && !cw_failed(placer->fault); i++) {
		struct cw_j9_rom_field field = cw_j9_rom_field_at(placer->j9, at, placer->fault);
		add_field(placer, at, field.modifiers, 0);
		at = field.end;
	}
	placer->declared_count = placer->builder->fields.count;
}

/* A slot as wide as a reference, that the VM uses as a number. */
static void add_vm_slot(struct placer *placer, const char *name, uint64_t offset, unsigned flags)
{
	struct cw_java_field field = {
		.name = name,
		.signature = placer->j9->reference_size == 4 ? "I" : "J",
		.declared_in = placer->class,
		.offset = offset,
		.size = placer->j9->reference_size,
		.flags = flags | CW_FIELD_HIDDEN,
	};
	CW_PUSH(&placer->builder->fields, field);
}

static bool is_name_of_class(struct placer *placer, uint64_t utf8)
{
	struct cw_arena scratch = {0};
	struct cw_text name = {0};
	cw_type_name_from_internal(&name, cw_or_empty(cw_j9_utf8(placer->j9, utf8, &scratch, placer->fault)));
	bool is_same = strcmp(cw_text_string(&name), placer->class->name) == 0;

	cw_text_deinit(&name);
	cw_arena_deinit(&scratch);
	return is_same;
}

/* Which these are differs with the release and the Java version, but the VM keeps the list. */
static void add_listed_hidden(struct placer *placer)
{
	struct cw_damage_log damage = {0};
	CW_WALK (list, cw_ptr_follow(placer->j9->vm, "hiddenInstanceFields"), "next", &damage, "hidden fields") {
		uint64_t class_name = cw_ptr_get(list.node, "className", placer->fault);
		if (!class_name || is_name_of_class(placer, class_name))
			add_field(placer, cw_ptr_get(list.node, "shape", placer->fault), 0, CW_FIELD_HIDDEN);
	}

	if (damage.count)
		cw_fail_like(placer->fault, &damage.reports.items->fault);
	cw_damage_deinit(&damage);
}

/* Negative if instances have no lock word, or if there is no such class. */
static int64_t lock_offset_of(struct placer *placer, struct cw_ptr class)
{
	return class.addr ? cw_ptr_signed_word_at(cw_ptr_member(class, "lockOffset"), 0, placer->fault) : -1;
}

/* 0 if instances have no such link, or if there is no such class. */
static uint64_t finalize_link_offset_of(struct placer *placer, struct cw_ptr class)
{
	return class.addr ? cw_ptr_get(class, "finalizeLinkOffset", placer->fault) : 0;
}

static void add_hidden(struct placer *placer, bool has_own_lock)
{
	if (has_own_lock)
		add_vm_slot(placer, lock_name, 0, CW_FIELD_HEADER);
	if (finalize_link_offset_of(placer, placer->ram) && !finalize_link_offset_of(placer, placer->super))
		add_vm_slot(placer, finalize_link_name, 0, 0);
	add_listed_hidden(placer);
}

/* Gives offsets from `at` on to those of fields [first, end) that have none, and returns where the last ends. */
static uint64_t place_groups(struct placer *placer, size_t first, size_t end, uint64_t at)
{
	for (enum group group = DOUBLES; group < GROUP_COUNT; group++) {
		for (size_t i = first; i < end; i++) {
			struct cw_java_field *field = &placer->builder->fields.items[i];
			if (field->offset || group_of(field) != group)
				continue;
			field->offset = at;
			at += field->size;
		}
	}
	return at;
}

/* What a class finds when its superclass has been laid out. Offsets count the header. */
struct inheritance {
	uint64_t end;
	uint64_t hole; /* four bytes left free, which the VM calls the backfill; 0 if there are none */
};

static struct inheritance inheritance_of(struct placer *placer, bool inherits_lock)
{
	uint64_t header = placer->j9->reference_size;
	if (!placer->super.addr)
		return (struct inheritance){.end = header};

	/* A child of Object takes back the room of a lock word that it does not share. */
	bool is_child_of_object = !placer->class->super->super;
	if (is_child_of_object && !inherits_lock && lock_offset_of(placer, placer->super) >= 0)
		return (struct inheritance){.end = header};

	/* With no hole, the member points at the end (calculateInstanceDescription in runtime/vm/description.c). */
	uint64_t end = header + cw_ptr_get(placer->super, "totalInstanceSize", placer->fault);
	uint64_t hole = cw_ptr_get(placer->super, "backfillOffset", placer->fault);
	return (struct inheritance){.end = end, .hole = hole < end ? hole : 0};
}

/* The lowest goes into a hole: a declared field before a hidden one, and then a number before a reference. */
static unsigned backfill_rank(const struct cw_java_field *field)
{
	return (field->flags & CW_FIELD_HIDDEN ? 2 : 0) + is_reference(field);
}

static void fill_hole(struct placer *placer, uint64_t hole)
{
	struct cw_java_field *best = NULL;
	CW_EACH (field, &placer->builder->fields)
		if (field->size == 4 && (!best || backfill_rank(field) < backfill_rank(best)))
			best = field;
	if (best)
		best->offset = hole;
}

static bool has_wide_field(const struct placer *placer)
{
	CW_EACH (field, &placer->builder->fields)
		if (field->size == 8)
			return true;
	return false;
}

static void refuse_layout(struct placer *placer, const char *what)
{
	cw_fail(placer->fault, CW_FAULT_UNSUPPORTED, placer->class->addr, what);
}

/* Returns where the fields end. */
static uint64_t place_packed(struct placer *placer, struct inheritance inherited)
{
	/* Aligning the first wide field makes a hole. */
	if (inherited.end % 8 && has_wide_field(placer))
		inherited = (struct inheritance){.end = inherited.end + 4, .hole = inherited.end};
	if (inherited.hole)
		fill_hole(placer, inherited.hole);
	return place_groups(placer, 0, placer->builder->fields.count, inherited.end);
}

/* The declared fields of a @Contended class start a cache line further on. */
static void place_contended(struct placer *placer, struct inheritance inherited, uint64_t cache_line)
{
	uint64_t header = placer->j9->reference_size;
	uint64_t hidden_size =
		place_groups(placer, placer->declared_count, placer->builder->fields.count, header) - header;
	uint64_t shared_end = (inherited.end + hidden_size) & ~UINT64_C(7);
	place_groups(placer, 0, placer->declared_count, shared_end + cache_line);
}

static bool is_contended(struct placer *placer)
{
	return cw_ptr_get(placer->ram, "romClass->extraModifiers", placer->fault) &
	       cw_types_constant(placer->j9->types, "J9AccClassIsContended", placer->fault);
}

static void place_own_fields(struct placer *placer, struct inheritance inherited)
{
	/* A VM that does not know the size of a line pads nothing. Up to 0.15 at least, it kept that size nowhere. */
	struct cw_fault no_line = {0};
	uint64_t cache_line = is_contended(placer) ? cw_ptr_get(placer->j9->vm, "dCacheLineSize", &no_line) : 0;
	if (cache_line) {
		place_contended(placer, inherited, cache_line);
		return;
	}

	uint64_t end = place_packed(placer, inherited);
	if (CW_ALIGN_UP(end, 8) != CW_ALIGN_UP(placer->class->instance_size, 8)) {
		cw_fail_like(placer->fault, &no_line);
		refuse_layout(placer, "a field layout that does not add up to the class's size");
	}
}

/*
 * The collector has a bit for each slot after the header. A short row lies in the member itself, above a tag
 * (calculateInstanceDescription in runtime/vm/description.c).
 */
static bool is_scanned(struct placer *placer, uint64_t description, uint64_t offset)
{
	const struct cw_j9 *j9 = placer->j9;
	uint64_t word_bits = 8 * (uint64_t)j9->word;
	uint64_t index = offset / j9->reference_size - 1;
	if (description & 1)
		return index + 1 < word_bits && description >> (index + 1) & 1;
	return cw_read_word(j9->dump, description + index / word_bits * j9->word, placer->fault) >> index % word_bits &
	       1;
}

static bool agrees_with_vm(struct placer *placer, const struct cw_java_field *field, uint64_t description)
{
	if (field->name == lock_name)
		return (int64_t)field->offset == lock_offset_of(placer, placer->ram);
	if (field->name == finalize_link_name)
		return field->offset == finalize_link_offset_of(placer, placer->ram);
	return field->flags & CW_FIELD_HIDDEN || is_reference(field) == is_scanned(placer, description, field->offset);
}

static void check_offsets(struct placer *placer)
{
	uint64_t description = cw_ptr_get(placer->ram, "instanceDescription", placer->fault);
	CW_EACH (field, &placer->builder->fields)
		if (!cw_failed(placer->fault) && !agrees_with_vm(placer, field, description))
			refuse_layout(placer, "a field layout that the class's own offsets contradict");
}

static void place_instance_fields(struct placer *placer)
{
	int64_t lock = lock_offset_of(placer, placer->ram);
	bool inherits_lock = lock >= 0 && lock == lock_offset_of(placer, placer->super);
	add_hidden(placer, lock >= 0 && !inherits_lock);

	place_own_fields(placer, inheritance_of(placer, inherits_lock));
	check_offsets(placer);

	/* Header fields are not inherited, since a class may drop its superclass's lock word. */
	if (inherits_lock)
		add_vm_slot(placer, lock_name, lock, CW_FIELD_HEADER);
}

/* Each takes at least a word (fieldOffsetsFindNext in runtime/vm/resolvefield.cpp). */
static void place_statics(struct placer *placer)
{
	static const enum group order[] = {REFERENCES, SINGLES, DOUBLES};
	uint64_t at = placer->builder->statics.count ? cw_ptr_get(placer->ram, "ramStatics", placer->fault) : 0;
	if (!at)
		return;

	for (size_t i = 0; i < CW_COUNT(order); i++) {
		CW_EACH (field, &placer->builder->statics) {
			if (group_of(field) != order[i])
				continue;
			field->offset = order[i] == DOUBLES ? CW_ALIGN_UP(at, 8) : at;
			at = field->offset + CW_MAX(field->size, placer->j9->word);
		}
	}
}

void cw_j9_class_fields(struct cw_runtime *runtime, const struct cw_class *class, struct cw_layout_builder *builder)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct placer placer = {
		.j9 = j9,
		.class = class,
		.ram = cw_j9_ptr(j9, "J9Class", class->addr),
		.super = cw_j9_ptr(j9, "J9Class", class->super ? class->super->addr : 0),
		.builder = builder,
		.fault = &builder->fault,
	};
	builder->drop_inherited_header = true;

	if (!(class->flags & CW_CLASS_ARRAY)) {
		add_declared(&placer);
		place_statics(&placer);
	}
	if (class->instance_size)
		place_instance_fields(&placer);

	if (cw_j9_flag(j9, "J9VM_OPT_VALHALLA_FLATTENABLE_VALUE_TYPES"))
		refuse_layout(&placer, "flattened value types");
	if (cw_j9_flag(j9, "J9VM_OPT_VALHALLA_COMPACT_LAYOUTS"))
		refuse_layout(&placer, "fields narrower than four bytes");

	/* Offsets worked out from a list with gaps would be wrong. */
	if (cw_failed(placer.fault))
		builder->fields.count = 0;
	add_vm_slot(&placer, "<class>", 0, CW_FIELD_HEADER | CW_FIELD_CLASS);
}

/* The classes of an HPROF file: each is announced by a record, and later described by an entry. */
#include "analyses/hprof/export.h"
#include "base/scope.h"
#include "model/declared.h"

static bool is_written(const struct cw_class *class)
{
	bool is_filler_array = class->flags & CW_CLASS_FILLER && class->element;
	return !(class->flags & CW_CLASS_PRIMITIVE) && !is_filler_array;
}

/* A class goes by its java.lang.Class object: AbstractDumpWriter::write_classID. */
static uint64_t class_id(const struct cw_class *class)
{
	if (!class)
		return 0;
	return class->class_object ? class->class_object : class->addr;
}

/* HotSpot writes the VM's own name, in which a hidden class has a plus where Java shows a slash. */
static char internal_letter(char letter)
{
	if (letter == '.')
		return '/';
	return letter == '/' ? '+' : letter;
}

static void add_internal_name(const struct cw_class *class, bool is_element, struct cw_text *text)
{
	if (class->element) {
		cw_text_add(text, "[");
		if (class->element == 'L' && class->component)
			add_internal_name(class->component, true, text);
		else
			cw_text_add_bytes(text, &class->element, 1);
		return;
	}

	cw_text_add(text, is_element ? "L" : "");
	for (const char *at = class->name; *at; at++)
		cw_text_add_repeated(text, internal_letter(*at), 1);
	cw_text_add(text, is_element ? ";" : "");
}

/* Of the VM's own fields, only those that keep an object alive. */
static bool is_field_written(const struct cw_java_field *field)
{
	if (field->flags & (CW_FIELD_HEADER | CW_FIELD_UNTRACED))
		return false;
	return !(field->flags & CW_FIELD_HIDDEN) || cw_is_reference(field->signature[0]);
}

/* Nothing else tells a reader the order of a record's components. The VM's own fields end up last. */
static void order_as_declared(const struct cw_java_field **fields, size_t count,
			      const struct cw_java_field *const *declared)
{
	for (size_t placed = 0; *declared; declared++) {
		size_t at = placed;
		while (at < count && fields[at]->offset != (*declared)->offset)
			at++;
		if (at == count)
			continue;

		const struct cw_java_field *found = fields[at];
		fields[at] = fields[placed];
		fields[placed++] = found;
	}
}

static void plan_fields(struct cw_export *export, const struct cw_class *class, const struct cw_layout *layout)
{
	struct cw_export_plan *plan = &export->plans[class->index];
	plan->fields = cw_arena_alloc(&export->arena, layout->field_count, sizeof *plan->fields);
	plan->field_sizes = cw_arena_alloc(&export->arena, layout->field_count, sizeof *plan->field_sizes);

	for (const struct cw_class *owner = class; owner; owner = owner->super) {
		size_t first = plan->field_count;
		for (size_t i = 0; i < layout->field_count; i++)
			if (layout->fields[i].declared_in == owner && is_field_written(&layout->fields[i]))
				plan->fields[plan->field_count++] = &layout->fields[i];

		order_as_declared(plan->fields + first, plan->field_count - first,
				  cw_class_declared_fields(export->model, owner));
		if (owner == class)
			plan->own_field_count = plan->field_count;
	}

	for (size_t i = 0; i < plan->field_count; i++) {
		cw_string_id(&export->out, plan->fields[i]->name);
		plan->field_sizes[i] = cw_size_in_file(plan->fields[i]->signature[0]);
		plan->values_size += plan->field_sizes[i];
	}
	export->most_fields = CW_MAX(export->most_fields, plan->field_count);
}

/*
 * The format has no place for the fields of a class's object, nor for what the VM holds for a class or a loader. They
 * go out as extra statics, as <resolved_references> does in DumperSupport::dump_static_fields.
 */
struct extras {
	struct cw_export *export;
	const struct cw_class *class;
};

static void add_extra(void *context, const struct cw_edge *edge)
{
	const struct extras *extras = context;
	struct cw_export *export = extras->export;
	const struct cw_class *class = extras->class;

	bool is_static = edge->field && edge->field->modifiers & CW_STATIC;
	bool has_own_place =
		is_static || edge->target == class_id(class->super) || edge->target == class->loader->object;
	if (has_own_place || !cw_exported_reference(export, edge->target))
		return;

	const char *name =
		edge->field ? cw_arena_format(&export->arena, "<%s>", edge->field->name) : cw_via_name(edge->via);
	cw_string_id(&export->out, name);
	CW_PUSH(&export->plans[class->index].extras, (struct cw_extra_static){edge->target, name});
}

static void gather_class_extras(struct cw_export *export, const struct cw_class *class)
{
	struct cw_object object;
	if (!cw_object_at(export->model, class->class_object, &object, CW_IGNORE_FAULT))
		return;

	CW_SCOPED(cw_edge_reader_deinit) struct cw_edge_reader reader = {.edges = export->edges};
	cw_edges_of(&reader, &object, add_extra, &(struct extras){export, class});
	cw_fail_like(&export->fault, &reader.fault);
}

/* A loader's go with the first class that lives as long as it does. */
static void gather_loader_extras(struct cw_export *export, const struct cw_class *class, struct cw_table *loaders_done)
{
	const cw_edge_list *held = cw_table_get(&export->edges->held, class->loader->object);
	bool may_die_sooner = class->flags & (CW_CLASS_ANONYMOUS | CW_CLASS_OBSOLETE);
	if (!held || may_die_sooner)
		return;
	if (!cw_table_visit(loaders_done, class->loader->object))
		return;

	CW_EACH (edge, held) {
		const struct cw_class *defined = cw_class_mirrored_by(export->model, edge->target);
		bool is_linked_by_readers = defined && defined->loader == class->loader && is_written(defined);
		if (!is_linked_by_readers)
			add_extra(&(struct extras){export, class}, edge);
	}
}

/* VM_HeapDumper::do_load_class. */
static void write_load_record(struct cw_output *out, const struct cw_class *class)
{
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	add_internal_name(class, false, &name);
	uint64_t name_id = cw_string_id(out, name.bytes);

	cw_start_record(out, CW_RECORD_LOAD_CLASS, 2 * 4 + 2 * CW_ID_SIZE);
	cw_put(out, cw_class_serial(class), 4);
	cw_put(out, class_id(class), CW_ID_SIZE);
	cw_put(out, CW_EMPTY_TRACE, 4);
	cw_put(out, name_id, CW_ID_SIZE);
}

static void announce_class(struct cw_export *export, const struct cw_class *class, struct cw_table *loaders_done)
{
	const struct cw_layout *layout = cw_class_layout(export->model, class);
	struct cw_export_plan *plan = &export->plans[class->index];
	plan->is_written = true;
	plan->id = class_id(class);
	if (class->element) {
		plan->element_size = cw_size_in_file(class->element);
		plan->element_code = cw_type_code(class->element);
	} else if (export->has_values) {
		plan_fields(export, class, layout);
	} else {
		cw_export_plan_unnamed(export, class);
	}

	for (size_t i = 0; i < layout->static_count; i++)
		cw_string_id(&export->out, layout->statics[i].name);
	gather_class_extras(export, class);
	gather_loader_extras(export, class, loaders_done);
	write_load_record(&export->out, class);
}

void cw_export_announce_classes(struct cw_export *export)
{
	const struct cw_classes *classes = cw_classes(export->model);
	CW_SCOPED(cw_table_deinit) struct cw_table loaders_done = {0};
	for (size_t i = 0; i < classes->count; i++)
		if (is_written(classes->list[i]))
			announce_class(export, classes->list[i], &loaders_done);
}

static void put_member(struct cw_output *out, const char *name, char descriptor)
{
	cw_put(out, cw_string_id(out, name), CW_ID_SIZE);
	cw_put(out, cw_type_code(descriptor), 1);
}

static void put_static(struct cw_export *export, const struct cw_java_field *field)
{
	uint64_t value = field->offset ? cw_field_value(export->model, 0, field, &export->fault) : 0;
	if (export->redaction)
		value = cw_redacted_static(export->redaction, field, value);

	put_member(&export->out, field->name, field->signature[0]);
	cw_put(&export->out, value, cw_size_in_file(field->signature[0]));
}

/* DumperSupport::dump_instance_class. */
static void write_class(struct cw_export *export, const struct cw_class *class)
{
	enum { LARGEST_FIXED_PART = 80, LARGEST_MEMBER = CW_ID_SIZE + 1 + 8, UNUSED_IDS = 4 };
	const struct cw_layout *layout = cw_class_layout(export->model, class);
	const struct cw_export_plan *plan = &export->plans[class->index];
	struct cw_output *out = &export->out;

	size_t statics = CW_MIN(layout->static_count, CW_MOST_MEMBERS);
	size_t extras = CW_MIN(plan->extras.count, CW_MOST_MEMBERS);
	size_t fields = CW_MIN(plan->own_field_count, CW_MOST_MEMBERS);
	size_t members = statics + extras + fields;
	if (members < layout->static_count + plan->extras.count + plan->own_field_count)
		cw_fail(&export->fault, CW_FAULT_UNSUPPORTED, class->addr,
			"a class with more members than HPROF takes");

	cw_start_entry(out, CW_ENTRY_CLASS, plan->id, LARGEST_FIXED_PART + members * LARGEST_MEMBER);
	cw_put(out, CW_EMPTY_TRACE, 4);
	cw_put(out, class_id(class->super), CW_ID_SIZE);
	cw_put(out, class->loader->object, CW_ID_SIZE);
	for (int i = 0; i < UNUSED_IDS; i++) /* signers, protection domain, and two reserved */
		cw_put(out, 0, CW_ID_SIZE);
	cw_put(out, class->instance_size, 4);
	cw_put(out, 0, 2); /* entries of the constant pool */

	cw_put(out, statics + extras, 2);
	for (size_t i = 0; i < statics; i++)
		put_static(export, &layout->statics[i]);
	for (size_t i = 0; i < extras; i++) {
		put_member(out, plan->extras.items[i].name, 'L');
		cw_put(out, plan->extras.items[i].target, CW_ID_SIZE);
	}

	cw_put(out, fields, 2);
	for (size_t i = 0; i < fields; i++)
		put_member(out, plan->fields[i]->name, plan->fields[i]->signature[0]);
	export->totals->classes++;
}

void cw_export_classes(struct cw_export *export)
{
	const struct cw_classes *classes = cw_classes(export->model);
	for (size_t i = 0; i < classes->count; i++)
		if (export->plans[i].is_written)
			write_class(export, classes->list[i]);
}

#include "analyses/query/class_table.h"

#include <string.h>

static bool is_same_field(const struct cw_java_field *a, const struct cw_java_field *b)
{
	return a && strcmp(a->name, b->name) == 0 && strcmp(a->declared_in->name, b->declared_in->name) == 0;
}

static void add_columns(struct cw_class_table *table, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(table->model, class);
	cw_fail_like(&table->layout_fault, &layout->fault);
	size_t earlier_count = table->columns.count;

	for (const struct cw_java_field *field = layout->fields; field < layout->fields + layout->field_count;
	     field++) {
		bool is_left_out = field->flags & CW_FIELD_HIDDEN;
		for (size_t i = 0; i < earlier_count && !is_left_out; i++)
			is_left_out = is_same_field(table->columns.items[i].field, field);
		if (!is_left_out)
			CW_PUSH(&table->columns, (struct cw_field_column_name){.field = field});
	}
}

static bool is_taken(const struct cw_class_table *table, const char *name)
{
	CW_EACH (column, &table->columns)
		if (column->name && strcasecmp(column->name, name) == 0)
			return true;
	return strcasecmp(name, "this") == 0;
}

static void name_column(struct cw_class_table *table, struct cw_field_column_name *column)
{
	const struct cw_java_field *field = column->field;
	const char *name = field->name, *owner = cw_short_class_name(field->declared_in->name);
	if (is_taken(table, name))
		name = cw_arena_format(&table->arena, "%s.%s", owner, field->name);
	for (unsigned number = 2; is_taken(table, name); number++)
		name = cw_arena_format(&table->arena, "%s.%s:%u", owner, field->name, number);
	column->name = name;
}

/* As in Java, a plain name is that of the field nearest to the class. */
static void name_columns(struct cw_class_table *table)
{
	for (const struct cw_class *class = table->named; class; class = class->super)
		CW_EACH (column, &table->columns)
			if (column->field->declared_in == class)
				name_column(table, column);

	CW_EACH (column, &table->columns)
		if (!column->name)
			name_column(table, column);
}

void cw_class_table_init(struct cw_class_table *table, struct cw_model *model, const struct cw_class *const *classes,
			 size_t count, bool with_subtypes)
{
	size_t class_count = cw_classes(model)->count;
	*table = (struct cw_class_table){.model = model, .named = classes[0]};
	table->is_member = cw_arena_alloc(&table->arena, class_count, sizeof *table->is_member);
	table->fields = cw_arena_alloc(&table->arena, class_count, sizeof *table->fields);

	for (size_t i = 0; i < count; i++) {
		table->is_member[classes[i]->index] = true;
		add_columns(table, classes[i]);
	}
	name_columns(table);
	if (table->named->flags & CW_CLASS_ARRAY)
		CW_PUSH(&table->columns, (struct cw_field_column_name){.name = "length"});

	if (with_subtypes)
		cw_choose_subtypes(model, table->is_member, &table->doubts);
	for (size_t i = 0; i < class_count; i++)
		table->member_count += table->is_member[i];
}

struct cw_class_table cw_class_table_copy(const struct cw_class_table *table)
{
	struct cw_class_table copy = {.model = table->model, .named = table->named};
	copy.fields = cw_arena_alloc(&copy.arena, cw_classes(table->model)->count, sizeof *copy.fields);
	CW_EACH (column, &table->columns)
		CW_PUSH(&copy.columns, *column);
	return copy;
}

void cw_class_table_deinit(struct cw_class_table *table)
{
	CW_VECTOR_DEINIT(&table->columns);
	cw_damage_deinit(&table->doubts.damage);
	cw_arena_deinit(&table->arena);
}

CW_COLD void find_fields(struct cw_class_table *table, const struct cw_class *class)
{
	const struct cw_layout *layout = cw_class_layout(table->model, class);
	const struct cw_java_field **fields = cw_arena_alloc(&table->arena, table->columns.count, sizeof *fields);

	for (size_t column = 0; column < table->columns.count; column++)
		for (size_t i = 0; i < layout->field_count && !fields[column]; i++)
			if (is_same_field(table->columns.items[column].field, &layout->fields[i]))
				fields[column] = &layout->fields[i];
	table->fields[class->index] = fields;
}

const struct cw_java_field *cw_class_table_field(struct cw_class_table *table, const struct cw_class *class,
						 size_t column)
{
	if (!table->fields[class->index])
		find_fields(table, class);
	return table->fields[class->index][column];
}

struct cw_term cw_class_table_read(struct cw_class_table *table, struct cw_term_reader *reader,
				   const struct cw_object *object, size_t column)
{
	const struct cw_java_field *field = cw_class_table_field(table, object->class, column);
	if (field)
		return cw_term_of_field(reader, object->addr, field);

	struct cw_fault fault = cw_class_layout(table->model, object->class)->fault;
	struct cw_term term = {.kind = CW_TERM_NULL};
	if (!table->columns.items[column].field)
		term = cw_integer_term((int64_t)cw_length_of(table->model, object, &fault));
	return cw_failed(&fault) ? cw_unreadable_term(&fault) : term;
}

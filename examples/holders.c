/*
 * Finds the instances of a class whose field has some value, and prints each one's path from a root. It uses only the
 * model and the graph, so it works on every kind of dump.
 *
 *     cc holders.c $(pkg-config --cflags --libs corewalk) -o holders
 *     ./holders core 'Zoo$Cat' name cat-7
 */
#include <corewalk/analyses/graph/paths.h>
#include <string.h>

#include "example.h"

struct search {
	struct cw_model *model;
	const struct cw_paths *paths;
	const struct cw_class *class;
	const struct cw_java_field *field;
	const char *wanted; /* a string's text, or an integer */
	struct cw_damage_log damage;
};

static bool has_wanted_value(struct search *search, uint64_t object)
{
	struct cw_fault fault = {0};
	struct cw_text text = {0};
	uint64_t value = cw_field_value(search->model, object, search->field, &fault);

	if (!cw_is_reference(search->field->signature[0]))
		cw_text_printf(&text, "%" PRId64, (int64_t)value);
	else if (cw_object_is(search->model, value, "java.lang.String"))
		cw_string_read(search->model, value, strlen(search->wanted) + 1, &text, &fault);

	bool is_read = !cw_damage_note(&search->damage, "field", &fault);
	bool matches = is_read && text.bytes && strcmp(text.bytes, search->wanted) == 0;
	cw_text_deinit(&text);
	return matches;
}

/* One line: the object, and what holds it. */
static void print_step(struct cw_model *model, struct cw_path_step step)
{
	const struct cw_class *class = cw_object_class(model, step.addr);
	struct cw_text text = {0};
	cw_text_printf(&text, "  %s 0x%" PRIx64 ", by ", class ? class->name : "?", step.addr);

	if (step.root)
		cw_text_printf(&text, "a root (%s)", cw_root_kind_name(step.root->kind));
	else if (step.edge.target)
		cw_edge_name(&step.edge, &text);
	else
		cw_text_add(&text, "an edge that cannot be read");

	print_safely(text.bytes, stdout);
	putchar('\n');
	cw_text_deinit(&text);
}

static void print_path(const struct search *search, uint64_t object)
{
	struct cw_path path;
	cw_path_init(&path, search->paths, object, NULL);

	/* Only a whole graph can tell that something is dead. */
	const char *unreached = cw_graph_is_whole(&search->paths->wholeness) ? "garbage" : CW_NOT_REACHED;
	if (path.length)
		printf("0x%" PRIx64 " has a %s path:\n", object, cw_strength_name(path.strength));
	else
		printf("0x%" PRIx64 " is %s\n", object, unreached);

	for (size_t i = 0; i < path.length; i++)
		print_step(search->model, cw_path_step(&path, i));
	cw_path_deinit(&path);
}

static void look_at_objects(void *context, const struct cw_object *objects, size_t count)
{
	struct search *search = context;
	for (size_t i = 0; i < count; i++)
		if (objects[i].class == search->class && has_wanted_value(search, objects[i].addr))
			print_path(search, objects[i].addr);
}

static int run(struct cw_session *session, char **arguments)
{
	struct search search = {.model = cw_session_model(session), .wanted = arguments[2]};
	search.class = cw_class_named(search.model, arguments[0]);
	search.field = cw_class_field(search.model, search.class, arguments[1]);
	if (!search.field)
		return report_error(&(struct cw_error){CW_FAILED, "no such class, or no such field"});

	/* Another thread could watch the job's progress, or cancel it. */
	struct cw_job job = {0};
	struct cw_error error;
	search.paths = cw_paths(search.model, &job, &error);
	if (!search.paths)
		return report_error(&error);

	const struct cw_inventory *inventory = search.paths->numbering->inventory;
	for (size_t chunk = 0; chunk < inventory->chunks.count; chunk++)
		cw_inventory_walk(inventory, chunk, look_at_objects, &search);

	cw_damage_merge(&search.damage, &search.paths->wholeness.damage);
	int status = report_damage(&search.damage);
	cw_damage_deinit(&search.damage);
	return cw_graph_is_whole(&search.paths->wholeness) ? status : CW_PARTIAL;
}

int main(int count, char **arguments)
{
	return run_example(count, arguments, 4, "DUMP CLASS FIELD VALUE", run);
}

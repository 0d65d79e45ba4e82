/*
 * Prints every slot of one class as its VM keeps it: the RAM class, and then the ROM class.
 *
 *     cc class_slots.c $(pkg-config --cflags --libs corewalk) -o class_slots
 */
#include <corewalk/vm/anatomy.h>

#include "example.h"

/* The slot and its text live only for this call. */
static void print_slot(void *context, const struct cw_slot *slot)
{
	(void)context;
	printf("0x%" PRIx64 " %6" PRIu64 "  %*s", slot->low, slot->high - slot->low, 2 * (int)slot->depth, "");
	print_safely(slot->name, stdout);

	if (cw_failed(&slot->fault)) {
		fputs(" is unreadable: ", stdout);
		print_safely(cw_fault_words(&slot->fault).text, stdout);
	} else if (slot->value) {
		fputs(" = ", stdout);
		print_safely(slot->value, stdout);
	}
	putchar('\n');
}

static int run(struct cw_session *session, char **arguments)
{
	const struct cw_class *class = cw_class_named(cw_session_model(session), arguments[0]);
	if (!class)
		return report_error(&(struct cw_error){CW_FAILED, "no class has that name"});

	struct cw_runtime *runtime = cw_session_runtime(session);
	struct cw_slot_visitor visitor = {.visit = print_slot, .wants_values = true};
	struct cw_damage_log damage = {0};
	struct cw_error error;
	bool is_walked = cw_class_walk(runtime, class, CW_CLASS_RAM, &visitor, &damage, &error) &&
			 cw_class_walk(runtime, class, CW_CLASS_ROM, &visitor, &damage, &error);

	int status = is_walked ? report_damage(&damage) : report_error(&error);
	cw_damage_deinit(&damage);
	return status;
}

int main(int count, char **arguments)
{
	return run_example(count, arguments, 2, "CORE CLASS", run);
}

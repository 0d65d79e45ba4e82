/*
 * Follows the VM's own structures by typed pointers, with no header of the VM: OpenJ9's ring of threads, or HotSpot's
 * list of class loader data.
 *
 *     cc structures.c $(pkg-config --cflags --libs corewalk) -o structures
 */
#include <corewalk/pointers/list.h>

#include "example.h"

static void list_openj9_threads(const struct cw_field *vm_variable, struct cw_damage_log *damage)
{
	struct cw_ptr vm = cw_ptr_load(cw_ptr_to(vm_variable->type, vm_variable->offset));

	/* The walk is bounded, and logs a list that loops or leads nowhere. */
	struct cw_list ring = cw_list_from(cw_ptr_follow(vm, "mainThread"), "linkNext", damage, "threads");
	ring.is_ring = true;
	while (cw_list_next(&ring)) {
		/* A chain of steps needs one check, at its end. */
		struct cw_fault fault = {0};
		uint64_t id = cw_ptr_get(ring.node, "osThread->tid", &fault);
		if (!cw_damage_note(damage, "thread", &fault))
			printf("J9VMThread 0x%" PRIx64 ": OS id %" PRIu64 "\n", ring.node.addr, id);
	}
	cw_list_deinit(&ring);
}

static void list_hotspot_loaders(const struct cw_types *types, struct cw_damage_log *damage)
{
	struct cw_ptr head = cw_ptr_load(cw_ptr_static(types, "ClassLoaderDataGraph", "_head"));

	CW_WALK (loaders, head, "_next", damage, "loader data") {
		uint64_t count = 0;
		CW_WALK (classes, cw_ptr_follow(loaders.node, "_klasses"), "_next_link", damage, "classes")
			count++;
		printf("ClassLoaderData 0x%" PRIx64 ": %" PRIu64 " classes\n", loaders.node.addr, count);
	}
}

static int run(struct cw_session *session, char **arguments)
{
	(void)arguments;
	const struct cw_types *types = cw_session_runtime(session)->types;
	struct cw_damage_log damage = {0};

	if (cw_types_find(types, "J9JavaVM"))
		list_openj9_threads(cw_types_search_variable(types, "vm", NULL), &damage);
	else
		list_hotspot_loaders(types, &damage);

	int status = report_damage(&damage);
	cw_damage_deinit(&damage);
	return status;
}

int main(int count, char **arguments)
{
	return run_example(count, arguments, 1, "CORE", run);
}

/* HotSpot's roots, and the references that it holds for classes, loaders and continuations. */
#include "hotspot/heap/zgc.h"
#include "hotspot/roots/scanner.h"
#include "hotspot/threads/stack.h"

void cw_hs_report_object(struct cw_hs_scanner *scanner, uint64_t object, uint64_t slot)
{
	if (!object)
		return;
	if (scanner->pattern.is_possible && !cw_object_class(scanner->hs->runtime->model, object))
		return;

	if (!scanner->roots) {
		scanner->edges->visit(scanner->edges->context, object, slot, scanner->via);
		return;
	}
	struct cw_root root = scanner->pattern;
	root.target = object;
	root.slot = slot;
	scanner->roots->visit(scanner->roots->context, &root);
}

void cw_hs_report_slot(void *scanner, uint64_t slot)
{
	struct cw_hs_scanner *own = scanner;
	struct cw_fault fault = {0};

	cw_hs_report_object(own, cw_hs_z_oop_at(own->hs, slot, own->colour, &fault), slot);
	cw_damage_note(own->damage, "roots", &fault);
}

void cw_hs_report_member(struct cw_hs_scanner *scanner, struct cw_ptr member)
{
	struct cw_fault fault = {0};

	cw_hs_report_slot(scanner, cw_hs_oop_slot(member, &fault));
	cw_damage_note(scanner->damage, "roots", &fault);
}

static void scan_roots(struct cw_runtime *runtime, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	struct cw_hs_scanner scanner = {.hs = runtime->vm, .damage = damage, .roots = visitor};

	/* Some slots count only if they lead into the heap, so a region that is missed loses roots. */
	const struct cw_damage_log *heap_damage = &cw_heap(runtime)->damage;
	if (heap_damage->reports.count)
		cw_damage_add(damage, heap_damage->reports.items[0]);

	cw_hs_scan_builtin_loaders(&scanner);
	CW_EACH (thread, &cw_threads(runtime->model)->list)
		if (!thread->is_virtual)
			cw_hs_scan_thread(&scanner, thread);
	cw_hs_scan_globals(&scanner);
	cw_hs_scan_code(&scanner);
}

static void class_edges(struct cw_runtime *runtime, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			struct cw_damage_log *damage)
{
	struct cw_hs_scanner scanner = {.hs = runtime->vm, .damage = damage, .edges = visitor};
	cw_hs_scan_class(&scanner, class);
}

static void loader_edges(struct cw_runtime *runtime, const struct cw_loader *loader,
			 const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	struct cw_hs_scanner scanner = {.hs = runtime->vm, .damage = damage, .edges = visitor};
	cw_hs_scan_loader(&scanner, loader->addr);
}

static bool carries_frames(struct cw_runtime *runtime, const struct cw_class *class)
{
	(void)runtime;
	return strcmp(class->name, "jdk.internal.vm.StackChunk") == 0;
}

static void frame_edges(struct cw_runtime *runtime, const struct cw_object *object,
			const struct cw_edge_visitor *visitor, struct cw_damage_log *damage)
{
	CW_SCOPED(cw_stack_deinit) struct cw_stack stack = {.wants_slots = true, .skips_remarks = true};
	cw_hs_walk_chunk(runtime->vm, object->addr, &stack);
	cw_stack_report_edges(&stack, visitor, damage);
}

const struct cw_root_ops cw_hs_root_ops = {
	.roots = scan_roots,
	.class_edges = class_edges,
	.loader_edges = loader_edges,
	.carries_frames = carries_frames,
	.frame_edges = frame_edges,
};

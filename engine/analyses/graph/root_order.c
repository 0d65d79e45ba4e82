#include "analyses/graph/root_order.h"

#include <string.h>

static enum cw_root_turn turn_of(const struct cw_ordered_root *ordered)
{
	switch (ordered->root->kind) {
	case CW_ROOT_CLASS:
	case CW_ROOT_CLASS_LOADER:
		return CW_TURN_STATICS;
	case CW_ROOT_JNI_GLOBAL:
	case CW_ROOT_VM_GLOBAL:
		return CW_TURN_THREADS;
	case CW_ROOT_RUNNING_CLASS:
		return CW_TURN_RUNNING_CLASSES;
	case CW_ROOT_STACK:
		return CW_TURN_FRAMES;
	default:
		return ordered->is_thread ? CW_TURN_THREADS : CW_TURN_REST;
	}
}

/* Its holder reads "Zoo.main, args", or "Zoo.main, operand 2" (model/roots.c). */
static void judge_frame(struct cw_ordered_root *ordered, const char *main_class)
{
	const char *holder = cw_or_empty(ordered->root->holder), *slot = strstr(holder, ", ");
	bool is_in_java_method = slot && strcspn(holder, ".") < strcspn(holder, " ");
	if (!is_in_java_method)
		return;

	slot += strlen(", ");
	ordered->author = cw_author_of(holder, main_class);
	ordered->may_be_named = !strchr(slot, ' ') && strcmp(slot, "locked") != 0 && strcmp(slot, "operand") != 0;
}

static int most_lasting_first(const void *left, const void *right)
{
	const struct cw_ordered_root *a = left, *b = right;
	if (a->turn != b->turn)
		return CW_ORDER(a->turn, b->turn);
	if (a->author != b->author)
		return CW_ORDER(b->author, a->author);
	if (a->may_be_named != b->may_be_named)
		return CW_ORDER(b->may_be_named, a->may_be_named);
	return a->root->depth != b->root->depth ? CW_ORDER(b->root->depth, a->root->depth) : CW_ORDER(a->root, b->root);
}

cw_ordered_roots cw_order_roots(const struct cw_edges *edges)
{
	const struct cw_threads *threads = cw_threads_so_far(edges->model);
	const char *main_class = cw_main_class_name(edges->model);
	cw_ordered_roots roots = {0};

	CW_EACH (root, &edges->roots) {
		if (root->strength != CW_STRONG || root->is_possible)
			continue;

		struct cw_ordered_root ordered = {.root = root};
		ordered.is_thread = root->kind == CW_ROOT_THREAD && cw_thread_at(threads, root->target);
		ordered.turn = turn_of(&ordered);
		if (ordered.turn == CW_TURN_FRAMES)
			judge_frame(&ordered, main_class);
		CW_PUSH(&roots, ordered);
	}

	cw_sort(roots.items, roots.count, sizeof *roots.items, most_lasting_first);
	return roots;
}

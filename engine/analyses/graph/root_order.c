#include "analyses/graph/root_order.h"

#include <string.h>

#include "base/scope.h"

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

/* Roots go by this, the lowest first. It is never 0. */
static uint64_t rank_of(const struct cw_ordered_root *ordered)
{
	uint64_t rank = ordered->turn + 1;
	rank = rank << 8 | (uint8_t)~ordered->author;
	rank = rank << 1 | !ordered->may_be_named;
	return rank << 32 | (uint32_t)~ordered->root->depth;
}

/* A crowd of threads has millions of roots, but few ranks, so they are counted and then dealt out. */
static cw_ordered_roots sorted_by_rank(const cw_ordered_roots *roots, const struct cw_job *job)
{
	CW_SCOPED_MEMORY CW_VECTOR(struct share {
		uint64_t rank;
		size_t count, next;
	}) shares = {0};
	CW_SCOPED(cw_table_deinit) struct cw_table by_rank = {0}; /* a share's place, counting from 1 */
	CW_EACH (ordered, roots) {
		size_t place = (uintptr_t)cw_table_get(&by_rank, rank_of(ordered));
		if (!place) {
			CW_PUSH(&shares, (struct share){rank_of(ordered)});
			place = shares.count;
			cw_table_put(&by_rank, rank_of(ordered), (void *)place);
		}
		shares.items[place - 1].count++;
	}

	CW_SORT_BY_FIRST(&shares);
	cw_ordered_roots sorted = {.items = cw_alloc(roots->count, sizeof *sorted.items), .capacity = roots->count};
	CW_EACH (share, &shares) {
		share->next = sorted.count;
		sorted.count += share->count;
		cw_table_put(&by_rank, share->rank, share);
	}

	CW_EACH (ordered, roots) {
		if (cw_job_cancelled(job)) {
			CW_VECTOR_DEINIT(&sorted);
			break;
		}
		struct share *share = cw_table_get(&by_rank, rank_of(ordered));
		sorted.items[share->next++] = *ordered;
	}
	return sorted;
}

cw_ordered_roots cw_order_roots(const struct cw_edges *edges, const struct cw_job *job)
{
	const struct cw_threads *threads = cw_threads_so_far(edges->model);
	const char *main_class = cw_main_class_name(edges->model);
	CW_SCOPED(cw_table_deinit) struct cw_table judged = {0}; /* by the address of a holder, the first that has it */
	CW_SCOPED_MEMORY cw_ordered_roots roots = {.items = cw_alloc(edges->roots.count, sizeof *roots.items)};

	CW_EACH (root, &edges->roots) {
		if (cw_job_cancelled(job))
			return (cw_ordered_roots){0};
		if (root->strength != CW_STRONG || root->is_possible)
			continue;

		struct cw_ordered_root *ordered = &roots.items[roots.count++];
		ordered->root = root;
		ordered->is_thread = root->kind == CW_ROOT_THREAD && cw_thread_at(threads, root->target);
		ordered->turn = turn_of(ordered);
		if (ordered->turn != CW_TURN_FRAMES)
			continue;

		const struct cw_ordered_root *alike = cw_table_get(&judged, (uintptr_t)root->holder);
		if (alike) {
			ordered->author = alike->author;
			ordered->may_be_named = alike->may_be_named;
		} else {
			judge_frame(ordered, main_class);
			cw_table_put(&judged, (uintptr_t)root->holder, ordered);
		}
	}
	return sorted_by_rank(&roots, job);
}

/* Where native pointers start: the data of libraries, the VM's areas, stacks and registers, and all other memory. */
#include <inttypes.h>

#include "analyses/offheap/claims.h"
#include "analyses/whatis/places.h"
#include "base/scope.h"
#include "native/modules.h"
#include "vm/processor.h"

typedef CW_VECTOR(struct stack { uint64_t low, high; }) stacks;

static bool is_part_of_vm(const struct cw_search *search, const struct cw_module *module)
{
	static const char *const prefixes[] = {"libjvm.", "libj9", "libomr", "libjclse"};
	for (size_t i = 0; search->vm && i < CW_COUNT(prefixes); i++)
		if (cw_starts_with(module->name, prefixes[i]))
			return true;
	return false;
}

static uint32_t claim_for_variable(struct cw_search *search, struct cw_module *module, const struct cw_symbol *symbol)
{
	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	if (symbol) {
		cw_demangle(symbol->name, &name);
		cw_text_add(&name, " in ");
	}
	cw_text_add(&name, module->name);

	const char *held_by = cw_arena_copy(&search->offheap->arena, name.bytes);
	return cw_add_claim(search,
			    (struct cw_claim){CW_OFFHEAP_LIBRARY, .held_by = held_by, .small_held_by = module->name});
}

/* A module's data is read in stretches, and one variable may lie in several. */
struct variables {
	struct cw_module *module;
	const struct cw_symbol *symbol; /* the last one met, or NULL */
	uint32_t claim;			/* of that */
	uint32_t unnamed;		/* the claim of all that has no symbol */
};

static uint32_t claim_for_slot(struct cw_search *search, struct variables *variables, uint64_t slot)
{
	if (variables->symbol && slot - variables->symbol->low < variables->symbol->size)
		return variables->claim;

	variables->symbol = cw_module_symbol_at(variables->module, slot);
	uint32_t *claim = variables->symbol ? &variables->claim : &variables->unnamed;
	if (variables->symbol || !*claim)
		*claim = claim_for_variable(search, variables->module, variables->symbol);
	return *claim;
}

/* Each variable has a claim of its own. Symbols are loaded only for a module that points to a block. */
static void offer_variables(struct cw_search *search, struct variables *variables, uint64_t low, uint64_t high)
{
	struct cw_window window = {0};
	uint64_t size = search->runtime->dump->word_size;
	for (uint64_t slot = CW_ALIGN_UP(low, size); slot + size <= high; slot += size) {
		uint64_t word = cw_window_uint(search->runtime->dump, &window, slot, size, CW_IGNORE_FAULT);
		if (!cw_block_holding(search->index, word))
			continue;

		uint32_t claim = claim_for_slot(search, variables, slot);
		if (claim)
			cw_offer_word(search, claim, word, slot, false);
	}
}

static void offer_modules(struct cw_search *search)
{
	CW_EACH (each, &cw_modules(search->runtime)->list) {
		struct cw_module *module = *each;
		if (cw_module_is_vdso(module))
			continue;

		uint64_t low = module->data_low ? module->data_low : module->low;
		if (is_part_of_vm(search, module)) {
			cw_offer_memory(search, search->vm, low, module->high, false);
			continue;
		}

		struct variables variables = {module};
		for (uint64_t end; cw_dump_next_data(search->runtime->dump, &low, &end, module->high); low = end)
			offer_variables(search, &variables, low, end);
	}
}

/* Whether the byte is malloc's. `until` is lowered to where that changes. */
static bool is_of_malloc(const struct cw_search *search, uint64_t addr, uint64_t *until)
{
	const struct cw_malloc_range *range = cw_malloc_range_from(search->offheap->malloc, addr);
	if (range)
		*until = CW_MIN(*until, range->low > addr ? range->low : range->high);
	return range && range->low <= addr;
}

static const char *thread_words(struct cw_search *search, const struct cw_os_thread *saved)
{
	CW_EACH (thread, &cw_threads(search->runtime->model)->list)
		if (thread->os_id == saved->id && cw_model_has_java(search->runtime->model))
			return cw_arena_format(&search->offheap->arena, "thread \"%s\"", thread->name);
	return cw_arena_format(&search->offheap->arena, "thread %" PRIu64, saved->id);
}

/* Below the stack pointer lies only what earlier calls left. A thread's own variables lie above its stack. */
static void offer_thread(struct cw_search *search, const struct cw_os_thread *saved, stacks *seen)
{
	enum { RED_ZONE = 128 };
	const struct cw_dump *dump = search->runtime->dump;
	const struct cw_processor *processor = cw_processor_of(dump);
	uint32_t claim =
		cw_add_claim(search, (struct cw_claim){CW_OFFHEAP_THREAD, .held_by = thread_words(search, saved),
						       .small_held_by = "stacks and registers"});

	uint64_t sp = 0;
	for (size_t i = 0; claim && i < saved->registers_size / dump->word_size; i++) {
		uint64_t word = cw_load(saved->registers + i * dump->word_size, dump->word_size, dump->swapped);
		cw_offer_word(search, claim, word, 0, false);
		if (processor && i == processor->registers[processor->sp].in_note)
			sp = word;
	}

	const struct cw_segment *segment = cw_dump_segment_at(dump, sp);
	uint64_t high = segment ? segment->high : 0;
	if (!segment || is_of_malloc(search, sp, &high))
		return;

	/* The kernel may have merged the stack with what follows it. */
	enum cw_memory_use use = cw_use_at(search->runtime, cw_areas(search->runtime), sp, &high);
	if (use != CW_MEMORY_STACKS && use != CW_MEMORY_OTHER)
		return;
	cw_offer_memory(search, claim, sp - CW_MIN(RED_ZONE, sp - segment->low), high, false);
	CW_PUSH(seen, (struct stack){segment->low, high});
}

static bool is_of_vm(enum cw_memory_use use)
{
	return use == CW_MEMORY_CLASSES || use == CW_MEMORY_CODE || use == CW_MEMORY_COLLECTOR;
}

/* Without `seen`, offers the VM's areas. With it, all that is left of the memory that the process could write. */
static void offer_segments(struct cw_search *search, uint32_t claim, const stacks *seen)
{
	struct cw_runtime *runtime = search->runtime;
	for (size_t i = 0; i < runtime->dump->segment_count; i++) {
		const struct cw_segment *segment = &runtime->dump->segments[i];
		uint64_t high = segment->permissions & CW_WRITE ? segment->low + segment->saved : 0;

		for (uint64_t low = segment->low, until; low < high; low = until) {
			until = high;
			if (is_of_malloc(search, low, &until))
				continue;

			size_t above = seen ? CW_FIRST_ABOVE(seen->items, seen->count, low, low) : 0;
			if (above && seen->items[above - 1].high > low) {
				until = CW_MIN(until, seen->items[above - 1].high);
				continue;
			}

			enum cw_memory_use use = cw_use_at(runtime, cw_areas(runtime), low, &until);
			bool is_left = use == CW_MEMORY_OTHER || use == CW_MEMORY_STACKS;
			if (seen ? is_left : is_of_vm(use))
				cw_offer_memory(search, claim, low, until, seen);
			until = CW_MAX(until, low + 1);
		}
	}
}

void cw_claim_from_roots(struct cw_search *search)
{
	const struct cw_dump *dump = search->runtime->dump;
	if (!search->index->count)
		return;

	cw_job_stage(search->job, "following native pointers", search->index->count);
	if (search->vm)
		offer_segments(search, search->vm, NULL);
	offer_modules(search);
	cw_follow_pointers(search);

	/* A stack has stale words even in its live frames, so it gets only what no variable leads to. */
	CW_SCOPED_MEMORY stacks seen = {0};
	for (size_t i = 0; i < dump->thread_count; i++)
		offer_thread(search, &dump->threads[i], &seen);
	cw_follow_pointers(search);

	CW_SORT_BY_FIRST(&seen);
	offer_segments(search,
		       cw_add_claim(search, (struct cw_claim){CW_OFFHEAP_OTHER_MEMORY, .held_by = "anonymous memory"}),
		       &seen);
	cw_follow_doubtful_pointers(search);
}

/* Hands each of the model's questions to the part of the VM that answers it. A process with no JVM lacks most parts. */
#include "vm/source.h"

#include "vm/frames.h"
#include "vm/heap_ops.h"
#include "vm/processor.h"
#include "vm/roots.h"

static struct cw_runtime *runtime_of(const struct cw_model *model)
{
	return model->state;
}

static const struct cw_runtime_ops *ops_of(const struct cw_model *model)
{
	return runtime_of(model)->ops;
}

static bool list_facts(struct cw_model *model, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		       struct cw_error *error)
{
	return ops_of(model)->facts(runtime_of(model), list, facts, job, error);
}

static bool say_lack(struct cw_model *model, const char *subject, struct cw_error *error)
{
	return cw_runtime_lacks(runtime_of(model), subject, error);
}

static void load_classes(struct cw_model *model, struct cw_classes *classes)
{
	if (ops_of(model)->classes)
		ops_of(model)->classes->load(runtime_of(model), classes);
}

static void add_fields(struct cw_model *model, const struct cw_class *class, struct cw_layout_builder *builder)
{
	ops_of(model)->classes->fields(runtime_of(model), class, builder);
}

static uint64_t mirrored_class(struct cw_model *model, uint64_t class_object, struct cw_fault *fault)
{
	return ops_of(model)->classes ? ops_of(model)->classes->mirrored(runtime_of(model), class_object, fault) : 0;
}

static void list_interfaces(struct cw_model *model, const struct cw_class *class, cw_addresses *found,
			    struct cw_damage_log *damage)
{
	ops_of(model)->classes->interfaces(runtime_of(model), class, found, damage);
}

/* The inventory is the census, less what it knows of memory. */
static bool take_inventory(struct cw_model *model, struct cw_inventory *inventory, struct cw_job *job,
			   struct cw_error *error)
{
	const struct cw_census *census = cw_census(runtime_of(model), job, error);
	if (!census)
		return false;

	inventory->index = census;
	inventory->total = census->total;
	inventory->by_class = census->by_class;
	inventory->in_use = census->in_use;
	inventory->filler_bytes = census->filler_bytes;
	inventory->filler_lookalike = census->heap->filler_lookalike;
	inventory->collection = census->heap->collection;
	inventory->unreliable = census->heap->unreliable;
	inventory->remark = census->remark;
	cw_damage_merge(&inventory->damage, &census->damage);

	for (size_t i = 0; i < census->chunk_count; i++) {
		const struct cw_census_chunk *chunk = &census->chunks[i];
		CW_PUSH(&inventory->chunks, (struct cw_chunk){.first = chunk->ordinal,
							      .count = chunk->count,
							      .low = chunk->low,
							      .high = chunk->high});
	}
	return true;
}

static void walk_chunk(const struct cw_inventory *inventory, size_t chunk, cw_object_batch *visit, void *context)
{
	const struct cw_census *census = inventory->index;
	cw_census_walk(census, &census->chunks[chunk], visit, context);
}

static bool object_holding(const struct cw_inventory *inventory, uint64_t addr, struct cw_object *object)
{
	return cw_census_object_holding(inventory->index, addr, object);
}

static void visit_roots(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage)
{
	ops_of(model)->roots->roots(runtime_of(model), visitor, damage);
}

static void class_edges(struct cw_model *model, const struct cw_class *class, const struct cw_edge_visitor *visitor,
			struct cw_damage_log *damage)
{
	ops_of(model)->roots->class_edges(runtime_of(model), class, visitor, damage);
}

static void loader_edges(struct cw_model *model, const struct cw_loader *loader, const struct cw_edge_visitor *visitor,
			 struct cw_damage_log *damage)
{
	ops_of(model)->roots->loader_edges(runtime_of(model), loader, visitor, damage);
}

static bool carries_frames(struct cw_model *model, const struct cw_class *class)
{
	return ops_of(model)->roots->carries_frames(runtime_of(model), class);
}

static void frame_edges(struct cw_model *model, const struct cw_object *object, const struct cw_edge_visitor *visitor,
			struct cw_damage_log *damage)
{
	ops_of(model)->roots->frame_edges(runtime_of(model), object, visitor, damage);
}

static uint64_t current_copy(struct cw_model *model, uint64_t object)
{
	return cw_decode_reference(&runtime_of(model)->encoding, object, sizeof object);
}

static void load_threads(struct cw_model *model, struct cw_threads *threads)
{
	ops_of(model)->threads->load(runtime_of(model), threads);
}

static bool can_miss_threads(struct cw_model *model)
{
	return ops_of(model)->threads->load_unlisted;
}

static bool load_unlisted(struct cw_model *model, struct cw_threads *threads, struct cw_job *job,
			  struct cw_error *error)
{
	return ops_of(model)->threads->load_unlisted(runtime_of(model), threads, job, error);
}

static void walk_stack(struct cw_model *model, const struct cw_thread *thread, struct cw_stack *stack)
{
	cw_vm_thread_stack(runtime_of(model), thread, stack);
}

static void list_locks(struct cw_model *model, struct cw_locks *locks)
{
	if (ops_of(model)->threads->locks)
		ops_of(model)->threads->locks(runtime_of(model), locks);
}

static void find_cause(struct cw_model *model, struct cw_cause *cause)
{
	ops_of(model)->threads->cause(runtime_of(model), cause);
	cw_cause_make_exact(runtime_of(model)->dump, cause);
}

static void add_traced_frames(struct cw_model *model, const struct cw_trace_entry *entry, struct cw_stack *stack)
{
	ops_of(model)->threads->traced_frames(runtime_of(model), entry, stack);
	cw_stack_add_lines(runtime_of(model), stack);
}

static bool read_outside(struct cw_model *model, uint64_t addr, void *out, size_t size, struct cw_fault *fault)
{
	return cw_read(runtime_of(model)->dump, addr, out, size, fault);
}

const struct cw_source cw_vm_source = {
	.facts = list_facts,
	.lacks = say_lack,
	.classes = {.load = load_classes,
		    .fields = add_fields,
		    .mirrored = mirrored_class,
		    .interfaces = list_interfaces},
	.objects = {.object_at = cw_vm_object_at,
		    .read_fields = cw_vm_read_fields,
		    .length_of = cw_vm_length_of,
		    .read_elements = cw_vm_read_elements,
		    .field_slot = cw_vm_field_slot,
		    .element_slot = cw_vm_element_slot,
		    .read_outside = read_outside},
	.inventory = {.take = take_inventory,
		      .walk = walk_chunk,
		      .object_holding = object_holding,
		      .walk_ahead = cw_vm_walk_ahead},
	.edges = {.roots = visit_roots,
		  .of_class = class_edges,
		  .of_loader = loader_edges,
		  .has_inner = carries_frames,
		  .inner = frame_edges,
		  .current = current_copy,
		  .read_targets = cw_vm_read_targets},
	.threads = {.load = load_threads,
		    .can_miss_some = can_miss_threads,
		    .load_unlisted = load_unlisted,
		    .stack = walk_stack,
		    .locks = list_locks,
		    .cause = find_cause,
		    .traced_frames = add_traced_frames},
};

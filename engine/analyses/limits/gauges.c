#include "analyses/limits/gauges.h"

#include "analyses/values/keys.h"
#include "base/scope.h"

/* A static long, or the value of a static AtomicLong. 0 if it is absent, null, negative or unreadable. */
static uint64_t static_number(struct cw_model *model, const struct cw_class *class, const char *name)
{
	const struct cw_java_field *field = cw_class_static(model, class, name);
	uint64_t value = field ? cw_field_value(model, 0, field, CW_IGNORE_FAULT) : 0;
	if (value && cw_is_reference(field->signature[0]))
		value = cw_object_get(model, value, "value", CW_IGNORE_FAULT);
	return (int64_t)value > 0 ? value : 0;
}

/* The limit applies to the buffers' capacities, without what aligns them (tryReserveMemory in java/nio/Bits.java). */
static struct cw_gauge read_direct(struct cw_model *model)
{
	const struct cw_class *bits = cw_class_named(model, "java.nio.Bits");
	return (struct cw_gauge){
		.used = static_number(model, bits, "TOTAL_CAPACITY|totalCapacity"),
		.limit = static_number(model, bits, "MAX_MEMORY|maxMemory"),
	};
}

/* Libraries bring their own copies of Netty, under a prefix. */
static struct cw_gauge read_netty(struct cw_model *model)
{
	const struct cw_classes *classes = cw_classes(model);
	struct cw_gauge fullest = {0};
	for (size_t i = 0; i < classes->count; i++) {
		const struct cw_class *class = classes->list[i];
		if (class->loader->role == CW_LOADER_BOOTSTRAP ||
		    !cw_ends_with(class->name, ".util.internal.PlatformDependent"))
			continue;

		struct cw_gauge gauge = {static_number(model, class, "DIRECT_MEMORY_COUNTER"),
					 static_number(model, class, "DIRECT_MEMORY_LIMIT")};
		if (gauge.limit &&
		    (double)gauge.used * (double)fullest.limit >= (double)fullest.used * (double)gauge.limit)
			fullest = gauge;
	}
	return fullest;
}

/*
 * Unless an option sets it, the limit on direct memory is Runtime.maxMemory(), which is how a heap dump comes to hold
 * that. The option is then -1, or in later releases absent (saveProperties in jdk/internal/misc/VM.java).
 */
static uint64_t heap_limit_in_library(struct cw_model *model)
{
	bool is_modular = cw_class_named(model, "jdk.internal.misc.VM");
	const char *vm = is_modular ? "jdk.internal.misc.VM" : "sun.misc.VM";
	struct cw_fault fault = {0};
	CW_SCOPED(cw_collection_close) struct cw_collection saved;
	if (!cw_collection_open(model, cw_static_get(model, vm, "savedProps", &fault), &saved))
		return 0;

	struct cw_item found[2];
	CW_SCOPED(cw_text_deinit) struct cw_text option = {0};
	if (cw_map_find(&saved, &(struct cw_wanted_key){.text = "sun.nio.MaxDirectMemorySize"}, found, NULL, &fault))
		cw_string_read(model, found[0].value, sizeof "-1", &option, &fault);

	bool is_default = option.length ? strcmp(option.bytes, "-1") == 0 : is_modular;
	return is_default && !cw_failed(&fault) ? static_number(model, cw_class_named(model, vm), "directMemory") : 0;
}

struct cw_gauges cw_read_gauges(struct cw_runtime *runtime)
{
	struct cw_model *model = runtime->model;
	struct cw_gauges gauges = {.vm = cw_runtime_limits(runtime)};
	if (!cw_model_has_values(model))
		return gauges;

	gauges.direct = read_direct(model);
	gauges.netty = read_netty(model);
	if (!cw_model_is_memory(model))
		gauges.vm.heap = heap_limit_in_library(model);
	return gauges;
}

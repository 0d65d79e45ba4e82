/* What the VM says of itself. */
#include <inttypes.h>

#include "base/limits.h"
#include "hotspot/cds.h"
#include "model/collections.h"
#include "native/native.h"

uint64_t cw_hs_counter(const struct cw_hs *hs, const char *name, struct cw_fault *fault)
{
	enum { MOST_COUNTERS = 10000 };
	struct cw_ptr prologue = cw_ptr_load(cw_ptr_static(hs->types, "PerfMemory", "_prologue"));
	struct cw_ptr entry =
		cw_hs_ptr(hs, "PerfDataEntry", prologue.addr + cw_ptr_get(prologue, "entry_offset", fault));
	for (uint64_t left = cw_ptr_count(prologue, "num_entries", MOST_COUNTERS, fault); left && !cw_failed(fault);
	     left--) {
		const uint8_t *own = cw_read_in_place(hs->dump, entry.addr + cw_ptr_get(entry, "name_offset", fault),
						      strlen(name) + 1, fault);
		if (own && memcmp(own, name, strlen(name) + 1) == 0)
			return cw_read_uint(hs->dump, entry.addr + cw_ptr_get(entry, "data_offset", fault), 8, fault);
		entry = cw_ptr_add_bytes(entry, (int64_t)cw_ptr_get(entry, "entry_length", fault));
	}
	return cw_fail(fault, CW_FAULT_NO_FIELD, prologue.addr, name);
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct cw_fact *)a)->key, ((const struct cw_fact *)b)->key);
}

static void add_properties(struct cw_runtime *runtime, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	struct cw_collection properties;
	struct cw_item item;
	uint64_t addr = cw_static_get(runtime->model, "java.lang.System", "props", &fault);
	if (!cw_collection_open(runtime->model, addr, &properties))
		cw_fail(&fault, CW_FAULT_CORRUPT, addr, "no Properties object");
	cw_fail_like(&fault, &properties.fault);
	for (uint64_t i = 0; i < properties.size && cw_collection_get(&properties, i, &item, &fault); i++) {
		struct cw_fault own = {0};
		const char *key = cw_string_copy(runtime->model, item.key, &facts->arena, &own);
		const struct cw_class *class = cw_object_class(runtime->model, item.value);
		const char *value = class && strcmp(class->name, "java.lang.String") != 0
					    ? class->name
					    : cw_string_copy(runtime->model, item.value, &facts->arena, &own);
		cw_facts_add(facts, key ? key : "?", &own, "%s", cw_or_empty(value))->addr = item.value;
	}
	cw_sort(facts->list.items, facts->list.count, sizeof *facts->list.items, by_key);
	cw_damage_note(&facts->damage, "system properties", &fault);
	cw_collection_close(&properties);
}

static const char *static_text(const struct cw_hs *hs, const char *type, const char *member, struct cw_facts *facts,
			       struct cw_fault *fault)
{
	uint64_t addr = cw_hs_static(hs, type, member, fault);
	return addr ? cw_or_empty(cw_read_string(hs->dump, addr, CW_LIMIT_NAME_BYTES, &facts->arena, fault)) : "";
}

static void add_command_line(const struct cw_hs *hs, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	struct cw_text line = {0};
	uint64_t arguments = cw_hs_static(hs, "Arguments", "_jvm_args_array", &fault),
		 count = cw_hs_static(hs, "Arguments", "_num_jvm_args", &fault);
	for (uint64_t i = 0; i < CW_MIN(count, CW_LIMIT_NAME_BYTES) && !cw_failed(&fault); i++)
		cw_text_printf(
			&line, " %s",
			cw_or_empty(cw_read_string(hs->dump, cw_read_word(hs->dump, arguments + i * hs->word, &fault),
						   CW_LIMIT_NAME_BYTES, &facts->arena, &fault)));
	const char *command = static_text(hs, "Arguments", "_java_command", facts, &fault);
	cw_facts_add(facts, "command_line", &fault, "java%s %s", cw_text_string(&line), command);
	cw_text_deinit(&line);
}

static void add_summary(const struct cw_hs *hs, struct cw_facts *facts)
{
	static const char *const collectors[] = {
		"Serial", "Parallel", "CMS", "G1", "Shenandoah", "ZGC", "ZGC (single generation)", "Epsilon"};
	struct cw_runtime *runtime = hs->runtime;
	struct cw_fault fault = {0};
	const char *release = static_text(hs, "Abstract_VM_Version", "_s_vm_release", facts, &fault);
	const char *holder =
		cw_class_named(runtime->model, "sun.misc.Version") ? "sun.misc.Version" : "java.lang.VersionProps";
	const char *version = cw_string_copy(
		runtime->model, cw_static_get(runtime->model, holder, "VERSION_NUMBER|java_version", CW_IGNORE_FAULT),
		&facts->arena, CW_IGNORE_FAULT);
	cw_facts_add(facts, "java_version", version ? NULL : &fault, "%s", version ? version : release);
	cw_facts_add(facts, "vm_version", &fault, "%s", release);
	cw_facts_add(facts, "gc", NULL, "%s", collectors[hs->collector]);
	cw_facts_add_encoding(facts, hs->runtime);
	cw_facts_add(facts, "pid", NULL, "%" PRIu64, hs->dump->pid);
	add_command_line(hs, facts);
}

bool cw_hs_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		 struct cw_error *error)
{
	(void)job;
	switch (list) {
	case CW_FACTS_VM:
		add_summary(runtime->vm, facts);
		return true;
	case CW_FACTS_FLAGS:
		cw_hs_list_flags(runtime->vm, facts);
		return true;
	case CW_FACTS_PROPERTIES:
		add_properties(runtime, facts);
		return true;
	case CW_FACTS_ENVIRONMENT:
		return cw_process_environment(runtime->dump, facts, error);
	default:
		return cw_hs_list_archive(runtime->vm, facts, error);
	}
}

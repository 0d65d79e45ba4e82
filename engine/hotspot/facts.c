/* What the VM says of itself. */
#include <inttypes.h>

#include "base/limits.h"
#include "hotspot/cds.h"
#include "model/properties.h"
#include "native/native.h"

/* Never NULL. */
static const char *text_at(const struct cw_hs *hs, uint64_t addr, struct cw_arena *arena, struct cw_fault *fault)
{
	return cw_or_empty(cw_read_string(hs->dump, addr, CW_LIMIT_NAME_BYTES, arena, fault));
}

static const char *static_text(const struct cw_hs *hs, const char *type, const char *member, struct cw_arena *arena,
			       struct cw_fault *fault)
{
	uint64_t addr = cw_hs_static(hs, type, member, fault);
	return addr ? text_at(hs, addr, arena, fault) : "";
}

/* The VM keeps its options apart from the main class and its arguments (runtime/arguments.hpp). */
static void add_command_line(const struct cw_hs *hs, struct cw_facts *facts)
{
	CW_SCOPED(cw_text_deinit) struct cw_text options = {0};
	struct cw_fault fault = {0};
	uint64_t array = cw_hs_static(hs, "Arguments", "_jvm_args_array", &fault);
	uint64_t count = cw_hs_static(hs, "Arguments", "_num_jvm_args", &fault);

	for (uint64_t i = 0; i < CW_MIN(count, CW_LIMIT_NAME_BYTES) && !cw_failed(&fault); i++) {
		uint64_t option = cw_read_word(hs->dump, array + i * hs->word, &fault);
		cw_text_printf(&options, " %s", text_at(hs, option, &facts->arena, &fault));
	}

	const char *command = static_text(hs, "Arguments", "_java_command", &facts->arena, &fault);
	cw_facts_add(facts, "command_line", &fault, "java%s %s", cw_text_string(&options), command);
}

/* As the class library has it, since JDK 8's VM has numbers of its own. NULL if it cannot be read. */
static const char *java_version_of(struct cw_model *model, struct cw_arena *arena)
{
	const char *holder = cw_class_named(model, "sun.misc.Version") ? "sun.misc.Version" : "java.lang.VersionProps";
	uint64_t version = cw_static_get(model, holder, "VERSION_NUMBER|java_version", CW_IGNORE_FAULT);

	return cw_string_copy(model, version, arena, CW_IGNORE_FAULT);
}

static void add_summary(const struct cw_hs *hs, struct cw_facts *facts)
{
	static const char *const collectors[] = {
		[CW_HS_SERIAL] = "Serial",
		[CW_HS_PARALLEL] = "Parallel",
		[CW_HS_CMS] = "CMS",
		[CW_HS_G1] = "G1",
		[CW_HS_SHENANDOAH] = "Shenandoah",
		[CW_HS_Z] = "ZGC",
		[CW_HS_OLD_Z] = "ZGC (single generation)",
		[CW_HS_EPSILON] = "Epsilon",
	};
	struct cw_fault fault = {0};
	const char *vm_version = static_text(hs, "Abstract_VM_Version", "_s_vm_release", &facts->arena, &fault);
	const char *java_version = java_version_of(hs->runtime->model, &facts->arena);

	if (java_version)
		cw_facts_add(facts, "java_version", NULL, "%s", java_version);
	else
		cw_facts_add(facts, "java_version", &fault, "%s", vm_version);
	cw_facts_add(facts, "vm_version", &fault, "%s", vm_version);
	cw_facts_add(facts, "gc", NULL, "%s", collectors[hs->collector]);
	cw_facts_add_encoding(facts, hs->runtime);
	cw_facts_add(facts, "pid", NULL, "%" PRIu64, hs->dump->pid);
	add_command_line(hs, facts);
	cw_process_name_launcher(hs->dump, facts);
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
		cw_add_system_properties(runtime->model, facts);
		return true;
	case CW_FACTS_ENVIRONMENT:
		return cw_process_environment(runtime->dump, facts, error);
	default:
		return cw_hs_list_archive(runtime->vm, facts, error);
	}
}

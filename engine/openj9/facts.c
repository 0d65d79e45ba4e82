/* What the VM says of itself: versions, options, properties and environment. */
#include <inttypes.h>

#include "base/limits.h"
#include "openj9/openj9.h"

static void add_properties(const struct cw_j9 *j9, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	struct cw_ptr pool = cw_ptr_follow(j9->vm, "systemProperties");
	cw_addresses entries = {0};
	cw_j9_pool_each(pool, cw_j9_collect, &entries, &facts->damage);
	CW_EACH (entry, &entries) {
		struct cw_ptr property = cw_j9_ptr(j9, "J9VMSystemProperty", *entry);
		fault = (struct cw_fault){0};
		const char *name = cw_ptr_get_string(property, "name", &facts->arena, &fault);
		const char *value = cw_ptr_get_string(property, "value", &facts->arena, &fault);
		struct cw_fact *fact = cw_facts_add(facts, name ? name : "?", &fault, "%s", cw_or_empty(value));
		fact->addr = *entry;
		fact->type = property.type;
	}
	CW_VECTOR_DEINIT(&entries);
}

static void add_options(const struct cw_j9 *j9, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	struct cw_ptr arguments = cw_ptr_follow(j9->vm, "vmArgsArray->actualVMArgs"),
		      options = cw_ptr_follow(arguments, "options");
	uint64_t count = CW_MIN(cw_ptr_get(arguments, "nOptions", &fault), CW_LIMIT_NAME_BYTES);
	for (uint64_t i = 0; i < count && !cw_failed(&fault); i++) {
		char *option =
			cw_ptr_get_string(cw_ptr_add(options, (int64_t)i), "optionString", &facts->arena, &fault);
		const char *name = option ? strsep(&option, "=") : NULL;
		if (name)
			cw_facts_add(facts, name, NULL, "%s", cw_or_empty(option));
	}
	cw_damage_note(&facts->damage, "VM options", &fault);
}

static void add_found(struct cw_facts *facts, const char *key, const struct cw_facts *source, const char *name)
{
	const char *value = cw_facts_value(source, name);
	if (value)
		cw_facts_add(facts, key, NULL, "%s", value);
	else if (source->damage.reports.count)
		cw_facts_add(facts, key, &source->damage.reports.items->fault, "%s", "");
}

static void add_command_line(const struct cw_j9 *j9, struct cw_facts *facts, const struct cw_facts *properties)
{
	struct cw_facts options = {0};
	add_options(j9, &options);
	struct cw_text line = {0};
	/* The launcher's own options come first; the user's start after the class path. */
	bool is_users = false;
	cw_text_add(&line, "java");
	CW_EACH (option, &options.list) {
		if (is_users && option->key[0] == '-' && !cw_starts_with(option->key, "-Dsun.java.") &&
		    !cw_starts_with(option->key, "-Djava.class.path"))
			cw_text_printf(&line, " %s%s%s", option->key, *option->value ? "=" : "", option->value);
		is_users = is_users || strcmp(option->key, "-Djava.class.path") == 0 ||
			   strcmp(option->key, "-Duser.dir") == 0;
	}
	cw_facts_add(facts, "command_line", options.damage.count ? &options.damage.reports.items->fault : NULL, "%s %s",
		     cw_text_string(&line), cw_or_empty(cw_facts_value(properties, "sun.java.command")));
	cw_text_deinit(&line);
	cw_facts_deinit(&options);
}

static const char *policy_name(const struct cw_j9 *j9, uint64_t policy)
{
	static const char *const policies[][2] = {
		{"J9_GC_POLICY_OPTTHRUPUT", "optthruput"}, {"J9_GC_POLICY_OPTAVGPAUSE", "optavgpause"},
		{"J9_GC_POLICY_GENCON", "gencon"},	   {"J9_GC_POLICY_BALANCED", "balanced"},
		{"J9_GC_POLICY_METRONOME", "metronome"},   {"J9_GC_POLICY_NOGC", "nogc"}};
	for (size_t i = 0; i < CW_COUNT(policies); i++)
		if (policy && policy == cw_j9_flag(j9, policies[i][0]))
			return policies[i][1];
	return "unknown";
}

static void add_summary(const struct cw_j9 *j9, struct cw_facts *facts)
{
	struct cw_facts properties = {0};
	struct cw_fault fault = {0};
	add_properties(j9, &properties);
	const char *version = cw_string_copy(
		j9->runtime->model,
		cw_static_get(j9->runtime->model, "java.lang.VersionProps", "VERSION_NUMBER|java_version", &fault),
		&facts->arena, &fault);
	if (version)
		cw_facts_add(facts, "java_version", NULL, "%s", version);
	else
		add_found(facts, "java_version", &properties,
			  cw_facts_value(&properties, "java.version") ? "java.version" : "java.specification.version");
	add_found(facts, "vm_version", &properties, "java.vm.version");

	fault = (struct cw_fault){0};
	uint64_t policy = cw_ptr_get(j9->vm, "omrVM->gcPolicy", &fault);
	cw_facts_add(facts, "gc", &fault, "%s", policy_name(j9, policy));
	cw_facts_add_encoding(facts, j9->runtime);
	fault = (struct cw_fault){0};
	uint64_t pid = cw_ptr_get(j9->ras, "pid", &fault);
	cw_facts_add(facts, "pid", &fault, "%" PRIu64, pid);
	add_command_line(j9, facts, &properties);
	add_found(facts, "java_home", &properties, "java.home");
	cw_facts_deinit(&properties);
}

bool cw_j9_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		 struct cw_error *error)
{
	(void)job;
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	switch (list) {
	case CW_FACTS_VM:
		add_summary(j9, facts);
		return true;
	case CW_FACTS_FLAGS:
		add_options(j9, facts);
		return true;
	case CW_FACTS_PROPERTIES:
		add_properties(j9, facts);
		return true;
	case CW_FACTS_ENVIRONMENT:
		cw_facts_add_environment(facts, j9->dump,
					 cw_read_word(j9->dump, cw_ptr_get(j9->ras, "environment", &fault), &fault));
		return !cw_failed(&fault) || cw_error_from_fault(error, "the environment", &fault);
	default:
		return cw_runtime_lacks(runtime, "CDS archive", error);
	}
}

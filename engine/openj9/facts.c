/* What the VM says of itself: versions, options, properties and environment. */
#include <inttypes.h>

#include "base/limits.h"
#include "native/native.h"
#include "openj9/threads/ports.h"

struct property_reader {
	const struct cw_j9 *j9;
	struct cw_facts *facts;
};

static void add_property(void *context, uint64_t addr)
{
	const struct property_reader *reader = context;
	struct cw_facts *facts = reader->facts;
	struct cw_fault fault = {0};
	struct cw_ptr property = cw_j9_ptr(reader->j9, "J9VMSystemProperty", addr);
	const char *name = cw_ptr_get_string(property, "name", &facts->arena, &fault);
	const char *value = cw_ptr_get_string(property, "value", &facts->arena, &fault);

	struct cw_fact *fact = cw_facts_add(facts, name ? name : "?", &fault, "%s", cw_or_empty(value));
	fact->addr = addr;
	fact->type = property.type;
}

static void add_properties(const struct cw_j9 *j9, struct cw_facts *facts)
{
	struct property_reader reader = {.j9 = j9, .facts = facts};
	cw_j9_pool_each(cw_ptr_follow(j9->vm, "systemProperties"), add_property, &reader, &facts->damage);
}

/* As the JavaVMInitArgs of JNI, with what the VM added from its option files and the environment. */
static void add_options(const struct cw_j9 *j9, struct cw_facts *facts)
{
	struct cw_fault fault = {0};
	struct cw_ptr arguments = cw_ptr_follow(j9->vm, "vmArgsArray->actualVMArgs");
	struct cw_ptr options = cw_ptr_follow(arguments, "options");
	uint64_t count = cw_ptr_get(arguments, "nOptions", &fault);

	for (uint64_t i = 0; i < CW_MIN(count, CW_LIMIT_NAME_BYTES) && !cw_failed(&fault); i++) {
		char *rest = cw_ptr_get_string(cw_ptr_add(options, (int64_t)i), "optionString", &facts->arena, &fault);
		if (!rest)
			continue;
		const char *name = strsep(&rest, "=");
		cw_facts_add(facts, name, NULL, "%s", cw_or_empty(rest));
	}
	cw_damage_note(&facts->damage, "VM options", &fault);
}

/* NULL if the list is whole. */
static const struct cw_fault *first_fault(const struct cw_facts *facts)
{
	return facts->damage.reports.count ? &facts->damage.reports.items->fault : NULL;
}

/* A property that is not there is left out, unless damage may have hidden it. */
static void add_from_property(struct cw_facts *facts, const char *key, const struct cw_facts *properties,
			      const char *name)
{
	const char *value = cw_facts_value(properties, name);
	if (value)
		cw_facts_add(facts, key, NULL, "%s", value);
	else if (first_fault(properties))
		cw_facts_add(facts, key, first_fault(properties), "%s", "");
}

/* The class library knows it best: from Java 9 in VersionProps, and before that in sun.misc.Version. */
static void add_java_version(const struct cw_j9 *j9, struct cw_facts *facts, const struct cw_facts *properties)
{
	static const char *const classes[] = {"java.lang.VersionProps", "sun.misc.Version"};
	for (size_t i = 0; i < CW_COUNT(classes); i++) {
		struct cw_fault fault = {0};
		uint64_t string = cw_static_get(j9->runtime->model, classes[i], "VERSION_NUMBER|java_version", &fault);
		const char *version = cw_string_copy(j9->runtime->model, string, &facts->arena, &fault);
		if (version) {
			cw_facts_add(facts, "java_version", NULL, "%s", version);
			return;
		}
	}

	const char *name = cw_facts_value(properties, "java.version") ? "java.version" : "java.specification.version";
	add_from_property(facts, "java_version", properties, name);
}

static const char *policy_name(const struct cw_j9 *j9, struct cw_fault *fault)
{
	static const struct {
		const char *constant, *name;
	} policies[] = {
		{"J9_GC_POLICY_OPTTHRUPUT", "optthruput"}, {"J9_GC_POLICY_OPTAVGPAUSE", "optavgpause"},
		{"J9_GC_POLICY_GENCON", "gencon"},	   {"J9_GC_POLICY_BALANCED", "balanced"},
		{"J9_GC_POLICY_METRONOME", "metronome"},   {"J9_GC_POLICY_NOGC", "nogc"},
	};
	uint64_t policy = cw_ptr_get(j9->vm, "omrVM->gcPolicy", fault);

	/* A missing constant matters only if none of the others is the one. */
	struct cw_fault missing = {0};
	for (size_t i = 0; policy && i < CW_COUNT(policies); i++)
		if (policy == cw_types_constant(j9->types, policies[i].constant, &missing))
			return policies[i].name;
	cw_fail_like(fault, &missing);
	return "unknown";
}

static bool is_from_launcher(const char *option)
{
	return option[0] != '-' || cw_starts_with(option, "-Dsun.java.") || cw_starts_with(option, "-Djava.class.path");
}

static void add_command_line(const struct cw_j9 *j9, struct cw_facts *facts, const struct cw_facts *properties)
{
	struct cw_facts options = {0};
	add_options(j9, &options);

	/* The VM's own options come first, and end with the working directory or the class path. */
	struct cw_text line = {0};
	bool is_past_defaults = false;
	CW_EACH (option, &options.list) {
		if (is_past_defaults && !is_from_launcher(option->key))
			cw_text_printf(&line, " %s%s%s", option->key, *option->value ? "=" : "", option->value);
		if (strcmp(option->key, "-Djava.class.path") == 0 || strcmp(option->key, "-Duser.dir") == 0)
			is_past_defaults = true;
	}

	const char *program = cw_or_empty(cw_facts_value(properties, "sun.java.command"));
	cw_facts_add(facts, "command_line", first_fault(&options), "java%s %s", cw_text_string(&line), program);
	cw_text_deinit(&line);
	cw_facts_deinit(&options);
}

static void add_caveat(const struct cw_j9 *j9, struct cw_facts *facts)
{
	const struct cw_j9_port *port = cw_j9_port_of(j9->dump);

	if (!port)
		cw_facts_add(facts, "caveat", NULL, "OpenJ9's compiled frames cannot be walked on this processor");
	else if (!port->is_tested)
		cw_facts_add(facts, "caveat", NULL,
			     "untested: OpenJ9 on this processor is read by rules from its source, which no real core "
			     "has confirmed");
}

static void add_summary(const struct cw_j9 *j9, struct cw_facts *facts)
{
	struct cw_facts properties = {0};
	add_properties(j9, &properties);
	add_java_version(j9, facts, &properties);
	add_from_property(facts, "vm_version", &properties, "java.vm.version");

	struct cw_fault policy_fault = {0};
	const char *policy = policy_name(j9, &policy_fault);
	cw_facts_add(facts, "gc", &policy_fault, "%s", policy);
	cw_facts_add_encoding(facts, j9->runtime);

	struct cw_fault pid_fault = {0};
	uint64_t pid = cw_ptr_get(j9->ras, "pid", &pid_fault);
	cw_facts_add(facts, "pid", &pid_fault, "%" PRIu64, pid);

	add_command_line(j9, facts, &properties);
	cw_process_name_launcher(j9->dump, facts);
	add_from_property(facts, "java_home", &properties, "java.home");
	add_caveat(j9, facts);
	cw_facts_deinit(&properties);
}

/* J9RAS has the address of the C library's `environ`. */
static bool add_environment(const struct cw_j9 *j9, struct cw_facts *facts, struct cw_error *error)
{
	struct cw_fault fault = {0};
	uint64_t variable = cw_ptr_get(j9->ras, "environment", &fault);
	cw_facts_add_environment(facts, j9->dump, cw_read_word(j9->dump, variable, &fault));
	return !cw_failed(&fault) || cw_error_from_fault(error, "the environment", &fault);
}

bool cw_j9_facts(struct cw_runtime *runtime, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		 struct cw_error *error)
{
	(void)job;
	const struct cw_j9 *j9 = runtime->vm;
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
		return add_environment(j9, facts, error);
	default:
		return cw_runtime_lacks(runtime, "CDS archive", error);
	}
}

/*
 * A new JDK renames things, and no answer may change in silence for that. This spoils, one at a time, the names of a
 * core's vmStructs that occur in our source: each answer must stay as it is or be no longer complete, and one must name
 * it.
 *
 * A few names are tried by default. RENAMING=all tries each, RENAMING=NAME one, and RENAMING_CORE="25 Z idle" another
 * core.
 */

#include "base/scope.h"
#include "native/modules.h"
#include "support/patient.h"
#include "support/support.h"
#include "vm/heap.h"

/* Not `types`, `ramclass` and the like, which show the type data itself. */
static const char *const commands[] = {
	"summary --full",
	"threads --all",
	"stack",
	"slots hot",
	"slots sleeper",
	"locks",
	"classes",
	"loaders",
	"object Zoo.samples",
	"object Zoo.animals[1]",
	"regions",
	"histogram --retained",
	"roots",
	"methods java.lang.Thread",
	"bytecode Zoo.main",
	"flags",
	"cds",
	"memory",
};

struct answer {
	enum cw_status status;
	char *table, *complaints;
};

static void answer_deinit(struct answer *answer)
{
	free(answer->table);
	free(answer->complaints);
}

static struct answer answer_to(struct cw_session *session, const char *command)
{
	struct answer answer = {0};
	struct cw_error error;
	size_t table_size, complaints_size;
	FILE *table = open_memstream(&answer.table, &table_size);
	FILE *complaints = open_memstream(&answer.complaints, &complaints_size);

	struct cw_page *page = cw_run(session, command, &error);
	if (page) {
		cw_page_print(page, CW_FORMAT_TSV, table);
		for (size_t i = 0; cw_page_warning(page, i); i++)
			fprintf(complaints, "%s; ", cw_page_warning(page, i));
	} else {
		fputs(error.message, complaints);
	}
	answer.status = page ? cw_page_status(page) : CW_FAILED;

	cw_page_destroy(page);
	fclose(table);
	fclose(complaints);
	return answer;
}

/* A name in one of the tables, and the word that points to it. */
struct name {
	const char *owner, *text;
	uint64_t pointer_at;
	bool is_type; /* which may be named by way of a member */
};

struct trial {
	struct patient patient;
	struct answer healthy[CW_COUNT(commands)];
	char *source;
	CW_VECTOR(struct name) names;
	struct cw_arena arena;
};

static char *read_our_source(void)
{
	FILE *pipe = popen("find \"${COREWALK_SOURCE:-.}/engine/hotspot\" -name '*.[ch]' -exec cat {} +", "r");
	char *source = NULL;
	size_t capacity = 0;

	assert_non_null(pipe);
	assert_true(getdelim(&source, &capacity, '\0', pipe) > 0);
	assert_int_equal(pclose(pipe), 0);
	return source;
}

/* Some names of constants are put together from a prefix and this part. */
static const char *last_part(const char *name)
{
	const char *scope = strrchr(name, ':'), *flag = strstr(name, "_has_");

	if (scope && flag)
		return flag + strlen("_has_");
	return scope && !strchr(name, '[') ? scope + 1 : name;
}

static bool is_quoted_in(const char *source, const char *name)
{
	for (const char *at = strstr(source + 1, name); at; at = strstr(at + 1, name))
		if (strchr("\"|>:_", at[-1]) && strchr("\"|-", at[strlen(name)]))
			return true;
	return false;
}

static uint64_t exported(const struct trial *trial, const struct cw_symbols *exports, const char *name)
{
	CW_EACH (symbol, &exports->list)
		if (strcmp(symbol->name, name) == 0)
			return cw_read_word(trial->patient.healthy->dump, symbol->low, CW_IGNORE_FAULT);
	fail_msg("libjvm.so does not export %s", name);
	return 0;
}

/* Each entry starts with a name. A member's is its owner's, and its own comes next. */
static void list_names(struct trial *trial, const struct cw_symbols *exports, const char *table)
{
	const struct cw_dump *dump = trial->patient.healthy->dump;
	bool has_owners = strcmp(table, "Struct") == 0;
	uint64_t stride = exported(trial, exports, text_of("gHotSpotVM%sEntryArrayStride", table));
	struct cw_fault fault = {0};

	uint64_t entry = exported(trial, exports, text_of("gHotSpotVM%ss", table));
	for (; cw_read_word(dump, entry, &fault); entry += stride) {
		uint64_t pointer_at = has_owners ? entry + dump->word_size : entry;
		const char *first = cw_read_string(dump, cw_read_word(dump, entry, &fault), 512, &trial->arena, &fault);
		const char *own =
			cw_read_string(dump, cw_read_word(dump, pointer_at, &fault), 512, &trial->arena, &fault);
		assert_false(cw_failed(&fault));

		if (is_quoted_in(trial->source, last_part(own)))
			CW_PUSH(&trial->names,
				(struct name){has_owners ? first : "", own, pointer_at, strcmp(table, "Type") == 0});
	}
}

static void trial_init(struct trial *trial, const char *core)
{
	static const char *const tables[] = {"Struct", "Type", "IntConstant", "LongConstant"};
	*trial = (struct trial){.source = read_our_source()};
	assert_true(patient_admit(&trial->patient, core));

	struct cw_symbols exports = {0};
	cw_module_exports(cw_module_named(&trial->patient.healthy->runtime, "libjvm.so"), "gHotSpotVM", &exports,
			  CW_IGNORE_FAULT);
	for (size_t i = 0; i < CW_COUNT(tables); i++)
		list_names(trial, &exports, tables[i]);
	CW_VECTOR_DEINIT(&exports.list);

	/* Of the copy, since the summary names its file. */
	struct cw_session *session = cw_open(trial->patient.path, NULL, NULL);
	for (size_t i = 0; i < CW_COUNT(commands); i++)
		trial->healthy[i] = answer_to(session, commands[i]);
	cw_close(session);
}

static void trial_deinit(struct trial *trial)
{
	for (size_t i = 0; i < CW_COUNT(commands); i++)
		answer_deinit(&trial->healthy[i]);
	patient_discharge(&trial->patient);
	free(trial->source);
	CW_VECTOR_DEINIT(&trial->names);
	cw_arena_deinit(&trial->arena);
}

/* NULL if all is well. */
static const char *find_silence(const struct trial *trial, struct cw_session *session, const struct name *name)
{
	const char *unexplained = NULL;
	bool is_named = false;

	for (size_t i = 0; i < CW_COUNT(commands); i++) {
		CW_SCOPED(answer_deinit) struct answer answer = answer_to(session, commands[i]);
		const struct answer *healthy = &trial->healthy[i];
		if (answer.status == healthy->status && strcmp(answer.table, healthy->table) == 0)
			continue;

		if (answer.status == CW_OK)
			return text_of("changes `%s` in silence", commands[i]);
		is_named = is_named || strstr(answer.complaints, last_part(name->text)) ||
			   (name->is_type && strstr(answer.complaints, "no such field"));
		if (!unexplained)
			unexplained = text_of("is not named; `%s` says: %.200s", commands[i], answer.complaints);
	}
	return is_named ? NULL : unexplained;
}

static bool survives_renaming(struct trial *trial, const struct name *name)
{
	/* It loses its first letter, and any underscore before that. */
	uint64_t pointer = cw_read_word(trial->patient.healthy->dump, name->pointer_at, CW_IGNORE_FAULT);
	pointer += strspn(name->text, "_") + 1;
	patient_write(&trial->patient, name->pointer_at, &pointer, sizeof pointer);

	struct cw_session *session = cw_open(trial->patient.path, NULL, NULL);
	assert_non_null(session);
	const char *problem = find_silence(trial, session, name);
	if (problem)
		print_message("without %s%s%s: it %s\n", name->owner, *name->owner ? "::" : "", name->text, problem);

	cw_close(session);
	patient_mend(&trial->patient);
	return !problem;
}

static bool is_chosen(const struct name *name, const char *choice)
{
	/* Those that only some releases have, which are the easiest to miss. */
	static const char *const sample[] = {
		"_klasses",
		"_in_use_list",
		"_vthread",
		"_pending_exception",
		"_source_file_name_index",
		"_fieldinfo_stream",
		"_current_pending_monitor",
		"_resolved_references",
		"_init_state",
		"OopStorage",
		"InstanceKlass::allocated",
		"ConstMethod::_has_linenumber_table",
		"ConstMethodFlags::_misc_has_linenumber_table",
	};

	if (choice)
		return strcmp(choice, "all") == 0 || strcmp(choice, name->text) == 0;
	for (size_t i = 0; i < CW_COUNT(sample); i++)
		if (strcmp(sample[i], name->text) == 0)
			return true;
	return false;
}

static void no_missing_name_passes_in_silence(void **state)
{
	const char *core = getenv("RENAMING_CORE") ? getenv("RENAMING_CORE") : *state;
	size_t tried = 0, failures = 0;
	struct trial trial;

	trial_init(&trial, tool_output("hotspot-core %s", core));
	CW_EACH (name, &trial.names) {
		if (!is_chosen(name, getenv("RENAMING")))
			continue;
		tried++;
		failures += !survives_renaming(&trial, name);
	}
	print_message("%zu of %zu names were tried\n", tried, trial.names.count);
	trial_deinit(&trial);

	assert_true(tried > 0);
	assert_int_equal(failures, 0);
}

static struct answer stack_with_name_at(struct trial *trial, const struct name *name, uint64_t text)
{
	patient_write(&trial->patient, name->pointer_at, &text, sizeof text);
	struct cw_session *session = cw_open(trial->patient.path, NULL, NULL);
	assert_non_null(session);

	struct answer answer = answer_to(session, "stack main");
	cw_close(session);
	return answer;
}

/* Only a frame that waits to be deoptimised needs this name, which JDK 26 changed. */
static void the_deopt_handler_is_found_by_its_new_name(void **state)
{
	static const char new_name[] = "_deopt_handler_entry_offset";
	struct trial trial;
	(void)state;
	trial_init(&trial, tool_output("hotspot-core 25 Serial Midway"));

	struct name handler = {0};
	CW_EACH (name, &trial.names)
		if (strcmp(name->text, "_deopt_handler_offset") == 0)
			handler = *name;
	assert_non_null(handler.text);

	/* The new name is longer, so it goes in an unused part of the heap. */
	uint64_t old_at = cw_read_word(trial.patient.healthy->dump, handler.pointer_at, CW_IGNORE_FAULT);
	uint64_t new_at = cw_heap(&trial.patient.healthy->runtime)->gaps.items[0].low;
	patient_write(&trial.patient, new_at, new_name, sizeof new_name);

	CW_SCOPED(answer_deinit) struct answer before = stack_with_name_at(&trial, &handler, old_at);
	CW_SCOPED(answer_deinit) struct answer renamed = stack_with_name_at(&trial, &handler, new_at);
	CW_SCOPED(answer_deinit) struct answer unknown = stack_with_name_at(&trial, &handler, new_at + 2);
	trial_deinit(&trial);

	assert_contains(before.table, "\tchoose\t");
	assert_int_equal(renamed.status, CW_OK);
	assert_string_equal(renamed.table, before.table);
	assert_int_equal(unknown.status, CW_PARTIAL);
	assert_contains(unknown.complaints, "frames may be missing");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(no_missing_name_passes_in_silence, "local G1 idle"),
		cmocka_unit_test(the_deopt_handler_is_found_by_its_new_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

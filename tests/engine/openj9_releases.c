/* Releases of OpenJ9 of which there is no core, made by changing the type data of those that there are. */
#include <glob.h>

#include "openj9/object_model.h"
#include "support/what_if.h"

static void typedefs_are_resolved(void **state)
{
	static const char *const spellings[][2] = {
		{"struct J9Thread*", "omrthread_t"},
		{"struct J9ThreadMonitor*", "omrthread_monitor_t"},
		{"struct J9ThreadLibrary*", "volatile omrthread_library_t"},
		{"struct J9Object*", "omrobjectptr_t"},
		{"fj9object_t", "fomrobject_t"},
		{"U32", "UT_U32"},
		{"I32", "jint"},
		{"UDATA", "omrthread_tls_key_t"},
	};
	what_if(*state);
	for (size_t i = 0; i < CW_COUNT(spellings); i++)
		if (!patch_spelling(spellings[i][0], spellings[i][1]))
			fail_msg("no member is a %s", spellings[i][0]);

	struct cw_session *patched = patched_session();
	assert_unchanged(patched, "threads --all");
	assert_unchanged(patched, "locks");
	assert_unchanged(patched, "stack");
	assert_unchanged(patched, "histogram --retained");
}

static void older_names_give_the_same_answers(void **state)
{
	what_if(*state);
	assert_true(patch_name("OMRVMSTATE_GC_SCAVENGE", "J9VMSTATE_GC_SCAVENGE"));
	assert_true(patch_name("OMRVMSTATE_GC_COMPACT", "J9VMSTATE_GC_COMPACT"));
	assert_true(patch_name("OMR_FORWARDED_TAG", "gone"));
	assert_true(patch_name("contiguousIndexableHeaderSize", "gone"));
	assert_true(patch_name("_inactiveSurvivorCopyScanCache", "gone"));
	assert_unchanged(patched_session(), "histogram --retained");
}

static uint64_t spine_size(struct cw_session *session, uint64_t leaves, uint64_t more_bytes)
{
	struct cw_j9_object_model model;
	assert_true(cw_j9_object_model_init(&model, session->runtime.vm, NULL));
	uint64_t size = cw_j9_arraylet_size(&model, leaves * model.leaf_size + more_bytes).spine;
	cw_j9_object_model_deinit(&model);
	return size;
}

static void old_spines_have_a_slot_past_full_leaves(void **state)
{
	enum { HEADER = 24, SLOT = 4, PADDING = 4 };
	struct cw_session *healthy = what_if(*state);
	patch_constant("ALG_GC_ARRAYLET_OBJECT_MODEL_VERSION", 1);
	struct cw_session *patched = patched_session();

	assert_int_equal(spine_size(healthy, 3, 0), HEADER + 3 * SLOT + PADDING);
	assert_int_equal(spine_size(patched, 3, 0), HEADER + 4 * SLOT + PADDING);
	assert_int_equal(spine_size(patched, 3, 8), spine_size(healthy, 3, 8));
}

static void old_lambda_names_keep_their_slash(void **state)
{
	static const char name[] = "Zoo$$Lambda/00000000D85B6458";
	struct cw_session *healthy = what_if(*state);
	struct table lambdas = table_run(healthy, "classes Zoo$$Lambda*");
	uint64_t class = table_number(&lambdas, 0, "class");
	uint64_t utf8 = unpatched(cw_j9_ptr(healthy->runtime.vm, "J9Class", class), "romClass->className");
	table_deinit(&lambdas);

	patch_bytes(utf8, &(uint16_t){sizeof name - 1}, 2);
	patch_bytes(utf8 + 2, name, sizeof name - 1);
	assert_string_equal(cw_class_at(cw_classes(patched_session()->model), class)->name, name);
}

static void another_field_layout_is_refused(void **state)
{
	struct cw_session *healthy = what_if(*state);
	struct cw_ptr link =
		cw_j9_ptr(healthy->runtime.vm, "J9Class", cw_class_named(healthy->model, "Zoo$Link")->addr);

	/* As if the reference and the int had changed places. */
	patch(link, "instanceDescription", unpatched(link, "instanceDescription") ^ 6);
	assert_partial(patched_session(), "histogram --retained", "field layout");
}

typedef CW_VECTOR(const char *) name_list;

static void add_words(name_list *names, struct cw_name_table *seen, char *literal)
{
	for (char *word = strtok(literal, "|->"); word; word = strtok(NULL, "|->")) {
		if (strchr(word, ' ') || cw_name_table_get(seen, word))
			continue;
		const char *name = text_of("%s", word);
		cw_name_table_put(seen, name, name);
		CW_PUSH(names, name);
	}
}

/* Every word in quotes in the readers of classes and of the heap: among them, each name that they look up. */
static name_list names_in_source(void)
{
	glob_t files;
	assert_int_equal(glob(source_path("engine/openj9/{.,anatomy}/*.[ch]"), GLOB_BRACE, NULL, &files), 0);
	name_list names = {0};
	struct cw_name_table seen = {0};

	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "r");
		for (char line[256]; fgets(line, sizeof line, file);) {
			char *rest = line;
			while (strsep(&rest, "\"") && rest)
				add_words(&names, &seen, strsep(&rest, "\""));
		}
		fclose(file);
	}
	cw_name_table_deinit(&seen);
	globfree(&files);
	return names;
}

/* The first row that differs, or NULL. A page of slots may show the renamed member itself, as a plain value. */
static const char *first_change(const char *renamed, const char *original)
{
	while (*renamed || *original) {
		size_t length = strcspn(renamed, "\n");
		size_t original_length = strcspn(original, "\n");
		bool is_same = length == original_length && memcmp(renamed, original, length) == 0;
		if (!is_same && !memchr(renamed, '~', length))
			return renamed;
		renamed += length + (renamed[length] != '\0');
		original += original_length + (original[original_length] != '\0');
	}
	return NULL;
}

static const char *const commands[] = {
	"histogram",
	"regions",
	"classes java.*",
	"class java.util.concurrent.TimeUnit",
	"romclass Zoo$Codes",
	"flags",
	"bytecode Zoo$Codes.frames",
};

/* Returns how many commands gave another answer, and no word of why. */
static unsigned count_silent_changes(const char *name, const struct answer *originals)
{
	struct cw_session *patched = patched_session();
	unsigned silent = 0;
	for (size_t i = 0; i < CW_COUNT(commands); i++) {
		struct answer answer = answer_of(patched, commands[i]);
		const char *change = first_change(answer.rows, originals[i].rows);
		if (answer.status != CW_OK || !change)
			continue;
		print_error("without %s, `%s` silently gives another answer, at: %.80s\n", name, commands[i], change);
		silent++;
	}
	return silent;
}

/* It tries one name in RENAME_EVERY; with 1, all. */
static void no_missing_name_changes_an_answer_silently(void **state)
{
	struct cw_session *healthy = what_if(*state);
	struct answer originals[CW_COUNT(commands)];
	for (size_t i = 0; i < CW_COUNT(commands); i++) {
		originals[i] = answer_of(healthy, commands[i]);
		assert_int_equal(originals[i].status, CW_OK);
	}

	const char *setting = getenv("RENAME_EVERY");
	size_t step = setting ? strtoul(setting, NULL, 10) : 16;
	name_list names = names_in_source();
	unsigned tried = 0;
	unsigned silent = 0;
	for (size_t i = 0; i < names.count; i += CW_MAX(step, 1)) {
		const char *name = names.items[i];
		what_if(*state);
		if (!patch_name(name, text_of("%.*s~", (int)strlen(name) - 1, name)))
			continue;
		silent += count_silent_changes(name, originals);
		tried++;
	}

	CW_VECTOR_DEINIT(&names);
	assert_int_not_equal(tried, 0);
	assert_int_equal(silent, 0);
}

static void an_unreadable_loader_makes_classes_partial(void **state)
{
	what_if(*state);
	assert_true(patch_name("ALG_GC_ARRAYLET_OBJECT_MODEL_VERSION", "gone"));
	struct answer answer = answer_of(patched_session(), "classes");
	assert_contains(answer.complaints, "a loader's class cannot be read");
	assert_int_equal(answer.status, CW_PARTIAL);
}

static void a_missing_name_is_named(void **state)
{
	static const char *const cases[][2] = {
		{"J9AccClassHotSwappedOut", "classes"},
		{"backfillOffset", "histogram"},
		{"realHeapTop", "histogram"},
		{"vmState", "histogram"},
		{"_valueSpecified", "regions"},
		{"ALG_GC_ARRAYLET_OBJECT_MODEL_VERSION", "histogram"},
		{"_enableVirtualLargeObjectHeap", "histogram"},
		{"J9FieldFlagHasFieldAnnotations", "romclass Zoo$Animal"},
		{"J9AccMethodHasMethodParameters", "romclass Zoo$Mammal"},
		{"romFieldCount", "romclass Zoo$Animal"},
		{"J9_ROMCLASS_OPTINFO_CLASS_ANNOTATION_INFO", "romclass Zoo$Animal"},
	};
	for (size_t i = 0; i < CW_COUNT(cases); i++) {
		what_if(*state);
		assert_true(patch_name(cases[i][0], "gone"));
		struct answer answer = answer_of(patched_session(), cases[i][1]);
		assert_contains(answer.complaints, cases[i][0]);
		assert_int_not_equal(answer.status, CW_OK);
	}
}

int main(int count, char **arguments)
{
	const struct CMUnitTest tests[] = {
		WHAT_IF(typedefs_are_resolved, "gencon"),
		WHAT_IF(old_lambda_names_keep_their_slash, "gencon"),
		WHAT_IF(another_field_layout_is_refused, "gencon"),
		WHAT_IF(no_missing_name_changes_an_answer_silently, "gencon"),
		WHAT_IF(a_missing_name_is_named, "balanced"),
		WHAT_IF(an_unreadable_loader_makes_classes_partial, "balanced"),
		WHAT_IF(no_missing_name_changes_an_answer_silently, "balanced"),
		WHAT_IF(old_spines_have_a_slot_past_full_leaves, "balanced-arraylets"),
		WHAT_IF(older_names_give_the_same_answers, "scavenging"),
	};
	if (count > 1)
		cmocka_set_test_filter(arguments[1]);
	return cmocka_run_group_tests(tests, NULL, what_if_end);
}

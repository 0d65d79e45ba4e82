/*
 * The arguments and the environment. At the top of the first stack lie argc, argv, envp and the auxiliary vector, each
 * list ended by a null (x86-64 psABI, "Initial Stack and Register State").
 */
#include <elf.h>

#include "base/scope.h"
#include "dump/scan.h"
#include "native/native.h"
#include "vm/runtime_ops.h"

enum { MOST_ARGUMENTS = 1 << 16, LONGEST_ARGUMENT = 1 << 17 };

struct start_block {
	uint64_t arguments, argument_count, environment;
};

/* The core has a copy of the auxiliary vector, and AT_RANDOM points a little above the original. */
static bool find_auxiliary_vector(const struct cw_dump *dump, uint64_t *addr)
{
	enum { WORDS_COMPARED = 8 };
	struct cw_pattern start = {
		.bytes = dump->auxv, .size = WORDS_COMPARED * dump->word_size, .alignment = dump->word_size};
	uint64_t random;

	if (dump->auxv_size < start.size || !cw_dump_auxv(dump, AT_RANDOM, &random))
		return false;

	const struct cw_segment *stack = cw_dump_segment_at(dump, random);
	return stack && cw_scan_first(dump, &start, stack->low, random, addr);
}

static bool find_start_block(const struct cw_dump *dump, struct start_block *block)
{
	uint64_t word = dump->word_size, vector;
	struct cw_fault fault = {0};

	if (!find_auxiliary_vector(dump, &vector))
		return false;

	block->environment = vector - word;
	while (cw_read_word(dump, block->environment - word, &fault))
		block->environment -= word;

	/* argc is the first word, going down, that counts the pointers above it. */
	for (uint64_t count = 0; count < MOST_ARGUMENTS && !cw_failed(&fault); count++) {
		block->arguments = block->environment - (count + 1) * word;
		block->argument_count = count;
		if (cw_read_word(dump, block->arguments - word, &fault) == count)
			return !cw_failed(&fault);
	}
	return false;
}

bool cw_process_environment(const struct cw_dump *dump, struct cw_facts *facts, struct cw_error *error)
{
	struct start_block block;

	if (!find_start_block(dump, &block))
		return cw_error_set(error, CW_FAILED,
				    "the top of the first stack, with the environment, is not in the core");

	cw_facts_add_environment(facts, dump, block.environment);
	return true;
}

static bool read_arguments(const struct cw_dump *dump, struct cw_arena *arena, struct cw_text *line)
{
	struct start_block block;
	struct cw_fault fault = {0};

	if (!find_start_block(dump, &block))
		return false;

	for (uint64_t i = 0; i < block.argument_count && !cw_failed(&fault); i++) {
		uint64_t addr = cw_read_word(dump, block.arguments + i * dump->word_size, &fault);
		const char *argument = cw_read_string(dump, addr, LONGEST_ARGUMENT, arena, &fault);

		cw_text_printf(line, "%s%s", line->length ? " " : "", cw_or_empty(argument));
	}
	return !cw_failed(&fault);
}

void cw_process_command_line(const struct cw_dump *dump, struct cw_facts *facts)
{
	CW_SCOPED(cw_text_deinit) struct cw_text line = {0};

	if (read_arguments(dump, &facts->arena, &line))
		cw_facts_add(facts, "command_line", NULL, "%s", cw_text_string(&line));
	else if (*dump->arguments)
		cw_facts_add(facts, "command_line", NULL, "%s", dump->arguments)->detail = "its first 79 bytes at most";
}

/* NULL if the core does not say. */
static const char *program_path(const struct cw_dump *dump)
{
	uint64_t entry;
	const struct cw_segment *code = cw_dump_auxv(dump, AT_ENTRY, &entry) ? cw_dump_segment_at(dump, entry) : NULL;

	return code ? code->path : NULL;
}

static bool is_java_launcher(const char *path)
{
	const char *name = cw_base_name(path);

	return strcmp(name, "java") == 0 || strcmp(name, "java (deleted)") == 0;
}

void cw_process_name_launcher(const struct cw_dump *dump, struct cw_facts *facts)
{
	static const char made_up_program[] = "java";
	const char *path = program_path(dump);

	if (!path || is_java_launcher(path))
		return;

	CW_EACH (fact, &facts->list) {
		if (strcmp(fact->key, "command_line") != 0)
			continue;

		fact->key = "jvm_options";
		if (fact->value && cw_starts_with(fact->value, made_up_program)) {
			const char *options = fact->value + strlen(made_up_program);

			options += strspn(options, " ");
			size_t length = strlen(options) - cw_ends_with(options, " ");
			fact->value = cw_arena_copy_bytes(&facts->arena, options, length);
		}
	}

	cw_facts_add(facts, "program", NULL, "%s", path);
	cw_process_command_line(dump, facts);
}

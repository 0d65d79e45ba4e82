/* What the code at a pc in the code cache is: a compiled method, a piece of the interpreter, or a stub. */
#include <inttypes.h>

#include "hotspot/threads/stack.h"
#include "vm/anatomy.h"
#include "vm/machine_code.h"

/* The levels are those of CompLevel, in compiler/compilerDefinitions.hpp. */
static const char *compiler_of(const struct cw_hs_blob *blob, struct cw_arena *arena)
{
	enum { FULL_OPTIMISATION = 4 };
	struct cw_fault fault = {0};
	uint64_t level = cw_ptr_get(blob->header, "_comp_level", &fault);
	if (cw_failed(&fault) || !level || level > FULL_OPTIMISATION)
		return "compiled";

	const char *top_compiler = cw_hs_flag(blob->hs, "UseJVMCICompiler", 1, CW_IGNORE_FAULT) ? "JVMCI" : "C2";
	return cw_arena_format(arena, "compiled by %s, tier %" PRIu64 "%s",
			       level == FULL_OPTIMISATION ? top_compiler : "C1", level,
			       cw_hs_osr_entry(blob) ? ", for a running loop" : "");
}

static void describe_method(const struct cw_hs_blob *blob, struct cw_arena *arena, struct cw_machine_code *code)
{
	struct cw_method method;
	bool is_read = cw_method_at(blob->hs->runtime, blob->method, arena, &method, CW_IGNORE_FAULT);

	code->kind = CW_CODE_COMPILED;
	code->name = is_read ? cw_method_title(&method, arena) : "an unreadable method";
	code->origin =
		is_read && method.modifiers & CW_NATIVE ? "wrapper of a native method" : compiler_of(blob, arena);

	/* Up to JDK 21, its tables follow its code. */
	uint64_t data = blob->header.addr + cw_ptr_get(blob->header, "_data_offset", CW_IGNORE_FAULT);
	if (data > code->low && data < code->high)
		code->high = data;
}

/* The interpreter is a row of InterpreterCodelets, each a header and then aligned code (interpreter/interpreter.hpp).
 */
static bool describe_codelet(const struct cw_hs *hs, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code)
{
	enum { MOST_CODELETS = 4096 };
	struct cw_fault fault = {0};
	struct cw_ptr queue = cw_ptr_load(cw_ptr_static(hs->types, "AbstractInterpreter", "_code"));
	uint64_t at = cw_ptr_get(queue, "_stub_buffer", &fault);
	if (pc - at >= cw_ptr_get(queue, "_queue_end", &fault))
		return false;

	uint64_t alignment = CW_MAX(cw_hs_flag(hs, "CodeEntryAlignment", 4, &fault), 1);
	for (unsigned i = 0; i < MOST_CODELETS && !cw_failed(&fault); i++) {
		struct cw_ptr codelet = cw_hs_ptr(hs, "InterpreterCodelet", at);
		at += cw_ptr_get(codelet, "_size", &fault);
		if (pc >= at)
			continue;

		const char *name = cw_ptr_get_string(codelet, "_description", arena, CW_IGNORE_FAULT);
		*code = (struct cw_machine_code){
			.kind = CW_CODE_INTERPRETER,
			.low = CW_ALIGN_UP(codelet.addr + cw_ptr_target_size(codelet), alignment),
			.high = at,
			.name = name ? name : "a bytecode",
			.origin = "interpreter",
		};
		return true;
	}
	return false;
}

/*
 * Many stubs share a blob. Each has a StubCodeDesc, which is not exported: the next one, a group, a name, in JDK 8 a
 * number, and its bounds (runtime/stubCodeGenerator.hpp). One is believed only if it lies within the blob.
 */
static void describe_stub(const struct cw_hs *hs, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code)
{
	enum { NAME = 2, BOUNDS = 3, MOST_STUBS = 4096, LONGEST_NAME = 256 };
	const struct cw_symbol *list = cw_module_symbol_named(hs->library, "_ZN12StubCodeDesc5_listE");
	uint64_t word = hs->word, bounds_at = (BOUNDS + cw_hs_is_release(hs, CW_HS_UP_TO(8))) * word;
	struct cw_fault fault = {0};

	uint64_t stub = list ? cw_read_word(hs->dump, list->low, &fault) : 0;
	for (unsigned i = 0; stub && i < MOST_STUBS; i++, stub = cw_read_word(hs->dump, stub, &fault)) {
		uint64_t low = cw_read_word(hs->dump, stub + bounds_at, &fault);
		uint64_t high = cw_read_word(hs->dump, stub + bounds_at + word, &fault);
		if (pc < low || pc >= high || low < code->low || high > code->high)
			continue;

		uint64_t name_at = cw_read_word(hs->dump, stub + NAME * word, &fault);
		const char *name = cw_read_string(hs->dump, name_at, LONGEST_NAME, arena, &fault);
		if (name)
			*code = (struct cw_machine_code){CW_CODE_STUB, low, high, name, code->origin};
		return;
	}
}

bool cw_hs_code_at(struct cw_runtime *runtime, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code)
{
	const struct cw_hs *hs = runtime->vm;
	struct cw_hs_blob blob;
	if (describe_codelet(hs, pc, arena, code))
		return true;
	if (!cw_hs_blob_at(hs, pc, arena, &blob, CW_IGNORE_FAULT))
		return false;

	*code = (struct cw_machine_code){CW_CODE_STUB, blob.code, blob.end, blob.name, "a stub of the JVM's"};
	if (blob.method)
		describe_method(&blob, arena, code);
	else if (cw_starts_with(blob.name, "StubRoutines"))
		describe_stub(hs, pc, arena, code);
	return true;
}

/* Which compiled method a pc is in, and how hard the JIT worked on it. */
#include "openj9/threads/stack.h"
#include "openj9/threads/threads.h"
#include "vm/anatomy.h"
#include "vm/machine_code.h"

/* TR_Hotness, in OMR's compiler/compile/CompilationTypes.hpp. */
static const char *compiler_of(struct cw_ptr metadata, struct cw_arena *arena)
{
	static const char *const levels[] = {"noOpt", "cold", "warm", "hot", "veryHot", "scorching"};
	struct cw_fault fault = {0};
	uint64_t hotness = cw_ptr_get(metadata, "hotness", &fault);

	if (cw_failed(&fault) || hotness >= CW_COUNT(levels))
		return "compiled";
	return cw_arena_format(arena, "compiled at level %s", levels[hotness]);
}

bool cw_j9_code_at(struct cw_runtime *runtime, uint64_t pc, struct cw_arena *arena, struct cw_machine_code *code)
{
	const struct cw_j9 *j9 = runtime->vm;
	struct cw_fault fault = {0};
	struct cw_ptr metadata = cw_j9_ptr(j9, "J9JITExceptionTable", cw_j9_metadata_at(j9, pc, &fault));
	if (!metadata.addr)
		return false;

	struct cw_method method;
	bool has_method =
		cw_method_at(runtime, cw_ptr_get(metadata, "ramMethod", &fault), arena, &method, CW_IGNORE_FAULT);
	uint64_t cold_start = cw_ptr_get(metadata, "startColdPC", &fault);
	bool is_cold = cold_start && pc >= cold_start;

	*code = (struct cw_machine_code){
		.kind = has_method ? CW_CODE_COMPILED : CW_CODE_STUB,
		.low = is_cold ? cold_start : cw_ptr_get(metadata, "startPC", &fault),
		.high = cw_ptr_get(metadata, is_cold ? "endPC" : "endWarmPC", &fault),
		.name = has_method ? cw_method_title(&method, arena) : "a stub",
		.origin = has_method ? compiler_of(metadata, arena) : "JIT code cache",
	};
	return !cw_failed(&fault);
}

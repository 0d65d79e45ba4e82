#include "analyses/crash/disassembly.h"

#include <inttypes.h>

#include "analyses/crash/capstone.h"
#include "analyses/whatis/whatis.h"
#include "base/scope.h"
#include "native/modules.h"

enum { MOST_BYTES = 16 }; /* of an instruction, on any processor */

struct reader {
	struct cw_runtime *runtime;
	const struct cw_processor *processor;
	struct cw_capstone *capstone;
	struct cw_disassembly *disassembly;
};

struct reading {
	uint8_t bytes[MOST_BYTES];
	unsigned size; /* 0 if they are unreadable */
	struct cw_spelling spelling;
	bool is_instruction;
};

static struct reading read_instruction(const struct reader *reader, uint64_t addr, struct cw_fault *fault)
{
	const struct cw_dump *dump = reader->runtime->dump;
	struct reading reading = {0};
	struct cw_fault own = {0};
	size_t readable = cw_read(dump, addr, reading.bytes, MOST_BYTES, &own) ? MOST_BYTES : own.addr - addr;
	if (!readable || readable > MOST_BYTES) {
		cw_fail_like(fault, &own);
		return reading;
	}

	/* Capstone lacks some of the newest instructions, and misreads others; the processor's decoder keeps us in
	 * step. */
	struct cw_operation operation;
	bool is_sized = reader->processor->code.examine(dump, addr, NULL, &operation);
	reading.spelling = cw_capstone_spell(reader->capstone, reading.bytes, readable, addr);
	if (is_sized && reading.spelling.size != operation.next - addr)
		reading.spelling = (struct cw_spelling){.size = operation.next - addr};

	reading.is_instruction = reading.spelling.size;
	reading.size = CW_MAX(reading.spelling.size, reader->processor->code.shortest);
	return reading;
}

/* Lists where each instruction from `low` on starts, up to `addr`. False unless the last ends just there. */
static bool leads_to(const struct reader *reader, uint64_t low, uint64_t addr, bool is_strict, cw_addresses *starts)
{
	starts->count = 0;
	while (low < addr) {
		struct reading reading = read_instruction(reader, low, CW_IGNORE_FAULT);
		if (!reading.size || (is_strict && !reading.is_instruction))
			return false;

		CW_PUSH(starts, low);
		low += reading.size;
	}
	return low == addr;
}

/* A reading that starts amid an instruction soon falls into step, so the first few of a long one are thrown away. */
static uint64_t guess_start(const struct reader *reader, size_t before)
{
	enum { MOST_GUESSED = 32, SETTLING = 8, USUAL_SIZE = 5 };
	const struct cw_disassembly *disassembly = reader->disassembly;
	uint64_t addr = disassembly->addr;
	CW_SCOPED_MEMORY cw_addresses starts = {0};

	before = CW_MIN(before, MOST_GUESSED);
	uint64_t reach = CW_MIN((before + SETTLING) * USUAL_SIZE, addr - disassembly->code.low);
	for (; reach; reach--)
		if (leads_to(reader, addr - reach, addr, true, &starts) && starts.count > SETTLING)
			return starts.items[starts.count - CW_MIN(before, starts.count - SETTLING)];
	return addr;
}

/* Instructions may be of any size, so they can be told apart only forwards, from one that is known. */
static uint64_t find_start(const struct reader *reader)
{
	enum { LONGEST_CODE = 1 << 20 };
	struct cw_disassembly *disassembly = reader->disassembly;
	uint64_t low = disassembly->code.low, addr = disassembly->addr;
	CW_SCOPED_MEMORY cw_addresses starts = {0};

	bool has_start = low && low <= addr && addr - low <= LONGEST_CODE;
	if (has_start && leads_to(reader, low, addr, false, &starts)) {
		size_t before = CW_MIN(disassembly->before, starts.count);
		return before ? starts.items[starts.count - before] : addr;
	}

	uint64_t start = disassembly->before ? guess_start(reader, disassembly->before) : addr;
	if (has_start)
		disassembly->start = CW_START_AMID;
	else if (start != addr)
		disassembly->start = CW_START_GUESSED;
	return start;
}

/* A call of another library goes to a few instructions that jump through a slot. Gives the slot, or 0. */
static uint64_t slot_of_linkage(const struct reader *reader, const struct cw_module *module, uint64_t addr)
{
	const uint64_t last = addr + UINT64_C(6) * reader->processor->code.shortest;
	struct cw_operation operation;
	struct cw_registers registers = {0};
	if (reader->processor->c.linkage_base && cw_linkage_table(module))
		cw_set_register(&registers, reader->processor->c.linkage_base, cw_linkage_table(module));

	for (; addr <= last; addr = operation.next) {
		if (!reader->processor->code.examine(reader->runtime->dump, addr, &registers, &operation))
			break;
		if (operation.kind != CW_DOES_OTHER)
			return operation.kind == CW_DOES_JUMP && operation.has_address ? operation.address : 0;
	}
	return 0;
}

static const char *name_code(const struct reader *reader, uint64_t addr)
{
	struct cw_disassembly *disassembly = reader->disassembly;
	struct cw_arena *arena = &disassembly->arena;
	bool is_own = addr >= disassembly->code.low && addr < disassembly->code.high;
	struct cw_machine_code code = is_own ? disassembly->code : cw_code_holding(reader->runtime, addr, arena);

	return cw_code_address_name(&code, addr, arena);
}

static void name_branch(const struct reader *reader, const struct cw_operation *operation,
			struct cw_machine_instruction *instruction)
{
	struct cw_runtime *runtime = reader->runtime;
	struct cw_module *module = cw_module_at(runtime, operation->target);
	bool is_unnamed = module && !cw_module_symbol_at(module, operation->target);
	uint64_t slot = operation->has_address ? operation->address : 0;
	if (!slot && is_unnamed)
		slot = slot_of_linkage(reader, module, operation->target);

	/* Until the first call, the slot leads back into the same library. */
	uint64_t bound = slot ? cw_read_word(runtime->dump, slot, CW_IGNORE_FAULT) : 0;
	bool is_bound = bound && cw_module_at(runtime, bound) != cw_module_at(runtime, slot);
	instruction->target = is_bound ? bound : operation->target;
	instruction->is_target_code = true;
	instruction->target_name = slot ? cw_imported_name(runtime, slot, &reader->disassembly->arena) : NULL;
	if (!instruction->target_name)
		instruction->target_name = name_code(reader, instruction->target);
}

/* Quoted, if a constant string lies there. Else NULL. */
static const char *name_string(const struct reader *reader, uint64_t addr)
{
	enum { SHORTEST = 2, LONGEST_SHOWN = 60 };
	char text[LONGEST_SHOWN + 1];
	cw_read(reader->runtime->dump, addr, text, sizeof text, CW_IGNORE_FAULT);

	int length = 0;
	while (length < LONGEST_SHOWN && ((text[length] >= ' ' && text[length] <= '~') || text[length] == '\n'))
		length++;
	if (length < SHORTEST || (text[length] && length < LONGEST_SHOWN))
		return NULL;
	return cw_arena_format(&reader->disassembly->arena, "\"%.*s%s\"", length, text, text[length] ? "..." : "");
}

static void name_data(const struct reader *reader, uint64_t addr, struct cw_machine_instruction *instruction)
{
	struct cw_runtime *runtime = reader->runtime;
	struct cw_module *module = cw_module_at(runtime, addr);
	const struct cw_symbol *symbol = module ? cw_module_symbol_at(module, addr) : NULL;
	if (!module && !cw_dump_segment_at(runtime->dump, addr))
		return;

	instruction->target = addr;
	instruction->is_target_code = symbol && symbol->is_function;
	if (module && !symbol && addr < module->data_low)
		instruction->target_name = name_string(reader, addr);
	if (!module)
		instruction->target_name = name_code(reader, addr);

	CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
	if (!instruction->target_name &&
	    (cw_name_address(runtime, addr, &name) || cw_whatis_briefly(runtime, addr, NULL, &name)))
		instruction->target_name = cw_arena_copy(&reader->disassembly->arena, cw_text_string(&name));
}

/* A Java heap often lies below 4G, where most numbers are just numbers. */
static bool may_be_address(const struct reader *reader, uint64_t constant)
{
	bool is_generated = reader->disassembly->code.kind != CW_CODE_FUNCTION;

	return constant > UINT32_MAX || cw_module_at(reader->runtime, constant) ||
	       (is_generated && cw_is_heap_object(reader->runtime, constant));
}

static void name_target(const struct reader *reader, struct cw_machine_instruction *instruction)
{
	struct cw_operation operation;
	if (!reader->processor->code.examine(reader->runtime->dump, instruction->addr, NULL, &operation))
		return;

	if (operation.target)
		name_branch(reader, &operation, instruction);
	else if (operation.has_address)
		name_data(reader, operation.address, instruction);
	else if (may_be_address(reader, operation.constant))
		name_data(reader, operation.constant, instruction);
}

static const char *source_of(const struct reader *reader, const struct cw_machine_instruction *instruction)
{
	struct cw_arena *arena = &reader->disassembly->arena;
	struct cw_source_place place = cw_code_source(reader->runtime, instruction->addr, arena);

	if (!place.file || place.line <= 0)
		return NULL;
	return cw_arena_format(arena, "%s:%d", cw_base_name(place.file), place.line);
}

static void add_instruction(const struct reader *reader, uint64_t addr, const struct reading *reading)
{
	struct cw_arena *arena = &reader->disassembly->arena;
	struct cw_machine_instruction instruction = {.addr = addr, .size = reading->size};

	CW_SCOPED(cw_text_deinit) struct cw_text bytes = {0};
	for (unsigned i = 0; i < reading->size; i++)
		cw_text_printf(&bytes, i ? " %02x" : "%02x", reading->bytes[i]);
	instruction.bytes = cw_arena_copy(arena, cw_text_string(&bytes));

	if (reading->spelling.name) {
		instruction.name = cw_arena_copy(arena, reading->spelling.name);
		instruction.operands = cw_arena_copy(arena, reading->spelling.operands);
	}
	name_target(reader, &instruction);
	instruction.source = source_of(reader, &instruction);
	CW_PUSH(&reader->disassembly->list, instruction);
}

static void list_instructions(const struct reader *reader, struct cw_job *job)
{
	enum { WHERE_NO_END_IS_KNOWN = 64 };
	struct cw_disassembly *disassembly = reader->disassembly;
	uint64_t high = disassembly->code.high ? disassembly->code.high : UINT64_MAX;
	size_t left = disassembly->code.high ? disassembly->after : CW_MIN(disassembly->after, WHERE_NO_END_IS_KNOWN);

	uint64_t at = find_start(reader);
	while (at < high && left && !cw_job_cancelled(job)) {
		struct reading reading = read_instruction(reader, at, &disassembly->fault);
		if (!reading.size)
			return;

		add_instruction(reader, at, &reading);
		left -= at >= disassembly->addr;
		at += reading.size;
	}
	disassembly->has_more = at < high;
}

bool cw_disassemble(struct cw_runtime *runtime, struct cw_disassembly *disassembly, struct cw_job *job,
		    struct cw_error *error)
{
	const struct cw_dump *dump = runtime->dump;
	struct reader reader = {.runtime = runtime, .processor = cw_processor_of(dump), .disassembly = disassembly};
	if (!reader.processor)
		return cw_error_set(error, CW_FAILED, "the instructions of %s are not known to corewalk",
				    cw_dump_machine_name(dump));

	uint64_t inside = disassembly->addr - disassembly->is_return_address;
	struct cw_fault fault = {0};
	if (!cw_readable(dump, inside, 1, &fault)) {
		struct cw_module *module = cw_module_at(runtime, inside);
		const char *problem = module ? cw_module_file_problem(module, &disassembly->arena) : NULL;
		return cw_error_set(error, CW_FAILED, "cannot read the code: %s%s%s", cw_fault_words(&fault).text,
				    problem ? "; " : "", cw_or_empty(problem));
	}

	reader.capstone = cw_capstone_open(reader.processor, error);
	if (!reader.capstone)
		return false;

	disassembly->code = cw_code_holding(runtime, inside, &disassembly->arena);
	if (inside < disassembly->code.low || inside >= disassembly->code.high)
		disassembly->code.low = disassembly->code.high = 0; /* it is in a header or a table */
	list_instructions(&reader, job);
	cw_capstone_close(reader.capstone);
	return cw_job_goes_on(job, error);
}

void cw_disassembly_deinit(struct cw_disassembly *disassembly)
{
	CW_VECTOR_DEINIT(&disassembly->list);
	cw_arena_deinit(&disassembly->arena);
}

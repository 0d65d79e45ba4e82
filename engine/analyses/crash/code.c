#include "analyses/crash/code.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/scope.h"
#include "dump/elf_image.h"
#include "native/modules.h"
#include "vm/runtime_ops.h"
#include "vm/threads.h"

/*
 * A stripped library still lists its functions for the unwinder. .eh_frame_hdr (Linux Standard Base, Core, 10.6.2) has
 * their addresses in order, each with that of an entry whose fourth number is its size.
 */
static void find_unwinding_bounds(const struct cw_module *module, uint64_t addr, struct cw_machine_code *code)
{
	enum { TABLE_ENCODING_AT = 3, COUNT_AT = 8, TABLE_AT = 12, ROW_SIZE = 8, SIZE_IN_ENTRY = 12 };
	const struct cw_dump *dump = module->dump;
	uint64_t header = module->eh_frame_header, table = header + TABLE_AT;
	struct cw_fault fault = {0};
	if (cw_read_uint(dump, header + TABLE_ENCODING_AT, 1, &fault) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return;

	uint64_t above = 0;
	for (uint64_t end = cw_read_uint(dump, header + COUNT_AT, 4, &fault); above < end;) {
		uint64_t middle = above + (end - above) / 2;
		if (header + cw_read_int(dump, table + middle * ROW_SIZE, 4, &fault) > addr)
			end = middle;
		else
			above = middle + 1;
	}

	uint64_t row = table + (above - 1) * ROW_SIZE;
	uint64_t low = header + cw_read_int(dump, row, 4, &fault);
	uint64_t entry = header + cw_read_int(dump, row + 4, 4, &fault);
	uint64_t size = cw_read_uint(dump, entry + SIZE_IN_ENTRY, 4, &fault);
	if (above && !cw_failed(&fault) && low >= module->low && addr - low < size && size <= module->high - low) {
		code->low = low;
		code->high = low + size;
	}
}

static struct cw_machine_code function_holding(struct cw_module *module, uint64_t addr, struct cw_arena *arena)
{
	struct cw_machine_code code = {.kind = CW_CODE_FUNCTION, .origin = module->name};
	const struct cw_symbol *symbol = cw_module_symbol_at(module, addr);

	if (symbol && symbol->is_function) {
		CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
		cw_demangle(symbol->name, &name);
		code.name = cw_arena_copy(arena, cw_text_string(&name));
		code.low = symbol->low;
		code.high = symbol->low + CW_MAX(symbol->size, 1);
		return code;
	}

	find_unwinding_bounds(module, addr, &code);
	code.name = cw_arena_format(arena, "%s+0x%" PRIx64, module->name, (code.low ? code.low : addr) - module->low);
	return code;
}

struct cw_machine_code cw_code_holding(struct cw_runtime *runtime, uint64_t addr, struct cw_arena *arena)
{
	struct cw_module *module = cw_module_at(runtime, addr);
	if (module)
		return function_holding(module, addr, arena);

	const struct cw_thread_ops *threads = runtime->ops->threads;
	struct cw_machine_code code;
	if (threads && threads->code_at && threads->code_at(runtime, addr, arena, &code))
		return code;
	return (struct cw_machine_code){0};
}

const char *cw_code_address_name(const struct cw_machine_code *code, uint64_t addr, struct cw_arena *arena)
{
	if (!code->low || addr <= code->low)
		return code->name;
	return cw_arena_format(arena, "%s+0x%" PRIx64, code->name, addr - code->low);
}

struct cw_source_place cw_code_source(struct cw_runtime *runtime, uint64_t instruction, struct cw_arena *arena)
{
	struct cw_source_place place = {0};
	struct cw_module *module = cw_module_at(runtime, instruction);
	if (!module)
		return place;

	pthread_mutex_lock(&module->lock);
	struct cw_dwarf *dwarf = cw_module_debug_info(module, NULL);
	if (dwarf)
		place = *cw_dwarf_places(dwarf, instruction - module->bias);
	pthread_mutex_unlock(&module->lock);

	if (place.inlined) {
		CW_SCOPED(cw_text_deinit) struct cw_text name = {0};
		cw_demangle(place.inlined, &name);
		place.inlined = cw_arena_copy(arena, cw_text_string(&name));
	}
	return place;
}

/* glibc has made these addresses absolute; musl has not. */
static uint64_t table_address(const struct cw_module *module, uint64_t tag, struct cw_fault *fault)
{
	uint64_t addr = cw_elf_dynamic_value(module->dump, module->dynamic, tag, fault);
	return addr < module->low ? addr + module->bias : addr;
}

uint64_t cw_linkage_table(const struct cw_module *module)
{
	struct cw_fault fault = {0};
	uint64_t table = table_address(module, DT_PLTGOT, &fault);
	return cw_failed(&fault) || table == module->bias ? 0 : table;
}

/* The slot cannot tell, since it is filled in only by the first call. Its relocation can (gABI, "Relocation"). */
const char *cw_imported_name(struct cw_runtime *runtime, uint64_t slot, struct cw_arena *arena)
{
	enum { MOST_IMPORTS = 1 << 16, LONGEST_NAME = 4096 };
	const struct cw_dump *dump = runtime->dump;
	const struct cw_module *module = cw_module_at(runtime, slot);
	if (!module || !module->dynamic)
		return NULL;

	struct cw_fault fault = {0};
	uint64_t table = table_address(module, DT_JMPREL, &fault);
	bool has_addends = cw_elf_dynamic_value(dump, module->dynamic, DT_PLTREL, &fault) == DT_RELA;
	uint64_t size = has_addends ? CW_ELF_SIZE(dump, Rela) : CW_ELF_SIZE(dump, Rel);
	uint64_t count = cw_elf_dynamic_value(dump, module->dynamic, DT_PLTRELSZ, &fault) / size;

	for (uint64_t i = 0; i < CW_MIN(count, MOST_IMPORTS) && !cw_failed(&fault); i++) {
		uint64_t relocation = table + i * size;
		if (module->bias + CW_ELF_GET(dump, relocation, Rel, r_offset, &fault) != slot)
			continue;

		uint64_t info = CW_ELF_GET(dump, relocation, Rel, r_info, &fault);
		uint64_t index = dump->word_size == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
		uint64_t symbol = table_address(module, DT_SYMTAB, &fault) + index * CW_ELF_SIZE(dump, Sym);
		uint64_t name =
			table_address(module, DT_STRTAB, &fault) + CW_ELF_GET(dump, symbol, Sym, st_name, &fault);
		const char *mangled = cw_read_string(dump, name, LONGEST_NAME, arena, &fault);
		if (!index || cw_failed(&fault))
			return NULL;

		CW_SCOPED(cw_text_deinit) struct cw_text plain = {0};
		cw_demangle(mangled, &plain);
		return cw_arena_copy(arena, cw_text_string(&plain));
	}
	return NULL;
}

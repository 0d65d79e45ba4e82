/*
 * The figures are from oti/stackwalk.h, util/jitregs.c, and getJitDataResolvePushes and its neighbours in
 * compiler/runtime/MethodMetaData.c. The stances follow createPrologue, createEpilogue and the snippet that checks the
 * stack, in each processor's folder of compiler/.
 */
#include "openj9/threads/ports.h"

#include <elf.h>

#define BIT(number) (UINT32_C(1) << (number))
#define BITS(first, last) (UINT32_MAX >> (31 - (last)) & ~(BIT(first) - 1))

/* The four ways of jitAddSpilledRegisters. All but x86 pack an offset into the description, beside the registers. */

static uint32_t description_of(struct cw_ptr metadata, struct cw_fault *fault)
{
	return cw_ptr_get(metadata, "registerSaveDescription", fault);
}

static struct cw_j9_saves x86_saves(struct cw_ptr metadata, struct cw_fault *fault)
{
	uint64_t pushes = cw_ptr_get(metadata, "prologuePushes", fault);
	uint64_t temporaries =
		cw_ptr_get(metadata, "scalarTempSlots", fault) + cw_ptr_get(metadata, "objectTempSlots", fault);
	uint64_t word = cw_ptr_target_size(cw_ptr_member(metadata, "startPC"));

	return (struct cw_j9_saves){pushes ? description_of(metadata, fault) : 0, (temporaries + pushes) * word};
}

static struct cw_j9_saves aarch64_saves(struct cw_ptr metadata, struct cw_fault *fault)
{
	uint32_t description = description_of(metadata, fault);
	return (struct cw_j9_saves){description & BITS(16, 31), description & BITS(0, 15)};
}

static struct cw_j9_saves power_saves(struct cw_ptr metadata, struct cw_fault *fault)
{
	enum { FIRST_SAVED = 15, OFFSET_SHIFT = 17 };
	uint32_t description = description_of(metadata, fault);
	return (struct cw_j9_saves){description << FIRST_SAVED, description >> OFFSET_SHIFT};
}

static struct cw_j9_saves z_saves(struct cw_ptr metadata, struct cw_fault *fault)
{
	enum { OFFSET_SHIFT = 16 };
	uint32_t description = description_of(metadata, fault);
	return (struct cw_j9_saves){description & BITS(0, 15), description >> OFFSET_SHIFT};
}

static const char *const x86_64_names[] = {"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp", "rsp",
					   "r8",  "r9",	 "r10", "r11", "r12", "r13", "r14", "r15"};
static const char *const x86_32_names[] = {"eax", "ebx", "ecx", "edx", "edi", "esi", "ebp"};

#define TEN(stem) stem "0", stem "1", stem "2", stem "3", stem "4", stem "5", stem "6", stem "7", stem "8", stem "9"
#define THIRTY_TWO(letter) TEN(letter), TEN(letter "1"), TEN(letter "2"), letter "30", letter "31"
static const char *const x_names[] = {THIRTY_TWO("x")};
static const char *const r_names[] = {THIRTY_TWO("r")};

static const struct cw_j9_port ports[] = {
	{
		.machine = EM_X86_64,
		.word = 8,
		.is_tested = true,
		.register_count = 16,
		.register_names = x86_64_names,
		.preserved = BIT(1) | BITS(9, 15),
		.java_sp = "rsp",
		.stances = CW_J9_WHOLE | CW_J9_ONLY_RETURN,
		.red_zone = 128,
		.saves = x86_saves,
		.map_points_into_arrays = BIT(31),
		.unloaded_bits = UINT64_MAX,
		.glue = {.direct_call = 1,
			 .virtual_call = 6,
			 .recompilation = 13,
			 .data = 35,
			 .data_registers_at = 16,
			 .data_register_count = 16},
	},
	{
		.machine = EM_386,
		.word = 4,
		.register_count = 7,
		.register_names = x86_32_names,
		.preserved = BIT(1) | BIT(2) | BIT(5),
		.java_sp = "esp",
		.stances = CW_J9_WHOLE | CW_J9_ONLY_RETURN,
		.saves = x86_saves,
		.callee_pops_arguments = true,
		.map_points_into_arrays = BIT(31),
		.unloaded_bits = UINT32_MAX,
		.glue = {.direct_call = 1,
			 .virtual_call = 4,
			 .recompilation = 3,
			 .data = 32,
			 .data_registers_at = 20,
			 .data_register_count = 7},
	},
	{
		.machine = EM_AARCH64,
		.word = 8,
		.register_count = 32,
		.register_names = x_names,
		.j2i_prefix = "jit_r",
		.preserved = BITS(21, 28),
		.java_sp = "x20",
		.link = "x30",
		.stances = CW_J9_WHOLE | CW_J9_ONLY_RETURN | CW_J9_ABSENT | CW_J9_ABSENT_LINKED,
		.saves = aarch64_saves,
		.map_points_into_arrays = BIT(31),
		.unloaded_bits = UINT64_MAX,
		.glue = {.virtual_call = 8, .recompilation = 11, .data = 29, .data_register_count = 29},
	},
	{
		.machine = EM_PPC64,
		.word = 8,
		.register_count = 32,
		.register_names = r_names,
		.preserved = BITS(16, 31),
		.java_sp = "r14",
		.link = "lr",
		.stances = CW_J9_WHOLE | CW_J9_WHOLE_LINKED | CW_J9_ONLY_RETURN | CW_J9_ABSENT | CW_J9_ABSENT_LINKED,
		.red_zone = 288,
		.saves = power_saves,
		.maps_count_down = true,
		.map_points_into_arrays = BIT(18),
		.unloaded_bits = 1,
		.glue = {.virtual_call = 8, .recompilation = 11, .data = 33, .data_register_count = 32},
	},
	{
		.machine = EM_S390,
		.word = 8,
		.register_count = 16,
		.register_names = r_names,
		.preserved = BITS(6, 12),
		.java_sp = "r5",
		.link = "r14",
		.stances = CW_J9_WHOLE | CW_J9_ONLY_RETURN | CW_J9_ABSENT_LINKED,
		.saves = z_saves,
		.map_points_into_arrays = BIT(31),
		.unloaded_bits = UINT64_MAX,
		.glue = {.virtual_call = 3, .recompilation = 18, .data = 16, .data_register_count = 16},
	},
};

const struct cw_j9_port *cw_j9_port_of(const struct cw_dump *dump)
{
	for (size_t i = 0; i < CW_COUNT(ports); i++)
		if (ports[i].machine == dump->machine && ports[i].word == dump->word_size)
			return &ports[i];
	return NULL;
}

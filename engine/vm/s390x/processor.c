/* The registers of IBM Z, and where Linux keeps them: arch/s390/kernel/signal.c and its <asm/sigcontext.h>. */
#include "vm/processor.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <signal.h>

#include "vm/s390x/operations.h"
#include "vm/s390x/step.h"

/* Every frame starts with room in which a callee saves each register rN, at word N (s390x ABI, "The Stack Frame"). */
enum { SAVE_AREA_SIZE = 160, FIRST_PRESERVED = 6 };

/*
 * In bytes from a ucontext_t. A handler that wants no siginfo_t gets only the registers, and a pointer to them just
 * before; that frame goes by where its ucontext_t would be.
 */
enum { REGISTERS_POINTER_AT = 32, STATUS_WORD_AT = 40, FLOATS_AT = 248, SIGINFO_SIZE = 128 };

/* Translation, interrupts, the problem state and 64-bit addresses are on in every program's status word. */
static bool is_context(const struct cw_dump *dump, uint64_t addr)
{
	const uint64_t of_program = UINT64_C(0x0705000180000000), varying = UINT64_C(0x4000ff8000000000);

	return (cw_read_word(dump, addr + STATUS_WORD_AT, CW_IGNORE_FAULT) & ~varying) == of_program;
}

static bool is_short_frame(const struct cw_dump *dump, uint64_t context)
{
	return cw_read_word(dump, context + REGISTERS_POINTER_AT, CW_IGNORE_FAULT) == context + STATUS_WORD_AT;
}

static uint64_t context_at(const struct cw_dump *dump, uint64_t sp)
{
	uint64_t in_short_frame = sp + SAVE_AREA_SIZE + 8 - REGISTERS_POINTER_AT;

	return is_short_frame(dump, in_short_frame) ? in_short_frame : sp + SAVE_AREA_SIZE + 8 + SIGINFO_SIZE;
}

static uint64_t siginfo_of(const struct cw_dump *dump, uint64_t context)
{
	return is_short_frame(dump, context) ? 0 : context - SIGINFO_SIZE;
}

static uint64_t vectors_of(const struct cw_dump *dump, uint64_t context)
{
	(void)dump;
	return context + FLOATS_AT;
}

/* `svc 119` or `svc 173`: in the vDSO, or before Linux 5.14 on the stack. */
static bool is_return(const struct cw_dump *dump, uint64_t pc)
{
	uint64_t instruction = cw_read_uint(dump, pc, 2, CW_IGNORE_FAULT);

	return instruction == 0x0a77 || instruction == 0x0aad;
}

/* The frame has no record of a fault. But an instruction that would fault again has surely just done so. */
static struct cw_trap last_trap(const struct cw_dump *dump, uint64_t context)
{
	struct cw_registers registers;
	struct cw_operation operation;
	if (!cw_context_registers(dump, context, &registers))
		return (struct cw_trap){0};

	uint64_t pc = registers.values[CW_S390_PC];
	const struct cw_segment *code = cw_dump_segment_at(dump, pc);
	if (!code || !(code->permissions & CW_EXECUTE))
		return (struct cw_trap){SIGSEGV, true, pc, CW_ACCESS_EXECUTE};
	if (!cw_s390x_examine(dump, pc, &registers, &operation) || !operation.has_address)
		return (struct cw_trap){0};

	const struct cw_segment *data = cw_dump_segment_at(dump, operation.address);
	if (data && data->permissions & (operation.access == CW_ACCESS_READ ? CW_READ : CW_WRITE))
		return (struct cw_trap){0};
	return (struct cw_trap){SIGSEGV, true, operation.address, operation.access};
}

/*
 * C keeps no back chain unless it is built to, so this is only for HotSpot's ways in from C, which do not save
 * registers where C would. The call stub puts r6 to r14 from word 2 on (stubGenerator_s390.cpp); an upcall leaves only
 * its return address, in word 1 (upcallLinker_s390.cpp).
 */
static void leave_frame(const struct cw_dump *dump, uint64_t frame, struct cw_registers *caller)
{
	enum { WORD = 8, SAVED_AT = 2 * WORD, LINK_AT = SAVED_AT + (CW_S390_LINK - FIRST_PRESERVED) * WORD };
	cw_load_register(dump, caller, CW_S390_SP, frame);

	uint64_t sp = caller->values[CW_S390_SP], link = cw_read_word(dump, sp + LINK_AT, CW_IGNORE_FAULT);
	const struct cw_segment *code = cw_dump_segment_at(dump, link);
	bool is_call_stub = code && code->path && code->permissions & CW_EXECUTE;

	for (uint64_t i = FIRST_PRESERVED; is_call_stub && i < CW_S390_LINK; i++)
		cw_load_register(dump, caller, i, sp + SAVED_AT + (i - FIRST_PRESERVED) * WORD);
	cw_load_register(dump, caller, CW_S390_PC, sp + (is_call_stub ? LINK_AT : WORD));
}

static uint64_t single_in(uint64_t word)
{
	return word >> 32;
}

#define NAMED(name, place)                                                                                             \
	{                                                                                                              \
		name, place, STATUS_WORD_AT / 8 + (place)                                                              \
	}
#define R(number) NAMED("r" #number, (number) + 2)

const struct cw_processor cw_s390x = {
	.machine = EM_S390,
	.word_size = 8,
	.register_count = CW_S390_PC + 1,
	.unnumbered_count = 1,
	.pc = CW_S390_PC,
	.sp = CW_S390_SP,
	.fp = CW_S390_FP,
	.link = CW_S390_LINK,
	.registers = {R(0), R(1), R(2), R(3), R(4), R(5), R(6), R(7), R(8), R(9), R(10), R(11), R(12), R(13), R(14),
		      R(15), NAMED("pc", 1)},

	.signal = {is_context, context_at, siginfo_of, vectors_of, is_return, .fault_granule = 4096},
	.vectors = {{.at = 8, .stride = 8, .count = 16}},

	.code =
		{
			.capstone_arch = CS_ARCH_SYSZ,
			.capstone_mode = CS_MODE_BIG_ENDIAN,
			.shortest = 2,
			.longest = 6,
			.examine = cw_s390x_examine,
			.follows_call = cw_s390x_follows_call,
			.step = cw_s390x_step,
			.last_trap = last_trap,
		},

	/* r6 to r13 and r15; and the pc. */
	.c =
		{
			.preserved = 0x1bfc0,
			.first_vector = 16,
			.vector_order = (const uint8_t[]){0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15},
			.single_in = single_in,
			.long_double_size = 16,
			.frame_bias = SAVE_AREA_SIZE,
			.leave_frame = leave_frame,
		},
};

/* The registers of 64-bit ARM, and where Linux keeps them: arch/arm64/kernel/signal.c and its <asm/sigcontext.h>. */
#include "vm/processor.h"

#include <capstone/capstone.h>
#include <elf.h>
#include <signal.h>

#include "vm/aarch64/effects.h"
#include "vm/aarch64/operations.h"

enum { FP = CW_A64_FP, LINK = CW_A64_LINK, SP = CW_A64_SP, PC = CW_A64_PC };

/* In bytes from a ucontext_t, before which lies the siginfo_t. Each record starts with a tag and a size. */
enum { SIGINFO_SIZE = 128, FAULT_ADDRESS_AT = 176, REGISTERS_AT = 184, RECORDS_AT = 464 };
enum { VECTOR_TAG = 0x46508001, VECTOR_RECORD_SIZE = 528, SYNDROME_TAG = 0x45535201 };

static bool is_context(const struct cw_dump *dump, uint64_t addr)
{
	return cw_read_uint(dump, addr + RECORDS_AT, 4, CW_IGNORE_FAULT) == VECTOR_TAG &&
	       cw_read_uint(dump, addr + RECORDS_AT + 4, 4, CW_IGNORE_FAULT) == VECTOR_RECORD_SIZE;
}

static uint64_t context_at(const struct cw_dump *dump, uint64_t sp)
{
	(void)dump;
	return sp + SIGINFO_SIZE;
}

static uint64_t siginfo_of(const struct cw_dump *dump, uint64_t context)
{
	(void)dump;
	return context - SIGINFO_SIZE;
}

static uint64_t vectors_of(const struct cw_dump *dump, uint64_t context)
{
	(void)dump;
	enum { HEADER_SIZE = 16 };
	return context + RECORDS_AT + HEADER_SIZE;
}

/* `mov x8, #139` and `svc #0`, in the vDSO or the C library. Neither has rules that lead on from there. */
static bool is_return(const struct cw_dump *dump, uint64_t pc)
{
	const uint64_t both = UINT64_C(0xd4000001d2801168);

	return cw_read_word(dump, pc, CW_IGNORE_FAULT) == both || cw_read_word(dump, pc - 4, CW_IGNORE_FAULT) == both;
}

/* After a fault, the next record has the syndrome register, ESR_EL1 of Arm's manual. */
static struct cw_trap last_trap(const struct cw_dump *dump, uint64_t context)
{
	enum { CLASS_SHIFT = 26, CLASS_MASK = 0x3f, FETCH_ABORT = 0x20, DATA_ABORT = 0x24, WAS_WRITE = 1 << 6 };
	uint64_t record = context + RECORDS_AT + VECTOR_RECORD_SIZE;
	struct cw_fault fault = {0};
	uint64_t tag = cw_read_uint(dump, record, 4, &fault), syndrome = cw_read_word(dump, record + 8, &fault);
	uint64_t address = cw_read_word(dump, context + FAULT_ADDRESS_AT, &fault);

	uint64_t class = syndrome >> CLASS_SHIFT & CLASS_MASK;
	if (cw_failed(&fault) || tag != SYNDROME_TAG || (class != FETCH_ABORT && class != DATA_ABORT))
		return (struct cw_trap){0};

	enum cw_access access = syndrome & WAS_WRITE ? CW_ACCESS_WRITE : CW_ACCESS_READ;
	return (struct cw_trap){.signal = SIGSEGV,
				.has_address = true,
				.address = address,
				.access = class == FETCH_ABORT ? CW_ACCESS_EXECUTE : access};
}

#define NAMED(name, number)                                                                                            \
	{                                                                                                              \
		name, number, REGISTERS_AT / 8 + (number)                                                              \
	}
#define X(number) NAMED("x" #number, number)

const struct cw_processor cw_aarch64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.register_count = PC + 1,
	.pc = PC,
	.sp = SP,
	.fp = FP,
	.link = LINK,
	.signs_returns = true,
	.registers = {X(0),	      X(1),  X(2),  X(3),  X(4),  X(5),	 X(6),	X(7),
		      X(8),	      X(9),  X(10), X(11), X(12), X(13), X(14), X(15),
		      X(16),	      X(17), X(18), X(19), X(20), X(21), X(22), X(23),
		      X(24),	      X(25), X(26), X(27), X(28), X(29), X(30), NAMED("sp", SP),
		      NAMED("pc", PC)},

	.signal = {is_context, context_at, siginfo_of, vectors_of, is_return},
	.vectors = {{.at = 0, .stride = 16, .count = 32}},

	.code =
		{
			.capstone_arch = CS_ARCH_ARM64,
			.capstone_mode = CS_MODE_ARM,
			.shortest = 4,
			.longest = 4,
			.examine = cw_aarch64_examine,
			.follows_call = cw_aarch64_follows_call,
			.step = cw_a64_step,
			.last_trap = last_trap,
		},

	/* x19 to x29 and sp, as AAPCS64 says; and the pc. */
	.c = {.preserved = 0x1bff80000, .first_vector = 64, .long_double_size = 16, .chain = FP},
};

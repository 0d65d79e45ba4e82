/* A processor's registers, and those of a dump's threads. Each processor has a folder, and is listed in processor.c. */
#ifndef CW_VM_PROCESSOR_H
#define CW_VM_PROCESSOR_H

#include "model/threads.h"
#include "vm/runtime.h"

enum { CW_MOST_REGISTERS = 35, CW_MOST_VECTOR_REGISTERS = 40 };

struct cw_registers {
	uint64_t values[CW_MOST_REGISTERS];
	uint64_t known; /* a bit for each */
};

static inline bool cw_has_register(const struct cw_registers *registers, unsigned number)
{
	return registers && registers->known >> number & 1;
}

static inline void cw_set_register(struct cw_registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

/* Leaves it as it is if the word is unreadable. */
void cw_load_register(const struct cw_dump *dump, struct cw_registers *registers, unsigned number, uint64_t addr);

enum cw_access { CW_ACCESS_UNKNOWN, CW_ACCESS_READ, CW_ACCESS_WRITE, CW_ACCESS_EXECUTE };

/* What one instruction does, as far as that explains a fault or names a target. */
struct cw_operation {
	uint64_t next;
	enum {
		CW_DOES_OTHER,
		CW_DOES_CALL,
		CW_DOES_JUMP, /* always, or on a condition */
		CW_DOES_RETURN,
		CW_DOES_DIVIDE,
		CW_DOES_TRAP, /* it is there to stop the program */
	} kind;
	uint64_t target;   /* of a call, a jump or a return; 0 if it is not known */
	uint64_t constant; /* an operand that is wide enough to be an address, or 0 */
	bool has_divisor;  /* which is known */
	uint64_t divisor;

	/* Its operand in memory. */
	bool has_address; /* there is one, and its address is known */
	uint64_t address;
	enum cw_access access;
	unsigned needs_alignment;  /* in bytes, or 0 */
	const char *base_register; /* that the address counts from, or NULL */
	uint64_t base;		   /* its value */
};

/* What the processor said of a thread's last fault. The kernel repeats it with every signal that follows. */
struct cw_trap {
	int signal; /* that such a fault gives; 0 if there was none, or that cannot be told */
	bool has_address;
	uint64_t address;
	enum cw_access access;
};

struct cw_future;
struct cw_paths;

/* Registers go by their DWARF numbers. Those that have none, or one far from the rest, come last. */
struct cw_processor {
	unsigned machine, word_size;
	unsigned register_count, unnumbered_count;
	unsigned pc, sp, fp;
	unsigned link;	    /* where a call leaves its return address; 0 if calls push it */
	bool signs_returns; /* a return address may have a signature in its unused bits */
	struct cw_register_place {
		const char *name;
		uint8_t in_note, in_context; /* word indexes in elf_gregset_t and in ucontext_t */
	} registers[CW_MOST_REGISTERS];
	/* The frame that the kernel pushes for a signal, which goes by the address of its ucontext_t. */
	struct {
		bool (*is_context)(const struct cw_dump *dump, uint64_t addr); /* it has the marks that every one has */
		/* Where it would be, if `sp` were the stack pointer with which a handler has returned. */
		uint64_t (*context_at)(const struct cw_dump *dump, uint64_t sp);
		/* The addresses of its siginfo_t, and of the state of the vector unit; 0 if it has none. */
		uint64_t (*siginfo_of)(const struct cw_dump *dump, uint64_t context);
		uint64_t (*vectors_of)(const struct cw_dump *dump, uint64_t context);
		/* Whether `pc` is in the code to which handlers return. NULL if its rules for unwinding say so. */
		bool (*is_return)(const struct cw_dump *dump, uint64_t pc);
		unsigned fault_granule; /* to which the address of a fault is rounded down, or 0 */
	} signal;
	/* Where that state has its registers, as in a core's note. Rows may cover more than one processor uses. */
	struct cw_vector_row {
		unsigned at, stride, count;
	} vectors[2];

	struct {
		unsigned capstone_arch, capstone_mode;
		unsigned shortest, longest; /* instruction, in bytes */
		/* `registers` may be NULL. False if the bytes are unreadable, or no instruction that is known. */
		bool (*examine)(const struct cw_dump *dump, uint64_t pc, const struct cw_registers *registers,
				struct cw_operation *operation);
		/* Whether the instruction before `addr` is a call. */
		bool (*follows_call)(const struct cw_dump *dump, uint64_t addr);
		/* For vm/lookahead.h, and may be NULL: carries out the instruction at the pc. False if the path ends.
		 */
		bool (*step)(struct cw_paths *paths, struct cw_future *future);
		struct cw_trap (*last_trap)(const struct cw_dump *dump, uint64_t context);
		/* False for a number that the processor refuses as an address, whatever is mapped. May be NULL. */
		bool (*is_address)(uint64_t number);
	} code;

	/* The calling convention of C. */
	struct {
		uint64_t preserved;    /* a bit for each register whose value a caller can count on after a call */
		unsigned first_vector; /* the DWARF number of the first vector register */
		const uint8_t *vector_order; /* their places in the first row, by DWARF's order; NULL if the same */
		/* The 32 bits, such as a float, that one holds, given its word. NULL if they are the low ones. */
		uint64_t (*single_in)(uint64_t word);
		unsigned long_double_size; /* 10 for the x87's format, 16 for IEEE's, and 0 if it may be another */
		unsigned frame_bias;   /* how far the canonical frame address lies above the caller's stack pointer */
		unsigned linkage_base; /* the register in which a call of another library passes DT_PLTGOT, or 0 */
		/*
		 * The caller's registers, as far as a built frame that is linked to the next tells them. It is named by
		 * the address of that link. NULL for the usual record: the caller's frame pointer, and then the return
		 * address.
		 */
		void (*leave_frame)(const struct cw_dump *dump, uint64_t frame, struct cw_registers *caller);
		unsigned chain; /* the register that names such a frame, if the convention is that all are linked; or 0
				 */
	} c;
};

extern const struct cw_processor cw_x86_64, cw_i386, cw_aarch64, cw_ppc64, cw_s390x;

/* How many of its registers go by their DWARF numbers. */
static inline unsigned cw_numbered_count(const struct cw_processor *processor)
{
	return processor->register_count - processor->unnumbered_count;
}

/* NULL if stacks cannot be walked on the dump's. */
const struct cw_processor *cw_processor_of(const struct cw_dump *dump);

/* The core's note on the thread: by its id, or else by its stack. NULL if there is none. */
const struct cw_os_thread *cw_thread_note(const struct cw_dump *dump, const struct cw_thread *thread);
/* Those of the signal that stopped the thread, if `at_fault` and there was one; else the core's. False if neither. */
bool cw_thread_registers(const struct cw_dump *dump, const struct cw_thread *thread, bool at_fault,
			 struct cw_registers *registers);
/* The low 64 bits of each vector register that the core has for the thread, at its fault if any. Returns how many. */
size_t cw_thread_vector_words(const struct cw_dump *dump, const struct cw_thread *thread,
			      uint64_t words[CW_MOST_VECTOR_REGISTERS]);
/* One of those, by its DWARF number. False if that is no vector register's, or the core lacks it. */
bool cw_thread_vector_word(const struct cw_dump *dump, const struct cw_thread *thread, uint64_t number, uint64_t *word);

/* Whether a ucontext_t that the kernel pushed lies there; and its registers, of which some must be readable. */
bool cw_is_signal_context(const struct cw_dump *dump, uint64_t addr);
bool cw_context_registers(const struct cw_dump *dump, uint64_t context, struct cw_registers *registers);
/* The one that a handler leaves behind it when it returns with that stack pointer; 0 if there is none. */
uint64_t cw_signal_context_at(const struct cw_dump *dump, uint64_t sp);
/* Whether the code at `pc` is known to be that to which handlers return. */
bool cw_is_signal_return(const struct cw_dump *dump, uint64_t pc);

/* A return address as it was before it was signed. Any other address stays as it is. */
uint64_t cw_without_signature(const struct cw_dump *dump, uint64_t addr);

/* "SIGSEGV", or the number. */
struct cw_figure cw_signal_name(int number);
/* What a siginfo_t says; and what the core's notes do. */
void cw_cause_read_signal(const struct cw_dump *dump, uint64_t siginfo, struct cw_cause *cause, struct cw_fault *fault);
void cw_cause_take_core_signal(const struct cw_dump *dump, struct cw_cause *cause);
/* Where the kernel gives only the page of a fault, or the pc after it, has the instruction tell the rest. */
void cw_cause_make_exact(const struct cw_dump *dump, struct cw_cause *cause);

#endif

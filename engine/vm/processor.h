/* A processor's registers, and those of a dump's threads. Each processor has a folder, and is listed in processor.c. */
#ifndef CW_VM_PROCESSOR_H
#define CW_VM_PROCESSOR_H

#include "model/threads.h"
#include "vm/runtime.h"

enum { CW_MOST_REGISTERS = 34, CW_MOST_VECTOR_REGISTERS = 40 };

struct cw_registers {
	uint64_t values[CW_MOST_REGISTERS];
	uint64_t known; /* a bit for each */
};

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

/* Registers go by their DWARF numbers; the return address column holds the pc. */
struct cw_processor {
	unsigned machine, register_count;
	unsigned pc, sp, fp;
	struct cw_register_place {
		const char *name;
		uint8_t in_note, in_context; /* word indexes in elf_gregset_t and in ucontext_t */
	} registers[CW_MOST_REGISTERS];
	/* The frame that the kernel pushes for a signal, in bytes from its ucontext_t. */
	struct {
		unsigned marker_at, marker; /* 16 bits that are the same in every one */
		unsigned siginfo_at;
		unsigned vectors_at; /* the pointer to the state of the vector unit */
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
		/* False for a number that the processor refuses as an address, whatever is mapped. */
		bool (*is_address)(uint64_t number);
	} code;

	/* The calling convention of C. */
	struct {
		uint64_t preserved;    /* a bit for each register whose value a caller can count on after a call */
		unsigned first_vector; /* the DWARF number of the first vector register */
	} c;
};

extern const struct cw_processor cw_x86_64;

/* NULL if stacks cannot be walked on the dump's. */
const struct cw_processor *cw_processor_of(const struct cw_dump *dump);

/* The core's note on the thread: by its id, or else by its stack. NULL if there is none. */
const struct cw_os_thread *cw_thread_note(const struct cw_dump *dump, const struct cw_thread *thread);
/* Those of the signal that stopped the thread, if `at_fault` and there was one; else the core's. False if neither. */
bool cw_thread_registers(const struct cw_dump *dump, const struct cw_thread *thread, bool at_fault,
			 struct cw_registers *registers);
/* The low word of each vector register that the core has for the thread, at its fault if any. Returns how many. */
size_t cw_thread_vector_words(const struct cw_dump *dump, const struct cw_thread *thread,
			      uint64_t words[CW_MOST_VECTOR_REGISTERS]);

/* Whether a ucontext_t that the kernel pushed lies there; and its registers, of which some must be readable. */
bool cw_is_signal_context(const struct cw_dump *dump, uint64_t addr);
bool cw_context_registers(const struct cw_dump *dump, uint64_t context, struct cw_registers *registers);

/* "SIGSEGV", or the number. */
struct cw_figure cw_signal_name(int number);
/* What a siginfo_t says; and what the core's notes do. */
void cw_cause_read_signal(const struct cw_dump *dump, uint64_t siginfo, struct cw_cause *cause, struct cw_fault *fault);
void cw_cause_take_core_signal(const struct cw_dump *dump, struct cw_cause *cause);

#endif

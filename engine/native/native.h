/* A process as the kernel saw it: the runtime of a core with no JVM, and what lies beneath one that has. */
#ifndef CW_NATIVE_NATIVE_H
#define CW_NATIVE_NATIVE_H

#include "model/threads.h"
#include "vm/runtime.h"

/* Sets `ops` and the source of debug types. A VM that attaches later replaces the former. */
void cw_native_attach(struct cw_runtime *runtime);

/* Adds the environment, as the process was given it. */
bool cw_process_environment(const struct cw_dump *dump, struct cw_facts *facts, struct cw_error *error);
/* Adds `command_line`, as the process was given it. */
void cw_process_command_line(const struct cw_dump *dump, struct cw_facts *facts);
/*
 * A VM knows only its own options, and puts "java" before them. Where another program created it, this makes that
 * program's the `command_line`, and adds `program` and `jvm_options`.
 */
void cw_process_name_launcher(const struct cw_dump *dump, struct cw_facts *facts);
/* What the core's own signal says. For a JVM it is only a guess, used when the VM recorded nothing. */
void cw_process_cause(struct cw_runtime *runtime, struct cw_cause *cause);
/* A thread that has only registers. Its `addr` is its id. */
struct cw_thread cw_process_thread(const struct cw_dump *dump, const struct cw_os_thread *saved,
				   struct cw_arena *arena);

/* Unwinds the thread's C and C++ frames, and merges them with those that the stack holds. */
void cw_stack_add_machine_frames(struct cw_runtime *runtime, const struct cw_thread *thread, struct cw_stack *stack);
/*
 * Moves `registers` to the caller's, by the library's rules. False if it has none there, or they lead nowhere. The pc
 * is that of an instruction that was running, or else a return address.
 */
struct cw_registers;
bool cw_unwind_function(struct cw_runtime *runtime, struct cw_registers *registers, bool was_running);

#endif

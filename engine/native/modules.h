/* The program and its libraries: where they lie, their symbols and their debug files. Thread-safe; text is raw. */
#ifndef CW_NATIVE_MODULES_H
#define CW_NATIVE_MODULES_H

#include <pthread.h>

#include "vm/runtime.h"

struct cw_symbol {
	uint64_t low, size;
	const char *name; /* mangled */
	bool is_function;
	uint8_t rank; /* of several names for one place, the lowest is shown */
};

struct cw_symbols {
	CW_VECTOR(struct cw_symbol) list; /* by address */
	const char *source;		  /* in words; NULL if there are none */
};

struct cw_module {
	uint64_t low, high;
	uint64_t data_low;		   /* what it may write lies in [data_low, high) */
	uint64_t bias;			   /* from the addresses in its file to those in the process */
	uint64_t dynamic, eh_frame_header; /* where those sections are, or 0 */
	const char *path, *name;
	const char *build_id; /* in hexadecimal, or NULL */
	const struct cw_dump *dump;
	/* The kernel reserves nothing between the parts of what it loads, so others may have been put here. */
	uint64_t hole_low, hole_high;

	/* The rest is filled in on demand, under the lock, which is recursive. */
	pthread_mutex_t lock;
	struct cw_arena arena;
	struct cw_symbols symbols;
	const char *debug_file, *shared_debug_file, *debug_problem;
	struct cw_dwarf *debug_info, *file_frames, *saved_frames;
	atomic_bool has_symbols; /* read without the lock, which indexing holds for long */
	bool tried_debug_file, tried_debug_info, tried_call_frames;
};

struct cw_modules {
	CW_VECTOR(struct cw_module *) list; /* by address */
};

/* Never NULL. */
const struct cw_modules *cw_modules(struct cw_runtime *runtime);
/* Each gives NULL if there is none. A name is a path, a file name or the start of one. */
struct cw_module *cw_module_at(struct cw_runtime *runtime, uint64_t addr);
struct cw_module *cw_module_named(struct cw_runtime *runtime, const char *name);
/* The module whose ELF header is at `low`, for a dump with no runtime of its own. NULL if there is none. */
struct cw_module *cw_module_create(const struct cw_dump *dump, uint64_t low, const char *path);
void cw_module_destroy(struct cw_module *module);
bool cw_module_holds(const struct cw_module *module, uint64_t addr);
/* The code that the kernel maps into every process. */
bool cw_module_is_vdso(const struct cw_module *module);

/* Appends the dynamic symbols whose names start with `prefix`, as the process had them in memory. */
void cw_module_exports(struct cw_module *module, const char *prefix, struct cw_symbols *symbols,
		       struct cw_fault *fault);
/* The fullest table that can be had. */
const struct cw_symbols *cw_module_symbols(struct cw_module *module);
const struct cw_symbol *cw_module_symbol_at(struct cw_module *module, uint64_t addr);
/* By its mangled or its C++ name. */
const struct cw_symbol *cw_module_symbol_named(struct cw_module *module, const char *name);
/* Those whose C++ name matches `pattern`, or with NULL all; the variables first. Release it with CW_VECTOR_DEINIT. */
typedef CW_VECTOR(const struct cw_symbol *) cw_symbol_list;
cw_symbol_list cw_module_symbols_matching(struct cw_module *module, const char *pattern);
/* Appends the name as C++ spells it, without parameters. */
void cw_demangle(const char *name, struct cw_text *text);
/* Appends "symbol+0x1c" or "libc.so.6+0x891ec". False, adding nothing, outside any module. */
bool cw_name_address(struct cw_runtime *runtime, uint64_t addr, struct cw_text *text);

/* Where this machine has the very file that was loaded, and the one with its DWARF. NULL if it has none. */
const char *cw_module_file(struct cw_module *module);
const char *cw_module_debug_file(struct cw_module *module, struct cw_job *job);
/*
 * Each gives a sentence for the user, or NULL if there is nothing to say. The first says which build is needed and why
 * a file was refused, or that one is taken on trust; the second, that a debug file was refused or lacks its other part.
 */
const char *cw_module_file_problem(struct cw_module *module, struct cw_arena *arena);
const char *cw_module_debug_problem(struct cw_module *module);
/* False, with what is missing, if the debuginfod setting could do nothing here. */
bool cw_can_download_debug_files(struct cw_error *error);
/* Hold the module's lock while using it (native/dwarf_calls.h). NULL if there is no such file. */
struct cw_dwarf *cw_module_debug_info(struct cw_module *module, struct cw_job *job);
/* How to unwind from the instruction at `addr`. False if nothing on this machine or in the core says. */
struct cw_unwind_row;
bool cw_module_unwind_row(struct cw_module *module, uint64_t addr, unsigned register_count, struct cw_unwind_row *row);

#endif

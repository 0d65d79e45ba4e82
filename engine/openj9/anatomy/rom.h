/* The parts of a ROM class: what the VM makes of a class file. runtime/bcutil/ROMClassWriter.cpp writes them. */
#ifndef CW_OPENJ9_ANATOMY_ROM_H
#define CW_OPENJ9_ANATOMY_ROM_H

#include "openj9/fields.h"
#include "vm/anatomy_ops.h"
#include "vm/bytecode.h"

/* In the order in which they follow a method. */
enum cw_j9_method_annotations {
	CW_J9_ON_METHOD,
	CW_J9_ON_PARAMETERS,
	CW_J9_DEFAULT_VALUE,
	CW_J9_ON_METHOD_TYPES,
	CW_J9_ON_CODE_TYPES,
	CW_J9_METHOD_ANNOTATION_KINDS,
};

/* A J9ROMMethod and the optional parts that follow it: the address of each, or 0. */
struct cw_j9_rom_method {
	uint64_t addr, end;
	uint32_t modifiers;
	uint64_t code, code_size;
	uint64_t extended_modifiers, signature, exceptions;
	uint64_t annotations[CW_J9_METHOD_ANNOTATION_KINDS];
	uint64_t debug_slot, debug; /* the same if the information is inline */
	uint64_t stack_map, parameters;
};
struct cw_j9_rom_method cw_j9_rom_method_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* A J9ExceptionInfo is two counts. Its J9ExceptionHandlers follow, then the names of what the method throws. */
enum { CW_J9_EXCEPTION_INFO_SIZE = 4, CW_J9_HANDLER_SIZE = 16 };
struct cw_j9_exceptions {
	uint64_t handlers, handler_count;
	uint64_t thrown, thrown_count;
	uint64_t end;
};
struct cw_j9_exceptions cw_j9_exceptions_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

/* A J9MethodParameter: a self-relative pointer to its name, and two bytes of flags. A byte before them counts them. */
enum { CW_J9_PARAMETER_SIZE = 6 };

/* A J9MethodDebugInfo, as the places of its two tables. */
struct cw_j9_debug {
	uint64_t lines, lines_size, line_count;
	uint64_t variables, variable_count;
};
struct cw_j9_debug cw_j9_debug_at(const struct cw_j9 *j9, uint64_t addr, struct cw_fault *fault);

struct cw_j9_variable {
	int32_t slot, start, length;
	uint64_t names; /* self-relative pointers to the name, the signature and perhaps a generic signature */
	bool has_generic;
};
/* Entries are steps from the one before, so `line` and `variable` start as `{0}`. */
void cw_j9_next_line(struct cw_cursor *cursor, struct cw_line *line);
void cw_j9_next_variable(struct cw_cursor *cursor, struct cw_j9_variable *variable);
/* Appends those of the cw_method_tables in `wanted` that a J9MethodDebugInfo holds. */
void cw_j9_read_debug_tables(const struct cw_j9 *j9, uint64_t addr, unsigned wanted, struct cw_method_tables *tables);

/* The address of a self-relative pointer in the optional information; 0 if the class lacks that part. */
uint64_t cw_j9_optional_slot(struct cw_ptr rom_class, uint64_t flag, struct cw_fault *fault);

/* The constant pool follows the J9ROMClass. An entry is two halves of four bytes. */
enum { CW_J9_CONSTANT_SIZE = 8 };
static inline uint64_t cw_j9_constant_address(struct cw_ptr rom_class, uint64_t index)
{
	return cw_ptr_add(rom_class, 1).addr + index * CW_J9_CONSTANT_SIZE;
}

enum cw_j9_constant_kind {
	CW_J9_UNUSED,
	CW_J9_CLASS,
	CW_J9_STRING, /* also the text of an annotation */
	CW_J9_INT,
	CW_J9_FLOAT,
	CW_J9_LONG,
	CW_J9_DOUBLE,
	CW_J9_FIELD,
	CW_J9_METHOD,
	CW_J9_INTERFACE_METHOD,
	CW_J9_METHOD_TYPE,
	CW_J9_METHOD_HANDLE,
	CW_J9_DYNAMIC,
};
struct cw_j9_constant_type {
	enum cw_j9_constant_kind kind;
	const char *name; /* the VM's, without "J9CPTYPE_" */
};
/* CW_J9_UNUSED on a fault. */
struct cw_j9_constant_type cw_j9_constant_type(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index,
					       struct cw_fault *fault);
/* Sets `constant` and `descriptor`, or `fault`, from an entry of the constant pool. */
void cw_j9_constant(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_instruction *into,
		    struct cw_arena *arena);
/* The same for the name and type of an invokedynamic's call site. */
void cw_j9_call_site(const struct cw_j9 *j9, struct cw_ptr rom_class, uint64_t index, struct cw_instruction *into,
		     struct cw_arena *arena);

/* The J9Class that has this J9Method: after a redefinition, that may be an old version of the method's class. */
struct cw_ptr cw_j9_class_of_method(const struct cw_j9 *j9, uint64_t method);

extern const struct cw_dialect cw_j9_dialect;
void cw_j9_rebuild(struct cw_class_builder *builder);
void cw_j9_walk_rom_class(const struct cw_j9 *j9, const struct cw_class *class, struct cw_slots *slots,
			  struct cw_fault *fault);

#endif

/*
 * One model of C and C++ types, filled from OpenJ9's DDR blob, HotSpot's vmStructs or DWARF.
 *
 * The session owns the table and every type, field, constant and name in it. They last until it closes, and are not for
 * the caller to free or change. Names that are passed in are only borrowed, but a fault that quotes one points at it.
 * Every function here is thread-safe.
 */
#ifndef CW_TYPES_TYPES_H
#define CW_TYPES_TYPES_H

#include "base/table.h"
#include "dump/dump.h"

enum cw_type_kind {
	CW_TYPE_VOID, /* also a function, or a type known only by name */
	CW_TYPE_BOOL,
	CW_TYPE_INTEGER,
	CW_TYPE_CHARACTER, /* an integer that pointers and arrays show as text */
	CW_TYPE_FLOAT,
	CW_TYPE_ENUM,
	CW_TYPE_STRUCT, /* also a class, a union, or a bag of constants */
	CW_TYPE_POINTER,
	CW_TYPE_ARRAY,
	CW_TYPE_RELATIVE,  /* a signed distance from the slot itself; 0 is null */
	CW_TYPE_REFERENCE, /* to a Java object; compressed if it is narrower than a word */
	CW_TYPE_CLASS,	   /* the class slot of an object's header; likewise */
};

struct cw_constant {
	const char *name;
	int64_t value;
};

struct cw_field {
	const char *name;
	const struct cw_type *type;
	const struct cw_type *owner;
	uint64_t offset; /* from the start of the owner; for a static, its address */
	bool is_static;
	/* A bit-field is `bit_width` bits, `bit_shift` above the low end of the type->size bytes at `offset`. */
	uint8_t bit_width, bit_shift;
	/* For a flag word: single-bit constants that name its bits. */
	const struct cw_constant *flags;
	size_t flag_count;
};

/* Where a type's description comes from; built-in and derived types have none. */
enum cw_type_origin { CW_ORIGIN_NONE, CW_ORIGIN_DDR, CW_ORIGIN_VM_STRUCTS, CW_ORIGIN_DWARF };

struct cw_type {
	struct cw_types *types;
	const char *name; /* as C spells it: "J9Class", "J9Class*", "U8[16]" */
	enum cw_type_kind kind;
	uint64_t size;
	bool is_signed;
	bool is_union;
	const struct cw_type *target; /* of a pointer, array or relative pointer; never NULL for those */
	uint64_t length;	      /* of an array; 0 if unknown */
	enum cw_type_origin origin;

	/* Filled by the source, perhaps on demand: read them only through cw_type_complete(). */
	const struct cw_type *super; /* lies at offset 0 */
	struct cw_field *fields;     /* its own, not the inherited ones */
	size_t field_count;
	const struct cw_constant *constants;
	size_t constant_count;

	/* The rest is the engine's own. `complete` runs once, before the members above are first read. */
	void (*complete)(struct cw_type *type);
	void *source_data;
	uint64_t source_key;
	atomic_bool is_complete;
	_Atomic(const struct cw_type *) pointer;
};

struct cw_types {
	const struct cw_dump *dump;
	struct cw_types_private *private; /* the engine's own */
};

/* Derived types, which are made on first use. Never NULL. A `length` of 0, or an impossible one, is unknown. */
const struct cw_type *cw_type_pointer_to(const struct cw_type *target);
const struct cw_type *cw_type_array_of(const struct cw_type *element, uint64_t length);

/*
 * Look-ups in the VM's own table and among C's own types: quick, and what walkers use. Wherever a name is asked for,
 * here and in pointers/pointer.h, "a|b" means the first of those that exists, for what moves between VM releases.
 */

/* NULL if there is no such type. */
const struct cw_type *cw_types_find(const struct cw_types *types, const char *name);
/* False, leaving `value` alone, if there is no such constant. */
bool cw_types_find_constant(const struct cw_types *types, const char *name, int64_t *value);
/* 0 and CW_FAULT_NO_CONSTANT if there is none. */
uint64_t cw_types_constant(const struct cw_types *types, const char *name, struct cw_fault *fault);
/* For a constant that older VMs rightly lack. */
uint64_t cw_types_constant_or(const struct cw_types *types, const char *name, uint64_t otherwise);
/* 0 and CW_FAULT_NO_TYPE if there is no such type, or it is only named. */
uint64_t cw_types_size_of(const struct cw_types *types, const char *name, struct cw_fault *fault);
/* Every type of the VM's own table, in the order added. The array is the table's; it is NULL if there are none. */
const struct cw_type *const *cw_types_list(const struct cw_types *types, size_t *count);

/*
 * Look-ups for names that a user typed. They try the VM's table and then the libraries' DWARF, which may take long the
 * first time. `job` may be NULL. Each gives NULL or false if there is no such name, or the job was cancelled.
 */

/* The VM's table is also tried in any letter case. "dwarf:NAME" asks DWARF alone. */
const struct cw_type *cw_types_search(const struct cw_types *types, const char *name, struct cw_job *job);
/* A global, or "Type::member", as a static field. Its type is void where only a symbol is known. */
const struct cw_field *cw_types_search_variable(const struct cw_types *types, const char *name, struct cw_job *job);
bool cw_types_search_constant(const struct cw_types *types, const char *name, int64_t *value, struct cw_job *job);
/* A member that the VM's table leaves out is looked for in DWARF's type of the same name and size. */
const struct cw_field *cw_type_search_field(const struct cw_type *type, const char *name, struct cw_job *job);
/* Visits the name of each type in DWARF, once for each library that defines it. It stops early if cancelled. */
void cw_types_each_debug_name(const struct cw_types *types, void (*visit)(void *context, const char *name),
			      void *context, struct cw_job *job);

/* Returns `type`, with its members filled in. Those that cannot be read are left out. */
const struct cw_type *cw_type_complete(const struct cw_type *type);
/* Inherited and static members too. NULL if absent, or if `type` is NULL. The second needs no NUL after its names. */
const struct cw_field *cw_type_field(const struct cw_type *type, const char *name);
const struct cw_field *cw_type_field_bytes(const struct cw_type *type, const char *names, size_t length);
/* All members, inherited ones included, by offset, with the statics last. The caller frees the array, which may be
 * NULL. */
const struct cw_field **cw_type_members(const struct cw_type *type, size_t *count);
/* The name of an enum's value. NULL if it has none, or if `type` is NULL. */
const char *cw_type_constant_name(const struct cw_type *type, int64_t value);
/* Whether members mention the type, but the type data does not describe it. */
bool cw_type_is_only_named(const struct cw_type *type);
/* Whether a value of this type is one number, which cw_ptr_value can read. */
bool cw_type_is_scalar(const struct cw_type *type);

struct cw_type_statistics {
	uint64_t types, derived_types, fields, constants;
	uint64_t lookups, misses;	      /* of types by name */
	uint64_t field_lookups, field_misses; /* of members by name */
};
/* The counts of look-ups are approximate while several threads make them. */
struct cw_type_statistics cw_types_statistics(const struct cw_types *types);

#endif

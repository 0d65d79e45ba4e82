/*
 * One model of C and C++ types, filled from OpenJ9's DDR blob, HotSpot's vmStructs or DWARF.
 * Types live as long as their `cw_types`. Every function here is thread-safe, once the VM's own table is loaded.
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

	/* For a lazy source: runs once, under the types' lock, before the members above are first read. */
	void (*complete)(struct cw_type *type);
	void *source_data;
	uint64_t source_key;

	atomic_bool is_complete;
	_Atomic(const struct cw_type *) pointer;
};

/* A source that is too slow to read up front. Its functions may block, and take the types' lock themselves. */
struct cw_type_source {
	const struct cw_type *(*find_type)(void *data, const char *name, struct cw_job *job);
	/* A global or a static member, as a static field. `type` is void where only a symbol is known. */
	const struct cw_field *(*find_variable)(void *data, const char *name, struct cw_job *job);
	bool (*find_constant)(void *data, const char *name, int64_t *value, struct cw_job *job);
	void (*each_type_name)(void *data, void (*visit)(void *context, const char *name), void *context,
			       struct cw_job *job);
	void *data;
};

/* Slots whose width and meaning only the program that ran can tell. */
enum cw_packed_slot { CW_PACKED_REFERENCE, CW_PACKED_CLASS, CW_PACKED_MONITOR };
/* Its functions are NULL where no such program is known; the slots are then plain words. */
struct cw_slot_decoder {
	unsigned (*size)(const void *context, enum cw_packed_slot slot);
	uint64_t (*decode)(const void *context, enum cw_packed_slot slot, uint64_t raw, unsigned size);
	const void *context;
};

struct cw_types {
	const struct cw_dump *dump;
	struct cw_slot_decoder slots;
	struct cw_type_source debug; /* all NULL if there is none */
	struct cw_types_private *private;
};

/* Starts with C's own types: void, bool, char, int, "unsigned long", uint32_t, size_t, double and so on. */
struct cw_types *cw_types_create(const struct cw_dump *dump);
void cw_types_destroy(struct cw_types *types);

/* For sources. The lock is recursive; hold it while using the arena. */
void cw_types_lock(struct cw_types *types);
void cw_types_unlock(struct cw_types *types);
struct cw_arena *cw_types_arena(struct cw_types *types);
/* A new type that no name finds yet. The name is copied. */
struct cw_type *cw_type_create(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size);
/* The next three are for the VM's own table, while the dump opens. Names are borrowed; a later one wins. */
void cw_types_add(struct cw_types *types, const char *name, const struct cw_type *type);
void cw_types_add_constant(struct cw_types *types, const struct cw_constant *constant);
/* A name that expressions know, such as `vm`: a static field whose `offset` is the address of the value. */
void cw_types_add_variable(struct cw_types *types, const struct cw_field *variable);

const struct cw_type *cw_type_pointer_to(const struct cw_type *target);
const struct cw_type *cw_type_array_of(const struct cw_type *element, uint64_t length);
/* A self-relative pointer of `size` bytes. */
const struct cw_type *cw_type_relative_to(const struct cw_type *target, unsigned size);

/*
 * Look-ups in the VM's own table: quick, and what walkers use. Wherever a name is asked for, here and in
 * pointers/pointer.h, "a|b" means the first of those that exists, for what moves between VM releases.
 */
const struct cw_type *cw_types_find(const struct cw_types *types, const char *name);
bool cw_types_find_constant(const struct cw_types *types, const char *name, int64_t *value);
/* Faults with CW_FAULT_NO_CONSTANT or CW_FAULT_NO_TYPE. */
uint64_t cw_types_constant(const struct cw_types *types, const char *name, struct cw_fault *fault);
uint64_t cw_types_size_of(const struct cw_types *types, const char *name, struct cw_fault *fault);
/* For a constant that older VMs rightly lack. */
uint64_t cw_types_constant_or(const struct cw_types *types, const char *name, uint64_t otherwise);
/* Every type of the VM's own table, in the order added. */
const struct cw_type *const *cw_types_list(const struct cw_types *types, size_t *count);

/*
 * Look-ups for names that a user typed: the VM's table, then in any letter case, then the debug source, which may take
 * long. "dwarf:NAME" asks the debug source alone.
 */
const struct cw_type *cw_types_search(const struct cw_types *types, const char *name, struct cw_job *job);
/* Also "Type::member" for a static member. */
const struct cw_field *cw_types_search_variable(const struct cw_types *types, const char *name, struct cw_job *job);
bool cw_types_search_constant(const struct cw_types *types, const char *name, int64_t *value, struct cw_job *job);
/* A member that the VM's table leaves out is looked for in the debug source's type of the same name. */
const struct cw_field *cw_type_search_field(const struct cw_type *type, const char *name, struct cw_job *job);

const struct cw_type *cw_type_complete(const struct cw_type *type);
/* Inherited and static members too. NULL if absent, or if `type` is NULL. */
const struct cw_field *cw_type_field(const struct cw_type *type, const char *name);
const struct cw_field *cw_type_field_bytes(const struct cw_type *type, const char *names, size_t length);
/* All members, inherited ones included, by offset, with the statics last. The caller frees the array. */
const struct cw_field **cw_type_members(const struct cw_type *type, size_t *count);
/* The name of an enum's value, or NULL. */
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
struct cw_type_statistics cw_types_statistics(const struct cw_types *types);

#endif

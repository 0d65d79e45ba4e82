/*
 * Typed pointers: an address that travels with the type of what it points at. They are plain values.
 *
 * A step that fails gives a pointer that stands for the failure. Further steps pass it on, and the first read through
 * it reports the original fault, so a chain needs one check, at its end:
 *
 *	uint64_t id = cw_ptr_get(cw_ptr_follow(vm, "mainThread"), "osThread->tid", &fault);
 *
 * A `path` is member names joined by "->". Each step goes into a member, and through it if it is a pointer. A step may
 * list alternatives, as in "_len|_length". Paths must outlive the faults that quote them: use literals.
 *
 * A pointer owns nothing, needs no release, and is good on any thread until the session closes. A function that takes
 * a `fault` gives 0, false or NULL on failure, and records the cause there unless it holds an earlier one: a pointer
 * that had failed, a null pointer, a name that the type data lacks, or memory that the reader cannot give.
 */
#ifndef CW_POINTERS_POINTER_H
#define CW_POINTERS_POINTER_H

#include "dump/reader.h"
#include "types/types.h"

struct cw_ptr {
	const struct cw_type *type; /* of the target; NULL exactly when the pointer stands for a failure */
	uint64_t addr;		    /* for a failure, the fault's address */
	const char *failure_what;
	uint8_t failure;	      /* an enum cw_fault_kind */
	uint8_t bit_width, bit_shift; /* set when the target is a bit-field */
};

/* A NULL type gives a failure. */
static inline struct cw_ptr cw_ptr_to(const struct cw_type *type, uint64_t addr)
{
	return (struct cw_ptr){.type = type, .addr = addr, .failure = type ? CW_FAULT_NONE : CW_FAULT_NO_TYPE};
}

/* By the name of the target's type. It fails with CW_FAULT_NO_TYPE. */
struct cw_ptr cw_ptr_make(const struct cw_types *types, const char *type, uint64_t addr);
/* A static member or global of the VM's table, such as ("Universe", "_collectedHeap"): a pointer to its storage. It
 * fails with CW_FAULT_NO_TYPE or CW_FAULT_NO_FIELD. */
struct cw_ptr cw_ptr_static(const struct cw_types *types, const char *type, const char *member);
/* The pointer that stands for a fault. */
struct cw_ptr cw_ptr_failed(const struct cw_fault *fault);
/* The same address, with another target. They fail as cw_ptr_make and cw_ptr_to do. */
struct cw_ptr cw_ptr_cast(struct cw_ptr ptr, const char *type);
struct cw_ptr cw_ptr_cast_to(struct cw_ptr ptr, const struct cw_type *type);

/* False, with the fault recorded, if the pointer stands for a failure. Null is sound. */
bool cw_ptr_check(struct cw_ptr ptr, struct cw_fault *fault);

/* False for a failure. */
static inline bool cw_ptr_is_null(struct cw_ptr ptr)
{
	return ptr.type && !ptr.addr;
}

/* Neither null nor failed: the test for a list walk to go on. Check the last pointer afterwards. */
static inline bool cw_ptr_is_set(struct cw_ptr ptr)
{
	return ptr.type && ptr.addr;
}

/* The address, which may be 0; and the address, with a fault for null. */
uint64_t cw_ptr_address(struct cw_ptr ptr, struct cw_fault *fault);
uint64_t cw_ptr_nonnull_address(struct cw_ptr ptr, struct cw_fault *fault);
/* Of the target. The name is the type's own. They give "(unreadable)" and 0 for a failure. */
const char *cw_ptr_type_name(struct cw_ptr ptr);
uint64_t cw_ptr_target_size(struct cw_ptr ptr);

/* Arithmetic reads nothing and cannot fail. It wraps at the dump's word size. Elements of a type with no size count as
 * bytes. */
struct cw_ptr cw_ptr_add(struct cw_ptr ptr, int64_t elements);
struct cw_ptr cw_ptr_subtract(struct cw_ptr ptr, int64_t elements);
struct cw_ptr cw_ptr_add_bytes(struct cw_ptr ptr, int64_t bytes);
struct cw_ptr cw_ptr_subtract_bytes(struct cw_ptr ptr, int64_t bytes);
/* Element `index` of the array that `ptr` points at, or else of the row of targets that starts there. Null fails. */
struct cw_ptr cw_ptr_index(struct cw_ptr ptr, int64_t index);
/* a - b, in elements of a's target. */
int64_t cw_ptr_difference(struct cw_ptr a, struct cw_ptr b, struct cw_fault *fault);
/* Clears the bits that word alignment leaves free, or those of `mask`. */
struct cw_ptr cw_ptr_untag(struct cw_ptr ptr);
struct cw_ptr cw_ptr_untag_mask(struct cw_ptr ptr, uint64_t mask);
/* Whether the address has all, or any, of the bits of `mask`. */
bool cw_ptr_all_bits(struct cw_ptr ptr, uint64_t mask, struct cw_fault *fault);
bool cw_ptr_any_bits(struct cw_ptr ptr, uint64_t mask, struct cw_fault *fault);
/* -1, 0 or 1, by unsigned address. */
int cw_ptr_compare(struct cw_ptr a, struct cw_ptr b, struct cw_fault *fault);
/* By address. A failure equals nothing. */
bool cw_ptr_equal(struct cw_ptr a, struct cw_ptr b, struct cw_fault *fault);

/* A pointer to the member itself. It fails for a name that the type lacks, and for a member of a null pointer. */
struct cw_ptr cw_ptr_member(struct cw_ptr ptr, const char *path);
struct cw_ptr cw_ptr_field(struct cw_ptr ptr, const struct cw_field *field);
/* Whether the target's type has that member, which is one name and no path. False for a failure. */
bool cw_ptr_has(struct cw_ptr ptr, const char *member);
/* Reads the pointer that `ptr` points at. An integer gives a void pointer; an array, its first element. */
struct cw_ptr cw_ptr_load(struct cw_ptr ptr);
/* cw_ptr_load(cw_ptr_member()). A member that is itself a structure gives a pointer to it. */
struct cw_ptr cw_ptr_follow(struct cw_ptr ptr, const char *path);
/*
 * Reads the scalar that `ptr` points at: an integer, sign-extended if signed; a float's bits; or the address that a
 * pointer, relative pointer, reference or class slot stands for. A structure that only wraps a scalar gives that.
 */
uint64_t cw_ptr_value(struct cw_ptr ptr, struct cw_fault *fault);
/* cw_ptr_value(cw_ptr_member()). */
uint64_t cw_ptr_get(struct cw_ptr ptr, const char *path, struct cw_fault *fault);

/* cw_ptr_get for a member that counts something: above `most` it is corrupt. */
static inline uint64_t cw_ptr_count(struct cw_ptr ptr, const char *path, uint64_t most, struct cw_fault *fault)
{
	return cw_checked_count(cw_ptr_get(ptr, path, fault), most, ptr.addr, fault);
}

/* The C string that a member points at or holds, copied into the arena, which owns it. NULL with no fault for a null
 * pointer. */
char *cw_ptr_get_string(struct cw_ptr ptr, const char *path, struct cw_arena *arena, struct cw_fault *fault);

/* Reads at a byte offset, whatever the target's type. `char` is Java's, of 16 bits. */
bool cw_ptr_bool_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
int8_t cw_ptr_byte_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
int16_t cw_ptr_short_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
uint16_t cw_ptr_char_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
int32_t cw_ptr_int_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
int64_t cw_ptr_long_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
float cw_ptr_float_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
double cw_ptr_double_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
int64_t cw_ptr_signed_word_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
uint64_t cw_ptr_word_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
/* A void pointer, or a failure if the word is unreadable. */
struct cw_ptr cw_ptr_pointer_at(struct cw_ptr ptr, int64_t offset);
/* Copies into the caller's buffer, none of which is to be trusted on failure. */
bool cw_ptr_bytes_at(struct cw_ptr ptr, int64_t offset, void *out, size_t size, struct cw_fault *fault);
/* Slots as wide as the VM's encoding makes them. The first two give addresses; the last, the raw lock word. */
uint64_t cw_ptr_reference_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
uint64_t cw_ptr_class_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);
uint64_t cw_ptr_monitor_at(struct cw_ptr ptr, int64_t offset, struct cw_fault *fault);

/* A member resolved once, for loops. It is a plain value, which borrows the names it was found by. One that this VM
 * lacks faults, by name, when it is read. */
struct cw_member {
	const struct cw_field *field; /* NULL if absent */
	const char *name;
	enum cw_fault_kind absence;
};

/* `type` may list alternatives too: the first that has the member counts. */
struct cw_member cw_member_find(const struct cw_types *types, const char *type, const char *member);
/* For a static member, its address. */
uint64_t cw_member_offset(struct cw_member member, struct cw_fault *fault);
/* The member of the structure at `addr`: a pointer to it, and its value as cw_ptr_value reads it. */
struct cw_ptr cw_member_at(struct cw_member member, uint64_t addr);
uint64_t cw_member_get(struct cw_member member, uint64_t addr, struct cw_fault *fault);

#endif

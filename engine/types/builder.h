/* For the engine alone: making the table of types, and filling it from a source. */
#ifndef CW_TYPES_BUILDER_H
#define CW_TYPES_BUILDER_H

#include "types/types.h"

/* Starts with C's own types: void, bool, char, int, "unsigned long", uint32_t, size_t, double and so on. */
struct cw_types *cw_types_create(const struct cw_dump *dump);
/* `types` may be NULL. */
void cw_types_destroy(struct cw_types *types);

/* The lock is recursive; hold it while using the arena. */
void cw_types_lock(struct cw_types *types);
void cw_types_unlock(struct cw_types *types);
struct cw_arena *cw_types_arena(struct cw_types *types);

/* A new type that no name finds yet. The name is copied. */
struct cw_type *cw_type_create(struct cw_types *types, enum cw_type_kind kind, const char *name, uint64_t size);
/* A self-relative pointer of `size` bytes. */
const struct cw_type *cw_type_relative_to(const struct cw_type *target, unsigned size);

/* The next three are for the VM's own table, while the dump opens. Names are borrowed; a later one wins. */
void cw_types_add(struct cw_types *types, const char *name, const struct cw_type *type);
void cw_types_add_constant(struct cw_types *types, const struct cw_constant *constant);
/* A name that expressions know, such as `vm`: a static field whose `offset` is the address of the value. */
void cw_types_add_variable(struct cw_types *types, const struct cw_field *variable);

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
void cw_types_set_debug_source(struct cw_types *types, struct cw_type_source source);

/* Slots whose width and meaning only the program that ran can tell. */
enum cw_packed_slot { CW_PACKED_REFERENCE, CW_PACKED_CLASS, CW_PACKED_MONITOR };

struct cw_slot_decoder {
	unsigned (*size)(const void *context, enum cw_packed_slot slot);
	uint64_t (*decode)(const void *context, enum cw_packed_slot slot, uint64_t raw, unsigned size);
	const void *context;
};
void cw_types_set_slot_decoder(struct cw_types *types, struct cw_slot_decoder decoder);
/* Until there is a decoder, such slots are plain words. */
unsigned cw_types_slot_size(const struct cw_types *types, enum cw_packed_slot slot);
uint64_t cw_types_decode_slot(const struct cw_types *types, enum cw_packed_slot slot, uint64_t raw, unsigned size);

#endif

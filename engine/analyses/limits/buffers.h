/* The direct buffers that stand for memory of their own: no slice, no duplicate, and none that has been freed. */
#ifndef CW_ANALYSES_LIMITS_BUFFERS_H
#define CW_ANALYSES_LIMITS_BUFFERS_H

#include "model/inventory.h"

enum cw_buffer_kind {
	CW_BUFFER_ALLOCATED, /* by ByteBuffer.allocateDirect, which counts it against the JDK's limit */
	CW_BUFFER_MAPPED,    /* a part of a file */
	/* Around memory that native code or a library such as Netty manages, and may have freed or wrapped twice. */
	CW_BUFFER_WRAPPED,
};

struct cw_direct_buffer {
	uint64_t object; /* it may be garbage whose memory is yet to be freed */
	uint64_t address, capacity;
	enum cw_buffer_kind kind;
};

struct cw_direct_buffers {
	CW_VECTOR(struct cw_direct_buffer) list; /* by `object` */
	struct cw_damage_log damage;		 /* the inventory's too */
};

/*
 * Built on first use, by one pass over the heap. It is shared, read-only, and lives as long as the model. NULL, with
 * `error` set, if cancelled or if the objects cannot be listed. Empty for a dump with no values.
 */
const struct cw_direct_buffers *cw_direct_buffers(struct cw_model *model, struct cw_job *job, struct cw_error *error);
/* NULL if that object is none of them. */
const struct cw_direct_buffer *cw_direct_buffer_at(const struct cw_direct_buffers *buffers, uint64_t object);

/* For any one direct buffer, with no pass: whether its cleaner has given its memory back. */
bool cw_is_buffer_freed(struct cw_model *model, uint64_t buffer);

#endif

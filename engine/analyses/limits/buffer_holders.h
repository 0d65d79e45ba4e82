/* Who holds the memory of direct buffers. Netty's pools are passed over, for whoever has taken buffers from them. */
#ifndef CW_ANALYSES_LIMITS_BUFFER_HOLDERS_H
#define CW_ANALYSES_LIMITS_BUFFER_HOLDERS_H

#include "analyses/holders/holders.h"
#include "analyses/limits/buffers.h"

/* Starts as `{0}`; release `tally`. */
struct cw_buffer_holders {
	struct cw_holder_tally tally; /* of the buffers that something holds */
	uint64_t held;		      /* their bytes */
	struct cw_tally garbage;      /* buffers that await a collection to free their memory */
	struct cw_tally chunks;	      /* of Netty's pools, which are in none of the above */
	uint64_t free_in_chunks;
	uint64_t reached; /* the bytes of all chunks and other buffers that are no garbage */
	bool is_done;
};

/* Of the buffers of one kind. False, with `error` set, if cancelled or if the objects cannot be listed. */
bool cw_find_buffer_holders(struct cw_model *model, struct cw_namer *namer, enum cw_buffer_kind kind,
			    struct cw_buffer_holders *holders, struct cw_job *job, struct cw_error *error);

#endif

/* Memory as lines of labelled bytes, for the hex page and the hex pane. */
#ifndef CW_ANALYSES_WHATIS_HEX_LINES_H
#define CW_ANALYSES_WHATIS_HEX_LINES_H

#include "analyses/whatis/whatis.h"

struct cw_hex_byte {
	uint8_t value;
	bool is_read;
	const struct cw_slot *slot; /* NULL if nothing explains it */
	const struct cw_slot *owner;
};

/* Starts as `{0}`. */
struct cw_hex {
	uint64_t low, size;
	struct cw_hex_byte *bytes;
	struct cw_deferral *deferral; /* as given to cw_hex_read; it holds for the labels too */
	struct cw_arena arena;
};

/* Replaces what `hex` held. `size` is a screenful or so. */
void cw_hex_read(struct cw_runtime *runtime, uint64_t low, uint64_t size, struct cw_deferral *deferral,
		 struct cw_hex *hex);
void cw_hex_deinit(struct cw_hex *hex);

/* Appends "Zoo$Order: class, id | String: value" for `count` bytes, with the slot at `chosen` in braces. */
void cw_hex_label(struct cw_runtime *runtime, const struct cw_hex *hex, size_t first, size_t count, uint64_t chosen,
		  struct cw_text *text);
/* Where the slot or the word at that byte points; 0 if nowhere. */
uint64_t cw_hex_target(struct cw_runtime *runtime, const struct cw_hex *hex, size_t index);

#endif

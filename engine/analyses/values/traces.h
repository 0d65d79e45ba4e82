/* Reads the messages and frames of throwables, decoding each distinct entry of their backtraces only once. */
#ifndef CW_ANALYSES_VALUES_TRACES_H
#define CW_ANALYSES_VALUES_TRACES_H

#include "analyses/values/throwables.h"
#include "model/backtraces.h"

struct cw_trace_reader {
	struct cw_inspector inspector;
	struct cw_arena *arena;	 /* for the text of decoded frames */
	struct cw_arena scratch; /* for that of frames which the program has filled in, if it need not last */
	bool keeps_all_text;
	struct cw_table decoded;
	bool lacks_methods; /* for some throwable so far */
	bool lacks_record;  /* of this one's frames, altogether */
};

struct cw_trace_reader cw_trace_reader_for(struct cw_model *model, struct cw_arena *arena, bool keeps_all_text);
void cw_trace_reader_deinit(struct cw_trace_reader *reader);

/* Makes it the subject of the inspector, whose fault is cleared. */
void cw_trace_reader_turn_to(struct cw_trace_reader *reader, const struct cw_object *throwable);
/* Visits its frames, innermost first, until `visit` returns false. */
typedef bool cw_frame_visit(void *context, const struct cw_trace_frame *frame);
void cw_trace_reader_each(struct cw_trace_reader *reader, cw_frame_visit *visit, void *context);

#endif

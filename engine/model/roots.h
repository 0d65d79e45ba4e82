/* What keeps objects alive besides their fields and elements. A class is its java.lang.Class object here. */
#ifndef CW_MODEL_ROOTS_H
#define CW_MODEL_ROOTS_H

#include "model/objects.h"
#include "model/threads.h"

enum cw_root_kind {
	CW_ROOT_CLASS,
	CW_ROOT_CLASS_LOADER,
	CW_ROOT_RUNNING_CLASS,
	CW_ROOT_STACK,
	CW_ROOT_THREAD,
	CW_ROOT_JNI_LOCAL,
	CW_ROOT_JNI_GLOBAL,
	CW_ROOT_JNI_WEAK_GLOBAL,
	CW_ROOT_MONITOR,
	CW_ROOT_FINALIZABLE,
	CW_ROOT_UNFINALIZED,
	CW_ROOT_STRING_TABLE,
	CW_ROOT_COMPILED_CODE,
	CW_ROOT_VM_GLOBAL,
	CW_ROOT_VM_WEAK,
	CW_ROOT_VM_HANDLE,
	CW_ROOT_ASSUMED, /* in a dump that records no roots: nothing else reaches it */
};
/* As scripts see it: "thread", "jni-global", "class-loader" and so on. */
const char *cw_root_kind_name(enum cw_root_kind kind);

/* Text is raw, and lives only for the call. */
struct cw_root {
	uint64_t target; /* an object; never 0 */
	uint64_t slot;	 /* where the reference is stored, or 0 */
	enum cw_root_kind kind;
	enum cw_strength strength;
	bool is_possible;   /* read conservatively: it may be no reference at all */
	uint64_t thread;    /* the `addr` of the thread that holds it, or 0 */
	const char *holder; /* which one of that kind, in words; may be NULL */
	uint32_t depth;	    /* of a frame, counting Java frames */
};

struct cw_root_visitor {
	void (*visit)(void *context, const struct cw_root *root);
	void *context;
};

/*
 * Every root of the VM and of its threads' frames, those of virtual threads too.
 * What could not be read is added to `damage`. False if cancelled, or with no JVM.
 */
bool cw_roots_visit(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage,
		    struct cw_job *job, struct cw_error *error);
/* Appends "Zoo.main, args, in thread main" and the like. */
void cw_root_describe(struct cw_model *model, const struct cw_root *root, struct cw_text *text);
/* Static text: "strong", "soft" and so on. */
const char *cw_strength_name(enum cw_strength strength);

#endif

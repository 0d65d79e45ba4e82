/* What a dump says of itself and of its VM, as lists of names and values. */
#ifndef CW_MODEL_FACTS_H
#define CW_MODEL_FACTS_H

#include "model/model.h"

struct cw_type;

/* Text is NULL where there is none. */
struct cw_fact {
	const char *key, *value, *detail;
	uint64_t addr;		    /* where it leads, or 0 */
	const struct cw_type *type; /* of what is there, if known */
	struct cw_fault fault;	    /* why `value` is NULL */
};

/* Starts as `{0}`, and owns its text. */
struct cw_facts {
	CW_VECTOR(struct cw_fact) list;
	struct cw_arena arena;
	struct cw_damage_log damage;
};
void cw_facts_deinit(struct cw_facts *facts);

enum cw_fact_list {
	CW_FACTS_VM,	      /* for the summary, cheap: java_version, vm_version, gc, references, pid, command_line */
	CW_FACTS_FLAGS,	      /* the VM's options */
	CW_FACTS_PROPERTIES,  /* system properties as the VM holds them */
	CW_FACTS_ENVIRONMENT, /* of the process */
	CW_FACTS_ARCHIVE,     /* the archive of shared classes: its header, regions and checks */
};

/*
 * Appends a list to the caller's `facts`. False, with the reason, if this dump has no such list. What could not be read
 * is a fact's `fault`, or in `damage`.
 */
bool cw_model_facts(struct cw_model *model, enum cw_fact_list list, struct cw_facts *facts, struct cw_job *job,
		    struct cw_error *error);
/* Lives as long as `facts`; NULL if the key is absent or its value unreadable. */
const char *cw_facts_value(const struct cw_facts *facts, const char *key);
/*
 * `key` is copied. If `fault`, which may be NULL, is set, the fact keeps it in place of the value. The result may be
 * amended until the next is added.
 */
struct cw_fact *cw_facts_add(struct cw_facts *facts, const char *key, const struct cw_fault *fault, const char *format,
			     ...) __attribute__((format(printf, 4, 5), returns_nonnull));

#endif

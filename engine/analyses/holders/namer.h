/*
 * What the parts of the namer share. An object's label follows from that of the one before it on its path, and from the
 * edge between the two.
 */
#ifndef CW_ANALYSES_HOLDERS_NAMER_H
#define CW_ANALYSES_HOLDERS_NAMER_H

#include "analyses/holders/authors.h"
#include "analyses/holders/holders.h"

/* A holder's name, in the parts from which a longer one is made. Equal labels have one address. */
struct cw_label {
	struct cw_holder_name name;
	const char *fields; /* "Server.connections[*].out", or NULL */
	const char *anchor; /* the local or ThreadLocal that they lie under, or NULL */
	enum cw_author author;
	unsigned field_count;

	uint32_t index;
	struct cw_table next; /* the labels that fields have led to, by the field's address plus the passage */
};

/* What lies between the object that a label stands for and one that has it too. */
enum cw_passage {
	CW_PASSED_NOTHING,
	CW_PASSED_COLLECTIONS,
	CW_PASSED_OTHERS,
};

struct cw_labelled {
	struct cw_label *label;
	enum cw_passage passage;
};

struct cw_class_role {
	bool is_known;
	bool is_mirror, is_loader, is_thread, is_thread_local_entry, is_finalizer, only_contains;
	enum cw_author author;
};

struct cw_namer {
	struct cw_model *model;
	const struct cw_paths *paths;
	const struct cw_threads *threads;
	const char *main_class;
	struct cw_job *job;

	uint32_t *marks; /* by number: a label's index and a passage, packed; 0 until it is known */
	CW_VECTOR(uint32_t) unlabelled;
	bool is_naming_thread_local;
	struct cw_class_role *roles; /* by cw_class.index */

	CW_VECTOR(struct cw_label *) labels;
	struct cw_name_table labels_by_key, texts;
	struct cw_arena arena;

	struct cw_table own_locals; /* from an object to a root in one of the programmer's frames */
	struct cw_table own_pools;  /* from a pool to the cw_own_pool that leads to it */
	const struct cw_thread *stack_of;
	struct cw_stack stack;
};

/* labels.c. A draft has no words yet; its text is copied. */
struct cw_label *cw_label_for(struct cw_namer *namer, struct cw_label draft);
struct cw_label *cw_plain_label(struct cw_namer *namer, enum cw_holder_kind kind, const char *words);
const struct cw_class_role *cw_role_of(struct cw_namer *namer, const struct cw_class *class);

/* A thread pool in a field of an object that one of the programmer's frames has. */
struct cw_own_pool {
	const struct cw_root *local;
	uint64_t in_field; /* the pool, or its wrapper */
};

/* root_labels.c */
void cw_find_own_locals(struct cw_namer *namer);
struct cw_label *cw_root_label(struct cw_namer *namer, const struct cw_root *root);
struct cw_label *cw_finalizer_label(struct cw_namer *namer);

/* One step of a path. The classes are never NULL. */
struct cw_step_down {
	uint64_t from, to;
	const struct cw_class *from_class, *to_class;
};
/* steps.c. The first gives NULL unless the step is to a thread or through a static, so that nothing above matters. */
struct cw_label *cw_fresh_label(struct cw_namer *namer, const struct cw_step_down *step);
struct cw_labelled cw_label_after(struct cw_namer *namer, struct cw_labelled above, const struct cw_step_down *step);

/* holders.c. Of an object that is reached. */
struct cw_labelled cw_label_of(struct cw_namer *namer, uint32_t number);

#endif

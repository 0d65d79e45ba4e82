/* What one pass over a PHD file finds, and the steps that make a model of it. model/source.h has the contracts. */
#ifndef CW_HEAPFILE_PHD_CONTENTS_H
#define CW_HEAPFILE_PHD_CONTENTS_H

#include "heapfile/index.h"
#include "heapfile/phd/records.h"

/* A place from which records can be read without starting over. One is set every few dozen. */
struct cw_phd_mark {
	struct cw_phd_cursor cursor;
	uint32_t count;	    /* of its records */
	uint32_t goes_back; /* whether any has a lower address than the one before */
};

/* The objects of one cw_phd_key. */
struct cw_phd_kind {
	uint64_t key;
	uint64_t count;
	uint64_t array_bytes;
	uint64_t least_gap; /* from one of them to the next object, in units */
};

struct cw_phd_class_place {
	uint64_t at, addr;
};

/* It holds no pointers but its vectors', so that it can be kept in the cache. */
struct cw_phd_survey {
	struct cw_phd_outcome {
		struct cw_object_layout layout;
		uint64_t lost_from, lost_to; /* the bytes that were passed over amid the records */
		uint64_t end;		     /* of the last record that was read */
		uint64_t has_slipped;	     /* the addresses went wrong at some unknown place */
	} outcome;
	CW_VECTOR(struct cw_phd_mark) marks;
	CW_VECTOR(struct cw_phd_kind) kinds;
	CW_VECTOR(struct cw_phd_class_place) classes;
};

/* The `state` of the heap file. */
struct cw_phd {
	struct cw_phd_bytes bytes;
	unsigned version;
	char *vm_version; /* raw text; may be NULL */
	uint64_t first_record;

	/* Set by cw_phd_survey, and then by the loading of classes. Whoever has the index need not ask for either. */
	const struct cw_phd_survey *survey;
	struct cw_table class_by_key;
	const struct cw_class *class_class;
	struct cw_tally *by_class;
	uint64_t padding; /* what the instances take beyond their sizes */
};

static inline struct cw_phd *cw_phd_of(const struct cw_model *model)
{
	const struct cw_heap_file *file = model->state;
	return file->state;
}

/* layout.c: the VM's, from the gaps between the file's first objects. */
struct cw_object_layout cw_phd_infer_layout(const struct cw_phd *phd);
/* What an instance takes in the heap, by the size that its class records. */
uint64_t cw_phd_padded_size(const struct cw_object_layout *layout, uint64_t size);

CW_HOT uint64_t cw_phd_array_size(const struct cw_object_layout *layout, const struct cw_phd_record *array)
{
	if (array->size)
		return array->size;
	bool has_references = array->shape == CW_PHD_IS_OBJECT_ARRAY;
	unsigned element_size =
		has_references ? layout->reference : cw_primitive_size(CW_PHD_DESCRIPTORS[array->class]);
	return cw_layout_array_size(layout, element_size, array->length);
}

/* survey.c. NULL if cancelled, or short of room. */
const struct cw_phd_survey *cw_phd_survey(struct cw_model *model, struct cw_job *job, struct cw_error *error);
bool cw_phd_is_end(const struct cw_phd_bytes *bytes, uint64_t at);
void cw_phd_note_damage(const struct cw_phd *phd, struct cw_damage_log *damage);
bool cw_phd_list(struct cw_heap_file *file, uint64_t *names, uint64_t *offsets, struct cw_job *job);
/* The last mark that is not past `at`; NULL if there is none. */
const struct cw_phd_mark *cw_phd_mark_before(const struct cw_phd_survey *survey, uint64_t at);

/* recovery.c. What must be added to these classes' addresses to make them true; false if they do not tell. */
bool cw_phd_find_slip(const struct cw_phd_bytes *bytes, const struct cw_phd_class_place *classes, size_t count,
		      uint64_t *slip);
/* Finds a place past the damage at `at` from which reading can go on. False if there is none. */
bool cw_phd_resume(const struct cw_phd_bytes *bytes, const struct cw_object_layout *layout, uint64_t at,
		   struct cw_phd_cursor *cursor, struct cw_job *job);

/* classes.c */
void cw_phd_load_classes(struct cw_model *model, struct cw_classes *classes);

/* objects.c */
void cw_phd_read_objects(struct cw_heap_file *file, uint32_t first, size_t count, struct cw_object *objects);
bool cw_phd_object_at(struct cw_model *model, uint64_t addr, struct cw_object *object, struct cw_fault *fault);
uint64_t cw_phd_length_of(struct cw_model *model, const struct cw_object *array, struct cw_fault *fault);
uint64_t cw_phd_unnamed_count(struct cw_model *model, uint64_t addr, struct cw_fault *fault);
size_t cw_phd_read_unnamed(struct cw_model *model, const struct cw_object *object, uint64_t first, size_t most,
			   struct cw_edge *edges, struct cw_fault *fault);
size_t cw_phd_read_targets(struct cw_edge_reader *reader, const struct cw_holder *holders, size_t count);

/* roots.c */
void cw_phd_visit_roots(struct cw_model *model, const struct cw_root_visitor *visitor, struct cw_damage_log *damage);
bool cw_phd_assume_roots(struct cw_edges *edges, struct cw_job *job, struct cw_error *error);

/* labels.c */
void cw_phd_report_slots(struct cw_heap_file *file, uint64_t low, uint64_t high, const struct cw_slot_visitor *visitor);

#endif

/*
 * Going on after damage, which costs the running address and the state of the class cache. The address comes back from
 * the classes, whose superclasses are given in full; so only the run of sound records that leads into them can be read.
 */
#include "heapfile/phd/contents.h"

/* Nearly any byte is a tag, but a walk that starts amid a record soon fails, or falls into step. */
enum { RECORDS_TO_TRUST = 32, REFERENCES_TO_CHECK = 8, RECORDS_TO_SCORE = 1 << 20 };

typedef CW_VECTOR(struct cw_phd_class_place) class_places;

static bool has_name(const struct cw_phd_bytes *bytes, const struct cw_phd_record *class, const char *name)
{
	return class->length == strlen(name) && memcmp(bytes->start + class->name_at, name, class->length) == 0;
}

/* java.lang.Object's record has a running address, and that of any array class the true one. */
bool cw_phd_find_slip(const struct cw_phd_bytes *bytes, const struct cw_phd_class_place *classes, size_t count,
		      uint64_t *slip)
{
	uint64_t running = 0, last_told = 0, agreed = 0;
	for (size_t i = 0; i < count && !(running && agreed); i++) {
		struct cw_phd_record record;
		if (!cw_phd_parse(bytes, classes[i].at, &record, NULL) || record.shape != CW_PHD_IS_CLASS)
			continue;
		if (has_name(bytes, &record, "java/lang/Object"))
			running = classes[i].addr;
		if (bytes->start[record.name_at] != '[' || agreed)
			continue;

		/* Any one record may be damaged itself. */
		agreed = record.class == last_told ? last_told : 0;
		last_told = record.class;
	}

	*slip = (agreed - running) & bytes->address_mask;
	return running && cw_phd_is_address(agreed);
}

static bool has_aligned_references(const struct cw_phd_bytes *bytes, const struct cw_phd_record *record)
{
	for (uint32_t i = 0; i < CW_MIN(record->reference_count, REFERENCES_TO_CHECK); i++)
		if (cw_phd_reference(bytes, record, 0, i) % CW_PHD_ALIGNMENT)
			return false;
	return true;
}

/* Its address is far from any limit, and its cache holds classes that no file has. */
static struct cw_phd_cursor blind_cursor(const struct cw_phd_bytes *bytes, uint64_t at)
{
	struct cw_phd_cursor cursor = {.at = at, .addr = (UINT64_C(1) << 52 | UINT64_C(1) << 31) & bytes->address_mask};
	for (size_t slot = 0; slot < CW_PHD_CACHE_SLOTS; slot++)
		cursor.classes[slot] = (slot + 1) * CW_PHD_ALIGNMENT;
	return cursor;
}

/* Where a walk from `at` is surely in step; 0 if it fails first. No class is passed over, since each is precious. */
static uint64_t settle(const struct cw_phd_bytes *bytes, uint64_t at)
{
	struct cw_phd_cursor cursor = blind_cursor(bytes, at);
	uint64_t first_class = 0;
	for (unsigned i = 0; i < RECORDS_TO_TRUST; i++) {
		struct cw_phd_record record;
		at = cursor.at;
		if (!cw_phd_step(bytes, &cursor, &record))
			return cw_phd_is_end(bytes, at) ? first_class : 0;
		if (!has_aligned_references(bytes, &record))
			return 0;
		if (record.shape == CW_PHD_IS_CLASS && !first_class)
			first_class = at;
	}
	return first_class ? first_class : cursor.at;
}

/* Returns where the run ends. */
static uint64_t gather_classes(const struct cw_phd_bytes *bytes, struct cw_phd_cursor cursor, class_places *classes)
{
	struct cw_phd_record record;
	for (uint64_t at = cursor.at; cw_phd_step(bytes, &cursor, &record); at = cursor.at)
		if (record.shape == CW_PHD_IS_CLASS)
			CW_PUSH(classes, (struct cw_phd_class_place){at, cursor.addr});
	return cursor.at;
}

/* How many objects of a cached class have the size that the gap after them shows. */
static uint64_t count_fitting(const struct cw_phd_bytes *bytes, struct cw_phd_cursor cursor,
			      const struct cw_table *size_by_class)
{
	struct cw_phd_record record;
	uint64_t fitting = 0, last_size = 0;
	for (unsigned i = 0; i < RECORDS_TO_SCORE && cw_phd_step(bytes, &cursor, &record); i++) {
		fitting += (uint64_t)record.gap * CW_PHD_UNIT == last_size;
		last_size = record.is_cached ? (uintptr_t)cw_table_get(size_by_class, record.class) : 0;
	}
	return fitting;
}

/* The slot of the cache that the writer filled next. */
static uint32_t find_next_slot(const struct cw_phd_bytes *bytes, const struct cw_object_layout *layout,
			       struct cw_phd_cursor cursor, const class_places *classes, uint64_t slip)
{
	struct cw_table size_by_class = {0};
	CW_EACH (class, classes) {
		struct cw_phd_record record;
		uint64_t addr = (class->addr + slip) & bytes->address_mask;
		if (addr && cw_phd_parse(bytes, class->at, &record, NULL))
			cw_table_put(&size_by_class, addr, (void *)(uintptr_t)cw_phd_padded_size(layout, record.size));
	}

	uint32_t best = 0;
	uint64_t most = 0;
	for (cursor.next_slot = 0; cursor.next_slot < CW_PHD_CACHE_SLOTS; cursor.next_slot++) {
		uint64_t fitting = count_fitting(bytes, cursor, &size_by_class);
		best = fitting > most ? cursor.next_slot : best;
		most = CW_MAX(most, fitting);
	}
	cw_table_deinit(&size_by_class);
	return best;
}

bool cw_phd_resume(const struct cw_phd_bytes *bytes, const struct cw_object_layout *layout, uint64_t at,
		   struct cw_phd_cursor *cursor, struct cw_job *job)
{
	class_places classes = {0};
	uint64_t slip = 0;
	bool is_found = false;
	for (at++; at < bytes->size && !is_found && !cw_job_cancelled(job); at++) {
		uint64_t start = settle(bytes, at);
		if (!start)
			continue;

		*cursor = blind_cursor(bytes, start);
		classes.count = 0;
		at = gather_classes(bytes, *cursor, &classes);
		is_found = cw_phd_find_slip(bytes, classes.items, classes.count, &slip);
	}

	if (is_found) {
		cursor->addr = (cursor->addr + slip) & bytes->address_mask;
		cursor->next_slot = find_next_slot(bytes, layout, *cursor, &classes, slip);
	}
	CW_VECTOR_DEINIT(&classes);
	return is_found;
}

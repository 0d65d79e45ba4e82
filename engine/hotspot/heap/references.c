/* How references and class pointers are packed, and where a moved object has gone. */
#include "hotspot/heap/regions.h"
#include "hotspot/heap/zgc.h"

/* oopDesc::klass, in oops/oop.inline.hpp. */
uint64_t cw_hs_klass_of(const struct cw_hs *hs, uint64_t object, struct cw_fault *fault)
{
	const struct cw_encoding *encoding = &hs->runtime->encoding;
	uint64_t slot = hs->klass_in_mark ? cw_read_word(hs->dump, object, fault) >> hs->klass_in_mark
					  : cw_read_uint(hs->dump, object + hs->word, encoding->class_size, fault);
	return cw_decode_class(encoding, slot, encoding->class_size < hs->word ? 4 : 8);
}

/* CMS links the objects that it has just promoted by their marks, with the same two bits: gc/cms/promotionInfo.hpp. */
bool cw_hs_is_forwarded(const struct cw_hs *hs, uint64_t object, uint64_t mark)
{
	bool is_in_cms_space = object >= hs->cms_space.low && object < hs->cms_space.high;
	return (mark & CW_HS_LOCK_BITS) == CW_HS_FORWARDED && !is_in_cms_space;
}

/* The mark of an old copy is the address of the new one: markWord::encode_pointer_as_mark, in oops/markWord.hpp. */
uint64_t cw_hs_copy_of(const struct cw_hs *hs, uint64_t object, uint64_t mark)
{
	uint64_t copy = mark & ~UINT64_C(7);
	/* An object that found no room is forwarded to itself. */
	if (!cw_hs_is_forwarded(hs, object, mark) || copy == object)
		return 0;

	struct cw_fault fault = {0};
	if (cw_hs_is_forwarded(hs, copy, cw_read_word(hs->dump, copy, &fault)))
		return 0;

	/* G1 up to JDK 17 forwards first and copies afterwards. A compact header has lost its class by then. */
	bool is_alike = hs->klass_in_mark || cw_hs_klass_of(hs, copy, &fault) == cw_hs_klass_of(hs, object, &fault);
	return is_alike && !cw_failed(&fault) ? copy : 0;
}

static uint64_t follow_forwarding(const void *context, uint64_t reference)
{
	const struct cw_hs *hs = context;
	if (!reference)
		return 0;
	uint64_t copy = cw_hs_copy_of(hs, reference, cw_read_word(hs->dump, reference, CW_IGNORE_FAULT));
	return copy ? copy : reference;
}

/* Only the performance counters tell a full collection from a young one: gc/shared/collectorCounters.cpp. */
static enum cw_hs_pause find_pause(struct cw_hs *hs)
{
	struct cw_fault fault = {0};
	bool is_paused = cw_ptr_get(hs->heap, "_is_stw_gc_active|_is_gc_active", &fault);
	if (cw_damage_note(&hs->runtime->damage, "collector", &fault))
		return CW_HS_UNKNOWN_PAUSE;
	if (!is_paused)
		return CW_HS_NO_PAUSE;
	/* Shenandoah's counters do not, but its regions will. */
	if (hs->collector == CW_HS_SHENANDOAH)
		return CW_HS_FULL_PAUSE;

	uint64_t entered = cw_hs_counter(hs, "sun.gc.collector.1.lastEntryTime", &fault);
	uint64_t left = cw_hs_counter(hs, "sun.gc.collector.1.lastExitTime", &fault);
	if (cw_failed(&fault))
		return CW_HS_UNKNOWN_PAUSE;
	return entered > left ? CW_HS_FULL_PAUSE : CW_HS_YOUNG_PAUSE;
}

static void learn_forwarding(struct cw_hs *hs, struct cw_fault *fault)
{
	hs->pause = hs->collector == CW_HS_EPSILON ? CW_HS_NO_PAUSE : find_pause(hs);

	/* A full collection forwards each object to where it will be, long before it is there. */
	hs->may_have_copies =
		hs->collector == CW_HS_SHENANDOAH || hs->pause == CW_HS_YOUNG_PAUSE || hs->pause == CW_HS_UNKNOWN_PAUSE;
	if (hs->may_have_copies)
		hs->runtime->encoding.resolve = follow_forwarding;

	if (hs->collector == CW_HS_CMS && hs->may_have_copies) {
		struct cw_ptr space = cw_ptr_follow(cw_hs_generation(hs, true), "_cmsSpace");
		hs->cms_space.low = cw_ptr_get(space, "_bottom", fault);
		hs->cms_space.high = cw_ptr_get(space, "_end", fault);
	}
}

/* oops/compressedOops.hpp; up to JDK 12, memory/universe.hpp. */
static void learn_reference_packing(const struct cw_hs *hs, struct cw_encoding *encoding, struct cw_fault *fault)
{
	static const char type[] = "CompressedOops|Universe";
	if (!cw_hs_flag(hs, "UseCompressedOops", 1, fault))
		return;
	encoding->reference_size = 4;
	encoding->reference_base = cw_hs_static(hs, type, "_base|_narrow_oop._base", fault);
	encoding->reference_shift = cw_hs_static(hs, type, "_shift|_narrow_oop._shift", fault) & 15;
}

/* oops/compressedKlass.hpp. A 64-bit VM that no longer has the flag always compresses. */
static void learn_class_packing(const struct cw_hs *hs, struct cw_encoding *encoding, struct cw_fault *fault)
{
	static const char type[] = "CompressedKlassPointers|Universe", flag[] = "UseCompressedClassPointers";
	bool has_flag = cw_name_table_get(&hs->flags_by_name, flag);
	bool is_compressed = has_flag ? cw_hs_flag(hs, flag, 1, fault) : hs->word == 8;
	if (!is_compressed)
		return;
	encoding->class_size = 4;
	encoding->class_base = cw_hs_static(hs, type, "_base|_narrow_klass._base", fault);
	encoding->class_shift = cw_hs_static(hs, type, "_shift|_narrow_klass._shift", fault) & 15;
}

void cw_hs_learn_encoding(struct cw_hs *hs, struct cw_fault *fault)
{
	struct cw_encoding *encoding = &hs->runtime->encoding;
	*encoding = (struct cw_encoding){
		.reference_size = hs->word, .class_size = hs->word, .monitor_size = hs->word, .context = hs};
	learn_reference_packing(hs, encoding, fault);
	learn_class_packing(hs, encoding, fault);

	/* From JDK 24 on, the class may lie in the top of the mark word: oops/markWord.hpp. */
	if (cw_hs_flag(hs, "UseCompactObjectHeaders", 1, fault))
		hs->klass_in_mark = cw_types_constant(hs->types, "markWord::klass_shift", fault) & 63;
	hs->header_size = hs->word + (hs->klass_in_mark ? 0 : encoding->class_size);

	if (hs->collector == CW_HS_Z || hs->collector == CW_HS_OLD_Z)
		cw_hs_z_learn_colours(hs, fault);
	else
		learn_forwarding(hs, fault);
}

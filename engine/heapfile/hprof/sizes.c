/*
 * How large each object was in the VM. The file does not say, but ids are addresses, so the least gap that follows an
 * object of some kind is usually its size. The layout that foretells most gaps is the VM's.
 */
#include "heapfile/hprof/contents.h"

enum { WORD = 8, ENOUGH_MATCHES = 8, ENOUGH_IF_ALIGNED = 4, WEIGHT_OF_OVERLAP = 4 };

/* The likelier first, for a tie. A header of 16 has its array length in a word of its own until JDK 23. */
static const struct known_layout {
	unsigned id_size, header, reference, array_header;
} known_layouts[] = {
	{8, 12, 4, 16},							/* compressed references and class pointers */
	{8, 12, 8, 16},							/* only the class pointers, from JDK 15 */
	{8, 16, 8, 24}, {8, 16, 8, 20}, {8, 16, 4, 24}, {8, 16, 4, 20}, /* full class pointers */
	{8, 8, 4, 12},	{8, 8, 8, 12},					/* compact headers, from JDK 24 */
	{4, 8, 4, 12},							/* 32 bits, and Android */
	{8, 4, 4, 8},	{8, 4, 4, 16},	{8, 8, 8, 16},	{8, 8, 8, 24},	/* OpenJ9, in corewalk's own export */
};

enum { MOST_INJECTED = 96, CONTENDED = 256, MOST_CONTENDED = 4 * CONTENDED, ENOUGH_INSTANCES = 3 };

/*
 * Classes that have more in them than the file lists, as their subclasses then do too. The VM injects fields
 * (ALL_INJECTED_FIELDS in classfile/javaClasses*.hpp), and pads what is marked @Contended. How much varies with the
 * release, so the gaps have the last word. A subclass comes after its superclass here.
 */
static const struct family {
	const char *name;
	unsigned usual, most; /* in bytes, in a 64-bit VM */
} families[] = {
	{"java.lang.Class", 32, MOST_INJECTED},
	{"java.lang.ClassLoader", 8, MOST_INJECTED},
	{"java.lang.InternalError", 1, MOST_INJECTED},
	{"java.lang.Module", 8, MOST_INJECTED},
	{"java.lang.StackFrameInfo", 2, MOST_INJECTED},
	{"java.lang.Thread", 0, MOST_CONTENDED},
	{"java.lang.VirtualThread", 0, MOST_INJECTED},
	{"java.lang.invoke.CallSite", 0, MOST_INJECTED},
	{"java.lang.invoke.MemberName", 8, MOST_INJECTED},
	{"java.lang.invoke.MethodHandleNatives$CallSiteContext", 16, MOST_INJECTED},
	{"java.lang.invoke.ResolvedMethodName", 8, MOST_INJECTED},
	{"java.util.concurrent.ConcurrentHashMap$CounterCell", CONTENDED, MOST_CONTENDED},
	{"java.util.concurrent.Exchanger$Node", CONTENDED, MOST_CONTENDED},
	{"java.util.concurrent.Exchanger$Slot", CONTENDED, MOST_CONTENDED},
	{"java.util.concurrent.ForkJoinPool", CONTENDED, MOST_CONTENDED},
	{"java.util.concurrent.ForkJoinPool$WorkQueue", CONTENDED, MOST_CONTENDED},
	{"java.util.concurrent.SubmissionPublisher$BufferedSubscription", CONTENDED, MOST_CONTENDED},
	{"java.util.concurrent.atomic.Striped64$Cell", CONTENDED, MOST_CONTENDED},
};

/*
 * Where objects come out of order the gaps tell little, so the usual amount must be right. In some releases it is
 * another, and a field that came with the same release tells which.
 */
static const struct later_family {
	const char *name, *field;
	unsigned usual;
} later_families[] = {
	{"java.lang.Thread", "holder", 15},				   /* JDK 19: for JVMTI and JFR */
	{"java.lang.VirtualThread", "onWaitingList", 8},		   /* JDK 24: objectWaiter */
	{"java.util.concurrent.ForkJoinPool", "threadIds", CONTENDED + 4}, /* JDK 19: an int in the padded group */
};

/* How many fields there are of each size: 1, 2, 4 and 8 bytes, and references. */
struct field_counts {
	uint64_t primitives[4], references;
};

struct shape {
	struct field_counts own;
	const struct family *family; /* the nearest above it */
	bool heads_family;
	unsigned hidden; /* for such a head, the bytes that the file does not list */
	uint64_t end;	 /* of its fields, under the layout being tried; 0 until it is worked out */
};

struct sizer {
	struct cw_hprof_contents *contents;
	struct shape *shapes; /* by class */
	struct cw_object_layout layout;
	bool fills_inherited_holes;
	bool is_dense; /* most gaps are sizes, as they are when a compacted heap is written in order */
};

static struct field_counts count_members(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class,
					 enum cw_hprof_list_kind kind)
{
	struct field_counts counts = {0};
	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &class->entry, kind);
	while (cw_hprof_next_member(&members)) {
		const char *name;
		size_t length;
		bool is_made_up = kind == CW_HPROF_STATICS && members.descriptor == 'L' &&
				  cw_hprof_find_string(contents, members.name, &name, &length) &&
				  cw_hprof_is_made_up(name, length);
		if (members.descriptor != 'L')
			counts.primitives[__builtin_ctz(members.size)]++;
		else if (!is_made_up)
			counts.references++;
	}
	return counts;
}

static uint64_t primitive_bytes(const struct field_counts *counts)
{
	return counts->primitives[0] + 2 * counts->primitives[1] + 4 * counts->primitives[2] +
	       8 * counts->primitives[3];
}

/*
 * Until JDK 14 a class's fields start after all of its superclass's, the widest first and references last. Only the
 * hole before a first long is filled (ClassFileParser::layout_fields).
 */
static uint64_t end_without_filling(const struct cw_object_layout *layout, uint64_t start, struct field_counts own)
{
	enum { HOLE = 4 };
	if (own.primitives[3] && start % WORD) {
		uint64_t left = HOLE;
		for (int shift = 2; shift >= 0; shift--) {
			uint64_t moved = CW_MIN(own.primitives[shift], left >> shift);
			own.primitives[shift] -= moved;
			left -= moved << shift;
		}
		if (left == HOLE && own.references && layout->reference == HOLE)
			own.references--;
		start += HOLE;
	}
	return CW_ALIGN_UP(start + primitive_bytes(&own), layout->reference) + own.references * layout->reference;
}

/* From JDK 15 each field goes into any hole that fits (classfile/fieldLayoutBuilder.cpp), so less than a word is lost.
 */
static uint64_t end_of_fields(const struct sizer *sizer, const struct cw_hprof_class *class)
{
	struct shape *shape = &sizer->shapes[cw_hprof_class_index(sizer->contents, class)];
	if (shape->end)
		return shape->end;

	uint64_t start = class->super ? end_of_fields(sizer, class->super) : sizer->layout.header;
	struct field_counts own = shape->own;
	own.primitives[3] += shape->hidden / WORD;
	own.primitives[0] += shape->hidden % WORD;

	if (sizer->fills_inherited_holes)
		shape->end = start + primitive_bytes(&own) + own.references * sizer->layout.reference;
	else
		shape->end = end_without_filling(&sizer->layout, start, own);
	return shape->end;
}

static uint64_t foretold_size(const struct sizer *sizer, const struct cw_hprof_class *class)
{
	return CW_ALIGN_UP(end_of_fields(sizer, class), sizer->layout.alignment);
}

static void try_layout(struct sizer *sizer, struct cw_object_layout layout, bool fills_inherited_holes)
{
	sizer->layout = layout;
	sizer->fills_inherited_holes = fills_inherited_holes;
	for (size_t i = 0; i < sizer->contents->classes.count; i++)
		sizer->shapes[i].end = 0;
}

/* A wider gap says nothing: what followed may be missing from the file. */
static int64_t score_gap(uint32_t gap, uint64_t size)
{
	if (!gap || gap > size)
		return 0;
	return gap == size ? 1 : -WEIGHT_OF_OVERLAP;
}

static int64_t score_layout(const struct sizer *sizer)
{
	const struct cw_hprof_contents *contents = sizer->contents;
	int64_t score = 0;
	for (size_t i = 0; i < contents->classes.count; i++) {
		const struct cw_hprof_class *class = &contents->classes.items[i];
		const struct cw_hprof_tally *tally = &contents->survey.tallies.items[i];
		if (!class->element && tally->gap && !sizer->shapes[i].family && !class->is_stack_chunk)
			score += score_gap(tally->gap, foretold_size(sizer, class));
		if (!tally->lengths)
			continue;

		const uint32_t *gaps = contents->survey.lengths.items[tally->lengths - 1].gaps;
		unsigned element_size = cw_layout_value_size(&sizer->layout, class->element);
		for (unsigned length = 0; length < CW_WIDEST_ALIGNMENT; length++)
			if (gaps[length])
				score += score_gap(gaps[length],
						   cw_layout_array_size(&sizer->layout, element_size, length));
	}
	return score;
}

struct choice {
	struct cw_object_layout layout;
	bool fills_inherited_holes;
	int64_t score;
};

static void consider(struct sizer *sizer, struct cw_object_layout layout, struct choice *best)
{
	for (int fills = 1; fills >= 0; fills--) {
		try_layout(sizer, layout, fills);
		int64_t score = score_layout(sizer);
		if (score > best->score)
			*best = (struct choice){.layout = layout, .fills_inherited_holes = fills, .score = score};
	}
}

static struct cw_object_layout layout_of(const struct known_layout *known, unsigned alignment)
{
	return (struct cw_object_layout){.header = known->header,
					 .reference = known->reference,
					 .alignment = alignment,
					 .array_header = known->array_header};
}

static void choose_layout(struct sizer *sizer)
{
	struct cw_hprof_contents *contents = sizer->contents;
	struct cw_heap_file *file = contents->file;
	unsigned alignment = 1U << __builtin_ctzll(contents->survey.totals.id_bits | CW_WIDEST_ALIGNMENT);

	/*
	 * The old agent numbers its objects, and any gap between those is chance. One damaged id must not matter. But a
	 * file that is cut off may have only the few classes of its leak.
	 */
	struct choice best = {.score = (alignment >= WORD ? ENOUGH_IF_ALIGNED : ENOUGH_MATCHES) - 1};
	const struct known_layout *usual = NULL;
	for (const struct known_layout *known = known_layouts; known < known_layouts + CW_COUNT(known_layouts);
	     known++) {
		if (known->id_size != contents->bytes.id_size)
			continue;
		usual = usual ? usual : known;
		consider(sizer, layout_of(known, CW_MAX(alignment, WORD)), &best);
	}
	file->has_addresses = best.layout.header;
	contents->basis = file->has_addresses ? CW_HPROF_BY_GAPS : CW_HPROF_BY_GUESS;

	if (file->chosen_layout.header) {
		best.score = INT64_MIN;
		consider(sizer, file->chosen_layout, &best);
		contents->basis = CW_HPROF_BY_USER;
	} else if (!file->has_addresses && usual) {
		best.layout = layout_of(usual, WORD);
	}

	/* The agent was dropped in JDK 9. */
	try_layout(sizer, best.layout, best.fills_inherited_holes && file->has_addresses);
	contents->layout = best.layout;
}

static bool lists_field(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class,
			const char *wanted)
{
	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &class->entry, CW_HPROF_FIELDS);
	while (cw_hprof_next_member(&members)) {
		const char *name;
		size_t length;
		if (cw_hprof_find_string(contents, members.name, &name, &length) && length == strlen(wanted) &&
		    memcmp(name, wanted, length) == 0)
			return true;
	}
	return false;
}

static unsigned usually_hidden(const struct sizer *sizer, const struct family *family,
			       const struct cw_hprof_class *head)
{
	for (const struct later_family *later = later_families; later < later_families + CW_COUNT(later_families);
	     later++)
		if (strcmp(later->name, family->name) == 0 && lists_field(sizer->contents, head, later->field))
			return later->usual;

	/* Until JDK 21 this reference was injected too. */
	bool hides_reference = strcmp(family->name, "java.lang.invoke.ResolvedMethodName") == 0 &&
			       !lists_field(sizer->contents, head, "vmholder");
	return family->usual + (hides_reference ? sizer->layout.reference : 0);
}

static void find_shapes(struct sizer *sizer)
{
	const struct cw_hprof_contents *contents = sizer->contents;
	struct cw_name_table by_name = {0};
	for (size_t i = 0; i < CW_COUNT(families); i++)
		cw_name_table_put(&by_name, families[i].name, &families[i]);

	for (size_t i = 0; i < contents->classes.count; i++) {
		const struct cw_hprof_class *class = &contents->classes.items[i];
		sizer->shapes[i].own = count_members(contents, class, CW_HPROF_FIELDS);
		if (class->name && !class->entry.loader)
			sizer->shapes[i].family = cw_name_table_get(&by_name, class->name);
		sizer->shapes[i].heads_family = sizer->shapes[i].family;
	}
	cw_name_table_deinit(&by_name);

	for (size_t i = 0; i < contents->classes.count; i++)
		for (const struct cw_hprof_class *above = contents->classes.items[i].super;
		     above && !sizer->shapes[i].family; above = above->super)
			sizer->shapes[i].family = sizer->shapes[cw_hprof_class_index(contents, above)].family;
}

/* The classes of one family. */
struct members {
	CW_VECTOR(size_t) indexes;
	const struct cw_hprof_class *head; /* NULL if there are none */
	uint64_t instances;
};

/* Sets what the family's head hides, and scores it. `overlaps` says whether some object would then reach into the next.
 */
static int64_t try_hidden(const struct sizer *sizer, const struct members *members, unsigned hidden, bool *overlaps)
{
	const struct cw_hprof_contents *contents = sizer->contents;
	CW_EACH (index, &members->indexes) {
		sizer->shapes[*index].end = 0;
		sizer->shapes[*index].hidden = sizer->shapes[*index].heads_family ? hidden : 0;
	}

	int64_t score = 0;
	CW_EACH (index, &members->indexes) {
		int64_t own = score_gap(contents->survey.tallies.items[*index].gap,
					foretold_size(sizer, &contents->classes.items[*index]));
		*overlaps = *overlaps || own < 0;
		score += own;
	}
	return score;
}

static void fit_family(const struct sizer *sizer, const struct family *family, const struct members *members)
{
	enum { STEP = 4 };
	bool overlaps = false;
	bool hides_any = members->head && sizer->contents->basis != CW_HPROF_BY_GUESS;
	unsigned best = hides_any ? usually_hidden(sizer, family, members->head) : 0;
	int64_t best_score = try_hidden(sizer, members, best, &overlaps);

	/* What follows an object may just be missing from the file. Threads and classes vary too much to do without. */
	bool is_class = family == families;
	bool is_telling = members->instances >= ENOUGH_INSTANCES && (sizer->is_dense || !family->usual || is_class);
	bool may_differ = sizer->contents->file->has_addresses && (overlaps || is_telling);
	for (unsigned hidden = 0; may_differ && hidden <= family->most; hidden += STEP) {
		int64_t score = try_hidden(sizer, members, hidden, &overlaps);
		if (score > best_score) {
			best = hidden;
			best_score = score;
		}
	}
	try_hidden(sizer, members, best, &overlaps);
}

static bool is_dense(const struct sizer *sizer)
{
	const struct cw_hprof_contents *contents = sizer->contents;
	size_t gaps = 0, matches = 0;
	for (size_t i = 0; i < contents->classes.count; i++) {
		const struct cw_hprof_class *class = &contents->classes.items[i];
		const struct cw_hprof_tally *tally = &contents->survey.tallies.items[i];
		if (class->element || !tally->count)
			continue;
		gaps++;
		matches += tally->gap == foretold_size(sizer, class);
	}
	return 3 * matches >= 2 * gaps;
}

static void find_hidden_parts(struct sizer *sizer)
{
	const struct cw_hprof_contents *contents = sizer->contents;
	sizer->is_dense = is_dense(sizer);

	struct members members[CW_COUNT(families)] = {0};
	for (size_t i = 0; i < contents->classes.count; i++) {
		const struct family *family = sizer->shapes[i].family;
		if (!family)
			continue;
		CW_PUSH(&members[family - families].indexes, i);
		if (sizer->shapes[i].heads_family)
			members[family - families].head = &contents->classes.items[i];
		members[family - families].instances += contents->survey.tallies.items[i].count;
	}

	for (size_t i = 0; i < CW_COUNT(families); i++) {
		fit_family(sizer, &families[i], &members[i]);
		CW_VECTOR_DEINIT(&members[i].indexes);
		try_layout(sizer, sizer->layout, sizer->fills_inherited_holes);
	}
}

/* Hidden parts lie among the fields in ways that are not followed here, so a gap that is off by a word is right. */
static uint64_t instance_size(const struct sizer *sizer, const struct cw_hprof_class *class)
{
	size_t index = cw_hprof_class_index(sizer->contents, class);
	uint64_t size = foretold_size(sizer, class), gap = sizer->contents->survey.tallies.items[index].gap;
	bool is_near = gap && gap % sizer->layout.alignment == 0 && gap + WORD >= size && gap <= size + WORD;
	return sizer->shapes[index].family && sizer->contents->basis == CW_HPROF_BY_GAPS && is_near ? gap : size;
}

/* HotSpot records the size of an entry's data, which is 0 for Object. Android and corewalk record the true size. */
static bool records_true_sizes(const struct cw_hprof_contents *contents)
{
	const struct cw_hprof_class *object = contents->class_class;
	while (object->super)
		object = object->super;
	return object != contents->class_class && object->entry.instance_size && contents->basis != CW_HPROF_BY_USER;
}

/*
 * The fields that the VM injects into a stack chunk (runtime/continuationJavaClasses.hpp): cont, flags, pc,
 * maxThawingSize, and from JDK 24 lockStackSize. Its gaps cannot tell, since its frames follow.
 */
static uint64_t empty_stack_chunk_size(const struct sizer *sizer, const struct cw_hprof_class *class)
{
	uint64_t injected = sizer->layout.reference + 1 + sizer->contents->bytes.id_size + 4 + 1;
	return CW_ALIGN_UP(end_of_fields(sizer, class) + injected, WORD);
}

static void size_instances(struct sizer *sizer)
{
	struct cw_hprof_contents *contents = sizer->contents;
	bool is_recorded = contents->records_true_sizes = records_true_sizes(contents);
	find_hidden_parts(sizer);

	/* Of the known layouts, only OpenJ9's have these. It makes no object smaller than J9_GC_MINIMUM_OBJECT_SIZE. */
	const struct cw_object_layout *layout = &sizer->layout;
	bool is_openj9 = layout->header < WORD || (layout->header == WORD && layout->array_header >= 2 * WORD);
	uint64_t least = is_openj9 ? 2 * WORD : 0;

	CW_EACH (class, &contents->classes) {
		if (class->element)
			class->element_size = cw_layout_value_size(&sizer->layout, class->element);
		else if (is_recorded && class->entry.instance_size)
			class->instance_size =
				CW_ALIGN_UP(CW_MAX(class->entry.instance_size, least), layout->alignment);
		else if (class->is_stack_chunk)
			class->instance_size = empty_stack_chunk_size(sizer, class);
		else
			class->instance_size = instance_size(sizer, class);
	}
}

/* Statics follow the object's own fields: references, and then the widest first (InstanceMirrorKlass::instance_size).
 */
static uint64_t class_object_size(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class)
{
	struct field_counts statics = count_members(contents, class, CW_HPROF_STATICS);
	uint64_t size = statics.references * contents->layout.reference;
	if (statics.primitives[3])
		size = CW_ALIGN_UP(size, WORD);
	size += contents->class_class->instance_size + primitive_bytes(&statics);
	return CW_ALIGN_UP(size, contents->layout.alignment);
}

/* After its frames comes a bit for each place where they could hold a reference
 * (InstanceStackChunkKlass::instance_size). */
uint64_t cw_hprof_stack_chunk_size(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class,
				   const struct cw_hprof_entry *entry)
{
	if (entry->length < 4 || contents->stack_size_place > entry->length - 4)
		return class->instance_size;

	uint64_t stack = cw_hprof_load(contents->bytes.start + entry->data + contents->stack_size_place, 4) * WORD;
	uint64_t bitmap = CW_ALIGN_UP(stack / contents->layout.reference, 64) / 8;
	return CW_ALIGN_UP(class->instance_size + stack + bitmap, contents->layout.alignment);
}

static void find_stack_size_field(struct cw_hprof_contents *contents, const struct cw_hprof_class *class)
{
	struct cw_hprof_members members = cw_hprof_members_of(&contents->bytes, &class->entry, CW_HPROF_FIELDS);
	for (uint64_t place = 0; cw_hprof_next_member(&members); place += members.size)
		if (strcmp(cw_or_empty(cw_hprof_string(contents, members.name, &contents->arena)), "size") == 0)
			contents->stack_size_place = place;
}

static uint64_t bytes_of_arrays(const struct cw_hprof_contents *contents, const struct cw_hprof_class *class,
				const struct cw_hprof_lengths *lengths)
{
	uint64_t bytes = lengths->sum * class->element_size;
	for (uint64_t rest = 0; rest < CW_WIDEST_ALIGNMENT; rest++) {
		uint64_t length = CW_WIDEST_ALIGNMENT + rest;
		uint64_t size = cw_layout_array_size(&contents->layout, class->element_size, length);
		bytes += lengths->counts[rest] * (size - length * class->element_size);
	}

	/* Only an empty array can be smaller than the smallest. */
	uint64_t header = CW_ALIGN_UP(contents->layout.array_header, contents->layout.alignment);
	return bytes + lengths->empty * (cw_layout_array_size(&contents->layout, class->element_size, 0) - header);
}

static void add_up(struct cw_hprof_contents *contents)
{
	contents->by_class = cw_arena_alloc(&contents->arena, contents->classes.count, sizeof *contents->by_class);
	struct cw_tally *class_objects = &contents->by_class[cw_hprof_class_index(contents, contents->class_class)];

	for (size_t i = 0; i < contents->classes.count; i++) {
		struct cw_hprof_class *class = &contents->classes.items[i];
		const struct cw_hprof_tally *tally = &contents->survey.tallies.items[i];
		contents->by_class[i].count += tally->count;
		if (tally->lengths)
			contents->by_class[i].bytes +=
				bytes_of_arrays(contents, class, &contents->survey.lengths.items[tally->lengths - 1]);
		else if (class->is_stack_chunk)
			find_stack_size_field(contents, class);
		else
			contents->by_class[i].bytes += tally->count * class->instance_size;

		class->class_object_size = class_object_size(contents, class);
		if (class->entry_at)
			cw_tally_add(class_objects, (struct cw_tally){1, class->class_object_size});
	}

	CW_EACH (at, &contents->survey.notable) {
		const struct cw_hprof_bytes *bytes = &contents->bytes;
		struct cw_hprof_entry entry;
		const struct cw_hprof_class *class =
			cw_hprof_read_object(bytes->start, bytes->id_size, *at, bytes->size, &entry)
				? cw_hprof_class_of(contents, &entry)
				: NULL;
		if (class)
			contents->by_class[cw_hprof_class_index(contents, class)].bytes +=
				cw_hprof_stack_chunk_size(contents, class, &entry);
	}
}

void cw_hprof_find_sizes(struct cw_hprof_contents *contents)
{
	struct sizer sizer = {.contents = contents, .shapes = cw_alloc(contents->classes.count, sizeof *sizer.shapes)};
	find_shapes(&sizer);
	choose_layout(&sizer);
	size_instances(&sizer);
	free(sizer.shapes);

	contents->stack_size_place = UINT64_MAX;
	add_up(contents);
}

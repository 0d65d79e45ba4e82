/* The table of collections. Field names are those of each class's source, in JDK 8 to 25, Guava 31 and Caffeine 2. */
#include "model/collections/kinds.h"

#include <string.h>

#include "model/traits.h"

#define VIEW(names, field, what)                                                                                       \
	{                                                                                                              \
		names, .store = (field), .view = CW_VIEW_##what                                                        \
	}
#define SUBLIST(names, list, length)                                                                                   \
	{                                                                                                              \
		names, .store = (list), .size = (length), .link = "offset", .view = CW_VIEW_SUBLIST                    \
	}

/* clang-format off */
static const struct cw_collection_kind util_kinds[] = {
	{"ArrayList", &cw_shape_row, "elementData", "size"},
	{"Vector", &cw_shape_row, "elementData", "elementCount"},
	{"PriorityQueue", &cw_shape_row, "queue", "size"},
	{"Arrays$ArrayList", &cw_shape_row, "a"},
	{"ArrayDeque", &cw_shape_ring, "elements", .link = "head"},
	{"LinkedList", &cw_shape_chain, "first", "size", "next", .value = "item"},
	{"LinkedHashMap", &cw_shape_chain, "head", "size", "after", "key", "value", .flags = CW_KIND_SPREAD},
	{"HashMap", &cw_shape_buckets, "table", "size", "next", "key", "value", .flags = CW_KIND_SPREAD},
	{"Hashtable", &cw_shape_buckets, "table", "count", "next", "key", "value", .flags = CW_KIND_BACKWARDS},
	{"WeakHashMap", &cw_shape_buckets, "table", "size", "next", "referent", "value",
	 .flags = CW_KIND_BACKWARDS | CW_KIND_WEAK_KEYS, .null_mask = "NULL_KEY"},
	{"TreeMap", &cw_shape_tree, "root", "size", .key = "key", .value = "value"},
	{"IdentityHashMap", &cw_shape_probed, "table", "size", .key = "", .null_mask = "NULL_KEY"},
	{"EnumMap", &cw_shape_enum_map, "vals", "size", .key = "keyUniverse", .null_mask = "NULL"},
	{"RegularEnumSet JumboEnumSet", &cw_shape_enum_set, "elements", .value = "universe"},

	{"ImmutableCollections$ListN", &cw_shape_row, "elements"},
	{"ImmutableCollections$SetN", &cw_shape_salted, "elements", "size"},
	{"ImmutableCollections$MapN", &cw_shape_salted, "table", "size", .key = ""},
	{"ImmutableCollections$List12", &cw_shape_fields, "e0", .link = "e1", .value = "e0"},
	{"ImmutableCollections$Set12", &cw_shape_fields, "e0", .link = "e1", .value = "e0", .flags = CW_KIND_BACKWARDS},
	{"ImmutableCollections$Map1", &cw_shape_fields, "k0", .key = "k0", .value = "v0"},
	{"Collections$SingletonList Collections$SingletonSet", &cw_shape_fields, "element", .value = "element"},
	{"Collections$SingletonMap", &cw_shape_fields, "k", .key = "k", .value = "v"},
	{"Collections$CopiesList", &cw_shape_copies, "element", "n"},
	{"Collections$EmptyList Collections$EmptySet", &cw_shape_empty},
	{"Collections$EmptyMap", &cw_shape_empty, .key = ""},
	{"stream.Collectors$Partition", &cw_shape_partition, "forFalse", .link = "forTrue", .key = ""},

	VIEW("Properties jar.Attributes", "map", ALL),
	VIEW("Properties$EntrySet", "entrySet", ALL),
	VIEW("HashSet", "map", KEYS),
	VIEW("TreeSet TreeMap$KeySet Collections$SetFromMap", "m", KEYS),
	VIEW("Collections$UnmodifiableCollection Collections$SynchronizedCollection Collections$CheckedCollection",
	     "c", ALL),
	VIEW("Collections$UnmodifiableMap Collections$SynchronizedMap Collections$CheckedMap", "m", ALL),
	VIEW("Collections$CheckedMap$CheckedEntrySet", "s", ALL),
	VIEW("Collections$AsLIFOQueue", "q", ALL),
	VIEW("AbstractMap$1 HashMap$KeySet LinkedHashMap$LinkedKeySet Hashtable$KeySet WeakHashMap$KeySet "
	     "IdentityHashMap$KeySet EnumMap$KeySet SequencedMap$1SeqKeySet ReverseOrderSortedMapView$1",
	     "this$0", KEYS),
	VIEW("AbstractMap$2 HashMap$Values LinkedHashMap$LinkedValues Hashtable$ValueCollection WeakHashMap$Values "
	     "IdentityHashMap$Values EnumMap$Values TreeMap$Values SequencedMap$1SeqValues ReverseOrderSortedMapView$2",
	     "this$0", VALUES),
	VIEW("HashMap$EntrySet LinkedHashMap$LinkedEntrySet Hashtable$EntrySet WeakHashMap$EntrySet "
	     "IdentityHashMap$EntrySet EnumMap$EntrySet TreeMap$EntrySet TreeMap$NavigableSubMap$EntrySetView "
	     "ImmutableCollections$MapN$1 SequencedMap$1SeqEntrySet ReverseOrderSortedMapView$3 "
	     "stream.Collectors$Partition$1",
	     "this$0", ENTRIES),
	VIEW("ReverseOrderListView ReverseOrderDequeView ReverseOrderSortedSetView ReverseOrderSortedMapView "
	     "LinkedHashMap$ReversedLinkedHashMapView",
	     "base", REVERSED),
	VIEW("LinkedHashSet$1ReverseLinkedHashSetView", "this$0", REVERSED),
	VIEW("LinkedList$ReverseOrderLinkedListView", "list", REVERSED),
	VIEW("TreeMap$AscendingSubMap", "m", SUBMAP),
	VIEW("TreeMap$DescendingSubMap", "m", DESCENDING_SUBMAP),
	SUBLIST("ArrayList$SubList AbstractList$SubList SubList ImmutableCollections$SubList", "root|this$0|l", "size"),
	{0},
};

static const struct cw_collection_kind concurrent_kinds[] = {
	{"CopyOnWriteArrayList", &cw_shape_row, "array"},
	{"PriorityBlockingQueue ScheduledThreadPoolExecutor$DelayedWorkQueue", &cw_shape_row, "queue", "size"},
	{"ArrayBlockingQueue", &cw_shape_ring, "items", "count", "takeIndex"},
	{"LinkedBlockingQueue", &cw_shape_lock_free_chain, "head", "count->value", "next", .value = "item",
	 .flags = CW_KIND_ROUGH_SIZE},
	{"LinkedBlockingDeque", &cw_shape_chain, "first", "count", "next", .value = "item", .flags = CW_KIND_ROUGH_SIZE},
	{"ConcurrentLinkedQueue ConcurrentLinkedDeque LinkedTransferQueue", &cw_shape_lock_free_chain, "head",
	 .link = "next", .value = "item"},
	{"ConcurrentSkipListMap", &cw_shape_lock_free_chain, "head", .link = "next", .key = "key", .value = "val|value"},
	{"ConcurrentHashMap", &cw_shape_concurrent_buckets, "table", "baseCount", "next", "key", "val",
	 .flags = CW_KIND_ROUGH_SIZE | CW_KIND_SPREAD},
	{"SynchronousQueue", &cw_shape_empty},

	VIEW("CopyOnWriteArraySet", "al", ALL),
	VIEW("DelayQueue", "q", ALL),
	VIEW("ConcurrentHashMap$KeySetView", "map", KEYS),
	VIEW("ConcurrentHashMap$ValuesView", "map", VALUES),
	VIEW("ConcurrentHashMap$EntrySetView", "map", ENTRIES),
	VIEW("ConcurrentSkipListSet ConcurrentSkipListMap$KeySet", "m", KEYS),
	VIEW("ConcurrentSkipListMap$Values", "m", VALUES),
	VIEW("ConcurrentSkipListMap$EntrySet", "m", ENTRIES),
	VIEW("ConcurrentSkipListMap$SubMap", "m", SUBMAP),
	VIEW("CopyOnWriteArrayList$Reversed", "base", REVERSED),
	SUBLIST("CopyOnWriteArrayList$COWSubList", "this$0|l", "size"),
	{0},
};

/* Old releases, and those for Android, fill only a part of an array. */
static const struct cw_collection_kind guava_kinds[] = {
	{"RegularImmutableList", &cw_shape_row, "array", "size", .link = "offset"},
	{"RegularImmutableList", &cw_shape_row, "array"},
	{"RegularImmutableSet", &cw_shape_row, "elements", "size"},
	{"RegularImmutableSet", &cw_shape_row, "elements"},
	{"RegularImmutableMap RegularImmutableBiMap", &cw_shape_row, "entries", .key = "key", .value = "value"},
	{"ImmutableSortedMap", &cw_shape_two_lists, "valueList", .key = "keySet->elements"},
	{"SingletonImmutableList SingletonImmutableSet", &cw_shape_fields, "element", .value = "element"},
	{"SingletonImmutableBiMap", &cw_shape_fields, "singleKey", .key = "singleKey", .value = "singleValue"},
	{"JdkBackedImmutableMap JdkBackedImmutableBiMap", &cw_shape_row, "entries->array", .key = "key",
	 .value = "value"},
	{"RegularImmutableBiMap$Inverse", &cw_shape_row, "this$0->entries", .key = "value", .value = "key"},

	VIEW("RegularImmutableSortedSet", "elements", ALL),
	VIEW("ImmutableEnumMap ImmutableEnumSet ImmutableClassToInstanceMap", "delegate", ALL),
	VIEW("RegularImmutableAsList JdkBackedImmutableSet", "delegateList", ALL),
	VIEW("ImmutableMultimap", "map", ALL),
	VIEW("RegularImmutableMap$KeySet ImmutableMapKeySet", "map", KEYS),
	VIEW("RegularImmutableMap$Values ImmutableMapValues", "map", VALUES),
	VIEW("ImmutableMapEntrySet$RegularEntrySet", "map", ENTRIES),
	VIEW("ImmutableSortedMap$1EntrySet", "this$0", ENTRIES),
	VIEW("ImmutableList$ReverseImmutableList", "forwardList", REVERSED),
	VIEW("DescendingImmutableSortedSet", "forward", REVERSED),
	SUBLIST("ImmutableList$SubList", "this$0", "length"),
	{0},
};

static const struct cw_collection_kind guava_cache_kinds[] = {
	{"LocalCache", &cw_shape_segments, "segments", .link = "next", .key = "key|referent", .value = "referent",
	 .flags = CW_KIND_ROUGH_SIZE},
	VIEW("LocalCache$LocalManualCache", "localCache", ALL),
	VIEW("LocalCache$KeySet", "this$0", KEYS),
	VIEW("LocalCache$Values", "this$0", VALUES),
	VIEW("LocalCache$EntrySet", "this$0", ENTRIES),
	{0},
};

static const struct cw_collection_kind caffeine_kinds[] = {
	VIEW("BoundedLocalCache", "data", CACHE_NODES),
	VIEW("UnboundedLocalCache", "data", ALL),
	VIEW("BoundedLocalCache$BoundedLocalManualCache UnboundedLocalCache$UnboundedLocalManualCache "
	     "LocalAsyncLoadingCache BoundedLocalCache$BoundedLocalAsyncCache "
	     "BoundedLocalCache$BoundedLocalAsyncLoadingCache UnboundedLocalCache$UnboundedLocalAsyncCache "
	     "UnboundedLocalCache$UnboundedLocalAsyncLoadingCache",
	     "cache", ALL),
	VIEW("BoundedLocalCache$KeySetView UnboundedLocalCache$KeySetView", "cache", KEYS),
	VIEW("BoundedLocalCache$ValuesView UnboundedLocalCache$ValuesView", "cache", VALUES),
	VIEW("BoundedLocalCache$EntrySetView UnboundedLocalCache$EntrySetView", "cache", ENTRIES),
	{0},
};
/* clang-format on */

/* Programs often carry their own copy of a library under a longer name. */
static const struct package {
	const char *name;
	const struct cw_collection_kind *kinds;
	bool may_be_relocated;
} packages[] = {
	{"java.util.concurrent.", concurrent_kinds},
	{"java.util.", util_kinds},
	{".common.collect.", guava_kinds, .may_be_relocated = true},
	{".common.cache.", guava_cache_kinds, .may_be_relocated = true},
	{".caffeine.cache.", caffeine_kinds, .may_be_relocated = true},
};

static bool is_listed(const char *names, const char *name)
{
	size_t length = strlen(name);
	for (const char *at = names; *at; at += strspn(at, " ")) {
		size_t listed_length = strcspn(at, " ");
		if (listed_length == length && memcmp(at, name, length) == 0)
			return true;
		at += listed_length;
	}
	return false;
}

static bool has_fields_of(struct cw_model *model, const struct cw_class *class, const struct cw_collection_kind *kind)
{
	return (!kind->store || cw_class_field(model, class, kind->store)) &&
	       (!kind->size || cw_class_field(model, class, kind->size));
}

static const struct cw_collection_kind *kind_of_exactly(struct cw_model *model, const struct cw_class *class)
{
	for (const struct package *package = packages; package < packages + CW_COUNT(packages); package++) {
		const char *found = strstr(class->name, package->name);
		if (!found || (found != class->name && !package->may_be_relocated))
			continue;

		for (const struct cw_collection_kind *kind = package->kinds; kind->names; kind++)
			if (is_listed(kind->names, found + strlen(package->name)) && has_fields_of(model, class, kind))
				return kind;
	}
	return NULL;
}

struct cw_match cw_match_collection(struct cw_model *model, const struct cw_class *class)
{
	for (; class && cw_model_has_values(model); class = class->super) {
		const struct cw_collection_kind *kind = kind_of_exactly(model, class);
		if (kind)
			return (struct cw_match){kind, class};
	}
	return (struct cw_match){0};
}

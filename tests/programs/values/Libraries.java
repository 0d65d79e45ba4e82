import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.*;
import java.util.*;
import java.util.concurrent.TimeUnit;

/** The collections and caches of Guava and Caffeine. */
class Libraries extends Containers {
    /** What weak collections must not lose. */
    static final List<Object> held = new ArrayList<>();

    static void keepCache(Object cache, Map<String, Object> map) {
        filled(map);
        held.addAll(map.keySet());
        held.addAll(map.values());
        keepAs(cache, map.toString());
        keepViews(map);
    }

    static void keepAll() throws Exception {
        Map<String, Object> map = filled(new LinkedHashMap<String, Object>());
        ImmutableList<String> list = ImmutableList.copyOf(words());
        ImmutableSortedSet<String> sorted = ImmutableSortedSet.copyOf(list);
        keep(list, list.reverse(), list.subList(list.size() / 2, list.size()), ImmutableList.of(word()));
        keep(ImmutableSet.copyOf(list), ImmutableSet.copyOf(list).asList(), sorted, sorted.descendingSet());
        keep(ImmutableBiMap.of("a", 1, "b", 2), ImmutableBiMap.of("a", 1, "b", 2).inverse(), ImmutableSortedMap.of("k", 1));
        keep(ImmutableListMultimap.of("a", 1, "a", 2, "b", 3), Sets.immutableEnumSet(Named.PLAIN, Named.WITH_BODY));
        keepViews(ImmutableMap.copyOf(map));
        keepViews(ImmutableSortedMap.copyOf(map));

        for (CacheBuilder<Object, Object> builder : Arrays.asList(CacheBuilder.newBuilder(),
                CacheBuilder.newBuilder().maximumSize(99).weakKeys().softValues())) {
            com.google.common.cache.Cache<String, Object> cache = builder.build();
            keepCache(cache, cache.asMap());
        }
        for (Caffeine<Object, Object> builder : Arrays.asList(Caffeine.newBuilder(),
                Caffeine.newBuilder().maximumSize(99).expireAfterWrite(1, TimeUnit.DAYS),
                Caffeine.newBuilder().weakKeys().weakValues())) {
            com.github.benmanes.caffeine.cache.Cache<String, Object> cache = builder.executor(Runnable::run).build();
            keepCache(cache, cache.asMap());
        }
    }
}

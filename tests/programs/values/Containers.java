import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Collectors;

/** Every collection of java.util and java.util.concurrent, with its wrappers and views. */
class Containers extends Values {
    /** Its own fields hide those of HashMap. */
    static class Hiding extends HashMap<String, Object> {
        int size = 99;
        String table = "oak";
    }

    static class Job implements Delayed {
        public long getDelay(TimeUnit unit) { return 1; }
        public int compareTo(Delayed other) { return 0; }
    }

    static List<String> words() {
        List<String> words = new ArrayList<>();
        for (int left = random.nextInt(1 << random.nextInt(6)); left > 0; left--) words.add(word());
        return words;
    }

    static void keepIfThere(Object value) {
        if (value != null) keep(value);
    }

    /** From JDK 21. */
    static Object reversed(Object collection) throws Exception {
        for (Class<?> type : new Class<?>[] {List.class, Deque.class, SortedSet.class, LinkedHashSet.class, SortedMap.class, LinkedHashMap.class})
            if (type.isInstance(collection)) return call(type, collection, "reversed");
        return null;
    }

    static void keepList(List<String> list) throws Exception {
        int from = random.nextInt(list.size() + 1), to = from + random.nextInt(list.size() - from + 1);
        List<String> part = list.subList(from, to);
        keep(list, part, part.subList(part.size() / 2, part.size()), Collections.unmodifiableList(list));
        keep(Collections.synchronizedList(part), Collections.checkedList(list, String.class));

        List<?> backwards = (List<?>) reversed(list);
        if (backwards != null) keep(backwards, backwards.subList(from, to));
    }

    static void keepQueue(Queue<String> queue) throws Exception {
        for (String word : words()) {
            if (queue instanceof Deque && random.nextBoolean()) ((Deque<String>) queue).addFirst(word);
            else queue.offer(word);
            if (random.nextInt(3) == 0) queue.poll();
            if (random.nextInt(9) == 0) queue.remove(word);
        }
        keep(queue, Collections.checkedQueue(queue, String.class));
        if (queue instanceof Deque) keep(Collections.asLifoQueue((Deque<String>) queue));
        keepIfThere(reversed(queue));
    }

    static void keepViews(Map<?, ?> map) {
        keep(map, map.keySet(), map.values());
        keepAs(map.entrySet(), new ArrayList<>(map.entrySet()).toString());
    }

    static <M extends Map<? super String, Object>> M filled(M map) {
        for (String word : words()) map.put(word, random.nextBoolean() ? word() : (Object) number(20));
        return map;
    }

    static void keepMap(Map<?, ?> map) throws Exception {
        keepViews(map);
        keepViews(Collections.unmodifiableMap(map));
        keep(Collections.synchronizedMap(map));
        Object backwards = reversed(map);
        if (backwards != null) keepViews((Map<?, ?>) backwards);
    }

    static void keepSorted(NavigableMap<String, Object> map) throws Exception {
        keepMap(map);
        keepViews(map.descendingMap());
        keepViews(map.subMap("Q", random.nextBoolean(), "k", random.nextBoolean()));
        keep(map.headMap(word()), map.descendingMap().tailMap(word(), false), map.descendingKeySet());
        if (!map.isEmpty()) keep(map.tailMap(map.firstKey(), false), map.headMap(map.lastKey(), true));
    }

    static void keepMaps() throws Exception {
        Map<String, Object> colliding = new HashMap<>(64), concurrentColliding = new ConcurrentHashMap<>(64);
        for (int bits = 0; bits < 16; bits++) {
            String key = Integer.toBinaryString(16 + bits).replace("0", "Aa").replace("1", "BB");
            colliding.put(key, bits);
            concurrentColliding.put(key, bits);
        }
        keep(colliding, concurrentColliding, filled(new Hiding()), Collections.checkedMap(colliding, String.class, Object.class));

        for (Map<String, Object> map : Arrays.<Map<String, Object>>asList(
                new HashMap<>(), new LinkedHashMap<>(4, 1, true), new IdentityHashMap<>(), new WeakHashMap<>())) {
            filled(map).put(null, null);
            Libraries.held.addAll(map.keySet());
            keepViews(map);
        }
        keepMap(filled(new LinkedHashMap<String, Object>()));
        keepMap(filled(new Hashtable<String, Object>()));
        keepMap(filled(new Properties()));
        keepMap(filled(new ConcurrentHashMap<String, Object>()));
        keepSorted(filled(new TreeMap<String, Object>()));
        keepSorted(filled(new ConcurrentSkipListMap<String, Object>()));
        keepMap(Collections.singletonMap(word(), null));
        keep(words().stream().collect(Collectors.partitioningBy(word -> word.length() > 3)));

        Map<Named, Object> byEnum = new EnumMap<>(Named.class);
        byEnum.put(Named.values()[random.nextInt(2)], random.nextBoolean() ? null : word());
        keepMap(byEnum);
    }

    static void keepSets() throws Exception {
        Set<String> concurrent = ConcurrentHashMap.newKeySet(), fromMap = Collections.newSetFromMap(new TreeMap<>());
        for (Set<String> set : Arrays.asList(new HashSet<String>(), new LinkedHashSet<String>(), new TreeSet<String>(),
                new CopyOnWriteArraySet<String>(), new ConcurrentSkipListSet<String>(), concurrent, fromMap)) {
            set.addAll(words());
            keep(set, Collections.unmodifiableSet(set), Collections.synchronizedSet(set));
            keepIfThere(reversed(set));
        }
        keep(new TreeSet<>(Arrays.asList(-5L, 3L, 9L, 40L)).subSet(number(3), 20L));

        Character.UnicodeScript[] scripts = Character.UnicodeScript.values();
        keep(EnumSet.of(scripts[random.nextInt(scripts.length)], scripts[70]), EnumSet.of(Named.WITH_BODY));
    }

    /** From JDK 10. */
    static void keepImmutable() throws Exception {
        if (call(List.class, null, "of") == null) return;
        keep(call(Set.class, null, "copyOf", words()), call(Set.class, null, "of", "x", word()));
        keepMap((Map<?, ?>) call(Map.class, null, "copyOf", filled(new HashMap<String, Object>())));

        @SuppressWarnings("unchecked")
        List<String> list = (List<String>) call(List.class, null, "copyOf", words());
        keepList(list);
    }

    static void keepAll() throws Exception {
        Stack<String> stack = new Stack<>();
        stack.addAll(words());
        for (List<String> list : Arrays.asList(words(), new LinkedList<>(words()), stack, Collections.nCopies(3, word()),
                new CopyOnWriteArrayList<>(words()), Arrays.asList(word(), null), Collections.singletonList(word())))
            keepList(list);

        for (Queue<String> queue : Arrays.<Queue<String>>asList(new ArrayDeque<>(), new PriorityQueue<>(),
                new ArrayBlockingQueue<>(7), new LinkedBlockingQueue<>(), new LinkedBlockingDeque<>(),
                new PriorityBlockingQueue<>(), new ConcurrentLinkedQueue<>(), new ConcurrentLinkedDeque<>(),
                new LinkedTransferQueue<>(), new SynchronousQueue<>()))
            keepQueue(queue);

        List<Object> itself = new ArrayList<>();
        itself.add(itself);
        keep(itself, new DelayQueue<Job>(), Collections.emptyList(), Collections.emptyMap(), Collections.emptySet());
        keep(Collections.emptyNavigableMap(), Collections.singleton(Arrays.asList(Optional.of(1.5), words())));
        keepMaps();
        keepSets();
        keepImmutable();
    }

    static Thread daemon(Runnable work) {
        Thread thread = new Thread(work, "holds-a-bucket") {
            final String name = "hides the thread's own", holder = name;
        };
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static final Map<Integer, Integer> resizing = new ConcurrentHashMap<>();

    /** One thread holds a bucket for ever, and so stops another halfway through moving them all. */
    static void keepResizingMap() throws InterruptedException {
        Map<Integer, Integer> map = resizing;
        for (int key : new int[] {1, 9, 25, 12, 28, 44, 15}) map.put(key, -key);

        Semaphore never = new Semaphore(0);
        daemon(() -> map.computeIfAbsent(5, key -> { never.acquireUninterruptibly(); return key; }));
        while (!never.hasQueuedThreads()) Thread.sleep(1);
        Thread mover = daemon(() -> { for (int key = 102; key < 112; key++) map.put(key, -key); });
        while (mover.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        keepViews(map);
    }
}

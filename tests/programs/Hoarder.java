import java.io.*;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Shares the heap among seven holders of different kinds, and leaks six loaders. */
public class Hoarder {
    static final int COUNT = 3000;

    static class Order {
        final byte[] lines = new byte[1000];
    }

    static class Link {
        Link next;
        final byte[] load = new byte[1000];
    }

    static class Worker extends Thread {
        final Deque<byte[]> inbox = new ArrayDeque<>();

        @Override
        public void run() { idle(); }
    }

    public static class Job implements Runnable {
        static final ThreadLocal<Job> current = new ThreadLocal<>();
        static final byte[] table = new byte[20_000];

        public void run() { current.set(this); }
    }

    static class JobLoader extends URLClassLoader {
        JobLoader() throws IOException { super(new URL[] {new File(".").toURI().toURL()}, null); }
    }

    static final Map<Integer, Order> byId = new HashMap<>();
    static final List<Order> all = new ArrayList<>();
    static final Map<String, List<byte[]>> nested = new TreeMap<>();
    static final ThreadLocal<List<byte[]>> perThread = ThreadLocal.withInitial(ArrayList::new);
    static final Object[] far = {new Object[] {new StringBuilder("far from its static")}};
    static Link chain;

    static void idle() {
        while (true) LockSupport.park();
    }

    static void fill(Collection<byte[]> collection, int count) {
        while (collection.size() < count) collection.add(new byte[1000]);
    }

    static void fillStatics() {
        for (int i = 0; i < COUNT; i++) {
            all.add(new Order());
            byId.put(i, all.get(i));
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        fill(nested.computeIfAbsent("small", key -> new ArrayList<>()), 10);
        fill(nested.computeIfAbsent("large", key -> new ArrayList<>()), COUNT);
    }

    static void fillThreads() throws Exception {
        Worker worker = new Worker();
        worker.setName("worker");
        fill(worker.inbox, COUNT);
        worker.start();

        CountDownLatch filled = new CountDownLatch(20);
        for (int i = 0; i < 20; i++)
            new Thread(() -> {
                fill(perThread.get(), COUNT / 20);
                filled.countDown();
                idle();
            }, "keeper").start();
        filled.await();
    }

    static void leakLoaders() throws Exception {
        for (int i = 0; i < 6; i++)
            try (JobLoader loader = new JobLoader()) {
                ((Runnable) loader.loadClass("Hoarder$Job").getConstructor().newInstance()).run();
            }
    }

    static void await(List<byte[]> parameter, Object near) {
        System.out.println("ready");
        idle();
    }

    public static void main(String[] args) throws Exception {
        fillStatics();
        fillThreads();
        leakLoaders();

        ExecutorService pool = Executors.newFixedThreadPool(1);
        pool.execute(Hoarder::idle);
        for (int i = 0; i < COUNT; i++) {
            byte[] captured = new byte[1000];
            pool.submit(() -> captured.length);
        }

        List<byte[]> rows = new LinkedList<>();
        fill(rows, COUNT);
        await(rows, ((Object[]) far[0])[0]);
        System.out.println(pool + " " + rows);
    }
}

// finding: none
// hprof: yes
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Truth: nothing is wrong. Twelve threads each take turns at a monitor, a lock, a read-write lock, a semaphore, a barrier, a queue and a second pool; twelve more are idle. */
public class HealthyContention {
    static final Object monitor = new Object();
    static final Lock lock = new ReentrantLock(true);
    static final ReadWriteLock table = new ReentrantReadWriteLock();
    static final Semaphore permits = new Semaphore(1, true);
    static final CyclicBarrier round = new CyclicBarrier(12);
    static final BlockingQueue<Integer> full = new ArrayBlockingQueue<>(1), empty = new LinkedBlockingQueue<>();
    static final ExecutorService front = Executors.newFixedThreadPool(12), back = Executors.newSingleThreadExecutor();
    static volatile long sum;

    static void work() { for (int i = 0; i < 100_000; i++) sum += i; }

    static void workUnder(Lock held) {
        held.lock();
        try { work(); } finally { held.unlock(); }
    }

    static void repeat(int threads, String name, Stall.Body body) {
        for (int i = 0; i < threads; i++) Stall.start(name + "-" + i, () -> { for (;;) body.run(); });
    }

    static void request() {
        front.execute(HealthyContention::request);
        Stall.checked(() -> back.submit(HealthyContention::work).get()).run();
    }

    public static void main(String[] args) throws Exception {
        repeat(12, "enters", () -> { synchronized (monitor) { work(); } });
        repeat(12, "locks", () -> workUnder(lock));
        repeat(2, "reads", () -> workUnder(table.readLock()));
        repeat(10, "writes", () -> workUnder(table.writeLock()));
        repeat(12, "acquires", () -> { permits.acquire(); work(); permits.release(); });
        repeat(12, "meets", () -> { if (round.await() == 0) work(); });
        repeat(12, "produces", () -> full.put(1));
        repeat(1, "consumes", () -> { full.take(); work(); });
        repeat(12, "idles", () -> { synchronized (empty) { empty.take(); } });
        for (int i = 0; i < 40; i++) front.execute(HealthyContention::request);
        Thread.sleep(500);
        System.out.println("ready");
    }
}

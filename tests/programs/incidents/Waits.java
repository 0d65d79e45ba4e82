// finding: ^Deadlock: .*the write lock of Waits\.(settings|index)
// hprof: yes
// ci: 25
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/**
 * Truth: "upgrader" waits for its own read lock; "reads-then-enters" and "enters-then-writes" wait for each other;
 * "victim" waits for a lock whose owner, "died-holding", has ended; the four "pool-N" threads each wait in Waits.nested
 * for a task that is queued behind them, with 34 tasks in the queue; 50 "client-N" threads wait for a semaphore in Waits.borrow.
 * From Java 24 on, the virtual threads "ab" and "ba" wait for each other's monitors, and "listener" for a notify on a Waits$Bell.
 * "deep" waits an hour for a condition, beneath 200 rounds of three methods.
 */
public class Waits {
    static class Bell {}
    static final ReentrantReadWriteLock settings = new ReentrantReadWriteLock(), index = new ReentrantReadWriteLock();
    static final ReentrantLock abandoned = new ReentrantLock(), guard = new ReentrantLock();
    static final Condition changed = guard.newCondition();
    static final Semaphore connections = new Semaphore(0);
    static final Object monitor = new Object(), a = new Object(), b = new Object(), bell = new Bell();
    static ThreadPoolExecutor pool;
    static int made;

    static void nested(CountDownLatch all) throws Exception { Stall.meet(all); CompletableFuture.supplyAsync(() -> 1, pool).join(); }
    static void borrow() throws Exception { connections.acquire(); }

    static void expression(int depth) throws Exception { term(depth); }
    static void term(int depth) throws Exception { factor(depth); }
    static void factor(int depth) throws Exception {
        if (depth > 0) expression(depth - 1);
        guard.lock();
        changed.await(1, TimeUnit.HOURS);
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch pair = new CountDownLatch(2), virtualPair = new CountDownLatch(2), workers = new CountDownLatch(5);
        Stall.start("upgrader", () -> { settings.readLock().lock(); settings.writeLock().lock(); });
        Stall.start("reads-then-enters", () -> { index.readLock().lock(); Stall.meet(pair); synchronized (monitor) { made++; } });
        Stall.start("enters-then-writes", () -> { synchronized (monitor) { Stall.meet(pair); index.writeLock().lock(); } });
        Stall.start("died-holding", abandoned::lock).join();
        Stall.start("victim", abandoned::lock);
        Stall.start("deep", () -> expression(200));

        pool = new ThreadPoolExecutor(4, 4, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Stall.named("pool-"));
        for (int i = 0; i < 34; i++) pool.execute(Stall.checked(() -> nested(workers)));
        workers.countDown();
        for (int i = 0; i < 50; i++) Stall.start("client-" + i, Waits::borrow);

        if (Double.parseDouble(System.getProperty("java.specification.version")) >= 24) {
            Stall.startVirtual("ab", () -> { synchronized (a) { Stall.meet(virtualPair); synchronized (b) { made++; } } });
            Stall.startVirtual("ba", () -> { synchronized (b) { Stall.meet(virtualPair); synchronized (a) { made++; } } });
            Stall.startVirtual("listener", () -> { synchronized (bell) { bell.wait(); } });
        }
        Stall.ready();
    }
}

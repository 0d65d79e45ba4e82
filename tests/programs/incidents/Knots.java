// finding: ^Deadlock:
// hprof: yes
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Truth: each method below leaves the hang that its comment describes. */
public class Knots {
    static final ReentrantReadWriteLock ledger = new ReentrantReadWriteLock(), prices = new ReentrantReadWriteLock(), routes = new ReentrantReadWriteLock();
    static final Lock till = new ReentrantLock(), oven = new ReentrantLock();
    static final Condition hot = oven.newCondition();
    static final Object[] forks = {new Object(), new Object(), new Object(), new Object(), new Object()};
    static final Object counter = new Object();
    static final BlockingQueue<Integer> orders = new LinkedBlockingQueue<>();
    static final ExecutorService single = Executors.newSingleThreadExecutor(Stall.named("single-"));
    static final ExecutorService pair = Executors.newFixedThreadPool(2, Stall.named("pair-"));
    static int meals;

    static void untilWaiting(Thread thread) throws InterruptedException {
        while (thread.getState() != Thread.State.WAITING) Thread.sleep(5);
    }

    /** Two writers wait for readers that have ended. Only the first reader of a lock is known by name. */
    static void endedReaders() throws Exception {
        Stall.start("first-reader", ledger.readLock()::lock).join();
        Stall.start("books", ledger.writeLock()::lock);

        prices.readLock().lock();
        Stall.start("second-reader", prices.readLock()::lock).join();
        prices.readLock().unlock();
        Stall.start("reprices", prices.writeLock()::lock);
    }

    /** "late-reader" may not pass "reroutes", which waits for "early-reader", which waits for it. */
    static void readerBehindWriter() throws Exception {
        CountDownLatch go = new CountDownLatch(1);
        untilWaiting(Stall.start("early-reader", () -> { routes.readLock().lock(); go.await(); till.lock(); }));
        untilWaiting(Stall.start("late-reader", () -> { till.lock(); go.await(); routes.readLock().lock(); }));
        untilWaiting(Stall.start("reroutes", routes.writeLock()::lock));
        go.countDown();
    }

    /** Five threads in a ring. */
    static void philosophers() {
        CountDownLatch seated = new CountDownLatch(forks.length);
        for (int i = 0; i < forks.length; i++) {
            Object left = forks[i], right = forks[(i + 1) % forks.length];
            Stall.start("diner-" + i, () -> { synchronized (left) { Stall.meet(seated); synchronized (right) { meals++; } } });
        }
    }

    /** Each waits for the other to end. */
    static void joins() {
        Stall.start("parent", () -> Stall.start("child", Thread.currentThread()::join).join());
    }

    /** "baker" has had its signal, and needs the lock back from "stoker", which wants the baker's monitor. */
    static void signalled() throws Exception {
        Object apron = new Object();
        untilWaiting(Stall.start("baker", () -> { synchronized (apron) { oven.lock(); hot.await(); } }));
        Stall.start("stoker", () -> { oven.lock(); hot.signal(); synchronized (apron) { meals++; } });
    }

    /** One pool's worker waits, for an hour, for stages that follow queued tasks; another's wait for latches. */
    static void pools() {
        single.submit(() -> CompletableFuture.allOf(CompletableFuture.supplyAsync(() -> 1, single).thenApply(n -> n)).get(1, TimeUnit.HOURS));

        CountDownLatch both = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) pair.execute(Stall.checked(() -> {
            CountDownLatch done = new CountDownLatch(1);
            Stall.meet(both);
            pair.execute(done::countDown);
            done.await();
        }));
    }

    static void serve() throws Exception { synchronized (counter) { orders.take(); } }
    static void order() throws Exception { synchronized (counter) { orders.put(1); } }
    static synchronized void nap() throws Exception { Thread.sleep(3_600_000); }

    /** Five customers wait for a monitor that "server" holds until one of them orders; five more for a sleeper. */
    static void pileUps() throws Exception {
        untilWaiting(Stall.start("server", Knots::serve));
        for (int i = 0; i < 5; i++) Stall.start("customer-" + i, Knots::order);
        for (int i = 0; i < 6; i++) Stall.start("napper-" + i, Knots::nap);
    }

    static final Object outer = new Object(), inner = new Object();
    static void take() throws Exception { synchronized (outer) { synchronized (inner) { inner.wait(); } } }
    static void give() { synchronized (outer) { synchronized (inner) { inner.notify(); } } }

    /** "taker" keeps one monitor while it waits on another, and so shuts out the only thread that would notify it. */
    static void nestedMonitors() throws Exception {
        untilWaiting(Stall.start("taker", Knots::take));
        Stall.start("giver", Knots::give);
    }

    static final ExecutorService relay = Executors.newSingleThreadExecutor(Stall.named("relay-"));
    static final BlockingQueue<Integer> replies = new SynchronousQueue<>();
    static void ask() throws Exception { relay.execute(() -> replies.add(1)); replies.take(); }

    static class Account {
        final Lock lock = new ReentrantLock();
        synchronized void audit() { lock.lock(); }
    }

    /** One waits for a monitor and the other for a lock, while the main thread has the account in a frame too. */
    static void monitorAndLock(Account account) {
        CountDownLatch both = new CountDownLatch(2);
        Stall.start("teller", () -> { account.lock.lock(); Stall.meet(both); account.audit(); });
        Stall.start("auditor", () -> { synchronized (account) { Stall.meet(both); account.audit(); } });
    }

    public static void main(String[] args) throws Exception {
        endedReaders();
        readerBehindWriter();
        philosophers();
        joins();
        signalled();
        pools();
        pileUps();
        nestedMonitors();
        relay.execute(Stall.checked(Knots::ask));
        Account account = new Account();
        monitorAndLock(account);
        Stall.ready();
        Thread.sleep(Long.MAX_VALUE);
        System.out.println(account);
    }
}

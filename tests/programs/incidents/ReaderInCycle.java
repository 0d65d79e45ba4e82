// finding: ^Deadlock: (?=.*searcher)(?=.*indexer)(?=.*ReaderInCycle\.index)(?=.*ReaderInCycle\.statistics)
// hprof: yes
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Truth: "searcher" has the read lock of `index` and wants the monitor of `statistics`; "indexer" has that, and wants the write lock. */
public class ReaderInCycle {
    static final ReentrantReadWriteLock index = new ReentrantReadWriteLock();
    static final Object statistics = new Object();
    static final CountDownLatch both = new CountDownLatch(2);
    static int searches;

    static void search() throws Exception {
        index.readLock().lock();
        Stall.meet(both);
        synchronized (statistics) { searches++; }
    }

    static void rebuild() throws Exception {
        synchronized (statistics) {
            Stall.meet(both);
            index.writeLock().lock();
        }
    }

    public static void main(String[] args) throws Exception {
        Stall.start("searcher", ReaderInCycle::search);
        Stall.start("indexer", ReaderInCycle::rebuild);
        Stall.ready();
    }
}

// finding: ^Deadlock: refresher .*LockUpgrade\.refresh.*LockUpgrade\.lock.*read lock
// hprof: yes
import java.util.concurrent.locks.*;

/** Truth: "refresher" asks for the write lock while it has the read lock, and was not the first to read. Six readers queue behind it. */
public class LockUpgrade {
    final ReadWriteLock lock = new ReentrantReadWriteLock();

    void refresh() {
        lock.readLock().lock();
        lock.writeLock().lock();
    }

    public static void main(String[] args) throws Exception {
        LockUpgrade cache = new LockUpgrade();
        cache.lock.readLock().lock();
        Thread refresher = Stall.start("refresher", cache::refresh);
        while (refresher.getState() != Thread.State.WAITING) Thread.sleep(10);
        cache.lock.readLock().unlock();

        for (int i = 0; i < 6; i++) Stall.start("reader-" + i, () -> cache.lock.readLock().lock());
        Stall.ready();
    }
}

// finding: 2 carriers .*pinned.*PinnedCarriers\.report
// jdks: 21
// options: -Djdk.virtualThreadScheduler.parallelism=2
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Truth: both carriers are pinned by virtual threads that wait for `spans` inside a synchronized block. Its owner, "flusher", is ready to run, and has no carrier. */
public class PinnedCarriers {
    static final Lock spans = new ReentrantLock();
    static final CountDownLatch held = new CountDownLatch(1), flushed = new CountDownLatch(1), pinned = new CountDownLatch(2);

    static void flush() throws Exception {
        spans.lock();
        held.countDown();
        flushed.await();
        spans.unlock();
    }

    static void report(Object request) {
        synchronized (request) {
            pinned.countDown();
            spans.lock();
        }
    }

    public static void main(String[] args) throws Exception {
        Stall.startVirtual("flusher", PinnedCarriers::flush);
        held.await();
        for (int i = 0; i < 2; i++) Stall.startVirtual("request-" + i, () -> report(new Object()));
        pinned.await();
        flushed.countDown();
        Thread.sleep(500);
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}

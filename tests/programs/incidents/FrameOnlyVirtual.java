// finding: local `rows` of FrameOnlyVirtual\.export on thread "exporter" holds [89]\d%.* 4,500 items
// hprof-finding: a local ArrayList of FrameOnlyVirtual\.export on thread "exporter" holds [89]\d%.* 4,500 items|no root.* 4,5\d\d long\[\]; a virtual thread
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
// jdks: 21 25
import java.util.*;
import java.util.concurrent.*;

/** Truth: the local `rows` of the parked virtual thread "exporter" has most of the heap when main runs out. */
public class FrameOnlyVirtual {
    static final CountDownLatch fetched = new CountDownLatch(1);
    static final List<byte[]> lastStraws = new ArrayList<>();

    static void export() {
        List<long[]> rows = new ArrayList<>();
        while (rows.size() < 4500) rows.add(new long[740]);
        fetched.countDown();
        while (!rows.isEmpty()) java.util.concurrent.locks.LockSupport.park();
    }

    public static void main(String[] args) throws Exception {
        Thread exporter = Thread.ofVirtual().name("exporter").start(FrameOnlyVirtual::export);
        fetched.await();
        while (exporter.getState() != Thread.State.WAITING) Thread.sleep(10);
        while (true) lastStraws.add(new byte[6000]);
    }
}

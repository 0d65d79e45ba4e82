// finding: ThreadLocal PerThread\.audit on 16 threads such as "pool-1-thread-\d+" holds 9\d%.* [\d,]+ items in 16
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
import java.util.*;
import java.util.concurrent.*;

/** Truth: each of 16 workers adds to its own list in PerThread.audit, and none clears it. No list has a tenth. */
public class PerThread {
    static final ThreadLocal<List<byte[]>> audit = ThreadLocal.withInitial(ArrayList::new);

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(16);
        while (true) pool.submit(() -> audit.get().add(new byte[6000])).get();
    }
}

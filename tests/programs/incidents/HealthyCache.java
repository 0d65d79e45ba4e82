// finding: none
// hprof: yes
// jars: guava
import com.google.common.cache.*;
import java.util.concurrent.*;

/** Truth: nothing is wrong. A bounded Guava cache takes half of the heap, and 40 clients fill it through a pool of 8 workers. */
public class HealthyCache {
    static final ExecutorService workers = Executors.newFixedThreadPool(8);
    static final LoadingCache<Integer, byte[]> pages =
            CacheBuilder.newBuilder().maximumSize(8000).build(CacheLoader.from(number -> new byte[4000]));

    public static void main(String[] args) throws Exception {
        Load.apply(40, 30000, () -> workers.submit(() -> pages.get(ThreadLocalRandom.current().nextInt(20000))).get());
    }
}

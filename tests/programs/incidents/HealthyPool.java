// finding: none
// hprof: yes
// ci: 17
import java.util.*;
import java.util.concurrent.*;

/** Truth: nothing is wrong. Forty workers wait for work, a timer for its hour, and a small cache is most of the heap. */
public class HealthyPool {
    static final Map<Integer, String> names = new ConcurrentHashMap<>();

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(40);
        List<Future<?>> tasks = new ArrayList<>();
        for (int i = 0; i < 20000; i++) {
            int number = i;
            tasks.add(pool.submit(() -> names.put(number, "customer " + number)));
        }
        for (Future<?> task : tasks) task.get();
        tasks.clear();

        Executors.newScheduledThreadPool(2).schedule(names::clear, 1, TimeUnit.HOURS);
        System.out.println("ready");
        pool.awaitTermination(1, TimeUnit.HOURS);
    }
}

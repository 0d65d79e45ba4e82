// finding: none
// hprof: yes
// ci: 17
import java.util.*;
import java.util.concurrent.*;

/** Truth: nothing is wrong. Forty workers wait for work, a timer for its hour, and a small cache is most of the heap. */
public class HealthyPool {
    static final Map<Integer, String> names = new ConcurrentHashMap<>();
    static final CountDownLatch stopped = new CountDownLatch(1);
    static final Semaphore work = new Semaphore(0);
    static final FutureTask<Void> service = new FutureTask<>(Stall.checked(HealthyPool::serve), null);

    static void serve() throws InterruptedException { stopped.await(); }
    static void supervise() throws Exception { service.get(); }

    /** These wait for the order to stop, for a permit that stands for work, and for a service that runs until then. */
    static void startIdlers() {
        for (int i = 0; i < 4; i++) {
            Stall.start("keeper-" + i, stopped::await);
            Stall.start("hand-" + i, work::acquire);
        }
        Stall.start("service", service::run);
        Stall.start("supervisor", HealthyPool::supervise);
    }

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
        startIdlers();
        Stall.ready();
        pool.awaitTermination(1, TimeUnit.HOURS);
    }
}

// finding: none
// hprof: yes
// ci: 17
import java.util.concurrent.*;

/**
 * Truth: no worker is stuck in a task. They stand as a server's do for an instant under load: tasks have just been queued,
 * and the workers, which wait in a queue of the server's own, have yet to wake.
 */
public class HealthyOwnQueue {
    static class Requests extends LinkedBlockingQueue<Runnable> {
        final BlockingQueue<Object> wakeUps = new LinkedBlockingQueue<>();

        @Override
        public Runnable take() throws InterruptedException {
            wakeUps.take();
            return super.take();
        }
    }

    public static void main(String[] args) throws Exception {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(10, 10, 0, TimeUnit.SECONDS, new Requests());
        pool.prestartAllCoreThreads();
        for (int i = 0; i < 8; i++) pool.execute(() -> {});
        Thread.sleep(500);
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}

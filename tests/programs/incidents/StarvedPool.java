// finding: 3 workers of StarvedPool\.renderers .*StarvedPool\.page.*own queue.*10 tasks
// hprof: yes
import java.util.concurrent.*;

/** Truth: each of the pool's three workers renders a page, and waits for its header, which is queued behind seven more pages. */
public class StarvedPool {
    static final ExecutorService renderers = Executors.newFixedThreadPool(3, Stall.named("renderer-"));
    static final CountDownLatch allQueued = new CountDownLatch(1);

    static String page() throws Exception {
        allQueued.await();
        return renderers.submit(() -> "header").get() + " and body";
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 10; i++) renderers.submit(StarvedPool::page);
        allQueued.countDown();
        Stall.ready();
    }
}

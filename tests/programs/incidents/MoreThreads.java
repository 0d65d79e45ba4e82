// finding: ^threads named "pool-\*-thread-\*" grew by 60, to 65
// baseline: yes
// hprof: yes
import java.util.concurrent.*;

/** Truth: each request makes an executor, and never shuts it down. */
public class MoreThreads {
    static void serve(int requests) throws Exception {
        for (int i = 0; i < requests; i++) Executors.newFixedThreadPool(1).submit(() -> {}).get();
    }

    public static void main(String[] args) throws Exception {
        serve(5);
        TwoDumps.baseline();
        serve(60);
        TwoDumps.ready();
    }
}

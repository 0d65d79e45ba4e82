// finding: 300 threads.*"pool-\*-thread-\*".* 300 pools
// options: -Xss256k
// hprof: yes
import java.util.concurrent.*;

/** Truth: each request makes a pool of its own, and never shuts it down. No limit has been reached yet. */
public class PoolLeak {
    static int handle(int request) throws Exception {
        return Executors.newFixedThreadPool(1).submit(() -> request * 2).get();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300; i++) handle(i);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

// finding: ^10 threads wait in GuavaStuckLoad\.price .*GuavaStuckLoad\.rates.*first-caller.*GuavaStuckLoad\.fetch
// hprof: yes
// jars: guava
import com.google.common.cache.*;
import java.util.concurrent.*;

/** Truth: "first-caller" loads the key "EUR", and waits in `fetch` for a reply that never comes. Ten threads wait for that load. */
public class GuavaStuckLoad {
    static final LoadingCache<String, Double> rates = CacheBuilder.newBuilder().build(CacheLoader.from(GuavaStuckLoad::fetch));
    static final CountDownLatch asked = new CountDownLatch(1);

    static Double fetch(String currency) {
        asked.countDown();
        return new CompletableFuture<Double>().join();
    }

    static double price(long cents) throws ExecutionException { return cents * rates.get("EUR"); }

    public static void main(String[] args) throws Exception {
        Stall.start("first-caller", () -> price(100));
        asked.await();
        for (int i = 0; i < 10; i++) Stall.start("caller-" + i, () -> price(200));
        Stall.ready();
    }
}

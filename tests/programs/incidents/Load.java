import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;

/** Clients for the healthy programs. With -Dload=true they go on while the dump is taken; else the program is left idle. */
class Load {
    static void apply(int clients, int rounds, Callable<?> request) throws Exception {
        boolean goesOn = Boolean.getBoolean("load");
        AtomicLong done = new AtomicLong();
        Thread[] threads = new Thread[clients];
        for (int i = 0; i < clients; i++) {
            threads[i] = new Thread(() -> {
                try {
                    while (goesOn || done.get() < rounds) {
                        request.call();
                        done.incrementAndGet();
                    }
                } catch (Exception failure) {
                    failure.printStackTrace();
                    Runtime.getRuntime().halt(1);
                }
            }, "client-" + i);
            threads[i].start();
        }

        while (done.get() < rounds) Thread.sleep(20);
        if (!goesOn) for (Thread thread : threads) thread.join();
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}

// finding: ^20 threads wait in LostPermits\.borrow .*LostPermits\.connections.*; 34 tasks are queued
// hprof: yes
import java.util.concurrent.*;

/** Truth: three tasks took the semaphore's permits and gave none back. The pool's 20 workers wait for one, with 34 tasks queued. */
public class LostPermits {
    static final Semaphore connections = new Semaphore(3);

    static void borrow() throws InterruptedException { connections.acquire(); }

    public static void main(String[] args) throws Exception {
        ExecutorService clients = Executors.newFixedThreadPool(20, Stall.named("client-"));
        for (int i = 0; i < 3 + 20 + 34; i++) clients.execute(Stall.checked(LostPermits::borrow));
        Stall.ready();
    }
}

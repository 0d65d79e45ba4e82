// finding: ForgottenUnlock\.journal.*worker-1.*idle
// hprof: yes
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Truth: a task threw an exception while it held `journal`, and its thread, "worker-1", went back to its pool with the lock. */
public class ForgottenUnlock {
    static final Lock journal = new ReentrantLock();

    static void append(String amount) {
        journal.lock();
        Integer.parseInt(amount);
        journal.unlock();
    }

    public static void main(String[] args) throws Exception {
        Future<?> failed = Executors.newFixedThreadPool(1, Stall.named("worker-")).submit(() -> append("twelve"));
        while (!failed.isDone()) Thread.sleep(10);
        Stall.start("teller", () -> append("1"));
        Stall.ready();
    }
}

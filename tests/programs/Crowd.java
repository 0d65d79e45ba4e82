// options: -Xmx400m
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** As many parked virtual threads as its argument says. Only its frame holds each one's Ticket. Needs JDK 21. */
public class Crowd {
    static class Ticket {
        boolean isCalled;
    }

    static final List<Thread> threads = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        CountDownLatch started = new CountDownLatch(count);
        Runnable waiter = () -> {
            Ticket mine = new Ticket();
            started.countDown();
            while (!mine.isCalled)
                LockSupport.park();
        };
        for (int i = 0; i < count; i++)
            threads.add(Thread.startVirtualThread(waiter));

        for (Thread thread : threads)
            while (thread.getState() != Thread.State.WAITING)
                Thread.sleep(10);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

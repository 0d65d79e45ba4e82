// finding: ^No more threads could be started .*"poller-\*".*ThreadLimit\$Poller\.run.*ThreadLimit\.subscribe
// hprof-finding: ^No more threads could be started .*"poller-\*".*ThreadLimit\$Poller\.run
// exhausted: threads
// options: -Xmx16m -XX:+UseSerialGC -Xint
// ulimit: -v 1000000
// hprof: yes
import java.util.concurrent.CountDownLatch;

/** Truth: subscribe() starts a thread for each call, and none ends, until the address space has no room for a stack. */
public class ThreadLimit {
    static final CountDownLatch never = new CountDownLatch(1);
    static OutOfMemoryError failure;

    static class Poller implements Runnable {
        public void run() {
            try {
                never.await();
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    static void subscribe(int number) {
        new Thread(null, new Poller(), "poller-" + number, 6 << 20).start();
    }

    public static void main(String[] args) throws Exception {
        Thread[] roomForJcmd = new Thread[3];
        for (int i = 0; i < roomForJcmd.length; i++) {
            roomForJcmd[i] = new Thread(null, new Poller(), "reserve", 50 << 20);
            roomForJcmd[i].start();
        }
        try {
            for (int i = 0;; i++) subscribe(i);
        } catch (OutOfMemoryError e) {
            failure = e;
        }
        for (Thread reserve : roomForJcmd) {
            reserve.interrupt();
            reserve.join();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

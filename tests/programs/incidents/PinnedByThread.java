// finding: ^20 JobLoaders.* PinnedByThread.Poller.* pinned by .*20 threads such as "poller"
// hprof: yes
/** Truth: each of 20 loaders is pinned by a thread that its code started and nobody stopped. Nothing has run out. */
public class PinnedByThread {
    public static class Poller implements Runnable {
        public void run() {
            while (true) java.util.concurrent.locks.LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20; i++) new Thread(JobLoader.load(Poller.class), "poller").start();
        System.out.println("ready");
    }
}

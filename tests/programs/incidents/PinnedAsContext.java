// finding: ^12 JobLoaders.* pinned by Thread\.contextClassLoader on 12 threads such as "Timer-\d+"
// hprof: yes
import java.util.Timer;

/** Truth: each of 12 loaders was the context when a Timer was made, whose thread inherited it. Nothing has run out. */
public class PinnedAsContext {
    public static class Job implements Runnable {
        public void run() {}
    }

    static final Timer[] timers = new Timer[12];

    static void deploy(int index) throws Exception {
        Thread.currentThread().setContextClassLoader(JobLoader.load(Job.class).getClass().getClassLoader());
        timers[index] = new Timer();
        Thread.currentThread().setContextClassLoader(null);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < timers.length; i++) deploy(i);
        System.out.println("ready");
    }
}

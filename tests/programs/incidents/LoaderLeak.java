// finding: Metaspace.* [\d,]+ JobLoaders.* LoaderLeak.Job.* pinned by ThreadLocal LoaderLeak.Job\.current on thread "main"
// keys: <Enter>
// screen: threadLocals
// screen: value +LoaderLeak\$Job
// exhausted: metaspace
// dump: death
// hprof: yes
// options: -XX:MaxMetaspaceSize=16m -XX:+CrashOnOutOfMemoryError
// ci: 17
/**
 * Truth: Metaspace runs out, not the heap. Thousands of JobLoaders each define their own Job, and each is pinned by
 * main's ThreadLocal map: Thread.threadLocals -> Entry.value -> Job -> its class -> JobLoader.
 */
public class LoaderLeak {
    public static class Job implements Runnable {
        static final ThreadLocal<Job> current = new ThreadLocal<>();

        public void run() { current.set(this); }
    }

    public static void main(String[] args) throws Exception {
        while (true) JobLoader.load(Job.class).run();
    }
}

// finding: heap.* \d+ JobLoaders.* PinnedByStatic.Report.* pinned by PinnedByStatic\.hooks
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
import java.util.*;

/** Truth: each reloaded Report stays in PinnedByStatic.hooks, and with it its loader and its class's large static. */
public class PinnedByStatic {
    public static class Report implements Runnable {
        static final byte[] template = new byte[200_000];

        public void run() {}
    }

    static final List<Runnable> hooks = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        while (true) hooks.add(JobLoader.load(Report.class));
    }
}

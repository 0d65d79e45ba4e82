// finding: the finalizer queue holds [89]\d%.* [\d,]+ Unfinalized.Handle .*finalize\(\)
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
/** Truth: the first Handle's finalize() never returns, so no Handle after it is ever freed. */
public class Unfinalized {
    static class Handle {
        final byte[] buffer = new byte[6000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException { Thread.sleep(Long.MAX_VALUE); }
    }

    public static void main(String[] args) {
        while (true) new Handle();
    }
}

// finding: ^The Java heap is full \(\S+ of 16M\), so that collecting took nearly all the time: GcOverhead\.seen holds
// hprof-finding: ^The Java heap is full .*: GcOverhead\.seen holds
// exhausted: heap
// dump: death
// options: -Xmx16m -XX:+UseParallelGC -XX:GCTimeLimit=10 -XX:GCHeapFreeLimit=30 -XX:+CrashOnOutOfMemoryError
// hprof: yes
import java.util.*;

/** Truth: GcOverhead.seen grows until the collector does little else, and gives up. */
public class GcOverhead {
    static final Map<Integer, String> seen = new TreeMap<>();

    public static void main(String[] args) {
        for (int i = 0;; i++) seen.put(i, "message " + new StringBuilder(400).append(i));
    }
}

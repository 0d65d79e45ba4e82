// finding: local `rows` of FrameOnly\.export on thread "exporter" holds 9\d%.* [\d,]+ items
// hprof-finding: a local LinkedList of FrameOnly\.export on thread "exporter" holds 9\d%.* [\d,]+ items
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
import java.util.*;

/** Truth: only the local `rows` of FrameOnly.export, on the thread "exporter", holds what fills the heap. */
public class FrameOnly {
    static void export() {
        List<long[]> rows = new LinkedList<>();
        while (true) fetch(rows);
    }

    static void fetch(List<long[]> into) {
        into.add(new long[700]);
    }

    public static void main(String[] args) {
        new Thread(FrameOnly::export, "exporter").start();
    }
}

// finding: ^The Java heap ran out earlier, in HeapKilledThread\.export .*(ended thread "exporter"|has ended); there is room now$
// exhausted: heap
// options: -Xmx32m
import java.util.*;

/** Truth: export() filled the heap, and its thread died of that. All that it held is garbage now; the catalogue is innocent. */
public class HeapKilledThread {
    static final byte[] catalogue = new byte[3 << 20];

    static void export() {
        List<long[]> rows = new LinkedList<>();
        while (true) rows.add(new long[500]);
    }

    public static void main(String[] args) throws Exception {
        Thread exporter = new Thread(HeapKilledThread::export, "exporter");
        exporter.start();
        exporter.join();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

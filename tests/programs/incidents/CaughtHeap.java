// finding: ^The Java heap is full \(\d+(\.\d)?M of \d+(\.\d)?M\): CaughtHeap\.history holds
// exhausted: heap
// options: -Xmx32m
// hprof: yes
import java.util.*;

/** Truth: CaughtHeap.history fills the heap. The error was swallowed, so nothing wrote a dump, and nothing keeps it. */
public class CaughtHeap {
    static final List<long[]> history = new LinkedList<>();
    static byte[] reserve = new byte[2 << 20];

    public static void main(String[] args) throws Exception {
        try {
            while (true) history.add(new long[500]);
        } catch (OutOfMemoryError e) {
            reserve = null;
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

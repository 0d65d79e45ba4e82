// finding: ^Most memory is outside the heap .*: KeptSegments\.pages holds 80M in 80 memory segments
// options: -Xmx32m
// jdks: 25
import java.lang.foreign.*;
import java.util.*;

/** Truth: 80 segments of 1 MiB are open. Their slices, and as many that were closed, own nothing. */
public class KeptSegments {
    static final List<MemorySegment> pages = new ArrayList<>(), slices = new ArrayList<>(), closed = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 80; i++) {
            try (Arena brief = Arena.ofConfined()) {
                closed.add(brief.allocate(1 << 20));
            }
            pages.add(Arena.ofShared().allocate(1 << 20));
            slices.add(pages.get(i).asSlice(0, 1000));
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

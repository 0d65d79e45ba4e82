// finding: ^The Java heap ran out with 3\d(\.\d)?M of 64M in use: HalfRegions\.images holds
// exhausted: heap
// options: -XX:+UseG1GC -XX:G1HeapRegionSize=1m
import java.util.*;

/** Truth: each array of HalfRegions.images takes a whole region for half a region's bytes, so the heap is full at half its size. */
public class HalfRegions {
    static final Deque<byte[]> images = new ArrayDeque<>();

    public static void main(String[] args) throws Exception {
        try {
            while (true) images.add(new byte[560_000]);
        } catch (OutOfMemoryError e) {
            images.pop();
            images.pop();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

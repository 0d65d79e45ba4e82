import java.lang.foreign.*;
import java.util.*;

/** An arena that stays open: two of its segments are kept, and three were dropped. It needs JDK 22 or later. */
public class Segments {
    static final Arena arena = Arena.ofShared();
    static final List<MemorySegment> pages = new ArrayList<>();

    static void allocate() {
        for (int i = 0; i < 2; i++) pages.add(arena.allocate(50_000));
        for (int i = 0; i < 3; i++) arena.allocate(70_008);
    }

    public static void main(String[] args) throws Exception {
        allocate();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

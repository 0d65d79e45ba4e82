// finding: ^Direct memory is full \(10M of 10M\): AutoArenas\.tiles holds 10M in 10 buffers
// exhausted: direct-memory
// options: -XX:MaxDirectMemorySize=10m
// jdks: 25
// hprof: yes
import java.lang.foreign.*;
import java.util.*;

/** Truth: AutoArenas.tiles holds the segments that fill direct memory. AutoArenas.headers holds only slices of them. */
public class AutoArenas {
    static final List<MemorySegment> tiles = new ArrayList<>(), headers = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        try {
            while (true) {
                tiles.add(Arena.ofAuto().allocate(1 << 20));
                headers.add(tiles.getLast().asSlice(0, 900_000));
            }
        } catch (OutOfMemoryError e) {
            System.out.println("ready");
        }
        Thread.sleep(600_000);
    }
}

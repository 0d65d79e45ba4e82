// finding: none
// options: -Xmx32m -XX:MaxDirectMemorySize=8m
// hprof: yes
import java.nio.ByteBuffer;
import java.util.*;

/**
 * Truth: nothing is wrong. The program once ran out of heap, logged it and went on; it measured its stack by overflowing
 * it; it keeps errors that it made in advance; and the direct buffers that reach the limit are all garbage.
 */
public class Recovered {
    static final Error[] spares = {
        new OutOfMemoryError("Java heap space"), new OutOfMemoryError("Direct buffer memory"), new OutOfMemoryError(),
        new StackOverflowError(),
    };
    final Error own = new OutOfMemoryError("unable to create native thread");
    static Recovered instance;

    static int probe(int depth) {
        try {
            return probe(depth + 1);
        } catch (StackOverflowError e) {
            return depth;
        }
    }

    static void overreach() {
        List<long[]> rows = new LinkedList<>();
        while (true) rows.add(new long[500]);
    }

    public static void main(String[] args) throws Exception {
        instance = new Recovered();
        survive();
        probe(0);
        for (int i = 0; i < 8; i++) ByteBuffer.allocateDirect(1 << 20);
        System.out.println("ready");
        Thread.sleep(600_000);
    }

    static void survive() {
        try {
            overreach();
        } catch (OutOfMemoryError e) {
            e.printStackTrace();
        }
    }
}

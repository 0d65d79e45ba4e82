// finding: irect memory is full .*NettyBacklog\.unsent
// exhausted: direct-memory
// options: -XX:MaxDirectMemorySize=32m
// jars: netty-buffer netty-common
// hprof: yes
import io.netty.buffer.*;
import java.util.*;

/** Truth: the queue NettyBacklog.unsent holds the pooled buffers that fill direct memory. The pool itself is innocent. */
public class NettyBacklog {
    static final ByteBufAllocator pool = new PooledByteBufAllocator(true, 0, 1, 8192, 9);
    static final Queue<ByteBuf> unsent = new ArrayDeque<>();

    public static void main(String[] args) throws Exception {
        try {
            while (true) unsent.add(pool.directBuffer(64 << 10));
        } catch (OutOfMemoryError e) {
            System.out.println("ready");
        }
        Thread.sleep(600_000);
    }
}

// finding: ^Most memory is outside the heap .*: NettyKept\.unsent holds 80M in 1,280 of Netty's ByteBufs
// options: -Xmx32m -XX:MaxDirectMemorySize=1g -Dio.netty.tryReflectionSetAccessible=true
// options: -XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.nio=ALL-UNNAMED
// jars: netty-buffer netty-common
import io.netty.buffer.*;
import java.util.*;

/** Truth: a queue holds 1,280 pooled buffers of 64 KiB. No limit has been reached. */
public class NettyKept {
    static final ByteBufAllocator allocator = new PooledByteBufAllocator(true, 1, 1, 8192, 11);
    static final Queue<ByteBuf> unsent = new ArrayDeque<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1280; i++) unsent.add(allocator.directBuffer(64 << 10));
        System.gc();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

// finding: ^Most memory is outside the heap .*: Netty's pool gave 80M to ByteBufs that were dropped without release
// options: -Xmx32m -XX:MaxDirectMemorySize=1g -Dio.netty.tryReflectionSetAccessible=true
// options: -XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.nio=ALL-UNNAMED
// jars: netty-buffer netty-common
import io.netty.buffer.*;

/** Truth: 1,280 pooled buffers of 64 KiB were collected unreleased. No limit has been reached. */
public class NettyDropped {
    static final ByteBufAllocator allocator = new PooledByteBufAllocator(true, 1, 1, 8192, 11);

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1280; i++) allocator.directBuffer(64 << 10);
        System.gc();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

// finding: ^Most memory is outside the heap .*: Netty counts 80M that no buffer owns
// options: -Xmx32m -XX:MaxDirectMemorySize=1g -Dio.netty.tryReflectionSetAccessible=true
// options: -XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.nio=ALL-UNNAMED
// jars: netty-buffer netty-common
// jdks: 8 11 17
import io.netty.buffer.*;

/** Truth: 80 unpooled buffers of 1 MiB, with no cleaner, were collected unreleased. No limit has been reached. */
public class NettyLost {
    static final ByteBufAllocator allocator = new UnpooledByteBufAllocator(true, true, true);

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 80; i++) allocator.directBuffer(1 << 20);
        System.gc();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

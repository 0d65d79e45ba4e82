// finding: ^Direct memory is full \(8M of 8M\): 8M is in 8 buffers that are garbage, and System\.gc\(\).* is disabled
// exhausted: direct-memory
// options: -XX:MaxDirectMemorySize=8m -XX:+DisableExplicitGC -Xmn32m
import java.nio.ByteBuffer;

/** Truth: nothing holds the buffers. The heap is too idle to be collected, and the JDK is not allowed to ask for that. */
public class UncollectedBuffers {
    public static void main(String[] args) throws Exception {
        try {
            while (true) ByteBuffer.allocateDirect(1 << 20);
        } catch (OutOfMemoryError e) {
            e.printStackTrace();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

// finding: ^Direct memory is full \(10M of 10M\): ThreadLocal Util\.bufferCache on 10 threads
// exhausted: direct-memory
// options: -XX:MaxDirectMemorySize=10m
// jdks: 8 11 17 21
import java.io.FileOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.*;

/** Truth: the program makes no direct buffer. The JDK keeps one for each thread that has written a heap buffer to a channel. */
public class ChannelBuffers {
    static int save() throws Exception {
        try (FileChannel channel = new FileOutputStream("/dev/null").getChannel()) {
            return channel.write(ByteBuffer.allocate(1 << 20));
        }
    }

    public static void main(String[] args) throws Exception {
        ExecutorService writers = Executors.newFixedThreadPool(20);
        try {
            while (true) writers.submit(ChannelBuffers::save).get();
        } catch (ExecutionException e) {
            e.printStackTrace();
        }
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

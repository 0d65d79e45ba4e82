// finding: local `channel` of Unflushed\.main on thread "main" holds [89]\d%
// hprof-finding: a local EmbeddedChannel of Unflushed\.main on thread "main" holds [89]\d%
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
// jars: netty-buffer netty-common netty-transport netty-resolver jctools-core
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;

/** Truth: main writes to its channel and never flushes it, so Netty's outbound buffer fills the heap. */
public class Unflushed {
    public static void main(String[] args) {
        EmbeddedChannel channel = new EmbeddedChannel();
        while (true) channel.write(Unpooled.wrappedBuffer(new byte[6000]));
    }
}

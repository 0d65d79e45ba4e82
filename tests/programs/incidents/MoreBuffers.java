// finding: ^live direct buffers grew by 24M in 96 more buffers, held by `MoreBuffers.unsent`
// baseline: yes
// hprof: yes
import java.nio.ByteBuffer;
import java.util.*;

/** Truth: frames for a peer that has gone are kept for ever. The heap hardly grows, since they are direct buffers. */
public class MoreBuffers {
    static final Queue<ByteBuffer> unsent = new ArrayDeque<>();

    static void send(int frames) {
        for (int i = 0; i < frames; i++) unsent.add(ByteBuffer.allocateDirect(256 << 10));
    }

    public static void main(String[] args) throws Exception {
        send(4);
        TwoDumps.baseline();
        send(96);
        TwoDumps.ready();
    }
}

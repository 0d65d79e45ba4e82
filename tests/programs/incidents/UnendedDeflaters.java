// finding: ^Most memory is outside the heap .*: UnendedDeflaters\.open holds 128M in 500 Deflaters on which end\(\) was not called
// keys: <Enter>
// screen: › *zlib +500 +128M .*UnendedDeflaters\.open
// options: -Xmx32m
// ci: 25
import java.util.*;
import java.util.zip.Deflater;

/** Truth: each Deflater in the list owns 262 KiB: a z_stream, its state and four blocks of 64 KiB. */
public class UnendedDeflaters {
    static final List<Deflater> open = new ArrayList<>();

    static void compress() {
        byte[] input = new byte[1024], output = new byte[2048];
        new Random(1).nextBytes(input);
        for (int i = 0; i < 500; i++) {
            Deflater deflater = new Deflater();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
            open.add(deflater);
        }
    }

    public static void main(String[] args) throws Exception {
        compress();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

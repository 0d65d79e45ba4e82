// finding: ^Most memory is outside the heap .*: JniHandles\.images holds 7[5-8](\.\d)?M .* in JniHandles\$Image\.handle
// options: -Xmx32m
import java.util.*;

/** Truth: each of 2,000 Images has the address of a structure, which points to 40,000 bytes of pixels. */
public class JniHandles {
    static class Image {
        final long handle = decode();
    }

    static final List<Image> images = new ArrayList<>();

    static native long decode();

    public static void main(String[] args) throws Exception {
        System.loadLibrary("JniHandles");
        for (int i = 0; i < 2000; i++) images.add(new Image());
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

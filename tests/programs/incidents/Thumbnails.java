// finding: Thumbnails\.byPath holds 9\d%.* [\d,]+ entries, with keys such as "/photos/\d+\.jpg"
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
// jars: caffeine
import com.github.benmanes.caffeine.cache.*;

/** Truth: the cache Thumbnails.byPath has a limit, but the heap is too small for it. Its entries are in a deque too. */
public class Thumbnails {
    static final Cache<String, byte[]> byPath = Caffeine.newBuilder().maximumSize(1_000_000).executor(Runnable::run).build();

    public static void main(String[] args) {
        for (int i = 0;; i++) byPath.put("/photos/" + i + ".jpg", new byte[6000]);
    }
}

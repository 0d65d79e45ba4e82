// finding: Striped\.service\.quotes holds 9\d%.* [\d,]+ entries, with keys such as \d
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
// jars: guava
import com.google.common.cache.*;

/** Truth: one cache, Striped.service.quotes, holds nearly the whole heap. */
public class Striped {
    static final Striped service = new Striped();
    final Cache<Integer, byte[]> quotes = CacheBuilder.newBuilder().build();

    public static void main(String[] args) {
        for (int i = 0;; i++) service.quotes.put(i, new byte[6000]);
    }
}

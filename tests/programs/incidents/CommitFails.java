// finding: ^Native memory ran out when the VM asked mmap for \S+ that it had reserved
// exhausted: native-memory
// dump: death
// options: -Xms8m -Xmx512m -XX:+UseSerialGC -Xint
// options: -XX:OnError=kill${IFS}-ABRT${IFS}%p;sleep${IFS}5
// jdks: 8 11 17 21
// ulimit: -d 200000
import java.util.*;

/** Truth: the heap may grow further than the system lets the process, so the VM gives up when it commits more. */
public class CommitFails {
    static final List<byte[]> pages = new ArrayList<>();

    public static void main(String[] args) {
        while (true) pages.add(new byte[1 << 20]);
    }
}

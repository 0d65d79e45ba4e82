// finding: ^One allocation( of 900M \(byte\[\]\))? was too large for the heap( of 64M)?, in HugeArray\.readFrame \S+; only \S+ was in use( \(likely\))?$
// exhausted: heap
// dump: death
// options: -XX:+CrashOnOutOfMemoryError -XX:MaxDirectMemorySize=10m
// hprof: yes

/** Truth: readFrame() believes a length of 900 MB. The catalogue is most of what the heap holds, and is innocent. */
public class HugeArray {
    static final long[] catalogue = new long[1 << 20];

    static byte[] readFrame(int length) { return new byte[length]; }

    public static void main(String[] args) { readFrame(900 << 20); }
}

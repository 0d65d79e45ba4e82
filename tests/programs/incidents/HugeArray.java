// finding: ^One allocation( of 900M \(byte\[\]\))? was too large for the heap of 6\S+, in HugeArray\.readFrame
// finding: ^(?!.*catalogue)
// exhausted: heap
// dump: death
// options: -XX:+CrashOnOutOfMemoryError
// hprof: yes

/** Truth: readFrame() believes a length of 900 MB. The catalogue is most of what the heap holds, and is innocent. */
public class HugeArray {
    static final long[] catalogue = new long[1 << 20];

    static byte[] readFrame(int length) { return new byte[length]; }

    public static void main(String[] args) { readFrame(900 << 20); }
}

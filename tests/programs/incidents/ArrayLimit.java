// finding: longer than any heap allows, in ArrayLimit\.makeTable \(ArrayLimit\.java:\d+\)$
// hprof-finding: ^One allocation was too large .* in ArrayLimit\.makeTable \S+; only \S+ was in use \(likely\)$
// exhausted: heap
// dump: death
// options: -XX:+CrashOnOutOfMemoryError
// hprof: yes

/** Truth: makeTable() asks for more elements than any array can have. No heap would be large enough. */
public class ArrayLimit {
    static final long[] catalogue = new long[1 << 20];

    static int[] makeTable(int size) { return new int[size]; }

    public static void main(String[] args) { makeTable(Integer.MAX_VALUE); }
}

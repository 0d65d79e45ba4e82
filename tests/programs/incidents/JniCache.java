// finding: ^Most memory is outside the heap .*: remembered in libJniCache\.so holds 7\d(\.\d)?M in (39,9\d\d|40,000) malloc blocks
// options: -Xmx32m
/** Truth: the library keeps a list of 20,000 entries, each with 4,000 bytes of its own. */
public class JniCache {
    static native void remember();

    public static void main(String[] args) throws Exception {
        System.loadLibrary("JniCache");
        for (int i = 0; i < 20_000; i++) remember();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

// finding: ^Most memory is outside the heap .*: nothing points to 7\d(\.\d)?M .* (19,9\d\d|20,000) blocks \(4,008 bytes each: .*"request \d+ of the day", points into libJniLeak\.so
// options: -Xmx32m
/** Truth: handle() forgets a block of 4,000 bytes at each of its 20,000 calls. */
public class JniLeak {
    static native void handle(int number);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("JniLeak");
        for (int i = 0; i < 20_000; i++) handle(i);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

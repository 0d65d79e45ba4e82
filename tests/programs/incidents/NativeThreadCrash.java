// finding: null function pointer.*poll_events
// cflags: -pthread
// dump: death
/** A thread that the JVM does not know calls a function pointer that was never set. */
public class NativeThreadCrash {
    static native int start();

    public static void main(String[] args) {
        System.loadLibrary("NativeThreadCrash");
        start();
    }
}

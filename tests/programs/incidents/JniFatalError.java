// finding: FatalError.*Java_JniFatalError_connect.*no licence for port 7070
// ci: 25
// dump: death
/** C code gives up through JNI, with a message that it has put together. */
public class JniFatalError {
    static native int connect();

    public static void main(String[] args) {
        System.loadLibrary("JniFatalError");
        connect();
    }
}

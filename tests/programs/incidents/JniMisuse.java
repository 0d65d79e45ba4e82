// finding: JNI function GetStringLength.*Java_JniMisuse_measure
// dump: death
/** C code passes a null string to a JNI function. */
public class JniMisuse {
    static native int measure();

    public static void main(String[] args) {
        System.loadLibrary("JniMisuse");
        measure();
    }
}

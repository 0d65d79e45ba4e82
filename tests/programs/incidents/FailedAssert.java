// finding: assertion failed.*Java_FailedAssert_withdraw.*balance >= 0
// dump: death
/** An assertion in C code fails. */
public class FailedAssert {
    static native int withdraw();

    public static void main(String[] args) {
        System.loadLibrary("FailedAssert");
        withdraw();
    }
}

// finding: null pointer.*read at offset 0x18.* price_of \(JniNull\.c:\d+, libJniNull\.so\).*JniNull\.price
// keys: <Enter><Enter>
// screen: price_of +JniNull\.c:\d+
// screen: item +.*0x0
// dump: death
/** C code reads a member of a structure that was never found. */
public class JniNull {
    static native int price();

    public static void main(String[] args) {
        System.loadLibrary("JniNull");
        price();
    }
}

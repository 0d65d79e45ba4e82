// finding: ^Native stack overflow.*parse_nested \(.*calls itself, [\d,]+ deep
// exhausted: stack
// dump: death
// cflags: -O0
/** After 2,000 frames of descend, parse_nested uses up the rest of the stack. */
public class NativeOverflow {
    static native int parse();

    static int descend(int left) { return 1 + (left == 1 ? parse() : descend(left - 1)); }

    public static void main(String[] args) {
        System.loadLibrary("NativeOverflow");
        descend(2000);
    }
}

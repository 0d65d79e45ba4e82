// finding: C\+\+ exception.*shop::Missing.*no such item: 42.*shop::find
// dump: death
/** A C++ exception leaves a native method. */
public class UncaughtCpp {
    static native int load();

    public static void main(String[] args) {
        System.loadLibrary("UncaughtCpp");
        load();
    }
}

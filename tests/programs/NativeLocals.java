// Crashes in C, with references of every kind in its variables.
public class NativeLocals {
    static native void crash(String greeting, int[] numbers, Object nothing, long count);

    public static void main(String[] arguments) {
        System.loadLibrary("NativeLocals");
        crash("hello from Java", new int[] {3, 1, 4}, null, 42);
    }
}

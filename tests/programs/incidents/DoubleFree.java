// finding: freed twice.*release \(.*libDoubleFree\.so\).*double free detected
// dump: death
/** C code frees one block twice. */
public class DoubleFree {
    static native int close();

    public static void main(String[] args) {
        System.loadLibrary("DoubleFree");
        close();
    }
}

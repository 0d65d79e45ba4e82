// finding: JVM.*JVM_GetCPMethodNameUTF: illegal constant.*jvm\.cpp:\d+
// dump: death
/** C code breaks a rule that the VM checks even in a product build. */
public class VmFatalError {
    static native int misuse();

    public static void main(String[] args) {
        System.loadLibrary("VmFatalError");
        misuse();
    }
}

// finding: stack of thread "main" is full .*RecursionAbort\.descend calls itself
// exhausted: stack
// dump: death
// options: -Xint -XX:+UnlockDiagnosticVMOptions -XX:AbortVMOnException=java.lang.StackOverflowError
// jdks: 11 17 21 25

/** Truth: descend() never ends, and the VM was told to abort as it throws the StackOverflowError. */
public class RecursionAbort {
    static int descend(int depth) { return descend(depth + 1) + 1; }

    public static void main(String[] args) { descend(0); }
}

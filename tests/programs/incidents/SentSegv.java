// finding: none
// dump: death
/** Another process sends SIGSEGV to a healthy JVM. That is no crash. */
public class SentSegv {
    public static void main(String[] args) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -SEGV $PPID").start();
        Thread.sleep(60_000);
    }
}

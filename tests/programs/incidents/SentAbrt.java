// finding: none
// dump: death
/** Another process sends SIGABRT to a healthy JVM. That is no crash. */
public class SentAbrt {
    public static void main(String[] args) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -ABRT $PPID").start();
        Thread.sleep(60_000);
    }
}

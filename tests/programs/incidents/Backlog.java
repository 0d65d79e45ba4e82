// finding: Backlog\.mailer holds 9\d%.* [\d,]+ queued tasks, such as Backlog.Mail
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
import java.util.concurrent.*;

/** Truth: tasks are submitted to Backlog.mailer far faster than it runs them, and its queue has no limit. */
public class Backlog {
    static class Mail implements Callable<Void> {
        final byte[] body = new byte[4000];

        public Void call() throws InterruptedException {
            Thread.sleep(1000);
            return null;
        }
    }

    static final ExecutorService mailer = Executors.newSingleThreadExecutor();

    public static void main(String[] args) {
        while (true) mailer.submit(new Mail());
    }
}

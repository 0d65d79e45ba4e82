// finding: EndedOwner\.journal.*importer, has ended
// hprof: yes
import java.util.concurrent.locks.*;

/** Truth: "importer" threw an exception while it held `journal`, and ended. Two threads wait for that lock. */
public class EndedOwner {
    static final Lock journal = new ReentrantLock();

    static void append(String amount) {
        journal.lock();
        Integer.parseInt(amount);
        journal.unlock();
    }

    public static void main(String[] args) throws Exception {
        Stall.start("importer", () -> append("twelve")).join();
        Stall.start("teller-1", () -> append("1"));
        Stall.start("teller-2", () -> append("2"));
        Stall.ready();
    }
}

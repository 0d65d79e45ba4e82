import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Shares the heap among holders to which the shortest path does not lead. */
public class Owners {
    static final int COUNT = 3000;

    static class Node {
        Node previous, next;
        final byte[] load = new byte[1000];
    }

    static class History {
        Node head, tail;

        void add() {
            Node node = new Node();
            node.previous = tail;
            if (tail == null) head = node;
            else tail.next = node;
            tail = node;
        }
    }

    /** From JDK 21 on, a Cleaner has the pool too. */
    static class Mailer {
        final ExecutorService sender = backlogged();
    }

    static final History history = new History();
    static final StringBuilder log = new StringBuilder();
    static final CompletableFuture<Void> never = new CompletableFuture<>();

    static void idle() {
        while (true) LockSupport.park();
    }

    static ExecutorService backlogged() {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        pool.execute(Owners::idle);
        for (int i = 0; i < COUNT; i++) {
            byte[] captured = new byte[1000];
            pool.submit(() -> captured.length);
        }
        return pool;
    }

    public static void main(String[] args) {
        for (int i = 0; i < COUNT; i++) {
            byte[] captured = new byte[1000];
            never.thenRun(() -> captured[0]++);
            history.add();
        }
        while (log.length() < COUNT * 1000) log.append("one more line; ");
        log.trimToSize();

        Mailer mailer = new Mailer();
        ExecutorService single = backlogged();
        System.out.println("ready");
        idle();
        System.out.println(mailer + " " + single);
    }
}

// options: -Xmx400m
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** As many virtual threads as its argument says, a quarter at each of four places. Needs JDK 21. */
public class Crowd {
    /** Only its thread's frames hold one. */
    static class Ticket {
        final int number;
        boolean isCalled;

        Ticket(int number) {
            this.number = number;
        }
    }

    static final List<Thread> threads = new ArrayList<>();
    static final ReentrantLock door = new ReentrantLock();

    static void park(Ticket ticket) {
        while (!ticket.isCalled)
            LockSupport.park();
    }

    static void descend(Ticket ticket, int levels) {
        if (levels > 0)
            descend(ticket, levels - 1);
        else
            park(ticket);
    }

    static void stand(int number) {
        Ticket ticket = new Ticket(number);
        switch (number % 4) {
        case 0 -> park(ticket);
        case 1 -> descend(ticket, 12);
        case 2 -> door.lock();
        default -> new CompletableFuture<Void>().join();
        }
        System.out.println(ticket + " " + number);
    }

    public static void main(String[] arguments) throws Exception {
        door.lock();
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            int number = i;
            threads.add(Thread.ofVirtual().name("guest-" + number).start(() -> stand(number)));
        }

        for (Thread thread : threads)
            while (thread.getState() != Thread.State.WAITING)
                Thread.sleep(10);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

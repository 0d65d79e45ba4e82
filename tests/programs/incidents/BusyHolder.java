// finding: none

/** Truth: eight threads wait for a monitor whose holder computes. One dump cannot tell whether it will ever finish. */
public class BusyHolder {
    static final Object index = new Object();
    static volatile long steps;

    static void rebuild() { synchronized (index) { for (;;) steps++; } }
    static void lookUp() { synchronized (index) { steps = 0; } }

    public static void main(String[] args) throws Exception {
        new Thread(BusyHolder::rebuild, "rebuilder").start();
        while (steps == 0) Thread.sleep(5);
        for (int i = 0; i < 8; i++) Stall.start("reader-" + i, BusyHolder::lookUp);
        Stall.ready();
    }
}

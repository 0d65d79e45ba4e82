// finding: ^Deadlock: (?=.*ships)(?=.*restocks)(?=.*VirtualDeadlock\.orders)(?=.*VirtualDeadlock\.stock)
// hprof: yes
// jdks: 21 25
// options: -Djdk.virtualThreadScheduler.parallelism=2
// hprof-finding: ^Deadlock: (?=.*VirtualDeadlock\.ship)(?=.*VirtualDeadlock\.restock)
import java.util.concurrent.*;

/** Truth: two virtual threads take the monitors of `orders` and `stock` in opposite orders. From Java 24 on, neither has a carrier. */
public class VirtualDeadlock {
    static final Object orders = new Object(), stock = new Object();
    static final CountDownLatch both = new CountDownLatch(2);
    static int moves;

    static void ship() throws Exception { synchronized (orders) { Stall.meet(both); synchronized (stock) { moves++; } } }
    static void restock() throws Exception { synchronized (stock) { Stall.meet(both); synchronized (orders) { moves++; } } }

    public static void main(String[] args) throws Exception {
        Stall.startVirtual("ships", VirtualDeadlock::ship);
        Stall.startVirtual("restocks", VirtualDeadlock::restock);
        Stall.ready();
        Thread.sleep(Long.MAX_VALUE);
    }
}

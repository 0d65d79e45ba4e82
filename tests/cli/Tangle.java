import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** The awkward cases that Zoo lacks. Prints "ready", and then waits. */
public class Tangle {
    static class Hoard { Parcel[] parcels = new Parcel[20]; }
    static class Parcel { Hoard owner; byte[] bytes = new byte[500000]; }
    static class LeftKeeper { Hoard hoard; }
    static class RightKeeper { Hoard hoard; }
    static class Odd { Object next; }
    static class Even { Object next; }
    static class End {}

    static final CountDownLatch never = new CountDownLatch(1);
    static final List<Integer> linked = new LinkedList<>();
    static Object deep = new End();
    static ByteBuffer kept = ByteBuffer.allocateDirect(40000), freed = ByteBuffer.allocateDirect(50000);

    interface Body { void run() throws Exception; }
    static void start(String name, Body body) {
        new Thread(() -> { try { body.run(); } catch (Exception e) { throw new IllegalStateException(e); } }, name).start();
    }

    /** The parcels point back at the hoard, and lie below its two real holders. */
    static void hoard() {
        Hoard hoard = new Hoard();
        for (int i = 0; i < hoard.parcels.length; i++) (hoard.parcels[i] = new Parcel()).owner = hoard;
        LeftKeeper left = new LeftKeeper();
        RightKeeper right = new RightKeeper();
        left.hoard = right.hoard = hoard;
        start("left", () -> { never.await(); left.hoard = null; });
        start("right", () -> { never.await(); right.hoard = null; });
    }

    public static void main(String[] args) throws Exception {
        hoard();
        System.setProperty("tangle.long", String.join("", Collections.nCopies(70000, "x")));
        for (int i = 0; i < 25000; i++) linked.add(i);
        for (int i = 0; i < 30; i++) { Odd odd = new Odd(); Even even = new Even(); odd.next = deep; even.next = odd; deep = even; }
        for (int i = 0; i < 2; i++) start("twin", never::await);
        for (Object bell : new Object[] {new Odd(), new Even()})
            start("listener-" + bell.getClass().getSimpleName(), () -> { synchronized (bell) { bell.wait(); } });
        Method cleaner = freed.getClass().getMethod("cleaner");
        cleaner.setAccessible(true);
        cleaner.getReturnType().getMethod("clean").invoke(cleaner.invoke(freed));
        Thread.sleep(500);
        System.out.println("ready");
        never.await();
    }
}

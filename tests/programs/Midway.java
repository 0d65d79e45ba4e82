// options: -Xbatch -XX:-TieredCompilation -XX:TLABSize=64k -XX:CompileCommand=quiet -XX:CompileCommand=inline,Midway::choose -XX:CompileCommand=dontinline,Midway::pause -XX:CompileCommand=dontinline,Midway::measure
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Truth: main -> measure (C2) -> choose (inlined) -> pause, which has loaded a subclass of Shape, so that measure's
 * frame waits to be deoptimised. "spinner" runs a loop that C2 has compiled. "allocator" has put a Litter[1000] in its
 * allocation buffer, which nothing holds.
 */
public class Midway {
    static class Shape { int sides() { return 1; } }
    static class Square extends Shape { int sides() { return 4; } }
    static class Litter {}

    static volatile long turns;
    static volatile Object sink;
    static final CountDownLatch allocated = new CountDownLatch(1);

    static void spin() {
        for (;;) turns++;
    }

    static void allocate() {
        sink = new Litter[1000];
        sink = null;
        allocated.countDown();
        for (;;) LockSupport.park();
    }

    static void pause(boolean stop) throws Exception {
        if (!stop) return;
        sink = Class.forName("Midway$Square");

        new Thread("allocator") { public void run() { allocate(); } }.start();
        allocated.await();
        new Thread("spinner") { public void run() { spin(); } }.start();
        while (turns < 1_000_000) Thread.sleep(1);

        System.out.println("ready");
        Thread.sleep(600_000);
    }

    static int choose(Shape shape, boolean stop) throws Exception {
        pause(stop);
        return shape.sides();
    }

    static int measure(Shape shape, boolean stop) throws Exception { return choose(shape, stop) + 1; }

    public static void main(String[] args) throws Exception {
        Shape shape = new Shape();
        for (int i = 0; i < 50_000; i++) measure(shape, false);
        measure(shape, true);
    }
}

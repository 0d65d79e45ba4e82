import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A busy program whose live set is known at every instruction, once it has printed "ready". tests/soak relies on:
 *
 * <ul>
 * <li>10,000 Kept, which never die, though they move about in their array;
 * <li>a Renewed for each Kept, and the few that are on their way in or out;
 * <li>100 Held for each worker, which only a local of its hold() refers to. There are 7 workers, and from JDK 21 on 2
 *     virtual ones more;
 * <li>a handful of Garbage at most;
 * <li>which method calls which.
 * </ul>
 */
public class Soak {
    static final class Kept { Renewed renewed = new Renewed(); }
    static final class Renewed { final byte[] bytes = new byte[24]; }
    static final class Garbage { long number; Object payload; }
    static final class Held {
        final Held next;
        Held(Held next) { this.next = next; }
    }

    static final Kept[] kept = new Kept[10_000];
    /** For a collector that frees nothing. */
    static final boolean IS_FRUGAL = Boolean.getBoolean("frugal");
    static final int COLLECT_EVERY_MILLISECONDS = Integer.getInteger("collect", 150);
    static volatile boolean stop;
    static volatile Object sink;
    static CountDownLatch started;

    abstract static class Worker implements Runnable {
        final Random random = new Random(getClass().getName().hashCode() + Long.getLong("seed", 0));

        abstract void work() throws Exception;

        static Held chain() {
            Held first = null;
            for (int i = 0; i < 100; i++) first = new Held(first);
            return first;
        }

        Held hold() throws Exception {
            Held held = chain();
            started.countDown();
            while (!stop) {
                try {
                    work();
                } catch (OutOfMemoryError collectorFellBehind) {
                    Thread.yield();
                }
                if (IS_FRUGAL) LockSupport.parkNanos(2_000_000);
            }
            return held;
        }

        @Override public void run() {
            try {
                sink = hold();
            } catch (Throwable problem) {
                problem.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }
    }

    /** Allocates in and outside its buffer, and leaves holes among old objects. */
    static final class Allocator extends Worker {
        void litter() {
            Garbage garbage = new Garbage();
            int size = random.nextInt(60);
            garbage.payload = size % 2 == 0 ? new long[size] : new Object[size].clone();
            sink = garbage;
        }

        void swap() {
            int i = random.nextInt(kept.length), j = random.nextInt(kept.length);
            Kept aside = kept[i];
            kept[i] = kept[j];
            kept[j] = aside;
        }

        @Override void work() {
            for (int i = 0; i < 200; i++) litter();
            for (int i = 0; i < 10; i++) swap();
            for (int i = 0; i < 10; i++) kept[random.nextInt(kept.length)].renewed = new Renewed();
            if (random.nextInt(300) == 0) sink = new byte[random.nextInt(1_200_000)];
        }
    }

    static final class Thrower extends Worker {
        int descend(int depth, int[] numbers) {
            if (depth > 0) return descend(depth - 1, numbers) + 1;
            if (numbers != null && numbers.length == 0) throw new IllegalStateException();
            return numbers[2];
        }

        @Override void work() {
            for (int[] numbers : new int[][] {null, {}, {1}, {1, 2, 3}}) {
                try {
                    descend(random.nextInt(6), numbers);
                } catch (RuntimeException expected) {
                    sink = expected;
                }
            }
        }
    }

    /** Two of these contend. */
    static final class Locker extends Worker {
        static final Object monitor = new Object();
        static final ReentrantLock lock = new ReentrantLock();
        static int count;

        synchronized void count() { count += random.nextInt(3); }

        @Override void work() throws InterruptedException {
            // The collector must move objects whose headers are displaced or hashed.
            Kept one = kept[random.nextInt(kept.length)];
            synchronized (one) { count += one.hashCode(); count(); }
            synchronized (monitor) {
                count();
                if (random.nextInt(500) == 0) monitor.wait(1);
            }
            lock.lock();
            try { count(); } finally { lock.unlock(); }
        }
    }

    public interface Shape { int area(int side); }
    public static final class Square implements Shape {
        @Override public int area(int side) { return side * side; }
    }

    /** Loads Square anew, so that it can be unloaded with its loader. */
    static final class Loader extends ClassLoader {
        Shape define(byte[] file) throws Exception {
            return (Shape) defineClass("Soak$Square", file, 0, file.length).getConstructor().newInstance();
        }
    }

    /** Each new class breaks what the compilers assumed of the call in measure(). */
    static final class Unloader extends Worker {
        final ByteArrayOutputStream file = new ByteArrayOutputStream();

        Unloader() throws Exception {
            try (InputStream in = Soak.class.getResourceAsStream("Soak$Square.class")) {
                for (int b; (b = in.read()) >= 0;) file.write(b);
            }
        }

        int measure(Shape shape, int side) { return shape.area(side); }

        @Override void work() throws Exception {
            Shape shape = new Loader().define(file.toByteArray());
            int sum = 0;
            for (int i = 0; i < 200_000; i++) sum += measure(shape, i);
            sink = sum;
        }
    }

    static final class Collector extends Worker {
        @Override void work() throws InterruptedException {
            Thread.sleep(1 + random.nextInt(2 * COLLECT_EVERY_MILLISECONDS));
            System.gc();
        }
    }

    /** Its frames are not touched while the heap moves under them. */
    static final class Sleeper extends Worker {
        @Override void work() { LockSupport.park(); }
    }

    /** As a virtual thread, its frames go to the heap and back. */
    static final class Napper extends Worker {
        @Override void work() { LockSupport.parkNanos(200_000); }
    }

    static Method virtualStarter() {
        try {
            return Thread.class.getMethod("startVirtualThread", Runnable.class);
        } catch (NoSuchMethodException olderJdk) {
            return null;
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < kept.length; i++) kept[i] = new Kept();
        Worker[] workers = {
            new Sleeper(), new Collector(), new Unloader(), new Locker(), new Locker(), new Thrower(), new Allocator()};
        Method startVirtual = virtualStarter();
        started = new CountDownLatch(workers.length + (startVirtual == null ? 0 : 2));

        if (startVirtual != null)
            for (Worker worker : new Worker[] {new Sleeper(), new Napper()})
                ((Thread) startVirtual.invoke(null, worker)).setName("soak-" + worker.getClass().getSimpleName());
        for (Worker worker : workers) new Thread(worker, "soak-" + worker.getClass().getSimpleName()).start();
        started.await();
        System.out.println("ready");
    }
}

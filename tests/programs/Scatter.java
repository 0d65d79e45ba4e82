// options: -Xbatch -XX:CompileThresholdScaling=0.05 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Scatter*::* -XX:CompileCommand=inline,Scatter::inlined -XX:CompileCommand=exclude,Scatter::interpreted* -XX:CompileCommand=exclude,Scatter::warmUp -XX:CompileCommand=exclude,Scatter::work -XX:CompileCommand=CompileThresholdScaling,Scatter::work,1000.0 -XX:-OmitStackTraceInFastThrow -Xmn48m
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Frames of every kind, in one core. Some threads stand still with known values in their frames. The busy ones pass an
 * object from call to call, so that only their top frame has it, and each is stopped at another instruction.
 */
public class Scatter {
    static final int BUSY = 120;

    /** Each is held by one thread's frames, and by nothing else. */
    static final class Still {}

    static final class Held {
        Object link;
    }

    static final class Lock {}

    static volatile boolean isWarm, isReleased;
    static volatile Object sink;
    static final AtomicInteger arrived = new AtomicInteger();

    /** Leaves the thread at a safepoint. */
    static native void suspend(Thread thread);

    /** Steps each busy thread on by some instructions, and then ends the process with a core. */
    static native void scatter(int seed);

    static native Object echo(Object object);

    static void stay() {
        if (!isWarm) return;
        arrived.incrementAndGet();
        while (isWarm) LockSupport.park();
    }

    static void use(Object object, int i, long l, float f, double d, byte b, char c, boolean z) {
        if (i + l + f + d + b + c == 0 && z) sink = object;
    }

    static void interpreted(int i, long l, float f, double d, byte b, char c, boolean z) {
        Still mine = new Still();
        synchronized (new Lock()) {
            use(mine, i + 1, l + 1, f, d, b, c, outer(i, l, f, d, b, c, z));
        }
    }

    static boolean outer(int i, long l, float f, double d, byte b, char c, boolean z) {
        Still mine = make();
        synchronized (newLock()) {
            inlined(i, l);
        }
        use(mine, i, l, f, d, b, c, z);
        return z;
    }

    static void inlined(int i, long l) {
        manyArguments(i, i, i, i, i, i, i, i, i, l, make());
    }

    static void manyArguments(int a, int b, int c, int d, int e, int f, int g, int h, int i, long l, Still mine) {
        stay();
        use(mine, i, l, 0, 0, (byte) 0, 'c', false);
    }

    static Still make() {
        return new Still();
    }

    static Lock newLock() {
        return new Lock();
    }

    static void descend() {
        interpreted(-7, -5_000_000_000L, 1.5f, -2.25, (byte) -3, 'Q', true);
    }

    /** The VM calls this, so there is an entry frame amid the stack. */
    static class Initialised {
        static {
            descend();
        }

        static void touch() {}
    }

    /** Its values are in registers at the loop's safepoint, the one in `box` perhaps compressed. */
    static void spin(Object[] box, int i, long l, float f, double d) {
        Object mine = box[0];
        box[0] = null;
        int turns = 0;
        while (isWarm || turns < 3) turns++;
        box[0] = mine;
        use(box, i, l, f, d, (byte) 0, 'c', false);
    }

    static class Shape {
        int sides() {
            return 0;
        }
    }

    /** Loading it undoes what the compiler assumed of Shape. */
    static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static void outdated(Shape shape, int i) {
        Still mine = make();
        int sides = shape.sides();
        stay();
        use(mine, i, sides, 0, 0, (byte) 0, 'c', false);
    }

    interface Step {
        Held op(Held held);
    }

    static final class First implements Step {
        public Held op(Held held) {
            return recurse(held, 3);
        }
    }

    static final class Second implements Step {
        public Held op(Held held) {
            synchronized (held) {
                return leaf(held);
            }
        }
    }

    static final class Third implements Step {
        public Held op(Held held) {
            return (Held) echo(held);
        }
    }

    static final class Fourth implements Step {
        public Held op(Held held) {
            return interpretedRelay(held);
        }
    }

    static final class Fifth implements Step {
        public Held op(Held held) {
            Object[] from = {held, null, null}, to = new Object[3];
            System.arraycopy(from, 0, to, 0, System.nanoTime() == 0 ? 2 : 3);
            held.link = to;
            return (Held) to[0];
        }
    }

    static final class Sixth implements Step {
        public Held op(Held held) {
            try {
                return pass(held);
            } catch (Parcel parcel) {
                return parcel.held;
            }
        }
    }

    static final class Parcel extends RuntimeException {
        final Held held;

        Parcel(Held held) {
            super(null, null, false, false);
            this.held = held;
        }
    }

    static Held leaf(Held held) {
        return held;
    }

    static Held recurse(Held held, int depth) {
        return depth == 0 ? leaf(held) : recurse(held, depth - 1);
    }

    static Held interpretedRelay(Held held) {
        return crowd(1, 2, 3, 4, 5, 6, 7, 8, 9, held);
    }

    static Held crowd(int a, int b, int c, int d, int e, int f, int g, int h, int i, Held held) {
        return interpretedLeaf(held);
    }

    static Held interpretedLeaf(Held held) {
        return held;
    }

    static Held pass(Held held) {
        return raise(held);
    }

    static Held raise(Held held) {
        throw new Parcel(held);
    }

    static final Step[] steps = {new First(), new Second(), new Third(), new Fourth(), new Fifth(), new Sixth()};

    static Held turn(Held held, int kind, Held nothing) {
        return steps[kind].op(held);
    }

    static void work(int kind) {
        Held held = new Held();
        arrived.incrementAndGet();
        while (!isReleased) LockSupport.parkNanos(200_000_000);

        // The last argument clears the local, so that even an interpreted frame does not keep the object.
        for (;;) held = turn(held, kind, held = null);
    }

    static void warmUp() {
        for (int i = 0; i < 3000; i++) {
            descend();
            spin(new Object[] {steps}, i, i, i, i);
            outdated(new Shape(), i);
            turn(new Held(), i % steps.length, null);
        }
    }

    static Thread start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.start();
        return thread;
    }

    /** Returns how many it started. */
    static int startVirtual() throws Exception {
        Method start;
        try {
            start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        } catch (NoSuchMethodException old) {
            return 0;
        }
        sink = start.invoke(null, (Runnable) Scatter::descend);
        return 1;
    }

    static void await(int count) throws InterruptedException {
        while (arrived.get() < count) Thread.sleep(50);
    }

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("Scatter");
        warmUp();
        isWarm = true;

        start("values", Initialised::touch);
        start("outdated", () -> outdated(new Shape(), -7));
        int still = 2 + startVirtual();
        await(still);
        Class.forName("Scatter$Square");

        Thread spinner = start("spinner", () -> spin(new Object[] {make()}, -7, -5_000_000_000L, 1.5f, -2.25));
        while (!isSpinning(spinner)) Thread.sleep(50);
        Thread.sleep(200);
        suspend(spinner);

        for (int i = 0; i < BUSY; i++) {
            int kind = i % steps.length;
            start("busy", () -> work(kind));
        }
        await(still + BUSY);
        System.gc();
        isReleased = true;
        scatter(arguments.length > 0 ? Integer.parseInt(arguments[0]) : 1);
    }

    static boolean isSpinning(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        return frames.length > 0 && frames[0].getMethodName().equals("spin");
    }
}

import java.util.*;
import java.util.concurrent.*;

/** Starts the threads of the incidents that hang, and tells when they have all come to a stop. */
class Stall {
    interface Body { void run() throws Exception; }

    static final List<Thread> started = new CopyOnWriteArrayList<>();

    static Runnable checked(Body body) {
        return () -> {
            try { body.run(); } catch (Exception e) { throw new IllegalStateException(e); }
        };
    }

    static Thread watched(Thread thread) {
        started.add(thread);
        return thread;
    }

    static Thread start(String name, Body body) {
        Thread thread = watched(new Thread(checked(body), name));
        thread.start();
        return thread;
    }

    /** By reflection, so that JDK 8 compiles it. */
    static void startVirtual(String name, Body body) throws Exception {
        Class<?> builder = Class.forName("java.lang.Thread$Builder");
        Object named = builder.getMethod("name", String.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), name);
        watched((Thread) builder.getMethod("start", Runnable.class).invoke(named, checked(body)));
    }

    static ThreadFactory named(String prefix) {
        int[] made = {0};
        return task -> watched(new Thread(task, prefix + ++made[0]));
    }

    static void meet(CountDownLatch all) throws InterruptedException {
        all.countDown();
        all.await();
    }

    /** Prints "ready" once no thread has moved for a while. */
    static void ready() throws InterruptedException {
        List<Object> before = null;
        for (int still = 0; still < 3; Thread.sleep(100)) {
            List<Object> now = new ArrayList<>();
            for (Thread thread : started) now.add(Arrays.asList(thread.getState(), Arrays.asList(thread.getStackTrace())));
            still = now.equals(before) ? still + 1 : 0;
            before = now;
        }
        System.out.println("ready");
    }
}

// options: -Xbatch -XX:TieredStopAtLevel=1
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Objects that one kind of root alone holds, each of a class named for it; and what agents and failed loads leave behind.
 * No collection runs after they are made, so InNothing is still there, and dead.
 */
public class Holders {
    static class InGlobal {}
    static class InWeakGlobal {}
    static class InLocal {}
    static class InOuterFrame {}
    static class InPendingException extends RuntimeException {}
    static class InMonitor {}
    static class InVmHandle {}
    static class InTag {}
    static class InNothing {}

    static class InPendingList extends WeakReference<Object> {
        InPendingList() { super(new Object(), new ReferenceQueue<>()); }
    }

    static class InCode {
        static final InCode CONSTANT = new InCode();

        static Object get() { return CONSTANT; }
    }

    static native void holdGlobally(Object strongly, Object weakly, Object tagged);
    /** Makes an object of each class, and never returns. */
    static native void holdLocally(Class<?> local, Class<?> outer, Class<?> locked, Class<?> contended, Class<?> thrown);
    static native boolean isHoldingLocally();
    /** Blocks on the contended object, to which only a weak reference leads. */
    static native void contend();
    static native void suspend(Thread thread);

    public static class Plugin {
        public static Object kept = new InDependency();
        public static class InDependency {}
    }

    /** Defines copies of our classes. */
    static class Definer extends ClassLoader {
        Definer() { super(null); }

        Class<?> define(String name) throws Exception {
            byte[] bytes = bytesOf(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** Has no parent, so only the VM's record of what it has resolved keeps the loader that it once asked. */
    static class Borrower extends ClassLoader {
        ClassLoader lender;

        Borrower() { super(null); }

        @Override protected Class<?> findClass(String name) throws ClassNotFoundException { return lender.loadClass(name); }
    }

    static class Versioned {
        static final String CONSTANT = "only in the first version";
        static int count = 42;

        static void park(CountDownLatch entered) {
            entered.countDown();
            while (true) LockSupport.park(); // The test knows this line.
        }
    }

    static Instrumentation instrumentation;
    static final Versioned[] versioned = new Versioned[1000];
    static Borrower borrower;
    static Definer definer;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] bytesOf(String name) throws Exception {
        try (InputStream in = Holders.class.getResourceAsStream(name + ".class")) {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            for (int next; (next = in.read()) >= 0; ) out.write(next);
            return out.toByteArray();
        }
    }

    static void borrow() throws Exception {
        Definer lender = new Definer();
        lender.define("Holders$Plugin$InDependency");
        lender.define("Holders$Plugin");
        borrower = new Borrower();
        borrower.lender = lender;
        Class.forName("Holders$Plugin", true, borrower);
        borrower.lender = null;
    }

    static void defineTwice() throws Exception {
        definer = new Definer();
        definer.define("Holders$InNothing");
        try {
            definer.define("Holders$InNothing");
        } catch (LinkageError expected) {
            return;
        }
        throw new AssertionError("defined twice");
    }

    /** The new version has no line numbers, so a line can only come from the old one. */
    static void redefine() throws Exception {
        for (int i = 0; i < versioned.length; i++) versioned[i] = new Versioned();
        CountDownLatch entered = new CountDownLatch(1);
        new Thread(() -> Versioned.park(entered), "old-version").start();
        entered.await();

        String changed = new String(bytesOf("Holders$Versioned"), StandardCharsets.ISO_8859_1)
            .replace("LineNumberTable", "LineNumberFable").replace("the first", "the other").replace("countDown", "notifyAll");
        instrumentation.redefineClasses(new ClassDefinition(Versioned.class, changed.getBytes(StandardCharsets.ISO_8859_1)));
        instrumentation.retransformClasses(Thread.class, HashMap.class, String.class);
    }

    static InPendingList[] references;

    /** Collects, with nobody to take the cleared references off the VM's list. */
    static void leaveReferencesPending() {
        for (Thread thread : Thread.getAllStackTraces().keySet())
            if (thread.getName().equals("Reference Handler")) suspend(thread);
        references = new InPendingList[] {new InPendingList(), new InPendingList(), new InPendingList()};
        System.gc();
        references = null;
    }

    static void leaveObjects() {
        holdGlobally(new InGlobal(), new InWeakGlobal(), new InTag());
        new InNothing();
        new StringBuilder("only in ").append("the string table").toString().intern();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("Holders");
        borrow();
        defineTwice();
        redefine();
        for (int i = 0; i < 1000; i++) InCode.get();
        leaveReferencesPending();

        leaveObjects();
        new Thread(() -> holdLocally(InLocal.class, InOuterFrame.class, InMonitor.class, InVmHandle.class,
            InPendingException.class), "holder").start();
        while (!isHoldingLocally()) Thread.sleep(5);
        Thread contender = new Thread(Holders::contend, "contender");
        contender.start();
        while (contender.getState() != Thread.State.BLOCKED) Thread.sleep(5);
        Thread.sleep(50);
        System.out.println("ready");
    }
}

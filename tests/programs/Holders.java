import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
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
    static class InNothing {}

    static native void holdGlobally(Object strongly, Object weakly);
    /** Makes an object of each class, and never returns. */
    static native void holdLocally(Class<?> local, Class<?> outer, Class<?> locked, Class<?> thrown);
    static native boolean isHoldingLocally();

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

    static void leaveObjects() {
        holdGlobally(new InGlobal(), new InWeakGlobal());
        new InNothing();
        new StringBuilder("only in ").append("the string table").toString().intern();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("Holders");
        borrow();
        defineTwice();
        redefine();
        System.gc();

        leaveObjects();
        new Thread(() -> holdLocally(InLocal.class, InOuterFrame.class, InMonitor.class, InPendingException.class), "holder").start();
        while (!isHoldingLocally()) Thread.sleep(5);
        System.out.println("ready");
    }
}

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;

/**
 * Hands 1,000 Relay$Held on from method to method, so that at any moment little more than one argument, result or
 * exception holds them. After warming up it prints, reads a byte, runs one turn and prints again.
 */
public class Relay {
    static class Held { int n; }

    static class Parcel extends RuntimeException {
        Held[] content;
        Parcel() { super(null, null, false, false); }
    }

    static final FileInputStream in = new FileInputStream(FileDescriptor.in);
    static final FileOutputStream out = new FileOutputStream(FileDescriptor.out);
    static final int BELL = 7;
    static final Object lock = new Object();
    static int count;
    static Object sink;

    static Held[] make() {
        Held[] all = new Held[1000];
        for (int i = 0; i < all.length; i++) all[i] = new Held();
        return all;
    }

    static Held[] raise(Held[] all) {
        Parcel parcel = new Parcel();
        parcel.content = all;
        throw parcel;
    }

    static Held[] pass(Held[] all) { return raise(all); }

    static Held[] rescue(Held[] all) {
        try {
            return pass(all);
        } catch (Parcel parcel) {
            return parcel.content;
        }
    }

    static synchronized Held[] guarded(Held[] all) { count++; return all; }

    static Held[] lock(Held[] all) {
        synchronized (lock) {
            return guarded(all);
        }
    }

    /** The last arguments find no register. */
    static Held[] crowd(int a, int b, int c, int d, int e, int f, long g, Held[] all) { count += a + f + g; return all; }

    static Held[] copy(Held[] all) {
        Held[] copy = new Held[all.length];
        System.arraycopy(all, 0, copy, 0, all.length);
        sink = new int[2][3];
        return copy;
    }

    static Held[] callNative(Held[] all) {
        count += Runtime.getRuntime().maxMemory() + System.nanoTime() + "a needle in a haystack".indexOf(name);
        return all;
    }
    static String name = "haystack";

    /** Never compiled, so that calls go through the adapters. */
    static Held[] interpreted(int a, int b, int c, int d, int e, int f, Held[] all) { return crowd(a, b, c, d, e, f, 7, all); }

    /** Compiled code meets a null only in the last turn: the VM takes a signal, and C2's frame is deoptimised. */
    static Held[] surprise(Held[] all, Held maybe) {
        try {
            count += maybe.n;
        } catch (NullPointerException e) {
            count++;
        }
        return all;
    }

    static Held[] turn(Held[] all, Held maybe) {
        return surprise(interpreted(1, 2, 3, 4, 5, 6, callNative(copy(lock(rescue(all))))), maybe);
    }

    static Held[] warmUp() throws Exception {
        sink = new NullPointerException(); // Or most of the last turn would go on finding and linking that class.
        Held[] few = {new Held()};
        for (int i = 0; i < 20_000; i++) turn(few, few[0]);
        for (int i = 0; i < 3; i++) main(null); // C2's first code for the loop is thrown away as that ends.
        return make();
    }

    static Held[] pause(Held[] all) throws Exception {
        System.gc();
        out.write(BELL);
        in.read();
        return all;
    }

    static void finish(Held[] all, boolean isLast) throws Exception {
        if (isLast) out.write(BELL);
        sink = all;
    }

    /** Inner calls have the loop compiled. The outermost began before them, so it enters that from the interpreter. */
    public static void main(String[] args) throws Exception {
        boolean isLast = args != null;
        Held[] all = isLast ? turn(pause(warmUp()), null) : new Held[0];
        for (int i = isLast ? 10 : 200_000; i > 0; i--) count += i;
        finish(all, isLast);
    }
}

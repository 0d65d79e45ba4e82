// finding: read at 0x7000bad0.* in UnsafeCompiled\.peek \(compiled by C2.*Unsafe\.getLong
// keys: <Enter><Enter>
// screen: ›.*UnsafeCompiled\.peek .*compiled
// dump: death
// options: -Xbatch -XX:-TieredCompilation -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,UnsafeCompiled::peek
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** A method that reads through Unsafe is compiled, and then given a bad address. */
public class UnsafeCompiled {
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long peek(long address) { return UNSAFE.getLong(address); }

    public static void main(String[] args) {
        long block = UNSAFE.allocateMemory(8);
        for (int i = 0; i < 30_000; i++) peek(block);
        peek(0x7000bad0L);
    }
}

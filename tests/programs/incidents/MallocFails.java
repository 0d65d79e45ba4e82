// finding: ^Native memory ran out, in MallocFails\.grow
// hprof-finding: ^Native memory ran out, in a method of MallocFails
// exhausted: native-memory
// options: -Xmx16m -XX:+UseSerialGC -Xint
// ulimit: -v 1000000
// hprof: yes
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Truth: grow() takes native memory and never frees it, until the limit on the address space is reached. */
public class MallocFails {
    static OutOfMemoryError failure;

    static void grow(Unsafe unsafe) {
        while (true) unsafe.allocateMemory(32 << 20);
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long roomForJcmd = unsafe.allocateMemory(100 << 20);
        try {
            grow(unsafe);
        } catch (OutOfMemoryError e) {
            failure = e;
        }
        unsafe.freeMemory(roomForJcmd);
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

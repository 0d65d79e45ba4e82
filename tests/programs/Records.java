// Fills the VM's event logs with collections, exceptions and a deoptimisation. Then it says "ready" and reads a line:
// after "crash" it writes to address 0.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class Records {
    static int sum;

    static int size(Object value) {
        return value instanceof String ? ((String) value).length() : value.hashCode();
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 50_000; i++)
            sum += size("text");
        sum += size(7);

        for (int i = 0; i < 30; i++) {
            try {
                Class.forName("[LMissing" + i);
            } catch (ClassNotFoundException expected) {
                sum++;
            }
        }
        System.gc();
        System.gc();

        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        System.out.println("ready");
        if ("crash".equals(new BufferedReader(new InputStreamReader(System.in)).readLine()))
            ((Unsafe) field.get(null)).putAddress(0, 0);
    }
}

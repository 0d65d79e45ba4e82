import java.util.ArrayList;
import java.util.List;

/** Spends nearly all its time in full collections, as a JVM does shortly before it runs out of memory. */
public class Thrasher {
    static final List<int[]> kept = new ArrayList<>();

    public static void main(String[] args) {
        for (int i = 0; i < 200000; i++)
            kept.add(new int[4]);
        System.out.println("ready");
        while (true)
            System.gc();
    }
}

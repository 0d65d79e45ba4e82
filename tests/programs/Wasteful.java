import java.lang.ref.WeakReference;
import java.nio.*;
import java.nio.file.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Plants known waste of each kind, and things to export, which it also writes to files of its own. Java 8 source. */
// options: -Xmn48m
public class Wasteful {
    static class Row {
        String city = new String("Duplicated".toCharArray());
        String shared = new String("shares its array");
        int[] weights = {7, 8, 9, 10};
        List<String> none = new ArrayList<>();
        Set<String> emptied = new HashSet<>(Collections.singleton("x"));
        List<String> roomy = new ArrayList<>(100);
        Map<String, String> thin = new HashMap<>(64);
        List<String> full = new ArrayList<>(Collections.nCopies(10, "x"));
        Long serial;
        Integer cached = 5;
        byte[] unused = new byte[512], begun = new byte[256], copied = new byte[128];

        Row(int number) {
            emptied.clear();
            roomy.addAll(Arrays.asList("a", "b"));
            thin.put("a", "b");
            serial = 1000L + number;
            ByteBuffer.wrap(begun).putInt(number + 1);
            copied[0] = 77;
        }
    }

    static final List<Row> rows = new ArrayList<>();
    static final List<Double> chained = new LinkedList<>();
    static final Object[] fewCities = {new String("Duplicated".toCharArray()), new String("Duplicated".toCharArray())};
    static WeakReference<Object> weak;

    static byte[] bytes = new byte[200_003];
    static long[] longs = {1, -2, 0x0102030405060708L};
    static String text = "nul \0 \u00e9 \ud83d\ude00 \\u0041", lone = "a\ud800";
    static char[] chars = new char[70_001];
    static ByteBuffer heap, direct = ByteBuffer.allocateDirect(100_000);
    static IntBuffer view;

    static void save(String name, byte[] contents) throws Exception { Files.write(Paths.get(name + ".wanted"), contents); }

    static void makeExports() throws Exception {
        new Random(1).nextBytes(bytes);
        for (int i = 1; i < chars.length; i += 2) Character.toChars(0x1f600 + i % 64, chars, i);
        heap = ByteBuffer.wrap(bytes, 10, 20).slice();
        direct.put(bytes, 0, direct.capacity());
        view = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(1).put(2);

        save("bytes", bytes);
        save("longs", ByteBuffer.allocate(24).putLong(longs[0]).putLong(longs[1]).putLong(longs[2]).array());
        save("text", text.getBytes(StandardCharsets.UTF_8));
        save("chars", new String(chars).getBytes(StandardCharsets.UTF_8));
        save("heap", Arrays.copyOfRange(bytes, 10, 30));
        save("direct", Arrays.copyOf(bytes, direct.capacity()));
        save("view", ByteBuffer.allocate(8).putInt(1).putInt(2).array());
    }

    static void makeGarbage() {
        List<Row> dead = new ArrayList<>();
        for (int i = 0; i < 300; i++) dead.add(new Row(i));
        weak = new WeakReference<>(dead);
    }

    public static void main(String[] args) throws Exception {
        makeExports();
        for (int i = 0; i < 1000; i++) rows.add(new Row(i));
        for (int i = 0; i < 100_000; i++) chained.add(i + 0.5);
        makeGarbage();
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}

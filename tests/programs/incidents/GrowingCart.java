// finding: ^`GrowingCart.carts\["guest"\]` grew by 30,000 entries and 6.8M$
// baseline: yes
// hprof: yes
import java.util.*;

/** Truth: every visitor who is not logged in shares one cart. The catalogue is larger, and does not grow. */
public class GrowingCart {
    static class Item {
        final byte[] picture = new byte[200];
    }

    static final Map<String, List<Item>> carts = new HashMap<>();
    static final Map<Integer, byte[]> catalogue = new TreeMap<>();

    static void add(String user, int count) {
        for (int i = 0; i < count; i++) carts.computeIfAbsent(user, key -> new ArrayList<>()).add(new Item());
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 1000; i++) catalogue.put(i, new byte[12000]);
        for (int i = 0; i < 500; i++) add("user" + i, 3);
        add("guest", 1000);
        TwoDumps.baseline();

        // The map is rehashed, so that no entry stays in its bucket.
        for (int i = 500; i < 800; i++) add("user" + i, 1);
        add("guest", 30000);
        TwoDumps.ready();
    }
}

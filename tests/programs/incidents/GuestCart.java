// finding: GuestCart\.carts\["guest"\]\.items holds 9\d%.* [\d,]+ items, such as GuestCart.Item
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
import java.util.*;

/** Truth: everyone who has not logged in shares one cart, which is never emptied. */
public class GuestCart {
    static class Item {
        final byte[] picture = new byte[2000];
    }

    static class Cart {
        final List<Item> items = new LinkedList<>();
    }

    static final Map<String, Cart> carts = new HashMap<>();

    public static void main(String[] args) {
        for (int i = 0;; i++)
            carts.computeIfAbsent(i < 100 ? "user" + i : "guest", user -> new Cart()).items.add(new Item());
    }
}

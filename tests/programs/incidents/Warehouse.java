// finding: Warehouse\.stock holds 9\d%.* [\d,]+ entries, with keys such as "sku-\d+"
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
// ci: 8
import org.example.shelving.Shelves;

/** Truth: Warehouse.stock, a map of an unknown library, holds nearly the whole heap. */
public class Warehouse {
    static final Shelves<String, byte[]> stock = new Shelves<>();

    public static void main(String[] args) {
        for (int i = 0;; i++) stock.put("sku-" + i, new byte[6000]);
    }
}

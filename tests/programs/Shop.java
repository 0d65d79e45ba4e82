import java.nio.ByteBuffer;
import java.net.URL;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Business state to put queries to. Its argument is the number of orders. It prints the answers: on each line the name
 * of a question, and then a row. The classes that bear a library's names have the fields that docs/queries.md uses.
 */
public class Shop {
    enum State { NEW, PAID, FAILED }
    static class Customer { String name, country; }
    static class Order { long id; State state; int cents; Long voucher; Customer customer; }

    interface Priced {}
    interface Taxed extends Priced {}
    static class Item { int size = 1; float weight = 0.1f; }
    static class Book extends Item implements Taxed { int size = 2; char shelf = 'b'; String title = "caf\u00e9 \ud83d\ude00 it's"; }
    static class Atlas extends Book { double scale = Double.NaN; }
    static class Fee implements Priced {}
    /** Any sample of them has few values, yet all together have many. */
    static class Reading { int level; }
    static class Twin { byte[] shared; Twin next; }

    static class NativeQuery { String nativeSql; }
    static class SimpleQuery { NativeQuery nativeQuery = new NativeQuery(); }
    static class CachedQuery { SimpleQuery query = new SimpleQuery(); }
    static class PgPreparedStatement { CachedQuery preparedQuery = new CachedQuery(); boolean isClosed; }
    static class PoolEntry { int state; long lastAccessed; Object connection = new Object(); }
    static class StandardSession {
        String id; boolean isValid = true; long creationTime, lastAccessedTime;
        Map<String, Object> attributes = new ConcurrentHashMap<>();
    }

    static final Map<Long, Order> orders = new ConcurrentHashMap<>();
    static final Map<String, byte[]> cache = new HashMap<>();
    static final List<Object> kept = new ArrayList<>();
    static ByteBuffer direct = ByteBuffer.allocateDirect(12345), slice = direct.slice();

    static void answer(Object... cells) {
        StringJoiner line = new StringJoiner("\t");
        for (Object cell : cells) line.add(String.valueOf(cell));
        System.out.println(line);
    }

    static void takeOrders(int count) {
        Customer[] customers = new Customer[500];
        for (int i = 0; i < customers.length; i++) {
            customers[i] = new Customer();
            customers[i].name = "customer-" + i;
            customers[i].country = i % 3 == 0 ? "NL" : "DE";
        }

        Map<String, long[]> byState = new TreeMap<>();
        Map<String, Integer> failedByCountry = new TreeMap<>();
        Random random = new Random(1);
        for (long id = 0; id < count; id++) {
            Order order = new Order();
            order.id = id;
            order.cents = random.nextInt(10_000) - 100;
            order.voucher = id % 2 == 0 ? Long.valueOf(1000 + id) : null;
            order.customer = customers[(int) (id % customers.length)];
            order.state = id % 199 == 7 ? State.FAILED : State.values()[random.nextInt(2)];
            orders.put(id, order);

            long[] totals = byState.computeIfAbsent(order.state.name(), name -> new long[2]);
            totals[0]++;
            totals[1] += order.cents;
            if (order.state == State.FAILED) failedByCountry.merge(order.customer.country, 1, Integer::sum);
        }
        byState.forEach((state, totals) -> answer("state", state, totals[0], totals[1]));
        failedByCountry.forEach((country, failed) -> answer("failed", country, failed));
    }

    static void keepSamples() throws Exception {
        Collections.addAll(kept, new Item(), new Book(), new Atlas(), new Fee());
        for (int i = 0; i < 5000; i++) kept.add(new String("application/json".toCharArray()));
        for (int i = 0; i < 7; i++) kept.add(new URL("file", "", "/orders/17"));
        for (int i = 0; i < 20; i++) cache.put("page-" + i, new byte[100_000]);

        Twin first = new Twin(), second = new Twin();
        first.shared = second.shared = new byte[50_000];
        first.next = new Twin();
        Collections.addAll(kept, first, second);

        for (int i = 0; i < 15_000; i++) {
            Reading reading = new Reading();
            reading.level = i % 3 == 0 ? i : -1;
            kept.add(reading);
        }
    }

    static void serve() {
        for (int i = 0; i < 3; i++) {
            PgPreparedStatement statement = new PgPreparedStatement();
            statement.preparedQuery.query.nativeQuery.nativeSql = "SELECT " + i;
            statement.isClosed = i > 0;

            PoolEntry entry = new PoolEntry();
            entry.state = i % 2;
            entry.lastAccessed = 1000 * i;

            StandardSession session = new StandardSession();
            session.id = "session-" + i;
            session.isValid = i < 2;
            session.creationTime = session.lastAccessedTime = 1772360130000L;
            session.attributes.put("user", "alice-" + i);
            Collections.addAll(kept, statement, entry, session);
        }
    }

    public static void main(String[] args) throws Exception {
        takeOrders(Integer.parseInt(args[0]));
        keepSamples();
        serve();
        System.gc();
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

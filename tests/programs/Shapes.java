import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.Statement;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Heaps that are hard on a graph. The variables SHAPE and COUNT choose one; tests/tools/shape-core lists them.
 * Shapes.root retains all that was built, but for virtual threads and H2's database, which others hold too.
 */
public class Shapes {
    static class Node { Node next, previous; }
    static class Dense { Dense a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, next; }
    static Object root;

    static Object list(int count, boolean linksBack) {
        Node head = null;
        for (int i = 0; i < count; i++) {
            Node node = new Node();
            node.next = head;
            if (head != null && linksBack) head.previous = node;
            head = node;
        }
        return head;
    }

    static Object linkedMap(int count) {
        Map<Integer, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < count; i++) map.put(i * 31 + 1000, new Object());
        return map;
    }

    static Object dense(int count) throws Exception {
        Random random = new Random(1);
        Dense[] all = new Dense[count];
        Arrays.setAll(all, i -> new Dense());
        for (java.lang.reflect.Field field : Dense.class.getDeclaredFields()) {
            boolean isNext = field.getName().equals("next");
            for (int i = 0; i < count; i++) field.set(all[i], all[isNext ? (i + 1) % count : random.nextInt(count)]);
        }
        return all[0];
    }

    static Object virtualThreads(int count) throws Exception {
        List<Object> threads = new ArrayList<>();
        CountDownLatch started = new CountDownLatch(count);
        Runnable body = () -> {
            Node mine = new Node();
            started.countDown();
            while (mine.next == null) LockSupport.park();
        };
        for (int i = 0; i < count; i++) threads.add(Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body));
        started.await();
        Thread.sleep(1000);
        return threads;
    }

    static Object database(int rows) throws Exception {
        ClassLoader loader = new URLClassLoader(new URL[] {new java.io.File(System.getenv("H2_JAR")).toURI().toURL()},
            Shapes.class.getClassLoader());
        Driver driver = (Driver) loader.loadClass("org.h2.Driver").getConstructor().newInstance();
        Connection connection = driver.connect("jdbc:h2:mem:shop", new Properties());
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE orders (id BIGINT PRIMARY KEY, customer INT, state VARCHAR, note VARCHAR)");
            statement.execute("CREATE INDEX by_customer ON orders (customer)");
            for (int first = 0; first < rows; first += 10_000)
                statement.execute("INSERT INTO orders SELECT x, x / 7, 'state ' || MOD(x, 5), 'order ' || x FROM SYSTEM_RANGE("
                    + first + ", " + (Math.min(rows, first + 10_000) - 1) + ")");
        }
        System.gc();
        return connection;
    }

    static Object build(String shape, int count) throws Exception {
        switch (shape) {
        case "list": return list(count, false);
        case "ring": return list(count, true);
        case "linked-map": return linkedMap(count);
        case "dense": return dense(count);
        case "virtual": return virtualThreads(count);
        case "h2": return database(count);
        default: throw new IllegalArgumentException(shape);
        }
    }

    public static void main(String[] args) throws Exception {
        root = build(System.getenv("SHAPE"), Integer.parseInt(System.getenv("COUNT")));
        System.out.println("ready");
        Thread.sleep(600_000);
    }
}

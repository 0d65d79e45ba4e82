// finding: ^`ManyGrowths.accounts\[\*\].history` grew by 40,000 entries and
// baseline: yes
// hprof: yes
import java.lang.ref.SoftReference;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntSupplier;

/** Truth: each field grows in a way of its own, by what its comment says. tests/cli/growth.sh looks for them all. */
public class ManyGrowths {
    static class Account {
        final List<long[]> history = new ArrayList<>(), limits = new ArrayList<>();
    }

    static class Order {
        final byte[] text = new byte[500];
    }

    static class Link {
        Link next;
        final byte[] data = new byte[300];
    }

    static class Tenant {
        final int id;

        Tenant(int id) {
            this.id = id;
        }
    }

    static class Page {
        final byte[] rows = new byte[600_000];
    }

    static class Shelf {
        final Page page = new Page();
    }

    static class Books {
        final List<Order> log = new ArrayList<>();
        final Map<Integer, Order> byId = new HashMap<>();
    }

    static final Map<String, Account> accounts = new ConcurrentHashMap<>(); // 10 under each of 4,000 keys
    static Deque<byte[]> retries; // new, with 3,000
    static final Books books = new Books(); // 3,000 orders, each held twice
    static Link chain; // 4,000 links
    static final Map<Long, List<byte[]>> byNumber = new LinkedHashMap<>(); // 2,000 under one key of 5,000
    static final Map<Tenant, List<byte[]>> byTenant = new HashMap<>(); // 1,500 under a key with no toString()
    static final List<Map<String, List<byte[]>>> sessions = new ArrayList<>(); // 10 under one key in each of 100
    static final Map<String, List<byte[]>> hours = new HashMap<>(); // one key goes and another comes
    static final Map<Object, Object> generated = new IdentityHashMap<>(); // 500 lambdas and proxies
    static final StringBuilder journal = new StringBuilder(); // 600,000 characters
    static final ThreadLocal<List<byte[]>> perThread = ThreadLocal.withInitial(ArrayList::new); // 1,200
    static final LinkedList<byte[]> walked = new LinkedList<>(); // steady, but a frame is walking it later
    static final Shelf[] shelves = {new Shelf(), new Shelf(), new Shelf()}; // steady, but a frame has a page later
    static SoftReference<List<byte[]>> cached;

    static <T extends Collection<byte[]>> T fill(T collection, int count) {
        for (int i = 0; i < count; i++) collection.add(new byte[500]);
        return collection;
    }

    static void grow(int rounds) {
        for (Account account : accounts.values())
            for (int i = 0; i < rounds; i++) account.history.add(new long[12]);
        for (int i = 0; i < 300 * rounds; i++) {
            Order order = new Order();
            books.log.add(order);
            books.byId.put(books.log.size(), order);
        }
        for (int i = 0; i < 400 * rounds; i++) {
            Link link = new Link();
            link.next = chain;
            chain = link;
        }
        for (int i = 0; i < 50 * rounds; i++) {
            int[] captured = new int[100];
            IntSupplier lambda = () -> captured.length;
            generated.put(lambda, Proxy.newProxyInstance(ManyGrowths.class.getClassLoader(),
                new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> captured));
        }

        fill(byNumber.get(4242L), 200 * rounds);
        byTenant.forEach((tenant, list) -> fill(list, tenant.id == 7 ? 150 * rounds : 0));
        for (Map<String, List<byte[]>> session : sessions) fill(session.get("views"), rounds);
        hours.clear();
        hours.put("hour " + rounds, fill(new ArrayList<>(), 2000));
        for (int i = 0; i < 60000 * rounds; i++) journal.append('.');
        fill(perThread.get(), 120 * rounds);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 4000; i++) accounts.put("account " + i, new Account());
        for (long i = 0; i < 5000; i++) byNumber.put(i, new ArrayList<>());
        for (int i = 0; i < 10; i++) byTenant.put(new Tenant(i), fill(new ArrayList<>(), 20));
        for (int i = 0; i < 100; i++) {
            sessions.add(new HashMap<>());
            for (String key : new String[] {"views", "roles"}) sessions.get(i).put(key, fill(new ArrayList<>(), 1));
        }
        fill(walked, 3000);

        List<byte[]> pending = fill(new ArrayList<>(), 100); // 2,500
        grow(1);
        TwoDumps.baseline();

        grow(10);
        retries = fill(new ArrayDeque<>(), 3000);
        fill(pending, 2500);
        cached = new SoftReference<>(fill(new ArrayList<>(), 700));
        Iterator<byte[]> walker = walked.listIterator(1500);
        Page open = shelves[1].page;
        TwoDumps.ready();
        System.out.println(pending.size() + " " + walker.next() + open);
    }
}

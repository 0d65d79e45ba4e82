import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.math.*;
import java.net.*;
import java.nio.*;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.atomic.*;

/**
 * Values SEED ROUNDS: keeps random values of every type that corewalk reads, and writes what each says of itself to
 * values.txt. It dumps its heap to heap.hprof, makes the file "ready", and spins.
 */
public class Values {
    static final List<Object> kept = new ArrayList<>();
    static final List<String> expected = new ArrayList<>();
    static Random random;

    enum Named {
        PLAIN, WITH_BODY { };
        final String name = "hides the constant's own";
    }

    static void keep(Object... values) {
        for (Object value : values) keepAs(value, value.toString());
    }

    static void keepAs(Object value, String text) {
        kept.add(value);
        expected.add(text);
    }

    /** Calls a public method that only some releases have; null if this one does not. */
    static Object call(Class<?> type, Object target, String name, Object... arguments) throws Exception {
        for (Method method : type.getMethods())
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length && !method.isVarArgs())
                return method.invoke(target, arguments);
        return null;
    }

    static String word() {
        String[] letters = {"a", "b", "k", "z", "Q", "7", "\u00e9", "\u4e16", "\ud83d\ude00"};
        StringBuilder word = new StringBuilder();
        for (int left = 1 + random.nextInt(6); left > 0; left--) word.append(letters[random.nextInt(letters.length)]);
        return word.toString();
    }

    /** Small ones are as likely as large ones. */
    static long number(int bits) {
        return random.nextLong() >> (64 - bits + random.nextInt(bits));
    }

    static int nanos() {
        int unit = (int) Math.pow(10, random.nextInt(10));
        return random.nextInt(1_000_000_000) / unit * unit;
    }

    static void keepReals() {
        double[] doubles = new double[200];
        float[] floats = new float[doubles.length];
        for (int i = 0; i < doubles.length; i++) {
            double[] choices = {
                Double.longBitsToDouble(random.nextLong()), Double.longBitsToDouble(number(52)), number(64),
                Math.scalb(1.0, (int) number(11)), number(20) / 1000.0, Double.parseDouble(number(8) + "E" + number(9)),
                Math.scalb((double) number(30), (int) number(7)), Float.intBitsToFloat(random.nextInt()),
            };
            doubles[i] = choices[i % choices.length];
            floats[i] = (float) doubles[i];
        }
        keepAs(doubles, Arrays.toString(doubles));
        keepAs(floats, Arrays.toString(floats));
        keep(doubles[0], floats[4]);
    }

    static void keepNumbers() {
        BigInteger big = new BigInteger(random.nextInt(400), random);
        big = random.nextBoolean() ? big : big.negate();
        keep(big, new BigDecimal(big, (int) number(9)), BigDecimal.valueOf(number(64), (int) number(6)));
        keep((byte) number(8), (short) number(16), (int) number(32), number(64), random.nextBoolean(), 'q', word());
        keep(new UUID(number(64), number(64)), BitSet.valueOf(new long[] {number(64), 0, number(9) & 255}));
        keep(new StringBuilder(word()), new StringBuffer(word()), Named.values()[random.nextInt(2)]);

        LongAdder adder = new LongAdder();
        DoubleAdder realAdder = new DoubleAdder();
        LongAccumulator highest = new LongAccumulator(Math::max, number(10));
        adder.add(number(64));
        realAdder.add(random.nextGaussian());
        keep(adder, realAdder, highest, new DoubleAccumulator(Math::min, random.nextDouble()));
        keep(new AtomicInteger((int) number(32)), new AtomicLong(number(64)), new AtomicBoolean(random.nextBoolean()));
        keep(new AtomicReference<>(word()), new AtomicReferenceArray<>(new Object[] {word(), null, number(9)}));
        keep(new AtomicIntegerArray(new int[] {(int) number(32), 0}), new AtomicLongArray(new long[] {number(64)}));
        keep(Optional.of(word()), OptionalInt.of((int) number(32)), OptionalLong.of(number(64)));
        keep(OptionalDouble.of(random.nextDouble()), new AbstractMap.SimpleEntry<>(word(), Optional.of(number(9))));
    }

    static void keepTimes() {
        String[] zones = {"Europe/Paris", "UTC", "America/St_Johns", "Z", "-03:30", "GMT+1", "+01:02:03"};
        Instant instant = Instant.ofEpochSecond(number(55), nanos());
        ZonedDateTime zoned = instant.atZone(ZoneId.of(zones[random.nextInt(zones.length)]));
        keep(instant, zoned, zoned.getZone(), zoned.getOffset(), zoned.toOffsetDateTime(), zoned.toLocalDateTime());
        keep(zoned.toLocalDate(), zoned.toLocalTime(), zoned.toOffsetDateTime().toOffsetTime(), zoned.getMonth());
        keep(Year.from(zoned), YearMonth.from(zoned), MonthDay.from(zoned), LocalTime.of(random.nextInt(24), 5));
        keep(Duration.ofSeconds(number(40), nanos()), Duration.ofSeconds(60 * number(8), nanos()));
        keep(Period.of((int) number(5), (int) number(4), (int) number(9)));

        /* toString() changes a Date, so the one that is kept has never been asked. */
        for (long millis : new long[] {number(60), random.nextLong() >> 16})
            keepAs(new Date(millis), new Date(millis).toString());
    }

    static void keepPlaces() throws Exception {
        byte[] four = new byte[4], sixteen = new byte[16];
        random.nextBytes(four);
        random.nextBytes(sixteen);
        int port = random.nextInt(65536);
        InetAddress[] hosts = {
            InetAddress.getByAddress(four), InetAddress.getByAddress("db.example", four),
            InetAddress.getByAddress(sixteen), Inet6Address.getByAddress("six.example", sixteen, 3),
        };
        for (InetAddress host : hosts) keep(host, new InetSocketAddress(host, port));
        keep(InetSocketAddress.createUnresolved("nowhere.example", port));

        URI base = new URI("https://me@shop.example:" + port + "/a/b?x=" + word() + "#top");
        String relative = "../" + word() + "?q#f";
        keepAs(base.resolve(relative), base.resolve(relative).toString());
        keepAs(new URI("http://[::1]/a/../b").normalize(), "http://[::1]/b");
        keep(base, new URI("urn:order:" + port), base.toURL(), new URL("file:/tmp/" + word()));
        keep(new File("/var", word()), Paths.get("orders", word() + ".json"));
    }

    static void keepBuffers() throws IOException {
        String text = word() + " " + word();
        byte[] bytes = text.getBytes("UTF-8");
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        stream.write(bytes);
        ByteBuffer padded = ByteBuffer.allocate(bytes.length + 3).put(new byte[] {1, 2, 3}).put(bytes);
        ((Buffer) padded).position(3);

        Object[] texts = {
            bytes, text.toCharArray(), stream, ByteBuffer.wrap(bytes), padded.slice(), padded.slice().asReadOnlyBuffer(),
            ByteBuffer.allocate(99).put(bytes), CharBuffer.wrap(text), CharBuffer.wrap(text.toCharArray()),
            ByteBuffer.allocate(99).asCharBuffer().put(text),
        };
        for (Object holder : texts) keepAs(holder, text);
        keep(Arrays.asList(padded, ByteBuffer.allocateDirect(3), CharBuffer.wrap(text)));
        keepAs(IntBuffer.wrap(new int[] {-1, 258}), "[-1, 258]");
        keepAs(new byte[] {0, -1, 16}, "00 ff 10");
    }

    static void keepEdges() {
        keep(Optional.empty(), OptionalInt.empty(), new AtomicReference<>(), new BitSet(), BigInteger.ZERO, "");
        keep(Instant.MIN, Instant.MAX, LocalDate.MIN, LocalDate.MAX, Duration.ZERO, Duration.ofMillis(-1), Period.ZERO);
        keep(Double.MIN_VALUE, Double.MAX_VALUE, Float.MIN_VALUE, 2e23, 1e23, 0.002, -0.0, Double.NaN, 1e7, 0x1p-44);
        keep(new BigDecimal(Long.MIN_VALUE), new BigDecimal("0E+3"), new BigDecimal("0.0000000"), String.class);
        keep(new Date(-12219292800001L), new Date(-12219292800000L), new Date(-62135769600001L));
    }

    /** What a heap dump lacks, and what expressions are tried on. */
    static final ByteBuffer direct = ByteBuffer.allocateDirect(64).put("direct payload".getBytes());
    static final LongBuffer directLongs = ByteBuffer.allocateDirect(16).asLongBuffer().put(1).put(-258);
    static final Map<Object, String> byKey = new LinkedHashMap<>();
    static final List<Object> cycle = new ArrayList<>(), doubling = new ArrayList<>();
    static final byte[] request = "GET /orders/17 HTTP/1.1\r\nHost: shop\r\n".getBytes(), binary = new byte[20];
    static final Queue<Integer> backlog = new java.util.concurrent.ConcurrentLinkedQueue<>(Collections.nCopies(25_000, 7));
    static final Order order = new Order();

    static class Order {
        boolean a, b, c, d, e;
        int cents = 250;
        Named state = Named.PLAIN;
        Instant placed = Instant.EPOCH;
        BigDecimal price = new BigDecimal("2.50");
        long id = 17;
    }

    static void fillExamples() {
        Object[] keys = {"alice", 17L, 0, "two words", Named.PLAIN, null, new UUID(0, 1), 5, 5L, "17", "\ud83d\ude00"};
        for (int i = 0; i < keys.length; i++) byKey.put(keys[i], "value-" + i);
        cycle.add(Arrays.asList(1, cycle));
        for (int i = 0; i < binary.length; i++) binary[i] = (byte) (i * 13);

        List<Object> inner = doubling;
        for (int i = 0; i < 100; i++) {
            List<Object> next = new ArrayList<>();
            Collections.addAll(inner, next, next);
            inner = next;
        }
    }

    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        random = new Random(Long.parseLong(args[0]));
        keepEdges();
        Containers.keepResizingMap();
        for (int round = Integer.parseInt(args[1]); round > 0; round--) {
            keepReals();
            keepNumbers();
            keepTimes();
            keepPlaces();
            keepBuffers();
            Containers.keepAll();
            Libraries.keepAll();
            if (call(Class.class, Values.class, "isRecord") != null)
                call(Class.forName("Records"), null, "keepAll");
        }
        fillExamples();
        Failures.make();

        Files.write(Paths.get("values.txt"), expected);
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap("heap.hprof", true);
        Files.createFile(Paths.get("ready"));
        while (true) Thread.yield();
    }
}

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Does the same piece of work again and again on short-lived threads, until a file named "stop" appears, and then says
 * how often the checksum differed from the first. The work allocates, and faults on purpose: compiled code finds a null
 * or a zero divisor by a signal. Its argument is how many megabytes it holds meanwhile. With -Dstalls=true it also
 * prints how long each stall of its own took.
 */
public class Toil {
    static final List<long[]> ballast = new ArrayList<>();
    static final AtomicLong rounds = new AtomicLong(), wrong = new AtomicLong();

    static long work() {
        Random random = new Random(7);
        TreeMap<Integer, String> map = new TreeMap<>();
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            map.put(random.nextInt(2000), Long.toString(sum));
            try {
                sum = sum * 31 + map.get(random.nextInt(2020)).hashCode() / random.nextInt(500);
            } catch (NullPointerException | ArithmeticException expected) {
                sum += (long) (Math.sqrt(i) * 1000);
            }
        }
        return sum;
    }

    static long weigh() {
        long sum = 0;
        for (long[] block : ballast)
            for (long word : block)
                sum = sum * 31 + word;
        return sum;
    }

    static void watchForStalls() {
        for (long last = System.nanoTime(), now; ; last = now) {
            LockSupport.parkNanos(1_000_000);
            now = System.nanoTime();
            if (now - last > 20_000_000)
                System.out.println("stalled " + (now - last) / 1_000_000 + " ms");
        }
    }

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        for (int i = 0; i < 16 * Integer.parseInt(arguments[0]); i++)
            ballast.add(random.longs(8190).toArray());
        long expected = work(), weight = weigh();
        Thread watcher = new Thread(Toil::watchForStalls, "watcher");
        watcher.setDaemon(true);
        if (Boolean.getBoolean("stalls"))
            watcher.start();
        System.out.println("ready");

        while (!new File("stop").exists()) {
            Runnable round = () -> {
                rounds.incrementAndGet();
                if (work() != expected)
                    wrong.incrementAndGet();
            };
            Thread other = new Thread(round, "toiler");
            other.start();
            round.run();
            other.join();
        }
        System.out.println(wrong + " of " + rounds + " rounds wrong, ballast " + (weigh() == weight ? "intact" : "spoiled"));
    }
}

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** Plants one text and one number wherever a heap can hold them, for a redacted export to lose. */
public class Secrets {
    static final long NUMBER = 0x5ec2e7c0ffee1234L;
    static final String TEXT = "swordfish-hunter2";

    enum Level { TOP(TEXT); final String code; Level(String code) { this.code = code; } }

    /** Its fields have the names of those that a thread keeps. */
    static class Worker extends Thread {
        final String name = TEXT + " of a worker";
        final long tid = NUMBER;

        Worker(String title) { super(title); setDaemon(true); }

        @Override public void run() {
            long local = NUMBER;
            String held = TEXT + local;
            try { Thread.sleep(Long.MAX_VALUE); } catch (InterruptedException e) { System.out.println(held + local); }
        }
    }

    static long number = NUMBER;
    static double real = Double.longBitsToDouble(NUMBER);
    static Map<String, Object> all = new HashMap<>();
    static Worker plain = new Worker("plain-worker"), wide = new Worker("wide-\u65e5\u672c");

    public static void main(String[] args) throws Exception {
        System.setProperty("password", TEXT);
        long[] large = new long[100_000];
        large[large.length - 1] = NUMBER;
        all.put(TEXT, new Object[] {
            "\u65e5" + TEXT, TEXT.toCharArray(), TEXT.getBytes(StandardCharsets.UTF_16BE), new StringBuilder(TEXT),
            NUMBER, large, ByteBuffer.allocate(8).putLong(NUMBER), Level.TOP, new IllegalStateException(TEXT)});
        plain.start();
        wide.start();
        System.out.println("ready");
        Thread.sleep(Long.MAX_VALUE);
    }
}

// options: -Xbatch -XX:-TieredCompilation -XX:CompileCommand=quiet -XX:CompileCommand=inline,Merged::choose -XX:CompileCommand=dontinline,Merged::pause -XX:CompileCommand=dontinline,Merged::measure
/**
 * Truth: main -> measure (C2) -> choose (inlined) -> pause. In choose, `merged` is Point(41, 42), one of two allocations
 * that meet, and `plain` is Point(43, 44); escape analysis removed all three. `label` is a real String, "last".
 */
public class Merged {
    static class Point {
        int x, y;
        Point(int x, int y) { this.x = x; this.y = y; }
    }

    static void pause(boolean stop) throws Exception {
        if (!stop) return;
        System.out.println("ready");
        Thread.sleep(600_000);
    }

    static int choose(int n, boolean stop, String label) throws Exception {
        Point merged = n % 2 == 1 ? new Point(n, n + 1) : new Point(-n, 7);
        Point plain = new Point(n + 2, n + 3);
        int sum = merged.x + merged.y;
        pause(stop);
        if (n < 0) return merged.y; // Never taken: it keeps `merged` in the frame's debug data.
        return sum + plain.x + plain.y + label.length();
    }

    static int measure(int n, boolean stop, String label) throws Exception { return choose(n, stop, label) + 1; }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50_000; i++) measure(i, false, "warm");
        measure(41, true, "last");
    }
}

// finding: Listeners\.bus\.listeners holds 9\d%.* [\d,]+ items, such as a lambda of Listeners.Screen
// exhausted: heap
// dump: death
// hprof: yes
// options: -Xmx32m -XX:+CrashOnOutOfMemoryError
import java.util.*;
import java.util.concurrent.*;

/** Truth: each Screen subscribes to the bus and never leaves, so Listeners.bus.listeners keeps them all. */
public class Listeners {
    static class Bus {
        final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    }

    static class Screen {
        final int[] pixels = new int[4000];

        Screen() { bus.listeners.add(() -> pixels[0]++); }
    }

    static final Bus bus = new Bus();

    public static void main(String[] args) {
        while (true) new Screen();
    }
}

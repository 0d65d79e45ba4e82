// finding: ^`GrowingListeners.bus.listeners` grew by 4,000 entries and
// baseline: yes
// hprof: yes
import java.util.*;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Truth: each window subscribes, and none unsubscribes. In the later dump a frame holds the bus and its list too. */
public class GrowingListeners {
    static class Bus {
        final List<Consumer<String>> listeners = new CopyOnWriteArrayList<>();

        void publish(String event) {
            List<Consumer<String>> all = listeners;
            for (Consumer<String> listener : all) listener.accept(event);
            System.out.println(all.size() + " " + this);
        }
    }

    static class Window {
        final int[] pixels = new int[400];

        Window() {
            bus.listeners.add(event -> pixels[0]++);
        }
    }

    static final Bus bus = new Bus();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2000; i++) new Window();
        TwoDumps.baseline();

        for (int i = 0; i < 3999; i++) new Window();
        bus.listeners.add(event -> {
            try {
                TwoDumps.ready();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        bus.publish("repaint");
    }
}

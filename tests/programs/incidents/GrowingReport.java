// finding: ^The Java heap (is full|ran out).*: GrowingReport\.text holds
// exhausted: heap
// dump: death
// options: -XX:OnOutOfMemoryError=kill${IFS}-ABRT${IFS}%p;sleep${IFS}5
// hprof: yes

/** Truth: GrowingReport.text doubles until the next size has no room, though half the heap is free. A command takes the core. */
public class GrowingReport {
    static final StringBuilder text = new StringBuilder();

    public static void main(String[] args) {
        for (long i = 0;; i++) text.append("line ").append(i).append('\n');
    }
}

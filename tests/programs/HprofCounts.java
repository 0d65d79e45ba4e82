import java.io.File;
import java.io.PrintStream;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/** For each HPROF file, writes FILE.counts: the instances of each class, as VisualVM's reader counts them. */
public class HprofCounts {
    public static void main(String[] args) throws Exception {
        for (String path : args) {
            Heap heap = HeapFactory.createHeap(new File(path));
            try (PrintStream out = new PrintStream(path + ".counts", "UTF-8")) {
                for (Object each : heap.getAllClasses()) {
                    JavaClass type = (JavaClass) each;
                    if (type.getInstancesCount() > 0) out.println(type.getName() + " " + type.getInstancesCount() + " 0");
                }
            }
        }
    }
}

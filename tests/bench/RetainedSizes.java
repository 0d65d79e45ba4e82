import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;

/** What `dominators --limit 20` does, by VisualVM's heap library. */
public class RetainedSizes {
    public static void main(String[] args) throws Exception {
        for (Object each : HeapFactory.createHeap(new File(args[0])).getBiggestObjectsByRetainedSize(20)) {
            Instance instance = (Instance) each;
            System.out.println(instance.getRetainedSize() + " " + instance.getJavaClass().getName());
        }
    }
}

import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/** Prints what VisualVM's reader finds in an HPROF file of Zoo: counts by class, and one value. */
public class CountHprof {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (Object each : heap.getAllClasses()) {
            JavaClass type = (JavaClass) each;
            System.out.println(type.getName() + "\t" + type.getInstancesCount());
        }
        Instance chain = (Instance) heap.getJavaClassByName("Zoo").getValueOfStaticField("chain");
        System.out.println("chain.n\t" + chain.getValueOfField("n"));
        System.out.println("rooted\t" + (chain.getNearestGCRootPointer() != null));
    }
}

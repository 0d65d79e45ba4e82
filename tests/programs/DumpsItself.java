import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import javax.management.ObjectName;

/** With virtual threads parked, writes its heap to the file that it is given, and prints the VM's own histogram. */
public class DumpsItself {
    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 12; i++) {
            Thread parked = Thread.startVirtualThread(LockSupport::park);
            while (parked.getState() != Thread.State.WAITING) Thread.sleep(10);
        }

        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(arguments[0], true);
        System.out.println(ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "gcClassHistogram",
                new Object[] {new String[0]}, new String[] {String[].class.getName()}));
    }
}

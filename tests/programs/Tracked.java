// options: -XX:NativeMemoryTracking=detail -XX:TieredStopAtLevel=1 -Xbatch -XX:+SegmentedCodeCache -XX:+IgnoreUnrecognizedVMOptions
// Uses some of each kind of native memory, and then reports on it: in nmt.txt as jcmd would, and in pools.tsv with the
// committed and used bytes of each pool. It has 20 loaders of one class each, and 3 MiB in direct buffers.
import java.lang.management.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;
import javax.management.ObjectName;

public class Tracked {
    public static class Plugin {}

    static class PluginLoader extends ClassLoader {
        PluginLoader(byte[] bytes) {
            defineClass("Tracked$Plugin", bytes, 0, bytes.length);
        }
    }

    static final List<Object> kept = new ArrayList<>();

    static String command(String name, String... arguments) throws Exception {
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), name,
                new Object[] {arguments}, new String[] {String[].class.getName()});
    }

    static void report() throws Exception {
        StringBuilder pools = new StringBuilder();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            MemoryUsage usage = pool.getUsage();
            pools.append(pool.getName()).append('\t').append(usage.getCommitted());
            pools.append('\t').append(usage.getUsed()).append('\n');
        }
        Files.write(Paths.get("pools.tsv"), pools.toString().getBytes());
        Files.write(Paths.get("nmt.txt"), command("vmNativeMemory", "summary", "scale=KB").getBytes());
    }

    public static void main(String[] arguments) throws Exception {
        byte[] plugin = Files.readAllBytes(Paths.get("Tracked$Plugin.class"));
        for (int i = 0; i < 20; i++)
            kept.add(new PluginLoader(plugin));
        for (int i = 0; i < 3; i++)
            kept.add(ByteBuffer.allocateDirect(1 << 20));

        // The first report loads classes, and so changes what the second has to say.
        report();
        report();
        System.out.println("ready");
        if (arguments[0].equals("abort"))
            new ProcessBuilder("sh", "-c", "kill -ABRT $PPID").start();
        Thread.sleep(Long.MAX_VALUE);
    }
}

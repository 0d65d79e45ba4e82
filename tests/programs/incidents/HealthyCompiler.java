// finding: none
// hprof: yes
// options: -Xmx96m
import java.net.*;
import java.nio.file.*;
import javax.tools.ToolProvider;

/** Truth: nothing is wrong. Like a build server, it runs javac again and again, and each result in a loader that it then drops. */
public class HealthyCompiler {
    public static void main(String[] args) throws Exception {
        Load.apply(2, 40, () -> {
            Path folder = Files.createDirectories(Paths.get(Thread.currentThread().getName()));
            Path source = Files.write(folder.resolve("Plugin.java"),
                    "public class Plugin { public static Object run() { return java.util.Arrays.asList(1, 2).stream().map(x -> x + 1).count(); } }".getBytes());
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source.toString()) != 0) throw new IllegalStateException();
            try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
                return loader.loadClass("Plugin").getMethod("run").invoke(null);
            }
        });
    }
}

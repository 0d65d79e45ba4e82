// finding: ^`MoreLoaders\$PluginLoader` grew by 40 loaders and .*, held by `MoreLoaders.started`
// baseline: yes
// hprof: yes
import java.nio.file.*;
import java.util.*;

/** Truth: each reload of a plugin gets a new loader, and a list keeps every plugin that was ever started. */
public class MoreLoaders {
    public static class Plugin {
        static final byte[] TEMPLATES = new byte[100_000];
    }

    static class PluginLoader extends ClassLoader {
        Object start() throws Exception {
            byte[] code = Files.readAllBytes(Paths.get("MoreLoaders$Plugin.class"));
            return defineClass(null, code, 0, code.length).getConstructor().newInstance();
        }
    }

    static final List<Object> started = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2; i++) started.add(new PluginLoader().start());
        TwoDumps.baseline();
        for (int i = 0; i < 40; i++) started.add(new PluginLoader().start());
        TwoDumps.ready();
    }
}
